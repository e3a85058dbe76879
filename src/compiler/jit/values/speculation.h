/* Speculation with deoptimisation. A kernel may be compiled twice: a general version, and a speculative
 * one that assumes what is true of most threads, such as that no lane lies beyond the image's edge. Each
 * assumption is tested at run time. A thread that fails a test is abandoned, and runs again in the general
 * version from its start or its last barrier.
 *
 * That is possible only before the thread's first side effect. A later assumption can still be made if it
 * depends on the payload alone: its test is then hoisted to the entry checks, which run before the thread
 * starts. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* Whether the speculative version is being built. Only that one has entry checks. */
static inline bool is_speculating(void)
{
    return ir.entry_checks != NULL;
}

void speculation_begin_pass(void);
/* Called once ir.late_deopt_exit is set for the instruction. It may start a new block. */
void speculation_begin_instruction(void);

/* Emits a test of the scalar `condition`, which the code that follows may then take for granted. Returns
 * false, and assumes nothing, in the general version or where no test can be placed. */
bool speculate(ir_ref condition);
/* The same, but only among the entry checks, so that it holds on every path. */
bool speculate_at_entry(ir_ref condition);
/* Moves the instructions that compute a value into the function's entry block, where they dominate
 * everything. Returns false, and moves nothing, unless all are pure and depend only on that block. */
bool hoist_to_entry(ir_ref value);
