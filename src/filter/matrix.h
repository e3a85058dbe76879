/* The YUV matrices of the ITU-R's recommendations 601, 709 and 2020. RGB and luma run from 0 to 1, and chroma
 * from -0.5 to 0.5. */
#pragma once

#include <stdint.h>

/* What a stream is taken to use if it does not say. */
#define DEFAULT_MATRIX 601

/* A row for each channel of the result. */
struct matrix {
    double m[3][3];
};

struct matrix matrix_to_yuv(uint32_t recommendation);
struct matrix matrix_to_rgb(uint32_t recommendation);

/* From the YUV of one recommendation to that of another. */
struct matrix matrix_between(uint32_t from, uint32_t to);
