/* The host's mappings of buffer objects, through GEM_MMAP or through GEM_MMAP_OFFSET and mmap().
 *
 * The GPU lives in the same process, so mapping an object just returns the address of its memory and counts a
 * reference. Only MAP_FIXED needs a real second mapping, for which the object is first moved into a file. */
#include "vgpu/i915/ioctls.h"

#include <search.h>
#include <string.h>
#include <sys/mman.h>

/* The fake offset that GEM_MMAP_OFFSET returns is the handle in these units, plus a flag for the aperture. */
#define OFFSET_UNIT (1ull << 32)
#define OFFSET_APERTURE (1ull << 31)

/* Objects that overlap are equal, so that any address inside one finds it. */
static int compare_memory(const void *a, const void *b)
{
    const struct i915_object *left = a, *right = b;
    uintptr_t left_start = (uintptr_t)left->memory, right_start = (uintptr_t)right->memory;
    return (left_start >= right_start + right->size_bytes) - (left_start + left->size_bytes <= right_start);
}

static int find_mappable(struct vgpu_file *file, uint64_t handle, uint64_t offset, uint64_t size,
                         struct i915_object **object)
{
    int result = i915_object_find(file, handle, object);
    if (result)
        return result;
    if ((*object)->is_user_memory)
        return errno_with_message(ENODEV, "user memory cannot be mapped again");
    if (!size || offset % I915_PAGE_BYTES || offset > (*object)->size_bytes ||
        size > (*object)->size_bytes - offset)
        return errno_with_message(EINVAL,
                                  "the range to map is empty, unaligned or passes the end of the object");
    return 0;
}

static int add_mapping(struct i915_object *object)
{
    struct i915_gpu *gpu = object->gpu;
    pthread_mutex_lock(&gpu->map_lock);
    bool known = tsearch(object, &gpu->mapped, compare_memory);
    object->mappings += known;
    object->was_mapped = true;
    object->references += known;
    pthread_mutex_unlock(&gpu->map_lock);
    return known ? 0 : errno_no_memory();
}

static int map_fixed(struct i915_object *object, void *address, size_t size)
{
    object->references++;
    int result = i915_object_share(object);
    int protection = PROT_READ | (object->is_read_only ? 0 : PROT_WRITE);
    if (!result && mmap(address, size, protection, MAP_SHARED | MAP_FIXED, object->fd, 0) == MAP_FAILED) {
        int cause = errno;
        result = errno_with_message(cause, "cannot map the object at %p: %s", address, strerror(cause));
    }
    i915_object_release(object);
    return result;
}

int i915_map(struct vgpu_file *file, void **address, size_t size, uint64_t offset)
{
    struct i915_object *object;
    if (offset % OFFSET_UNIT & ~OFFSET_APERTURE)
        return errno_with_message(EINVAL, "the offset does not come from GEM_MMAP_OFFSET");
    int result = find_mappable(file, offset / OFFSET_UNIT, 0, size, &object);
    if (result)
        return result == -ENOENT ? -EINVAL : result;
    if (offset & OFFSET_APERTURE && object->aperture)
        object = object->aperture;
    if (*address)
        return map_fixed(object, *address, size);
    if (!(result = add_mapping(object)))
        *address = object->memory;
    return result;
}

int i915_unmap(struct i915_gpu *gpu, void *address)
{
    const struct i915_object key = {.memory = address, .size_bytes = 1};
    pthread_mutex_lock(&gpu->map_lock);
    struct i915_object **found = (struct i915_object **)tfind(&key, &gpu->mapped, compare_memory);
    struct i915_object *object = found ? *found : NULL;
    if (object && !--object->mappings)
        tdelete(object, &gpu->mapped, compare_memory);
    pthread_mutex_unlock(&gpu->map_lock);
    if (!object)
        return -ENOENT;

    pthread_mutex_lock(&gpu->lock);
    i915_object_release(object);
    pthread_mutex_unlock(&gpu->lock);
    return 0;
}

struct i915_object *i915_find_mapped(struct i915_gpu *gpu, uint8_t *memory, uint64_t size)
{
    const struct i915_object key = {.memory = memory, .size_bytes = size};
    pthread_mutex_lock(&gpu->map_lock);
    struct i915_object **found = (struct i915_object **)tfind(&key, &gpu->mapped, compare_memory);
    struct i915_object *object = found ? *found : NULL;
    pthread_mutex_unlock(&gpu->map_lock);
    if (object)
        object->references++;
    return object;
}

void i915_unmap_all(struct i915_gpu *gpu)
{
    while (gpu->mapped)
        i915_unmap(gpu, (*(struct i915_object **)gpu->mapped)->memory);
}

int ioctl_gem_mmap(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_mmap *map = argument;
    struct i915_object *object;
    int result = map->flags & ~I915_MMAP_WC
                     ? errno_with_message(EINVAL, "unknown flags")
                     : find_mappable(file, map->handle, map->offset, map->size, &object);
    /* This ioctl maps an object's backing file (i915_gem_mmap_ioctl() in i915_gem_mman.c). */
    if (!result && object->is_foreign)
        return errno_with_message(ENXIO, "another driver's dma-buf has no file of i915's to map");
    if (!result && !(result = add_mapping(object)))
        map->addr_ptr = (uintptr_t)(object->memory + map->offset);
    return result;
}

int ioctl_gem_mmap_offset(struct vgpu_file *file, void *argument)
{
    struct drm_i915_gem_mmap_offset *map = argument;
    struct i915_object *object;
    /* i915 does not check `pad`, since old programs leave garbage there (i915_gem_mmap_offset_ioctl()). */
    if (map->extensions)
        return errno_with_message(EINVAL, "the ioctl has no extensions");
    if (map->flags >= I915_MMAP_OFFSET_FIXED)
        return errno_with_message(map->flags == I915_MMAP_OFFSET_FIXED ? ENODEV : EINVAL,
                                  "there is no such kind of mapping");
    int result = find_mappable(file, map->handle, 0, 1, &object);
    if (result)
        return result;
    /* i915 has only the bus addresses of such an object, so the CPU reaches it through the aperture or not at
     * all (__assign_mmap_offset() in i915_gem_mman.c). */
    if (object->is_foreign && map->flags != I915_MMAP_OFFSET_GTT)
        return errno_with_message(ENODEV, "i915 maps another driver's dma-buf only through the aperture");
    bool untiles = map->flags == I915_MMAP_OFFSET_GTT && object->tiling != I915_TILING_NONE;
    if (untiles && !object->aperture &&
        (result = i915_object_create(file->gpu, object->size_bytes, &object->aperture)))
        return result;
    map->offset = map->handle * OFFSET_UNIT | (untiles ? OFFSET_APERTURE : 0);
    return 0;
}
