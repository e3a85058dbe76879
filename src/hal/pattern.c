#include "hal/pattern.h"

#include <stdlib.h>

/* clang-format off */
static const struct {
    enum hal_walk walk;
    struct hal_vectors vectors;
} dependencies[HAL_DEPENDENCY_COUNT] = {
    [HAL_DEPENDENCY_WAVEFRONT]   = {HAL_WALK_WAVEFRONT,   {3, {{-1, 0}, {-1, -1}, {0, -1}}}},
    [HAL_DEPENDENCY_WAVEFRONT26] = {HAL_WALK_WAVEFRONT26, {4, {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}}}},
    [HAL_DEPENDENCY_VERTICAL]    = {HAL_WALK_VERTICAL,    {1, {{-1, 0}}}},
    [HAL_DEPENDENCY_HORIZONTAL]  = {HAL_WALK_HORIZONTAL,  {1, {{0, -1}}}},
    [HAL_DEPENDENCY_26X]   = {HAL_WALK_26X,   {7, {{-1, 3}, {-1, 1}, {-1, -1}, {0, -1}, {0, -2}, {0, -3}, {1, -3}}}},
    [HAL_DEPENDENCY_26ZIG] = {HAL_WALK_26ZIG, {5, {{-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}}},
    [HAL_DEPENDENCY_26Z]   = {.vectors =      {5, {{-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}}},
    [HAL_DEPENDENCY_26ZI]  = {.vectors =      {7, {{-1, 1}, {-2, 0}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}, {1, 0}}}},
};

static const struct hal_slope slopes[HAL_WALK_COUNT] = {
    [HAL_WALK_VERTICAL]    = {0, 1},
    [HAL_WALK_WAVEFRONT]   = {1, 1},
    [HAL_WALK_WAVEFRONT26] = {2, 1},
    [HAL_WALK_26X]         = {2, 2},
    [HAL_WALK_45D]         = {1, 1, true},
    [HAL_WALK_45XD_2]      = {1, 2, true},
};
/* clang-format on */

enum { DEFAULT_26ZI_WIDTH = 16, DEFAULT_26ZI_HEIGHT = 8, MAX_KEY_PART = 0xfff };

const struct hal_vectors *hal_space_vectors(const struct hal_space *space)
{
    return space->vectors ? space->vectors : &dependencies[space->dependency].vectors;
}

bool hal_space_is_walkable(const struct hal_space *space)
{
    return !space->order && (space->walker_dwords || (space->dependency != HAL_DEPENDENCY_26Z &&
                                                      space->dependency != HAL_DEPENDENCY_26ZI));
}

enum hal_walk hal_space_walk(const struct hal_space *space)
{
    return space->dependency ? dependencies[space->dependency].walk : space->walk;
}

struct hal_slope hal_walk_slope(enum hal_walk walk)
{
    return slopes[walk];
}

uint32_t hal_slope_waves(struct hal_slope slope, const struct hal_space *space)
{
    return space->width + slope.back * ((space->height - 1) / slope.down);
}

static uint64_t make_key(uint32_t wave, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint64_t base = MAX_KEY_PART + 1;
    return (((wave * base + a) * base + b) * base + c) * base + d;
}

/* A 2x2 block runs as a Z, four waves after the one to its left and six after the one above. At the left edge
 * its first thread need not wait that long. */
static uint64_t key_26z(uint32_t x, uint32_t y)
{
    uint32_t wave = 4 * (x / 2) + 6 * (y / 2) + x % 2 + 2 * (y % 2);
    return make_key(x == 0 && y && y % 2 == 0 ? wave - 2 : wave, x, 0, 0, 0);
}

/* Blocks run as a 26 degree wavefront; within them, the even columns go before the odd ones. */
static uint64_t key_26zi(const struct hal_space *space, uint32_t x, uint32_t y)
{
    uint32_t width = space->block_width_26zi ? space->block_width_26zi : DEFAULT_26ZI_WIDTH;
    uint32_t height = space->block_height_26zi ? space->block_height_26zi : DEFAULT_26ZI_HEIGHT;
    uint32_t row = y / height, wave = x / width + 2 * row, upward = MAX_KEY_PART - row;
    uint32_t i = x % width, j = y % height, odd = i % 2;
    uint32_t line = odd ? j : i, along = odd ? i : j;
    switch (space->order_26zi) {
    case HAL_26ZI_COLUMNS_THEN_ROWS: return make_key(wave, row, odd, line, along);
    case HAL_26ZI_BLOCKS_TOGETHER: return make_key(wave, odd, upward, line, along);
    case HAL_26ZI_LINES_TOGETHER: return make_key(wave, odd, line, upward, along);
    default: return make_key(wave, row, odd, i, j);
    }
}

static uint64_t key_of(const struct hal_space *space, uint32_t x, uint32_t y)
{
    if (space->dependency == HAL_DEPENDENCY_26Z)
        return key_26z(x, y);
    if (space->dependency == HAL_DEPENDENCY_26ZI)
        return key_26zi(space, x, y);

    enum hal_walk walk = hal_space_walk(space);
    if (walk == HAL_WALK_26ZIG)
        return make_key(x / 2 + 2 * (y / 2), y, x, 0, 0);
    struct hal_slope slope = slopes[walk];
    if (!slope.down)
        return make_key(y, x, 0, 0, 0);
    uint32_t wave = x + slope.back * (y / slope.down);
    if (slope.from_width && wave < space->width)
        wave += hal_slope_waves(slope, space);
    return make_key(wave, y % slope.down, y, 0, 0);
}

static int compare_keys(const void *left, const void *right)
{
    const struct hal_ranked *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

struct hal_ranked *hal_space_order(const struct hal_space *space)
{
    size_t count = (size_t)space->width * space->height;
    struct hal_ranked *order = malloc(count * sizeof *order);
    if (!order)
        return NULL;
    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        struct hal_position at = {(uint16_t)(i % space->width), (uint16_t)(i / space->width)};
        at = space->order ? space->order[i] : at;
        order[i] = (struct hal_ranked){key_of(space, at.x, at.y), at};
        sorted = sorted && (!i || order[i - 1].key < order[i].key);
    }
    if (!sorted && !space->order)
        qsort(order, count, sizeof *order, compare_keys);
    return order;
}
