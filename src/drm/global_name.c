/* Imports an object by its global name (flink), DRM's way of sharing from before dma-buf. GEM_OPEN needs an
 * authenticated file of the primary node, /dev/dri/cardN, and a render node refuses it with EACCES
 * (drm_ioctl_permit() in Linux's drm_ioctl.c). So the name is looked up in such a file, which hands the
 * object over as a dma-buf. */
#include "drm/private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

/* Gives -EACCES if `fd` may not look up names. */
static int export_named(int fd, uint32_t name, int *dma_buf)
{
    struct drm_gem_open named = {.name = name};
    if (drmIoctl(fd, DRM_IOCTL_GEM_OPEN, &named))
        return -errno;
    int result = drmPrimeHandleToFD(fd, named.handle, DRM_CLOEXEC | DRM_RDWR, dma_buf) ? -errno : 0;
    drmIoctl(fd, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = named.handle});
    return result;
}

/* A new file is authenticated if the process has CAP_SYS_ADMIN, or if it becomes the node's master because no
 * display server is (Linux's drm_file.c). */
static int export_through_new_file(const struct gem_device *device, uint32_t name, int *dma_buf)
{
    char *path = drmGetPrimaryDeviceNameFromFd(device->fd);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY) : -1;
    free(path);
    if (fd < 0)
        return -EACCES;
    int result = export_named(fd, name, dma_buf);
    close(fd);
    return result;
}

int gem_bo_import_name(struct gem_device *device, uint32_t name, int other_fd, struct gem_bo **bo,
                       struct error *error)
{
    if (device->file)
        return error_code(error, -ENOENT,
                          "nothing has a global name on %s, which no other driver shares: run the program "
                          "under `cmrt node`",
                          device->info.name);
    int dma_buf = -1;
    int result = export_named(device->fd, name, &dma_buf);
    if (result == -EACCES && other_fd >= 0)
        result = export_named(other_fd, name, &dma_buf);
    if (result == -EACCES)
        result = export_through_new_file(device, name, &dma_buf);
    if (result == -EACCES)
        return error_code(
            error, result,
            "a global name needs an authenticated file of the GPU's primary node (/dev/dri/cardN), "
            "and this process has none: share the object as a dma-buf");
    if (result)
        return error_code(error, result, "cannot open the object with the global name %u: %s", name,
                          strerror(-result));
    result = gem_bo_import(device, dma_buf, bo, error);
    close(dma_buf);
    return result;
}
