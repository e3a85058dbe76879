/* The pool of host threads that run a dispatch's groups, for engines that do not offload. The streamer's own
 * thread is the first worker. The others, called helpers, are started when a dispatch first needs them, and
 * sleep between dispatches. work_sharing.h divides the groups among them. */
#pragma once

#include "vgpu/cs/work_sharing.h"

struct cs_worker_pool;

/* `*working` is set while the pool's own threads are at work. A thread that waits for the batch reads it, and
 * stops spinning to leave them its core (await_progress() in i915/ring.c). Returns NULL when memory is out.
 */
struct cs_worker_pool *cs_worker_pool_create(atomic_bool *working);
void cs_worker_pool_destroy(struct cs_worker_pool *pool);

/* Runs the job on the calling thread and up to `job->workers` - 1 helpers. Only one thread at a time may call
 * this. Returns false if the job could not start. Otherwise `*failure` says how it ended, and is valid until
 * the next call. */
bool cs_worker_pool_run(struct cs_worker_pool *pool, const struct cs_job *job,
                        const struct cs_failure **failure, struct error *error);
