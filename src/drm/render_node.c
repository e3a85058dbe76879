/* Finds and opens the render nodes in /dev/dri. Users name these by hand and often name the wrong file, or
 * lack the right to open it, so each failure says what the file is or what to do. */
#include "drm/private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

enum { FIRST_RENDER_MINOR = 128 };

static int check_driver(const char *path, int fd, struct error *error)
{
    char driver[32] = "";
    struct drm_version version = {.name = driver, .name_len = sizeof driver - 1};
    if (drmIoctl(fd, DRM_IOCTL_VERSION, &version))
        return error_code(error, -ENODEV, "%s is a device, but not a GPU", path);
    if (strcmp(driver, "i915") != 0)
        return error_code(error, -ENODEV, "%s is a GPU of the %s driver, not of i915; " GEM_VIRTUAL_ADVICE,
                          path, driver);
    return 0;
}

int gem_node_open(const char *path, int *fd, struct error *error)
{
    /* Opening a pipe could block, so look first. */
    struct stat status;
    if (!stat(path, &status) && !S_ISCHR(status.st_mode))
        return error_code(error, -ENODEV, "%s is %s, not a render node", path,
                          S_ISREG(status.st_mode)   ? "an ordinary file"
                          : S_ISDIR(status.st_mode) ? "a directory"
                                                    : "a special file");

    int opened = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (opened < 0) {
        int cause = errno;
        return error_code(error, cause == ENOENT ? -ENOENT : -ENODEV, "cannot open the device %s: %s%s", path,
                          strerror(cause),
                          cause == EACCES   ? "; join the group that owns it, usually \"render\""
                          : cause == ENOENT ? "; name a render node, or " GEM_VIRTUAL_ADVICE
                                            : "");
    }
    int result = check_driver(path, opened, error);
    if (result)
        close(opened);
    else
        *fd = opened;
    return result;
}

/* Tries each possible path instead of reading sysfs. A container may have no sysfs, or one that lists nodes
 * to which it has no access. */
unsigned gem_list_nodes(char paths[static GEM_MAX_NODES][GEM_NAME_BYTES])
{
    unsigned count = 0;
    for (unsigned i = 0; i < GEM_MAX_NODES; i++) {
        struct gem_device candidate = {0};
        struct error ignored;
        snprintf(paths[count], GEM_NAME_BYTES, DRM_DIR_NAME "/renderD%u", FIRST_RENDER_MINOR + i);
        if (access(paths[count], F_OK) || gem_node_open(paths[count], &candidate.fd, &ignored))
            continue;
        if (gem_probe(&candidate, &ignored) == 0)
            count++;
        close(candidate.fd);
    }
    return count;
}

int gem_node_of(int fd, char path[static GEM_NAME_BYTES], struct error *error)
{
    char *name = drmGetRenderDeviceNameFromFd(fd);
    if (!name)
        return error_code(error, -ENODEV, "descriptor %d is not that of a GPU with a render node", fd);
    snprintf(path, GEM_NAME_BYTES, "%s", name);
    free(name);
    return 0;
}

/* i915 gives the frequencies only in sysfs, in the folder of the GPU's primary node (cardN), which lies
 * beside the render node's. That is searched by hand, because `cmrt node` cannot intercept the calls inside
 * glob(). */
uint32_t gem_node_mhz(const char *path, const char *which)
{
    struct stat status;
    char folder[64], name[PATH_MAX], text[16];
    if (stat(path, &status))
        return 0;
    snprintf(folder, sizeof folder, "/sys/dev/char/%u:%u/device/drm", major(status.st_rdev),
             minor(status.st_rdev));
    DIR *nodes = opendir(folder);
    if (!nodes)
        return 0;
    FILE *file = NULL;
    for (const struct dirent *node = readdir(nodes); node && !file; node = readdir(nodes)) {
        snprintf(name, sizeof name, "%s/%s/gt_%s_freq_mhz", folder, node->d_name, which);
        file = fopen(name, "re");
    }
    closedir(nodes);
    bool read = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return read ? (uint32_t)strtoul(text, NULL, 10) : 0;
}
