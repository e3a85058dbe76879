/* Finds the `ret` instructions whose return address may not be the one that a call has left. The graph of
 * cfg.h gives a `ret` edges only to the places after its function's calls, which is right for all the others.
 */
#pragma once

#include "compiler/jit/analysis/cfg.h"

/* Sets `is_unproven_return` in the blocks that end in such a `ret`. All edges must be there. */
void returns_mark_unproven(struct cfg *cfg);
