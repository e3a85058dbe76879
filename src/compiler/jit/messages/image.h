/* Plain 2D images for sampler and typed messages, a pixel to a lane. The results are those of the units, bit
 * for bit. Nothing here can fault, so there is no slow path. */
#pragma once

#include "compiler/jit/messages/message.h"

struct image {
    const struct message *m;
    const struct unit_surface *surface;
    unsigned lanes;
    ir_ref sizes[2]; /* the width and the height, in each lane */
};

/* A pixel as it lies in memory: up to four dwords, or the low bits of one. */
struct image_pixel {
    ir_ref dwords[4];
};

/* Floats or, in an integer format, dwords. */
struct image_texel {
    ir_ref channels[4];
};

/* image.c. False for any other surface. */
bool image_open(const struct message *m, struct image *image);
/* The dwords of a parameter, counted from the header on; zeros if the payload ends before it. */
value_ref image_parameter(const struct image *image, unsigned index);
ir_ref image_contains(const struct image *image, ir_ref x, ir_ref y);
/* Every lane's pixel must be inside. */
struct image_pixel image_load(const struct image *image, ir_ref x, ir_ref y, bool may_be_a_row);
void image_store(const struct image *image, ir_ref x, ir_ref y, const struct image_pixel *pixel,
                 ir_ref enabled);
void image_reply(const struct image *image, unsigned byte, ir_ref channel, bool may_be_nan);

/* texel.c */
bool texel_is_supported(const struct gen_format_layout *layout);
/* Channels that the format lacks are 0, and alpha 1. */
struct image_texel texel_decode(const struct image *image, const struct image_pixel *pixel);
struct image_pixel texel_encode(const struct image *image, const value_ref channels[4]);
ir_ref texel_constant(const struct image *image, int number);
/* A read by integer coordinates, which gives zeros outside, and where `lod` is not 0. */
struct image_texel texel_fetch(const struct image *image, value_ref x, value_ref y, value_ref lod);
