/* The default engine. It runs each span with the best code that there is so far (tiers.h), and moves on to
 * better code between two groups. A group that loops on the baseline, and has written nothing yet, starts
 * again there. */
#include "util/clock.h"
#include "vgpu/engines/cpu/compiled_span.h"
#include "vgpu/engines/cpu/tiers.h"

#include <stdlib.h>

/* The engine has one dispatch at a time, so its tiers are what `prepare` returns as the kernel. */
struct tiered_engine {
    struct vgpu_engine base;
    struct tiers tiers;
};

/* A span that is run in parts, each on one tier. */
struct tiered_run {
    struct vgpu_worker worker; /* for the parts; first, so that yield() can find the run */
    struct vgpu_worker *caller;
    struct tiers *tiers;
    const struct vgpu_dispatch *dispatch;
    uint32_t first, end; /* the current part's first group, and the group before which the span ends */
    uint64_t since_ns;
    struct baseline_run *baseline; /* NULL if the current part is compiled */
};

static bool yield(struct vgpu_worker *worker, uint32_t group)
{
    struct tiered_run *run = (struct tiered_run *)worker;
    tiers_account(run->tiers, run->dispatch, run->since_ns, run->baseline != NULL);
    bool ends_here = run->caller->yield(run->caller, run->first + group);
    if (ends_here)
        run->end = run->first + group + 1;
    if (run->baseline)
        run->baseline->is_abandoned = run->tiers->variant && !run->baseline->has_side_effects;
    /* The other groups that ran meanwhile have counted their own time. */
    run->since_ns = clock_now_ns();
    return ends_here;
}

/* Runs the rest of the span if there is compiled code, and otherwise one group. */
static enum vgpu_outcome run_part(struct tiered_run *run, const struct vgpu_span *span,
                                  struct vgpu_fault *fault)
{
    struct compiled_memory *memory = run->caller->engine_memory;
    const struct vgpu_kernel *variant = run->tiers->variant;
    struct baseline_run baseline = {.kernel = run->tiers->baseline};
    struct vgpu_span part = *span;
    part.r0[VGPU_R0_POSITION] += run->first * span->step;
    part.count = variant ? run->end - run->first : 1;
    run->baseline = variant ? NULL : &baseline;
    run->worker.engine_memory = variant ? (void *)memory : memory->interpreted;

    enum vgpu_outcome outcome =
        variant ? compiled_span_run(variant, baseline.kernel, run->dispatch, &part, &run->worker, fault)
                : baseline_run(&baseline, run->dispatch, &part, &run->worker, fault);
    run->since_ns = tiers_account(run->tiers, run->dispatch, run->since_ns, !variant);
    run->baseline = NULL;
    if (baseline.is_abandoned && outcome == VGPU_STOPPED)
        return VGPU_DONE;
    if (outcome != VGPU_DONE)
        fault->group += run->first;
    run->first += part.count;
    return outcome;
}

static enum vgpu_outcome run_span(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch,
                                  const struct vgpu_span *span, struct vgpu_worker *worker,
                                  struct vgpu_fault *fault)
{
    struct tiers *tiers = (struct tiers *)kernel;
    if (tiers->is_specialised)
        return compiled_span_run(tiers->variant, tiers->baseline, dispatch, span, worker, fault);
    struct tiered_run run = {
        *worker, worker, tiers, dispatch, .end = span->count, .since_ns = clock_now_ns()};
    run.worker.yield = yield;
    enum vgpu_outcome outcome = VGPU_DONE;
    /* A span can take seconds on the baseline, so it does not outlast a stop. */
    while (outcome == VGPU_DONE && run.first < run.end && !(run.first && *dispatch->stop))
        outcome = run_part(&run, span, fault);
    return outcome;
}

static const struct vgpu_kernel *prepare(struct vgpu_engine *base, const struct vgpu_dispatch *dispatch,
                                         struct error *error)
{
    struct tiers *tiers = &((struct tiered_engine *)base)->tiers;
    return tiers_prepare(tiers, dispatch, error) ? (const struct vgpu_kernel *)tiers : NULL;
}

static bool needs_own_ids(const struct vgpu_kernel *kernel)
{
    const struct tiers *tiers = (const struct tiers *)kernel;
    const struct vgpu_kernel *variant = tiers->variant;
    return variant ? variant->reply->yields && variant->reply->uses_thread_number
                   : tiers->baseline->may_yield;
}

/* A core does more for a hot kernel by compiling it than by running it on the baseline. */
static unsigned cores_to_spare(const struct vgpu_kernel *kernel)
{
    const struct tiers *tiers = (const struct tiers *)kernel;
    return !tiers->variant && (tiers->specialised.heat->job || tiers->generic.heat->job);
}

static void destroy(struct vgpu_engine *base)
{
    tiers_close(&((struct tiered_engine *)base)->tiers);
    free(base);
}

struct vgpu_engine *jit_engine_create(struct error *error)
{
    static const struct vgpu_engine_ops ops = {
        sizeof(struct compiled_memory), destroy, prepare, run_span, needs_own_ids, cores_to_spare};
    struct tiered_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        error_set(error, "out of memory for the JIT");
        return NULL;
    }
    engine->base.ops = &ops;
    if (tiers_open(&engine->tiers, error))
        return &engine->base;
    free(engine);
    return NULL;
}
