#include "vgpu/cs/work_sharing.h"

#include "vgpu/cs/watchdog.h"

enum {
    /* Between spans the stop flag is read, which a kernel without loops never does. */
    MAX_SPAN_GROUPS = 1024,
    /* Portions shrink toward the end, from the first fraction of a worker's due to the second. */
    LARGEST_PORTION = 4,
    SMALLEST_PORTION = 128,
    /* A row has so many times the pieces that would just keep all workers busy, to even out their pace. */
    ROW_SLACK = 2,
};

static const struct cs_patience neighbour_patience = {.spin_ns = 50 * NS_PER_US};

struct seat {
    struct cs_share *share;
    const struct cs_job *job;
    struct vgpu_worker *worker;
    uint32_t id;
    size_t line, wave;
};

/* A fault stops the other threads, so it outranks a stop. Else the earliest thread is the likeliest cause. */
static void record_failure(struct cs_share *share, const struct cs_failure *failure)
{
    pthread_mutex_lock(&share->failure_lock);
    const struct cs_failure *known = &share->failure;
    if (failure->outcome > known->outcome ||
        (failure->outcome == known->outcome && failure->group < known->group))
        share->failure = *failure;
    pthread_mutex_unlock(&share->failure_lock);
    cs_stop(share->job.stop, CS_STOP_FAULT);
}

static void run_groups(struct seat *seat, uint64_t group, uint64_t end)
{
    const struct cs_job *job = seat->job;
    while (group < end && !*job->stop) {
        struct vgpu_span span;
        struct cs_failure failure;
        cs_schedule_span(job->schedule, group, MIN(end - group, MAX_SPAN_GROUPS), &seat->line, &span);
        span.r0[5] += seat->id;
        failure.outcome =
            job->engine->ops->run(job->kernel, job->dispatch, &span, seat->worker, &failure.fault);
        if (failure.outcome != VGPU_DONE) {
            failure.group = group + failure.fault.group;
            record_failure(seat->share, &failure);
        }
        group += span.count;
    }
}

static void await(struct cs_signal *signal, uint64_t target)
{
    for (unsigned seen; (seen = signal->value) < target;)
        cs_signal_wait(signal, seen, &neighbour_patience);
}

static uint64_t wave_start(const struct cs_schedule *schedule, size_t wave)
{
    return wave ? schedule->wave_ends[wave - 1] : 0;
}

static uint64_t even_portion_end(const struct seat *seat, uint64_t group, uint64_t start, uint64_t end)
{
    return MIN(group + DIV_ROUND_UP(end - start, seat->job->workers), end);
}

static uint64_t portion_end(struct seat *seat, uint64_t group)
{
    const struct cs_schedule *schedule = seat->job->schedule;
    uint64_t workers = seat->job->workers;
    if (schedule->order == CS_ORDER_WAVES) {
        while (schedule->wave_ends[seat->wave] <= group)
            seat->wave++;
        return even_portion_end(seat, group, wave_start(schedule, seat->wave),
                                schedule->wave_ends[seat->wave]);
    }
    if (schedule->order == CS_ORDER_START) {
        uint64_t size = MAX((schedule->groups - group) / (workers * LARGEST_PORTION),
                            schedule->groups / (workers * SMALLEST_PORTION) + 1);
        return MIN(group + size, schedule->groups);
    }
    const struct cs_line *line = &schedule->lines[seat->line];
    while (line->first + line->count <= group)
        line = &schedule->lines[++seat->line];
    uint64_t end = line->first + line->count;
    return schedule->order == CS_ORDER_ROWS ? end : even_portion_end(seat, group, line->first, end);
}

/* After a stop, progress is still reported for groups that were not run, so that nobody waits for ever. */
static void run_wave_portion(struct seat *seat, uint64_t group, uint64_t end)
{
    await(&seat->share->finished, wave_start(seat->job->schedule, seat->wave));
    run_groups(seat, group, end);
    cs_signal_add(&seat->share->finished, (unsigned)(end - group));
}

/* A row ends after the one above it, so the unfinished rows are neighbours and never share a counter. A
 * counter holds the number of the next group of its row. */
static void run_row(struct seat *seat, uint64_t start, uint64_t end)
{
    unsigned workers = seat->job->workers;
    uint64_t reach = seat->job->schedule->reach, pieces_behind = reach ? 2 : 1;
    uint64_t width = end - start, piece = DIV_ROUND_UP(width, workers * pieces_behind * ROW_SLACK);
    struct cs_signal *own = &seat->share->row_progress[seat->line % (workers + 1)];
    struct cs_signal *above = &seat->share->row_progress[(seat->line + workers) % (workers + 1)];
    for (uint64_t group = start, piece_end = start + piece; group < end;
         group = piece_end, piece_end += piece) {
        piece_end = MIN(piece_end, end);
        if (start)
            await(above, MIN(piece_end + reach, end) - width);
        run_groups(seat, group, piece_end);
        cs_signal_add(own, (unsigned)piece_end - own->value);
    }
}

void cs_share_begin(struct cs_share *share, const struct cs_job *job)
{
    share->job = *job;
    share->failure.outcome = VGPU_DONE;
    share->next = 0;
    share->finished.value = 0;
    for (unsigned i = 0; job->schedule->order == CS_ORDER_ROWS && i <= job->workers; i++)
        share->row_progress[i].value = 0;
}

uint64_t cs_share_work(struct cs_share *share, unsigned seat_number, struct vgpu_worker *worker)
{
    const struct cs_job *job = &share->job;
    struct seat seat = {
        .share = share, .job = job, .worker = worker, .id = seat_number * job->worker_id_step};
    if (job->workers == 1) {
        run_groups(&seat, 0, job->schedule->groups);
        return job->schedule->groups;
    }

    uint64_t taken = 0;
    for (uint64_t group; (group = share->next) < job->schedule->groups && !*job->stop;) {
        uint64_t end = portion_end(&seat, group);
        if (!atomic_compare_exchange_strong(&share->next, &(uint64_t){group}, end))
            continue;
        if (job->schedule->order == CS_ORDER_WAVES)
            run_wave_portion(&seat, group, end);
        else if (job->schedule->order == CS_ORDER_ROWS)
            run_row(&seat, group, end);
        else
            run_groups(&seat, group, end);
        taken += end - group;
    }
    return taken;
}
