/* From a level of detail to the filter and the mip levels that a sample takes. The steps are those of SNB PRM
 * vol. 4 part 1, 2.2.1: bias, clamp, decide between magnifying and minifying, and apply the mip filter. */
#include "vgpu/units/sampler_filter.h"

enum { LOD_BITS = 8, LOD_ONE = 1 << LOD_BITS, LARGEST_LOD = 64 };

int32_t filter_lod_from_float(float lod)
{
    return (int32_t)(CLAMP(filter_bound(lod), -LARGEST_LOD, LARGEST_LOD) * LOD_ONE);
}

/* log2(value) with `fraction_bits` bits, rounded down. There is no math library on a GPU, and its results
 * would differ from the host's. Squaring the mantissa doubles its logarithm, which brings up the next bit. */
static int32_t log2_fixed(double value, unsigned fraction_bits)
{
    const unsigned mantissa_bits = 52, exponent_bias = 1023;
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    int32_t result = (int32_t)(bits >> mantissa_bits) - (int32_t)exponent_bias;
    bits = (bits & low_bits(mantissa_bits)) | (uint64_t)exponent_bias << mantissa_bits;
    __builtin_memcpy(&value, &bits, sizeof value);
    for (unsigned bit = 0; bit < fraction_bits; bit++) {
        value *= value;
        result = 2 * result + (value >= 2);
        if (value >= 2)
            value /= 2;
    }
    return result;
}

static double squared_texels(const struct filter_input *input, const float gradient[3])
{
    struct mip_size size = mip_size(input->surface, input->surface->first_level);
    const uint32_t sizes[] = {size.width, size.rows, size.depth};
    double sum = 0;
    for (unsigned axis = 0; axis < mip_dimensions(input->surface); axis++) {
        double texels = (double)filter_bound(gradient[axis]) * (input->sampler->normalized ? sizes[axis] : 1);
        sum += texels * texels;
    }
    return sum;
}

int32_t filter_lod_from_gradients(const struct filter_input *input, const struct filter_gradients *gradients)
{
    double right = squared_texels(input, gradients->right), down = squared_texels(input, gradients->down);
    /* One fractional bit less halves the logarithm, which takes the square root. */
    return log2_fixed(MAX(right, down), LOD_BITS - 1);
}

/* At the two lower qualities, a level that would weigh less than 2/8 or 3/8 is left out (BXT PRM vol. 2c,
 * SAMPLER_STATE, "Trilinear Filter Quality"). */
static int32_t drop_faint_level(const struct unit_sampler *sampler, int32_t lod)
{
    int32_t least_weight = sampler->trilinear_quality >= 2 ? sampler->trilinear_quality * LOD_ONE / 8 : 0;
    int32_t fraction = lod % LOD_ONE, nearest = (lod + LOD_ONE / 2) / LOD_ONE * LOD_ONE;
    return MIN(fraction, LOD_ONE - fraction) < least_weight ? nearest : lod;
}

struct filter_levels filter_choose_levels(const struct filter_input *input, int32_t lod)
{
    const struct unit_surface *surface = input->surface;
    const struct unit_sampler *sampler = input->sampler;
    /* Where the two limits cross, the lower one wins. */
    lod += sampler->lod_bias;
    if (sampler->preclamps)
        lod = MAX(MIN(lod, sampler->max_lod), sampler->min_lod);
    bool magnifies = lod <= MAX(surface->base_half_levels, sampler->base_half_levels) * LOD_ONE / 2;
    enum gen_filter filter = magnifies ? sampler->mag_filter : sampler->min_filter;
    enum gen_mip_filter mip_filter =
        magnifies && !sampler->mip_filter_magnifies ? GEN_MIP_NONE : sampler->mip_filter;

    int32_t last_lod = (surface->last_level - surface->first_level) * LOD_ONE;
    int32_t lowest = MIN(sampler->min_lod, last_lod), highest = MIN(sampler->max_lod, last_lod);
    lod = mip_filter == GEN_MIP_NONE ? lowest : MAX(MIN(lod, highest), lowest);
    if (mip_filter == GEN_MIP_NEAREST)
        lod += LOD_ONE / 2;
    if (mip_filter == GEN_MIP_LINEAR)
        lod = drop_faint_level(sampler, lod);
    return (struct filter_levels){
        .level = surface->first_level + (uint32_t)(lod / LOD_ONE),
        .next_weight = mip_filter == GEN_MIP_LINEAR ? (float)(lod % LOD_ONE) / LOD_ONE : 0,
        .linear = filter != GEN_FILTER_NEAREST,
    };
}
