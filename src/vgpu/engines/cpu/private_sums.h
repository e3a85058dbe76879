/* Locked additions to a few bins keep their cache lines moving between the cores. So where a kernel does
 * nothing with a small buffer but add to it, each worker adds to a copy, and hands that in after its span. */
#pragma once

#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_client/kernel_cache.h"

/* All 0 between spans. */
struct jit_sums {
    _Alignas(64) uint32_t copies[JIT_SUM_COUNT][JIT_SUM_BYTES / 4];
    struct unit_range buffers[JIT_SUM_COUNT];
};

/* Points the window at a copy, unless the kernel could tell. */
void jit_sums_redirect(struct jit_sums *sums, const struct vgpu_kernel *kernel,
                       const struct unit_bindings *bindings, struct unit_range *window);
void jit_sums_hand_in(struct jit_sums *sums);
