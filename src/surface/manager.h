/* The surface manager holds a device's index tables (object/index_table.h), one for each kind of surface,
 * whose sizes are fixed when the device is created. A surface occupies its slot until its memory is freed,
 * which may be long after it is destroyed: operations may still use it, and with `reuse_surfaces` it is
 * then cached, so that a later 2D surface can take over its memory. */
#pragma once

#include "surface/surface.h"

enum surface_table { TABLE_BUFFERS, TABLE_2D, TABLE_2D_USER, TABLE_3D, TABLE_ALIASES, TABLE_COUNT };

struct surface_manager {
    struct index_table tables[TABLE_COUNT];
    /* The surfaces that kernels may reach by their addresses (address.h); holds no references. */
    struct surface *addressed;
    uint32_t addressed_count;
};

/* `manager` is zeroed, and `max_surfaces` is that of cm_device_params. */
bool surface_manager_init(struct surface_manager *manager, uint32_t max_surfaces);
/* Frees the tables and the cached surfaces, which are all that is left. Call it after a failed init too. */
void surface_manager_finish(struct surface_manager *manager);

/* The number of slots in use, not counting aliases. */
uint32_t surface_manager_count(const struct surface_manager *manager);

/* Makes sure that a table has a free slot. It may unlock the device, to wait for tasks. */
bool surface_manager_make_room(struct device *device, struct index_table *table);

/* Frees the cached surface that suits the layout best, and returns its memory; NULL when none does. */
struct gem_bo *surface_manager_reuse(struct surface_manager *manager, const struct layout *layout);

/* Takes a surface whose last reference has gone, and caches or frees it. */
void surface_manager_retire(struct surface *surface);
