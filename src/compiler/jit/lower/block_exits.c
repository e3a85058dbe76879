/* The ways in which a path leaves a basic block: over an edge to another block, at a barrier, or by returning
 * from the thread function with a status or a fault.
 *
 * Every edge goes through go_to(), which is therefore where lanes reconverge, where loops poll the watchdog's
 * stop flag, and where a back edge is checked against what its loop's header assumed. */
#include "compiler/jit/lower/translation.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"

#include <stdlib.h>
#include <string.h>

static void end_path(struct translation *t)
{
    free(t->cells);
    t->cells = NULL;
}

/* Tells the engine at which instruction the thread stopped or faulted. */
static void report_offset(const struct translation *t)
{
    ir_store(ir_i32(t->inst->offset),
             ir_at(thread_parameter(THREAD_REPORT), offsetof(struct jit_report, offset)), 4);
}

static void report_fault(const struct translation *t, unsigned kind, value_ref detail)
{
    ir_ref report = thread_parameter(THREAD_REPORT);
    report_offset(t);
    ir_store(ir_i32(kind), ir_at(report, offsetof(struct jit_report, kind)), 4);
    ir_store(value_ir(detail, 64, 1), ir_at(report, offsetof(struct jit_report, detail)), 8);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
}

void fault_if(struct translation *t, value_ref condition, unsigned kind, value_ref detail)
{
    if (value_is(condition, 0))
        return;
    LLVMBasicBlockRef failure = ir_new_block();
    ir_expect(value_ir(bool_not(condition), 1, 1), failure);
    LLVMBasicBlockRef here = ir_current_block();
    ir_enter(failure);
    report_fault(t, kind, detail);
    ir_enter(here);
}

void fault_now(struct translation *t, unsigned kind, int64_t detail)
{
    report_fault(t, kind, value_constant(detail));
    end_path(t);
}

void thread_return(struct translation *t, enum jit_status status)
{
    /* The engine calls all threads of the group again while any is suspended. The marker tells that this one
     * has ended. */
    if (t->kernel_info->state_bytes)
        ir_store(ir_i32(JIT_RESUME_ENDED), thread_parameter(THREAD_STATE), 4);
    LLVMBuildRet(ir.builder, ir_i32(status));
    end_path(t);
}

struct edge path_fork(struct translation *t, value_ref condition)
{
    struct edge other = {cells_copy(t->cells), ir_new_block()};
    LLVMBasicBlockRef next = ir_new_block();
    ir_branch(value_ir(condition, 1, 1), next, other.from);
    ir_enter(next);
    return other;
}

void path_resume(struct translation *t, struct edge path)
{
    ir_enter(path.from);
    t->cells = path.cells;
}

/* Fills in a block that ends a thread which was told to stop. The current path goes on. */
static void return_stopped(const struct translation *t, LLVMBasicBlockRef stopped)
{
    LLVMBasicBlockRef here = ir_current_block();
    ir_enter(stopped);
    report_offset(t);
    LLVMBuildRet(ir.builder, ir_i32(JIT_STOPPED));
    ir_enter(here);
}

/* Lets the watchdog end an endless loop. Every cycle has a jump to an offset that is not higher, so it is
 * enough to poll on those. */
static void poll_stop(const struct translation *t, uint32_t successor)
{
    LLVMBasicBlockRef stopped = ir_new_block();
    target->poll_stop_flag(t, successor, stopped);
    return_stopped(t, stopped);
}

void yield_to_other_threads(struct translation *t)
{
    LLVMBasicBlockRef stopped = ir_new_block();
    t->kernel_info->yields = true;
    target->yield(stopped);
    return_stopped(t, stopped);
}

/* Reconvergence: enables the lanes that wait at the block. If no lane can be waiting elsewhere, the execution
 * mask is set to the dispatch mask, which it then equals. That is often a constant, so the code after an
 * `endif` needs no masking. */
static void reconverge(struct translation *t, const struct block *block)
{
    if (block->slot == NO_SLOT)
        return;
    unsigned cell = waiting_cell(t, block->slot);
    value_ref active = int_or(mask_read(t, CELL_ACTIVE), mask_read(t, cell), 32);
    mask_write(t, cell, value_constant(0));
    bool all_back = true;
    for_each_waiting_slot (slot, &t->cfg, block)
        all_back = all_back && value_is(mask_read(t, waiting_cell(t, slot)), 0);
    mask_write(t, CELL_ACTIVE, all_back ? t->lane_mask : active);
}

/* A block keeps the cells that lanes which may be waiting will read. On an edge where none do wait, those
 * hold what other variables have left behind. Under a lane split, merging that with the real values would
 * look like a use of other lanes, so it is dropped. */
