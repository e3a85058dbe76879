/* Load batches: the loads of a basic block share their bounds tests. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* Takes a scalar thread function whose lane functions have not been inlined yet. */
void batch_loads(ir_ref function);
