/* The state of the CPU engine while it runs one span, which the files that run compiled code share. */
#pragma once

#include "vgpu/engines/baseline/baseline.h"
#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_client/kernel_cache.h"

struct span_run {
    const struct vgpu_kernel *kernel;
    const struct vgpu_dispatch *dispatch;
    struct jit_call call;
    struct jit_report report;
    struct vgpu_worker *worker;
    /* Where the span is run group by group: the running group, and the one before which the span ends. */
    uint32_t group, end_group;
    /* For the threads that are handed over: their kernel, their places in the group, and the cause of a
     * fault. */
    const struct baseline_kernel *baseline;
    struct eu_thread *interpreted;
    struct error *cause;
    struct yielding_round *round; /* while yielding_run_round() runs */
};

/* For the functions that compiled code calls. */
static inline struct span_run *span_run_of(const struct jit_call *call)
{
    return (struct span_run *)((const char *)call - offsetof(struct span_run, call));
}

/* Makes the call that `run->call` describes, and returns what jit_entry does. */
static inline int span_run_threads(struct span_run *run)
{
    return ((jit_entry *)run->kernel->entry)(&run->call, &run->report, run->call.bindings,
                                             run->dispatch->shared.data);
}
