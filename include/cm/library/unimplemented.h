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

#define __CM_OLD_VME(name) \
    __CM_MISSING(name, "only Gen6 and Gen7 have it; use run_vme_ime, _fbr and _sic", auto...)
#define __CM_UNMODELLED(name) \
    __CM_MISSING(name, "Intel has not published what it computes, so the virtual GPU lacks it", auto...)

struct VmeIndex {
    uint _index;
};
typedef matrix<uchar, 4, 32> vme_InputMrfType, vme_OutputGrfType;
typedef matrix<uchar, 1, 32> vme_OutputGrfShortType;

__CM_OLD_VME(run_vme_all)
__CM_OLD_VME(run_vme_inter)
__CM_OLD_VME(run_vme_intra)
__CM_UNMODELLED(run_vme_idm)
__CM_UNMODELLED(cm_vme_hevc_fbr)
__CM_UNMODELLED(cm_vme_hevc_hpm_b)
__CM_UNMODELLED(cm_vme_hevc_hpm_u)
__CM_UNMODELLED(cm_vme_hevc_ime)
__CM_UNMODELLED(cm_vme_hevc_rpm)
__CM_UNMODELLED(cm_vme_hevc_sc)
__CM_UNMODELLED(cm_vme_hevc_sic)
__CM_UNMODELLED(cm_vme_hevc_srm)

/* ---- Video analytics ---- */

enum LBPCreationExecMode { CM_LBP_CREATION_BOTH, CM_LBP_CREATION_3x3, CM_LBP_CREATION_5x5 };

__CM_UNMODELLED(cm_va_boolean_centroid)
__CM_UNMODELLED(cm_va_correlation_search)
__CM_UNMODELLED(cm_va_flood_fill)
__CM_UNMODELLED(cm_va_lbp_correlation)
__CM_UNMODELLED(cm_va_lbp_correlation_hdc)
__CM_UNMODELLED(cm_va_lbp_creation)
__CM_UNMODELLED(cm_va_lbp_creation_hdc)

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
#undef __CM_OLD_VME
#undef __CM_SYSTOLIC
#undef __CM_UNMODELLED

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
