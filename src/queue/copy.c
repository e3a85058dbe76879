/* The entry points that move a surface's bytes on the CPU: reads, writes, fills, copies and mappings. This
 * file orders them, and surface/transfer.c does the copying. A blocking call (cm_surface_*) becomes an
 * OPERATION_ACCESS or OPERATION_MAPPING, which the calling thread runs when it is ready. A queued call
 * (cm_queue_*) becomes an OPERATION_COPY, which the copier thread runs. */
#include "queue/copy.h"

#include "device/device.h"
#include "queue/holds.h"
#include "queue/scheduler.h"
#include "queue/surface_failure.h"

/* Adds a new host access to the graph, and waits until it is ready. It takes over the reference: the graph's
 * keeps the operation alive until scheduler_complete(). */
static bool await_turn(struct operation *operation, struct surface *surface, bool write,
                       struct wait_list waits)
{
    bool added = holds_check_access(surface, write, waits) && operation_use(operation, surface, write) &&
                 scheduler_add(operation, NULL, waits, NULL);
    object_release(operation);
    if (added)
        scheduler_await(operation, OPERATION_READY, CM_FOREVER);
    return added;
}

static bool fetch_contents(struct operation *operation, struct surface *surface, enum cm_access mode)
{
    /* A writer may leave some bytes as they are, so the present contents are always fetched. */
    operation->access = access_whole(surface, mode | CM_ACCESS_READ);
    device_unlock(surface->object.device);
    bool begun = access_begin(&operation->access);
    device_relock(surface->object.device);
    return begun;
}

static struct operation *begin_access(struct surface *surface, enum operation_kind kind, enum cm_access mode)
{
    struct operation *operation = operation_create(surface->object.device, kind);
    if (!operation || !await_turn(operation, surface, mode & CM_ACCESS_WRITE, (struct wait_list){0}))
        return NULL;
    bool has_contents = !(mode & CM_ACCESS_READ) || surface_failure_check(surface);
    if (has_contents && fetch_contents(operation, surface, mode))
        return operation;
    operation_fail(operation);
    operation_report(operation);
    scheduler_complete(operation);
    return NULL;
}

struct operation *host_access_begin(struct surface *surface, enum cm_access mode)
{
    return begin_access(surface, OPERATION_ACCESS, mode);
}

void host_access_end(struct operation *operation)
{
    access_end(&operation->access);
    scheduler_complete(operation);
}

static bool check_mappable(const struct surface *surface)
{
    if (surface->destroyed)
        return fail_with(CM_INVALID_HANDLE, "the surface has been destroyed");
    return !surface->users.mapping || fail_with(CM_SURFACE_IN_USE, "the surface is mapped already");
}

static bool map(struct surface *surface, enum cm_access mode, void **memory)
{
    if (mode < CM_ACCESS_READ || mode > CM_ACCESS_READ_WRITE)
        return fail_with(CM_INVALID_ARG_VALUE, "%d is not a kind of access", mode);
    if (!check_mappable(surface))
        return false;
    struct operation *mapping = begin_access(surface, OPERATION_MAPPING, mode);
    if (!mapping)
        return false;
    /* Another thread may have mapped or destroyed the surface while the lock was dropped. */
    if (!check_mappable(surface)) {
        operation_fail(mapping);
        host_access_end(mapping);
        return false;
    }
    scheduler_map(surface, mapping);
    *memory = mapping->access.memory;
    return true;
}

cm_status cm_surface_map(cm_surface *handle, enum cm_access access, void **memory)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    return status_of(surface && given(memory, "the place for the address") &&
                     map(surface->owner, access, memory));
}

cm_status cm_surface_unmap(cm_surface *handle)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    if (!surface)
        return status_of(false);
    if (!surface->owner->users.mapping)
        return status_of(fail_with(CM_FAILURE, "the surface is not mapped"));
    scheduler_unmap(surface->owner);
    return CM_SUCCESS;
}

/* Checks a transfer and reads its wait list. `if_null` is the status for missing host memory, which differs
 * between the blocking and the queued calls. */
static bool prepare_transfer(struct transfer *transfer, const struct cm_transfer_params *given_params,
                             cm_status if_null, struct wait_list *waits)
{
    struct cm_transfer_params params;
    if (!params_read(&params, given_params))
        return false;
    bool has_destination = transfer->to || transfer->host_to;
    bool has_source = transfer->from || transfer->host_from || transfer->kind == TRANSFER_FILL;
    if (!has_destination || !has_source)
        return fail_with(if_null, "the host memory is NULL");
    *waits = (struct wait_list){params.wait_list, params.wait_count};
    return transfer->has_position ? transfer_plan_copy_at(transfer, &params)
                                  : transfer_plan(transfer, &params);
}

