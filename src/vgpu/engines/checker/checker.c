/* Keeps the shadow of the running group, and checks instructions and barriers. */
#include "vgpu/engines/checker/private.h"

#include <stdlib.h>

/* What is worked out once for an instruction, when it first runs. */
struct instruction_plan {
    bool is_made;
    bool is_alu, divides;
    struct register_set registers;
};

static void drop_group(struct checker *checker)
{
    if (checker->group)
        free(checker->group->local_memory);
    free(checker->group);
    checker->group = NULL;
}

static void end_dispatch(struct checker *checker)
{
    drop_group(checker);
    free(checker->plans);
    sparse_array_clear(&checker->private_memory);
    free(checker->steps);
    checker->plans = NULL;
    checker->steps = NULL;
    checker->has_probes = checker->knows_buffers = false;
}

struct checker *checker_create(void)
{
    struct checker *checker = calloc(1, sizeof *checker);
    if (checker) {
        races_reset(&checker->races);
        checker->run_step = baseline_choose_one_step();
        checker->private_memory.item_bytes = sizeof(struct shadow_byte);
    }
    return checker;
}

void checker_destroy(struct checker *checker)
{
    if (checker) {
        end_dispatch(checker);
        races_reset(&checker->races);
    }
    free(checker);
}

void checker_start_dispatch(struct checker *checker, const struct vgpu_dispatch *dispatch)
{
    end_dispatch(checker);
    if (!dispatch->overlaps_earlier)
        races_reset(&checker->races);
}

void checker_fault_for_memory(struct eu_thread *thread)
{
    thread->state = EU_THREAD_FAULTED;
    error_set(thread->group->cause, "out of memory for the checker");
}

static bool may_compare_and_swap(const struct eu_program *program, const struct eu_inst *inst)
{
    const struct eu_send *send = &inst->send;
    struct unit_request request;
    if (inst->op != EU_OP_SEND)
        return false;
    if (send->descriptor.file != EU_FILE_IMMEDIATE || send->extended.file != EU_FILE_IMMEDIATE)
        return true;
    return unit_decode(program->gen->ver, send->sfid, send->descriptor.immediate, send->extended.immediate,
                       &request, &(struct unit_fault){0}) &&
           request_compares_and_swaps(&request);
}

/* The end of the last compare-and-swap, or of the loops around it. A subroutine may be called from
 * anywhere. */
static uint32_t find_end_of_swap_loops(const struct eu_program *program)
{
    uint32_t end = 0;
    for (const struct eu_inst *inst = program->insts; inst < program->insts + program->count; inst++) {
        bool loops_back = end && eu_goes_back(inst) && eu_branch_of(inst).target < (int64_t)end;
        if (end && inst->op == EU_OP_RET)
            return UINT32_MAX;
        if (loops_back || may_compare_and_swap(program, inst))
            end = inst->offset + inst->size;
    }
    return end;
}

static bool allocate_for_group(struct checker *checker, const struct eu_group *group)
{
    const struct vgpu_dispatch *dispatch = group->dispatch;
    if (!checker->plans) {
        checker->plans = calloc(group->program->count, sizeof *checker->plans);
        if (checker->plans && (checker->steps = calloc(group->program->count, sizeof *checker->steps)))
            baseline_plan(group->program, checker->steps);
        checker->end_of_swap_loops = find_end_of_swap_loops(group->program);
    }
    if (!checker->group)
        checker->group =
            calloc(1, sizeof *checker->group + dispatch->group_threads * sizeof *checker->group->threads);
    if (checker->group && !checker->group->local_memory)
        checker->group->local_memory =
            calloc(dispatch->bindings->local_bytes + 1, sizeof(struct shadow_byte));
    return checker->steps && checker->group && checker->group->local_memory;
}

/* This shows a variable that was never set even in a binary without probes. OpenCL kernels would store such
 * registers as the padding of structs, and other drivers' kernels are not the user's. */
static void mark_registers_unwritten(struct register_shadow *registers, const struct vgpu_dispatch *dispatch)
{
    if (!dispatch->bindings->is_strict || report_lanes_are_work_items(dispatch))
        return;
    const unsigned end_of_payload =
        MAX(dispatch->shared.first_reg + dispatch->shared.regs, dispatch->own.first_reg + dispatch->own.regs);
    for (unsigned reg = MAX(end_of_payload, 1); reg < EU_GRF_COUNT; reg++)
        shadow_fill(registers, reg * EU_REG_BYTES, EU_REG_BYTES,
                    (struct shadow_byte){UINT8_MAX, ORIGIN_REGISTER, .offset = reg});
}

void checker_start_group(struct checker *checker, struct eu_thread *first, uint32_t dependencies)
{
    const struct vgpu_dispatch *dispatch = first->group->dispatch;
    uint32_t r0[8];
    memcpy(r0, first->registers.bytes, sizeof(r0));
    races_start_group(&checker->races, dispatch, r0, dependencies, first->group->local_memory);
    if (!allocate_for_group(checker, first->group) || races_out_of_memory(&checker->races)) {
        checker_fault_for_memory(first);
        return;
    }
    struct group_shadow *group = checker->group;
    group->first_thread = first;
    for (uint32_t i = 0; i < dispatch->group_threads; i++) {
        shadow_clear(&group->threads[i].registers);
        mark_registers_unwritten(&group->threads[i].registers, dispatch);
        group->threads[i].has_left_local_array = false;
    }
    for (uint32_t i = 0; i < dispatch->bindings->local_bytes; i++)
        group->local_memory[i] = (struct shadow_byte){UINT8_MAX, ORIGIN_NOT_READ};
}

