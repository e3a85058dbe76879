/* The queue of requests, and the thread that passes them to the command streamer one by one. It stands in for
 * i915's scheduler and the render engine's ring buffer, and resets a context whose batch fails.
 *
 * Requests run in the order of submission, unless one is blocked: by a sync file that is not yet signalled,
 * or at a semaphore in its batch. As on hardware, later requests of other contexts then overtake it, if no
 * fence orders them behind it. One of them may be what it waits for. */
#include "vgpu/cs/watchdog.h"
#include "vgpu/i915/gpu.h"
#include "vgpu/report/report.h"

#include <unistd.h>

/* Nothing announces that the host has written a semaphore, so what is blocked is polled. */
enum { POLL_INTERVAL_NS = 200 * NS_PER_US };

const struct cs_batch *i915_ring_next_batch(const struct cs_batch *batch)
{
    const struct i915_request *request = (const struct i915_request *)batch, *next = request->next;
    if (!next || !next->batch.next_batch || next->hangs || next->in_fence >= 0 ||
        request->gpu->ring.is_overtaking)
        return NULL;
    bool is_same_stream = next->context == request->context && next->executor == request->executor;
    return is_same_stream ? &next->batch : NULL;
}

/* i915's implicit fences: a request waits for the earlier writers of its objects, and for the earlier readers
 * of those that it writes (EXEC_OBJECT_WRITE and EXEC_OBJECT_ASYNC in i915_drm.h). */
static bool uses_conflict(const struct i915_use *use, const struct i915_use *earlier)
{
    return use->object == earlier->object && !use->is_async &&
           (use->declares_write || earlier->declares_write);
}

static bool depends_on(const struct i915_request *request, const struct i915_request *earlier)
{
    if (request->context == earlier->context)
        return true;
    for (size_t i = 0; i < request->awaited_count; i++)
        if (request->awaited[i] == earlier->number)
            return true;
    for (uint32_t i = 0; i < request->batch.range_count; i++)
        for (uint32_t k = 0; k < earlier->batch.range_count; k++)
            if (uses_conflict(&request->uses[i], &earlier->uses[k]))
                return true;
    return false;
}

/* The wait for a sync file has the batch's time limit to itself. After that, run() reports the timeout. */
static bool is_held_by_in_fence(struct i915_request *request)
{
    if (request->in_fence < 0)
        return false;
    if (i915_sync_file_is_signalled(request->in_fence)) {
        close(request->in_fence);
        request->in_fence = -1;
        return false;
    }
    uint64_t now_ns = clock_now_ns();
    if (!request->in_fence_since_ns)
        request->in_fence_since_ns = now_ns;
    return now_ns - request->in_fence_since_ns <= (uint64_t)request->batch.timeout_ms * NS_PER_MS;
}

static bool is_ready(const struct i915_ring *ring, struct i915_request *request)
{
    for (const struct i915_request *earlier = ring->first; earlier != request; earlier = earlier->next)
        if (depends_on(request, earlier))
            return false;
    return !is_held_by_in_fence(request);
}

/* Called without the GPU's lock. While the streamer runs ahead from one batch into the next, the executor
 * stays locked. */
static bool run(struct i915_ring *ring, const struct i915_request *request, struct vgpu_last_fault *fault)
{
    if (request->hangs) {
        *fault = (struct vgpu_last_fault){.kind = VGPU_RESET_TIMEOUT};
        return error_set(&fault->message, "timeout: the GPU hung and was reset (injected)");
    }
    bool done;
    if (request->in_fence >= 0) {
        *fault = (struct vgpu_last_fault){.kind = VGPU_RESET_TIMEOUT};
        done = error_set(&fault->message,
                         "timeout after %u ms (CM_TIMEOUT_MS sets the limit): the sync file of "
                         "I915_EXEC_FENCE_IN was not signalled",
                         request->batch.timeout_ms);
    } else {
        if (!cs_has_begun_next(ring->cs))
            pthread_mutex_lock(&request->executor->lock);
        done = cs_run(ring->cs, &request->batch, fault);
        if (!cs_has_begun_next(ring->cs))
            pthread_mutex_unlock(&request->executor->lock);
    }
    return done;
}

/* The context goes on from the default state, unless it is banned (I915_CONTEXT_PARAM_RECOVERABLE in
 * i915_drm.h). */
static void reset(struct i915_gpu *gpu, struct i915_context *context, const struct vgpu_last_fault *fault)
{
    gpu->counters.resets++;
    context->resets++;
    context->last_fault = *fault;
    context->hardware.state = (struct cs_state){0};
    i915_ban_judge(context, fault->kind);
}

