/* Asking whether requests have ended, and waiting until they have.
 *
 * Requests nearly always end in the order of their numbers, and then one comparison answers either question.
 * Only while some have overtaken a blocked one (see ring.c) is the queue searched.
 *
 * A waiting caller never runs a kernel itself, since it could not leave the kernel when its own timeout
 * expires. */
#include "vgpu/i915/gpu.h"

/* The requests up to number `last` that pass the filters which are set. */
struct work {
    uint64_t last;
    uint64_t first;
    const struct vgpu_file *file;
    const struct i915_object *object;
    enum i915_usage usage;
};

static bool uses_object(const struct i915_request *request, const struct work *work)
{
    for (uint32_t i = 0; i < request->batch.range_count; i++)
        if (request->uses[i].object == work->object)
            return work->usage == I915_ANY_USE || request->uses[i].is_written;
    return false;
}

static bool belongs_to(const struct i915_request *request, const struct work *work)
{
    return request->number >= work->first && (!work->file || request->context->file == work->file) &&
           (!work->object || uses_object(request, work));
}

static bool is_unfinished(const struct i915_ring *ring, const struct work *work)
{
    if (ring->completed >= work->last)
        return false;
    if (!ring->has_gaps)
        return true;
    for (const struct i915_request *request = ring->first; request && request->number <= work->last;
         request = request->next)
        if (belongs_to(request, work))
            return true;
    return false;
}

/* A waiter stops spinning once the workers need its core. */
static bool await_progress(struct i915_ring *ring, unsigned seen, uint64_t deadline_ns, bool spins)
{
    uint32_t spin_ns = ring->status.offloads ? CS_OFFLOAD_SPIN_NS : I915_SPIN_NS;
    const struct cs_wait_policy policy = {.spin_ns = spins ? spin_ns : 0,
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

static bool wait_for(struct i915_gpu *gpu, const struct work *work, uint64_t deadline_ns)
{
    struct i915_ring *ring = &gpu->ring;
    bool in_time = true;
    while (is_unfinished(ring, work)) {
        if (!in_time)
            return false;
        unsigned seen = ring->progress.value;
        pthread_mutex_unlock(&gpu->lock);
        /* The lock is needed again only when the work may have ended. */
        do {
            bool is_running = work->last - ring->completed == 1; /* only then is spinning likely to pay */
            in_time = await_progress(ring, seen, deadline_ns, is_running);
            seen = ring->progress.value;
        } while (in_time && ring->completed < work->last && !ring->has_gaps);
        pthread_mutex_lock(&gpu->lock);
    }
    return true;
}

bool i915_request_has_ended(const struct i915_gpu *gpu, uint64_t number)
{
    return !is_unfinished(&gpu->ring, &(struct work){.last = number, .first = number});
}

void i915_request_wait(struct i915_gpu *gpu, uint64_t number)
{
    wait_for(gpu, &(struct work){.last = number, .first = number}, CLOCK_NEVER);
}

static struct work users_of(const struct i915_object *object, enum i915_usage usage)
{
    return (struct work){.last = usage == I915_ANY_USE ? object->last_use : object->last_write,
                         .object = object,
                         .usage = usage};
}

bool i915_object_is_busy(const struct i915_object *object, enum i915_usage usage)
{
    const struct work work = users_of(object, usage);
    return is_unfinished(&object->gpu->ring, &work);
}

bool i915_object_wait(const struct i915_object *object, enum i915_usage usage, uint64_t deadline_ns)
{
    const struct work work = users_of(object, usage);
    return wait_for(object->gpu, &work, deadline_ns);
}

bool i915_object_wait_past_compiles(const struct i915_object *object, uint64_t *deadline_ns)
{
    const int64_t least_extension_ns = 100 * (int64_t)NS_PER_MS;
    struct i915_gpu *gpu = object->gpu;
    const struct work work = users_of(object, I915_ANY_USE);
    int64_t counted_ns = cs_compile_time_ns(&gpu->ring.status, clock_now_ns());
    while (!wait_for(gpu, &work, *deadline_ns)) {
        int64_t extension_ns = cs_compile_time_ns(&gpu->ring.status, clock_now_ns()) - counted_ns;
        if (extension_ns < least_extension_ns)
            return false;
        counted_ns += extension_ns;
        *deadline_ns += extension_ns;
    }
    return true;
}

void i915_file_wait(struct vgpu_file *file)
{
    wait_for(file->gpu, &(struct work){.last = file->last_request, .file = file}, CLOCK_NEVER);
}
