/* The kernel driver's side of the virtual GPU: the structures of an i915 that lives in the caller's process.
 * It implements i915's uAPI (i915_drm.h) closely enough for libcmrt and for Intel's own drivers.
 *
 *   gpu.c, ioctl.c, settings.c, query.c   opening a GPU, dispatching ioctls, and describing the GPU
 *   object.c, gem.c, mmap.c, aperture.c   buffer objects (GEM) and the host's access to them
 *   prime.c, coherency.c                  objects shared with other processes, or with another device
 *   context.c, syncobj.c, sync_file.c     contexts, and the two forms of explicit fences
 *   ban.c                                 what becomes of a context and a file that hang the GPU
 *   execbuffer.c, relocation.c            from a submission to a request (request.c)
 *   ring.c, wait.c                        running requests on the command streamer, and waiting for them
 *
 * Files that comments cite without an owner, such as i915_gem_execbuffer.c, are those of Linux's driver.
 *
 * `i915_gpu.lock` guards everything here, and every function expects it to be held unless it says otherwise.
 * Functions that return int give 0 or a negative errno, and explain a failure in i915_error(). */
#pragma once

#include "gen/tiling.h"
#include "vgpu/cs/streamer.h"
#include "vgpu/i915/handles.h"

#include <errno.h>
#include <string.h>
#include <sys/types.h>

enum {
    I915_PAGE_BYTES = 4096,
    I915_ADDRESS_BITS = 48,
    I915_MAX_ENGINE_MAP = I915_EXEC_RING_MASK + 1, /* an execbuffer's flags index the engine map */
    I915_MAX_ENGINE_KINDS = 5,                     /* the rows of `engines` in settings.c */
    /* How long a waiter and the ring's thread spin before they sleep, to keep the round trip of a small task
     * short. It is longer than a wake-up takes, or each side would always find the other asleep. */
    I915_SPIN_NS = 100 * NS_PER_US,
};

/* A GEM buffer object. Handles, mappings and unfinished requests each hold a reference. */
struct i915_object {
    struct i915_gpu *gpu;
    unsigned references;
    unsigned mappings; /* guarded by the GPU's `map_lock` */
    uint8_t *memory;
    uint64_t size_bytes;
    uint64_t mapped_bytes; /* how much to munmap() in the end; 0 for user memory */
    bool is_user_memory, is_read_only;
    bool is_foreign; /* another driver's dma-buf */
    bool is_probed;  /* user memory: its access rights have been checked */

    /* Once the object is shared, its memory is a mapping of this file, and it is in the GPU's `shared` list.
     * Until then `fd` is -1. */
    int fd;
    dev_t device;
    ino_t inode;
    struct i915_object *next_shared;
    uint32_t global_name; /* from GEM_FLINK, or 0 */

    uint32_t tiling, stride, caching;
    struct i915_object *aperture; /* the linear copy behind GTT mappings, or NULL; see aperture.c */
    bool is_in_aperture;          /* that copy is the current one */
    struct i915_name *names;      /* of the kernels in it; see debug_names.c */

    /* For an offloading engine; see coherency.c. */
    struct cs_device_copy *device_copy; /* NULL until it is needed */
    bool was_mapped, has_user_span;
    uint8_t *written_bytes; /* NULL, or after VGPU_ACCESS_NEW a flag for each byte */
    bool is_unannounced;    /* the host may reach it without VGPU_IOCTL_HOST_ACCESS */

    uint64_t last_use, last_write; /* the latest requests that use and that write it, by number */
    uint64_t address;              /* its GPU address in the latest submission; 0 for none */
    uint64_t last_execbuffer;      /* the GPU's `execbuffer_count` when it was last listed */
    struct i915_use *use;          /* its entry in that list; valid only during that call */
};

/* A GEM context. Its handle and its unfinished requests each hold a reference. */
struct i915_context {
    struct vgpu_file *file;
    unsigned references;
    bool is_banned; /* its queued requests are dropped, and new ones fail with EIO */
    uint64_t parameters[I915_CONTEXT_PARAM_PERSISTENCE + 1]; /* by I915_CONTEXT_PARAM_*, scalars only */
    struct drm_i915_gem_context_param_sseu sseu;             /* the enabled slices, subslices and EUs */
    bool has_engine_map;
    uint32_t engine_count;
    struct i915_engine_class_instance engine_map[I915_MAX_ENGINE_MAP];
    uint32_t resets;
    uint64_t hang_ns[2]; /* when it last hung, the older time first; 0 for never */
    struct vgpu_last_fault last_fault;
    struct cs_context hardware;
};

