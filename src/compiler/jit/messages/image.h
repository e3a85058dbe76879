/* Inline access to images, for sampler and typed messages, with one pixel for each lane. image.c moves pixels
 * between memory and vectors, and texel.c converts between a pixel's bits and its four channels.
 *
 * Only plain 2D surfaces qualify: linear or Y-tiled, not arrays or fields, and in a simple format. The code
 * is specialised on that format. Out-of-range coordinates are clamped or masked, so nothing can fault and
 * there is no slow path. The results are those of the units, bit for bit. */
#pragma once

#include "compiler/jit/messages/message.h"

struct image {
    const struct message *m;
    const struct unit_surface *surface;
    unsigned lanes;
    ir_ref sizes[2]; /* the width and the height, in each lane */
};

/* Each lane's pixel as it lies in memory: up to four dwords, or the low bits of one. */
struct image_pixel {
    ir_ref dwords[4];
};

/* Each lane's pixel as the kernel sees it: red, green, blue and alpha as floats or, in an integer format, as
 * dwords. */
struct image_texel {
    ir_ref channels[4];
    ir_ref is_inside; /* from texel_fetch() alone: whether the lane's pixel lies in the image */
};

/* ---- image.c ---- */

/* Guards the layout and the format of the message's surface. Returns false if it does not qualify. */
bool image_open(const struct message *m, struct image *image);
/* Parameter `index` of each lane, such as a coordinate. It is 0 if the payload ends before it. */
value_ref image_parameter(const struct image *image, unsigned index);
/* For each lane, whether (x, y) is inside. A negative coordinate is not. */
ir_ref image_contains(const struct image *image, ir_ref x, ir_ref y);
/* Speculates that the lanes' pixels are inside, if the integers x and y are known to put them side by side
 * and all are enabled. Returns the address of the first, or NULL. The next two functions take it. */
ir_ref image_assume_row(const struct image *image, value_ref x, value_ref y);
struct image_pixel image_load_row(const struct image *image, ir_ref first);
void image_store_row(const struct image *image, ir_ref first, const struct image_pixel *pixel);
/* The pixel of every lane, enabled or not, must be inside. With `may_be_a_row`, the code tests whether the
 * lanes are neighbours, and then loads vectors instead of gathering. */
struct image_pixel image_load(const struct image *image, ir_ref x, ir_ref y, bool may_be_a_row);
/* The pixels of the `enabled` lanes must be inside. */
void image_store(const struct image *image, ir_ref x, ir_ref y, const struct image_pixel *pixel,
                 ir_ref enabled);
/* Writes one channel to the reply at `byte`, for the enabled lanes. */
void image_reply(const struct image *image, unsigned byte, ir_ref channel, bool may_be_nan);

/* ---- texel.c ---- */

/* Whether the format has inline conversions. */
bool texel_is_supported(const struct gen_format_layout *layout);
/* Channels that the format lacks are 0, and alpha 1. */
struct image_texel texel_decode(const struct image *image, const struct image_pixel *pixel);
struct image_pixel texel_encode(const struct image *image, const value_ref channels[4]);
/* `number` in every lane, as a float or an integer, whichever the format's channels are. */
ir_ref texel_constant(const struct image *image, int number);
/* What a read returns as this channel, by the surface's channel selects. */
ir_ref texel_select(const struct image *image, const struct image_texel *texel, unsigned channel);
/* A read by integer coordinates where image_assume_row() succeeds. Returns whether it has. */
bool texel_fetch_row(const struct image *image, value_ref x, value_ref y, struct image_texel *texel);
/* A read by integer coordinates. Outside the image, and at any level of detail but 0, the pixel's bits are
 * all zero. */
struct image_texel texel_fetch(const struct image *image, value_ref x, value_ref y, value_ref lod);
