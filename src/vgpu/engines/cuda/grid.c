/* Finds regular grids in a schedule. In a regular grid, a CUDA thread computes its group's position from its
 * block index. Any other order of groups becomes a one-dimensional grid in which each thread searches the
 * table of lines, which costs more. */
#include "vgpu/engines/cuda/grid.h"

#include <string.h>

enum {
    MAX_GRID_SIDE = 65535, /* CUDA's limit on y and z (Programming Guide, "Compute Capabilities") */
    MIN_ROW_GROUPS = 16,   /* narrower rows would leave most of a warp idle */
};

/* Extends a grid of one whole row of the GPGPU walker to more rows and, if it gets all rows, to more layers.
 * It stays within `limit` groups. */
static void add_rows(const struct cs_schedule *schedule, uint64_t group, uint32_t limit,
                     struct cuda_grid *grid)
{
    uint64_t row = group / grid->width % schedule->rows;
    grid->y_rows = 1;
    grid->height = (uint32_t)MIN(MIN(schedule->rows - row, limit / grid->width), MAX_GRID_SIDE);
    if (grid->height == schedule->rows)
        grid->depth = MIN(limit / grid->width / grid->height, MAX_GRID_SIDE);
}

/* Extends a grid of one whole line to two dimensions, if the following lines are of the same length and
 * evenly spaced, as those of a raster scan are. */
static bool add_equal_lines(const struct cs_line *lines, uint32_t limit, struct cuda_grid *grid)
{
    uint32_t height = MIN(limit / grid->width, MAX_GRID_SIDE);
    if (grid->width != lines->count || grid->width < MIN_ROW_GROUPS || height < 2)
        return false;
    uint32_t y_step = lines[1].position - lines->position;
    for (uint32_t y = 1; y < height; y++)
        if (lines[y].count != lines->count || lines[y].step != lines->step ||
            lines[y].color != lines->color || lines[y].own_offset != lines->own_offset ||
            lines[y].position != lines->position + y * y_step)
            return false;
    grid->height = height;
    grid->y_step = y_step;
    return true;
}

static uint64_t wave_end(struct cuda_cursor *cursor)
{
    const struct cs_schedule *schedule = cursor->schedule;
    if (schedule->order != CS_ORDER_WAVES)
        return schedule->groups;
    while (schedule->wave_ends[cursor->wave] <= cursor->group)
        cursor->wave++;
    return schedule->wave_ends[cursor->wave];
}

bool cuda_next_grid(struct cuda_cursor *cursor, struct cuda_grid *grid)
{
    const struct cs_schedule *schedule = cursor->schedule;
    if (cursor->group == schedule->groups)
        return false;
    uint32_t limit = (uint32_t)MIN(wave_end(cursor) - cursor->group, cursor->max_groups);
    struct vgpu_span span;
    cs_schedule_span(schedule, cursor->group, limit, &cursor->line, &span);
    const struct cs_line *line = &schedule->lines[cursor->line];
    *grid = (struct cuda_grid){span.count, 1, 1, .x_step = span.step, .own_offset = line->own_offset};
    memcpy(grid->r0, span.r0, sizeof span.r0);

    if (schedule->line_count == 1) {
        if (span.count == line->count)
            add_rows(schedule, cursor->group, limit, grid);
    } else if (span.count < limit && !add_equal_lines(line, limit, grid)) {
        *grid = (struct cuda_grid){limit, 1, 1, .uses_lines = true};
        memcpy(grid->r0, schedule->r0, sizeof schedule->r0);
    }
    cursor->group += (uint64_t)grid->width * grid->height * grid->depth;
    return true;
}
