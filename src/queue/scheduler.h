/* The scheduler runs a device's operations (operation.h) once their dependencies allow it.
 *
 * A ready task is submitted to the driver, and is then "in flight" until it is retired: its result and
 * times are collected, and its successors are released. The usual task costs no thread switch, because the
 * enqueueing thread submits it, and the thread that waits for it sleeps in the driver and retires it. Two
 * threads, each started on first use, do the rest. The monitor retires tasks when something depends on
 * them that no waiter would see to, such as a blocked operation or an event's descriptor. The copier runs
 * the queued copies.
 *
 * Every function but scheduler_create() and scheduler_destroy() needs the device lock. Those that
 * src/surface also calls are declared in surface_sync.h. */
#pragma once

#include "queue/operation.h"
#include "queue/surface_sync.h"
#include "util/clock.h"

/* A FIFO, linked through the operations' `next`. `last` is valid only while `first` is set. */
struct operation_list {
    struct operation *first, *last;
};

/* The thread of the monitor or of the copier. */
struct service {
    pthread_t thread;
    pthread_cond_t wake;
    bool started;
};

struct scheduler {
    struct operation_list ready;     /* tasks that wait only for the limit on tasks in flight */
    struct operation_list in_flight; /* submitted tasks, in the order in which the GPU runs them */
    struct operation_list copies;    /* ready copies; the first may be running */
    struct operation *pending;       /* see handover.h; the latest addition first */
    struct operation *mappings;      /* those that the application has now, linked through `next` */
    uint32_t in_flight_count;
    uint64_t operation_count, search_count;
    bool has_seen_failure;          /* until then, no surface can have one */
    uint64_t reported_up_to;        /* `operation_count` when a call last returned the failure of some work */
    uint64_t unfinished;            /* tasks and copies in any state before their end */
    pthread_cond_t operation_ended; /* on the monotonic clock */

    struct service monitor, copier;
    bool monitor_enabled; /* until `unfinished` next falls to 0 */
    bool stopping;        /* tells the two threads to exit */

    struct operation *free_operations; /* kept for reuse, with their arenas */
    uint32_t free_count;
    struct arena scratch; /* for the snapshot of the enqueue that holds the lock */
    struct trace *trace;  /* NULL without CM_TRACE */
};

/* Fails with NULL. */
struct scheduler *scheduler_create(void);
/* Accepts NULL. A scheduler that has run anything must be stopped first. */
void scheduler_destroy(struct scheduler *scheduler);

/* Waits for all tasks and copies, and joins the threads. */
void scheduler_stop(struct device *device);

/* Links an operation as operation_link() does, and starts it if nothing blocks it. It may drop the lock, to
 * hand over work on a shared surface (handover.h), or to throttle a caller that is far ahead of the GPU. */
bool scheduler_add(struct operation *operation, struct queue *queue, struct wait_list waits,
                   cm_event **event);

/* Makes an operation ready. The graph calls this when the last of its predecessors releases it. */
void scheduler_unblock(struct operation *operation);

/* Submits every ready task, even beyond the limit on tasks in flight. */
void scheduler_flush(struct device *device);

/* Runs the transfer of a ready copy or host access, with the lock dropped. A failure goes into the operation.
 */
void scheduler_transfer(struct operation *operation);

/* Ends an operation that is not a task, and submits the tasks that this makes ready. */
void scheduler_complete(struct operation *operation);

/* Sleeps, with the lock dropped, until a retained operation has reached `state`. Returns false, and records
 * no failure, if the timeout comes first, which may be CM_FOREVER. */
bool scheduler_await(struct operation *operation, enum operation_state state, uint32_t timeout_ms);

/* Sleeps likewise until any operation ends, or for no reason. */
void scheduler_sleep(struct device *device, uint64_t deadline_ns);

/* Has the monitor retire tasks as they finish, until the device is next idle. */
void scheduler_enable_monitor(struct device *device);

/* The first makes a mapping the surface's, on behalf of the calling thread. The second ends it, and may drop
 * the lock. */
void scheduler_map(struct surface *surface, struct operation *mapping);
void scheduler_unmap(struct surface *surface);
