/* What the arithmetic functions share: how they take operands and template arguments, and return results.
 *
 * Each is declared `template <class _T = void, class..., Operand _A>`. _T is the type of the result's
 * elements, and the pack swallows the operands' types, which kernels for Intel's compiler often spell out. */
#pragma once

#include "../core/matrix.h"

namespace __cm
{

template <class _T, class _Default> using or_default = conditional<__is_same(_T, void), _Default, _T>;

template <class... _X> constexpr int largest_count()
{
    int largest = 1;
    ((largest = count_of<_X> > largest ? count_of<_X> : largest), ...);
    return largest;
}
/* The number of elements in an operation on these operands. */
template <class... _X> constexpr int lanes_of = largest_count<_X...>();

template <class... _X> constexpr bool are_integers = (!is_float<element_of<_X>> && ...);
template <class... _X>
constexpr bool fit_dwords = are_integers<_X...> && ((sizeof(element_of<_X>) <= 4) && ...);

/* The floating-point type in which an operation computes: that of C++, or the result's if that is wider. */
template <class _T, class... _X>
using float_for = decltype((conditional<is_float<_T>, _T, int>() + ... + element_of<_X>()));

/* An operand's elements in their own type. */
template <int _N, class _X> auto own_elements(const _X &operand)
{
    return elements<element_of<_X>, _N>(operand);
}

/* The result of a function whose operands are _X: a scalar if they all are, and else a vector. */
template <class... _X, class _T, int _N> auto result_for(raw<_T, _N> values)
{
    if constexpr ((Scalar<_X> && ...))
        return _T(values[0]);
    else
        return vector_of<_T[_N]>(values);
}

/* Stores a function's second result in the argument that is to receive it. */
template <class _Target, class _T, int _N> auto assign_to(_Target &target, raw<_T, _N> values)
{
    static_assert(count_of<_Target> == _N,
                  "the argument that receives the second result must have as many elements as the operands");
    target = result_for<_Target>(values);
}

template <int _N, class _T> raw<_T, _N> repeated(_T value)
{
    return (raw<_T, _N>)value;
}

/* choose(), for the result of comparing raw elements. */
template <class _Truth, class _T, int _N>
raw<_T, _N> where(raw<_Truth, _N> condition, raw<_T, _N> if_true, raw<_T, _N> if_false)
{
    return choose<_T, _N>(convert<short>(condition), if_true, if_false);
}

/* If one operand is NaN, these two return the other. From Gen11 the back end emulates their intrinsics for
 * qwords, but misses those whose operands it has narrowed. */
template <class _T, int _N> raw<_T, _N> minimum(raw<_T, _N> a, raw<_T, _N> b)
{
    if constexpr (sizeof(_T) == 8 && !is_float<_T>)
        return where(a < b, a, b);
    return builtin<raw<_T, _N>>(is_float<_T>    ? "fmin.$r.$0"
                                : is_signed<_T> ? "smin.$r.$0"
                                                : "umin.$r.$0",
                                a, b);
}

template <class _T, int _N> raw<_T, _N> maximum(raw<_T, _N> a, raw<_T, _N> b)
{
    if constexpr (sizeof(_T) == 8 && !is_float<_T>)
        return where(a > b, a, b);
    return builtin<raw<_T, _N>>(is_float<_T>    ? "fmax.$r.$0"
                                : is_signed<_T> ? "smax.$r.$0"
                                                : "umax.$r.$0",
                                a, b);
}

/* The most negative integer stays as it is. */
template <class _T, int _N> raw<_T, _N> absolute(raw<_T, _N> values)
{
    if constexpr (is_signed<_T>)
        return builtin<raw<_T, _N>>(is_float<_T> ? "absf.$r" : "absi.$r", values);
    else
        return values;
}

} // namespace __cm

/* Lets a call spell out the operands' sizes too, after up to three types: cm_sqrt<2>(v), and
 * cm_sum<uint, ushort, 4>(v). No template parameter takes both types and numbers, so it needs overloads. */
#define __CM_IGNORE_SIZES(name)                                                                \
    template <auto, auto..., class... _X> auto name(_X &&...arguments)                         \
    {                                                                                          \
        return name(arguments...);                                                             \
    }                                                                                          \
    template <class _T, auto, auto..., class... _X> auto name(_X &&...arguments)               \
    {                                                                                          \
        return name<_T>(arguments...);                                                         \
    }                                                                                          \
    template <class _T, class, auto, auto..., class... _X> auto name(_X &&...arguments)        \
    {                                                                                          \
        return name<_T>(arguments...);                                                         \
    }                                                                                          \
    template <class _T, class, class, auto, auto..., class... _X> auto name(_X &&...arguments) \
    {                                                                                          \
        return name<_T>(arguments...);                                                         \
    }
