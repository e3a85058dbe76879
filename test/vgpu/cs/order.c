/* Which media threads start, and in which order, beside a literal reading of the walker's loops. */
#include "support/random.h"
#include "vgpu/cs/probe.h"

enum { SIDE = 24, COLORS = 3, MAX_THREADS = 1 << 16 };

struct place {
    int x, y, color;
};

static struct place expected[MAX_THREADS], seen[MAX_THREADS];
static size_t expected_count;
static atomic_size_t seen_count;

static struct place place_of(const struct vgpu_dispatch *dispatch, const uint32_t r0[8])
{
    if (dispatch->gen->ver >= 11)
        return (struct place){r0[1] & 0xfff, r0[1] >> 12 & 0xfff, r0[1] >> 24};
    return (struct place){r0[1] & 0x7ff, r0[1] >> 16 & 0x7ff, r0[2] & 0xf};
}

static bool inside(int x, int y, int width, int height)
{
    return x >= 0 && y >= 0 && x < width && y < height;
}

/* No inner loop of these tests takes more turns to cross its rectangle. */
enum { TURNS = 8 * SIDE };

static void list_block(const struct gen_media_walker *w, int left, int top)
{
    int width = MIN((int)w->block_x, (int)w->global_x - left),
        height = MIN((int)w->block_y, (int)w->global_y - top);
    for (int l = 0; l <= (int)w->local_loops_minus_1; l++)
        for (int m = 0; m <= (int)w->middle_extra_steps; m++)
            for (int color = 0; color <= (int)w->colors_minus_1; color++)
                for (int j = 0; j < TURNS; j++) {
                    int x =
                        (int)w->local_start_x + l * w->local_outer_x + m * w->middle_x + j * w->local_inner_x;
                    int y =
                        (int)w->local_start_y + l * w->local_outer_y + m * w->middle_y + j * w->local_inner_y;
                    if (inside(x, y, width, height))
                        expected[expected_count++] = (struct place){left + x, top + y, color};
                }
}

static void list_threads(const struct gen_media_walker *w)
{
    expected_count = seen_count = 0;
    for (int g = 0; g <= (int)w->global_loops_minus_1; g++)
        for (int i = 0; i < TURNS; i++) {
            int x = w->global_start_x + g * w->global_outer_x + i * w->global_inner_x;
            int y = w->global_start_y + g * w->global_outer_y + i * w->global_inner_y;
            if (inside(x, y, (int)w->global_x, (int)w->global_y))
                list_block(w, x, y);
        }
}

static enum vgpu_outcome record(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    seen[seen_count++ % MAX_THREADS] = place_of(dispatch, span->r0);
    return VGPU_DONE;
}

static int32_t around_zero(uint64_t *random, uint32_t reach)
{
    return (int32_t)random_below(random, 2 * reach + 1) - (int32_t)reach;
}

static struct gen_media_walker random_walker(uint64_t *r)
{
    struct gen_media_walker w = {0};
    uint32_t *sizes[] = {&w.block_x, &w.block_y, &w.global_x, &w.global_y};
    uint32_t *counts[] = {&w.middle_extra_steps, &w.colors_minus_1, &w.global_loops_minus_1, &w.local_start_x,
                          &w.local_start_y};
    int32_t *steps[] = {&w.local_outer_x,  &w.local_outer_y,  &w.global_start_x, &w.global_start_y,
                        &w.global_outer_x, &w.global_outer_y, &w.local_inner_x,  &w.local_inner_y,
                        &w.global_inner_x, &w.global_inner_y};
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
        *sizes[i] = 1 + random_below(r, SIDE / 2);
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
        *counts[i] = random_below(r, 3);
    do {
        for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
            *steps[i] = around_zero(r, 3);
    } while (!(w.local_inner_x | w.local_inner_y) || !(w.global_inner_x | w.global_inner_y));
    w.middle_x = around_zero(r, 1);
    w.middle_y = around_zero(r, 1);
    w.local_loops_minus_1 = random_below(r, 12);
    return w;
}

static void any_walker_starts_its_threads_in_order(void **state)
{
    size_t total = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct gen_media_walker walker = random_walker(&(uint64_t){seed});
        struct batch *batch = probe_begin(gen_at(seed % 4), 1);
        list_threads(&walker);
        batch_set_state(batch, GEN_PIPELINE_MEDIA, (struct gen_vfe_state){0}, (struct gen_descriptor){0});
        batch_walk(batch, walker);
        probe.visit = record;
        probe_run();
        if (seen_count != expected_count || memcmp(seen, expected, seen_count * sizeof *seen) != 0)
            fail_msg("seed %d: %zu threads, and %zu expected", (int)seed, (size_t)seen_count, expected_count);
        total += expected_count;
    }
    assert_in_range(total, 10000, SIZE_MAX);
}

