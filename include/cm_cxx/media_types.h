/* Intel's types and constants for SVM and stateless buffers, VME and Sampler8x8. */
#ifndef CM_CXX_MEDIA_TYPES_H
#define CM_CXX_MEDIA_TYPES_H

#include "os.h"

#define CM_SVM_ACCESS_FLAG_DEFAULT 0
#define CM_SVM_ACCESS_FLAG_COARSE_GRAINED 0
#define CM_SVM_ACCESS_FLAG_FINE_GRAINED 1
#define CM_SVM_ACCESS_FLAG_ATOMICS 2

#define CM_BUFFER_STATELESS_CREATE_OPTION_DEGAULT 0 /* as Intel spells it */
#define CM_BUFFER_STATELESS_CREATE_OPTION_GFX_MEM 0
#define CM_BUFFER_STATELESS_CREATE_OPTION_SYS_MEM 1

struct CM_VME_SURFACE_STATE_PARAM {
    UINT width, height;
};

/* ---- Sampler8x8 ---- */

#define CM_NUM_COEFF_ROWS 17
#define CM_NUM_COEFF_ROWS_SKL 32
#define CM_NUM_CONVOLVE_ROWS 16
#define CM_NUM_CONVOLVE_ROWS_SKL 32

typedef enum _CM_SAMPLER8x8_SURFACE_ { CM_AVS_SURFACE, CM_VA_SURFACE } CM_SAMPLER8x8_SURFACE;
typedef enum _CM_VA_FUNCTION_ { CM_VA_MINMAXFILTER, CM_VA_DILATE, CM_VA_ERODE } CM_VA_FUNCTION;

typedef enum _CM_SURFACE_ADDRESS_CONTROL_MODE_ {
    CM_SURFACE_CLAMP,
    CM_SURFACE_MIRROR
} CM_SURFACE_ADDRESS_CONTROL_MODE;

typedef enum _CM_MESSAGE_SEQUENCE_ {
    CM_MS_1x1,
    CM_MS_16x1,
    CM_MS_16x4,
    CM_MS_32x1,
    CM_MS_32x4,
    CM_MS_64x1,
    CM_MS_64x4
} CM_MESSAGE_SEQUENCE;

typedef enum _CM_MIN_MAX_FILTER_CONTROL_ {
    CM_MIN_FILTER,
    CM_MAX_FILTER,
    CM_BOTH_FILTER = 3
} CM_MIN_MAX_FILTER_CONTROL;

typedef enum _CM_CONVOLVE_SKL_TYPE {
    CM_CONVOLVE_SKL_TYPE_2D,
    CM_CONVOLVE_SKL_TYPE_1D,
    CM_CONVOLVE_SKL_TYPE_1P
} CM_CONVOLVE_SKL_TYPE;

enum CM_SAMPLER_STATE_TYPE {
    CM_SAMPLER8X8_AVS,
    CM_SAMPLER8X8_CONV,
    CM_SAMPLER8X8_MISC = 3,
    CM_SAMPLER8X8_CONV1DH,
    CM_SAMPLER8X8_CONV1DV,
    CM_SAMPLER8X8_AVS_EX,
    CM_SAMPLER8X8_NONE
};

#define CM_CXX_8_COEFFICIENTS                                                                             \
    FilterCoeff_0_0, FilterCoeff_0_1, FilterCoeff_0_2, FilterCoeff_0_3, FilterCoeff_0_4, FilterCoeff_0_5, \
        FilterCoeff_0_6, FilterCoeff_0_7

typedef struct _CM_AVS_COEFF_TABLE {
    float CM_CXX_8_COEFFICIENTS;
} CM_AVS_COEFF_TABLE;

typedef struct _CM_AVS_INTERNEL_COEFF_TABLE {
    BYTE CM_CXX_8_COEFFICIENTS;
} CM_AVS_INTERNEL_COEFF_TABLE;

typedef struct _CM_CONVOLVE_COEFF_TABLE {
    float CM_CXX_8_COEFFICIENTS, FilterCoeff_0_8, FilterCoeff_0_9, FilterCoeff_0_10, FilterCoeff_0_11,
        FilterCoeff_0_12, FilterCoeff_0_13, FilterCoeff_0_14, FilterCoeff_0_15, FilterCoeff_0_16,
        FilterCoeff_0_17, FilterCoeff_0_18, FilterCoeff_0_19, FilterCoeff_0_20, FilterCoeff_0_21,
        FilterCoeff_0_22, FilterCoeff_0_23, FilterCoeff_0_24, FilterCoeff_0_25, FilterCoeff_0_26,
        FilterCoeff_0_27, FilterCoeff_0_28, FilterCoeff_0_29, FilterCoeff_0_30, FilterCoeff_0_31;
} CM_CONVOLVE_COEFF_TABLE;

