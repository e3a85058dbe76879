/* Sync files in and out. Both pass through i915, so that neither side has to wait on the CPU: the wait for
 * one is a task without kernels, and an event's comes from its batch. */
#include "drm/sync_file.h"
#include "device/device.h"
#include "hal/hal.h"
#include "queue/handover.h"
#include "queue/scheduler.h"

cm_status cm_queue_wait_sync_file(cm_queue *handle, int fd, cm_event **event)
{
    LOCKED struct queue *queue = object_lock(handle, &queue_class);
    struct operation *wait = queue ? operation_create(queue->object.device, OPERATION_TASK) : NULL;
    if (!wait)
        return status_of(false);
    struct error error;
    int result = hal_batch_build_wait(queue->object.device->hal, fd, &wait->batch, &error);
    bool added = driver_ok(result, result == -EINVAL ? CM_INVALID_ARG_VALUE : CM_SUBMISSION_FAILED, &error) &&
                 scheduler_add(wait, queue, (struct wait_list){0}, event);
    object_release(wait);
    return status_of(added);
}

static bool export_sync_file(struct operation *operation, int *fd)
{
    /* Only work that i915 has been given has a fence, and this might never get that far. */
    if (operation->hold_count)
        return fail_with(CM_INVALID_ARG_VALUE, "an event has no sync file while it waits for a user event or "
                                               "a mapping; use cm_event_create_fd(), or ask again later");
    handover_await(operation);

    struct error error;
    int result = operation->batch ? hal_batch_export(operation->batch, fd, &error) : -EALREADY;
    if (result == -EALREADY) {
        scheduler_await(operation, OPERATION_ENDED, CM_FOREVER);
        if (!operation_report(operation))
            return false;
        result = gem_sync_file_create_signalled(operation->object.device->gem, fd, &error);
    }
    return driver_ok(result, CM_FAILURE, &error);
}

cm_status cm_event_export_sync_file(cm_event *handle, int *fd)
{
    LOCKED struct operation *operation = object_lock(handle, &event_class);
    return status_of(operation && given(fd, "the place for the descriptor") &&
                     export_sync_file(operation, fd));
}
