/* The members of the target table that are a few lines each on a CPU. They emit LLVM's portable vector IR,
 * which the back end maps to whatever instructions there are. */
#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/messages/outlined.h"
#include "compiler/jit/messages/oword_block.h"
#include "compiler/jit/target/cpu/cpu.h"

#include <stdio.h>
#include <string.h>

/* A longer kernel is not worth compiling twice. */
enum { MAX_SPECULATIVE_INSTRUCTIONS = 8000 };

enum { SCATTERED_POINTER_BYTES = EU_MAX_LANES * sizeof(void *) };

struct cpu_isa cpu_isa;

ir_ref cpu_pack_bits(ir_ref booleans)
{
    uint64_t packed;
    if (ir_constant_bits(booleans, &packed))
        return ir_i32(packed);
    return ir_resize(ir_bitcast(booleans, ir_int_type(ir_lanes(booleans), 1)), 32, false);
}

ir_ref cpu_unpack_bits(ir_ref dword, unsigned lanes, bool is_execution_mask)
{
    if (cpu_isa.has_mask_registers)
        return ir_bitcast(ir_resize(dword, lanes, false), ir_int_type(1, lanes));

    /* Without mask registers LLVM expands that cast lane by lane, so each lane tests its own bit. */
    uint64_t bits[EU_MAX_LANES] = {0};
    for (unsigned i = 0; i < lanes; i++)
        bits[i] = 1u << i;
    return ir_compare_imm(LLVMIntNE, ir_and(ir_splat(dword, lanes), ir_int_vector(32, bits, lanes)), 0);
}

bool cpu_has_cheap_masks(void)
{
    return cpu_isa.has_mask_registers;
}

/* The masked intrinsics take only vectors, if need be of one lane. */
static ir_ref as_vector(ir_ref value)
{
    if (ir_lanes(value) > 1)
        return value;
    return LLVMBuildInsertElement(ir.builder, LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), 1)), value,
                                  ir_i32(0), "");
}

static ir_ref enabled_vector(ir_ref enabled, unsigned lanes)
{
    return as_vector(ir_splat(enabled ? enabled : ir_int(1, 1), lanes));
}

ir_ref cpu_gather(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    unsigned lanes = ir_lanes(pointers);

    if (lanes == 1 && !enabled)
        return ir_load(ir_int_type(bits, 1), pointers, alignment);
    LLVMTypeRef type = LLVMVectorType(ir_int_type(bits, 1), lanes);
    ir_ref loaded = llvm_masked_gather(type, as_vector(pointers), alignment, enabled_vector(enabled, lanes));
    return ir_bitcast(loaded, ir_int_type(bits, lanes));
}

/* An outlined function that stores each enabled lane of the two vectors in its first parameter: the pointers,
 * and after room for all of those, the values. `context` points to their width in bits. */
static void store_enabled_lanes(const void *context)
{
    unsigned bits = *(const unsigned *)context;
    ir_ref vectors = LLVMGetParam(ir.function, 0), enabled = LLVMGetParam(ir.function, 1);
    LLVMBasicBlockRef before = ir_current_block(), loop = ir_new_block(), body = ir_new_block(),
                      after = ir_new_block();
    ir_jump(loop);
    ir_enter(loop);
    ir_ref left = ir_phi(ir_i32_type());
    ir_phi_add(left, enabled, before);
    ir_branch(ir_compare_imm(LLVMIntNE, left, 0), body, after);
    ir_enter(body);
    ir_ref lane = ir_intrinsic("cttz", left, ir_int(1, 1));
    ir_ref pointer =
        ir_load(ir_pointer_type(), ir_offset(vectors, ir_binary_imm(LLVMMul, lane, sizeof(void *))), 8);
    ir_ref place = ir_offset(ir_at(vectors, SCATTERED_POINTER_BYTES), ir_binary_imm(LLVMMul, lane, bits / 8));
    ir_store(ir_load(ir_int_type(bits, 1), place, 1), pointer, 1);
    ir_phi_add(left, ir_and(left, ir_binary_imm(LLVMSub, left, 1)), body);
    ir_jump(loop);
    ir_enter(after);
}

/* Where the CPU has no masked scatter, LLVM would make two basic blocks for each lane, in a pass whose time
 * grows with the square of their number. */
static void scatter_in_a_loop(ir_ref values, ir_ref pointers, ir_ref enabled)
{
    unsigned bits = ir_bits(values), lanes = ir_lanes(pointers);
    char name[32];
    snprintf(name, sizeof name, "scatter_%u", bits);
    ir_store(pointers, ir_scratch(), 8);
    ir_store(ir_splat(values, lanes), ir_at(ir_scratch(), SCATTERED_POINTER_BYTES), 8);
    call_outlined(name, LLVMPreserveAllCallConv, store_enabled_lanes, &bits,
                  IR_LIST(ir_scratch(), cpu_pack_bits(ir_splat(enabled, lanes))));
}

void cpu_scatter(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    unsigned lanes = ir_lanes(pointers);

    if (lanes == 1 && !enabled) {
        ir_store(values, pointers, alignment);
        return;
    }
    bool has_instruction = cpu_isa.has_mask_registers && ir_bits(values) >= 32;
    if (enabled && !LLVMIsConstant(enabled) && lanes > 1 && !has_instruction) {
        scatter_in_a_loop(values, pointers, enabled);
        return;
    }
    llvm_masked_store(as_vector(ir_splat(values, lanes)), as_vector(pointers), alignment,
                      enabled_vector(enabled, lanes));
}

void cpu_fence(const struct message *m)
{
    LLVMBuildFence(ir.builder, LLVMAtomicOrderingAcquireRelease, false, "");
}

ir_ref cpu_local_memory_bytes(void)
{
    return bindings_field(local_bytes);
}

void cpu_begin_pass(const struct translation *t)
{
    cpu_forget_media_reads();
    if (memchr(t->polls, true, t->cfg.program->count))
        cpu_begin_counting_polls();
}

bool cpu_speculates_to_fuse_rows(const struct jit_setup *setup, const struct eu_program *program)
{
    return !setup->patterned_regs && !setup->masks_differ && cpu_short_row_bytes() &&
           program->count <= MAX_FUSED_INSTRUCTIONS;
}

bool cpu_should_speculate(const struct jit_setup *setup, const struct eu_program *program)
{
    bool has_something_to_assume =
        setup->patterned_regs || (setup->masks_differ && setup->lane_mask != JIT_ANY_SHAPE);
    return cpu_speculates_to_fuse_rows(setup, program) ||
           (has_something_to_assume && program->count <= MAX_SPECULATIVE_INSTRUCTIONS);
}

/* The loop over the threads sees this status, and calls the general version. */
ir_ref cpu_deoptimise(ir_ref general)
{
    return ir_i32(JIT_DEOPTIMISED);
}

/* The load has acquire ordering, which also keeps LLVM from hoisting other loads out of the loop. A kernel
 * that spins on memory, as for a software scoreboard, depends on that. */
void cpu_poll_stop_flag(const struct translation *t, uint32_t header, LLVMBasicBlockRef stopped)
{
    ir_ref stop = ir_load(ir_i32_type(), call_pointer(stop), 4);
    LLVMSetOrdering(stop, LLVMAtomicOrderingAcquire);
    ir_expect(ir_compare_imm(LLVMIntEQ, stop, 0), stopped);
}

bool cpu_lower_oword_block(const struct message *m)
{
    struct oword_block block;
    if (!oword_block_prepare(m, &block))
        return false;
    oword_block_move(m, &block, 1);
    return true;
}
