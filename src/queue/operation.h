/* Operations, and the dependency graph that orders them.
 *
 * An operation is anything that must be ordered against other work or can be waited for: a task, a queued
 * copy, an access by the host, or a user event. A cm_event is a handle to one. An operation's predecessors
 * are the operation before it in its queue, the events of its wait list, and the earlier users of its
 * surfaces with which it has a hazard (read after write, write after read, or write after write). It
 * becomes ready when all have released it, and the scheduler (scheduler.h) then runs it. Predecessors are
 * always older, so the graph has no cycles.
 *
 * Everything here needs the device lock. */
#pragma once

#include "object/arena.h"
#include "surface/transfer.h"
#include "task/snapshot.h"

enum operation_kind {
    OPERATION_TASK,    /* run by the GPU; the wait for a sync file is one without kernels */
    OPERATION_COPY,    /* run by the copier thread */
    OPERATION_ACCESS,  /* a blocking read, write or fill: run by the thread that asked for it */
    OPERATION_MAPPING, /* begun likewise, and ended by the application */
    OPERATION_USER,    /* a user event: ended by the application */
};

/* An operation only moves down this list, so states can be compared with `<`. It may skip STARTED. */
enum operation_state {
    OPERATION_NEW,     /* not yet in the graph */
    OPERATION_BLOCKED, /* waits for predecessors */
    OPERATION_READY,
    OPERATION_STARTED, /* a task has been submitted, or a transfer has begun */
    OPERATION_ENDED
};

enum edge_kind {
    EDGE_ORDER,  /* the successor runs afterwards, whatever the result */
    EDGE_RESULT, /* from a wait list: the successor also inherits a failure */
};

struct edge {
    struct edge *next;
    struct operation *successor;
    enum edge_kind kind;
};

/* One operation's use of one surface. */
struct surface_use {
    struct surface_use *next; /* of the same operation */
    struct operation *operation;
    struct surface *surface; /* retained; never an alias, but its owner */
    bool write;
    bool covers_surface; /* as far as can be told, a write leaves none of the old contents */
    /* While it is in its surface's list of readers: the next one, and the pointer that points to this one. */
    struct surface_use *next_reader, **reader_link;
};

/* An in-order queue. It needs no list, because each operation is a successor of the one before. */
struct queue {
    struct object object;
    struct operation *last; /* the newest; NULL once that has ended */
    uint32_t unfinished;    /* its operations that have not ended */
    uint32_t unblocked;     /* those of them that are ready or started */
    uint32_t number;        /* its row in a trace */
    struct failure failure; /* the first since cm_queue_finish() last reported one */
};

struct operation {
    struct object object;
    enum operation_kind kind;
    enum operation_state state;
    struct arena arena;     /* holds its uses, incoming edges, transfer, notifiers and record */
    struct operation *next; /* in one of the scheduler's lists; holds.c borrows it while it is blocked */
    uint64_t number;        /* counts the device's operations, from 1 */

    struct queue *queue; /* retained until the end; NULL for host accesses and user events */
    struct surface_use *uses;
    struct edge *successors;    /* outgoing edges, newest first */
    uint32_t predecessor_count; /* incoming edges that still block it */

    uint32_t hold_count;  /* not 0 while it cannot end without the application; see holds.h */
    uint64_t last_search; /* the newest of holds.c's searches that has reached it */
    /* While it is in the scheduler's `pending`: the next one, and the pointer that points to this one. */
    struct operation *next_pending, **pending_link;

    /* An operation that has failed before it starts keeps its place in the order, but does no work. */
    cm_status result;
    char *message;
    uint64_t reported_up_to; /* the scheduler's, when it was enqueued */

    struct hal_batch *batch; /* of a task, until it ends or fails */
    uint32_t batch_waiters;  /* threads that wait for the batch in the driver, without the lock */
    bool throttle_expired;   /* a throttled enqueue has timed out on it, so no other will wait for it */
    const struct transfer *transfer; /* of a copy or a blocking transfer; set before its uses */
    struct notifier *notifiers;      /* the descriptors to signal at the end */
    struct access access;            /* of a mapping */
    pthread_t mapping_thread;        /* likewise */

    /* What an event can be asked after the end. The times are on the host's monotonic clock: `ended_ns` is
     * when the work finished, and `completed_ns` when the runtime noticed. */
    struct task_record record;
    uint64_t enqueued_ns, started_ns, ended_ns, completed_ns;
};

extern const struct object_class queue_class, event_class;

/* The result has one reference. Fails with NULL. */
struct operation *operation_create(struct device *device, enum operation_kind kind);

/* Declares, before the operation is linked, that it reads or writes a surface. A NULL surface is ignored. */
bool operation_use(struct operation *operation, struct surface *surface, bool write);

struct wait_list {
    cm_event *const *events;
    uint32_t count;
};

/* Adds a new operation to the graph, with edges from its predecessors, and gives it a handle unless `event`
 * is NULL. `queue` may be NULL. The graph holds a reference of its own until the end. On failure nothing has
 * changed. */
bool operation_link(struct operation *operation, struct queue *queue, struct wait_list waits,
                    cm_event **event);

/* Make the operation fail, with the given failure or with the calling thread's last one. The first one stays.
 */
void operation_set_failure(struct operation *operation, const struct failure *failure);
void operation_fail(struct operation *operation);
/* The reverse: returns true if it has not failed, and otherwise records its failure for the calling thread,
 * which must return it to the application. */
bool operation_report(const struct operation *operation);
/* The cause of an operation's failure. */
const char *operation_message(const struct operation *operation);

/* Marks a task as started, and releases the tasks that only have to run after it. The GPU runs tasks in the
 * order of submission, so they can be submitted without waiting for its end. */
void operation_submitted(struct operation *operation);

/* Takes the operation out of the graph: releases its successors, batch, surfaces and queue, signals its
 * descriptors, and drops the graph's reference. */
void operation_end(struct operation *operation);

/* Returns the batch to the HAL, unless threads still wait for it; the last of those calls this again. */
void operation_drop_batch(struct operation *operation);

/* Gives a new eventfd, which the caller owns, that becomes readable when the operation ends. */
bool operation_create_fd(struct operation *operation, int *fd);
