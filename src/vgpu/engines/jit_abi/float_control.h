/* The host's floating-point control register. Compiled code runs with it rounding to nearest and flushing
 * denormals as most of the kernel wants, and changes it around the instructions that want otherwise. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
/* MXCSR, with all exceptions masked. The roundings are in the order of enum eu_rounding. */
enum { FLOAT_CONTROL_DEFAULT = 0x1F80, FLOAT_CONTROL_FLUSH = 0x8040, FLOAT_CONTROL_ROUNDING_SHIFT = 13 };
#define FLOAT_CONTROL_ROUNDINGS (0 | 2 << 2 | 1 << 4 | 3 << 6)
#define float_control_get() __builtin_ia32_stmxcsr()
#define float_control_set(value) __builtin_ia32_ldmxcsr(value)
/* The flags of past exceptions, which a change need not keep or clear. */
enum { FLOAT_CONTROL_STATUS = 0x3F };
#else
#error "The JIT knows the floating-point control register of x86-64 only"
#endif

/* Returns what to give it to undo the change. */
static inline uint32_t float_control_change(uint32_t wanted)
{
    uint32_t old = float_control_get();
    if ((old ^ wanted) & ~(uint32_t)FLOAT_CONTROL_STATUS)
        float_control_set(wanted);
    return old;
}
