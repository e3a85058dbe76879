/* Machine code from the compiler, mapped into this process. */
#pragma once

#include "vgpu/engines/jit_client/kernel_cache.h"

/* Fills in the cache's target, as CM_CPU chooses it, and its way to load. */
bool code_image_configure(struct jit_cache *cache, struct error *error);