static void drop_leftovers(struct translation *t, uint32_t successor)
{
    uint8_t needed[CELL_ACTIVE];
    memcpy(needed, t->liveness.live_in[successor], sizeof needed);
    for_each_waiting_slot (slot, &t->cfg, &t->cfg.blocks[successor]) {
        if (!slot || value_is(mask_read(t, waiting_cell(t, slot)), 0))
            continue;
        const uint8_t *there = t->liveness.live_in[t->cfg.slots.items[slot]];
        for (unsigned cell = 0; cell < CELL_ACTIVE; cell++)
            needed[cell] |= there[cell];
    }
    for (unsigned cell = 0; cell < CELL_ACTIVE; cell++)
        if (!needed[cell])
            t->cells->at[cell] = cell_zero();
}

/* Jump threading. A path with no enabled lanes only hops from one divergent branch to the next, until it
 * finds waiting lanes. Such a branch is lowered again for this path alone. If the path were merged with the
 * others, their mask would become a phi and no longer be a constant.
 *
 * Only the branch's own lanes count: a CM thread has 32, and on Gen12 its branches may have 8. */
static bool can_thread_jump(const struct translation *t, uint32_t successor)
{
    const struct block *block = &t->cfg.blocks[successor];
    const struct eu_inst *inst = &t->cfg.program->insts[block->first];
    struct eu_branch branch = eu_branch_of(inst);
    bool is_direct_divergent_branch = eu_branch_is_divergent(branch.kind) && !branch.distance;
    bool is_forward = !block->is_loop_header && block->rpo_index > t->cfg.blocks[t->block].rpo_index;
    if (!is_direct_divergent_branch || !is_forward)
        return false;
    value_ref active = mask_read(t, CELL_ACTIVE);
    return value_is_constant(active) && !(active->range.low >> inst->first_lane & low_bits(inst->lanes));
}

static void thread_jump(struct translation *t, uint32_t successor)
{
    uint32_t block = t->block;
    const struct eu_inst *inst = t->inst;
    t->block = successor;
    t->inst = &t->cfg.program->insts[t->cfg.blocks[successor].first];
    struct eu_branch branch = eu_branch_of(t->inst);
    lower_branch_without_lanes(t, &branch);
    t->block = block;
    t->inst = inst;
}

void go_to(struct translation *t, int64_t offset)
{
    ir.late_deopt_exit = NULL;
    uint32_t successor = cfg_block_at(&t->cfg, offset);
    if (!cfg_has_edge(&t->cfg, t->block, successor)) {
        bool is_instruction = eu_program_find(t->cfg.program, offset) >= 0;
        fault_now(t, is_instruction ? JIT_FAULT_UNKNOWN_JUMP_TARGET : EU_FAULT_MISSED, offset);
        return;
    }
    if (offset <= t->inst->offset)
        poll_stop(t, successor);
    reconverge(t, &t->cfg.blocks[successor]);

    struct block_state *state = &t->blocks[successor];
    bool is_ahead = t->cfg.blocks[successor].rpo_index > t->rpo_index;
    if (is_ahead && can_thread_jump(t, successor)) {
        thread_jump(t, successor);
    } else if (is_ahead) {
        if (ir.lane_split > 1 && t->liveness.solved)
            drop_leftovers(t, successor);
        /* A forward edge. The path stays open until its block merges all that reach it. */
        state->edges =
            compiler_copy(&(struct edge){.cells = t->cells, .from = ir_current_block(), .next = state->edges},
                          sizeof(struct edge));
        t->cells = NULL;
    } else if (state->loop.header) {
        /* A back edge, to a header that this pass has translated. */
        t->is_valid &= loop_add_back_edge(&state->loop, t->cells, t->liveness.live[successor]);
        if (target->close_loop)
            target->close_loop(t, successor);
        end_path(t);
    } else {
        /* A back edge to a header that this pass skipped as unreachable. The next pass will translate it.
         * This one is discarded, and the return only terminates the LLVM block. */
        state->has_only_back_edges = true;
        loop_keep_in_memory(&state->loop, t->liveness.cell_count);
        t->is_valid = false;
        thread_return(t, JIT_FAULTED);
    }
}

/* A barrier has two halves: a message to the gateway signals it (messages/send.c), and `wait` blocks. A
 * `wait` with no signal before it would never end, and is a fault, as in the interpreter's
 * wait_at_barrier(). */
void lower_wait(struct translation *t)
{
    value_ref signalled = mask_read(t, CELL_SIGNALLED);
    if (value_is(signalled, 0) || !t->request->setup.has_barrier) {
        fault_now(t, EU_FAULT_NEVER_NOTIFIED, 0);
        return;
    }
    fault_if(t, int_compare(LLVMIntEQ, signalled, value_constant(0)), EU_FAULT_NEVER_NOTIFIED, signalled);
    mask_write(t, CELL_SIGNALLED, value_constant(0));
    target->wait_at_barrier(t);
}
