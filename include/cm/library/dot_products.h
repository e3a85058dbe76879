/* Sums of products and of differences: dot products, lines, planes and interpolation. */
#pragma once

#include "arithmetic.h"
#include "math.h"

namespace __cm
{

/* In each group of _Size elements, the one at `index` takes the place of all. */
template <int _Size, class _T, int _N> raw<_T, _N> group_member(raw<_T, _N> values, int index)
{
    return read_region<_N>(values, index, _Size, _Size, 0);
}

enum class dot { two, three, four, homogeneous };

template <dot _Kind, int _N> raw<float, _N> dot_products(raw<float, _N> a, raw<float, _N> b)
{
    if constexpr (CM_GENX < 1100) { /* Gen11 dropped these instructions (Mesa, brw_eu.cpp) */
        const char *name = _Kind == dot::two     ? "dp2.$r"
                           : _Kind == dot::three ? "dp3.$r"
                           : _Kind == dot::four  ? "dp4.$r"
                                                 : "dph.$r";
        return builtin<raw<float, _N>>(name, a, b);
    } else {
        raw<float, _N> products = a * b, sums = group_member<4>(products, 0) + group_member<4>(products, 1);
        if constexpr (_Kind != dot::two)
            sums += group_member<4>(products, 2);
        if constexpr (_Kind == dot::four || _Kind == dot::homogeneous)
            sums += group_member<4>(_Kind == dot::four ? products : b, 3);
        return sums;
    }
}

template <class _T, int _N> raw<int, _N> byte_of(raw<_T, _N> dwords, int index)
{
    using byte = conditional<is_signed<_T>, signed char, uchar>;
    return convert<int>(read_region<_N>((raw<byte, 4 * _N>)dwords, index, 0, _N, 4));
}

/* Gen12 has an instruction, but the back end gives both factors the same sign. */
template <class _A, class _B, int _N>
raw<int, _N> add_byte_products(raw<int, _N> sum, raw<_A, _N> a, raw<_B, _N> b)
{
    if constexpr (CM_GENX >= 1200 && is_signed<_A> == is_signed<_B>)
        return builtin<raw<int, _N>>(is_signed<_A> ? "ssdp4a.$r.$0.$1.$2" : "uudp4a.$r.$0.$1.$2", sum, a, b);
    else
        return sum + byte_of(a, 0) * byte_of(b, 0) + byte_of(a, 1) * byte_of(b, 1) +
               byte_of(a, 2) * byte_of(b, 2) + byte_of(a, 3) * byte_of(b, 3);
}

template <int _N, class _A, class _B> auto pair_differences(const _A &a, const _B &b)
{
    raw<int, _N> differences = absolute(elements<int, _N>(a) - elements<int, _N>(b));
    return group_member<2>(differences, 0) + group_member<2>(differences, 1);
}

template <class... _X>
constexpr bool fit_words = are_integers<_X...> && ((Scalar<_X> || sizeof(element_of<_X>) <= 2) && ...);

} // namespace __cm

