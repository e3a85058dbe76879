#include "vgpu/engines/cpu/private_sums.h"

static bool overlap(const struct unit_surface *surface, const struct unit_range *buffer)
{
    uintptr_t a = (uintptr_t)surface->base, b = (uintptr_t)buffer->memory;
    return a - b < buffer->size_bytes || b - a < surface->size_bytes;
}

/* Each surface that a message reaches has a guard. */
static bool can_be_seen(const struct unit_range *buffer, const struct vgpu_kernel *kernel,
                        const struct unit_bindings *bindings)
{
    if (kernel->reply->sees_addresses)
        return true;
    for (uint32_t i = 0; i < kernel->reply->guard_count; i++)
        if (jit_guard_names_surface(&kernel->guards[i]) &&
            overlap(&bindings->surfaces[kernel->guards[i].index], buffer))
            return true;
    return false;
}

void jit_sums_redirect(struct jit_sums *sums, const struct vgpu_kernel *kernel,
                       const struct unit_bindings *bindings, struct unit_range *window)
{
    bool is_a_copy = (uintptr_t)window->memory - (uintptr_t)sums->copies < sizeof sums->copies;
    if (!window->memory || is_a_copy || window->size_bytes > JIT_SUM_BYTES ||
        can_be_seen(window, kernel, bindings))
        return;
    for (unsigned i = 0; i < JIT_SUM_COUNT; i++)
        if (!sums->buffers[i].memory || sums->buffers[i].address == window->address) {
            sums->buffers[i] = *window;
            window->memory = (uint8_t *)sums->copies[i];
            return;
        }
}

void jit_sums_hand_in(struct jit_sums *sums)
{
    for (unsigned i = 0; i < JIT_SUM_COUNT && sums->buffers[i].memory; i++) {
        uint32_t *copy = sums->copies[i], *buffer = (uint32_t *)sums->buffers[i].memory;
        for (size_t at = 0; at < sums->buffers[i].size_bytes / sizeof *copy; at++)
            if (copy[at]) {
                __atomic_fetch_add(&buffer[at], copy[at], __ATOMIC_SEQ_CST);
                copy[at] = 0;
            }
        sums->buffers[i] = (struct unit_range){0};
    }
}
