/* The driver of the lowering: builds the thread function's entry, walks the blocks, and iterates to a
 * fixpoint.
 *
 * A pass depends on two analyses, and is also what feeds them. Liveness says which writes need a mask and
 * which registers need a phi, but learns what an instruction touches only from the accesses that a pass
 * records: an indirect operand or a message length is known only after constant propagation. Each loop header
 * optimistically assumes that nothing changes in its loop, until a back edge shows otherwise. So a pass that
 * has learnt something new is thrown away, and the result is the first one that confirms all its
 * assumptions. */
#include "compiler/jit/lower/translation.h"

#include "compiler/jit/analysis/polling.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/range_checks.h"
#include "compiler/jit/values/speculation.h"

#include <stdlib.h>

/* After MAX_OPTIMISTIC_PASSES, loops keep all registers in memory, which no back edge can contradict.
 * MAX_PASSES turns a failure to converge into an error. */
enum { MAX_OPTIMISTIC_PASSES = 24, MAX_PASSES = 200 };

void translation_guard(struct translation *t, enum jit_guard_kind kind, unsigned index)
{
    uint32_t count = t->kernel_info->guard_count;
    for (uint32_t i = 0; i < count; i++)
        if (t->guards[i].kind == kind && t->guards[i].index == index)
            return;
    t->guards = reallocarray(t->guards, count + 1, sizeof *t->guards);
    if (!t->guards)
        compiler_fail("out of memory");
    t->guards[count] = (struct jit_guard){kind, index};
    t->guards[count].value =
        jit_guard_value(&t->guards[count], t->request->shared_payload, &t->request->bindings);
    t->kernel_info->guard_count++;
}

static void lower_instruction(struct translation *t)
{
    struct eu_branch branch = eu_branch_of(t->inst);
    bool is_divergent_branch = eu_branch_is_divergent(branch.kind);
    bool has_lanes =
        eu_ops[t->inst->op].traits & EU_ON_ANY || t->inst->op == EU_OP_SEND || is_divergent_branch;
    bool obeys_mask = has_lanes && !t->inst->no_mask && !t->inst->send.end_of_thread;
    /* Code in which each lane is a work item has no masked instruction that is narrower than SIMD8. */
    if (obeys_mask && (t->inst->lanes < 8 || t->inst->first_lane % t->inst->lanes))
        translation_note_cross_lane(t);
    if (t->polls[t->inst - t->cfg.program->insts])
        yield_to_other_threads(t);
    if (branch.kind != EU_BRANCH_NONE) {
        if (target->begin_branch)
            target->begin_branch(t);
        lower_branch(t, &branch);
        return;
    }
    if (t->inst->dst.file == EU_FILE_INDIRECT && target->hand_over)
        hand_over_if_argument_is_hit(t);
    switch (t->inst->op) {
    case EU_OP_NOP:
    case EU_OP_SYNC: break;
    case EU_OP_ILLEGAL: fault_now(t, EU_FAULT_ILLEGAL, 0); break;
    case EU_OP_WAIT: lower_wait(t); break;
    case EU_OP_SEND: lower_send(t); break;
    default: lower_arithmetic(t); break;
    }
}

/* Merges the paths that have reached t->block, and lowers its instructions. A block that none has reached is
 * dead code, and is skipped. */
static void translate_block(struct translation *t, const struct cells *at_entry)
{
    const struct block *block = &t->cfg.blocks[t->block];
    struct block_state *state = &t->blocks[t->block];
    const uint8_t *live = t->liveness.live[t->block];
    if (state->edges) {
        t->cells = merge_edges(state->edges, live);
    } else if (state->has_only_back_edges) {
        /* The header needs some state to start from. This block has no predecessor, so its values never
         * arrive. */
        ir_enter(ir_new_block());
        t->cells = cells_copy(at_entry);
    } else {
        return;
    }
    if (block->is_loop_header && target->enter_loop)
        target->enter_loop(t);
    if (block->is_loop_header)
        loop_enter(&state->loop, t->cells, live);

    for (uint32_t i = block->first; i < block->end && t->cells; i++) {
        t->inst = &t->cfg.program->insts[i];
        /* Deoptimising runs the thread again from its start, which would repeat any side effect. */
        bool can_restart = target->can_deoptimise_late && !t->cells->has_side_effects;
        ir.late_deopt_exit = can_restart ? ir.deopt_exit : NULL;
        checks_begin_instruction();
        liveness_begin(&t->liveness, i);
        lower_instruction(t);
        liveness_end(&t->liveness, i);
    }
    if (t->cells)
        go_to(t, t->inst->offset + t->inst->size);
    checks_end_block();
    ir.late_deopt_exit = NULL;
}

