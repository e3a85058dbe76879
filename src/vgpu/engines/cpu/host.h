/* What the CPU engine must know about the processor that it runs on. Each instruction set that has a target
 * in the compiler implements this in a file host_FAMILY.c. */
#pragma once

#include "vgpu/engines/jit_client/kernel_cache.h"

/* Sets the target and the machine to compile for. `wanted` is the value of CM_CPU, or NULL for the host's own
 * model, which then goes into the cache key. Fails if the host cannot run such code. */
bool host_choose_target(struct jit_cache *cache, const char *wanted, struct error *error);

/* Puts the calling thread into the floating-point mode that compiled code expects, which rounds to nearest.
 * Returns the old mode, for host_restore_float_mode(). */
uint32_t host_set_float_mode(bool flushes_denormals);
void host_restore_float_mode(uint32_t saved);
