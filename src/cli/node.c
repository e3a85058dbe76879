/* cmrt node: builds the files of a virtual render node, runs a command with libcmrt-node.so preloaded, and
 * then ends as that command ended, unless the virtual GPU has seen something go wrong. */
#include "cli/examination.h"
#include "names/names.h"
#include "util/companion.h"
#include "util/variable.h"
#include "vgpu/node/tree.h"
#include "vgpu/observer/settings.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VIRTUAL "virtual"

static const struct gen_info *choose_platform(const struct invocation *invocation, struct error *error)
{
    const char *name = invocation->options[OPTION_DEVICE], *variable = getenv("CM_DEVICE");
    if (!name)
        name = variable && !strncasecmp(variable, VIRTUAL, strlen(VIRTUAL)) ? variable : VIRTUAL;
    const struct gen_info *gen = !strcasecmp(name, VIRTUAL) ? gen_find("skl")
                                 : !strncasecmp(name, VIRTUAL ":", sizeof VIRTUAL)
                                     ? gen_find(name + sizeof VIRTUAL)
                                     : NULL;
    if (!gen)
        error_set(error, "the node cannot show \"%s\": choose virtual:NAME, where NAME is one of %s", name,
                  gen_list_names((char[GEN_NAMES_BYTES]){0}));
    return gen;
}

static bool append(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    char *list;
    if (asprintf(&list, "%s%s%s", old ? old : "", old && *old ? ":" : "", item) < 0)
        return false;
    bool done = !setenv(variable, list, true);
    free(list);
    return done;
}

/* LD_PRELOAD splits at spaces, but the search path of libraries does not. */
static bool preload(char *module)
{
    if (!strchr(module, ' '))
        return append("LD_PRELOAD", module);
    *strrchr(module, '/') = '\0';
    return append("LD_LIBRARY_PATH", module) && append("LD_PRELOAD", NODE_MODULE);
}

/* The loader puts the first layer nearest to the driver. */
static bool add_opencl_layer(const char *module)
{
    const char *old = getenv("OPENCL_LAYERS");
    char *list;
    if (asprintf(&list, "%s%s%s", module, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    bool done = (old && strstr(old, module)) || !setenv("OPENCL_LAYERS", list, true);
    free(list);
    return done;
}

static bool pass_on(const char *variable, const char *value)
{
    return !value || !setenv(variable, value, true);
}

/* These libraries keep binaries of their own, which would lack the source and its lines. */
static bool bypass_program_caches(const struct invocation *invocation)
{
    bool wants_lines =
        invocation->options[OPTION_CHECK] || variable_is_on("CM_CHECK") || observer_is_wanted();
    return !wants_lines ||
           (!setenv("PYOPENCL_NO_CACHE", "1", false) && !setenv("OPENCV_OPENCL_CACHE_ENABLE", "0", false));
}

static bool set_environment(const struct invocation *invocation, const struct gen_info *gen, const char *root,
                            struct error *error)
{
    char module[PATH_MAX], layer[PATH_MAX];
    if (!companion_find_for(cm_version(), NODE_MODULE, module, error) ||
        !companion_find_for(cm_version(), NAMES_MODULE, layer, error))
        return false;
    if (strchr(module, ':'))
        return error_set(error, "the loader cannot preload %s, because its path has a colon", module);

    const char *const *options = invocation->options;
    /* ASan refuses to start behind another preloaded library, though this one replaces no allocator. */
    if (!append("ASAN_OPTIONS", "verify_asan_link_order=0"))
        return error_set(error, "out of memory");
    /* Without CM_DEVICE our runtime takes the node too. libudev must accept a sysfs entry in a plain folder.
     */
    return (preload(module) && add_opencl_layer(layer) && bypass_program_caches(invocation) &&
            !unsetenv("CM_DEVICE") && pass_on(NODE_ROOT_VARIABLE, root) &&
            pass_on(NODE_PLATFORM_VARIABLE, gen->name) && pass_on("SYSTEMD_DEVICE_VERIFY_SYSFS", "0") &&
            pass_on("CM_ENGINE", options[OPTION_ENGINE]) && pass_on("CM_JOBS", options[OPTION_JOBS]) &&
            pass_on("CM_TIMEOUT_MS", options[OPTION_TIMEOUT]) &&
            pass_on("CM_CHECK", options[OPTION_CHECK] ? "1" : NULL)) ||
           error_set(error, "out of memory");
}

static bool run_to_end(char **command, const struct child_signals *signals, int *status, struct error *error)
{
    pid_t child;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &signals->old_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    if (failure)
        return error_set(error, "cannot run %s: %s", command[0], strerror(failure));
    *status = child_await(child, signals);
    return true;
}

/* Under CM_LOG=1, the line that a trial device logs would pass for the command's. */
static void keep_quiet(void *context, enum cm_log_level level, const char *message)
{
}

/* Another driver would report a bad setting late, and in its own words. */
static bool try_settings(const struct invocation *invocation, struct error *error)
{
    struct cm_device_params trial = invocation->device;
    struct cm_device_info info;
    trial.name = VIRTUAL;
    trial.log = keep_quiet;
    return client_describe_device(trial, &info, error);
}

static enum exit_status run_under_node(const struct invocation *invocation, struct error *error)
{
    const struct gen_info *gen = choose_platform(invocation, error);
    if (!gen)
        return STATUS_USAGE;

    struct child_signals signals;
    struct examination examination;
    char root[PATH_MAX];
    child_block_signals(&signals);
    if (!node_tree_create(gen, root, error))
        return STATUS_FAILED;
    int ending = 0;
    enum exit_status status = examination_begin(&examination, invocation, root, error);
    if (status == STATUS_DONE)
        status =
            exit_status_of(try_settings(invocation, error) && set_environment(invocation, gen, root, error) &&
                           run_to_end(invocation->operands, &signals, &ending, error) &&
                           examination_end(&examination, ending, error));
    node_tree_remove(root);
    if (status != STATUS_DONE)
        return status;
    child_end_like(ending, &signals);
}

const struct command node_command = {
    .name = "node",
    .synopsis = "[OPTION...] -- COMMAND...",
    .summary = "run a command that sees the virtual GPU as a render node",
    .help =
        (const struct help_item[]){
            {NULL, "COMMAND and its children see the virtual GPU as /dev/dri/renderD128 and "
                   "/dev/dri/card0, where Intel's VA-API, OpenCL and CM drivers run on it "
                   "unchanged. It needs no root and changes nothing on the system."},
            {NULL, "The exit status is COMMAND's own, but 1 in place of 0 if the virtual GPU was reset or "
                   "the checker found a mistake. It is also 1 if COMMAND could not be started."},
            {0}},
    .examples = "cmrt node -- vainfo --display drm\ncmrt node --device virtual:tgl -- clinfo\n"
                "cmrt node --check --report report.json -- ctest\n",
    .options = OPTIONS(DEVICE, LISTING) | OPTION(ALLOW_RESETS),
    .min_operands = 1,
    .max_operands = UINT_MAX,
    .options_come_first = true,
    .run = run_under_node,
};
