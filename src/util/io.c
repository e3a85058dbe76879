/* Loops around read and write system calls, which may transfer less than was asked, or be interrupted by a
 * signal. */
#include "util/io.h"

#include "util/macros.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whether a transfer that has just failed should be tried again. If the descriptor does not block, this
 * waits. */
static bool may_retry(int fd, short event)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

bool io_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const uint8_t *)data + done, size - done);
        if (count < 0 && !may_retry(fd, POLLOUT))
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

ssize_t io_read_some(int fd, void *data, size_t size)
{
    ssize_t count;
    while ((count = read(fd, data, size)) < 0 && may_retry(fd, POLLIN))
        ;
    return count;
}

static ssize_t move_vectors(int fd, struct iovec *vectors, int count, short event)
{
    ssize_t total = 0;
    while (count > 0) {
        ssize_t moved = event == POLLIN ? readv(fd, vectors, count) : writev(fd, vectors, count);
        if (moved < 0 && may_retry(fd, event))
            continue;
        if (moved <= 0)
            return moved < 0 ? -1 : total;
        total += moved;
        for (; count > 0 && (size_t)moved >= vectors->iov_len; vectors++, count--)
            moved -= (ssize_t)vectors->iov_len;
        if (count > 0)
            *vectors = (struct iovec){(char *)vectors->iov_base + moved, vectors->iov_len - (size_t)moved};
    }
    return total;
}

ssize_t io_read_vectors(int fd, struct iovec *vectors, int count)
{
    return move_vectors(fd, vectors, count, POLLIN);
}

ssize_t io_write_vectors(int fd, struct iovec *vectors, int count)
{
    return move_vectors(fd, vectors, count, POLLOUT);
}

bool io_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, (uint8_t *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = EIO;
        if (count <= 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

bool io_read_file(int fd, size_t limit, struct bytes *contents)
{
    struct stat status;
    if (fstat(fd, &status))
        return false;
    size_t size = MIN((size_t)status.st_size, limit);
    uint8_t *data = malloc(size + 1);
    if (!data || !io_read_at(fd, data, size, 0)) {
        free(data);
        return false;
    }
    data[size] = '\0';
    *contents = (struct bytes){data, size};
    return true;
}

bool io_size_allowed(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}
