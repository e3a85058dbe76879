/* A job is run by fork and join. The caller offers a number of slots, wakes the helpers and starts to work.
 * Each helper that arrives in time takes a slot, which gives it an index and a worker's memory. When the work
 * runs out, the caller withdraws the free slots and waits only for the helpers that took one. */
#include "vgpu/cs/worker_pool.h"

#include "vgpu/cs/worker_memory.h"
#include "vgpu/vgpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* A dispatch that is shorter than this is over before a helper has woken. */
    SHORT_DISPATCH_NS = 20 * NS_PER_US,
    SHORT_DISPATCH_ENTRIES = 61, /* a prime, because the keys are aligned addresses */
};

/* Waking a sleeping thread takes about as long as a short dispatch, so both waits spin first. An idle helper
 * spins briefly, in case another dispatch follows at once. The caller spins longer for its helpers, which are
 * by then on their last groups. */
static const struct cs_wait_policy idle_wait = {.spin_ns = 30 * NS_PER_US};
static const struct cs_wait_policy join_wait = {.spin_ns = 100 * NS_PER_US};

struct cs_worker_pool {
    struct cs_sharing sharing;
    struct cs_signal jobs_posted, helpers_done;
    atomic_int free_slots;
    atomic_bool closing;
    atomic_bool *working; /* see cs_worker_pool_create() */

    /* The calling thread has slot 0, and the helpers take the others as they arrive. */
    unsigned slot_count, helper_count;
    size_t engine_bytes;
    struct vgpu_worker slots[VGPU_MAX_JOBS];
    pthread_t helpers[VGPU_MAX_JOBS];
    struct cs_signal row_progress[VGPU_MAX_JOBS + 1];

    /* A direct-mapped table of the dispatches that were short the last time. */
    uint64_t short_dispatches[SHORT_DISPATCH_ENTRIES];
};

struct cs_worker_pool *cs_worker_pool_create(atomic_bool *working)
{
    /* Mapped memory is aligned and zero, and costs nothing until it is used. */
    struct cs_worker_pool *pool =
        mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pool == MAP_FAILED)
        return NULL;
    pool->working = working;
    pool->sharing.row_progress = pool->row_progress;
    pthread_mutex_init(&pool->sharing.failure_lock, NULL);
    return pool;
}

static void free_worker_memory(struct cs_worker_pool *pool)
{
    while (pool->slot_count)
        cs_worker_memory_free(&pool->slots[--pool->slot_count], pool->engine_bytes);
}

void cs_worker_pool_destroy(struct cs_worker_pool *pool)
{
    if (!pool)
        return;
    pool->closing = true;
    cs_signal_add(&pool->jobs_posted, 1);
    while (pool->helper_count)
        pthread_join(pool->helpers[--pool->helper_count], NULL);
    free_worker_memory(pool);
    pthread_mutex_destroy(&pool->sharing.failure_lock);
    munmap(pool, sizeof *pool);
}

/* Returns a slot's index, or 0 if none is free. */
static unsigned take_slot(struct cs_worker_pool *pool)
{
    int slot = pool->free_slots;
    while (slot && !atomic_compare_exchange_weak(&pool->free_slots, &slot, slot - 1))
        continue;
    return (unsigned)slot;
}

static void *helper_main(void *argument)
{
    struct cs_worker_pool *pool = argument;
    for (;;) {
        unsigned seen = pool->jobs_posted.value;
        if (pool->closing)
            return NULL;
        unsigned slot = take_slot(pool);
        if (slot) {
            cs_sharing_work(&pool->sharing, slot, &pool->slots[slot]);
            cs_signal_add(&pool->helpers_done, 1);
        }
        cs_signal_wait(&pool->jobs_posted, seen, &idle_wait);
    }
}

/* Makes sure that there are slots and threads for this many workers, each with enough memory for the
 * engine. */
static bool provide_workers(struct cs_worker_pool *pool, unsigned workers, size_t engine_bytes,
                            struct error *error)
{
    /* An engine of another kind would find what this one has left there, where it counts on zeros. */
    if (engine_bytes != pool->engine_bytes) {
        free_worker_memory(pool);
        pool->engine_bytes = engine_bytes;
    }
    for (; pool->slot_count < workers; pool->slot_count++)
        if (!cs_worker_memory_allocate(&pool->slots[pool->slot_count], pool->engine_bytes))
            return error_set(error, "out of memory for a worker of the virtual GPU");
    for (; pool->helper_count + 1 < workers; pool->helper_count++)
        if (!cs_host_thread_start(&pool->helpers[pool->helper_count], "cmrt-worker", helper_main, pool,
                                  error))
            return false;
    return true;
}

/* Returns how many groups the calling thread ran. It does not wait for helpers that come too late. */
static uint64_t work_with_helpers(struct cs_worker_pool *pool, unsigned helpers)
{
    *pool->working = true;
    pool->helpers_done.value = 0;
    pool->free_slots = (int)helpers;
    cs_signal_add(&pool->jobs_posted, 1);
    uint64_t own = cs_sharing_work(&pool->sharing, 0, &pool->slots[0]);
    unsigned withdrawn = (unsigned)atomic_exchange(&pool->free_slots, 0);
    unsigned joined = helpers - withdrawn;
    for (unsigned seen = pool->helpers_done.value; seen != joined; seen = pool->helpers_done.value)
        cs_signal_wait(&pool->helpers_done, seen, &join_wait);
    *pool->working = false;
    return own;
}

/* A dispatch runs without helpers if the same code on the same number of groups was short the last time. A
 * wrong prediction slows down one run, and is then corrected. */
bool cs_worker_pool_run(struct cs_worker_pool *pool, const struct cs_job *wanted,
                        const struct cs_failure **failure, struct error *error)
{
    uint64_t groups = wanted->schedule->groups;
    uint64_t key = (uintptr_t)wanted->dispatch->code ^ (groups << 32);
    uint64_t *entry = &pool->short_dispatches[key % SHORT_DISPATCH_ENTRIES];
    struct cs_job job = *wanted;
    job.workers = *entry == key ? 1 : (unsigned)MIN(job.workers, groups);
    if (!provide_workers(pool, job.workers, job.engine->ops->worker_bytes, error))
        return false;

    cs_sharing_begin(&pool->sharing, &job);
    uint64_t start = clock_now_ns();
    uint64_t own = job.workers > 1 ? work_with_helpers(pool, job.workers - 1)
                                   : cs_sharing_work(&pool->sharing, 0, &pool->slots[0]);
    /* Estimate from the caller's own part how long it would have taken alone. */
    double alone_ns = (double)(clock_now_ns() - start) * (double)groups / (double)MAX(own, 1);
    *entry = alone_ns < SHORT_DISPATCH_NS ? key : 0;
    *failure = &pool->sharing.failure;
    return true;
}