enum outcome { BLOCKED, SUCCEEDED, FAILED };

/* A banned context's request is dropped, unless the streamer has already run ahead into it; then it is run
 * with the stop flag set. */
static enum outcome try_to_run(struct i915_gpu *gpu, struct i915_request *request)
{
    struct i915_ring *ring = &gpu->ring;
    struct i915_context *context = request->context;
    if (cs_has_begun_next(ring->cs)) {
        if (context->is_banned)
            cs_stop(&ring->status.stop, CS_STOP_CANCELLED);
    } else if (context->is_banned || (request->is_cancelled && is_ready(ring, request))) {
        return FAILED;
    } else if (!is_ready(ring, request)) {
        return BLOCKED;
    } else {
        ring->status.stop = CS_RUNNING;
    }

    struct vgpu_last_fault fault;
    ring->running = request;
    ring->is_overtaking = request != ring->first;
    pthread_mutex_unlock(&gpu->lock);
    bool done = run(ring, request, &fault);
    if (!done)
        report_reset(gpu->report, ring->status.stop == CS_STOP_CANCELLED ? NULL : &fault,
                     request->batch.flags & VGPU_SETUP_PRINT);
    pthread_mutex_lock(&gpu->lock);
    ring->running = NULL;
    if (done) {
        /* The streamer never runs ahead into a semaphore that it must wait for. */
        return cs_is_suspended(&context->hardware) ? BLOCKED : SUCCEEDED;
    }
    reset(gpu, context, &fault);
    return FAILED;
}

/* `previous` is the request before it in the queue, or NULL. Its sync file is signalled first, so that this
 * has happened when any wait for the request returns. */
static void retire(struct i915_gpu *gpu, struct i915_request *previous, struct i915_request *request,
                   enum outcome outcome)
{
    struct i915_ring *ring = &gpu->ring;
    if (request->out_fence >= 0)
        i915_sync_file_signal(request->out_fence, outcome == FAILED ? -EIO : 0);
    i915_merged_fences_update(gpu);

    if (previous)
        previous->next = request->next;
    else
        ring->first = request->next;
    if (ring->last == request)
        ring->last = previous;
    ring->highest_ended = MAX(ring->highest_ended, request->number);
    i915_request_release(request);
    uint64_t completed = ring->first ? ring->first->number - 1 : ring->submitted;
    ring->has_gaps = ring->highest_ended > completed;
    ring->completed = completed;
}

/* Runs the requests, oldest first, until one ends. False if all are blocked, or there are none. */
static bool end_a_request(struct i915_gpu *gpu)
{
    struct i915_request *previous = NULL;
    for (struct i915_request *request = gpu->ring.first; request;
         previous = request, request = request->next) {
        enum outcome outcome = try_to_run(gpu, request);
        if (outcome != BLOCKED) {
            retire(gpu, previous, request, outcome);
            return true;
        }
    }
    i915_merged_fences_update(gpu);
    return false;
}

static void *ring_main(void *argument)
{
    struct i915_gpu *gpu = argument;
    struct i915_ring *ring = &gpu->ring;
    for (;;) {
        unsigned seen = ring->doorbell.value;
        pthread_mutex_lock(&gpu->lock);
        bool closing = ring->closing;
        bool has_progressed = end_a_request(gpu);
        bool has_more = ring->first || gpu->merged_fences;
        pthread_mutex_unlock(&gpu->lock);
        if (has_progressed)
            cs_signal_add(&ring->progress, 1);
        if (closing)
            return NULL;
        if (!has_more)
            cs_signal_wait(&ring->doorbell, seen, &(struct cs_wait_policy){.spin_ns = I915_SPIN_NS});
        else if (!has_progressed)
            cs_signal_wait(&ring->doorbell, seen,
                           &(struct cs_wait_policy){.deadline_ns = clock_now_ns() + POLL_INTERVAL_NS});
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
    i915_merged_fences_free(gpu);
    i915_requests_free(ring);
}

uint64_t i915_ring_add(struct i915_request *request)
{
    struct i915_ring *ring = &request->gpu->ring;
    uint64_t number = ++ring->submitted;
    request->number = number;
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

void i915_ring_cancel(struct vgpu_file *file, const struct i915_context *context)
{
    struct i915_ring *ring = &file->gpu->ring;
    for (struct i915_request *request = ring->first; request; request = request->next)
        if (context ? request->context == context : request->context->file == file) {
            request->context->is_banned = true;
            if (request == ring->running)
                cs_stop(&ring->status.stop, CS_STOP_CANCELLED);
        }
}
