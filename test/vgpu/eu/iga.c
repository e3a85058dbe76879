#include "iga.h"

#include "support/test.h"
#include "util/file.h"
#include "util/variable.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool run_iga(const struct gen_info *gen, const void *input, size_t size, char *mode, char *option,
                    char *more)
{
    struct error error;
    if (!file_store("input", input, size, &error))
        fail_msg("%s", error.text);
    char platform[16];
    snprintf(platform, sizeof(platform), "-p=%u%s", gen->ver, gen->ver == 12 ? "p1" : "");
    char *arguments[] = {(char *)variable_text("IGA64", "iga64"),
                         "-q",
                         mode,
                         platform,
                         option,
                         more,
                         "input",
                         "-o",
                         "output",
                         NULL};

    pid_t child;
    if (posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ)) {
        print_message("# there is no iga64: run scripts/install-intel compiler\n");
        skip();
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

void iga_assemble(const struct gen_info *gen, const char *text, struct code *code)
{
    struct file file;
    struct error error;
    /* iga64 wants a label on a line of its own. */
    char *lines = strdupa(text);
    for (char *label = lines; (label = strstr(label, ": "));)
        *++label = '\n';
    if (!run_iga(gen, lines, strlen(lines), "-a", "-Xautocompact", "-Wnone"))
        fail_msg("iga64 refuses, for %s:\n%s", gen->name, text);
    assert_true(file_load("output", sizeof(code->bytes), &file, &error));
    code->gen = gen;
    code->size = file.size;
    memcpy(code->bytes, file.bytes, file.size);
    file_release(&file);
}

FILE *iga_disassemble(const struct gen_info *gen, const uint8_t *bytes, size_t size)
{
    assert_true(run_iga(gen, bytes, size, "-d", "-Xprint-pc", "-Xprint-hex-floats"));
    FILE *listing = fopen("output", "r");
    assert_non_null(listing);
    return listing;
}

static void tidy(char *line, char *text, size_t size)
{
    char *comment = strstr(line, "//");
    if (comment)
        *comment = '\0';
    const char *options = strstr(line, "EOT") ? " {EOT}" : strstr(line, "AccWrEn") ? " {AccWrEn}" : "";
    line[strcspn(line, "{")] = '\0';

    size_t used = 0;
    for (char *word; (word = strsep(&line, " \n"));)
        if (*word && used < size)
            used += snprintf(text + used, size - used, "%s%s", used ? " " : "", word);
    if (used < size)
        snprintf(text + used, size - used, "%s", options);
}

bool iga_next_line(FILE *listing, uint32_t *offset, char *text, size_t size)
{
    char line[512];
    while (fgets(line, sizeof(line), listing)) {
        char *end = strstr(line, "*/");
        if (!strncmp(line, "/* [", 4) && end) {
            *offset = strtoul(line + 4, NULL, 16);
            tidy(end + 2, text, size);
            return true;
        }
    }
    return false;
}
