/* The size of a chunk, and what it waits for, depend on the schedule's order:
 *
 *   CS_ORDER_START   large chunks that shrink toward the end, so that the workers finish together
 *   CS_ORDER_LINES   an equal part of one line, so that all workers move through the lines together
 *   CS_ORDER_WAVES   an equal part of one wave, which waits until all earlier waves have ended
 *   CS_ORDER_ROWS    a whole row, run in pieces that each wait for the row above: a software pipeline */
#include "vgpu/cs/work_sharing.h"

#include "vgpu/cs/watchdog.h"

enum {
    /* A kernel without loops never reads the stop flag, so spans are kept short and it is read between
     * them. */
    MAX_SPAN_GROUPS = 1024,
    /* CS_ORDER_START: a chunk is a quarter of one worker's share of what is left, but at least 1/128 of its
     * share of the whole. */
    FIRST_CHUNK_DIVISOR = 4,
    LAST_CHUNK_DIVISOR = 128,
    /* A row is cut into this many times the pieces that would just keep all workers busy, to absorb
     * differences in their pace. */
    ROW_SLACK = 2,
};

static const struct cs_wait_policy neighbour_wait = {.spin_ns = 50 * NS_PER_US};

/* One worker's view of the job. */
struct cursor {
    struct cs_sharing *sharing;
    const struct cs_job *job;
    struct vgpu_worker *worker;
    uint32_t thread_id_offset; /* added to r0.5 */
    size_t line, wave;         /* of its last chunk; they only move forward */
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

static void run_groups(struct cursor *cursor, uint64_t group, uint64_t end)
{
    const struct cs_job *job = cursor->job;
    while (group < end && !*job->stop) {
        struct vgpu_span span;
        struct cs_failure failure;
        cs_schedule_span(job->schedule, group, MIN(end - group, MAX_SPAN_GROUPS), &cursor->line, &span);
        span.r0[5] += cursor->thread_id_offset;
        failure.outcome =
            job->engine->ops->run(job->kernel, job->dispatch, &span, cursor->worker, &failure.fault);
        if (failure.outcome != VGPU_DONE) {
            failure.group = group + failure.fault.group;
            record_failure(cursor->sharing, &failure);
        }
        group += span.count;
    }
}

static void wait_until(struct cs_signal *signal, uint64_t target)
{
    for (unsigned seen = signal->value; seen < target; seen = signal->value)
        cs_signal_wait(signal, seen, &neighbour_wait);
}

static uint64_t wave_start(const struct cs_schedule *schedule, size_t wave)
{
    return wave ? schedule->wave_ends[wave - 1] : 0;
}

/* The end of a chunk that starts at `group` and is one worker's part of the range from `start` to `end`. */
static uint64_t even_chunk_end(const struct cursor *cursor, uint64_t group, uint64_t start, uint64_t end)
{
    return MIN(group + DIV_ROUND_UP(end - start, cursor->job->workers), end);
}

/* The end of the chunk that starts at `group`. This also moves the cursor to that group's wave or line. */
static uint64_t chunk_end(struct cursor *cursor, uint64_t group)
{
    const struct cs_schedule *schedule = cursor->job->schedule;
    uint64_t workers = cursor->job->workers;
    if (schedule->order == CS_ORDER_WAVES) {
        while (schedule->wave_ends[cursor->wave] <= group)
            cursor->wave++;
        return even_chunk_end(cursor, group, wave_start(schedule, cursor->wave),
                              schedule->wave_ends[cursor->wave]);
    }
    if (schedule->order == CS_ORDER_START) {
        uint64_t size = MAX((schedule->groups - group) / (workers * FIRST_CHUNK_DIVISOR),
                            schedule->groups / (workers * LAST_CHUNK_DIVISOR) + 1);
        return MIN(group + size, schedule->groups);
    }
    const struct cs_line *line = &schedule->lines[cursor->line];
    while (line->first + line->count <= group)
        line = &schedule->lines[++cursor->line];
    uint64_t end = line->first + line->count;
    return schedule->order == CS_ORDER_ROWS ? end : even_chunk_end(cursor, group, line->first, end);
}

/* After a stop, progress is still reported for groups that were not run, so that nobody waits for ever. */
static void run_wave_chunk(struct cursor *cursor, uint64_t group, uint64_t end)
{
    wait_until(&cursor->sharing->finished, wave_start(cursor->job->schedule, cursor->wave));
    run_groups(cursor, group, end);
    cs_signal_add(&cursor->sharing->finished, (unsigned)(end - group));
}

/* Runs a row piece by piece, and publishes its progress after each, as the number of its next group. A row
 * cannot end before the one above it, so the unfinished rows are consecutive, and `workers` + 1 counters can
 * be reused in rotation. */
static void run_row(struct cursor *cursor, uint64_t start, uint64_t end)
{
    unsigned workers = cursor->job->workers;
    uint64_t reach = cursor->job->schedule->reach;
    /* A row trails the one above by a piece, or by two if it also waits for groups to the upper right. */
    uint64_t pieces_behind = reach ? 2 : 1;
    uint64_t width = end - start;
    uint64_t piece = DIV_ROUND_UP(width, workers * pieces_behind * ROW_SLACK);
    struct cs_signal *own = &cursor->sharing->row_progress[cursor->line % (workers + 1)];
    struct cs_signal *above = &cursor->sharing->row_progress[(cursor->line + workers) % (workers + 1)];
    bool has_row_above = start != 0;
    for (uint64_t group = start; group < end; group += piece) {
        uint64_t piece_end = MIN(group + piece, end);
        if (has_row_above)
            wait_until(above, MIN(piece_end + reach, end) - width);
        run_groups(cursor, group, piece_end);
        cs_signal_add(own, (unsigned)piece_end - own->value);
    }
}

void cs_sharing_begin(struct cs_sharing *sharing, const struct cs_job *job)
{
    sharing->job = *job;
    sharing->failure.outcome = VGPU_DONE;
    sharing->next = 0;
    sharing->finished.value = 0;
    for (unsigned i = 0; job->schedule->order == CS_ORDER_ROWS && i <= job->workers; i++)
        sharing->row_progress[i].value = 0;
}

uint64_t cs_sharing_work(struct cs_sharing *sharing, unsigned worker_index, struct vgpu_worker *worker)
{
    const struct cs_job *job = &sharing->job;
    struct cursor cursor = {.sharing = sharing,
                            .job = job,
                            .worker = worker,
                            .thread_id_offset = worker_index * job->worker_id_step};
    if (job->workers == 1) {
        run_groups(&cursor, 0, job->schedule->groups);
        return job->schedule->groups;
    }

    uint64_t taken = 0;
    for (;;) {
        uint64_t group = sharing->next;
        if (group >= job->schedule->groups || *job->stop)
            break;
        uint64_t end = chunk_end(&cursor, group);
        if (!atomic_compare_exchange_strong(&sharing->next, &(uint64_t){group}, end))
            continue; /* another worker claimed it first */
        if (job->schedule->order == CS_ORDER_WAVES)
            run_wave_chunk(&cursor, group, end);
        else if (job->schedule->order == CS_ORDER_ROWS)
            run_row(&cursor, group, end);
        else
            run_groups(&cursor, group, end);
        taken += end - group;
    }
    return taken;
}
