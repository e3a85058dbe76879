/* The sampler's message sample_8x8, and its first function: the adaptive video scaler (AVS).
 * src/gen/message.h has the fields. The back end's intrinsic would fix the reply's size without regard to the
 * format. */
#pragma once

#include "sampler.h"

enum AVSExecMode { CM_AVS_16x4, CM_AVS_8x4, CM_AVS_16x8, CM_AVS_4x4 };

namespace __cm::video
{

constexpr uint sample_8x8 = 3 << 17 | 0xB << 12;

/* The header, and the register of parameters that follows it. */
struct request {
    uint descriptor;
    raw<uint, 16> payload;

    request(SurfaceIndex picture, SamplerIndex sampler, int channels, OutputFormatControl format, float u,
            float v)
        : descriptor(sample_8x8 + (sampler._index << 8) + picture._index),
          payload(write_region((raw<uint, 16>)0, builtin<raw<uint, 8>>("r0.$r"), 0))
    {
        check_outside_simd_block("the video sampler cannot be used in SIMD control flow");
        set(2, (channels ^ CM_ABGR_ENABLE) << 12 | format << 18);
        set_parameter(2, u);
        set_parameter(3, v);
    }

    void set(int dword, uint value)
    {
        payload = write_region(payload, (raw<uint, 1>)value, dword);
    }
    template <class _T> void set_parameter(int dword, _T value)
    {
        set(8 + dword, __builtin_bit_cast(uint, value));
    }
};

/* `bytes` is a constant but no template argument, so each number of registers has its branch, and all but one
 * fold away. A result that is larger than the reply keeps its further elements. */
template <int _Registers = 1, int _N, class _Result>
void receive(uint descriptor, raw<uint, _N> payload, int bytes, const _Result &result)
{
    using type = element_of<_Result>;
    constexpr int count = _Registers * message::register_bytes / sizeof(type);
    if constexpr (count < _Result::_count && _Registers < 31)
        if (bytes > _Registers * message::register_bytes)
            return receive<_Registers + 1>(descriptor, payload, bytes, result);
    auto reply = message::exchange<type, count>(message::sampler, descriptor, payload);
    if constexpr (count > _Result::_count)
        result._write(read_region<_Result::_count>(reply, 0));
    else
        result._write(write_region(result._read(), reply, 0));
}

template <class _Result> void check_room(int bytes, const _Result &)
{
    constexpr int room = _Result::_count * sizeof(element_of<_Result>);
    check(bytes <= room, "in this mode the video sampler gives %d bytes, and the result has %d", bytes, room);
}

} // namespace __cm::video

/* A block of pixels from (u, v) on. The block lies 4 * `block_number` rows below that. */
template <class = void, int = 0, __cm::Object _X>
void cm_avs_sampler(const _X &result, ChannelMaskType mask, SurfaceIndex picture, SamplerIndex sampler,
                    float u, float v, float u_step, float v_step, float u_curve, int group = -1,
                    short block_number = -1, OutputFormatControl format = CM_16_FULL, float v_curve = 0,
                    AVSExecMode shape = CM_AVS_16x4, bool no_sharpening = false)
{
    using namespace __cm;
    using namespace __cm::video;
    constant(mask, "the channel mask");
    constant(format, "the format of cm_avs_sampler");
    constant(shape, "the mode of cm_avs_sampler");
    check(mask >= CM_R_ENABLE && mask <= CM_ABGR_ENABLE, "%d is not a channel mask", mask);
    bool is_subsampled = format == CM_16_DOWN_SAMPLE || format == CM_8_DOWN_SAMPLE;
    int pixels = shape == CM_AVS_16x8 ? 128 : shape == CM_AVS_16x4 ? 64 : shape == CM_AVS_8x4 ? 32 : 16;
    int halves =
        2 * channel_count(mask) - (is_subsampled ? channel_count(ChannelMaskType(mask & CM_BR_ENABLE)) : 0);
    int bytes = pixels * halves / 2 * (format < CM_8_FULL ? 2 : 1);
    check(CM_GENX >= 900 || pixels >= 64, "CM_AVS_8x4 and CM_AVS_4x4 need Gen9 or later");
    check(bytes < 32 * message::register_bytes,
          "a reply has at most 31 registers, too few for 16x8 pixels of 4 words");
    check_room(bytes, result);

    constexpr uint group_mask = (1 << 23) - 1;
    request scale(picture, sampler, mask, format, u, v);
    scale.set_parameter(0, v_curve);
    scale.set_parameter(1, block_number < 0 ? 0 : int(block_number));
    scale.set_parameter(4, u_step);
    scale.set_parameter(5, v_step);
    scale.set_parameter(6, u_curve);
    scale.set_parameter(7, (group & group_mask) | shape << 25 | no_sharpening << 27);
    receive(scale.descriptor, scale.payload, bytes, result);
}
