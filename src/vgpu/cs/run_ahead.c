/* The queue of effects that run-ahead has yet to retire. The loop that fills and drains it is stream() in
 * streamer.c, and memory.c decides which accesses must stall. */
#include "util/array.h"
#include "vgpu/cs/private.h"

bool cs_run_ahead_has_room(const struct cs_run_ahead *run_ahead)
{
    return run_ahead->effect_count < CS_MAX_EFFECTS && run_ahead->in_flight < CS_MAX_IN_FLIGHT;
}

void cs_run_ahead_add(struct cs_run_ahead *run_ahead, struct cs_effect effect)
{
    run_ahead->effects[(run_ahead->first_effect + run_ahead->effect_count++) % CS_MAX_EFFECTS] = effect;
}

bool cs_run_ahead_writes_to(const struct cs_run_ahead *run_ahead, const struct unit_range *range)
{
    for (unsigned i = 0; i < run_ahead->effect_count; i++) {
        const struct cs_effect *effect = &run_ahead->effects[(run_ahead->first_effect + i) % CS_MAX_EFFECTS];
        if (effect->kind == CS_EFFECT_WRITE && effect->write.range->memory == range->memory)
            return true;
    }
    return false;
}

bool cs_run_ahead_start(struct cs *cs, const struct cs_offload_job *job)
{
    struct cs_run_ahead *run_ahead = &cs->run_ahead;
    struct cs_started_dispatch *started =
        &run_ahead->dispatches[(run_ahead->first_dispatch + run_ahead->in_flight) % CS_MAX_IN_FLIGHT];
    struct vgpu_engine *engine = cs->batch->engine;
    size_t line_count = job->schedule->line_count;
    if (!ARRAY_RESERVE(started->lines.items, started->lines.capacity, line_count))
        return error_set(cs->error, "out of memory for the threads' positions");
    if (!engine->offload->start(engine, job, cs->error))
        return false;
    if (!cs->status->offloads)
        cs->status->offloads = true;
    started->location = cs->location;
    started->schedule = *job->schedule;
    started->schedule.lines =
        memcpy(started->lines.items, job->schedule->lines, line_count * sizeof(struct cs_line));
    started->threads = job->schedule->groups * job->dispatch->group_threads;
    run_ahead->in_flight++;
    cs_run_ahead_add(run_ahead, (struct cs_effect){CS_EFFECT_DISPATCH});
    return true;
}

/* Waits for the oldest dispatch, and reports its fault or adds it to the counters. */
static bool finish_dispatch(struct cs *cs, const struct cs_started_dispatch *started)
{
    struct vgpu_engine *engine = cs->batch->engine;
    struct cs_failure failure;
    uint64_t run_ns;
    if (!engine->offload->finish(engine, &failure, &run_ns, cs->error))
        return cs_fault_in_kernel(&started->location, "", cs->fault);
    if (started->location.batch->timeline)
        cs_trace_dispatch(&started->location, started->schedule.groups, started->threads, run_ns,
                          failure.outcome != VGPU_DONE);
    if (failure.outcome != VGPU_DONE)
        return cs_fault_in_thread(&started->location, NULL, &started->schedule, &failure, cs->fault);
    /* A stop is reported as this dispatch's timeout only if no later one is in flight. A later one may
     * already have written memory, which a failed batch must not do. */
    if (cs->status->stop && !cs->run_ahead.in_flight)
        return cs_fault_timeout(&started->location, cs->fault);
    cs->offload_clock_ns += run_ns;
    cs->status->dispatches++;
    cs->status->threads += started->threads;
    return true;
}

bool cs_run_ahead_retire(struct cs *cs, struct cs_effect *effect)
{
    struct cs_run_ahead *run_ahead = &cs->run_ahead;
    *effect = run_ahead->effects[run_ahead->first_effect++ % CS_MAX_EFFECTS];
    run_ahead->effect_count--;
    if (effect->kind != CS_EFFECT_DISPATCH)
        return true;
    run_ahead->in_flight--;
    if (finish_dispatch(cs, &run_ahead->dispatches[run_ahead->first_dispatch++ % CS_MAX_IN_FLIGHT]))
        return true;

    struct vgpu_engine *engine = cs->batch->engine;
    /* The later jobs have done nothing (see offload.h), but the engine still expects a finish() for each. */
    for (; run_ahead->in_flight; run_ahead->in_flight--)
        engine->offload->finish(engine, &(struct cs_failure){0}, &(uint64_t){0}, &(struct error){0});
    run_ahead->effect_count = 0;
    return false;
}

void cs_run_ahead_free(struct cs_run_ahead *run_ahead)
{
    for (unsigned i = 0; i < CS_MAX_IN_FLIGHT; i++)
        free(run_ahead->dispatches[i].lines.items);
}
