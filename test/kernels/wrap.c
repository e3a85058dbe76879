/* wrap NAME SOURCE OUTPUT: makes the CISA program OUTPUT of the code in OUTPUT.gen8, OUTPUT.gen9...
 *
 * The source describes its kernel in comments: "// input: KIND OFFSET SIZE" for each argument in turn,
 * "// local: KIB", and "// barrier: 1". */
#include "gen/platform.h"
#include "support/cisa_writer.h"
#include "util/file.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: wrap NAME SOURCE OUTPUT");
    struct cisa_kernel kernel = {.name = argv[1], .no_barrier = true};
    describe(argv[2], &kernel);

    struct error error;
    struct file code[ARRAY_SIZE(kernel.binaries)];
    for (unsigned i = 0; gen_at(i); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s.gen%u", argv[3], gen_at(i)->ver);
        if (!file_load(path, SIZE_MAX / 2, &code[i], &error))
            errx(1, "%s", error.text);
        kernel.binaries[i] = (struct cisa_code){gen_at(i)->cisa_platform, code[i].bytes, code[i].size};
    }
    size_t size;
    uint8_t *program = cisa_write(3, 6, &kernel, 1, &size);
    if (!program || !file_store(argv[3], program, size, &error))
        errx(1, "%s", program ? error.text : "out of memory");
    free(program);
    for (unsigned i = 0; gen_at(i); i++)
        file_release(&code[i]);
    return 0;
}
