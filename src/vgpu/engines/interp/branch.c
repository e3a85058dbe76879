/* SIMD control flow in the interpreter: branches disable lanes and record where each is enabled again, as
 * enum eu_branch_kind describes. Masks in this file cover all 32 lanes of the thread. */
#include "vgpu/engines/interp/thread.h"

static void disable_until(struct eu_thread *thread, uint32_t lanes, int32_t offset)
{
    thread->enabled &= ~lanes;
    thread->waiting |= lanes;
    for_each_lane (lane, lanes)
        thread->waits_at[lane] = offset;
}

uint32_t thread_lanes_waiting_at(const struct eu_thread *thread, int64_t offset)
{
    uint32_t lanes = 0;
    for_each_lane (lane, thread->waiting)
        lanes |= (uint32_t)(thread->waits_at[lane] == offset) << lane;
    return lanes;
}

static int32_t target_of(struct eu_thread *thread, const struct eu_branch *branch)
{
    if (!branch->distance)
        return branch->target;
    operand_check(thread, branch->distance, 1);
    return (int32_t)(uint32_t)(branch->target + operand_read(thread, branch->distance, 0).integer);
}

static int32_t take(struct eu_thread *thread, const struct eu_branch *branch, uint32_t own_lanes)
{
    const struct eu_inst *inst = thread->inst;
    int32_t target = target_of(thread, branch);
    if (branch->links) {
        thread_store(thread, inst->dst.offset, 4, inst->offset + inst->size);
        thread_store(thread, inst->dst.offset + 4, 4, thread->enabled & own_lanes);
    }
    return target;
}

int32_t thread_branch(struct eu_thread *thread, const struct eu_branch *branch)
{
    const struct eu_inst *inst = thread->inst;
    int32_t next = (int32_t)(inst->offset + inst->size);
    uint32_t own_lanes = (uint32_t)low_bits(inst->lanes) << inst->first_lane;
    uint32_t predicate = thread_predicate(thread) ^ (branch->inverted ? ~0u : 0);
    uint32_t takers = thread->enabled & own_lanes & predicate << inst->first_lane;

    switch (branch->kind) {
    case EU_BRANCH_UNIFORM: return predicate & 1 ? take(thread, branch, own_lanes) : next;
    case EU_BRANCH_ENTER:
        if (!takers)
            return next;
        disable_until(thread, thread->enabled & own_lanes & ~takers, next);
        return take(thread, branch, own_lanes);
    case EU_BRANCH_RETURN: {
        int32_t target = target_of(thread, branch);
        uint32_t callers = thread_load(thread, inst->src[0].offset + 4, 4);
        disable_until(thread, takers, target);
        return callers & ~thread_lanes_waiting_at(thread, target) ? next : target;
    }
    default:
        if (branch->kind == EU_BRANCH_LEAVE)
            disable_until(thread, takers, branch->rejoin);
        return (thread->enabled | thread_lanes_waiting_at(thread, next)) & own_lanes ? next : branch->target;
    }
}
