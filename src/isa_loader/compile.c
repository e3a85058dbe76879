#include "isa_loader/compile.h"

#include "util/cache.h"
#include "util/companion.h"
#include "util/process.h"

#include <stdlib.h>
#include <string.h>

#define CACHE_FORMAT "helper reply 1"

static bool parse_reply(struct isa_verdict *verdict)
{
    struct bytes reply = verdict->reply;
    struct helper_reply header;
    size_t at = sizeof header;
    if (reply.size < at)
        return false;
    memcpy(&header, reply.data, at);
    for (int i = 0; i < HELPER_PARTS; at += header.sizes[i++]) {
        if (header.sizes[i] > reply.size - at)
            return false;
        verdict->parts[i] = (struct bytes){reply.data + at, header.sizes[i]};
    }
    verdict->status = (enum isa_build_status)header.status;
    return true;
}

/* Which compiler a build used is known only once it has run. So a first entry names the compiler's files, and
 * the build lies under a key that includes their state; an upgrade leads to another key without starting the
 * helper. */
static struct cache_key compiler_key(const struct isa_compilation *job)
{
    struct cache_key key = {0};
    cache_key_add_text(&key, CACHE_FORMAT);
    cache_key_add_text(&key, job->tool);
    cache_key_add_text(&key, job->library);
    cache_key_add_text(&key, getenv("LD_LIBRARY_PATH"));
    return key;
}

static struct cache_key build_key(const struct isa_compilation *job, struct bytes libraries)
{
    struct cache_key key = compiler_key(job);
    for (size_t at = 0; at < libraries.size; at += strlen((const char *)libraries.data + at) + 1)
        cache_key_add_file(&key, (const char *)libraries.data + at);
    cache_key_add_text(&key, job->device);
    cache_key_add_text(&key, job->options);
    cache_key_add(&key, job->input.data, job->input.size);
    return key;
}

static bool recall(const struct isa_compilation *job, struct bytes *reply)
{
    struct bytes libraries;
    if (!job->cacheable || !cache_load(compiler_key(job), &libraries))
        return false;
    bool found = cache_load(build_key(job, libraries), reply);
    free(libraries.data);
    return found;
}

static void remember(const struct isa_compilation *job, const struct isa_verdict *verdict)
{
    struct bytes libraries = verdict->parts[HELPER_LIBRARIES];
    if (!job->cacheable || verdict->status != ISA_BUILD_DONE)
        return;
    cache_store(compiler_key(job), libraries.data, libraries.size);
    cache_store(build_key(job, libraries), verdict->reply.data, verdict->reply.size);
}

static bool run_helper(const struct isa_compilation *job, struct isa_verdict *verdict, struct error *error)
{
    char helper[PATH_MAX];
    if (!companion_find(HELPER_PROGRAM, helper, error))
        return false;
    const char *fixed[] = {helper, job->tool, job->library, job->device, job->options};
    const char **argv = calloc(ARRAY_SIZE(fixed) + job->more_count + 1, sizeof *argv);
    verdict->status = argv ? ISA_BUILD_FAILED : ISA_BUILD_NO_MEMORY;
    if (!argv)
        return error_set(error, "out of memory");
    for (size_t i = 0; i < ARRAY_SIZE(fixed) + job->more_count; i++)
        argv[i] = i < ARRAY_SIZE(fixed) ? fixed[i] : job->more[i - ARRAY_SIZE(fixed)];

    const struct process_call call = {job->name, argv, job->input.data, job->input.size, job->timeout_ms};
    bool answered = process_run(&call, &verdict->reply, error);
    free((void *)argv);
    return answered;
}

bool isa_compile(const struct isa_compilation *compilation, struct isa_verdict *verdict, struct error *error)
{
    *verdict = (struct isa_verdict){.status = ISA_BUILD_NO_COMPILER};
    bool cached = recall(compilation, &verdict->reply);
    if (!cached && !run_helper(compilation, verdict, error))
        return false;
    if (!parse_reply(verdict)) {
        verdict->status = ISA_BUILD_NO_COMPILER;
        return error_set(error, "%s belongs to another release of libcmrt", HELPER_PROGRAM);
    }
    if (!cached)
        remember(compilation, verdict);
    return true;
}
