/* Gives the objects of a submission their GPU addresses, and applies relocations: patches of those addresses
 * into the batch and its state.
 *
 * A softpinned object lies where the caller says. Any other keeps its last address if that is still free,
 * because then its relocations are already right, and otherwise goes into a gap. Only the objects of one
 * submission must not overlap, since each request has its own map of addresses. */
#include "vgpu/i915/gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A stray pointer should reach nothing, whether it is near 0 or just past the end of an object. */
enum { FIRST_ADDRESS = 1 << 20, GUARD_BYTES = I915_PAGE_BYTES };

enum { MAX_INSERTION_SORT = 16 };

#define UNPLACED UINT64_MAX

static int compare_addresses(const void *a, const void *b)
{
    uint64_t left = ((const struct i915_use *)a)->address, right = ((const struct i915_use *)b)->address;
    return (left > right) - (left < right);
}

/* Most lists are short, and for those qsort() costs several times as much as an insertion sort. */
static void sort_by_address(struct i915_use *uses, uint32_t count)
{
    if (count > MAX_INSERTION_SORT) {
        qsort(uses, count, sizeof *uses, compare_addresses);
        return;
    }
    for (uint32_t sorted = 1; sorted < count; sorted++) {
        struct i915_use use = uses[sorted];
        uint32_t at = sorted;
        for (; at && uses[at - 1].address > use.address; at--)
            uses[at] = uses[at - 1];
        uses[at] = use;
    }
}

static bool fits(const struct i915_use *use, uint64_t address)
{
    return address % use->alignment == 0 && address <= use->limit && use->size_bytes <= use->limit - address;
}

/* Takes uses that are sorted by address. Of two that overlap, one that is not pinned becomes UNPLACED. */
static int evict_overlaps(struct i915_use *uses, uint32_t count)
{
    struct i915_use *kept = NULL;
    for (struct i915_use *use = uses; use < uses + count && use->address != UNPLACED; use++) {
        if (kept && use->address < kept->address + kept->size_bytes) {
            if (use->is_pinned && kept->is_pinned)
                return errno_with_message(EINVAL,
                                          "objects %u and %u of the list are both pinned at 0x%" PRIx64,
                                          kept->index, use->index, use->address);
            struct i915_use *evicted = use->is_pinned ? kept : use;
            evicted->address = UNPLACED;
        }
        if (use->address != UNPLACED)
            kept = use;
    }
    return 0;
}

/* The uses from `placed` on go into the gaps between the sorted ones before them, from `*address` upward. */
static bool fill_gaps(struct i915_use *uses, uint32_t placed, uint32_t count, uint64_t *address)
{
    const struct i915_use *obstacle = uses;
    for (struct i915_use *use = uses + placed; use < uses + count; use++) {
        *address = ALIGN_UP(*address, use->alignment);
        for (; obstacle < uses + placed && obstacle->address < *address + use->size_bytes; obstacle++)
            *address = ALIGN_UP(MAX(*address, obstacle->address + obstacle->size_bytes), use->alignment);
        if (!fits(use, *address))
            return false;
        use->address = *address;
        *address += use->size_bytes + GUARD_BYTES;
    }
    return true;
}

/* Next-fit allocation: the search goes on from where the last one ended, and wraps at 4 GiB. So objects of
 * different submissions seldom get the same address, which would make one move when they are used
 * together. */
static int place_the_rest(struct i915_gpu *gpu, struct i915_use *uses, uint32_t count)
{
    sort_by_address(uses, count);
    uint32_t placed = 0;
    while (uses[placed].address != UNPLACED)
        placed++;
    uint64_t address = MAX(gpu->free_address, FIRST_ADDRESS);
    if (!fill_gaps(uses, placed, count, &address)) {
        address = FIRST_ADDRESS;
        if (!fill_gaps(uses, placed, count, &address))
            return errno_with_message(ENOSPC, "the objects do not fit the address space");
    }
    gpu->free_address = address <= UINT32_MAX ? address : 0;
    sort_by_address(uses, count);
    return 0;
}