static void begin_function(const struct translation *t)
{
    LLVMTypeRef parameters[THREAD_PARAMETER_COUNT];
    for (unsigned i = 0; i < THREAD_PARAMETER_COUNT; i++)
        parameters[i] = i < THREAD_LANE_MASK ? ir_pointer_type() : ir_i32_type();
    ir_begin_function(t->is_speculative ? "speculative" : "general", ir_i32_type(), parameters,
                      THREAD_PARAMETER_COUNT);
    /* `dereferenceable` lets LLVM hoist loads from these parameters out of branches and loops. Attributes
     * number the parameters from 1. */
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

/* Builds the prologue, and returns the initial registers with the builder in the block where the kernel's
 * code starts:
 *
 *     entry:         read the payload; switch on the resume point, if the thread has suspended before
 *     entry checks:  test the assumptions of a speculative function, or go to the deoptimisation exit
 *     start:         the kernel's first instruction
 *
 * The entry checks of a speculative function grow during the pass, so translate_pass() links them to the
 * start. */
static struct cells *build_entry(struct translation *t)
{
    const struct jit_setup *setup = &t->request->setup;
    bool suspends = t->kernel_info->state_bytes != 0;
    ir_ref state = thread_parameter(THREAD_STATE), mask = thread_parameter(THREAD_LANE_MASK);
    t->message = ir_stack(JIT_PAYLOAD_BYTES + JIT_REPLY_BYTES);
    target->begin_pass(t);
    t->lane_mask = setup->masks_differ && !t->is_speculative ? value_from_bits(mask, false)
                                                             : value_constant(setup->lane_mask);
    ir_ref home = suspends ? ir_at(state, JIT_STATE_CELLS) : ir_stack(t->liveness.cell_count);
    struct cells *cells = payload_cells(t, home);
    cells->memory_is_spill_area = suspends;

    LLVMBasicBlockRef entry_checks = ir_new_block();
    ir_ref resume = suspends ? thread_parameter(THREAD_RESUME) : ir_i32(0);
    t->resume_switch = LLVMBuildSwitch(ir.builder, resume, entry_checks, 0);
    ir_enter(entry_checks);
    if (t->is_speculative) {
        ir.entry_checks = entry_checks;
        ir.deopt_exit = ir_new_block();
        if (setup->masks_differ)
            speculate(ir_compare_imm(LLVMIntEQ, mask, setup->lane_mask));
        ir_enter(ir.deopt_exit);
        LLVMBuildRet(ir.builder, target->deoptimise(t->general));
        ir_enter(ir_new_block());
    }
    return cells;
}

/* Forgets which memory the kernel uses. An earlier pass may not have known a descriptor, and so have assumed
 * that its message can reach anything. */
static void reset_memory_use(struct jit_reply *reply)
{
    *reply = (struct jit_reply){.guard_count = reply->guard_count,
                                .state_bytes = reply->state_bytes,
                                .range_cache_entries = reply->range_cache_entries,
                                .lane_split = ir.lane_split};
}

/* Builds one candidate for the function. In reverse postorder, all forward edges to a block are known by the
 * time that it is translated. */
static void translate_pass(struct translation *t)
{
    if (!t->is_speculative)
        reset_memory_use(t->kernel_info);
    begin_function(t);
    t->is_valid = true;
    t->has_indirect_write = false;
    t->divergence = 0;
    ir.assumptions = 0;
    checks_begin_pass();
    struct cells *at_entry = build_entry(t);
    LLVMBasicBlockRef start = ir_current_block();
    for (uint32_t i = 0; i < t->cfg.block_count; i++) {
        t->blocks[i].edges = NULL;
        t->blocks[i].loop.header = NULL;
    }
    t->blocks[0].edges = &(struct edge){cells_copy(at_entry), ir_current_block()};
    for (t->rpo_index = 0; t->rpo_index < t->cfg.order.count; t->rpo_index++) {
        t->block = t->cfg.order.items[t->rpo_index];
        translate_block(t, at_entry);
    }
    if (t->kernel_info->hands_over && t->kernel_info->state_bytes && !t->is_speculative) {
        ir_enter(ir_new_block());
        LLVMAddCase(t->resume_switch, ir_i32(JIT_RESUME_INTERPRETED), ir_current_block());
        target->hand_over(NULL, NULL);
    }
    if (ir.entry_checks) {
        if (target->finish_entry_checks)
            target->finish_entry_checks();
        ir_enter(ir.entry_checks);
        ir_jump(start);
    }
    ir.entry_checks = ir.deopt_exit = NULL;
    free(at_entry);
}

/* Forgets what the passes have learnt about loops. Each starts again from the most optimistic shape or, with
 * `keep_in_memory`, from the most pessimistic. */
static void reset_loops(struct translation *t, bool keep_in_memory)
{
    for (uint32_t i = 0; i < t->cfg.block_count; i++) {
        struct block_state *state = &t->blocks[i];
        free(state->loop.cells);
        state->loop = (struct loop){0};
        if (t->cfg.blocks[i].is_loop_header && (keep_in_memory || state->has_only_back_edges))
            loop_keep_in_memory(&state->loop, t->liveness.cell_count);
    }
}

/* Runs passes until one confirms its assumptions. The speculative function must make do with the general
 * one's liveness, because a thread can move from one to the other at a barrier. Returns NULL if it cannot, or
 * if a failed pass found nothing to speculate on. */
static ir_ref build_function(struct translation *t, bool is_speculative)
{
    t->is_speculative = t->liveness.frozen = is_speculative;
    reset_loops(t, false);
    for (unsigned passes = 1; passes < MAX_PASSES; passes++) {
        translate_pass(t);
        bool is_fixpoint = t->is_valid && !t->liveness.outdated && t->liveness.solved;
        /* Only now are all accesses known. A kernel that polls needs one more pass, which adds the yields. */
        if (is_fixpoint && !is_speculative && target->yield && polling_find(&t->liveness, t->polls))
            is_fixpoint = false;
        if (is_fixpoint)
            return ir.function;
        LLVMDeleteFunction(ir.function);
        if (is_speculative && (t->liveness.outdated || !ir.assumptions))
            return NULL;
        /* The first pass took every cell to be live, so its loops carry more than they need. */
        if (!t->liveness.solved)
            reset_loops(t, false);
        else if (passes == MAX_OPTIMISTIC_PASSES)
            reset_loops(t, true);
        if (t->liveness.outdated || !t->liveness.solved)
            liveness_solve(&t->liveness);
    }
    compiler_fail("the analysis of the kernel's loops does not settle");
}

static bool has_wait(const struct eu_program *program)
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
    t->kernel_info = reply;
    t->guards = *guards;
    cfg_build(&t->cfg, program);
    uint32_t lanes_of_every_thread = request->setup.masks_differ ? 0 : request->setup.lane_mask;
    liveness_init(&t->liveness, &t->cfg, lanes_of_every_thread);
    t->blocks = compiler_alloc(t->cfg.block_count, sizeof *t->blocks);
    t->polls = compiler_alloc(program->count, sizeof *t->polls);
    bool waits_at_barrier = request->setup.has_barrier && has_wait(program);
    if (waits_at_barrier && target->barrier_suspends)
        reply->state_bytes = JIT_STATE_CELLS + ALIGN_UP(t->liveness.cell_count, 64);

    t->general = build_function(t, false);
    struct thread_functions functions = {t->general};
    if (target->should_speculate(&request->setup, program))
        functions.speculative = build_function(t, true);
    /* Without an assumption it would only duplicate the general one. */
    if (functions.speculative && !ir.assumptions) {
        LLVMDeleteFunction(functions.speculative);
        functions.speculative = NULL;
    }
    reply->cooperates = reply->uses_local_memory || waits_at_barrier;
    *guards = t->guards;
    return functions;
}

bool thread_functions_use(struct thread_functions functions, unsigned parameter)
{
    LLVMUseRef use =
        functions.speculative ? LLVMGetFirstUse(LLVMGetParam(functions.speculative, parameter)) : NULL;
    for (; use; use = LLVMGetNextUse(use))
        if (!LLVMIsACallInst(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != functions.general)
            return true;
    return LLVMGetFirstUse(LLVMGetParam(functions.general, parameter)) != NULL;
}
