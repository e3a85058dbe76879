/* How the workers divide a schedule among themselves. Each one repeatedly claims a chunk from a shared
 * counter, as in OpenMP's dynamic scheduling. A chunk is always the earliest groups that are left, so
 * whatever a thread waits for, through the scoreboard or by polling, is already running and no deadlock can
 * arise. worker_pool.h provides the workers. */
#pragma once

#include "vgpu/cs/host_threads.h"
#include "vgpu/cs/schedule.h"

/* A dispatch that is ready to run on the host. */
struct cs_job {
    const struct vgpu_engine *engine;
    const struct vgpu_kernel *kernel;
    const struct vgpu_dispatch *dispatch;
    const struct cs_schedule *schedule;
    atomic_uint *stop;
    unsigned workers;
    uint32_t worker_id_step; /* added to r0.5 from one worker to the next */
};

/* What the workers of one job share. */
struct cs_sharing {
    struct cs_job job;
    struct cs_signal *row_progress; /* CS_ORDER_ROWS: `workers` + 1 counters; see run_row() */
    pthread_mutex_t failure_lock;
    struct cs_failure failure;
    _Alignas(CS_CACHE_LINE) _Atomic uint64_t next; /* the first group that nobody has claimed */
    struct cs_signal finished;                     /* CS_ORDER_WAVES: how many groups have ended */
};

void cs_sharing_begin(struct cs_sharing *sharing, const struct cs_job *job);
/* Claims and runs chunks until none is left, and returns how many groups it claimed. Each worker passes a
 * different index below the job's `workers`. */
uint64_t cs_sharing_work(struct cs_sharing *sharing, unsigned worker_index, struct vgpu_worker *worker);
