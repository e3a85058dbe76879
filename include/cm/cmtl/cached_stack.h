/* A stack for each of _N channels, whose newest elements are in registers and whose oldest are in a buffer.
 *
 * Element i of a channel has column i % _Cached of that channel's row in the cache. A push onto a full cache
 * spills the oldest element, and where the cache is empty the top is read from the buffer. */
#pragma once

#include "../library/scattered_access.h"
#include "../library/thread_ids.h"
#include "sequences.h"

namespace __cm
{

/* The rows of the two matrices that the kernel keeps for us. */
constexpr int stack_cached_row = 0;                     /* of the shorts: how many elements the cache has */
constexpr int stack_depth_row = 0, stack_start_row = 1; /* of the ints; the start is an index in the buffer */

template <class _T, int _N>
raw<uint, _N> stack_offsets(matrix_ref<int, 2, _N> positions, const vector<int, _N> &index)
{
    return elements<uint, _N>((positions.row(stack_start_row) + index) * int(sizeof(_T)));
}

template <int _Cached, int _N> vector<ushort, _N> cache_slots(const vector<int, _N> &index)
{
    return sequence<ushort, _N>(0, _Cached) + vector<uint, _N>(index) % _Cached;
}

/* No region scatters to registers, so this takes the channels in turn. */
template <class _T, int _N, int _Cached>
void store_in_cache(matrix_ref<_T, _N, _Cached> cache, const vector<ushort, _N> &slots,
                    const vector<_T, _N> &values)
{
#pragma unroll
    for (int channel = 0; channel < _N; channel++)
        cache.template format<_T>()(slots(channel)) = values(channel);
}

} // namespace __cm

namespace cmtl
{

template <class _T, int _N, int _Cached, int _Rows>
void CachedStackInit(matrix_ref<short, _Rows, _N> counts, matrix_ref<int, 2, _N> positions, uint max_depth)
{
    using namespace __cm;
    static_assert(_N >= 2 && _N <= 32 && round_up_to_power_of_two(_N) == _N,
                  "cmtl::CachedStackInit: the number of channels must be 2, 4, 8, 16 or 32");
    counts = 0;
    positions.row(stack_depth_row) = 0;
    positions.row(stack_start_row) = sequence<int, _N>(get_thread_origin_x() * _N, 1) * max_depth;
}

template <int _N, int _Rows>
void CachedStackEmpty(matrix_ref<short, _Rows, _N>, matrix_ref<int, 2, _N> positions,
                      vector_ref<short, _N> is_empty)
{
    is_empty = positions.row(__cm::stack_depth_row) == 0;
}

template <class _T, int _N, int _Cached, int _Rows, __cm::Fits<_N> _X>
void CachedStackPush(SurfaceIndex buffer, matrix_ref<short, _Rows, _N> counts,
                     matrix_ref<int, 2, _N> positions, matrix_ref<_T, _N, _Cached> cache, const _X &element)
{
    using namespace __cm;
    check_outside_simd_block("cmtl::CachedStackPush is not allowed in SIMD control flow");
    vector_ref<short, _N> cached = counts.row(stack_cached_row);
    vector_ref<int, _N> depth = positions.row(stack_depth_row);
    vector<ushort, _N> slots = cache_slots<_Cached, _N>(depth);
    SIMD_IF_BEGIN(cached == _Cached)
    scatter(buffer._index, 0, stack_offsets<_T, _N>(positions, depth - _Cached),
            cache.iselect(slots)._read());
    cached -= 1;
    SIMD_IF_END
    store_in_cache<_T, _N, _Cached>(cache, slots, element);
    cached += 1;
    depth += 1;
}

template <class _T, int _N, int _Cached, int _Rows>
void CachedStackTop(SurfaceIndex buffer, matrix_ref<short, _Rows, _N> counts,
                    matrix_ref<int, 2, _N> positions, matrix_ref<_T, _N, _Cached> cache,
                    vector_ref<_T, _N> element)
{
    using namespace __cm;
    check_outside_simd_block("cmtl::CachedStackTop and CachedStackPop are not allowed in SIMD control flow");
    vector<int, _N> top = positions.row(stack_depth_row) - 1;
    element = cache.iselect(cache_slots<_Cached, _N>(top));
    SIMD_IF_BEGIN((counts.row(stack_cached_row) == 0) & (top >= 0))
    element._assign(gather<_T>(buffer._index, 0, stack_offsets<_T, _N>(positions, top)));
    SIMD_IF_END
}

template <class _T, int _N, int _Cached, int _Rows, __cm::Fits<_N> _Mask>
void CachedStackPop(SurfaceIndex buffer, matrix_ref<short, _Rows, _N> counts,
                    matrix_ref<int, 2, _N> positions, matrix_ref<_T, _N, _Cached> cache,
                    vector_ref<_T, _N> element, const _Mask &mask)
{
    using namespace __cm;
    vector_ref<short, _N> cached = counts.row(stack_cached_row);
    vector_ref<int, _N> depth = positions.row(stack_depth_row);
    vector<ushort, _N> pops = (depth > 0) & (mask != 0);
    CachedStackTop(buffer, counts, positions, cache, element);
    cached -= pops & (cached > 0);
    depth -= pops;
}

} // namespace cmtl
