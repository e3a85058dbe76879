#include "queue/scheduler.h"

#include "device/device.h"
#include "queue/trace.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* With this many operations beyond those in flight in a queue that is moving, an enqueue waits for the
 * oldest, so that memory stays level. It waits only so long, for that one may depend on what the caller does
 * next. */
enum { MAX_BACKLOG = 64, MAX_DELAY_MS = 1000 };

static void append(struct operation_list *list, struct operation *operation)
{
    operation->next = NULL;
    *(list->first ? &list->last->next : &list->first) = operation;
    list->last = operation;
}

static struct operation *take_first(struct operation_list *list)
{
    struct operation *operation = list->first;
    list->first = operation->next;
    return operation;
}

void scheduler_watch(struct device *device)
{
    device->scheduler.watching = true;
    pthread_cond_signal(&device->scheduler.monitor.wake);
}

void scheduler_unblock(struct operation *operation)
{
    struct scheduler *scheduler = &operation->object.device->scheduler;
    operation->state = OPERATION_READY;
    if (operation->queue)
        operation->queue->unblocked++;
    if (operation->kind == OPERATION_TASK) {
        append(&scheduler->ready, operation);
    } else if (operation->kind == OPERATION_COPY) {
        append(&scheduler->copies, operation);
        pthread_cond_signal(&scheduler->copier.wake);
    }
}

/* The caller reads and writes its own memory without telling us. An engine that keeps a copy must learn of
 * that before a task, and give the results back after it. */
static bool sync_user_memory(const struct surface *surface, enum cm_access mode)
{
    if (!surface->in_user_memory)
        return true;
    struct access access = access_whole(surface, mode);
    if (!access_begin(&access))
        return false;
    access_end(&access);
    return true;
}

/* A task that has failed goes through the flight all the same, for those behind it rely on the order. */
static void submit(struct device *device, struct operation *task)
{
    for (const struct use *use = task->uses; use; use = use->next)
        if (!use->surface->users.in_flight++ && !sync_user_memory(use->surface, CM_ACCESS_READ_WRITE))
            operation_fail(task);
    struct error error;
    if (!task->result && !driver_ok(hal_batch_submit(task->batch, &error), CM_SUBMISSION_FAILED, &error))
        operation_fail(task);
    if (task->result)
        operation_drop_batch(task);
    else
        device->stats.tasks_submitted++;
    append(&device->scheduler.flight, task);
    device->scheduler.flight_count++;
    operation_submitted(task);
    if (device->scheduler.watching)
        pthread_cond_signal(&device->scheduler.monitor.wake);
}

static void end(struct device *device, struct operation *operation)
{
    struct scheduler *scheduler = &device->scheduler;
    if (operation->queue) {
        operation->queue->unfinished--;
        operation->queue->unblocked--;
        if (!--scheduler->unfinished)
            scheduler->watching = false;
    }
    operation_end(operation);
    pthread_cond_broadcast(&device->changed);
}

/* Retires the oldest task in flight, unless it is still running. */
static bool retire_first(struct device *device)
{
    struct operation *task = device->scheduler.flight.first;
    struct failure reset;
    int result = task->batch ? hal_batch_wait(task->batch, 0, &reset.error) : 0;
    if (result && result != -EIO)
        return false;
    if (result) {
        reset.status = CM_TASK_MEDIA_RESET;
        operation_set_failure(task, &reset);
    } else if (task->batch) {
        struct hal_times times = hal_batch_times(task->batch);
        task->started_ns = times.start_ns;
        task->ended_ns = times.end_ns;
    }
    for (const struct use *use = task->uses; use; use = use->next) {
        use->surface->users.in_flight--;
        if (use->write && !sync_user_memory(use->surface, CM_ACCESS_READ))
            operation_fail(task);
    }
    device->stats.tasks_failed += task->result != CM_SUCCESS;
    device->scheduler.flight_count--;
    end(device, take_first(&device->scheduler.flight));
    return true;
}

/* Submits what there is room for, and retires what never got to the GPU. */
static void advance(struct device *device)
{
    struct scheduler *scheduler = &device->scheduler;
    for (;;) {
        if (scheduler->flight.first && !scheduler->flight.first->batch)
            retire_first(device);
        else if (scheduler->ready.first && scheduler->flight_count < device->params.tasks_in_flight)
            submit(device, take_first(&scheduler->ready));
        else
            return;
    }
}

