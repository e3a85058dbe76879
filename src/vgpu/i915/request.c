/* The memory of requests. Finished ones are kept for reuse, so that a submission need not allocate. */
#include "util/array.h"
#include "vgpu/i915/gpu.h"

#include <unistd.h>

enum { MAX_SPARE_REQUESTS = 128 };

static void free_request(struct i915_request *request)
{
    free(request->uses);
    free(request->ranges);
    free(request->device_copies);
    free(request->awaited);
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
    request->awaited_count = 0;
    request->in_fence = -1;
    request->in_fence_since_ns = 0;
    request->out_fence = -1;
    return request;
}

void i915_request_release(struct i915_request *request)
{
    struct i915_ring *ring = &request->gpu->ring;
    for (uint32_t i = 0; i < request->batch.range_count; i++)
        i915_object_release(request->uses[i].object);
    i915_context_release(request->context);
    if (request->in_fence >= 0)
        close(request->in_fence);
    if (ring->spare_count == MAX_SPARE_REQUESTS) {
        free_request(request);
        return;
    }
    request->next = ring->spares;
    ring->spares = request;
    ring->spare_count++;
}

void i915_requests_free(struct i915_ring *ring)
{
    for (struct i915_request *spare; (spare = ring->spares); free_request(spare))
        ring->spares = spare->next;
}
