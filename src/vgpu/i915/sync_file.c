/* Sync files: fences as file descriptors, which an execbuffer can wait for (I915_EXEC_FENCE_IN) and return
 * (I915_EXEC_FENCE_OUT), and which poll() shows as readable once they are signalled (linux/sync_file.h).
 *
 * Only a kernel driver can make a real one, so one end of a pair of datagram sockets stands in for it. To
 * signal it, the GPU sends one message with the status and closes the other end. The message is only ever
 * peeked at, so the descriptor stays readable, in any process that it has been passed to. A datagram socket
 * reports no hang-up when its peer closes, and neither does a sync file.
 *
 * A real sync file of another driver also works as a fence to wait for. */
#include "vgpu/i915/ioctls.h"

#include <fcntl.h>
#include <linux/sync_file.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct message {
    int64_t status; /* as in struct sync_file_info: 0 while pending, then 1 or a negative errno */
    uint64_t timestamp_ns;
};

/* A sync file that SYNC_IOC_MERGE made, while one of its parts is pending. */
struct i915_merged_fence {
    struct i915_merged_fence *next;
    int parts[2];
    int sender;
};

static bool has_socket_option(int fd, int option, int expected)
{
    int value;
    return !getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value}) && value == expected;
}

static bool is_stand_in(int fd)
{
    return has_socket_option(fd, SO_DOMAIN, AF_UNIX) && has_socket_option(fd, SO_TYPE, SOCK_DGRAM);
}

/* `fd` must be a sync file, of either kind. */
static struct message read_state(int fd)
{
    struct message message = {0};
    struct sync_file_info info = {0};
    if (recv(fd, &message, sizeof message, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == ENOTSOCK &&
        !ioctl(fd, SYNC_IOC_FILE_INFO, &info))
        message.status = info.status;
    return message;
}

bool i915_sync_file_is_signalled(int fd)
{
    return read_state(fd).status;
}

int i915_sync_file_keep(int fd, int *copy)
{
    /* The node would bring the ioctl on any socket back here, where the lock is held. */
    bool is_socket = !getsockopt(fd, SOL_SOCKET, SO_TYPE, &(int){0}, &(socklen_t){sizeof(int)});
    if (is_socket ? !is_stand_in(fd) : ioctl(fd, SYNC_IOC_FILE_INFO, &(struct sync_file_info){0}))
        return errno_with_message(EINVAL, "descriptor %d is not a sync file", fd);
    *copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return *copy < 0 ? errno_from_libc("keep the sync file") : 0;
}

int i915_sync_file_create(int *fd, int *sender)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends))
        return errno_from_libc("create a sync file");
    *fd = ends[0];
    *sender = ends[1];
    return 0;
}

/* The send fails if all copies of the sync file have been closed, and then nobody is left to tell. */
void i915_sync_file_signal(int sender, int error)
{
    const struct message message = {error ? error : 1, clock_now_ns()};
    send(sender, &message, sizeof message, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(sender);
}

static void end_merged(struct i915_merged_fence *merged, int error)
{
    if (merged->sender >= 0)
        i915_sync_file_signal(merged->sender, error);
    for (size_t i = 0; i < ARRAY_SIZE(merged->parts); i++)
        if (merged->parts[i] >= 0)
            close(merged->parts[i]);
    free(merged);
}

/* The list is in the order of creation, so one pass also signals a merge of merges. */
void i915_merged_fences_update(struct i915_gpu *gpu)
{
    for (struct i915_merged_fence **link = &gpu->merged_fences, *merged; (merged = *link);) {
        int64_t first = read_state(merged->parts[0]).status, second = read_state(merged->parts[1]).status;
        if (!first || !second) {
            link = &merged->next;
            continue;
        }
        *link = merged->next;
        int64_t worst = MIN(first, second);
        end_merged(merged, worst < 0 ? (int)worst : 0);
    }
}

void i915_merged_fences_free(struct i915_gpu *gpu)
{
    for (struct i915_merged_fence *merged; (merged = gpu->merged_fences); end_merged(merged, -ENODEV))
        gpu->merged_fences = merged->next;
}

static int merge(struct i915_gpu *gpu, int fd, struct sync_merge_data *data)
{
    if (data->flags || data->pad)
        return errno_reserved();
    struct i915_merged_fence *merged = malloc(sizeof *merged);
    if (!merged)
        return errno_no_memory();
    *merged = (struct i915_merged_fence){.parts = {-1, -1}, .sender = -1};
    int result = i915_ring_start(gpu);
    if (result || (result = i915_sync_file_keep(fd, &merged->parts[0])) ||
        (result = i915_sync_file_keep(data->fd2, &merged->parts[1])) ||
        (result = i915_sync_file_create(&data->fence, &merged->sender))) {
        end_merged(merged, 0);
        return result;
    }
    struct i915_merged_fence **link = &gpu->merged_fences;
    while (*link)
        link = &(*link)->next;
    *link = merged;
    i915_merged_fences_update(gpu);
    cs_signal_add(&gpu->ring.doorbell, 1);
    return 0;
}

/* A sync file always shows as one fence, a merged one too. */
static int describe(int fd, struct sync_file_info *info)
{
    struct message message = read_state(fd);
    struct sync_fence_info *fence = user_pointer(info->sync_fence_info);
    if (info->flags || info->pad)
        return errno_reserved();
    if (info->num_fences && !fence)
        return errno_with_message(EFAULT, "there is no room for the answer");
    if (info->num_fences)
        *fence = (struct sync_fence_info){"rcs0", "i915", (int32_t)message.status,
                                          .timestamp_ns = message.timestamp_ns};
    *info = (struct sync_file_info){"i915", (int32_t)message.status, .num_fences = 1,
                                    .sync_fence_info = info->sync_fence_info};
    return 0;
}

int ioctl_sync_file(struct vgpu_file *file, void *argument)
{
    const struct vgpu_sync_file *call = argument;
    bool is_known = call->request == SYNC_IOC_MERGE || call->request == SYNC_IOC_FILE_INFO;
    if (!is_known || !is_stand_in(call->fd))
        return errno_with_message(ENOTTY, "descriptor %d has no ioctl 0x%x", call->fd, call->request);
    if (!call->argument)
        return errno_with_message(EFAULT, "the ioctl has no argument");
    return call->request == SYNC_IOC_MERGE ? merge(file->gpu, call->fd, call->argument)
                                           : describe(call->fd, call->argument);
}
