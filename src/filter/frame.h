/* Video frames on a device, and their way to and from host memory. */
#pragma once

#include "client/client.h"

#define FRAME_MAX_PLANES 4

/* A frame in host memory. */
struct picture {
    enum cm_format format; /* of the first plane: R8, R16, or a format of RGB pixels */
    uint32_t width, height;
    uint8_t plane_count;      /* 1: gray or RGB; 2: U and V interleaved; 3; 4: with alpha */
    uint8_t shift_x, shift_y; /* of the chroma planes, whose sizes round up */
    uint8_t spare_bits;       /* unused at the top of a 16-bit sample: kernels see the whole range */
    bool full_range;
    uint8_t *data[FRAME_MAX_PLANES];
    size_t stride[FRAME_MAX_PLANES];
};

struct frame {
    cm_surface *whole; /* NULL when the planes are surfaces of their own */
    cm_surface *planes[FRAME_MAX_PLANES];
    unsigned plane_count;
    uint32_t plane_size[FRAME_MAX_PLANES][2]; /* in pixels */
    enum cm_format format;                    /* of `whole`, else of the first plane */
    bool full_range;
};

bool picture_is_rgb(enum cm_format format);
bool picture_fits_nv12(const struct picture *picture);

/* Points the picture at planes that follow each other at `memory`, unpadded. Returns their size. */
size_t picture_pack(struct picture *picture, uint8_t *memory);

/* A frame for such pictures. With `as_nv12` it is one surface, whose size is rounded up as block reads need.
 * Like frame_adopt(), it must be released after a failure too. */
bool frame_create(cm_device *device, const struct picture *picture, bool as_nv12, struct frame *frame,
                  struct error *error);

/* Makes a frame of the top left part of an RGB, NV12 or P010 surface, and owns the surface. */
bool frame_adopt(cm_surface *surface, uint32_t width, uint32_t height, struct frame *frame,
                 struct error *error);
void frame_release(struct frame *frame);

bool frame_upload(const struct frame *frame, const struct picture *picture, struct error *error);
bool frame_download(const struct frame *frame, const struct picture *picture, struct error *error);
