/* What the templates ask about their operands. An operand is a scalar or an object, and an object is a
 * vector, a matrix or a reference to one. */
#pragma once

#include "scalars.h"

namespace __cm
{

/* Each takes an array type, such as int[8]. C++ deduces an array's bound for a parameter of any integer type,
 * so kernels can declare `template <unsigned N>` as well as `template <int N>`. */
template <class _Array> struct vector_of;
template <class _Array> struct vector_ref_of;
template <class _Array> struct vector_region_of;
template <class _Array> struct matrix_of;
template <class _Array> struct matrix_ref_of;
template <class _Array> struct matrix_region_of;

template <bool _Condition, class _Then, class _Else> struct conditional_type {
    using type = _Then;
};
template <class _Then, class _Else> struct conditional_type<false, _Then, _Else> {
    using type = _Else;
};
template <bool _Condition, class _Then, class _Else>
using conditional = typename conditional_type<_Condition, _Then, _Else>::type;

template <class _T> constexpr bool is_float = __is_floating_point(_T);
template <class _T> constexpr bool is_signed = _T(-1) < _T(0);
/* For a static_assert that fails only when its template is used. */
template <class...> constexpr bool never = false;

template <class _X>
concept Object = requires { _X::_count; };
template <class _X>
concept Scalar = __is_arithmetic(_X) || __is_enum(_X);
template <class _X>
concept Operand = Object<_X> || Scalar<_X>;

/* bool and enumerations count as the integer type that they promote to. A scoped enumeration has none. */
template <class _X> struct scalar_element {
    using type = _X;
};
template <class _X>
    requires((__is_enum(_X) || __is_same(_X, bool)) && __is_convertible(_X, int))
struct scalar_element<_X> {
    using type = decltype(+_X());
};

template <class _X> struct operand_traits {
    using element = typename scalar_element<_X>::type;
    static constexpr int count = 1;
    template <class _T> using with_element = _T;
};
template <Object _X> struct operand_traits<_X> {
    using element = typename _X::_element;
    static constexpr int count = _X::_count;
    template <class _T> using with_element = typename _X::template _with_element<_T>;
};

template <class _X> using element_of = typename operand_traits<_X>::element;
template <class _X> constexpr int count_of = operand_traits<_X>::count;
/* A scalar, vector or matrix of _T that has the shape of _X. */
template <class _T, class _X> using shaped_like = typename operand_traits<_X>::template with_element<_T>;

/* An operand of one element stands for any number of them. */
template <class _X, int _N>
concept Fits = Operand<_X> && (count_of<_X> == _N || count_of<_X> == 1);

/* The operand that gives an operation on two its shape. */
template <class _A, class _B>
using shape_giver = conditional<Object<_A> && count_of<_A> >= count_of<_B>, _A, _B>;

/* The types in which C++ computes on one such element, and on two. */
template <class _A> using promoted = decltype(+element_of<_A>());
template <class _A, class _B> using common = decltype(element_of<_A>() + element_of<_B>());

constexpr int round_up_to_power_of_two(int number)
{
    int power = 1;
    while (power < number)
        power *= 2;
    return power;
}

} // namespace __cm
