/* The baseline's main loop, with the execution mask, predicates and branches: the interpreter's thread.c and
 * branch.c, on steps. The build compiles this file, and the arithmetic that it includes, once for each
 * instruction set, and names the entry point in BASELINE_ADVANCE. */
#include "vgpu/engines/baseline/dword_steps.h"
#include "vgpu/engines/baseline/float_steps.h"
#include "vgpu/engines/baseline/qword_steps.h"
#include "vgpu/engines/baseline/send_step.h"

/* One backward branch of so many is left to the interpreter, which then looks at the stop flag, and now and
 * then lets other threads run. A run's first is one of those, since a thread that compiled code has handed
 * over gets a new run after each barrier. */
enum { BACKWARD_BRANCHES_PER_POLL = 16 };

INLINED uint32_t predicate_of(struct eu_thread *thread, const struct step *step)
{
    if (step->predicate == EU_PREDICATE_NONE)
        return ~0u;
    uint32_t flags = read_flags(thread, step) >> step->flag_shift % 32, inversion = -step->predicate_inverted;
    if (step->predicate == EU_PREDICATE_LANE)
        return flags ^ inversion;
    if (step->group_flags) {
        uint32_t deciding = step->predicate == EU_PREDICATE_ANY ? flags : ~flags;
        bool holds = (step->predicate == EU_PREDICATE_ANY) == ((deciding & step->group_flags) != 0);
        return -holds ^ inversion;
    }
    thread->inst = step->inst;
    return thread_predicate(thread);
}

INLINED uint32_t lanes_waiting_at(const struct eu_thread *thread, uint32_t offset)
{
    uint32_t lanes = 0;
    for_each_chunk (i, MAX_CHUNKS) {
        dwords places;
        memcpy(&places, &thread->waits_at[i * CHUNK_LANES], sizeof places);
        lanes |= mask_of_truth(places == offset) << i * CHUNK_LANES;
    }
    return lanes & thread->waiting;
}

INLINED void disable_until(struct eu_thread *thread, uint32_t lanes, uint32_t offset)
{
    thread->enabled &= ~lanes;
    thread->waiting |= lanes;
    for_each_chunk (i, MAX_CHUNKS) {
        dwords places;
        memcpy(&places, &thread->waits_at[i * CHUNK_LANES], sizeof places);
        places = choose(truth_of_mask(lanes >> i * CHUNK_LANES), splat(offset), places);
        memcpy(&thread->waits_at[i * CHUNK_LANES], &places, sizeof places);
    }
}

/* Returns the step to run next, or NULL if the branch is the interpreter's. */
static const struct step *run_branch(struct eu_thread *thread, const struct step *step)
{
    const struct eu_branch *branch = &step->branch.branch;
    const struct step *target = step->branch.target, *next = step + 1;
    struct baseline_run *run = (struct baseline_run *)thread->group;
    uint32_t own_lanes = step->written_lanes << step->first_lane, next_offset = next->offset;
    uint32_t predicate = predicate_of(thread, step) ^ -branch->inverted;
    uint32_t takers = thread->enabled & own_lanes & predicate << step->first_lane;

    uint32_t leaving = branch->kind == EU_BRANCH_LEAVE ? takers : 0;
    bool jumps = branch->kind == EU_BRANCH_UNIFORM ? predicate & 1 : takers != 0;
    if (branch->kind == EU_BRANCH_LEAVE || branch->kind == EU_BRANCH_JOIN) {
        uint32_t staying =
            branch->rejoin == (int32_t)next_offset ? thread->enabled : thread->enabled & ~leaving;
        jumps = !(staying & own_lanes) && !(lanes_waiting_at(thread, next_offset) & own_lanes);
    }
    if (jumps && target <= step && run->backward_branches++ % BACKWARD_BRANCHES_PER_POLL == 0)
        return NULL;
    if (leaving)
        disable_until(thread, leaving, branch->rejoin);
    else if (jumps && branch->kind == EU_BRANCH_ENTER && thread->enabled & own_lanes & ~takers)
        disable_until(thread, thread->enabled & own_lanes & ~takers, next_offset);
    return jumps ? target : next;
}

/* Each kind of arithmetic, for each size. They are functions of their own so that each gets all of the host's
 * registers. */
#define SIZED_STEP(name, run, size)                                                               \
    static __attribute__((noinline)) bool name(struct eu_thread *thread, const struct step *step, \
                                               uint32_t enabled, uint32_t predicate)              \
    {                                                                                             \
        return run(thread, step, enabled, predicate, size);                                       \
    }
SIZED_STEP(run_8_dwords, run_dword_step, 1)
SIZED_STEP(run_16_dwords, run_dword_step, 2)
SIZED_STEP(run_32_dwords, run_dword_step, 4)
SIZED_STEP(run_8_floats, run_float_step, 1)
SIZED_STEP(run_16_floats, run_float_step, 2)
SIZED_STEP(run_32_floats, run_float_step, 4)
SIZED_STEP(run_8_qwords, run_qword_step, 8)
SIZED_STEP(run_qwords, run_qword_step, step->lanes)

/* For a step that is no branch. Returns false if it is the interpreter's. */
INLINED bool run_step(struct eu_thread *thread, const struct step *step)
{
    if (step->kind <= STEP_NOTHING)
        return step->kind == STEP_NOTHING;
    uint32_t enabled = (step->no_mask ? ~0u : thread->enabled >> step->first_lane) & step->written_lanes;
    uint32_t predicate = predicate_of(thread, step);
    if (step->kind == STEP_SEND)
        return run_send_step(thread, step, enabled & predicate);
    if (step->alu.op != EU_OP_SEL)
        enabled &= predicate;
    if (!enabled)
        return true;
    if (step->kind == STEP_QWORDS)
        return (step->lanes == 8 ? run_8_qwords : run_qwords)(thread, step, enabled, predicate);
    if (step->kind == STEP_FLOATS)
        return (step->lanes <= 8    ? run_8_floats
                : step->lanes == 16 ? run_16_floats
                                    : run_32_floats)(thread, step, enabled, predicate);
    return (step->lanes <= 8    ? run_8_dwords
            : step->lanes == 16 ? run_16_dwords
                                : run_32_dwords)(thread, step, enabled, predicate);
}

void BASELINE_ADVANCE(struct eu_thread *thread)
{
    const struct baseline_run *run = (const struct baseline_run *)thread->group;
    const struct step *step = &run->kernel->steps[thread->inst - run->kernel->program.insts];
    if (run->is_abandoned) {
        thread->state = EU_THREAD_STOPPED;
        return;
    }
    for (;;) {
        if (step->may_rejoin && thread->waiting) {
            uint32_t returning = lanes_waiting_at(thread, step->offset);
            thread->enabled |= returning;
            thread->waiting &= ~returning;
        }
        const struct step *next = step->kind == STEP_BRANCH ? run_branch(thread, step)
                                  : run_step(thread, step)  ? step + 1
                                                            : NULL;
        if (!next)
            break;
        step = next;
    }
    thread->inst = step->inst;
}

#define JOINED(first, second) first##second
#define ONE_STEP_OF(advance) JOINED(advance, _one_step)

bool ONE_STEP_OF(BASELINE_ADVANCE)(struct eu_thread *thread, const struct step *step)
{
    return step->kind != STEP_BRANCH && step->kind != STEP_SEND && run_step(thread, step);
}
