/* How the workers share out a schedule. They always take the earliest groups that are left, so whatever one
 * of them waits for, by the scoreboard or by polling, is already running. */
#pragma once

#include "vgpu/cs/host_threads.h"
#include "vgpu/cs/schedule.h"

struct cs_job {
    const struct vgpu_engine *engine;
    const struct vgpu_kernel *kernel;
    const struct vgpu_dispatch *dispatch;
    const struct cs_schedule *schedule;
    atomic_uint *stop;
    unsigned workers;
    uint32_t worker_id_step; /* added to r0.5 from one worker to the next */
};

struct cs_sharing {
    struct cs_job job;
    struct cs_signal *row_progress; /* `workers` + 1 of them, taken in turn by the rows */
    pthread_mutex_t failure_lock;
    struct cs_failure failure;
    _Alignas(CS_CACHE_LINE) _Atomic uint64_t next; /* group */
    struct cs_signal finished;                     /* groups, counted for waves only */
};

void cs_sharing_begin(struct cs_sharing *sharing, const struct cs_job *job);
/* Works as number `seat` until nothing is left to take. Returns how many groups it took. */
uint64_t cs_sharing_work(struct cs_sharing *sharing, unsigned worker_index, struct vgpu_worker *worker);
