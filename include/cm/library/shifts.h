/* Shifts and rotations. As in the hardware, a distance counts modulo the width of what it moves. */
#pragma once

#include "wide_integers.h"

namespace __cm
{

/* For moving elements of type _T. */
template <class _T, int _N, class _X> auto distances(const _X &distance)
{
    return elements<_T, _N>(distance) & _T(bits_of<_T> - 1);
}

/* The sign of _Shifted decides what comes in from the left. */
template <class _T, class _Shifted, class _A, class _B>
auto shift_right(const _A &a, const _B &distance, int flags)
{
    constexpr int count = lanes_of<_A, _B>;
    raw<_Shifted, count> shifted = elements<_Shifted, count>(a) >> distances<_Shifted, count>(distance);
    return result_for<_A, _B>(convert<or_default<_T, _Shifted>>(shifted, flags));
}

template <class _T>
using unsigned_like = conditional<sizeof(_T) == 1, uchar, conditional<sizeof(_T) == 2, ushort, word_for<_T>>>;

/* From Gen11, the back end makes one instruction of a pair of opposite shifts. It fails on a pair that
 * rotates a byte or swaps those of a word, so these are shifted beside a copy of themselves. */
template <class _T, class _A, class _B, int _N> auto rotate_left(const _A &a, raw<uint, _N> distance)
{
    using type = unsigned_like<element_of<_A>>;
    constexpr type last = bits_of<type> - 1;
    raw<type, _N> bits = elements<type, _N>(a), left = convert<type>(distance);
    if constexpr (sizeof(type) < 4) {
        using doubled = conditional<sizeof(type) == 1, ushort, uint>;
        raw<doubled, _N> twice = convert<doubled>(bits) * doubled((1 << bits_of<type>)+1);
        bits = convert<type>(twice >> convert<doubled>(-left & last));
    } else {
        bits = bits << (left & last) | bits >> (-left & last);
    }
    return result_for<_A, _B>(convert<or_default<_T, element_of<_A>>>(convert<element_of<_A>>(bits)));
}

} // namespace __cm

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_shl(const _A &a, const _B &distance, int flags = 0)
{
    using namespace __cm;
    static_assert(are_integers<_A, _B>, "cm_shl: the operands must be integers");
    using type = or_default<_T, promoted<_A>>;
    using word = word_for<type, element_of<_A>>;
    using shifted = conditional<is_signed<element_of<_A>>, signed_word_for<word>, word>;
    constexpr int count = lanes_of<_A, _B>;
    raw<shifted, count> bits = extend<shifted>(own_elements<count>(a));
    raw<shifted, count> left = convert<shifted>(distances<promoted<_A>, count>(distance));
    /* In two steps, since a shift by a whole word is undefined. */
    raw<shifted, count> lost = bits >> 1 >> (bits_of<word> - 1 - left);
    return result_for<_A, _B>(
        narrow<type>(wide<word, count>{convert<word>(lost), convert<word>(bits << left)}, flags));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_shr(const _A &a, const _B &distance, int flags = 0)
{
    static_assert(__cm::are_integers<_A, _B>, "cm_shr: the operands must be integers");
    return __cm::shift_right<_T, __cm::promoted<_A>>(a, distance, flags);
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_lsr(const _A &a, const _B &distance, int flags = 0)
{
    static_assert(__cm::are_integers<_A, _B>, "cm_lsr: the operands must be integers");
    return __cm::shift_right<_T, __cm::word_for<__cm::element_of<_A>>>(a, distance, flags);
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_asr(const _A &a, const _B &distance, int flags = 0)
{
    static_assert(__cm::are_integers<_A, _B>, "cm_asr: the operands must be integers");
    return __cm::shift_right<_T, __cm::signed_word_for<__cm::element_of<_A>>>(a, distance, flags);
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_rol(const _A &a, const _B &distance)
{
    using namespace __cm;
    static_assert(are_integers<_A, _B>, "cm_rol: the operands must be integers");
    return rotate_left<_T, _A, _B>(a, elements<uint, lanes_of<_A, _B>>(distance));
}

template <class _T = void, class..., __cm::Operand _A, __cm::Operand _B>
auto cm_ror(const _A &a, const _B &distance)
{
    using namespace __cm;
    static_assert(are_integers<_A, _B>, "cm_ror: the operands must be integers");
    return rotate_left<_T, _A, _B>(a, -elements<uint, lanes_of<_A, _B>>(distance));
}

__CM_IGNORE_SIZES(cm_shl)
__CM_IGNORE_SIZES(cm_shr)
__CM_IGNORE_SIZES(cm_lsr)
__CM_IGNORE_SIZES(cm_asr)
__CM_IGNORE_SIZES(cm_rol)
__CM_IGNORE_SIZES(cm_ror)
