/* The rest of Intel's specification, declared so that its use is an error that says what is missing.
 *
 * A function takes any arguments, and the error comes only if a kernel can reach the call. So a file may hold
 * helpers that it does not use. */
#pragma once

#include "../core/matrix.h"
#include "unimplemented_memory.h"

namespace __cm
{

/* One element stands for any number of them, so most expressions accept this result. Its type
 * depends on the arguments only so that the class is not compiled for every kernel. */
template <class... _X> auto missing(const char *message, const _X &...)
{
    check(false, message);
    return vector_of<conditional<never<_X...>, char, int>[1]>(0);
}

} // namespace __cm

#define __CM_MISSING(name, why, ...)                                           \
    template <__VA_ARGS__, class... _X> auto name(const _X &...arguments)      \
    {                                                                          \
        return __cm::missing(#name " is not implemented: " why, arguments...); \
    }

/* ---- Motion estimation ---- */

#define __CM_VME(name) __CM_MISSING(name, "the virtual GPU has no motion estimation", auto...)

struct VmeIndex {
    uint _index;
};
typedef matrix<uchar, 4, 32> vme_InputMrfType, vme_OutputGrfType;
typedef matrix<uchar, 1, 32> vme_OutputGrfShortType;
enum VMEStreamMode { VME_STREAM_DISABLE, VME_STREAM_OUT, VME_STREAM_IN, VME_STREAM_IN_OUT };
enum VMESearchCtrl {
    VME_SEARCH_SINGLE_REF_SINGLE_REC_SINGLE_START = 0,
    VME_SEARCH_SINGLE_REF_SINGLE_REC_DUAL_START = 1,
    VME_SEARCH_SINGLE_REF_DUAL_REC = 3,
    VME_SEARCH_DUAL_REF_DUAL_REC = 7,
};

__CM_VME(run_vme_all)
__CM_VME(run_vme_fbr)
__CM_VME(run_vme_idm)
__CM_VME(run_vme_ime)
__CM_VME(run_vme_inter)
__CM_VME(run_vme_intra)
__CM_VME(run_vme_sic)
__CM_VME(cm_vme_hevc_fbr)
__CM_VME(cm_vme_hevc_hpm_b)
__CM_VME(cm_vme_hevc_hpm_u)
__CM_VME(cm_vme_hevc_ime)
__CM_VME(cm_vme_hevc_rpm)
__CM_VME(cm_vme_hevc_sc)
__CM_VME(cm_vme_hevc_sic)
__CM_VME(cm_vme_hevc_srm)

/* The specification has a macro for each field of the messages, over a thousand in all. These are the ones
 * that Media SDK's kernels use; the compiler explains any other undeclared name of the kind (diagnostics.c).
 */
__CM_VME(INIT_VME_SICINPUT)
__CM_VME(INIT_VME_UNIINPUT)
__CM_VME(VME_CLEAR_UNIInput_BMEDisableFBR)
__CM_VME(VME_CLEAR_UNIInput_SkipModeEn)
__CM_VME(VME_GET_IMEOutput_Rec0_16x16_Distortion)
__CM_VME(VME_GET_IMEOutput_Rec1_16x16_Distortion)
__CM_VME(VME_GET_UNIInput_BWDCostCenter0_X)
__CM_VME(VME_GET_UNIInput_BWDCostCenter0_Y)
__CM_VME(VME_GET_UNIInput_FBRMbModeInput)
__CM_VME(VME_GET_UNIInput_FBRSubMBShapeInput)
__CM_VME(VME_GET_UNIInput_FBRSubPredModeInput)
__CM_VME(VME_GET_UNIInput_FWDCostCenter0_X)
__CM_VME(VME_GET_UNIInput_FWDCostCenter0_Y)
__CM_VME(VME_GET_UNIOutput_BestInterDistortion)
__CM_VME(VME_GET_UNIOutput_BestIntraDistortion)
__CM_VME(VME_GET_UNIOutput_InterMbMode)
__CM_VME(VME_GET_UNIOutput_SkipRawDistortion)
__CM_VME(VME_GET_UNIOutput_SubMbPredMode)
__CM_VME(VME_GET_UNIOutput_SubMbShape)
__CM_VME(VME_SET_UNIInput_AdaptiveEn)
__CM_VME(VME_SET_UNIInput_BMEDisableFBR)
__CM_VME(VME_SET_UNIInput_BiWeight)
__CM_VME(VME_SET_UNIInput_EarlyImeSuccessEn)
__CM_VME(VME_SET_UNIInput_FBRMbModeInput)
__CM_VME(VME_SET_UNIInput_FBRSubMBShapeInput)
__CM_VME(VME_SET_UNIInput_FBRSubPredModeInput)
__CM_VME(VME_SET_UNIInput_LenSP)
__CM_VME(VME_SET_UNIInput_MaxNumMVs)
__CM_VME(VME_SET_UNIInput_MaxNumSU)
__CM_VME(VME_SET_UNIInput_RefH)
__CM_VME(VME_SET_UNIInput_RefW)
__CM_VME(VME_SET_UNIInput_SrcX)
__CM_VME(VME_SET_UNIInput_SrcY)
__CM_VME(VME_SET_UNIInput_SubPelMode)
__CM_VME(VME_SET_UNIInput_T8x8FlagForInterEn)

/* Those kernels also use these two without declaring them. */
typedef uchar U8;
typedef uint U32;

#define __CM_VME_ELEMENT(name, type)                                                             \
    (*(__cm::check(false, name " is not implemented: the virtual GPU has no motion estimation"), \
       (type *)nullptr))
#define VME_Input_G1(message, type, row, column) __CM_VME_ELEMENT("VME_Input_G1", type)
#define VME_Input_S1(message, type, row, column) __CM_VME_ELEMENT("VME_Input_S1", type)
#define VME_Output_S1(message, type, row, column) __CM_VME_ELEMENT("VME_Output_S1", type)

/* ---- The video sampler and its analytics ---- */

#define __CM_VIDEO(name) __CM_MISSING(name, "the runtime has no states for the video sampler", auto...)

enum AVSExecMode { CM_AVS_16x4, CM_AVS_8x4, CM_AVS_16x8, CM_AVS_4x4 };
enum CONVExecMode { CM_CONV_16x4, CM_CONV_16x1, CM_CONV_1x1 };
enum MMFExecMode { CM_MMF_16x4, CM_MMF_16x1, CM_MMF_1x1 };
enum MMFEnableMode { CM_MINMAX_ENABLE, CM_MAX_ENABLE, CM_MIN_ENABLE };
enum EDExecMode { CM_ED_64x4, CM_ED_32x4, CM_ED_64x1, CM_ED_32x1 };
enum LBPCreationExecMode { CM_LBP_CREATION_BOTH, CM_LBP_CREATION_3x3, CM_LBP_CREATION_5x5 };
enum CM_FORMAT_SIZE { CM_HDC_FORMAT_16S, CM_HDC_FORMAT_8U };

__CM_VIDEO(cm_avs_sampler)
__CM_VIDEO(cm_va_1d_convolution)
__CM_VIDEO(cm_va_1d_convolution_hdc)
__CM_VIDEO(cm_va_1pixel_convolve)
__CM_VIDEO(cm_va_1pixel_convolve_hdc)
__CM_VIDEO(cm_va_2d_convolve)
__CM_VIDEO(cm_va_2d_convolve_hdc)
__CM_VIDEO(cm_va_boolean_centroid)
__CM_VIDEO(cm_va_centroid)
__CM_VIDEO(cm_va_correlation_search)
__CM_VIDEO(cm_va_dilate)
__CM_VIDEO(cm_va_dilate_hdc)
__CM_VIDEO(cm_va_erode)
__CM_VIDEO(cm_va_erode_hdc)
__CM_VIDEO(cm_va_flood_fill)
__CM_VIDEO(cm_va_lbp_correlation)
__CM_VIDEO(cm_va_lbp_correlation_hdc)
__CM_VIDEO(cm_va_lbp_creation)
__CM_VIDEO(cm_va_lbp_creation_hdc)
__CM_VIDEO(cm_va_min_max)
__CM_VIDEO(cm_va_min_max_filter)
__CM_VIDEO(cm_va_min_max_filter_hdc)

/* ---- Later GPUs ---- */

#define __CM_LATER_WITH(name, ...) __CM_MISSING(name, "it needs Xe-HP or a later GPU", __VA_ARGS__)
#define __CM_LATER(name) __CM_LATER_WITH(name, auto...)
/* These take a type first, or after four numbers. */
#define __CM_CONVERSION(name) __CM_LATER(name) __CM_LATER_WITH(name, class)
#define __CM_SYSTOLIC(name) __CM_LATER(name) __CM_LATER_WITH(name, auto, auto, auto, auto, class, auto...)

enum CmPrecisionType {
    CM_PRECISION_U2,
    CM_PRECISION_S2,
    CM_PRECISION_U4,
    CM_PRECISION_S4,
    CM_PRECISION_U8,
    CM_PRECISION_S8,
    CM_PRECISION_BF,
    CM_PRECISION_HF,
    CM_PRECISION_TF32,
    CM_PRECISION_BF8,
    CM_PRECISION_HF8,
    CM_PRECISION_E2M1
};

__CM_SYSTOLIC(cm_bdpas)
__CM_SYSTOLIC(cm_dpas)
__CM_SYSTOLIC(cm_dpasw)
__CM_CONVERSION(cm_bf8_cvt)
__CM_CONVERSION(cm_bf_cvt)
__CM_CONVERSION(cm_hf8_cvt)
__CM_CONVERSION(cm_srnd)
__CM_CONVERSION(cm_srnd_bf8)
__CM_CONVERSION(cm_srnd_hf8)
__CM_CONVERSION(cm_tf32_cvt)
__CM_LATER(cm_downscale)
__CM_LATER(cm_lfsr)
__CM_LATER(cm_mxfp_linearize)
__CM_LATER(cm_mxfp_reduce)
__CM_LATER(cm_nbarrier_init)
__CM_LATER(cm_nbarrier_signal)
__CM_LATER(cm_nbarrier_wait)
__CM_LATER(cm_raw_sendg)
__CM_LATER(cm_upconvert_4bit_lut)

/* ---- Others ---- */

__CM_MISSING(cm_get_sr0, "a thread of the virtual GPU has no place on a slice or an EU; see cm_get_hwid",
             auto...)

#undef __CM_CONVERSION
#undef __CM_LATER
#undef __CM_LATER_WITH
#undef __CM_MISSING
#undef __CM_SYSTOLIC
#undef __CM_VIDEO
#undef __CM_VME

/* ---- Qualifiers ---- */

#define __CM_NO_LINKING(name)                                                                         \
    __CM_ERROR_PRAGMA(GCC error name " is not implemented: kernels cannot be linked as fragments of " \
                                     "another")

#define _CM_CALLABLE_ __CM_NO_LINKING("_CM_CALLABLE_")
#define _CM_ENTRY_ __CM_NO_LINKING("_CM_ENTRY_")
#define _CM_FIXED_ __CM_NO_LINKING("_CM_FIXED_")
#define _CM_INPUT_OUTPUT_ __CM_NO_LINKING("_CM_INPUT_OUTPUT_")
#define _CM_OUTPUT_ __CM_NO_LINKING("_CM_OUTPUT_")
#define _GENX_STACKCALL_        \
    __CM_ERROR_PRAGMA(GCC error \
                      "_GENX_STACKCALL_ is not implemented: every function is inlined, so leave it out")

#define __CM_DECLSPEC_cm_callable _CM_CALLABLE_
#define __CM_DECLSPEC_cm_entry _CM_ENTRY_
#define __CM_DECLSPEC_genx_stackcall _GENX_STACKCALL_
