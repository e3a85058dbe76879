/* Converts between a surface's pixels and texels, by the layouts in gen/format.h. It uses no math library and
 * does not depend on the host's denormal mode, so that a CPU and an NVIDIA GPU give the same bits. */
#include "vgpu/units/pixel.h"

#include "gen/state.h"

enum { HALF_BITS = 16, HALF_INFINITY = 0x7C00, FLOAT_INFINITY = 0x7F800000, ALPHA = 3 };

uint32_t texel_from_half(uint32_t half)
{
    uint32_t sign = (half & 0x8000) << 16, size = half & 0x7FFF;
    if (size < 0x400)
        return sign | texel_bits((float)size * 0x1p-24f);
    if (size > HALF_INFINITY)
        return TEXEL_NAN;
    return sign | ((size << 13) + (size == HALF_INFINITY ? 224u << 23 : 112u << 23));
}

uint32_t texel_to_half(uint32_t bits)
{
    uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7FFFFFFF, exponent = size >> 23;
    if (size > FLOAT_INFINITY)
        return TEXEL_HALF_NAN;
    if (exponent < 102)
        return sign;
    uint32_t dropped = exponent > 112 ? 13 : 126 - exponent;
    uint32_t scaled = exponent > 112 ? size - (112u << 23) : (size & 0x7FFFFF) | 0x800000;
    uint32_t rounded = (scaled + (1u << (dropped - 1)) - 1 + (scaled >> dropped & 1)) >> dropped;
    return sign | MIN(rounded, HALF_INFINITY);
}

/* x^2.4 is x^2 times the fifth root of x^2, which Newton's method finds without a math library. */
static float srgb_to_linear(double encoded)
{
    if (encoded <= 0.04045)
        return (float)(encoded / 12.92);
    double x = (encoded + 0.055) / 1.055, square = x * x, root = 0.4 + 0.6 * x;
    for (int step = 0; step < 5; step++)
        root = (4 * root + square / (root * root * root * root)) / 5;
    return (float)(square * root);
}

static uint32_t srgb_from_linear(float value)
{
    uint32_t code = 0;
    for (uint32_t bit = 128; bit; bit /= 2)
        if (value >= srgb_to_linear((code + bit - 0.5) / 255))
            code += bit;
    return code;
}

static uint32_t normalize(float value, float lowest, uint32_t scale)
{
    if (__builtin_isnan(value))
        return 0;
    /* The sum leaves no room for a fraction, so it rounds. */
    const double shift = 0x1.8p52;
    return (uint32_t)(int32_t)((double)(CLAMP(value, lowest, 1.0f) * (float)scale) + shift - shift);
}

static enum gen_channel_type channel_type(const struct gen_format_layout *layout, unsigned channel)
{
    return layout->type == GEN_CHANNEL_SRGB && channel == ALPHA ? GEN_CHANNEL_UNORM : layout->type;
}

/* Floats narrower than a half have its exponent, and no sign. */
static uint32_t decode_channel(enum gen_channel_type type, unsigned bits, uint32_t raw)
{
    uint32_t most = (uint32_t)low_bits(bits);
    int32_t with_sign = (int32_t)(raw << (32 - bits)) >> (32 - bits), most_signed = (int32_t)(most / 2);
    switch (type) {
    case GEN_CHANNEL_UINT: return raw;
    case GEN_CHANNEL_SINT: return (uint32_t)with_sign;
    case GEN_CHANNEL_SNORM: return texel_bits((float)MAX(with_sign, -most_signed) / (float)most_signed);
    case GEN_CHANNEL_FLOAT:
        return bits == 32 ? raw : texel_from_half(bits == HALF_BITS ? raw : raw << (15 - bits));
    case GEN_CHANNEL_SRGB: return texel_bits(srgb_to_linear(raw / 255.0));
    default: return texel_bits((float)raw / (float)most);
    }
}

static uint32_t encode_float(unsigned bits, uint32_t value)
{
    if (bits == 32)
        return value;
    uint32_t half = texel_to_half(value), size = half & 0x7FFF;
    if (bits == HALF_BITS)
        return half;
    return half != size && size <= HALF_INFINITY ? 0 : size >> (15 - bits);
}

static uint32_t encode_channel(enum gen_channel_type type, unsigned bits, uint32_t value)
{
    uint32_t most = (uint32_t)low_bits(bits);
    int32_t most_signed = (int32_t)(most / 2);
    switch (type) {
    case GEN_CHANNEL_UINT: return MIN(value, most);
    case GEN_CHANNEL_SINT: return (uint32_t)CLAMP((int32_t)value, -most_signed - 1, most_signed) & most;
    case GEN_CHANNEL_SNORM: return normalize(texel_float(value), -1, most / 2) & most;
    case GEN_CHANNEL_FLOAT: return encode_float(bits, value);
    case GEN_CHANNEL_SRGB: return srgb_from_linear(texel_float(value));
    default: return normalize(texel_float(value), 0, most);
    }
}

const struct unit_surface *texel_open_surface(const struct unit_access *a)
{
    const struct unit_surface *surface = unit_open_surface(a, UNIT_TYPED_KINDS);
    if (!surface || surface->kind == UNIT_SURFACE_NULL)
        return surface;
    unsigned type = surface->layout.type;
    bool is_video = type == GEN_CHANNEL_YUYV || type == GEN_CHANNEL_NV12;
    if (type != GEN_CHANNEL_RAW && !(is_video && a->request->writes))
        return surface;
    unit_fail(a->fault, UNIT_FAULT_SURFACE_FORMAT, a->request->binding);
    return NULL;
}

