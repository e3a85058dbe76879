/* The kernel driver's side of the virtual GPU. One lock guards all of it, and every function here expects
 * that lock unless it says otherwise. Those that return int give 0 or, through `refuse`, a negative errno. */
#pragma once

#include "gen/tiling.h"
#include "vgpu/cs/streamer.h"
#include "vgpu/i915/handles.h"

#include <errno.h>
#include <sys/types.h>

enum {
    I915_PAGE_BYTES = 4096,
    I915_ADDRESS_BITS = 48,
    I915_MAX_ENGINE_MAP = I915_EXEC_RING_MASK + 1,
    I915_MAX_ENGINE_KINDS = 4
};

struct i915_object {
    struct i915_gpu *gpu;
    unsigned references, mappings; /* each mapping holds a reference */
    uint8_t *memory;
    uint64_t size_bytes;
    uint64_t mapped_bytes; /* by us: 0 for user memory */
    bool is_user_memory, is_read_only, is_probed;

    /* Once shared, the memory is that of a file, and the object is in the GPU's list. */
    int fd;
    dev_t device;
    ino_t inode;
    struct i915_object *next_shared;
    uint32_t global_name;

    uint32_t tiling, stride, caching;
    struct i915_object *aperture; /* its rows without the tiling, once they were asked for */
    bool is_in_aperture;
    struct i915_name *names;

    struct cs_mirror *mirror; /* once an offloading engine has heard of it */
    bool was_mapped;
    bool is_unannounced; /* the host reaches it without HOST_ACCESS */

    uint64_t last_use, last_write; /* numbers of requests */
    uint64_t address;              /* where it lay last; 0 for nowhere */
    uint64_t last_execbuffer;      /* the execbuffer that listed it last */
    struct i915_use *use;          /* during that execbuffer */
};

struct i915_context {
    struct vgpu_file *file;
    unsigned references;
    bool is_banned;
    uint64_t parameters[I915_CONTEXT_PARAM_PERSISTENCE + 1]; /* those that are plain numbers */
    struct drm_i915_gem_context_param_sseu sseu;
    bool has_engine_map;
    uint32_t engine_count;
    struct i915_engine_class_instance engine_map[I915_MAX_ENGINE_MAP];
    uint32_t resets;
    struct vgpu_last_fault last_fault;
    struct cs_context hardware;
};

/* An engine of the virtual GPU, as opposed to the hardware's engines above. */
struct i915_executor {
    pthread_mutex_t lock; /* held for a batch; never taken under the GPU's lock */
    struct vgpu_engine *engine;
};

struct i915_use {
    struct i915_object *object;
    uint64_t address, size_bytes, alignment, limit;
    uint32_t index; /* in the caller's list */
    bool is_pinned, is_written;
};

/* A submission. It keeps the addresses that it was given, so no later one has to wait for a place. */
struct i915_request {
    struct cs_batch batch;
    struct i915_gpu *gpu;
    struct i915_request *_Atomic next; /* the streamer looks at it without the lock */
    struct i915_context *context;
    struct i915_executor *executor;
    bool hangs;            /* by injection */
    struct i915_use *uses; /* one for each range, in the same order */
    struct unit_range *ranges;
    struct cs_mirror **mirrors;
    size_t use_capacity, range_capacity, mirror_capacity;
};

/* Requests run one at a time in the order of their submission, which satisfies every fence. They count
 * from 1. */
struct i915_ring {
    struct cs_status status;
    struct cs_signal doorbell, progress;
    _Atomic uint64_t completed;
    uint64_t submitted;
    struct i915_request *first, *last, *spares; /* the first one is running */
    unsigned spare_count;
    struct cs *cs; /* NULL until the thread has started */
    pthread_t thread;
    bool closing;
};

struct i915_gpu {
    struct i915_ring ring;
    pthread_mutex_t lock;
    const struct gen_info *gen;
    unsigned files, forks;
    /* The second of each kind compiles ahead while the first is running a batch. */
    struct i915_executor executors[I915_MAX_ENGINE_KINDS][2];

    struct i915_object *shared;
    struct handles global_names;
    /* A tsearch() tree of objects. The node asks about every munmap() of the process, ours too, so the tree
     * and the objects' counts of mappings have a lock of their own. */
    void *mapped;
    pthread_mutex_t map_lock;
    uint64_t execbuffer_count, free_address;
    struct vgpu_counters counters;
    struct cs_traffic traffic;
    struct vgpu_inject inject;
};

struct vgpu_file {
    struct i915_gpu *gpu;
    struct handles objects, contexts, address_spaces, syncs;
    struct i915_context *default_context;
    struct vgpu_setup setup;
    struct i915_executor *executors; /* NULL until it is set up */
    uint64_t last_request;
};

/* ioctl.c */
struct error *i915_error(void); /* this thread's */
#define errno_with_message(code, ...) error_code(i915_error(), -(code), __VA_ARGS__)
#define errno_no_memory() errno_with_message(ENOMEM, "the virtual GPU is out of memory")
#define errno_after_fork() \
    errno_with_message(ENODEV, "a virtual GPU does not survive fork(): open a new one in the child")
