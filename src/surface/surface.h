/* Surfaces: the buffers, 2D images and 3D images that kernels read and write. A surface is a GEM buffer
 * object and a layout. Kernels see it through a view, by default of the whole. An alias is a second
 * surface with a view of its own on the memory of another, which is called its owner. Dependencies between
 * tasks are tracked on owners. */
#pragma once

#include "drm/bo.h"
#include "object/index_table.h"
#include "surface/layout.h"

/* Why a surface's contents are not what the application asked for; see queue/surface_failure.h. */
struct surface_failure {
    cm_status status;          /* CM_SUCCESS if they are */
    uint64_t operation_number; /* of the operation that failed first */
    char *message;             /* owned by the surface; NULL if memory was short */
};

/* The unfinished operations that use a surface, and what the finished ones left. src/queue keeps this up to
 * date. */
struct surface_users {
    struct surface_use *writer;  /* the newest one that writes */
    struct surface_use *readers; /* those that only read, and came after it */
    uint32_t reader_count, writer_count;
    uint32_t in_flight;        /* tasks that have been submitted and not yet retired */
    uint32_t transfers;        /* host copies that are running now, without the device lock */
    struct operation *mapping; /* the host access of cm_surface_map(), or NULL */
    struct surface_failure failure;
};

/* The reference pictures of a VME surface, in the order of its bindings: forward and backward in turn, with
 * NULL where one direction has fewer. They are handles, which are looked up at each enqueue. */
struct vme_references {
    uint32_t count;
    cm_surface *pictures[2 * CM_MAX_VME_REFERENCES];
};

struct surface {
    struct object object;
    struct index_entry index;
    bool destroyed; /* its handle is gone, but operations or aliases still hold it */

    /* What kernels see. */
    struct layout view;
    struct cm_view_params view_params; /* as they were given */
    struct vme_references *references; /* owned; NULL except in an alias from cm_surface_create_vme() */

    /* An alias retains its owner, and has none of the members below. Any other surface is its own owner. */
    struct surface *owner;
    struct surface *next_alias; /* the list starts at the owner */

    struct gem_bo *bo;
    struct layout layout;
    struct surface_users users;
    bool in_user_memory;
    enum { VA_ID_NONE, VA_ID_BORROWED, VA_ID_OWNED } va_kind; /* imported from VA-API, or exported to it */
    uint32_t va_id;
    bool reusable; /* nobody else knows the memory, so it may be cached for another surface */
    /* In the manager's list of addressed surfaces: what points to this one, or NULL, and the next. */
    struct surface **addressed_link, *next_addressed;
};

extern const struct object_class surface_class;

/* Makes a surface of memory that was allocated elsewhere, such as an imported frame, in a layout that has
 * passed layout_check(). It takes over the reference to `bo`, also on failure, and may unlock the device to
 * wait for room. The result belongs to `*handle`. Fails with NULL. */
struct surface *surface_adopt(struct device *device, const struct layout *layout, struct gem_bo *bo,
                              cm_surface **handle);

/* Makes an alias of the surface's owner, which belongs to `*handle`. Fails with NULL. */
struct surface *surface_create_alias(struct surface *surface, const struct cm_view_params *params,
                                     cm_surface **handle);

/* Fails unless `memory` starts on a page. */
bool surface_check_page_aligned(const void *memory, cm_status status);

/* A buffer for the runtime's own use: it has one reference, no handle, and no place in a table. */
struct surface *surface_create_private(struct device *device, size_t size);
