/* CmSampler8x8, and the conversion of Intel's descriptions of one to the C API's parameters. */
#ifndef CM_CXX_SAMPLER8X8_H
#define CM_CXX_SAMPLER8X8_H

#include "media_types.h"
#include "surface.h"

class CmSampler8x8 : public CmSampler
{
};

namespace cm_cxx
{

/* Rounds towards zero, as Intel's runtime does. Programs leave the rows that they do not need unset. */
inline int to_fixed(float value, int one, int limit)
{
    float scaled = value * static_cast<float>(one);
    if (scaled >= static_cast<float>(limit))
        return limit - 1;
    return scaled > static_cast<float>(-limit) ? static_cast<int>(scaled) : -limit;
}

/* A row of coefficients is a struct of floats. */
template <class Row> inline float coefficient(const Row &row, size_t index)
{
    float value;
    memcpy(&value, reinterpret_cast<const char *>(&row) + index * sizeof value, sizeof value);
    return value;
}

class scaler_description
{
public:
    /* A value that is too large for the hardware loses its high bits, as in Intel's runtime. */
    explicit scaler_description(const CM_AVS_STATE_MSG &avs) : params(sized<cm_scaler_params>())
    {
        const CM_AVS_NONPIPLINED_STATE &tables = *avs.AvsState;
        set_taps(tables.Tbl0X, tables.Tbl0Y, tables.Tbl1X, tables.Tbl1Y);
        params.tap_mode = params.blends_chroma = avs.EightTapAFEnable;
        params.shuffle = avs.ShuffleOutputWriteback && !avs.HDCDirectWriteEnable;
        params.linear_share = static_cast<uint8_t>(255 - tables.DefaultSharpLvl);
        params.adapts_x = !tables.BypassXAF;
        params.adapts_y = !tables.BypassYAF;
        if (params.adapts_x && params.adapts_y)
            set_adaptation(tables.maxDerivative4Pixels, tables.maxDerivative8Pixels,
                           tables.transitionArea4Pixels, tables.transitionArea8Pixels);
        else
            set_adaptation(7, 20, 4, 5); /* media-driver's MEDIASTATE_AVS_* */
        set_edges(avs.GainFactor, avs.WeakEdgeThr, avs.StrongEdgeThr);
        set_weights(avs.NonEdgeWght, avs.RegularWght, avs.StrongEdgeWght);
        params.ring_3_cross = avs.wR3cCoefficient & 31;
        params.ring_3_corner = avs.wR3xCoefficient & 31;
        params.ring_5_cross = avs.wR5cCoefficient & 31;
        params.ring_5_between = avs.wR5cxCoefficient & 31;
        params.ring_5_corner = avs.wR5xCoefficient & 31;
        params.noise_estimate = avs.GlobalNoiseEstm;
    }

    explicit scaler_description(const CM_AVS_STATE_MSG_EX &avs) : params(sized<cm_scaler_params>())
    {
        set_taps(avs.table0_x, avs.table0_y, avs.table1_x, avs.table1_y);
        params.tap_mode =
            static_cast<uint8_t>(2 * avs.enable_uv_8_tap_filter + avs.enable_8_tap_adaptive_filter);
        params.blends_chroma = avs.enable_all_channel_adaptive_filter;
        params.luma_from_rgb = avs.enable_rgb_adaptive_filter;
        params.shuffle = avs.writeback_format;
        params.linear_share = static_cast<uint8_t>(255 - avs.default_sharpness_level);
        params.adapts_x = avs.enable_x_adaptive_filter;
        params.adapts_y = avs.enable_y_adaptive_filter;
        set_adaptation(avs.max_derivative_4_pixels, avs.max_derivative_8_pixels, avs.transition_area_4_pixels,
                       avs.transition_area_8_pixels);
        set_edges(avs.enable_ief ? avs.gain_factor : 0, avs.weak_edge_threshold, avs.strong_edge_threshold);
        set_weights(avs.non_edge_weight, avs.regular_edge_weight, avs.strong_edge_weight);
        params.ring_3_cross = ring_weight(avs.r3c_coefficient);
        params.ring_3_corner = ring_weight(avs.r3x_coefficient);
        params.ring_5_cross = ring_weight(avs.r5c_coefficient);
        params.ring_5_between = ring_weight(avs.r5cx_coefficient);
        params.ring_5_corner = ring_weight(avs.r5x_coefficient);
        params.noise_estimate = avs.global_noise_estimation;
    }

    cm_status create(cm_device *device, cm_sampler **sampler)
    {
        cm_device_info info = sized<cm_device_info>();
        if (cm_status failure = cm_device_get_info(device, &info))
            return failure;
        params.shuffle = params.shuffle && info.generation > 8; /* Intel's runtime drops it on Gen8 too */
        params.phases = phases;
        return cm_sampler_create_scaler(device, &params, sampler);
    }

private:
    typedef const CM_AVS_COEFF_TABLE *table;

    static int8_t tap(const CM_AVS_COEFF_TABLE &row, size_t index)
    {
        return static_cast<int8_t>(to_fixed(coefficient(row, index), 64, 128));
    }

