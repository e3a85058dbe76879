/* The geometry of a media block message: the rectangle that its header names, and how its rows lie in the
 * registers and in an interlaced frame. It is a header because the checker needs the same geometry. */
#pragma once

#include "vgpu/units/access.h"

struct media_block {
    int64_t x, y; /* x in bytes; y in rows of the field, if it is one */
    uint32_t width_bytes, rows;
    uint32_t first_byte, row_step; /* in the registers */
    bool is_field, bottom_field;
};

bool media_block_decode(const struct unit_access *a, const struct unit_surface *surface,
                        struct media_block *block);

/* Where row `row` of the block lies in the frame, or would lie. */
static inline int64_t media_frame_row(const struct media_block *block, uint32_t row)
{
    return block->is_field ? 2 * (block->y + row) + block->bottom_field : block->y + row;
}

/* Whether a row beyond the surface repeats the nearest of its own field, rather than of the frame. */
static inline bool media_keeps_field(const struct unit_surface *surface, const struct media_block *block)
{
    return block->is_field ? surface->boundary_mode != UNIT_BOUNDARY_PROGRESSIVE
                           : surface->boundary_mode == UNIT_BOUNDARY_INTERLACED;
}

/* The byte of the row that stands in for x, which lies outside it. */
uint32_t media_nearest_column(const struct unit_surface *surface, int64_t x);
