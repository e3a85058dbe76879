/* Finds the kernels whose lanes exchange data through memory (lane_order.h), keeps lanes in order there, and
 * lowers fences and barriers to the weakest that will do. A fence for the whole GPU waits for all of a
 * thread's stores, and costs more than most kernels' work. */
#include "compiler/jit/target/nvptx/lane_order.h"

#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/split.h"
#include "compiler/jit/target/nvptx/warp.h"

#include <stdlib.h>

/* What an instruction does to local memory, and whether threads wait for each other before it: all of the
 * split, or those that came through its block together. */
enum { READS = 1, WRITES = 2, UPDATES = 4, ALL_WAIT = 8, BLOCK_WAITS = 16, WAITS = ALL_WAIT | BLOCK_WAITS };

/* Of the general version: how each instruction accesses local memory, and whether a fence stands alone. */
static uint8_t *local_accesses;
static bool has_lone_fence;
/* For each block, the accesses that may have come since the last barrier, as the pass before has found them.
 * NULL if no access can see another. */
static uint8_t *earlier_accesses;

/* Atomics are right in any order. */
static bool may_see(uint8_t access, uint8_t earlier)
{
    return (access & READS && earlier & (WRITES | UPDATES)) || (access & UPDATES && earlier & WRITES);
}

/* Turns the accesses since the last barrier at a block's start into those before the instruction `end`.
 * Returns true if one on the way may see an earlier one. `counted` is WAITS if a warp's barriers count too.
 */
static bool follow_block(const struct cfg *cfg, const struct block *block, uint32_t end, uint8_t counted,
                         uint8_t *earlier)
{
    bool sees = false;
    uint8_t before_block = *earlier;
    for (uint32_t i = block->first; i < end; i++) {
        if (cfg->program->insts[i].op == EU_OP_WAIT || local_accesses[i] & counted & ALL_WAIT)
            *earlier = before_block = 0;
        if (local_accesses[i] & counted & BLOCK_WAITS)
            *earlier = before_block;
        sees |= may_see(local_accesses[i], *earlier);
        *earlier |= local_accesses[i] & ~WAITS;
    }
    return sees;
}

/* A forward dataflow analysis. Returns what follow_block() starts from for each block, or NULL if no access
 * may see another. */
static uint8_t *find_exchanges(const struct cfg *cfg, uint8_t counted)
{
    uint8_t *at_start = compiler_alloc(cfg->block_count, 1);
    bool exchanges = false;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0; i < cfg->order.count; i++) {
            const struct block *block = &cfg->blocks[cfg->order.items[i]];
            uint8_t earlier = at_start[cfg->order.items[i]];
            exchanges |= follow_block(cfg, block, block->end, counted, &earlier);
            for (uint32_t j = 0; j < block->successors.count; j++) {
                has_changed |= earlier & ~at_start[block->successors.items[j]];
                at_start[block->successors.items[j]] |= earlier;
            }
        }
    }
    if (exchanges)
        return at_start;
    free(at_start);
    return NULL;
}

void lane_order_begin_pass(const struct translation *t)
{
    if (t->is_speculative)
        return;
    free(earlier_accesses);
    earlier_accesses =
        t->liveness.solved && split.width > 1 && !split_is_lockstep() ? find_exchanges(&t->cfg, 0) : NULL;
    free(local_accesses);
    local_accesses = compiler_alloc(t->cfg.program->count, 1);
    has_lone_fence = false;
}

/* All independent threads can wait for each other only in a block that all of them reach, which is where no
 * lane may be waiting elsewhere. In any other, the threads that are there have taken the same branches, and
 * the warp runs them together. Their waiting only keeps the compilers from reordering the accesses. */
static void synchronise_before(const struct translation *t, uint32_t index, uint8_t access)
{
    const struct block *block = &t->cfg.blocks[t->block];
    bool has_all = cfg_next_waiting(&t->cfg, block, 0) == NO_SLOT;
    uint8_t earlier = has_all ? earlier_accesses[t->block] : 0;
    follow_block(&t->cfg, block, index, WAITS, &earlier);
    if (!may_see(access, earlier) && !(local_accesses[index] & WAITS))
        return;
    if (has_all)
        warp_synchronise();
    else
        warp_synchronise_active();
    local_accesses[index] |= has_all ? ALL_WAIT : BLOCK_WAITS;
}

/* A read may follow in a branch, where it would be too late. */
void nvptx_begin_branch(const struct translation *t)
{
    if (earlier_accesses && t->inst->predicate && eu_branch_is_divergent(eu_branch_of(t->inst).kind))
        synchronise_before(t, (uint32_t)(t->inst - t->cfg.program->insts), READS);
}

static uint8_t access_of(const struct unit_request *r)
{
    return r->space != UNIT_SPACE_LOCAL     ? 0
           : r->operation == UNIT_OP_ATOMIC ? UPDATES
           : r->writes                      ? WRITES
                                            : READS;
}

void nvptx_begin_message(const struct message *m)
{
    uint32_t index = (uint32_t)(m->t->inst - m->t->cfg.program->insts);
    if (earlier_accesses && access_of(m->request))
        synchronise_before(m->t, index, access_of(m->request));
    local_accesses[index] |= access_of(m->request);
    nvptx_end_message(m);
}

void nvptx_end_message(const struct message *m)
{
    if (m->request->writes && split_is_lockstep())
        warp_synchronise();
}

/* For local memory a sub-group's barrier leaves no trace in the code. For global memory it leaves a fence. */
bool lanes_need_lockstep(void)
{
    uint8_t *unordered = find_exchanges(&split.t->cfg, WAITS);
    bool needs = has_lone_fence || unordered;
    free(unordered);
    return needs;
}

static bool is_fence(const struct eu_inst *send)
{
    const struct eu_operand *descriptor = &send->send.descriptor;
    return send->send.sfid == GEN_SFID_DATA0 && descriptor->file == EU_FILE_IMMEDIATE &&
           gen_descriptor_port_type((uint32_t)descriptor->immediate) == GEN_DATA0_FENCE;
}

/* The next message that is no fence, or NULL if a branch comes first. */
static const struct eu_inst *next_message(const struct translation *t)
{
    const struct eu_program *program = t->cfg.program;
    for (const struct eu_inst *inst = t->inst + 1;
         inst < program->insts + program->count && eu_branch_of(inst).kind == EU_BRANCH_NONE; inst++)
        if (inst->op == EU_OP_SEND && !is_fence(inst))
            return inst;
    return NULL;
}

/* Gen12's kernels end with a fence, which the end of a launch makes needless. CUDA's barrier orders shared
 * memory by itself. From Gen11 on, a fence for local memory names its binding. */
void nvptx_fence(const struct message *m)
{
    const struct eu_inst *next = next_message(m->t);
    if (next && next->send.end_of_thread && next->send.sfid == GEN_SFID_SPAWNER)
        return;
    bool precedes_barrier = next && next->send.sfid == GEN_SFID_GATEWAY;
    bool is_local =
        m->t->cfg.program->gen->ver >= 11 && gen_descriptor_binding(m->site.descriptor) == UNIT_BINDING_LOCAL;
    has_lone_fence |= !precedes_barrier;
    if (!is_local)
        ir_call_intrinsic("llvm.nvvm.membar.gl", NULL, 0);
    else if (!precedes_barrier)
        ir_call_intrinsic("llvm.nvvm.membar.cta", NULL, 0);
}

void nvptx_wait_at_barrier(struct translation *t)
{
    ir_intrinsic(NVVM_BARRIER_SYNC, ir_i32(0));
}
