/* The objects behind the handles of hal.h, for the files of src/hal.
 *
 * A batch is taken from the pool (batch_pool.c), written (build.c), submitted and waited for (submit.c), and
 * returned to the pool. Its commands form one or more parts: a part is a complete command sequence up to
 * MI_BATCH_BUFFER_END, and takes one execbuffer ioctl. Only a task with hints has more than one. */
#pragma once

#include "drm/exec.h"
#include "hal/hal.h"
#include "util/clock.h"

#include <pthread.h>
#include <stdio.h>

struct hal_code {
    struct gem_bo *bo;
    atomic_uint references; /* its creator's, and one for each use in a batch */
    /* The variants that a virtual GPU has compiled, as a set of hal_batch_kernel.variant_bit. */
    atomic_uint_fast64_t compiled_variants;
    /* A bit for each binding table index that a media block message of the kernel may name. */
    uint64_t block_bindings[HAL_MAX_BINDINGS / 64];
    bool follows_pointers; /* it has stateless messages */
    bool estimates_motion; /* it has messages to VME */
    char name[];
};

/* block_scan.c: sets `block_bindings` and the two members after it. */
void hal_find_block_bindings(struct hal_code *code, const struct gen_info *gen, const uint8_t *bytes,
                             size_t size);

#define HAL_TIMESTAMP_UNWRITTEN UINT64_MAX

/* What the GPU writes at a batch's start and end, in ticks of its clock. All begin as
 * HAL_TIMESTAMP_UNWRITTEN, so they also tell how far a batch got before a reset. */
struct hal_timestamps {
    _Atomic uint64_t start, end;
    _Atomic uint64_t part_ends[HAL_MAX_PARTS - 1]; /* of the parts before the last */
};

enum hal_batch_state {
    HAL_BATCH_BUILT,
    HAL_BATCH_IN_FLIGHT,
    HAL_BATCH_FINISHED,
    HAL_BATCH_FAILED,
    HAL_BATCH_LOST, /* it cannot be waited for and may yet run, so its memory is never used again */
};

struct hal_batch {
    struct hal *hal;
    struct hal_batch *previous, *next; /* links of the in-flight list; `next` also links the pool */

    /* These stay allocated while the batch is in the pool. The timestamps need an object of their own, since
     * i915 refuses a batch buffer that is flagged as written (i915_gem_execbuffer.c, "self-modifying batch
     * buffer"). */
    struct gem_bo *bo, *timestamps_bo;
    uint8_t *memory;                   /* the mapping of `bo`; builder.h shows its layout */
    struct hal_timestamps *timestamps; /* the mapping of `timestamps_bo` */
    struct gem_exec_list exec_list;

    uint32_t part_count, parts_submitted;
    uint32_t part_starts[HAL_MAX_PARTS]; /* byte offsets in `bo` */
    uint32_t kernel_count;
    struct hal_batch_kernel {
        struct hal_code *code; /* with a reference */
        /* One of 64 bits, chosen by a hash of the kernel's surface types, formats and tilings. If two
         * variants collide, the second is only compiled later: when it runs. */
        uint64_t variant_bit;
    } kernels[HAL_MAX_KERNELS];
    struct hal_power power; /* what the context must be set to */
    int sync_file;          /* our duplicate of the one that it waits for, or -1 */
    struct hal_copies staging_copies;

    /* Written under hal->lock once the batch is submitted. `state` comes last, and may be read without it. */
    _Atomic enum hal_batch_state state;
    struct hal_times times;
    struct error failure; /* the cause of the last two states */
};

struct hal {
    struct gem_device *device;
    const struct gem_info *info;
    struct hal_limits limits;
    FILE *dump; /* CM_DUMP_BATCH, or NULL */

    /* The pool's first batch, or NULL. A task that follows the end of another thus takes no lock for it. */
    _Atomic(struct hal_batch *) spare;

    /* Guards the members below. The lock of the gem_device may be taken under it. */
    pthread_mutex_t lock;
    uint32_t context;                  /* i915's id; a reset replaces it */
    atomic_uint resets;                /* counts recoveries; may be read without the lock */
    struct hal_power power;            /* what the context was last set to */
    struct hal_batch *oldest, *newest; /* the in-flight list, in the order of submission */
    struct hal_batch *pool;            /* released batches, for reuse */
    uint32_t pool_count;
    struct gem_bo *scratch;      /* the scratch space of all batches, or NULL */
    struct gem_exec_list marker; /* a batch that does nothing, for its fence; empty until it is needed */
    /* Both are NULL until a batch needs them; see staging.c. */
    struct gem_bo *staging_memory;
    struct hal_code *staging_code;

    /* One moment on both the GPU's clock and the host's (timestamps.c). `anchor_ns` is 0 until there is
     * one. */
    uint64_t anchor_ticks, anchor_ns;
};

/* Gives an empty batch with at least `bytes` of memory. Its exec list holds the batch's own two buffer
 * objects, and has room for `bo_count` more. */
int hal_batch_acquire(struct hal *hal, uint64_t bytes, uint32_t bo_count, struct hal_batch **batch,
                      struct error *error);
/* Sets the times of a batch that has just been found to have finished. Needs hal->lock. */
void hal_batch_find_times(struct hal_batch *batch, uint64_t now_ns);
/* Submits hal->marker, and gives a sync file for its end. Needs hal->lock. */
int hal_submit_marker(struct hal *hal, int *sync_file, struct error *error);
/* For a batch that has a sync file: false, with the cause, unless that was signalled without an error. */
bool hal_batch_check_sync_file(const struct hal_batch *batch, struct error *cause);
/* Frees a batch that is neither in flight nor in the pool. */
void hal_batch_free(struct hal_batch *batch);
