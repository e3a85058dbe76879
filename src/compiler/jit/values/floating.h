/* Floating-point arithmetic in the modes that the EU's control register cr0 selects: a rounding direction,
 * and for each precision whether denormals are flushed to zero.
 *
 * A kernel can write cr0, so it is a value like any register, though nearly always a constant. LLVM's
 * plain operations assume the default mode, so each one that depends on the mode goes through the target.
 * Operands of one operation may mix scalars and vectors. */
#pragma once

#include "compiler/jit/values/value.h"

/* cr0, and the precision (16, 32 or 64 bits) whose denormal bit in it applies. */
struct float_mode {
    value_ref cr0;
    unsigned bits;
};

enum float_opcode {
    FLOAT_ADD,
    FLOAT_MUL,
    FLOAT_FMA,
    FLOAT_DIV,
    FLOAT_SQRT,
    FLOAT_TO_SINGLE,
    FLOAT_TO_HALF,
    FLOAT_FROM_SIGNED,
    FLOAT_FROM_UNSIGNED,
    /* From here on the results are exact, so the rounding mode does not matter. */
    FLOAT_TO_DOUBLE,
    FLOAT_FLOOR,
    FLOAT_CEIL,
    FLOAT_NEAREST,
    FLOAT_TRUNCATE,
    FLOAT_COMPARE,
};

static inline bool float_is_exact(enum float_opcode operation)
{
    return operation >= FLOAT_TO_DOUBLE;
}

static inline bool float_is_from_integer(enum float_opcode operation)
{
    return operation == FLOAT_FROM_SIGNED || operation == FLOAT_FROM_UNSIGNED;
}

ir_ref float_apply(struct float_mode mode, enum float_opcode operation, ir_ref *operands, unsigned count);
#define float_compute(mode, operation, ...) float_apply(mode, operation, IR_LIST(__VA_ARGS__))
ir_ref float_compare(struct float_mode mode, LLVMRealPredicate predicate, ir_ref a, ir_ref b);
ir_ref float_select(ir_ref boolean, ir_ref a, ir_ref b);
ir_ref float_constant(struct float_mode mode, double number);
/* Whether it is known to have no fraction, because it has just been rounded. */
bool float_is_whole(ir_ref number);

/* Flushes a denormal to a zero of its sign, if the mode says so. Arithmetic does that by itself; this is
 * for a number that is only passed on. `number` may also be the bits of a half. */
ir_ref float_flush(struct float_mode mode, ir_ref number);
ir_ref float_from_integer(struct float_mode mode, value_ref integer);
/* Rounds toward zero and saturates to the integer type. A NaN gives 0. */
value_ref float_to_integer(ir_ref number, enum nan_bits nan, unsigned bits, bool is_signed);
/* Halves are held as 16-bit integers, and computed with as singles. */
ir_ref float_from_half(value_ref cr0, value_ref bits);
value_ref float_to_half(value_ref cr0, ir_ref single);

/* The rest is for the targets. This is the argument of their `float_operation`. */
struct float_request {
    struct float_mode mode;
    enum float_opcode operation;
    LLVMRealPredicate predicate; /* of a comparison, which gives a byte for each lane */
    ir_ref *operands;            /* the target may overwrite them */
    unsigned count;
};

/* The lanes of the result. Operands that are scalars must be widened to as many. */
unsigned float_request_lanes(const struct float_request *request);
/* What cr0 selects: whether denormals are flushed, and an enum eu_rounding. Neither need be a constant. */
value_ref float_flushes(struct float_mode mode);
value_ref float_rounding(struct float_mode mode, enum float_opcode operation);
/* The plain LLVM operation, on operands with equal numbers of lanes. */
ir_ref float_emit(enum float_opcode operation, unsigned bits, LLVMRealPredicate predicate, ir_ref *operands,
                  unsigned count);
