/* The device behind the handle of device.h, and the calls that the files of src/drm make on each other. */
#pragma once

#include "drm/bo.h"
#include "vgpu/vgpu.h"

#include <pthread.h>

/* Size class n is blocks of 2^n bytes. GPU addresses have 48 bits. */
enum { GEM_SIZE_CLASSES = 48 };

/* Ends the messages about a GPU that cannot be used. */
#define GEM_VIRTUAL_ADVICE "use the device \"virtual\" to run on the CPU"

/* The allocator of one zone of GPU addresses; see address.c. */
struct gem_address_zone {
    uint64_t start, next, end;                   /* those from `next` on have never been used */
    struct gem_bo *free_lists[GEM_SIZE_CLASSES]; /* the records of destroyed objects, each with its block */
};

struct gem_device {
    struct gem_info info;

    /* Either a render node, or a virtual GPU in this process. */
    int fd;       /* the render node, or -1 */
    void *module; /* libcmrt-vgpu.so, from dlopen() */
    const struct vgpu_ops *ops;
    struct vgpu_file *file; /* the virtual GPU's counterpart of `fd`, or NULL */

    bool has_llc;     /* the GPU shares the CPU's last-level cache, so their views of memory are coherent */
    bool is_discrete; /* it has memory of its own */
    bool reports_host_access; /* the virtual GPU wants to be told of the CPU's accesses to buffer objects */

    /* Guards the members below. It is also held while a handle is imported or closed, so that an import
     * cannot get a handle that another thread is about to close. */
    pthread_mutex_t lock;
    struct gem_address_zone zones[GEM_ZONE_COUNT];
    struct gem_bo *shared; /* the imported and exported objects; holds no references */
    struct gem_bo *svm;    /* the objects whose addresses the CPU has chosen; likewise */
    /* Once i915 has banned this file, the one that holds the context, and how many such there have been. Only
     * gem_context_replace() changes them, so the calls of exec.h read them without the lock. */
    struct gem_device *context_file;
    uint32_t context_file_number;
};

/* Opens a render node of i915, for the caller to close. For any other file, the error says what it is. */
int gem_node_open(const char *path, int *fd, struct error *error);
/* Fills in what the kernel driver says of its GPU, and sets up the address zones. -ENODEV if unsupported. */
int gem_probe(struct gem_device *device, struct error *error);

/* Opens the same GPU once more, with the same settings. The result serves only ioctls. */
int gem_device_reopen(const struct gem_device *device, struct gem_device **file, struct error *error);
/* Makes `file` the context file, and closes the one before. */
void gem_context_file_replace(struct gem_device *device, struct gem_device *file);
/* The object's handle in the context file, which the device must have. */
int gem_context_file_handle(struct gem_bo *bo, uint32_t *handle, struct error *error);
/* Closes that handle, if there is one. Needs the device's lock. */
void gem_context_file_close_handle(const struct gem_bo *bo);

/* gem_ioctl() without a message. */
int gem_ioctl_quiet(struct gem_device *device, unsigned long request, void *argument);
/* mmap() and munmap() of the device. `offset` comes from DRM_IOCTL_I915_GEM_MMAP_OFFSET. */
int gem_map(struct gem_device *device, void **address, size_t size, uint64_t offset);
void gem_unmap(struct gem_device *device, void *address, size_t size);

/* foreign.c: the CPU's access to a dma-buf of another driver. The first maps it, unless that has been done,
 * and the second ends the mapping. The third brackets each access, with `access` a set of enum gem_access. */
int gem_foreign_map(struct gem_bo *bo, struct error *error);
void gem_foreign_unmap(struct gem_bo *bo);
enum gem_access_phase { GEM_ACCESS_BEGINS, GEM_ACCESS_ENDS };
int gem_foreign_sync(struct gem_bo *bo, enum gem_access_phase phase, unsigned access, struct error *error);
/* Makes the GPU see what the CPU's caches hold of an object, where it does not anyway. */
int gem_make_coherent(struct gem_device *device, uint32_t handle, struct error *error);

/* Allocates a struct gem_bo together with its GPU address. Only its device, address and size are set. This
 * and gem_address_free(), which takes both back, need the device's lock. */
int gem_address_alloc(struct gem_device *device, enum gem_zone zone, uint64_t size, struct gem_bo **bo,
                      struct error *error);
/* The same at a given address, for an SVM object. */
int gem_address_claim(struct gem_device *device, uint64_t address, uint64_t size, struct gem_bo **bo,
                      struct error *error);
void gem_address_free(struct gem_bo *bo);
/* When the device opens and closes. `space_bytes` is the size of a context's address space. */
void gem_address_init(struct gem_device *device, uint64_t space_bytes);
void gem_address_finish(struct gem_device *device);
