/* The thread keeps its place in the rounds of its group: at a barrier it suspends as compiled code would, and
 * the compiled code calls it again to resume. */
#include "vgpu/engines/cpu/interpreted.h"

#include "vgpu/engines/cpu/yielding.h"

#include <fenv.h>

static void take_over(struct eu_thread *thread, const struct eu_program *program, const uint8_t *registers,
                      const struct jit_lanes *lanes)
{
    *thread = (struct eu_thread){.inst = &program->insts[eu_program_find(program, lanes->offset)],
                                 .enabled = lanes->enabled,
                                 .waiting = lanes->waiting,
                                 .signalled_barrier = lanes->has_signalled};
    memcpy(thread->registers.bytes, registers, EU_REGISTER_BYTES);
    memcpy(&thread->registers.bytes[EU_FLAGS], lanes->flags, sizeof lanes->flags);
    memcpy(thread->waits_at, lanes->waits_at, sizeof lanes->waits_at);
}

/* Compiled code runs in a floating-point mode of its own. */
static void run_in_default_mode(struct eu_thread *thread)
{
    fenv_t compiled;
    fegetenv(&compiled);
    fesetenv(FE_DFL_ENV);
    thread_run(thread);
    fesetenv(&compiled);
}

enum jit_status interpreted_run(const struct jit_call *call, struct jit_report *report, uint8_t *local_memory,
                                uint32_t *state, const uint8_t *registers, const struct jit_lanes *lanes)
{
    const struct span_run *run = span_run_of(call);
    const struct jit_reply *reply = run->kernel->reply;
    struct eu_thread local, *thread = &local;
    if (reply->state_bytes)
        thread = &run->interpreted[((uint8_t *)state - call->states) / reply->state_bytes];
    if (registers)
        take_over(thread, &run->baseline->program, registers, lanes);

    struct baseline_run baseline = {.kernel = run->baseline};
    baseline_begin(&baseline, run->dispatch, local_memory, run->cause);
    thread->group = &baseline.group;
    for (run_in_default_mode(thread); thread->state == EU_THREAD_YIELDED && !call->has_failed;
         run_in_default_mode(thread))
        if (reply->yields)
            yielding_from_thread(call);
    thread->group = NULL;

    bool suspends = thread->state == EU_THREAD_AT_BARRIER;
    if (reply->state_bytes)
        *state = suspends ? JIT_RESUME_GENERAL | JIT_RESUME_INTERPRETED : JIT_RESUME_ENDED;
    if (suspends || thread->state == EU_THREAD_ENDED)
        return suspends ? JIT_SUSPENDED : JIT_ENDED;
    report->offset = thread->inst->offset;
    report->kind = thread->state == EU_THREAD_FAULTED ? JIT_FAULT_INTERPRETED : 0;
    return report->kind ? JIT_FAULTED : JIT_STOPPED;
}
