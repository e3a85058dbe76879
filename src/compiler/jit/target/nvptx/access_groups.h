/* On a GPU, accesses at fixed distances from each other share one address, and one test of their bounds
 * before the thread starts. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* Pointers to the lanes' first channel, whose bounds the entry checks will test; NULL if they cannot. */
struct scattered;
ir_ref access_groups_add(const struct scattered *s);
