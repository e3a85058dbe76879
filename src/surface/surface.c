/* Creating and destroying surfaces and aliases, and setting their views. A surface's memory is newly
 * allocated, taken from the manager's cache, the application's own (user memory), or imported. Destroying
 * a surface closes its aliases at once, but its memory stays until the last operation on it has ended. */
#include "surface/surface.h"

#include "device/device.h"
#include "queue/surface_sync.h"
#include "surface/address.h"
#include "surface/dmabuf.h"
#include "surface/media.h"

#include <stdlib.h>

enum { MAX_ALIASES_OF_ONE = 10 };

static void close_surface(struct object *object)
{
    struct surface *surface = (struct surface *)object;
    surface->destroyed = true;
    if (surface->owner != surface) {
        struct surface **link = &surface->owner->next_alias;
        while (*link != surface)
            link = &(*link)->next_alias;
        *link = surface->next_alias;
        return;
    }
    while (surface->next_alias)
        object_close(surface->next_alias);
    surface_drop_va_id(surface);
    surface_drop_address(surface);
    scheduler_surface_destroyed(surface);
}

static void free_surface(struct object *object)
{
    struct surface *surface = (struct surface *)object;
    if (surface->owner != surface)
        object_release(surface->owner);
    free(surface->references);
    free(surface->users.failure.message);
    surface_manager_retire(surface);
}

const struct object_class surface_class = {"surface", close_surface, free_surface};

/* Takes over the reference to `bo`. */
static struct surface *surface_new(struct device *device, const struct layout *layout, struct gem_bo *bo)
{
    struct surface *surface = allocate(1, sizeof *surface);
    if (!surface) {
        gem_bo_unref(bo);
        return NULL;
    }
    object_init(surface, &surface_class, device);
    surface->owner = surface;
    surface->bo = bo;
    surface->layout = surface->view = *layout;
    return surface;
}

static struct index_table *table_for(struct device *device, enum cm_surface_type type, bool in_user_memory)
{
    struct index_table *tables = device->surfaces.tables;
    switch (type) {
    case CM_SURFACE_BUFFER: return &tables[TABLE_BUFFERS];
    case CM_SURFACE_3D: return &tables[TABLE_3D];
    default: return &tables[in_user_memory ? TABLE_2D_USER : TABLE_2D];
    }
}

/* Makes a surface of `bo`, whose reference it takes over, and gives it a slot and a handle. */
static struct surface *publish_surface(struct device *device, const struct layout *layout, struct gem_bo *bo,
                                       bool in_user_memory, cm_surface **handle)
{
    struct surface *surface = surface_new(device, layout, bo);
    struct index_table *table = table_for(device, layout->type, in_user_memory);
    if (!surface || !surface_manager_make_room(device, table)) {
        object_release(surface);
        return NULL;
    }
    surface->in_user_memory = in_user_memory;
    return index_publish(table, &surface->index, surface, handle) ? surface : NULL;
}

struct surface *surface_adopt(struct device *device, const struct layout *layout, struct gem_bo *bo,
                              cm_surface **handle)
{
    return publish_surface(device, layout, bo, bo->is_svm, handle);
}

bool surface_check_page_aligned(const void *memory, cm_status status)
{
    return (uintptr_t)memory % PAGE_BYTES == 0 ||
           fail_with(status, "user memory must start on a multiple of %d, and %p does not", PAGE_BYTES,
                     memory);
}

static bool check_user_memory(const struct layout *layout, const void *memory)
{
    if (!surface_check_page_aligned(memory, CM_INVALID_ARG_VALUE))
        return false;
    if (layout->type == CM_SURFACE_BUFFER && layout->width % 4)
        return fail_with(CM_INVALID_WIDTH,
                         "a buffer in user memory has %u bytes, which is not a multiple of 4", layout->width);
    return (layout->type != CM_SURFACE_3D && layout->tiling == GEN_TILING_LINEAR) ||
           fail_with(CM_INVALID_ARG_VALUE, "a surface in user memory cannot be tiled or 3D");
}

static struct gem_bo *obtain_memory(struct device *device, const struct layout *layout, void *user_memory)
{
    struct gem_bo *bo;
    struct error error;
    size_t size = ALIGN_UP(layout_end(layout), PAGE_BYTES);
    int result;
    if (user_memory)
        result = gem_bo_wrap(device->gem, user_memory, size, &bo, &error);
    else if (layout->tiling != GEN_TILING_LINEAR)
        result = gem_bo_create_for_tiles(device->gem, size, &bo, &error);
    else
        result = gem_bo_create(device->gem, size, GEM_ZONE_DATA, &bo, &error);
    if (result)
        (void)fail_with_cause(CM_SURFACE_ALLOCATION_FAILURE, &error);
    return result ? NULL : bo;
}

struct surface *surface_create_private(struct device *device, size_t size)
{
    struct layout layout;
    if (!layout_create(&layout, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = size)))
        return NULL;
    struct gem_bo *bo = obtain_memory(device, &layout, NULL);
    return bo ? surface_new(device, &layout, bo) : NULL;
}

