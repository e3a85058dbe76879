/* Loops on a GPU. Reading the stop flag is slow there, so a thread counts its backward branches and polls
 * only now and then. A short innermost loop has its own counter and is unrolled, which leaves one test of the
 * count in several iterations. */
#include "compiler/jit/target/nvptx/operations.h"

#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/split.h"
#include "compiler/jit/target/nvptx/warp.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { MAX_TIGHT_INSTRUCTIONS = 32, UNROLL_COUNT = 4 };

/* If a short innermost loop starts at instruction `first`, returns its backward branch; otherwise NULL. Such
 * a loop's counter restarts each time that it is entered. That cannot hide an endless loop: a thread either
 * stays in this one, or comes back over another backward branch, which is counted. */
static const struct eu_inst *tight_end(const struct eu_program *program, uint32_t first)
{
    const struct eu_inst *start = &program->insts[first];
    for (const struct eu_inst *inst = start;
         inst < start + MIN(program->count - first, MAX_TIGHT_INSTRUCTIONS); inst++)
        if (eu_goes_back(inst))
            return eu_branch_of(inst).target == (int64_t)start->offset ? inst : NULL;
    return NULL;
}

/* Stack slots of the function that is being built: the thread's counter, and for each block that is the
 * header of a tight loop, that loop's backward branch and counter. */
static ir_ref branch_count;
static struct tight_loop {
    const struct eu_inst *end;
    ir_ref count;
} *tight_loops;

static ir_ref new_counter(void)
{
    ir_ref counter = ir_stack(4);
    ir_store(ir_i32(0), counter, 4);
    return counter;
}

void stop_polling_begin_pass(const struct translation *t)
{
    free(tight_loops);
    tight_loops = compiler_alloc(t->cfg.block_count, sizeof *tight_loops);
    branch_count = new_counter();
}

void nvptx_enter_loop(const struct translation *t)
{
    const struct eu_inst *end = tight_end(t->cfg.program, t->cfg.blocks[t->block].first);
    if (end && ir.lane_split != 1)
        tight_loops[t->block] = (struct tight_loop){end, new_counter()};
}

/* The GPU runs the other threads by itself. But a loop that spins on memory needs a fence, or it could keep
 * reading a stale cache line. That goes where the loop polls the stop flag. */
void nvptx_yield(LLVMBasicBlockRef stopped)
{
}

void nvptx_poll_stop_flag(const struct translation *t, uint32_t header, LLVMBasicBlockRef stopped)
{
    ir_ref counter = tight_loops[header].end == t->inst ? tight_loops[header].count : branch_count;
    ir_ref count = ir_binary_imm(LLVMAdd, ir_load(ir_i32_type(), counter, 4), 1);
    ir_store(count, counter, 4);
    LLVMBasicBlockRef poll = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntNE, ir_binary_imm(LLVMAnd, count, CUDA_BRANCHES_BETWEEN_POLLS - 1), 0),
              poll);
    LLVMBasicBlockRef onward = ir_current_block();
    ir_enter(poll);
    if (split.polls)
        ir_call_intrinsic("llvm.nvvm.membar.gl", NULL, 0);
    ir_ref stops = nvptx_call_runtime("cuda_should_stop", ir_i32_type(), IR_LIST(launch_pointer(control)));
    if (split_is_lockstep())
        stops = warp_shuffle(stops, ir_i32(0));
    ir_branch(ir_compare_imm(LLVMIntEQ, stops, 0), onward, stopped);
    ir_enter(onward);
}

/* LLVM requires the first operand of an llvm.loop node to be the node itself, which takes a temporary node to
 * build. */
static void request_unrolling(ir_ref back_edge)
{
    ir_ref hint =
        ir_metadata_node(IR_LIST(ir_metadata_string("llvm.loop.unroll.count"), ir_i32(UNROLL_COUNT)));
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(ir.context, NULL, 0), LLVMValueAsMetadata(hint)};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(ir.context, parts, ARRAY_SIZE(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], loop);
    LLVMSetMetadata(back_edge, ir_metadata_kind("llvm.loop"), LLVMMetadataAsValue(ir.context, loop));
}

void nvptx_close_loop(const struct translation *t, uint32_t header)
{
    if (tight_loops[header].end == t->inst)
        request_unrolling(LLVMGetBasicBlockTerminator(ir_current_block()));
}
