/* A schedule lists all thread groups of a dispatch, and says which of them must wait for which. It is the
 * common form of the walkers and of MEDIA_OBJECT, and says nothing about who runs the groups. A media thread
 * counts as a group of one.
 *
 * The groups are numbered in the order in which they start. A frame has many thousands, so they are stored as
 * lines: runs of groups whose position, which the kernel reads from r0.1, advances by a constant step. */
#pragma once

#include "vgpu/engine.h"

/* The scoreboard has eight dependencies (Broxton PRM, volume 6, "Media State and Primitive Commands"). */
enum { CS_MAX_DEPENDENCIES = 8 };

/* Groups whose r0.1 goes up by a constant step. */
struct cs_line {
    uint64_t first;    /* the number of its first group */
    uint32_t position; /* the first group's r0.1 */
    uint32_t step, count;
    uint32_t own_offset;      /* of its payload in the schedule's `own_data` */
    uint32_t color;           /* added to r0.2 */
    uint32_t scoreboard_mask; /* the dependencies that it waits for */
};

enum cs_order {
    /* No dependencies are declared. A group may still poll for an earlier one, so the earliest unfinished
     * group must always be running. */
    CS_ORDER_START,
    /* The same guarantee, where groups probably do poll for those of earlier lines. So the workers share each
       line, where with CS_ORDER_START each takes a long run of lines and could get far ahead. */
    CS_ORDER_LINES,
    /* The groups form wavefronts. Those of one wave are independent of each other, and wait for all earlier
     * waves. */
    CS_ORDER_WAVES,
    /* The lines are rows of equal length. A group waits for those to its left, and for the row above as far
     * as `reach` groups to its right. */
    CS_ORDER_ROWS,
};

struct cs_schedule {
    enum cs_order order;
    uint32_t r0[8]; /* what all groups have in common */
    /* What threads get beside the payload that they share: a media command's inline and indirect data, or a
     * group's per-thread data. NULL if there is none. */
    const uint8_t *own_data;

    const struct cs_line *lines;
    size_t line_count;
    /* For GPGPU_WALKER, which has a single line: the line repeats for `rows` values of r0.6, and all of that
     * for `layers` values of r0.7. Otherwise both are 1. */
    uint32_t rows, layers;
    uint64_t groups; /* in all */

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

/* Gives the span that starts at `group` and ends after `limit` groups or with its line. `*line` is a hint
 * that speeds up the search. It may start as 0, and is updated for the next call. */
void cs_schedule_span(const struct cs_schedule *schedule, uint64_t group, uint64_t limit, size_t *line,
                      struct vgpu_span *span);

/* A growing array of lines. Its memory is kept from one dispatch to the next. */
struct cs_lines {
    struct cs_line *items;
    size_t count, capacity;
    uint64_t groups;
};

static inline void cs_lines_clear(struct cs_lines *lines)
{
    lines->count = lines->groups = 0;
}

/* Appends a line, and sets its `first`. */
bool cs_lines_add(struct cs_lines *lines, struct cs_line line, struct error *error);

/* A media thread's position in the thread space. The colour separates sets of threads that have the same
 * positions but do not depend on each other. */
struct cs_coords {
    uint32_t x, y, color;
};

/* A line of `count` media threads, with their positions packed as generation `ver` has them in r0. */
struct cs_line cs_media_line(unsigned ver, struct cs_coords start, int32_t dx, int32_t dy, uint32_t count);
/* The reverse: unpacks r0.1 and r0.2. */
struct cs_coords cs_media_coords(unsigned ver, uint32_t position, uint32_t color);
