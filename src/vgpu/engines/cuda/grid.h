/* Cuts a schedule into launches. */
#pragma once

#include "vgpu/cs/schedule.h"

/* Groups that follow each other in the schedule. The members mean what they do in struct cuda_launch. */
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

/* False at the end. No grid holds groups of two waves. */
bool cuda_next_grid(struct cuda_cursor *cursor, struct cuda_grid *grid);
