/* Queues, and the enqueueing of tasks. An enqueue takes a snapshot of the task (task/snapshot.h), has the
 * HAL write a batch buffer from it, lets a virtual GPU compile the kernels, and gives the resulting
 * operation to the scheduler. Once the call returns, nothing refers to the task or its kernels, so the
 * application may change them. */
#include "device/device.h"
#include "hal/hal.h"
#include "queue/holds.h"
#include "queue/print.h"
#include "queue/scheduler.h"
#include "queue/surface_failure.h"
#include "task/space.h"
#include "task/task.h"

#include <stdlib.h>

static void free_queue(struct object *object)
{
    free(object);
}

const struct object_class queue_class = {.name = "queue", .free = free_queue};

static bool create(struct device *device, cm_queue **created)
{
    static atomic_uint queue_count;
    struct queue *queue = allocate(1, sizeof *queue);
    if (!queue)
        return false;
    object_init(queue, &queue_class, device);
    queue->number = ++queue_count;
    return object_publish(queue, created);
}

cm_status cm_queue_create(cm_device *handle, cm_queue **created)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    return status_of(device && given(created, "the place for the queue") && create(device, created));
}

cm_status cm_device_get_queue(cm_device *handle, uint32_t number, cm_queue **queue)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device || !given(queue, "the place for the queue"))
        return status_of(false);
    if (number >= MAX_SHARED_QUEUES)
        return status_of(fail_with(CM_INVALID_ARG_INDEX,
                                   "a device has %d shared queues, so there is no queue %u",
                                   MAX_SHARED_QUEUES, number));
    cm_queue **shared = &device->shared_queues[number];
    /* The application may have destroyed it since it last asked. */
    bool exists = *shared && object_find(device, *shared, &queue_class);
    if (!exists && !create(device, shared))
        return status_of(false);
    *queue = *shared;
    return CM_SUCCESS;
}

cm_status cm_queue_destroy(cm_queue **queue)
{
    return object_destroy(queue, &queue_class);
}

/* The status for an error of hal_batch_build(). docs/limits.md lists those of the limits. */
static cm_status status_of_build(int result, enum hal_excess excess)
{
    switch (excess) {
    case HAL_EXCESS_KERNELS: return CM_EXCEED_MAX_KERNEL_PER_ENQUEUE;
    case HAL_EXCESS_THREADS: return CM_EXCEED_MAX_THREAD_AMOUNT_PER_ENQUEUE;
    case HAL_EXCESS_SPACE_SIZE: return CM_INVALID_THREAD_SPACE;
    case HAL_EXCESS_GROUP_SIZE: return CM_INVALID_THREAD_GROUP_SPACE;
    case HAL_EXCESS_VECTORS: return CM_INVALID_ARG_VALUE;
    case HAL_EXCESS_ARGUMENTS: return CM_EXCEED_KERNEL_ARG_SIZE_IN_BYTE;
    case HAL_EXCESS_BINDINGS: return CM_EXCEED_SURFACE_AMOUNT;
    case HAL_EXCESS_SAMPLERS: return CM_EXCEED_SAMPLER_AMOUNT;
    case HAL_EXCESS_LOCAL_MEMORY: return CM_EXCEED_MAX_SLM_SIZE;
    case HAL_EXCESS_SCRATCH: return CM_INVALID_KERNEL_SPILL_CODE;
    case HAL_EXCESS_NONE: break;
    }
    switch (result) {
    case -ENOTSUP: return CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE;
    case -EINVAL: return CM_INVALID_ARG_VALUE;
    default: return CM_SUBMISSION_FAILED;
    }
}

/* Gives the operation its batch, what its event reports about the task, and the surfaces that it reads or
 * writes. The lock is held throughout, as the snapshot needs. */
