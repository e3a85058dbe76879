/* A layout says where a surface's pixels lie in its memory: its size, format and tiling, and the offset
 * and pitch of each plane. A view is the layout of a part of that memory, such as one plane or a
 * rectangle. This is only arithmetic, and needs no device. */
#pragma once

#include "gen/tiling.h"
#include "surface/format.h"

#define MAX_BUFFER_BYTES 0x80000000u
enum { MAX_2D_SIDE = 16384, MAX_3D_SIDE = 2048, MAX_PITCH_BYTES = 1 << 18, PAGE_BYTES = 4096 };

struct layout {
    enum cm_surface_type type;
    const struct format *format;
    enum gen_tiling tiling;
    uint32_t width, height, depth; /* a buffer is one row of bytes */
    uint32_t slice_rows;           /* from one slice to the next */
    struct cm_plane planes[CM_MAX_PLANES];
};

/* Checks the parameters, and lays the planes out one after the other. */
bool layout_create(struct layout *layout, const struct cm_surface_params *params);

/* Moves the slices of a new 3D surface to where that generation of GPU expects them. */
void layout_suit_generation(struct layout *layout, unsigned ver);

/* Checks pitches and offsets that someone else chose, against the hardware's rules and the memory's size. */
bool layout_check(const struct layout *layout, size_t memory_size);

/* The layout of the part of a surface that a view shows. */
bool layout_view(struct layout *view, const struct layout *whole, const struct cm_view_params *params);

/* The offset just past the last byte that the hardware may touch. */
size_t layout_end(const struct layout *layout);

struct cm_surface_info layout_describe(const struct layout *layout);

static inline enum cm_tiling layout_public_tiling(const struct layout *layout)
{
    return layout->tiling == GEN_TILING_LINEAR ? CM_TILING_LINEAR : CM_TILING_Y;
}

/* A size in a subsampled plane, rounded up. */
static inline uint32_t subsampled(uint32_t size, unsigned shift)
{
    return (uint32_t)(((uint64_t)size + (1u << shift) - 1) >> shift);
}
