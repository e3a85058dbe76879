/* Resizes planes, in a pass along each axis, with weights that the host works out once for a stream. */
#pragma once

#include "filter/frame.h"

enum scale_method { SCALE_BILINEAR, SCALE_BICUBIC, SCALE_LANCZOS };

/* Ends with NULL. */
extern const char *const scale_method_names[];

/* The buffer `taps` of kernels/scale.cm, for one axis. */
struct taps {
    cm_surface *surface;
    uint32_t steps;
};

/* It starts as zeros, and serves one pair of sizes. */
struct scaler {
    enum scale_method method;
    enum cm_video_siting siting;
    struct {
        struct taps across, down[CM_FIELD_BOTTOM + 1];
    } luma, chroma;
};

void scaler_release(struct scaler *scaler);

/* Scales one plane of a planar frame, or one field of that, to the same of `to`. */
void scale_plane(struct work *work, struct scaler *scaler, const struct frame *source, unsigned plane,
                 enum cm_field field, const struct plane *to);