enum pattern { ROWS, COLUMNS, WAVEFRONT, WAVEFRONT26, WAVEFRONT26X, WAVEFRONT26ZIG, PATTERN_COUNT };

/* As Intel's runtime programs them. */
static struct gen_media_walker walker_of(enum pattern pattern, uint32_t width, uint32_t height)
{
    static const int32_t inner[PATTERN_COUNT][2] = {{1, 0}, {0, 1}, {-1, 1}, {-2, 1}, {-2, 2}, {1, 0}};
    struct gen_media_walker w = batch_rows(width, height);
    w.local_inner_x = inner[pattern][0];
    w.local_inner_y = inner[pattern][1];
    if (pattern == WAVEFRONT26ZIG) {
        w.block_x = w.block_y = w.global_outer_x = w.global_inner_y = 2;
        w.global_inner_x = -4;
        w.local_loops_minus_1 = 1;
        w.global_loops_minus_1 = width / 2 + height;
    } else if (pattern != ROWS) {
        w.local_outer_x = 1;
        w.local_outer_y = 0;
        w.local_loops_minus_1 = width + 2 * height;
        w.middle_y = w.middle_extra_steps = pattern == WAVEFRONT26X;
    }
    return w;
}

static uint32_t rank[COLORS][SIDE][SIDE]; /* in the order of dispatch, from 1 */
static uint8_t masks[COLORS][SIDE][SIDE];
static atomic_uint ended[COLORS][SIDE][SIDE], too_early;
static uint64_t deltas;
static bool polls;

/* Gives way in the middle, so that a thread that nothing holds back does overtake. */
static enum vgpu_outcome look_at_neighbours(const struct vgpu_dispatch *dispatch,
                                            const struct vgpu_span *span)
{
    struct place at = place_of(dispatch, span->r0);
    for (unsigned i = 0; i < 8; i++) {
        int x = at.x + (int)((deltas >> 8 * i & 15) ^ 8) - 8,
            y = at.y + (int)((deltas >> (8 * i + 4) & 15) ^ 8) - 8;
        if (!(masks[at.color][at.y][at.x] >> i & 1) || !inside(x, y, SIDE, SIDE) || !rank[at.color][y][x] ||
            rank[at.color][y][x] >= rank[at.color][at.y][at.x])
            continue;
        while (polls && !ended[at.color][y][x] && !*dispatch->stop)
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
        too_early += !ended[at.color][y][x];
    }
    if (rank[at.color][at.y][at.x] % 37 == 1)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    ended[at.color][at.y][at.x]++;
    return VGPU_DONE;
}

enum form { AS_WALKER, AS_OBJECTS, WITHOUT_SCOREBOARD };

/* Returns how many neighbours had not ended. */
static unsigned run_pattern(const char *platform, uint64_t seed, enum form form)
{
    uint32_t width = 1 + random_below(&seed, SIDE), height = 1 + random_below(&seed, SIDE);
    struct gen_media_walker walker = walker_of(random_below(&seed, PATTERN_COUNT), width, height);
    walker.colors_minus_1 = random_below(&seed, COLORS);
    walker.use_scoreboard = form != WITHOUT_SCOREBOARD;
    walker.scoreboard_mask = 1 + random_below(&seed, 255);
    /* Half of the cases have all their neighbours above or to the left. */
    bool backward = random_below(&seed, 2);
    deltas = 0;
    for (unsigned i = 0; i < 8; i++) {
        int32_t x = around_zero(&seed, 3), y = around_zero(&seed, 2),
                sign = backward && (y ? y : x) > 0 ? -1 : 1;
        deltas |= (uint64_t)((x * sign & 15) | (y * sign & 15) << 4) << 8 * i;
    }

    struct batch *batch = probe_begin(gen_find(platform), 2 + random_below(&seed, 4));
    batch_set_state(
        batch, GEN_PIPELINE_MEDIA,
        (struct gen_vfe_state){.scoreboard_enable = 1, .scoreboard_mask = 0xff, .scoreboard_deltas = deltas},
        (struct gen_descriptor){0});
    list_threads(&walker);
    assert_int_equal(expected_count, width * height * (walker.colors_minus_1 + 1));
    if (form == AS_OBJECTS)
        expected_count = MIN(expected_count, 1000);
    memset(rank, 0, sizeof rank);
    memset(ended, 0, sizeof ended);
    for (size_t i = 0; i < expected_count; i++) {
        struct place at = expected[i];
        uint32_t mask = form == AS_OBJECTS ? random_below(&seed, 256) : walker.scoreboard_mask;
        rank[at.color][at.y][at.x] = i + 1;
        masks[at.color][at.y][at.x] = mask;
        if (form == AS_OBJECTS)
            EMIT(batch, media_object, .use_scoreboard = 1, .x = at.x, .y = at.y, .color = at.color,
                 .scoreboard_mask = mask);
    }
    if (form != AS_OBJECTS)
        batch_walk(batch, walker);

    too_early = 0;
    polls = !batch->gen->has_scoreboard;
    probe.visit = look_at_neighbours;
    probe_run();
    for (size_t i = 0; i < expected_count; i++)
        assert_int_equal(ended[expected[i].color][expected[i].y][expected[i].x], 1);
    return too_early;
}

