/* The ways to memory that libcmrt lacks, declared so that their use is an error that says so. */
#pragma once

#include "../core/indices.h"

/* ---- Shared virtual memory. The error comes only if a kernel can reach the call. ---- */

typedef uint64_t svmptr_t;

#define __CM_NO_SVM " is not implemented: there is no shared virtual memory; pass a buffer as a SurfaceIndex"
#define __CM_SVM(name)                                                              \
    template <class = void, int = 0, int = 0, class... _X> void name(const _X &...) \
    {                                                                               \
        __cm::check(false, #name __CM_NO_SVM);                                      \
    }

__CM_SVM(cm_svm_atomic)
__CM_SVM(cm_svm_block_read)
__CM_SVM(cm_svm_block_read_unaligned)
__CM_SVM(cm_svm_block_write)
__CM_SVM(cm_svm_gather4_scaled)
__CM_SVM(cm_svm_scatter4_scaled)
__CM_SVM(cm_svm_scatter_read)
__CM_SVM(cm_svm_scatter_write)

/* Or else the address would be converted to a SurfaceIndex. */
inline void cm_slm_load(uint, svmptr_t, uint, uint)
{
    __cm::check(false, "cm_slm_load from an address" __CM_NO_SVM);
}

#undef __CM_NO_SVM
#undef __CM_SVM

/* ---- The load-store cache (LSC). Its functions take template arguments whose types are not declared here
 * either, so the error must come from the preprocessor, ahead of any about those. ---- */

#define __CM_ERROR_PRAGMA(text) _Pragma(#text)
#define __CM_LSC(name) \
    __CM_ERROR_PRAGMA(GCC error #name " is not implemented: it needs Xe-HPG or a later GPU") name

#define cm_atomic __CM_LSC(cm_atomic)
#define cm_atomic_slm __CM_LSC(cm_atomic_slm)
#define cm_load __CM_LSC(cm_load)
#define cm_load4 __CM_LSC(cm_load4)
#define cm_load4_slm __CM_LSC(cm_load4_slm)
#define cm_load4_typed __CM_LSC(cm_load4_typed)
#define cm_load_slm __CM_LSC(cm_load_slm)
#define cm_prefetch __CM_LSC(cm_prefetch)
#define cm_prefetch4_typed __CM_LSC(cm_prefetch4_typed)
#define cm_ptr_atomic __CM_LSC(cm_ptr_atomic)
#define cm_ptr_load __CM_LSC(cm_ptr_load)
#define cm_ptr_load4 __CM_LSC(cm_ptr_load4)
#define cm_ptr_prefetch __CM_LSC(cm_ptr_prefetch)
#define cm_ptr_store __CM_LSC(cm_ptr_store)
#define cm_ptr_store4 __CM_LSC(cm_ptr_store4)
#define cm_store __CM_LSC(cm_store)
#define cm_store4 __CM_LSC(cm_store4)
#define cm_store4_slm __CM_LSC(cm_store4_slm)
#define cm_store4_typed __CM_LSC(cm_store4_typed)
#define cm_store_slm __CM_LSC(cm_store_slm)
