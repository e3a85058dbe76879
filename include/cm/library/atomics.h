/* Atomic operations on the dwords of a buffer, and on the pixels of a 32-bit image. */
#pragma once

#include "scattered_access.h"

enum CmAtomicOpType {
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_XCHG,
    ATOMIC_CMPXCHG,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MINSINT,
    ATOMIC_MAXSINT,
    ATOMIC_PREDEC,
    ATOMIC_REVSUB,
    ATOMIC_FMAX,
    ATOMIC_FMIN,
    ATOMIC_FCMPWR,

    ATOMIC_IMIN = ATOMIC_MINSINT,
    ATOMIC_IMAX = ATOMIC_MAXSINT,
};

namespace __cm
{

constexpr int atomic_source_count(CmAtomicOpType operation)
{
    if (operation == ATOMIC_INC || operation == ATOMIC_DEC || operation == ATOMIC_PREDEC)
        return 0;
    return operation == ATOMIC_CMPXCHG || operation == ATOMIC_FCMPWR ? 2 : 1;
}

constexpr bool is_float_atomic(CmAtomicOpType operation)
{
    return operation == ATOMIC_FMAX || operation == ATOMIC_FMIN || operation == ATOMIC_FCMPWR;
}

/* Returns the name of the intrinsic for an integer operation that takes one source. */
#define __CM_RETURN_INTRINSIC(operation, prefix, suffix) \
    switch (operation) {                                 \
    case ATOMIC_ADD: return prefix "add" suffix;         \
    case ATOMIC_SUB: return prefix "sub" suffix;         \
    case ATOMIC_MIN: return prefix "min" suffix;         \
    case ATOMIC_MAX: return prefix "max" suffix;         \
    case ATOMIC_AND: return prefix "and" suffix;         \
    case ATOMIC_OR: return prefix "or" suffix;           \
    case ATOMIC_XOR: return prefix "xor" suffix;         \
    case ATOMIC_MINSINT: return prefix "imin" suffix;    \
    case ATOMIC_MAXSINT: return prefix "imax" suffix;    \
    default: return prefix "xchg" suffix;                \
    }

/* Two kinds of place that an atomic operation works on. send() issues the message for one that the back
 * end has, and returns the old values. */

template <int _N> struct buffer_cells {
    static constexpr int count = _N;
    static constexpr bool has_float_atomics = CM_GENX >= 900;
    using dwords = raw<uint, _N>;
    uint surface;
    dwords offsets;

    dwords send(CmAtomicOpType operation, lane_mask<_N> lanes, dwords first, dwords second) const
    {
        auto first_float = bit_cast<float>(first), second_float = bit_cast<float>(second);
        switch (operation) {
        case ATOMIC_INC: return message<uint>("dword.atomic.inc.$r.$0", lanes);
        case ATOMIC_DEC: return message<uint>("dword.atomic.dec.$r.$0", lanes);
        case ATOMIC_CMPXCHG: return message<uint>("dword.atomic.cmpxchg.$r.$0", lanes, first, second);
        case ATOMIC_FMAX: return message<float>("dword.atomic.fmax.$r.$0.$2", lanes, first_float);
        case ATOMIC_FMIN: return message<float>("dword.atomic.fmin.$r.$0.$2", lanes, first_float);
        case ATOMIC_FCMPWR:
            return message<float>("dword.atomic.fcmpwr.$r.$0.$2", lanes, first_float, second_float);
        default: return message<uint>(intrinsic(operation), lanes, first);
        }
    }

private:
    static const char *intrinsic(CmAtomicOpType operation)
    {
        __CM_RETURN_INTRINSIC(operation, "dword.atomic.", ".$r.$0.$2")
    }
    template <class _T, class... _Sources>
    dwords message(const char *name, lane_mask<_N> lanes, _Sources... sources) const
    {
        using result = raw<_T, _N>;
        return bit_cast<uint>(
            builtin<result>(name, predicate<_N>(lanes), surface, offsets, sources..., undefined<result>()));
    }
};

template <int _N> struct image_cells {
    static constexpr int count = _N;
    static constexpr bool has_float_atomics = false;
    using dwords = raw<uint, _N>;
    uint surface;
    dwords u, v, r, level;

    dwords send(CmAtomicOpType operation, lane_mask<_N> lanes, dwords first, dwords second) const
    {
        switch (operation) {
        case ATOMIC_INC: return message("typed.atomic.inc.$r.$0.$2", lanes);
        case ATOMIC_DEC: return message("typed.atomic.dec.$r.$0.$2", lanes);
        case ATOMIC_CMPXCHG: return message("typed.atomic.cmpxchg.$r.$0.$4", lanes, first, second);
        default: return message(intrinsic(operation), lanes, first);
        }
    }

private:
    /* A typed message has 8 lanes. The back end splits a wider one, but does not widen a narrower one. */
    static constexpr int width = _N < 8 ? 8 : _N;

    template <class _T> static raw<_T, width> widened(raw<_T, _N> values)
    {
        if constexpr (width == _N)
            return values;
        else
            return write_region((raw<_T, width>)_T(0), values, 0);
    }
    static const char *intrinsic(CmAtomicOpType operation)
    {
        __CM_RETURN_INTRINSIC(operation, "typed.atomic.", ".$r.$0.$3")
    }
    template <class... _Sources>
    dwords message(const char *name, lane_mask<_N> lanes, _Sources... sources) const
    {
        auto old =
            builtin<raw<uint, width>>(name, predicate<width>(widened(lanes)), surface, widened(sources)...,
                                      widened(u), widened(v), widened(r), widened(level));
        return read_region<_N>(old, 0);
    }
};

/* What an operation that has no message leaves in place of `old`. */
template <int _N>
raw<uint, _N> composed_result(CmAtomicOpType operation, raw<uint, _N> old, raw<uint, _N> first,
                              raw<uint, _N> second)
{
    using floats = raw<float, _N>;
    if (operation == ATOMIC_REVSUB)
        return first - old;
    if (operation == ATOMIC_FCMPWR)
        return choose<uint, _N>(convert<short>(bit_cast<float>(old) == bit_cast<float>(second)), first, old);
    return bit_cast<uint>(builtin<floats>(operation == ATOMIC_FMAX ? "fmax.$r.$0" : "fmin.$r.$0",
                                          bit_cast<float>(old), bit_cast<float>(first)));
}

/* A compare-and-swap loop, whose first guess is 0. That is also what a lane outside the surface reads. */
template <class _Cells, int _N>
raw<uint, _N> compose_atomic(const _Cells &cells, CmAtomicOpType operation, lane_mask<_N> waiting,
                             raw<uint, _N> first, raw<uint, _N> second)
{
    raw<uint, _N> old = 0;
    do {
        auto seen = cells.send(ATOMIC_CMPXCHG, waiting, composed_result(operation, old, first, second), old);
        waiting &= convert<short>(seen != old);
        old = choose<uint, _N>(waiting, seen, old);
    } while (builtin<bool>("any.$0", predicate<_N>(waiting)));
    return old;
}

template <class _Cells, int _N>
raw<uint, _N> update_cells(const _Cells &cells, CmAtomicOpType operation, lane_mask<_N> lanes,
                           raw<uint, _N> first, raw<uint, _N> second)
{
    if (operation == ATOMIC_REVSUB || (is_float_atomic(operation) && !_Cells::has_float_atomics))
        return compose_atomic(cells, operation, lanes, first, second);
    if (operation == ATOMIC_PREDEC)
        return cells.send(ATOMIC_DEC, lanes, first, second) - 1u;
    return cells.send(operation, lanes, first, second);
}

/* Stands for a result that the call leaves out, or passes as NULL. */
struct no_result {
};

inline no_result result_operand(int &&null)
{
    check(null == NULL, "the result of an atomic operation must go to a vector, or be NULL");
    return {};
}
template <class _X> const _X &result_operand(const _X &result)
{
    static_assert(Object<_X>, "the result of an atomic operation must go to a vector, or be NULL");
    return result;
}

template <class _T, class _First, class _Result>
using atomic_type = stored_type<_T, conditional<Object<_Result>, _Result, _First>>;

template <class _T, class _Cells, class _Mask, class _First, class _Second, class _Result>
void atomic(const _Cells &cells, CmAtomicOpType operation, const _Mask &mask, const _First &first,
            const _Second &second, const _Result &result)
{
    using type = atomic_type<_T, _First, _Result>;
    constexpr int count = _Cells::count;
    static_assert(count <= 32 && round_up_to_power_of_two(count) == count,
                  "an atomic operation takes 1, 2, 4, 8, 16 or 32 offsets or coordinates");
    static_assert(sizeof(type) == dword_bytes,
                  "the operands of an atomic operation must be int, uint or float");
    constant(operation, "the atomic operation");
    if constexpr (is_float<type>)
        check(is_float_atomic(operation) || operation == ATOMIC_XCHG || operation == ATOMIC_CMPXCHG,
              "this atomic operation is for int and uint, and its operands are float");
    else
        check(!is_float_atomic(operation),
              "this atomic operation is for float, and its operands are integers");

    if constexpr (sizeof(type) == dword_bytes) {
        lane_mask<count> lanes = active_lanes<count>() & nonzero<count>(mask);
        auto old = update_cells(cells, operation, lanes, bit_cast<uint>(elements<type, count>(first)),
                                bit_cast<uint>(elements<type, count>(second)));
        if constexpr (Object<_Result>) {
            static_assert(_Result::_count == count, "an atomic operation has one result for each offset");
            using element = element_of<_Result>;
            if constexpr (_Result::_count == count)
                result._write(
                    choose<element, count>(lanes, convert<element>(bit_cast<type>(old)), result._read()));
        }
    }
}

template <class _Offsets> auto dwords_at(uint surface, uint base, const _Offsets &offsets)
{
    constexpr int count = count_of<_Offsets>;
    return buffer_cells<count>{surface, addresses<count>(offsets) * uint(dword_bytes) + base};
}

template <class _U, class _V, class _R, class _Level>
auto pixels_at(uint surface, const _U &u, const _V &v, const _R &r, const _Level &level)
{
    constexpr int count = count_of<_U>;
    return image_cells<count>{surface, addresses<count>(u), addresses<count>(v), addresses<count>(r),
                              addresses<count>(level)};
}

/* Argument number _I, or 0 if there is none. */
template <int _I> int argument_at()
{
    return 0;
}
template <int _I, class _Head, class... _Tail> decltype(auto) argument_at(_Head &&head, _Tail &&...tail)
{
    if constexpr (_I == 0)
        return static_cast<_Head &&>(head);
    else
        return argument_at<_I - 1>(static_cast<_Tail &&>(tail)...);
}

/* Source number _I of an operation, from arguments that begin with its sources; 0 if it takes fewer. */
template <CmAtomicOpType _Operation, int _I, class... _Rest> decltype(auto) source_at(const _Rest &...rest)
{
    if constexpr (_I < atomic_source_count(_Operation))
        return argument_at<_I>(rest...);
    else
        return 0;
}

} // namespace __cm

