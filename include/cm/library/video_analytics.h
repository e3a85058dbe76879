/* The other functions of sample_8x8, which Gen8 and Gen9 have: convolution, minima and maxima, erosion and
 * dilation. Those whose names end in _hdc write their block to a surface, in place of a reply.
 * src/gen/analytics_message.h has the fields. */
#pragma once

#include "video_scaler.h"

/* The numbers are the hardware's. */
enum CONVExecMode { CM_CONV_16x4 = 0, CM_CONV_16x1 = 2, CM_CONV_1x1 = 3 };
enum MMFExecMode { CM_MMF_16x4 = 0, CM_MMF_16x1 = 2, CM_MMF_1x1 = 3 };
enum MMFEnableMode { CM_MINMAX_ENABLE, CM_MAX_ENABLE, CM_MIN_ENABLE };
enum EDExecMode { CM_ED_64x4, CM_ED_32x4, CM_ED_64x1, CM_ED_32x1 };
enum CM_FORMAT_SIZE { CM_HDC_FORMAT_16S, CM_HDC_FORMAT_8U };

namespace __cm::video
{

enum function {
    convolve = 1,
    min_max,
    min_max_filter,
    erode,
    dilate,
    centroid = 7,
    convolve_down,
    convolve_across,
    convolve_pixels
};

struct analysis : request {
    analysis(function what, int shape, int mode, SurfaceIndex picture, SamplerIndex sampler, float u, float v,
             OutputFormatControl format = CM_16_FULL)
        : request(picture, sampler, CM_G_ENABLE, format, u, v), format(format)
    {
        check(CM_GENX < 1100, "only Gen8 and Gen9 have the video analytics functions");
        set_parameter(7, uint(what) << 28 | constant(shape, "the mode of an analytics function") << 25 |
                             mode << 23);
    }

    /* Further registers follow the parameters. */
    template <class _Offsets> raw<uint, 32> with_offsets(const _Offsets &offsets) const
    {
        auto both = write_region(undefined<raw<uint, 32>>(), payload, 0);
        return write_region(both, bit_cast<uint>(elements<short, 32>(offsets)), 16);
    }

    template <class _Result> void reply(int bytes, const _Result &result) const
    {
        check_room(bytes, result);
        receive(descriptor, payload, bytes, result);
    }

    analysis &aim_at(CM_FORMAT_SIZE size, SurfaceIndex target, ushort x, ushort y)
    {
        constexpr uint unsigned_bytes = 5, signed_words = 6;
        check(CM_GENX >= 900, "the analytics functions that write to a surface need Gen9");
        set(2, (CM_G_ENABLE ^ CM_ABGR_ENABLE) << 12 | format << 18 | target._index << 24);
        set(4, x | uint(y) << 16);
        set(5, size == CM_HDC_FORMAT_8U ? unsigned_bytes : signed_words);
        return *this;
    }

    template <int _N> void store(raw<uint, _N> whole) const
    {
        uint length = _N / 8 << message::payload_length_shift;
        builtin<void>("raw.send.noresult.$1.$4", 0, predicate<8>(-1), message::sampler,
                      (length | message::has_header) + descriptor, whole);
    }
    void store() const
    {
        store(payload);
    }

    OutputFormatControl format;
};

constexpr int pixels_of(int shape)
{
    return shape == CM_CONV_16x4 ? 64 : shape == CM_CONV_16x1 ? 16 : 1;
}

inline function along(bool is_horizontal)
{
    check(CM_GENX >= 900, "convolution in one dimension needs Gen9");
    return is_horizontal ? convolve_across : convolve_down;
}

template <class _X>
void morph(function what, const _X &result, SurfaceIndex picture, SamplerIndex stencil, float u, float v,
           EDExecMode shape)
{
    int bytes = shape == CM_ED_32x1 ? 4 : shape == CM_ED_64x1 ? 8 : 32;
    analysis(what, shape, 0, picture, stencil, u, v).reply(bytes, result);
}

} // namespace __cm::video

template <int = 0, __cm::Object _X>
void cm_va_2d_convolve(const _X &result, SurfaceIndex picture, SamplerIndex convolver, float u, float v,
                       CONVExecMode shape = CM_CONV_16x4, bool big_kernel = false)
{
    using namespace __cm::video;
    __cm::check(shape != CM_CONV_1x1, "cm_va_2d_convolve has the modes CM_CONV_16x4 and CM_CONV_16x1");
    analysis(convolve, shape, CM_GENX >= 900 && big_kernel, picture, convolver, u, v)
        .reply(2 * pixels_of(shape), result);
}

template <int = 0, __cm::Object _X>
void cm_va_1d_convolution(const _X &result, SurfaceIndex picture, SamplerIndex convolver, bool is_horizontal,
                          float u, float v, CONVExecMode shape = CM_CONV_16x4)
{
    using namespace __cm::video;
    __cm::check(shape != CM_CONV_1x1, "cm_va_1d_convolution has the modes CM_CONV_16x4 and CM_CONV_16x1");
    analysis(along(is_horizontal), shape, 0, picture, convolver, u, v).reply(2 * pixels_of(shape), result);
}

