#include "compiler/jit/values/speculation.h"

enum { MAX_HOISTED_OPERATIONS = 256 };

static bool is_at_start(ir_ref value)
{
    return !LLVMIsAInstruction(value) ||
           LLVMGetInstructionParent(value) == LLVMGetEntryBasicBlock(ir.function);
}

static bool can_hoist(ir_ref value, unsigned *budget)
{
    if (is_at_start(value))
        return true;
    if (!*budget || !ir_is_pure(value))
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!can_hoist(LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

static void move_to_start(ir_ref value)
{
    if (is_at_start(value))
        return;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        move_to_start(LLVMGetOperand(value, i));
    LLVMInstructionRemoveFromParent(value);
    LLVMPositionBuilderBefore(ir.builder, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(ir.function)));
    LLVMInsertIntoBuilder(ir.builder, value);
}

bool hoist(ir_ref value)
{
    if (!can_hoist(value, &(unsigned){MAX_HOISTED_OPERATIONS}))
        return false;
    LLVMBasicBlockRef here = ir_here();
    move_to_start(value);
    ir_enter(here);
    return true;
}

bool guess(ir_ref condition)
{
    if (ir.retry) {
        ir_expect(condition, ir.retry);
    } else if (ir.gate && hoist(condition)) {
        LLVMBasicBlockRef here = ir_here();
        ir_enter(ir.gate);
        ir_expect(condition, ir.refusal);
        ir.gate = ir_here();
        ir_enter(here);
    } else {
        return false;
    }
    ir.guesses++;
    return true;
}
