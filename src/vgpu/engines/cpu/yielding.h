/* Runs the threads of a kernel that `yields`, which means that they may be waiting for each other. They still
 * run one after another, until one has looped for long. Then the next thread starts in a fiber, and the two
 * take turns. */
#pragma once

#include "vgpu/engines/cpu/span_run.h"

/* Takes all threads of the group to their next barrier or to their end, and returns what jit_entry does. */
int yielding_run_round(struct span_run *run);
/* Lets other groups run. This may shorten the span. */
void yielding_let_groups_run(struct span_run *run);
/* What compiled code calls. */
jit_yield_function yielding_from_thread;
