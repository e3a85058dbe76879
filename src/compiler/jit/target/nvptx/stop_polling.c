#include "compiler/jit/target/nvptx/stop_polling.h"

#include "compiler/jit/target/nvptx/nvptx.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_TIGHT_INSTRUCTIONS = 32, UNROLLED_TURNS = 4 };

/* The branch back of a short loop that holds no other; else NULL. A thread that takes only such branches ends
 * up in one loop, so it does no harm to start their counts anew. */
static const struct eu_inst *tight_end(const struct eu_program *program, uint32_t first)
{
    const struct eu_inst *start = &program->insts[first];
    for (const struct eu_inst *inst = start;
         inst < start + MIN(program->count - first, MAX_TIGHT_INSTRUCTIONS); inst++)
        if (eu_goes_back(inst))
            return eu_branch_of(inst).target == (int64_t)start->offset ? inst : NULL;
    return NULL;
}

void gpu_enter_loop(struct translation *t)
{
    struct block_state *state = &t->blocks[t->block];
    if (ir.lane_split == 1 ||
        !(state->tight_end = tight_end(t->graph.program, t->graph.blocks[t->block].first)))
        return;
    state->turns = ir_stack(4);
    ir_store(ir_i32(0), state->turns, 4);
}

/* The fence empties the cache of a loop that polls memory. */
void gpu_poll(const struct translation *t, uint32_t target, LLVMBasicBlockRef stopped)
{
    ir_ref counter = t->blocks[target].tight_end == t->inst ? t->blocks[target].turns : t->branch_count;
    ir_ref count = ir_with(LLVMAdd, ir_load(LLVMInt32Type(), counter, 4), 1);
    ir_store(count, counter, 4);
    LLVMBasicBlockRef look = ir_new_block();
    ir_expect(ir_test(LLVMIntNE, ir_with(LLVMAnd, count, CUDA_BRANCHES_BETWEEN_POLLS - 1), 0), look);
    LLVMBasicBlockRef onward = ir_here();
    ir_enter(look);
    ir_fence();
    ir_branch(ir_test(LLVMIntEQ,
                      gpu_support("cuda_should_stop", LLVMInt32Type(), IR_LIST(launch_pointer(control))), 0),
              onward, stopped);
    ir_enter(onward);
}

/* A loop's metadata names itself first. */
void gpu_ask_to_unroll(ir_ref way_back)
{
    static const char wish[] = "llvm.loop.unroll.count";
    LLVMContextRef context = LLVMGetGlobalContext();
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(context, NULL, 0),
                               LLVMValueAsMetadata(LLVMMDNode(
                                   IR_LIST(LLVMMDString(wish, sizeof wish - 1), ir_i32(UNROLLED_TURNS))))};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(context, parts, ARRAY_SIZE(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], loop);
    LLVMSetMetadata(way_back, LLVMGetMDKindID("llvm.loop", 9), LLVMMetadataAsValue(context, loop));
}
