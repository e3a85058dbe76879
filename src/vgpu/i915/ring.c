/* The queue of requests, and the thread that passes them to the command streamer one by one. It stands in for
 * i915's scheduler and the render engine's ring buffer, and resets a context whose batch fails.
 *
 * A waiting caller never runs a kernel itself, since it could not leave the kernel when its own timeout
 * expires. To keep the round trip of a small task short, both sides spin for a moment before they sleep. */
#include "util/array.h"
#include "vgpu/cs/watchdog.h"
#include "vgpu/i915/gpu.h"

#include <stdio.h>

enum {
    MAX_SPARE_REQUESTS = 128,
    /* Longer than a wake-up takes, or each side would always find the other asleep. */
    SPIN_NS = 100 * NS_PER_US,
};

static void free_request(struct i915_request *request)
{
    free(request->uses);
    free(request->ranges);
    free(request->device_copies);
    free(request);
}

struct i915_request *i915_request_take(struct i915_gpu *gpu, uint32_t uses)
{
    struct i915_request *request = gpu->ring.spares;
    if (request) {
        gpu->ring.spares = request->next;
        gpu->ring.spare_count--;
    } else if (!(request = calloc(1, sizeof *request))) {
        return NULL;
    }
    if (!ARRAY_RESERVE(request->uses, request->use_capacity, uses) ||
        !ARRAY_RESERVE(request->ranges, request->range_capacity, uses) ||
        !ARRAY_RESERVE(request->device_copies, request->device_copy_capacity, uses)) {
        free_request(request);
        return NULL;
    }
    request->gpu = gpu;
    request->next = NULL;
    request->batch.range_count = 0;
    request->batch.device_copies = NULL;
    return request;
}

void i915_request_release(struct i915_request *request)
{
    struct i915_ring *ring = &request->gpu->ring;
    for (uint32_t i = 0; i < request->batch.range_count; i++)
        i915_object_release(request->uses[i].object);
    i915_context_release(request->context);
    if (ring->spare_count == MAX_SPARE_REQUESTS) {
        free_request(request);
        return;
    }
    request->next = ring->spares;
    ring->spares = request;
    ring->spare_count++;
}

const struct cs_batch *i915_ring_next_batch(const struct cs_batch *batch)
{
    const struct i915_request *request = (const struct i915_request *)batch, *next = request->next;
    if (!next || !next->batch.next_batch || next->hangs)
        return NULL;
    bool is_same_stream = next->context == request->context && next->executor == request->executor;
    return is_same_stream ? &next->batch : NULL;
}

/* Called without the GPU's lock. While the streamer runs ahead from one batch into the next, the executor
 * stays locked. */
static bool run(struct i915_ring *ring, const struct i915_request *request, struct vgpu_last_fault *fault)
{
    if (request->hangs) {
        *fault = (struct vgpu_last_fault){.kind = VGPU_RESET_TIMEOUT};
        return error_set(&fault->message, "timeout: the GPU hung and was reset (injected)");
    }
    if (!cs_has_begun_next(ring->cs))
        pthread_mutex_lock(&request->executor->lock);
    bool done = cs_run(ring->cs, &request->batch, fault);
    if (!cs_has_begun_next(ring->cs))
        pthread_mutex_unlock(&request->executor->lock);
    if (!done && request->batch.flags & VGPU_SETUP_PRINT && ring->status.stop != CS_STOP_CANCELLED)
        fprintf(stderr, "cmrt: the virtual GPU was reset: %s\n", fault->message.text);
    return done;
}

/* A recoverable context goes on from the default state. Any other is banned, and its later work is dropped
 * (I915_CONTEXT_PARAM_RECOVERABLE in i915_drm.h). */
static void reset(struct i915_gpu *gpu, struct i915_context *context, const struct vgpu_last_fault *fault)
{
    gpu->counters.resets++;
    context->resets++;
    context->last_fault = *fault;
    context->hardware.state = (struct cs_state){0};
    context->is_banned |= !context->parameters[I915_CONTEXT_PARAM_RECOVERABLE];
}

/* Runs and retires the oldest request. A banned context's request is skipped, unless the streamer has already
 * run ahead into it; then it is run with the stop flag set. */
