/* Builds and unwinds the dependency graph. An edge is listed at its predecessor, and counted at its
 * successor, in whose arena it lies. Hazards are found as in an instruction scheduler: each surface knows
 * its last writer and the readers since (`struct surface_users`). A new reader follows that writer, and a
 * new writer follows them all.
 *
 * Freed operations go to a free list with their arenas, so a steady stream of tasks allocates nothing. */
#include "queue/operation.h"

#include "device/device.h"
#include "hal/hal.h"
#include "queue/handover.h"
#include "queue/holds.h"
#include "queue/scheduler.h"
#include "queue/surface_failure.h"
#include "queue/trace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MAX_FREE_OPERATIONS = 256 };

/* Our duplicate of a descriptor from cm_event_create_fd(). */
struct notifier {
    struct notifier *next;
    int fd;
};

static void drop_uses(struct operation *operation)
{
    for (struct surface_use *use = operation->uses; use; use = use->next)
        object_release(use->surface);
    operation->uses = NULL;
}

void operation_drop_batch(struct operation *operation)
{
    if (operation->batch_waiters)
        return;
    hal_batch_release(operation->batch);
    operation->batch = NULL;
}

/* Nobody can set a user event whose handle is gone, so it is cancelled, or its successors would wait for
 * ever. */
static void close_event(struct object *object)
{
    struct operation *operation = (struct operation *)object;
    if (operation->kind != OPERATION_USER || operation->state == OPERATION_ENDED)
        return;
    static const struct failure cancelled = {CM_CANCELLED,
                                             {"the user event was destroyed before it was set"}};
    operation_set_failure(operation, &cancelled);
    scheduler_complete(operation);
    scheduler_hand_over(object->device);
}

static void free_operation(struct object *object)
{
    struct operation *operation = (struct operation *)object;
    struct scheduler *scheduler = object->device->scheduler;
    drop_uses(operation);
    operation_drop_batch(operation);
    free(operation->message);
    if (scheduler->free_count == MAX_FREE_OPERATIONS) {
        arena_free(&operation->arena);
        free(operation);
        return;
    }
    arena_reset(&operation->arena);
    operation->next = scheduler->free_operations;
    scheduler->free_operations = operation;
    scheduler->free_count++;
}

const struct object_class event_class = {.name = "event", .close = close_event, .free = free_operation};

struct operation *operation_create(struct device *device, enum operation_kind kind)
{
    struct scheduler *scheduler = device->scheduler;
    struct operation *operation = scheduler->free_operations;
    if (operation) {
        scheduler->free_operations = operation->next;
        scheduler->free_count--;
    } else {
        operation = allocate(1, sizeof *operation);
        if (!operation)
            return NULL;
    }
    *operation = (struct operation){.kind = kind,
                                    .arena = operation->arena,
                                    .number = ++scheduler->operation_count,
                                    .hold_count = kind == OPERATION_USER || kind == OPERATION_MAPPING,
                                    .reported_up_to = scheduler->reported_up_to,
                                    .enqueued_ns = clock_now_ns()};
    object_init(operation, &event_class, device);
    return operation;
}

bool operation_use(struct operation *operation, struct surface *surface, bool write)
{
    if (!surface)
        return true;
    struct surface_use *use = operation->uses;
    while (use && use->surface != surface)
        use = use->next;
    if (!use) {
        use = arena_reserve(&operation->arena, sizeof *use);
        if (!use)
            return false;
        *use = (struct surface_use){
            .next = operation->uses, .operation = operation, .surface = object_retain(surface)};
        operation->uses = use;
    }
    use->write |= write;
    if (write)
        use->covers_surface = surface_failure_is_covered(operation, surface);
    return true;
}

void operation_set_failure(struct operation *operation, const struct failure *failure)
{
    if (operation->result)
        return;
    operation->object.device->scheduler->has_seen_failure = true;
    operation->result = failure->status;
    operation->message = strdup(failure->error.text);
}

const char *operation_message(const struct operation *operation)
{
    return operation->message ? operation->message : "the work failed, and there was no memory to say why";
}

void operation_fail(struct operation *operation)
{
    operation_set_failure(operation, last_failure());
}

bool operation_report(const struct operation *operation)
{
    if (!operation->result)
        return true;
    surface_failure_note_report(operation->object.device);
    return fail_with(operation->result, "%s", operation_message(operation));
}

static void inherit_failure(struct operation *successor, const struct operation *predecessor)
{
    struct failure failure = {.status = CM_DEPENDENCY_FAILED};
    /* Down a chain, the message stays that of the first failure. */
    const char *lead =
        predecessor->result == CM_DEPENDENCY_FAILED ? "" : "an event in the wait list failed: ";
    error_set(&failure.error, "%s%s", lead, operation_message(predecessor));
    operation_set_failure(successor, &failure);
}

