/* The CM language's sums, products and extremes of all elements. */
#include "compiler/cm/harness.h"

#include <math.h>
#include <string.h>

static int64_t clamp(__int128 value, int64_t least, int64_t most)
{
    return (int64_t)MIN(MAX(value, least), most);
}

/* Sums of bytes that are near a limit overflow 16 bits soonest. */
static void extreme_bytes(union block *in, uint64_t *seed)
{
    static const uint8_t fills[] = {0xFF, 0x80, 0x7F};
    static unsigned round;
    if (++round % 2)
        memset(in, fills[round / 2 % ARRAY_SIZE(fills)], sizeof *in);
}

static void byte_sums(const union block *in, union block *out)
{
    for (size_t row = 0; row < 17; row++)
        for (size_t column = 0; column < 32; column++) {
            uint8_t byte = in->u8[row * 32 + column];
            out->s32[0] += byte;
            out->s32[1] += (int8_t)byte;
            out->s32[2] += row >= 1 && column >= 1 && column <= 16 ? byte : 0;
            out->s32[4] += row == 2 && column % 2 && column < 14 ? byte : 0;
        }
    out->s32[3] = MIN(out->s32[0], UINT16_MAX);
    out->s32[4] &= UINT8_MAX;
}

static void wide_sums(const union block *in, union block *out)
{
    int64_t shorts = 0, dwords = 0;
    __int128 qwords = 0;
    for (size_t i = 0; i < 26; i++) {
        out->s64[0] += in->u16[i];
        shorts += in->s16[i];
    }
    for (size_t i = 0; i < 13; i++) {
        dwords += in->s32[i];
        out->s64[6] += in->u32[i];
        out->s64[8] += in->s32[i] >> 12;
    }
    for (size_t i = 0; i < 5; i++)
        qwords += in->s64[i];
    out->s64[1] = (int16_t)shorts;
    out->s64[2] = clamp(shorts, INT16_MIN, INT16_MAX);
    out->s64[3] = (int32_t)dwords;
    out->s64[4] = clamp(dwords, INT32_MIN, INT32_MAX);
    out->s64[5] = clamp(dwords, 0, UINT32_MAX);
    out->s64[7] = clamp(qwords, INT64_MIN, INT64_MAX);
    out->s64[9] = in->s32[3];
}

static void products_and_extremes(const union block *in, union block *out)
{
    out->u32[0] = 1;
    for (size_t i = 0; i < 11; i++) {
        out->u32[0] *= in->u32[i] | 1;
        out->u32[5] = MAX(out->u32[5], in->u32[i]);
    }
    out->u32[1] = clamp((int64_t)in->s8[0] * in->s8[1] * in->s8[2], INT16_MIN, INT16_MAX);
    out->u32[2] = clamp((int64_t)in->s16[0] * in->s16[1] * in->s16[2], INT32_MIN, INT32_MAX);
    out->s32[3] = UINT8_MAX;
    out->s32[4] = INT8_MIN;
    for (size_t i = 0; i < 5; i++) {
        out->s32[3] = MIN(out->s32[3], in->u8[i]);
        out->s32[4] = MAX(out->s32[4], in->s8[i]);
    }
    out->u32[6] = clamp(MIN(in->s32[0], in->s32[1]), 0, UINT16_MAX);
}

static void of_floats(const union block *in, union block *out)
{
    out->f32[3] = INFINITY;
    for (size_t i = 0; i < 21; i++) {
        out->f32[0] += in->f32[i];
        out->f32[3] = fminf(out->f32[3], in->f32[i]);
    }
    out->f32[1] = (float)clamp((int)out->f32[0], INT8_MIN, INT8_MAX);
    out->f32[2] = in->f32[0] * in->f32[1];
    out->f32[4] = fminf(fmaxf(fmaxf(in->f32[0], in->f32[1]), 0), 1);
    out->f32[5] = out->f32[0];
}

static void both_signs(union block *in, uint64_t *seed)
{
    in->s16[3] = 20000;
    in->s16[9] = -20000;
}

static void of_active_lanes(const union block *in, union block *out)
{
    out->s32[1] = INT16_MAX;
    out->u32[2] = 1;
    out->s32[3] = INT16_MIN;
    for (size_t i = 0; i < 16; i++)
        if (in->s16[i] > 0) {
            out->s32[0] += in->s16[i];
            out->s32[1] = MIN(out->s32[1], in->s16[i]);
            out->u32[2] *= in->u16[i] | 1u;
        } else {
            out->s32[3] = MAX(out->s32[3], in->s16[i]);
        }
    out->s32[4] = 2 * out->s32[3] - 1;
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"byte_sums", byte_sums, extreme_bytes},          {"wide_sums", wide_sums},
        {"products_and_extremes", products_and_extremes}, {"of_floats", of_floats, exact_floats},
        {"of_active_lanes", of_active_lanes, both_signs},
    };
    return run_kernel_cases("reductions.cm", cases, ARRAY_SIZE(cases));
}
