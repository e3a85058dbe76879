/* Whole reads and writes on a file descriptor, resumed after signals. They also wait where the descriptor is
 * set not to block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

/* Bytes from malloc, which their receiver frees. */
struct bytes {
    uint8_t *data;
    size_t size;
};

/* These set errno when they fail; a file that ends early is EIO. */
bool io_write_all(int fd, const void *data, size_t size);
bool io_read_at(int fd, void *data, size_t size, uint64_t offset);
/* Reads a regular file from its start, up to `limit` bytes, and adds a NUL that the size does not count. */
bool io_read_file(int fd, size_t limit, struct bytes *contents);

/* As read(). */
ssize_t io_read_some(int fd, void *data, size_t size);

/* As readv() and writev(), but they go on to the end of the vectors, or of the file, and change the vectors.
 */
ssize_t io_read_vectors(int fd, struct iovec *vectors, int count);
ssize_t io_write_vectors(int fd, struct iovec *vectors, int count);

/* Whether the process may make a file this long. Passing RLIMIT_FSIZE would raise a signal, not an error. */
bool io_size_allowed(uint64_t size);
