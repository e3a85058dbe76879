/* A library to preload, under which a render node exists that the user has no right to open. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT int access(const char *path, int mode);
EXPORT int open64(const char *path, int flags, int mode);

static bool is_ours(const char *path)
{
    return !strcmp(path, "/dev/dri/renderD191");
}

int access(const char *path, int mode)
{
    __typeof__(&access) real = dlsym(RTLD_NEXT, "access");
    return is_ours(path) ? 0 : real(path, mode);
}

int open64(const char *path, int flags, int mode)
{
    int (*real)(const char *, int, ...) = dlsym(RTLD_NEXT, "open64");
    if (!is_ours(path))
        return real(path, flags, mode);
    errno = EACCES;
    return -1;
}
