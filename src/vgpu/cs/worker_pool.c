#include "vgpu/cs/worker_pool.h"

#include "vgpu/vgpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* Less work than this is over before a helper has woken. */
    BRIEF_NS = 20 * NS_PER_US,
    BRIEF_SLOTS = 61,
};

static const struct cs_patience idle_patience = {.spin_ns = 30 * NS_PER_US};
static const struct cs_patience end_patience = {.spin_ns = 100 * NS_PER_US};

struct cs_pool {
    struct cs_share share;
    struct cs_signal calls, returns;
    atomic_int free_seats;
    atomic_bool closing, *working;

    /* The calling thread has seat 0, and the helpers take the others as they come. */
    unsigned seat_count, helper_count;
    size_t engine_bytes;
    struct vgpu_worker seats[VGPU_MAX_JOBS];
    pthread_t helpers[VGPU_MAX_JOBS];
    struct cs_signal row_progress[VGPU_MAX_JOBS + 1];

    uint64_t brief[BRIEF_SLOTS]; /* dispatches that were brief when they last ran */
};

/* Mapped memory is aligned and zero, and costs nothing until it is used. */
static void *map_zeros(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

struct cs_pool *cs_pool_create(atomic_bool *working)
{
    struct cs_pool *pool = map_zeros(sizeof *pool);
    if (pool) {
        pool->working = working;
        pool->share.row_progress = pool->row_progress;
        pthread_mutex_init(&pool->share.failure_lock, NULL);
    }
    return pool;
}

static void remove_seats(struct cs_pool *pool)
{
    while (pool->seat_count)
        munmap(pool->seats[--pool->seat_count].local_memory, VGPU_MAX_LOCAL_BYTES + pool->engine_bytes);
}

void cs_pool_destroy(struct cs_pool *pool)
{
    if (!pool)
        return;
    pool->closing = true;
    cs_signal_add(&pool->calls, 1);
    while (pool->helper_count)
        pthread_join(pool->helpers[--pool->helper_count], NULL);
    remove_seats(pool);
    pthread_mutex_destroy(&pool->share.failure_lock);
    munmap(pool, sizeof *pool);
}

/* 0 when none is free. */
static unsigned take_seat(struct cs_pool *pool)
{
    int seat = pool->free_seats;
    while (seat && !atomic_compare_exchange_weak(&pool->free_seats, &seat, seat - 1))
        continue;
    return (unsigned)seat;
}

static void *help(void *argument)
{
    struct cs_pool *pool = argument;
    for (;;) {
        unsigned seen = pool->calls.value;
        if (pool->closing)
            return NULL;
        unsigned seat = take_seat(pool);
        if (seat) {
            cs_share_work(&pool->share, seat, &pool->seats[seat]);
            cs_signal_add(&pool->returns, 1);
        }
        cs_signal_wait(&pool->calls, seen, &idle_patience);
    }
}

static bool staff(struct cs_pool *pool, unsigned workers, size_t engine_bytes, struct error *error)
{
    if (engine_bytes > pool->engine_bytes) {
        remove_seats(pool);
        pool->engine_bytes = engine_bytes;
    }
    while (pool->seat_count < workers) {
        uint8_t *memory = map_zeros(VGPU_MAX_LOCAL_BYTES + pool->engine_bytes);
        if (!memory)
            return error_set(error, "out of memory for a worker of the virtual GPU");
        pool->seats[pool->seat_count++] = (struct vgpu_worker){memory, memory + VGPU_MAX_LOCAL_BYTES};
    }
    for (; pool->helper_count + 1 < workers; pool->helper_count++)
        if (!cs_thread_start(&pool->helpers[pool->helper_count], "cmrt-worker", help, pool, error))
            return false;
    return true;
}

/* Returns how many groups the calling thread ran. It does not wait for helpers that come too late. */
static uint64_t work_with_helpers(struct cs_pool *pool, unsigned helpers)
{
    *pool->working = true;
    pool->returns.value = 0;
    pool->free_seats = (int)helpers;
    cs_signal_add(&pool->calls, 1);
    uint64_t own = cs_share_work(&pool->share, 0, &pool->seats[0]);
    unsigned came = helpers - (unsigned)atomic_exchange(&pool->free_seats, 0);
    for (unsigned seen; (seen = pool->returns.value) != came;)
        cs_signal_wait(&pool->returns, seen, &end_patience);
    *pool->working = false;
    return own;
}

/* Who runs a dispatch is decided by how long the same code took on as many groups. A wrong guess costs one
 * run. */
bool cs_pool_run(struct cs_pool *pool, const struct cs_job *wanted, const struct cs_failure **failure,
                 struct error *error)
{
    uint64_t groups = wanted->schedule->groups;
    uint64_t key = (uintptr_t)wanted->dispatch->code ^ groups << 32;
    uint64_t *brief = &pool->brief[key % BRIEF_SLOTS];
    struct cs_job job = *wanted;
    job.workers = *brief == key ? 1 : (unsigned)MIN(job.workers, groups);
    if (!staff(pool, job.workers, job.engine->ops->worker_bytes, error))
        return false;

    cs_share_begin(&pool->share, &job);
    uint64_t start = clock_now_ns();
    uint64_t own = job.workers > 1 ? work_with_helpers(pool, job.workers - 1)
                                   : cs_share_work(&pool->share, 0, &pool->seats[0]);
    double alone_ns = (double)(clock_now_ns() - start) * (double)groups / (double)MAX(own, 1);
    *brief = alone_ns < BRIEF_NS ? key : 0;
    *failure = &pool->share.failure;
    return true;
}