static bool create(struct device *device, const struct cm_surface_params *params, cm_surface **handle)
{
    struct layout layout;
    if (!layout_create(&layout, params) || (params->memory && !check_user_memory(&layout, params->memory)))
        return false;
    layout_suit_generation(&layout, device->info->gen->ver);

    bool reusable = device->params.reuse_surfaces && layout.type == CM_SURFACE_2D && !params->memory;
    struct gem_bo *reused = reusable ? surface_manager_reuse(&device->surfaces, &layout) : NULL;
    struct gem_bo *bo = reused ? reused : obtain_memory(device, &layout, params->memory);
    struct surface *surface = bo ? publish_surface(device, &layout, bo, params->memory, handle) : NULL;
    if (!surface)
        return false;
    surface->reusable = reusable;
    if (layout.type == CM_SURFACE_BUFFER && !params->memory)
        gem_bo_mark_new(bo);
    if (reused)
        device->stats.surfaces_reused++;
    else
        device->stats.surfaces_created++;
    return true;
}

cm_status cm_surface_create(cm_device *handle, const struct cm_surface_params *given_params,
                            cm_surface **surface)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct cm_surface_params params;
    return status_of(device && given(surface, "the place for the surface") &&
                     params_read(&params, given_params) && create(device, &params, surface));
}

cm_status cm_buffer_create(cm_device *device, size_t size, cm_surface **surface)
{
    return cm_surface_create(device, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = size), surface);
}

cm_status cm_surface_destroy(cm_surface **surface)
{
    return object_destroy(surface, &surface_class);
}

cm_status cm_surface_get_info(cm_surface *handle, struct cm_surface_info *info)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    if (!surface)
        return status_of(false);
    const struct surface *owner = surface->owner;
    if (owner->users.reader_count || owner->users.writer_count)
        scheduler_poll(surface->object.device);
    struct cm_surface_info known = layout_describe(&owner->layout);
    known.memory_size = MIN(known.memory_size, owner->bo->size);
    known.readers = owner->users.reader_count;
    known.writers = owner->users.writer_count;
    known.in_user_memory = owner->in_user_memory;
    return status_of(info_write(info, &known));
}

static bool set_view(struct surface *surface, const struct cm_view_params *given_params)
{
    struct cm_view_params params;
    struct layout view;
    if (!params_read(&params, given_params) || !layout_view(&view, &surface->owner->layout, &params) ||
        !media_check_view(&view, &params, surface->object.device->info->gen->ver))
        return false;
    surface->view = view;
    surface->view_params = params;
    return true;
}

cm_status cm_surface_set_view(cm_surface *handle, const struct cm_view_params *params)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    return status_of(surface && set_view(surface, params));
}

cm_status cm_surface_get_view(cm_surface *handle, struct cm_view_params *params)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    return status_of(surface && info_write(params, &surface->view_params));
}

/* Aliases for the sampler and the media units do not count towards the limit for one surface. */
static bool counts_for_owner(const struct surface *alias)
{
    return !alias->view_params.sampled && !alias->view_params.unit;
}

static bool has_room_for(const struct surface *alias, const struct index_table *table)
{
    unsigned count = 0;
    for (const struct surface *other = alias->owner->next_alias; other; other = other->next_alias)
        count += counts_for_owner(other);
    if (counts_for_owner(alias) && count >= MAX_ALIASES_OF_ONE)
        return fail_with(alias->view.type == CM_SURFACE_BUFFER ? CM_EXCEED_MAX_NUM_BUFFER_ALIASES
                                                               : CM_EXCEED_MAX_NUM_2D_ALIASES,
                         "a surface can have at most %d aliases", MAX_ALIASES_OF_ONE);
    return !index_table_is_full(table) ||
           fail_with(CM_EXCEED_SURFACE_AMOUNT, "a device can have at most %u aliases", table->capacity);
}

struct surface *surface_create_alias(struct surface *surface, const struct cm_view_params *params,
                                     cm_surface **handle)
{
    struct surface *owner = surface->owner;
    struct device *device = owner->object.device;
    struct index_table *table = &device->surfaces.tables[TABLE_ALIASES];
    struct surface *alias = surface_new(device, &owner->layout, NULL);
    if (!alias)
        return NULL;
    alias->owner = object_retain(owner);
    if (!set_view(alias, params) || !has_room_for(alias, table)) {
        object_release(alias);
        return NULL;
    }
    if (!index_publish(table, &alias->index, alias, handle))
        return NULL;
    alias->next_alias = owner->next_alias;
    owner->next_alias = alias;
    return alias;
}

cm_status cm_surface_create_alias(cm_surface *handle, const struct cm_view_params *params, cm_surface **alias)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    return status_of(surface && given(alias, "the place for the alias") &&
                     surface_create_alias(surface, params, alias));
}

cm_status cm_surface_get_index(cm_surface *handle, struct cm_index **index)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    return status_of(surface && index_give(&surface->index, index));
}

cm_status cm_device_find_surface(cm_device *handle, const struct cm_index *index, cm_surface **surface)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    return status_of(
        device && index_find(device, device->surfaces.tables, TABLE_COUNT, index, &surface_class, surface));
}