/* `offsets` has an x and a y for each of 16 pixels, from (u, v). */
template <int = 0, __cm::Object _X, __cm::Operand _Offsets = short>
void cm_va_1pixel_convolve(const _X &result, SurfaceIndex picture, SamplerIndex convolver, float u, float v,
                           CONVExecMode shape = CM_CONV_1x1, const _Offsets &offsets = 0)
{
    using namespace __cm::video;
    __cm::check(CM_GENX >= 900, "cm_va_1pixel_convolve needs Gen9");
    __cm::check(shape != CM_CONV_16x4, "cm_va_1pixel_convolve has the modes CM_CONV_16x1 and CM_CONV_1x1");
    analysis work(convolve_pixels, shape, 0, picture, convolver, u, v);
    if (shape == CM_CONV_1x1)
        return work.reply(2, result);
    check_room(32, result);
    receive(work.descriptor, work.with_offsets(offsets), 32, result);
}

template <class = void, int = 0, int = 0, __cm::Object _X>
void cm_va_min_max_filter(const _X &result, SurfaceIndex picture, SamplerIndex stencil, float u, float v,
                          OutputFormatControl format = CM_16_FULL, MMFExecMode shape = CM_MMF_16x4,
                          MMFEnableMode wanted = CM_MINMAX_ENABLE)
{
    using namespace __cm::video;
    __cm::check(__cm::constant(format, "the format of cm_va_min_max_filter") % 2 == 0,
                "cm_va_min_max_filter has the formats CM_16_FULL and CM_8_FULL");
    int bytes = shape == CM_MMF_1x1 ? 4 : pixels_of(shape) * (format == CM_8_FULL ? 2 : 4);
    analysis(min_max_filter, shape, wanted, picture, stencil, u, v, format).reply(bytes, result);
}

template <class = void, int = 0, __cm::Object _X>
void cm_va_min_max(const _X &result, SurfaceIndex picture, float u, float v,
                   MMFEnableMode wanted = CM_MINMAX_ENABLE)
{
    using namespace __cm::video;
    analysis(min_max, CM_MMF_16x1, wanted, picture, 0, u, v).reply(2 * sizeof(__cm::element_of<_X>), result);
}

template <int = 0, __cm::Object _X>
void cm_va_erode(const _X &result, SurfaceIndex picture, SamplerIndex stencil, float u, float v,
                 EDExecMode shape = CM_ED_64x4)
{
    __cm::video::morph(__cm::video::erode, result, picture, stencil, u, v, shape);
}

template <int = 0, __cm::Object _X>
void cm_va_dilate(const _X &result, SurfaceIndex picture, SamplerIndex stencil, float u, float v,
                  EDExecMode shape = CM_ED_64x4)
{
    __cm::video::morph(__cm::video::dilate, result, picture, stencil, u, v, shape);
}

/* 0 rows mean 8. */
template <__cm::Object _X>
void cm_va_centroid(const _X &result, SurfaceIndex picture, float u, float v, uchar rows = 0)
{
    using namespace __cm::video;
    analysis work(centroid, CM_CONV_16x1, 0, picture, 0, u, v);
    work.set_parameter(0, rows % 8);
    work.reply(128, result);
}

/* In the following, x counts bytes. */

inline void cm_va_2d_convolve_hdc(SurfaceIndex picture, SamplerIndex convolver, float u, float v,
                                  bool big_kernel, CM_FORMAT_SIZE size, SurfaceIndex target, ushort x,
                                  ushort y)
{
    using namespace __cm::video;
    analysis(convolve, CM_CONV_16x4, big_kernel, picture, convolver, u, v).aim_at(size, target, x, y).store();
}

inline void cm_va_1d_convolution_hdc(SurfaceIndex picture, SamplerIndex convolver, bool is_horizontal,
                                     float u, float v, CM_FORMAT_SIZE size, SurfaceIndex target, ushort x,
                                     ushort y)
{
    using namespace __cm::video;
    analysis(along(is_horizontal), CM_CONV_16x4, 0, picture, convolver, u, v)
        .aim_at(size, target, x, y)
        .store();
}

template <__cm::Object _Offsets>
void cm_va_1pixel_convolve_hdc(SurfaceIndex picture, SamplerIndex convolver, float u, float v,
                               const _Offsets &offsets, CM_FORMAT_SIZE size, SurfaceIndex target, ushort x,
                               ushort y)
{
    using namespace __cm::video;
    analysis work(convolve_pixels, CM_CONV_16x1, 0, picture, convolver, u, v);
    work.aim_at(size, target, x, y);
    work.store(work.with_offsets(offsets));
}

inline void cm_va_min_max_filter_hdc(SurfaceIndex picture, SamplerIndex stencil, float u, float v,
                                     MMFEnableMode wanted, CM_FORMAT_SIZE size, SurfaceIndex target, ushort x,
                                     ushort y)
{
    using namespace __cm::video;
    __cm::check(wanted != CM_MINMAX_ENABLE, "cm_va_min_max_filter_hdc writes either minima or maxima");
    analysis(min_max_filter, CM_MMF_16x4, wanted, picture, stencil, u, v,
             size == CM_HDC_FORMAT_8U ? CM_8_FULL : CM_16_FULL)
        .aim_at(size, target, x, y)
        .store();
}

inline void cm_va_erode_hdc(SurfaceIndex picture, SamplerIndex stencil, float u, float v, SurfaceIndex target,
                            ushort x, ushort y)
{
    using namespace __cm::video;
    analysis(erode, CM_ED_64x4, 0, picture, stencil, u, v).aim_at(CM_HDC_FORMAT_8U, target, x, y).store();
}

inline void cm_va_dilate_hdc(SurfaceIndex picture, SamplerIndex stencil, float u, float v,
                             SurfaceIndex target, ushort x, ushort y)
{
    using namespace __cm::video;
    analysis(dilate, CM_ED_64x4, 0, picture, stencil, u, v).aim_at(CM_HDC_FORMAT_8U, target, x, y).store();
}
