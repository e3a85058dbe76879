/* The choice among Intel's compilers, and the cache of their results.
 *
 * A machine can have several: since release 24.35 Intel's compute runtime is split into a current half, for
 * Gen12 and later, and a legacy one, and the private folder may hold Debian 12's, which serves every
 * platform. Only trying tells whether one works, so the helper is given each candidate until one does not
 * decline.
 *
 * A warm start must not run the helper, yet must notice an upgrade. So the cache has two kinds of entry. The
 * *choice* says which candidate last served the platform, and which files it loaded. A *build* lies under a
 * key that includes the present size and time of those files. */
#include "isa_loader/compile.h"

#include "util/cache.h"
#include "util/companion.h"
#include "util/intel_files.h"
#include "util/process.h"
#include "util/variable.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CM_HEADER_LINK "include" /* beside HELPER_CM_PROGRAM */
#define CACHE_FORMAT "helper reply 5"

enum { MINUTE_MS = 60 * 1000, MAX_SYSTEM_LIBRARIES = 2 };

static const struct tool {
    const char *program, *helper_name, *title, *purpose;
    const char *needs;    /* what the candidates are, if `title` does not say */
    const char *variable; /* names the one library to use */
    const char *system_libraries[MAX_SYSTEM_LIBRARIES], *private_library;
    unsigned timeout_ms;
    const char *smallest_input;
} tools[] = {
    /* The legacy half comes first, since the current one would only pass those platforms on to it. */
    [ISA_TOOL_OCLOC] = {.program = HELPER_IGC_PROGRAM,
                        .helper_name = HELPER_OCLOC,
                        .title = "Intel's OpenCL compiler",
                        .purpose = "building OpenCL C",
                        .variable = "CM_OCLOC",
                        .system_libraries = {"libocloc_legacy1.so", "libocloc.so"},
                        .private_library = "libocloc.so",
                        .timeout_ms = 10 * MINUTE_MS,
                        .smallest_input = "kernel void k(void) {}"},
    /* No libigc.so.2 is tried: like the last releases of libigc.so.1, it does not export the finalizer. */
    [ISA_TOOL_FINALIZER] = {.program = HELPER_IGC_PROGRAM,
                            .helper_name = HELPER_FINALIZER,
                            .title = "Intel's finalizer",
                            .purpose = "compiling vISA",
                            .variable = "CM_LIBIGC",
                            .system_libraries = {"libigc.so.1"},
                            .private_library = "libigc.so.1",
                            .timeout_ms = 2 * MINUTE_MS,
                            .smallest_input = ""},
    [ISA_TOOL_BACK_END] = {.program = HELPER_IGC_PROGRAM,
                           .helper_name = HELPER_BACK_END,
                           .title = "Intel's back end",
                           .purpose = "building CM",
                           .variable = "CM_OCLOC",
                           .system_libraries = {"libocloc.so"},
                           .private_library = "libocloc.so",
                           .timeout_ms = 10 * MINUTE_MS},
    /* Not by PATH, where a wrapper such as ccache would hide an upgrade from the cache. */
    [ISA_TOOL_CM] = {.program = HELPER_CM_PROGRAM,
                     .helper_name = HELPER_CM,
                     .title = "the CM compiler",
                     .needs = "clang 14 and LLVM 14",
                     .purpose = "building CM",
                     .variable = "CM_CLANG",
                     .system_libraries = {"/usr/bin/clang-14"},
                     .private_library = ISA_PRIVATE_CLANG,
                     .timeout_ms = 60 * MINUTE_MS,
                     .smallest_input = "#include <cm/cm.h>\n_GENX_MAIN_ void k() {}"},
    [ISA_TOOL_CM_FLAGS] = {.program = HELPER_CM_PROGRAM,
                           .helper_name = HELPER_CM_FLAGS,
                           .title = "the CM compiler",
                           .variable = "CM_CLANG",
                           .system_libraries = {"clang"},
                           .private_library = ISA_PRIVATE_CLANG,
                           .timeout_ms = MINUTE_MS},
};

struct candidates {
    const char *libraries[MAX_SYSTEM_LIBRARIES + 1];
    unsigned count;
    bool is_users_choice;
    char private_path[PATH_MAX];
    char helper[PATH_MAX]; /* the program that they are given to */
};

/* A cache entry: this, and then the HELPER_FILES of that candidate. */
struct choice {
    uint8_t candidate;
};

static bool find_helper(const void *installation, const char *name, char path[static PATH_MAX],
                        struct error *error)
{
    return installation ? companion_find_for(installation, name, path, error)
                        : companion_find(name, path, error);
}

bool isa_find_cm_headers(const void *installation, char folder[static PATH_MAX], struct error *error)
{
    char helper[PATH_MAX], real[PATH_MAX], link[PATH_MAX + sizeof CM_HEADER_LINK];
    if (!find_helper(installation, HELPER_CM_PROGRAM, helper, error))
        return false;
    snprintf(link, sizeof link, "%s/" CM_HEADER_LINK, dirname(realpath(helper, real) ? real : helper));
    return realpath(link, folder) ||
           error_set(error, "the headers of CM are missing from the installation: %s leads nowhere", link);
}

