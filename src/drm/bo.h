/* GEM buffer objects (BOs): the memory that the GPU can reach. Each keeps one GPU address for its whole life,
 * so that address can be written straight into commands and state. They are reference-counted, and a batch
 * holds a reference to each one that it uses. */
#pragma once

#include "drm/device.h"

#include <stdatomic.h>

/* The range of GPU addresses in which an object lies. */
enum gem_zone {
    GEM_ZONE_DATA,
    GEM_ZONE_CODE, /* below 4 GiB, so that an Instruction Base Address of 0 reaches all of it */
    GEM_ZONE_COUNT,
};

struct gem_bo {
    struct gem_device *device;
    uint64_t address, size; /* the GPU's virtual address, and bytes; both are multiples of a page */
    uint32_t handle;        /* GEM's */

    atomic_bool is_shared; /* imported or exported, so other drivers may be using it */

    /* For src/drm only. */
    atomic_uint references;
    _Atomic(uint8_t *) memory; /* the CPU's mapping; NULL until it is first needed */
    bool is_write_combined;    /* `memory` bypasses the CPU's caches */
    bool is_incoherent;        /* `memory` is cached, and the GPU does not snoop it */
    bool is_user_memory;       /* `memory` belongs to the application */
    bool is_svm;               /* its GPU address is that of `memory` */
    bool owns_svm;             /* and it has mapped that memory itself */
    bool is_foreign;           /* `memory` is a mapping of `dma_buf`; valid once `memory` is set */
    int dma_buf;
    /* Its handle in the context file with this number; see context_file.c. */
    uint32_t context_file_handle, context_file_number;
    struct gem_bo *next; /* in the device's list of shared or SVM objects, or in a free list of addresses */
};

/* The six calls that give an object also give the caller one reference to it. New memory is all zero. */
int gem_bo_create(struct gem_device *device, uint64_t size, enum gem_zone zone, struct gem_bo **bo,
                  struct error *error);
/* The same for a batch buffer. The CPU's reads of it may be slow. */
int gem_bo_create_batch(struct gem_device *device, uint64_t size, struct gem_bo **bo, struct error *error);
/* The same for a tiled surface. Where the GPU does not share the CPU's cache, an access flushes that. */
int gem_bo_create_for_tiles(struct gem_device *device, uint64_t size, struct gem_bo **bo,
                            struct error *error);
/* Makes an object of the application's memory (userptr), which must start on a page and outlive the
 * object. */
int gem_bo_wrap(struct gem_device *device, void *memory, uint64_t size, struct gem_bo **bo,
                struct error *error);
/* The same in shared virtual memory (SVM): the GPU's address is the CPU's. If `memory` is NULL, the object
 * gets memory of its own. */
int gem_bo_create_svm(struct gem_device *device, void *memory, uint64_t size, struct gem_bo **bo,
                      struct error *error);
/* Importing the same memory again gives the same object. The caller keeps its file descriptor. */
int gem_bo_import(struct gem_device *device, int dma_buf, struct gem_bo **bo, struct error *error);
/* Imports by a global name from DRM_IOCTL_GEM_FLINK. Only an authenticated file of the GPU's primary node can
 * look one up. `other_fd` is a file of the same GPU that may be one, or -1. */
int gem_bo_import_name(struct gem_device *device, uint32_t name, int other_fd, struct gem_bo **bo,
                       struct error *error);
/* The caller closes `*dma_buf`. */
int gem_bo_export(struct gem_bo *bo, int *dma_buf, struct error *error);

static inline struct gem_bo *gem_bo_ref(struct gem_bo *bo)
{
    atomic_fetch_add_explicit(&bo->references, 1, memory_order_relaxed);
    return bo;
}

/* The last reference closes the handle and frees the GPU address. Accepts NULL. */
void gem_bo_unref(struct gem_bo *bo);

/* Maps an object for the CPU, for as long as the object lives. On its own, this suits only objects that no
 * kernel touches, such as batch buffers: an engine on another processor may hold a newer copy of the
 * others. */
int gem_bo_map(struct gem_bo *bo, uint8_t **memory, struct error *error);

enum gem_access { GEM_ACCESS_READ = 1 << 0, GEM_ACCESS_WRITE = 1 << 1 };

/* Has the checker note which bytes of a new object get written. */
void gem_bo_mark_new(struct gem_bo *bo);

/* Every other access by the CPU lies between these two calls, for user memory too. `offset` and `size` give
 * the bytes that it touches, and `access` is a set of enum gem_access. `*memory` is the object's first byte,
 * whatever the offset. The first call waits for other drivers' work on a shared object, but the caller must
 * itself have waited for our own batches. */
int gem_bo_begin_access(struct gem_bo *bo, uint64_t offset, uint64_t size, unsigned access, uint8_t **memory,
                        struct error *error);
void gem_bo_end_access(struct gem_bo *bo, uint64_t offset, uint64_t size, unsigned access);
/* Copies bytes into the object, between those two calls. */
int gem_bo_write(struct gem_bo *bo, uint64_t offset, const void *bytes, uint64_t size, struct error *error);

/* Sleeps until no batch uses the object: gives -ETIME after `timeout_ns`, unless that is negative. */
int gem_bo_wait(struct gem_bo *bo, int64_t timeout_ns, struct error *error);
