/* The interpreter as an engine of the virtual GPU. It sets up each thread's registers as the hardware's
 * dispatch would, and runs the threads of a group round-robin on one worker, which is how barriers work
 * without host threads. The checker is this engine with its hooks turned on. */
#include "vgpu/engines/checker/checker.h"
#include "vgpu/engines/interp/thread.h"
#include "vgpu/observer/observer.h"

#include <fenv.h>
#include <stdlib.h>

struct vgpu_kernel {
    struct eu_program program;
    struct checker *checker;
};

struct interp_engine {
    struct vgpu_engine base;
    struct vgpu_kernel kernel;
};

static void load_payload(struct eu_thread *thread, const struct vgpu_payload *payload, const uint8_t *data)
{
    if (payload->regs)
        memcpy(&thread->registers.bytes[(size_t)payload->first_reg * EU_REG_BYTES], data,
               (size_t)payload->regs * EU_REG_BYTES);
}

static void start_thread(struct eu_thread *thread, const struct eu_group *group, const struct vgpu_span *span,
                         uint32_t group_index, uint32_t index)
{
    const struct vgpu_dispatch *dispatch = group->dispatch;
    *thread = (struct eu_thread){
        .group = group, .inst = group->program->insts, .enabled = dispatch->lane_masks[index]};

    memcpy(thread->registers.bytes, span->r0, sizeof(span->r0));
    thread_store(thread, 1 * 4, 4, span->r0[1] + group_index * span->step);
    thread_store(thread, 5 * 4, 4, span->r0[5] + index * dispatch->thread_id_step);
    thread_store(thread, EU_CONTROL, 4, dispatch->cr0);
    thread_store(thread, EU_DISPATCH_MASK, 4, thread->enabled);

    const uint8_t *own = span->own_data ? span->own_data : dispatch->own.data;
    load_payload(thread, &dispatch->shared, dispatch->shared.data);
    if (own)
        load_payload(thread, &dispatch->own, own + (size_t)index * dispatch->own.regs * EU_REG_BYTES);
}

/* Where a call of run() is in its span. */
struct progress {
    struct vgpu_worker *worker;
    uint32_t group, end;
};

/* The checker follows one group at a time, so it puts this one aside while the others run. */
static void yield_to_other_groups(struct progress *progress, struct checker *checker)
{
    struct checker_group suspended;
    if (checker)
        checker_suspend_group(checker, &suspended);
    if (progress->worker->yield(progress->worker, progress->group))
        progress->end = progress->group + 1;
    if (checker)
        checker_resume_group(checker, &suspended);
}

/* Returns the thread that was stopped or faulted, or NULL once all have ended. */
static struct eu_thread *run_group(struct eu_thread *threads, uint32_t count, struct progress *progress)
{
    for (bool release = false;;) {
        struct eu_thread *at_barrier = NULL;
        uint32_t ended = 0, yielded = 0;
        for (struct eu_thread *thread = threads; thread < threads + count; thread++) {
            if (thread->state != EU_THREAD_ENDED && (release || thread->state != EU_THREAD_AT_BARRIER))
                thread_run(thread);
            if (thread->state == EU_THREAD_STOPPED || thread->state == EU_THREAD_FAULTED)
                return thread;
            ended += thread->state == EU_THREAD_ENDED;
            yielded += thread->state == EU_THREAD_YIELDED;
            if (!at_barrier && thread->state == EU_THREAD_AT_BARRIER)
                at_barrier = thread;
        }
        if (ended == count)
            return NULL;
        release = !yielded;
        if (release && ended && !threads->group->checker) {
            thread_fault(at_barrier, EU_FAULT_BARRIER_MISSED, 0);
            return at_barrier;
        }
        struct checker *checker = threads->group->checker;
        if (yielded)
            yield_to_other_groups(progress, checker);
        if (release && checker)
            checker_pass_barrier(checker, threads, count);
    }
}

enum vgpu_outcome interp_run_span(const struct eu_group *group, const struct vgpu_span *span,
                                  struct vgpu_worker *worker, struct vgpu_fault *fault)
{
    const struct vgpu_dispatch *dispatch = group->dispatch;
    struct eu_thread *threads = worker->engine_memory, *failed = NULL;
    /* The application may have set the host to flush denormals or to trap. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);

    for (struct progress at = {worker, 0, span->count}; at.group < at.end && !failed; at.group++) {
        for (uint32_t i = 0; i < dispatch->group_threads; i++)
            start_thread(&threads[i], group, span, at.group, i);
        if (dispatch->observer)
            observer_start_group(threads);
        if (group->checker)
            checker_start_group(group->checker, threads, span->dependencies);
        bool has_started = threads->state != EU_THREAD_FAULTED;
        failed = has_started ? run_group(threads, dispatch->group_threads, &at) : threads;
        fault->group = at.group;
    }
    fesetenv(&callers);
    if (!failed)
        return VGPU_DONE;
    fault->thread = failed - threads;
    fault->offset = failed->inst->offset;
    return failed->state == EU_THREAD_STOPPED ? VGPU_STOPPED : VGPU_FAULTED;
}

static enum vgpu_outcome run(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch,
                             const struct vgpu_span *span, struct vgpu_worker *worker,
                             struct vgpu_fault *fault)
{
    const struct eu_group group = {dispatch, &kernel->program, worker->local_memory, &fault->cause,
                                   kernel->checker};
    return interp_run_span(&group, span, worker, fault);
}

static const struct vgpu_kernel *prepare(struct vgpu_engine *base, const struct vgpu_dispatch *dispatch,
                                         struct error *error)
{
    struct vgpu_kernel *kernel = &((struct interp_engine *)base)->kernel;
    eu_program_finish(&kernel->program);
    if (!eu_program_decode(dispatch->gen, dispatch->code, dispatch->code_limit, &kernel->program, error))
        return NULL;
    vgpu_bind_all(dispatch);
    if (kernel->checker)
        checker_start_dispatch(kernel->checker, dispatch);
    return kernel;
}

/* The interpreter yields in any loop, and does not look at what a kernel does with its id. */
static bool needs_own_ids(const struct vgpu_kernel *kernel)
{
    return true;
}

static void destroy(struct vgpu_engine *base)
{
    struct vgpu_kernel *kernel = &((struct interp_engine *)base)->kernel;
    eu_program_finish(&kernel->program);
    checker_destroy(kernel->checker);
    free(base);
}

struct vgpu_engine *interp_engine_create(struct error *error)
{
    static const struct vgpu_engine_ops ops = {
        .worker_bytes = VGPU_MAX_GROUP_THREADS * sizeof(struct eu_thread),
        .destroy = destroy,
        .prepare = prepare,
        .run = run,
        .needs_own_ids = needs_own_ids,
    };
    struct interp_engine *engine = calloc(1, sizeof(*engine));
    if (!engine) {
        error_set(error, "out of memory for the interpreter");
        return NULL;
    }
    engine->base.ops = &ops;
    return &engine->base;
}

struct vgpu_engine *check_engine_create(struct error *error)
{
    struct vgpu_engine *base = interp_engine_create(error);
    if (base && !(((struct interp_engine *)base)->kernel.checker = checker_create())) {
        destroy(base);
        error_set(error, "out of memory for the checker");
        return NULL;
    }
    return base;
}
