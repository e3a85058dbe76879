/* Dependency patterns and walking patterns: which neighbours a thread waits for, and the order in which the
 * threads of a space start. The order comes in two forms, which must agree: as a wavefront, from which
 * walker.c programs the media walker, and as a sorted list of positions, for MEDIA_OBJECT and the software
 * scoreboard. */
#pragma once

#include "hal/params.h"

/* A walk in waves. Each wave starts on the top row, one column to the right of the one before, and runs down
 * to the left: from thread to thread, x falls by `left` and y rises by `down`. With `down` at 2, a wave
 * covers the even rows, and then the odd rows in a second pass. */
struct hal_wavefront {
    uint8_t left, down;   /* `down` is 0 for a walk that is not of this kind */
    bool starts_at_width; /* the waves from x = width on go first, and then the corner that they skipped */
};

/* The slope of the "26 degree" patterns: a wave goes two steps left for each step down. */
enum { HAL_26_LEFT_PER_ROW = 2 };

/* 26ZIG is Intel's name for such a wavefront of square blocks, each of which runs row by row. */
enum { HAL_26ZIG_BLOCK_SIDE = 2 };

/* A position with its sort key: threads start in the order of their keys. */
struct hal_ordered_position {
    uint64_t key;
    struct hal_position at;
};

/* A key is the number of the wave, followed by four fields that order the threads within it. */
enum { HAL_KEY_FIELD_BITS = 12, HAL_KEY_WAVE_SHIFT = 4 * HAL_KEY_FIELD_BITS };

static inline uint32_t hal_wave_of(const struct hal_ordered_position *position)
{
    return (uint32_t)(position->key >> HAL_KEY_WAVE_SHIFT);
}

/* The space's own dependency vectors, or else those of its pattern. Never NULL. */
const struct hal_vectors *hal_space_vectors(const struct hal_space *space);
/* False when the media walker cannot produce the space's order. */
bool hal_space_is_walkable(const struct hal_space *space);
/* The walk that the space's dependency pattern implies, or else the one that it asks for. */
enum hal_walk hal_space_walk(const struct hal_space *space);
struct hal_wavefront hal_walk_wavefront(enum hal_walk walk);
/* How many waves cover the space. `wavefront.down` must not be 0. */
uint32_t hal_wave_count(struct hal_wavefront wavefront, const struct hal_space *space);

/* All width x height positions in the order in which they start, for the caller to free. NULL when out of
 * memory. */
struct hal_ordered_position *hal_space_order(const struct hal_space *space);
