/* Changes a frame's form on the device. Planes that both forms have alike are shared, not copied. */
#pragma once

#include "filter/frame.h"

/* The YUV that stands in for RGB, for a filter that needs YUV: planar 4:2:0 of full range by recommendation
 * 601, with the alpha beside it. Any other form is returned as it is. */
struct form form_as_yuv(struct form form);

/* `form` has the frame's size and depth, and either its model and subsampling or those of form_as_yuv().
 * `fields` are kept apart where chroma is subsampled. `destination` is as for frame_make_plane(). */
void frame_convert(struct work *work, struct frame *frame, struct form form, struct fields fields,
                   const struct frame *destination);

/* Writes `to` as a weighted sum of three planes, of which the last two may be subsampled by these shifts. */
struct mixture {
    const struct plane *planes[3];
    double weights[3], bias;
    uint32_t largest;
    unsigned shift_x, shift_y;
};
void mix_planes(struct work *work, const struct mixture *mixture, struct fields fields,
                const struct plane *to);
