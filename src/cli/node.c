/* cmrt node: builds the files of a virtual render node, runs a command with libcmrt-node.so preloaded, and
 * then ends as that command ended. */
#include "cli/cli.h"
#include "util/companion.h"
#include "vgpu/node/tree.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define VIRTUAL "virtual"

enum { STATUS_SIGNAL = 128 };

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

static bool pass_on(const char *variable, const char *value)
{
    return !value || !setenv(variable, value, true);
}

static bool set_environment(const struct invocation *invocation, const struct gen_info *gen, const char *root,
                            struct error *error)
{
    char module[PATH_MAX];
    if (!companion_find_for(cm_version(), NODE_MODULE, module, error))
        return false;
    if (strchr(module, ':'))
        return error_set(error, "the loader cannot preload %s, because its path has a colon", module);

    const char *const *options = invocation->options;
    /* ASan refuses to start behind another preloaded library, though this one replaces no allocator. */
    if (!append("ASAN_OPTIONS", "verify_asan_link_order=0"))
        return error_set(error, "out of memory");
    /* Without CM_DEVICE our runtime takes the node too. libudev must accept a sysfs entry in a plain folder.
     */
    return (preload(module) && !unsetenv("CM_DEVICE") && pass_on(NODE_ROOT_VARIABLE, root) &&
            pass_on(NODE_PLATFORM_VARIABLE, gen->name) && pass_on("SYSTEMD_DEVICE_VERIFY_SYSFS", "0") &&
            pass_on("CM_ENGINE", options[OPTION_ENGINE]) && pass_on("CM_JOBS", options[OPTION_JOBS]) &&
            pass_on("CM_TIMEOUT_MS", options[OPTION_TIMEOUT]) &&
            pass_on("CM_CHECK", options[OPTION_CHECK] ? "1" : NULL)) ||
           error_set(error, "out of memory");
}

/* Passes on the signals that were sent to us alone; a terminal sends its own to the command too. */
static int await(pid_t child, const sigset_t *signals)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
    }
    return status;
}

/* Returns an errno, or 0 and the command's status. */
static int run_to_end(char **command, const sigset_t *signals, const sigset_t *old_mask, int *status)
{
    pid_t child;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, old_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        *status = await(child, signals);
    return failure;
}

/* A shell stops a loop only if the command really died of the signal. */
static _Noreturn void end_like(int status, const sigset_t *signals)
{
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, signals, NULL);
    raise(WTERMSIG(status));
    exit(STATUS_SIGNAL + WTERMSIG(status));
}

/* Under CM_LOG=1, the line that a trial device logs would pass for the command's. */
static void keep_quiet(void *context, enum cm_log_level level, const char *message)
{
}

static enum exit_status run_under_node(const struct invocation *invocation, struct error *error)
{
    const struct gen_info *gen = choose_platform(invocation, error);
    if (!gen)
        return STATUS_USAGE;

    /* Another driver would report a bad setting late, and in its own words. */
    struct cm_device_params trial = invocation->device;
    struct cm_device_info info;
    trial.name = VIRTUAL;
    trial.log = keep_quiet;
    if (!client_describe_device(trial, &info, error))
        return STATUS_FAILED;

    static const int passed[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, old_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
        sigaddset(&signals, passed[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &old_mask);

    char root[PATH_MAX];
    if (!node_tree_create(gen, root, error))
        return STATUS_FAILED;
    bool ready = set_environment(invocation, gen, root, error);
    int status = 0, failure = ready ? run_to_end(invocation->operands, &signals, &old_mask, &status) : 0;
    node_tree_remove(root);
    if (failure)
        error_set(error, "cannot run %s: %s", invocation->operands[0], strerror(failure));
    if (!ready || failure)
        return STATUS_FAILED;
    end_like(status, &signals);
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
            {NULL, "The exit status is COMMAND's own, or 1 if it could not be started."},
            {0}},
    .examples = "cmrt node -- vainfo --display drm\ncmrt node --device virtual:tgl -- clinfo\n",
    .options = OPTIONS(DEVICE, CHECK),
    .min_operands = 1,
    .max_operands = UINT_MAX,
    .options_come_first = true,
    .run = run_under_node,
};
