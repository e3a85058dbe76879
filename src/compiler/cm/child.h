/* Work in a forked process, whose standard streams are files in memory. A child ends when its parent does. */
#pragma once

#include "util/error.h"
#include "util/io.h"

enum { CHILD_TIME_LIMIT_S = 300 };

struct child {
    pid_t pid;
    int output_fd, log_fd;
    int status; /* as wait() gives it, once the child has ended */
};

/* `work` returns the exit status. It reads `input` from descriptor 0. */
bool child_start(struct child *child, struct bytes input, int (*work)(const void *context),
                 const void *context, struct error *error);
void child_wait(struct child *child);

/* What an ended child wrote to descriptors 1 and 2, each followed by a NUL. */
struct bytes child_output(const struct child *child);
struct bytes child_log(const struct child *child);

/* Such as "crashed (Segmentation fault)". SIGALRM stands for the time limit. */
const char *child_describe_end(const struct child *child);
