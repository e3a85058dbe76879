/* The rules for the two ways to launch. In a group task each kernel needs a group space within the
 * device's limits. Otherwise each needs a thread space or a thread count, which must agree if it has both.
 * Where the application has placed threads one by one, every position needs a thread and every thread a
 * position. */
#include "task/validate.h"

#include "device/device.h"

#include <string.h>

static bool has_thread_args(const struct kernel *kernel)
{
    for (uint32_t i = 0; i < kernel->isa->arg_count; i++)
        if (kernel->args[i].thread_values)
            return true;
    return false;
}

static bool check_arguments(const struct kernel *kernel)
{
    uint32_t count = kernel->isa->arg_count, missing = count;
    bool any_set = false;
    for (uint32_t i = count; i--;) {
        const struct argument *argument = &kernel->args[i];
        any_set |= argument->is_set || argument->thread_values;
        if (!argument->is_set && (!argument->thread_values || argument->threads_set < kernel->thread_count))
            missing = i;
    }
    if (missing == count)
        return true;
    cm_status status = any_set ? CM_KERNEL_ARG_SETTING_FAILED : CM_NOT_SET_KERNEL_ARGUMENT;
    if (kernel->args[missing].thread_values)
        (void)fail_with(status, "it is set for only %u of %u threads", kernel->args[missing].threads_set,
                        kernel->thread_count);
    else
        (void)fail_with(status, "it is not set");
    return fail_in_argument(kernel, missing);
}

static bool check_opencl_groups(const struct isa_kernel *kernel, const struct cm_space_params *space)
{
    const uint32_t *size = space->group_size, *required = kernel->required_group_size;
    if (required[0] && memcmp(size, required, sizeof space->group_size) != 0)
        return fail_with(CM_INVALID_THREAD_GROUP_SPACE, "it needs groups of %ux%ux%u, not %ux%ux%u",
                         required[0], required[1], required[2], size[0], size[1], size[2]);
    /* Intel's compiler computes sizes and ids in 32 bits, although their type has 64. */
    for (size_t i = 0; i < 3; i++) {
        uint64_t items = (uint64_t)size[i] * space->groups[i], last_id = space->offset[i] + items - 1;
        if (items > UINT32_MAX)
            return fail_with(CM_INVALID_THREAD_GROUP_SPACE, "it can have at most %u work items along %c",
                             UINT32_MAX, "xyz"[i]);
        if (last_id > UINT32_MAX)
            return fail_with(CM_INVALID_THREAD_GROUP_SPACE,
                             "with its offset, the global ids along %c would reach %llu: the limit is %u",
                             "xyz"[i], (unsigned long long)last_id, UINT32_MAX);
    }
    return true;
}

static bool check_groups(const struct kernel *kernel, const struct space *space)
{
    if (!space || !space_has_groups(space))
        return fail_with(CM_INVALID_THREAD_GROUP_SPACE, "it is in a group task, but has no group space");
    if (has_thread_args(kernel))
        return fail_with(CM_THREAD_ARG_NOT_ALLOWED,
                         "it has per-thread arguments, which a group task cannot have");
    const struct cm_space_params *params = &space->params;
    uint32_t members = params->group_size[0] * params->group_size[1] * params->group_size[2];
    uint32_t limit = kernel->object.device->limits->group_threads * kernel->isa->simd_size;
    if (members > limit)
        return fail_with(CM_INVALID_THREAD_GROUP_SPACE, "its groups can have at most %u %s, not %u", limit,
                         kernel_is_opencl(kernel) ? "work items" : "threads", members);
    if (kernel_is_opencl(kernel))
        return check_opencl_groups(kernel->isa, params);
    return !(params->offset[0] || params->offset[1] || params->offset[2]) ||
           fail_with(CM_INVALID_THREAD_GROUP_SPACE, "it is a CM kernel, which cannot have a global offset");
}

/* Whether the kernel whose handle is `owner` is among those that run in `space`. */
static bool runs_in(const struct task *task, const struct launch *launches, const struct space *space,
                    uint64_t owner)
{
    for (uint32_t i = 0; i < task->kernel_count; i++)
        if (launches[i].space == space && (uintptr_t)task->steps[i].kernel->object.handle == owner)
            return true;
    return false;
}

static bool check_all_placed(const struct task *task, const struct launch *launches,
                             const struct space *space)
{
    uint32_t width = space->shape.width;
    for (uint32_t i = 0; i < space_positions(space); i++)
        if (!runs_in(task, launches, space, space->cells[i].owner))
            return fail_with(CM_KERNEL_THREADSPACE_THREADS_NOT_ASSOCIATED, "its space has %s at (%u, %u)",
                             space->cells[i].owner ? "a thread of a kernel that is not in the task"
                                                   : "no thread",
                             i % width, i / width);
    return true;
}

