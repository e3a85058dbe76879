/* Floating point as the EU rounds and flushes it. Operands of one operation may mix scalars and vectors. */
#pragma once

#include "compiler/jit/values/value.h"

/* Whose bit of cr0 says what becomes of denormals. */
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
    /* These are exact. */
    FLOAT_TO_DOUBLE,
    FLOAT_FLOOR,
    FLOAT_CEIL,
    FLOAT_NEAREST,
    FLOAT_TRUNCATE,
    FLOAT_COMPARE,
};

ir_ref float_apply(struct float_mode mode, enum float_opcode operation, ir_ref *operands, unsigned count);
#define float_compute(mode, operation, ...) float_apply(mode, operation, IR_LIST(__VA_ARGS__))
ir_ref float_compare(struct float_mode mode, LLVMRealPredicate predicate, ir_ref a, ir_ref b);
ir_ref float_select(ir_ref boolean, ir_ref a, ir_ref b);
ir_ref float_constant(struct float_mode mode, double number);

/* Arithmetic flushes by itself; this is for a number that is only passed on. It also takes a half's bits. */
ir_ref float_flush(struct float_mode mode, ir_ref number);
ir_ref float_from_integer(struct float_mode mode, value_ref integer);
/* Truncates and saturates; NaN gives 0. */
value_ref float_to_integer(ir_ref number, unsigned bits, bool is_signed);
ir_ref float_from_half(value_ref cr0, value_ref bits);
value_ref float_to_half(value_ref cr0, ir_ref single);

/* The rest is for the targets, which are asked for each operation with this. */
struct float_request {
    struct float_mode mode;
    enum float_opcode operation;
    LLVMRealPredicate predicate; /* of a comparison, which gives a byte for each lane */
    ir_ref *operands;            /* the target may overwrite them */
    unsigned count;
};

/* What cr0 selects: whether denormals are flushed, and an enum eu_rounding. Neither need be a constant. */
value_ref float_flushes(struct float_mode mode);
value_ref float_rounding(struct float_mode mode, enum float_opcode operation);
/* The plain LLVM operation, on operands with equal numbers of lanes. */
ir_ref float_emit(enum float_opcode operation, unsigned bits, LLVMRealPredicate predicate, ir_ref *operands,
                  unsigned count);
