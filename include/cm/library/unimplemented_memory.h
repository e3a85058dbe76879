/* The load-store cache (LSC) of later GPUs, declared so that its use is an error that says so. Its functions
 * take template arguments whose types are not declared here either, so the error must come from the
 * preprocessor, ahead of any about those. */
#pragma once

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
