/* A slot is room for one resident group: local memory, the engine's memory and a range of thread ids. The
 * worker brings the first. Each further one runs in a fiber, and lasts until the dispatch has no group left
 * to start, so a kernel that needs many resident groups has to show that only once. */
#include "vgpu/cs/group_runner.h"

#include "vgpu/cs/watchdog.h"
#include "vgpu/cs/worker_memory.h"

#include <sched.h>
#include <stdlib.h>

enum {
    /* A kernel without loops never reads the stop flag, so spans are kept short and it is read between
     * them. */
    MAX_SPAN_GROUPS = 1024,
    /* After this many yields in which no group has ended, and at least one for each fiber, the groups are
     * taken to wait for one that has not started. A long loop looks the same, and loses little by it. */
    PATIENCE_TURNS = 32,
};

struct slot {
    struct vgpu_worker worker; /* first, so that yield() can find the slot */
    struct cs_runner *runner;
    unsigned index;      /* selects its thread ids */
    uint64_t span_first; /* the first group of the span that it runs */
    uint64_t yielded;    /* one more than the last group that yielded in it */
};

/* Keeps the failure that best explains the end of the dispatch. A fault stops the other threads, so it
 * outranks a stop. Among equals, the earliest group is the likeliest cause. */
static void record_failure(struct cs_sharing *sharing, const struct cs_failure *failure)
{
    pthread_mutex_lock(&sharing->failure_lock);
    const struct cs_failure *known = &sharing->failure;
    bool is_more_severe = failure->outcome > known->outcome;
    bool is_earlier = failure->outcome == known->outcome && failure->group < known->group;
    if (is_more_severe || is_earlier)
        sharing->failure = *failure;
    pthread_mutex_unlock(&sharing->failure_lock);
    cs_stop(sharing->job.stop, CS_STOP_FAULT);
}

static bool has_work(struct cs_runner *runner)
{
    if (*runner->sharing->job.stop)
        return false;
    return runner->next < runner->end || (runner->claim && runner->claim(runner));
}

static void run_slot(struct slot *slot)
{
    struct cs_runner *runner = slot->runner;
    const struct cs_job *job = &runner->sharing->job;
    while (has_work(runner)) {
        /* With several slots, each takes one group at a time, so that the groups start in order. */
        uint64_t most = runner->extra_slots ? 1 : MAX_SPAN_GROUPS;
        struct vgpu_span span;
        slot->span_first = runner->next;
        cs_schedule_span(job->schedule, runner->next, MIN(runner->end - runner->next, most), &runner->line,
                         &span);
        span.r0[VGPU_R0_THREAD_ID] += slot->index * job->worker_id_step;
        runner->next += span.count;

        struct cs_failure failure;
        failure.outcome =
            job->engine->ops->run(job->kernel, job->dispatch, &span, &slot->worker, &failure.fault);
        if (failure.outcome != VGPU_DONE) {
            failure.group = slot->span_first + failure.fault.group;
            record_failure(runner->sharing, &failure);
        }
        runner->idle_turns = 0;
    }
}

static void free_slot(struct slot *slot)
{
    cs_worker_memory_free(&slot->worker, slot->runner->sharing->job.engine->ops->worker_bytes);
    free(slot);
}

static void run_extra_slot(void *slot)
{
    run_slot(slot);
    free_slot(slot);
}

/* Finds thread ids for one more resident group, or returns false if the GPU is full. Where the ids matter,
 * the workers share the GPU's. Where they do not, each may hold as many groups as the GPU, because another
 * worker's groups can lie far ahead of those that it waits for. */
static bool take_slot_index(const struct slot *first, unsigned *index)
{
    struct cs_sharing *sharing = first->runner->sharing;
    unsigned capacity = sharing->job.resident_groups;
    if (!sharing->job.needs_own_ids) {
        *index = first->index;
        return first->runner->extra_slots + 1 < capacity;
    }
    *index = sharing->slots_taken;
    while (*index < capacity && !atomic_compare_exchange_weak(&sharing->slots_taken, index, *index + 1))
        continue;
    return *index < capacity;
}

static bool add_slot(const struct slot *like)
{
    struct cs_runner *runner = like->runner;
    unsigned index;
    if (!take_slot_index(like, &index))
        return false;
    struct slot *slot = malloc(sizeof *slot);
    if (slot)
        *slot = (struct slot){.worker = like->worker, .runner = runner, .index = index};
    if (!slot || !cs_worker_memory_allocate(&slot->worker, runner->sharing->job.engine->ops->worker_bytes)) {
        free(slot);
        runner->fibers.is_out_of_memory = true;
        return false;
    }
    if (!fiber_start(&runner->fibers, run_extra_slot, slot)) {
        free_slot(slot);
        return false;
    }
    runner->extra_slots++;
    return true;
}

/* Doubles the number of slots, as far as there is room and work for them. `group` is running in `slot`. */
static void add_slots(const struct slot *slot, uint64_t group)
{
    struct cs_runner *runner = slot->runner;
    bool is_first_growth = !runner->extra_slots;
    uint64_t unstarted = is_first_growth ? group + 1 : runner->next;
    bool is_all_started = unstarted == runner->end && !cs_sharing_has_unclaimed(runner->sharing);
    if (is_all_started)
        return;
    for (unsigned wanted = runner->extra_slots + 1; wanted && add_slot(slot); wanted--)
        continue;
    /* This takes back the rest of the span, which the engine learns from yield()'s result. */
    if (runner->extra_slots)
        runner->next = unstarted;
}

static void fail_for_memory(const struct slot *slot, uint64_t group)
{
    struct cs_failure failure = {.outcome = VGPU_FAULTED, .group = group};
    error_set(&failure.fault.cause, "out of memory for threads that wait for each other");
    record_failure(slot->runner->sharing, &failure);
}

static bool yield(struct vgpu_worker *worker, uint32_t group_in_span)
{
    struct slot *slot = (struct slot *)worker;
    struct cs_runner *runner = slot->runner;
    uint64_t group = slot->span_first + group_in_span;
    bool has_moved_on = slot->yielded != group + 1;
    slot->yielded = group + 1;
    runner->idle_turns = has_moved_on ? 0 : runner->idle_turns + 1;

    if (runner->idle_turns > MAX(PATIENCE_TURNS, runner->fibers.count)) {
        runner->idle_turns = 0;
        if (runner->claim)
            add_slots(slot, group);
        /* They may also be waiting for another worker, which needs this core. */
        sched_yield();
    }
    if (runner->fibers.is_out_of_memory)
        fail_for_memory(slot, group);
    fiber_yield(&runner->fibers);
    return runner->extra_slots != 0;
}

void cs_runner_run(struct cs_runner *runner, unsigned worker_index, const struct vgpu_worker *worker)
{
    struct slot first = {.worker = *worker, .runner = runner, .index = worker_index};
    first.worker.fibers = &runner->fibers;
    first.worker.yield = yield;
    run_slot(&first);
    if (runner->fibers.running)
        fiber_ring_finish(&runner->fibers);
}
