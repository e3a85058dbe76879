/* Slots, and the cache of unused surfaces. The cache needs no list: a cached surface is one that is still
 * in its table with no references. A full table first evicts those, and then waits for the tasks that hold
 * destroyed surfaces. */
#include "surface/manager.h"

#include "device/device.h"
#include "queue/surface_sync.h"

#include <stdlib.h>

enum { MAX_TABLE_SIZE = 65536, ALIASES_PER_SURFACE = 4 };

static const struct index_table default_tables[TABLE_COUNT] = {
    [TABLE_BUFFERS] = {"buffers", .capacity = 256},
    [TABLE_2D] = {"2D surfaces", .capacity = 256},
    [TABLE_2D_USER] = {"2D surfaces in user memory", .capacity = 512},
    [TABLE_3D] = {"3D surfaces", .capacity = 64},
    [TABLE_ALIASES] = {"aliases", .capacity = 4096},
};

static uint32_t table_size(enum surface_table table, uint32_t max_surfaces)
{
    uint32_t by_default = default_tables[table].capacity;
    if (table == TABLE_ALIASES)
        return MAX(by_default, ALIASES_PER_SURFACE * max_surfaces);
    return max_surfaces ? max_surfaces : by_default;
}

bool surface_manager_init(struct surface_manager *manager, uint32_t max_surfaces)
{
    if (max_surfaces > MAX_TABLE_SIZE)
        return fail_with(CM_INVALID_ARG_VALUE, "tables of %u surfaces were asked for; the limit is %d",
                         max_surfaces, MAX_TABLE_SIZE);
    uint32_t next_number = 1;
    for (enum surface_table i = 0; i < TABLE_COUNT; i++) {
        struct index_table table = default_tables[i];
        table.capacity = table_size(i, max_surfaces);
        bool would_hold_null = next_number <= CM_INDEX_NULL && next_number + table.capacity > CM_INDEX_NULL;
        table.first = would_hold_null ? CM_INDEX_NULL + 1 : next_number;
        next_number = table.first + table.capacity;
        table.slots = allocate(table.capacity, sizeof(struct object *));
        table.indexes = allocate(table.capacity, sizeof *table.indexes);
        manager->tables[i] = table;
        if (!table.slots || !table.indexes)
            return false;
    }
    return true;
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
    if (manager->tables[TABLE_2D].used)
        evict_cached(&manager->tables[TABLE_2D]);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        free(manager->tables[i].slots);
        free(manager->tables[i].indexes);
    }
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
    for (uint32_t slot = 0; slot < manager->tables[TABLE_2D].capacity; slot++) {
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
