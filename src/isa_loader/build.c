/* Prepares source for its compiler, finds what it includes, and turns the verdict into a binary and a log.
 * compile.c chooses and runs the compiler. */
#include "isa_loader/build.h"

#include "isa_loader/build_opencl.h"
#include "isa_loader/compile.h"
#include "util/probe.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTION_BYTES = 64 << 10 };

struct job {
    const struct isa_source *source;
    struct isa_compilation compilation;
    struct isa_options given;
    struct isa_includes includes;
    char folder[PATH_MAX]; /* the other one that is searched: the source's for OpenCL C, that of cm/cm.h for
                              CM */

    char platform_list[ISA_PLATFORM_LIST_BYTES];
    const char *word;
    char *options_with_lines, *own_options;
    struct bytes own_text;
};

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && isblank((unsigned char)*at))
        at++;
    return at;
}

/* Whether the line includes a header of CM, or begins a kernel. Blanks do not count. */
static bool is_cm_line(const char *line, const char *end)
{
    static const char *const starts[] = {"#include<cm/", "#include\"cm/", "#include<cm.h>", "_GENX_MAIN_",
                                         "extern\"C\"_GENX_MAIN_"};
    for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
        const char *wanted = starts[i];
        for (const char *at = line; *wanted && (at = skip_blanks(at, end)) < end && *at == *wanted; at++)
            wanted++;
        if (!*wanted)
            return true;
    }
    return false;
}

enum language isa_source_language(const struct isa_source *source)
{
    if (source->language)
        return source->language;
    if (source->path && language_of_path(source->path))
        return language_of_path(source->path);
    const char *end = source->text + source->size;
    for (const char *line = source->text + language_mark_bytes(source->text, source->size); line < end;
         line++) {
        if (is_cm_line(line, end))
            return LANGUAGE_CM;
        if (!(line = memchr(line, '\n', (size_t)(end - line))))
            break;
    }
    return LANGUAGE_OPENCL_C;
}

bool isa_source_with_name(const char *name, struct bytes text, struct bytes *named)
{
    FILE *stream = open_memstream((char **)&named->data, &named->size);
    if (!stream)
        return false;
    fputs("#line 1 \"", stream);
    for (const char *c = name; *c; c++)
        fprintf(stream, isalnum((unsigned char)*c) ? "%c" : "\\%03o", (unsigned char)*c);
    fputs("\"\n", stream);
    size_t skipped = language_mark_bytes(text.data, text.size);
    fwrite(text.data + skipped, 1, text.size - skipped, stream);
    bool failed = ferror(stream);
    return !fclose(stream) && !failed && named->data;
}

static enum isa_build_status split_options(struct job *job, enum isa_quoting quoting, struct error *error)
{
    if (isa_options_split(job->compilation.options, quoting, &job->given, error))
        return ISA_BUILD_DONE;
    return errno == EINVAL ? ISA_BUILD_FAILED : ISA_BUILD_NO_MEMORY;
}

static enum isa_build_status prepare_opencl(struct job *job, struct error *error)
{
    const char *path = job->source->path, *slash = path ? strrchr(path, '/') : NULL;
    if (slash) {
        snprintf(job->folder, sizeof job->folder, "%.*s", (int)(slash + 1 - path), path);
        job->word = job->folder;
    }
    if (split_options(job, ISA_QUOTING_OPENCL, error) != ISA_BUILD_DONE ||
        !(job->own_options = opencl_write_options(&job->given, job->folder)) ||
        !isa_source_with_name(path ? path : ISA_NAME_OF_TEXT, job->compilation.input, &job->own_text))
        return ISA_BUILD_NO_MEMORY;
    job->compilation.tool = ISA_TOOL_OCLOC;
    job->compilation.options = job->own_options;
    job->compilation.input = job->own_text;
    return ISA_BUILD_DONE;
}

static enum isa_build_status prepare_cm(struct job *job, const struct isa_platforms *platforms,
                                        struct error *error)
{
    if (!isa_find_cm_headers(job->source->installation, job->folder, error))
        return ISA_BUILD_NO_COMPILER;
    isa_platforms_format(platforms, job->platform_list);
    job->word = job->source->path;
    job->compilation.tool = ISA_TOOL_CM;
    job->compilation.platform_list = job->platform_list;
    return split_options(job, ISA_QUOTING_SHELL, error);
}

static enum isa_build_status prepare(struct job *job, const struct isa_platforms *platforms,
                                     struct error *error)
{
    if (job->source->with_lines) {
        char *options;
        if (asprintf(&options, "-g %s%s", job->source->with_probes ? PROBE_OPTION " " : "",
                     job->compilation.options) < 0)
            return ISA_BUILD_NO_MEMORY;
        job->compilation.options = job->options_with_lines = options;
    }
    return isa_source_language(job->source) == LANGUAGE_CM ? prepare_cm(job, platforms, error)
                                                           : prepare_opencl(job, error);
}

