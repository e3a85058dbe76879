/* The parent only waits, with the usual signals blocked, so that it lives to tidy up and to report. */
#include "cli/child.h"

#include "util/macros.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { STATUS_SIGNAL = 128 };

void child_block_signals(struct child_signals *signals)
{
    static const int passed[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(&signals->passed);
    for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
        sigaddset(&signals->passed, passed[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals->passed, &signals->old_mask);
}

/* Passes on the signals that were sent to us alone; a terminal sends its own to the child too. */
int child_await(pid_t child, const struct child_signals *signals)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t info;
        int number = sigwaitinfo(&signals->passed, &info);
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
    }
    return status;
}

int child_exit_code(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL + WTERMSIG(status);
}

/* A shell stops a loop only if the command really died of the signal. */
void child_end_like(int status, const struct child_signals *signals)
{
    if (!WIFEXITED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &signals->passed, NULL);
        raise(WTERMSIG(status));
    }
    exit(child_exit_code(status));
}
