/* Makes a kernel's steps. An instruction that no other kind of step covers exactly is STEP_INTERPRETED. */
#include "vgpu/engines/baseline/steps.h"

static enum step_kind plan_branch(const struct eu_program *program, const struct step *steps,
                                  struct eu_branch branch, struct branch_step *step)
{
    int32_t target = eu_program_find(program, branch.target);
    if (branch.distance || branch.links || target < 0)
        return STEP_INTERPRETED;
    *step = (struct branch_step){branch, &steps[target]};
    return STEP_BRANCH;
}

void baseline_plan_message(const struct gen_info *gen, const struct eu_inst *inst, uint32_t descriptor,
                           uint32_t extended, struct send_step *step)
{
    struct eu_message_lengths lengths = eu_message_lengths(inst, descriptor, extended);
    *step = (struct send_step){
        .is_interpreted = true, .descriptor = descriptor, .extended = extended, .lengths = lengths};
    struct unit_request *request = &step->request;
    struct unit_fault ignored;
    if (!unit_decode(gen->ver, inst->send.sfid, descriptor, extended, request, &ignored))
        return;
    step->outlasts_group =
        request->writes && request->space != UNIT_SPACE_LOCAL && request->space != UNIT_SPACE_SCRATCH;
    /* A null operand has a length of 0, whatever the descriptor says. */
    bool is_whole =
        lengths.first + lengths.second == request->payload_regs && lengths.reply == request->reply_regs;
    bool changes_thread = inst->send.end_of_thread || request->operation == UNIT_OP_BARRIER ||
                          request->operation == UNIT_OP_WAIT_FOR_EVENT;
    step->is_interpreted = changes_thread || !is_whole || !eu_message_fits(inst, lengths);
}

static enum step_kind plan_send(const struct gen_info *gen, const struct eu_inst *inst,
                                struct send_step *step)
{
    const struct eu_operand *descriptor = &inst->send.descriptor, *extended = &inst->send.extended;
    baseline_plan_message(gen, inst, (uint32_t)descriptor->immediate, (uint32_t)extended->immediate, step);
    step->is_constant = descriptor->file == EU_FILE_IMMEDIATE && extended->file == EU_FILE_IMMEDIATE;
    return STEP_SEND;
}

static enum step_kind plan_instruction(const struct eu_program *program, struct step *steps, uint32_t index)
{
    const struct eu_inst *inst = &program->insts[index];
    struct step *step = &steps[index];
    struct eu_branch branch = eu_branch_of(inst);
    bool has_next = index + 1 < program->count && inst[1].offset == inst->offset + inst->size;
    if (!has_next && !inst->send.end_of_thread)
        return STEP_INTERPRETED;
    if (branch.kind != EU_BRANCH_NONE)
        return plan_branch(program, steps, branch, &step->branch);
    switch (inst->op) {
    case EU_OP_NOP:
    case EU_OP_SYNC: return STEP_NOTHING;
    case EU_OP_ILLEGAL:
    case EU_OP_WAIT: return STEP_INTERPRETED;
    case EU_OP_SEND: return plan_send(program->gen, inst, &step->send);
    default:
        step->written_lanes &= inst->writemask * 0x11111111u;
        return baseline_plan_arithmetic(inst, &step->alu);
    }
}

static void mark_rejoin(const struct eu_program *program, struct step *steps, int64_t offset)
{
    int32_t index = eu_program_find(program, offset);
    if (index >= 0)
        steps[index].may_rejoin = true;
}

/* Only at these places does a thread look for lanes to enable again. */
static void find_rejoins(const struct eu_program *program, struct step *steps)
{
    bool has_return = false;
    for (const struct eu_inst *inst = program->insts; inst < program->insts + program->count; inst++) {
        struct eu_branch branch = eu_branch_of(inst);
        if (branch.kind == EU_BRANCH_LEAVE)
            mark_rejoin(program, steps, branch.rejoin);
        else if (branch.kind == EU_BRANCH_ENTER)
            mark_rejoin(program, steps, inst->offset + inst->size);
        has_return |= branch.kind == EU_BRANCH_RETURN;
    }
    /* Lanes that return wait at an address from a register, which may be any. */
    for (uint32_t i = 0; has_return && i < program->count; i++)
        steps[i].may_rejoin = true;
}

/* Intel's compiler gives many NoMask instructions such a predicate on Gen12. */
static uint32_t group_flags(const struct eu_inst *inst)
{
    bool is_of_groups = inst->predicate == EU_PREDICATE_ANY || inst->predicate == EU_PREDICATE_ALL;
    bool has_one_group = is_of_groups && inst->lanes <= inst->predicate_group &&
                         eu_flag_shift(inst) % inst->predicate_group == 0;
    return has_one_group ? (uint32_t)low_bits(inst->predicate_group) : 0;
}

void baseline_plan(const struct eu_program *program, struct step *steps)
{
    for (uint32_t i = 0; i < program->count; i++) {
        const struct eu_inst *inst = &program->insts[i];
        steps[i] = (struct step){.lanes = inst->lanes,
                                 .first_lane = inst->first_lane,
                                 .flag_shift = 32 * (inst->flag / 2) + eu_flag_shift(inst),
                                 .no_mask = inst->no_mask,
                                 .predicate_inverted = inst->predicate_inverted,
                                 .predicate = inst->predicate,
                                 .group_flags = group_flags(inst),
                                 .offset = inst->offset,
                                 .written_lanes = (uint32_t)low_bits(inst->lanes),
                                 .inst = inst};
        steps[i].kind = plan_instruction(program, steps, i);
    }
    find_rejoins(program, steps);
}