int i915_assign_addresses(struct i915_gpu *gpu, struct i915_use *uses, uint32_t count)
{
    for (struct i915_use *use = uses; use < uses + count; use++) {
        uint64_t last = use->object->address;
        if (!use->is_pinned)
            use->address = last && fits(use, last) ? last : UNPLACED;
        else if (!fits(use, use->address))
            return errno_with_message(
                EINVAL, "object %u of the list is pinned at 0x%" PRIx64 ", which is unaligned or too high",
                use->index, use->address);
    }
    sort_by_address(uses, count);
    int result = evict_overlaps(uses, count);
    for (uint32_t i = 0; !result && i < count; i++)
        if (uses[i].address == UNPLACED)
            result = place_the_rest(gpu, uses, count);
    for (struct i915_use *use = uses; !result && use < uses + count; use++) {
        use->object->use = use;
        use->object->address = use->address;
    }
    return result;
}

/* With I915_EXEC_HANDLE_LUT, a relocation names its target by its index in the list, and not by its
 * handle. */
static struct i915_use *find_target(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                                    uint32_t target)
{
    const struct drm_i915_gem_exec_object2 *list = user_pointer(exec->buffers_ptr);
    if (exec->flags & I915_EXEC_HANDLE_LUT)
        target = target < exec->buffer_count ? list[target].handle : 0;
    const struct i915_object *object = handles_get(&file->objects, target);
    return object && object->last_execbuffer == file->gpu->execbuffer_count ? object->use : NULL;
}

/* Compare eb_relocate_entry(). */
static bool has_valid_domains(const struct drm_i915_gem_relocation_entry *relocation)
{
    const uint32_t gpu_domains = I915_GEM_DOMAIN_RENDER | I915_GEM_DOMAIN_SAMPLER | I915_GEM_DOMAIN_COMMAND |
                                 I915_GEM_DOMAIN_INSTRUCTION | I915_GEM_DOMAIN_VERTEX;
    return __builtin_popcount(relocation->write_domain) <= 1 &&
           !((relocation->read_domains | relocation->write_domain) & ~gpu_domains);
}

int i915_relocate(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                  const struct i915_use *use)
{
    const struct drm_i915_gem_exec_object2 *list = user_pointer(exec->buffers_ptr),
                                           *entry = &list[use->index];
    struct drm_i915_gem_relocation_entry *relocations = user_pointer(entry->relocs_ptr);
    struct i915_object *object = use->object;
    if (entry->relocation_count && (!relocations || object->is_read_only))
        return errno_with_message(EFAULT, "the relocations of object %u cannot be read or written",
                                  use->index);

    for (uint32_t i = 0; i < entry->relocation_count; i++) {
        struct drm_i915_gem_relocation_entry *relocation = &relocations[i];
        struct i915_use *target = find_target(file, exec, relocation->target_handle);
        if (!target)
            return errno_with_message(ENOENT, "the target of a relocation in object %u is not in the list",
                                      use->index);
        if (!has_valid_domains(relocation))
            return errno_with_message(
                EINVAL, "a relocation in object %u has a domain that is not the GPU's, or two write domains",
                use->index);
        target->is_written |= relocation->write_domain != 0;
        target->declares_write |= relocation->write_domain != 0;
        if (relocation->presumed_offset == canonical_address(target->address))
            continue;

        uint64_t value = canonical_address(target->address + (uint64_t)(int32_t)relocation->delta);
        if (relocation->offset % 4 || relocation->offset > object->size_bytes - sizeof value)
            return errno_with_message(EINVAL, "a relocation is unaligned or lies outside object %u",
                                      use->index);
        if (i915_object_is_busy(object, I915_ANY_USE)) {
            i915_object_wait(object, I915_ANY_USE, CLOCK_NEVER);
            return -EAGAIN;
        }
        int result = i915_device_copy_stop_announcing(object);
        if (result)
            return result;
        memcpy(object->memory + relocation->offset, &value, sizeof value);
        relocation->presumed_offset = canonical_address(target->address);
    }
    return 0;
}