/* What runs kernels (see engine.h), with its lock. The other name avoids confusion with i915's engines, which
 * are the GPU's command streamers. */
struct i915_executor {
    pthread_mutex_t lock;       /* held for a whole batch; never waited for under the GPU's lock */
    struct vgpu_engine *engine; /* NULL until it is first needed */
};

/* One entry of an execbuffer's list: an object, and where it lies for this request. */
struct i915_use {
    struct i915_object *object;
    uint64_t address;
    uint64_t size_bytes; /* with any padding that was asked for */
    uint64_t alignment;
    uint64_t limit; /* it must end at or below this address */
    uint32_t index; /* in the caller's list */
    bool is_pinned; /* softpin: the caller chose the address */
    bool is_written;
    /* For i915's implicit fences: the caller itself has said that the object is written, or has asked not to
     * wait for its other users (EXEC_OBJECT_ASYNC). */
    bool declares_write, is_async;
};

/* A submitted batch. It has its own copy of its objects' addresses, so a later submission can move an object
 * without waiting for it. */
struct i915_request {
    struct cs_batch batch; /* first, so that the batch's callbacks can cast it back */
    struct i915_gpu *gpu;
    struct i915_request *_Atomic next; /* the streamer looks at it without the lock */
    uint64_t number;
    struct i915_context *context;
    struct i915_executor *executor;
    bool hangs;            /* VGPU_IOCTL_INJECT asked for a reset in its place */
    bool is_cancelled;     /* with `hangs`: or for nothing at all */
    struct i915_use *uses; /* one for each range, in the same order */
    struct unit_range *ranges;
    struct cs_device_copy **device_copies;
    size_t use_capacity, range_capacity, device_copy_capacity;

    uint64_t *awaited; /* the numbers of the requests that it waits for through sync objects */
    size_t awaited_count, awaited_capacity;
    int in_fence;               /* a sync file that it has yet to wait for, or -1 */
    uint64_t in_fence_since_ns; /* when that first held it back, or 0 */
    int out_fence;              /* what signals its own sync file, or -1 */
};

/* The queue of unfinished requests. They are numbered from 1 in the order of submission. */
struct i915_ring {
    struct cs_status status;
    struct cs_signal doorbell;  /* wakes the ring's thread */
    struct cs_signal progress;  /* wakes waiters: a request has ended or a sync object has changed */
    _Atomic uint64_t completed; /* all requests up to this number have ended */
    atomic_bool has_gaps;       /* so have some later ones */
    uint64_t submitted, highest_ended;
    struct i915_request *first, *last;
    struct i915_request *running; /* or NULL */
    bool is_overtaking;           /* that is not the first; only the ring's thread uses this */
    struct i915_request *spares;  /* finished ones, kept so that a submission need not allocate */
    unsigned spare_count;
    struct cs *cs; /* NULL until the thread has started */
    pthread_t thread;
    bool closing;
};

struct i915_gpu {
    struct i915_ring ring;
    pthread_mutex_t lock;
    const struct gen_info *gen;
    unsigned files; /* how many are open */
    unsigned forks; /* see i915_is_inherited() */
    /* A pair for each kind of engine. The second precompiles while the first is busy with a batch. */
    struct i915_executor executors[I915_MAX_ENGINE_KINDS][2];

    struct i915_object *shared; /* the list of objects that have a file */
    struct handles global_names;
    struct i915_merged_fence *merged_fences; /* see sync_file.c */
    /* A tsearch() tree of the mapped objects, by host address. The node asks about every munmap() of the
     * process, even those made here under `lock`, so the tree has a lock of its own. */
    void *mapped;
    pthread_mutex_t map_lock;
    void *user_spans; /* a tsearch() tree of the user memory of announced objects; see coherency.c */
    uint64_t execbuffer_count;
    uint64_t free_address; /* where the search for a free GPU address starts */
    struct vgpu_counters counters;
    struct cs_traffic traffic;
    struct vgpu_inject inject;
    struct report *report;
    struct observer *observer;      /* NULL without CM_WATCH and CM_PROFILE */
    struct i915_code_name *by_code; /* see code_names.c */
    struct timeline *timeline;      /* NULL unless another driver is traced */
};