/* `rest` is as many sources as the operation takes, and then the result, if it is wanted. */
template <CmAtomicOpType _Operation, class _T = void, int = 0, __cm::Operand _Mask, __cm::Operand _Offsets,
          class... _Rest>
void write_atomic(const _Mask &mask, SurfaceIndex buffer, const _Offsets &offsets, _Rest &&...rest)
{
    using namespace __cm;
    constexpr int sources = atomic_source_count(_Operation);
    static_assert(sizeof...(rest) == sources || sizeof...(rest) == sources + 1,
                  "write_atomic: INC, DEC and PREDEC take no source, CMPXCHG and FCMPWR two, and the other "
                  "operations one; only the result may follow");
    atomic<_T>(dwords_at(buffer._index, 0, offsets), _Operation, mask, source_at<_Operation, 0>(rest...),
               source_at<_Operation, 1>(rest...),
               result_operand(argument_at<sources>(static_cast<_Rest &&>(rest)...)));
}

template <CmAtomicOpType _Operation, class _T = void, int = 0, __cm::Operand _Offsets, class... _Rest>
void write_atomic(SurfaceIndex buffer, const _Offsets &offsets, _Rest &&...rest)
{
    write_atomic<_Operation, _T>(1, buffer, offsets, static_cast<_Rest &&>(rest)...);
}

