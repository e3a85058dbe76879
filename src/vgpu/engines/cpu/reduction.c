/* Decides which buffers get a private copy (see reduction.h), and merges the copies. The compiler can tell
 * that all stateless messages are reductions, but only a dispatch shows whether the same memory is also bound
 * as a surface. */
#include "vgpu/engines/cpu/reduction.h"

static bool overlap(const struct unit_surface *surface, const struct unit_range *buffer)
{
    uintptr_t a = (uintptr_t)surface->base, b = (uintptr_t)buffer->memory;
    return a - b < buffer->size_bytes || b - a < surface->size_bytes;
}

/* Whether some message other than a reduction may reach the buffer. The guards name every surface that the
 * kernel uses. */
static bool is_observable(const struct unit_range *buffer, const struct vgpu_kernel *kernel,
                          const struct unit_bindings *bindings)
{
    if (kernel->reply->observes_stateless)
        return true;
    for (uint32_t i = 0; i < kernel->reply->guard_count; i++)
        if (jit_guard_names_surface(&kernel->guards[i]) &&
            overlap(&bindings->surfaces[kernel->guards[i].index], buffer))
            return true;
    return false;
}

void reductions_privatise(struct reductions *reductions, const struct vgpu_kernel *kernel,
                          const struct unit_bindings *bindings, struct unit_range *cached_range)
{
    bool is_private_copy =
        (uintptr_t)cached_range->memory - (uintptr_t)reductions->copies < sizeof reductions->copies;
    if (!cached_range->memory || is_private_copy || cached_range->size_bytes > JIT_REDUCTION_BYTES ||
        is_observable(cached_range, kernel, bindings))
        return;
    for (unsigned i = 0; i < JIT_REDUCTION_COUNT; i++)
        if (!reductions->buffers[i].memory || reductions->buffers[i].address == cached_range->address) {
            reductions->buffers[i] = *cached_range;
            cached_range->memory = (uint8_t *)reductions->copies[i];
            return;
        }
}

void reductions_merge(struct reductions *reductions)
{
    for (unsigned i = 0; i < JIT_REDUCTION_COUNT && reductions->buffers[i].memory; i++) {
        uint32_t *copy = reductions->copies[i], *buffer = (uint32_t *)reductions->buffers[i].memory;
        for (size_t at = 0; at < reductions->buffers[i].size_bytes / sizeof *copy; at++)
            if (copy[at]) {
                __atomic_fetch_add(&buffer[at], copy[at], __ATOMIC_SEQ_CST);
                copy[at] = 0;
            }
        reductions->buffers[i] = (struct unit_range){0};
    }
}