/* One open of the device, with its own name spaces of handles. */
struct vgpu_file {
    struct i915_gpu *gpu;
    struct handles objects, contexts, address_spaces, syncs;
    struct i915_context *default_context;
    struct vgpu_setup setup;
    struct i915_executor *executors; /* the pair that `setup` chose; NULL until then */
    uint64_t last_request;
    uint32_t ban_score; /* see ban.c */
    uint64_t hang_ns;   /* when one of its contexts last hung, or 0 */
};

/* ioctl.c */
struct error *i915_error(void); /* the calling thread's last error */
#define errno_with_message(code, ...) error_code(i915_error(), -(code), __VA_ARGS__)
#define errno_no_memory() errno_with_message(ENOMEM, "the virtual GPU is out of memory")
#define errno_reserved() errno_with_message(EINVAL, "an unknown flag or a reserved field is set")
#define errno_after_fork() \
    errno_with_message(ENODEV, "a virtual GPU does not survive fork(): open a new one in the child")
int i915_ioctl(struct vgpu_file *file, unsigned long request, void *argument); /* takes the lock itself */
/* Whether this call is one that VGPU_IOCTL_INJECT asked for, with an error or with a reset. */
bool i915_injection_due(struct i915_gpu *gpu, unsigned long request, bool with_error);
/* Calls `apply` for each link of a chain of i915_user_extension, until one fails. */
int i915_apply_extensions(uint64_t chain, int (*apply)(void *target, const struct i915_user_extension *),
                          void *target);

/* For a call of libc that has failed. */
static inline int errno_from_libc(const char *what)
{
    int cause = errno;
    return errno_with_message(cause > 0 ? cause : EIO, "cannot %s: %s", what, strerror(cause));
}

static inline void *user_pointer(uint64_t value)
{
    return (void *)(uintptr_t)value;
}

/* gpu.c */
bool i915_is_inherited(const struct i915_gpu *gpu); /* through fork(); needs no lock */

/* object.c. The first two give the caller one reference. The second takes memory that already exists. */
int i915_object_create(struct i915_gpu *gpu, uint64_t size, struct i915_object **object);
int i915_object_wrap(struct i915_gpu *gpu, void *memory, uint64_t size, struct i915_object **object);
void i915_object_release(void *object);
/* Takes over the caller's reference, also on failure. */
int i915_object_add_handle(struct vgpu_file *file, struct i915_object *object, uint32_t *handle);
/* Adds no reference, so the object is valid only while the lock is held. */
int i915_object_find(struct vgpu_file *file, uint64_t handle, struct i915_object **object);
/* Checks that the pages of user memory are still mapped. */
int i915_object_probe(struct i915_object *object);

/* prime.c. Moves the memory into a file. May release the lock, so the caller must hold a reference. */
int i915_object_share(struct i915_object *object);
void i915_object_unshare(struct i915_object *object);

/* aperture.c. The first makes the linear copy current, and the second the object's own memory. */
void i915_aperture_enter(struct i915_object *object);
void i915_aperture_leave(struct i915_object *object);

static inline enum gen_tiling i915_tiling(uint32_t mode)
{
    return mode == I915_TILING_X ? GEN_TILING_X : mode == I915_TILING_Y ? GEN_TILING_Y : GEN_TILING_LINEAR;
}

/* mmap.c */
int i915_map(struct vgpu_file *file, void **address, size_t size, uint64_t offset);
/* These two take the lock themselves. */
int i915_unmap(struct i915_gpu *gpu, void *address);
void i915_unmap_all(struct i915_gpu *gpu);
/* A new reference to any mapped object that has some of this memory, or NULL. Needs the lock. */
struct i915_object *i915_find_mapped(struct i915_gpu *gpu, uint8_t *memory, uint64_t size);

/* coherency.c. Gives the request its objects' device copies, and decides whether it allows run-ahead. */
int i915_attach_device_copies(struct vgpu_file *file, struct i915_request *request);
/* These two may release the lock. The second needs a reference, unless the object is idle. */
int i915_device_copy_access(struct vgpu_file *file, struct i915_object *object,
                            const struct vgpu_host_access *access);
int i915_device_copy_stop_announcing(struct i915_object *object);
/* For a new object, before it gets a handle. Objects that share memory each have a device copy, and so must
 * meet in the host's memory after every dispatch. This may release the lock too. */
int i915_note_user_memory(struct vgpu_file *file, struct i915_object *object);
void i915_forget_user_memory(struct i915_object *object); /* takes any object */

/* debug_names.c. The first is the batch's callback, and takes the lock itself. */
struct kernel_names *i915_find_names(const struct cs_batch *batch, uint32_t range, uint64_t offset);
void i915_names_free(struct i915_object *object);

