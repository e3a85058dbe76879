/* Sums, products and extremes of all elements. Each folds the upper half of the elements onto the lower until
 * one is left. In SIMD control flow, the lanes that are off hold a value that changes nothing. */
#pragma once

#include "../std/limits"
#include "arithmetic.h"

namespace __cm
{

enum class reduction { sum, product, saturated_product, least, greatest };

template <reduction _How, class _T, int _N> raw<_T, _N> combine(raw<_T, _N> a, raw<_T, _N> b)
{
    if constexpr (_How == reduction::sum)
        return a + b;
    else if constexpr (_How == reduction::product)
        return a * b;
    else if constexpr (_How == reduction::saturated_product)
        return multiply<_T>(a, b, _GENX_SAT);
    else
        return _How == reduction::least ? minimum(a, b) : maximum(a, b);
}

/* One step, which computes in _Wider. Converting the halves apart lets the back end fold that into the step.
 */
template <reduction _How, class _Wider, class _T, int _N> auto fold(raw<_T, _N> values)
{
    constexpr int lower = round_up_to_power_of_two(_N) / 2, upper = _N - lower;
    raw<_Wider, upper> pairs = combine<_How>(extend<_Wider>(read_region<upper>(values, 0)),
                                             extend<_Wider>(read_region<upper>(values, lower)));
    if constexpr (upper == lower)
        return pairs;
    else
        return write_region(extend<_Wider>(read_region<lower>(values, 0)), pairs, 0);
}

template <reduction _How, class _Wider, class _T, int _N> raw<_Wider, 1> reduce(raw<_T, _N> values)
{
    if constexpr (_N == 1)
        return extend<_Wider>(values);
    else
        return reduce<_How, _Wider>(fold<_How, _Wider>(values));
}

template <class _X> auto active_elements(const _X &operand, element_of<_X> neutral)
{
    constexpr int count = count_of<_X>;
    return choose<element_of<_X>, count>(active_lanes<count>(), own_elements<count>(operand),
                                         repeated<count>(neutral));
}

/* A register holds twice as many words as dwords, and a word holds the sum of this many bytes. */
constexpr int bytes_per_word_sum = 256;

/* Each element is the sum of at most _Terms bytes. */
template <class _Sum, int _Terms, class _T, int _N> raw<_Sum, 1> sum_of_bytes(raw<_T, _N> sums)
{
    using word = conditional<is_signed<_T>, short, ushort>;
    if constexpr (_N > 1 && 2 * _Terms <= bytes_per_word_sum)
        return sum_of_bytes<_Sum, 2 * _Terms>(fold<reduction::sum, word>(sums));
    else
        return reduce<reduction::sum, _Sum>(sums);
}

template <class _T, class _Element, int _N> raw<_T, 1> sum_of_integers(raw<_Element, _N> values, int flags)
{
    using word = word_for<_T, _Element>;
    using exact = conditional<is_signed<_Element>, signed_word_for<word>, word>;
    if constexpr (!is_float<_T> && sizeof(_T) <= sizeof(_Element) && sizeof(_Element) > 1)
        if (!(flags & _GENX_SAT)) /* no higher bit reaches the result */
            return convert<_T>(reduce<reduction::sum, _Element>(values));

    if constexpr (sizeof(_Element) == 1) {
        return convert<_T>(sum_of_bytes<int, 1>(values), flags);
    } else if constexpr (sizeof(_Element) == 2) {
        return convert<_T>(reduce<reduction::sum, int>(values), flags);
    } else if constexpr (sizeof(_Element) < sizeof(word)) {
        return convert<_T>(reduce<reduction::sum, exact>(values), flags);
    } else { /* The elements' upper and lower halves are summed apart, so that neither sum overflows. */
        constexpr int split = bits_of<word> / 2;
        raw<exact, 1> upper = reduce<reduction::sum, exact>(values >> split);
        raw<word, 1> lower = reduce<reduction::sum, word>(convert<word>(values) & (word(-1) >> split));
        wide<word, 1> shifted{convert<word>(upper >> split), convert<word>(upper << split)};
        return narrow<_T>(wide_sum(shifted, widen<word>(lower)), flags);
    }
}

/* Magnitudes stay saturated once they are, which signed numbers would not: -1 * INT_MAX is not INT_MIN. */
template <class _T, class _Element, int _N> raw<_T, 1> saturated_product(raw<_Element, _N> values)
{
    using word = word_for<_T, _Element>;
    raw<word, 1> magnitude = reduce<reduction::saturated_product, word>(magnitudes(values));
    raw<word, 1> negatives = reduce<reduction::sum, word>(widen<word>(values).high);
    raw<word, 1> sign = -(negatives & minimum(magnitude, repeated<1>(word(1))));
    return narrow<_T>(wide<word, 1>{sign, (magnitude ^ sign) - sign}, _GENX_SAT);
}

/* The value that minimum() or maximum() never prefers. */
template <reduction _How, class _T> constexpr _T neutral_extreme()
{
    using limits = std::numeric_limits<_T>;
    if constexpr (is_float<_T>)
        return limits::quiet_NaN();
    else
        return _How == reduction::least ? (limits::max)() : limits::lowest();
}

template <reduction _How, class _T, class _A> auto reduced_extreme(const _A &a, int flags)
{
    using element = element_of<_A>;
    /* An instruction that writes packed bytes can only be a move. */
    using type = conditional<sizeof(element) == 1, short, element>;
    raw<type, 1> found = reduce<_How, type>(active_elements(a, neutral_extreme<_How, element>()));
    return convert<or_default<_T, element>>(found, flags)[0];
}

} // namespace __cm

template <class _T = void, class..., __cm::Operand _A> auto cm_sum(const _A &a, int flags = 0)
{
    using namespace __cm;
    using type = or_default<_T, promoted<_A>>;
    if constexpr (are_integers<_A>)
        return sum_of_integers<type>(active_elements(a, 0), flags)[0];
    else
        return convert<type>(reduce<reduction::sum, float_for<type, _A>>(active_elements(a, 0)), flags)[0];
}

template <class _T = void, class..., __cm::Operand _A> auto cm_prod(const _A &a, int flags = 0)
{
    using namespace __cm;
    using type = or_default<_T, promoted<_A>>;
    auto factors = active_elements(a, 1);
    if constexpr (!are_integers<type, _A>)
        return convert<type>(reduce<reduction::product, float_for<type, _A>>(factors), flags)[0];
    else if (flags & _GENX_SAT)
        return saturated_product<type>(factors)[0];
    else
        return convert<type>(reduce<reduction::product, word_for<type>>(factors))[0];
}

template <class _T = void, class..., __cm::Operand _A> auto cm_reduced_min(const _A &a, int flags = 0)
{
    return __cm::reduced_extreme<__cm::reduction::least, _T>(a, flags);
}

template <class _T = void, class..., __cm::Operand _A> auto cm_reduced_max(const _A &a, int flags = 0)
{
    return __cm::reduced_extreme<__cm::reduction::greatest, _T>(a, flags);
}

__CM_IGNORE_SIZES(cm_sum)
__CM_IGNORE_SIZES(cm_prod)
__CM_IGNORE_SIZES(cm_reduced_min)
__CM_IGNORE_SIZES(cm_reduced_max)
