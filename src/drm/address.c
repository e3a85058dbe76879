/* The GPU's address space. We choose the addresses (softpin), so batches need no relocations. */
#include "drm/private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* Null pointers reach nothing, and below 2^47 every address is canonical as it stands. */
#define FIRST_ADDRESS (1ull << 20)
#define END_OF_ADDRESSES (1ull << 47)
#define END_OF_CODE ((1ull << 32) - GEM_PAGE_BYTES)

void gem_address_init(struct gem_device *device, uint64_t space_bytes)
{
    uint64_t end = MIN(space_bytes, END_OF_ADDRESSES), code_end = MIN(end / 16, END_OF_CODE);
    device->zones[GEM_ZONE_CODE] = (struct gem_address_zone){.next = FIRST_ADDRESS, .end = code_end};
    device->zones[GEM_ZONE_DATA] = (struct gem_address_zone){.next = code_end + GEM_PAGE_BYTES, .end = end};
}

void gem_address_finish(struct gem_device *device)
{
    for (unsigned zone = 0; zone < GEM_ZONE_COUNT; zone++)
        for (unsigned size_class = 0; size_class < GEM_SIZE_CLASSES; size_class++)
            for (struct gem_bo *bo = device->zones[zone].unused[size_class], *next; bo; bo = next) {
                next = bo->next;
                free(bo);
            }
}

/* A block is larger than its object, so that an access past the end does not reach a neighbour. */
static unsigned size_class_of(uint64_t size)
{
    return 64 - (unsigned)__builtin_clzll(size);
}

int gem_address_take(struct gem_device *device, enum gem_zone zone_id, uint64_t size, struct gem_bo **bo,
                     struct error *error)
{
    struct gem_address_zone *zone = &device->zones[zone_id];
    unsigned size_class = size_class_of(size);
    struct gem_bo *record = size_class < GEM_SIZE_CLASSES ? zone->unused[size_class] : NULL;
    if (record) {
        zone->unused[size_class] = record->next;
    } else {
        if (size_class >= GEM_SIZE_CLASSES || 1ull << size_class > zone->end - zone->next)
            return error_code(error, -ENOMEM, "the GPU's address space has no room for %" PRIu64 " bytes",
                              size);
        if (!(record = malloc(sizeof *record)))
            return error_code(error, -ENOMEM, "out of memory");
        record->address = zone->next;
        zone->next += 1ull << size_class;
    }
    *record = (struct gem_bo){.device = device, .address = record->address, .size = size};
    *bo = record;
    return 0;
}

void gem_address_give_back(struct gem_bo *bo)
{
    struct gem_address_zone *zones = bo->device->zones;
    enum gem_zone zone = bo->address < zones[GEM_ZONE_CODE].end ? GEM_ZONE_CODE : GEM_ZONE_DATA;
    struct gem_bo **unused = &zones[zone].unused[size_class_of(bo->size)];
    bo->next = *unused;
    *unused = bo;
}
