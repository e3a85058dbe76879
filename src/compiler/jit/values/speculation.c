/* Places the tests of assumptions (see speculation.h), by hoisting the expression that they test. Where the
 * thread can still be deoptimised, a test goes to the start of the straight-line code that it is in, or else
 * stays in line. Otherwise it goes among the entry checks. */
#include "compiler/jit/values/speculation.h"

/* Bounds the walk over an expression, which visits a shared operand once for each use. */
enum { MAX_HOISTED_OPERATIONS = 256 };

/* Straight-line code: one basic block, and the last of the tests that precede it. LLVM schedules and
 * allocates registers well only within a block. With a branch after each load, it sinks the arithmetic below
 * all of them, and spills what was loaded. */
static struct {
    LLVMBasicBlockRef tests, body;
} stretch;

/* Hoisting goes to the end of `to`. It moves the instructions of `from`, or of any other block if that is
 * NULL. */
struct hoisting {
    LLVMBasicBlockRef from, to;
};

static bool must_move(struct hoisting hoisting, ir_ref value)
{
    if (!LLVMIsAInstruction(value))
        return false;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
    return hoisting.from ? block == hoisting.from : block != hoisting.to;
}

static bool can_hoist(struct hoisting hoisting, ir_ref value, unsigned *budget)
{
    if (!must_move(hoisting, value))
        return true;
    if (!*budget || !ir_is_pure(value))
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!can_hoist(hoisting, LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

/* Operands go first, so that each definition still precedes its uses. */
static void move(struct hoisting hoisting, ir_ref value)
{
    if (!must_move(hoisting, value))
        return;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        move(hoisting, LLVMGetOperand(value, i));
    LLVMInstructionRemoveFromParent(value);
    LLVMPositionBuilderBefore(ir.builder, LLVMGetBasicBlockTerminator(hoisting.to));
    LLVMInsertIntoBuilder(ir.builder, value);
}

static bool hoist(struct hoisting hoisting, ir_ref value)
{
    if (!can_hoist(hoisting, value, &(unsigned){MAX_HOISTED_OPERATIONS}))
        return false;
    LLVMBasicBlockRef here = ir_current_block();
    move(hoisting, value);
    ir_enter(here);
    return true;
}

bool hoist_to_entry(ir_ref value)
{
    return hoist((struct hoisting){.to = LLVMGetEntryBasicBlock(ir.function)}, value);
}

void speculation_begin_pass(void)
{
    stretch.body = NULL;
}

void speculation_begin_instruction(void)
{
    if (!ir.late_deopt_exit || ir_current_block() == stretch.body)
        return;
    stretch.tests = ir_current_block();
    stretch.body = ir_new_block();
    ir_jump(stretch.body);
    ir_enter(stretch.body);
}

static bool speculate_before_stretch(ir_ref condition)
{
    if (ir_current_block() != stretch.body ||
        !hoist((struct hoisting){stretch.body, stretch.tests}, condition))
        return false;
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(stretch.tests));
    ir_enter(stretch.tests);
    ir_expect(condition, ir.deopt_exit);
    stretch.tests = ir_current_block();
    ir_jump(stretch.body);
    ir_enter(stretch.body);
    ir.assumptions++;
    return true;
}

bool speculate_at_entry(ir_ref condition)
{
    if (!is_speculating() || !hoist_to_entry(condition))
        return false;
    LLVMBasicBlockRef here = ir_current_block();
    ir_enter(ir.entry_checks);
    ir_expect(condition, ir.deopt_exit);
    ir.entry_checks = ir_current_block();
    ir_enter(here);
    ir.assumptions++;
    return true;
}

bool speculate(ir_ref condition)
{
    if (speculate_before_stretch(condition))
        return true;
    if (!ir.late_deopt_exit)
        return speculate_at_entry(condition);
    ir_expect(condition, ir.late_deopt_exit);
    ir.assumptions++;
    return true;
}