#define __CM_DOT_PRODUCT(name, kind)                                                                 \
    template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>                         \
    auto name(const _A &a, const _B &b, int flags = 0)                                               \
    {                                                                                                \
        using namespace __cm;                                                                        \
        constexpr int count = lanes_of<_A, _B>;                                                      \
        static_assert(count % 4 == 0, #name ": the number of elements must be a multiple of 4");     \
        static_assert(suit_float<_A, _B>, #name ": the operands must be float or half, not double"); \
        return float_result<_T, _A, _B>(                                                             \
            dot_products<dot::kind>(elements<float, count>(a), elements<float, count>(b)), flags);   \
    }                                                                                                \
    __CM_IGNORE_SIZES(name)

__CM_DOT_PRODUCT(cm_dp2, two)
__CM_DOT_PRODUCT(cm_dp3, three)
__CM_DOT_PRODUCT(cm_dp4, four)
__CM_DOT_PRODUCT(cm_dph, homogeneous)

#undef __CM_DOT_PRODUCT

template <class _T = void, class..., __cm::Operand _Sum, __cm::Operand _A, __cm::Operand _B>
auto cm_dp4a(const _Sum &sum, const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    static_assert(fit_dwords<_Sum, _A, _B> && sizeof(element_of<_A>) == 4 && sizeof(element_of<_B>) == 4,
                  "cm_dp4a: the operands must be int or uint");
    constexpr int count = lanes_of<_Sum, _A, _B>;
    using type = or_default<_T, promoted<_Sum>>;
    raw<element_of<_A>, count> x = own_elements<count>(a);
    raw<element_of<_B>, count> y = own_elements<count>(b);
    if (fit_dwords<type> && !(flags & _GENX_SAT))
        return result_for<_Sum, _A, _B>(convert<type>(add_byte_products(elements<int, count>(sum), x, y)));
    /* Alone, the products cannot overflow. */
    return result_for<_Sum, _A, _B>(
        add<type>(own_elements<count>(sum), add_byte_products(repeated<count>(0), x, y), flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_sad2(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    constexpr int count = lanes_of<_A, _B>;
    static_assert(count % 2 == 0, "cm_sad2: the number of elements must be even");
    static_assert(fit_words<_A, _B>, "cm_sad2: the operands must be integers of 8 or 16 bits");
    return result_for<_A, _B>(convert<or_default<_T, ushort>>(pair_differences<count>(a, b), flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B, __cm::Operand _Sum>
auto cm_sada2(const _A &a, const _B &b, const _Sum &sum, int flags = 0)
{
    using namespace __cm;
    constexpr int count = lanes_of<_A, _B, _Sum>;
    static_assert(count % 2 == 0, "cm_sada2: the number of elements must be even");
    static_assert(fit_words<_A, _B>, "cm_sada2: the first two operands must be integers of 8 or 16 bits");
    return result_for<_A, _B, _Sum>(add<or_default<_T, element_of<_Sum>>>(pair_differences<count>(a, b),
                                                                          own_elements<count>(sum), flags));
}

/* The next three are multiply-adds, which every platform has. Their own instructions went with Gen11. */

template <class _T = void, class..., __cm::Object _Line, __cm::Operand _X>
auto cm_line(const _Line &line, const _X &x, int flags = 0)
{
    using namespace __cm;
    static_assert(_Line::_count == 4, "cm_line: the coefficients must be a vector of 4 elements");
    static_assert(suit_float<_Line, _X>, "cm_line: the operands must be float or half, not double");
    raw<float, 4> coefficients = elements<float, 4>(line);
    return float_result<_T, _X>(coefficients[0] * elements<float, count_of<_X>>(x) + coefficients[3], flags);
}

template <class _T = void, class..., __cm::Object _Plane, __cm::Operand _X, __cm::Operand _Y>
auto cm_pln(const _Plane &plane, const _X &x, const _Y &y, int flags = 0)
{
    using namespace __cm;
    static_assert(_Plane::_count == 4, "cm_pln: the coefficients must be a vector of 4 elements");
    static_assert(suit_float<_Plane, _X, _Y>, "cm_pln: the operands must be float or half, not double");
    constexpr int count = lanes_of<_X, _Y>;
    raw<float, 4> coefficients = elements<float, 4>(plane);
    raw<float, count> line = coefficients[0] * elements<float, count>(x) + coefficients[3];
    return float_result<_T, _X, _Y>(coefficients[1] * elements<float, count>(y) + line, flags);
}

template <class _T = void, class..., __cm::Operand _Weight, __cm::Operand _A, __cm::Operand _B>
auto cm_lrp(const _Weight &weight, const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    static_assert(suit_float<_Weight, _A, _B>, "cm_lrp: the operands must be float or half, not double");
    constexpr int count = lanes_of<_Weight, _A, _B>;
    raw<float, count> share = elements<float, count>(weight);
    return float_result<_T, _Weight, _A, _B>(
        elements<float, count>(a) * share + elements<float, count>(b) * (1.0f - share), flags);
}

__CM_IGNORE_SIZES(cm_dp4a)
__CM_IGNORE_SIZES(cm_sad2)
__CM_IGNORE_SIZES(cm_sada2)
__CM_IGNORE_SIZES(cm_line)
__CM_IGNORE_SIZES(cm_pln)
__CM_IGNORE_SIZES(cm_lrp)
