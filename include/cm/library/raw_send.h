/* Messages that the kernel puts together itself, for any shared function. */
#pragma once

#include "../core/indices.h"

namespace __cm::message
{

constexpr int register_bytes = 32;

/* The fields of the descriptor and the extended descriptor that the functions here read or fill. */
constexpr int reply_length_shift = 20, payload_length_shift = 25;
constexpr uint has_header = 1 << 19, unit_mask = 0xF, end_of_thread = 0x20;
constexpr uint sampler = 2, constant_cache = 9, data_port_0 = 10;

/* An object fills whole registers, and NULL none. */
template <class _X>
constexpr int registers =
    Object<_X> ? (count_of<_X> * sizeof(element_of<_X>) + register_bytes - 1) / register_bytes : 0;

template <class _X>
using padded_elements = raw<element_of<_X>, registers<_X> * register_bytes / sizeof(element_of<_X>)>;

template <Object _X> padded_elements<_X> padded(const _X &object)
{
    return write_region(undefined<padded_elements<_X>>(), object._read(), 0);
}

template <Object _X> auto dwords(const _X &object)
{
    return (raw<uint, registers<_X> * register_bytes / 4>)padded(object);
}

/* For the library's own messages that have a header and no lanes. `descriptor` lacks the lengths, and the
 * reply is _Count elements that fill whole registers. */
template <class _T, int _Count, int _N>
raw<_T, _Count> exchange(uint unit, uint descriptor, raw<uint, _N> payload)
{
    constexpr uint lengths = _N / 8 << payload_length_shift | _Count * sizeof(_T) / register_bytes
                                                                  << reply_length_shift;
    return builtin<raw<_T, _Count>>("raw.send.$r.$1.$4", 0, predicate<8>(-1), unit,
                                    (lengths | has_header) + descriptor, payload,
                                    undefined<raw<_T, _Count>>());
}

struct descriptors {
    uint extended, main;
    int is_conditional; /* sendc, which waits for the hardware's scoreboard */
};

/* The inactive lanes of the reply keep what they held. */
template <int _Lanes, class _Reply, class _Payload>
void send_whole(lane_mask<_Lanes> lanes, descriptors how, const _Reply &reply, _Payload payload)
{
    if constexpr (Object<_Reply>)
        reply._write(read_region<_Reply::_count>(
            builtin<padded_elements<_Reply>>("raw.send.$r.$1.$4", how.is_conditional,
                                             predicate<_Lanes>(lanes), how.extended, how.main, payload,
                                             padded(reply)),
            0));
    else
        builtin<void>("raw.send.noresult.$1.$4", how.is_conditional, predicate<_Lanes>(lanes), how.extended,
                      how.main, payload);
}

template <int _Lanes, class _Reply, int _First, int _Second>
void send_split(lane_mask<_Lanes> lanes, descriptors how, const _Reply &reply, raw<uint, _First> first,
                raw<uint, _Second> second)
{
    uchar unit = how.extended & unit_mask;
    if constexpr (CM_GENX < 900) {
        /* Gen8 has no split send, but a unit sees one payload either way. */
        auto whole = write_region(undefined<raw<uint, _First + _Second>>(), first, 0);
        whole = write_region(whole, second, (how.main >> payload_length_shift & 0xF) * 8);
        how.extended &= unit_mask | end_of_thread;
        how.main += _Second / 8 << payload_length_shift;
        send_whole<_Lanes>(lanes, how, reply, whole);
    } else if constexpr (Object<_Reply>) {
        reply._write(read_region<_Reply::_count>(
            builtin<padded_elements<_Reply>>("raw.sends.$r.$1.$5.$6", how.is_conditional,
                                             predicate<_Lanes>(lanes), unit, how.extended, how.main, first,
                                             second, padded(reply)),
            0));
    } else {
        builtin<void>("raw.sends.noresult.$1.$5.$6", how.is_conditional, predicate<_Lanes>(lanes), unit,
                      how.extended, how.main, first, second);
    }
}

/* `width` is a constant, but not one that can be a template's argument. Bit i of `lanes` enables lane i. */
template <int _Lanes = 32, class _Reply, class _First, class _Second>
void send(int width, uint lanes, descriptors how, const _Reply &reply, const _First &first,
          const _Second &second)
{
    if constexpr (_Lanes > 1)
        if (width < _Lanes)
            return send<_Lanes / 2>(width, lanes, how, reply, first, second);
    if constexpr (Object<_Second>)
        send_split<_Lanes>(unpack_mask<_Lanes>(lanes), how, reply, dwords(first), dwords(second));
    else
        send_whole<_Lanes>(unpack_mask<_Lanes>(lanes), how, reply, dwords(first));
}

/* For two units the back end takes a descriptor that is not constant for a read of 16 bytes (IGC,
 * G4_SendDescRaw::isOwordLoad), and would use the rest of the reply before it comes. Its optimizations end at
 * a branch, so here is one that is always taken, and folds away only for a constant. Reading the first
 * element waits for the whole reply. */
template <class _Reply, class... _Payloads>
void send_apart(int width, uint lanes, descriptors how, const _Reply &reply, const _Payloads &...payloads)
{
    if (how.main != ~0u) {
        send(width, lanes, how, reply, payloads...);
        builtin<void>("dummy.mov", short(dwords(reply)[0]));
    }
}

/* The hardware goes by the descriptor, and would overwrite or send whatever follows a smaller object. */
template <class _Reply, class _First, class _Second>
void check_and_send(int width, uint lanes, descriptors how, const _Reply &reply, const _First &first,
                    const _Second &second)
{
    static_assert(registers<_Reply> <= 31 && registers<_First> <= 15 && registers<_Second> <= 15,
                  "a message has at most 15 registers in each payload, and 31 in its reply");
    how.extended = constant(how.extended, "the extended descriptor of a message");
    how.is_conditional = constant(how.is_conditional, "the choice between send and sendc") != 0;
    int reply_length = how.main >> reply_length_shift & 0x1F, length = how.main >> payload_length_shift & 0xF;
    check(reply_length <= registers<_Reply>,
          "the descriptor asks for a reply of %d registers, but there is room for %d", reply_length,
          registers<_Reply>);
    check(length <= registers<_First>, "the descriptor sends %d registers, but the payload has %d", length,
          registers<_First>);

    uint unit = how.extended & unit_mask;
    if constexpr (Object<_Reply>)
        if (unit == data_port_0 || unit == constant_cache)
            return send_apart(width, lanes, how, reply, first, second);
    send(width, lanes, how, reply, first, second);
}

/* Outside SIMD control flow a message has 16 lanes. */
template <class... _Operands> void send_active_lanes(descriptors how, const _Operands &...operands)
{
    check_and_send(simd.width ? simd.width : 16, simd.width ? simd.active : ~0u, how, operands...);
}

} // namespace __cm::message

