/* The table of pixel formats, and lookups by id and by name. */
#include "surface/format.h"

#include "gen/format.h"
#include "util/macros.h"

#include <strings.h>

/* OpenCL's cl_channel_order and cl_channel_type. */
enum { R = 0x10B0, A, RG, RGBA = 0x10B5, BGRA, LUMINANCE = 0x10B9 };
enum { SNORM_8 = 0x10D0, SNORM_16, UNORM_8, UNORM_16 };
enum {
    SINT_8 = 0x10D7,
    SINT_16,
    SINT_32,
    UINT_8,
    UINT_16,
    UINT_32,
    FLOAT_16,
    FLOAT_32,
    UNORM_1010102 = 0x10E0
};

/* clang-format off */
#define PACKED(id, name, hardware, bytes, order, type) \
    {CM_FORMAT_##id, name, 1, false, {{GEN_FORMAT_##hardware, bytes}}, order, type}
#define PAIRED(id, name, hardware, bytes, type) \
    {CM_FORMAT_##id, name, 1, true, {{GEN_FORMAT_##hardware, bytes}}, RGBA, type}
/* Luma, then U and V side by side. */
#define TWO_PLANES(id, name, bits, y_shift) \
    {CM_FORMAT_##id, name, 2, false, {{GEN_FORMAT_R##bits##_UNORM, (bits) / 8}, \
        {GEN_FORMAT_R##bits##G##bits##_UNORM, (bits) / 4, 1, y_shift}}, R, UNORM_##bits}
/* The shifts are those of struct format_plane. */
#define THREE_PLANES(id, name, ...) \
    {CM_FORMAT_##id, name, 3, false, {{GEN_FORMAT_R8_UNORM, 1}, \
        {GEN_FORMAT_R8_UNORM, 1, __VA_ARGS__}, {GEN_FORMAT_R8_UNORM, 1, __VA_ARGS__}}, R, UNORM_8}

const struct format format_bytes = PACKED(NONE, "buffer", RAW, 1, 0, 0);

static const struct format formats[] = {
    PACKED(A8, "a8", A8_UNORM, 1, A, UNORM_8),
    PACKED(L8, "l8", L8_UNORM, 1, LUMINANCE, UNORM_8),
    PACKED(P8, "p8", R8_UNORM, 1, R, UNORM_8),
    PACKED(IA44, "ia44", R8_UNORM, 1, R, UNORM_8),
    PACKED(AI44, "ai44", R8_UNORM, 1, R, UNORM_8),
    PACKED(Y8, "y8", R8_UNORM, 1, R, UNORM_8),
    PACKED(400P, "400p", R8_UNORM, 1, R, UNORM_8),
    PACKED(L16, "l16", L16_UNORM, 2, LUMINANCE, UNORM_16),
    PACKED(D16, "d16", R16_UNORM, 2, R, UNORM_16),
    PACKED(P8A8, "p8a8", R8G8_UNORM, 2, RG, UNORM_8),
    PACKED(R8, "r8", R8_UNORM, 1, R, UNORM_8),
    PACKED(R8_SNORM, "r8_snorm", R8_SNORM, 1, R, SNORM_8),
    PACKED(R8_UINT, "r8_uint", R8_UINT, 1, R, UINT_8),
    PACKED(R8_SINT, "r8_sint", R8_SINT, 1, R, SINT_8),
    PACKED(R16, "r16", R16_UNORM, 2, R, UNORM_16),
    PACKED(R16_SNORM, "r16_snorm", R16_SNORM, 2, R, SNORM_16),
    PACKED(R16_UINT, "r16_uint", R16_UINT, 2, R, UINT_16),
    PACKED(R16_SINT, "r16_sint", R16_SINT, 2, R, SINT_16),
    PACKED(R16F, "r16f", R16_FLOAT, 2, R, FLOAT_16),
    PACKED(R32_UINT, "r32_uint", R32_UINT, 4, R, UINT_32),
    PACKED(R32_SINT, "r32_sint", R32_SINT, 4, R, SINT_32),
    PACKED(R32F, "r32f", R32_FLOAT, 4, R, FLOAT_32),
    PACKED(RG8, "rg8", R8G8_UNORM, 2, RG, UNORM_8),
    PACKED(RG8_SNORM, "rg8_snorm", R8G8_SNORM, 2, RG, SNORM_8),
    PACKED(RG8_UINT, "rg8_uint", R8G8_UINT, 2, RG, UINT_8),
    PACKED(RG8_SINT, "rg8_sint", R8G8_SINT, 2, RG, SINT_8),
    PACKED(RG16, "rg16", R16G16_UNORM, 4, RG, UNORM_16),
    PACKED(RG16_SNORM, "rg16_snorm", R16G16_SNORM, 4, RG, SNORM_16),
    PACKED(RG16_UINT, "rg16_uint", R16G16_UINT, 4, RG, UINT_16),
    PACKED(RG16_SINT, "rg16_sint", R16G16_SINT, 4, RG, SINT_16),
    PACKED(RG16F, "rg16f", R16G16_FLOAT, 4, RG, FLOAT_16),
    PACKED(RG32_UINT, "rg32_uint", R32G32_UINT, 8, RG, UINT_32),
    PACKED(RG32_SINT, "rg32_sint", R32G32_SINT, 8, RG, SINT_32),
    PACKED(RG32F, "rg32f", R32G32_FLOAT, 8, RG, FLOAT_32),
    PACKED(RGBA8, "rgba8", R8G8B8A8_UNORM, 4, RGBA, UNORM_8),
    PACKED(RGBA8_SNORM, "rgba8_snorm", R8G8B8A8_SNORM, 4, RGBA, SNORM_8),
    PACKED(RGBA8_UINT, "rgba8_uint", R8G8B8A8_UINT, 4, RGBA, UINT_8),
    PACKED(RGBA8_SINT, "rgba8_sint", R8G8B8A8_SINT, 4, RGBA, SINT_8),
    PACKED(RGBA16, "rgba16", R16G16B16A16_UNORM, 8, RGBA, UNORM_16),
    PACKED(RGBA16_SNORM, "rgba16_snorm", R16G16B16A16_SNORM, 8, RGBA, SNORM_16),
    PACKED(RGBA16_UINT, "rgba16_uint", R16G16B16A16_UINT, 8, RGBA, UINT_16),
    PACKED(RGBA16_SINT, "rgba16_sint", R16G16B16A16_SINT, 8, RGBA, SINT_16),
    PACKED(RGBA16F, "rgba16f", R16G16B16A16_FLOAT, 8, RGBA, FLOAT_16),
    PACKED(RGBA32_UINT, "rgba32_uint", R32G32B32A32_UINT, 16, RGBA, UINT_32),
    PACKED(RGBA32_SINT, "rgba32_sint", R32G32B32A32_SINT, 16, RGBA, SINT_32),
    PACKED(RGBA32F, "rgba32f", R32G32B32A32_FLOAT, 16, RGBA, FLOAT_32),
    PACKED(BGRA8, "bgra8", B8G8R8A8_UNORM, 4, BGRA, UNORM_8),
    PACKED(BGRX8, "bgrx8", B8G8R8X8_UNORM, 4, BGRA, UNORM_8),
    PACKED(RGB10A2, "rgb10a2", R10G10B10A2_UNORM, 4, RGBA, UNORM_1010102),
    PACKED(AYUV, "ayuv", B8G8R8A8_UNORM, 4, BGRA, UNORM_8),
    PACKED(Y410, "y410", R10G10B10A2_UNORM, 4, RGBA, UNORM_1010102),
    PACKED(Y416, "y416", R16G16B16A16_UNORM, 8, RGBA, UNORM_16),
    PAIRED(YUY2, "yuy2", YCRCB_NORMAL, 2, UNORM_8),
    PAIRED(UYVY, "uyvy", YCRCB_SWAPY, 2, UNORM_8),
    PAIRED(Y210, "y210", R16G16_UNORM, 4, UNORM_16),
    PAIRED(Y216, "y216", R16G16_UNORM, 4, UNORM_16),
    TWO_PLANES(NV12, "nv12", 8, 1),
    TWO_PLANES(P010, "p010", 16, 1),
    TWO_PLANES(P016, "p016", 16, 1),
    TWO_PLANES(P208, "p208", 8, 0),
    TWO_PLANES(P216, "p216", 16, 0),
    THREE_PLANES(I420, "i420", 1, 1, 1),
    THREE_PLANES(YV12, "yv12", 1, 1, 1),
    THREE_PLANES(IMC3, "imc3", 1, 1, 0),
    THREE_PLANES(411P, "411p", 2, 0, 0),
    THREE_PLANES(411R, "411r", 0, 2, 0),
    THREE_PLANES(422H, "422h", 1, 0, 0),
    THREE_PLANES(422V, "422v", 0, 1, 0),
    THREE_PLANES(444P, "444p", 0, 0, 0),
    THREE_PLANES(RGBP, "rgbp", 0, 0, 0),
    THREE_PLANES(BGRP, "bgrp", 0, 0, 0),
};
/* clang-format on */

static const struct {
    const char *name;
    enum cm_format id;
} short_names[] = {{"rgba", CM_FORMAT_RGBA8}, {"bgra", CM_FORMAT_BGRA8}, {"bgrx", CM_FORMAT_BGRX8}};

const struct format *format_at(size_t index)
{
    return index < ARRAY_SIZE(formats) ? &formats[index] : NULL;
}

const struct format *format_get(enum cm_format id)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (formats[i].id == id)
            return &formats[i];
    return NULL;
}

const struct format *format_of_plane(const struct format_plane *plane)
{
    switch (plane->hardware) {
    case GEN_FORMAT_R8G8_UNORM: return format_get(CM_FORMAT_RG8);
    case GEN_FORMAT_R16_UNORM: return format_get(CM_FORMAT_R16);
    case GEN_FORMAT_R16G16_UNORM: return format_get(CM_FORMAT_RG16);
    default: return format_get(CM_FORMAT_R8);
    }
}

const char *cm_format_name(enum cm_format id)
{
    const struct format *format = format_get(id);
    return format ? format->name : NULL;
}

enum cm_format cm_format_find(const char *name)
{
    for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++)
        if (!strcasecmp(name, formats[i].name))
            return formats[i].id;
    for (size_t i = 0; name && i < ARRAY_SIZE(short_names); i++)
        if (!strcasecmp(name, short_names[i].name))
            return short_names[i].id;
    return CM_FORMAT_NONE;
}