/* A kernel with no count of its own has as many threads as it has places. */
static bool check_placed_threads(const struct kernel *kernel, struct launch *launch, struct arena *scratch)
{
    const struct hal_cell *cells = launch->space->cells, *end = cells + space_positions(launch->space);
    uint64_t owner = (uintptr_t)kernel->object.handle;
    uint32_t places = 0;
    for (const struct hal_cell *cell = cells; cell < end; cell++)
        places += cell->owner == owner;
    uint32_t count = launch->thread_count = launch->thread_count ? launch->thread_count : places;

    /* If there are more threads than places, one of the first `places + 1` has none. */
    bool *placed = arena_take(scratch, (size_t)places + 1, sizeof *placed);
    if (!placed)
        return false;
    for (const struct hal_cell *cell = cells; cell < end; cell++) {
        if (cell->owner == owner && cell->thread >= count)
            return fail_with(CM_INVALID_THREAD_INDEX, "its thread %u is placed, but it has only %u",
                             cell->thread, count);
        if (cell->owner == owner && cell->thread <= places)
            placed[cell->thread] = true;
    }
    uint32_t first_missing = 0;
    while (first_missing < places && placed[first_missing])
        first_missing++;
    return (count && first_missing >= count) ||
           fail_with(CM_KERNEL_THREADSPACE_THREADS_NOT_ASSOCIATED, "its thread %u has no place in the space",
                     first_missing);
}

static bool check_thread_count(const struct kernel *kernel, struct launch *launch, bool own_space)
{
    const struct hal_space *shape = &launch->space->shape;
    uint32_t count = launch->thread_count, positions = space_positions(launch->space);
    launch->thread_count = positions;
    return !count || count == positions || count == (uint64_t)positions * shape->colors ||
           fail_with(own_space ? CM_INVALID_KERNEL_THREADSPACE : CM_INVALID_THREAD_SPACE,
                     "it has %u threads, but its space is %ux%u", count, shape->width, shape->height);
}

static bool check_threads(const struct task *task, struct launch *launches, uint32_t index,
                          struct arena *scratch)
{
    const struct kernel *kernel = task->steps[index].kernel;
    struct launch *launch = &launches[index];
    const struct space *space = launch->space, *own = kernel->space;
    if (kernel_is_opencl(kernel))
        return fail_with(CM_INVALID_THREAD_GROUP_SPACE, "it is an OpenCL kernel, which needs a group space");
    if (space && space_has_groups(space))
        return fail_with(CM_INVALID_THREAD_SPACE, "it has a group space, but is not in a group task");
    /* Only a group gets local memory. Without one, every read of it would give zeros. */
    if (kernel->isa->slm_bytes && !(space && space->shape.group_select))
        return fail_with(CM_INVALID_THREAD_GROUP_SPACE,
                         "it has shared local memory, which needs a group space");

    /* Setting a kernel's own space also set its thread count. If that space is overridden, so is the count.
     */
    bool overridden =
        own && own != space && kernel->thread_count == space_positions(own) && !has_thread_args(kernel);
    launch->thread_count = overridden ? 0 : kernel->thread_count;
    if (!space)
        return launch->thread_count ||
               fail_with(CM_KERNEL_THREADSPACE_NOT_SET, "it has neither a space nor a thread count");
    if (space->cells)
        return check_all_placed(task, launches, space) && check_placed_threads(kernel, launch, scratch);
    return check_thread_count(kernel, launch, space == own);
}

static bool check_hints(const struct task *task, const struct launch *launches)
{
    if (task->kernel_count < 2)
        return fail_with(CM_FAILURE, "a hints task needs at least two kernels");
    for (uint32_t i = 0; i < task->kernel_count; i++)
        if (!launches[i].space)
            return fail_with(CM_KERNEL_THREADSPACE_NOT_SET,
                             "kernel %s is in a hints task, but has no thread space",
                             task->steps[i].kernel->isa->name);
    return true;
}

bool task_validate(const struct task *task, const struct space *space, enum cm_task_kind kind,
                   struct arena *scratch, struct launch launches[static HAL_MAX_KERNELS])
{
    if (kind > CM_TASK_HINTS)
        return fail_with(CM_INVALID_ARG_VALUE, "%d is not a kind of task", kind);
    if (!task->kernel_count)
        return fail_with(CM_FAILURE, "the task has no kernel");
    for (uint32_t i = 0; i < task->kernel_count; i++)
        launches[i] = (struct launch){space ? space : task->steps[i].kernel->space};
    if (kind == CM_TASK_HINTS && !check_hints(task, launches))
        return false;

    bool groups = kind == CM_TASK_GROUP ||
                  (kind == CM_TASK_AUTO && launches[0].space && space_has_groups(launches[0].space));
    for (uint32_t i = 0; i < task->kernel_count; i++) {
        const struct kernel *kernel = task->steps[i].kernel;
        if (!(groups ? check_groups(kernel, launches[i].space) : check_threads(task, launches, i, scratch)))
            return fail_in_context("kernel %s", kernel->isa->name);
        if (!check_arguments(kernel))
            return false;
    }
    return true;
}
