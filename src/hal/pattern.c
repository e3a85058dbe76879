/* The dependency and walking patterns of Intel's CM API. Kernels rely on their exact vectors and order, which
 * Intel's runtime defines: the vectors and most orders in media-driver's cm_thread_space_rt.cpp, and the
 * walks in HalCm_SetupMediaWalkerParams of its cm_hal.cpp.
 *
 * Here each order is a closed form that gives a position a sort key, so one sort serves every pattern.
 * test/hal/orders.h states the orders independently. */
#include "hal/pattern.h"

#include <stdlib.h>

/* clang-format off */
/* 26Z and 26ZI have no walk, since the media walker cannot produce their orders. */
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

/* The walks that are missing go row by row, except for 26ZIG, which goes in blocks. */
static const struct hal_wavefront wavefronts[HAL_WALK_COUNT] = {
    [HAL_WALK_VERTICAL]    = {.left = 0, .down = 1},
    [HAL_WALK_WAVEFRONT]   = {.left = 1, .down = 1},
    [HAL_WALK_WAVEFRONT26] = {.left = 2, .down = 1},
    [HAL_WALK_26X]         = {.left = 2, .down = 2},
    [HAL_WALK_45D]         = {.left = 1, .down = 1, .starts_at_width = true},
    [HAL_WALK_45XD_2]      = {.left = 1, .down = 2, .starts_at_width = true},
};
/* clang-format on */

enum {
    /* CM_26ZI_BLOCK_WIDTH and CM_26ZI_BLOCK_HEIGHT of media-driver's cm_common.h. */
    DEFAULT_26ZI_WIDTH = 16,
    DEFAULT_26ZI_HEIGHT = 8,
    MAX_KEY_FIELD = (1 << HAL_KEY_FIELD_BITS) - 1, /* more than any coordinate */
};

const struct hal_vectors *hal_space_vectors(const struct hal_space *space)
{
    return space->vectors ? space->vectors : &dependencies[space->dependency].vectors;
}

bool hal_space_is_walkable(const struct hal_space *space)
{
    if (space->order)
        return false;
    bool pattern_has_walk =
        space->dependency != HAL_DEPENDENCY_26Z && space->dependency != HAL_DEPENDENCY_26ZI;
    return space->walker_dwords || pattern_has_walk;
}

enum hal_walk hal_space_walk(const struct hal_space *space)
{
    return space->dependency ? dependencies[space->dependency].walk : space->walk;
}

struct hal_wavefront hal_walk_wavefront(enum hal_walk walk)
{
    return wavefronts[walk];
}

uint32_t hal_wave_count(struct hal_wavefront wavefront, const struct hal_space *space)
{
    return space->width + wavefront.left * ((space->height - 1) / wavefront.down);
}

/* A key that sorts by `wave`, then by `first`, and so on. */
static uint64_t make_key(uint32_t wave, uint32_t first, uint32_t second, uint32_t third, uint32_t fourth)
{
    const uint64_t base = MAX_KEY_FIELD + 1;
    return (((wave * base + first) * base + second) * base + third) * base + fourth;
}

/* The four threads of a 2x2 block run in the shape of a Z, in four successive waves. A block starts four
 * waves after the one to its left, and six after the one above (Wavefront26ZSequence). */
static uint64_t key_26z(uint32_t x, uint32_t y)
{
    enum { SIDE = 2, BLOCK_THREADS = SIDE * SIDE, WAVES_AFTER_LEFT = 4, WAVES_AFTER_ABOVE = 6 };
    uint32_t block_wave = WAVES_AFTER_LEFT * (x / SIDE) + WAVES_AFTER_ABOVE * (y / SIDE);
    uint32_t place_in_block = x % SIDE + SIDE * (y % SIDE);
    uint32_t wave = block_wave + place_in_block;
    /* The first thread of a block at the left edge needs only the block above, and can start right after
     * it. */
    bool starts_row_of_blocks = x == 0 && y > 0 && y % SIDE == 0;
    if (starts_row_of_blocks)
        wave -= WAVES_AFTER_ABOVE - BLOCK_THREADS;
    return make_key(wave, x, 0, 0, 0);
}