int i915_ioctl(struct vgpu_file *file, unsigned long request, void *argument); /* takes the lock itself */
/* Whether this call is one that VGPU_IOCTL_INJECT asked for, with an error or with a reset. */
bool i915_injection_due(struct i915_gpu *gpu, unsigned long request, bool with_error);
/* Walks a chain of i915_user_extension. */
int i915_apply_extensions(uint64_t chain, int (*apply)(void *target, const struct i915_user_extension *),
                          void *target);

static inline void *user_pointer(uint64_t value)
{
    return (void *)(uintptr_t)value;
}

/* gpu.c */
bool i915_is_inherited(const struct i915_gpu *gpu); /* through fork(); needs no lock */

/* object.c */
int i915_object_create(struct i915_gpu *gpu, uint64_t size, struct i915_object **object);
int i915_object_wrap(struct i915_gpu *gpu, void *memory, uint64_t size, struct i915_object **object);
void i915_object_release(void *object);
/* Takes over the reference, also on failure. */
int i915_object_add_handle(struct vgpu_file *file, struct i915_object *object, uint32_t *handle);
int i915_object_find(struct vgpu_file *file, uint64_t handle, struct i915_object **object);
int i915_object_probe(struct i915_object *object);

/* share.c: moves the memory into a file. May let go of the lock, so the caller must hold a reference. */
int i915_object_share(struct i915_object *object);
void i915_object_unshare(struct i915_object *object);

/* aperture.c */
void i915_aperture_enter(struct i915_object *object);
void i915_aperture_leave(struct i915_object *object);

static inline enum gen_tiling i915_tiling(uint32_t mode)
{
    return mode == I915_TILING_X ? GEN_TILING_X : mode == I915_TILING_Y ? GEN_TILING_Y : GEN_TILING_LINEAR;
}

/* map.c */
int i915_map(struct vgpu_file *file, void **address, size_t size, uint64_t offset);
/* These two take the lock themselves. */
int i915_unmap(struct i915_gpu *gpu, void *address);
void i915_unmap_all(struct i915_gpu *gpu);

/* mirror.c */
int i915_mirror_uses(struct vgpu_file *file, struct i915_request *request);
/* These two may let go of the lock. The second needs a reference, unless the object is idle. */
int i915_mirror_access(struct vgpu_file *file, struct i915_object *object,
                       const struct vgpu_host_access *access);
int i915_mirror_stop_announcing(struct i915_object *object);

/* names.c: the first two are the batch's callbacks, and take the lock themselves. */
void i915_name_code(const struct cs_batch *batch, uint32_t range, uint64_t offset, int binding,
                    char name[static VGPU_KERNEL_NAME_BYTES]);
void i915_name_line(const struct cs_batch *batch, uint32_t range, uint64_t offset, uint32_t instruction,
                    char *out, size_t size);
void i915_names_free(struct i915_object *object);

/* context.c */
struct i915_context *i915_context_create(struct vgpu_file *file);
void i915_context_release(void *context);
int i915_context_find(struct vgpu_file *file, uint32_t id, struct i915_context **context);

/* query.c */
bool i915_has_engine(struct i915_engine_class_instance engine);

/* setup.c */
int i915_setup_by_default(struct vgpu_file *file);
int i915_executor_start(struct vgpu_file *file, struct i915_executor *executor);

/* place.c: gives each use an address, sorts them by it and points their objects at them. */
int i915_assign_addresses(struct i915_gpu *gpu, struct i915_use *uses, uint32_t count);
/* Applies the relocations of a listed object. -EAGAIN, with no message, if they must wait until it is idle.
 */
int i915_relocate(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                  const struct i915_use *use);

static inline uint64_t canonical_address(uint64_t address)
{
    return (uint64_t)((int64_t)(address << (64 - I915_ADDRESS_BITS)) >> (64 - I915_ADDRESS_BITS));
}

/* sync.c: the fence array of an execbuffer. */
int i915_fences_check(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec);
void i915_fences_signal(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                        uint64_t request);

/* ring.c */
struct i915_request *i915_request_take(struct i915_gpu *gpu, uint32_t uses);
void i915_request_release(struct i915_request *request);
int i915_ring_start(struct i915_gpu *gpu);
const struct cs_batch *i915_ring_next_batch(const struct cs_batch *batch); /* needs no lock */
/* Returns the request's number. The doorbell is rung once the lock is free. */
uint64_t i915_ring_add(struct i915_request *request);
/* These two let go of the lock meanwhile. The deadline may be CLOCK_NEVER; false when it has passed. */
bool i915_ring_wait(struct i915_gpu *gpu, uint64_t request, uint64_t deadline_ns);
bool i915_ring_wait_progress(struct i915_gpu *gpu, unsigned seen, uint64_t deadline_ns);
/* Drops the unfinished work of a context, or with NULL of all contexts of the file. */
void i915_ring_cancel(struct vgpu_file *file, const struct i915_context *context);
void i915_ring_end(struct i915_gpu *gpu); /* without the lock */
