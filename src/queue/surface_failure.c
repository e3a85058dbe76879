/* The difficulty is that a task may read any surface that it may write, and that by default a CM kernel may
 * write all of its surfaces. So a task that uses the surfaces of a failed one can be the next stage, whose
 * results are worthless, or a second attempt, whose results are good. They are told apart by what the
 * application knew: it can only have tried again after it was told of a failure. */
#include "queue/surface_failure.h"

#include "device/device.h"
#include "queue/scheduler.h"

#include <stdlib.h>
#include <string.h>

#define LEAD "the surface's last writer failed: "

static void clear(struct surface *surface)
{
    free(surface->users.failure.message);
    surface->users.failure = (struct surface_failure){0};
}

/* `cause` may be the surface's own. */
static void set(struct surface *surface, cm_status status, uint64_t number, const char *cause)
{
    /* Down a chain, the message stays that of the first failure. */
    bool has_lead = cause && !strncmp(cause, LEAD, strlen(LEAD));
    char *message = cause ? strdup(has_lead ? cause + strlen(LEAD) : cause) : NULL;
    free(surface->users.failure.message);
    surface->users.failure = (struct surface_failure){status, number, message};
}

/* The application or another driver may have written it anew without our knowing. */
static bool has_unseen_writers(const struct surface *surface)
{
    return surface->in_user_memory || surface->bo->is_shared;
}

/* The runtime's own buffers have no handle. Those for printf() must be readable after a fault. */
static bool writes_application_surface(const struct surface_use *use)
{
    return use->write && use->surface->object.handle;
}

bool surface_failure_is_covered(const struct operation *operation, const struct surface *surface)
{
    const struct layout *whole = &surface->layout, *view = &surface->view;
    if (operation->transfer)
        return operation->transfer->bytes == layout_describe(whole).packed_size;
    if (operation->kind != OPERATION_TASK)
        return true;
    return !surface->next_alias && view->format == whole->format && view->width == whole->width &&
           view->height == whole->height;
}

/* Whether a task that finished may have computed its results from this surface's failed contents. */
static bool has_read_failure(const struct surface_use *use, unsigned written_count)
{
    const struct surface_failure *failure = &use->surface->users.failure;
    if (!failure->status)
        return false;
    bool was_reported = failure->operation_number <= use->operation->reported_up_to;
    if (!use->write)
        return !(was_reported && has_unseen_writers(use->surface));
    bool is_sole_output = written_count == 1 && use->covers_surface;
    return !was_reported && !is_sole_output;
}

static void update_after_task(const struct operation *task)
{
    unsigned written_count = 0;
    for (const struct surface_use *use = task->uses; use; use = use->next)
        written_count += writes_application_surface(use);
    const struct surface_use *input = task->uses;
    while (input && !has_read_failure(input, written_count))
        input = input->next;

    for (const struct surface_use *use = task->uses; use; use = use->next) {
        if (!writes_application_surface(use))
            continue;
        const struct surface_failure *cause = input ? &input->surface->users.failure : NULL;
        if (cause)
            set(use->surface, cause->status, cause->operation_number, cause->message);
        else if (use->surface->users.failure.status)
            clear(use->surface);
    }
}

void surface_failure_update(const struct operation *operation)
{
    if (operation->kind == OPERATION_TASK && !operation->result) {
        update_after_task(operation);
        return;
    }
    /* A blocking call returns its own failure, and then counts as not made. */
    bool leaves_failure = operation->result && operation->queue;
    for (const struct surface_use *use = operation->uses; use; use = use->next) {
        if (!writes_application_surface(use))
            continue;
        if (leaves_failure)
            set(use->surface, operation->result, operation->number, operation_message(operation));
        else if (!operation->result && use->covers_surface)
            clear(use->surface);
    }
}

bool surface_failure_check(struct surface *surface)
{
    const struct surface_failure *failure = &surface->users.failure;
    if (!failure->status)
        return true;
    (void)fail_with(failure->status, LEAD "%s",
                    failure->message ? failure->message : "there was no memory to say why");
    if (has_unseen_writers(surface))
        clear(surface);
    return false;
}

void surface_failure_note_report(struct device *device)
{
    device->scheduler->reported_up_to = device->scheduler->operation_count;
}

cm_status cm_surface_clear_failure(cm_surface *handle)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    if (!surface)
        return status_of(false);
    /* A task that has failed already, and is retired only later, would bring its failure back. */
    scheduler_poll(surface->object.device);
    clear(surface->owner);
    return CM_SUCCESS;
}
