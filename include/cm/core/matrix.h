/* matrix and matrix_ref. object.h has what they share with vectors. */
#pragma once

#include "vector.h"

namespace __cm
{

template <class _T, int _Rows, int _Columns>
struct matrix_ref_of<_T[_Rows][_Columns]> : object<_T, _Rows, _Columns>
{
    _T &operator()(int i, int j)
    {
        return this->_at(i, j);
    }
    _T operator()(int i, int j) const
    {
        return this->_at(i, j);
    }
    vector_region_of<_T[_Columns]> operator[](int i) const
    {
        return row(i);
    }

    vector_region_of<_T[_Columns]> row(int i) const
    {
        return this->template _selected<vector_region_of<_T[_Columns]>>(i, 0, _Columns, 1, 1);
    }
    vector_region_of<_T[_Rows]> column(int j) const
    {
        return this->template _selected<vector_region_of<_T[_Rows]>>(0, j, 1, 1, 1);
    }
    template <int _Height, int _RowStride, int _Width, int _Stride>
    matrix_region_of<_T[_Height][_Width]> select(int i = 0, int j = 0) const
    {
        static_assert((_RowStride > 0 || _Height == 1) && (_Stride > 0 || _Width == 1),
                      "select: the strides must be positive; replicate repeats elements");
        using region = matrix_region_of<_T[_Height][_Width]>;
        return this->template _selected<region>(i, j, _Width, _RowStride, _Stride);
    }
    matrix_region_of<_T[_Rows][_Columns]> select_all() const
    {
        return this->template _reinterpreted<matrix_region_of<_T[_Rows][_Columns]>>();
    }

    using object<_T, _Rows, _Columns>::iselect;
    template <Object _I, Object _J> const auto iselect(const _I &rows, const _J &columns) const
    {
        return iselect(rows * _Columns + columns);
    }

    template <class _U> using _with_element = matrix_of<_U[_Rows][_Columns]>;

    __CM_REFERENCE_MEMBERS(matrix_ref_of, (_Rows * _Columns))
};

/* clang-format takes these specializations for lambdas. */
// clang-format off
template <class _T, int _Rows, int _Columns>
struct matrix_of<_T[_Rows][_Columns]> : matrix_ref_of<_T[_Rows][_Columns]> {
    __CM_VALUE_MEMBERS(matrix_of, (_Rows * _Columns))

    /* For {{1, 2}, {3, 4}}. */
    template <size_t... _Widths>
        requires(_Rows > 1 && sizeof...(_Widths) == _Rows && ((_Widths <= _Columns) && ...))
    matrix_of(const _T (&...rows)[_Widths])
    {
        int i = 0;
        (this->row(i++)._write(array_elements<_T, _Columns>(rows)), ...);
    }
};

template <class _T, int _Rows, int _Columns>
struct matrix_region_of<_T[_Rows][_Columns]> : matrix_of<_T[_Rows][_Columns]> {
    __CM_REGION_MEMBERS(matrix_region_of)
};
// clang-format on

} // namespace __cm

template <class _T, int _Rows, int _Columns> using matrix = __cm::matrix_of<_T[_Rows][_Columns]>;
template <class _T, int _Rows, int _Columns> using matrix_ref = __cm::matrix_ref_of<_T[_Rows][_Columns]>;