static void a_thread_waits_for_the_neighbours_dispatched_before_it(void **state)
{
    for (uint64_t seed = 0; seed < 150; seed++)
        if (run_pattern(seed % 2 ? "skl" : "bdw", seed, seed % 3 ? AS_WALKER : AS_OBJECTS))
            fail_msg("seed %d", (int)seed);
}

static void without_the_scoreboard_threads_overtake(void **state)
{
    unsigned overtaken = 0;
    for (uint64_t seed = 0; seed < 500 && !overtaken; seed++)
        overtaken = run_pattern("skl", seed, WITHOUT_SCOREBOARD);
    assert_int_not_equal(overtaken, 0);
}

static void threads_that_poll_for_earlier_ones_make_progress(void **state)
{
    for (uint64_t seed = 0; seed < 30; seed++)
        assert_int_equal(run_pattern(seed % 2 ? "tgl" : "icl", seed, seed % 3 ? AS_WALKER : AS_OBJECTS), 0);
}

static atomic_uint running, most_running;

/* Lingers until another thread is running too, or has once. */
static enum vgpu_outcome seek_company(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    if (++running > 1)
        most_running = 2;
    if (most_running < 2)
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    running--;
    return VGPU_DONE;
}

static void independent_threads_of_a_pattern_run_at_once(void **state)
{
    static const uint64_t patterns[] = {0xf0ff0f, 0xf1f0ff0f1f}; /* a wavefront; with a neighbour below */
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
        struct batch *batch = probe_begin(gen_find("skl"), 2);
        struct gen_media_walker walker = walker_of(i ? WAVEFRONT26ZIG : WAVEFRONT, SIDE, SIDE);
        walker.use_scoreboard = 1;
        walker.scoreboard_mask = i ? 0x1f : 7;
        batch_set_state(batch, GEN_PIPELINE_MEDIA,
                        (struct gen_vfe_state){.scoreboard_enable = 1,
                                               .scoreboard_mask = 0xff,
                                               .scoreboard_deltas = patterns[i]},
                        (struct gen_descriptor){0});
        batch_walk(batch, walker);
        most_running = 0;
        probe.visit = seek_company;
        probe_run();
        assert_int_equal(most_running, 2);
    }
}

static enum vgpu_outcome fault_in_the_middle(const struct vgpu_dispatch *dispatch,
                                             const struct vgpu_span *span)
{
    struct place at = place_of(dispatch, span->r0);
    return at.x == 11 && at.y == 7 ? VGPU_FAULTED : VGPU_DONE;
}

static void a_fault_frees_the_threads_that_wait_for_it(void **state)
{
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        struct batch *batch = probe_begin(gen_find("skl"), 4);
        struct gen_media_walker walker = walker_of(pattern, SIDE, SIDE);
        walker.use_scoreboard = walker.scoreboard_mask = 1;
        batch_set_state(
            batch, GEN_PIPELINE_MEDIA,
            (struct gen_vfe_state){.scoreboard_enable = 1, .scoreboard_mask = 1, .scoreboard_deltas = 0xf0},
            (struct gen_descriptor){0});
        batch_walk(batch, walker);
        probe.visit = fault_in_the_middle;
        assert_batch_fails("kernel probe, thread (11, 7), instruction at 0x40: planted");
        assert_int_equal(probe.fault.kind, VGPU_RESET_KERNEL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_walker_starts_its_threads_in_order),
        cmocka_unit_test(a_thread_waits_for_the_neighbours_dispatched_before_it),
        cmocka_unit_test(without_the_scoreboard_threads_overtake),
        cmocka_unit_test(threads_that_poll_for_earlier_ones_make_progress),
        cmocka_unit_test(independent_threads_of_a_pattern_run_at_once),
        cmocka_unit_test(a_fault_frees_the_threads_that_wait_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
