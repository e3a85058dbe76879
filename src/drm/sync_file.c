/* Asks for the state of a sync file, and makes one for work that has already ended. */
#include "drm/sync_file.h"

#include "drm/private.h"

#include <errno.h>
#include <linux/sync_file.h>
#include <sys/ioctl.h>

int gem_sync_file_status(struct gem_device *device, int fd, int *status, struct error *error)
{
    /* Linux does not know the virtual GPU's sync files, and the virtual GPU answers for no others. */
    struct sync_file_info info = {0};
    struct vgpu_sync_file call = {.fd = fd, .request = SYNC_IOC_FILE_INFO, .argument = &info};
    bool is_virtual = device->info.is_virtual && !gem_ioctl_quiet(device, VGPU_IOCTL_SYNC_FILE, &call);
    if (!is_virtual && ioctl(fd, SYNC_IOC_FILE_INFO, &info))
        return error_code(error, -EINVAL, "descriptor %d is not a sync file", fd);
    *status = info.status;
    return 0;
}

int gem_sync_file_create_signalled(struct gem_device *device, int *fd, struct error *error)
{
    const char *what = "create a sync file";
    struct drm_syncobj_create create = {.flags = DRM_SYNCOBJ_CREATE_SIGNALED};
    int result = gem_ioctl(device, DRM_IOCTL_SYNCOBJ_CREATE, &create, what, error);
    if (result)
        return result;
    struct drm_syncobj_handle exported = {.handle = create.handle,
                                          .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
    result = gem_ioctl(device, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &exported, what, error);
    gem_ioctl_quiet(device, DRM_IOCTL_SYNCOBJ_DESTROY,
                    &(struct drm_syncobj_destroy){.handle = create.handle});
    if (!result)
        *fd = exported.fd;
    return result;
}
