/* From a sampler's coordinates to a filtered texel. Along each axis the address mode (clamp, border, wrap or
 * mirror) gives the two neighbouring texels and a weight. Nearest filtering reads one texel, and linear
 * filtering blends 2, 4 or 8. The results from two mip levels may be blended in turn. */
#include "vgpu/units/sampler_filter.h"

#include "gen/state.h"

/* The two neighbours along one axis, and the weight of the second. An index outside the surface means the
 * border. */
struct axis {
    uint32_t index[2];
    float weight;
};

static float flush_to_zero(float value)
{
    return texel_bits(value) << 1 < texel_bits(FILTER_SMALLEST) << 1 ? 0.0f : value;
}

float filter_bound(float value)
{
    return __builtin_isnan(value) ? 0.0f : CLAMP(flush_to_zero(value), -FILTER_FARTHEST, FILTER_FARTHEST);
}

static int32_t round_down(float value)
{
    int32_t whole = (int32_t)value;
    return whole - ((float)whole > value);
}

/* Brings a normalized coordinate into the first copy of a repeated or mirrored image. */
static float wrap_coordinate(enum gen_address_mode mode, float s)
{
    switch (mode) {
    case GEN_ADDRESS_WRAP: return s - (float)round_down(s);
    case GEN_ADDRESS_MIRROR: return __builtin_fabsf(s - 2.0f * (float)round_down(0.5f * s + 0.5f));
    case GEN_ADDRESS_MIRROR_ONCE: return __builtin_fabsf(s);
    default: return s;
    }
}

static uint32_t wrap_index(enum gen_address_mode mode, int32_t index, int32_t size)
{
    if (mode == GEN_ADDRESS_WRAP)
        return (uint32_t)(index < 0 ? index + size : index >= size ? index - size : index);
    return (uint32_t)(mode == GEN_ADDRESS_BORDER ? index : CLAMP(index, 0, size - 1));
}

static struct axis address_axis(const struct filter_input *input, unsigned axis, uint32_t size, bool linear)
{
    enum gen_address_mode mode = input->sampler->address_modes[axis];
    float x = filter_bound(input->coordinates[axis]), offset = (float)input->offsets[axis];
    /* The hardware repeats and mirrors only normalized coordinates. */
    if (input->sampler->normalized)
        x = filter_bound(wrap_coordinate(mode, x + offset / (float)size) * (float)size);
    else
        x += offset;
    if (linear)
        x -= 0.5f;
    int32_t first = round_down(x);
    return (struct axis){{wrap_index(mode, first, (int32_t)size), wrap_index(mode, first + 1, (int32_t)size)},
                         x - (float)first};
}

static struct axis address_layer(const struct filter_input *input, unsigned axis)
{
    const float shift = 0x1.8p23f;
    float layer = CLAMP(filter_bound(input->coordinates[axis]), 0.0f, (float)(input->surface->depth - 1));
    return (struct axis){.index = {(uint32_t)(layer + shift - shift)}};
}

/* The texels around a coordinate in one mip level. */
struct footprint {
    struct axis axes[3];
    unsigned dimensions; /* how many of the axes have two neighbours */
    uint32_t level;
};

static struct footprint find_footprint(const struct filter_input *input, uint32_t level, bool linear)
{
    const struct unit_surface *surface = input->surface;
    struct mip_size size = mip_size(surface, level);
    unsigned count = mip_dimensions(surface);
    return (struct footprint){
        .axes = {address_axis(input, 0, size.width, linear),
                 count > 1 ? address_axis(input, 1, size.rows, linear) : (struct axis){.index = {0, 0}},
                 count > 2 ? address_axis(input, 2, size.depth, linear) : address_layer(input, count)},
        .dimensions = count,
        .level = level,
    };
}

/* Bits 0, 1 and 2 of `corner` choose the neighbour along x, y and z. */
static struct texel read_corner(const struct filter_input *input, const struct footprint *footprint,
                                unsigned corner)
{
    const struct axis *axes = footprint->axes;
    struct texel_place at = {axes[0].index[corner & 1], axes[1].index[corner >> 1 & 1],
                             axes[2].index[corner >> 2], footprint->level};
    return texel_read(input->surface, at, input->sampler->border);
}

static void blend(struct texel *first, const struct texel *second, float weight)
{
    for (unsigned c = 0; c < 4; c++) {
        float a = flush_to_zero(texel_float(first->channels[c])),
              b = flush_to_zero(texel_float(second->channels[c]));
        float mix = weight == 0.0f
                        ? a
                        : flush_to_zero(flush_to_zero((1.0f - weight) * a) + flush_to_zero(weight * b));
        first->channels[c] = __builtin_isnan(mix) ? TEXEL_NAN : texel_bits(mix);
    }
}

static struct texel sample_level(const struct filter_input *input, uint32_t level)
{
    bool linear = input->levels.linear && !texel_is_integer(input->surface);
    const struct footprint footprint = find_footprint(input, level, linear);
    if (!linear)
        return read_corner(input, &footprint, 0);

    struct texel corners[8];
    unsigned count = 1u << footprint.dimensions;
    for (unsigned corner = 0; corner < count; corner++)
        corners[corner] = read_corner(input, &footprint, corner);
    for (unsigned axis = 0; axis < footprint.dimensions; axis++)
        for (unsigned corner = 0; corner < count; corner += 2u << axis)
            blend(&corners[corner], &corners[corner + (1u << axis)], footprint.axes[axis].weight);
    return corners[0];
}

struct texel filter_sample(const struct filter_input *input)
{
    struct texel texel = sample_level(input, input->levels.level);
    if (input->levels.next_weight > 0 && !texel_is_integer(input->surface)) {
        const struct texel next = sample_level(input, input->levels.level + 1);
        blend(&texel, &next, input->levels.next_weight);
    }
    return texel;
}

struct texel filter_gather(const struct filter_input *input, unsigned channel)
{
    const struct footprint footprint = find_footprint(input, input->levels.level, true);
    /* Counter-clockwise from the lower left. */
    return (struct texel){{read_corner(input, &footprint, 2).channels[channel],
                           read_corner(input, &footprint, 3).channels[channel],
                           read_corner(input, &footprint, 1).channels[channel],
                           read_corner(input, &footprint, 0).channels[channel]}};
}
