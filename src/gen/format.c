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

/* The formats of MEDIA_SURFACE_STATE (media-driver, MHW_MEDIASTATE_SURFACEFORMAT in mhw_utilities_next.h). */
enum media_format {
    MEDIA_YCRCB_NORMAL = 0,
    MEDIA_YCRCB_SWAPUVY = 1,
    MEDIA_YCRCB_SWAPUV = 2,
    MEDIA_YCRCB_SWAPY = 3,
    MEDIA_PLANAR_420_8 = 4,
    MEDIA_R10G10B10A2_UNORM = 8,
    MEDIA_R8G8B8A8_UNORM = 9,
    MEDIA_R8B8_UNORM = 10,
    MEDIA_R8_UNORM = 11,
    MEDIA_Y8_UNORM = 12,
    MEDIA_A8Y8U8V8_UNORM = 13,
    MEDIA_B8G8R8A8_UNORM = 14,
    MEDIA_R16G16B16A16_UNORM = 15,
    MEDIA_PLANAR_420_16 = 23,
    MEDIA_R16B16_UNORM = 24,
    MEDIA_R16_UNORM = 25,
    MEDIA_Y16_UNORM = 26,
    MEDIA_FORMAT_COUNT = 32,
};

const struct gen_format_layout *gen_media_format_layout(unsigned media_format)
{
    static const uint16_t same_as[MEDIA_FORMAT_COUNT] = {
        [MEDIA_YCRCB_NORMAL] = GEN_FORMAT_YCRCB_NORMAL,
        [MEDIA_YCRCB_SWAPUVY] = GEN_FORMAT_YCRCB_SWAPUVY,
        [MEDIA_YCRCB_SWAPUV] = GEN_FORMAT_YCRCB_SWAPUV,
        [MEDIA_YCRCB_SWAPY] = GEN_FORMAT_YCRCB_SWAPY,
        [MEDIA_PLANAR_420_8] = GEN_FORMAT_PLANAR_420_8,
        [MEDIA_R10G10B10A2_UNORM] = GEN_FORMAT_R10G10B10A2_UNORM,
        [MEDIA_R8G8B8A8_UNORM] = GEN_FORMAT_R8G8B8A8_UNORM,
        [MEDIA_R8_UNORM] = GEN_FORMAT_R8_UNORM,
        [MEDIA_Y8_UNORM] = GEN_FORMAT_Y8_UNORM,
        [MEDIA_B8G8R8A8_UNORM] = GEN_FORMAT_B8G8R8A8_UNORM,
        [MEDIA_R16G16B16A16_UNORM] = GEN_FORMAT_R16G16B16A16_UNORM,
        [MEDIA_PLANAR_420_16] = GEN_FORMAT_PLANAR_420_16,
        [MEDIA_R16_UNORM] = GEN_FORMAT_R16_UNORM,
    };
    static const struct gen_format_layout media_only[MEDIA_FORMAT_COUNT] = {
        [MEDIA_R8B8_UNORM] = {2, GEN_CHANNEL_UNORM, {AT(0, 8), NONE, AT(8, 8)}},
        [MEDIA_A8Y8U8V8_UNORM] = {4, GEN_CHANNEL_UNORM, {AT(0, 8), AT(16, 8), AT(8, 8), AT(24, 8)}},
        [MEDIA_R16B16_UNORM] = {4, GEN_CHANNEL_UNORM, {AT(0, 16), NONE, AT(16, 16)}},
        [MEDIA_Y16_UNORM] = {2, GEN_CHANNEL_UNORM, {NONE, AT(0, 16)}},
    };
    if (media_format >= MEDIA_FORMAT_COUNT)
        return NULL;
    if (same_as[media_format])
        return gen_format_layout(same_as[media_format]);
    return media_only[media_format].pixel_bytes ? &media_only[media_format] : NULL;
}
