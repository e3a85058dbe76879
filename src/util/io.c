/* Loops around read and write system calls, which may transfer less than was asked, or be interrupted by a
 * signal. */
#include "util/io.h"

#include "util/macros.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool io_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const uint8_t *)data + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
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
