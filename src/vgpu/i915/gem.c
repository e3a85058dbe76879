/* The GEM ioctls on a single buffer object: creating and closing it, reading and writing it, waiting for it,
 * and its tiling and caching modes. object.c provides the memory.
 *
 * The host and the virtual GPU see the same memory with no cache between them. So a change of domain mostly
 * just waits for the GPU, and the caching mode is only stored and checked. */
#include "vgpu/i915/ioctls.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A fence register holds a pitch of up to 2048 units of 128 bytes (i915_tiling_ok() in
     * i915_gem_tiling.c). */
    MAX_FENCE_PITCH = 256 << 10,
    /* GEM_BUSY answers with a mask of the reading engine classes in its high word, and the writing class
     * plus 1 in its low word (struct drm_i915_gem_busy in i915_drm.h). */
    BUSY_READING = 1 << 16,
    BUSY_WRITING = I915_ENGINE_CLASS_RENDER + 1,
};

static int create(struct vgpu_file *file, __u64 *size, uint32_t *handle)
{
    struct i915_object *object;
    int result = i915_object_create(file->gpu, *size, &object);
    if (result)
        return result;
    *size = object->size_bytes;
    return i915_object_add_handle(file, object, handle);
}

int ioctl_gem_create(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_create *new = argument;
    return create(file, &new->size, &new->handle);
}

static int check_placement(void *unused, const struct i915_user_extension *extension)
{
    const struct drm_i915_gem_create_ext_memory_regions *list = (const void *)extension;
    if (extension->name == I915_GEM_CREATE_EXT_PROTECTED_CONTENT)
        return errno_with_message(ENODEV, "the virtual GPU has no protected content");
    if (extension->name != I915_GEM_CREATE_EXT_MEMORY_REGIONS)
        return errno_with_message(EINVAL, "there is no extension %u", extension->name);
    if (list->pad)
        return errno_reserved();
    const struct drm_i915_gem_memory_class_instance *region = user_pointer(list->regions);
    if (list->num_regions != 1 || !region || region->memory_class != I915_MEMORY_CLASS_SYSTEM ||
        region->memory_instance)
        return errno_with_message(EINVAL, "the virtual GPU has only system memory");
    return 0;
}

int ioctl_gem_create_ext(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_create_ext *new = argument;
    int result = new->flags ? errno_with_message(EINVAL, "unknown flags")
                            : i915_apply_extensions(new->extensions, check_placement, NULL);
    return result ? result : create(file, &new->size, &new->handle);
}

int ioctl_gem_userptr(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_userptr *wrap = argument;
    if (wrap->flags & I915_USERPTR_UNSYNCHRONIZED)
        return errno_with_message(ENODEV, "unsynchronized user memory is not supported");
    if (wrap->flags & ~(I915_USERPTR_READ_ONLY | I915_USERPTR_PROBE))
        return errno_with_message(EINVAL, "unknown flags");
    if (!wrap->user_size || (wrap->user_ptr | wrap->user_size) % I915_PAGE_BYTES)
        return errno_with_message(EINVAL, "user memory must be one or more whole pages");
    if (wrap->user_size >> (I915_ADDRESS_BITS - 1) || wrap->user_ptr + wrap->user_size < wrap->user_ptr)
        return errno_with_message(E2BIG, "the user memory does not fit the address space");

    struct i915_object *object;
    int result = i915_object_wrap(file->gpu, user_pointer(wrap->user_ptr), wrap->user_size, &object);
    if (result)
        return result;
    object->is_user_memory = true;
    object->caching = I915_CACHING_CACHED;
    object->is_read_only = wrap->flags & I915_USERPTR_READ_ONLY;
    if ((wrap->flags & I915_USERPTR_PROBE && (result = i915_object_probe(object))) ||
        (result = i915_note_user_memory(file, object))) {
        i915_object_release(object);
        return result;
    }
    return i915_object_add_handle(file, object, &wrap->handle);
}

