/* Checks at each enqueue that a task's kernels, arguments and spaces fit together, and works out which
 * space and how many threads each kernel runs with. Every kind of task passes through here. */
#pragma once

#include "object/arena.h"
#include "task/space.h"
#include "task/task.h"

/* What one kernel of the task runs in. */
struct launch {
    const struct space *space; /* NULL if the kernel has only a thread count */
    uint32_t thread_count;     /* without colours; 0 with groups */
};

/* `space` is NULL, or overrides the kernels' own. */
bool task_validate(const struct task *task, const struct space *space, enum cm_task_kind kind,
                   struct arena *scratch, struct launch launches[static HAL_MAX_KERNELS]);
