/* A task object: the kernels that one enqueue runs as one batch, in order. Before each there may be a
 * sync, which waits for the earlier kernels, and a condition, which can end the task early. */
#pragma once

#include "task/kernel.h"

struct task_step {
    struct kernel *kernel; /* retained */
    bool sync_before;
    struct cm_condition_params condition; /* tested before the kernel, if it has a buffer */
};

struct task {
    struct object object;
    /* The one after the last kernel collects syncs and conditions for the next. */
    struct task_step *steps;
    uint32_t kernel_count;
    struct hal_power power;
    enum cm_preemption preemption;
    uint32_t flags;
};

extern const struct object_class task_class;
