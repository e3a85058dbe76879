/* Runs the media walker's loops. The inner loops are not stepped through: each is clipped to its rectangle by
 * arithmetic, so the cost is per line and not per thread.
 *
 * The fields are those that the media driver programs (AddMediaObjectWalkerCmd() in mhw_render_generic.h).
 * The loops' behaviour has not been checked against a manual. The evidence for it is that Intel's CM runtime
 * runs its walking patterns on this code; see test/hal/compare.py. */
#include "vgpu/cs/media_walker_loops.h"

struct point {
    int32_t x, y;
};

/* The iterations of an inner loop that lie inside its rectangle: from `first` up to, but not including,
 * `end`. */
struct iterations {
    int32_t first, end;
};

struct walk {
    unsigned ver;
    const struct gen_media_walker *walker;
    const atomic_uint *stop;
    struct cs_lines *lines;
    struct error *error;
};

static struct point advance(struct point from, struct point step, int32_t times)
{
    return (struct point){from.x + step.x * times, from.y + step.y * times};
}

/* Narrows the iterations to those for which `start + i * step` lies in [0, size). A negative step is mirrored
 * into a positive one. */
static void clip_axis(struct iterations *iterations, int32_t start, int32_t step, int32_t size)
{
    if (step < 0) {
        start = size - 1 - start;
        step = -step;
    }
    if (start >= size || (start < 0 && !step)) {
        iterations->end = 0;
    } else if (step) {
        if (start < 0)
            iterations->first = MAX(iterations->first, DIV_ROUND_UP(-start, step));
        iterations->end = MIN(iterations->end, DIV_ROUND_UP(size - start, step));
    }
}

/* Clips an inner loop to a rectangle at the origin. The loop may begin outside and enter later. Returns false
 * if it would never leave. */
static bool clip(struct point start, struct point step, struct point size, struct iterations *iterations)
{
    *iterations = (struct iterations){0, INT32_MAX};
    clip_axis(iterations, start.x, step.x, size.x);
    clip_axis(iterations, start.y, step.y, size.y);
    return iterations->end != INT32_MAX;
}

/* The colour and local inner loops, in the block at `origin`. `start` is relative to the block. */
static bool walk_line(const struct walk *walk, struct point origin, struct point size, struct point start)
{
    const struct gen_media_walker *w = walk->walker;
    struct point step = {w->local_inner_x, w->local_inner_y};
    struct iterations iterations;
    if (!clip(start, step, size, &iterations))
        return error_set(walk->error, "the local inner step is 0, so the walk would never end");
    if (iterations.first >= iterations.end)
        return true;

    start = advance(advance(origin, start, 1), step, iterations.first);
    for (uint32_t color = 0; color <= w->colors_minus_1; color++) {
        struct cs_coords coords = {(uint32_t)start.x, (uint32_t)start.y, color};
        struct cs_line line =
            cs_media_line(walk->ver, coords, step.x, step.y, (uint32_t)(iterations.end - iterations.first));
        line.scoreboard_mask = w->use_scoreboard ? w->scoreboard_mask : 0;
        if (!cs_lines_add(walk->lines, line, walk->error))
            return false;
    }
    return true;
}

/* The local outer and middle loops. A block at the right or bottom edge is cut to the thread space. */
static bool walk_block(const struct walk *walk, struct point origin)
{
    const struct gen_media_walker *w = walk->walker;
    struct point size = {MIN((int32_t)w->block_x, (int32_t)w->global_x - origin.x),
                         MIN((int32_t)w->block_y, (int32_t)w->global_y - origin.y)};
    struct point start = {(int32_t)w->local_start_x, (int32_t)w->local_start_y};
    struct point outer = {w->local_outer_x, w->local_outer_y};
    struct point middle = {w->middle_x, w->middle_y};
    for (int32_t i = 0; i <= (int32_t)w->local_loops_minus_1 && !*walk->stop; i++)
        for (int32_t m = 0; m <= (int32_t)w->middle_extra_steps; m++)
            if (!walk_line(walk, origin, size, advance(advance(start, outer, i), middle, m)))
                return false;
    return true;
}

bool cs_walk_loops(unsigned ver, const struct gen_media_walker *w, const atomic_uint *stop,
                   struct cs_lines *lines, struct error *error)
{
    const struct walk walk = {ver, w, stop, lines, error};
    struct point size = {(int32_t)w->global_x, (int32_t)w->global_y};
    struct point outer = {w->global_outer_x, w->global_outer_y};
    struct point inner = {w->global_inner_x, w->global_inner_y};
    for (int32_t i = 0; i <= (int32_t)w->global_loops_minus_1; i++) {
        struct point start = advance((struct point){w->global_start_x, w->global_start_y}, outer, i);
        struct iterations iterations;
        if (!clip(start, inner, size, &iterations))
            return error_set(error, "the global inner step is 0, so the walk would never end");
        for (int32_t iteration = iterations.first; iteration < iterations.end && !*stop; iteration++)
            if (!walk_block(&walk, advance(start, inner, iteration)))
                return false;
    }
    return true;
}

bool cs_walk_never_repeats(const struct gen_media_walker *w)
{
    /* The global loops visit one block if each of them leaves the thread space with its first step. */
    bool starts_in_corner = !w->global_start_x && !w->global_start_y;
    bool outer_step_leaves = w->global_outer_x < 0 || w->global_outer_x >= (int32_t)w->global_x;
    bool inner_step_leaves = !w->global_inner_x && w->global_inner_y >= (int32_t)w->global_y;
    bool one_block = starts_in_corner && inner_step_leaves && (!w->global_loops_minus_1 || outer_step_leaves);
    /* Within the block, two lines can overlap only if the outer step is parallel to them. */
    bool steps_are_parallel = w->local_outer_x * w->local_inner_y == w->local_outer_y * w->local_inner_x;
    return one_block && !w->middle_extra_steps && !steps_are_parallel;
}