static void list_candidates(const struct tool *tool, struct candidates *candidates)
{
    const char *chosen = variable_text(tool->variable, NULL);
    candidates->count = 0;
    candidates->is_users_choice = chosen;
    if (chosen) {
        candidates->libraries[candidates->count++] = chosen;
        return;
    }
    for (unsigned i = 0; i < MAX_SYSTEM_LIBRARIES && tool->system_libraries[i]; i++)
        candidates->libraries[candidates->count++] = tool->system_libraries[i];
    if (intel_private_path(INTEL_PART_COMPILER, tool->private_library, candidates->private_path))
        candidates->libraries[candidates->count++] = candidates->private_path;
}

static const char *target_name(const struct isa_compilation *job)
{
    switch (job->tool) {
    case ISA_TOOL_FINALIZER: return job->gen->finalizer_name;
    case ISA_TOOL_CM:
    case ISA_TOOL_CM_FLAGS: return job->platform_list ? job->platform_list : job->gen->name;
    default: return job->gen->compiler_name;
    }
}

static struct cache_key common_key(const struct isa_compilation *job, const struct candidates *candidates,
                                   const char *kind)
{
    struct cache_key key = {0};
    cache_key_add_text(&key, CACHE_FORMAT);
    cache_key_add_text(&key, kind);
    cache_key_add_file(&key, candidates->helper);
    cache_key_add_text(&key, tools[job->tool].helper_name);
    cache_key_add_text(&key, target_name(job));
    return key;
}

/* Covers what decides which file a candidate's name leads to. ldconfig rewrites its cache whenever a package
 * of libraries is installed or removed. */
static struct cache_key choice_key(const struct isa_compilation *job, const struct candidates *candidates)
{
    struct cache_key key = common_key(job, candidates, "choice");
    for (unsigned i = 0; i < candidates->count; i++)
        cache_key_add_text(&key, candidates->libraries[i]);
    cache_key_add_text(&key, getenv("LD_LIBRARY_PATH"));
    cache_key_add_file(&key, "/etc/ld.so.cache");
    if (job->tool == ISA_TOOL_CM) /* which chooses a back end in turn */
        cache_key_add_text(&key, getenv(tools[ISA_TOOL_BACK_END].variable));
    return key;
}

static bool is_cacheable(const struct isa_compilation *job)
{
    return !job->includes || job->includes->complete;
}

static struct cache_key build_key(const struct isa_compilation *job, const struct candidates *candidates,
                                  struct bytes files)
{
    struct cache_key key = common_key(job, candidates, "build");
    cache_key_add(&key, files.data, files.size);
    for (size_t at = 0; at < files.size; at += strlen((const char *)files.data + at) + 1)
        cache_key_add_file(&key, (const char *)files.data + at);
    cache_key_add_text(&key, job->options);
    for (size_t i = 0; i < job->word_count; i++)
        cache_key_add_text(&key, job->words[i]);
    cache_key_add(&key, job->input.data, job->input.size);
    if (job->includes)
        cache_key_add(&key, &job->includes->key, sizeof job->includes->key);
    return key;
}

/* After a miss, `choice` is still the best candidate to try first, if the cache knows one. */
static bool recall(const struct isa_compilation *job, const struct candidates *candidates,
                   struct choice *choice, struct bytes *reply)
{
    struct bytes entry;
    if (!cache_load(choice_key(job, candidates), &entry))
        return false;
    memcpy(choice, entry.data, sizeof *choice);
    struct bytes files = {entry.data + sizeof *choice, entry.size - sizeof *choice};
    bool found = is_cacheable(job) && cache_load(build_key(job, candidates, files), reply);
    free(entry.data);
    return found;
}

static void remember(const struct isa_compilation *job, const struct candidates *candidates,
                     struct choice choice, const struct isa_verdict *verdict)
{
    struct bytes files = verdict->parts[HELPER_FILES];
    uint8_t *entry = malloc(sizeof choice + files.size);
    if (!entry)
        return;
    memcpy(entry, &choice, sizeof choice);
    memcpy(entry + sizeof choice, files.data, files.size);
    cache_store(choice_key(job, candidates), entry, sizeof choice + files.size);
    free(entry);
    if (is_cacheable(job) && (!job->includes || isa_includes_unchanged(job->includes)))
        cache_store(build_key(job, candidates, files), verdict->reply.data, verdict->reply.size);
}

static bool parse_reply(const struct candidates *candidates, struct isa_verdict *verdict, struct error *error)
{
    struct helper_answer answer;
    if (!helper_unpack(verdict->reply, &answer)) {
        verdict->status = ISA_BUILD_NO_COMPILER;
        return error_set(error, "%s belongs to another release of libcmrt", candidates->helper);
    }
    verdict->status = answer.status;
    verdict->is_final = answer.is_final;
    memcpy(verdict->parts, answer.parts, sizeof answer.parts);
    return true;
}

