/* For passes that build a new function from a finished one: an order in which to visit its blocks, notes on
 * its values, and copies of its instructions. */
#pragma once

#include "compiler/jit/ir/ir.h"

#define IR_FOR_EACH_INSTRUCTION(instruction, block)                        \
    for (ir_ref instruction = LLVMGetFirstInstruction(block); instruction; \
         instruction = LLVMGetNextInstruction(instruction))

/* Holds a note of `note_bytes` for any value or block. A note is zero until it is changed. */
struct ir_notes {
    size_t note_bytes;
    void *tree;
};

void *ir_note(struct ir_notes *notes, const void *key);

/* The blocks that can be reached from `first`, in reverse postorder: a value's definition comes before all
 * its uses but those in phis. */
struct ir_blocks {
    LLVMBasicBlockRef *items;
    unsigned count;
};

struct ir_blocks ir_order_blocks(LLVMBasicBlockRef first);
unsigned ir_count_instructions(struct ir_blocks blocks);

/* Begins a function with the parameters of `model`, followed by `extra_dwords` more. It returns a dword. */
void ir_begin_function_like(const char *name, ir_ref model, unsigned extra_dwords);
/* Inserts a copy of an instruction, which is no phi and no terminator, with these operands. */
ir_ref ir_copy(ir_ref instruction, const ir_ref *operands);
/* Whether each lane of the result depends only on the same lane of the operands, other than for a bit cast.
 * Then ir_copy_lanewise() inserts the same operation on longer vectors, with a result of this many lanes. */
bool ir_is_lanewise(ir_ref instruction);
ir_ref ir_copy_lanewise(ir_ref instruction, ir_ref *operands, unsigned lanes);
/* Whether it calls an intrinsic whose name begins with `prefix`. */
bool ir_calls_intrinsic(ir_ref instruction, const char *prefix);
/* Whether it may write memory or change the CPU's mode. A prefetch does not. */
bool ir_has_side_effects(ir_ref instruction);

/* No instruction that the translation emits, other than a phi, a switch or a call of a function, has more. */
enum { IR_MAX_OPERANDS = 8 };
