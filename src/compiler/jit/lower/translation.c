/* Walks the blocks, and does so again until the walk finds nothing that it did not count on. */
#include "compiler/jit/lower/translation.h"

#include "compiler/jit/target/target.h"
#include "compiler/jit/values/speculation.h"

#include <stdlib.h>

/* After so many walks the loops keep everything in memory, which ends the learning. */
enum { MAX_HOPEFUL_WALKS = 24, MAX_WALKS = 200 };

static void lower_instruction(struct translation *t)
{
    struct eu_branch branch = eu_branch_of(t->inst);
    bool has_lanes = eu_ops[t->inst->op].traits & EU_ON_ANY || t->inst->op == EU_OP_SEND ||
                     branch.kind > EU_BRANCH_UNIFORM;
    if (has_lanes && !t->inst->no_mask && !t->inst->send.end_of_thread)
        t->reply->lane_split = MIN(t->reply->lane_split, t->inst->lanes);
    if (branch.kind != EU_BRANCH_NONE) {
        lower_branch(t, &branch);
        return;
    }
    switch (t->inst->op) {
    case EU_OP_NOP:
    case EU_OP_SYNC: break;
    case EU_OP_ILLEGAL: fault_now(t, EU_FAULT_ILLEGAL, 0); break;
    case EU_OP_WAIT: lower_wait(t); break;
    case EU_OP_SEND: lower_send(t); break;
    default: lower_arithmetic(t); break;
    }
}

static void walk_block(struct translation *t, const struct cells *at_entry)
{
    const struct block *block = &t->graph.blocks[t->block];
    struct block_state *state = &t->blocks[t->block];
    const uint8_t *needed = t->demand.needed[t->block];
    if (state->edges) {
        t->cells = merge_edges(state->edges, needed);
    } else if (state->entered_from_behind) {
        ir_enter(ir_new_block());
        t->cells = cells_copy(at_entry);
    } else {
        return;
    }
    if (block->starts_loop && target->enter_loop)
        target->enter_loop(t);
    if (block->starts_loop)
        loop_enter(&state->loop, t->cells, needed);

    for (uint32_t i = block->first; i < block->end && t->cells; i++) {
        t->inst = &t->graph.program->insts[i];
        ir.retry = target->can_deoptimise_late && !t->cells->committed ? ir.refusal : NULL;
        demand_begin(&t->demand, i);
        lower_instruction(t);
        demand_end(&t->demand, i);
    }
    if (t->cells)
        go_to(t, t->inst->offset + t->inst->size);
    ir.retry = NULL;
}

static void begin_function(const struct translation *t)
{
    LLVMTypeRef parameters[THREAD_PARAMETER_COUNT];
    for (unsigned i = 0; i < THREAD_PARAMETER_COUNT; i++)
        parameters[i] = i < THREAD_LANE_MASK ? ir_pointer_type() : LLVMInt32Type();
    ir_begin_function(t->speculates ? "speculating" : "cautious", LLVMInt32Type(), parameters,
                      THREAD_PARAMETER_COUNT);
    const size_t readable[] = {
        [THREAD_CALL] = sizeof(struct jit_call),
        [THREAD_BINDINGS] = sizeof(struct unit_bindings),
        [THREAD_SHARED_PAYLOAD] = (size_t)t->request->setup.shared_regs * EU_REG_BYTES,
        [THREAD_OWN_PAYLOAD] = (size_t)t->request->setup.own_regs * EU_REG_BYTES,
    };
    for (unsigned i = 0; i < ARRAY_SIZE(readable); i++)
        if (readable[i])
            ir_set_attribute(ir.function, (int)i + 1, "dereferenceable", readable[i]);
}

/* Returns the cells that a thread starts with, in the block where it does. */
static struct cells *build_entry(struct translation *t)
{
    const struct jit_setup *setup = &t->request->setup;
    bool parks = t->reply->state_bytes != 0;
    ir_ref state = thread_parameter(THREAD_STATE), mask = thread_parameter(THREAD_LANE_MASK);
    t->message = ir_stack(JIT_PAYLOAD_BYTES + JIT_REPLY_BYTES);
    target->begin_pass(t);
    t->lane_mask = setup->masks_differ && !t->speculates ? value_from_bits(mask, false)
                                                         : value_constant(setup->lane_mask);
    struct cells *cells =
        payload_cells(t, parks ? ir_at(state, JIT_STATE_CELLS) : ir_stack(t->demand.cell_count));
    cells->memory_outlives_start = parks;

