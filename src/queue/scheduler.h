/* Runs a device's operations when nothing blocks them any more.
 *
 * The usual task costs no thread switch: the caller submits it, and whoever waits for it sleeps in the driver
 * and retires it. A monitor thread retires tasks only while something else hangs on them, and a second thread
 * makes the queued copies. The device is locked for every call here but the first two. */
#pragma once

#include "queue/operation.h"
#include "util/clock.h"

struct operation_list {
    struct operation *first, *last;
};

struct worker {
    pthread_t thread;
    pthread_cond_t wake;
    bool started;
};

struct scheduler {
    struct operation_list ready;  /* tasks that wait for room in flight */
    struct operation_list flight; /* tasks in the order in which the GPU runs them */
    struct operation_list copies; /* ready to be made; the first may be under way */
    uint32_t flight_count;
    uint64_t unfinished; /* tasks and copies */

    struct worker monitor, copier;
    bool watching; /* the monitor has work, until the device is next idle */
    bool stopping;

    struct operation *spares;
    uint32_t spare_count;
    struct arena scratch; /* of the enqueue that holds the lock */
    struct trace *trace;
};

bool scheduler_init(struct scheduler *scheduler);
void scheduler_finish(struct scheduler *scheduler);

/* Waits for all tasks and copies, and ends the threads. */
void scheduler_stop(struct device *device);

/* Links an operation as operation_link() does, and starts it if it can. It may unlock the device, to slow a
 * caller that is far ahead. */
bool scheduler_add(struct operation *operation, struct queue *queue, struct wait_list waits,
                   cm_event **event);

/* For the graph: the last of an operation's blockers has gone. */
void scheduler_unblock(struct operation *operation);

/* Makes the transfer of a copy or an access whose turn it is, unlocked. */
void scheduler_transfer(struct operation *operation, const struct transfer *transfer);

/* Ends an access or a user event, and starts what waited for it. */
void scheduler_complete(struct operation *operation);

/* Hands the driver every task that it can take, however many are in flight: other drivers wait only for
 * those. */
void scheduler_flush(struct device *device);

/* Retires the tasks that have ended, without waiting. */
void scheduler_poll(struct device *device);

/* Sleeps, unlocked, until a retained operation has reached `state`. False if the deadline comes first. */
bool scheduler_await(struct operation *operation, enum operation_state state, uint64_t deadline_ns);

/* Sleeps until a task or copy ends. False at once when none is under way. */
bool scheduler_await_progress(struct device *device);
/* Sleeps until no thread is in the middle of a transfer to or from a retained surface. */
void scheduler_await_transfers(struct surface *surface);

/* Has tasks retired as they end, for the sake of someone who does not wait here. */
void scheduler_watch(struct device *device);

/* A surface has been destroyed: ends its mapping, and has it freed as soon as its users end. */
void scheduler_let_go(struct surface *surface);
void scheduler_unmap(struct surface *surface);

static inline uint64_t deadline_after(uint32_t timeout_ms)
{
    return timeout_ms == CM_FOREVER ? CLOCK_NEVER : clock_now_ns() + (uint64_t)timeout_ms * NS_PER_MS;
}
