/* Orders a schedule by the scoreboard's dependencies, in one of two ways.
 *
 * Rows: if the threads fill a rectangle and wait only for neighbours above or to the left, raster order
 * satisfies them all. That suits a CPU's caches far better than the walker's diagonals.
 *
 * Wavefronts: otherwise each thread gets a wave number, one higher than the highest among its neighbours,
 * which is its level in the dependency graph. The lines are cut into pieces of one wave each, and the pieces
 * are sorted by wave. */
#include "vgpu/cs/scoreboard.h"

#include "util/array.h"

#include <xxhash.h>

/* 2047 x 2047 threads in 16 colours; see MAX_LINES in schedule.c. */
enum { MAX_THREADS = 1 << 26 };

struct delta {
    int32_t x, y;
};

/* The input: the threads and their dependencies. */
struct pattern {
    unsigned ver;
    const struct cs_schedule *schedule;
    uint32_t mask; /* the dependencies that some thread has */
    struct delta deltas[CS_MAX_DEPENDENCIES];
    struct cs_coords low, size; /* of the threads' bounding box in x, y and colour */
};

static int32_t signed_nibble(uint64_t bits)
{
    return (int32_t)((bits & 15) ^ 8) - 8;
}

/* A delta is one byte, with x in its low four bits and y in its high four, both signed (MEDIA_VFE_STATE,
 * dwords 7 and 8, in the media driver's command descriptions). */
static struct delta delta_of(const struct gen_vfe_state *vfe, unsigned index)
{
    uint64_t bits = vfe->scoreboard_deltas >> 8 * index;
    return (struct delta){signed_nibble(bits), signed_nibble(bits >> 4)};
}

void cs_scoreboard_steps(unsigned ver, const struct gen_vfe_state *vfe, uint32_t steps[CS_MAX_DEPENDENCIES])
{
    for (unsigned i = 0; i < CS_MAX_DEPENDENCIES; i++) {
        bool is_enabled = vfe->scoreboard_enable && vfe->scoreboard_mask >> i & 1;
        struct delta delta = is_enabled ? delta_of(vfe, i) : (struct delta){0};
        steps[i] = cs_media_line(ver, (struct cs_coords){0}, delta.x, delta.y, 1).step;
    }
}

static struct cs_coords coords_in_line(unsigned ver, const struct cs_line *line, uint32_t index)
{
    return cs_media_coords(ver, line->position + index * line->step, line->color);
}

/* Lines are straight, so it is enough to look at both ends of each. */
static void find_box(struct pattern *pattern)
{
    struct cs_coords low = {UINT32_MAX, UINT32_MAX, UINT32_MAX}, high = {0};
    for (size_t i = 0; i < pattern->schedule->line_count * 2; i++) {
        const struct cs_line *line = &pattern->schedule->lines[i / 2];
        struct cs_coords end = coords_in_line(pattern->ver, line, i % 2 ? line->count - 1 : 0);
        low = (struct cs_coords){MIN(low.x, end.x), MIN(low.y, end.y), MIN(low.color, end.color)};
        high = (struct cs_coords){MAX(high.x, end.x), MAX(high.y, end.y), MAX(high.color, end.color)};
    }
    pattern->low = low;
    pattern->size = (struct cs_coords){high.x - low.x + 1, high.y - low.y + 1, high.color - low.color + 1};
}

static size_t box_cells(const struct pattern *pattern)
{
    return (size_t)pattern->size.x * pattern->size.y * pattern->size.color;
}

/* No position occurs twice, so the threads fill their bounding box exactly if the counts are equal. */
static bool can_order_in_rows(const struct pattern *pattern)
{
    for (unsigned i = 0; i < CS_MAX_DEPENDENCIES; i++) {
        struct delta delta = pattern->deltas[i];
        bool is_later_in_raster = delta.y > 0 || (delta.y == 0 && delta.x > 0);
        if (pattern->mask >> i & 1 && is_later_in_raster)
            return false;
    }
    return pattern->schedule->groups == box_cells(pattern);
}

static bool order_in_rows(struct cs_scoreboard *result, const struct pattern *pattern, struct error *error)
{
    result->order = CS_ORDER_ROWS;
    result->reach = 0;
    for (unsigned i = 0; i < CS_MAX_DEPENDENCIES; i++)
        if (pattern->mask >> i & 1 && pattern->deltas[i].x > (int32_t)result->reach)
            result->reach = (uint32_t)pattern->deltas[i].x;

    for (uint32_t row = 0; row < pattern->size.y * pattern->size.color; row++) {
        struct cs_coords start = {pattern->low.x, pattern->low.y + row % pattern->size.y,
                                  pattern->low.color + row / pattern->size.y};
        struct cs_line line = cs_media_line(pattern->ver, start, 1, 0, pattern->size.x);
        line.scoreboard_mask = pattern->mask;
        if (!cs_lines_add(&result->lines, line, error))
            return false;
    }
    return true;
}

/* Returns a thread's wave, and records it in `waves`, which has a cell for each position of the bounding box.
 * Waves count from 1, so the 0 of a neighbour that has not been dispatched delays nothing. */
