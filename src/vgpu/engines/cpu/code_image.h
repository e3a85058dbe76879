/* Loads the compiler's machine code into this process, for the CPU engine's kernel cache. */
#pragma once

#include "vgpu/engines/jit_client/kernel_cache.h"

/* Sets the cache's `load` and `unload`, and its target as CM_CPU chooses it. */
bool code_image_configure(struct jit_cache *cache, struct error *error);