/* The older form. */
template <class _T = void, int = 0, __cm::Operand _Offsets, __cm::Operand _Source, class _Result>
void write(SurfaceIndex buffer, CmAtomicOpType operation, int base, const _Offsets &offsets,
           const _Source &source, _Result &&result)
{
    using namespace __cm;
    check(atomic_source_count(operation) < 2, "this form of write has one source; use write_atomic for two");
    atomic<_T>(dwords_at(buffer._index, uint(base) * dword_bytes, offsets), operation, 1, source, 0,
               result_operand(static_cast<_Result &&>(result)));
}

/* `rest` is as many sources as the operation takes, and then u, and v, r and the mip level if they are not 0.
 */
template <CmAtomicOpType _Operation, class _T = void, int = 0, __cm::Operand _Mask, class _Result,
          __cm::Operand... _Rest>
void write_typed_atomic(const _Mask &mask, SurfaceIndex image, _Result &&result, const _Rest &...rest)
{
    using namespace __cm;
    constexpr int sources = atomic_source_count(_Operation);
    static_assert(
        sizeof...(rest) > sources && sizeof...(rest) <= sources + 4,
        "write_typed_atomic: after the result come the operation's sources, and 1 to 4 coordinates");
    auto cells = pixels_at(image._index, argument_at<sources>(rest...), argument_at<sources + 1>(rest...),
                           argument_at<sources + 2>(rest...), argument_at<sources + 3>(rest...));
    atomic<_T>(cells, _Operation, mask, source_at<_Operation, 0>(rest...), source_at<_Operation, 1>(rest...),
               result_operand(static_cast<_Result &&>(result)));
}

template <CmAtomicOpType _Operation, class _T = void, int = 0, class _Result, __cm::Operand... _Rest>
void write_typed_atomic(SurfaceIndex image, _Result &&result, const _Rest &...rest)
{
    write_typed_atomic<_Operation, _T>(1, image, static_cast<_Result &&>(result), rest...);
}
