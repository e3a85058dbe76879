/* Buffer objects. Each keeps one GPU address for life, and is counted: a batch holds those that it uses. */
#pragma once

#include "drm/device.h"

#include <stdatomic.h>

enum gem_zone {
    GEM_ZONE_DATA,
    GEM_ZONE_CODE, /* below 4 GiB, so that one instruction base reaches all of it */
    GEM_ZONE_COUNT,
};

struct gem_bo {
    struct gem_device *device;
    uint64_t address, size; /* whole pages */
    uint32_t handle;

    atomic_bool is_shared; /* imported or exported */

    /* For src/drm only. */
    atomic_uint references;
    _Atomic(uint8_t *) memory;
    bool is_user_memory;
    struct gem_bo *next; /* among the shared objects, or the unused addresses */
};

/* Each gives one reference. New memory is zero; user memory starts on a page and outlives the object. */
int gem_bo_create(struct gem_device *device, uint64_t size, enum gem_zone zone, struct gem_bo **bo,
                  struct error *error);
int gem_bo_wrap(struct gem_device *device, void *memory, uint64_t size, struct gem_bo **bo,
                struct error *error);
/* The same memory gives the same object again. The caller keeps its descriptor. */
int gem_bo_import(struct gem_device *device, int dma_buf, struct gem_bo **bo, struct error *error);
/* Takes a name from DRM_IOCTL_GEM_FLINK, which a real render node refuses. */
int gem_bo_import_name(struct gem_device *device, uint32_t name, struct gem_bo **bo, struct error *error);
/* The caller closes `*dma_buf`. */
int gem_bo_export(struct gem_bo *bo, int *dma_buf, struct error *error);

static inline struct gem_bo *gem_bo_ref(struct gem_bo *bo)
{
    atomic_fetch_add_explicit(&bo->references, 1, memory_order_relaxed);
    return bo;
}

/* Accepts NULL. */
void gem_bo_unref(struct gem_bo *bo);

/* For objects that no kernel touches. The mapping lasts as long as the object. */
int gem_bo_map(struct gem_bo *bo, uint8_t **memory, struct error *error);

enum gem_access { GEM_ACCESS_READ = 1 << 0, GEM_ACCESS_WRITE = 1 << 1 };

/* All other host access lies between these two calls, for user memory too. `*memory` is the object's first
 * byte. Our own batches are not waited for; other drivers' work on an imported or exported object is. */
int gem_bo_begin_access(struct gem_bo *bo, uint64_t offset, uint64_t size, unsigned access, uint8_t **memory,
                        struct error *error);
void gem_bo_end_access(struct gem_bo *bo, uint64_t offset, uint64_t size, unsigned access);
/* One such access. */
int gem_bo_write(struct gem_bo *bo, uint64_t offset, const void *bytes, uint64_t size, struct error *error);

/* Sleeps until no batch uses the object: -ETIME after `timeout_ns`, which is endless when negative. */
int gem_bo_wait(struct gem_bo *bo, int64_t timeout_ns, struct error *error);
