/* A regular file is read by mapping it. It is written under a temporary name and then renamed, so that a
 * failure never leaves half a file. */
#include "util/file.h"

#include "util/io.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* These leave the cause of a failure in errno. */

static bool read_stream(int fd, size_t limit, struct file *file)
{
    for (size_t room = 0; file->size <= limit;) {
        if (file->size == room) {
            void *larger = realloc((void *)file->bytes, room = MAX(2 * room, 65536));
            if (!larger)
                return false;
            file->bytes = larger;
        }
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, (uint8_t *)file->bytes + file->size, room - file->size));
        if (count <= 0)
            return count == 0;
        file->size += (size_t)count;
    }
    errno = EFBIG;
    return false;
}

static bool read_file(int fd, size_t limit, struct file *file)
{
    struct stat status;
    if (fstat(fd, &status))
        return false;
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return read_stream(fd, limit, file);
    if ((uint64_t)status.st_size > limit) {
        errno = EFBIG;
        return false;
    }
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes != MAP_FAILED)
        *file = (struct file){bytes, (size_t)status.st_size, true};
    return file->mapped;
}

bool file_load(const char *path, size_t limit, struct file *file, struct error *error)
{
    *file = (struct file){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && read_file(fd, limit, file);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (ok)
        return true;
    file_release(file);
    errno = cause;
    return cause == EFBIG ? error_set(error, "%s has more than %zu bytes", path, limit)
                          : error_set(error, "cannot read %s: %s", path, strerror(cause));
}

void file_release(struct file *file)
{
    if (file->mapped)
        munmap((void *)file->bytes, file->size);
    else
        free((void *)file->bytes);
    *file = (struct file){0};
}

static bool write_and_close(int fd, const uint8_t *bytes, size_t size)
{
    if (fd < 0)
        return false;
    bool written = io_write_all(fd, bytes, size);
    return !close(fd) && written;
}

static bool replace(const char *path, const struct stat *old, const void *bytes, size_t size)
{
    char target[PATH_MAX], temporary[PATH_MAX + 32];
    if (old && realpath(path, target)) /* a symbolic link stays one */
        path = target;
    const char *slash = strrchr(path, '/');
    snprintf(temporary, sizeof temporary, "%.*s.cmrt-%d.part", slash ? (int)(slash + 1 - path) : 0, path,
             gettid());
    unlink(temporary);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? old->st_mode & 0777 : 0666);
    if (write_and_close(fd, bytes, size) && !rename(temporary, path))
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

static bool cannot_write(const char *path, struct error *error)
{
    return error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_store(const char *path, const void *bytes, size_t size, struct error *error)
{
    struct stat old;
    bool exists = !stat(path, &old);
    if (exists && !S_ISREG(old.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, size) || cannot_write(path, error);

    /* Ctrl-C waits, so that it leaves no part behind. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool ok = replace(path, exists ? &old : NULL, bytes, size) || cannot_write(path, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}

bool file_can_store(const char *path, struct error *error)
{
    struct stat status;
    if (!stat(path, &status)) {
        errno = EISDIR;
        return (!S_ISDIR(status.st_mode) && !access(path, W_OK)) || cannot_write(path, error);
    }
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return (errno == ENOENT && !access(dirname(copy), W_OK | X_OK)) || cannot_write(path, error);
}
