/* The memory and the reference counts of buffer objects. An object's memory is private and anonymous until it
 * must be shared (see prime.c), since on most hosts only such memory gets transparent huge pages, and it
 * costs no file descriptor. A userptr object wraps the caller's own memory instead. */
#include "vgpu/i915/gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* Whole pages of the host, which may be larger than the GPU's. A tail of half a huge page or more gets a
 * whole one. */
static uint64_t mapped_bytes(uint64_t size)
{
    return size > HUGE_PAGE_BYTES && size % HUGE_PAGE_BYTES >= HUGE_PAGE_BYTES / 2
               ? ALIGN_UP(size, HUGE_PAGE_BYTES)
               : ALIGN_UP(size, (uint64_t)getpagesize());
}

/* A huge page must be aligned to its size, so a large object is mapped with slack that is then trimmed. */
static uint8_t *allocate(uint64_t size)
{
    uint64_t slack = size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    uint8_t *area = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    if (!slack)
        return area;

    uint64_t before = -(uintptr_t)area % HUGE_PAGE_BYTES;
    if (before)
        munmap(area, before);
    munmap(area + before + size, slack - before);
    madvise(area + before, size, MADV_HUGEPAGE);
    return area + before;
}

int i915_object_wrap(struct i915_gpu *gpu, void *memory, uint64_t size, struct i915_object **object)
{
    if (!(*object = malloc(sizeof **object)))
        return errno_no_memory();
    **object = (struct i915_object){.gpu = gpu,
                                    .references = 1,
                                    .memory = memory,
                                    .size_bytes = size,
                                    .fd = -1,
                                    .caching = gpu->gen->is_atom ? I915_CACHING_NONE : I915_CACHING_CACHED};
    gpu->counters.objects++;
    gpu->counters.object_bytes += size;
    return 0;
}

int i915_object_create(struct i915_gpu *gpu, uint64_t size, struct i915_object **object)
{
    if (!size)
        return errno_with_message(EINVAL, "a buffer object cannot be empty");
    if (size >> (I915_ADDRESS_BITS - 1))
        return errno_with_message(
            E2BIG, "a buffer object of %" PRIu64 " bytes does not fit the address space", size);
    size = ALIGN_UP(size, I915_PAGE_BYTES);
    uint8_t *memory = allocate(mapped_bytes(size));
    if (!memory)
        return errno_with_message(ENOMEM, "out of memory for a buffer object of %" PRIu64 " bytes", size);
    int result = i915_object_wrap(gpu, memory, size, object);
    if (result)
        munmap(memory, mapped_bytes(size));
    else
        (*object)->mapped_bytes = mapped_bytes(size);
    return result;
}

void i915_object_release(void *item)
{
    struct i915_object *object = item;
    if (--object->references)
        return;
    struct i915_gpu *gpu = object->gpu;
    gpu->counters.objects--;
    gpu->counters.object_bytes -= object->size_bytes;
    i915_object_unshare(object);
    i915_names_free(object);
    free(object->written_bytes);
    i915_forget_user_memory(object);
    if (object->device_copy)
        object->device_copy->ops->destroy_device_copy(object->device_copy);
    if (object->aperture)
        i915_object_release(object->aperture);
    if (object->mapped_bytes)
        munmap(object->memory, object->mapped_bytes);
    free(object);
}

int i915_object_add_handle(struct vgpu_file *file, struct i915_object *object, uint32_t *handle)
{
    if ((*handle = handles_add(&file->objects, object)))
        return 0;
    i915_object_release(object);
    return errno_no_memory();
}

int i915_object_find(struct vgpu_file *file, uint64_t handle, struct i915_object **object)
{
    *object = handles_get(&file->objects, handle);
    return *object ? 0 : errno_with_message(ENOENT, "there is no buffer object %" PRIu64, handle);
}

/* i915 would pin the pages of user memory. A process cannot, so each submission checks that they are still
 * there: msync() fails on a range with a hole. The first one also populates them, which checks the access
 * rights. */
int i915_object_probe(struct i915_object *object)
{
    int advice = object->is_read_only ? MADV_POPULATE_READ : MADV_POPULATE_WRITE;
    /* The calls want the start of a host page, which may be larger than the GPU's. */
    size_t lead_bytes = (uintptr_t)object->memory % (size_t)getpagesize();
    uint8_t *start = object->memory - lead_bytes;
    size_t size = lead_bytes + object->size_bytes;
    bool usable = !msync(start, size, MS_ASYNC);
    /* Before Linux 5.14 the advice is unknown. It then fails for an empty range too, and the check is
     * skipped. */
    if (usable && !object->is_probed)
        usable = !madvise(start, size, advice) || madvise(start, 0, advice);
    object->is_probed = usable;
    return usable
               ? 0
               : errno_with_message(EFAULT, "the %" PRIu64 " bytes of user memory at %p are not all mapped%s",
                                    object->size_bytes, (void *)object->memory,
                                    object->is_read_only ? "" : " and writable");
}
