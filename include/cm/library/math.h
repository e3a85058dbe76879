/* Rounding, and the functions of the EU's math unit. All compute in float: Gen8's math unit has no half, and
 * no platform rounds halves or doubles to whole numbers. */
#pragma once

#include "elementwise.h"

namespace __cm
{

/* A scalar double is accepted, because literals such as 0.5 are of that type. */
template <class... _X>
constexpr bool suit_float = ((Scalar<_X> || !__is_same(element_of<_X>, double)) && ...);

/* Wraps what was computed in float. Without a _T, halves give halves. */
template <class _T, class... _X, int _N> auto float_result(raw<float, _N> values, int flags)
{
    constexpr bool has_half = (__is_same(element_of<_X>, half) || ...);
    constexpr bool are_halves = has_half && ((__is_same(element_of<_X>, half) || Scalar<_X>)&&...);
    return result_for<_X...>(convert<or_default<_T, conditional<are_halves, half, float>>>(values, flags));
}

template <int _N> raw<float, _N> float_instruction(const char *name, raw<float, _N> values)
{
    return builtin<raw<float, _N>>(name, values);
}

} // namespace __cm

/* Defines a function of one operand. `formula` computes it from the raw floats `x`. */
#define __CM_FLOAT_FUNCTION(name, formula)                                                       \
    template <class _T = void, class..., __cm::Operand _A> auto name(const _A &a, int flags = 0) \
    {                                                                                            \
        using namespace __cm;                                                                    \
        static_assert(suit_float<_A>, #name ": the operand must be float or half, not double");  \
        raw<float, count_of<_A>> x = elements<float, count_of<_A>>(a);                           \
        return float_result<_T, _A>(formula, flags);                                             \
    }                                                                                            \
    __CM_IGNORE_SIZES(name)

__CM_FLOAT_FUNCTION(cm_rndd, float_instruction("rndd.$r", x))
__CM_FLOAT_FUNCTION(cm_rndu, float_instruction("rndu.$r", x))
__CM_FLOAT_FUNCTION(cm_rnde, float_instruction("rnde.$r", x))
__CM_FLOAT_FUNCTION(cm_rndz, float_instruction("rndz.$r", x))
__CM_FLOAT_FUNCTION(cm_frc, float_instruction("frc.$r", x))

__CM_FLOAT_FUNCTION(cm_inv, float_instruction("inv.$r", x))
__CM_FLOAT_FUNCTION(cm_sqrt, float_instruction("sqrt.$r", x))
__CM_FLOAT_FUNCTION(cm_rsqrt, float_instruction("rsqrt.$r", x))
__CM_FLOAT_FUNCTION(cm_log, float_instruction("log.$r", x))
__CM_FLOAT_FUNCTION(cm_exp, float_instruction("exp.$r", x))
__CM_FLOAT_FUNCTION(cm_sin, float_instruction("sin.$r", x))
__CM_FLOAT_FUNCTION(cm_cos, float_instruction("cos.$r", x))

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_pow(const _A &base, const _B &exponent, int flags = 0)
{
    using namespace __cm;
    static_assert(suit_float<_A, _B>, "cm_pow: the operands must be float or half, not double");
    constexpr int count = lanes_of<_A, _B>;
    return float_result<_T, _A, _B>(
        builtin<raw<float, count>>("pow.$r", elements<float, count>(base), elements<float, count>(exponent)),
        flags);
}

template <class _T = void, class..., class _Cosine, __cm::Operand _A>
auto cm_sincos(_Cosine &&cosine, const _A &angle, int flags = 0)
{
    using namespace __cm;
    static_assert(suit_float<_A>, "cm_sincos: the operand must be float or half, not double");
    raw<float, count_of<_A>> x = elements<float, count_of<_A>>(angle);
    assign_to(cosine, convert<float>(float_instruction("cos.$r", x), flags));
    return float_result<_T, _A>(float_instruction("sin.$r", x), flags);
}

__CM_IGNORE_SIZES(cm_pow)
__CM_IGNORE_SIZES(cm_sincos)
