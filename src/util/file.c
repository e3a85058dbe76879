/* A regular file is read by mapping it. It is written under a temporary name and then renamed, so that a
 * failure never leaves half a file. Where the new file could not stand in for the old one, that is
 * overwritten instead. */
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
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_SYMBOLIC_LINKS = 40 }; /* as many as Linux follows */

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
        ssize_t count = io_read_some(fd, (uint8_t *)file->bytes + file->size, room - file->size);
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

/* Follows the symbolic links that `path` ends in, as far as a file, a name that is free, or an entry of
 * /proc/self/fd. Returns that entry's descriptor, or else -1. */
static int follow_links(const char *path, char end[static PATH_MAX])
{
    struct stat descriptors = {0}, folder;
    stat("/proc/self/fd", &descriptors);
    snprintf(end, PATH_MAX, "%s", path);
    for (int i = 0; i < MAX_SYMBOLIC_LINKS; i++) {
        char target[PATH_MAX], copy[PATH_MAX];
        ssize_t length = readlink(end, target, sizeof target);
        if (length <= 0)
            break;
        char *name = strrchr(end, '/') ? strrchr(end, '/') + 1 : end;
        if (!stat(dirname(memcpy(copy, end, PATH_MAX)), &folder) && file_is_same(&folder, &descriptors))
            return (int)strtol(name, NULL, 10);
        char *replaced = *target == '/' ? end : name;
        snprintf(replaced, (size_t)(end + PATH_MAX - replaced), "%.*s", (int)length, target);
    }
    return -1;
}

int file_descriptor(const char *path)
{
    char end[PATH_MAX];
    return follow_links(path, end);
}

/* Keeps errno if `written` is false. */
static bool close_after(bool written, int fd)
{
    int cause = errno;
    bool closed = !close(fd);
    if (!written)
        errno = cause;
    return written && closed;
}

/* The room is claimed first, so that a full disk leaves the old contents. */
static bool overwrite(int fd, const void *bytes, size_t size)
{
    return io_size_allowed(size) &&
           (!size || !fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) || errno == EOPNOTSUPP) &&
           io_write_all(fd, bytes, size) && !ftruncate(fd, (off_t)size);
}

/* A new file would lack the old one's other names, and its extended attributes, such as an access list. */
static bool is_replaceable(int fd, const struct stat *status)
{
    return status->st_nlink == 1 && flistxattr(fd, NULL, 0) <= 0;
}

/* `old` is NULL for a new file. */
static bool replace(const char *path, const struct stat *old, const void *bytes, size_t size)
{
    char temporary[PATH_MAX + 32];
    const char *slash = strrchr(path, '/');
    snprintf(temporary, sizeof temporary, "%.*s.cmrt-%d.part", slash ? (int)(slash + 1 - path) : 0, path,
             gettid());
    unlink(temporary);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (fd < 0)
        return false;
    bool written = io_size_allowed(size) && io_write_all(fd, bytes, size) &&
                   (!old || (!fchown(fd, old->st_uid, old->st_gid) && !fchmod(fd, old->st_mode & ALLPERMS)));
    if (close_after(written, fd) && !rename(temporary, path))
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

/* `old_fd` is -1 for a new file. Replacing also fails where the folder is not ours to write, where the owner
 * cannot be kept, and where the file is a mount point. */
static bool store_regular(const char *path, int old_fd, const struct stat *old, const void *bytes,
                          size_t size)
{
    /* Ctrl-C waits, so that it leaves no part behind. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool stored = old_fd < 0 ? replace(path, NULL, bytes, size)
                             : (is_replaceable(old_fd, old) && replace(path, old, bytes, size)) ||
                                   overwrite(old_fd, bytes, size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return stored;
}

static bool store(const char *path, const void *bytes, size_t size)
{
    char end[PATH_MAX];
    int fd = follow_links(path, end);
    if (fd >= 0)
        return io_write_all(fd, bytes, size);
    if ((fd = open(path, O_WRONLY | O_CLOEXEC)) < 0)
        return errno == ENOENT && store_regular(end, -1, NULL, bytes, size);
    struct stat old;
    bool stored = !fstat(fd, &old) && (S_ISREG(old.st_mode) ? store_regular(end, fd, &old, bytes, size)
                                                            : io_write_all(fd, bytes, size));
    return close_after(stored, fd);
}

static bool cannot_write(const char *path, struct error *error)
{
    return error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_store(const char *path, const void *bytes, size_t size, struct error *error)
{
    return store(path, bytes, size) || cannot_write(path, error);
}

bool file_can_store(const char *path, struct error *error)
{
    char end[PATH_MAX];
    int fd = follow_links(path, end);
    if (fd >= 0) {
        errno = EBADF;
        return (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY || cannot_write(path, error);
    }
    struct stat status;
    if (!stat(path, &status)) {
        errno = EISDIR;
        return (!S_ISDIR(status.st_mode) && !access(path, W_OK)) || cannot_write(path, error);
    }
    return (errno == ENOENT && !access(dirname(end), W_OK | X_OK)) || cannot_write(path, error);
}
