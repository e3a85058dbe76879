/* Implements ieee.h with the host's floating-point unit. Halves are converted in software, because the host
 * may have no such type. */
#include "vgpu/engines/interp/ieee.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00, HALF_NAN = 0x7E00, HALF_SMALLEST_NORMAL = 0x400 };

struct float_mode float_mode_of(uint32_t cr0, enum eu_type type)
{
    uint32_t keep = type == EU_HF   ? EU_CR0_KEEP_HF_DENORMALS
                    : type == EU_DF ? EU_CR0_KEEP_DF_DENORMALS
                                    : EU_CR0_KEEP_F_DENORMALS;
    return (struct float_mode){type, !(cr0 & keep)};
}

void float_set_rounding(uint32_t cr0)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(modes[cr0 >> EU_CR0_ROUNDING_SHIFT & 3]);
}

static double smallest_normal(struct float_mode mode)
{
    return mode.type == EU_HF ? 0x1p-14 : mode.type == EU_F ? FLT_MIN : DBL_MIN;
}

#define EVALUATE(operation, a, b, c, fma, sqrt) \
    ((operation) == FLOAT_ADD    ? (a) + (b)    \
     : (operation) == FLOAT_MUL  ? (a) * (b)    \
     : (operation) == FLOAT_FMA  ? fma(a, b, c) \
     : (operation) == FLOAT_DIV  ? (a) / (b)    \
     : (operation) == FLOAT_SQRT ? sqrt(a)      \
                                 : (a))

/* `volatile` pins the arithmetic between the calls that set the host's rounding mode. */
static double evaluate(enum eu_type type, enum float_operation operation, volatile double a, double b,
                       double c)
{
    volatile double result = type == EU_DF ? EVALUATE(operation, a, b, c, fma, sqrt)
                                           : EVALUATE(operation, (float)a, (float)b, (float)c, fmaf, sqrtf);
    return result;
}

double float_compute(struct float_mode mode, enum float_operation operation, double a, double b, double c)
{
    double result = evaluate(mode.type, operation, a, b, c);
    bool tiny = fabs(result) < smallest_normal(mode);
    /* The smallest normal may have been rounded up from a value that more exponent bits would have kept below
     * it. Hosts differ on whether that underflows (IEEE 754 lets them detect tininess before or after
     * rounding), so their flag is no help. Twice the result is rounded at full precision, and tells. */
    if (mode.flushes && fabs(result) == smallest_normal(mode)) {
        double doubled = evaluate(mode.type, operation, 2 * a, operation == FLOAT_ADD ? 2 * b : b, 2 * c);
        tiny = fabs(doubled) < 2 * smallest_normal(mode);
    }
    return mode.flushes && tiny ? copysign(0, result) : result;
}

double float_from_integer(struct float_mode mode, __int128 value)
{
    return mode.type == EU_DF ? (double)value : (float)value;
}

static double half_from_bits(unsigned bits)
{
    int exponent = (int)(bits >> 10 & 0x1F), fraction = (int)(bits & 0x3FF);
    double magnitude = exponent == 0x1F ? (fraction ? NAN : INFINITY)
                       : exponent       ? ldexp(fraction + 0x400, exponent - 25)
                                        : ldexp(fraction, -24);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

/* A half is flushed when it is denormal after rounding. */
static unsigned half_to_bits(double value, bool flushes)
{
    unsigned sign = signbit(value) ? HALF_SIGN : 0;
    if (isinf(value) || value == 0)
        return sign | (value == 0 ? 0 : HALF_INFINITY);

    int exponent = MAX(ilogb(value), -14);
    unsigned bits =
        (unsigned)(exponent + 14) * 0x400 + (unsigned)fabs(nearbyint(ldexp(value, 10 - exponent)));
    if (bits >= HALF_INFINITY) {
        bool rounds_inward = fabs(nearbyint(copysign(0.75, value))) == 0;
        bits = HALF_INFINITY - rounds_inward;
    }
    return sign | (flushes && bits < HALF_SMALLEST_NORMAL ? 0 : bits);
}

double float_from_bits(struct float_mode mode, uint64_t bits)
{
    union {
        uint64_t bits;
        float single;
        double full;
    } as = {bits};
    double value = mode.type == EU_HF ? half_from_bits(bits) : mode.type == EU_F ? as.single : as.full;
    return mode.flushes && fabs(value) < smallest_normal(mode) ? copysign(0, value) : value;
}

uint64_t float_to_bits(struct float_mode mode, double value)
{
    if (isnan(value))
        return mode.type == EU_HF ? HALF_NAN : mode.type == EU_F ? 0x7FC00000 : 0x7FF8000000000000;
    if (mode.type == EU_HF)
        return half_to_bits(value, mode.flushes);

    double full = float_compute(mode, FLOAT_ROUND, value, 0, 0);
    float single = (float)full;
    uint64_t bits = 0;
    memcpy(&bits, mode.type == EU_F ? (void *)&single : (void *)&full, eu_type_bytes(mode.type));
    return bits;
}
