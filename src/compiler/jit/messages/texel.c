/* Format conversion: between a pixel's bits in memory and the four channels that a kernel sees. It follows
 * decode_channel() and encode_channel() in vgpu/units/pixel.c, on vectors and for a format that is known at
 * compile time. An n-bit UNORM channel stands for 0 to 1, as value / (2^n - 1), and an SNORM channel for -1
 * to 1, as value / (2^(n-1) - 1). */
#include "compiler/jit/messages/image.h"

#include "compiler/jit/values/integer.h"
#include "vgpu/units/pixel.h"

enum { ALPHA = 3 };

/* sRGB and video formats, pixels whose size is no power of two, and floats other than halves and singles are
 * left to the units. */
bool texel_is_supported(const struct gen_format_layout *layout)
{
    bool has_plain_channels = layout->type == GEN_CHANNEL_UNORM || layout->type == GEN_CHANNEL_SNORM ||
                              layout->type == GEN_CHANNEL_UINT || layout->type == GEN_CHANNEL_SINT ||
                              layout->type == GEN_CHANNEL_FLOAT;
    bool size_is_power_of_two = (layout->pixel_bytes & (layout->pixel_bytes - 1)) == 0;
    if (!has_plain_channels || !size_is_power_of_two)
        return false;
    return layout->type != GEN_CHANNEL_FLOAT || layout->channels[0].bits % 16 == 0;
}

static LLVMTypeRef float_vector_type(const struct image *image)
{
    return ir_float_type(32, image->lanes);
}

ir_ref texel_constant(const struct image *image, int number)
{
    return ir_splat(texel_is_integer(image->surface) ? ir_i32(number)
                                                     : LLVMConstReal(ir_float_type(32, 1), number),
                    image->lanes);
}

/* integers / largest, as correctly rounded floats. */
static ir_ref divide(const struct image *image, ir_ref integers, uint32_t largest)
{
    ir_ref number = ir_cast(LLVMSIToFP, integers, float_vector_type(image));
    if (largest != 0xFF)
        return ir_binary(LLVMFDiv, number, ir_float_like(number, largest));
    /* Bytes are the common case, and a division is slow. For each of the 256 values, x * 3 * (1 / 765) rounds
     * as x / 255 does, which x * (1 / 255) would not. */
    return ir_binary(LLVMFMul, ir_binary(LLVMFMul, number, ir_float_like(number, 3)),
                     ir_float_like(number, 1.0f / 765));
}

static ir_ref from_half(const struct image *image, ir_ref bits)
{
    ir_ref half = ir_bitcast(ir_resize(bits, 16, false), ir_float_type(16, image->lanes));
    return value_canonicalise_nan(
               value_from_float(ir_cast(LLVMFPExt, half, float_vector_type(image)), NAN_PENDING))
        ->ref;
}

/* Extracts and converts a channel from the dword of the pixel that holds it. */
static ir_ref decode_channel(const struct image *image, struct gen_channel channel, ir_ref dword)
{
    unsigned first = channel.first_bit % 32, spare = 32 - channel.bits;
    uint32_t largest = (uint32_t)low_bits(channel.bits);
    ir_ref zero_extended = ir_binary_imm(LLVMAnd, ir_binary_imm(LLVMLShr, dword, first), largest);
    ir_ref sign_extended = ir_binary_imm(LLVMAShr, ir_binary_imm(LLVMShl, dword, spare - first), spare);
    switch (image->surface->layout.type) {
    case GEN_CHANNEL_UINT: return zero_extended;
    case GEN_CHANNEL_SINT: return sign_extended;
    case GEN_CHANNEL_SNORM:
        /* The most negative value means -1, like the one above it. */
        return divide(image, ir_intrinsic("smax", sign_extended, ir_int_like(dword, -(int32_t)(largest / 2))),
                      largest / 2);
    case GEN_CHANNEL_FLOAT:
        return spare ? from_half(image, zero_extended) : ir_bitcast(dword, float_vector_type(image));
    default: return divide(image, zero_extended, largest);
    }
}

struct image_texel texel_decode(const struct image *image, const struct image_pixel *pixel)
{
    struct image_texel texel = {0};
    for (unsigned c = 0; c < 4; c++) {
        struct gen_channel channel = image->surface->layout.channels[c];
        texel.channels[c] = channel.bits
                                ? decode_channel(image, channel, pixel->dwords[channel.first_bit / 32])
                                : texel_constant(image, c == ALPHA);
    }
    return texel;
}

bool texel_fetch_row(const struct image *image, value_ref x, value_ref y, struct image_texel *texel)
{
    ir_ref first = image_assume_row(image, x, y);
    if (!first)
        return false;
    struct image_pixel pixel = image_load_row(image, first);
    *texel = texel_decode(image, &pixel);
    texel->is_inside = ir_int(1, 1);
    return true;
}

