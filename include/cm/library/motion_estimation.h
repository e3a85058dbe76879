/* The messages of video motion estimation (VME), in the form that they have from Gen8 on. Each begins with
 * four registers that all have in common, the "universal" input. src/gen/vme_message.h has the layouts, and
 * motion_estimation_fields.h the names by which kernels know them. */
#pragma once

#include "raw_send.h"
#include "scattered_access.h"

enum VMEStreamMode { VME_STREAM_DISABLE, VME_STREAM_OUT, VME_STREAM_IN, VME_STREAM_IN_OUT };
enum VMESearchCtrl {
    VME_SEARCH_SINGLE_REF_SINGLE_REC_SINGLE_START = 0,
    VME_SEARCH_SINGLE_REF_SINGLE_REC_DUAL_START = 1,
    VME_SEARCH_SINGLE_REF_DUAL_REC = 3,
    VME_SEARCH_DUAL_REF_DUAL_REC = 7,
};

namespace __cm::vme
{

using message::register_bytes;

enum unit { search_unit = 0x8, refinement_unit = 0xD };
enum type { skip_and_intra = 1, integer_search = 2, refinement = 3 };
constexpr int universal_registers = 4, reply_registers = 7, path_registers = 2, record_registers = 2;

template <class _X> constexpr int bytes_of = count_of<_X> * sizeof(element_of<_X>);
template <class _X> constexpr int registers_of = bytes_of<_X> / register_bytes;

/* The universal input and then the message's own, as bytes. */
template <class _Universal, class _Own> auto payload_of(const _Universal &universal, const _Own &own)
{
    static_assert(bytes_of<_Universal> == universal_registers * register_bytes,
                  "the universal input of a VME function must be a matrix<uchar, 4, 32>");
    auto payload = undefined<raw<uchar, bytes_of<_Universal> + bytes_of<_Own>>>();
    payload = write_region(payload, bit_cast<uchar>(universal._read()), 0);
    return write_region(payload, bit_cast<uchar>(own._read()), bytes_of<_Universal>);
}

/* The finalizer takes the lengths from the operands' types, so each pair of them has its branch, and all but
 * one fold away. A result that is larger than the reply keeps its further rows. */
template <int _Sent, int _Received, int _N, class _Result>
void send(unit to, uint kind, SurfaceIndex pictures, raw<uchar, _N> payload, const _Result &result, int sent,
          int received)
{
    if constexpr (_Sent * register_bytes <= _N && _Received <= registers_of<_Result>) {
        if (sent > _Sent)
            return send<_Sent + record_registers, _Received>(to, kind, pictures, payload, result, sent,
                                                             received);
        if (received > _Received)
            return send<_Sent, _Received + record_registers>(to, kind, pictures, payload, result, sent,
                                                             received);
        check_outside_simd_block("motion estimation cannot be used in SIMD control flow");
        auto reply = message::exchange<uint, _Received * 8>(
            to, kind + pictures._index, bit_cast<uint>(read_region<_Sent * register_bytes>(payload, 0)));
        result._write(write_region(result._read(), bit_cast<element_of<_Result>>(reply), 0));
    }
}

constexpr uint kind_of(type message, VMEStreamMode streams = VME_STREAM_DISABLE)
{
    return message << 13 | streams << 15;
}

template <int _N, class _Result>
void send_check(type message, SurfaceIndex pictures, raw<uchar, _N> payload, const _Result &result)
{
    constexpr int sent = 2 * universal_registers;
    static_assert(_N == sent * register_bytes,
                  "the second input of run_vme_sic and run_vme_fbr must be a matrix<uchar, 4, 32>");
    static_assert(registers_of<_Result> >= reply_registers,
                  "the output of run_vme_sic and run_vme_fbr must be a matrix<uchar, 7, 32>");
    send<sent, reply_registers>(refinement_unit, kind_of(message), pictures, payload, result, sent,
                                reply_registers);
}

} // namespace __cm::vme

/* Integer motion estimation. The windows' corners are in pixels from the macroblock. */
template <__cm::Object _Universal, __cm::Object _Own, __cm::Operand _Window0, __cm::Operand _Window1,
          __cm::Operand _Centres, __cm::Object _Result>
void run_vme_ime(const _Universal &universal_input, const _Own &ime_input, VMEStreamMode streams,
                 VMESearchCtrl control, SurfaceIndex pictures, const _Window0 &window0,
                 const _Window1 &window1, const _Centres &cost_centres, const _Result &output)
{
    using namespace __cm;
    using namespace __cm::vme;
    constant(streams, "the stream mode of run_vme_ime");
    constant(control, "the search control of run_vme_ime");
    int records = control == VME_SEARCH_DUAL_REF_DUAL_REC ? 2 : 1;
    int own = path_registers + (streams & VME_STREAM_IN ? records * record_registers : 0);
    int received = reply_registers + (streams & VME_STREAM_OUT ? records * record_registers : 0);
    check(own <= registers_of<_Own>, "run_vme_ime: this mode takes %d rows of IME input, and there are %d",
          own, registers_of<_Own>);
    check(received <= registers_of<_Result>,
          "run_vme_ime: this mode gives %d rows of output, and there is room for %d", received,
          registers_of<_Result>);

    constexpr int control_byte = 13, control_mask = 7, centres_byte = 3 * register_bytes;
    auto payload = payload_of(universal_input, ime_input);
    payload = write_region(payload, bit_cast<uchar>(elements<short, 2>(window0)), 0);
    payload = write_region(payload, bit_cast<uchar>(elements<short, 2>(window1)), 4);
    payload =
        write_region(payload, (read_region<1>(payload, control_byte) & uchar(~control_mask)) | uchar(control),
                     control_byte);
    payload = write_region(payload, bit_cast<uchar>(elements<ushort, 16>(cost_centres)), centres_byte);
    send<universal_registers + path_registers, reply_registers>(search_unit, kind_of(integer_search, streams),
                                                                pictures, payload, output,
                                                                universal_registers + own, received);
}

/* Skip and intra check. */
template <__cm::Object _Universal, __cm::Object _Own, __cm::Object _Result>
void run_vme_sic(const _Universal &universal_input, const _Own &sic_input, SurfaceIndex pictures,
                 const _Result &output)
{
    using namespace __cm::vme;
    send_check(skip_and_intra, pictures, payload_of(universal_input, sic_input), output);
}

/* Fractional and bidirectional refinement. */
template <__cm::Object _Universal, __cm::Object _Own, __cm::Object _Result>
void run_vme_fbr(const _Universal &universal_input, const _Own &fbr_input, SurfaceIndex pictures,
                 uchar major_shape, uchar minor_shapes, uchar directions, const _Result &output)
{
    using namespace __cm;
    using namespace __cm::vme;
    constexpr int shape_byte = 2 * register_bytes + 20;
    auto payload = payload_of(universal_input, fbr_input);
    payload = write_region(payload, (raw<uchar, 1>)major_shape, shape_byte);
    payload = write_region(payload, (raw<uchar, 1>)minor_shapes, shape_byte + 1);
    payload = write_region(payload, (raw<uchar, 1>)directions, shape_byte + 2);
    send_check(refinement, pictures, payload, output);
}
