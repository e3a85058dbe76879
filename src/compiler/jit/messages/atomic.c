/* The data port's atomic operations that map to LLVM's `atomicrmw`: integer ones on dwords and qwords. All
 * others, such as compare-and-swap and the float operations, go to vgpu/units/atomic.c.
 *
 * The CPU target calls atomic_update() for one lane at a time. NVPTX takes only the operation from here, and
 * emits it with nvptx_atomic(). */
#include "compiler/jit/messages/scattered.h"

static const struct {
    bool has_inline_code;
    LLVMAtomicRMWBinOp operation;
    /* The same operation without atomicity is an opcode or an intrinsic. An exchange needs neither. */
    LLVMOpcode opcode;
    const char *intrinsic;
} functions[] = {
    [GEN_ATOMIC_AND] = {true, LLVMAtomicRMWBinOpAnd, .opcode = LLVMAnd},
    [GEN_ATOMIC_OR] = {true, LLVMAtomicRMWBinOpOr, .opcode = LLVMOr},
    [GEN_ATOMIC_XOR] = {true, LLVMAtomicRMWBinOpXor, .opcode = LLVMXor},
    [GEN_ATOMIC_EXCHANGE] = {true, LLVMAtomicRMWBinOpXchg},
    [GEN_ATOMIC_INCREMENT] = {true, LLVMAtomicRMWBinOpAdd, .opcode = LLVMAdd},
    [GEN_ATOMIC_DECREMENT] = {true, LLVMAtomicRMWBinOpSub, .opcode = LLVMSub},
    [GEN_ATOMIC_ADD] = {true, LLVMAtomicRMWBinOpAdd, .opcode = LLVMAdd},
    [GEN_ATOMIC_SUBTRACT] = {true, LLVMAtomicRMWBinOpSub, .opcode = LLVMSub},
    [GEN_ATOMIC_SIGNED_MAX] = {true, LLVMAtomicRMWBinOpMax, .intrinsic = "llvm.smax"},
    [GEN_ATOMIC_SIGNED_MIN] = {true, LLVMAtomicRMWBinOpMin, .intrinsic = "llvm.smin"},
    [GEN_ATOMIC_UNSIGNED_MAX] = {true, LLVMAtomicRMWBinOpUMax, .intrinsic = "llvm.umax"},
    [GEN_ATOMIC_UNSIGNED_MIN] = {true, LLVMAtomicRMWBinOpUMin, .intrinsic = "llvm.umin"},
};

bool atomic_has_inline_code(const struct unit_request *request)
{
    return request->element_bytes >= 4 && request->function < ARRAY_SIZE(functions) &&
           functions[request->function].has_inline_code;
}

LLVMAtomicRMWBinOp atomic_operation(const struct unit_request *request)
{
    return functions[request->function].operation;
}

ir_ref atomic_update(const struct unit_request *request, ir_ref pointer, ir_ref operand, bool needs_atomicity)
{
    enum gen_atomic function = request->function;
    if (function == GEN_ATOMIC_INCREMENT || function == GEN_ATOMIC_DECREMENT)
        operand = ir_int_like(operand, 1);
    /* Gen promises that updates of one address are serialised, in no set order (IGC's vISA documentation,
     * DWORD_ATOMIC.md); a kernel orders other accesses with fence messages. So monotonic ordering is enough,
     * and NVPTX uses that. On x86 the strongest ordering is the same locked instruction. */
    if (needs_atomicity)
        return LLVMBuildAtomicRMW(ir.builder, functions[function].operation, pointer, operand,
                                  LLVMAtomicOrderingSequentiallyConsistent, false);
    ir_ref old = ir_load(LLVMTypeOf(operand), pointer, request->element_bytes), updated = operand;
    if (functions[function].opcode)
        updated = ir_binary(functions[function].opcode, old, operand);
    else if (functions[function].intrinsic)
        updated = ir_call_intrinsic(functions[function].intrinsic, IR_LIST(old, operand));
    ir_store(updated, pointer, request->element_bytes);
    return old;
}

bool message_is_reduction(const struct unit_request *r)
{
    return r->operation == UNIT_OP_ATOMIC && r->space == UNIT_SPACE_A64 && r->element_bytes == 4 &&
           !r->returns_value &&
           (r->function == GEN_ATOMIC_SUBTRACT || r->function == GEN_ATOMIC_DECREMENT ||
            r->function == GEN_ATOMIC_ADD || r->function == GEN_ATOMIC_INCREMENT);
}
