/* Decodes surface and sampler states into struct unit_bindings, before a dispatch runs. It runs only on the
 * host. The caller has set `ver` and the ranges of `bindings`.
 *
 * Binding never fails, because a binding table may hold stale entries that the kernel does not use. A bad
 * state is recorded, and becomes the fault of a message that uses it. */
#pragma once

#include "vgpu/units/units.h"

/* `state_address` is what entry `index` of the binding table leads to. */
void unit_bind_surface(struct unit_bindings *bindings, unsigned index, uint64_t state_address);

/* For an entry of the binding table that cannot be read. */
void unit_unbind_surface(struct unit_bindings *bindings, unsigned index);

/* Binds all samplers of the table at `table_offset`. It and the border colours count from `dynamic_base`. */
void unit_bind_samplers(struct unit_bindings *bindings, uint64_t dynamic_base, uint32_t table_offset);

/* False unless one buffer object holds all the bytes. */
bool unit_read_state(const struct unit_bindings *bindings, uint64_t address, void *to, size_t bytes);
