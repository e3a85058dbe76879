/* Moves operations from ready to ended. A task passes through two FIFOs, `ready` and `in_flight`, and a
 * copy through one, `copies`. Host accesses and user events are in no list, since their own callers end
 * them.
 *
 * A device submits to the render engine of one i915 context, and i915 makes each request there wait for the
 * one before it (Linux, i915_request.c, __i915_request_ensure_ordering). So tasks finish in the order of
 * their submission, and only the head of `in_flight` ever needs to be tested. There is no scheduling thread:
 * whichever thread changes the state calls advance(), under the device lock. */
#include "queue/scheduler.h"

#include "device/device.h"
#include "hal/hal.h"
#include "queue/handover.h"
#include "queue/surface_failure.h"
#include "queue/trace.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* See throttle(). */
enum { MAX_BACKLOG = 64, MAX_THROTTLE_MS = 1000 };

static void append(struct operation_list *list, struct operation *operation)
{
    operation->next = NULL;
    if (list->first)
        list->last->next = operation;
    else
        list->first = operation;
    list->last = operation;
}

static struct operation *take_first(struct operation_list *list)
{
    struct operation *operation = list->first;
    list->first = operation->next;
    return operation;
}

void scheduler_enable_monitor(struct device *device)
{
    device->scheduler->monitor_enabled = true;
    pthread_cond_signal(&device->scheduler->monitor.wake);
}

