/* The template library's functions of floats. */
#pragma once

#include "../library/inverse_trigonometry.h"
#include "../library/reductions.h"

namespace __cm
{

/* Long division of the significands. A step appends as many digits as fit a dword. */
template <int _N> raw<float, _N> remainder_of(raw<float, _N> a, raw<float, _N> b)
{
    constexpr int digits_per_step = 31 - fraction_bits;
    auto divides = is_ordinary(a) & is_ordinary(b) & (absolute(a) >= absolute(b));
    float_fields<_N> x = fields_of(a), y = fields_of(b);
    raw<uint, _N> divisor = y.significand | hidden_bit, rest = x.significand; /* no lane divides by 0 */
    raw<int, _N> missing = (x.exponent - y.exponent) & divides;
    int most_missing = reduce<reduction::greatest, int>(missing)[0];
    do {
        raw<int, _N> digits = minimum(missing, repeated<_N>(digits_per_step));
        rest = (rest << convert<uint>(digits)) % divisor;
        missing -= digits;
        most_missing -= digits_per_step;
    } while (most_missing > 0);

    raw<float, _N> exact = with_sign_bits(scaled(convert<float>(rest), y.exponent), sign_bits(a));
    raw<float, _N> undivided = where(absolute(a) < absolute(b), a, repeated<_N>(__builtin_nanf("")));
    return where(divides, exact, undivided);
}

/* Near 0 the usual formula cancels, so a series takes over. Its relative error is 6.5e-9 before rounding. */
template <int _N> raw<float, _N> hyperbolic_tangent(raw<float, _N> x)
{
    constexpr float series_limit = 0.75f, twice_log2_e = 2.88539008f;
    raw<float, _N> size = absolute(x);
    raw<float, _N> near = odd_series(size, -0.333333321f, 0.133331796f, -0.0539358535f, 0.0216153189f,
                                     -0.00793380761f, 0.00190950244f);
    raw<float, _N> power = float_instruction("exp.$r", size * twice_log2_e);
    raw<float, _N> far = 1.0f - 2.0f * float_instruction("inv.$r", power + 1.0f);
    return with_sign_bits(where(size < series_limit, near, far), sign_bits(x));
}

/* Here a matrix gives a matrix. */
template <class _X, int _N> shaped_like<float, _X> floats_like(raw<float, _N> values, int flags = 0)
{
    return result_for<_X>(convert<float>(values, flags));
}

} // namespace __cm

namespace cmtl
{

__CM_FLOAT_FUNCTION(cm_floor, float_instruction("rndd.$r", x))
__CM_FLOAT_FUNCTION(cm_ceil, float_instruction("rndu.$r", x))

#define __CM_BINARY_FUNCTION(name, compute)                                               \
    template <class..., __cm::Operand _A, __cm::Operand _B>                               \
    auto name(const _A &a, const _B &b, int flags = 0)                                    \
    {                                                                                     \
        using namespace __cm;                                                             \
        static_assert(suit_float<_A, _B>,                                                 \
                      "cmtl::" #name ": the operands must be float or half, not double"); \
        constexpr int count = lanes_of<_A, _B>;                                           \
        return floats_like<shape_giver<_A, _B>>(                                          \
            compute(elements<float, count>(a), elements<float, count>(b)), flags);        \
    }                                                                                     \
    __CM_IGNORE_SIZES(name)

__CM_BINARY_FUNCTION(cm_atan2, angle_of<accuracy::full>)
__CM_BINARY_FUNCTION(cm_atan2_fast, angle_of<accuracy::rough>)
__CM_BINARY_FUNCTION(cm_fmod, remainder_of)

#undef __CM_BINARY_FUNCTION

template <auto..., __cm::Operand _A> auto cm_tanh(const _A &a)
{
    using namespace __cm;
    static_assert(suit_float<_A>, "cmtl::cm_tanh: the operand must be float or half, not double");
    return floats_like<_A>(hyperbolic_tangent(elements<float, count_of<_A>>(a)));
}

template <auto..., __cm::Operand _A> auto cm_tanh_cody_waite(const _A &a)
{
    return cm_tanh(a);
}

} // namespace cmtl
