/* The C++ interface of Intel's two CM runtimes, libcmrt 1 and libigfxcmrt, as inline calls of the C API.
 * Include cm_rt.h rather than this file; that also says what each call does. */
#ifndef CM_CXX_H
#define CM_CXX_H

/* Callers may have wrapped their #include in extern "C". */
extern "C++" {
#include "cm_cxx/adapter.h"
}

#endif