struct image_texel texel_fetch(const struct image *image, value_ref x, value_ref y, value_ref lod)
{
    struct image_texel texel;
    if (value_is(lod, 0) && texel_fetch_row(image, x, y, &texel))
        return texel;
    ir_ref column = value_ir(value_as_integer(x), 32, image->lanes),
           row = value_ir(value_as_integer(y), 32, image->lanes);
    ir_ref zeros = ir_int_like(column, 0);
    ir_ref inside = ir_and(image_contains(image, column, row),
                           ir_compare(EQ, value_ir(value_as_integer(lod), 32, image->lanes), zeros));
    /* Lanes that are outside load pixel (0, 0), and then drop it. */
    struct image_pixel pixel =
        image_load(image, ir_select(inside, column, zeros), ir_select(inside, row, zeros), true);
    for (unsigned dword = 0; dword < 4 && pixel.dwords[dword]; dword++)
        pixel.dwords[dword] = ir_select(inside, pixel.dwords[dword], zeros);
    texel = texel_decode(image, &pixel);
    texel.is_inside = inside;
    return texel;
}

/* A float to UNORM or SNORM: clamps it to [lowest, 1], scales it and rounds to nearest even. NaN gives 0,
 * which the clamp does by itself if `lowest` is 0. */
static ir_ref normalize(ir_ref number, double lowest, uint32_t scale)
{
    ir_ref low = ir_float_like(number, lowest), one = ir_float_like(number, 1);
    if (lowest < 0)
        number = ir_select(ir_float_compare(ORD, number, number), number, ir_float_like(number, 0));
    number = ir_select(ir_float_compare(OGT, number, low), number, low);
    number = ir_select(ir_float_compare(OLT, number, one), number, one);
    return ir_cast(LLVMFPToSI,
                   ir_intrinsic("rint", ir_binary(LLVMFMul, number, ir_float_like(number, scale))),
                   ir_int_type(32, ir_lanes(number)));
}

static ir_ref to_half(ir_ref number)
{
    unsigned lanes = ir_lanes(number);
    ir_ref bits = ir_bitcast(ir_cast(LLVMFPTrunc, number, ir_float_type(16, lanes)), ir_int_type(16, lanes));
    return ir_resize(
        ir_select(ir_float_compare(UNO, number, number), ir_int_like(bits, TEXEL_HALF_NAN), bits), 32, false);
}

static ir_ref saturate(value_ref value, unsigned bits, bool is_signed)
{
    return value_ir(
        int_clamp(value_wrap(value_as_integer(value), 32, is_signed), range_of_type(bits, is_signed)), 32, 1);
}

/* Converts a channel to `bits` bits. A negative result has its sign in the bits above. */
static ir_ref encode_channel(enum gen_channel_type type, unsigned bits, value_ref value)
{
    if (bits == 32)
        return value_ir(value_as_integer(value), 32, 1);
    if (type == GEN_CHANNEL_UINT || type == GEN_CHANNEL_SINT)
        return saturate(value, bits, type == GEN_CHANNEL_SINT);
    ir_ref number = value_as_float(value, 32)->ref;
    if (type == GEN_CHANNEL_FLOAT)
        return to_half(number);
    return type == GEN_CHANNEL_SNORM ? normalize(number, -1, (uint32_t)low_bits(bits - 1))
                                     : normalize(number, 0, (uint32_t)low_bits(bits));
}

struct image_pixel texel_encode(const struct image *image, const value_ref channels[4])
{
    const struct gen_format_layout *layout = &image->surface->layout;
    struct image_pixel pixel = {0};
    for (unsigned c = 0; c < 4; c++) {
        struct gen_channel channel = layout->channels[c];
        if (!channel.bits)
            continue;
        ir_ref bits = ir_splat(encode_channel(layout->type, channel.bits, channels[c]), image->lanes);
        ir_ref *dword = &pixel.dwords[channel.first_bit / 32];
        if (layout->type != GEN_CHANNEL_UNORM)
            bits = ir_binary_imm(LLVMAnd, bits, low_bits(channel.bits));
        bits = ir_binary_imm(LLVMShl, bits, channel.first_bit % 32);
        *dword = *dword ? ir_or(*dword, bits) : bits;
    }
    return pixel;
}

ir_ref texel_select(const struct image *image, const struct image_texel *texel, unsigned channel)
{
    enum gen_select select = image->surface->swizzle[channel];
    return select >= GEN_SELECT_RED ? texel->channels[select & 3]
                                    : texel_constant(image, select == GEN_SELECT_ONE);
}
