/* The cm_event_* entry points. An event is a handle to an operation (operation.h): the application can
 * wait for it, poll it through a descriptor, and ask for its state, times and bindings. A user event is an
 * operation with no work, which the application ends itself in order to release what waits for it. */
#include "device/device.h"
#include "hal/hal.h"
#include "queue/holds.h"
#include "queue/scheduler.h"
#include "queue/surface_failure.h"

#include <string.h>

cm_status cm_event_wait(cm_event *handle, uint32_t timeout_ms)
{
    LOCKED struct operation *operation = object_lock(handle, &event_class);
    if (!operation || (timeout_ms == CM_FOREVER && !holds_check_wait(operation)))
        return status_of(false);
    if (scheduler_await(operation, OPERATION_ENDED, timeout_ms))
        return status_of(operation_report(operation));
    const char *name = operation->record.kernel_count ? operation->record.kernels[0].name : "the event";
    return status_of(
        fail_with(CM_EXCEED_MAX_TIMEOUT, "timeout: %s has not ended after %u ms", name, timeout_ms));
}

cm_status cm_event_destroy(cm_event **event)
{
    return object_destroy(event, &event_class);
}

/* An operation that failed before it started never runs, so it counts as queued until it ends. */
static enum cm_event_state state_of(const struct operation *operation)
{
    if (operation->state == OPERATION_ENDED)
        return operation->result ? CM_EVENT_FAILED : CM_EVENT_FINISHED;
    if (operation->state != OPERATION_STARTED || operation->result)
        return CM_EVENT_QUEUED;
    bool waits_for_gpu = operation->batch && !hal_batch_has_started(operation->batch);
    return waits_for_gpu ? CM_EVENT_SUBMITTED : CM_EVENT_RUNNING;
}

cm_status cm_event_get_info(cm_event *handle, struct cm_event_info *info)
{
    LOCKED struct operation *operation = object_lock(handle, &event_class);
    if (!operation)
        return status_of(false);
    struct device *device = operation->object.device;
    if (operation->state != OPERATION_ENDED)
        scheduler_poll(device);
    struct cm_event_info known = {.state = state_of(operation),
                                  .kernel_count = operation->record.kernel_count,
                                  .enqueued_ns = operation->enqueued_ns};
    if (operation->state == OPERATION_ENDED) {
        known.result = operation->result;
        if (known.result)
            surface_failure_note_report(device);
        known.started_ns = operation->started_ns;
        known.ended_ns = operation->ended_ns;
        known.completed_ns = operation->completed_ns;
        unsigned __int128 run_ns = known.ended_ns - known.started_ns; /* wide enough for the product */
        known.gpu_ticks = DIV_ROUND_UP(run_ns * device->info->timestamp_hz, NS_PER_S);
    }
    return status_of(info_write(info, &known));
}

static const struct kernel_record *find_kernel(const struct operation *operation, uint32_t index)
{
    if (index < operation->record.kernel_count)
        return &operation->record.kernels[index];
    (void)fail_with(CM_INVALID_PARAM_SIZE, "the event has %u kernels, so there is no kernel %u",
                    operation->record.kernel_count, index);
    return NULL;
}

cm_status cm_event_get_kernel_info(cm_event *handle, uint32_t index, struct cm_event_kernel_info *info)
{
    LOCKED struct operation *operation = object_lock(handle, &event_class);
    const struct kernel_record *kernel = operation ? find_kernel(operation, index) : NULL;
    if (!kernel)
        return status_of(false);
    struct cm_event_kernel_info known = {.name = kernel->name};
    memcpy(known.local_size, kernel->local_size, sizeof known.local_size);
    memcpy(known.global_size, kernel->global_size, sizeof known.global_size);
    return status_of(info_write(info, &known));
}

cm_status cm_event_get_binding_info(cm_event *handle, uint32_t index, uint32_t binding,
                                    struct cm_binding_info *info)
{
    LOCKED struct operation *operation = object_lock(handle, &event_class);
    const struct kernel_record *kernel = operation ? find_kernel(operation, index) : NULL;
    if (!kernel)
        return status_of(false);
    for (const struct binding_record *record = kernel->bindings; record; record = record->next)
        if (record->index == binding)
            return status_of(info_write(info, &record->info));
    return status_of(
        fail_with(CM_INVALID_ARG_VALUE, "kernel %s had nothing at binding %u", kernel->name, binding));
}

cm_status cm_event_create_fd(cm_event *handle, int *fd)
{
    LOCKED struct operation *operation = object_lock(handle, &event_class);
    if (!operation || !given(fd, "the place for the descriptor") || !operation_create_fd(operation, fd))
        return status_of(false);
    /* The application will sleep in poll(), where it retires nothing. */
    if (operation->state != OPERATION_ENDED)
        scheduler_enable_monitor(operation->object.device);
    return CM_SUCCESS;
}

cm_status cm_event_create_user(cm_device *handle, cm_event **event)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device || !given(event, "the place for the event"))
        return status_of(false);
    struct operation *operation = operation_create(device, OPERATION_USER);
    bool added = operation && scheduler_add(operation, NULL, (struct wait_list){0}, event);
    object_release(operation);
    return status_of(added);
}

cm_status cm_event_set_result(cm_event *handle, cm_status result)
{
    LOCKED struct operation *operation = object_lock(handle, &event_class);
    if (!operation)
        return status_of(false);
    if (operation->kind != OPERATION_USER || operation->state == OPERATION_ENDED)
        return status_of(fail_with(CM_INVALID_ARG_VALUE, "only a user event can be set, and only once"));
    if (result > CM_SUCCESS)
        return status_of(fail_with(CM_INVALID_ARG_VALUE, "%d is neither CM_SUCCESS nor a failure", result));
    if (result) {
        struct failure failure = {.status = result};
        error_set(&failure.error, "the user event was set to %d", result);
        operation_set_failure(operation, &failure);
    }
    scheduler_complete(operation);
    scheduler_hand_over(operation->object.device);
    return CM_SUCCESS;
}
