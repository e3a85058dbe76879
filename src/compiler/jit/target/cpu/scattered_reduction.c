/* A fast path for reductions: stateless atomic additions that return nothing. The engine may point their
 * inline cache at a worker's private copy of the buffer (vgpu/engines/cpu/reduction.h). If it has, and the
 * lanes are adjacent dwords, the message is one vector load, addition and store. */
#include "compiler/jit/target/cpu/scattered.h"

static bool subtracts(const struct unit_request *r)
{
    return r->function == GEN_ATOMIC_SUBTRACT || r->function == GEN_ATOMIC_DECREMENT;
}

static ir_ref is_private_copy(ir_ref memory)
{
    ir_ref distance = ir_sub(ir_cast(LLVMPtrToInt, memory, ir_i64_type()),
                             ir_cast(LLVMPtrToInt, call_pointer(reductions), ir_i64_type()));
    return ir_compare_imm(LLVMIntULT, distance, JIT_REDUCTION_COUNT * JIT_REDUCTION_BYTES);
}

/* Disabled lanes add 0. */
LLVMBasicBlockRef scattered_reduction(const struct scattered *s, ir_ref *replies)
{
    uint64_t steps[EU_MAX_LANES];
    for (unsigned lane = 0; lane < s->lanes; lane++)
        steps[lane] = (uint64_t)4 * lane;
    ir_ref addresses = value_ir(s->offsets, 64, s->lanes), first = ir_lane(addresses, 0);
    ir_ref outliers =
        ir_compare(NE, addresses, ir_add(ir_splat(first, s->lanes), ir_int_vector(64, steps, s->lanes)));
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(is_private_copy(s->bounds.memory), rest);
    ir_expect(ir_and(ir_not(ir_any(outliers)), bounds_contain_range(&s->bounds, first, 4 * s->lanes)), rest);

    ir_ref pointer = ir_offset(s->bounds.memory, bounds_offset(&s->bounds, first));
    ir_ref old = ir_load(ir_int_type(32, s->lanes), pointer, 4);
    ir_ref amounts = s->channel_count ? value_ir(s->data[0], 32, s->lanes) : ir_int_like(old, 1);
    amounts = ir_select(ir_unpack_bits(value_ir(s->m->mask, 32, 1), s->lanes), amounts, ir_int_like(old, 0));
    ir_store(ir_binary(subtracts(s->r) ? LLVMSub : LLVMAdd, old, amounts), pointer, 4);
    return rest;
}
