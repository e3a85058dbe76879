/* Privatisation of reductions, such as the bins of a histogram. Atomic additions to a few addresses are slow
 * on a CPU, because their cache lines keep moving between the cores. So if a kernel does nothing with a small
 * buffer but add to it, each worker adds to a private copy without atomics, and merges that into the buffer
 * after its span. Integer addition commutes, so the result is the same. */
#pragma once

#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_client/kernel_cache.h"

/* One worker's copies, and the buffer object that each stands for. All is zero between spans. `copies` must
 * come first: compiled code recognises a private copy by its distance from the start. */
struct reductions {
    _Alignas(64) uint32_t copies[JIT_REDUCTION_COUNT][JIT_REDUCTION_BYTES / 4];
    struct unit_range buffers[JIT_REDUCTION_COUNT];
};

/* Redirects an entry of the inline cache to a private copy. Does nothing if the buffer is too large, if no
 * copy is free, or if the kernel could observe the buffer's contents. */
void reductions_privatise(struct reductions *reductions, const struct vgpu_kernel *kernel,
                          const struct unit_bindings *bindings, struct unit_range *cached_range);
/* Adds the copies to their buffers atomically, and clears them. */
void reductions_merge(struct reductions *reductions);
