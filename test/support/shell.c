#include "support/shell.h"

#include "support/test.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct shell_result result;
static char line[16384];

static void collect(int fd, char *text, size_t room)
{
    ssize_t length = pread(fd, text, room - 1, 0);
    text[MAX(length, 0)] = '\0';
    close(fd);
}

/* AddressSanitizer prints this line when a program first switches fibers, and has no option against it. */
static void drop_fiber_warning(char *text)
{
    char *warning = strstr(text, "WARNING: ASan doesn't fully support makecontext");
    const char *end = warning ? strchr(warning, '\n') : NULL;
    if (!end)
        return;
    while (warning > text && warning[-1] != '\n')
        warning--;
    memmove(warning, end + 1, strlen(end + 1) + 1);
}

static void run_line(void)
{
    int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC), status;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    pid_t child;
    char *argv[] = {"bash", "-eo", "pipefail", "-c", line, NULL};
    assert_int_equal(posix_spawnp(&child, argv[0], &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    collect(out, result.out, sizeof result.out);
    collect(err, result.err, sizeof result.err);
    drop_fiber_warning(result.err);
}

#define RUN(format)                                                                      \
    do {                                                                                 \
        va_list arguments;                                                               \
        va_start(arguments, format);                                                     \
        assert_true(vsnprintf(line, sizeof line, format, arguments) < (int)sizeof line); \
        va_end(arguments);                                                               \
        run_line();                                                                      \
    } while (0)

const struct shell_result *shell_try(const char *format, ...)
{
    RUN(format);
    return &result;
}

const char *shell(const char *format, ...)
{
    RUN(format);
    if (result.status)
        fail_msg("status %d from: %.300s\n%.600s", result.status, line, result.err);
    return result.out;
}

void shell_fails(int status, const char *message, const char *format, ...)
{
    RUN(format);
    const char *newline = strchr(result.err, '\n');
    if (result.status != status || !strstr(result.err, message) || !newline || newline[1])
        fail_msg("expected status %d and \"%s\" from: %.300s\ngot %d and: %.500s", status, message, line,
                 result.status, result.err);
}

void shell_require(const char *program)
{
    if (shell_try("command -v %s", program)->status) {
        print_message("# %s is not installed\n", program);
        skip();
    }
}

static void require_compiler(const char *language, const char *others)
{
    const char *reason =
        shell("{ %s cmrt devices || true; } | sed -n 's/^%s for.* not available: //p'", others, language);
    if (*reason && !strstr(reason, " needs "))
        fail_msg("the compiler is there, but %s", reason);
    if (*reason) {
        print_message("# %.*s\n", (int)strcspn(reason, "\n"), reason);
        skip();
    }
}

/* Naming no real tool spares the time that it takes to try one. */
void shell_require_compiler(void)
{
    require_compiler("OpenCL C", "CM_CLANG=none");
}

void shell_require_cm_compiler(void)
{
    require_compiler("CM", "CM_LIBIGC=none");
}

void shell_allow_foreign_hosts(void)
{
    Dl_info runtime;
    void *symbol = dlsym(RTLD_DEFAULT, "__asan_init");
    if (symbol && dladdr(symbol, &runtime)) {
        setenv("LD_PRELOAD", runtime.dli_fname, true);
        setenv("ASAN_OPTIONS", "detect_leaks=0:alloc_dealloc_mismatch=0", true); /* the hosts' own */
    }
}
