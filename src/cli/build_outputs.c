/* Each file is made in memory, so that it is written whole or not at all. */
#include "cli/build_outputs.h"

#include "cli/json.h"
#include "util/file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { BYTES_PER_LINE = 24 };

struct draft {
    FILE *stream;
    char *text;
    size_t size;
};

static bool begin_draft(struct draft *draft, struct error *error)
{
    return (draft->stream = open_memstream(&draft->text, &draft->size)) || error_set(error, "out of memory");
}

static bool store_draft(struct draft *draft, const char *path, struct error *error)
{
    bool failed = ferror(draft->stream);
    failed |= fclose(draft->stream) != 0;
    bool stored =
        failed ? error_set(error, "out of memory") : file_store(path, draft->text, draft->size, error);
    free(draft->text);
    return stored;
}

bool write_c_array(const char *path, const char *symbol, struct bytes binary, struct error *error)
{
    struct draft draft;
    if (!begin_draft(&draft, error))
        return false;
    /* Without the declarations, C++ would keep the two to this file. */
    fprintf(draft.stream,
            "/* Written by cmrt build. */\n#include <stddef.h>\n\n"
            "extern const unsigned char %1$s[];\nextern const size_t %1$s_size;\n\n"
            "const size_t %1$s_size = %2$zu;\nconst unsigned char %1$s[] = {",
            symbol, binary.size);
    for (size_t i = 0; i < binary.size; i++)
        fprintf(draft.stream, "%s%u,", i % BYTES_PER_LINE ? "" : "\n", binary.data[i]);
    fputs("\n};\n", draft.stream);
    return store_draft(&draft, path, error);
}

static void put_path(FILE *stream, const char *before, const char *path, const char *after)
{
    fputs(before, stream);
    for (; *path; path++) {
        if (strchr(" \t#:$", *path))
            fputc(*path == '$' ? '$' : '\\', stream);
        fputc(*path, stream);
    }
    fputs(after, stream);
}

/* A rule with no recipe for each file keeps Make going when that has been removed. A file that never exists
 * makes the target always out of date, which is right when the list is not complete. */
bool write_depfile(const char *path, const char *target, const struct isa_includes *includes,
                   struct error *error)
{
    struct draft draft;
    if (!begin_draft(&draft, error))
        return false;
    put_path(draft.stream, "", target, ":");
    for (int as_targets = 0; as_targets < 2; as_targets++) {
        const char *before = as_targets ? "\n" : " \\\n  ", *after = as_targets ? ":" : "";
        for (size_t i = 0; i < includes->count; i++)
            if (isa_probe_found(&includes->probes[i]))
                put_path(draft.stream, before, includes->probes[i].path, after);
        if (!includes->complete)
            fprintf(draft.stream, "%sheaders-that-macros-name%s", before, after);
        fputc('\n', draft.stream);
    }
    return store_draft(&draft, path, error);
}

void print_flags(struct bytes flags)
{
    for (size_t i = 0; i < flags.size; i++)
        putchar(flags.data[i] ? flags.data[i] : '\n');
}

bool print_compile_commands(const char *source, struct bytes flags, struct error *error)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return error_set(error, "cannot find the working directory: %s", strerror(errno));
    struct json json = {stdout};
    json_open(&json, NULL, '[');
    json_open(&json, NULL, '{');
    json_text(&json, "directory", here);
    json_text(&json, "file", source);
    json_open(&json, "arguments", '[');
    json_text(&json, NULL, "clang");
    for (const char *flag = (char *)flags.data; flag < (char *)flags.data + flags.size;
         flag += strlen(flag) + 1)
        json_text(&json, NULL, flag);
    json_text(&json, NULL, source);
    json_close(&json, ']');
    json_close(&json, '}');
    json_close(&json, ']');
    return true;
}
