/* The list of pending operations, and the waits that hand them over. */
#include "queue/handover.h"

#include "device/device.h"
#include "queue/scheduler.h"

void handover_list(struct operation *operation)
{
    struct operation **first = &operation->object.device->scheduler->pending;
    operation->next_pending = *first;
    if (*first)
        (*first)->pending_link = &operation->next_pending;
    operation->pending_link = first;
    *first = operation;
}

bool handover_is_needed(const struct operation *operation)
{
    for (const struct surface_use *use = operation->uses; use; use = use->next)
        if (use->surface->bo->is_shared)
            return true;
    return false;
}

/* What is still pending after a flush waits for the end of something. */
void handover_await(struct operation *operation)
{
    struct device *device = operation->object.device;
    while (operation->pending_link) {
        scheduler_flush(device);
        if (operation->pending_link)
            scheduler_sleep(device, CLOCK_NEVER);
    }
}

static struct operation *find_needed(const struct scheduler *scheduler, uint64_t last_number)
{
    struct operation *operation = scheduler->pending;
    while (operation && (operation->number > last_number || !handover_is_needed(operation)))
        operation = operation->next_pending;
    return operation;
}

void scheduler_hand_over(struct device *device)
{
    /* cm_device_destroy() waits for all work anyway, and must keep the lock while it closes the handles. */
    if (object_table_is_shut_down(&device->objects))
        return;
    /* What other threads enqueue meanwhile is theirs to wait for. */
    uint64_t last_number = device->scheduler->operation_count;
    for (;;) {
        struct operation *operation = object_retain(find_needed(device->scheduler, last_number));
        if (!operation)
            return;
        handover_await(operation);
        object_release(operation);
    }
}
