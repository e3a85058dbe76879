/* How code on a GPU reaches the units. They are compiled to bitcode and linked into the kernel, so the calls
 * are direct. They need all lanes of a message in one CUDA thread, so in lockstep the first calls them, and
 * passes the reply on to the others. */
#include "compiler/jit/messages/outlined.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/split.h"
#include "compiler/jit/target/nvptx/warp.h"

#include <stdio.h>

/* Calls a function that leaves its results in the report, and in `reply_bytes` at `reply`. */
static void call_once(const char *name, ir_ref *arguments, unsigned count, ir_ref reply, unsigned reply_bytes)
{
    enum { REPORT = 1 };
    if (!split_is_lockstep()) {
        nvptx_call_runtime(name, ir_void_type(), arguments, count);
        return;
    }
    LLVMBasicBlockRef first = ir_new_block(), all = ir_new_block();
    ir_branch(ir_compare_imm(LLVMIntEQ, warp_lane(), 0), first, all);
    ir_enter(first);
    nvptx_call_runtime(name, ir_void_type(), arguments, count);
    ir_jump(all);
    ir_enter(all);
    warp_share_memory(arguments[REPORT], sizeof(struct jit_report));
    warp_share_memory(reply, reply_bytes);
}

static void note_call(const struct translation *t)
{
    translation_note_cross_lane(t);
    split.calls_units = true;
}

/* The body of a helper. The site is a constant in it, so once jit_send() is inlined, LLVM keeps only the unit
 * that this message needs. */
static void call_send(const void *site)
{
    enum { CALL, REPORT, LOCAL_MEMORY, MESSAGE, LANE_MASK, PARAMETER_COUNT };
    ir_ref parameters[PARAMETER_COUNT];
    LLVMGetParams(ir.function, parameters);
    call_once("jit_send",
              IR_LIST(parameters[CALL], parameters[REPORT], parameters[LOCAL_MEMORY],
                      ir_constant_data(site, sizeof(struct jit_site)), parameters[MESSAGE],
                      parameters[LANE_MASK], LLVMConstNull(ir_pointer_type())),
              ir_at(parameters[MESSAGE], JIT_PAYLOAD_BYTES),
              ((const struct jit_site *)site)->request.reply_regs * EU_REG_BYTES);
}

/* Messages with equal descriptors share a helper, whose site has the offset of the first of them. So the
 * offset in a fault's report is corrected afterwards. */
void nvptx_call_units(const struct message *m)
{
    const struct jit_site *site = &m->site;
    char name[64];
    snprintf(name, sizeof name, "send_%x_%x_%x_%u", site->sfid, site->descriptor, site->extended,
             site->lanes);
    note_call(m->t);
    ir_ref lane_mask = value_ir(m->mask, 32, 1);
    call_outlined(name, LLVMCCallConv, call_send, site, RUNTIME_ARGUMENTS(m->t->message, lane_mask));
    return_if_faulted(ir_i32(site->offset));
}

void nvptx_call_units_dynamic(const struct jit_dynamic_site *site, ir_ref registers, ir_ref lane_mask,
                              ir_ref descriptor, ir_ref extended)
{
    ir_ref data = ir_constant_data(site, sizeof *site);
    unsigned reply = MAX(site->reply, 0),
             reply_bytes = site->reply < 0 ? 0 : MIN(EU_GRF_BYTES - reply, JIT_REPLY_BYTES);
    note_call(split.t);
    if (split_is_lockstep())
        warp_synchronise();
    call_once("jit_send_dynamic", RUNTIME_ARGUMENTS(data, registers, lane_mask, descriptor, extended),
              ir_at(registers, reply), reply_bytes);
    if (split_is_lockstep())
        warp_synchronise();
    return_if_faulted(ir_i32(site->offset));
}
