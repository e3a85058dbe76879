/* The sampler's addressing and filtering. They follow OpenCL's formulas in single precision, where the
 * hardware keeps only 8 bits of a weight. */
#pragma once

#include "vgpu/units/pixel.h"

/* Smaller numbers count as zero, which covers all that the host's flush-to-zero mode could change. */
#define FILTER_SMALLEST 0x1p-125f
/* Coordinates stop here: far beyond any surface, and well within an int. */
#define FILTER_FARTHEST 0x1p30f

/* What to filter: one mip level, or a blend of it with the next. */
struct filter_levels {
    uint32_t level;
    float next_weight;
    bool linear; /* within a level */
};

/* `coordinates` are u, v and r as the message gives them; `offsets` count whole pixels. */
struct filter_input {
    const struct unit_surface *surface;
    const struct unit_sampler *sampler;
    struct filter_levels levels;
    float coordinates[3];
    int32_t offsets[3];
};

/* sampler_lod.c. A level of detail (LOD) is the base 2 logarithm of the texels that a pixel spans. It has 8
 * fractional bits, as in the sampler state. */

/* Whether the LOD chooses between two filters. */
static inline bool filter_depends_on_lod(const struct unit_sampler *sampler)
{
    return sampler->min_filter != sampler->mag_filter || sampler->min_filter == GEN_FILTER_ANISOTROPIC;
}

/* How u, v and r change from a pixel to its neighbour on the right, and to the one below. */
struct filter_gradients {
    float right[3], down[3];
};

int32_t filter_lod_from_float(float lod);
int32_t filter_lod_from_gradients(const struct filter_input *input, const struct filter_gradients *gradients);
struct filter_levels filter_choose_levels(const struct filter_input *input, int32_t lod);

/* sampler_filter.c */

/* Makes any float a coordinate: not NaN, not tiny and not huge. */
float filter_bound(float value);

struct texel filter_sample(const struct filter_input *input);

/* One channel of the four pixels that a linear filter would blend. */
struct texel filter_gather(const struct filter_input *input, unsigned channel);
