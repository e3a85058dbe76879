/* Finds a group's line and r0 header in a schedule, and packs media threads' positions into that header. */
#include "vgpu/cs/schedule.h"

#include "util/array.h"

/* The lines take 2 GiB at this limit. In the worst case each thread is a line of its own, and on Gen9 that
 * fits the largest space of Intel's CM runtime: 2047 x 2047 threads in 16 colours (the media driver's
 * cm_def.h and cm_hal.h). With the 256 colours of Gen11 and Gen12, that space fits if its lines average 16
 * threads. Rows, columns and wavefronts have about a thousand. */
enum { MAX_LINES = 1 << 26 };

static bool line_holds(const struct cs_schedule *schedule, size_t line, uint64_t group)
{
    if (line >= schedule->line_count)
        return false;
    /* Wraps around, and so is too large, if the group lies before the line. */
    uint64_t index_in_line = group - schedule->lines[line].first;
    return index_in_line < schedule->lines[line].count;
}

/* Callers mostly move forward, so `hint`, the line that was found last time, and its successor are tried
 * before a binary search. */
static size_t find_line(const struct cs_schedule *schedule, uint64_t group, size_t hint)
{
    if (line_holds(schedule, hint, group))
        return hint;
    if (line_holds(schedule, hint + 1, group))
        return hint + 1;
    size_t low = 0, high = schedule->line_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (schedule->lines[middle].first <= group)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void cs_schedule_span(const struct cs_schedule *schedule, uint64_t group, uint64_t limit, size_t *line,
                      struct vgpu_span *span)
{
    memcpy(span->r0, schedule->r0, sizeof span->r0);
    /* GPGPU_WALKER has one line, which is repeated for each y and z. */
    bool line_repeats = schedule->rows > 1 || schedule->layers > 1;
    if (line_repeats) {
        uint64_t row = group / schedule->lines->count;
        group %= schedule->lines->count;
        span->r0[VGPU_R0_GROUP_Y] += (uint32_t)(row % schedule->rows);
        span->r0[VGPU_R0_GROUP_Z] += (uint32_t)(row / schedule->rows);
    }

    *line = find_line(schedule, group, *line);
    const struct cs_line *found = &schedule->lines[*line];
    uint32_t skipped = (uint32_t)(group - found->first);
    span->r0[VGPU_R0_POSITION] = found->position + skipped * found->step;
    span->r0[VGPU_R0_COLOR] += found->color;
    span->step = found->step;
    span->dependencies = found->scoreboard_mask;
    span->count = (uint32_t)MIN(found->count - skipped, limit);
    span->own_data = schedule->own_data ? schedule->own_data + found->own_offset : NULL;
}

bool cs_lines_add(struct cs_lines *lines, struct cs_line line, struct error *error)
{
    if (lines->count == MAX_LINES)
        return error_set(error, "the threads lie on more than %d separate lines", MAX_LINES);
    if (!ARRAY_RESERVE(lines->items, lines->capacity, lines->count + 1))
        return error_set(error, "out of memory for the order of the threads");
    line.first = lines->groups;
    lines->items[lines->count++] = line;
    lines->groups += line.count;
    return true;
}

/* From Gen11 on, r0.1 holds x in bits 11:0, y in bits 23:12 and the colour in bits 31:24. Before that, x and
 * y take 16 bits each, and the colour is in bits 3:0 of r0.2. Intel's compiler reads them there
 * (expandPredefinedVars() in IGC's visa/BuildIRImpl.cpp). */
static unsigned y_shift(unsigned ver)
{
    return ver >= 11 ? 12 : 16;
}

enum { COLOR_SHIFT = 24, OLD_COLOR_BITS = 4 };

struct cs_line cs_media_line(unsigned ver, struct cs_coords start, int32_t dx, int32_t dy, uint32_t count)
{
    return (struct cs_line){
        .position = start.x | start.y << y_shift(ver) | (ver >= 11 ? start.color << COLOR_SHIFT : 0),
        /* Added, not ORed: a negative dx must borrow from y for position + step to come out right. */
        .step = (uint32_t)dx + ((uint32_t)dy << y_shift(ver)),
        .count = count,
        .color = ver >= 11 ? 0 : start.color,
    };
}

struct cs_coords cs_media_coords(unsigned ver, uint32_t position, uint32_t color)
{
    uint32_t mask = (uint32_t)low_bits(y_shift(ver));
    return (struct cs_coords){
        .x = position & mask,
        .y = position >> y_shift(ver) & mask,
        .color = ver >= 11 ? position >> COLOR_SHIFT : color & (uint32_t)low_bits(OLD_COLOR_BITS),
    };
}
