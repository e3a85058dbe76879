/* Inverse trigonometric functions, which the math unit lacks. Each is the angle of a point. */
#pragma once

#include "float_fields.h"
#include "math.h"

namespace __cm
{

constexpr float pi = 3.14159265f;

template <int _N, class... _Higher>
raw<float, _N> polynomial(raw<float, _N> x, float lowest, _Higher... higher)
{
    if constexpr (sizeof...(higher) == 0)
        return repeated<_N>(lowest);
    else
        return polynomial(x, higher...) * x + lowest;
}

/* x + c0 x^3 + c1 x^5 and so on. The coefficients in these headers interpolate their function at the
 * Chebyshev nodes of x^2. */
template <int _N, class... _C> raw<float, _N> odd_series(raw<float, _N> x, _C... coefficients)
{
    raw<float, _N> square = x * x;
    return x * square * polynomial(square, coefficients...) + x;
}

enum class accuracy { full, rough };

/* From 0 to 1. Before rounding, the relative errors are 1.1e-8 and 0.0072. */
template <accuracy _Accuracy, int _N> raw<float, _N> first_octant_angle(raw<float, _N> slope)
{
    if constexpr (_Accuracy == accuracy::rough)
        return odd_series(slope, -0.323579973f, 0.114607778f);
    else
        return odd_series(slope, -0.333333317f, 0.199997393f, -0.142785687f, 0.110337641f, -0.0865688043f,
                          0.0625016944f, -0.035871539f, 0.0135077714f, -0.00238699731f);
}

/* atan2() of C. */
template <accuracy _Accuracy = accuracy::full, int _N>
raw<float, _N> angle_of(raw<float, _N> y, raw<float, _N> x)
{
    auto is_steep = absolute(y) > absolute(x);
    raw<float, _N> rise = absolute(where(is_steep, x, y)), run = absolute(where(is_steep, y, x));
    /* The inverse of a very large or a denormal number is out of range. */
    raw<float, _N> scale = where(run > 1.0f, repeated<_N>(0x1p-2f), repeated<_N>(0x1p24f));
    raw<float, _N> slope = rise * scale * float_instruction("inv.$r", run * scale);
    slope = where(rise == run, convert<float>((run != 0.0f) & 1), slope); /* also two zeros or infinities */

    raw<float, _N> angle = first_octant_angle<_Accuracy>(slope);
    angle = where(is_steep, pi / 2 - angle, angle);
    angle = where(sign_bits(x) != 0, pi - angle, angle);
    return with_sign_bits(angle, sign_bits(y));
}

/* The other coordinate of a point on the unit circle. In this form it stays accurate near 1. */
template <int _N> raw<float, _N> other_coordinate(raw<float, _N> x)
{
    return float_instruction("sqrt.$r", (1.0f - x) * (1.0f + x));
}

} // namespace __cm

__CM_FLOAT_FUNCTION(cm_asin, angle_of(x, other_coordinate(x)))
__CM_FLOAT_FUNCTION(cm_acos, angle_of(other_coordinate(x), x))
__CM_FLOAT_FUNCTION(cm_atan, angle_of(x, repeated<count_of<_A>>(1.0f)))