/* Whether the GPU's own order enforces the edge, once the predecessor has been submitted. */
static bool is_met_by_submission(const struct operation *predecessor, const struct operation *successor,
                                 enum edge_kind kind)
{
    return kind == EDGE_ORDER && predecessor->kind == OPERATION_TASK && successor->kind == OPERATION_TASK;
}

/* Adds an edge, unless the dependency is already met. `*edges` is the next of the preallocated ones. */
static void add_edge(struct operation *successor, struct operation *predecessor, enum edge_kind kind,
                     struct edge **edges)
{
    if (predecessor->state == OPERATION_ENDED) {
        if (kind == EDGE_RESULT && predecessor->result)
            inherit_failure(successor, predecessor);
        return;
    }
    if (predecessor->state == OPERATION_STARTED && is_met_by_submission(predecessor, successor, kind))
        return;
    /* An operation's edges are made together, so a duplicate can only be the predecessor's newest. */
    struct edge *edge = predecessor->successors;
    if (edge && edge->successor == successor) {
        if (kind == EDGE_RESULT)
            edge->kind = EDGE_RESULT;
        return;
    }
    edge = *edges;
    *edges += 1;
    *edge = (struct edge){.next = predecessor->successors, .successor = successor, .kind = kind};
    predecessor->successors = edge;
    successor->predecessor_count++;
    successor->hold_count += predecessor->hold_count != 0;
}

/* Accepts a use that is not in the list: a writer, or a reader that a later writer has taken out. */
static void unlist_reader(struct surface_use *use)
{
    if (!use->reader_link)
        return;
    *use->reader_link = use->next_reader;
    if (use->next_reader)
        use->next_reader->reader_link = use->reader_link;
    use->reader_link = NULL;
}

/* Adds the edges for one surface's hazards, and records the use. A writer follows all earlier users, so it
 * replaces them in the surface's state: later operations need an edge only from it. */
static void link_use(struct surface_use *use, struct edge **edges)
{
    struct surface_users *users = &use->surface->users;
    if (users->writer)
        add_edge(use->operation, users->writer->operation, EDGE_ORDER, edges);
    if (use->write) {
        while (users->readers) {
            add_edge(use->operation, users->readers->operation, EDGE_ORDER, edges);
            unlist_reader(users->readers);
        }
        users->writer = use;
        users->writer_count++;
        return;
    }
    use->next_reader = users->readers;
    if (users->readers)
        users->readers->reader_link = &use->next_reader;
    use->reader_link = &users->readers;
    users->readers = use;
    users->reader_count++;
}

static void unlink_use(struct surface_use *use)
{
    struct surface_users *users = &use->surface->users;
    if (users->writer == use)
        users->writer = NULL;
    unlist_reader(use);
    if (use->write)
        users->writer_count--;
    else
        users->reader_count--;
}

/* An upper bound: the wait list, the queue, each surface's writer, and the readers of each written surface.
 * Allocating them first means that linking cannot fail half way. */
static size_t count_possible_edges(const struct operation *operation, struct wait_list waits)
{
    size_t count = (size_t)waits.count + 1;
    for (const struct surface_use *use = operation->uses; use; use = use->next) {
        count++;
        if (!use->write)
            continue;
        for (const struct surface_use *reader = use->surface->users.readers; reader;
             reader = reader->next_reader)
            count++;
    }
    return count;
}

static bool check_wait_list(struct device *device, struct wait_list waits)
{
    if (waits.count && !given(waits.events, "the wait list"))
        return false;
    for (uint32_t i = 0; i < waits.count; i++)
        if (!object_find(device, waits.events[i], &event_class))
            return fail_in_context("entry %u of the wait list", i);
    return true;
}

bool operation_link(struct operation *operation, struct queue *queue, struct wait_list waits,
                    cm_event **event)
{
    struct device *device = operation->object.device;
    if (!check_wait_list(device, waits))
        return false;
    struct edge *edges =
        arena_reserve(&operation->arena, count_possible_edges(operation, waits) * sizeof *edges);
    if (!edges)
        return false;
    cm_event *handle = NULL;
    if (event && !object_publish(object_retain(operation), &handle))
        return false;

    for (uint32_t i = 0; i < waits.count; i++)
        add_edge(operation, object_find(device, waits.events[i], &event_class), EDGE_RESULT, &edges);
    for (struct surface_use *use = operation->uses; use; use = use->next)
        link_use(use, &edges);
    if (queue) {
        if (queue->last)
            add_edge(operation, queue->last, EDGE_ORDER, &edges);
        queue->last = operation;
        operation->queue = object_retain(queue);
    }
    /* Stored last, because the caller may pass one variable as both the wait list and the new event. */
    if (event)
        *event = handle;
    operation->state = OPERATION_BLOCKED;
    object_retain(operation); /* the graph's reference */
    return true;
}

