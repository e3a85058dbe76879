/* Code that many messages share. It keeps its caller's registers, so that a call costs the usual path
 * nothing. */
#include "compiler/jit/messages/message.h"
#include "compiler/jit/target/nvptx/nvptx.h"

#include <stdio.h>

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
        if (!ir.for_gpu)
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

static void leave_if_faulted(uint32_t instruction_offset)
{
    ir_ref report = thread_parameter(THREAD_REPORT);
    LLVMBasicBlockRef faulted = ir_new_block();
    ir_expect(
        ir_test(LLVMIntEQ, ir_load(LLVMInt32Type(), ir_at(report, offsetof(struct jit_report, kind)), 4), 0),
        faulted);
    LLVMBasicBlockRef here = ir_here();
    ir_enter(faulted);
    if (ir.for_gpu)
        ir_store(ir_i32(instruction_offset), ir_at(report, offsetof(struct jit_report, offset)), 4);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
    ir_enter(here);
}

#define SUPPORT_LIST(...)                                                   \
    IR_LIST(thread_parameter(THREAD_CALL), thread_parameter(THREAD_REPORT), \
            thread_parameter(THREAD_LOCAL_MEMORY), __VA_ARGS__)

/* With the site in view, LLVM keeps only the unit that this kind of message needs. */
static void send_on_gpu(const void *site)
{
    ir_ref parameters[5];
    LLVMGetParams(ir.function, parameters);
    gpu_support("jit_send", LLVMVoidType(),
                IR_LIST(parameters[0], parameters[1], parameters[2],
                        ir_constant_data(site, sizeof(struct jit_site)), parameters[3], parameters[4],
                        LLVMConstNull(ir_pointer_type())));
}

void call_send(const struct jit_site *site, ir_ref memory, ir_ref lane_mask, ir_ref window)
{
    char name[64];
    snprintf(name, sizeof name, "send_%x_%x_%x_%u", site->sfid, site->descriptor, site->extended,
             site->lanes);
    if (ir.for_gpu)
        call_helper(name, send_on_gpu, site, SUPPORT_LIST(memory, lane_mask));
    else
        call_helper("send", forward_to_support, &(size_t){offsetof(struct jit_support, send)},
                    SUPPORT_LIST(ir_constant_data(site, sizeof *site), memory, lane_mask, window));
    leave_if_faulted(site->offset);
}

void call_send_open(const struct jit_open_site *site, ir_ref registers, ir_ref lane_mask, ir_ref descriptor,
                    ir_ref extended)
{
    ir_ref data = ir_constant_data(site, sizeof *site);
    if (ir.for_gpu)
        gpu_support("jit_send_open", LLVMVoidType(),
                    SUPPORT_LIST(data, registers, lane_mask, descriptor, extended));
    else
        call_helper("send_open", forward_to_support, &(size_t){offsetof(struct jit_support, send_open)},
                    SUPPORT_LIST(data, registers, lane_mask, descriptor, extended));
    leave_if_faulted(site->offset);
}
