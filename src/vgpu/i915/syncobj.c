/* DRM's binary sync objects, and the array of them that an execbuffer can wait for and signal.
 *
 * A sync object holds a fence, or none. A fence is just the number of a request, and is signalled once that
 * request has ended. The fence 0 is always signalled. */
#include "util/array.h"
#include "vgpu/i915/ioctls.h"

#include <stdlib.h>

#define NO_FENCE UINT64_MAX

static int find(struct vgpu_file *file, uint32_t handle, uint64_t **fence)
{
    *fence = handles_get(&file->syncs, handle);
    return *fence ? 0 : errno_with_message(ENOENT, "there is no sync object %u", handle);
}

int ioctl_sync_create(struct vgpu_file *file, void *argument)
{
    struct drm_syncobj_create *new = argument;
    if (new->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
        return errno_with_message(EINVAL, "unknown flags");
    uint64_t *fence = malloc(sizeof *fence);
    if (!fence || !(new->handle = handles_add(&file->syncs, fence))) {
        free(fence);
        return errno_no_memory();
    }
    *fence = new->flags ? 0 : NO_FENCE;
    return 0;
}

int ioctl_sync_destroy(struct vgpu_file *file, void *argument)
{
    const struct drm_syncobj_destroy *destroy = argument;
    if (destroy->pad)
        return errno_reserved();
    uint32_t handle = destroy->handle;
    uint64_t *fence = handles_remove(&file->syncs, handle);
    if (!fence)
        return errno_with_message(EINVAL, "there is no sync object %u", handle);
    free(fence);
    return 0;
}

int ioctl_sync_export(struct vgpu_file *file, void *argument)
{
    struct drm_syncobj_handle *exported = argument;
    if (exported->pad || exported->flags != DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE)
        return errno_with_message(EINVAL, "the virtual GPU exports a sync object only as a sync file");
    uint64_t *fence;
    int sender, result = find(file, exported->handle, &fence);
    if (result)
        return result;
    if (*fence)
        return errno_with_message(EINVAL, "the virtual GPU exports only a sync object that the host has "
                                          "signalled; I915_EXEC_FENCE_OUT gives the fence of a batch");
    result = i915_sync_file_create(&exported->fd, &sender);
    if (!result)
        i915_sync_file_signal(sender, 0);
    return result;
}

static int check_list(struct vgpu_file *file, const uint32_t *handles, uint32_t count)
{
    uint64_t *fence;
    int result = count && handles ? 0 : errno_with_message(EINVAL, "there is no list of sync objects");
    for (uint32_t i = 0; !result && i < count; i++)
        result = find(file, handles[i], &fence);
    return result;
}

static uint64_t *fence_of(struct vgpu_file *file, uint32_t handle)
{
    return handles_get(&file->syncs, handle);
}

static int set_all(struct vgpu_file *file, const struct drm_syncobj_array *list, uint64_t value)
{
    const uint32_t *handles = user_pointer(list->handles);
    int result = list->pad ? errno_reserved() : check_list(file, handles, list->count_handles);
    for (uint32_t i = 0; !result && i < list->count_handles; i++)
        *fence_of(file, handles[i]) = value;
    cs_signal_add(&file->gpu->ring.progress, 1);
    return result;
}

int ioctl_sync_reset(struct vgpu_file *file, void *argument)
{
    return set_all(file, argument, NO_FENCE);
}

int ioctl_sync_signal(struct vgpu_file *file, void *argument)
{
    return set_all(file, argument, 0);
}

/* -ETIME while the wait is not over. */
static int poll_list(struct vgpu_file *file, struct drm_syncobj_wait *wait)
{
    const uint32_t *handles = user_pointer(wait->handles);
    uint32_t passed = 0;
    int result = check_list(file, handles, wait->count_handles);
    for (uint32_t i = 0; !result && i < wait->count_handles; i++) {
        uint64_t fence = *fence_of(file, handles[i]);
        if (fence == NO_FENCE && !(wait->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
            return errno_with_message(EINVAL, "sync object %u has no fence", handles[i]);
        if (fence == NO_FENCE || !i915_request_has_ended(file->gpu, fence))
            continue;
        if (!passed)
            wait->first_signaled = i;
        passed++;
    }
    if (!result && passed < (wait->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? wait->count_handles : 1))
        return errno_with_message(ETIME, "the GPU is still at work");
    return result;
}

int ioctl_sync_wait(struct vgpu_file *file, void *argument)
{
    struct drm_syncobj_wait *wait = argument;
    if (wait->flags & ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
        return errno_with_message(EINVAL, "unknown flags");
    for (;;) {
        unsigned seen = file->gpu->ring.progress.value;
        int result = poll_list(file, wait);
        if (result != -ETIME || wait->timeout_nsec <= 0 ||
            !i915_ring_wait_progress(file->gpu, seen, (uint64_t)wait->timeout_nsec))
            return result;
    }
}

int i915_fences_await(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                      struct i915_request *request)
{
    const struct drm_i915_gem_exec_fence *entries = user_pointer(exec->cliprects_ptr);
    if (exec->num_cliprects && !entries)
        return errno_with_message(EFAULT, "there is no array of fences");
    if (!ARRAY_RESERVE(request->awaited, request->awaited_capacity, exec->num_cliprects))
        return errno_no_memory();
    for (uint32_t i = 0; i < exec->num_cliprects; i++) {
        uint64_t *fence;
        int result = find(file, entries[i].handle, &fence);
        if (result)
            return result;
        if (entries[i].flags & (uint32_t)__I915_EXEC_FENCE_UNKNOWN_FLAGS)
            return errno_with_message(EINVAL, "a fence has unknown flags");
        if (!(entries[i].flags & I915_EXEC_FENCE_WAIT))
            continue;
        if (*fence == NO_FENCE)
            return errno_with_message(EINVAL, "sync object %u has no fence", entries[i].handle);
        request->awaited[request->awaited_count++] = *fence;
    }
    return 0;
}

void i915_fences_signal(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec, uint64_t request)
{
    const struct drm_i915_gem_exec_fence *entries = user_pointer(exec->cliprects_ptr);
    for (uint32_t i = 0; i < exec->num_cliprects; i++)
        if (entries[i].flags & I915_EXEC_FENCE_SIGNAL)
            *fence_of(file, entries[i].handle) = request;
}