/* NULL may stand for the reply. */
template <__cm::Operand _Reply, __cm::Object _Payload>
void cm_send(const _Reply &reply, const _Payload &payload, uint extended_descriptor, uint descriptor,
             uint sendc)
{
    __cm::message::send_active_lanes({extended_descriptor, descriptor, int(sendc)}, reply, payload, NULL);
}

template <__cm::Operand _Reply, __cm::Object _First, __cm::Operand _Second>
void cm_sends(const _Reply &reply, const _First &first, const _Second &second, uint extended_descriptor,
              uint descriptor, uint sendc)
{
    __cm::message::send_active_lanes({extended_descriptor, descriptor, int(sendc)}, reply, first, second);
}

template <__cm::Operand _Reply, __cm::Object _First, __cm::Operand _Second, __cm::Operand _Mask = int>
void cm_raw_send(const _Reply &reply, const _First &first, const _Second &second, uint extended_descriptor,
                 uint descriptor, uchar log2_lanes, uchar unit, uchar first_length, uchar second_length,
                 uchar reply_length, uchar ends_thread = 0, uchar sendc = 0, const _Mask &mask = 1)
{
    using namespace __cm;
    using namespace __cm::message;
    constexpr int no_mask = 0x80; /* all lanes are always dispatched here, so it changes nothing */
    log2_lanes = constant(log2_lanes, "the execution size of cm_raw_send") & ~no_mask;
    check(log2_lanes <= 5,
          "cm_raw_send: the execution size must be 0 to 5, with the execution mask M1 or M1_NM");
    check(first_length <= registers<_First> && reply_length <= registers<_Reply> &&
              second_length == registers<_Second>,
          "cm_raw_send: the lengths are %d, %d and %d registers, but the payloads and the reply have %d, %d "
          "and %d",
          first_length, second_length, reply_length, registers<_First>, registers<_Second>,
          registers<_Reply>);
    int width = 1 << log2_lanes;
    check(Scalar<_Mask> || count_of<_Mask> == width, "cm_raw_send: the mask has %d elements for %d lanes",
          count_of<_Mask>, width);
    check(!simd.width || simd.width == width, "cm_raw_send has %d lanes, in SIMD control flow of width %d",
          width, simd.width);
    uint lanes = simd.width ? simd.active : ~0u;
    if constexpr (Object<_Mask>)
        lanes &= pack_mask<_Mask::_count>(nonzero<_Mask::_count>(mask));
    else if (!mask)
        lanes = 0;
    extended_descriptor = (extended_descriptor & ~unit_mask) | unit | (ends_thread ? end_of_thread : 0);
    check_and_send(width, lanes, {extended_descriptor, descriptor, sendc}, reply, first, second);
}
