/* The functions of libc that the node interposes. Most only redirect their path into the tree and call the
 * real function. Those that return a file's status also make the tree's plain files look like character
 * devices, which libdrm and libudev expect. meson.build adds the 64-bit names, such as open64(), as
 * aliases. */
#include "vgpu/node/node.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones

#define REDIRECTED_AT(folder, path) node_path(folder, path, (char[PATH_MAX]){0})
#define REDIRECTED(path) REDIRECTED_AT(AT_FDCWD, path)

/* What _FORTIFY_SOURCE turns some calls into. */
int __open_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
ssize_t __readlink_chk(const char *path, char *target, size_t size, size_t room);
char *__realpath_chk(const char *path, char *resolved, size_t room);

enum { NODE_MODE = S_IFCHR | 0666 };

/* A node is recognised once it is open, whichever link or folder led to it. */
static int open_at(int folder, const char *path, int flags, mode_t mode)
{
    struct stat status;
    int fd = REAL(openat)(folder, REDIRECTED_AT(folder, path), flags, mode);
    int minor = fd < 0 || flags & O_PATH || REAL(fstat)(fd, &status) ? -1 : node_minor_in_tree(&status);
    if (minor < 0)
        return fd;
    REAL(close)(fd);
    return node_open((unsigned)minor, flags);
}

/* open() has a third argument only when it may create a file. */
#define MODE_AFTER(flags)                                                                                  \
    ({                                                                                                     \
        va_list arguments;                                                                                 \
        va_start(arguments, flags);                                                                        \
        mode_t mode = (flags)&O_CREAT || ((flags)&O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0; \
        va_end(arguments);                                                                                 \
        mode;                                                                                              \
    })

EXPORT int open(const char *path, int flags, ...)
{
    return open_at(AT_FDCWD, path, flags, MODE_AFTER(flags));
}

EXPORT int openat(int folder, const char *path, int flags, ...)
{
    return open_at(folder, path, flags, MODE_AFTER(flags));
}

EXPORT int __open_2(const char *path, int flags)
{
    return open_at(AT_FDCWD, path, flags, 0);
}

EXPORT int __openat_2(int folder, const char *path, int flags)
{
    return open_at(folder, path, flags, 0);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    return REAL(fopen)(REDIRECTED(path), mode);
}

EXPORT int close(int fd)
{
    return node_close(fd);
}

EXPORT DIR *opendir(const char *path)
{
    return REAL(opendir)(node_listing_path(path, (char[PATH_MAX]){0}));
}

EXPORT int scandir(const char *path, struct dirent ***entries, int (*select)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **))
{
    return REAL(scandir)(node_listing_path(path, (char[PATH_MAX]){0}), entries, select, compare);
}

static int minor_of(const struct stat *status)
{
    int minor = node_minor_in_tree(status);
    return minor < 0 ? node_minor_of_file(status) : minor;
}

static int show_as_device(int result, struct stat *status)
{
    int minor = result ? -1 : minor_of(status);
    if (minor >= 0) {
        status->st_mode = NODE_MODE;
        status->st_rdev = makedev(NODE_MAJOR, minor);
    }
    return result;
}

EXPORT int stat(const char *path, struct stat *status)
{
    return show_as_device(REAL(stat)(REDIRECTED(path), status), status);
}

EXPORT int lstat(const char *path, struct stat *status)
{
    return show_as_device(REAL(lstat)(REDIRECTED(path), status), status);
}

EXPORT int fstat(int fd, struct stat *status)
{
    return show_as_device(REAL(fstat)(fd, status), status);
}

EXPORT int fstatat(int folder, const char *path, struct stat *status, int flags)
{
    return show_as_device(REAL(fstatat)(folder, REDIRECTED_AT(folder, path), status, flags), status);
}

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status)
{
    int result = REAL(statx)(folder, REDIRECTED_AT(folder, path), flags, mask, status);
    int minor = result
                    ? -1
                    : minor_of(&(struct stat){.st_dev = makedev(status->stx_dev_major, status->stx_dev_minor),
                                              .st_ino = status->stx_ino,
                                              .st_mode = status->stx_mode});
    if (minor >= 0) {
        status->stx_mode = NODE_MODE;
        status->stx_rdev_major = NODE_MAJOR;
        status->stx_rdev_minor = (unsigned)minor;
    }
    return result;
}

EXPORT int access(const char *path, int mode)
{
    return REAL(access)(REDIRECTED(path), mode);
}

EXPORT int faccessat(int folder, const char *path, int mode, int flags)
{
    return REAL(faccessat)(folder, REDIRECTED_AT(folder, path), mode, flags);
}

EXPORT int euidaccess(const char *path, int mode)
{
    return REAL(euidaccess)(REDIRECTED(path), mode);
}

EXPORT ssize_t getxattr(const char *path, const char *name, void *value, size_t size)
{
    return REAL(getxattr)(REDIRECTED(path), name, value, size);
}

EXPORT ssize_t lgetxattr(const char *path, const char *name, void *value, size_t size)
{
    return REAL(lgetxattr)(REDIRECTED(path), name, value, size);
}

EXPORT ssize_t readlink(const char *path, char *target, size_t size)
{
    return REAL(readlink)(REDIRECTED(path), target, size);
}

EXPORT ssize_t readlinkat(int folder, const char *path, char *target, size_t size)
{
    return REAL(readlinkat)(folder, REDIRECTED_AT(folder, path), target, size);
}

EXPORT ssize_t __readlink_chk(const char *path, char *target, size_t size, size_t room)
{
    return REAL(__readlink_chk)(REDIRECTED(path), target, size, room);
}

EXPORT char *realpath(const char *path, char *resolved)
{
    return node_path_back(REAL(realpath)(REDIRECTED(path), resolved));
}

EXPORT char *__realpath_chk(const char *path, char *resolved, size_t room)
{
    return node_path_back(REAL(__realpath_chk)(REDIRECTED(path), resolved, room));
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    /* The kernel reads only 32 bits of the request, so a caller may pass it sign-extended from an int. */
    int result;
    return node_ioctl(fd, (uint32_t)request, argument, &result) ? result : REAL(ioctl)(fd, request, argument);
}

EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return node_mmap(fd, &address, size, flags, offset)
               ? address
               : REAL(mmap)(address, size, protection, flags, fd, offset);
}

EXPORT int munmap(void *address, size_t size)
{
    return node_munmap(address, size) ? 0 : REAL(munmap)(address, size);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
