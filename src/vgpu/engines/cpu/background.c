/* Each thread takes a job and waits for the compiler's process. That process is tied to the thread's life
 * (util/process.h), so it also ends if the application exits without closing its device. */
#include "vgpu/engines/cpu/background.h"

#include "vgpu/cs/host_threads.h"

#include <stdio.h>
#include <stdlib.h>

void background_init(struct background *background, const struct jit_cache *cache)
{
    *background = (struct background){cache, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

void background_finish(struct background *background)
{
    pthread_mutex_lock(&background->lock);
    background->is_closing = true;
    pthread_cond_broadcast(&background->has_work);
    pthread_mutex_unlock(&background->lock);
    while (background->thread_count)
        pthread_join(background->threads[--background->thread_count], NULL);
}

/* Waits for a job. NULL when it is time to end. */
static struct background_job *take_job(struct background *background)
{
    pthread_mutex_lock(&background->lock);
    background->idle_threads++;
    while (!background->queue && !background->is_closing)
        pthread_cond_wait(&background->has_work, &background->lock);
    background->idle_threads--;
    struct background_job **best = &background->queue;
    for (struct background_job **link = best; *link; link = &(*link)->next)
        if ((*link)->urgency >= (*best)->urgency)
            best = link;
    struct background_job *job = background->is_closing ? NULL : *best;
    if (job)
        *best = job->next;
    pthread_mutex_unlock(&background->lock);
    return job;
}

static void *work(void *argument)
{
    struct background *background = argument;
    const struct jit_cache *cache = background->cache;
    for (struct background_job *job; (job = take_job(background));) {
        job->variant = jit_variant_compile(cache, job->request, &background->is_closing, &job->error);
        if (job->variant && !cache->load(cache, job->variant, job->name, &job->error)) {
            jit_variant_destroy(cache, job->variant);
            job->variant = NULL;
        }
        job->has_ended = job->variant || !background->is_closing;
    }
    return NULL;
}

/* Compilers get at most half of the cores. Returns whether there is any thread. */
static bool provide_thread(struct background *background)
{
    unsigned most = CLAMP(cs_core_count() / 2, 1, MAX_BACKGROUND_THREADS);
    struct error ignored;
    if ((!background->idle_threads || background->queue) && background->thread_count < most)
        background->thread_count += cs_host_thread_start(&background->threads[background->thread_count],
                                                         "cmrt-optimiser", work, background, &ignored);
    return background->thread_count != 0;
}

struct background_job *background_submit(struct background *background, struct jit_request *request,
                                         const char *name)
{
    struct background_job *job = request ? calloc(1, sizeof *job) : NULL;
    pthread_mutex_lock(&background->lock);
    if (job && provide_thread(background)) {
        job->request = request;
        snprintf(job->name, sizeof job->name, "%s", name);
        job->next = background->queue;
        background->queue = job;
        pthread_cond_signal(&background->has_work);
    } else {
        free(request);
        free(job);
        job = NULL;
    }
    pthread_mutex_unlock(&background->lock);
    return job;
}

void background_job_destroy(const struct background *background, struct background_job *job)
{
    jit_variant_destroy(background->cache, job->variant);
    free(job->request);
    free(job);
}
