#include "queue/operation.h"

#include "device/device.h"
#include "queue/trace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MAX_SPARE_OPERATIONS = 256 };

enum edge_kind {
    EDGE_ORDER,  /* the dependant runs afterwards */
    EDGE_RESULT, /* and only if this one succeeded */
};

struct edge {
    struct edge *next;
    struct operation *dependant;
    enum edge_kind kind;
};

struct notifier {
    struct notifier *next;
    int fd;
};

static void drop_uses(struct operation *operation)
{
    for (struct use *use = operation->uses; use; use = use->next)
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

static void close_event(struct object *object)
{
    struct operation *operation = (struct operation *)object;
    if (operation->kind != OPERATION_USER || operation->state == OPERATION_ENDED)
        return;
    static const struct failure cancelled = {CM_CANCELLED,
                                             {"the user event was destroyed before it was set"}};
    operation_set_failure(operation, &cancelled);
    scheduler_complete(operation);
}

static void free_operation(struct object *object)
{
    struct operation *operation = (struct operation *)object;
    struct scheduler *scheduler = &object->device->scheduler;
    drop_uses(operation);
    operation_drop_batch(operation);
    free(operation->message);
    if (scheduler->spare_count == MAX_SPARE_OPERATIONS) {
        arena_free(&operation->arena);
        free(operation);
        return;
    }
    arena_reset(&operation->arena);
    operation->next = scheduler->spares;
    scheduler->spares = operation;
    scheduler->spare_count++;
}

const struct object_class event_class = {"event", close_event, free_operation};

struct operation *operation_create(struct device *device, enum operation_kind kind)
{
    struct scheduler *scheduler = &device->scheduler;
    struct operation *operation = scheduler->spares;
    if (operation) {
        scheduler->spares = operation->next;
        scheduler->spare_count--;
    } else if (!(operation = allocate(1, sizeof *operation))) {
        return NULL;
    }
    *operation = (struct operation){.kind = kind, .arena = operation->arena, .enqueued_ns = clock_now_ns()};
    object_init(operation, &event_class, device);
    return operation;
}

bool operation_use(struct operation *operation, struct surface *surface, bool write)
{
    if (!surface)
        return true;
    struct use *use = operation->uses;
    while (use && use->surface != surface)
        use = use->next;
    if (!use) {
        if (!(use = arena_take(&operation->arena, 1, sizeof *use)))
            return false;
        *use = (struct use){operation->uses, operation, object_retain(surface)};
        operation->uses = use;
    }
    use->write |= write;
    return true;
}

void operation_set_failure(struct operation *operation, const struct failure *failure)
{
    if (operation->result)
        return;
    operation->result = failure->status;
    operation->message = strdup(failure->error.text);
}

static const char *message_of(const struct operation *operation)
{
    return operation->message ? operation->message : "the work failed, and there was no memory to say why";
}

void operation_fail(struct operation *operation)
{
    operation_set_failure(operation, last_failure());
}

bool operation_report(const struct operation *operation)
{
    return !operation->result || refuse(operation->result, "%s", message_of(operation));
}

static void inherit_failure(struct operation *dependant, const struct operation *parent)
{
    struct failure failure = {CM_DEPENDENCY_FAILED};
    /* Down a chain, the message stays that of the first failure. */
    const char *lead = parent->result == CM_DEPENDENCY_FAILED ? "" : "an event in the wait list failed: ";
    error_set(&failure.error, "%s%s", lead, message_of(parent));
    operation_set_failure(dependant, &failure);
}

static bool ends_with_submission(const struct operation *parent, const struct operation *dependant,
                                 enum edge_kind kind)
{
    return kind == EDGE_ORDER && parent->kind == OPERATION_TASK && dependant->kind == OPERATION_TASK;
}

/* Takes the next of `*edges` if the parent can still block the dependant. */
static void depend(struct operation *dependant, struct operation *parent, enum edge_kind kind,
                   struct edge **edges)
{
    if (parent->state == OPERATION_ENDED) {
        if (kind == EDGE_RESULT && parent->result)
            inherit_failure(dependant, parent);
        return;
    }
    if (parent->state == OPERATION_STARTED && ends_with_submission(parent, dependant, kind))
        return;
    /* An operation's edges are made together, so a duplicate can only be the parent's newest. */
    struct edge *edge = parent->dependants;
    if (edge && edge->dependant == dependant) {
        edge->kind = MAX(edge->kind, kind);
        return;
    }
    edge = (*edges)++;
    *edge = (struct edge){parent->dependants, dependant, kind};
    parent->dependants = edge;
    dependant->blockers++;
}

static void unlist_reader(struct use *use)
{
    if (!use->reader_link)
        return;
    *use->reader_link = use->next_reader;
    if (use->next_reader)
        use->next_reader->reader_link = use->reader_link;
    use->reader_link = NULL;
}

/* A writer stands for all users before it, so each use is an edge's parent for one writer at most. */
static void link_use(struct use *use, struct edge **edges)
{
    struct surface_users *users = &use->surface->users;
    if (users->writer)
        depend(use->operation, users->writer->operation, EDGE_ORDER, edges);
    if (use->write) {
        for (; users->readers; unlist_reader(users->readers))
            depend(use->operation, users->readers->operation, EDGE_ORDER, edges);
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

static void unlink_use(struct use *use)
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

static size_t count_possible_edges(const struct operation *operation, struct wait_list waits)
{
    size_t count = (size_t)waits.count + 1;
    for (const struct use *use = operation->uses; use; use = use->next) {
        count++;
        for (const struct use *reader = use->surface->users.readers; use->write && reader;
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
            return refuse_within("entry %u of the wait list", i);
    return true;
}

bool operation_link(struct operation *operation, struct queue *queue, struct wait_list waits,
                    cm_event **event)
{
    struct device *device = operation->object.device;
    if (!check_wait_list(device, waits))
        return false;
    struct edge *edges = arena_take(&operation->arena, count_possible_edges(operation, waits), sizeof *edges);
    cm_event *handle = NULL;
    if (!edges || (event && !object_publish(object_retain(operation), &handle)))
        return false;

    for (uint32_t i = 0; i < waits.count; i++)
        depend(operation, object_find(device, waits.events[i], &event_class), EDGE_RESULT, &edges);
    for (struct use *use = operation->uses; use; use = use->next)
        link_use(use, &edges);
    if (queue) {
        if (queue->last)
            depend(operation, queue->last, EDGE_ORDER, &edges);
        queue->last = operation;
        operation->queue = object_retain(queue);
    }
    /* Last, because the wait list may lie at the same place. */
    if (event)
        *event = handle;
    operation->state = OPERATION_BLOCKED;
    object_retain(operation);
    return true;
}

/* Returns the dependants' edges oldest first, so that they become ready in the order of their enqueueing. */
static struct edge *take_edges(struct operation *parent, bool all)
{
    struct edge *taken = NULL;
    for (struct edge **link = &parent->dependants, *edge; (edge = *link);) {
        if (!all && !ends_with_submission(parent, edge->dependant, edge->kind)) {
            link = &edge->next;
            continue;
        }
        *link = edge->next;
        edge->next = taken;
        taken = edge;
    }
    return taken;
}

static void release_dependants(struct operation *parent)
{
    for (struct edge *edge = take_edges(parent, parent->state == OPERATION_ENDED); edge; edge = edge->next) {
        if (edge->kind == EDGE_RESULT && parent->result)
            inherit_failure(edge->dependant, parent);
        if (!--edge->dependant->blockers)
            scheduler_unblock(edge->dependant);
    }
}

void operation_submitted(struct operation *operation)
{
    operation->state = OPERATION_STARTED;
    release_dependants(operation);
}

static void leave_queue(struct operation *operation)
{
    struct queue *queue = operation->queue;
    if (queue->last == operation)
        queue->last = NULL;
    if (operation->result && !queue->failure.status) {
        queue->failure.status = operation->result;
        error_set(&queue->failure.error, "%s", message_of(operation));
    }
    if (operation->result)
        device_log(operation->object.device, CM_LOG_ERROR, message_of(operation));
    trace_operation(operation->object.device->scheduler.trace, operation);
    object_release(queue);
    operation->queue = NULL;
}

/* The times come from two clocks, and work that did not run has none. */
static void settle_times(struct operation *operation)
{
    uint64_t now = clock_now_ns();
    operation->started_ns =
        CLAMP(operation->started_ns ? operation->started_ns : now, operation->enqueued_ns, now);
    operation->ended_ns =
        MAX(MIN(operation->ended_ns ? operation->ended_ns : now, now), operation->started_ns + 1);
    operation->completed_ns = MAX(now, operation->ended_ns);
}

void operation_end(struct operation *operation)
{
    operation->state = OPERATION_ENDED;
    settle_times(operation);
    release_dependants(operation);
    for (struct use *use = operation->uses; use; use = use->next)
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
    *notifier = (struct notifier){operation->notifiers, fcntl(fd, F_DUPFD_CLOEXEC, 0)};
    if (notifier->fd < 0)
        return refuse(CM_FAILURE, "cannot duplicate a descriptor: %m");
    operation->notifiers = notifier;
    return true;
}

bool operation_create_fd(struct operation *operation, int *fd)
{
    bool ended = operation->state == OPERATION_ENDED;
    int created = eventfd(ended, EFD_CLOEXEC);
    if (created < 0)
        return refuse(CM_FAILURE, "cannot create a descriptor: %m");
    if (!ended && !add_notifier(operation, created)) {
        close(created);
        return false;
    }
    *fd = created;
    return true;
}
