/* How a kernel rounds and treats denormals. The values are bits of the control register cr0 (CRBits in IGC's
 * GenXCisaBuilder.cpp), and the compiler reads the annotation in src/compiler/cm/lower/float_control.c. */
#pragma once

enum CmFloatControl {
    CM_RTE = 0,
    CM_RTP = 1 << 4,
    CM_RTN = 2 << 4,
    CM_RTZ = 3 << 4,

    CM_DENORM_RTZ = 0,
    CM_DENORM_D_ALLOW = 1 << 6,
    CM_DENORM_F_ALLOW = 1 << 7,
    CM_DENORM_HF_ALLOW = 1 << 10,
    CM_DENORM_ALLOW = CM_DENORM_D_ALLOW | CM_DENORM_F_ALLOW | CM_DENORM_HF_ALLOW,

    CM_FLOAT_MODE_IEEE = 0,
    CM_FLOAT_MODE_ALT = 1,
};

#define _GENX_FLOAT_CONTROL_(modes) __attribute__((__annotate__("cm_float_control", int(modes))))
#define _GENX_ROUNDING_MODE_(modes) _GENX_FLOAT_CONTROL_(modes)