void checker_suspend_group(struct checker *checker, struct checker_group *group)
{
    *group =
        (struct checker_group){checker->group, checker->races.happens_before.current, checker->races.order};
    checker->group = NULL;
}

void checker_resume_group(struct checker *checker, const struct checker_group *group)
{
    drop_group(checker); /* that of a group that has ended meanwhile */
    checker->group = group->shadow;
    checker->races.order = group->order;
    happens_before_resume_group(&checker->races.happens_before, group->number);
}

struct thread_shadow *checker_shadow_of(const struct eu_thread *thread)
{
    struct group_shadow *group = thread->group->checker->group;
    return &group->threads[thread - group->first_thread];
}

struct finding_party checker_party(const struct eu_thread *thread, unsigned slot)
{
    const struct checker *checker = thread->group->checker;
    const struct happens_before *graph = &checker->races.happens_before;
    const struct eu_inst *inst = thread->inst;
    /* An instruction that ignores the execution mask acts for all enabled lanes. */
    bool is_uniform = (inst->no_mask || inst->lanes == 1) && thread->enabled;
    int lane = is_uniform ? __builtin_ctz(thread->enabled) : (int)((inst->first_lane + slot) % EU_MAX_LANES);
    return (struct finding_party){.dispatch = thread->group->dispatch->number,
                                  .r0 = graph->groups[graph->current].r0,
                                  .thread = thread - checker->group->first_thread,
                                  .lane = slot == ALL_SLOTS ? FINDING_ALL_LANES : lane,
                                  .instruction = inst->offset};
}

static void make_plan(const struct eu_inst *inst, struct instruction_plan *plan)
{
    plan->is_made = true;
    plan->is_alu = inst->op >= EU_OP_MOV && eu_branch_of(inst).kind == EU_BRANCH_NONE;
    plan->divides = inst->op == EU_OP_IDIV || inst->op == EU_OP_IQOT || inst->op == EU_OP_IREM;
    plan->registers = unwritten_registers_of(inst);
}

static void check_predicate(struct eu_thread *thread, struct register_shadow *shadow)
{
    const struct eu_inst *inst = thread->inst;
    struct shadow_byte origin;
    for_each_lane (lane, unwritten_predicate(thread, shadow, &origin))
        report_use(thread, lane, origin,
                   inst->op == EU_OP_SEND ? "decides whether memory is accessed" : "decides a branch");
    if (eu_branch_of(inst).links)
        shadow_fill(shadow, inst->dst.offset, 8, (struct shadow_byte){0});
}

bool checker_step(struct eu_thread *thread)
{
    struct checker *checker = thread->group->checker;
    const size_t index = thread->inst - thread->group->program->insts;
    struct instruction_plan *plan = &checker->plans[index];
    if (!plan->is_made)
        make_plan(thread->inst, plan);
    struct register_shadow *shadow = &checker_shadow_of(thread)->registers;
    bool watches_divisors = plan->divides && !checker->has_probes;
    if (watches_divisors || register_sets_meet(&plan->registers, &shadow->suspect)) {
        if (plan->is_alu)
            unwritten_compute(thread, shadow, watches_divisors);
        else
            check_predicate(thread, shadow);
        shadow_acquit(shadow, &plan->registers);
    }
    return plan->is_alu && checker->run_step(thread, &checker->steps[index]);
}

static void check_barrier(const struct eu_thread *thread, const struct eu_thread *first, bool some_ended)
{
    const struct vgpu_dispatch *dispatch = thread->group->dispatch;
    struct finding finding = {FINDING_BARRIER, checker_party(thread, ALL_SLOTS)};
    if (some_ended) {
        report_finding(
            dispatch, &finding,
            "the thread waits at a barrier that other threads of its group ended without reaching");
    } else if (thread->waiting) {
        finding.by.lane = __builtin_ctz(thread->waiting);
        report_finding(dispatch, &finding,
                       "only some lanes of the thread reach the barrier: 0x%x do, and 0x%x do not",
                       thread->enabled, thread->waiting);
    } else if (thread->inst != first->inst) {
        finding.other = checker_party(first, ALL_SLOTS);
        report_finding(dispatch, &finding,
                       "only some threads reach this barrier, and another is reached by {other}");
    }
}

void checker_pass_barrier(struct checker *checker, const struct eu_thread *threads, uint32_t count)
{
    bool some_ended = false;
    for (uint32_t i = 0; i < count; i++)
        some_ended |= threads[i].state == EU_THREAD_ENDED;
    for (uint32_t i = 0; i < count; i++)
        if (threads[i].state != EU_THREAD_ENDED)
            check_barrier(&threads[i], threads, some_ended);
    races_pass_barrier(&checker->races);
}
