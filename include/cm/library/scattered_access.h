/* Reads and writes of a buffer in which each lane has its own offset: gathers and scatters. The back end
 * splits them into messages of at most 16 lanes. */
#pragma once

#include "surfaces.h"

namespace __cm
{

/* Offsets or coordinates, as a message holds them. */
template <int _N, class _Offsets> auto addresses(const _Offsets &offsets)
{
    static_assert(!is_float<element_of<_Offsets>>, "offsets and coordinates must be integers");
    return elements<uint, _N>(offsets);
}

/* The same bytes, as elements of another type. */
template <class _To, class _From, int _N> auto bit_cast(raw<_From, _N> values)
{
    return (raw<_To, _N * sizeof(_From) / sizeof(_To)>)values;
}

/* A message moves 1, 2 or 4 bytes for each lane, and holds them in the low end of a dword. */
template <class _T>
using lane_data = conditional<sizeof(_T) == 1, uchar, conditional<sizeof(_T) == 2, ushort, uint>>;
template <class _T> constexpr int log2_of_size = __builtin_ctz(sizeof(_T));

template <class _T, int _N> raw<_T, _N> gather(uint surface, uint base, raw<uint, _N> offsets)
{
    if constexpr (sizeof(_T) > dword_bytes) {
        auto halves = undefined<raw<uint, 2 * _N>>();
        halves = write_region(halves, gather<uint>(surface, base, offsets), 0, 0, _N, 2);
        halves = write_region(halves, gather<uint>(surface, base + dword_bytes, offsets), 1, 0, _N, 2);
        return bit_cast<_T>(halves);
    } else {
        auto dwords = builtin<raw<uint, _N>>("gather.scaled.$r.$0.$5", predicate<_N>(active_lanes<_N>()),
                                             log2_of_size<_T>, short(0), surface, base, offsets,
                                             undefined<raw<uint, _N>>());
        return bit_cast<_T>(convert<lane_data<_T>>(dwords));
    }
}

template <class _T, int _N> void scatter(uint surface, uint base, raw<uint, _N> offsets, raw<_T, _N> values)
{
    if constexpr (sizeof(_T) > dword_bytes) {
        auto halves = bit_cast<uint>(values);
        scatter(surface, base, offsets, read_region<_N>(halves, 0, 0, _N, 2));
        scatter(surface, base + dword_bytes, offsets, read_region<_N>(halves, 1, 0, _N, 2));
    } else {
        builtin<void>("scatter.scaled.$0.$5.$6", predicate<_N>(active_lanes<_N>()), log2_of_size<_T>,
                      short(0), surface, base, offsets, convert<uint>(bit_cast<lane_data<_T>>(values)));
    }
}

/* `base` is in bytes. */
template <class _T, class _Offsets, class _X>
void read_scattered(uint surface, uint base, const _Offsets &offsets, uint unit_bytes, const _X &values)
{
    static_assert(count_of<_Offsets> == _X::_count, "a scattered read needs one offset for each element");
    if constexpr (count_of<_Offsets> == _X::_count)
        values._assign(convert<element_of<_X>>(
            gather<stored_type<_T, _X>>(surface, base, addresses<_X::_count>(offsets) * unit_bytes)));
}

template <class _T, class _Offsets, class _X>
void write_scattered(uint surface, uint base, const _Offsets &offsets, uint unit_bytes, const _X &values)
{
    constexpr int lanes = count_of<_Offsets>;
    static_assert(Fits<_X, lanes>, "a scattered write needs one offset for each element");
    if constexpr (Fits<_X, lanes>)
        scatter(surface, base, addresses<lanes>(offsets) * unit_bytes,
                elements<stored_type<_T, _X>, lanes>(values));
}

/* read(surface, a, b, data) also reads a 2D surface at (a, b), and there b may be a vector of one element. */
template <class _Offsets, class _X>
concept ScatteredOperands = Scalar<_X> || count_of<_Offsets> > 1 ||
                            (Object<_Offsets> && count_of<_X> == 1 &&
                             !requires(_X matrix) { matrix.row(0); });

} // namespace __cm

/* The offsets count elements. */

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Object _X>
    requires __cm::ScatteredOperands<_Offsets, _X>
void read(SurfaceIndex buffer, int base, const _Offsets &offsets, const _X &values)
{
    constexpr uint bytes = sizeof(__cm::stored_type<_T, _X>);
    __cm::read_scattered<_T>(buffer._index, base * bytes, offsets, bytes, values);
}

template <__cm::Scalar _T> void read(SurfaceIndex buffer, int base, int offset, _T &value)
{
    constexpr uint bytes = sizeof(_T);
    value = __cm::gather<_T>(buffer._index, base * bytes, __cm::addresses<1>(offset) * bytes)[0];
}

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Operand _X>
    requires __cm::ScatteredOperands<_Offsets, _X>
void write(SurfaceIndex buffer, int base, const _Offsets &offsets, const _X &values)
{
    constexpr uint bytes = sizeof(__cm::stored_type<_T, _X>);
    __cm::write_scattered<_T>(buffer._index, base * bytes, offsets, bytes, values);
}

/* The offsets count bytes, and need not be aligned. */

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Object _X>
void read_scaled(SurfaceIndex buffer, uint base, const _Offsets &offsets, const _X &values)
{
    __cm::read_scattered<_T>(buffer._index, base, offsets, 1, values);
}

template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Operand _X>
void write_scaled(SurfaceIndex buffer, uint base, const _Offsets &offsets, const _X &values)
{
    __cm::write_scattered<_T>(buffer._index, base, offsets, 1, values);
}
