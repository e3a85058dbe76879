#include "isa_loader/build.h"

#include "isa_loader/ocloc.h"
#include "util/cache.h"
#include "util/companion.h"
#include "util/process.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define CACHE_FORMAT "ocloc reply 1"

enum { TIMEOUT_MS = 10 * 60 * 1000, MAX_OPTION_BYTES = 64 << 10 };

struct job {
    const char *library, *device;
    char *options;
    struct bytes text;
    bool has_includes;
};

/* A reply, taken apart. */
struct verdict {
    enum isa_build_status status;
    struct bytes parts[OCLOC_PARTS];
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
    const char *options = source->options ? source->options : "", *library = secure_getenv("CM_OCLOC");
    job->library = library && *library ? library : "libocloc.so";
    job->device = gen->compiler_name;
    job->has_includes =
        mentions_include(source->text, source->size) || mentions_include(options, strlen(options));

    /* Options have no way to escape these characters. */
    const char *slash = source->path && !strpbrk(source->path, "\"\\") ? strrchr(source->path, '/') : NULL;
    int length = slash && job->has_includes ? asprintf(&job->options, "-I \"%.*s\" %s",
                                                       (int)(slash + 1 - source->path), source->path, options)
                                            : asprintf(&job->options, "%s", options);
    if (length < 0)
        job->options = NULL;
    return job->options && name_text(source, &job->text);
}

static bool parse_reply(struct bytes reply, struct verdict *verdict)
{
    struct ocloc_reply header;
    size_t at = sizeof header;
    if (reply.size < at)
        return false;
    memcpy(&header, reply.data, at);
    verdict->status = (enum isa_build_status)header.status;
    for (int i = 0; i < OCLOC_PARTS; at += header.sizes[i++]) {
        if (header.sizes[i] > reply.size - at)
            return false;
        verdict->parts[i] = (struct bytes){reply.data + at, header.sizes[i]};
    }
    return true;
}

/* Which compiler a build used is known only once it has run. So a first entry names the compiler's files, and
 * the build lies under a key that includes their state; an upgrade leads to another key without starting the
 * helper. */
static struct cache_key compiler_key(const struct job *job)
{
    struct cache_key key = {0};
    cache_key_add_text(&key, CACHE_FORMAT);
    cache_key_add_text(&key, job->library);
    cache_key_add_text(&key, getenv("LD_LIBRARY_PATH"));
    return key;
}

static struct cache_key build_key(const struct job *job, struct bytes libraries)
{
    struct cache_key key = {0};
    cache_key_add_text(&key, CACHE_FORMAT);
    for (size_t at = 0; at < libraries.size; at += strlen((const char *)libraries.data + at) + 1)
        cache_key_add_file(&key, (const char *)libraries.data + at);
    cache_key_add_text(&key, job->device);
    cache_key_add_text(&key, job->options);
    cache_key_add(&key, job->text.data, job->text.size);
    return key;
}

static bool recall(const struct job *job, struct bytes *reply)
{
    struct bytes libraries;
    if (job->has_includes || !cache_load(compiler_key(job), &libraries))
        return false;
    bool found = cache_load(build_key(job, libraries), reply);
    free(libraries.data);
    return found;
}

static void remember(const struct job *job, const struct verdict *verdict, struct bytes reply)
{
    struct bytes libraries = verdict->parts[OCLOC_LIBRARIES];
    if (job->has_includes || verdict->status != ISA_BUILD_DONE)
        return;
    cache_store(compiler_key(job), libraries.data, libraries.size);
    cache_store(build_key(job, libraries), reply.data, reply.size);
}

static bool run_helper(const struct job *job, const char *helper, struct bytes *reply, struct error *error)
{
    const struct process_call call = {
        .name = "Intel's OpenCL compiler",
        .argv = (const char *[]){helper, job->library, job->device, job->options, NULL},
        .request = job->text.data,
        .request_size = job->text.size,
        .timeout_ms = TIMEOUT_MS};
    return process_run(&call, reply, error);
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

static enum isa_build_status deliver(const struct verdict *verdict, struct isa_build *build,
                                     struct error *error)
{
    struct bytes log = verdict->parts[OCLOC_LOG], binary = verdict->parts[OCLOC_BINARY];
    if (verdict->status == ISA_BUILD_NO_COMPILER) {
        error_set(error, "building OpenCL C needs Intel's ocloc: install the package intel-opencl-icd (%.*s)",
                  (int)log.size, log.data);
        return ISA_BUILD_NO_COMPILER;
    }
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

static enum isa_build_status carry_out(const struct job *job, struct bytes *reply, struct isa_build *build,
                                       struct error *error)
{
    char helper[PATH_MAX];
    bool cached = recall(job, reply);
    if (!cached && !companion_find(OCLOC_HELPER, helper, error))
        return ISA_BUILD_NO_COMPILER;
    if (!cached && !run_helper(job, helper, reply, error))
        return ISA_BUILD_FAILED;
    struct verdict verdict;
    if (!parse_reply(*reply, &verdict)) {
        error_set(error, "%s belongs to another release of libcmrt", OCLOC_HELPER);
        return ISA_BUILD_NO_COMPILER;
    }
    if (!cached)
        remember(job, &verdict, *reply);
    return deliver(&verdict, build, error);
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
    struct bytes reply = {0};
    *build = (struct isa_build){0};
    if (!check_source(source, error))
        return ISA_BUILD_FAILED;
    enum isa_build_status status =
        prepare(source, gen, &job) ? carry_out(&job, &reply, build, error) : ISA_BUILD_NO_MEMORY;
    if (status == ISA_BUILD_NO_MEMORY)
        error_set(error, "out of memory while building the program");
    free(reply.data);
    free(job.text.data);
    free(job.options);
    return status;
}
