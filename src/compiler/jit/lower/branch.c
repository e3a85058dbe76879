/* Lowers branches. enum eu_branch_kind defines their semantics, and thread_branch() in the interpreter's
 * branch.c is the same logic on concrete masks.
 *
 * The lanes of a thread share one instruction pointer. A divergent branch moves lanes from the execution mask
 * (CELL_ACTIVE) to the mask of those that wait at a reconvergence point, and go_to() moves them back when the
 * thread gets there. The thread itself jumps only to skip code for which no lane is left, or to repeat a
 * loop:
 *
 *     (f0.0) if    lanes whose predicate fails wait at the endif; jump there if no lane is left
 *            ...   runs under the reduced mask
 *            endif the waiting lanes are enabled again
 *
 * Masks in this file cover all 32 lanes of the thread. A branch's "own" lanes are those within its execution
 * size, and its "takers" are the enabled ones among them whose predicate holds. */
#include "compiler/jit/lower/operand.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"

enum { BRANCHES_FOR_ONE_IN_A_LOOP = 8 };

static int64_t next_offset(const struct translation *t)
{
    return t->inst->offset + t->inst->size;
}

static value_ref own_lanes(const struct translation *t)
{
    return value_constant((wide_int)low_bits(t->inst->lanes) << t->inst->first_lane);
}

static value_ref is_any(value_ref mask)
{
    return int_compare(LLVMIntNE, mask, value_constant(0));
}

/* mask & ~lanes. It folds x & ~x itself, since later decisions depend on knowing that a mask is empty. */
static value_ref mask_without(value_ref mask, value_ref lanes)
{
    return mask->ref == lanes->ref ? value_constant(0) : int_and(mask, int_not(lanes, ALL_BITS), 32);
}

/* The branch's own lanes that are enabled. A branch that covers the dispatch mask gets the execution mask
 * itself, which mask_without() can then recognise. */
static value_ref enabled_own_lanes(const struct translation *t)
{
    value_ref active = mask_read(t, CELL_ACTIVE), own = own_lanes(t);
    return value_is(mask_without(t->lane_mask, own), 0) ? active : int_and(active, own, 32);
}

static value_ref waiting_at(const struct translation *t, int64_t offset)
{
    uint32_t block = cfg_block_at(&t->cfg, offset), slot = cfg_slot_of(&t->cfg, block);
    return block == NO_BLOCK || slot == NO_SLOT ? value_constant(0) : mask_read(t, waiting_cell(t, slot));
}

/* Disables the lanes until the thread reaches `offset`. */
static void defer_lanes(struct translation *t, value_ref lanes, int64_t offset)
{
    unsigned cell = waiting_cell(t, cfg_slot_of(&t->cfg, cfg_block_at(&t->cfg, offset)));
    mask_write(t, CELL_ACTIVE, mask_without(mask_read(t, CELL_ACTIVE), lanes));
    mask_write(t, cell, int_or(mask_read(t, cell), lanes, 32));
}

/* Lowers the rest of a branch on one path, and ends that path. `argument` is the mask of the takers, for
 * those that need it. */
typedef void path_lowering(struct translation *t, const struct eu_branch *branch, value_ref argument);

/* Forks the path on a scalar condition, and lowers each side. A constant condition needs only one. */
static void lower_both_paths(struct translation *t, const struct eu_branch *branch, value_ref condition,
                             path_lowering *if_true, path_lowering *if_false, value_ref argument)
{
    if (value_is_constant(condition)) {
        (value_is(condition, 1) ? if_true : if_false)(t, branch, argument);
        return;
    }
    struct edge other = path_fork(t, condition);
    if_true(t, branch, argument);
    path_resume(t, other);
    if_false(t, branch, argument);
}

static void fall_through(struct translation *t, const struct eu_branch *branch, value_ref unused)
{
    go_to(t, next_offset(t));
}

static value_ref target_of(struct translation *t, const struct eu_branch *branch)
{
    value_ref destination = value_constant(branch->target);
    return branch->distance
               ? value_wrap(int_add(destination, operand_scalar(t, branch->distance), 32), 32, true)
               : destination;
}

