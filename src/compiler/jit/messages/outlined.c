/* The plumbing of calls from compiled code to the units: builds an outlined helper on its first use, and
 * tests the report for a fault afterwards. outlined.h says why the calls are outlined. */
#include "compiler/jit/messages/outlined.h"

void call_outlined(const char *name, LLVMCallConv convention, outlined_body *body, const void *context,
                   ir_ref *arguments, unsigned count)
{
    ir_ref helper = LLVMGetNamedFunction(ir.module, name);
    if (!helper) {
        /* The builder's state is global, so the caller's is saved while the helper is built. */
        struct ir caller = ir;
        LLVMBasicBlockRef here = ir_current_block();
        LLVMTypeRef parameters[THREAD_PARAMETER_COUNT];
        for (unsigned i = 0; i < count; i++)
            parameters[i] = LLVMTypeOf(arguments[i]);
        ir_begin_function(name, ir_void_type(), parameters, count);
        helper = ir.function;
        LLVMSetFunctionCallConv(helper, convention);
        ir_set_attribute(helper, LLVMAttributeFunctionIndex, "noinline", 0);
        body(context);
        LLVMBuildRetVoid(ir.builder);
        ir = caller;
        ir_enter(here);
    }
    ir_call(helper, arguments, count);
}

void return_if_faulted(ir_ref instruction_offset)
{
    ir_ref report = thread_parameter(THREAD_REPORT);
    LLVMBasicBlockRef faulted = ir_new_block();
    ir_ref fault_kind = ir_load(ir_i32_type(), ir_at(report, offsetof(struct jit_report, kind)), 4);
    ir_expect(ir_compare_imm(LLVMIntEQ, fault_kind, 0), faulted);
    LLVMBasicBlockRef here = ir_current_block();
    ir_enter(faulted);
    if (instruction_offset)
        ir_store(instruction_offset, ir_at(report, offsetof(struct jit_report, offset)), 4);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
    ir_enter(here);
}
