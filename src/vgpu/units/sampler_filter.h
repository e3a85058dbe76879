/* The sampler's addressing and filtering. They follow OpenCL's formulas in single precision, where the
 * hardware keeps only 8 bits of a weight. */
#pragma once

#include "vgpu/units/pixel.h"

/* Smaller numbers count as zero, which covers all that the host's flush-to-zero mode could change. */
#define FILTER_SMALLEST 0x1p-125f
/* Coordinates stop here: far beyond any surface, and well within an int. */
#define FILTER_FARTHEST 0x1p30f

/* `coordinates` are u, v and r as the message gives them; `offsets` count whole pixels. */
struct filter_input {
    const struct unit_surface *surface;
    const struct unit_sampler *sampler;
    float coordinates[3];
    int32_t offsets[3];
};

struct texel filter_sample(const struct filter_input *input);

/* One channel of the four pixels that a linear filter would blend. */
struct texel filter_gather(const struct filter_input *input, unsigned channel);
