/* Reading an image through the sampler, which filters it and converts its format. The result holds all lanes
 * of the first enabled channel, then those of the next. */
#pragma once

#include "channel_access.h"
#include "raw_send.h"

#define __CM_LACKS(what) __attribute__((unavailable(what " not implemented")))

/* The numbers are the sampler's message types. */
enum CM3DSampleOp {
    CM_3D_SAMPLE = 0,
    CM_3D_SAMPLE_B = 1,
    CM_3D_SAMPLE_L = 2,
    CM_3D_SAMPLE_D = 4,
    CM_3D_SAMPLE_LZ = 24,

    CM_3D_SAMPLE_C __CM_LACKS("comparing samplers are") = 3,
    CM_3D_SAMPLE_B_C __CM_LACKS("comparing samplers are") = 5,
    CM_3D_SAMPLE_L_C __CM_LACKS("comparing samplers are") = 6,
    CM_3D_SAMPLE_D_C __CM_LACKS("comparing samplers are") = 20,
    CM_3D_SAMPLE_C_LZ __CM_LACKS("comparing samplers are") = 25,
    CM_3D_LOD __CM_LACKS("asking for the level of detail is") = 9,
    CM_3D_SAMPLE_NULLMASK_ENABLE __CM_LACKS("sparse surfaces are") = 32,
};

enum CM3DLoadOp {
    CM_3D_LOAD = 7,
    CM_3D_LOAD_LZ = 26,

    CM_3D_LOAD_2DMS_W __CM_LACKS("multisampled surfaces are") = 28,
    CM_3D_LOAD_MCS __CM_LACKS("multisampled surfaces are") = 29,
    CM_3D_LOAD_NULLMASK_ENABLE __CM_LACKS("sparse surfaces are") = 32,
};

#undef __CM_LACKS

/* Only the video sampler has all four. */
enum OutputFormatControl { CM_16_FULL, CM_16_DOWN_SAMPLE, CM_8_FULL, CM_8_DOWN_SAMPLE };

namespace __cm::sampling
{

struct target {
    ushort offsets;
    uint sampler, surface;
};

/* A message with parameters for each of _N lanes. It is put together here, because the back end's intrinsics
 * crash on a constant parameter other than the first, and on more than four (IGC, genx::loadConstants and
 * CreateRawOperands). src/gen/message.h has the fields. */
template <int _Type, int _N, int _Parameters, class _T> struct lane_message {
    /* Every channel of the result starts a register, so 8 lanes of 16 bits are followed by a gap. */
    static constexpr int lanes = sizeof(_T) == 2 ? 16 : _N;
    /* sample_d has no form for 16 lanes. */
    static constexpr int width = _Type == CM_3D_SAMPLE_D ? 8 : _N, registers = width / 8;

    target to;
    raw<uint, _Parameters * _N> parameters;

    uint descriptor(uint channels) const
    {
        constexpr uint simd_mode = registers << 17, type = _Type << 12;
        uint lengths = (1 + _Parameters * registers) << message::payload_length_shift |
                       channels * registers << message::reply_length_shift;
        return (lengths | message::has_header | simd_mode | type) + (to.sampler << 8) + to.surface;
    }

    template <int _Count> raw<_T, _Count> read(int mask, raw<_T, _Count> result) const
    {
        /* Gen8 has no replies of 16 bits, so every platform asks for 32, and converts them. */
        constexpr int channels = _Count / lanes;
        using reply = raw<conditional<is_float<_T>, float, int>, channels * width>;

        raw<uint, 1> offsets_and_unwanted_channels = to.offsets | (mask ^ CM_ABGR_ENABLE) << 12;
        auto payload =
            write_region(undefined<raw<uint, 8 + _Parameters * width>>(), builtin<raw<uint, 8>>("r0.$r"), 0);
        payload = write_region(payload, offsets_and_unwanted_channels, 2);
#pragma unroll
        for (int first = 0; first < _N; first += width) {
            payload =
                write_region(payload, read_region<_Parameters * width>(parameters, first, _N, width), 8);
            reply values = builtin<reply>("raw.send.$r.$1.$4", 0, predicate<width>(-1), message::sampler,
                                          descriptor(channels), payload, undefined<reply>());
            result = write_region(result, convert<_T>(values), first, lanes, width);
        }
        return result;
    }
};

/* sample_unorm. */
struct block_message {
    static constexpr int lanes = 32;
    uint sampler, surface;
    float u, v, u_step, v_step;

