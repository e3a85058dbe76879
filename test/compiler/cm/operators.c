/* Plain C for operators.cm. */
#include "compiler/cm/harness.h"

#include <math.h>

/* The kernels read their operands 64 bytes apart. */
#define OPERAND(type, row, i) (((const type *)&in->u8[64 * (row)])[i])

/* What may overflow is computed unsigned, and wraps as in the hardware. */
#define INTEGERS(name, A, B, Common)                                                                         \
    static void name(const union block *in, union block *out)                                                \
    {                                                                                                        \
        uint32_t(*rows)[8] = (void *)out;                                                                    \
        for (int i = 0; i < 8; i++) {                                                                        \
            A a = OPERAND(A, 0, i), c = a;                                                                   \
            B b = OPERAND(B, 1, i), divisor = (b & 63) | 2;                                                  \
            Common x = a, y = b, zero = 0;                                                                   \
            rows[0][i] = (uint32_t)a + b;                                                                    \
            rows[1][i] = (uint32_t)a - b;                                                                    \
            rows[2][i] = (uint32_t)a * b;                                                                    \
            rows[3][i] = x / divisor;                                                                        \
            rows[4][i] = x % divisor;                                                                        \
            rows[5][i] = (uint32_t)(a & b) + (a | 3);                                                        \
            rows[6][i] = a ^ ~b;                                                                             \
            rows[7][i] = (uint32_t)a << (b & 31);                                                            \
            rows[8][i] = a >> (b & 31);                                                                      \
            rows[9][i] = b - (uint32_t)a;                                                                    \
            rows[10][i] = (x < y) + 2 * (a <= 1) + 4 * (zero > y) + 8 * (x >= y) + 16 * (x == y) + 32 * !!a; \
            rows[11][i] = !a + 2 * (a && b) + 4 * (a || b);                                                  \
            rows[12][i] = 1000 - (a >> 9);                                                                   \
            c = (A)((((uint32_t)c + b) * 3 - 1) << 2 | 1);                                                   \
            rows[13][i] = c;                                                                                 \
            c = (A)((A)(c + 1) >> 1);                                                                        \
            c = (A)((uint32_t)((c ^ b) & -3) - 1);                                                           \
            rows[14][i] = c;                                                                                 \
            rows[15][i] = c / 5 % 100;                                                                       \
        }                                                                                                    \
    }
/* NOLINTBEGIN(bugprone-signed-char-misuse,cert-str34-c): C's promotions are the point */
INTEGERS(bytes, uint8_t, int8_t, int)
INTEGERS(words, int16_t, uint16_t, int)
INTEGERS(dwords, int32_t, uint32_t, uint32_t)
/* NOLINTEND(bugprone-signed-char-misuse,cert-str34-c) */

static void divisions(const union block *in, union block *out)
{
    int32_t(*rows)[8] = (void *)out, s[8], u[8];
    for (int i = 0; i < 8; i++) {
        s[i] = OPERAND(int16_t, 0, i) | 1;
        u[i] = OPERAND(uint16_t, 1, i) | 1;
    }
    for (int i = 0; i < 8; i++) {
        rows[0][i] = u[i] / s[i];
        rows[1][i] = u[i] / -7;
        rows[2][i] = s[i] % 40000;
        rows[3][i] = -300 / (u[i] & 0xFF);
        rows[4][i] = (int32_t)((uint32_t)s[i] / 7);
        rows[5][i] = (int32_t)((uint32_t)s[i] % 32767);
        rows[6][i] = (int32_t)((uint32_t)s[i] / (uint32_t)s[3]);
        rows[7][i] = s[i] / 7 + s[i] % 8;
        rows[8][i] = s[0] / u[1];
        rows[9][i] = -9 % u[2] & 15;
    }
}

static void unsigned_views(const union block *in, union block *out)
{
    uint32_t(*rows)[8] = (void *)out;
    uint16_t from_byte[8], at[8];
    for (int i = 0; i < 8; i++) {
        from_byte[i] = (uint16_t)OPERAND(int8_t, 2, i);
        at[i] = OPERAND(uint16_t, 3, i) & 7;
    }
    for (int i = 0; i < 8; i++) {
        int s = OPERAND(int16_t, 0, i);
        uint32_t extended = (uint32_t)s, w = OPERAND(uint32_t, 1, i);
        rows[0][i] = s < 0;
        rows[1][i] = MIN(extended, UINT16_MAX);
        rows[2][i] = MIN(w - 0x7192D0D7, UINT16_MAX);
        rows[3][i] = (uint32_t)CLAMP(s ^ from_byte[i], INT8_MIN, INT8_MAX);
        rows[4][i] = -w < extended;
        rows[5][i] = extended >> 24;
        rows[6][i] = from_byte[i];
        rows[7][i] = (uint32_t)(-from_byte[at[i]] / ((s & ~1) | 2));
        rows[9][i] = MIN(extended, w);
        rows[10][i] = at[i] & 1 ? w - OPERAND(uint16_t, 4, 10 + 2 * i) : w;
    }
    for (int i = 0; i < 4; i++)
        rows[8][i] = from_byte[(at[0] & 3) + i] + from_byte[(at[1] & 3) + i];
    const uint8_t *bytes = &in->u8[64];
    uint8_t *upper_half = memcpy(&rows[8][4], bytes + 16, 16);
    for (int i = 0; i < 12; i++)
        upper_half[4 + i] = (uint8_t)(bytes[15 + i] - out->u32[8 + i]);
}

