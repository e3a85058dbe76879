#include "util/array.h"
#include "vgpu/cs/private.h"

bool cs_backlog_has_room(const struct cs_backlog *backlog)
{
    return backlog->effect_count < CS_MAX_BACKLOG && backlog->flight_count < CS_MAX_FLIGHTS;
}

void cs_backlog_add(struct cs_backlog *backlog, struct cs_effect effect)
{
    backlog->effects[(backlog->first_effect + backlog->effect_count++) % CS_MAX_BACKLOG] = effect;
}

bool cs_backlog_writes_to(const struct cs_backlog *backlog, const struct unit_range *range)
{
    for (unsigned i = 0; i < backlog->effect_count; i++) {
        const struct cs_effect *effect = &backlog->effects[(backlog->first_effect + i) % CS_MAX_BACKLOG];
        if (effect->kind == CS_EFFECT_WRITE && effect->write.range->memory == range->memory)
            return true;
    }
    return false;
}

bool cs_backlog_start(struct cs *cs, const struct cs_offload_job *job)
{
    struct cs_backlog *backlog = &cs->backlog;
    struct cs_flight *flight =
        &backlog->flights[(backlog->first_flight + backlog->flight_count) % CS_MAX_FLIGHTS];
    struct vgpu_engine *engine = cs->batch->engine;
    size_t line_count = job->schedule->line_count;
    if (!ARRAY_RESERVE(flight->lines.items, flight->lines.capacity, line_count))
        return error_set(cs->error, "out of memory for the threads' positions");
    if (!engine->offload->start(engine, job, cs->error))
        return false;
    flight->origin = cs->origin;
    flight->schedule = *job->schedule;
    flight->schedule.lines =
        memcpy(flight->lines.items, job->schedule->lines, line_count * sizeof(struct cs_line));
    flight->threads = job->schedule->groups * job->dispatch->group_threads;
    backlog->flight_count++;
    cs_backlog_add(backlog, (struct cs_effect){CS_EFFECT_DISPATCH});
    return true;
}

static bool land(struct cs *cs, const struct cs_flight *flight)
{
    struct vgpu_engine *engine = cs->batch->engine;
    struct cs_failure failure;
    uint64_t run_ns;
    if (!engine->offload->finish(engine, &failure, &run_ns, cs->error))
        return cs_blame_kernel(&flight->origin, "", cs->fault);
    if (failure.outcome != VGPU_DONE)
        return cs_blame_thread(&flight->origin, &flight->schedule, &failure, cs->fault);
    /* Once a later dispatch has run, it is too late to take this one back. */
    if (cs->status->stop && !cs->backlog.flight_count)
        return cs_blame_time(&flight->origin, cs->fault);
    cs->offload_clock_ns += run_ns;
    cs->status->dispatches++;
    cs->status->threads += flight->threads;
    return true;
}

bool cs_backlog_take(struct cs *cs, struct cs_effect *effect)
{
    struct cs_backlog *backlog = &cs->backlog;
    *effect = backlog->effects[backlog->first_effect++ % CS_MAX_BACKLOG];
    backlog->effect_count--;
    if (effect->kind != CS_EFFECT_DISPATCH)
        return true;
    backlog->flight_count--;
    if (land(cs, &backlog->flights[backlog->first_flight++ % CS_MAX_FLIGHTS]))
        return true;

    struct vgpu_engine *engine = cs->batch->engine;
    for (; backlog->flight_count; backlog->flight_count--)
        engine->offload->finish(engine, &(struct cs_failure){0}, &(uint64_t){0}, &(struct error){0});
    backlog->effect_count = 0;
    return false;
}

void cs_backlog_free(struct cs_backlog *backlog)
{
    for (unsigned i = 0; i < CS_MAX_FLIGHTS; i++)
        free(backlog->flights[i].lines.items);
}
