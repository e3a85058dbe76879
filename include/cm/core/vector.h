/* vector and vector_ref. object.h has what they share with matrices. */
#pragma once

#include "members.h"

namespace __cm
{

template <class _T, int _N> struct vector_ref_of<_T[_N]> : object<_T, 1, _N> {
    _T &operator()(int i)
    {
        return this->_at(0, i);
    }
    _T &operator[](int i)
    {
        return this->_at(0, i);
    }
    _T operator()(int i) const
    {
        return this->_at(0, i);
    }
    _T operator[](int i) const
    {
        return this->_at(0, i);
    }

    template <int _Count, int _Stride = 1> vector_region_of<_T[_Count]> select(int first = 0) const
    {
        static_assert(_Stride > 0 || _Count == 1,
                      "select: the stride must be positive; replicate repeats elements");
        return this->template _selected<vector_region_of<_T[_Count]>>(0, first, _Count, 1, _Stride);
    }
    vector_region_of<_T[_N]> select_all() const
    {
        return this->template _reinterpreted<vector_region_of<_T[_N]>>();
    }

    __CM_REFERENCE_MEMBERS(vector_ref_of, _N)
};

template <class _T, int _N> struct vector_of<_T[_N]> : vector_ref_of<_T[_N]> {
    __CM_VALUE_MEMBERS(vector_of, _N)
};

template <class _T, int _N> struct vector_region_of<_T[_N]> : vector_of<_T[_N]> {
    __CM_REGION_MEMBERS(vector_region_of)
};

} // namespace __cm

template <class _T, int _N> using vector = __cm::vector_of<_T[_N]>;
template <class _T, int _N> using vector_ref = __cm::vector_ref_of<_T[_N]>;
