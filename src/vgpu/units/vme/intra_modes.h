/* H.264's intra prediction (8.3), which predicts a square block from the pixels along its left and upper
 * edges. */
#pragma once

#include "vgpu/units/vme/distortion.h"

/* The modes of 4x4 and 8x8 blocks have these numbers. VME_PLANE is for 16x16 blocks and for chroma. */
enum vme_intra_mode {
    VME_VERTICAL,
    VME_HORIZONTAL,
    VME_DC,
    VME_DOWN_LEFT,
    VME_DOWN_RIGHT,
    VME_VERTICAL_RIGHT,
    VME_HORIZONTAL_DOWN,
    VME_VERTICAL_LEFT,
    VME_HORIZONTAL_UP,
    VME_PLANE,
};

enum { VME_CORNER = VME_SIZE };

/* The pixels around a block, as one line that runs up its left side, through the corner, and along its top.
 * So the left pixel of row y is at[VME_CORNER - 1 - y], and the one above column x is at[VME_CORNER + 1 + x].
 * For 4x4 and 8x8 blocks the top is twice as long as the block. */
struct vme_edge {
    uint8_t at[2 * VME_SIZE + 1];
    bool has_left, has_upper, has_corner;
};

bool vme_edge_allows(const struct vme_edge *edge, enum vme_intra_mode mode);

/* The low-pass filter that comes before the prediction of an 8x8 block of luma. */
void vme_smooth_edge(struct vme_edge *edge);

/* These fill one area of `prediction`. Chroma is one plane, of 8x8. */
void vme_predict_luma(const struct vme_edge *edge, enum vme_intra_mode mode, struct vme_area area,
                      struct vme_pixels *prediction);
void vme_predict_chroma(const struct vme_edge *edge, enum vme_intra_mode mode, struct vme_area area,
                        struct vme_pixels *prediction);
