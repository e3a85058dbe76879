/* Finds the layout of a pixel from the format number in a surface state or a media surface state. */
#include "gen/format.h"

#include <stddef.h>

/* clang-format off */
#define AT(first_bit, bits) {first_bit, bits}
#define NONE {0, 0}
/* clang-format on */

const struct gen_format_layout *gen_format_layout(unsigned format)
{
    switch (format) {
#define F(name, number, bytes, type, ...)                                                          \
    case number: {                                                                                 \
        static const struct gen_format_layout layout = {bytes, GEN_CHANNEL_##type, {__VA_ARGS__}}; \
        return &layout;                                                                            \
    }
        GEN_FORMATS(F, AT, NONE)
#undef F
    default: return NULL;
    }
}

const struct gen_format_layout *gen_media_format_layout(unsigned media_format)
{
    static const uint16_t same_as[GEN_MEDIA_FORMAT_COUNT] = {
        [GEN_MEDIA_YCRCB_NORMAL] = GEN_FORMAT_YCRCB_NORMAL,
        [GEN_MEDIA_YCRCB_SWAPUVY] = GEN_FORMAT_YCRCB_SWAPUVY,
        [GEN_MEDIA_YCRCB_SWAPUV] = GEN_FORMAT_YCRCB_SWAPUV,
        [GEN_MEDIA_YCRCB_SWAPY] = GEN_FORMAT_YCRCB_SWAPY,
        [GEN_MEDIA_PLANAR_420_8] = GEN_FORMAT_PLANAR_420_8,
        [GEN_MEDIA_Y8_UNORM_VA] = GEN_FORMAT_Y8_UNORM,
        [GEN_MEDIA_R10G10B10A2_UNORM] = GEN_FORMAT_R10G10B10A2_UNORM,
        [GEN_MEDIA_R8G8B8A8_UNORM] = GEN_FORMAT_R8G8B8A8_UNORM,
        [GEN_MEDIA_R8_UNORM] = GEN_FORMAT_R8_UNORM,
        [GEN_MEDIA_Y8_UNORM] = GEN_FORMAT_Y8_UNORM,
        [GEN_MEDIA_B8G8R8A8_UNORM] = GEN_FORMAT_B8G8R8A8_UNORM,
        [GEN_MEDIA_R16G16B16A16_UNORM] = GEN_FORMAT_R16G16B16A16_UNORM,
        [GEN_MEDIA_PLANAR_420_16] = GEN_FORMAT_PLANAR_420_16,
        [GEN_MEDIA_R16_UNORM] = GEN_FORMAT_R16_UNORM,
    };
    static const struct gen_format_layout media_only[GEN_MEDIA_FORMAT_COUNT] = {
        [GEN_MEDIA_R8B8_UNORM] = {2, GEN_CHANNEL_UNORM, {AT(0, 8), NONE, AT(8, 8)}},
        [GEN_MEDIA_A8Y8U8V8_UNORM] = {4, GEN_CHANNEL_UNORM, {AT(0, 8), AT(16, 8), AT(8, 8), AT(24, 8)}},
        [GEN_MEDIA_R16B16_UNORM] = {4, GEN_CHANNEL_UNORM, {AT(0, 16), NONE, AT(16, 16)}},
        [GEN_MEDIA_Y16_SNORM] = {2, GEN_CHANNEL_SNORM, {NONE, AT(0, 16)}},
        [GEN_MEDIA_Y16_UNORM_VA] = {2, GEN_CHANNEL_UNORM, {NONE, AT(0, 16)}},
        [GEN_MEDIA_Y1_UNORM] = {1, GEN_CHANNEL_UINT, {NONE, AT(0, 8)}}, /* eight pixels */
        [GEN_MEDIA_Y16_UNORM] = {2, GEN_CHANNEL_UNORM, {NONE, AT(0, 16)}},
    };
    if (media_format >= GEN_MEDIA_FORMAT_COUNT)
        return NULL;
    if (same_as[media_format])
        return gen_format_layout(same_as[media_format]);
    return media_only[media_format].pixel_bytes ? &media_only[media_format] : NULL;
}
