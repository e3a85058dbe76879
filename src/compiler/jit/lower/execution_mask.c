/* Which of an instruction's lanes run: the execution mask, which control flow maintains, and the predicate,
 * which comes from a flag register. thread_enabled_lanes() and predicate_holds() in the interpreter's
 * thread.c define both.
 *
 * The execution mask is kept as a dword, because branches combine and test it as a whole. Flags have a cell
 * for each bit, so the vector of booleans from a `cmp` reaches the instruction that it predicates without
 * being packed into bits and unpacked again. */
#include "compiler/jit/lower/operand.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"
#include "compiler/jit/values/speculation.h"

value_ref mask_read(const struct translation *t, unsigned cell)
{
    struct region region = region_packed(cell, 1, 4);
    return value_wrap(cells_read(t->cells, &region), 32, false);
}

void mask_write(struct translation *t, unsigned cell, value_ref mask)
{
    struct region region = region_packed(cell, 1, 4);
    cells_write(t->cells, &region, mask);
}

value_ref mask_from_bool(value_ref boolean, unsigned lanes)
{
    if (boolean->lanes == 1)
        return value_select(boolean, value_constant(low_bits(lanes)), value_constant(0), 32);
    return value_new(ir_pack_bits(value_ir(boolean, 1, 1)), (struct range){0, low_bits(lanes)});
}

value_ref bool_from_mask(value_ref mask, unsigned lanes)
{
    if (lanes > 1 && !value_is_constant(mask))
        return bool_from(target->unpack_bits(value_ir(mask, 32, 1), lanes, true));
    return bool_from(ir_unpack_bits(value_ir(mask, 32, 1), lanes));
}

value_ref lanes_enabled_mask(const struct translation *t)
{
    const struct eu_inst *inst = t->inst;
    value_ref all = value_constant(low_bits(inst->lanes));
    if (inst->no_mask)
        return all;
    return int_and(int_shift_right(mask_read(t, CELL_ACTIVE), value_constant(inst->first_lane)), all, 32);
}

static value_ref read_flags(struct translation *t, const struct region *bits, bool by_lane)
{
    return bool_from(value_ir(registers_read(t, bits, by_lane), 1, 1));
}

/* A SIMD32 comparison is often two SIMD16 instructions. If each gave a scalar, this proves or speculates
 * that the scalars are equal, so that the branch on them does not diverge. Returns that scalar, or NULL. */
static value_ref speculate_uniform(struct translation *t, const struct region *bits)
{
    for (unsigned lane = 0; lane < bits->lanes; lane++) {
        value_ref flag = t->cells->at[bits->at[lane]].value;
        if (!flag || flag->lanes > 1 || flag->bits > 1 || value_is_constant(flag))
            return NULL;
    }
    value_ref first = t->cells->at[bits->at[0]].value;
    for (unsigned lane = 1; lane < bits->lanes; lane++) {
        value_ref flag = t->cells->at[bits->at[lane]].value;
        if (flag != t->cells->at[bits->at[lane - 1]].value && !ir_is_congruent(first->ref, flag->ref) &&
            !speculate(ir_compare(EQ, first->ref, flag->ref)))
            return NULL;
    }
    return first;
}

/* Recognises `any` over a copy of the execution mask. With Gen12's fused EUs, a thread can run the NoMask
 * instructions of a block for which only its partner has lanes, so compilers predicate them on this test
 * ("NoMask WA" in IGC's visa/SWWA.cpp). Here a thread without lanes skips the block, so the answer is always
 * yes. Knowing that keeps the test from being a cross-lane operation, which would rule out a lane split. */
static bool asks_whether_any_runs(const struct translation *t, value_ref flags)
{
    int32_t difference;
    uint64_t known;
    ir_ref mask = ir_constant_bits(flags->ref, &known) ? ir_i32(known)
                  : target->execution_mask_behind      ? target->execution_mask_behind(flags->ref)
                                                       : NULL;
    if (t->inst->predicate != EU_PREDICATE_ANY || !mask || flags->lanes == 1)
        return false;
    value_ref running = int_and(mask_read(t, CELL_ACTIVE), value_constant(low_bits(flags->lanes)), 32);
    return ir_dword_difference(mask, value_ir(running, 32, 1), &difference) && !difference;
}