    template <class _Reply> _Reply read(int mask, _Reply) const
    {
        return builtin<_Reply>("sample.unorm.$r", mask, sampler, surface, u, v, u_step, v_step);
    }
};

template <class _Message, class _X>
void receive(const _Message &message, ChannelMaskType mask, const _X &result)
{
    static_assert(sizeof(element_of<_X>) == 2 || sizeof(element_of<_X>) == 4,
                  "the sampler's result must be of float, half, or integers of 16 or 32 bits");
    check_outside_simd_block("the sampler cannot be used in SIMD control flow");
    check_channels(mask, _Message::lanes, _X::_count);
    send_channels<reading>(message, mask, result);
}

/* The first _N elements of an object, or a scalar for each lane. */
template <class _P, int _N, class _X> raw<_P, _N> parameter(const _X &operand)
{
    static_assert(count_of<_X> == 1 || count_of<_X> >= _N,
                  "a coordinate or other parameter of the sampler has fewer elements than there are lanes");
    if constexpr (count_of<_X> > _N)
        return convert<_P>(read_region<_N>(operand._read(), 0));
    else if constexpr (Fits<_X, _N>)
        return elements<_P, _N>(operand);
    else
        return 0;
}

inline target target_of(ushort offsets, SamplerIndex sampler, SurfaceIndex image)
{
    check(offsets < 0x1000, "the sampler's offsets are 3 fields of 4 bits, but %d has higher bits", offsets);
    return {offsets, sampler._index, image._index};
}

/* The parameters that a message leaves out at its end are 0. */
template <int _Type, int _N, class _X, class... _Parameters>
void run(ChannelMaskType mask, const _X &result, target to, const _Parameters &...operands)
{
    using type = conditional<_Type == CM_3D_LOAD || _Type == CM_3D_LOAD_LZ, uint, float>;
    auto all = undefined<raw<uint, sizeof...(operands) * _N>>();
    int index = 0;
    ((all = write_region(all, (raw<uint, _N>)parameter<type, _N>(operands), _N * index++)), ...);
    receive(lane_message<_Type, _N, sizeof...(operands), element_of<_X>>{to, all}, mask, result);
}

template <class... _Parameters> constexpr int lanes_for()
{
    static_assert(((count_of<_Parameters> >= 8) || ...),
                  "cm_3d_sample and cm_3d_load need a parameter that has at least 8 elements");
    return ((count_of<_Parameters> >= 16) || ...) ? 16 : 8;
}

/* On Gen8 the level comes second (Mesa, brw_fs.cpp, lower_sampler_logical_send_gen7). */
template <int _N, class _X, class _U, class _V = int, class _Level = int, class _R = int>
void load(ChannelMaskType mask, const _X &result, target to, const _U &u, const _V &v = 0,
          const _Level &level = 0, const _R &r = 0)
{
    if constexpr (CM_GENX < 900)
        run<CM_3D_LOAD, _N>(mask, result, to, u, level, v, r);
    else
        run<CM_3D_LOAD, _N>(mask, result, to, u, v, level, r);
}

template <int _N, class _X, class _U, class _V = int, class _R = int>
void load_level_0(ChannelMaskType mask, const _X &result, target to, const _U &u, const _V &v = 0,
                  const _R &r = 0)
{
    if constexpr (CM_GENX < 900)
        load<_N>(mask, result, to, u, v, 0, r);
    else
        run<CM_3D_LOAD_LZ, _N>(mask, result, to, u, v, r);
}

} // namespace __cm::sampling

template <class = void, int = 0, __cm::Object _X, __cm::Operand _U, __cm::Operand _V = int,
          __cm::Operand _R = int>
void sample16(const _X &result, ChannelMaskType mask, SurfaceIndex image, SamplerIndex sampler, const _U &u,
              const _V &v = 0, const _R &r = 0)
{
    __cm::sampling::run<CM_3D_SAMPLE, 16>(mask, result, {0, sampler._index, image._index}, u, v, r);
}

template <class = void, int = 0, __cm::Object _X, __cm::Operand _U, __cm::Operand _V = int,
          __cm::Operand _R = int>
void load16(const _X &result, ChannelMaskType mask, SurfaceIndex image, const _U &u, const _V &v = 0,
            const _R &r = 0)
{
    __cm::sampling::load_level_0<16>(mask, result, {0, 0, image._index}, u, v, r);
}

/* 4 rows of 8 evenly spaced pixels, from (u, v) on. */
template <int = 0, __cm::Object _X>
void sample32(const _X &result, ChannelMaskType mask, SurfaceIndex image, SamplerIndex sampler, float u,
              float v, float u_step, float v_step, OutputFormatControl format = CM_16_FULL)
{
    using namespace __cm;
    static_assert(__is_same(element_of<_X>, ushort), "sample32: the result must be of ushort");
    /* The back end's finalizer would ignore any other (translateVISASamplerNormInst). */
    check(constant(format, "the format of sample32") == CM_16_FULL,
          "sample32: formats other than CM_16_FULL are not implemented");
    sampling::receive(sampling::block_message{sampler._index, image._index, u, v, u_step, v_step}, mask,
                      result);
}

template <CM3DSampleOp _Type, ChannelMaskType _Mask, class = void, int = 0, __cm::Object _X,
          __cm::Operand... _Parameters>
void cm_3d_sample(const _X &result, ushort offsets, SamplerIndex sampler, SurfaceIndex image,
                  const _Parameters &...parameters)
{
    using namespace __cm::sampling;
    constexpr int lanes = lanes_for<_Parameters...>();
    constexpr int most = _Type == CM_3D_SAMPLE_D                              ? 10
                         : _Type == CM_3D_SAMPLE_B || _Type == CM_3D_SAMPLE_L ? 5
                                                                              : 4;
    static_assert(sizeof...(parameters) <= most,
                  "cm_3d_sample: there are more parameters than the operation takes");
    target to = target_of(offsets, sampler, image);
    if constexpr (_Type == CM_3D_SAMPLE_LZ && CM_GENX < 900)
        run<CM_3D_SAMPLE_L, lanes>(_Mask, result, to, 0, parameters...);
    else
        run<_Type, lanes>(_Mask, result, to, parameters...);
}

template <CM3DLoadOp _Type, ChannelMaskType _Mask, class = void, int = 0, __cm::Object _X,
          __cm::Operand... _Parameters>
void cm_3d_load(const _X &result, ushort offsets, SurfaceIndex image, const _Parameters &...parameters)
{
    using namespace __cm::sampling;
    constexpr int lanes = lanes_for<_Parameters...>();
    static_assert(sizeof...(parameters) <= (_Type == CM_3D_LOAD ? 4 : 3),
                  "cm_3d_load: there are more parameters than the operation takes");
    target to = target_of(offsets, 0, image);
    if constexpr (_Type == CM_3D_LOAD)
        load<lanes>(_Mask, result, to, parameters...);
    else
        load_level_0<lanes>(_Mask, result, to, parameters...);
}
