/* Locked additions to a few bins keep their cache lines moving between the cores. So where a kernel does
 * nothing with a small buffer but add to it, each worker adds to a copy, and merges that into the buffer
 * after its span. */
#pragma once

#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_client/kernel_cache.h"

/* All 0 between spans. */
struct reductions {
    _Alignas(64) uint32_t copies[JIT_REDUCTION_COUNT][JIT_REDUCTION_BYTES / 4];
    struct unit_range buffers[JIT_REDUCTION_COUNT];
};

/* Points the cached range at a copy, unless the kernel could tell. */
void reductions_privatise(struct reductions *reductions, const struct vgpu_kernel *kernel,
                          const struct unit_bindings *bindings, struct unit_range *cached_range);
void reductions_merge(struct reductions *reductions);
