/* Compiles variants in the background, on threads that start with the first job. */
#pragma once

#include "vgpu/engines/jit_client/kernel_cache.h"

#include <pthread.h>

enum { BACKGROUND_NAME_BYTES = 256 };

struct background_job {
    struct jit_request *request;
    char name[BACKGROUND_NAME_BYTES];
    _Atomic uint64_t urgency; /* the most urgent job goes first; its owner may raise this at any time */

    /* Once this is set, the job is its owner's again, with a loaded variant or else an error. */
    atomic_bool has_ended;
    struct vgpu_kernel *variant;
    struct error error;
    struct background_job *next; /* in the queue */
};

enum { MAX_BACKGROUND_THREADS = 4 };

struct background {
    const struct jit_cache *cache;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_work;
    struct background_job *queue;
    unsigned thread_count, idle_threads;
    pthread_t threads[MAX_BACKGROUND_THREADS];
    atomic_bool is_closing;
};

void background_init(struct background *background, const struct jit_cache *cache);
/* Kills the compilers that are at work. Their jobs, and those in the queue, never end. */
void background_finish(struct background *background);

/* Takes over the request. NULL, with the request freed, if the job cannot be started. */
struct background_job *background_submit(struct background *background, struct jit_request *request,
                                         const char *name);
/* For a job that has ended, or any after background_finish(). It frees the variant too, if that is still set.
 */
void background_job_destroy(const struct background *background, struct background_job *job);
