/* Texel access for the sampler and the typed messages. A texel is a pixel as a kernel sees it: red, green,
 * blue and alpha as four dwords, which are floats, or integers for an integer format. */
#pragma once

#include "vgpu/units/access.h"
#include "vgpu/units/mipmap.h"

enum {
    UNIT_TYPED_KINDS =
        1 << UNIT_SURFACE_BUFFER | 1 << UNIT_SURFACE_1D | 1 << UNIT_SURFACE_2D | 1 << UNIT_SURFACE_3D
};

/* What a conversion or a filter makes of any NaN, so that all processors agree. */
enum { TEXEL_NAN = 0x7FC00000, TEXEL_HALF_NAN = 0x7E00 };

struct texel {
    uint32_t channels[4];
};

/* z is the layer of an array or a volume. `level` counts from the surface's largest mip level. */
struct texel_place {
    uint32_t x, y, z, level;
};

static inline float texel_float(uint32_t bits)
{
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t texel_bits(float value)
{
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline bool texel_is_integer(const struct unit_surface *surface)
{
    return surface->layout.type == GEN_CHANNEL_UINT || surface->layout.type == GEN_CHANNEL_SINT;
}

static inline uint32_t texel_one(const struct unit_surface *surface)
{
    return texel_is_integer(surface) ? 1 : texel_bits(1.0f);
}

static inline bool texel_inside(const struct unit_surface *surface, struct texel_place at)
{
    if (at.level > surface->last_level)
        return false;
    struct mip_size size = mip_size(surface, at.level);
    return at.x < size.width && at.y < size.rows && at.z < size.depth;
}

/* Outside the surface, Gen8's typed read gives 0 in all channels, even in an alpha that the format lacks (BDW
 * PRM vol. 15, "TypedUntyped Surface ReadWrite and TypedUntyped Atomic Operation"). */
static inline bool texel_typed_read_is_zero_outside(uint32_t ver)
{
    return ver == 8;
}

static inline bool texel_is_chroma(const struct unit_surface *surface, unsigned channel)
{
    return surface->layout.type >= GEN_CHANNEL_YUYV && channel != 1;
}

/* The row of a plane of `rows` rows that is row y of the surface, which may be a field. In 4:2:0 the rows of
 * chroma belong to the two fields in turn, like those of luma. If their number is odd, the bottom field lacks
 * its last, and repeats the one before. */
static inline uint32_t texel_frame_row(const struct unit_surface *surface, uint32_t y, uint32_t rows)
{
    if (!surface->is_field)
        return y;
    uint32_t row = 2 * y + surface->bottom_field;
    return row < rows ? row : MAX(row, 2) - 2;
}

/* The bits of one channel of a 2D surface whose pixels have at most 8 bytes. x and y count that channel's
 * samples. */
static inline uint32_t texel_sample_bits(const struct unit_surface *surface, unsigned channel, uint32_t x,
                                         uint32_t y)
{
    bool is_chroma = texel_is_chroma(surface, channel);
    bool is_half_height = is_chroma && surface->layout.type == GEN_CHANNEL_NV12;
    uint32_t bytes = surface->layout.pixel_bytes;
    y = texel_frame_row(surface, y, (surface->height + is_half_height) >> is_half_height);
    if (is_chroma && surface->chroma_pitch_bytes) {
        y += channel ? surface->chroma_row : surface->v_row;
        return (uint32_t)unit_load(
            surface->base + gen_tiled_offset(surface->tiling, surface->chroma_pitch_bytes, x * bytes, y),
            bytes);
    }
    bytes <<= is_chroma;
    uint64_t sample =
        unit_load(unit_pixel_byte(surface, x * bytes, y + is_chroma * surface->chroma_row), bytes);
    return (uint32_t)(sample >> surface->layout.channels[channel].first_bit &
                      low_bits(surface->layout.channels[channel].bits));
}

/* unit_open_surface for a message that needs a format. */
const struct unit_surface *texel_open_surface(const struct unit_access *a);

/* Which of a message's coordinates the surface uses, and for what. */
struct texel_place texel_place(const struct unit_surface *surface, uint32_t u, uint32_t v, uint32_t r,
                               uint32_t lod);

/* Where a slot of a typed message goes. */
struct texel_place texel_typed_place(const struct unit_access *a, const struct unit_surface *surface,
                                     unsigned slot);

/* The first byte of a pixel that is inside the surface. */
uint8_t *texel_address(const struct unit_surface *surface, struct texel_place at);

/* Outside the surface a read gives `outside`. Channels that the format lacks are 0, and alpha 1. */
struct texel texel_read(const struct unit_surface *surface, struct texel_place at, const uint32_t outside[4]);
/* Writes the channels that have a bit in `channels`, rounded to nearest and saturated. */
void texel_write(const struct unit_surface *surface, struct texel_place at, const struct texel *texel,
                 unsigned channels);

/* Applies the surface's channel selects. */
struct texel texel_swizzle(const struct unit_surface *surface, struct texel texel);

/* A write does not apply them, so it refuses any that would move or drop a channel that the format has. */
struct gen_refusal texel_check_write_selects(const struct unit_surface *surface);

/* Exact, and rounded to nearest even. Denormals are kept. */
uint32_t texel_from_half(uint32_t half);
uint32_t texel_to_half(uint32_t bits);