/* Lowers an indirect jump as a switch, with a case for each successor in the CFG that lies in the range of
 * `destination`. Any other destination is a fault. */
static void for_each_target(struct translation *t, const struct eu_branch *branch, value_ref destination,
                            void (*lower)(struct translation *, const struct eu_branch *, int64_t, value_ref),
                            value_ref argument)
{
    const struct block_list *successors = &t->cfg.blocks[t->block].successors;
    LLVMBasicBlockRef elsewhere = ir_new_block();
    ir_ref choice = LLVMBuildSwitch(ir.builder, value_ir(destination, 32, 1), elsewhere, 0);
    struct cells *cells = t->cells;
    bool *done = compiler_alloc(t->cfg.block_count, sizeof *done);
    for (uint32_t i = 0; i < successors->count; i++) {
        uint32_t block = successors->items[i];
        int64_t offset = t->cfg.program->insts[t->cfg.blocks[block].first].offset;
        bool possible = offset >= destination->range.low && offset <= destination->range.high;
        /* The lanes that return must have a slot to wait in. */
        bool lacks_slot = branch->kind == EU_BRANCH_RETURN && t->cfg.blocks[block].slot == NO_SLOT;
        if (done[block] || !possible || lacks_slot)
            continue;
        done[block] = true;
        path_resume(t, (struct edge){cells_copy(cells), ir_new_block()});
        LLVMAddCase(choice, ir_i32(offset), ir_current_block());
        lower(t, branch, offset, argument);
    }
    path_resume(t, (struct edge){cells, elsewhere});
    fault_if(t, value_constant(1), JIT_FAULT_UNKNOWN_JUMP_TARGET, destination);
    thread_return(t, JIT_FAULTED);
}

static void jump_to(struct translation *t, const struct eu_branch *branch, int64_t offset, value_ref unused)
{
    go_to(t, offset);
}

/* The thread jumps. A call first saves two dwords in its destination: the return address, and the lanes that
 * made the call. */
static void take(struct translation *t, const struct eu_branch *branch, value_ref unused)
{
    value_ref destination = target_of(t, branch);
    if (branch->links) {
        struct region address = region_packed(t->inst->dst.offset, 1, 4),
                      lanes = region_packed(t->inst->dst.offset + 4, 1, 4);
        /* Liveness is per instruction, and not per path: if the call may fall through, the write must not
         * count as killing the old value. */
        struct enable when_taken = {.predicate = value_constant(1),
                                    .partial = t->inst->predicate || branch->kind != EU_BRANCH_UNIFORM};
        registers_write(t, &address, value_constant(next_offset(t)), when_taken);
        registers_write(t, &lanes, enabled_own_lanes(t), when_taken);
    }
    if (value_is_constant(destination))
        go_to(t, (int64_t)destination->range.low);
    else
        for_each_target(t, branch, destination, jump_to, NULL);
}

/* EU_BRANCH_ENTER with takers, such as a `while` that repeats. The other lanes wait at the next
 * instruction. */
static void enter_with_takers(struct translation *t, const struct eu_branch *branch, value_ref taken_lanes)
{
    defer_lanes(t, mask_without(enabled_own_lanes(t), taken_lanes), next_offset(t));
    take(t, branch, NULL);
}

/* EU_BRANCH_RETURN to one address. The takers wait there, and the thread follows once all the lanes that made
 * the call have returned. */
static void return_to(struct translation *t, const struct eu_branch *branch, int64_t offset,
                      value_ref taken_lanes)
{
    struct region saved = region_packed(t->inst->src[0].offset + 4, 1, 4);
    value_ref callers = value_wrap(registers_read(t, &saved, false), 32, false);
    defer_lanes(t, taken_lanes, offset);
    struct eu_branch back = {.target = (int32_t)offset};
    value_ref still_in_callee = mask_without(callers, waiting_at(t, offset));
    lower_both_paths(t, &back, is_any(still_in_callee), fall_through, take, NULL);
}

