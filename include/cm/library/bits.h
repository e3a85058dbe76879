/* Bit counts, bit fields, boolean functions and packed masks. */
#pragma once

#include "shifts.h"

/* A function of three bits, as its truth table: bit x + 2y + 4z is its value. */
enum BFNT : uchar { BFN_X = 0xAA, BFN_Y = 0xCC, BFN_Z = 0xF0 };

constexpr BFNT operator~(BFNT a)
{
    return BFNT(~uint(a));
}
constexpr BFNT operator&(BFNT a, BFNT b)
{
    return BFNT(uint(a) & uint(b));
}
constexpr BFNT operator|(BFNT a, BFNT b)
{
    return BFNT(uint(a) | uint(b));
}
constexpr BFNT operator^(BFNT a, BFNT b)
{
    return BFNT(uint(a) ^ uint(b));
}

namespace __cm
{

/* An instruction that takes one dword and gives one. */
template <class _T, class _Dword, class _A> auto bit_instruction(const char *name, const _A &a)
{
    using dwords = raw<_Dword, count_of<_A>>;
    return result_for<_A>(
        convert<or_default<_T, _Dword>>(builtin<dwords>(name, elements<_Dword, count_of<_A>>(a))));
}

/* Shannon expansion on the first operand, which selects the table's highest bits. The back end simplifies it.
 */
template <uint _Table, class _Bits, class... _Rest> _Bits boolean_function(_Bits first, _Rest... rest)
{
    if constexpr (sizeof...(rest) == 0) {
        return (_Table & 2 ? first : _Bits()) | (_Table & 1 ? ~first : _Bits());
    } else {
        _Bits if_clear = boolean_function<_Table>(rest...);
        _Bits if_set = boolean_function<(_Table >> (1 << sizeof...(rest)))>(rest...);
        return if_clear ^ (first & (if_clear ^ if_set));
    }
}

} // namespace __cm

template <class _T = void, class..., __cm::Operand _A> auto cm_cbit(const _A &a)
{
    using namespace __cm;
    static_assert(fit_dwords<_A>, "cm_cbit: the operand must be an integer of at most 32 bits");
    using dwords = raw<uint, count_of<_A>>;
    dwords bits = convert<uint>(elements<unsigned_like<element_of<_A>>, count_of<_A>>(a));
    return result_for<_A>(convert<or_default<_T, uint>>(builtin<dwords>("cbit.$r.$0", bits)));
}

/* No count needs saturating. */
template <class _T = void, class..., __cm::Operand _A> auto cm_lzd(const _A &a, int = 0)
{
    static_assert(__cm::fit_dwords<_A>, "cm_lzd: the operand must be an integer of at most 32 bits");
    return __cm::bit_instruction<_T, uint>("lzd.$r", a);
}

template <class _T = void, class..., __cm::Operand _A> auto cm_fbl(const _A &a)
{
    static_assert(__cm::fit_dwords<_A>, "cm_fbl: the operand must be an integer of at most 32 bits");
    return __cm::bit_instruction<_T, uint>("fbl.$r", a);
}

template <class _T = void, class..., __cm::Operand _A> auto cm_fbh(const _A &a)
{
    using namespace __cm;
    static_assert(fit_dwords<_A>, "cm_fbh: the operand must be an integer of at most 32 bits");
    if constexpr (is_signed<element_of<_A>>)
        return bit_instruction<_T, int>("sfbh.$r", a);
    else
        return bit_instruction<_T, uint>("ufbh.$r", a);
}

template <class _T = void, class..., __cm::Operand _A> auto cm_bf_reverse(const _A &a)
{
    static_assert(__cm::fit_dwords<_A>, "cm_bf_reverse: the operand must be an integer of at most 32 bits");
    return __cm::bit_instruction<_T, uint>("bfrev.$r", a);
}

template <class _T = void, class..., __cm::Operand _Width, __cm::Operand _Offset, __cm::Operand _A>
auto cm_bf_extract(const _Width &width, const _Offset &offset, const _A &from)
{
    using namespace __cm;
    using type = or_default<_T, promoted<_A>>;
    static_assert(fit_dwords<type, _Width, _Offset, _A>,
                  "cm_bf_extract: the operands and the result must be integers of at most 32 bits");
    constexpr int count = lanes_of<_Width, _Offset, _A>;
    raw<uint, count> field =
        builtin<raw<uint, count>>(is_signed<type> ? "sbfe.$r" : "ubfe.$r", elements<uint, count>(width),
                                  elements<uint, count>(offset), elements<uint, count>(from));
    return result_for<_Width, _Offset, _A>(convert<type>(field));
}

template <class _T = void, class..., __cm::Operand _Width, __cm::Operand _Offset, __cm::Operand _Field,
          __cm::Operand _A>
auto cm_bf_insert(const _Width &width, const _Offset &offset, const _Field &field, const _A &into)
{
    using namespace __cm;
    using type = or_default<_T, promoted<_A>>;
    static_assert(fit_dwords<type, _Width, _Offset, _Field, _A>,
                  "cm_bf_insert: the operands and the result must be integers of at most 32 bits");
    constexpr int count = lanes_of<_Width, _Offset, _Field, _A>;
    raw<uint, count> merged =
        builtin<raw<uint, count>>("bfi.$r", elements<uint, count>(width), elements<uint, count>(offset),
                                  elements<uint, count>(field), elements<uint, count>(into));
    return result_for<_Width, _Offset, _Field, _A>(convert<type>(merged));
}

template <BFNT _Function, class = void, auto..., __cm::Operand _X, __cm::Operand _Y, __cm::Operand _Z>
auto cm_bfn(const _X &x, const _Y &y, const _Z &z)
{
    using namespace __cm;
    static_assert(are_integers<_X, _Y, _Z>, "cm_bfn: the operands must be integers");
    using type = element_of<shape_giver<shape_giver<_X, _Y>, _Z>>;
    constexpr int count = lanes_of<_X, _Y, _Z>;
    return result_for<_X, _Y, _Z>(boolean_function<_Function>(
        elements<type, count>(z), elements<type, count>(y), elements<type, count>(x)));
}

/* As in merge(), the lowest bit of each element counts. */
template <class..., __cm::Object _Mask> uint cm_pack_mask(const _Mask &mask)
{
    using namespace __cm;
    static_assert(are_integers<_Mask>, "cm_pack_mask: the elements must be integers");
    static_assert(_Mask::_count <= 32, "cm_pack_mask: the mask must have at most 32 elements");
    return pack_mask<_Mask::_count>(elements<short, _Mask::_count>(mask) & short(1));
}

template <class _T, int _N> vector<_T, _N> cm_unpack_mask(uint bits)
{
    static_assert(_N <= 32, "cm_unpack_mask: the mask must have at most 32 elements");
    return vector<_T, _N>(__cm::convert<_T>(__cm::unpack_mask<_N>(bits)));
}

__CM_IGNORE_SIZES(cm_cbit)
__CM_IGNORE_SIZES(cm_lzd)
__CM_IGNORE_SIZES(cm_fbl)
__CM_IGNORE_SIZES(cm_fbh)
__CM_IGNORE_SIZES(cm_bf_reverse)
__CM_IGNORE_SIZES(cm_bf_extract)
__CM_IGNORE_SIZES(cm_bf_insert)
__CM_IGNORE_SIZES(cm_pack_mask)
