/* The CM language's bit functions, those with a second result, and the forms that a call may take. */
#include "compiler/cm/harness.h"

#include <stdlib.h>

enum { N = 15, SLOT = 16 };

/* Element i of the result or the operand that has this number. */
#define RESULT(number) out->u32[(size_t)(number)*SLOT + i]
#define OPERAND(number) in->u32[(size_t)(number)*SLOT + i]

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return MIN(MAX(value, least), most);
}

static uint32_t highest_from_top(uint32_t bits)
{
    return bits ? (uint32_t)__builtin_clz(bits) : UINT32_MAX;
}

static void counts(const union block *in, union block *out)
{
    for (size_t i = 0; i < N; i++) {
        uint32_t a = OPERAND(0), b = OPERAND(1);
        RESULT(0) = __builtin_popcount(a);
        RESULT(1) = __builtin_popcount(a & 0xFFFF);
        RESULT(2) = a ? __builtin_clz(a) : 32;
        RESULT(3) = __builtin_ffs((int)a) - 1;
        RESULT(4) = highest_from_top(a);
        RESULT(5) = highest_from_top((int32_t)b < 0 ? ~b : b);
        for (unsigned bit = 0; bit < 32; bit++)
            RESULT(6) |= (a >> bit & 1) << (31 - bit);
    }
}

static void fields(const union block *in, union block *out)
{
    uint32_t *packed = &out->u32[(size_t)9 * SLOT];
    for (size_t i = 0; i < N; i++) {
        uint32_t a = OPERAND(0), b = OPERAND(1), c = OPERAND(2);
        uint32_t width = c & 15, offset = c >> 8 & 15, mask = (1u << width) - 1, field = a >> offset & mask;
        RESULT(0) = field;
        RESULT(1) = field > mask / 2 ? field | ~mask : field;
        RESULT(2) = (int32_t)a >> 27;
        RESULT(3) = (b & ~(mask << offset)) | (a & mask) << offset;
        RESULT(4) = (b & ~0xFF0u) | 0xA50;
        RESULT(5) = (a & ~b) | (b ^ c);
        RESULT(6) = ~(a | b | c);
        packed[0] |= (a & 1) << i;
        packed[2] |= (uint32_t)(i < 8 && a > b) << i;
    }
    for (size_t i = 0; i < 32; i++) {
        RESULT(7) = in->u32[0] >> i & 1;
        packed[1] |= (in->u16[i] & 1u) << i;
    }
}

static void shift_idioms(const union block *in, union block *out)
{
    for (size_t i = 0; i < N; i++) {
        RESULT(0) = __builtin_bswap32(in->u32[i]);
        RESULT(1) = RESULT(2) = __builtin_bswap16(in->u16[i]);
        RESULT(3) = (uint8_t)(in->u8[i] << 3 | in->u8[i] >> 5);
        RESULT(4) = (uint16_t)(in->u64[i] << in->u8[i] % 64);
    }
}

static void long_products(const union block *in, union block *out)
{
    for (size_t i = 0; i < 4; i++) {
        out->s64[i] = (int64_t)in->s32[i] * -128;
        out->u64[SLOT + i] = (uint64_t)in->u16[i] * in->u16[32 + i];
        out->u64[(size_t)2 * SLOT + i] = (uint64_t)in->u16[i] * 1000;
    }
}

static void second_results(const union block *in, union block *out)
{
    for (size_t i = 0; i < N; i++) {
        uint32_t a = OPERAND(0), b = OPERAND(1);
        int32_t divisor = (int32_t)(b & 0xFFF) + 1;
        RESULT(0) = a + b;
        RESULT(1) = ((uint64_t)a + b) >> 32;
        RESULT(2) = a - b;
        RESULT(3) = a < b;
        RESULT(4) = (uint64_t)a * b >> 32;
        RESULT(5) = a * b;
        RESULT(6) = (int64_t)(int32_t)a * (int32_t)b >> 32;
        RESULT(7) = (int32_t)a / divisor;
        RESULT(8) = (int32_t)a % divisor;
    }
    for (size_t i = 0; i < 2; i++)
        RESULT(9) = out->u32[i * SLOT];
}

static void byte_sums(const union block *in, union block *out)
{
    for (size_t i = 0; i < N; i++) {
        int64_t both_unsigned = (int32_t)OPERAND(2), mixed = both_unsigned, both_signed = both_unsigned;
        for (size_t at = 4 * i; at < 4 * i + 4; at++) {
            both_unsigned += (int64_t)in->u8[at] * in->u8[64 + at];
            mixed += (int64_t)in->s8[at] * in->u8[64 + at];
            both_signed += (int64_t)in->s8[at] * in->s8[64 + at];
        }
        RESULT(0) = both_unsigned;
        RESULT(1) = mixed;
        RESULT(2) = clamp(both_signed, INT32_MIN, INT32_MAX);
    }
    for (size_t i = 0; i < 8; i++) {
        const uint8_t *x = &in->u8[2 * i], *y = x + 64;
        RESULT(3) = abs(x[0] - y[0]) + abs(x[1] - y[1]);
        RESULT(4) = clamp(abs(x[0] - 100) + abs(x[1] - 100) + in->u16[64 + 2 * i], 0, UINT16_MAX);
    }
}

static void forms_of_calls(const union block *in, union block *out)
{
    const int16_t *m = in->s16;
    const int corner[] = {m[10], m[11], m[14], m[15]}, sum = m[0] + m[1];
    const int64_t scalars[] = {clamp((int64_t)m[0] * m[1], INT16_MIN, INT16_MAX), (m[0] + 7 + 1) >> 1,
                               clamp(m[1] >> 4, 0, UINT8_MAX),
                               m[2] & 1 ? clamp(sum, INT8_MIN, INT8_MAX) : (int8_t)sum};
    const int constants[] = {UINT8_MAX, INT32_MAX, 0, 0};
    for (size_t i = 0; i < 4; i++) {
        RESULT(0) = abs(m[4 * i + 1]);
        RESULT(1) = abs(corner[i]);
        RESULT(3) = MAX(m[0], m[12 + i]);
        RESULT(4) = MIN(corner[i], m[i]);
        RESULT(5) = scalars[i];
        RESULT(6) = constants[i];
    }
    for (size_t i = 0; i < SLOT; i++) {
        RESULT(2) = clamp(m[i] + 100, 0, UINT8_MAX);
        RESULT(7) = clamp((int64_t)m[i] * 4, 0, INT16_MAX);
        RESULT(8) = i == 0;
    }
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"counts", counts},
        {"fields", fields},
        {"shift_idioms", shift_idioms},
        {"long_products", long_products},
        {"second_results", second_results},
        {"byte_sums", byte_sums},
        {"forms_of_calls", forms_of_calls},
    };
    return run_kernel_cases("bit_functions.cm", cases, ARRAY_SIZE(cases));
}