static bool build_batch(struct operation *operation, const struct task *task, const struct space *space,
                        const struct cm_enqueue_params *params)
{
    struct device *device = operation->object.device;
    struct snapshot snapshot = {
        .device = device, .records = &operation->arena, .scratch = &device->scheduler->scratch};
    arena_reset(snapshot.scratch);
    if (!snapshot_take(&snapshot, task, space, params))
        return false;
    operation->record = snapshot.record;
    for (const struct snapshot_use *use = snapshot.uses; use; use = use->next)
        if (!operation_use(operation, use->surface, use->write))
            return false;
    struct error error;
    enum hal_excess excess;
    int result = hal_batch_build(device->hal, &snapshot.task, &operation->batch, &excess, &error);
    return driver_ok(result, status_of_build(result, excess), &error);
}

/* A virtual GPU compiles now rather than when the task runs, because applications wait with a timeout, and
 * would mistake a slow compilation for a hang. The lock is dropped meanwhile. */
static bool compile(struct operation *operation)
{
    if (!hal_batch_needs_compiling(operation->batch))
        return true;
    struct error error;
    device_unlock(operation->object.device);
    int result = hal_batch_compile(operation->batch, &error);
    device_relock(operation->object.device);
    return driver_ok(result, result == -ENOEXEC ? CM_INVALID_GENX_BINARY : CM_SUBMISSION_FAILED, &error);
}

static bool enqueue(struct queue *queue, const struct task *task, const struct space *space,
                    const struct cm_enqueue_params *params, cm_event **event)
{
    struct operation *operation = operation_create(queue->object.device, OPERATION_TASK);
    bool built = operation && build_batch(operation, task, space, params);
    /* Before compile(), after which the task may be gone. */
    if (built)
        for (uint32_t i = 0; i < task->kernel_count; i++)
            print_list_program(task->steps[i].kernel->program);
    struct wait_list waits = {params->wait_list, params->wait_count};
    bool enqueued = built && compile(operation) && scheduler_add(operation, queue, waits, event);
    object_release(operation);
    return enqueued;
}

cm_status cm_queue_enqueue(cm_queue *handle, cm_task *task_handle,
                           const struct cm_enqueue_params *given_params, cm_event **event)
{
    LOCKED struct queue *queue = object_lock(handle, &queue_class);
    struct cm_enqueue_params params;
    if (!queue || !params_read(&params, given_params))
        return status_of(false);
    struct device *device = queue->object.device;
    const struct task *task = object_find(device, task_handle, &task_class);
    if (!task)
        return status_of(false);
    const struct space *space = params.space ? object_find(device, params.space, &space_class) : NULL;
    if (params.space && !space)
        return status_of(false);
    return status_of(enqueue(queue, task, space, &params, event));
}

/* The task and the space live on the stack, since nothing needs them after the snapshot. */
cm_status cm_queue_launch(cm_queue *handle, cm_kernel *kernel, const struct cm_space_params *params,
                          cm_event **event)
{
    LOCKED struct queue *queue = object_lock(handle, &queue_class);
    if (!queue)
        return status_of(false);
    struct device *device = queue->object.device;
    struct task_step step = {.kernel = object_find(device, kernel, &kernel_class)};
    if (!step.kernel)
        return status_of(false);
    struct space space;
    if (params && !space_init(&space, device, params))
        return status_of(false);
    struct task task = {.steps = &step, .kernel_count = 1};
    return status_of(enqueue(queue, &task, params ? &space : NULL, &(struct cm_enqueue_params){0}, event));
}

cm_status cm_queue_finish(cm_queue *handle, uint32_t timeout_ms)
{
    LOCKED struct queue *queue = object_lock(handle, &queue_class);
    if (!queue)
        return status_of(false);
    if (queue->last && timeout_ms == CM_FOREVER && !holds_check_wait(queue->last))
        return status_of(false);
    struct operation *last = object_retain(queue->last);
    bool finished = !last || scheduler_await(last, OPERATION_ENDED, timeout_ms);
    object_release(last);
    if (!finished)
        return status_of(
            fail_with(CM_EXCEED_MAX_TIMEOUT, "timeout: the queue is still busy after %u ms", timeout_ms));
    /* Reports the first failure since the last report, and forgets it. */
    cm_status status = queue->failure.status;
    if (status) {
        *last_failure() = queue->failure;
        surface_failure_note_report(queue->object.device);
    }
    queue->failure.status = CM_SUCCESS;
    return status;
}
