/* Anything that takes its turn on surfaces, or can be waited for. An event is a handle to one.
 *
 * Operations form a graph. Each is blocked by the one before it in its queue, by the earlier users of its
 * surfaces that conflict with it, and by its wait list. Edges only point to earlier operations, so there are
 * no cycles. */
#pragma once

#include "object/arena.h"
#include "surface/transfer.h"
#include "task/snapshot.h"

enum operation_kind {
    OPERATION_TASK,   /* run by the GPU */
    OPERATION_COPY,   /* run by the device's copying thread */
    OPERATION_ACCESS, /* run by the thread that asked for it */
    OPERATION_USER,   /* ended by the caller */
};

/* In the order in which they are passed. */
enum operation_state {
    OPERATION_NEW,
    OPERATION_BLOCKED,
    OPERATION_READY,
    OPERATION_STARTED,
    OPERATION_ENDED
};

struct use {
    struct use *next; /* of the same operation */
    struct operation *operation;
    struct surface *surface; /* an owner, retained */
    bool write;
    struct use *next_reader, **reader_link; /* while it is in its surface's list of readers */
};

struct queue {
    struct object object;
    struct operation *last; /* unless it has ended */
    uint32_t unfinished,
        unblocked;          /* its operations, and those of them that wait for nothing but their turn */
    uint32_t number;        /* in traces */
    struct failure failure; /* the first that has not been reported */
};

struct operation {
    struct object object;
    enum operation_kind kind;
    enum operation_state state;
    struct arena arena;     /* holds the uses, the edges that block it, and the records */
    struct operation *next; /* in one of the scheduler's lists */

    struct queue *queue; /* retained until the end */
    struct use *uses;
    struct edge *dependants;
    uint32_t blockers;

    /* A failure that is set before its turn makes the operation pass through without running. */
    cm_status result;
    char *message;

    struct hal_batch *batch;
    uint32_t batch_waiters; /* threads asleep in the driver, for which the batch must stay as it is */
    bool delayed_caller;    /* an enqueue has waited long enough for it */
    struct transfer *transfer;
    struct notifier *notifiers;
    struct access access; /* of a mapping */
    pthread_t mapping_thread;

    struct task_record record;
    uint64_t enqueued_ns, started_ns, ended_ns, completed_ns;
};

extern const struct object_class queue_class, event_class;

/* Has one reference. NULL after refusing. */
struct operation *operation_create(struct device *device, enum operation_kind kind);

/* Says that a new operation reads or writes a surface; NULL is none. */
bool operation_use(struct operation *operation, struct surface *surface, bool write);

struct wait_list {
    cm_event *const *events;
    uint32_t count;
};

/* Enters a new operation in the graph, behind what blocks it, and gives it a handle unless `event` is NULL.
 * The graph then holds a reference of its own. On failure nothing has changed. */
bool operation_link(struct operation *operation, struct queue *queue, struct wait_list waits,
                    cm_event **event);

/* Give the operation a failure, or the calling thread's last one, unless it has failed already. */
void operation_set_failure(struct operation *operation, const struct failure *failure);
void operation_fail(struct operation *operation);
/* The reverse: true if it succeeded, else its failure becomes the calling thread's. */
bool operation_report(const struct operation *operation);

/* The GPU runs tasks in the order in which it gets them, so one that it has need not block later tasks. */
void operation_submitted(struct operation *operation);

/* Takes the operation out of the graph, lets go of all but its records, and drops the graph's reference. */
void operation_end(struct operation *operation);

/* Frees the batch of an operation that has ended, unless threads still sleep on it. */
void operation_drop_batch(struct operation *operation);

/* A new descriptor that becomes readable at the end. */
bool operation_create_fd(struct operation *operation, int *fd);