void scheduler_unblock(struct operation *operation)
{
    struct scheduler *scheduler = operation->object.device->scheduler;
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

/* The application reads and writes a surface in user memory without any call. An engine of the virtual GPU
 * that keeps its own copy of the memory (CUDA) must upload it before a task and download it afterwards. An
 * empty host access, which the driver reports to the engine, causes both. */
static bool sync_user_memory(const struct surface *surface, enum cm_access mode)
{
    struct access access = access_whole(surface, mode);
    if (!access_begin(&access))
        return false;
    access_end(&access);
    return true;
}

/* False for the wait for a sync file, which the application does not count as a task. */
static bool has_kernels(const struct operation *task)
{
    return task->record.kernel_count != 0;
}

static void count_submission(struct device *device, const struct operation *task)
{
    struct hal_copies staging = hal_batch_staging_copies(task->batch);
    device->stats.tasks_submitted++;
    device->stats.copies += staging.count;
    device->stats.copied_bytes += staging.bytes;
}

/* A task that has already failed is not given to the driver, but still joins `in_flight`, without a batch.
 * Its successors rely on it to end only after the tasks before it. */
static void submit(struct device *device, struct operation *task)
{
    for (const struct surface_use *use = task->uses; use; use = use->next) {
        /* While an earlier task is in flight, the GPU's copy of user memory is the newer one. */
        bool is_first_user = !use->surface->users.in_flight;
        use->surface->users.in_flight++;
        if (is_first_user && use->surface->in_user_memory &&
            !sync_user_memory(use->surface, CM_ACCESS_READ_WRITE))
            operation_fail(task);
    }
    struct error error;
    if (!task->result && !driver_ok(hal_batch_submit(task->batch, &error), CM_SUBMISSION_FAILED, &error))
        operation_fail(task);
    if (task->result)
        operation_drop_batch(task);
    else if (has_kernels(task))
        count_submission(device, task);
    append(&device->scheduler->in_flight, task);
    device->scheduler->in_flight_count++;
    operation_submitted(task);
    if (device->scheduler->monitor_enabled)
        pthread_cond_signal(&device->scheduler->monitor.wake);
}

/* The common end of every kind of operation. It may free the operation. */
static void end(struct device *device, struct operation *operation)
{
    struct scheduler *scheduler = device->scheduler;
    if (operation->queue) {
        operation->queue->unfinished--;
        operation->queue->unblocked--;
        scheduler->unfinished--;
        if (!scheduler->unfinished)
            scheduler->monitor_enabled = false;
    }
    operation_end(operation);
    pthread_cond_broadcast(&scheduler->operation_ended);
}

static cm_status status_of_wait(const struct operation *task, int result)
{
    if (result != -EIO)
        return CM_SUBMISSION_FAILED;
    return has_kernels(task) ? CM_TASK_MEDIA_RESET : CM_DEPENDENCY_FAILED;
}

/* Retires the oldest task in flight. Returns false if it is still running. GEM_WAIT with a timeout of 0 only
 * tests whether an object is busy (Linux, i915_gem_wait.c, i915_gem_wait_ioctl). It does not tell of a reset;
 * the HAL finds that from the batch's missing timestamp, and returns -EIO. */
static bool retire_first(struct device *device)
{
    struct operation *task = device->scheduler->in_flight.first;
    struct failure failure;
    int result = task->batch ? hal_batch_wait(task->batch, /*timeout_ns=*/0, &failure.error) : 0;
    if (result == -ETIME)
        return false;
    if (result) {
        failure.status = status_of_wait(task, result);
        operation_set_failure(task, &failure);
    } else if (task->batch && has_kernels(task)) {
        struct hal_times times = hal_batch_times(task->batch);
        task->started_ns = times.start_ns;
        task->ended_ns = times.end_ns;
    }
    for (const struct surface_use *use = task->uses; use; use = use->next) {
        use->surface->users.in_flight--;
        if (use->write && use->surface->in_user_memory && !sync_user_memory(use->surface, CM_ACCESS_READ))
            operation_fail(task);
    }
    if (task->result && has_kernels(task))
        device->stats.tasks_failed++;
    device->scheduler->in_flight_count--;
    end(device, take_first(&device->scheduler->in_flight));
    return true;
}

/* Submits ready tasks up to the limit on tasks in flight. A failed task that has no batch is retired as soon
 * as it is the oldest, since no wait in the driver would ever report it. */
static void advance(struct device *device)
{
    struct scheduler *scheduler = device->scheduler;
    for (;;) {
        const struct operation *oldest = scheduler->in_flight.first;
        bool has_room = scheduler->in_flight_count < device->params.tasks_in_flight;
        if (oldest && !oldest->batch)
            retire_first(device);
        else if (scheduler->ready.first && has_room)
            submit(device, take_first(&scheduler->ready));
        else
            return;
    }
}

void scheduler_flush(struct device *device)
{
    scheduler_poll(device);
    while (device->scheduler->ready.first)
        submit(device, take_first(&device->scheduler->ready));
    advance(device);
}

/* Retires finished tasks, oldest first. Stopping at `last`, if that is given, saves the ioctl that would test
 * the next one. */
static void retire(struct device *device, const struct operation *last)
{
    while (device->scheduler->in_flight.first) {
        bool reached_last = last && last->state == OPERATION_ENDED;
        if (reached_last || !retire_first(device))
            return;
        advance(device);
    }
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

static uint64_t deadline_after(uint32_t timeout_ms)
{
    return timeout_ms == CM_FOREVER ? CLOCK_NEVER : clock_now_ns() + (uint64_t)timeout_ms * NS_PER_MS;
}

/* GEM_WAIT takes a relative timeout, and a negative one never runs out (Linux, i915_gem_wait.c,
 * to_wait_timeout). */
static int64_t timeout_until(uint64_t deadline_ns)
{
    if (deadline_ns == CLOCK_NEVER)
        return HAL_WAIT_FOREVER;
    uint64_t now = clock_now_ns();
    return deadline_ns > now ? (int64_t)(deadline_ns - now) : 0;
}

/* Sleeps in the driver, with the lock dropped, until a task in flight finishes or the deadline passes.
 * Another thread may retire the task meanwhile; `batch_waiters` keeps its batch from being reused under this
 * wait. */
static void sleep_on_batch(struct device *device, struct operation *task, uint64_t deadline_ns)
{
    int64_t timeout_ns = timeout_until(deadline_ns);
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
    else if (result != -ETIME)
        retire(device, task);
    object_release(task);
}

/* This thread will not be in the driver to retire tasks, so the monitor must do it. */
void scheduler_sleep(struct device *device, uint64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);
    scheduler_enable_monitor(device);
    if (deadline_ns == CLOCK_NEVER)
        pthread_cond_wait(&device->scheduler->operation_ended, device_mutex(device));
    else
        pthread_cond_timedwait(&device->scheduler->operation_ended, device_mutex(device), &deadline);
}

static bool await_until(struct operation *operation, enum operation_state state, uint64_t deadline_ns)
{
    struct device *device = operation->object.device;
    while (operation->state < state) {
        if (operation->state == OPERATION_STARTED && operation->batch)
            sleep_on_batch(device, operation, deadline_ns);
        else
            scheduler_sleep(device, deadline_ns);
        if (operation->state < state && deadline_ns != CLOCK_NEVER && clock_now_ns() >= deadline_ns)
            return false;
    }
    return true;
}

/* Applications take the end of a timeout for a hang, so the time that a virtual GPU loses to its compiler
 * does not count. Asking for that costs an ioctl, which a task that ends in the first part of the timeout is
 * spared. */
bool scheduler_await(struct operation *operation, enum operation_state state, uint32_t timeout_ms)
{
    struct gem_device *gem = operation->object.device->gem;
    uint64_t deadline_ns = deadline_after(timeout_ms);
    if (!timeout_ms || timeout_ms == CM_FOREVER || !operation->object.device->info->is_virtual)
        return await_until(operation, state, deadline_ns);
    uint64_t part_ns = MIN((uint64_t)timeout_ms * NS_PER_MS / 8, (uint64_t)50 * NS_PER_MS);
    if (await_until(operation, state, clock_now_ns() + part_ns))
        return true;
    for (uint64_t counted_ns = gem_compile_time_ns(gem); !await_until(operation, state, deadline_ns);) {
        uint64_t total_ns = gem_compile_time_ns(gem);
        if (total_ns < counted_ns + part_ns)
            return false;
        deadline_ns += total_ns - counted_ns;
        counted_ns = total_ns;
    }
    return true;
}

/* An operation that will end without any help from the application, or NULL. */
static struct operation *oldest_running(const struct scheduler *scheduler)
{
    return scheduler->in_flight.first ? scheduler->in_flight.first : scheduler->copies.first;
}

bool scheduler_await_progress(struct device *device)
{
    if (!oldest_running(device->scheduler))
        return false;
    scheduler_sleep(device, CLOCK_NEVER);
    return true;
}

void scheduler_await_transfers(struct surface *surface)
{
    while (surface->users.transfers)
        scheduler_sleep(surface->object.device, CLOCK_NEVER);
}

static void *run_monitor(void *argument)
{
    struct device *device = argument;
    struct scheduler *scheduler = device->scheduler;
    device_relock(device);
    while (!scheduler->stopping) {
        if (scheduler->monitor_enabled && scheduler->in_flight.first)
            sleep_on_batch(device, scheduler->in_flight.first, CLOCK_NEVER);
        else
            pthread_cond_wait(&scheduler->monitor.wake, device_mutex(device));
    }
    device_unlock(device);
    return NULL;
}

static void *run_copier(void *argument)
{
    struct device *device = argument;
    struct scheduler *scheduler = device->scheduler;
    device_relock(device);
    while (!scheduler->stopping) {
        if (scheduler->copies.first) {
            scheduler_transfer(scheduler->copies.first);
            scheduler_complete(take_first(&scheduler->copies));
        } else {
            pthread_cond_wait(&scheduler->copier.wake, device_mutex(device));
        }
    }
    device_unlock(device);
    return NULL;
}

void scheduler_transfer(struct operation *operation)
{
    struct device *device = operation->object.device;
    const struct transfer *transfer = operation->transfer;
    operation->state = OPERATION_STARTED;
    if (!operation->result && transfer->from && !surface_failure_check(transfer->from))
        operation_fail(operation);
    if (operation->result)
        return;
    operation->started_ns = clock_now_ns();
    for (const struct surface_use *use = operation->uses; use; use = use->next)
        use->surface->users.transfers++;
    device_unlock(device);
    bool done = transfer_run(transfer);
    device_relock(device);
    for (const struct surface_use *use = operation->uses; use; use = use->next)
        use->surface->users.transfers--;
    if (!done) {
        operation_fail(operation);
    } else if (transfer->bytes && transfer->kind != TRANSFER_FILL) {
        device->stats.copies++;
        device->stats.copied_bytes += transfer->bytes;
    }
}

/* The thread inherits a mask that blocks all signals, so that the application's handlers never run on it. */
static bool start_service(struct service *service, const char *name, void *(*run)(void *),
                          struct device *device)
{
    if (service->started)
        return true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error_number = pthread_create(&service->thread, NULL, run, device);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error_number)
        return fail_with(CM_OUT_OF_HOST_MEMORY, "cannot start a thread: %s", strerror(error_number));
    pthread_setname_np(service->thread, name);
    service->started = true;
    return true;
}

