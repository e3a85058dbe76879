/* Files rather than pipes, so that no child waits for its parent to read. */
#include "compiler/cm/child.h"

#include "compiler/cm/memory.h"
#include "util/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool set_up(const struct child *child, struct bytes input, pid_t parent)
{
    int input_fd = memfd_create("input", MFD_CLOEXEC);
    return !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent &&
           dup2(child->log_fd, STDERR_FILENO) >= 0 && dup2(child->output_fd, STDOUT_FILENO) >= 0 &&
           io_write_all(input_fd, input.data, input.size) && !lseek(input_fd, 0, SEEK_SET) &&
           dup2(input_fd, STDIN_FILENO) >= 0;
}

bool child_start(struct child *child, struct bytes input, int (*work)(const void *context),
                 const void *context, struct error *error)
{
    pid_t parent = getpid();
    *child = (struct child){.output_fd = memfd_create("output", MFD_CLOEXEC),
                            .log_fd = memfd_create("log", MFD_CLOEXEC)};
    if (child->output_fd < 0 || child->log_fd < 0 || (child->pid = fork()) < 0)
        return error_set(error, "cannot start a process: %s", strerror(errno));
    if (child->pid)
        return true;
    if (set_up(child, input, parent))
        _exit(work(context));
    perror("cannot set up a process");
    _exit(EXIT_FAILURE);
}

void child_wait(struct child *child)
{
    TEMP_FAILURE_RETRY(waitpid(child->pid, &child->status, 0));
}

static struct bytes read_whole(int fd)
{
    struct bytes contents = {0};
    io_read_file(fd, PROCESS_MAX_BYTES, &contents);
    must_have(contents.data);
    return contents;
}

struct bytes child_output(const struct child *child)
{
    return read_whole(child->output_fd);
}

struct bytes child_log(const struct child *child)
{
    return read_whole(child->log_fd);
}

const char *child_describe_end(const struct child *child)
{
    if (!WIFSIGNALED(child->status))
        return new_text("exited with status %d", WEXITSTATUS(child->status));
    if (WTERMSIG(child->status) == SIGALRM)
        return new_text("reached its time limit of %d s", CHILD_TIME_LIMIT_S);
    return new_text("crashed (%s)", strsignal(WTERMSIG(child->status)));
}
