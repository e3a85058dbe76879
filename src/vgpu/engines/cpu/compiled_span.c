/* The loop over threads is part of the compiled code, so this file only sets up a struct jit_call for each
 * span and decides the order.
 *
 * One worker runs all threads of a group, one after another. If they meet at barriers, each is a coroutine
 * that suspends there, and the group is run in rounds. yielding.h is for threads that wait for each other
 * without a barrier. Workers share nothing but the kernel's own memory, so there are no locks. */
#include "vgpu/engines/cpu/compiled_span.h"

#include "vgpu/engines/cpu/host.h"
#include "vgpu/engines/cpu/interpreted.h"
#include "vgpu/engines/cpu/yielding.h"
#include "vgpu/engines/jit_abi/call_units.h"
#include "vgpu/eu/faults.h"

#include <string.h>

/* A group may be waiting for another in a loop around a barrier, where no thread runs long enough to yield.
 */
enum { ROUNDS_PER_TURN = 128 };

/* jit_send(), after which a buffer that the message has just cached may be replaced by a private copy. */
static void send_message(const struct jit_call *call, struct jit_report *report, uint8_t *local_memory,
                         const struct jit_site *site, uint8_t *memory, uint32_t lane_mask,
                         struct unit_range *cached_range)
{
    jit_send(call, report, local_memory, site, memory, lane_mask, cached_range);
    if (cached_range)
        reductions_privatise((struct reductions *)call->reductions, span_run_of(call)->kernel, call->bindings,
                             cached_range);
}

static uint32_t *resume_word(const struct span_run *run, uint32_t thread)
{
    return (uint32_t *)(run->call.states + (size_t)thread * run->kernel->reply->state_bytes);
}

/* For threads that share nothing: runs thread 0 of every group, then thread 1, and so on. A group's threads
 * usually cover different rows of a frame, so this order goes through memory row by row. Like the other run
 * functions, it returns 0, -JIT_STOPPED or -JIT_FAULTED. */
static int run_across_groups(struct span_run *run, const struct vgpu_span *span, struct vgpu_fault *fault)
{
    run->call.count = span->count;
    run->call.group_step = span->step;
    run->call.are_independent = !span->dependencies;
    for (uint32_t thread = 0; thread < run->dispatch->group_threads; thread++) {
        run->call.first_thread = thread;
        int result = span_run_threads(run);
        if (result < 0) {
            fault->group = run->report.index;
            fault->thread = thread;
            return result;
        }
    }
    return 0;
}

/* Each round takes all threads of the group to their next barrier, or to their end. */
static int run_yielding_group(struct span_run *run)
{
    uint32_t threads = run->dispatch->group_threads;
    for (uint32_t thread = 0; run->kernel->reply->state_bytes && thread < threads; thread++)
        *resume_word(run, thread) = 0;
    int suspended;
    uint32_t rounds = 0;
    do {
        suspended = yielding_run_round(run);
        if (++rounds % ROUNDS_PER_TURN == 0)
            yielding_let_groups_run(run);
    } while (suspended == (int)threads);
    return suspended;
}

static int run_yielding_groups(struct span_run *run, const struct vgpu_span *span)
{
    run->end_group = span->count;
    for (run->group = 0; run->group < run->end_group;
         run->group++, run->call.r0[VGPU_R0_POSITION] += span->step) {
        int result = run_yielding_group(run);
        run->report.group = run->group;
        if (result)
            return result;
    }
    return 0;
}

/* Some threads have ended while others wait for them. The first that waits is reported. */
static int report_missed_barrier(struct span_run *run)
{
    uint32_t waiting = 0;
    while (*resume_word(run, waiting) == JIT_RESUME_ENDED)
        waiting++;
    run->report.index = waiting;
    run->report.kind = EU_FAULT_BARRIER_MISSED;
    uint32_t point = *resume_word(run, waiting) & ~JIT_RESUME_GENERAL;
    run->report.offset = point == JIT_RESUME_INTERPRETED ? run->interpreted[waiting].inst->offset : point - 1;
    return -JIT_FAULTED;
}

static int run_group_by_group(struct span_run *run, const struct vgpu_span *span, struct vgpu_fault *fault)
{
    run->call.count = run->dispatch->group_threads;
    run->call.group_count = span->count;
    run->call.group_step = span->step;
    int result = run->kernel->reply->yields ? run_yielding_groups(run, span) : span_run_threads(run);
    if (result > 0)
        result = report_missed_barrier(run);
    if (result < 0) {
        fault->group = run->report.group;
        fault->thread = run->report.index;
    }
    return result;
}

enum vgpu_outcome compiled_span_run(const struct vgpu_kernel *kernel, const struct baseline_kernel *baseline,
                                    const struct vgpu_dispatch *dispatch, const struct vgpu_span *span,
                                    struct vgpu_worker *worker, struct vgpu_fault *fault)
{
    const struct jit_reply *reply = kernel->reply;
    struct compiled_memory *memory = worker->engine_memory;
    struct span_run run = {
        kernel,
        dispatch,
        {
            .bindings = dispatch->bindings,
            .own_payloads = span->own_data ? span->own_data : dispatch->own.data,
            .lane_masks = dispatch->lane_masks,
            .stop = (const uint32_t *)dispatch->stop,
            .local_memory = worker->local_memory,
            .states = memory->states,
            .reductions = (uint8_t *)&memory->reductions,
            .range_cache = memory->range_cache,
            .runtime = {send_message, jit_send_dynamic, yielding_from_thread, interpreted_run},
            .thread_id_step = dispatch->thread_id_step,
            .has_barrier = dispatch->has_barrier,
        },
        .worker = worker,
        .baseline = baseline,
        .interpreted = memory->interpreted,
        .cause = &fault->cause};
    if (!span->count)
        return VGPU_DONE;
    memcpy(run.call.r0, span->r0, sizeof span->r0);
    /* The cached ranges may be of another dispatch, or point to private copies that have been merged. */
    memset(memory->range_cache, 0, reply->range_cache_entries * sizeof *memory->range_cache);

    uint32_t saved_mode = host_set_float_mode(reply->flushes_denormals);
    bool is_by_group = reply->cooperates || reply->yields;
    int result = (is_by_group ? run_group_by_group : run_across_groups)(&run, span, fault);
    host_restore_float_mode(saved_mode);
    reductions_merge(&memory->reductions);
    if (!result)
        return VGPU_DONE;
    jit_report_describe(&run.report, dispatch, fault);
    return result == -JIT_STOPPED ? VGPU_STOPPED : VGPU_FAULTED;
}
