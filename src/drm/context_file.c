/* Outlasts i915's ban of a file. At its third banned context, and every hang bans one of ours, a file gets no
 * new context for as long as it is open (i915_gem_context.c, client_is_banned; i915_file_private.h has the
 * scores). Its objects, mappings and waits still work.
 *
 * So the device keeps its first file for all of those, and only the context moves to a new one, the context
 * file. Handles belong to a file, so each object gets a second one there when a batch first needs it. */
#include "drm/private.h"

#include <fcntl.h>
#include <unistd.h>

void gem_context_file_replace(struct gem_device *device, struct gem_device *file)
{
    pthread_mutex_lock(&device->lock);
    struct gem_device *banned = device->context_file;
    device->context_file = file;
    device->context_file_number++;
    pthread_mutex_unlock(&device->lock);
    gem_device_close(banned);
}

/* Importing a dma-buf on the GPU that exported it gives the same object (i915_gem_dmabuf.c,
 * i915_gem_prime_import), so a wait in the first file sees the batches of the second. */
static int import_object(const struct gem_bo *bo, uint32_t *handle, struct error *error)
{
    const char *what = "take memory to a new context";
    struct drm_prime_handle prime = {.handle = bo->handle, .flags = DRM_CLOEXEC | DRM_RDWR};
    int result = gem_ioctl(bo->device, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime, what, error);
    if (result)
        return result;
    result = gem_ioctl(bo->device->context_file, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime, what, error);
    close(prime.fd);
    *handle = prime.handle;
    return result;
}

/* User memory cannot be exported, so it becomes a second object on the same pages. */
static int wrap_again(const struct gem_bo *bo, uint32_t *handle, struct error *error)
{
    struct drm_i915_gem_userptr wrap = {.user_ptr = (uintptr_t)bo->memory, .user_size = bo->size};
    int result = gem_ioctl(bo->device->context_file, DRM_IOCTL_I915_GEM_USERPTR, &wrap,
                           "take user memory to a new context", error);
    *handle = wrap.handle;
    return result;
}

static bool is_in_context_file(const struct gem_bo *bo)
{
    return bo->context_file_number == bo->device->context_file_number;
}

int gem_context_file_handle(struct gem_bo *bo, uint32_t *handle, struct error *error)
{
    if (!is_in_context_file(bo)) {
        int result = (bo->is_user_memory ? wrap_again : import_object)(bo, &bo->context_file_handle, error);
        if (result)
            return result;
        bo->context_file_number = bo->device->context_file_number;
    }
    *handle = bo->context_file_handle;
    return 0;
}

void gem_context_file_close_handle(const struct gem_bo *bo)
{
    struct gem_device *file = bo->device->context_file;
    if (file && is_in_context_file(bo))
        gem_ioctl_quiet(file, DRM_IOCTL_GEM_CLOSE,
                        &(struct drm_gem_close){.handle = bo->context_file_handle});
}
