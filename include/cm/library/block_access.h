/* Reads and writes of consecutive bytes of a buffer. A message carries 1, 2, 4 or 8 owords of 16 bytes, and a
 * larger or odd block takes several. */
#pragma once

#include "../core/indices.h"

namespace __cm
{

constexpr int oword_bytes = 16, max_oword_block_bytes = 8 * oword_bytes;

template <class _T, int _N> raw<_T, _N> read_owords(uint surface, uint oword)
{
    constexpr int bytes = _N * sizeof(_T), most = max_oword_block_bytes / sizeof(_T);
    if constexpr (_N > most) {
        raw<_T, _N> head = write_region(undefined<raw<_T, _N>>(), read_owords<_T, most>(surface, oword), 0);
        return write_region(head, read_owords<_T, _N - most>(surface, oword + 8), most);
    } else {
        constexpr int padded =
            round_up_to_power_of_two(bytes < oword_bytes ? oword_bytes : bytes) / sizeof(_T);
        return read_region<_N>(builtin<raw<_T, padded>>("oword.ld.$r", 0, surface, oword), 0);
    }
}

template <class _T, int _N> void write_owords(uint surface, uint oword, raw<_T, _N> values)
{
    constexpr int most = max_oword_block_bytes / sizeof(_T);
    constexpr int first = _N > most ? most : round_up_to_power_of_two(_N + 1) / 2;
    builtin<void>("oword.st.$2", surface, oword, read_region<first>(values, 0));
    if constexpr (first < _N)
        write_owords(surface, oword + first * sizeof(_T) / oword_bytes,
                     read_region<_N - first>(values, first));
}

} // namespace __cm

template <__cm::Object _X> void read(SurfaceIndex buffer, uint offset, const _X &block)
{
    __cm::check_outside_simd_block("a block read is not allowed in SIMD control flow");
    block._write(
        __cm::read_owords<__cm::element_of<_X>, _X::_count>(buffer._index, offset / __cm::oword_bytes));
}

template <__cm::Object _X> void write(SurfaceIndex buffer, uint offset, const _X &block)
{
    static_assert(_X::_count * sizeof(__cm::element_of<_X>) % __cm::oword_bytes == 0,
                  "a block written to a buffer must be a multiple of 16 bytes");
    __cm::check_outside_simd_block("a block write is not allowed in SIMD control flow");
    __cm::write_owords(buffer._index, offset / __cm::oword_bytes, block._read());
}