void scheduler_flush(struct device *device)
{
    scheduler_poll(device);
    while (device->scheduler.ready.first)
        submit(device, take_first(&device->scheduler.ready));
    advance(device);
}

static bool uses_shared_memory(const struct operation *operation)
{
    const struct use *use = operation->uses;
    while (use && !use->surface->bo->is_shared)
        use = use->next;
    return use;
}

/* Retires tasks while they have ended, up to `last` if it is given. */
static void retire(struct device *device, const struct operation *last)
{
    while (device->scheduler.flight.first && !(last && last->state == OPERATION_ENDED) &&
           retire_first(device))
        advance(device);
}

void scheduler_poll(struct device *device)
{
    retire(device, NULL);
}

void scheduler_complete(struct operation *operation)
{
    struct device *device = operation->object.device;
    end(device, operation);
    advance(device);
}

/* Sleeps in the driver until a task in flight is over, or the deadline. */
static void sleep_on_batch(struct device *device, struct operation *task, uint64_t deadline_ns)
{
    uint64_t now = deadline_ns == CLOCK_NEVER ? 0 : clock_now_ns();
    int64_t timeout_ns = deadline_ns == CLOCK_NEVER ? -1 : (int64_t)(MAX(deadline_ns, now) - now);
    struct hal_batch *batch = task->batch;
    struct error error;
    object_retain(task);
    task->batch_waiters++;
    device_unlock(device);
    int result = hal_batch_wait(batch, timeout_ns, &error);
    device_relock(device);
    task->batch_waiters--;
    if (task->state == OPERATION_ENDED)
        operation_drop_batch(task);
    else if (!result || result == -EIO)
        retire(device, task);
    object_release(task);
}

static void sleep_until_changed(struct device *device, uint64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);
    scheduler_watch(device);
    if (deadline_ns == CLOCK_NEVER)
        pthread_cond_wait(&device->changed, device_mutex(device));
    else
        pthread_cond_timedwait(&device->changed, device_mutex(device), &deadline);
}

bool scheduler_await(struct operation *operation, enum operation_state state, uint64_t deadline_ns)
{
    struct device *device = operation->object.device;
    while (operation->state < state) {
        if (operation->state == OPERATION_STARTED && operation->batch)
            sleep_on_batch(device, operation, deadline_ns);
        else
            sleep_until_changed(device, deadline_ns);
        if (operation->state < state && deadline_ns != CLOCK_NEVER && clock_now_ns() >= deadline_ns)
            return false;
    }
    return true;
}

static struct operation *oldest_under_way(const struct scheduler *scheduler)
{
    return scheduler->flight.first ? scheduler->flight.first : scheduler->copies.first;
}

bool scheduler_await_progress(struct device *device)
{
    if (!oldest_under_way(&device->scheduler))
        return false;
    sleep_until_changed(device, CLOCK_NEVER);
    return true;
}

void scheduler_await_transfers(struct surface *surface)
{
    while (surface->users.transfers)
        sleep_until_changed(surface->object.device, CLOCK_NEVER);
}

static void *run_monitor(void *argument)
{
    struct device *device = argument;
    struct scheduler *scheduler = &device->scheduler;
    device_relock(device);
    while (!scheduler->stopping) {
        if (scheduler->watching && scheduler->flight.first)
            sleep_on_batch(device, scheduler->flight.first, CLOCK_NEVER);
        else
            pthread_cond_wait(&scheduler->monitor.wake, device_mutex(device));
    }
    device_unlock(device);
    return NULL;
}

static void *run_copier(void *argument)
{
    struct device *device = argument;
    struct scheduler *scheduler = &device->scheduler;
    device_relock(device);
    while (!scheduler->stopping) {
        if (scheduler->copies.first) {
            scheduler_transfer(scheduler->copies.first, scheduler->copies.first->transfer);
            scheduler_complete(take_first(&scheduler->copies));
        } else {
            pthread_cond_wait(&scheduler->copier.wake, device_mutex(device));
        }
    }
    device_unlock(device);
    return NULL;
}

