/* Mirrors, rotations and other permutations of a matrix. `in` and `out` may be the same. */
#pragma once

#include "../library/elementwise.h"

namespace __cm
{

/* Gathers every _Ways-th element, from each of the _Ways starts in turn. */
template <int _Ways, class _T, int _N> raw<_T, _N> dealt(raw<_T, _N> values)
{
    constexpr int share = _N / _Ways;
    raw<_T, _N> result = undefined<raw<_T, _N>>();
#pragma unroll
    for (int start = 0; start < _Ways; start++)
        result = write_region(result, read_region<share>(values, start, 0, share, _Ways), start * share);
    return result;
}

/* The inverse of dealt(). */
template <int _Ways, class _T, int _N> raw<_T, _N> interleaved(raw<_T, _N> values)
{
    constexpr int share = _N / _Ways;
    raw<_T, _N> result = undefined<raw<_T, _N>>();
#pragma unroll
    for (int start = 0; start < _Ways; start++)
        result = write_region(result, read_region<share>(values, start * share), start, 0, share, _Ways);
    return result;
}

/* A column's stride is too long for a region, so it would be moved an element at a time. Dealing rotates the
 * bits of each element's index, and a rotation by all of the column's bits is the transpose. */
template <int _Columns, class _T, int _N> raw<_T, _N> transposed(raw<_T, _N> values)
{
    static_assert(round_up_to_power_of_two(_Columns) == _Columns);
    constexpr int ways = _Columns >= 4 ? 4 : 2; /* the longest stride of a region is 4 */
    if constexpr (_Columns == 1)
        return values;
    else
        return transposed<_Columns / ways>(dealt<ways>(values));
}

template <int _Columns, class _T, int _N> raw<_T, _N> upside_down(raw<_T, _N> values)
{
    raw<_T, _N> result = undefined<raw<_T, _N>>();
#pragma unroll
    for (int first = 0; first < _N; first += _Columns)
        result = write_region(result, read_region<_Columns>(values, first), _N - _Columns - first);
    return result;
}

/* Of a square. No region runs backwards. */
template <int _Columns, class _T, int _N> raw<_T, _N> mirrored(raw<_T, _N> values)
{
    return transposed<_Columns>(upside_down<_Columns>(transposed<_Columns>(values)));
}

} // namespace __cm

namespace cmtl
{

template <class _T, int _Rows, int _Columns>
void MirrorVertical(matrix_ref<_T, _Rows, _Columns> in, matrix_ref<_T, _Rows, _Columns> out)
{
    out._assign(__cm::upside_down<_Columns>(in._read()));
}

template <class _T> void MirrorHorizontal_16x16(matrix_ref<_T, 16, 16> in, matrix_ref<_T, 16, 16> out)
{
    out._assign(__cm::mirrored<16>(in._read()));
}

template <class _T> void Rotate90_16x16(matrix_ref<_T, 16, 16> in, matrix_ref<_T, 16, 16> out)
{
    out._assign(__cm::transposed<16>(__cm::upside_down<16>(in._read())));
}

template <class _T> void Rotate180_16x16(matrix_ref<_T, 16, 16> in, matrix_ref<_T, 16, 16> out)
{
    out._assign(__cm::upside_down<16>(__cm::mirrored<16>(in._read())));
}

template <class _T> void Rotate270_16x16(matrix_ref<_T, 16, 16> in, matrix_ref<_T, 16, 16> out)
{
    out._assign(__cm::upside_down<16>(__cm::transposed<16>(in._read())));
}

template <class _T> void Transpose_8x8(matrix_ref<_T, 8, 8> in, matrix_ref<_T, 8, 8> out)
{
    out._assign(__cm::transposed<8>(in._read()));
}

template <class _T> void Transpose_16x16(matrix_ref<_T, 16, 16> in, matrix_ref<_T, 16, 16> out)
{
    out._assign(__cm::transposed<16>(in._read()));
}

template <class _T> void ReverseTranspose_16x16(matrix_ref<_T, 16, 16> in, matrix_ref<_T, 16, 16> out)
{
    out._assign(__cm::upside_down<16>(__cm::transposed<16>(__cm::upside_down<16>(in._read()))));
}

template <class _T, int _Size, __cm::Object _Indices>
void map(matrix_ref<_T, _Size, _Size> in, matrix_ref<_T, _Size, _Size> out, const _Indices &sources)
{
    static_assert(_Indices::_count == _Size * _Size,
                  "cmtl::map: the mapping needs an index for each element");
    out = in.iselect(sources);
}

/* cm_slm_read4 and cm_slm_write4 keep each of the four channels together; memory has them interleaved. */

template <int = 0, __cm::Object _To, __cm::Object _From>
void TransposeFromSLM(const _To &to, const _From &from)
{
    using namespace __cm;
    static_assert(_From::_count == _To::_count && _From::_count % 4 == 0,
                  "cmtl::TransposeFromSLM: both vectors must have the same multiple of 4 elements");
    to._assign(interleaved<4>(elements<element_of<_To>, _To::_count>(from)));
}

template <int = 0, __cm::Object _To, __cm::Object _From> void TransposeToSLM(const _To &to, const _From &from)
{
    using namespace __cm;
    static_assert(_From::_count == _To::_count && _From::_count % 4 == 0,
                  "cmtl::TransposeToSLM: both vectors must have the same multiple of 4 elements");
    to._assign(dealt<4>(elements<element_of<_To>, _To::_count>(from)));
}

} // namespace cmtl
