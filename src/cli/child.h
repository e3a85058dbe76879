/* Waits for a child process that does a command's work, and ends as it ended. */
#pragma once

#include <signal.h>

struct child_signals {
    sigset_t passed, old_mask;
};

/* Call it before the child is started, which gets `old_mask`. */
void child_block_signals(struct child_signals *signals);
/* Returns the status of waitpid(). */
int child_await(pid_t child, const struct child_signals *signals);
/* What a shell would give as $?. */
int child_exit_code(int status);
_Noreturn void child_end_like(int status, const struct child_signals *signals);
