/* The operators on vectors and matrices. Each works element by element, in the type that C++ would choose for
 * scalars; Intel's back end narrows the integers again where that changes no result. Operands of different
 * shapes mix if they have as many elements, and the result has the shape of the first. */
#pragma once

#include "matrix.h"

namespace __cm
{

template <class _A, class _B>
concept Operands = (Object<_A> && Operand<_B>) || (Scalar<_A> && Object<_B>);

template <class _T, class _A, class _B> using result_of = shaped_like<_T, shape_giver<_A, _B>>;

/* What a compound assignment may change: a variable or a temporary reference. operator= refuses a constant.
 */
template <class _X> struct without_reference {
    using type = _X;
};
template <class _X> struct without_reference<_X &> {
    using type = _X;
};
template <class _X>
concept Writable = Object<typename without_reference<_X>::type>;

#define __CM_COMPOUND(op)                                                       \
    template <Writable _A, Operand _B> _A &&operator op##=(_A &&a, const _B &b) \
    {                                                                           \
        a = a op b;                                                             \
        return static_cast<_A &&>(a);                                           \
    }

#define __CM_ARITHMETIC(op, accepts_float)                                                           \
    template <class _A, class _B>                                                                    \
        requires Operands<_A, _B>                                                                    \
    auto operator op(const _A &a, const _B &b)                                                       \
    {                                                                                                \
        using type = common<_A, _B>;                                                                 \
        constexpr int count = count_of<shape_giver<_A, _B>>;                                         \
        static_assert(accepts_float || !is_float<type>, "the operands of " #op " must be integers"); \
        if constexpr (accepts_float || !is_float<type>)                                              \
            return result_of<type, _A, _B>(elements<type, count>(a) op elements<type, count>(b));    \
    }                                                                                                \
    __CM_COMPOUND(op)

__CM_ARITHMETIC(+, true)
__CM_ARITHMETIC(-, true)
__CM_ARITHMETIC(*, true)
__CM_ARITHMETIC(/, true)
__CM_ARITHMETIC(%, false)
__CM_ARITHMETIC(&, false)
__CM_ARITHMETIC(|, false)
__CM_ARITHMETIC(^, false)

/* Only the low bits of the distance count, as in the hardware. To LLVM a larger one is undefined. */
#define __CM_SHIFT(op)                                                                         \
    template <class _A, class _B>                                                              \
        requires Operands<_A, _B>                                                              \
    auto operator op(const _A &a, const _B &b)                                                 \
    {                                                                                          \
        using type = promoted<_A>;                                                             \
        constexpr int count = count_of<shape_giver<_A, _B>>;                                   \
        static_assert(!is_float<common<_A, _B>>, "the operands of " #op " must be integers");  \
        if constexpr (!is_float<common<_A, _B>>) {                                             \
            raw<type, count> distance = elements<type, count>(b) & type(sizeof(type) * 8 - 1); \
            return result_of<type, _A, _B>(elements<type, count>(a) op distance);              \
        }                                                                                      \
    }                                                                                          \
    __CM_COMPOUND(op)

__CM_SHIFT(<<)
__CM_SHIFT(>>)

/* Each element of the result is 0 or 1. */
#define __CM_COMPARISON(op)                                                                               \
    template <class _A, class _B>                                                                         \
        requires Operands<_A, _B>                                                                         \
    auto operator op(const _A &a, const _B &b)                                                            \
    {                                                                                                     \
        using type = common<_A, _B>;                                                                      \
        constexpr int count = count_of<shape_giver<_A, _B>>;                                              \
        auto holds = elements<type, count>(a) op elements<type, count>(b);                                \
        return result_of<ushort, _A, _B>(__builtin_convertvector(holds, raw<ushort, count>) & ushort(1)); \
    }

__CM_COMPARISON(<)
__CM_COMPARISON(<=)
__CM_COMPARISON(>)
__CM_COMPARISON(>=)
__CM_COMPARISON(==)
__CM_COMPARISON(!=)
__CM_COMPARISON(&&)
__CM_COMPARISON(||)

#undef __CM_COMPOUND
#undef __CM_ARITHMETIC
#undef __CM_SHIFT
#undef __CM_COMPARISON

template <Object _A> auto operator+(const _A &a)
{
    return shaped_like<promoted<_A>, _A>(a);
}

template <Object _A> auto operator-(const _A &a)
{
    return shaped_like<promoted<_A>, _A>(-elements<promoted<_A>, _A::_count>(a));
}

template <Object _A> auto operator~(const _A &a)
{
    static_assert(!is_float<element_of<_A>>, "the operand of ~ must be an integer");
    return a ^ promoted<_A>(-1);
}

template <Object _A> auto operator!(const _A &a)
{
    return a == 0;
}

template <Writable _A> _A &&operator++(_A &&a)
{
    return static_cast<_A &&>(a) += 1;
}

template <Writable _A> _A &&operator--(_A &&a)
{
    return static_cast<_A &&>(a) -= 1;
}

template <Writable _A> auto operator++(_A &&a, int)
{
    using type = typename without_reference<_A>::type;
    shaped_like<element_of<type>, type> before = a;
    a += 1;
    return before;
}

template <Writable _A> auto operator--(_A &&a, int)
{
    using type = typename without_reference<_A>::type;
    shaped_like<element_of<type>, type> before = a;
    a -= 1;
    return before;
}

} // namespace __cm