/* The lanes of a mask that are not the branch's own. */
static value_ref other_lanes(const struct translation *t, value_ref mask)
{
    value_ref own = own_lanes(t);
    return value_is(mask_without(t->lane_mask, own), 0) ? value_constant(0) : mask_without(mask, own);
}

/* Jumps over code for which none of the branch's own lanes is left, enabled or waiting. Clearing them changes
 * nothing at run time, but makes both masks known zeros on this path. */
static void skip(struct translation *t, const struct eu_branch *branch, value_ref unused)
{
    mask_write(t, CELL_ACTIVE, other_lanes(t, mask_read(t, CELL_ACTIVE)));
    value_ref waiting_next = waiting_at(t, next_offset(t));
    if (!value_is(waiting_next, 0))
        mask_write(t, waiting_cell(t, cfg_slot_of(&t->cfg, cfg_block_at(&t->cfg, next_offset(t)))),
                   other_lanes(t, waiting_next));
    take(t, branch, NULL);
}

/* Whether the instruction is cheap, and does nothing if none of the branch's lanes is enabled. */
static bool is_cheap_and_masked(const struct eu_inst *inst, const struct eu_inst *branch)
{
    for (size_t i = 0; i < ARRAY_SIZE(inst->src); i++)
        if (inst->src[i].file == EU_FILE_INDIRECT)
            return false;
    switch (inst->op) {
    case EU_OP_MOV:
    case EU_OP_SEL:
    case EU_OP_CMP:
    case EU_OP_NOT:
    case EU_OP_AND:
    case EU_OP_OR:
    case EU_OP_XOR:
    case EU_OP_SHL:
    case EU_OP_SHR:
    case EU_OP_ASR:
    case EU_OP_ADD:
    case EU_OP_AVG:
    case EU_OP_MUL:
    case EU_OP_MAD: break;
    default: return false;
    }
    return !inst->no_mask && inst->dst.file != EU_FILE_INDIRECT && !eu_reads_clock(inst) &&
           inst->first_lane >= branch->first_lane &&
           inst->first_lane + inst->lanes <= branch->first_lane + branch->lanes;
}

/* If-conversion. Whether any lane is left often depends on the data, so a jump over a few instructions costs
 * more in mispredictions than running them with no lanes does. They may end with a `break` or the like that
 * jumps to the same place. */
static bool is_cheaper_to_run(const struct translation *t, const struct eu_branch *branch)
{
    enum { MAX_LANE_OPERATIONS = 128 };
    const struct block *next = &t->cfg.blocks[t->block + 1];
    if (!target->has_cheap_masks || !target->has_cheap_masks() ||
        cfg_block_at(&t->cfg, branch->target) != t->block + 2 || next->slot != NO_SLOT)
        return false;
    unsigned operations = 0;
    for (uint32_t i = next->first; i < next->end; i++) {
        const struct eu_inst *inst = &t->cfg.program->insts[i];
        struct eu_branch last = eu_branch_of(inst);
        bool goes_there_too = last.kind == EU_BRANCH_LEAVE && last.target == branch->target &&
                              inst->lanes == t->inst->lanes && inst->first_lane == t->inst->first_lane;
        operations += inst->lanes;
        if (operations > MAX_LANE_OPERATIONS || !(goes_there_too || is_cheap_and_masked(inst, t->inst)))
            return false;
    }
    return true;
}

