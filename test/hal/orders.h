/* The patterns as Intel documents them, stated apart from the HAL's closed forms. */
#pragma once

#include "util/macros.h"

#include <stdint.h>
#include <stdlib.h>

enum { PATTERN_COUNT = 9, PATTERN_26Z = 5, PATTERN_26X, PATTERN_26ZIG, PATTERN_26ZI };

struct pattern {
    int number, width, height;
    int order, block_width, block_height; /* of 26ZI */
};

static const struct neighbours {
    int count, at[8][2];
} pattern_neighbours[PATTERN_COUNT] = {
    {0},
    {3, {{-1, 0}, {-1, -1}, {0, -1}}},
    {4, {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}}},
    {1, {{-1, 0}}},
    {1, {{0, -1}}},
    {5, {{-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}},
    {7, {{-1, 3}, {-1, 1}, {-1, -1}, {0, -1}, {0, -2}, {0, -3}, {1, -3}}},
    {5, {{-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}},
    {7, {{-1, 1}, {-2, 0}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}, {1, 0}}},
};

struct ranked {
    int key[5], position;
};

/* `waves` holds those found so far, plus one. */
static inline int wave_26z(const struct pattern *pattern, int *waves, int x,
                           int y) /* NOLINT(misc-no-recursion) */
{
    if (x < 0 || y < 0 || x >= pattern->width || y >= pattern->height)
        return 0;
    int *wave = &waves[y * pattern->width + x];
    if (!*wave) {
        int left = wave_26z(pattern, waves, x - 1, y), up = wave_26z(pattern, waves, x, y - 1);
        int up_right = x % 2 && y % 2 ? 0 : wave_26z(pattern, waves, x + 1, y - 1);
        int down_left = x % 2 || y % 2 ? 0 : wave_26z(pattern, waves, x - 1, y + 1);
        *wave = 1 + MAX(MAX(left, up), MAX(up_right, down_left));
    }
    return *wave;
}

static inline struct ranked rank_26zi(const struct pattern *pattern, int x, int y)
{
    int row = y / pattern->block_height, d = x / pattern->block_width + 2 * row;
    int i = x % pattern->block_width, j = y % pattern->block_height, p = i % 2, a = p ? j : i, b = p ? i : j;
    return (struct ranked[]){
        {{d, row, p, i, j}}, {{d, row, p, a, b}}, {{d, p, -row, a, b}}, {{d, p, a, -row, b}}}[pattern->order];
}

static inline struct ranked rank(const struct pattern *pattern, int *waves, int x, int y)
{
    switch (pattern->number) {
    case 1: return (struct ranked){{x + y, y}};
    case 2: return (struct ranked){{x + 2 * y, y}};
    case 3: return (struct ranked){{x, y}};
    case PATTERN_26Z: return (struct ranked){{wave_26z(pattern, waves, x, y), x}};
    case PATTERN_26X: return (struct ranked){{x + y / 2 * 2, y % 2, y}};
    case PATTERN_26ZIG: return (struct ranked){{x / 2 + y / 2 * 2, y / 2, y % 2, x % 2}};
    case PATTERN_26ZI: return rank_26zi(pattern, x, y);
    default: return (struct ranked){{y, x}};
    }
}

static inline int compare_ranks(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    for (size_t i = 0; i < ARRAY_SIZE(a->key); i++)
        if (a->key[i] != b->key[i])
            return a->key[i] - b->key[i];
    return 0;
}

/* Writes the positions, as y * width + x, in the order in which they start. */
static inline void pattern_order(const struct pattern *pattern, int *order)
{
    size_t count = (size_t)pattern->width * (size_t)pattern->height;
    struct ranked *ranks = calloc(count, sizeof *ranks);
    int *waves = calloc(count, sizeof *waves);
    for (int i = 0; i < (int)count; i++) {
        ranks[i] = rank(pattern, waves, i % pattern->width, i / pattern->width);
        ranks[i].position = i;
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < count; i++)
        order[i] = ranks[i].position;
    free(ranks);
    free(waves);
}
