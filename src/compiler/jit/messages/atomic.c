/* The data port's atomic operations that map to LLVM's `atomicrmw`: integer ones on dwords and qwords. The
 * target calls this for one lane at a time. All others, such as compare-and-swap and the float operations, go
 * to the units, whose atomic.c defines them all. */
#include "compiler/jit/messages/scattered.h"

static const struct {
    bool known;
    LLVMAtomicRMWBinOp operation;
    /* The same operation without atomicity is an opcode or an intrinsic. An exchange needs neither. */
    LLVMOpcode opcode;
    const char *intrinsic;
} functions[] = {
    [GEN_ATOMIC_AND] = {true, LLVMAtomicRMWBinOpAnd, LLVMAnd},
    [GEN_ATOMIC_OR] = {true, LLVMAtomicRMWBinOpOr, LLVMOr},
    [GEN_ATOMIC_XOR] = {true, LLVMAtomicRMWBinOpXor, LLVMXor},
    [GEN_ATOMIC_EXCHANGE] = {true, LLVMAtomicRMWBinOpXchg},
    [GEN_ATOMIC_INCREMENT] = {true, LLVMAtomicRMWBinOpAdd, LLVMAdd},
    [GEN_ATOMIC_DECREMENT] = {true, LLVMAtomicRMWBinOpSub, LLVMSub},
    [GEN_ATOMIC_ADD] = {true, LLVMAtomicRMWBinOpAdd, LLVMAdd},
    [GEN_ATOMIC_SUBTRACT] = {true, LLVMAtomicRMWBinOpSub, LLVMSub},
    [GEN_ATOMIC_SIGNED_MAX] = {true, LLVMAtomicRMWBinOpMax, .intrinsic = "llvm.smax"},
    [GEN_ATOMIC_SIGNED_MIN] = {true, LLVMAtomicRMWBinOpMin, .intrinsic = "llvm.smin"},
    [GEN_ATOMIC_UNSIGNED_MAX] = {true, LLVMAtomicRMWBinOpUMax, .intrinsic = "llvm.umax"},
    [GEN_ATOMIC_UNSIGNED_MIN] = {true, LLVMAtomicRMWBinOpUMin, .intrinsic = "llvm.umin"},
};

bool atomic_is_known(const struct unit_request *request)
{
    return request->element_bytes >= 4 && request->function < ARRAY_SIZE(functions) &&
           functions[request->function].known;
}

LLVMAtomicRMWBinOp atomic_operation(const struct unit_request *request)
{
    return functions[request->function].operation;
}

ir_ref atomic_update(const struct unit_request *request, ir_ref pointer, ir_ref operand, bool is_shared)
{
    enum gen_atomic function = request->function;
    if (function == GEN_ATOMIC_INCREMENT || function == GEN_ATOMIC_DECREMENT)
        operand = ir_int_like(operand, 1);
    if (is_shared)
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