/* The first line that reports an error, or else the first of all. */
static void summarize(const char *log, struct error *error)
{
    const char *line = strstr(log, "error:");
    while (line && line > log && line[-1] != '\n')
        line--;
    line = line ? line : log + strspn(log, "\n");
    if (*line)
        error_set(error, "%.*s", (int)strcspn(line, "\r\n"), line);
    else
        error_set(error, "the compiler failed without a message");
}

static enum isa_build_status deliver(const struct isa_verdict *verdict, const char *compilers_folder,
                                     struct isa_build *build, struct error *error)
{
    struct bytes log = verdict->parts[HELPER_LOG], binary = verdict->parts[HELPER_BINARY];
    build->log =
        compilers_folder ? opencl_copy_log(log, compilers_folder) : strndup((const char *)log.data, log.size);
    if (!build->log)
        return ISA_BUILD_NO_MEMORY;
    if (verdict->status != ISA_BUILD_DONE) {
        summarize(build->log, error);
        return ISA_BUILD_FAILED;
    }
    if (!(build->binary.data = malloc(binary.size)))
        return ISA_BUILD_NO_MEMORY;
    memcpy(build->binary.data, binary.data, binary.size);
    build->binary.size = binary.size;
    return ISA_BUILD_DONE;
}

static enum isa_build_status compile(const struct isa_compilation *compilation, const char *compilers_folder,
                                     struct isa_build *build, struct error *error)
{
    struct isa_verdict verdict;
    enum isa_build_status status = isa_compile(compilation, &verdict, error)
                                       ? deliver(&verdict, compilers_folder, build, error)
                                       : verdict.status;
    free(verdict.reply.data);
    return status;
}

static enum isa_build_status carry_out(struct job *job, struct isa_build *build, struct error *error)
{
    bool is_cm = job->compilation.tool == ISA_TOOL_CM;
    const struct isa_include_search search = {.path = job->source->path,
                                              .text = {(uint8_t *)job->source->text, job->source->size},
                                              .options = &job->given,
                                              .other_folder = job->folder,
                                              .implied_header = is_cm ? ISA_CM_HEADER : NULL};
    isa_includes_find(&search, &job->includes);
    job->compilation.includes = &job->includes;
    job->compilation.words = &job->word;
    job->compilation.word_count = job->word ? 1 : 0;
    return compile(&job->compilation, is_cm ? NULL : job->folder, build, error);
}

static bool check_source(const struct isa_source *source, struct error *error)
{
    if (source->size > ISA_MAX_SOURCE_BYTES)
        return error_set(error, "the source has %zu bytes: the limit is %u", source->size,
                         ISA_MAX_SOURCE_BYTES);
    if (memchr(source->text, '\0', source->size))
        return error_set(error, "the source holds a NUL byte: it must be text in ASCII or UTF-8");
    if (source->options && strlen(source->options) > MAX_OPTION_BYTES)
        return error_set(error, "the build options are longer than %d bytes", MAX_OPTION_BYTES);
    return true;
}

enum isa_build_status isa_build_for(const struct isa_source *source, const struct isa_platforms *platforms,
                                    struct isa_build *build, struct isa_includes *includes,
                                    struct error *error)
{
    struct job job = {.source = source,
                      .compilation = {.gen = platforms->items[0],
                                      .options = source->options ? source->options : "",
                                      .input = {(uint8_t *)source->text, source->size},
                                      .installation = source->installation}};
    *build = (struct isa_build){0};
    enum isa_build_status status = ISA_BUILD_FAILED;
    if (check_source(source, error))
        status = prepare(&job, platforms, error);
    if (status == ISA_BUILD_DONE)
        status = carry_out(&job, build, error);
    if (status == ISA_BUILD_NO_MEMORY)
        error_set(error, "out of memory while building the program");
    free(job.own_text.data);
    free(job.own_options);
    free(job.options_with_lines);
    isa_options_release(&job.given);
    *includes = job.includes;
    return status;
}

enum isa_build_status isa_build(const struct isa_source *source, const struct gen_info *gen,
                                struct isa_build *build, struct error *error)
{
    struct isa_includes includes;
    enum isa_build_status status =
        isa_build_for(source, &(struct isa_platforms){{gen}, 1}, build, &includes, error);
    isa_includes_release(&includes);
    return status;
}

enum isa_build_status isa_list_cm_flags(const struct isa_source *source, const struct gen_info *gen,
                                        struct isa_build *build, struct error *error)
{
    const struct isa_compilation compilation = {.tool = ISA_TOOL_CM_FLAGS,
                                                .gen = gen,
                                                .options = source->options ? source->options : "",
                                                .includes = &(struct isa_includes){.complete = false},
                                                .installation = source->installation};
    *build = (struct isa_build){0};
    return compile(&compilation, NULL, build, error);
}
