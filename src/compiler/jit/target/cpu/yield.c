/* Yields on a CPU, where a thread runs until it gives way. Unlike a barrier, a yield is an ordinary call: the
 * engine switches stacks behind it. So the loop around it is optimised like any other, and pays only for a
 * counter. */
#include "compiler/jit/target/cpu/cpu.h"

/* A few dozen microseconds of spinning, against about one for a switch of fibers. */
enum { POLLS_PER_TURN = 1024 };

/* A stack slot of the function that is being built. */
static ir_ref polls_left;

void cpu_begin_counting_polls(void)
{
    polls_left = ir_stack(4);
    ir_store(ir_i32(POLLS_PER_TURN), polls_left, 4);
}

void cpu_yield(LLVMBasicBlockRef stopped)
{
    ir_ref left = ir_binary_imm(LLVMSub, ir_load(ir_i32_type(), polls_left, 4), 1);
    ir_store(left, polls_left, 4);
    LLVMBasicBlockRef end_of_turn = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntNE, left, 0), end_of_turn);
    LLVMBasicBlockRef onward = ir_current_block();

    ir_enter(end_of_turn);
    ir_ref call = thread_parameter(THREAD_CALL);
    ir_store(ir_i32(POLLS_PER_TURN), polls_left, 4);
    cpu_call_runtime("yield", offsetof(struct jit_runtime, yield), IR_LIST(call));
    ir_ref has_failed = ir_load(ir_i32_type(), ir_at(call, offsetof(struct jit_call, has_failed)), 4);
    ir_branch(ir_compare_imm(LLVMIntEQ, has_failed, 0), onward, stopped);
    ir_enter(onward);
}
