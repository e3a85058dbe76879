/* The hardware's surface formats: the number that a surface state holds, and where each channel lies in a
 * pixel. The runtime takes the numbers from here, and the sampler and typed messages convert pixels by the
 * layouts. Names and numbers are those of SURFACE_FORMAT in SKL PRM vol. 2b and of Mesa's isl/isl.h. This
 * header needs no libc. */
#pragma once

#include <stdint.h>

/* Name, number, bytes a pixel, channel type, then red, green, blue and alpha as AT(first bit, width) or NONE.
 * A luminance or intensity format names the same bits several times. The packed YUV formats describe a pair
 * of pixels, with V as red, the first Y as green and U as blue. */
/* clang-format off */
#define GEN_FORMATS(F, AT, NONE) \
    F(R32G32B32A32_FLOAT,  0x000, 16, FLOAT, AT(0, 32),  AT(32, 32), AT(64, 32), AT(96, 32)) \
    F(R32G32B32A32_SINT,   0x001, 16, SINT,  AT(0, 32),  AT(32, 32), AT(64, 32), AT(96, 32)) \
    F(R32G32B32A32_UINT,   0x002, 16, UINT,  AT(0, 32),  AT(32, 32), AT(64, 32), AT(96, 32)) \
    F(R32G32B32X32_FLOAT,  0x006, 16, FLOAT, AT(0, 32),  AT(32, 32), AT(64, 32), NONE) \
    F(R32G32B32_FLOAT,     0x040, 12, FLOAT, AT(0, 32),  AT(32, 32), AT(64, 32), NONE) \
    F(R32G32B32_SINT,      0x041, 12, SINT,  AT(0, 32),  AT(32, 32), AT(64, 32), NONE) \
    F(R32G32B32_UINT,      0x042, 12, UINT,  AT(0, 32),  AT(32, 32), AT(64, 32), NONE) \
    F(R16G16B16A16_UNORM,  0x080,  8, UNORM, AT(0, 16),  AT(16, 16), AT(32, 16), AT(48, 16)) \
    F(R16G16B16A16_SNORM,  0x081,  8, SNORM, AT(0, 16),  AT(16, 16), AT(32, 16), AT(48, 16)) \
    F(R16G16B16A16_SINT,   0x082,  8, SINT,  AT(0, 16),  AT(16, 16), AT(32, 16), AT(48, 16)) \
    F(R16G16B16A16_UINT,   0x083,  8, UINT,  AT(0, 16),  AT(16, 16), AT(32, 16), AT(48, 16)) \
    F(R16G16B16A16_FLOAT,  0x084,  8, FLOAT, AT(0, 16),  AT(16, 16), AT(32, 16), AT(48, 16)) \
    F(R32G32_FLOAT,        0x085,  8, FLOAT, AT(0, 32),  AT(32, 32), NONE,       NONE) \
    F(R32G32_SINT,         0x086,  8, SINT,  AT(0, 32),  AT(32, 32), NONE,       NONE) \
    F(R32G32_UINT,         0x087,  8, UINT,  AT(0, 32),  AT(32, 32), NONE,       NONE) \
    F(R16G16B16X16_UNORM,  0x08e,  8, UNORM, AT(0, 16),  AT(16, 16), AT(32, 16), NONE) \
    F(R16G16B16X16_FLOAT,  0x08f,  8, FLOAT, AT(0, 16),  AT(16, 16), AT(32, 16), NONE) \
    F(B8G8R8A8_UNORM,      0x0c0,  4, UNORM, AT(16, 8),  AT(8, 8),   AT(0, 8),   AT(24, 8)) \
    F(B8G8R8A8_UNORM_SRGB, 0x0c1,  4, SRGB,  AT(16, 8),  AT(8, 8),   AT(0, 8),   AT(24, 8)) \
    F(R10G10B10A2_UNORM,   0x0c2,  4, UNORM, AT(0, 10),  AT(10, 10), AT(20, 10), AT(30, 2)) \
    F(R10G10B10A2_UINT,    0x0c4,  4, UINT,  AT(0, 10),  AT(10, 10), AT(20, 10), AT(30, 2)) \
    F(R8G8B8A8_UNORM,      0x0c7,  4, UNORM, AT(0, 8),   AT(8, 8),   AT(16, 8),  AT(24, 8)) \
    F(R8G8B8A8_UNORM_SRGB, 0x0c8,  4, SRGB,  AT(0, 8),   AT(8, 8),   AT(16, 8),  AT(24, 8)) \
    F(R8G8B8A8_SNORM,      0x0c9,  4, SNORM, AT(0, 8),   AT(8, 8),   AT(16, 8),  AT(24, 8)) \
    F(R8G8B8A8_SINT,       0x0ca,  4, SINT,  AT(0, 8),   AT(8, 8),   AT(16, 8),  AT(24, 8)) \
    F(R8G8B8A8_UINT,       0x0cb,  4, UINT,  AT(0, 8),   AT(8, 8),   AT(16, 8),  AT(24, 8)) \
    F(R16G16_UNORM,        0x0cc,  4, UNORM, AT(0, 16),  AT(16, 16), NONE,       NONE) \
    F(R16G16_SNORM,        0x0cd,  4, SNORM, AT(0, 16),  AT(16, 16), NONE,       NONE) \
    F(R16G16_SINT,         0x0ce,  4, SINT,  AT(0, 16),  AT(16, 16), NONE,       NONE) \
    F(R16G16_UINT,         0x0cf,  4, UINT,  AT(0, 16),  AT(16, 16), NONE,       NONE) \
    F(R16G16_FLOAT,        0x0d0,  4, FLOAT, AT(0, 16),  AT(16, 16), NONE,       NONE) \
    F(B10G10R10A2_UNORM,   0x0d1,  4, UNORM, AT(20, 10), AT(10, 10), AT(0, 10),  AT(30, 2)) \
    F(R11G11B10_FLOAT,     0x0d3,  4, FLOAT, AT(0, 11),  AT(11, 11), AT(22, 10), NONE) \
    F(R32_SINT,            0x0d6,  4, SINT,  AT(0, 32),  NONE,       NONE,       NONE) \
    F(R32_UINT,            0x0d7,  4, UINT,  AT(0, 32),  NONE,       NONE,       NONE) \
    F(R32_FLOAT,           0x0d8,  4, FLOAT, AT(0, 32),  NONE,       NONE,       NONE) \
    F(R24_UNORM_X8,        0x0d9,  4, UNORM, AT(0, 24),  NONE,       NONE,       NONE) \
    F(L16A16_UNORM,        0x0df,  4, UNORM, AT(0, 16),  AT(0, 16),  AT(0, 16),  AT(16, 16)) \
    F(I32_FLOAT,           0x0e3,  4, FLOAT, AT(0, 32),  AT(0, 32),  AT(0, 32),  AT(0, 32)) \
    F(L32_FLOAT,           0x0e4,  4, FLOAT, AT(0, 32),  AT(0, 32),  AT(0, 32),  NONE) \
    F(A32_FLOAT,           0x0e5,  4, FLOAT, NONE,       NONE,       NONE,       AT(0, 32)) \
    F(B8G8R8X8_UNORM,      0x0e9,  4, UNORM, AT(16, 8),  AT(8, 8),   AT(0, 8),   NONE) \
    F(R8G8B8X8_UNORM,      0x0eb,  4, UNORM, AT(0, 8),   AT(8, 8),   AT(16, 8),  NONE) \
    F(B10G10R10X2_UNORM,   0x0ee,  4, UNORM, AT(20, 10), AT(10, 10), AT(0, 10),  NONE) \
    F(B5G6R5_UNORM,        0x100,  2, UNORM, AT(11, 5),  AT(5, 6),   AT(0, 5),   NONE) \
    F(B5G5R5A1_UNORM,      0x102,  2, UNORM, AT(10, 5),  AT(5, 5),   AT(0, 5),   AT(15, 1)) \
    F(B4G4R4A4_UNORM,      0x104,  2, UNORM, AT(8, 4),   AT(4, 4),   AT(0, 4),   AT(12, 4)) \
    F(R8G8_UNORM,          0x106,  2, UNORM, AT(0, 8),   AT(8, 8),   NONE,       NONE) \
    F(R8G8_SNORM,          0x107,  2, SNORM, AT(0, 8),   AT(8, 8),   NONE,       NONE) \
    F(R8G8_SINT,           0x108,  2, SINT,  AT(0, 8),   AT(8, 8),   NONE,       NONE) \
    F(R8G8_UINT,           0x109,  2, UINT,  AT(0, 8),   AT(8, 8),   NONE,       NONE) \
    F(R16_UNORM,           0x10a,  2, UNORM, AT(0, 16),  NONE,       NONE,       NONE) \
    F(R16_SNORM,           0x10b,  2, SNORM, AT(0, 16),  NONE,       NONE,       NONE) \
    F(R16_SINT,            0x10c,  2, SINT,  AT(0, 16),  NONE,       NONE,       NONE) \
    F(R16_UINT,            0x10d,  2, UINT,  AT(0, 16),  NONE,       NONE,       NONE) \
    F(R16_FLOAT,           0x10e,  2, FLOAT, AT(0, 16),  NONE,       NONE,       NONE) \
    F(I16_UNORM,           0x111,  2, UNORM, AT(0, 16),  AT(0, 16),  AT(0, 16),  AT(0, 16)) \
    F(L16_UNORM,           0x112,  2, UNORM, AT(0, 16),  AT(0, 16),  AT(0, 16),  NONE) \
    F(A16_UNORM,           0x113,  2, UNORM, NONE,       NONE,       NONE,       AT(0, 16)) \
    F(L8A8_UNORM,          0x114,  2, UNORM, AT(0, 8),   AT(0, 8),   AT(0, 8),   AT(8, 8)) \
    F(I16_FLOAT,           0x115,  2, FLOAT, AT(0, 16),  AT(0, 16),  AT(0, 16),  AT(0, 16)) \
    F(L16_FLOAT,           0x116,  2, FLOAT, AT(0, 16),  AT(0, 16),  AT(0, 16),  NONE) \
    F(A16_FLOAT,           0x117,  2, FLOAT, NONE,       NONE,       NONE,       AT(0, 16)) \
    F(B5G5R5X1_UNORM,      0x11a,  2, UNORM, AT(10, 5),  AT(5, 5),   AT(0, 5),   NONE) \
    F(R8_UNORM,            0x140,  1, UNORM, AT(0, 8),   NONE,       NONE,       NONE) \
    F(R8_SNORM,            0x141,  1, SNORM, AT(0, 8),   NONE,       NONE,       NONE) \
    F(R8_SINT,             0x142,  1, SINT,  AT(0, 8),   NONE,       NONE,       NONE) \
    F(R8_UINT,             0x143,  1, UINT,  AT(0, 8),   NONE,       NONE,       NONE) \
    F(A8_UNORM,            0x144,  1, UNORM, NONE,       NONE,       NONE,       AT(0, 8)) \
    F(I8_UNORM,            0x145,  1, UNORM, AT(0, 8),   AT(0, 8),   AT(0, 8),   AT(0, 8)) \
    F(L8_UNORM,            0x146,  1, UNORM, AT(0, 8),   AT(0, 8),   AT(0, 8),   NONE) \
    F(Y8_UNORM,            0x150,  1, UNORM, NONE,       AT(0, 8),   NONE,       NONE) \
    F(YCRCB_NORMAL,        0x182,  2, YUYV,  AT(24, 8),  AT(0, 8),   AT(8, 8),   NONE) \
    F(YCRCB_SWAPUVY,       0x183,  2, YUYV,  AT(0, 8),   AT(8, 8),   AT(16, 8),  NONE) \
    F(YCRCB_SWAPUV,        0x18f,  2, YUYV,  AT(8, 8),   AT(0, 8),   AT(24, 8),  NONE) \
    F(YCRCB_SWAPY,         0x190,  2, YUYV,  AT(16, 8),  AT(8, 8),   AT(0, 8),   NONE) \
    F(R8G8B8_UNORM,        0x193,  3, UNORM, AT(0, 8),   AT(8, 8),   AT(16, 8),  NONE) \
    F(PLANAR_420_8,        0x1a5,  1, NV12,  AT(8, 8),   AT(0, 8),   AT(0, 8),   NONE) \
    F(PLANAR_420_16,       0x1a6,  2, NV12,  AT(16, 16), AT(0, 16),  AT(0, 16),  NONE) \
    F(RAW,                 0x1ff,  1, RAW,   NONE,       NONE,       NONE,       NONE)
