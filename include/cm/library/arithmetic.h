/* The basic operations, as functions that name the result's type and can saturate. On integers each gives the
 * exact result, wrapped or clamped to that type. They use one instruction where its operands hold every
 * value, and wide_integers.h where not. */
#pragma once

#include "wide_integers.h"

namespace __cm
{

/* The narrowest type that holds the values of both, if int or one of the two does. */
template <class _A, class _B>
using holder = conditional<is_float<_A> || is_float<_B>, common<_A, _B>,
                           conditional<holds<_A, _B>, _A, conditional<holds<_B, _A>, _B, common<_A, _B>>>>;
template <class _A, class _B>
constexpr bool have_holder =
    is_float<holder<_A, _B>> || (holds<holder<_A, _B>, _A> && holds<holder<_A, _B>, _B>);

/* The back end's own is a source modifier, and a comparison of that misjudges the most negative number. So
 * the sign comes by a region, which keeps LLVM from recognizing the formula. */
template <int _N> raw<uint64_t, _N> long_magnitudes(raw<uint64_t, _N> bits)
{
    raw<int, _N> upper = read_region<_N>((raw<int, 2 * _N>)bits, 1, 0, _N, 2);
    raw<uint64_t, _N> sign = extend<uint64_t>(upper >> 31);
    return (bits ^ sign) - sign;
}

/* The absolute values of integers, in a type that holds them. */
template <class _T, int _N> auto magnitudes(raw<_T, _N> values)
{
    if constexpr (!is_signed<_T>)
        return values;
    else if constexpr (sizeof(_T) < sizeof(int))
        return absolute(convert<int>(values));
    else if constexpr (sizeof(_T) == sizeof(int))
        return convert<uint>(absolute(values));
    else
        return long_magnitudes(convert<uint64_t>(values));
}

template <class _T, class _A, class _B, int _N> raw<_T, _N> add(raw<_A, _N> a, raw<_B, _N> b, int flags)
{
    using word = word_for<_T, _A, _B>;
    if constexpr (is_float<_A> || is_float<_B>) {
        using type = float_for<_T, _A, _B>;
        return convert<_T>(convert<type>(a) + convert<type>(b), flags);
    } else if constexpr (!is_float<_T> && sizeof(word) == 4 && have_holder<_A, _B>) {
        using type = conditional<is_signed<holder<_A, _B>>, int, uint>;
        constexpr const char *name = is_signed<_T> ? is_signed<type> ? "ssadd.sat.$r.$0" : "suadd.sat.$r.$0"
                                     : is_signed<type> ? "usadd.sat.$r.$0"
                                                       : "uuadd.sat.$r.$0";
        raw<type, _N> x = convert<type>(a), y = convert<type>(b);
        return flags & _GENX_SAT ? builtin<raw<_T, _N>>(name, x, y) : convert<_T>(x + y);
    } else {
        return narrow<_T>(wide_sum(widen<word>(a), widen<word>(b)), flags);
    }
}

template <class _T, class _A, class _B, int _N> raw<_T, _N> multiply(raw<_A, _N> a, raw<_B, _N> b, int flags)
{
    using word = word_for<_T, _A, _B>;
    constexpr bool are_unsigned = !is_signed<_A> && !is_signed<_B>;
    if constexpr (is_float<_T> || is_float<_A> || is_float<_B>) {
        using type = float_for<_T, _A, _B>;
        return convert<_T>(convert<type>(a) * convert<type>(b), flags);
    } else if constexpr (sizeof(_A) + sizeof(_B) <= sizeof(word)) {
        using exact = conditional<sizeof(_A) + sizeof(_B) <= 4, uint, word>;
        using type = conditional<are_unsigned, exact, signed_word_for<exact>>;
        return convert<_T>(convert<type>(a) * convert<type>(b), flags);
    } else {
        if (!(flags & _GENX_SAT))
            return convert<_T>(extend<word>(a) * extend<word>(b));
        wide<word, _N> product = wide_product(widen<word>(a), widen<word>(b));
        if constexpr (are_unsigned) /* only whether it overflowed counts, and it must not look negative */
            product.high = minimum(product.high, repeated<_N>(word(1)));
        return narrow<_T>(product, flags);
    }
}

template <class _T, class _A, class _B, int _N> raw<_T, _N> average(raw<_A, _N> a, raw<_B, _N> b, int flags)
{
    using type = holder<_A, _B>;
    if constexpr (have_holder<_A, _B> && sizeof(type) <= 4) {
        const char *name = is_signed<type> ? "ssavg.$r.$0" : "uuavg.$r.$0";
        return convert<_T>(builtin<raw<type, _N>>(name, convert<type>(a), convert<type>(b)), flags);
    } else {
        using word = word_for<_T, _A, _B>;
        wide<word, _N> sum =
            wide_sum(wide_sum(widen<word>(a), widen<word>(b)), widen<word>(repeated<_N>(1u)));
        return narrow<_T>(wide<word, _N>{sign_fill(sum.high), sum.high << (bits_of<word> - 1) | sum.low >> 1},
                          flags);
    }
}

enum class extreme { least, greatest };

template <extreme _Which, class _T, class _A, class _B, int _N>
raw<_T, _N> extreme_of(raw<_A, _N> a, raw<_B, _N> b, int flags)
{
    if constexpr (have_holder<_A, _B>) {
        raw<holder<_A, _B>, _N> x = extend<holder<_A, _B>>(a), y = extend<holder<_A, _B>>(b);
        return convert<_T>(_Which == extreme::least ? minimum(x, y) : maximum(x, y), flags);
    } else if constexpr (is_signed<_B>) {
        return extreme_of<_Which, _T>(b, a, flags);
    } else { /* a is signed, and b is not */
        raw<_B, _N> clamped = extend<_B>(maximum(a, repeated<_N>(_A(0))));
        if constexpr (_Which == extreme::greatest)
            return convert<_T>(maximum(clamped, b), flags);
        else
            return convert<_T>(where(a < _A(0), a, convert<_A>(minimum(clamped, b))), flags);
    }
}

} // namespace __cm

