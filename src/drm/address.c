/* Allocates the GPU's virtual addresses. We choose them ourselves (softpin), so batches need no relocations.
 *
 * Addresses are plentiful and cost no memory, so the allocator is a simple one. Each object gets a block
 * whose size is a power of two: from the free list for that size, or else from the start of the zone's
 * untouched range. Blocks are never split or joined.
 *
 * An SVM object must have the address that its memory has for the CPU. That is in the untouched range in
 * practice, and new blocks step over it. */
#include "drm/private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* The first MiB stays empty, so that a kernel's null pointer reaches nothing, even with an offset. */
#define FIRST_ADDRESS (1ull << 20)
/* The hardware wants addresses in canonical form, with bit 47 copied to bits 63:48 (Mesa, gen_gem.h,
 * gen_canonical_address). Below 2^47 they are so already. */
#define END_OF_ADDRESSES (1ull << 47)
/* The largest instruction heap that STATE_BASE_ADDRESS can describe. */
#define END_OF_CODE ((1ull << 32) - GEM_PAGE_BYTES)

void gem_address_init(struct gem_device *device, uint64_t space_bytes)
{
    uint64_t end = MIN(space_bytes, END_OF_ADDRESSES);
    /* Where the whole address space is small, code gets only a sixteenth of it. */
    uint64_t code_end = MIN(end / 16, END_OF_CODE);
    uint64_t data_start = code_end + GEM_PAGE_BYTES;
    device->zones[GEM_ZONE_CODE] = (struct gem_address_zone){FIRST_ADDRESS, FIRST_ADDRESS, code_end};
    device->zones[GEM_ZONE_DATA] = (struct gem_address_zone){data_start, data_start, end};
}

void gem_address_finish(struct gem_device *device)
{
    for (unsigned zone = 0; zone < GEM_ZONE_COUNT; zone++)
        for (unsigned size_class = 0; size_class < GEM_SIZE_CLASSES; size_class++)
            for (struct gem_bo *bo = device->zones[zone].free_lists[size_class], *next; bo; bo = next) {
                next = bo->next;
                free(bo);
            }
}

/* The smallest n with 2^n > size. A block is thus always larger than its object, so that an access just past
 * the end does not reach a neighbour. */
static unsigned size_class_of(uint64_t size)
{
    return 64 - (unsigned)__builtin_clzll(size);
}

static const struct gem_bo *find_svm(const struct gem_device *device, uint64_t address, uint64_t size)
{
    const struct gem_bo *bo = device->svm;
    while (bo && (address >= bo->address + bo->size || address + size <= bo->address))
        bo = bo->next;
    return bo;
}

/* Whether a block can start at `zone->next`, which first steps over the SVM objects that are in its way. */
static bool find_room(const struct gem_device *device, struct gem_address_zone *zone, uint64_t block_bytes)
{
    for (const struct gem_bo *svm; (svm = find_svm(device, zone->next, block_bytes));)
        zone->next = svm->address + svm->size;
    return zone->next + block_bytes <= zone->end;
}

int gem_address_alloc(struct gem_device *device, enum gem_zone zone_id, uint64_t size, struct gem_bo **bo,
                      struct error *error)
{
    struct gem_address_zone *zone = &device->zones[zone_id];
    unsigned size_class = size_class_of(size);
    struct gem_bo *record = size_class < GEM_SIZE_CLASSES ? zone->free_lists[size_class] : NULL;
    if (record) {
        zone->free_lists[size_class] = record->next;
    } else {
        bool has_room = size_class < GEM_SIZE_CLASSES && find_room(device, zone, 1ull << size_class);
        if (!has_room)
            return error_code(error, -ENOMEM, "the GPU's address space has no room for %" PRIu64 " bytes",
                              size);
        record = malloc(sizeof *record);
        if (!record)
            return error_code(error, -ENOMEM, "out of memory");
        record->address = zone->next;
        zone->next += 1ull << size_class;
    }
    *record = (struct gem_bo){.device = device, .address = record->address, .size = size};
    *bo = record;
    return 0;
}

int gem_address_claim(struct gem_device *device, uint64_t address, uint64_t size, struct gem_bo **bo,
                      struct error *error)
{
    uint64_t end = device->zones[GEM_ZONE_DATA].end;
    if (address + size > end)
        return error_code(error, -ENOTSUP,
                          "this GPU's addresses end at %#" PRIx64 ", so it cannot share %#" PRIx64, end,
                          address);
    if (find_svm(device, address, size))
        return error_code(error, -EBUSY, "the memory at %#" PRIx64 " overlaps another SVM buffer", address);
    for (const struct gem_address_zone *zone = device->zones; zone < device->zones + GEM_ZONE_COUNT; zone++)
        if (address < zone->next && address + size > zone->start)
            return error_code(error, -EBUSY,
                              "the GPU already uses the address %#" PRIx64 "; take the memory from mmap()",
                              address);
    if (!(*bo = malloc(sizeof **bo)))
        return error_code(error, -ENOMEM, "out of memory");
    **bo = (struct gem_bo){
        .device = device, .address = address, .size = size, .is_svm = true, .next = device->svm};
    device->svm = *bo;
    return 0;
}

static void release_claim(struct gem_bo *bo)
{
    struct gem_bo **link = &bo->device->svm;
    while (*link != bo)
        link = &(*link)->next;
    *link = bo->next;
    free(bo);
}

void gem_address_free(struct gem_bo *bo)
{
    if (bo->is_svm) {
        release_claim(bo);
        return;
    }
    struct gem_address_zone *zones = bo->device->zones;
    enum gem_zone zone = bo->address < zones[GEM_ZONE_CODE].end ? GEM_ZONE_CODE : GEM_ZONE_DATA;
    struct gem_bo **free_list = &zones[zone].free_lists[size_class_of(bo->size)];
    bo->next = *free_list;
    *free_list = bo;
}
