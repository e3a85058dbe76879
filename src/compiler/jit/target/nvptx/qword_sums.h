/* The structure of 64-bit addresses. They are mostly a pointer plus a multiple of an extended dword, an
 * index, and what is known of them cheaply is known of that dword. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* Whether the value is this binary operation with a constant on its right. */
bool has_constant_operand(ir_ref value, LLVMOpcode opcode, uint64_t *number);

/* A qword that is factor * index + constant. */
struct scaled_index {
    ir_ref index; /* the sext or zext of a dword; NULL if the qword is constant */
    int64_t factor, constant;
};

/* Both take scalars, and return false unless they find a small positive factor. */
bool qword_as_index(ir_ref qword, struct scaled_index *found);
/* Writes a - b as a constant. If their indexes differ by a constant `*step`, then `found->index` is b's, and
 * the result holds only if adding the step does not overflow that. */
bool qword_difference(ir_ref a, ir_ref b, struct scaled_index *found, int32_t *step);
