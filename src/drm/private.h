/* What the files of src/drm share. */
#pragma once

#include "drm/bo.h"
#include "vgpu/vgpu.h"

#include <pthread.h>

enum { GEM_SIZE_CLASSES = 48 };

#define GEM_VIRTUAL_ADVICE "use the device \"virtual\" to run on the CPU"

/* GPU addresses come in blocks of a power of two. A block that is given back waits for the next of its size.
 */
struct gem_address_zone {
    uint64_t next, end;
    struct gem_bo *unused[GEM_SIZE_CLASSES];
};

struct gem_device {
    struct gem_info info;

    /* Either a render node, or a virtual GPU in this process. */
    int fd;
    void *module;
    const struct vgpu_ops *ops;
    struct vgpu_file *file;

    bool shares_cache; /* with the CPU */
    bool is_discrete;
    bool reports_host_access;

    pthread_mutex_t lock; /* for the rest, and for the life of a shared object's handle */
    struct gem_address_zone zones[GEM_ZONE_COUNT];
    struct gem_bo *shared;
};

/* Opens a render node of i915, and says what the file is when it is none. */
int gem_node_open(const char *path, int *fd, struct error *error);
/* Asks the kernel driver which GPU it drives and what it offers. */
int gem_probe(struct gem_device *device, struct error *error);

/* gem_ioctl() without a message. */
int gem_call(struct gem_device *device, unsigned long request, void *argument);
int gem_map(struct gem_device *device, void **address, size_t size, uint64_t offset);
void gem_unmap(struct gem_device *device, void *address, size_t size);

/* Gives an object's record, with only its address and size set. These need the lock. */
int gem_address_take(struct gem_device *device, enum gem_zone zone, uint64_t size, struct gem_bo **bo,
                     struct error *error);
void gem_address_give_back(struct gem_bo *bo);
void gem_address_init(struct gem_device *device, uint64_t space_bytes);
void gem_address_finish(struct gem_device *device);
