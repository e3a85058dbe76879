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

/* convert(), but it joins a qword from two dwords. The back end would see through an extension, narrow what
 * follows it, and then lose the sign or leave an instruction that Gen11 lacks (GenXReduceIntSize.cpp). */
template <class _To, class _From, int _N> raw<_To, _N> extend(raw<_From, _N> values)
{
    if constexpr (sizeof(_To) < 8 || sizeof(_From) == 8 || is_float<_To>) {
        return convert<_To>(values);
    } else {
        raw<uint, _N> low = convert<uint>(values),
                      high = is_signed<_From> ? sign_fill(low) : repeated<_N>(0u);
        raw<uint, 2 *_N> dwords = write_region(undefined<raw<uint, 2 * _N>>(), low, 0, 0, _N, 2);
        return (raw<_To, _N>)write_region(dwords, high, 1, 0, _N, 2);
    }
}

template <class _Word, class _T, int _N> wide<_Word, _N> widen(raw<_T, _N> values)
{
    raw<_Word, _N> low = extend<_Word>(values);
    return {is_signed<_T> ? sign_fill(low) : repeated<_N>(_Word(0)), low};
}

/* The carry is not found by a comparison, from which LLVM can make llvm.uadd.sat. The back end crashes on
 * that. */
template <class _Word, int _N> wide<_Word, _N> wide_sum(const wide<_Word, _N> &a, const wide<_Word, _N> &b)
{
    raw<_Word, _N> low = a.low + b.low, carries = (a.low & b.low) | ((a.low | b.low) & ~low);
    return {a.high + b.high + (carries >> (bits_of<_Word> - 1)), low};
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