    LLVMBasicBlockRef gate = ir_new_block();
    ir_ref resume =
        parks ? ir_with(LLVMAnd, ir_load(LLVMInt32Type(), state, 4), ~JIT_RESUME_CAUTIOUSLY) : ir_i32(0);
    t->resume_switch = LLVMBuildSwitch(ir.builder, resume, gate, 0);
    ir_enter(gate);
    if (t->speculates) {
        ir.gate = gate;
        ir.refusal = ir_new_block();
        if (setup->masks_differ)
            guess(ir_test(LLVMIntEQ, mask, setup->lane_mask));
        ir_enter(ir.refusal);
        LLVMBuildRet(ir.builder, target->deoptimise(t->cautious));
        ir_enter(ir_new_block());
    }
    return cells;
}

/* An earlier walk knew less, and may have taken a message for one that can reach anything. */
static void forget_reach(struct jit_reply *reply)
{
    *reply = (struct jit_reply){.guard_count = reply->guard_count,
                                .state_bytes = reply->state_bytes,
                                .window_count = reply->window_count,
                                .lane_split = ir.lane_split};
}

static void walk(struct translation *t)
{
    if (!t->speculates)
        forget_reach(t->reply);
    begin_function(t);
    t->holds = true;
    ir.guesses = 0;
    struct cells *at_entry = build_entry(t);
    LLVMBasicBlockRef start = ir_here();
    for (uint32_t i = 0; i < t->graph.block_count; i++) {
        t->blocks[i].edges = NULL;
        t->blocks[i].loop.header = NULL;
    }
    t->blocks[0].edges = &(struct edge){cells_copy(at_entry), ir_here()};
    for (t->rank = 0; t->rank < t->graph.order.count; t->rank++) {
        t->block = t->graph.order.items[t->rank];
        walk_block(t, at_entry);
    }
    if (ir.gate) {
        if (target->finish_entry_checks)
            target->finish_entry_checks();
        ir_enter(ir.gate);
        ir_jump(start);
    }
    ir.gate = ir.refusal = NULL;
    free(at_entry);
}

static void reset_loops(struct translation *t, bool give_up)
{
    for (uint32_t i = 0; i < t->graph.block_count; i++) {
        struct block_state *state = &t->blocks[i];
        free(state->loop.cells);
        state->loop = (struct loop){0};
        if (t->graph.blocks[i].starts_loop && (give_up || state->entered_from_behind))
            loop_give_up(&state->loop, t->demand.cell_count);
    }
}

/* The speculating function must get by with the solution that the cautious one was built on: NULL if not. */
static ir_ref build_function(struct translation *t, bool speculates)
{
    t->speculates = t->demand.frozen = speculates;
    reset_loops(t, false);
    for (unsigned walks = 1; walks < MAX_WALKS; walks++) {
        walk(t);
        if (t->holds && !t->demand.outdated && t->demand.solved)
            return ir.function;
        LLVMDeleteFunction(ir.function);
        if (speculates && (t->demand.outdated || !ir.guesses))
            return NULL;
        /* The first walk took every cell to be needed, and what it learned of loops is too gloomy. */
        if (!t->demand.solved || walks == MAX_HOPEFUL_WALKS)
            reset_loops(t, t->demand.solved);
        if (t->demand.outdated || !t->demand.solved)
            demand_solve(&t->demand);
    }
    compiler_fail("the analysis of the kernel's loops does not settle");
}

static bool waits(const struct eu_program *program)
{
    for (uint32_t i = 0; i < program->count; i++)
        if (program->insts[i].op == EU_OP_WAIT)
            return true;
    return false;
}

struct thread_functions translate_kernel(const struct jit_request *request, const struct eu_program *program,
                                         struct jit_reply *reply, struct jit_guard **guards)
{
    struct translation *t = compiler_alloc(1, sizeof *t);
    t->request = request;
    t->reply = reply;
    graph_build(&t->graph, program);
    demand_init(&t->demand, &t->graph, request->setup.masks_differ ? 0 : request->setup.lane_mask);
    t->blocks = compiler_alloc(t->graph.block_count, sizeof *t->blocks);
    if (waits(program) && request->setup.has_barrier && target->barrier_suspends)
        reply->state_bytes = JIT_STATE_CELLS + ALIGN_UP(t->demand.cell_count, 64);

    t->cautious = build_function(t, false);
    struct thread_functions functions = {t->cautious};
    if (target->should_speculate(&request->setup, program))
        functions.speculating = build_function(t, true);
    if (functions.speculating && !ir.guesses) {
        LLVMDeleteFunction(functions.speculating);
        functions.speculating = NULL;
    }
    reply->cooperates = reply->uses_local_memory || (request->setup.has_barrier && waits(program));
    *guards = t->guards;
    return functions;
}
