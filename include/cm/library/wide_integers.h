/* Integers of two words. A saturated result is the exact one, clamped, and for operands of 32 or 64 bits the
 * exact one fits no type. Where a function needs only the low word, the back end drops the rest. */
#pragma once

#include "elementwise.h"

namespace __cm
{

template <class _T> constexpr int bits_of = 8 * sizeof(_T);

/* The unsigned type in which integers of these types are computed. */
template <class... _T>
using word_for = conditional<((sizeof(_T) == 8 && !is_float<_T>) || ...), uint64_t, uint>;
template <class _T> using signed_word_for = conditional<sizeof(word_for<_T>) == 8, int64_t, int>;

/* Whether every value of the integer type _Inner is one of _Outer. */
template <class _Outer, class _Inner>
constexpr bool holds = is_signed<_Outer> == is_signed<_Inner>
                           ? sizeof(_Outer) >= sizeof(_Inner)
                           : is_signed<_Outer> && sizeof(_Outer) > sizeof(_Inner);

/* In two's complement. */
template <class _Word, int _N> struct wide {
    raw<_Word, _N> high, low;
};

/* All bits are set in the lanes whose highest bit is. */
template <class _Word, int _N> raw<_Word, _N> sign_fill(raw<_Word, _N> words)
{
    return convert<_Word>(convert<signed_word_for<_Word>>(words) >> (bits_of<_Word> - 1));
}

template <class _Word, class _T, int _N> wide<_Word, _N> widen(raw<_T, _N> values)
{
    raw<_Word, _N> low = convert<_Word>(values);
    return {is_signed<_T> ? sign_fill(low) : repeated<_N>(_Word(0)), low};
}

/* 1 in the lanes where a is less than b, and else 0. */
template <class _Word, int _N> raw<_Word, _N> is_below(raw<_Word, _N> a, raw<_Word, _N> b)
{
    return where(a < b, repeated<_N>(_Word(1)), repeated<_N>(_Word(0)));
}

template <class _Word, int _N> wide<_Word, _N> wide_sum(const wide<_Word, _N> &a, const wide<_Word, _N> &b)
{
    raw<_Word, _N> low = a.low + b.low;
    return {a.high + b.high + is_below(low, a.low), low};
}

template <class _Word, int _N> raw<_Word, _N> high_product(raw<_Word, _N> a, raw<_Word, _N> b)
{
    if constexpr (sizeof(_Word) == 4) {
        return builtin<raw<_Word, _N>>("umulh.$r.$0", a, b);
    } else {
        raw<_Word, _N> a0 = a & 0xFFFFFFFF, a1 = a >> 32, b0 = b & 0xFFFFFFFF, b1 = b >> 32;
        raw<_Word, _N> middle = a1 * b0 + (a0 * b0 >> 32);
        return a1 * b1 + (middle >> 32) + ((a0 * b1 + (middle & 0xFFFFFFFF)) >> 32);
    }
}

/* Of two results of widen(). If both were unsigned, the highest bit of the product is no sign. */
template <class _Word, int _N>
wide<_Word, _N> wide_product(const wide<_Word, _N> &a, const wide<_Word, _N> &b)
{
    return {high_product(a.low, b.low) - (a.high & b.low) - (b.high & a.low), a.low * b.low};
}

/* Like convert(), for a _T that is no wider than a word, or is floating point. */
template <class _T, class _Word, int _N> raw<_T, _N> narrow(const wide<_Word, _N> &number, int flags)
{
    using signed_word = signed_word_for<_Word>;
    raw<_Word, _N> negative = sign_fill(number.high);
    if constexpr (is_float<_T>) {
        using type = float_for<_T, float>;
        raw<type, _N> low = convert<type>(convert<signed_word>(number.low));
        raw<type, _N> high = convert<type>(convert<signed_word>(number.high - sign_fill(number.low)));
        return convert<_T>(high * type(sizeof(_Word) == 8 ? 0x1p64f : 0x1p32f) + low, flags);
    } else if (!(flags & _GENX_SAT)) {
        return convert<_T>(number.low);
    } else if constexpr (is_signed<_T>) {
        raw<_Word, _N> limit = negative ^ (_Word(-1) >> 1);
        return saturate<_T>(
            convert<signed_word>(where(number.high == sign_fill(number.low), number.low, limit)));
    } else {
        return saturate<_T>(where(number.high == 0, number.low, ~negative));
    }
}

} // namespace __cm
