/* Prepares OpenCL C for Intel's compiler, so that its messages name the user's file and headers are found
 * beside it, and turns the verdict into a zebin and a log. compile.c chooses and runs the compiler. */
#include "isa_loader/build.h"

#include "isa_loader/compile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { MAX_OPTION_BYTES = 64 << 10 };

struct job {
    const struct gen_info *gen;
    char *options;
    struct bytes text;
    bool has_includes;
};

/* Errs toward yes: the word in a comment only costs the cache. */
static bool mentions_include(const char *text, size_t size)
{
    const char word[] = "include", *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), word, strlen(word)));) {
        at += strlen(word);
        if (at == end || !isalpha((unsigned char)*at))
            return true;
    }
    return false;
}

/* The compiler calls every source by a number, unless the text gives its own name. */
static bool name_text(const struct isa_source *source, struct bytes *text)
{
    FILE *stream = open_memstream((char **)&text->data, &text->size);
    if (!stream)
        return false;
    fputs("#line 1 \"", stream);
    for (const char *c = source->path ? source->path : "<source>"; *c; c++)
        fprintf(stream, isalnum((unsigned char)*c) ? "%c" : "\\%03o", (unsigned char)*c);
    fputs("\"\n", stream);
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t skipped = source->size >= mark && !memcmp(source->text, BYTE_ORDER_MARK, mark) ? mark : 0;
    fwrite(source->text + skipped, 1, source->size - skipped, stream);
    bool failed = ferror(stream);
    return !fclose(stream) && !failed && text->data;
}

static bool prepare(const struct isa_source *source, const struct gen_info *gen, struct job *job)
{
    const char *options = source->options ? source->options : "";
    job->gen = gen;
    job->has_includes =
        mentions_include(source->text, source->size) || mentions_include(options, strlen(options));

    const char *slash = source->path ? strrchr(source->path, '/') : NULL;
    if (slash && source->path + strcspn(source->path, "\"\\") < slash) /* options cannot escape these */
        slash = NULL;
    int length = slash && job->has_includes ? asprintf(&job->options, "-I \"%.*s\" %s",
                                                       (int)(slash + 1 - source->path), source->path, options)
                                            : asprintf(&job->options, "%s", options);
    if (length < 0)
        job->options = NULL;
    /* The compiler splits options at spaces only. */
    for (char *c = job->options; c && (c = strpbrk(c, "\t\r\n"));)
        *c = ' ';
    return job->options && name_text(source, &job->text);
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
        error_set(error, "Intel's OpenCL compiler failed without a message");
}

static enum isa_build_status deliver(const struct isa_verdict *verdict, struct isa_build *build,
                                     struct error *error)
{
    struct bytes log = verdict->parts[HELPER_LOG], binary = verdict->parts[HELPER_BINARY];
    if (!(build->log = strndup((const char *)log.data, log.size)))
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

static enum isa_build_status carry_out(const struct job *job, struct isa_build *build, struct error *error)
{
    const struct isa_compilation compilation = {.tool = ISA_TOOL_OCLOC,
                                                .gen = job->gen,
                                                .options = job->options,
                                                .input = job->text,
                                                .cacheable = !job->has_includes};
    struct isa_verdict verdict;
    enum isa_build_status status =
        isa_compile(&compilation, &verdict, error) ? deliver(&verdict, build, error) : verdict.status;
    free(verdict.reply.data);
    return status;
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

enum isa_build_status isa_build(const struct isa_source *source, const struct gen_info *gen,
                                struct isa_build *build, struct error *error)
{
    struct job job = {0};
    *build = (struct isa_build){0};
    if (!check_source(source, error))
        return ISA_BUILD_FAILED;
    enum isa_build_status status =
        prepare(source, gen, &job) ? carry_out(&job, build, error) : ISA_BUILD_NO_MEMORY;
    if (status == ISA_BUILD_NO_MEMORY)
        error_set(error, "out of memory while building the program");
    free(job.text.data);
    free(job.options);
    return status;
}
