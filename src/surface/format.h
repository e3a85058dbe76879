/* The API's pixel formats. Each is one to three planes, and each plane has one of the hardware's surface
 * formats (gen/format.h) and may be subsampled relative to the first. */
#pragma once

#include "cm_rt.h"

struct format_plane {
    uint16_t hardware;                     /* enum gen_format */
    uint8_t pixel_bytes;                   /* of one element, such as a U,V pair */
    uint8_t x_shift, y_shift, pitch_shift; /* log2 of its subsampling, relative to the first plane */
};

struct format {
    enum cm_format id;
    const char *name;
    uint8_t plane_count;
    bool paired; /* one plane in which two pixels share their chroma */
    struct format_plane planes[CM_MAX_PLANES];
    uint16_t opencl_order, opencl_type; /* the enumerators that kernels can ask for */
};

/* Both return NULL when there is none. */
const struct format *format_get(enum cm_format id);
const struct format *format_at(size_t index);

/* The packed format that a plane has when it is seen alone. */
const struct format *format_of_plane(const struct format_plane *plane);

/* What a buffer is made of. */
extern const struct format format_bytes;

static inline bool format_allows_3d(const struct format *format)
{
    return format->plane_count == 1 && !format->paired;
}
