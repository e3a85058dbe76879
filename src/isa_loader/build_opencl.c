/* Translates paths between our working directory and the compiler's. */
#include "isa_loader/build_opencl.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The compiler runs in the source's folder, so a relative one is reached through our own working directory.
 * Its options cannot escape a quote or a backslash, so a name that has those is spelt through /proc. */
static void write_include_folder(FILE *stream, const char *folder)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here) || strpbrk(here, "\"\\\t\r\n"))
        snprintf(here, sizeof here, "/proc/%d/cwd", getpid());
    fprintf(stream, " -I \"%s/%s\"", here, folder);
}

char *opencl_write_options(const struct isa_options *given, const char *folder)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    for (size_t i = 0; i < given->count; i++) {
        size_t last = i;
        const char *searched = isa_options_value(given, &last, "-I");
        if (searched && *searched != '/' && *folder) {
            write_include_folder(stream, searched);
            i = last;
        } else {
            fprintf(stream, " %.*s", given->items[i].spelling_length, given->items[i].spelling);
        }
    }
    fputs(" -I .", stream);
    return fclose(stream) ? NULL : text;
}

/* The compiler calls a header beside the source "./NAME". This gives it the path that holds for the caller.
 */
char *opencl_copy_log(struct bytes log, const char *folder)
{
    char *copy;
    size_t size;
    FILE *stream = open_memstream(&copy, &size);
    if (!stream)
        return NULL;
    const char *start = (const char *)log.data, *end = start + log.size, lead[] = "In file included from ";
    for (const char *at = start, *line = start; at < end; at++) {
        bool starts_path =
            at == line || ((size_t)(at - line) == strlen(lead) && !memcmp(line, lead, strlen(lead)));
        if (starts_path && *folder && end - at > 2 && !memcmp(at, "./", 2)) {
            fputs(folder, stream);
            at += 2;
        }
        fputc(*at, stream);
        line = *at == '\n' ? at + 1 : line;
    }
    return fclose(stream) ? NULL : copy;
}
