/* Floating point as the EU rounds and flushes it. Operands of one operation may mix scalars and vectors. */
#pragma once

#include "compiler/jit/values/value.h"

/* Whose bit of cr0 says what becomes of denormals. */
struct real_mode {
    value_ref cr0;
    unsigned bits;
};

enum real_operation {
    REAL_ADD,
    REAL_MUL,
    REAL_FMA,
    REAL_DIV,
    REAL_SQRT,
    REAL_TO_SINGLE,
    REAL_TO_HALF,
    REAL_FROM_SIGNED,
    REAL_FROM_UNSIGNED,
    /* These are exact. */
    REAL_TO_DOUBLE,
    REAL_FLOOR,
    REAL_CEIL,
    REAL_NEAREST,
    REAL_TRUNCATE,
    REAL_COMPARE,
};

ir_ref real_apply(struct real_mode mode, enum real_operation operation, ir_ref *operands, unsigned count);
#define real_compute(mode, operation, ...) real_apply(mode, operation, IR_LIST(__VA_ARGS__))
ir_ref real_compare(struct real_mode mode, LLVMRealPredicate predicate, ir_ref a, ir_ref b);
ir_ref real_select(ir_ref truth, ir_ref a, ir_ref b);
ir_ref real_constant(struct real_mode mode, double number);

/* Arithmetic flushes by itself; this is for a number that is only passed on. It also takes a half's bits. */
ir_ref real_flush(struct real_mode mode, ir_ref number);
ir_ref real_from_integer(struct real_mode mode, value_ref integer);
/* Truncates and saturates; NaN gives 0. */
value_ref real_to_integer(ir_ref number, unsigned bits, bool is_signed);
ir_ref real_from_half(value_ref cr0, value_ref bits);
value_ref real_to_half(value_ref cr0, ir_ref single);

/* The rest is for the targets, which are asked for each operation with this. */
struct float_request {
    struct real_mode mode;
    enum real_operation operation;
    LLVMRealPredicate predicate; /* of a comparison, which gives a byte for each lane */
    ir_ref *operands;            /* the target may overwrite them */
    unsigned count;
};

/* What cr0 selects: whether denormals are flushed, and an enum eu_rounding. Neither need be a constant. */
value_ref real_flushes(struct real_mode mode);
value_ref real_rounding(struct real_mode mode, enum real_operation operation);
/* The plain LLVM operation, on operands with equal numbers of lanes. */
ir_ref real_emit(enum real_operation operation, unsigned bits, LLVMRealPredicate predicate, ir_ref *operands,
                 unsigned count);
