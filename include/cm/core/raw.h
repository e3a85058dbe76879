/* Operations on raw elements: conversion, saturation, regions and masks. */
#pragma once

#include "builtin.h"
#include "traits.h"

namespace __cm
{

template <class _To, class _From, int _N> raw<_To, _N> convert(raw<_From, _N> values)
{
    return __builtin_convertvector(values, raw<_To, _N>);
}

/* An operand's elements, converted as by a cast. One element is repeated.
 *
 * A function with a static_assert returns `auto` if such a function may call it. clang would otherwise put
 * off its instantiation, and forget which line of the user's asked for it. */
template <class _T, int _N, class _X> auto elements(const _X &operand)
{
    static_assert(Fits<_X, _N>, "the operands have different numbers of elements");
    if constexpr (Scalar<_X>)
        return (raw<_T, _N>)(_T)operand;
    else if constexpr (count_of<_X> != _N)
        return (raw<_T, _N>)(_T)operand._read()[0];
    else
        return __builtin_convertvector(operand._read(), raw<_T, _N>);
}

/* _M elements, in rows of `width`. The strides and `first` count elements; only `first` may vary. */
template <int _M, class _T, int _N>
raw<_T, _M> read_region(raw<_T, _N> from, int first, int row_stride = 0, int width = _M, int stride = 1)
{
    const char *name = is_float<_T> ? "rdregionf.$r.$0.$4" : "rdregioni.$r.$0.$4";
    return builtin<raw<_T, _M>>(name, from, row_stride, width, stride, short(first * sizeof(_T)), 0);
}

/* `into`, with such a region replaced. */
template <class _T, int _N, int _M>
raw<_T, _N> write_region(raw<_T, _N> into, raw<_T, _M> values, int first, int row_stride = 0, int width = _M,
                         int stride = 1)
{
    const char *name = is_float<_T> ? "wrregionf.$r.$1.$5.$7" : "wrregioni.$r.$1.$5.$7";
    return builtin<raw<_T, _N>>(name, into, values, row_stride, width, stride, short(first * sizeof(_T)), 0,
                                true);
}

/* An element at each offset, which counts bytes. */
template <class _T, int _N, int _M> raw<_T, _M> read_scattered(raw<_T, _N> from, raw<short, _M> offsets)
{
    if constexpr (sizeof(_T) == 8 && !is_float<_T>) {
        /* From Gen11 on the back end splits qwords into dwords, and then gives several lanes one address. */
        auto dwords = (raw<uint, 2 * _N>)from;
        raw<uint, _M> low = read_scattered(dwords, offsets),
                      high = read_scattered(dwords, offsets + short(4));
        raw<uint, 2 *_M> joined = write_region(undefined<raw<uint, 2 * _M>>(), low, 0, 0, _M, 2);
        return (raw<_T, _M>)write_region(joined, high, 1, 0, _M, 2);
    } else {
        const char *name = is_float<_T> ? "rdregionf.$r.$0.$4" : "rdregioni.$r.$0.$4";
        return builtin<raw<_T, _M>>(name, from, 0, 1, 0, offsets, 0);
    }
}

/* One truth value for each lane, true where it is not zero. clang-14 has no vectors of bool. */
template <int _N> using lane_mask = raw<short, _N>;

/* Passes a mask to an intrinsic that takes a predicate. The result is good for nothing else. */
template <int _N> lane_mask<_N> predicate(lane_mask<_N> mask)
{
    return builtin<lane_mask<_N>>("@predicate", mask);
}

template <class _T, int _N> raw<_T, _N> choose(lane_mask<_N> mask, raw<_T, _N> if_true, raw<_T, _N> if_false)
{
    return builtin<raw<_T, _N>>("@choose", mask, if_true, if_false);
}

/* Lane i is bit i, both ways. Past 32 lanes the bits repeat. */
template <int _N> lane_mask<_N> unpack_mask(uint bits)
{
    return builtin<lane_mask<_N>>("@unpack", bits);
}

template <int _N> auto pack_mask(lane_mask<_N> mask)
{
    static_assert(_N <= 32, "a mask of more than 32 elements does not fit an integer");
    return builtin<uint>("@pack", mask);
}

/* All bits are set in the lanes where the operand is not zero. */
template <int _N, class _X> lane_mask<_N> nonzero(const _X &operand)
{
    return __builtin_convertvector(elements<element_of<_X>, _N>(operand) != element_of<_X>(0), lane_mask<_N>);
}

template <class _T> constexpr _T least_integer = is_signed<_T> ? _T(1ull << (8 * sizeof(_T) - 1)) : 0;
template <class _T> constexpr _T greatest_integer = _T(~least_integer<_T>);

/* From Gen11 on there are no instructions for 64-bit integers, and before it they do not all saturate. */
template <class _To, class _From, int _N> raw<_To, _N> saturate_long(raw<_From, _N> values)
{
    if constexpr (is_signed<_From>) {
        raw<_From, _N> least = _From(least_integer<_To>);
        values = choose<_From, _N>(convert<short>(values < least), least, values);
    }
    if constexpr (sizeof(_To) < 8 || is_signed<_To>) {
        raw<_From, _N> greatest = _From(greatest_integer<_To>);
        values = choose<_From, _N>(convert<short>(values > greatest), greatest, values);
    }
    return convert<_To>(values);
}

/* Converts to the nearest value in the range of _To, which for floating point is 0 to 1. NaN becomes 0. */
template <class _To, class _From, int _N> raw<_To, _N> saturate(raw<_From, _N> values)
{
    using result = raw<_To, _N>;
    constexpr bool may_be_too_small = is_signed<_From> && !is_signed<_To>;
    if constexpr (is_float<_To>) {
        return builtin<result>("sat.$r", convert<_To>(values));
    } else if constexpr (is_float<_From>) {
        return builtin<result>(is_signed<_To> ? "fptosi.sat.$r.$0" : "fptoui.sat.$r.$0", values);
    } else if constexpr (__is_same(_To, _From) || (sizeof(_To) > sizeof(_From) && !may_be_too_small)) {
        return convert<_To>(values);
    } else if constexpr (sizeof(_From) == 8) {
        return saturate_long<_To>(values);
    } else if constexpr (sizeof(_To) == 8) {
        return convert<_To>(saturate<uint>(values));
    } else {
        /* The back end would merge trunc.sat with the operation before it (processSat() in GenXBaling.cpp).
         * That would then not wrap first, and a logical one cannot saturate at all. So this adds 0. */
        const char *from_signed = is_signed<_To> ? "ssadd.sat.$r.$0" : "usadd.sat.$r.$0";
        const char *from_unsigned = is_signed<_To> ? "suadd.sat.$r.$0" : "uuadd.sat.$r.$0";
        return builtin<result>(is_signed<_From> ? from_signed : from_unsigned, values, (raw<_From, _N>)0);
    }
}

/* The last step of a function that takes the flag SAT. */
template <class _To, class _From, int _N> raw<_To, _N> convert(raw<_From, _N> values, int flags)
{
    return flags & _GENX_SAT ? saturate<_To>(values) : convert<_To>(values);
}

} // namespace __cm
