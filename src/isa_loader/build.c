/* Prepares OpenCL C for Intel's compiler, so that its messages name the user's file and headers are found
 * beside it, and turns the verdict into a zebin and a log. compile.c chooses and runs the compiler. */
#include "isa_loader/build.h"

#include "isa_loader/compile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { MAX_OPTION_BYTES = 64 << 10 };

struct job {
    const struct gen_info *gen;
    char folder[PATH_MAX]; /* of the source, with its slash; empty for the working directory */
    struct isa_options given;
    char *options;
    struct bytes text;
    struct isa_includes includes;
};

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

/* The compiler runs in the source's folder, so a relative one is reached through our own working directory.
 * Its options cannot escape a quote or a backslash, so a name that has those is spelt through /proc. */
static void write_include_folder(FILE *stream, const char *folder)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here) || strpbrk(here, "\"\\\t\r\n"))
        snprintf(here, sizeof here, "/proc/%d/cwd", getpid());
    fprintf(stream, " -I \"%s/%s\"", here, folder);
}

static bool write_options(struct job *job)
{
    size_t size;
    FILE *stream = open_memstream(&job->options, &size);
    if (!stream)
        return false;
    for (size_t i = 0; i < job->given.count; i++) {
        size_t last = i;
        const char *folder = isa_options_value(&job->given, &last, "-I");
        if (folder && *folder != '/' && *job->folder) {
            write_include_folder(stream, folder);
            i = last;
        } else {
            fprintf(stream, " %.*s", job->given.items[i].spelling_length, job->given.items[i].spelling);
        }
    }
    if (job->includes.count || !job->includes.complete)
        fputs(" -I .", stream);
    bool failed = ferror(stream);
    return !fclose(stream) && !failed;
}

static bool prepare(const struct isa_source *source, struct job *job, struct error *error)
{
    const char *slash = source->path ? strrchr(source->path, '/') : NULL;
    if (slash)
        snprintf(job->folder, sizeof job->folder, "%.*s", (int)(slash + 1 - source->path), source->path);
    if (!isa_options_split(source->options ? source->options : "", ISA_QUOTING_OPENCL, &job->given, error))
        return false;
    const struct isa_include_search search = {.path = source->path,
                                              .text = {(uint8_t *)source->text, source->size},
                                              .options = &job->given,
                                              .other_folder = job->folder};
    isa_includes_find(&search, &job->includes);
    return write_options(job) && name_text(source, &job->text);
}

/* The compiler calls a header beside the source "./NAME". This gives it the path that holds for the caller.
 */
static char *copy_log(struct bytes log, const char *folder)
{
    char *copy;
    size_t size;
    FILE *stream = open_memstream(&copy, &size);
    if (!stream)
        return NULL;
    const char *start = (const char *)log.data, *end = start + log.size, lead[] = "In file included from ";
    for (const char *at = start, *line = start; at < end; at++) {
        bool starts_path = at == line || (at - line == strlen(lead) && !memcmp(line, lead, strlen(lead)));
        if (starts_path && *folder && end - at > 2 && !memcmp(at, "./", 2)) {
            fputs(folder, stream);
            at += 2;
        }
        fputc(*at, stream);
        line = *at == '\n' ? at + 1 : line;
    }
    return fclose(stream) ? NULL : copy;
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

static enum isa_build_status deliver(const struct job *job, const struct isa_verdict *verdict,
                                     struct isa_build *build, struct error *error)
{
    struct bytes log = verdict->parts[HELPER_LOG], binary = verdict->parts[HELPER_BINARY];
    if (!(build->log = copy_log(log, job->folder)))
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
                                                .words = (const char *[]){job->folder},
                                                .word_count = *job->folder ? 1 : 0,
                                                .includes = &job->includes};
    struct isa_verdict verdict;
    enum isa_build_status status =
        isa_compile(&compilation, &verdict, error) ? deliver(job, &verdict, build, error) : verdict.status;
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
    struct job job = {.gen = gen};
    *build = (struct isa_build){0};
    if (!check_source(source, error))
        return ISA_BUILD_FAILED;
    enum isa_build_status status =
        prepare(source, &job, error) ? carry_out(&job, build, error) : ISA_BUILD_NO_MEMORY;
    if (status == ISA_BUILD_NO_MEMORY)
        error_set(error, "out of memory while building the program");
    free(job.text.data);
    free(job.options);
    isa_options_release(&job.given);
    isa_includes_release(&job.includes);
    return status;
}
