/* Division and square root, correctly rounded. For Gen8 and Gen9 the back end has sequences, which it refuses
 * for later platforms (hasIEEEDivSqrt() in IGC's vISA). There the math unit's estimate is corrected by its
 * remainder. That is small, so it is exact even in 32-bit arithmetic that wraps. */
#pragma once

#include "float_control.h"
#include "float_fields.h"
#include "math.h"

namespace __cm
{

/* How many times `step` goes into the remainder, rounded down. It may be off by one. */
template <int _N> raw<uint, _N> correction(raw<uint, _N> remainder, raw<float, _N> inverse_step)
{
    raw<float, _N> steps = convert<float>(convert<int>(remainder)) * inverse_step;
    return convert<uint>(convert<int>(float_instruction("rndd.$r", steps)));
}

/* Mends digits that are one too large or too small, and sets the sticky bit. The remainder would be greater
 * by `step_down` with one less, and smaller by `step_up` with one more. */
template <int _N>
raw<uint, _N> settled(raw<uint, _N> digits, raw<uint, _N> remainder, raw<uint, _N> step_down,
                      raw<uint, _N> step_up)
{
    auto is_over = convert<int>(remainder) < 0, is_under = convert<int>(remainder) >= convert<int>(step_up);
    remainder = where(is_over, remainder + step_down, where(is_under, remainder - step_up, remainder));
    digits = where(is_over, digits - 1, where(is_under, digits + 1, digits));
    return where(remainder != 0, digits | 1, digits);
}

/* Keeps the sign, and all that is special about a number. */
template <int _N> raw<float, _N> one_if_ordinary(raw<float, _N> values)
{
    return where(is_ordinary(values), with_sign_bits(repeated<_N>(1.0f), sign_bits(values)), values);
}

template <int _N> raw<float, _N> composed_quotient(raw<float, _N> a, raw<float, _N> b)
{
    float_fields<_N> x = fields_of(a), y = fields_of(b);
    constexpr uint places = fraction_bits + guard_bits;
    raw<uint, _N> extra = convert<uint>(x.significand < y.significand) & 1, dividend = x.significand << extra;
    raw<float, _N> inverse = float_instruction("inv.$r", convert<float>(y.significand));
    raw<uint, _N> digits = convert<uint>(convert<float>(dividend) * inverse * float(1 << places));
    digits += correction((dividend << places) - digits * y.significand, inverse);
    digits = settled(digits, (dividend << places) - digits * y.significand, y.significand, y.significand);

    raw<int, _N> exponent = x.exponent - y.exponent - convert<int>(places + extra);
    return where(is_ordinary(a) & is_ordinary(b), rounded(sign_bits(a) ^ sign_bits(b), digits, exponent),
                 one_if_ordinary(a) * float_instruction("inv.$r", one_if_ordinary(b)));
}

template <int _N> raw<float, _N> composed_root(raw<float, _N> a)
{
    float_fields<_N> x = fields_of(a);
    /* The radicand gets twice the digits of the root, and an even exponent. */
    constexpr int places = fraction_bits + 2 * guard_bits;
    raw<int, _N> extra = (x.exponent - places) & 1;
    raw<uint, _N> radicand = x.significand << convert<uint>(extra);
    raw<float, _N> estimate = float_instruction("sqrt.$r", convert<float>(radicand) * float(1 << places));
    raw<uint, _N> digits = convert<uint>(estimate);
    digits +=
        correction((radicand << places) - digits * digits, float_instruction("inv.$r", estimate + estimate));
    digits = settled(digits, (radicand << places) - digits * digits, 2 * digits - 1, 2 * digits + 1);

    raw<float, _N> root = scaled(convert<float>(digits), (x.exponent - places - extra) >> 1);
    return where(is_ordinary(a) & (a > 0.0f), root, float_instruction("sqrt.$r", one_if_ordinary(a)));
}

template <class _T, int _N> raw<_T, _N> fused(raw<_T, _N> a, raw<_T, _N> b, raw<_T, _N> addend)
{
    return builtin<raw<_T, _N>>("llvm.fma.$r", a, b, addend);
}

/* Takes a / b as the back end's sequence gives it, and rounds it in the kernel's mode. The sequence turns to
 * that mode only for its last step, which the virtual GPU skips (docs/eu.md). A root is a / root. */
template <class _T, int _N> raw<_T, _N> in_rounding_mode(raw<_T, _N> quotient, raw<_T, _N> a, raw<_T, _N> b)
{
    if ((builtin<int>("@float_control") & (CM_RTP | CM_RTN | CM_RTZ)) == CM_RTE)
        return quotient;
    using limits = std::numeric_limits<_T>;
    const auto one = repeated<_N>(_T(1)), tiny = repeated<_N>((limits::min)());

    /* A small dividend is scaled up, with the smaller factor, or the remainder could underflow. */
    constexpr _T large = 1 / (limits::epsilon() * limits::epsilon() * limits::epsilon() * limits::epsilon());
    auto scale = where(absolute(a) < tiny * large, repeated<_N>(large), one);
    auto scales_divisor = absolute(b) < one;
    auto remainder = fused(-quotient * where(scales_divisor, one, scale),
                           b * where(scales_divisor, scale, one), a * scale);

    /* A step towards the exact result, far smaller than the last digit, rounds as that would. */
    auto is_inexact = absolute(remainder) > _T(0);
    auto stepped = fused(where((remainder > _T(0)) == (b > _T(0)), tiny, -tiny), tiny, quotient);
    /* So does a new overflow, in place of the sequence's. */
    auto finite = minimum(maximum(quotient, repeated<_N>(limits::lowest())), repeated<_N>((limits::max)()));
    return where(is_inexact, where(finite == quotient, stepped, finite + finite), quotient);
}

/* Scalars yield to objects, so that a literal does not make a vector's operation double. */
template <class _A, class _B>
using ieee_type = conditional<__is_same(element_of<shape_giver<_A, _B>>, double) ||
                                  (Object<_A> == Object<_B> && __is_same(common<_A, _B>, double)),
                              double, float>;

template <class _T> constexpr bool has_ieee_sequence = CM_GENX < 1100 || sizeof(_T) == 8;

} // namespace __cm

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_div_ieee(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    using type = ieee_type<_A, _B>;
    constexpr int count = lanes_of<_A, _B>;
    raw<type, count> x = elements<type, count>(a), y = elements<type, count>(b), quotient;
    if constexpr (has_ieee_sequence<type>)
        quotient = in_rounding_mode(builtin<raw<type, count>>("ieee.div.$r", x, y), x, y);
    else
        quotient = composed_quotient(x, y);
    return result_for<_A, _B>(convert<or_default<_T, type>>(quotient, flags));
}

template <class _T = void, class..., __cm::Operand _A> auto cm_sqrt_ieee(const _A &a, int flags = 0)
{
    using namespace __cm;
    using type = ieee_type<_A, _A>;
    raw<type, count_of<_A>> x = elements<type, count_of<_A>>(a), root;
    if constexpr (has_ieee_sequence<type>) {
        root = builtin<raw<type, count_of<_A>>>("ieee.sqrt.$r", x);
        root = in_rounding_mode(root, x, root);
    } else {
        root = composed_root(x);
    }
    return result_for<_A>(convert<or_default<_T, type>>(root, flags));
}

__CM_IGNORE_SIZES(cm_div_ieee)
__CM_IGNORE_SIZES(cm_sqrt_ieee)
