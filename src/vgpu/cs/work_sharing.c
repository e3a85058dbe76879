/* The size of a chunk, and what it waits for, depend on the schedule's order:
 *
 *   CS_ORDER_START   large chunks that shrink toward the end, so that the workers finish together
 *   CS_ORDER_LINES   an equal part of one line, so that all workers move through the lines together
 *   CS_ORDER_WAVES   an equal part of one wave, which waits until all earlier waves have ended
 *   CS_ORDER_ROWS    a whole row, run in pieces that each wait for the row above: a software pipeline
 *
 * If groups may wait for each other and thread ids are scarce, the first two take one group at a time, as the
 * hardware does. Otherwise groups far ahead could hold the ids that the earliest ones are waiting for. */
#include "vgpu/cs/work_sharing.h"

#include "vgpu/cs/group_runner.h"

enum {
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
    struct cs_runner runner; /* first, so that claim_chunk() can find the cursor */
    const struct cs_job *job;
    const struct vgpu_worker *worker;
    unsigned worker_index;
    size_t line, wave; /* of its last chunk; they only move forward */
    uint64_t claimed;  /* groups, in all */
};

static void run_groups(struct cursor *cursor, uint64_t group, uint64_t end)
{
    cursor->runner.next = group;
    cursor->runner.end = end;
    cs_runner_run(&cursor->runner, cursor->worker_index, cursor->worker);
}

static bool has_scoreboard(const struct cs_schedule *schedule)
{
    return schedule->order == CS_ORDER_WAVES || schedule->order == CS_ORDER_ROWS;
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
    if (workers == 1)
        return schedule->groups;
    if (cursor->job->needs_own_ids && !has_scoreboard(schedule))
        return group + 1;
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

/* Claims the earliest groups that are left, and makes them the runner's next. */
static bool claim_chunk(struct cs_runner *runner)
{
    struct cursor *cursor = (struct cursor *)runner;
    for (;;) {
        uint64_t group = runner->sharing->next;
        if (group >= cursor->job->schedule->groups || *cursor->job->stop)
            return false;
        uint64_t end = chunk_end(cursor, group);
        if (atomic_compare_exchange_strong(&runner->sharing->next, &(uint64_t){group}, end)) {
            runner->next = group;
            runner->end = end;
            cursor->claimed += end - group;
            return true;
        }
    }
}

/* After a stop, progress is still reported for groups that were not run, so that nobody waits for ever. */
static void run_wave_chunk(struct cursor *cursor, uint64_t group, uint64_t end)
{
    wait_until(&cursor->runner.sharing->finished, wave_start(cursor->job->schedule, cursor->wave));
    run_groups(cursor, group, end);
    cs_signal_add(&cursor->runner.sharing->finished, (unsigned)(end - group));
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
    struct cs_signal *own = &cursor->runner.sharing->row_progress[cursor->line % (workers + 1)];
    struct cs_signal *above = &cursor->runner.sharing->row_progress[(cursor->line + workers) % (workers + 1)];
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
    sharing->slots_taken = job->workers;
    sharing->next = 0;
    sharing->finished.value = 0;
    for (unsigned i = 0; job->schedule->order == CS_ORDER_ROWS && i <= job->workers; i++)
        sharing->row_progress[i].value = 0;
}

uint64_t cs_sharing_work(struct cs_sharing *sharing, unsigned worker_index, struct vgpu_worker *worker)
{
    const struct cs_job *job = &sharing->job;
    struct cursor cursor = {
        .runner.sharing = sharing, .job = job, .worker = worker, .worker_index = worker_index};
    if (!has_scoreboard(job->schedule)) {
        cursor.runner.claim = claim_chunk;
        cs_runner_run(&cursor.runner, worker_index, worker);
        return cursor.claimed;
    }
    while (claim_chunk(&cursor.runner)) {
        uint64_t group = cursor.runner.next, end = cursor.runner.end;
        if (job->workers == 1)
            run_groups(&cursor, group, end);
        else if (job->schedule->order == CS_ORDER_WAVES)
            run_wave_chunk(&cursor, group, end);
        else
            run_row(&cursor, group, end);
    }
    return cursor.claimed;
}