struct texel_place texel_place(const struct unit_surface *surface, uint32_t u, uint32_t v, uint32_t r,
                               uint32_t lod)
{
    uint32_t level = mip_level(surface, lod);
    switch (surface->kind) {
    case UNIT_SURFACE_1D: return (struct texel_place){u, 0, surface->is_array ? v : 0, level};
    case UNIT_SURFACE_2D: return (struct texel_place){u, v, surface->is_array ? r : 0, level};
    case UNIT_SURFACE_3D: return (struct texel_place){u, v, r, level};
    default: return (struct texel_place){u, 0, 0, level};
    }
}

uint8_t *texel_address(const struct unit_surface *surface, struct texel_place at)
{
    if (surface->kind == UNIT_SURFACE_BUFFER)
        return surface->base + (uint64_t)at.x * surface->pitch_bytes;
    struct mip_origin origin = mip_origin(surface, at.level, at.z);
    return unit_pixel_byte(surface, (origin.x + at.x) * surface->layout.pixel_bytes,
                           origin.y + texel_frame_row(surface, at.y, surface->height));
}

/* No channel crosses a dword of its pixel. The last dword of a pixel may be short. */
static uint32_t read_dword(const uint8_t *pixel, unsigned pixel_bytes, unsigned index)
{
    const uint8_t *from = pixel + index * 4;
    unsigned bytes = MIN(pixel_bytes - index * 4, 4);
    return (uint32_t)(bytes == 3 ? unit_load(from, 2) | from[2] << 16 : unit_load(from, bytes));
}

static uint32_t read_video_channel(const struct unit_surface *surface, struct texel_place at,
                                   unsigned channel)
{
    bool is_chroma = texel_is_chroma(surface, channel),
         is_planar = is_chroma && surface->layout.type == GEN_CHANNEL_NV12;
    return texel_sample_bits(surface, channel, at.x >> is_chroma, at.y >> is_planar);
}

struct texel texel_read(const struct unit_surface *surface, struct texel_place at, const uint32_t outside[4])
{
    const struct gen_format_layout *layout = &surface->layout;
    const uint8_t *pixel = texel_inside(surface, at) ? texel_address(surface, at) : NULL;
    bool is_video = layout->type == GEN_CHANNEL_YUYV || layout->type == GEN_CHANNEL_NV12;
    struct texel texel = {{0, 0, 0, surface->kind == UNIT_SURFACE_NULL ? 0 : texel_one(surface)}};
    for (unsigned c = 0; c < 4; c++) {
        struct gen_channel channel = layout->channels[c];
        if (!channel.bits)
            continue;
        if (!pixel) {
            texel.channels[c] = outside[c];
            continue;
        }
        uint32_t raw = is_video ? read_video_channel(surface, at, c)
                                : read_dword(pixel, layout->pixel_bytes, channel.first_bit / 32) >>
                                      channel.first_bit % 32;
        texel.channels[c] =
            decode_channel(channel_type(layout, c), channel.bits, raw & low_bits(channel.bits));
    }
    return texel;
}

void texel_write(const struct unit_surface *surface, struct texel_place at, const struct texel *texel,
                 unsigned channels)
{
    if (!texel_inside(surface, at))
        return;
    const struct gen_format_layout *layout = &surface->layout;
    uint8_t *pixel = texel_address(surface, at);
    /* Red goes last, because a luminance format keeps that one. */
    for (unsigned c = 4; c--;) {
        struct gen_channel channel = layout->channels[c];
        if (!channel.bits || !(channels >> c & 1))
            continue;
        uint32_t raw = encode_channel(channel_type(layout, c), channel.bits, texel->channels[c]);
        if (channel.bits == 8 || channel.bits % 16 == 0) {
            unit_store(pixel + channel.first_bit / 8, channel.bits / 8, raw);
        } else {
            uint64_t others =
                unit_load(pixel, layout->pixel_bytes) & ~(low_bits(channel.bits) << channel.first_bit);
            unit_store(pixel, layout->pixel_bytes, others | (uint64_t)raw << channel.first_bit);
        }
    }
}

struct texel texel_swizzle(const struct unit_surface *surface, struct texel texel)
{
    struct texel result;
    for (unsigned c = 0; c < 4; c++) {
        enum gen_select select = surface->swizzle[c];
        result.channels[c] = select >= GEN_SELECT_RED   ? texel.channels[select & 3]
                             : select == GEN_SELECT_ONE ? texel_one(surface)
                                                        : 0;
    }
    return result;
}

struct gen_refusal texel_check_write_selects(const struct unit_surface *surface)
{
    const uint8_t *selects = surface->swizzle;
    const struct gen_refusal refusals[] = {GEN_REFUSE_VALUE(SURFACE_STATE, select_red, selects[0]),
                                           GEN_REFUSE_VALUE(SURFACE_STATE, select_green, selects[1]),
                                           GEN_REFUSE_VALUE(SURFACE_STATE, select_blue, selects[2]),
                                           GEN_REFUSE_VALUE(SURFACE_STATE, select_alpha, selects[3])};
    for (unsigned c = 0; c < 4; c++)
        if (surface->layout.channels[c].bits && selects[c] != GEN_SELECT_RED + c)
            return refusals[c];
    return (struct gen_refusal){GEN_REFUSAL_NONE};
}