static bool run_helper(const struct isa_compilation *job, const struct candidates *candidates,
                       struct choice choice, struct isa_verdict *verdict, struct error *error)
{
    const struct tool *tool = &tools[job->tool];
    const char *fixed[] = {candidates->helper, tool->helper_name, candidates->libraries[choice.candidate],
                           target_name(job), job->options};
    size_t count = ARRAY_SIZE(fixed) + job->word_count;
    const char **argv = calloc(count + 2, sizeof *argv);
    free(verdict->reply.data);
    *verdict = (struct isa_verdict){.status = argv ? ISA_BUILD_FAILED : ISA_BUILD_NO_MEMORY};
    if (!argv)
        return error_set(error, "out of memory");
    for (size_t i = 0; i < count; i++)
        argv[i] = i < ARRAY_SIZE(fixed) ? fixed[i] : job->words[i - ARRAY_SIZE(fixed)];
    argv[count] = job->scratch_folder;

    const struct process_call call = {tool->title, argv, job->input.data, job->input.size, tool->timeout_ms};
    bool answered = process_run(&call, &verdict->reply, error);
    free((void *)argv);
    return answered && parse_reply(candidates, verdict, error);
}

/* Adds why a candidate declined to the list in `reasons`. One that is not installed gives no reason. */
static void note_reason(struct error *reasons, struct bytes log)
{
    size_t used = strlen(reasons->text);
    if (log.size)
        snprintf(reasons->text + used, sizeof reasons->text - used, "%s%.*s", used ? "; " : "", (int)log.size,
                 log.data);
}

static bool explain_absence(const struct isa_compilation *job, const struct candidates *candidates,
                            const char *reasons, struct error *error)
{
    const struct tool *tool = &tools[job->tool];
    const char *needs = tool->needs ? tool->needs : tool->title;
    if (candidates->is_users_choice)
        return error_set(error, "%s for %s needs %s: correct or unset %s (%s%s)", tool->purpose,
                         job->gen->name, needs, tool->variable, *reasons ? reasons : "there is no ",
                         *reasons ? "" : candidates->libraries[0]);
    error_set(error, "%s for %s needs %s: %s%s%s%s", tool->purpose, job->gen->name, needs,
              intel_cure(INTEL_PART_COMPILER), *reasons ? " (" : "", reasons, *reasons ? ")" : "");
    return false;
}

bool isa_compile(const struct isa_compilation *compilation, struct isa_verdict *verdict, struct error *error)
{
    struct candidates candidates;
    struct choice first = {0};
    struct error reasons = {""};
    *verdict = (struct isa_verdict){.status = ISA_BUILD_NO_COMPILER};
    if (!find_helper(compilation->installation, tools[compilation->tool].program, candidates.helper, error))
        return false;
    list_candidates(&tools[compilation->tool], &candidates);
    if (recall(compilation, &candidates, &first, &verdict->reply))
        return parse_reply(&candidates, verdict, error);

    for (unsigned i = 0; i < candidates.count; i++) {
        struct choice choice = {(uint8_t)((first.candidate + i) % candidates.count)};
        if (!run_helper(compilation, &candidates, choice, verdict, error))
            return false;
        if (verdict->status == ISA_BUILD_DONE)
            remember(compilation, &candidates, choice, verdict);
        if (verdict->status != ISA_BUILD_NO_COMPILER)
            return true;
        struct bytes log = verdict->parts[HELPER_LOG];
        if (verdict->is_final)
            return error_set(error, "%.*s", (int)log.size, log.data);
        note_reason(&reasons, log);
    }
    verdict->status = ISA_BUILD_NO_COMPILER;
    return explain_absence(compilation, &candidates, reasons.text, error);
}

static void copy_text(char *to, size_t room, struct bytes text)
{
    snprintf(to, room, "%.*s", (int)text.size, text.data);
}

bool isa_identify_compiler(enum isa_tool tool, const struct gen_info *gen, const void *installation,
                           struct isa_compiler_info *info, struct error *error)
{
    const char *input = tools[tool].smallest_input;
    const struct isa_compilation job = {.tool = tool,
                                        .gen = gen,
                                        .options = "",
                                        .input = {(uint8_t *)input, strlen(input)},
                                        .installation = installation};
    struct isa_verdict verdict;
    bool works = isa_compile(&job, &verdict, error);
    if (works) {
        struct bytes log = verdict.parts[HELPER_LOG];
        copy_text(info->library, sizeof info->library, verdict.parts[HELPER_FILES]);
        copy_text(info->version, sizeof info->version, verdict.parts[HELPER_VERSION]);
        works = verdict.status == ISA_BUILD_DONE ||
                error_set(error, "%s fails: %.*s", info->library, (int)log.size, log.data);
    }
    free(verdict.reply.data);
    return works;
}