template <class _T = void, class..., __cm::Operand _A> auto cm_abs(const _A &a, int flags = 0)
{
    using namespace __cm;
    using type = or_default<_T, element_of<_A>>;
    if constexpr (are_integers<_A>)
        return result_for<_A>(convert<type>(magnitudes(own_elements<count_of<_A>>(a)), flags));
    else
        return result_for<_A>(convert<type>(absolute(own_elements<count_of<_A>>(a)), flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_add(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    constexpr int count = lanes_of<_A, _B>;
    return result_for<_A, _B>(
        add<or_default<_T, common<_A, _B>>>(own_elements<count>(a), own_elements<count>(b), flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_mul(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    constexpr int count = lanes_of<_A, _B>;
    return result_for<_A, _B>(
        multiply<or_default<_T, common<_A, _B>>>(own_elements<count>(a), own_elements<count>(b), flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_avg(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    static_assert(are_integers<_A, _B>, "cm_avg: the operands must be integers");
    using type = or_default<_T, holder<element_of<_A>, element_of<_B>>>;
    constexpr int count = lanes_of<_A, _B>;
    return result_for<_A, _B>(average<type>(own_elements<count>(a), own_elements<count>(b), flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_min(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    using type = or_default<_T, holder<element_of<_A>, element_of<_B>>>;
    constexpr int count = lanes_of<_A, _B>;
    return result_for<_A, _B>(
        extreme_of<extreme::least, type>(own_elements<count>(a), own_elements<count>(b), flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_max(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    using type = or_default<_T, holder<element_of<_A>, element_of<_B>>>;
    constexpr int count = lanes_of<_A, _B>;
    return result_for<_A, _B>(
        extreme_of<extreme::greatest, type>(own_elements<count>(a), own_elements<count>(b), flags));
}

template <class..., __cm::Operand _A, __cm::Operand _B, class _Carry>
auto cm_addc(const _A &a, const _B &b, _Carry &&carry)
{
    using namespace __cm;
    using type = common<_A, _B>;
    static_assert(!is_signed<type>, "cm_addc: the operands must be unsigned integers of 32 or 64 bits");
    constexpr int count = lanes_of<_A, _B>;
    raw<type, count> x = elements<type, count>(a), sum = x + elements<type, count>(b);
    assign_to(carry, convert<type>(sum < x) & 1);
    return result_for<_A, _B>(sum);
}

template <class..., __cm::Operand _A, __cm::Operand _B, class _Borrow>
auto cm_subb(const _A &a, const _B &b, _Borrow &&borrow)
{
    using namespace __cm;
    using type = common<_A, _B>;
    static_assert(!is_signed<type>, "cm_subb: the operands must be unsigned integers of 32 or 64 bits");
    constexpr int count = lanes_of<_A, _B>;
    raw<type, count> x = elements<type, count>(a), y = elements<type, count>(b);
    assign_to(borrow, convert<type>(x < y) & 1);
    return result_for<_A, _B>(x - y);
}

template <class _T = void, class..., class _Low, __cm::Operand _A, __cm::Operand _B>
auto cm_imul(_Low &&low, const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    static_assert(fit_dwords<_A, _B>, "cm_imul: the operands must be integers of at most 32 bits");
    check(!(flags & _GENX_SAT), "cm_imul cannot saturate");
    using type = conditional<is_signed<element_of<_A>> || is_signed<element_of<_B>>, int, uint>;
    constexpr int count = lanes_of<_A, _B>;
    wide<uint, count> product =
        wide_product(widen<uint>(own_elements<count>(a)), widen<uint>(own_elements<count>(b)));
    assign_to(low, product.low);
    return result_for<_A, _B>(convert<or_default<_T, type>>(convert<type>(product.high)));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_quot(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    static_assert(are_integers<_A, _B>, "cm_quot: the operands must be integers; use / or cm_div_ieee");
    check(!(flags & _GENX_SAT), "cm_quot cannot saturate");
    using type = common<_A, _B>;
    constexpr int count = lanes_of<_A, _B>;
    return result_for<_A, _B>(
        convert<or_default<_T, type>>(elements<type, count>(a) / elements<type, count>(b)));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_mod(const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    static_assert(are_integers<_A, _B>, "cm_mod: the operands must be integers; use cmtl::cm_fmod");
    check(!(flags & _GENX_SAT), "cm_mod cannot saturate");
    using type = common<_A, _B>;
    constexpr int count = lanes_of<_A, _B>;
    return result_for<_A, _B>(
        convert<or_default<_T, type>>(elements<type, count>(a) % elements<type, count>(b)));
}

template <class _T = void, class..., class _Remainder, __cm::Operand _A, __cm::Operand _B>
auto cm_div(_Remainder &&remainder, const _A &a, const _B &b, int flags = 0)
{
    using namespace __cm;
    static_assert(are_integers<_A, _B>, "cm_div: the operands must be integers; use / or cm_div_ieee");
    check(!(flags & _GENX_SAT), "cm_div cannot saturate");
    using type = common<_A, _B>;
    constexpr int count = lanes_of<_A, _B>;
    raw<type, count> x = elements<type, count>(a), y = elements<type, count>(b), quotient = x / y;
    assign_to(remainder, x - quotient * y);
    return result_for<_A, _B>(convert<or_default<_T, type>>(quotient));
}

__CM_IGNORE_SIZES(cm_abs)
__CM_IGNORE_SIZES(cm_add)
__CM_IGNORE_SIZES(cm_mul)
__CM_IGNORE_SIZES(cm_avg)
__CM_IGNORE_SIZES(cm_min)
__CM_IGNORE_SIZES(cm_max)
__CM_IGNORE_SIZES(cm_addc)
__CM_IGNORE_SIZES(cm_subb)
__CM_IGNORE_SIZES(cm_imul)
__CM_IGNORE_SIZES(cm_quot)
__CM_IGNORE_SIZES(cm_mod)
__CM_IGNORE_SIZES(cm_div)
