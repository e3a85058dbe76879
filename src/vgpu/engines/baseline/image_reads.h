/* The sampler for eight lanes at a time, where it reads a plain 2D image. The units' sampler.c,
 * sampler_filter.c and pixel.c define the result, and serve every other case. */
#pragma once

#include "gen/state.h"
#include "vgpu/engines/baseline/float_steps.h"
#include "vgpu/units/sampler.h"
#include "vgpu/units/sampler_filter.h"

struct texels {
    dwords channels[4];
};

/* The two neighbours along one axis, and the weight of the second. */
struct neighbours {
    integers index[2];
    singles weight;
};

INLINED singles without_tiny(singles value)
{
    return (singles)((integers)value & ~(m_abs(NULL, value) < FILTER_SMALLEST));
}

INLINED singles bound_coordinates(singles value)
{
    value = (singles)((integers)without_tiny(value) & ~is_nan(value));
    value = choose_singles(value < -FILTER_FARTHEST, splat_single(-FILTER_FARTHEST), value);
    return choose_singles(value > FILTER_FARTHEST, splat_single(FILTER_FARTHEST), value);
}

INLINED singles wrap_coordinates(enum gen_address_mode mode, singles s)
{
    switch (mode) {
    case GEN_ADDRESS_WRAP: return s - round_down(s);
    case GEN_ADDRESS_MIRROR: return m_abs(NULL, s - 2.0f * round_down(0.5f * s + 0.5f));
    case GEN_ADDRESS_MIRROR_ONCE: return m_abs(NULL, s);
    default: return s;
    }
}

INLINED integers wrap_indexes(enum gen_address_mode mode, integers index, int32_t size)
{
    if (mode == GEN_ADDRESS_WRAP)
        return index + ((index < 0) & size) - ((index >= size) & size);
    if (mode == GEN_ADDRESS_BORDER)
        return index;
    return (integers)choose(index >= size, splat(size - 1), (dwords)(index & (index > 0)));
}

INLINED struct neighbours find_neighbours(const struct unit_sampler *sampler, unsigned axis,
                                          dwords coordinates, uint32_t size, bool linear)
{
    enum gen_address_mode mode = sampler->address_modes[axis];
    singles x = bound_coordinates((singles)coordinates);
    if (sampler->normalized)
        x = bound_coordinates(wrap_coordinates(mode, x) * (float)size);
    if (linear)
        x -= 0.5f;
    singles whole = round_down(x);
    integers first = __builtin_convertvector(whole, integers);
    return (struct neighbours){
        {wrap_indexes(mode, first, (int32_t)size), wrap_indexes(mode, first + 1, (int32_t)size)}, x - whole};
}

/* One dword of each pixel, which is all of a shorter one. */
INLINED dwords load_pixels(const uint8_t *const *pixels, unsigned pixel_bytes, size_t dword)
{
#define EACH_PIXEL(bytes)                                                                     \
    (dwords)                                                                                  \
    {                                                                                         \
        unit_load(pixels[0] + 4 * dword, bytes), unit_load(pixels[1] + 4 * dword, bytes),     \
            unit_load(pixels[2] + 4 * dword, bytes), unit_load(pixels[3] + 4 * dword, bytes), \
            unit_load(pixels[4] + 4 * dword, bytes), unit_load(pixels[5] + 4 * dword, bytes), \
            unit_load(pixels[6] + 4 * dword, bytes), unit_load(pixels[7] + 4 * dword, bytes)  \
    }
    return pixel_bytes == 1 ? EACH_PIXEL(1) : pixel_bytes == 2 ? EACH_PIXEL(2) : EACH_PIXEL(4);
#undef EACH_PIXEL
}

INLINED dwords decode_channels(enum gen_channel_type type, struct gen_channel channel, dwords pixels)
{
    dwords at_top = pixels << (32 - channel.bits - channel.first_bit % 32),
           raw = at_top >> (32 - channel.bits);
    if (type == GEN_CHANNEL_UNORM)
        return (dwords)(__builtin_convertvector((integers)raw, singles) / (float)low_bits(channel.bits));
    return type == GEN_CHANNEL_SINT ? (dwords)((integers)at_top >> (32 - channel.bits)) : raw;
}

static void read_texels(const struct unit_surface *surface, integers x, integers y, const uint32_t outside[4],
                        struct texels *texels)
{
    const struct gen_format_layout *layout = &surface->layout;
    integers inside = ((dwords)x < surface->width) & ((dwords)y < surface->height);
    dwords columns = ((dwords)(x & inside) + surface->x) * layout->pixel_bytes,
           rows = (dwords)(y & inside) + surface->y;
    const uint8_t *pixels[CHUNK_LANES];
    for (unsigned lane = 0; lane < CHUNK_LANES; lane++)
        pixels[lane] = surface->base +
                       gen_tiled_offset(surface->tiling, surface->pitch_bytes, columns[lane], rows[lane]);
    dwords first = load_pixels(pixels, layout->pixel_bytes, 0);
    for (unsigned c = 0; c < 4; c++) {
        struct gen_channel channel = layout->channels[c];
        if (!channel.bits) {
            texels->channels[c] = splat(c == 3 ? texel_one(surface) : 0);
            continue;
        }
        dwords raw = channel.first_bit < 32 ? first : load_pixels(pixels, 4, channel.first_bit / 32);
        texels->channels[c] = choose(inside, decode_channels(layout->type, channel, raw), splat(outside[c]));
    }
}

