/* MXCSR, the floating-point control register of x86-64. The engine sets it once for a span of threads, to
 * round to nearest and to treat denormals as the kernel's first float operation does. Compiled code changes
 * it around each operation in another mode. The values are those of the _MM_ constants in GCC's xmmintrin.h
 * and pmmintrin.h. */
#pragma once

enum {
    MXCSR_DEFAULT = 0x1F80, /* all exceptions masked */
    MXCSR_FLUSH = 0x8040,   /* flush-to-zero and denormals-are-zero */
    MXCSR_STATUS = 0x3F,    /* the flags of past exceptions, which a change need not keep or clear */
    MXCSR_ROUNDING_SHIFT = 13,
};

/* A table of 2-bit entries, indexed by enum eu_rounding, that gives MXCSR's rounding field. The EU numbers
 * "up" 1 and "down" 2, and x86 has them the other way round. */
#define MXCSR_ROUNDINGS (0 | 2 << 2 | 1 << 4 | 3 << 6)
