/* A frame's form: how its samples lie in planes. Kernels differ in the form that they want, so a frame may
 * change it on its way through a chain. */
#pragma once

#include "cm_video.h"
#include "util/error.h"

/* Planar RGB has R, G and B in the first three. Interleaved channels lie in the plane of the first of them.
 */
enum { PLANE_LUMA, PLANE_CB, PLANE_CR, PLANE_ALPHA, PLANE_COUNT };

enum model { MODEL_YUV, MODEL_GRAY, MODEL_RGB };

enum packing {
    PACKING_PLANAR,
    PACKING_SEMIPLANAR,
    /* Semi-planar in one surface, whose size is rounded up as block reads need. The margin repeats the edge.
     */
    PACKING_NV12,
    PACKING_RGBA,
    PACKING_BGRA
};

enum samples {
    SAMPLES_BYTES,
    /* Three ways for a sample to lie in 16 bits. When it is stretched, its largest value is 65535, which an
     * image function reads as 1. */
    SAMPLES_LOW_BITS,
    SAMPLES_HIGH_BITS,
    SAMPLES_STRETCHED,
    /* Only between passes. */
    SAMPLES_HALF,
    SAMPLES_FLOAT
};

struct form {
    uint32_t width, height;
    enum model model;
    enum packing packing;
    enum samples samples;
    uint8_t bits;             /* of the stream */
    uint8_t shift_x, shift_y; /* of the chroma planes, whose sizes round up */
    bool has_alpha;
};

struct plane_shape {
    uint32_t width, height, pixel_bytes;
    enum cm_format format;
};

/* Copies the caller's struct, with its defaults filled in, if it describes a format that exists. */
bool format_read(const struct cm_video_format *given, struct cm_video_format *format, struct error *error);

struct form form_of_format(const struct cm_video_format *format);

/* The same picture in a plane for each channel, with its samples in the low bits. */
struct form form_planar(struct form form);

/* Whether it is 8-bit 4:2:0, and whether NV12 then needs no margin. */
bool form_is_8_bit_420(const struct form *form);
bool form_fills_nv12(const struct form *form);

bool form_has_plane(const struct form *form, unsigned plane);
struct plane_shape form_plane_shape(const struct form *form, unsigned plane);

static inline bool plane_is_chroma(unsigned plane)
{
    return plane == PLANE_CB || plane == PLANE_CR;
}

static inline uint32_t form_largest_sample(const struct form *form)
{
    return (1u << form->bits) - 1;
}
