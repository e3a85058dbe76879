/* Sets up a kernel for the baseline and runs it, for the default engine's tiers (cpu/tiers.h). It is also an
 * engine by itself, which is the default where there is no JIT. */
#include "util/variable.h"
#include "vgpu/engines/baseline/steps.h"

#include <stdlib.h>
#include <strings.h>

/* With CM_CPU, a level of the x86-64 ABI limits the baseline as it does the JIT. */
static void choose_instruction_set(struct baseline_kernel *kernel)
{
    kernel->advance = baseline_advance_portable;
#ifdef __x86_64__
    const char *level = variable_text("CM_CPU", "native");
    bool is_held_back = !strcasecmp(level, "x86-64") || !strcasecmp(level, "x86-64-v2");
    if (!is_held_back && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        kernel->advance = baseline_advance_avx2;
#endif
}

bool baseline_kernel_init(struct baseline_kernel *kernel, const struct vgpu_dispatch *dispatch,
                          struct error *error)
{
    *kernel = (struct baseline_kernel){0};
    if (!eu_program_decode(dispatch->gen, dispatch->code, dispatch->code_limit, &kernel->program, error))
        return false;
    kernel->steps = reallocarray(NULL, kernel->program.count, sizeof *kernel->steps);
    if (!kernel->steps) {
        baseline_kernel_finish(kernel);
        return error_set(error, "out of memory for the kernel's code");
    }
    baseline_plan(&kernel->program, kernel->steps);
    choose_instruction_set(kernel);
    return true;
}

void baseline_kernel_finish(struct baseline_kernel *kernel)
{
    eu_program_finish(&kernel->program);
    free(kernel->steps);
    *kernel = (struct baseline_kernel){0};
}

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
    struct baseline_kernel baseline;
};

struct baseline_engine {
    struct vgpu_engine base;
    struct vgpu_kernel kernel;
};

static const struct vgpu_kernel *prepare(struct vgpu_engine *base, const struct vgpu_dispatch *dispatch,
                                         struct error *error)
{
    struct vgpu_kernel *kernel = &((struct baseline_engine *)base)->kernel;
    baseline_kernel_finish(&kernel->baseline);
    vgpu_bind_all(dispatch);
    return baseline_kernel_init(&kernel->baseline, dispatch, error) ? kernel : NULL;
}

static enum vgpu_outcome run(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch,
                             const struct vgpu_span *span, struct vgpu_worker *worker,
                             struct vgpu_fault *fault)
{
    return baseline_run(&(struct baseline_run){.kernel = &kernel->baseline}, dispatch, span, worker, fault);
}

/* As for the interpreter. */
static bool needs_own_ids(const struct vgpu_kernel *kernel)
{
    return true;
}

static void destroy(struct vgpu_engine *base)
{
    baseline_kernel_finish(&((struct baseline_engine *)base)->kernel.baseline);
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