#undef CM_CXX_8_COEFFICIENTS

namespace cm_cxx
{
template <class Row> struct scaler_state {
    bool BypassXAF, BypassYAF;
    BYTE DefaultSharpLvl, maxDerivative4Pixels, maxDerivative8Pixels, transitionArea4Pixels,
        transitionArea8Pixels;
    Row Tbl0X[CM_NUM_COEFF_ROWS_SKL], Tbl0Y[CM_NUM_COEFF_ROWS_SKL];
    Row Tbl1X[CM_NUM_COEFF_ROWS_SKL], Tbl1Y[CM_NUM_COEFF_ROWS_SKL];
    bool bEnableRGBAdaptive, bAdaptiveFilterAllChannels;
};
} // namespace cm_cxx

typedef cm_cxx::scaler_state<CM_AVS_COEFF_TABLE> CM_AVS_NONPIPLINED_STATE;
typedef cm_cxx::scaler_state<CM_AVS_INTERNEL_COEFF_TABLE> CM_AVS_INTERNEL_NONPIPLINED_STATE;

typedef struct _CM_AVS_STATE_MSG {
    bool AVSTYPE, EightTapAFEnable, BypassIEF, ShuffleOutputWriteback, HDCDirectWriteEnable;
    WORD GainFactor;
    BYTE GlobalNoiseEstm, StrongEdgeThr, WeakEdgeThr, StrongEdgeWght, RegularWght, NonEdgeWght;
    WORD wR3xCoefficient, wR3cCoefficient, wR5xCoefficient, wR5cxCoefficient, wR5cCoefficient, stateID;
    CM_AVS_NONPIPLINED_STATE *AvsState;
} CM_AVS_STATE_MSG;

struct CM_AVS_STATE_MSG_EX {
    bool enable_all_channel_adaptive_filter, enable_rgb_adaptive_filter, enable_8_tap_adaptive_filter,
        enable_uv_8_tap_filter, writeback_format, writeback_mode;
    BYTE state_selection;
    bool enable_ief, ief_type, enable_ief_smooth;
    float r3c_coefficient, r3x_coefficient, r5c_coefficient, r5cx_coefficient, r5x_coefficient;
    BYTE strong_edge_threshold, strong_edge_weight, weak_edge_threshold, regular_edge_weight, non_edge_weight;
    bool enable_chroma_key;
    BYTE chroma_key_index;
    bool enable_skin_tone, enable_vy_skin_tone_detection, skin_detail_factor;
    BYTE skin_types_margin, skin_types_threshold, gain_factor, global_noise_estimation;
    bool mr_boost;
    BYTE mr_smooth_threshold, mr_threshold;
    bool steepness_boost;
    BYTE steepness_threshold;
    bool texture_coordinate_mode;
    BYTE max_hue, max_saturation;
    int angles;
    BYTE diamond_margin;
    char diamond_du, diamond_dv;
    float diamond_alpha;
    BYTE diamond_threshold, rectangle_margin, rectangle_midpoint[2];
    float vy_inverse_margin[2];
    BYTE piecewise_linear_y_points[4];
    float piecewise_linear_y_slopes[2];
    BYTE piecewise_linear_points_lower[4], piecewise_linear_points_upper[4];
    float piecewise_linear_slopes_lower[4], piecewise_linear_slopes_upper[4];
    BYTE piecewise_linear_biases_lower[4], piecewise_linear_biases_upper[4], default_sharpness_level;
    bool enable_x_adaptive_filter, enable_y_adaptive_filter;
    BYTE max_derivative_4_pixels, max_derivative_8_pixels, transition_area_4_pixels, transition_area_8_pixels;
    CM_AVS_COEFF_TABLE table0_x[CM_NUM_COEFF_ROWS_SKL], table0_y[CM_NUM_COEFF_ROWS_SKL];
    CM_AVS_COEFF_TABLE table1_x[CM_NUM_COEFF_ROWS_SKL], table1_y[CM_NUM_COEFF_ROWS_SKL];

    CM_AVS_STATE_MSG_EX()
    {
        set_defaults();
    }

    /* The values that Intel's constructor gives. */
    void set_defaults()
    {
        memset(static_cast<void *>(this), 0, sizeof *this);
        writeback_format = writeback_mode = texture_coordinate_mode = true;
        set_scaler_defaults();
        set_enhancement_defaults();
        set_skin_tone_defaults();
    }

private:
    template <class Value> static void set_four(Value *values, Value a, Value b, Value c, Value d)
    {
        values[0] = a;
        values[1] = b;
        values[2] = c;
        values[3] = d;
    }

