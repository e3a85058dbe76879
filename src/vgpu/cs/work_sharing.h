/* How the workers divide a schedule among themselves. Each one repeatedly claims a chunk from a shared
 * counter, as in OpenMP's dynamic scheduling. A chunk is always the earliest groups that are left, so an
 * earlier group that a thread waits for, through the scoreboard or by polling, is already running.
 * group_runner.h runs the chunks, and handles waits for later groups. worker_pool.h provides the workers. */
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
    uint32_t worker_id_step;  /* added to r0.5 from one worker to the next */
    unsigned resident_groups; /* how many groups the real GPU has thread ids for */
    bool needs_own_ids;       /* as in struct vgpu_engine_ops */
};

/* What the workers of one job share. */
struct cs_sharing {
    struct cs_job job;
    struct cs_signal *row_progress; /* CS_ORDER_ROWS: `workers` + 1 counters; see run_row() */
    pthread_mutex_t failure_lock;
    struct cs_failure failure;
    atomic_uint slots_taken; /* with `needs_own_ids`: how many of `resident_groups` are in use */
    _Alignas(CS_CACHE_LINE) _Atomic uint64_t next; /* the first group that nobody has claimed */
    struct cs_signal finished;                     /* CS_ORDER_WAVES: how many groups have ended */
};

void cs_sharing_begin(struct cs_sharing *sharing, const struct cs_job *job);

static inline bool cs_sharing_has_unclaimed(const struct cs_sharing *sharing)
{
    return sharing->next < sharing->job.schedule->groups;
}

/* Claims and runs chunks until none is left, and returns how many groups it claimed. Each worker passes a
 * different index below the job's `workers`. */
uint64_t cs_sharing_work(struct cs_sharing *sharing, unsigned worker_index, struct vgpu_worker *worker);