int ioctl_gem_close(struct vgpu_file *file, void *argument)
{
    const struct drm_gem_close *closing = argument;
    struct i915_object *object = handles_remove(&file->objects, closing->handle);
    if (!object)
        return errno_with_message(EINVAL, "there is no buffer object %u", closing->handle);
    /* The caller may unmap its memory next, and unlike i915 this driver cannot pin the pages. */
    if (object->is_user_memory)
        i915_object_wait(object, I915_ANY_USE, CLOCK_NEVER);
    i915_object_release(object);
    return 0;
}

static int find_part(struct vgpu_file *file, uint32_t handle, uint64_t offset, uint64_t size,
                     struct i915_object **object)
{
    int result = i915_object_find(file, handle, object);
    if (!result && (offset > (*object)->size_bytes || size > (*object)->size_bytes - offset))
        return errno_with_message(EINVAL, "the range passes the end of buffer object %u", handle);
    return result;
}

/* A read waits for the GPU's writes, and a write for its reads too. The caller gets a reference, since
 * another thread may close the handle during the wait. */
static void await_host_access(struct i915_object *object, bool writes)
{
    object->references++;
    i915_object_wait(object, writes ? I915_ANY_USE : I915_WRITE, CLOCK_NEVER);
}

static int copy(struct vgpu_file *file, const struct drm_i915_gem_pread *part, bool writes)
{
    struct i915_object *object;
    int result = find_part(file, part->handle, part->offset, part->size, &object);
    if (result || !part->size)
        return result;
    if (object->is_user_memory || (writes && object->is_read_only))
        return errno_with_message(EINVAL, "buffer object %u is user memory or read-only", part->handle);
    if (!part->data_ptr)
        return errno_with_message(EFAULT, "there is no memory to copy");

    await_host_access(object, writes);
    if (!(result = i915_device_copy_stop_announcing(object))) {
        i915_aperture_leave(object);
        void *own = object->memory + part->offset, *user = user_pointer(part->data_ptr);
        memmove(writes ? own : user, writes ? user : own, part->size);
    }
    i915_object_release(object);
    return result;
}

int ioctl_gem_read(struct vgpu_file *file, void *argument)
{
    return copy(file, argument, false);
}

/* Its argument has the layout of PREAD's. */
int ioctl_gem_write(struct vgpu_file *file, void *argument)
{
    return copy(file, argument, true);
}

int ioctl_host_access(struct vgpu_file *file, void *argument)
{
    const struct vgpu_host_access *access = argument;
    struct i915_object *object;
    int result = find_part(file, access->handle, access->offset, access->size, &object);
    if (result)
        return result;
    /* Without memory for the flags, the checker only finds less. */
    if (access->flags & VGPU_ACCESS_NEW && !object->written_bytes)
        object->written_bytes = calloc(object->size_bytes, 1);
    if (access->flags & VGPU_ACCESS_WRITE && object->written_bytes)
        memset(object->written_bytes + access->offset, true, access->size);
    return access->flags & VGPU_ACCESS_NEW ? 0 : i915_device_copy_access(file, object, access);
}

uint8_t *i915_written_bytes(const struct cs_batch *batch, uint32_t range)
{
    const struct i915_object *object = ((const struct i915_request *)batch)->uses[range].object;
    return object->is_unannounced || object->fd >= 0 ? NULL : object->written_bytes;
}

int ioctl_gem_set_domain(struct vgpu_file *file, void *argument)
{
    const struct drm_i915_gem_set_domain *domain = argument;
    const uint32_t host_domains = I915_GEM_DOMAIN_CPU | I915_GEM_DOMAIN_GTT | I915_GEM_DOMAIN_WC;
    if (domain->read_domains & ~host_domains ||
        (domain->write_domain && domain->write_domain != domain->read_domains))
        return errno_with_message(EINVAL,
                                  "the domains must be the host's, and a write domain the only read domain");
    struct i915_object *object;
    int result = i915_object_find(file, domain->handle, &object);
    if (result || !domain->read_domains)
        return result;

    await_host_access(object, domain->write_domain);
    if (domain->read_domains != I915_GEM_DOMAIN_GTT)
        i915_aperture_leave(object);
    else if (!(result = i915_device_copy_stop_announcing(object)))
        i915_aperture_enter(object);
    i915_object_release(object);
    return result;
}

