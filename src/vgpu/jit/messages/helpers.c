/* Code that many messages share. It keeps its caller's registers, so that a call costs the usual path
 * nothing. */
#include "vgpu/jit/gpu/nvptx.h"
#include "vgpu/jit/messages/message.h"

#include <stdio.h>
#include <string.h>

void call_helper(const char *name, helper_body *body, const void *context, ir_ref *arguments, unsigned count)
{
    ir_ref helper = LLVMGetNamedFunction(ir.module, name);
    if (!helper) {
        struct ir caller = ir;
        LLVMBasicBlockRef here = ir_here();
        LLVMTypeRef parameters[THREAD_PARAMETER_COUNT];
        for (unsigned i = 0; i < count; i++)
            parameters[i] = LLVMTypeOf(arguments[i]);
        ir_begin_function(name, LLVMVoidType(), parameters, count);
        helper = ir.function;
        LLVMSetFunctionCallConv(helper, LLVMPreserveAllCallConv);
        ir_set_attribute(helper, LLVMAttributeFunctionIndex, "noinline", 0);
        body(context);
        LLVMBuildRetVoid(ir.builder);
        ir = caller;
        ir_enter(here);
    }
    ir_call(helper, arguments, count);
}

static void forward_to_support(const void *context)
{
    ir_ref arguments[THREAD_PARAMETER_COUNT] = {NULL};
    LLVMTypeRef parameters[THREAD_PARAMETER_COUNT];
    unsigned count = LLVMCountParams(ir.function);
    LLVMGetParams(ir.function, arguments);
    LLVMGetParamTypes(LLVMGlobalGetValueType(ir.function), parameters);
    ir_ref function = ir_load_fixed(ir_pointer_type(), arguments[0],
                                    offsetof(struct jit_call, support) + *(const size_t *)context);
    if (ir.has_avx)
        ir_call_intrinsic("llvm.x86.avx.vzeroupper", NULL, 0);
    LLVMBuildCall2(ir.builder, LLVMFunctionType(LLVMVoidType(), parameters, count, false), function,
                   arguments, count, "");
}

void call_support(size_t offset, ir_ref *arguments, unsigned count)
{
    ir_ref report = thread_parameter(THREAD_REPORT);
    ir_ref all[THREAD_PARAMETER_COUNT] = {thread_parameter(THREAD_CALL), report,
                                          thread_parameter(THREAD_LOCAL_MEMORY)};
    memcpy(all + 3, arguments, count * sizeof(ir_ref));
    char name[32];
    snprintf(name, sizeof name, "support_%zu", offset);
    if (ir.for_gpu)
        gpu_support(offset == offsetof(struct jit_support, send) ? "jit_send" : "jit_send_open",
                    LLVMVoidType(), all, 3 + count);
    else
        call_helper(name, forward_to_support, &offset, all, 3 + count);

    LLVMBasicBlockRef faulted = ir_new_block();
    ir_expect(
        ir_test(LLVMIntEQ, ir_load(LLVMInt32Type(), ir_at(report, offsetof(struct jit_report, kind)), 4), 0),
        faulted);
    LLVMBasicBlockRef here = ir_here();
    ir_enter(faulted);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
    ir_enter(here);
}
