/* How the VME unit reads its pictures: as rectangles, which it copies before it works on them. The checker
 * gets a list of these. */
#pragma once

#include "vgpu/units/access.h"

/* One plane of a frame or of a field. Its row y is row `first_row + y * row_step` of the surface. */
struct vme_picture {
    const struct unit_surface *surface;
    uint32_t binding;
    uint32_t width, height; /* in bytes and rows */
    uint32_t first_row, row_step;
    uint32_t pixel_bytes; /* 2 for U,V pairs */
};

struct vme_rectangle {
    int32_t x, y, width, height;
};

/* A message reads at most a forward and a backward rectangle for each 4x4 block, and the source. Each
 * rectangle here lies within its picture. */
struct vme_reads {
    unsigned count;
    struct vme_read {
        struct vme_picture picture;
        struct vme_rectangle rectangle;
    } items[2 * 16 + 1];
};

static inline uint32_t vme_surface_row(const struct vme_picture *picture, uint32_t y)
{
    return picture->first_row + y * picture->row_step;
}

/* The luma of the surface at a binding, or of one of its fields. False after a fault. */
bool vme_open_picture(const struct unit_access *a, unsigned binding, bool is_field, bool bottom_field,
                      struct vme_picture *picture);

/* The U,V pairs that belong to `luma`. False after a fault. */
bool vme_open_chroma(const struct unit_access *a, const struct vme_picture *luma, struct vme_picture *chroma);

/* Copies a rectangle to rows that lie `pitch` bytes apart. Outside the picture the nearest pixel repeats.
 * Adds it to `reads`, unless that is NULL. */
void vme_fetch(const struct vme_picture *picture, struct vme_rectangle rectangle, uint8_t *to, unsigned pitch,
               struct vme_reads *reads);

/* unit_estimate_motion(), which also lists what it reads. */
bool vme_execute(const struct unit_access *a, struct vme_reads *reads);
