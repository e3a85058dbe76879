/* exp, log, pow, sin and cos as fixed sequences of single-precision operations, so that every engine gets the
 * same bits. The interpreter evaluates them and the compiler emits them: each defines this vocabulary first.
 *
 *   M_CONTEXT                          the type of `c`, which every operation is given
 *   M_FLOAT, M_INT                     a float and a 32-bit integer
 *   m_float(c, x), m_int(c, i)         constants
 *   m_add, m_mul (c, a, b)             rounded and flushed as cr0 says, like any instruction
 *   m_fma(c, a, b, addend)
 *   m_add_nearest(c, a, b)             the whole number nearest to a, ties to even, plus b, an even number
 *                                      that puts the sum between 2^23 and 2^24
 *   m_floor, m_abs, m_negate (c, a)
 *   m_less, m_equal (c, a, b)          false when either is NaN; only m_select takes the result
 *   m_select(c, truth, a, b)           of floats
 *   m_bits(c, a), m_from_bits(c, i)
 *   m_iadd, m_isub (c, i, j)           modulo 2^32
 *   m_shl, m_asr (c, i, count)         by a plain number
 *
 * Arguments arrive flushed. A NaN result may be any NaN: the caller makes it canonical. */
#pragma once

#include "util/macros.h"

#include <math.h>

/* Adding 1.5 * 2^23 to a small whole number leaves that number in the low bits. */
#define M_WHOLE 0x1.8p23f
#define M_WHOLE_BITS 0x4B400000

static inline M_FLOAT m_int_to_whole(M_CONTEXT c, M_INT i)
{
    return m_add(c, m_from_bits(c, m_iadd(c, i, m_int(c, M_WHOLE_BITS))), m_float(c, -M_WHOLE));
}

/* NaN passes through. */
static inline M_FLOAT m_clamp(M_CONTEXT c, M_FLOAT x, float low, float high)
{
    M_FLOAT above = m_select(c, m_less(c, x, m_float(c, low)), m_float(c, low), x);
    return m_select(c, m_less(c, m_float(c, high), above), m_float(c, high), above);
}

/* The highest power comes first. The coefficients below interpolate at Chebyshev nodes. */
static inline M_FLOAT m_polynomial(M_CONTEXT c, M_FLOAT x, const float *coefficients, unsigned count)
{
    M_FLOAT sum = m_float(c, coefficients[0]);
    for (unsigned i = 1; i < count; i++)
        sum = m_fma(c, sum, x, m_float(c, coefficients[i]));
    return sum;
}

/* 2^f, for f from -0.5 to 0.5. */
static inline M_FLOAT m_exp2_series(M_CONTEXT c, M_FLOAT f)
{
    static const float series[] = {0x1.44138ap-13f,
                                   0x1.5f0890p-10f,
                                   0x1.3b2a54p-7f,
                                   0x1.c6af6cp-5f,
                                   0x1.ebfbe0p-3f,
                                   0x1.62e430p-1f,
                                   1.0f};
    return m_polynomial(c, f, series, ARRAY_SIZE(series));
}

/* Range reduction: 2^x = 2^n * 2^f, with n the nearest integer. `series` gives 2^f. */
static inline M_FLOAT m_exp2_with(M_CONTEXT c, M_FLOAT x, M_FLOAT (*series)(M_CONTEXT, M_FLOAT))
{
    /* Scaling in two steps reaches the denormals and infinity. The low bits of `biased` are the sum of both
     * steps' biased exponents. */
    const float bias = M_WHOLE + 2 * 127;
    M_FLOAT bounded = m_clamp(c, x, -151.0f, 129.0f);
    M_FLOAT biased = m_add_nearest(c, bounded, m_float(c, bias));
    M_FLOAT power = series(c, m_add(c, bounded, m_negate(c, m_add(c, biased, m_float(c, -bias)))));
    M_INT first = m_shl(c, m_asr(c, m_bits(c, biased), 1), 23);
    M_INT second = m_isub(c, m_shl(c, m_bits(c, biased), 23), first);
    return m_mul(c, m_mul(c, power, m_from_bits(c, first)), m_from_bits(c, second));
}

static inline M_FLOAT m_exp2(M_CONTEXT c, M_FLOAT x)
{
    return m_exp2_with(c, x, m_exp2_series);
}