/* code_names.c. What is found holds no reference, and lasts as long as the lock is held. */
int i915_code_name_add(struct i915_gpu *gpu, const struct vgpu_name *given);
struct kernel_names *i915_code_name_find(const struct i915_gpu *gpu, const struct unit_range *range,
                                         uint64_t offset);
void i915_code_names_free(struct i915_gpu *gpu);

/* context.c */
struct i915_context *i915_context_create(struct vgpu_file *file);
void i915_context_release(void *context);
int i915_context_find(struct vgpu_file *file, uint32_t id, struct i915_context **context);

/* ban.c. The first is called for each reset that the context caused. */
void i915_ban_judge(struct i915_context *context, enum vgpu_reset_kind kind);
bool i915_file_is_banned(const struct vgpu_file *file);

/* query.c */
bool i915_has_engine(struct i915_engine_class_instance engine);

/* settings.c */
int i915_setup_by_default(struct vgpu_file *file);
int i915_executor_start(struct vgpu_file *file, struct i915_executor *executor);

/* relocation.c. Gives each use an address, sorts the uses by it, and sets each object's `use`. */
int i915_assign_addresses(struct i915_gpu *gpu, struct i915_use *uses, uint32_t count);
/* Applies a listed object's relocations. -EAGAIN, with no message, if the object had to be waited for, which
 * releases the lock. */
int i915_relocate(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                  const struct i915_use *use);

/* The uAPI passes GPU addresses in canonical form: with bit 47 copied into all higher bits. */
static inline uint64_t canonical_address(uint64_t address)
{
    return (uint64_t)((int64_t)(address << (64 - I915_ADDRESS_BITS)) >> (64 - I915_ADDRESS_BITS));
}

/* syncobj.c. The fence array of an execbuffer. The first checks it, and notes what the request waits for. */
int i915_fences_await(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                      struct i915_request *request);
void i915_fences_signal(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                        uint64_t request);

/* sync_file.c. Makes a pending sync file, and the descriptor that signals it. */
int i915_sync_file_create(int *fd, int *sender);
/* Closes `sender`. `error` is 0 or a negative errno. */
void i915_sync_file_signal(int sender, int error);
/* Checks that the caller's descriptor is a sync file, and duplicates it. */
int i915_sync_file_keep(int fd, int *copy);
bool i915_sync_file_is_signalled(int fd);
/* Signals the merged sync files whose parts have been signalled. */
void i915_merged_fences_update(struct i915_gpu *gpu);
void i915_merged_fences_free(struct i915_gpu *gpu);

/* request.c. Returns a request with room for this many uses, or NULL when out of memory. */
struct i915_request *i915_request_take(struct i915_gpu *gpu, uint32_t uses);
void i915_request_release(struct i915_request *request);
void i915_requests_free(struct i915_ring *ring);

/* ring.c */
int i915_ring_start(struct i915_gpu *gpu);
const struct cs_batch *i915_ring_next_batch(const struct cs_batch *batch); /* needs no lock */
/* Queues the request and returns its number. i915_ioctl() wakes the ring's thread after it has unlocked. */
uint64_t i915_ring_add(struct i915_request *request);
/* Drops the unfinished work of a context, or with NULL of all contexts of the file. */
void i915_ring_cancel(struct vgpu_file *file, const struct i915_context *context);
void i915_ring_end(struct i915_gpu *gpu); /* without the lock */

/* wait.c */
enum i915_usage { I915_ANY_USE, I915_WRITE };
bool i915_request_has_ended(const struct i915_gpu *gpu, uint64_t number);
bool i915_object_is_busy(const struct i915_object *object, enum i915_usage usage);
/* These release the lock while they wait, and wait only for what was submitted before the call. A deadline
 * may be CLOCK_NEVER; false when it has passed. */
void i915_request_wait(struct i915_gpu *gpu, uint64_t number);
bool i915_object_wait(const struct i915_object *object, enum i915_usage usage, uint64_t deadline_ns);
/* For any use. The deadline moves back by the time that batches spend compiling meanwhile. */
bool i915_object_wait_past_compiles(const struct i915_object *object, uint64_t *deadline_ns);
void i915_file_wait(struct vgpu_file *file);
bool i915_ring_wait_progress(struct i915_gpu *gpu, unsigned seen, uint64_t deadline_ns);

/* gem.c, for struct cs_batch. */
uint8_t *i915_written_bytes(const struct cs_batch *batch, uint32_t range);
