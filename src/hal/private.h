/* The HAL's objects. */
#pragma once

#include "drm/exec.h"
#include "hal/hal.h"
#include "util/clock.h"

#include <pthread.h>
#include <stdio.h>

struct hal_code {
    struct gem_bo *bo;
    atomic_uint references;
    atomic_uint_fast64_t compiled; /* a bit for each hash of surface kinds that it has been compiled with */
    char name[];
};

#define HAL_UNWRITTEN UINT64_MAX

/* The timestamps that a batch writes. */
struct hal_stamps {
    _Atomic uint64_t start, end;
};

enum hal_batch_state { HAL_BATCH_BUILT, HAL_BATCH_IN_FLIGHT, HAL_BATCH_FINISHED, HAL_BATCH_FAILED };

struct hal_batch {
    struct hal *hal;
    struct hal_batch *previous, *next; /* in flight; `next` also among the unused */

    /* These are kept from task to task. The GPU may not write to the object that holds its commands. */
    struct gem_bo *bo, *stamps_bo;
    uint8_t *memory;
    struct hal_stamps *stamps;
    struct gem_list list;

    uint32_t part_count, parts_sent, part_starts[HAL_MAX_PARTS];
    uint32_t kernel_count;
    struct hal_batch_kernel {
        struct hal_code *code;
        uint64_t compiled_bit;
    } kernels[HAL_MAX_KERNELS];
    struct hal_power power;

    _Atomic enum hal_batch_state state;
    uint64_t submit_ns, seen_ns;
    struct error failure;
};

struct hal {
    struct gem_device *device;
    const struct gem_info *info;
    struct hal_limits limits;
    FILE *dump;

    pthread_mutex_t lock; /* for the rest */
    uint32_t context;
    atomic_uint resets;
    struct hal_power power; /* of the context */
    struct hal_batch *oldest, *newest;
    struct hal_batch *unused;
    uint32_t unused_count;
    struct gem_bo *scratch;

    /* One moment on the GPU's clock and on the host's; 0 ns before the first. */
    uint64_t anchor_ticks, anchor_ns;
};

/* An empty batch with at least `bytes` of memory, whose list has room for `objects` more. */
int hal_batch_take(struct hal *hal, uint64_t bytes, uint32_t objects, struct hal_batch **batch,
                   struct error *error);
void hal_batch_free(struct hal_batch *batch);
