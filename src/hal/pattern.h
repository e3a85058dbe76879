/* Dependency and walking patterns: whom a thread waits for, and the order in which threads start. */
#pragma once

#include "hal/params.h"

/* A walk in diagonal waves: from thread to thread x falls by `back` and y rises by `down`. With `down` at 2,
 * the odd rows follow in a second pass. */
struct hal_slope {
    uint8_t back, down; /* 0 down: not such a walk */
    bool from_width;    /* the waves from x = width on go first */
};

/* A position with its rank: threads start in the order of their keys. */
struct hal_ranked {
    uint64_t key;
    struct hal_position at;
};

static inline uint32_t hal_wave_of(const struct hal_ranked *ranked)
{
    return (uint32_t)(ranked->key >> 48);
}

const struct hal_vectors *hal_space_vectors(const struct hal_space *space);
/* False when no walker gives the space's order. */
bool hal_space_is_walkable(const struct hal_space *space);
enum hal_walk hal_space_walk(const struct hal_space *space);
struct hal_slope hal_walk_slope(enum hal_walk walk);
uint32_t hal_slope_waves(struct hal_slope slope, const struct hal_space *space);

/* All positions in the order in which they start, for the caller to free. NULL when out of memory. */
struct hal_ranked *hal_space_order(const struct hal_space *space);