/* clang-format on */

enum gen_format {
#define F(name, number, ...) GEN_FORMAT_##name = (number),
    GEN_FORMATS(F, , )
#undef F
};

/* The formats of MEDIA_SURFACE_STATE (media-driver, MHW_MEDIASTATE_SURFACEFORMAT in mhw_utilities_next.h). */
enum gen_media_format {
    GEN_MEDIA_YCRCB_NORMAL = 0,
    GEN_MEDIA_YCRCB_SWAPUVY = 1,
    GEN_MEDIA_YCRCB_SWAPUV = 2,
    GEN_MEDIA_YCRCB_SWAPY = 3,
    GEN_MEDIA_PLANAR_420_8 = 4,
    GEN_MEDIA_Y8_UNORM_VA = 5,
    GEN_MEDIA_Y16_SNORM = 6,
    GEN_MEDIA_Y16_UNORM_VA = 7,
    GEN_MEDIA_R10G10B10A2_UNORM = 8,
    GEN_MEDIA_R8G8B8A8_UNORM = 9,
    GEN_MEDIA_R8B8_UNORM = 10,
    GEN_MEDIA_R8_UNORM = 11,
    GEN_MEDIA_Y8_UNORM = 12,
    GEN_MEDIA_A8Y8U8V8_UNORM = 13,
    GEN_MEDIA_B8G8R8A8_UNORM = 14,
    GEN_MEDIA_R16G16B16A16_UNORM = 15,
    GEN_MEDIA_Y1_UNORM = 16, /* a bit for each pixel */
    GEN_MEDIA_PLANAR_420_16 = 23,
    GEN_MEDIA_R16B16_UNORM = 24,
    GEN_MEDIA_R16_UNORM = 25,
    GEN_MEDIA_Y16_UNORM = 26,
    GEN_MEDIA_FORMAT_COUNT = 32,
};

enum gen_channel_type {
    GEN_CHANNEL_RAW, /* bytes with no meaning as pixels */
    GEN_CHANNEL_UNORM,
    GEN_CHANNEL_SNORM,
    GEN_CHANNEL_UINT,
    GEN_CHANNEL_SINT,
    GEN_CHANNEL_FLOAT,
    GEN_CHANNEL_SRGB, /* alpha is plain UNORM */
    GEN_CHANNEL_YUYV, /* UNORM, two pixels to a dword, in any order of the bytes */
    GEN_CHANNEL_NV12, /* UNORM; a luma plane, then V (red) and U (blue), interleaved or in a plane each */
};

struct gen_format_layout {
    uint8_t pixel_bytes;
    uint8_t type; /* enum gen_channel_type */
    struct gen_channel {
        uint8_t first_bit, bits; /* 0 bits: the format lacks it */
    } channels[4];
};

/* Both return NULL for a number that is not in the table. MEDIA_SURFACE_STATE numbers its formats differently
 * from a surface state, and has its own look-up. */
const struct gen_format_layout *gen_media_format_layout(unsigned media_format);
const struct gen_format_layout *gen_format_layout(unsigned format);
