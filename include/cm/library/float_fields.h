/* Floats taken apart into integers and put together again, for results that must be exact. */
#pragma once

#include "../std/limits"
#include "elementwise.h"

namespace __cm
{

constexpr int fraction_bits = 23, exponent_bias = 127;
constexpr uint float_sign = 0x80000000, hidden_bit = 1 << fraction_bits;

template <int _N> raw<uint, _N> sign_bits(raw<float, _N> values)
{
    return (raw<uint, _N>)values & float_sign;
}

template <int _N> raw<float, _N> with_sign_bits(raw<float, _N> magnitudes, raw<uint, _N> signs)
{
    return (raw<float, _N>)((raw<uint, _N>)magnitudes | signs);
}

/* Neither zero, infinite nor NaN. A denormal is zero here if the kernel flushes them. */
template <int _N> auto is_ordinary(raw<float, _N> values)
{
    return (absolute(values) > 0.0f) & (absolute(values) < __builtin_inff());
}

/* The magnitude of an ordinary float is significand * 2^exponent, and bit 23 is the significand's highest. */
template <int _N> struct float_fields {
    raw<uint, _N> significand;
    raw<int, _N> exponent;
};

template <int _N> raw<uint, _N> leading_zeros(raw<uint, _N> values)
{
    return builtin<raw<uint, _N>>("lzd.$r", values);
}

template <int _N> float_fields<_N> fields_of(raw<float, _N> values)
{
    raw<uint, _N> bits = (raw<uint, _N>)values & ~float_sign;
    raw<uint, _N> biased = maximum(bits >> fraction_bits, repeated<_N>(1u));
    raw<uint, _N> significand = bits - ((biased - 1) << fraction_bits);
    raw<uint, _N> shift = leading_zeros(significand) - (31 - fraction_bits);
    return {significand << shift, convert<int>(biased - shift) - (exponent_bias + fraction_bits)};
}

/* values * 2^exponent, in two steps because no one float spans the range. Only the second can round. */
template <int _N> raw<float, _N> scaled(raw<float, _N> values, raw<int, _N> exponent)
{
    raw<int, _N> first = exponent >> 1, second = exponent - first;
    return values * (raw<float, _N>)((first + exponent_bias) << fraction_bits) *
           (raw<float, _N>)((second + exponent_bias) << fraction_bits);
}

/* The two bits that rounding needs below a significand. The lower is sticky: it is set if any below it was.
 */
constexpr int guard_bits = 2;

/* Rounds digits * 2^exponent once, in the kernel's rounding mode, by converting an integer to float. `digits`
 * is a significand and its guard bits. */
template <int _N> raw<float, _N> rounded(raw<uint, _N> signs, raw<uint, _N> digits, raw<int, _N> exponent)
{
    constexpr int lowest = 1 - exponent_bias - fraction_bits - guard_bits;
    raw<int, _N> kept_exponent =
        minimum(maximum(exponent, repeated<_N>(lowest)), repeated<_N>(exponent_bias));

    /* A denormal has fewer digits. A leading one, added for the conversion, makes it round at the right bit.
     */
    auto is_denormal = exponent < lowest;
    raw<uint, _N> shift =
        convert<uint>(minimum(kept_exponent - exponent, repeated<_N>(31))) & convert<uint>(is_denormal);
    raw<uint, _N> kept = digits >> shift;
    kept |= convert<uint>(kept << shift != digits) & 1;
    raw<int, _N> padding = is_denormal & int(hidden_bit << guard_bits), padded = convert<int>(kept) + padding;

    raw<float, _N> nearest = convert<float>(where(signs != 0, -padded, padded));
    raw<float, _N> magnitude = absolute(absolute(nearest) - convert<float>(padding));
    return scaled(with_sign_bits(magnitude, signs), kept_exponent);
}

} // namespace __cm