/* log2(1 + f) / f, for 1 + f between the roots of a half and of two. */
static inline M_FLOAT m_log2_series(M_CONTEXT c, M_FLOAT f)
{
    static const float series[] = {-0x1.b84fb6p-4f, 0x1.7a63a0p-3f, -0x1.87f6a2p-3f, 0x1.a38c68p-3f,
                                   -0x1.eab7aap-3f, 0x1.277a52p-2f, -0x1.715a70p-2f, 0x1.ec70aap-2f,
                                   -0x1.715470p-1f, 0x1.715476p+0f};
    return m_polynomial(c, f, series, ARRAY_SIZE(series));
}

static inline M_FLOAT m_log2(M_CONTEXT c, M_FLOAT x)
{
    M_FLOAT boost = m_select(c, m_less(c, x, m_float(c, 0x1p-126f)), m_float(c, 0x1p23f), m_float(c, 1.0f));
    M_INT bits = m_bits(c, m_mul(c, x, boost));

    /* x = 2^exponent * (1 + fraction), with 1 + fraction between the roots of a half and of two. */
    M_INT exponent = m_asr(c, m_isub(c, bits, m_int(c, 0x3F3504F3)), 23);
    M_FLOAT fraction = m_add(c, m_from_bits(c, m_isub(c, bits, m_shl(c, exponent, 23))), m_float(c, -1.0f));
    M_INT boost_exponent = m_isub(c, m_asr(c, m_bits(c, boost), 23), m_int(c, 127));
    M_FLOAT result = m_fma(c, fraction, m_log2_series(c, fraction),
                           m_int_to_whole(c, m_isub(c, exponent, boost_exponent)));

    M_FLOAT zero = m_float(c, 0.0f);
    M_FLOAT not_positive = m_select(c, m_equal(c, x, zero), m_float(c, -INFINITY), m_float(c, NAN));
    M_FLOAT positive = m_select(c, m_less(c, x, m_float(c, INFINITY)), result, x);
    return m_select(c, m_less(c, zero, x), positive, not_positive);
}

/* The hardware ignores the base's sign, and gives NaN for 0^0 and 1^infinity. */
static inline M_FLOAT m_pow(M_CONTEXT c, M_FLOAT x, M_FLOAT y)
{
    return m_exp2(c, m_mul(c, y, m_log2(c, m_abs(c, x))));
}

/* sin(x - turns * pi), negated if `flips` is odd. */
static inline M_FLOAT m_reduced_sine(M_CONTEXT c, M_FLOAT x, M_FLOAT turns, M_FLOAT flips)
{
    static const float series[] = {-0x1.9d7a68p-26f, 0x1.7194b0p-19f, -0x1.a018fcp-13f,
                                   0x1.111110p-7f,   -0x1.555556p-3f, 1.0f};
    /* pi is split into two positive parts, which keeps the sign of a zero. */
    M_FLOAT coarse = m_fma(c, turns, m_float(c, -0x1.921fb4p+1f), x);
    M_FLOAT angle = m_clamp(c, m_fma(c, turns, m_float(c, -0x1.4442d2p-23f), coarse), -2.0f, 2.0f);
    M_FLOAT sine = m_mul(c, angle, m_polynomial(c, m_mul(c, angle, angle), series, ARRAY_SIZE(series)));
    M_FLOAT bounded = m_clamp(c, sine, -1.0f, 1.0f);

    M_FLOAT pairs = m_mul(c, flips, m_float(c, 0.5f));
    return m_select(c, m_less(c, m_floor(c, pairs), pairs), m_negate(c, bounded), bounded);
}

#define M_TURNS_PER_RADIAN 0x1.45f306p-2f

static inline M_FLOAT m_sin(M_CONTEXT c, M_FLOAT x)
{
    M_FLOAT turns = m_floor(c, m_fma(c, x, m_float(c, M_TURNS_PER_RADIAN), m_float(c, 0.5f)));
    return m_reduced_sine(c, x, turns, turns);
}

static inline M_FLOAT m_cos(M_CONTEXT c, M_FLOAT x)
{
    M_FLOAT turns = m_floor(c, m_mul(c, x, m_float(c, M_TURNS_PER_RADIAN)));
    return m_reduced_sine(c, x, m_add(c, turns, m_float(c, 0.5f)), m_add(c, turns, m_float(c, 1.0f)));
}