static uint32_t enter_thread(const struct pattern *pattern, uint32_t *waves, struct cs_coords coords,
                             uint32_t mask)
{
    uint32_t *plane = waves + (size_t)(coords.color - pattern->low.color) * pattern->size.x * pattern->size.y;
    uint32_t x = coords.x - pattern->low.x;
    uint32_t y = coords.y - pattern->low.y;
    uint32_t wave = 0;
    for (uint32_t left = mask & pattern->mask; left; left &= left - 1) {
        struct delta delta = pattern->deltas[__builtin_ctz(left)];
        uint32_t nx = x + (uint32_t)delta.x, ny = y + (uint32_t)delta.y;
        /* A negative coordinate has wrapped around, and fails this test too. */
        if (nx < pattern->size.x && ny < pattern->size.y)
            wave = MAX(wave, plane[ny * pattern->size.x + nx]);
    }
    uint32_t *cell = &plane[y * pattern->size.x + x];
    *cell = MAX(*cell, wave + 1);
    return wave + 1;
}

/* Cuts the lines wherever the wave changes. Until the pieces are sorted, `first` holds a sort key: the wave
 * in its upper half, and the piece's number in its lower half, which keeps the walker's order within a
 * wave. */
static bool cut_into_pieces(struct cs_lines *pieces, const struct pattern *pattern, uint32_t *waves,
                            struct error *error)
{
    for (size_t i = 0; i < pattern->schedule->line_count; i++) {
        const struct cs_line *line = &pattern->schedule->lines[i];
        uint32_t last_wave = 0;
        for (uint32_t index = 0; index < line->count; index++) {
            uint32_t wave = enter_thread(pattern, waves, coords_in_line(pattern->ver, line, index),
                                         line->scoreboard_mask);
            if (wave != last_wave) {
                struct cs_line piece = *line;
                piece.position += index * line->step;
                piece.count = 0;
                if (!cs_lines_add(pieces, piece, error))
                    return false;
                pieces->items[pieces->count - 1].first = (uint64_t)wave << 32 | pieces->count;
            }
            pieces->items[pieces->count - 1].count++;
            last_wave = wave;
        }
    }
    return true;
}

static int compare_pieces(const void *a, const void *b)
{
    uint64_t left = ((const struct cs_line *)a)->first, right = ((const struct cs_line *)b)->first;
    return (left > right) - (left < right);
}

static bool order_in_waves(struct cs_scoreboard *result, const struct pattern *pattern, struct error *error)
{
    if (pattern->schedule->groups > MAX_THREADS)
        return error_set(error, "the scoreboard takes at most %d threads", MAX_THREADS);
    struct cs_lines *pieces = &result->lines;
    uint32_t *waves = calloc(box_cells(pattern), sizeof *waves);
    if (!waves)
        return error_set(error, "out of memory for the scoreboard");
    bool done = cut_into_pieces(pieces, pattern, waves, error);
    free(waves);
    if (!done)
        return false;

    qsort(pieces->items, pieces->count, sizeof *pieces->items, compare_pieces);
    result->order = CS_ORDER_WAVES;
    result->wave_count = pieces->items[pieces->count - 1].first >> 32;
    if (!ARRAY_RESERVE(result->wave_ends, result->wave_capacity, result->wave_count))
        return error_set(error, "out of memory for the scoreboard");
    /* Replace the sort keys by group numbers. The last piece of each wave leaves that wave's end. */
    for (struct cs_line *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        size_t wave = piece->first >> 32;
        piece->first = pieces->groups;
        pieces->groups += piece->count;
        result->wave_ends[wave - 1] = pieces->groups;
    }
    return true;
}

bool cs_scoreboard_apply(struct cs_scoreboard *scoreboard, unsigned ver, const struct gen_vfe_state *vfe,
                         bool may_use_rows, struct cs_schedule *schedule, struct error *error)
{
    struct pattern pattern = {.ver = ver, .schedule = schedule};
    for (size_t i = 0; vfe->scoreboard_enable && i < schedule->line_count; i++)
        pattern.mask |= schedule->lines[i].scoreboard_mask & vfe->scoreboard_mask;
    if (!pattern.mask)
        return true;

    const uint64_t terms[] = {vfe->scoreboard_deltas, pattern.mask, may_use_rows};
    uint64_t key = XXH3_64bits_withSeed(schedule->lines, schedule->line_count * sizeof *schedule->lines,
                                        XXH3_64bits(terms, sizeof terms));
    if (key != scoreboard->key) {
        for (unsigned i = 0; i < CS_MAX_DEPENDENCIES; i++)
            pattern.deltas[i] = delta_of(vfe, i);
        find_box(&pattern);
        scoreboard->key = 0;
        cs_lines_clear(&scoreboard->lines);
        bool use_rows = may_use_rows && can_order_in_rows(&pattern);
        bool ordered = use_rows ? order_in_rows(scoreboard, &pattern, error)
                                : order_in_waves(scoreboard, &pattern, error);
        if (!ordered)
            return false;
        scoreboard->key = key;
    }

    schedule->order = scoreboard->order;
    schedule->lines = scoreboard->lines.items;
    schedule->line_count = scoreboard->lines.count;
    schedule->wave_ends = scoreboard->wave_ends;
    schedule->wave_count = scoreboard->wave_count;
    schedule->reach = scoreboard->reach;
    return true;
}

void cs_scoreboard_free(struct cs_scoreboard *scoreboard)
{
    free(scoreboard->lines.items);
    free(scoreboard->wave_ends);
}
