/* All groups of a dispatch, numbered in the order in which they start, and the order in which they must end.
 * It says nothing of who runs them. */
#pragma once

#include "vgpu/engine.h"

enum { CS_MAX_DEPENDENCIES = 8 };

/* Groups whose r0.1 goes up by a constant step. */
struct cs_line {
    uint64_t first; /* the number of its first group */
    uint32_t position, step, count;
    uint32_t own_offset;      /* of its payload in the schedule's `own_data` */
    uint32_t color;           /* added to r0.2 */
    uint32_t scoreboard_mask; /* the dependencies that it waits for */
};

enum cs_order {
    /* A group may poll for any earlier one, so the earliest unfinished group must always be running. */
    CS_ORDER_START,
    /* The same, and it is likely that groups do poll for those of earlier lines. */
    CS_ORDER_LINES,
    /* The groups of a wave are independent, and need all earlier waves. */
    CS_ORDER_WAVES,
    /* The lines are equal rows. A group needs those to its left, and the row above up to `reach` to its
       right. */
    CS_ORDER_ROWS,
};

struct cs_schedule {
    enum cs_order order;
    uint32_t r0[8]; /* what all groups have in common */
    const uint8_t *own_data;

    const struct cs_line *lines;
    size_t line_count;
    /* The lines repeat for each value of r0.6, and those for each of r0.7. Above 1 only for a single line. */
    uint32_t rows, layers;
    uint64_t groups;

    const uint64_t *wave_ends; /* CS_ORDER_WAVES: the number of each wave's last group, plus one */
    size_t wave_count;
    uint32_t reach; /* CS_ORDER_ROWS */
};

/* Why a dispatch ended early. */
struct cs_failure {
    enum vgpu_outcome outcome;
    uint64_t group; /* in the schedule */
    struct vgpu_fault fault;
};

/* The span that starts at a group and has at most `limit` of them. `*line` remembers where the last call was,
 * and may start as 0. */
void cs_schedule_span(const struct cs_schedule *schedule, uint64_t group, uint64_t limit, size_t *line,
                      struct vgpu_span *span);

/* Lines in the making. The memory is kept from one dispatch to the next. */
struct cs_lines {
    struct cs_line *items;
    size_t count, capacity;
    uint64_t groups;
};

static inline void cs_lines_clear(struct cs_lines *lines)
{
    lines->count = lines->groups = 0;
}

/* Sets the line's `first`. */
bool cs_lines_add(struct cs_lines *lines, struct cs_line line, struct error *error);

/* Where a media thread finds its place in r0. */
struct cs_coords {
    uint32_t x, y, color;
};

/* A line of `count` media threads. */
struct cs_line cs_media_line(unsigned ver, struct cs_coords start, int32_t dx, int32_t dy, uint32_t count);
struct cs_coords cs_media_coords(unsigned ver, uint32_t position, uint32_t color);
