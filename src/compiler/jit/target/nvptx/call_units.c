/* How code on a GPU reaches the units. They are compiled to bitcode and linked into the kernel, so the calls
 * are direct. */
#include "compiler/jit/messages/outlined.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include <stdio.h>

/* The body of a helper. The site is a constant in it, so once jit_send() is inlined, LLVM keeps only the unit
 * that this message needs. */
static void call_send(const void *site)
{
    enum { CALL, REPORT, LOCAL_MEMORY, MESSAGE, LANE_MASK, PARAMETER_COUNT };
    ir_ref parameters[PARAMETER_COUNT];
    LLVMGetParams(ir.function, parameters);
    nvptx_call_runtime("jit_send", ir_void_type(),
                       IR_LIST(parameters[CALL], parameters[REPORT], parameters[LOCAL_MEMORY],
                               ir_constant_data(site, sizeof(struct jit_site)), parameters[MESSAGE],
                               parameters[LANE_MASK], LLVMConstNull(ir_pointer_type())));
}

/* Messages with equal descriptors share a helper, whose site has the offset of the first of them. So the
 * offset in a fault's report is corrected afterwards. */
void nvptx_call_units(const struct message *m)
{
    const struct jit_site *site = &m->site;
    char name[64];
    snprintf(name, sizeof name, "send_%x_%x_%x_%u", site->sfid, site->descriptor, site->extended,
             site->lanes);
    ir_ref lane_mask = value_ir(m->mask, 32, 1);
    call_outlined(name, LLVMCCallConv, call_send, site, RUNTIME_ARGUMENTS(m->t->message, lane_mask));
    return_if_faulted(ir_i32(site->offset));
}

void nvptx_call_units_dynamic(const struct jit_dynamic_site *site, ir_ref registers, ir_ref lane_mask,
                              ir_ref descriptor, ir_ref extended)
{
    ir_ref data = ir_constant_data(site, sizeof *site);
    nvptx_call_runtime("jit_send_dynamic", ir_void_type(),
                       RUNTIME_ARGUMENTS(data, registers, lane_mask, descriptor, extended));
    return_if_faulted(ir_i32(site->offset));
}
