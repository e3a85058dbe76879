/* Cuts a dispatch's schedule into CUDA grids, each of which is one launch. */
#pragma once

#include "vgpu/cs/schedule.h"

/* Consecutive groups of the schedule. The sizes count groups, not blocks. The other members mean what they do
 * in struct cuda_launch. */
struct cuda_grid {
    uint32_t width, height, depth;
    uint32_t r0[8], x_step, y_step, y_rows;
    uint32_t own_offset;
    bool uses_lines;
};

struct cuda_cursor {
    const struct cs_schedule *schedule;
    uint32_t max_groups; /* in one grid */
    uint64_t group;      /* the next one */
    size_t line, wave;
};

/* Gives the largest grid that starts at the cursor, and moves past it. False at the end. No grid holds groups
 * of two waves, since the blocks of a launch run in no defined order. */
bool cuda_next_grid(struct cuda_cursor *cursor, struct cuda_grid *grid);
