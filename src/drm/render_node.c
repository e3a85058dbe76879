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

enum { FIRST_RENDER_MINOR = 128, DRIVER_NAME_BYTES = 32, SYSFS_PATH_BYTES = 64, INTEL_VENDOR_ID = 0x8086 };

static bool read_driver_name(int fd, char name[static DRIVER_NAME_BYTES])
{
    memset(name, 0, DRIVER_NAME_BYTES);
    struct drm_version version = {.name = name, .name_len = DRIVER_NAME_BYTES - 1};
    return drmIoctl(fd, DRM_IOCTL_VERSION, &version) == 0;
}

static int check_driver(const char *path, int fd, struct error *error)
{
    char driver[DRIVER_NAME_BYTES];
    if (!read_driver_name(fd, driver))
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

/* The path of `name` in the sysfs folder of a node's GPU. */
static bool find_in_sysfs(const char *node, const char *name, char path[static SYSFS_PATH_BYTES])
{
    struct stat status;
    if (stat(node, &status))
        return false;
    snprintf(path, SYSFS_PATH_BYTES, "/sys/dev/char/%u:%u/device/%s", major(status.st_rdev),
             minor(status.st_rdev), name);
    return true;
}

/* 0 when there is no such file. */
static uint32_t read_number(const char *path)
{
    char text[16];
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    bool has_text = fgets(text, sizeof text, file);
    fclose(file);
    return has_text ? (uint32_t)strtoul(text, NULL, 0) : 0;
}

/* A node that cannot be opened tells its maker only through sysfs. Without that, it may be anyone's. */
static bool may_be_intels(const char *node)
{
    int fd = open(node, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd >= 0) {
        char driver[DRIVER_NAME_BYTES];
        bool is_gpu = read_driver_name(fd, driver);
        close(fd);
        return is_gpu && (!strcmp(driver, "i915") || !strcmp(driver, "xe"));
    }
    char path[SYSFS_PATH_BYTES];
    uint32_t vendor = find_in_sysfs(node, "vendor", path) ? read_number(path) : 0;
    return !vendor || vendor == INTEL_VENDOR_ID;
}

/* Each possible path is tried, instead of reading sysfs. A container may have no sysfs, or one that lists
 * nodes to which it has no access. */
static bool node_exists(unsigned number, char path[static GEM_NAME_BYTES])
{
    snprintf(path, GEM_NAME_BYTES, DRM_DIR_NAME "/renderD%u", FIRST_RENDER_MINOR + number);
    return access(path, F_OK) == 0;
}

static bool is_usable(const char *path, struct error *reason)
{
    struct gem_device candidate = {0};
    if (gem_node_open(path, &candidate.fd, reason))
        return false;
    int result = gem_probe(&candidate, reason);
    close(candidate.fd);
    return !result || error_wrap(reason, "%s", path);
}

unsigned gem_list_nodes(char paths[static GEM_MAX_NODES][GEM_NAME_BYTES])
{
    unsigned count = 0;
    struct error ignored;
    for (unsigned i = 0; i < GEM_MAX_NODES; i++)
        if (node_exists(i, paths[count]) && is_usable(paths[count], &ignored))
            count++;
    return count;
}

bool gem_find_unusable_node(unsigned index, struct gem_unusable_node *node)
{
    for (unsigned i = 0; i < GEM_MAX_NODES; i++) {
        bool is_unusable =
            node_exists(i, node->path) && !is_usable(node->path, &node->reason) && may_be_intels(node->path);
        if (is_unusable && index-- == 0)
            return true;
    }
    return false;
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
    char folder[SYSFS_PATH_BYTES], name[PATH_MAX];
    DIR *nodes = find_in_sysfs(path, "drm", folder) ? opendir(folder) : NULL;
    if (!nodes)
        return 0;
    uint32_t mhz = 0;
    for (const struct dirent *node = readdir(nodes); node && !mhz; node = readdir(nodes)) {
        snprintf(name, sizeof name, "%s/%s/gt_%s_freq_mhz", folder, node->d_name, which);
        mhz = read_number(name);
    }
    closedir(nodes);
    return mhz;
}
