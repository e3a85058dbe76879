/* MXCSR, the floating-point control register of x86-64. The engine sets it to round to nearest and to treat
 * denormals as most of the kernel wants. Compiled code changes it around the instructions that want
 * otherwise. */
#pragma once

enum {
    MXCSR_DEFAULT = 0x1F80, /* all exceptions masked */
    MXCSR_FLUSH = 0x8040,   /* flush-to-zero and denormals-are-zero */
    MXCSR_STATUS = 0x3F,    /* the flags of past exceptions, which a change need not keep or clear */
    MXCSR_ROUNDING_SHIFT = 13,
};

/* The two bits of the rounding field for each enum eu_rounding, from the lowest up. */
#define MXCSR_ROUNDINGS (0 | 2 << 2 | 1 << 4 | 3 << 6)
