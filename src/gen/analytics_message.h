/* The register after the header of sample_8x8, when its function is one of the video analytics of Gen8 and
 * Gen9 and not the scaler. packing.h explains the notation. The places and numbers are those of IGC's
 * TranslateSendMedia.cpp and visa_igc_common_header.h. This header needs no libc. */
#pragma once

#include "gen/packing.h"

/* clang-format off */

#define GEN_ANALYTICS_PARTS(S) S(analytics_parameters, ANALYTICS_PARAMETERS, 8)

/* (u, v) is the block's first pixel, as floats in normalized coordinates, and the block lies 4 * `block_number`
 * rows below it. `mode` is 1 for a large convolver, or an enum gen_extremes. */
#define GEN_FIELDS_ANALYTICS_PARAMETERS(F) \
    F(centroid_rows,         0,  0,  3, UINT) \
    F(unread_0,              0,  3, 29, IGNORED("only for functions that are refused")) \
    F(block_number,          1,  0, 16, UINT) \
    F(u,                     2,  0, 32, UINT) \
    F(v,                     3,  0, 32, UINT) \
    F(unread_4,              4,  0, 64, IGNORED_ADDR("only for functions that are refused")) \
    F(unread_6,              6,  0, 32, IGNORED("only for functions that are refused")) \
    F(group,                 7,  0, 23, IGNORED("only lets the hardware reorder messages")) \
    F(mode,                  7, 23,  2, UINT) \
    F(shape,                 7, 25,  2, UINT) \
    F(no_sharpening,         7, 27,  1, IGNORED("only for the scaler")) \
    F(function,              7, 28,  4, UINT)

/* clang-format on */

GEN_ANALYTICS_PARTS(GEN_DEFINE_STRUCTURE)

/* Gen9 added those from 8 on. The numbers that are left out are the centroid of a bitmap (6), flood fill
 * (11), local binary patterns (12 and 13) and correlation search (15). */
enum gen_analytics_function {
    GEN_ANALYTICS_CONVOLVE = 1,
    GEN_ANALYTICS_MIN_MAX = 2,
    GEN_ANALYTICS_MIN_MAX_FILTER = 3,
    GEN_ANALYTICS_ERODE = 4,
    GEN_ANALYTICS_DILATE = 5,
    GEN_ANALYTICS_CENTROID = 7,
    GEN_ANALYTICS_CONVOLVE_DOWN = 8,
    GEN_ANALYTICS_CONVOLVE_ACROSS = 9,
    GEN_ANALYTICS_CONVOLVE_PIXELS = 10,
};

enum gen_analytics_shape { GEN_ANALYTICS_16X4 = 0, GEN_ANALYTICS_16X1 = 2, GEN_ANALYTICS_1X1 = 3 };
enum gen_bitmap_shape { GEN_BITMAP_64X4, GEN_BITMAP_32X4, GEN_BITMAP_64X1, GEN_BITMAP_32X1 };
enum gen_extremes { GEN_BOTH_EXTREMES, GEN_MAXIMUM_ONLY, GEN_MINIMUM_ONLY };

/* Beside GEN_DIRECT_Y8, the format in which these functions can write a surface. */
enum { GEN_DIRECT_SIGNED_Y16 = 6 };