/* The same test, where the flags have just been set under the execution mask. This speculates on the answer.
 */
static bool assumes_that_any_runs(const struct translation *t, const struct region *bits, value_ref mask)
{
    value_ref flags = t->cells->at[bits->at[0]].value;
    return is_speculating() && t->inst->predicate == EU_PREDICATE_ANY && flags->chosen_under &&
           value_is(flags->chosen, 1) && speculate(ir_compare_imm(LLVMIntNE, value_ir(mask, 32, 1), 0));
}

/* The horizontal predicates, such as `any4h` and `all16h`: each lane gets the OR or the AND of the aligned
 * group of flag bits that holds its own. */
static value_ref predicate_of_groups(struct translation *t, unsigned first_bit)
{
    const struct eu_inst *inst = t->inst;
    unsigned group = inst->predicate_group;
    value_ref booleans[EU_MAX_LANES] = {NULL};
    for (unsigned lane = 0; lane < inst->lanes; lane++) {
        unsigned bit = first_bit + lane;
        if (lane && bit % group) {
            booleans[lane] = booleans[lane - 1];
            continue;
        }
        struct region bits = region_packed(CELL_FLAGS + bit - bit % group, group, 1);
        value_ref flags = read_flags(t, &bits, false), mask = mask_from_bool(flags, group);
        if (ir.lane_split > 1 && group >= inst->lanes && asks_whether_any_runs(t, flags))
            return bool_from(ir_int(1, 1));
        if (group >= inst->lanes && assumes_that_any_runs(t, &bits, mask))
            return bool_from(ir_int(1, 1));
        if (flags->lanes > 1)
            translation_note_cross_lane(t);
        booleans[lane] = inst->predicate == EU_PREDICATE_ANY
                             ? int_compare(LLVMIntNE, mask, value_constant(0))
                             : int_compare(LLVMIntEQ, mask, value_constant(low_bits(group)));
    }
    return booleans[0] == booleans[inst->lanes - 1]
               ? booleans[0]
               : value_shuffle(booleans, (uint8_t[EU_MAX_LANES]){0}, inst->lanes, 1);
}

static value_ref predicate_holds(struct translation *t)
{
    const struct eu_inst *inst = t->inst;
    enum eu_branch_kind branch = eu_branch_of(inst).kind;
    unsigned first_bit = first_flag_bit(inst);
    struct region bits = region_packed(CELL_FLAGS + first_bit, inst->lanes, 1);
    switch (inst->predicate) {
    case EU_PREDICATE_ANY:
    case EU_PREDICATE_ALL: return predicate_of_groups(t, first_bit);
    case EU_PREDICATE_ANY_FLAG:
    case EU_PREDICATE_ALL_FLAGS: {
        /* The vertical predicates combine a lane's bits in f0 and f1, which are 32 cells apart. */
        struct region other = region_packed(CELL_FLAGS + (first_bit ^ 32), inst->lanes, 1);
        value_ref own = read_flags(t, &bits, false);
        value_ref in_other = read_flags(t, &other, false);
        return inst->predicate == EU_PREDICATE_ANY_FLAG ? bool_or(own, in_other) : bool_and(own, in_other);
    }
    case EU_PREDICATE_COMPONENT:
        for (unsigned lane = 0; lane < inst->lanes; lane++)
            bits.at[lane] = (uint16_t)(CELL_FLAGS + ((first_bit + lane) & ~3u) + inst->predicate_group);
        return read_flags(t, &bits, false);
    default: {
        /* A uniform branch reads its flag whether or not that lane is enabled. */
        value_ref boolean = read_flags(t, &bits, branch != EU_BRANCH_UNIFORM);
        bool may_speculate = branch != EU_BRANCH_NONE && boolean->lanes > 1;
        value_ref uniform = may_speculate ? speculate_uniform(t, &bits) : NULL;
        return uniform ? uniform : boolean;
    }
    }
}

value_ref lanes_predicate(struct translation *t)
{
    if (t->inst->predicate == EU_PREDICATE_NONE)
        return bool_from(ir_int(1, 1));
    value_ref holds = predicate_holds(t);
    return t->inst->predicate_inverted ? bool_not(holds) : holds;
}
