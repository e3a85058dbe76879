/* On a GPU, accesses at fixed distances from each other share one address, and one test of their bounds
 * before the thread starts. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* The places of the lanes' first channel, which the gate will find to be in bounds; NULL if it cannot. */
struct scattered;
ir_ref gpu_runs_add(const struct scattered *s);
