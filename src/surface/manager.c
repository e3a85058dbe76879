/* Slots, and the cache of unused surfaces. The cache needs no list: a cached surface is one that is still
 * in its table with no references. A full table first evicts those, and then waits for the tasks that hold
 * destroyed surfaces. */
#include "surface/manager.h"

#include "device/device.h"
#include "queue/surface_sync.h"

#include <stdlib.h>

void surface_manager_init(struct surface_manager *manager)
{
    static const struct index_table tables[TABLE_COUNT] = {
        [TABLE_BUFFERS] = {"buffers", .capacity = MAX_BUFFERS},
        [TABLE_2D] = {"2D surfaces", .capacity = MAX_2D},
        [TABLE_2D_USER] = {"2D surfaces in user memory", .capacity = MAX_2D_USER},
        [TABLE_3D] = {"3D surfaces", .capacity = MAX_3D},
        [TABLE_ALIASES] = {"aliases", .capacity = MAX_ALIASES},
    };
    uint32_t taken = 0;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        manager->tables[i] = tables[i];
        manager->tables[i].slots = manager->slots + taken;
        manager->tables[i].indexes = manager->indexes + taken;
        manager->tables[i].first = taken + 1;
        taken += tables[i].capacity;
    }
}

static void discard(struct surface *surface)
{
    index_remove(&surface->index);
    gem_bo_unref(surface->bo);
    free(surface);
}

static struct surface *cached_at(const struct index_table *table, uint32_t slot)
{
    struct object *object = table->slots[slot];
    return object && !object->references ? (struct surface *)object : NULL;
}

/* Returns how many surfaces it freed. */
static uint32_t evict_cached(struct index_table *table)
{
    uint32_t before = table->used;
    for (uint32_t slot = 0; slot < table->capacity; slot++)
        if (cached_at(table, slot))
            discard(cached_at(table, slot));
    return before - table->used;
}

void surface_manager_finish(struct surface_manager *manager)
{
    evict_cached(&manager->tables[TABLE_2D]);
}

uint32_t surface_manager_count(const struct surface_manager *manager)
{
    uint32_t count = 0;
    for (size_t i = 0; i < TABLE_ALIASES; i++)
        count += manager->tables[i].used;
    return count;
}

void surface_manager_retire(struct surface *surface)
{
    if (!surface->reusable || !surface->index.table)
        discard(surface);
}

/* Whether waiting for operations to end could free a slot. */
static bool has_destroyed(const struct index_table *table)
{
    for (uint32_t slot = 0; slot < table->capacity; slot++)
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): index_remove() clears a discarded surface's slot
        if (table->slots[slot] && ((struct surface *)table->slots[slot])->destroyed)
            return true;
    return false;
}

bool surface_manager_make_room(struct device *device, struct index_table *table)
{
    if (!index_table_is_full(table))
        return true;
    scheduler_poll(device);
    while (!evict_cached(table) && index_table_is_full(table))
        if (!has_destroyed(table) || !scheduler_await_progress(device))
            return fail_with(CM_EXCEED_SURFACE_AMOUNT, "a device can have at most %u %s", table->capacity,
                             table->what);
    device->stats.surfaces_collected += table->capacity - table->used;
    return true;
}

/* A cached surface is reused only if that wastes less than half of what is needed. */
static bool can_hold(const struct surface *cached, const struct layout *layout)
{
    const struct layout *has = &cached->layout;
    uint64_t needed = ALIGN_UP(layout_end(layout), PAGE_BYTES);
    return has->format == layout->format && has->tiling == layout->tiling && has->width >= layout->width &&
           has->height >= layout->height && cached->bo->size >= needed && 2 * cached->bo->size < 3 * needed;
}

struct gem_bo *surface_manager_reuse(struct surface_manager *manager, const struct layout *layout)
{
    struct surface *best = NULL;
    for (uint32_t slot = 0; slot < MAX_2D; slot++) {
        struct surface *cached = cached_at(&manager->tables[TABLE_2D], slot);
        if (cached && can_hold(cached, layout) && (!best || cached->bo->size < best->bo->size))
            best = cached;
    }
    if (!best)
        return NULL;
    struct gem_bo *bo = gem_bo_ref(best->bo);
    discard(best);
    return bo;
}