static void wrapped_results(const union block *in, union block *out)
{
    int32_t(*rows)[8] = (void *)out, product = 0;
    bool has_negative = false;
    for (int i = 0; i < 8; i++) {
        uint32_t a = OPERAND(uint32_t, 0, i), b = OPERAND(uint32_t, 1, i);
        product = (int32_t)(a * 40 & 0x7F) - (int32_t)(a * 40 & 0x80);
        has_negative |= product < 0;
        rows[1][i] = (int8_t)(-a * b) < 5;
        rows[2][i] = (int16_t)-a;
        rows[3][i] = (uint16_t)-b < 5;
        rows[4][i] = (uint16_t)(a * b + a) > 0;
    }
    for (int i = 0; i < 8; i++)
        rows[0][i] = product + 1000 * has_negative;
}

static void lone_sign_bits(union block *in, uint64_t *seed)
{
    in->u32[0] = 0x8000;
    in->u32[16] = 1;
    in->u32[1] = 0x80;
}

static void floats(const union block *in, union block *out)
{
    float(*rows)[8] = (void *)out;
    for (int i = 0; i < 8; i++) {
        float a = OPERAND(float, 0, i), b = OPERAND(float, 1, i), small = (float)((int)a >> 2);
        int quarter = (int)a / 4;
        rows[0][i] = a * b - a + 2;
        rows[1][i] = -a / (b * b + 1);
        rows[2][i] = (float)((a < b) + 2 * (a == b) + 4 * (a >= 0) + 8 * (a == 0));
        rows[3][i] = (float)quarter * 0.5f;
        rows[4][i] = small * small + small;
        rows[5][i] = small * b;
        rows[6][i] = CLAMP(a / 64, 0, 1);
    }
}

static void longs(const union block *in, union block *out)
{
    uint64_t(*rows)[8] = (void *)out;
    for (int i = 0; i < 8; i++) {
        int64_t a = OPERAND(int64_t, 0, i), b = OPERAND(int64_t, 1, i);
        rows[0][i] = (uint64_t)a + b - 1;
        rows[1][i] = (a & b) ^ (a >> 37) ^ ((uint64_t)b << 5);
        rows[2][i] = a < b;
        rows[3][i] = (int64_t)OPERAND(int32_t, 2, i) * OPERAND(uint32_t, 3, i);
        rows[4][i] = CLAMP(a >> 31, INT32_MIN, INT32_MAX);
    }
}

static void least_integers(union block *in, uint64_t *seed)
{
    for (size_t i = 0; i < ARRAY_SIZE(in->s32); i += 3)
        in->s32[i] = INT32_MIN;
}

static void widened_negations(const union block *in, union block *out)
{
    for (size_t i = 0; i < 8; i++) {
        out->s64[i] = (int32_t)-in->u32[i];
        out->s64[8 + i] = (int64_t)(int32_t)-in->u32[16 + i] + 5;
        out->f32[32 + i] = (float)(int32_t)-in->u32[32 + i];
        out->s64[24 + i] = -(int64_t)(int32_t)in->u32[i];
        out->s64[32 + i] = (int64_t)(int32_t)in->u32[16 + i] - (int32_t)in->u32[32 + i];
    }
}

static void longs_by_index(const union block *in, union block *out)
{
    const uint64_t *table = in->u64;
    memcpy(out, table, 32 * sizeof *table);
    for (size_t i = 0; i < 20; i++)
        out->u64[i] = table[7 + i] - table[table[(table[31] & 7) + i] & 31];
}

static void doubles(const union block *in, union block *out)
{
    for (int i = 0; i < 8; i++)
        out->f64[i] = OPERAND(float, 0, i) * 1073741825.0 + OPERAND(float, 1, i);
}

static void saturate_column(union block *out, int column, double value)
{
    static const double limits[6][2] = {{0, UINT8_MAX},         {INT8_MIN, INT8_MAX}, {0, UINT16_MAX},
                                        {INT16_MIN, INT16_MAX}, {0, UINT32_MAX},      {INT32_MIN, INT32_MAX}};
    for (int row = 0; row < 6; row++)
        out->u32[8 * row + column] =
            isnan(value) ? 0 : (uint32_t)(int64_t)CLAMP(value, limits[row][0], limits[row][1]);
}

#define SATURATES(name, type)                                 \
    static void name(const union block *in, union block *out) \
    {                                                         \
        for (int i = 0; i < 8; i++)                           \
            saturate_column(out, i, OPERAND(type, 0, i));     \
    }
SATURATES(from_char, int8_t)
SATURATES(from_ushort, uint16_t)
SATURATES(from_int, int32_t)
SATURATES(from_uint, uint32_t)
SATURATES(from_float, float)

/* Half of them lie around the limits of the integer types, and the rest stay any bits, NaN among them. */
static void wide_floats(union block *in, uint64_t *seed)
{
    for (int i = 0; i < 8; i += 2)
        in->f32[i] = ldexpf((float)random_below(seed, 2001) / 1000 - 1, (int)random_below(seed, 35));
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"integers<unsigned char, char>", bytes},
        {"integers<short, unsigned short>", words},
        {"integers<int, unsigned int>", dwords},
        {"divisions", divisions},
        {"unsigned_views", unsigned_views},
        {"wrapped_results", wrapped_results, lone_sign_bits},
        {"floats", floats, exact_floats, .tolerance = 1e-6},
        {"longs", longs},
        {"widened_negations", widened_negations, least_integers},
        {"longs_by_index", longs_by_index},
        {"doubles", doubles, exact_floats, .not_on = "icl tgl"},
        {"saturates<char>", from_char},
        {"saturates<unsigned short>", from_ushort},
        {"saturates<int>", from_int},
        {"saturates<unsigned int>", from_uint},
        {"saturates<float>", from_float, wide_floats},
    };
    return run_kernel_cases("operators.cm", cases, ARRAY_SIZE(cases));
}
