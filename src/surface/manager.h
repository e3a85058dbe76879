/* The fixed tables of a device's surfaces. A slot is taken until the surface's memory is freed: after it is
 * destroyed while operations use it, and with the reuse option while it is kept. */
#pragma once

#include "surface/surface.h"

enum surface_table { TABLE_BUFFERS, TABLE_2D, TABLE_2D_USER, TABLE_3D, TABLE_ALIASES, TABLE_COUNT };

enum { MAX_BUFFERS = 256, MAX_2D = 256, MAX_2D_USER = 512, MAX_3D = 64, MAX_ALIASES = 4096 };
enum { MAX_SURFACES = MAX_BUFFERS + MAX_2D + MAX_2D_USER + MAX_3D + MAX_ALIASES };

struct surface_manager {
    struct index_table tables[TABLE_COUNT];
    struct object *slots[MAX_SURFACES];
    struct cm_index indexes[MAX_SURFACES];
};

void surface_manager_init(struct surface_manager *manager);
/* Frees the kept surfaces, which are all that is left. */
void surface_manager_finish(struct surface_manager *manager);

/* The slots that are taken, but for aliases. */
uint32_t surface_manager_count(const struct surface_manager *manager);

/* Makes sure that a table has a free slot. It may unlock the device, to wait for tasks. */
bool surface_manager_make_room(struct device *device, struct index_table *table);

/* Frees the kept surface that suits the layout best, and returns its memory; NULL when none does. */
struct gem_bo *surface_manager_reuse(struct surface_manager *manager, const struct layout *layout);

/* Takes a surface whose last reference has gone, and keeps or frees it. */
void surface_manager_retire(struct surface *surface);