static cm_status transfer_blocking(cm_surface *handle, struct transfer transfer,
                                   const struct cm_transfer_params *params)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    if (!surface)
        return status_of(false);
    bool write = transfer.kind != TRANSFER_READ;
    if (write)
        transfer.to = surface->owner;
    else
        transfer.from = surface->owner;
    struct wait_list waits;
    if (!prepare_transfer(&transfer, params, CM_INVALID_ARG_VALUE, &waits))
        return status_of(false);
    struct operation *operation = operation_create(surface->object.device, OPERATION_ACCESS);
    if (!operation)
        return status_of(false);
    operation->transfer = &transfer;
    if (!await_turn(operation, surface->owner, write, waits))
        return status_of(false);
    scheduler_transfer(operation);
    cm_status status = status_of(operation_report(operation));
    scheduler_complete(operation);
    return status;
}

cm_status cm_surface_read(cm_surface *surface, void *data, size_t size,
                          const struct cm_transfer_params *params)
{
    return transfer_blocking(
        surface, (struct transfer){.kind = TRANSFER_READ, .host_to = data, .host_size = size}, params);
}

cm_status cm_surface_write(cm_surface *surface, const void *data, size_t size,
                           const struct cm_transfer_params *params)
{
    return transfer_blocking(
        surface, (struct transfer){.kind = TRANSFER_WRITE, .host_from = data, .host_size = size}, params);
}

cm_status cm_surface_fill(cm_surface *surface, uint32_t pattern, const struct cm_transfer_params *params)
{
    return transfer_blocking(surface, (struct transfer){.kind = TRANSFER_FILL, .pattern = pattern}, params);
}

static bool find_owner(struct device *device, cm_surface *handle, struct surface **owner)
{
    struct surface *surface = object_find(device, handle, &surface_class);
    *owner = surface ? surface->owner : NULL;
    return surface;
}

static cm_status transfer_queued(cm_queue *handle, cm_surface *to, cm_surface *from, struct transfer transfer,
                                 const struct cm_transfer_params *params, cm_event **event)
{
    LOCKED struct queue *queue = object_lock(handle, &queue_class);
    if (!queue)
        return status_of(false);
    struct device *device = queue->object.device;
    bool writes_surface = transfer.kind != TRANSFER_READ && transfer.kind != TRANSFER_MEMORY;
    bool reads_surface = transfer.kind == TRANSFER_READ || transfer.kind == TRANSFER_COPY;
    if (writes_surface && !find_owner(device, to, &transfer.to))
        return status_of(false);
    if (reads_surface && !find_owner(device, from, &transfer.from))
        return status_of(false);
    struct wait_list waits;
    if (!prepare_transfer(&transfer, params, CM_GPUCOPY_INVALID_SYSMEM, &waits))
        return status_of(false);

    struct operation *copy = operation_create(device, OPERATION_COPY);
    if (!copy)
        return status_of(false);
    copy->transfer = arena_copy(&copy->arena, &transfer, 1, sizeof transfer);
    bool added = copy->transfer && operation_use(copy, transfer.to, /*write=*/true) &&
                 operation_use(copy, transfer.from, /*write=*/false) &&
                 scheduler_add(copy, queue, waits, event);
    object_release(copy);
    return status_of(added);
}

cm_status cm_queue_read(cm_queue *queue, cm_surface *surface, void *data, size_t size,
                        const struct cm_transfer_params *params, cm_event **event)
{
    struct transfer transfer = {.kind = TRANSFER_READ, .host_to = data, .host_size = size};
    return transfer_queued(queue, NULL, surface, transfer, params, event);
}

cm_status cm_queue_write(cm_queue *queue, cm_surface *surface, const void *data, size_t size,
                         const struct cm_transfer_params *params, cm_event **event)
{
    struct transfer transfer = {.kind = TRANSFER_WRITE, .host_from = data, .host_size = size};
    return transfer_queued(queue, surface, NULL, transfer, params, event);
}

cm_status cm_queue_fill(cm_queue *queue, cm_surface *surface, uint32_t pattern,
                        const struct cm_transfer_params *params, cm_event **event)
{
    return transfer_queued(queue, surface, NULL, (struct transfer){.kind = TRANSFER_FILL, .pattern = pattern},
                           params, event);
}

cm_status cm_queue_copy(cm_queue *queue, cm_surface *to, cm_surface *from,
                        const struct cm_transfer_params *params, cm_event **event)
{
    return transfer_queued(queue, to, from, (struct transfer){.kind = TRANSFER_COPY}, params, event);
}

cm_status cm_queue_copy_at(cm_queue *queue, cm_surface *to, const struct cm_position *position,
                           cm_surface *from, const struct cm_transfer_params *params, cm_event **event)
{
    struct transfer transfer = {.kind = TRANSFER_COPY, .has_position = true};
    if (!params_read(&transfer.position, position))
        return status_of(false);
    return transfer_queued(queue, to, from, transfer, params, event);
}

cm_status cm_queue_copy_memory(cm_queue *queue, void *to, const void *from, size_t size,
                               const struct cm_transfer_params *params, cm_event **event)
{
    struct transfer transfer = {.kind = TRANSFER_MEMORY, .host_to = to, .host_from = from, .host_size = size};
    return transfer_queued(queue, NULL, NULL, transfer, params, event);
}