static void stop_service(struct service *service, struct device *device)
{
    if (!service->started)
        return;
    pthread_cond_signal(&service->wake);
    device_unlock(device);
    pthread_join(service->thread, NULL);
    device_relock(device);
}

/* Back-pressure: a caller that enqueues faster than the GPU runs waits for the oldest operation, which bounds
 * the memory that a queue holds. A queue that is wholly blocked, as behind a user event, is exempt, since the
 * caller may be the one to unblock it. For the same reason the wait has a time limit, and is not repeated for
 * an operation that has exceeded it. */
static void throttle(struct device *device, const struct queue *queue)
{
    struct operation *oldest = oldest_running(device->scheduler);
    bool is_far_ahead = queue->unfinished > MAX_BACKLOG + device->params.tasks_in_flight;
    if (!is_far_ahead || !queue->unblocked || !oldest || oldest->throttle_expired)
        return;
    object_retain(oldest);
    bool has_ended = await_until(oldest, OPERATION_ENDED, deadline_after(MAX_THROTTLE_MS));
    oldest->throttle_expired = !has_ended;
    object_release(oldest);
}

static bool start_service_for(const struct operation *operation)
{
    struct device *device = operation->object.device;
    switch (operation->kind) {
    case OPERATION_TASK:
        return start_service(&device->scheduler->monitor, "cmrt monitor", run_monitor, device);
    case OPERATION_COPY: return start_service(&device->scheduler->copier, "cmrt copier", run_copier, device);
    default: return true;
    }
}

