/* The baseline engine, which is the default engine's first tier. It starts a kernel without compiling it, and
 * runs it some tens of times as fast as the interpreter.
 *
 * It is a shortcut through the interpreter rather than an engine of its own. A kernel's instructions are
 * worked out once, as steps (steps.h), and a step computes eight lanes at a time on the interpreter's own
 * struct eu_thread. Whatever is rare, faults or changes the thread's state is left to the interpreter, one
 * instruction at a time. So the baseline runs all that the interpreter runs. */
#pragma once

#include "vgpu/engines/interp/thread.h"

struct baseline_kernel {
    struct eu_program program;
    uint8_t *code;      /* a copy, of the program's size */
    struct step *steps; /* one for each instruction */
    void (*advance)(struct eu_thread *thread);
    bool may_yield; /* a thread may let others run before it ends or reaches a barrier */
    struct baseline_kernel *next;
};

/* The kernels that an engine has used last. It starts as zeros, and has no lock. */
struct baseline_kernels {
    struct baseline_kernel *first;
};

/* Returns the dispatch's kernel, which lasts until the next call; NULL on failure. */
const struct baseline_kernel *baseline_kernels_find(struct baseline_kernels *kernels,
                                                    const struct vgpu_dispatch *dispatch,
                                                    struct error *error);
void baseline_kernels_clear(struct baseline_kernels *kernels);

/* One call of baseline_run(). The caller sets `kernel`, and leaves the rest zero. */
struct baseline_run {
    struct eu_group group; /* first, so that a thread can find the run */
    const struct baseline_kernel *kernel;
    uint32_t backward_branches;
    /* A thread has written to memory that outlasts its group. Until then the run can be repeated. */
    bool has_side_effects;
    bool is_abandoned; /* the worker's `yield` may set this, and the run then ends as VGPU_STOPPED */
};

enum { BASELINE_WORKER_BYTES = VGPU_MAX_GROUP_THREADS * sizeof(struct eu_thread) };

/* As an engine's `run`. All surfaces and samplers must be bound. */
enum vgpu_outcome baseline_run(struct baseline_run *run, const struct vgpu_dispatch *dispatch,
                               const struct vgpu_span *span, struct vgpu_worker *worker,
                               struct vgpu_fault *fault);
/* Makes `run->group` ready for threads that the caller sets up and runs itself, with thread_run(). */
void baseline_begin(struct baseline_run *run, const struct vgpu_dispatch *dispatch, uint8_t *local_memory,
                    struct error *cause);