static void blend_texels(struct texels *first, const struct texels *second, singles weight)
{
    for (unsigned c = 0; c < 4; c++) {
        singles a = without_tiny((singles)first->channels[c]), b = without_tiny((singles)second->channels[c]);
        singles mix = without_tiny(without_tiny((1.0f - weight) * a) + without_tiny(weight * b));
        first->channels[c] = canonical_bits(choose_singles(weight == 0.0f, a, mix));
    }
}

static void filter_texels(const struct unit_surface *surface, const struct unit_sampler *sampler, dwords u,
                          dwords v, struct texels *texels)
{
    bool linear = sampler->mag_filter != GEN_FILTER_NEAREST && !texel_is_integer(surface);
    struct neighbours x = find_neighbours(sampler, 0, u, surface->width, linear),
                      y = find_neighbours(sampler, 1, v, surface->height, linear);
    read_texels(surface, x.index[0], y.index[0], sampler->border, texels);
    if (!linear)
        return;
    struct texels right, below;
    read_texels(surface, x.index[1], y.index[0], sampler->border, &right);
    blend_texels(texels, &right, x.weight);
    read_texels(surface, x.index[0], y.index[1], sampler->border, &below);
    read_texels(surface, x.index[1], y.index[1], sampler->border, &right);
    blend_texels(&below, &right, x.weight);
    blend_texels(texels, &below, y.weight);
}

static bool is_plain_image(const struct unit_surface *surface)
{
    const struct gen_format_layout *layout = &surface->layout;
    bool has_plain_channels = layout->type == GEN_CHANNEL_FLOAT   ? layout->channels[0].bits == 32
                              : layout->type == GEN_CHANNEL_UNORM ? layout->channels[0].bits < 32
                                                                  : texel_is_integer(surface);
    bool is_single =
        !surface->is_array && surface->depth == 1 && !surface->first_level && !surface->last_level;
    return surface->kind == UNIT_SURFACE_2D && is_single && !surface->is_field && has_plain_channels &&
           layout->pixel_bytes != 3 && layout->pixel_bytes != 6;
}

INLINED dwords sampler_parameter(const struct unit_access *a, size_t index, size_t first_slot)
{
    dwords values = {0};
    if (index < a->request->parameters)
        memcpy(&values, unit_data(a) + 4 * (index * a->request->slots + first_slot), sizeof values);
    return values;
}

INLINED void reply_texels(const struct unit_access *a, const struct unit_surface *surface,
                          unsigned disabled_channels, const struct texels *texels, size_t first_slot)
{
    for (unsigned c = 0; c < 4; c++) {
        int start = sampler_reply_byte(a->request, a->bindings->ver, disabled_channels, c);
        enum gen_select select = surface->swizzle[c];
        if (start >= 0)
            merge_chunk(a->message->reply + start + 4 * first_slot,
                        truth_of_mask(a->message->lane_mask >> first_slot),
                        select >= GEN_SELECT_RED ? texels->channels[select & 3]
                                                 : splat(select == GEN_SELECT_ONE ? texel_one(surface) : 0));
    }
}

/* Returns false, and changes nothing, for a message that it leaves to the units. */
static bool sample_plain_image(const struct unit_access *a)
{
    const struct unit_request *r = a->request;
    const struct unit_surface *surface = &a->bindings->surfaces[r->binding];
    enum gen_sampler_type type = r->function;
    bool filters =
        type == GEN_SAMPLER_SAMPLE || type == GEN_SAMPLER_SAMPLE_LOD || type == GEN_SAMPLER_SAMPLE_LOD_ZERO;
    struct gen_sampler_header header = {0};
    if (!(filters || sampler_is_load(type)) || r->element_bytes != 4 || r->slot_bytes != 4 ||
        r->slots < CHUNK_LANES || !is_plain_image(surface) ||
        (r->has_header && !sampler_read_header(a, &header)) || header.u_offset || header.v_offset)
        return false;
    const struct unit_sampler *sampler = filters ? sampler_open_state(a, &header) : NULL;
    if (filters && (!sampler || filter_depends_on_lod(sampler)))
        return false;

    struct sampler_order order = sampler_order(type, a->bindings->ver);
    for (size_t slot = 0; slot < r->slots; slot += CHUNK_LANES) {
        dwords u = sampler_parameter(a, order.coordinates[0], slot),
               v = sampler_parameter(a, order.coordinates[1], slot);
        struct texels texels;
        /* A load from any level but the only one is outside. */
        if (filters)
            filter_texels(surface, sampler, u, v, &texels);
        else
            read_texels(surface, (integers)u | (sampler_parameter(a, order.lod, slot) != 0), (integers)v,
                        (const uint32_t[4]){0}, &texels);
        reply_texels(a, surface, header.disabled_channels, &texels, slot);
    }
    return true;
}
