/* wrap NAME SOURCE OUTPUT: makes the CISA program OUTPUT of the code in OUTPUT.gen8, OUTPUT.gen9... Intel's
 * runtime refuses a program that also holds other platforms' code, so PLATFORM/NAME.isa beside it has only
 * one.
 *
 * The source describes its kernel in comments: "// input: KIND OFFSET SIZE" for each argument in turn,
 * "// local: KIB", and "// barrier: 1". */
#include "gen/platform.h"
#include "support/cisa_writer.h"
#include "util/file.h"

#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct cisa_input parse_input(char *text)
{
    static const struct {
        const char *name;
        uint8_t kind;
    } kinds[] = {{"value ", CISA_INPUT_VALUE},
                 {"sampler ", CISA_INPUT_SAMPLER},
                 {"surface ", CISA_INPUT_SURFACE},
                 {"group_size ", CISA_INPUT_GROUP_SIZE},
                 {"group_count ", CISA_INPUT_GROUP_COUNT},
                 {"local_id ", CISA_INPUT_LOCAL_ID},
                 {"vectors ", CISA_INPUT_DEPENDENCY_VECTORS},
                 {"scoreboard ", CISA_INPUT_SCOREBOARD}};
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (!strncmp(text, kinds[i].name, strlen(kinds[i].name))) {
            uint16_t offset = (uint16_t)strtoul(text + strlen(kinds[i].name), &text, 10);
            return (struct cisa_input){kinds[i].kind, offset, (uint16_t)strtoul(text, NULL, 10)};
        }
    errx(1, "unknown kind of input: %s", text);
}

/* What follows `key` at the start of the line, or NULL. */
static char *after(char *line, const char *key)
{
    return strncmp(line, key, strlen(key)) ? NULL : line + strlen(key);
}

static void describe(const char *path, struct cisa_kernel *kernel)
{
    FILE *source = fopen(path, "r");
    if (!source)
        err(1, "%s", path);
    size_t inputs = 0;
    for (char line[256]; fgets(line, sizeof line, source);) {
        char *input = after(line, "// input: "), *local = after(line, "// local: ");
        if (input && inputs + 1 < ARRAY_SIZE(kernel->inputs))
            kernel->inputs[inputs++] = parse_input(input);
        if (local)
            kernel->slm_size = (uint8_t)strtoul(local, NULL, 10);
        if (after(line, "// barrier: 1"))
            kernel->no_barrier = false;
    }
    fclose(source);
}

static void store(const char *path, const struct cisa_kernel *kernel)
{
    struct error error;
    size_t size;
    uint8_t *program = cisa_write(3, 6, kernel, 1, &size);
    if (!program || !file_store(path, program, size, &error))
        errx(1, "%s", program ? error.text : "out of memory");
    free(program);
}

/* As Intel's compiler would make it: the last inputs, a software scoreboard's, only where they are needed. */
static void store_alone(const char *path, struct cisa_kernel kernel, unsigned platform)
{
    kernel.binaries[0] = kernel.binaries[platform];
    kernel.binaries[1].size = 0;
    for (struct cisa_input *input = kernel.inputs; input->size; input++)
        if (input->kind == CISA_INPUT_SCOREBOARD && gen_at(platform)->has_scoreboard)
            input->size = 0;
    store(path, &kernel);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: wrap NAME SOURCE OUTPUT");
    struct cisa_kernel all = {.name = argv[1], .no_barrier = true};
    describe(argv[2], &all);

    char output[PATH_MAX / 2], path[PATH_MAX];
    snprintf(output, sizeof output, "%s", argv[3]);
    const char *folder = dirname(output);
    struct file code[ARRAY_SIZE(all.binaries)];
    for (unsigned i = 0; gen_at(i); i++) {
        struct error error;
        snprintf(path, sizeof path, "%s.gen%u", argv[3], gen_at(i)->ver);
        if (!file_load(path, SIZE_MAX / 2, &code[i], &error))
            errx(1, "%s", error.text);
        all.binaries[i] = (struct cisa_code){gen_at(i)->cisa_platform, code[i].bytes, code[i].size};
        snprintf(path, sizeof path, "%s/%s", folder, gen_at(i)->name);
        mkdir(path, 0777);
        snprintf(path, sizeof path, "%s/%s/%s.isa", folder, gen_at(i)->name, all.name);
        store_alone(path, all, i);
    }
    store(argv[3], &all);
    for (unsigned i = 0; gen_at(i); i++)
        file_release(&code[i]);
    return 0;
}