bool scheduler_add(struct operation *operation, struct queue *queue, struct wait_list waits, cm_event **event)
{
    struct device *device = operation->object.device;
    struct scheduler *scheduler = device->scheduler;
    if (!start_service_for(operation) || !operation_link(operation, queue, waits, event))
        return false;
    if (!operation->predecessor_count)
        scheduler_unblock(operation);
    if (!queue)
        return true;

    scheduler->unfinished++;
    queue->unfinished++;
    advance(device);
    if (operation->state < OPERATION_STARTED && !operation->hold_count) {
        handover_list(operation);
        if (handover_is_needed(operation))
            handover_await(operation);
    }
    /* A waiting operation must start, and a failure must be logged, even if the application never calls
     * again. */
    if (operation->state < OPERATION_STARTED || device->params.log)
        scheduler_enable_monitor(device);
    throttle(device, queue);
    return true;
}

void scheduler_map(struct surface *surface, struct operation *mapping)
{
    struct scheduler *scheduler = surface->object.device->scheduler;
    mapping->mapping_thread = pthread_self();
    mapping->next = scheduler->mappings;
    scheduler->mappings = mapping;
    surface->users.mapping = mapping;
}

void scheduler_unmap(struct surface *surface)
{
    struct device *device = surface->object.device;
    struct operation *mapping = surface->users.mapping;
    struct operation **link = &device->scheduler->mappings;
    while (*link != mapping)
        link = &(*link)->next;
    *link = mapping->next;
    surface->users.mapping = NULL;
    access_end(&mapping->access);
    scheduler_complete(mapping);
    scheduler_hand_over(device);
}

void scheduler_surface_destroyed(struct surface *surface)
{
    if (surface->users.mapping)
        scheduler_unmap(surface);
    if (surface->users.reader_count || surface->users.writer_count)
        scheduler_enable_monitor(surface->object.device);
}

static void init_monotonic_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct scheduler *scheduler_create(void)
{
    struct scheduler *scheduler = allocate(1, sizeof *scheduler);
    if (!scheduler)
        return NULL;
    init_monotonic_condition(&scheduler->operation_ended);
    pthread_cond_init(&scheduler->monitor.wake, NULL);
    pthread_cond_init(&scheduler->copier.wake, NULL);
    if (trace_open(&scheduler->trace))
        return scheduler;
    scheduler_destroy(scheduler);
    return NULL;
}

void scheduler_stop(struct device *device)
{
    struct scheduler *scheduler = device->scheduler;
    while (scheduler->unfinished)
        scheduler_sleep(device, CLOCK_NEVER);
    scheduler->stopping = true;
    stop_service(&scheduler->monitor, device);
    stop_service(&scheduler->copier, device);
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    for (struct operation *unused = scheduler->free_operations, *next; unused; unused = next) {
        next = unused->next;
        arena_free(&unused->arena);
        free(unused);
    }
    arena_free(&scheduler->scratch);
    trace_close(scheduler->trace);
    pthread_cond_destroy(&scheduler->monitor.wake);
    pthread_cond_destroy(&scheduler->copier.wake);
    pthread_cond_destroy(&scheduler->operation_ended);
    free(scheduler);
}