/* Removes all outgoing edges, or only those that submission meets. They are returned oldest first, so that
 * the successors become ready in the order in which they were enqueued. */
static struct edge *take_edges(struct operation *predecessor, bool all)
{
    struct edge *taken = NULL;
    struct edge **link = &predecessor->successors;
    while (*link) {
        struct edge *edge = *link;
        if (!all && !is_met_by_submission(predecessor, edge->successor, edge->kind)) {
            link = &edge->next;
            continue;
        }
        *link = edge->next;
        edge->next = taken;
        taken = edge;
    }
    return taken;
}

static void release_successors(struct operation *predecessor)
{
    bool has_ended = predecessor->state == OPERATION_ENDED;
    for (struct edge *edge = take_edges(predecessor, has_ended); edge; edge = edge->next) {
        if (edge->kind == EDGE_RESULT && predecessor->result)
            inherit_failure(edge->successor, predecessor);
        edge->successor->predecessor_count--;
        if (!edge->successor->predecessor_count)
            scheduler_unblock(edge->successor);
    }
}

void operation_submitted(struct operation *operation)
{
    operation->state = OPERATION_STARTED;
    handover_unlist(operation);
    release_successors(operation);
}

/* Reports the end to the queue, the log and the trace. */
static void leave_queue(struct operation *operation)
{
    struct queue *queue = operation->queue;
    if (queue->last == operation)
        queue->last = NULL;
    if (operation->result && !queue->failure.status) {
        queue->failure.status = operation->result;
        error_set(&queue->failure.error, "%s", operation_message(operation));
    }
    if (operation->result)
        device_log(operation->object.device, CM_LOG_ERROR, operation_message(operation));
    trace_operation(operation->object.device->scheduler->trace, operation);
    object_release(queue);
    operation->queue = NULL;
}

/* Makes enqueued <= started < ended <= completed hold. A task's times are converted from the GPU's clock, and
 * so may be slightly off, and work that did not run has none. */
static void clamp_times(struct operation *operation)
{
    uint64_t now = clock_now_ns();
    uint64_t started = operation->started_ns ? operation->started_ns : now;
    uint64_t ended = operation->ended_ns ? operation->ended_ns : now;
    operation->started_ns = CLAMP(started, operation->enqueued_ns, now);
    operation->ended_ns = MAX(MIN(ended, now), operation->started_ns + 1);
    operation->completed_ns = MAX(now, operation->ended_ns);
}

void operation_end(struct operation *operation)
{
    operation->state = OPERATION_ENDED;
    clamp_times(operation);
    handover_unlist(operation);
    if (operation->hold_count)
        holds_release(operation);
    if (operation->object.device->scheduler->has_seen_failure)
        surface_failure_update(operation);
    release_successors(operation);
    for (struct surface_use *use = operation->uses; use; use = use->next)
        unlink_use(use);
    operation_drop_batch(operation);
    drop_uses(operation);
    if (operation->queue)
        leave_queue(operation);
    for (const struct notifier *notifier = operation->notifiers; notifier; notifier = notifier->next) {
        eventfd_write(notifier->fd, 1);
        close(notifier->fd);
    }
    operation->notifiers = NULL;
    object_release(operation);
}

/* We signal through a duplicate, so that the caller may close its own at any time. */
static bool add_notifier(struct operation *operation, int fd)
{
    struct notifier *notifier = arena_take(&operation->arena, 1, sizeof *notifier);
    if (!notifier)
        return false;
    *notifier = (struct notifier){.next = operation->notifiers, .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)};
    if (notifier->fd < 0)
        return fail_with(CM_FAILURE, "cannot duplicate a descriptor: %m");
    operation->notifiers = notifier;
    return true;
}

bool operation_create_fd(struct operation *operation, int *fd)
{
    bool ended = operation->state == OPERATION_ENDED;
    unsigned initial_count = ended ? 1 : 0; /* it is readable while its count is not 0 */
    int created = eventfd(initial_count, EFD_CLOEXEC);
    if (created < 0)
        return fail_with(CM_FAILURE, "cannot create a descriptor: %m");
    if (!ended && !add_notifier(operation, created)) {
        close(created);
        return false;
    }
    *fd = created;
    return true;
}