    static uint8_t ring_weight(float weight)
    {
        return static_cast<uint8_t>(to_fixed(weight, 32, 32) & 31);
    }

    void set_taps(table luma_x, table luma_y, table chroma_x, table chroma_y)
    {
        for (size_t phase = 0; phase < CM_SCALER_PHASES; phase++) {
            for (size_t i = 0; i < 8; i++) {
                phases[phase].luma_x[i] = tap(luma_x[phase], i);
                phases[phase].luma_y[i] = tap(luma_y[phase], i);
            }
            for (size_t i = 0; i < 4; i++) {
                phases[phase].chroma_x[i] = tap(chroma_x[phase], 2 + i);
                phases[phase].chroma_y[i] = tap(chroma_y[phase], 2 + i);
            }
        }
    }

    void set_adaptation(BYTE derivative_4, BYTE derivative_8, BYTE transition_4, BYTE transition_8)
    {
        params.max_derivative_4 = derivative_4;
        params.max_derivative_8 = derivative_8;
        params.log2_transition_4 = transition_4 & 7;
        params.log2_transition_8 = transition_8 & 7;
    }

    void set_edges(UINT gain, BYTE weak_threshold, BYTE strong_threshold)
    {
        params.gain = gain & 63;
        params.weak_edge_threshold = weak_threshold & 63;
        params.strong_edge_threshold = strong_threshold & 63;
    }

    void set_weights(BYTE no_edge, BYTE weak_edge, BYTE strong_edge)
    {
        params.no_edge_weight = no_edge & 7;
        params.weak_edge_weight = weak_edge & 7;
        params.strong_edge_weight = strong_edge & 7;
    }

    cm_scaler_params params;
    cm_scaler_phase phases[CM_SCALER_PHASES];
};

inline cm_status create_convolver(cm_device *device, const CM_CONVOLVE_STATE_MSG &state, bool one_dimensional,
                                  cm_sampler **sampler)
{
    int16_t coefficients[CM_NUM_CONVOLVE_ROWS_SKL * CM_NUM_CONVOLVE_ROWS_SKL];
    cm_convolver_params params = sized<cm_convolver_params>();
    /* A side's fifth bit is a member of its own. */
    params.width = (static_cast<uint8_t>(state.Width) & 15U) + 16U * state.isHorizontal32Mode;
    params.height = (static_cast<uint8_t>(state.Height) & 15U) + 16U * state.isVertical32Mode;
    params.shift = static_cast<uint8_t>(state.SclDwnValue) & 15U;
    params.coarse = !state.CoeffSize;
    params.one_dimensional = one_dimensional || state.nConvolveType == CM_CONVOLVE_SKL_TYPE_1D;
    params.coefficients = coefficients;
    if (params.one_dimensional) { /* it needs only one of its sides */
        params.width += !params.width;
        params.height += !params.height;
    }
    uint32_t columns = params.one_dimensional ? CM_NUM_CONVOLVE_ROWS_SKL : params.width;
    for (uint32_t i = 0; i < columns * params.height; i++)
        coefficients[i] =
            static_cast<int16_t>(to_fixed(coefficient(state.Table[i / columns], i % columns), 4096, 32768));
    return cm_sampler_create_convolver(device, &params, sampler);
}

inline cm_status create_stencil(cm_device *device, const CM_MISC_STATE_MSG &state, cm_sampler **sampler)
{
    cm_stencil_params params = sized<cm_stencil_params>();
    params.width = state.DW0.Width;
    params.height = state.DW0.Height;
    params.rows[0] = state.DW0.Row0;
    memcpy(&params.rows[1], reinterpret_cast<const char *>(&state) + sizeof state.DW0, 14 * sizeof(uint16_t));
    return cm_sampler_create_stencil(device, &params, sampler);
}

inline cm_status create_sampler8x8(cm_device *device, const CM_SAMPLER_8X8_DESCR &description,
                                   cm_sampler **sampler)
{
    /* For the functions that need no state. */
    if (description.stateType == CM_SAMPLER8X8_NONE)
        return cm_sampler_create(device, NULL, sampler);
    if (!description.avs || (description.stateType == CM_SAMPLER8X8_AVS && !description.avs->AvsState))
        return cm_set_error(CM_INVALID_ARG_VALUE, "the Sampler8x8's state is NULL");
    switch (description.stateType) {
    case CM_SAMPLER8X8_AVS: return scaler_description(*description.avs).create(device, sampler);
    case CM_SAMPLER8X8_AVS_EX: return scaler_description(*description.avs_ex).create(device, sampler);
    case CM_SAMPLER8X8_CONV: return create_convolver(device, *description.conv, false, sampler);
    case CM_SAMPLER8X8_CONV1DH:
    case CM_SAMPLER8X8_CONV1DV: return create_convolver(device, *description.conv, true, sampler);
    case CM_SAMPLER8X8_MISC: return create_stencil(device, *description.misc, sampler);
    default: return cm_set_error(CM_INVALID_ARG_VALUE, "there is no such kind of Sampler8x8");
    }
}

} // namespace cm_cxx

#endif