void scheduler_transfer(struct operation *operation, const struct transfer *transfer)
{
    struct device *device = operation->object.device;
    operation->state = OPERATION_STARTED;
    if (operation->result)
        return;
    operation->started_ns = clock_now_ns();
    for (const struct use *use = operation->uses; use; use = use->next)
        use->surface->users.transfers++;
    device_unlock(device);
    bool done = transfer_run(transfer);
    device_relock(device);
    for (const struct use *use = operation->uses; use; use = use->next)
        use->surface->users.transfers--;
    if (!done) {
        operation_fail(operation);
    } else if (transfer->bytes && transfer->kind != TRANSFER_FILL) {
        device->stats.copies++;
        device->stats.copied_bytes += transfer->bytes;
    }
}

/* The application's signals are none of our threads' business. */
static bool start_worker(struct worker *worker, const char *name, void *(*run)(void *), struct device *device)
{
    if (worker->started)
        return true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&worker->thread, NULL, run, device);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return refuse(CM_OUT_OF_HOST_MEMORY, "cannot start a thread: %s", strerror(error));
    pthread_setname_np(worker->thread, name);
    worker->started = true;
    return true;
}

static void stop_worker(struct worker *worker, struct device *device)
{
    if (!worker->started)
        return;
    pthread_cond_signal(&worker->wake);
    device_unlock(device);
    pthread_join(worker->thread, NULL);
    device_relock(device);
}

static void limit_backlog(struct device *device, const struct queue *queue)
{
    struct operation *oldest = oldest_under_way(&device->scheduler);
    if (queue->unfinished <= MAX_BACKLOG + device->params.tasks_in_flight || !queue->unblocked || !oldest ||
        oldest->delayed_caller)
        return;
    object_retain(oldest);
    oldest->delayed_caller = !scheduler_await(oldest, OPERATION_ENDED, deadline_after(MAX_DELAY_MS));
    object_release(oldest);
}

bool scheduler_add(struct operation *operation, struct queue *queue, struct wait_list waits, cm_event **event)
{
    struct device *device = operation->object.device;
    struct scheduler *scheduler = &device->scheduler;
    if ((operation->kind == OPERATION_TASK &&
         !start_worker(&scheduler->monitor, "cmrt monitor", run_monitor, device)) ||
        (operation->kind == OPERATION_COPY &&
         !start_worker(&scheduler->copier, "cmrt copier", run_copier, device)) ||
        !operation_link(operation, queue, waits, event))
        return false;
    if (!operation->blockers)
        scheduler_unblock(operation);
    if (!queue)
        return true;

    scheduler->unfinished++;
    queue->unfinished++;
    advance(device);
    if (operation->state < OPERATION_STARTED && uses_shared_memory(operation))
        scheduler_flush(device);
    if (operation->state < OPERATION_STARTED || device->params.log)
        scheduler_watch(device);
    limit_backlog(device, queue);
    return true;
}

void scheduler_unmap(struct surface *surface)
{
    struct operation *mapping = surface->users.mapping;
    surface->users.mapping = NULL;
    access_end(&mapping->access);
    scheduler_complete(mapping);
}

void scheduler_let_go(struct surface *surface)
{
    if (surface->users.mapping)
        scheduler_unmap(surface);
    if (surface->users.reader_count || surface->users.writer_count)
        scheduler_watch(surface->object.device);
}

bool scheduler_init(struct scheduler *scheduler)
{
    pthread_cond_init(&scheduler->monitor.wake, NULL);
    pthread_cond_init(&scheduler->copier.wake, NULL);
    return trace_open(&scheduler->trace);
}

void scheduler_stop(struct device *device)
{
    struct scheduler *scheduler = &device->scheduler;
    while (scheduler->unfinished)
        sleep_until_changed(device, CLOCK_NEVER);
    scheduler->stopping = true;
    stop_worker(&scheduler->monitor, device);
    stop_worker(&scheduler->copier, device);
}

void scheduler_finish(struct scheduler *scheduler)
{
    for (struct operation *spare = scheduler->spares, *next; spare; spare = next) {
        next = spare->next;
        arena_free(&spare->arena);
        free(spare);
    }
    arena_free(&scheduler->scratch);
    trace_close(scheduler->trace);
    pthread_cond_destroy(&scheduler->monitor.wake);
    pthread_cond_destroy(&scheduler->copier.wake);
}
