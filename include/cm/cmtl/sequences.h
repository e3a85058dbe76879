/* Arithmetic sequences. */
#pragma once

#include "../library/elementwise.h"

namespace __cm
{

template <class _T, _T... _Index> struct index_list {
    static raw<_T, sizeof...(_Index)> values()
    {
        return raw<_T, sizeof...(_Index)>{_Index...};
    }
};

/* 0, 1, 2 and so on. */
template <int _N> raw<int, _N> lane_numbers()
{
    return __make_integer_seq<index_list, int, _N>::values();
}

template <class _T, int _N, class _First, class _Step>
vector_of<_T[_N]> sequence(const _First &first, const _Step &step)
{
    static_assert(lanes_of<_First, _Step> == 1, "the start and the step of a sequence must be scalars");
    using integer = common<common<_First, _Step>, conditional<is_float<_T>, int, _T>>;
    using type = conditional<are_integers<_First, _Step>, integer, float_for<_T, float>>;
    raw<type, _N> steps = convert<type>(lane_numbers<_N>()) * elements<type, _N>(step);
    return vector_of<_T[_N]>(convert<_T>(elements<type, _N>(first) + steps));
}

} // namespace __cm

namespace cmtl
{

template <class = void, auto..., __cm::Object _X, __cm::Operand _First, __cm::Operand _Step>
void cm_vector_assign(const _X &target, const _First &first, const _Step &step)
{
    target._assign(__cm::sequence<__cm::element_of<_X>, _X::_count>(first, step)._read());
}

} // namespace cmtl

/* The specification's examples leave out the semicolon. */
#define cm_vector(name, type, count, first, step) \
    vector<type, (count)> name = __cm::sequence<type, (count)>(first, step);
#define cm_matrix(name, type, rows, columns, first, step) \
    matrix<type, (rows), (columns)> name = __cm::sequence<type, (rows) * (columns)>(first, step);
