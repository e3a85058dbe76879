/* Places the tests of assumptions (see speculation.h): in line where the thread can still be deoptimised,
 * and otherwise among the entry checks, by hoisting the expression that they test. */
#include "compiler/jit/values/speculation.h"

/* Bounds the walk over an expression, which visits a shared operand once for each use. */
enum { MAX_HOISTED_OPERATIONS = 256 };

/* Constants and parameters count as being there. */
static bool is_in_entry_block(ir_ref value)
{
    return !LLVMIsAInstruction(value) ||
           LLVMGetInstructionParent(value) == LLVMGetEntryBasicBlock(ir.function);
}

static bool can_hoist(ir_ref value, unsigned *budget)
{
    if (is_in_entry_block(value))
        return true;
    if (!*budget || !ir_is_pure(value))
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!can_hoist(LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

/* Operands go first, so that each definition still precedes its uses. */
static void move_to_entry_block(ir_ref value)
{
    if (is_in_entry_block(value))
        return;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        move_to_entry_block(LLVMGetOperand(value, i));
    LLVMInstructionRemoveFromParent(value);
    LLVMPositionBuilderBefore(ir.builder, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(ir.function)));
    LLVMInsertIntoBuilder(ir.builder, value);
}

bool hoist_to_entry(ir_ref value)
{
    if (!can_hoist(value, &(unsigned){MAX_HOISTED_OPERATIONS}))
        return false;
    LLVMBasicBlockRef here = ir_current_block();
    move_to_entry_block(value);
    ir_enter(here);
    return true;
}

bool speculate(ir_ref condition)
{
    if (ir.late_deopt_exit) {
        ir_expect(condition, ir.late_deopt_exit);
    } else if (is_speculating() && hoist_to_entry(condition)) {
        LLVMBasicBlockRef here = ir_current_block();
        ir_enter(ir.entry_checks);
        ir_expect(condition, ir.deopt_exit);
        ir.entry_checks = ir_current_block();
        ir_enter(here);
    } else {
        return false;
    }
    ir.assumptions++;
    return true;
}