static void run_first(struct i915_gpu *gpu)
{
    struct i915_ring *ring = &gpu->ring;
    struct i915_request *request = ring->first;
    bool has_begun = cs_has_begun_next(ring->cs);
    if (has_begun || !request->context->is_banned) {
        struct vgpu_last_fault fault;
        if (!has_begun)
            ring->status.stop = CS_RUNNING;
        else if (request->context->is_banned)
            cs_stop(&ring->status.stop, CS_STOP_CANCELLED);
        pthread_mutex_unlock(&gpu->lock);
        bool done = run(ring, request, &fault);
        pthread_mutex_lock(&gpu->lock);
        if (!done)
            reset(gpu, request->context, &fault);
    }
    ring->first = request->next;
    i915_request_release(request);
    ring->completed++;
}

static void *ring_main(void *argument)
{
    struct i915_gpu *gpu = argument;
    struct i915_ring *ring = &gpu->ring;
    for (;;) {
        unsigned seen = ring->doorbell.value;
        pthread_mutex_lock(&gpu->lock);
        bool has_work = ring->first, closing = ring->closing;
        if (has_work)
            run_first(gpu);
        bool has_more = ring->first;
        pthread_mutex_unlock(&gpu->lock);
        if (has_work)
            cs_signal_add(&ring->progress, 1);
        if (closing)
            return NULL;
        if (!has_more)
            cs_signal_wait(&ring->doorbell, seen, &(struct cs_wait_policy){.spin_ns = SPIN_NS});
    }
}

int i915_ring_start(struct i915_gpu *gpu)
{
    struct i915_ring *ring = &gpu->ring;
    if (ring->cs)
        return 0;
    if ((ring->cs = cs_create(gpu->gen, &ring->status, i915_error())) &&
        cs_host_thread_start(&ring->thread, "cmrt-ring", ring_main, gpu, i915_error()))
        return 0;
    cs_destroy(ring->cs);
    ring->cs = NULL;
    return -ENOMEM;
}

void i915_ring_end(struct i915_gpu *gpu)
{
    struct i915_ring *ring = &gpu->ring;
    if (ring->cs) {
        pthread_mutex_lock(&gpu->lock);
        ring->closing = true;
        pthread_mutex_unlock(&gpu->lock);
        cs_signal_add(&ring->doorbell, 1);
        pthread_join(ring->thread, NULL);
        cs_destroy(ring->cs);
    }
    for (struct i915_request *spare; (spare = ring->spares); free_request(spare))
        ring->spares = spare->next;
}

uint64_t i915_ring_add(struct i915_request *request)
{
    struct i915_ring *ring = &request->gpu->ring;
    uint64_t number = ++ring->submitted;
    for (uint32_t i = 0; i < request->batch.range_count; i++) {
        struct i915_object *object = request->uses[i].object;
        object->last_use = number;
        if (request->uses[i].is_written)
            object->last_write = number;
    }
    if (ring->first)
        ring->last->next = request;
    else
        ring->first = request;
    ring->last = request;
    request->gpu->counters.batches++;
    return number;
}

/* A waiter stops spinning once the workers need its core. */
static bool await_progress(struct i915_ring *ring, unsigned seen, uint64_t deadline_ns, bool spins)
{
    const struct cs_wait_policy policy = {.spin_ns = spins ? SPIN_NS : 0,
                                          .core_needed = &ring->status.workers_busy,
                                          .deadline_ns = deadline_ns == CLOCK_NEVER ? 0 : deadline_ns};
    return cs_signal_wait(&ring->progress, seen, &policy);
}

bool i915_ring_wait_progress(struct i915_gpu *gpu, unsigned seen, uint64_t deadline_ns)
{
    pthread_mutex_unlock(&gpu->lock);
    bool in_time = await_progress(&gpu->ring, seen, deadline_ns, true);
    pthread_mutex_lock(&gpu->lock);
    return in_time;
}

bool i915_ring_wait(struct i915_gpu *gpu, uint64_t request, uint64_t deadline_ns)
{
    struct i915_ring *ring = &gpu->ring;
    if (ring->completed >= request)
        return true;
    pthread_mutex_unlock(&gpu->lock);
    for (bool in_time = true; in_time;) {
        unsigned seen = ring->progress.value;
        uint64_t completed = ring->completed;
        bool is_running = request - completed == 1; /* only then is spinning likely to pay */
        in_time = completed < request && await_progress(ring, seen, deadline_ns, is_running);
    }
    pthread_mutex_lock(&gpu->lock);
    return ring->completed >= request;
}

void i915_ring_cancel(struct vgpu_file *file, const struct i915_context *context)
{
    struct i915_ring *ring = &file->gpu->ring;
    for (struct i915_request *request = ring->first; request; request = request->next)
        if (context ? request->context == context : request->context->file == file) {
            request->context->is_banned = true;
            if (request == ring->first)
                cs_stop(&ring->status.stop, CS_STOP_CANCELLED);
        }
}
