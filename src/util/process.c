/* The request is the helper's standard input and what it prints goes to a file, both in memory, so neither
 * side can block the other. The reply comes through a pipe, after its length: the exit status cannot tell
 * success, because the host may reap our child or have the kernel discard it. */
#include "util/process.h"

#include "util/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPLY_FD = 3, FIRST_FREE_FD = 4, STATUS_UNKNOWN = -1, LIVENESS_CHECK_MS = 10 };

struct child {
    pid_t pid; /* 0 once it has been reaped */
    int status;
    int request_fd, log_fd, reply_fd, reply_writer_fd;
    int64_t deadline_ms;
    const atomic_bool *cancelled;
};

static int64_t now_ms(void)
{
    return (int64_t)(clock_now_ns() / NS_PER_MS);
}

/* The child gets its descriptors as 0 to 3. If the host has closed its standard streams, ours could have
 * those numbers, and one dup2() would overwrite the source of the next. */
static int move_above_reserved(int fd)
{
    if (fd < 0 || fd >= FIRST_FREE_FD)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_FREE_FD);
    close(fd);
    return moved;
}

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool open_channels(struct child *child, const struct process_call *call)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    child->reply_fd = move_above_reserved(ends[0]);
    child->reply_writer_fd = move_above_reserved(ends[1]);
    child->request_fd = move_above_reserved(memfd_create("cmrt-request", MFD_CLOEXEC));
    child->log_fd = move_above_reserved(memfd_create("cmrt-log", MFD_CLOEXEC));
    return child->reply_fd >= 0 && child->reply_writer_fd >= 0 && child->request_fd >= 0 &&
           child->log_fd >= 0 && io_size_allowed(call->request_size) &&
           io_write_all(child->request_fd, call->request, call->request_size);
}

static bool spawn(struct child *child, const char *const *argv)
{
    const int fds[FIRST_FREE_FD] = {child->request_fd, child->log_fd, child->log_fd, child->reply_writer_fd};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    /* In a group of its own, so that a Ctrl-C which the host handles does not end it. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    int cause = 0;
    for (int i = 0; i < FIRST_FREE_FD && !cause; i++)
        cause = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    if (!cause)
        cause = posix_spawn_file_actions_addclosefrom_np(&actions, FIRST_FREE_FD);
    if (!cause)
        cause = posix_spawn(&child->pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close_fd(&child->reply_writer_fd);
    errno = cause;
    return !cause;
}

/* Returns whether the child is gone. */
static bool reap(struct child *child, int options)
{
    while (child->pid) {
        pid_t found = waitpid(child->pid, &child->status, options);
        if (!found)
            return false;
        if (found > 0 || errno != EINTR)
            child->pid = 0;
    }
    return true;
}

/* Fails with ETIMEDOUT or ECANCELED, or with EPIPE when the child ends first. The child is polled as well as
 * the pipe, because a fork() in another thread of the host can inherit the pipe and keep it open. */
static bool receive(struct child *child, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        int64_t left_ms = child->deadline_ms - now_ms();
        if (left_ms <= 0 || (child->cancelled && *child->cancelled)) {
            errno = left_ms <= 0 ? ETIMEDOUT : ECANCELED;
            return false;
        }
        bool gone = reap(child, WNOHANG);
        struct pollfd readable = {.fd = child->reply_fd, .events = POLLIN};
        int ready = poll(&readable, 1, gone ? 0 : (int)MIN(left_ms, LIVENESS_CHECK_MS));
        ssize_t count = ready > 0 ? read(child->reply_fd, (uint8_t *)data + done, size - done) : -1;
        if (!count || (gone && !ready)) {
            errno = EPIPE;
            return false;
        }
        done += (size_t)MAX(count, 0);
    }
    return true;
}

static bool receive_reply(struct child *child, struct bytes *reply)
{
    uint64_t size = 0;
    if (!receive(child, &size, sizeof size))
        return false;
    errno = EFBIG;
    uint8_t *data = size <= PROCESS_MAX_BYTES ? malloc(size + 1) : NULL;
    if (!data || !receive(child, data, size)) {
        free(data);
        return false;
    }
    data[size] = '\0';
    *reply = (struct bytes){data, size};
    return true;
}

static void stop(struct child *child)
{
    if (!reap(child, WNOHANG))
        kill(child->pid, SIGKILL);
    reap(child, 0);
}

static bool explain(const struct child *child, const struct process_call *call, int cause,
                    struct error *error)
{
    char log[sizeof error->text];
    ssize_t length = pread(child->log_fd, log, sizeof log - 1, 0);
    while (length > 0 && log[length - 1] == '\n')
        length--;
    log[MAX(length, 0)] = '\0';
    const char *colon = length > 0 ? ": " : "";

    if (cause == ETIMEDOUT)
        return error_set(error, "%s reached its timeout of %u ms", call->name, call->timeout_ms);
    if (cause != EPIPE)
        return error_set(error, "cannot take the reply of %s: %s", call->name, strerror(cause));
    if (child->status != STATUS_UNKNOWN && WIFSIGNALED(child->status))
        return error_set(error, "%s crashed (%s)%s%s", call->name, strsignal(WTERMSIG(child->status)), colon,
                         log);
    return error_set(error, "%s failed%s%s", call->name, colon, log);
}

static bool run_child(struct child *child, const struct process_call *call, struct bytes *reply,
                      struct error *error)
{
    if (!open_channels(child, call) || !spawn(child, call->argv))
        return error_set(error, "cannot start %s (%s): %s", call->name, call->argv[0], strerror(errno));
    bool replied = receive_reply(child, reply);
    int cause = errno;
    /* The pipe closes when the child has finished its exit handlers. */
    if (replied)
        receive(child, &(char){0}, 1);
    stop(child);
    return replied || explain(child, call, cause, error);
}

bool process_run(const struct process_call *call, struct bytes *reply, struct error *error)
{
    struct child child = {.status = STATUS_UNKNOWN,
                          .request_fd = -1,
                          .log_fd = -1,
                          .reply_fd = -1,
                          .reply_writer_fd = -1,
                          .deadline_ms = now_ms() + call->timeout_ms,
                          .cancelled = call->cancelled};
    bool replied = run_child(&child, call, reply, error);
    close_fd(&child.request_fd);
    close_fd(&child.log_fd);
    close_fd(&child.reply_fd);
    close_fd(&child.reply_writer_fd);
    return replied;
}

bool process_read_request(struct bytes *request)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* That signal does not come if the caller has ended while this program was being loaded. */
    struct pollfd reply = {.fd = REPLY_FD};
    if (poll(&reply, 1, 0) > 0 && reply.revents & POLLERR)
        return false;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (io_read_file(STDIN_FILENO, PROCESS_MAX_BYTES, request))
        return true;
    perror("cannot read the request");
    return false;
}

bool process_reply(const void *data, size_t size)
{
    uint64_t length = size;
    if (io_write_all(REPLY_FD, &length, sizeof length) && io_write_all(REPLY_FD, data, size))
        return true;
    perror("cannot write the reply (only libcmrt runs this program)");
    return false;
}
