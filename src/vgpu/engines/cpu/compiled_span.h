/* Runs a span with compiled code, on the host's worker threads. */
#pragma once

#include "vgpu/engines/baseline/baseline.h"
#include "vgpu/engines/cpu/reduction.h"

/* The part of each worker's memory that this needs. `states` has room for the largest group of the largest
 * kernel. */
struct compiled_memory {
    struct unit_range range_cache[JIT_RANGE_CACHE_ENTRIES];
    struct reductions reductions;
    _Alignas(64) uint8_t states[VGPU_MAX_GROUP_THREADS * JIT_MAX_STATE_BYTES];
    struct eu_thread interpreted[VGPU_MAX_GROUP_THREADS];
};

/* As an engine's `run`. The worker's `engine_memory` is a struct compiled_memory. `baseline` is needed if the
 * kernel `hands_over`. */
enum vgpu_outcome compiled_span_run(const struct vgpu_kernel *kernel, const struct baseline_kernel *baseline,
                                    const struct vgpu_dispatch *dispatch, const struct vgpu_span *span,
                                    struct vgpu_worker *worker, struct vgpu_fault *fault);