int ioctl_gem_finish(struct vgpu_file *file, void *argument)
{
    struct i915_object *object;
    return i915_object_find(file, ((struct drm_i915_gem_sw_finish *)argument)->handle, &object);
}

int ioctl_gem_set_tiling(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_set_tiling *set = argument;
    struct i915_object *object;
    int result = i915_object_find(file, set->handle, &object);
    if (result)
        return result;
    if (object->is_user_memory)
        return errno_with_message(ENXIO, "user memory has no tiling");
    if (set->tiling_mode > I915_TILING_LAST)
        return errno_with_message(EINVAL, "there is no tiling %u", set->tiling_mode);
    uint32_t tile_bytes = gen_tile_width_bytes(i915_tiling(set->tiling_mode));
    if (set->tiling_mode == I915_TILING_NONE)
        set->stride = 0;
    else if (!set->stride || set->stride % tile_bytes || set->stride > MAX_FENCE_PITCH)
        return errno_with_message(EINVAL, "the stride must be a multiple of %u, up to %d", tile_bytes,
                                  MAX_FENCE_PITCH);
    i915_aperture_leave(object);
    object->tiling = set->tiling_mode;
    object->stride = set->stride;
    set->swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
    return 0;
}

int ioctl_gem_get_tiling(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_get_tiling *get = argument;
    struct i915_object *object;
    int result = i915_object_find(file, get->handle, &object);
    if (!result)
        *get = (struct drm_i915_gem_get_tiling){.handle = get->handle, .tiling_mode = object->tiling};
    return result;
}

int ioctl_gem_set_caching(struct vgpu_file *file, void *argument)
{
    const struct drm_i915_gem_caching *set = argument;
    struct i915_object *object;
    int result = set->caching > I915_CACHING_DISPLAY
                     ? errno_with_message(EINVAL, "there is no caching mode %u", set->caching)
                     : i915_object_find(file, set->handle, &object);
    if (!result)
        object->caching = set->caching;
    return result;
}

int ioctl_gem_get_caching(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_caching *get = argument;
    struct i915_object *object;
    int result = i915_object_find(file, get->handle, &object);
    if (!result)
        get->caching = object->caching;
    return result;
}

/* Memory is never purged, so an object is always retained. */
int ioctl_gem_madvise(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_madvise *advice = argument;
    struct i915_object *object;
    if (advice->madv > I915_MADV_DONTNEED)
        return errno_with_message(EINVAL, "there is no advice %u", advice->madv);
    advice->retained = true;
    return i915_object_find(file, advice->handle, &object);
}

int ioctl_gem_busy(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_busy *ask = argument;
    struct i915_object *object;
    int result = i915_object_find(file, ask->handle, &object);
    if (!result)
        ask->busy = (i915_object_is_busy(object, I915_ANY_USE) ? BUSY_READING : 0) |
                    (i915_object_is_busy(object, I915_WRITE) ? BUSY_WRITING : 0);
    return result;
}

/* A negative timeout waits for ever, and 0 only polls. The time that is left is written back.
 *
 * Drivers take the end of a long timeout for a hang: Media SDK gives up after 2 s. A real GPU compiles
 * nothing, so from a second up the time to compile does not count. */
int ioctl_gem_wait(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_wait *wait = argument;
    struct i915_object *object;
    int result = wait->flags ? errno_with_message(EINVAL, "unknown flags")
                             : i915_object_find(file, wait->bo_handle, &object);
    if (result || !i915_object_is_busy(object, I915_ANY_USE))
        return result;

    uint64_t deadline = wait->timeout_ns < 0 ? CLOCK_NEVER : clock_now_ns() + (uint64_t)wait->timeout_ns;
    bool idle = wait->timeout_ns >= NS_PER_S
                    ? i915_object_wait_past_compiles(object, &deadline)
                    : wait->timeout_ns && i915_object_wait(object, I915_ANY_USE, deadline);
    if (wait->timeout_ns > 0) {
        uint64_t now = clock_now_ns();
        wait->timeout_ns = idle && now < deadline ? (int64_t)(deadline - now) : 0;
    }
    return idle ? 0 : errno_with_message(ETIME, "the GPU is still at work");
}
