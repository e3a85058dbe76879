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
    static const uint16_t shared[32] = {
        [0] = GEN_FORMAT_YCRCB_NORMAL,        [1] = GEN_FORMAT_YCRCB_SWAPUVY,
        [2] = GEN_FORMAT_YCRCB_SWAPUV,        [3] = GEN_FORMAT_YCRCB_SWAPY,
        [4] = GEN_FORMAT_PLANAR_420_8,        [8] = GEN_FORMAT_R10G10B10A2_UNORM,
        [9] = GEN_FORMAT_R8G8B8A8_UNORM,      [11] = GEN_FORMAT_R8_UNORM,
        [12] = GEN_FORMAT_Y8_UNORM,           [14] = GEN_FORMAT_B8G8R8A8_UNORM,
        [15] = GEN_FORMAT_R16G16B16A16_UNORM, [23] = GEN_FORMAT_PLANAR_420_16,
        [25] = GEN_FORMAT_R16_UNORM,
    };
    static const struct gen_format_layout own[32] = {
        [10] = {2, GEN_CHANNEL_UNORM, {AT(0, 8), NONE, AT(8, 8)}},                 /* R8B8 */
        [13] = {4, GEN_CHANNEL_UNORM, {AT(0, 8), AT(16, 8), AT(8, 8), AT(24, 8)}}, /* A8Y8U8V8 */

        [24] = {4, GEN_CHANNEL_UNORM, {AT(0, 16), NONE, AT(16, 16)}}, /* R16B16 */
        [26] = {2, GEN_CHANNEL_UNORM, {NONE, AT(0, 16)}},             /* Y16 */
    };
    if (media_format >= 32)
        return NULL;
    return shared[media_format]            ? gen_format_layout(shared[media_format])
           : own[media_format].pixel_bytes ? &own[media_format]
                                           : NULL;
}
