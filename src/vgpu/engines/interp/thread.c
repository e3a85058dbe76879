/* The interpreter's main loop, and the execution mask and predicate of an instruction. A thread runs until it
 * ends, faults, reaches a barrier or yields. Backward branches are where it checks whether the task is being
 * stopped, so that an endless loop can be ended. */
#include "vgpu/engines/interp/thread.h"

#include "vgpu/engines/checker/checker.h"
#include "vgpu/engines/interp/ieee.h"
#include "vgpu/observer/observer.h"

/* A loop may be polling for what another thread, of this group or on another worker, will write. */
enum { BACKWARD_BRANCHES_PER_TURN = 32 };

void thread_fault(struct eu_thread *thread, enum eu_fault_kind kind, int64_t detail)
{
    eu_fault_describe(thread->group->dispatch, kind, thread->inst->offset, detail, thread->group->cause);
    thread->state = EU_THREAD_FAULTED;
}

uint32_t thread_enabled_lanes(const struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    return (inst->no_mask ? ~0u : thread->enabled >> inst->first_lane) & low_bits(inst->lanes);
}

static bool predicate_holds(const struct eu_thread *thread, unsigned lane)
{
    const struct eu_inst *inst = thread->inst;
    uint32_t flags = thread_load(thread, eu_flag_offset(inst), 4);
    uint32_t f0 = thread_load(thread, EU_FLAGS, 4), f1 = thread_load(thread, EU_FLAGS + 4, 4);
    unsigned bit = eu_flag_shift(inst) + lane, group = inst->predicate_group;

    switch (inst->predicate) {
    case EU_PREDICATE_ANY: return flags >> (bit - bit % group) & low_bits(group);
    case EU_PREDICATE_ALL: return !(~flags >> (bit - bit % group) & low_bits(group));
    case EU_PREDICATE_ANY_FLAG: return (f0 | f1) >> bit & 1;
    case EU_PREDICATE_ALL_FLAGS: return (f0 & f1) >> bit & 1;
    default: return flags >> (bit - bit % 4 + group) & 1; /* EU_PREDICATE_COMPONENT */
    }
}

uint32_t thread_predicate(const struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    if (inst->predicate == EU_PREDICATE_NONE)
        return ~0u;
    if (inst->predicate == EU_PREDICATE_LANE) {
        uint32_t flags = thread_load(thread, eu_flag_offset(inst), 4) >> eu_flag_shift(inst);
        return (inst->predicate_inverted ? ~flags : flags) & low_bits(inst->lanes);
    }
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < inst->lanes; lane++)
        lanes |= (uint32_t)(predicate_holds(thread, lane) != inst->predicate_inverted) << lane;
    return lanes;
}

uint32_t thread_written_lanes(const struct eu_thread *thread, uint32_t predicate)
{
    const struct eu_inst *inst = thread->inst;
    uint32_t lanes = thread_enabled_lanes(thread) & inst->writemask * 0x11111111u;
    if (inst->op != EU_OP_SEL)
        lanes &= predicate;
    if (inst->op == EU_OP_SMOV)
        lanes &= inst->src[1].immediate;
    return lanes;
}

static void wait_at_barrier(struct eu_thread *thread)
{
    if (thread->signalled_barrier)
        thread->state = EU_THREAD_AT_BARRIER;
    else
        thread_fault(thread, EU_FAULT_NEVER_NOTIFIED, 0);
}

/* Returns the offset of the instruction to run next. */
static int32_t execute(struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    if (thread->group->checker && checker_step(thread))
        return (int32_t)(inst->offset + inst->size);
    struct eu_branch branch = eu_branch_of(inst);
    if (branch.kind != EU_BRANCH_NONE)
        return thread_branch(thread, &branch);

    switch (inst->op) {
    case EU_OP_NOP:
    case EU_OP_SYNC: break;
    case EU_OP_ILLEGAL: thread_fault(thread, EU_FAULT_ILLEGAL, 0); break;
    case EU_OP_WAIT: wait_at_barrier(thread); break;
    case EU_OP_SEND: thread_send(thread); break;
    default: thread_arithmetic(thread); break;
    }
    return (int32_t)(inst->offset + inst->size);
}

static void go_to(struct eu_thread *thread, int32_t offset)
{
    const struct eu_group *group = thread->group;
    int32_t index = (int32_t)(thread->inst - group->program->insts) + 1;
    if (index == (int32_t)group->program->count || (int32_t)group->program->insts[index].offset != offset)
        index = eu_program_find(group->program, offset);
    if (index < 0) {
        thread_fault(thread, EU_FAULT_MISSED, offset);
        return;
    }
    if (offset <= (int32_t)thread->inst->offset) {
        if (atomic_load_explicit(group->dispatch->stop, memory_order_relaxed)) {
            thread->state = EU_THREAD_STOPPED;
            return;
        }
        if (++thread->backward_branches % BACKWARD_BRANCHES_PER_TURN == 0) {
            thread->state = EU_THREAD_YIELDED;
        }
    }
    thread->inst = &group->program->insts[index];
}

void thread_run(struct eu_thread *thread)
{
    float_set_rounding(thread_cr0(thread));
    /* A thread at a barrier stays at its `wait`, so that a fault can name it. */
    bool released = thread->state == EU_THREAD_AT_BARRIER;
    thread->state = EU_THREAD_RUNNING;
    if (released) {
        thread->signalled_barrier = false;
        go_to(thread, (int32_t)(thread->inst->offset + thread->inst->size));
    }

    const bool is_observed = thread->group->dispatch->observer;
    while (thread->state == EU_THREAD_RUNNING) {
        if (thread->group->shortcut)
            thread->group->shortcut(thread);
        if (thread->state != EU_THREAD_RUNNING)
            break;
        uint32_t returning = thread_lanes_waiting_at(thread, thread->inst->offset);
        thread->enabled |= returning;
        thread->waiting &= ~returning;

        if (is_observed)
            observer_before(thread);
        int32_t next = execute(thread);
        if (is_observed)
            observer_after(thread);
        if (thread->state == EU_THREAD_RUNNING || thread->state == EU_THREAD_YIELDED)
            go_to(thread, next);
    }
}
