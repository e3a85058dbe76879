/* Reads and writes of consecutive bytes of a buffer. A message carries 1, 2, 4 or 8 owords of 16 bytes, and a
 * larger or odd block takes several. */
#pragma once

#include "surfaces.h"

namespace __cm
{

constexpr int oword_bytes = 16, max_oword_block_bytes = 8 * oword_bytes;

/* How many of `bytes` the first message carries. Only a rest of less than an oword is rounded up. */
constexpr int first_message_bytes(int bytes)
{
    int carried = max_oword_block_bytes;
    while (carried > bytes && carried > oword_bytes)
        carried /= 2;
    return carried;
}

template <class _T, int _N> raw<_T, _N> read_owords(uint surface, uint offset, bool is_aligned)
{
    constexpr int bytes = first_message_bytes(_N * sizeof(_T)), first = bytes / sizeof(_T);
    auto head = builtin<raw<_T, first>>(is_aligned ? "oword.ld.$r" : "oword.ld.unaligned.$r", 0, surface,
                                        is_aligned ? offset / oword_bytes : offset);
    if constexpr (first == _N)
        return head;
    else if constexpr (first > _N)
        return read_region<_N>(head, 0);
    else
        return write_region(write_region(undefined<raw<_T, _N>>(), head, 0),
                            read_owords<_T, _N - first>(surface, offset + bytes, is_aligned), first);
}

template <class _T, int _N> void write_owords(uint surface, uint offset, raw<_T, _N> values)
{
    constexpr int bytes = first_message_bytes(_N * sizeof(_T)), first = bytes / sizeof(_T);
    if constexpr (first == _N) {
        builtin<void>("oword.st.$2", surface, offset / oword_bytes, values);
    } else if constexpr (first < _N) {
        write_owords(surface, offset, read_region<first>(values, 0));
        write_owords(surface, offset + bytes, read_region<_N - first>(values, first));
    }
}

template <class _T, class _X>
void read_block(uint surface, CmBufferAttrib modifier, uint offset, const _X &block)
{
    check_outside_simd_block("a block read is not allowed in SIMD control flow");
    constant(modifier, "the modifier of a block read");
    check(modifier == GENX_NONE || modifier == GENX_DWALIGNED,
          "TOP_FIELD and BOTTOM_FIELD are for 2D surfaces, which are read at an x and a y");
    const int alignment = modifier == GENX_DWALIGNED ? dword_bytes : oword_bytes;
    probe(offset % alignment == 0, mistake_of_block_offset, offset, alignment);
    check(offset % alignment == 0,
          "a block read at offset %d: the offset must be a multiple of 16, or of 4 with DWALIGNED", offset);
    block._write(convert<element_of<_X>>(
        read_owords<stored_type<_T, _X>, _X::_count>(surface, offset, modifier != GENX_DWALIGNED)));
}

template <class _T, class _X> void write_block(uint surface, uint offset, const _X &block)
{
    using type = stored_type<_T, _X>;
    constexpr int bytes = _X::_count * sizeof(type);
    check_outside_simd_block("a block write is not allowed in SIMD control flow");
    check(bytes % oword_bytes == 0,
          "a block write of %d bytes: the size must be a multiple of 16; a scattered write takes any", bytes);
    check(offset % oword_bytes == 0, "a block write at offset %d: the offset must be a multiple of 16",
          offset);
    probe(offset % oword_bytes == 0, mistake_of_block_offset, offset, oword_bytes);
    write_owords(surface, offset, convert<type>(block._read()));
}

} // namespace __cm

/* Every overload of read() and write() takes its first offset as an int, so that no call is ambiguous. */

template <class _T = void, int = 0, int = 0, __cm::Object _X>
void read(SurfaceIndex buffer, int offset, const _X &block)
{
    __cm::read_block<_T>(buffer._index, GENX_NONE, offset, block);
}

template <class _T = void, int = 0, int = 0, __cm::Object _X>
void read(SurfaceIndex buffer, CmBufferAttrib modifier, int offset, const _X &block)
{
    __cm::read_block<_T>(buffer._index, modifier, offset, block);
}

template <class _T = void, int = 0, int = 0, __cm::Object _X>
void write(SurfaceIndex buffer, int offset, const _X &block)
{
    __cm::write_block<_T>(buffer._index, offset, block);
}

template <class _T = void, int = 0, int = 0, __cm::Object _X>
void write(SurfaceIndex buffer, CmBufferAttrib modifier, int offset, const _X &block)
{
    __cm::constant(modifier, "the modifier of a block write");
    __cm::check(modifier == GENX_NONE,
                "a block write to a buffer takes no modifier, and its offset must be a multiple of 16");
    __cm::write_block<_T>(buffer._index, offset, block);
}
