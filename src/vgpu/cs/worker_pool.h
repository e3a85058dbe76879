/* The worker threads. They start when a dispatch first needs them. */
#pragma once

#include "vgpu/cs/work_sharing.h"

struct cs_worker_pool;

/* `*working` is set while the pool's own threads are at work. NULL when memory is out. */
struct cs_worker_pool *cs_worker_pool_create(atomic_bool *working);
void cs_worker_pool_destroy(struct cs_worker_pool *pool);

/* Runs the job on the calling thread and up to `job->workers` - 1 others. One thread at a time calls this.
 * False when it could not start; else `*failure` says how it ended, until the next call. */
bool cs_worker_pool_run(struct cs_worker_pool *pool, const struct cs_job *job,
                        const struct cs_failure **failure, struct error *error);
