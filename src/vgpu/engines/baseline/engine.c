/* Runs a span on the baseline, for the default engine's tiers (cpu/tiers.h). The baseline is also an engine
 * by itself, which is the default where there is no JIT. */
#include "vgpu/engines/baseline/baseline.h"

#include <stdlib.h>

void baseline_begin(struct baseline_run *run, const struct vgpu_dispatch *dispatch, uint8_t *local_memory,
                    struct error *cause)
{
    run->group = (struct eu_group){dispatch, &run->kernel->program, local_memory, cause,
                                   .shortcut = run->kernel->advance};
}

enum vgpu_outcome baseline_run(struct baseline_run *run, const struct vgpu_dispatch *dispatch,
                               const struct vgpu_span *span, struct vgpu_worker *worker,
                               struct vgpu_fault *fault)
{
    baseline_begin(run, dispatch, worker->local_memory, &fault->cause);
    return interp_run_span(&run->group, span, worker, fault);
}

struct vgpu_kernel {
    const struct baseline_kernel *baseline;
};

struct baseline_engine {
    struct vgpu_engine base;
    struct baseline_kernels kernels;
    struct vgpu_kernel kernel;
};

static const struct vgpu_kernel *prepare(struct vgpu_engine *base, const struct vgpu_dispatch *dispatch,
                                         struct error *error)
{
    struct baseline_engine *engine = (struct baseline_engine *)base;
    vgpu_bind_all(dispatch);
    engine->kernel.baseline = baseline_kernels_find(&engine->kernels, dispatch, error);
    return engine->kernel.baseline ? &engine->kernel : NULL;
}

static enum vgpu_outcome run(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch,
                             const struct vgpu_span *span, struct vgpu_worker *worker,
                             struct vgpu_fault *fault)
{
    return baseline_run(&(struct baseline_run){.kernel = kernel->baseline}, dispatch, span, worker, fault);
}

static bool needs_own_ids(const struct vgpu_kernel *kernel)
{
    return kernel->baseline->may_yield;
}

static void destroy(struct vgpu_engine *base)
{
    baseline_kernels_clear(&((struct baseline_engine *)base)->kernels);
    free(base);
}

struct vgpu_engine *baseline_engine_create(struct error *error)
{
    static const struct vgpu_engine_ops ops = {BASELINE_WORKER_BYTES, destroy, prepare, run, needs_own_ids};
    struct baseline_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        error_set(error, "out of memory for the baseline engine");
        return NULL;
    }
    engine->base.ops = &ops;
    return &engine->base;
}
