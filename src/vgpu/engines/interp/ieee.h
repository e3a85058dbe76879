/* IEEE 754 arithmetic under the rounding and denormal modes of the EU's cr0. Values of every float type are
 * held in doubles, which represent them exactly. The host's rounding mode is set to the thread's, and
 * flushing denormals is done in software. */
#pragma once

#include "vgpu/eu/inst.h"

/* How one float type is computed. */
struct float_mode {
    enum eu_type type;
    bool flushes;
};

struct float_mode float_mode_of(uint32_t cr0, enum eu_type type);
void float_set_rounding(uint32_t cr0);

/* A denormal reads as zero if the mode flushes. */
double float_from_bits(struct float_mode mode, uint64_t bits);
/* Rounds and flushes. Every NaN becomes the type's canonical one. */
uint64_t float_to_bits(struct float_mode mode, double value);
double float_from_integer(struct float_mode mode, __int128 value);

/* For singles and doubles. FLOAT_ROUND takes any double; the others' arguments are values of the mode's type.
 */
enum float_operation { FLOAT_ROUND, FLOAT_ADD, FLOAT_MUL, FLOAT_FMA, FLOAT_DIV, FLOAT_SQRT };
double float_compute(struct float_mode mode, enum float_operation operation, double a, double b, double c);
