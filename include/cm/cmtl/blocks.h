/* Reads and writes of blocks of any size, at positions that count elements. Each takes as many messages as it
 * needs. */
#pragma once

#include "../library/block_access.h"
#include "../library/media_block.h"
#include "../library/scattered_access.h"
#include "../library/shared_local_memory.h"
#include "sequences.h"

namespace __cm
{

enum class transfer { read, write };

/* Halves the block until each part is one message. Rows of a register's width waste no padding. */
template <transfer _How, class _T, int _Rows, int _Columns>
void transfer_tiles(SurfaceIndex surface, CmBufferAttrib modifier, int x, int y,
                    matrix_ref<_T, _Rows, _Columns> block)
{
    constexpr int tile_row_bytes = 32;
    using message = media_block<_T, _Rows, _Columns>;
    if constexpr (message::row_bytes > tile_row_bytes) {
        constexpr int left = round_up_to_power_of_two(_Columns) / 2;
        transfer_tiles<_How>(surface, modifier, x, y, block.template select<_Rows, 1, left, 1>(0, 0));
        transfer_tiles<_How>(surface, modifier, x + left, y,
                             block.template select<_Rows, 1, _Columns - left, 1>(0, left));
    } else if constexpr (_Rows > message::max_rows) {
        constexpr int upper = round_up_to_power_of_two(_Rows) / 2;
        transfer_tiles<_How>(surface, modifier, x, y, block.template select<upper, 1, _Columns, 1>(0, 0));
        transfer_tiles<_How>(surface, modifier, x, y + upper,
                             block.template select<_Rows - upper, 1, _Columns, 1>(upper, 0));
    } else if constexpr (_How == transfer::read) {
        block._write(message::read(surface._index, modifier, 0, x * int(sizeof(_T)), y));
    } else {
        message::write(surface._index, modifier, 0, x * int(sizeof(_T)), y, block._read());
    }
}

template <class _T, int _N> void scatter_in_order(SurfaceIndex buffer, uint offset, raw<_T, _N> values)
{
    scatter(buffer._index, offset, convert<uint>(lane_numbers<_N>()) * uint(sizeof(_T)), values);
}

} // namespace __cm

namespace cmtl
{

template <class _T, int _Rows, int _Columns>
void ReadBlock(SurfaceIndex surface, CmBufferAttrib modifier, int x, int y,
               matrix_ref<_T, _Rows, _Columns> block, uint surface_width = 0)
{
    using namespace __cm;
    transfer_tiles<transfer::read>(surface, modifier, x, y, block);
    int columns_inside = int(surface_width) - x;
    if (surface_width && columns_inside < _Columns) {
        matrix<_T, _Rows, 1> edge;
        transfer_tiles<transfer::read>(surface, modifier, int(surface_width) - 1, y, edge);
        vector<ushort, _Columns> is_outside = sequence<short, _Columns>(0, 1) >= columns_inside;
        block.merge(edge.template replicate<_Rows, 1, _Columns, 0>(), is_outside.template replicate<_Rows>());
    }
}

template <class _T, int _Rows, int _Columns>
void ReadBlock(SurfaceIndex surface, int x, int y, matrix_ref<_T, _Rows, _Columns> block,
               uint surface_width = 0)
{
    ReadBlock(surface, GENX_NONE, x, y, block, surface_width);
}

template <class _T, int _Rows, int _Columns>
void WriteBlock(SurfaceIndex surface, int x, int y, matrix_ref<_T, _Rows, _Columns> block)
{
    using namespace __cm;
    static_assert(
        _Columns * sizeof(_T) % dword_bytes == 0,
        "cmtl::WriteBlock: a row must be a multiple of 4 bytes, since 2D surfaces are written in dwords");
    transfer_tiles<transfer::write>(surface, GENX_NONE, x, y, block);
}

template <class _T, int _N> void ReadLinear(SurfaceIndex buffer, int position, vector_ref<_T, _N> block)
{
    using namespace __cm;
    /* A block starts at a dword, so it may have to begin with elements that are not wanted. */
    constexpr int per_dword = sizeof(_T) < dword_bytes ? dword_bytes / sizeof(_T) : 1;
    int unwanted = position & (per_dword - 1);
    vector<_T, _N + per_dword - 1> covering;
    ::read(buffer, GENX_DWALIGNED, (position - unwanted) * int(sizeof(_T)), covering);
    block = covering.template select<_N, 1>(unwanted);
}

template <class _T, int _N> void WriteLinear(SurfaceIndex buffer, int position, vector_ref<_T, _N> block)
{
    using namespace __cm;
    check_outside_simd_block("cmtl::WriteLinear is not allowed in SIMD control flow");
    constexpr int in_owords = _N - _N % (oword_bytes / sizeof(_T));
    uint offset = position * sizeof(_T);
    if constexpr (in_owords > 0)
        if (offset % oword_bytes == 0) {
            write_owords(buffer._index, offset, read_region<in_owords>(block._read(), 0));
            if constexpr (in_owords < _N)
                scatter_in_order(buffer, offset + in_owords * sizeof(_T),
                                 read_region<_N - in_owords>(block._read(), in_owords));
            return;
        }
    scatter_in_order(buffer, offset, block._read());
}

inline void DumpSLM(uint slm_buffer, SurfaceIndex target, uint bytes)
{
    using namespace __cm;
    constexpr int lanes = 16;
    check(bytes % dword_bytes == 0, "cmtl::DumpSLM of %d bytes: the size must be a multiple of 4", bytes);
    for (uint first = 0; first < bytes; first += lanes * dword_bytes) {
        vector<uint, lanes> offsets = sequence<uint, lanes>(first, dword_bytes);
        SIMD_IF_BEGIN(offsets < bytes)
        scatter(target._index, 0, offsets._read(), gather<uint>(slm_surface(), slm_buffer, offsets._read()));
        SIMD_IF_END
    }
}

} // namespace cmtl