    void set_scaler_defaults()
    {
        const float tap = 1.0F / 8;
        const CM_AVS_COEFF_TABLE box = {tap, tap, tap, tap, tap, tap, tap, tap};
        for (int phase = 0; phase < CM_NUM_COEFF_ROWS_SKL; phase++)
            table0_x[phase] = table0_y[phase] = table1_x[phase] = table1_y[phase] = box;
        enable_x_adaptive_filter = enable_y_adaptive_filter = true;
        default_sharpness_level = 255;
        max_derivative_8_pixels = 20;
        transition_area_4_pixels = 3;
        transition_area_8_pixels = 5;
    }

    void set_enhancement_defaults()
    {
        r3c_coefficient = 15.0F / 32;
        r3x_coefficient = 6.0F / 32;
        r5c_coefficient = 3.0F / 32;
        r5cx_coefficient = 8.0F / 32;
        r5x_coefficient = 9.0F / 32;
        strong_edge_threshold = 8;
        strong_edge_weight = 6;
        weak_edge_threshold = 1;
        regular_edge_weight = 3;
        non_edge_weight = 2;
        gain_factor = 32;
        mr_smooth_threshold = 2;
        mr_threshold = 5;
    }

    void set_skin_tone_defaults()
    {
        skin_types_margin = 20;
        skin_types_threshold = 120;
        max_hue = 14;
        max_saturation = 31;
        angles = 52;
        diamond_margin = 4;
        diamond_alpha = 100.0F / 64;
        diamond_threshold = 35;
        rectangle_margin = 3;
        rectangle_midpoint[0] = 110;
        rectangle_midpoint[1] = 154;
        vy_inverse_margin[0] = 3300.0F / 65536;
        vy_inverse_margin[1] = 1600.0F / 65536;
        piecewise_linear_y_slopes[0] = piecewise_linear_y_slopes[1] = 31.0F / 8;
        set_four<BYTE>(piecewise_linear_y_points, 46, 47, 254, 255);
        set_four<BYTE>(piecewise_linear_points_lower, 46, 216, 236, 236);
        set_four<BYTE>(piecewise_linear_points_upper, 46, 66, 150, 236);
        set_four<BYTE>(piecewise_linear_biases_lower, 133, 130, 130, 130);
        set_four<BYTE>(piecewise_linear_biases_upper, 143, 163, 200, 140);
        set_four<float>(piecewise_linear_slopes_lower, -5.0F / 256, 0, 0, 0);
        set_four<float>(piecewise_linear_slopes_upper, 1, 113.0F / 256, -179.0F / 256, 0);
    }
};

typedef struct _CM_CONVOLVE_STATE_MSG {
    bool CoeffSize;
    char SclDwnValue, Width, Height;
    bool isVertical32Mode, isHorizontal32Mode;
    CM_CONVOLVE_SKL_TYPE nConvolveType;
    CM_CONVOLVE_COEFF_TABLE Table[CM_NUM_CONVOLVE_ROWS_SKL];
} CM_CONVOLVE_STATE_MSG;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define CM_CXX_TWO_ROWS(low, high)     \
    __extension__ union {              \
        struct {                       \
            DWORD low : 16, high : 16; \
        };                             \
        DWORD value;                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct _CM_MISC_STATE {
    __extension__ union {
        struct {
            DWORD Row0 : 16, Reserved : 8, Width : 4, Height : 4;
        };
        DWORD value;
    } DW0;
    CM_CXX_TWO_ROWS(Row1, Row2) DW1;
    CM_CXX_TWO_ROWS(Row3, Row4) DW2;
    CM_CXX_TWO_ROWS(Row5, Row6) DW3;
    CM_CXX_TWO_ROWS(Row7, Row8) DW4;
    CM_CXX_TWO_ROWS(Row9, Row10) DW5;
    CM_CXX_TWO_ROWS(Row11, Row12) DW6;
    CM_CXX_TWO_ROWS(Row13, Row14) DW7;
} CM_MISC_STATE, CM_MISC_STATE_MSG;

#undef CM_CXX_TWO_ROWS

struct CM_SAMPLER_8X8_DESCR {
    CM_SAMPLER_STATE_TYPE stateType;
    union {
        CM_AVS_STATE_MSG *avs;
        CM_AVS_STATE_MSG_EX *avs_ex;
        CM_CONVOLVE_STATE_MSG *conv;
        CM_MISC_STATE_MSG *misc;
    };
};

#endif