static void lower_divergent(struct translation *t, const struct eu_branch *branch, value_ref taken_lanes)
{
    if (branch->kind == EU_BRANCH_ENTER) {
        lower_both_paths(t, branch, is_any(taken_lanes), enter_with_takers, fall_through, taken_lanes);
        return;
    }
    if (branch->kind == EU_BRANCH_RETURN) {
        for_each_target(t, branch, target_of(t, branch), return_to, taken_lanes);
        return;
    }
    if (branch->kind == EU_BRANCH_LEAVE)
        defer_lanes(t, taken_lanes, branch->rejoin);
    /* EU_BRANCH_LEAVE and EU_BRANCH_JOIN: go on if any lane would run the next instruction. */
    value_ref waiting_next = int_and(waiting_at(t, next_offset(t)), own_lanes(t), 32);
    value_ref remaining = int_or(enabled_own_lanes(t), waiting_next, 32);
    value_ref falls_through = branch->target == next_offset(t) ? value_constant(1) : is_any(remaining);
    if (!value_is_constant(falls_through) && branch->kind == EU_BRANCH_LEAVE && is_cheaper_to_run(t, branch))
        falls_through = value_constant(1);
    lower_both_paths(t, branch, falls_through, fall_through, skip, NULL);
}

static void all_take(struct translation *t, const struct eu_branch *branch, value_ref unused)
{
    lower_divergent(t, branch, enabled_own_lanes(t));
}

static void none_takes(struct translation *t, const struct eu_branch *branch, value_ref unused)
{
    lower_divergent(t, branch, value_constant(0));
}

void lower_branch_without_lanes(struct translation *t, const struct eu_branch *branch)
{
    none_takes(t, branch, NULL);
}

/* Whether the branch may go where the graph has no edge. */
static bool may_go_astray(struct translation *t, const struct eu_branch *branch)
{
    if (!branch->distance || (t->inst->op == EU_OP_RET && !t->cfg.blocks[t->block].is_unproven_return))
        return false;
    value_ref destination = target_of(t, branch);
    return !value_is_constant(destination) || t->inst->op == EU_OP_RET ||
           !cfg_has_edge(&t->cfg, t->block, cfg_block_at(&t->cfg, (int64_t)destination->range.low));
}

/* A CUDA thread of a slice has one of the branch's lanes, so for it the predicate is a scalar, and the branch
 * a real one. */
static value_ref predicate_of_slice(const struct translation *t, value_ref predicate)
{
    unsigned first = __builtin_ctz((uint32_t)t->lane_mask->range.low) - t->inst->first_lane;
    if (first >= predicate->lanes)
        return value_constant(0);
    value_ref own = bool_from(ir_slice(value_ir(predicate, 1, 1), first, ir.lane_split));
    return is_any(mask_from_bool(own, ir.lane_split));
}

void lower_branch(struct translation *t, const struct eu_branch *branch)
{
    value_ref predicate = branch->kind == EU_BRANCH_JOIN ? value_constant(0) : lanes_predicate(t);
    if (branch->inverted)
        predicate = bool_not(predicate);
    ir.late_deopt_exit = NULL;
    if (target->hand_over && may_go_astray(t, branch)) {
        /* A `ret` goes to its address even if no lane takes it, once all have returned. */
        value_ref is_taken =
            t->inst->op == EU_OP_RET ? value_constant(1) : is_any(mask_from_bool(predicate, t->inst->lanes));
        hand_over_unless_successor(t, target_of(t, branch), is_taken);
    }
    if (ir.is_sliced && predicate->lanes > 1 && branch->kind != EU_BRANCH_UNIFORM)
        predicate = predicate_of_slice(t, predicate);
    if (branch->kind == EU_BRANCH_UNIFORM) {
        payload_count_branch(t, predicate);
        value_ref of_first_lane = bool_from(ir_lane(value_ir(predicate, 1, 1), 0));
        lower_both_paths(t, branch, of_first_lane, take, fall_through, NULL);
    } else if (predicate->lanes == 1) {
        /* All lanes agree. On separate paths the masks may stay constants, which a mask computed from the
         * predicate would not. */
        lower_both_paths(t, branch, predicate, all_take, none_takes, NULL);
    } else {
        t->divergence += t->cfg.blocks[t->block].is_in_loop ? BRANCHES_FOR_ONE_IN_A_LOOP : 1;
        value_ref holding = int_shift_left(mask_from_bool(predicate, t->inst->lanes),
                                           value_constant(t->inst->first_lane), 32);
        lower_divergent(t, branch, int_and(mask_read(t, CELL_ACTIVE), holding, 32));
    }
}
