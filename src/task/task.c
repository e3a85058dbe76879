/* The cm_task_* entry points. They only record the steps and settings, which take effect in a snapshot
 * (snapshot.h). */
#include "task/task.h"

#include "device/device.h"

#include <stdlib.h>
#include <string.h>

enum { STEP_COUNT = HAL_MAX_KERNELS + 1, CONDITION_ALIGNMENT = 8 };

static void reset(struct task *task)
{
    for (uint32_t i = 0; i < task->kernel_count; i++)
        object_release(task->steps[i].kernel);
    memset(task->steps, 0, (task->kernel_count + 1) * sizeof *task->steps);
    task->kernel_count = 0;
}

static void free_task(struct object *object)
{
    reset((struct task *)object);
    free(object);
}

const struct object_class task_class = {"task", .free = free_task};

cm_status cm_task_create(cm_device *handle, cm_task **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device || !given(created, "the place for the task"))
        return status_of(false);
    struct task *task = allocate(1, sizeof *task + STEP_COUNT * sizeof *task->steps);
    if (!task)
        return status_of(false);
    object_init(task, &task_class, device);
    task->steps = (struct task_step *)(task + 1);
    return status_of(object_publish(task, created));
}

cm_status cm_task_destroy(cm_task **task)
{
    return object_destroy(task, &task_class);
}

cm_status cm_task_add_kernel(cm_task *handle, cm_kernel *kernel_handle)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    struct kernel *kernel = task ? object_find(task->object.device, kernel_handle, &kernel_class) : NULL;
    if (!kernel)
        return status_of(false);
    if (task->kernel_count == HAL_MAX_KERNELS)
        return status_of(fail_with(CM_EXCEED_MAX_KERNEL_PER_ENQUEUE, "a task can have at most %d kernels",
                                   HAL_MAX_KERNELS));
    task->steps[task->kernel_count++].kernel = object_retain(kernel);
    return CM_SUCCESS;
}

cm_status cm_task_add_sync(cm_task *handle)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    if (task && task->kernel_count)
        task->steps[task->kernel_count].sync_before = true;
    return status_of(task);
}

static bool add_condition(struct task *task, const struct cm_condition_params *condition)
{
    const struct device *device = task->object.device;
    const struct surface *buffer = object_find(task->object.device, condition->buffer, &surface_class);
    if (!buffer)
        return false;
    const struct layout *layout = &buffer->owner->layout;
    size_t size = condition->masked ? 8 : 4;
    if (layout->type != CM_SURFACE_BUFFER)
        return fail_with(CM_INVALID_ARG_VALUE, "a condition is read from a buffer, not from an image");
    if (condition->offset % CONDITION_ALIGNMENT || condition->offset > layout->width ||
        size > layout->width - condition->offset)
        return fail_with(CM_INVALID_ARG_VALUE,
                         "a condition's offset of %zu must be a multiple of %d inside its buffer of %u bytes",
                         condition->offset, CONDITION_ALIGNMENT, layout->width);
    if (layout->planes[0].offset % CONDITION_ALIGNMENT)
        return fail_with(CM_INVALID_ARG_VALUE,
                         "a condition's buffer must start on a multiple of %d in its dma-buf",
                         CONDITION_ALIGNMENT);
    if (condition->compare > CM_COMPARE_NOT_EQUAL)
        return fail_with(CM_INVALID_ARG_VALUE, "%d is not a comparison", condition->compare);
    if (condition->compare != CM_COMPARE_GREATER && device->info->gen->ver < 12)
        return fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "%s can only test for \"greater\"",
                         device->info->gen->name);
    struct task_step *step = &task->steps[task->kernel_count];
    if (step->condition.buffer)
        return fail_with(CM_FAILURE, "there can be only one condition before a kernel");
    step->condition = *condition;
    return true;
}

cm_status cm_task_add_condition(cm_task *handle, const struct cm_condition_params *given_params)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    struct cm_condition_params params;
    return status_of(task && params_read(&params, given_params) && add_condition(task, &params));
}

cm_status cm_task_reset(cm_task *handle)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    if (task)
        reset(task);
    return status_of(task);
}

cm_status cm_task_set_power(cm_task *handle, uint32_t slices, uint32_t subslices, uint32_t eus)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    if (!task)
        return status_of(false);
    const struct hal_power *all = &task->object.device->limits->power;
    if (slices > all->slices || subslices > all->subslices || eus > all->eus)
        return status_of(
            fail_with(CM_EXCEED_MAX_POWER_OPTION_FOR_PLATFORM,
                      "%u slices of %u subslices of %u EUs were asked for, but the GPU has %u of %u of %u",
                      slices, subslices, eus, all->slices, all->subslices, all->eus));
    task->power = (struct hal_power){slices, subslices, eus};
    return CM_SUCCESS;
}

cm_status cm_task_set_preemption(cm_task *handle, enum cm_preemption preemption)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    if (!task)
        return status_of(false);
    if (preemption > CM_PREEMPT_MID_THREAD)
        return status_of(fail_with(CM_INVALID_ARG_VALUE, "%d is not a preemption mode", preemption));
    task->preemption = preemption;
    return CM_SUCCESS;
}

cm_status cm_task_set_flags(cm_task *handle, uint32_t flags)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    if (!task)
        return status_of(false);
    if (flags & ~(CM_TASK_TURBO_BOOST | CM_TASK_FUSED_EUS))
        return status_of(fail_with(CM_INVALID_ARG_VALUE, "%#x has bits that are no flags of a task", flags));
    task->flags = flags;
    return CM_SUCCESS;
}

cm_status cm_task_get_flags(cm_task *handle, uint32_t *flags)
{
    LOCKED struct task *task = object_lock(handle, &task_class);
    if (!task || !given(flags, "the place for the flags"))
        return status_of(false);
    *flags = task->flags;
    return CM_SUCCESS;
}
