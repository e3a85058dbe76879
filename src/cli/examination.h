/* The options with which run, filter and node look into kernels: --check with --suppressions and --report,
 * and --watch and --profile. They reach the virtual GPU through the environment, in whichever process it is.
 */
#pragma once

#include "cli/child.h"
#include "cli/cli.h"

#include <limits.h>

struct examination {
    const struct invocation *invocation;
    char journal[PATH_MAX];
    char outer_journal[PATH_MAX]; /* of a command that runs this one, or "" */
};

/* Checks the options, and sets the variables. The journal goes into `folder`, or if that is NULL, into memory
 * that only children of fork() can reach. */
enum exit_status examination_begin(struct examination *examination, const struct invocation *invocation,
                                   const char *folder, struct error *error);

/* Tells what was found by the child, which has ended with this status of waitpid(). Returns false if the
 * command is to fail with `error`, and true if it is to end as the child did. */
bool examination_end(const struct examination *examination, int status, struct error *error);

/* All of that around a command's own `work`. */
enum exit_status examine(const struct invocation *invocation,
                         enum exit_status (*work)(const struct invocation *, struct error *),
                         struct error *error);