/* Blocks run as a 26 degree wavefront, and within a block the even columns go before the odd ones. The four
 * orders are those of Wavefront26ZISeqVVHV26, -VVHH26, -VV26HH26 and -VV1x26HH1x26. */
static uint64_t key_26zi(const struct hal_space *space, uint32_t x, uint32_t y)
{
    uint32_t block_width = space->block_width_26zi ? space->block_width_26zi : DEFAULT_26ZI_WIDTH;
    uint32_t block_height = space->block_height_26zi ? space->block_height_26zi : DEFAULT_26ZI_HEIGHT;
    uint32_t block_y = y / block_height;
    uint32_t wave = x / block_width + HAL_26_LEFT_PER_ROW * block_y;
    uint32_t lowest_block_first = MAX_KEY_FIELD - block_y;

    uint32_t column = x % block_width, row = y % block_height;
    uint32_t is_odd = column % 2;
    /* In all orders but the default, a line is an even column, or the odd columns' threads in one row. */
    uint32_t line = is_odd ? row : column;
    uint32_t in_line = is_odd ? column : row;
    switch (space->order_26zi) {
    case HAL_26ZI_COLUMNS_THEN_ROWS: return make_key(wave, block_y, is_odd, line, in_line);
    case HAL_26ZI_BLOCKS_TOGETHER: return make_key(wave, is_odd, lowest_block_first, line, in_line);
    case HAL_26ZI_LINES_TOGETHER: return make_key(wave, is_odd, line, lowest_block_first, in_line);
    default: return make_key(wave, block_y, is_odd, column, row);
    }
}

/* 2x2 blocks run as a 26 degree wavefront, each block row by row. */
static uint64_t key_26zig(uint32_t x, uint32_t y)
{
    uint32_t block_x = x / HAL_26ZIG_BLOCK_SIDE, block_y = y / HAL_26ZIG_BLOCK_SIDE;
    return make_key(block_x + HAL_26_LEFT_PER_ROW * block_y, y, x, 0, 0);
}

static uint64_t key_wavefront(const struct hal_space *space, struct hal_wavefront wavefront, uint32_t x,
                              uint32_t y)
{
    uint32_t wave = x + wavefront.left * (y / wavefront.down);
    bool is_in_skipped_corner = wavefront.starts_at_width && wave < space->width;
    if (is_in_skipped_corner)
        wave += hal_wave_count(wavefront, space);
    uint32_t pass = y % wavefront.down;
    return make_key(wave, pass, y, 0, 0);
}

static uint64_t key_of(const struct hal_space *space, uint32_t x, uint32_t y)
{
    if (space->dependency == HAL_DEPENDENCY_26Z)
        return key_26z(x, y);
    if (space->dependency == HAL_DEPENDENCY_26ZI)
        return key_26zi(space, x, y);

    enum hal_walk walk = hal_space_walk(space);
    if (walk == HAL_WALK_26ZIG)
        return key_26zig(x, y);
    if (wavefronts[walk].down)
        return key_wavefront(space, wavefronts[walk], x, y);
    return make_key(y, x, 0, 0, 0); /* each row is a wave */
}

static int compare_keys(const void *left, const void *right)
{
    const struct hal_ordered_position *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

struct hal_ordered_position *hal_space_order(const struct hal_space *space)
{
    size_t count = (size_t)space->width * space->height;
    struct hal_ordered_position *order = malloc(count * sizeof *order);
    if (!order)
        return NULL;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        struct hal_position in_rows = {.x = (uint16_t)(i % space->width), .y = (uint16_t)(i / space->width)};
        struct hal_position at = space->order ? space->order[i] : in_rows;
        order[i] = (struct hal_ordered_position){.key = key_of(space, at.x, at.y), .at = at};
        if (i > 0 && order[i - 1].key >= order[i].key)
            is_sorted = false;
    }
    /* An application's own order stays as it is. Its keys then only tell where a new wave begins. */
    if (!is_sorted && !space->order)
        qsort(order, count, sizeof *order, compare_keys);
    return order;
}
