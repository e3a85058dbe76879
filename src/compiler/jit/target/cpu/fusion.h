/* Passes that make one run of code do the work of several. All rewrite the speculative version of the thread
 * function, once LLVM has removed its dead code.
 *
 * The first two run neighbouring threads as one. They give a function that the loop over threads calls where
 * the threads do not depend on each other. A thread that is left out runs by itself. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* fused_rows.c. Returns a function like `thread` that runs `count` threads, whose r0.1 rises by 1 from one to
 * the next, or deoptimises all of them. NULL unless each of their accesses continues that of the thread
 * before. */
ir_ref fuse_rows(ir_ref thread, unsigned count);

/* fused_loop.c. `run_ahead` takes the arguments of a thread, and then the r0.1 of a second. It runs both
 * through their first loop for as long as both stay in it, and has no effect but to leave their states at
 * THREAD_STATE, `state_bytes` apart. It returns 1 if it has, and else 0.
 *
 * The thread function takes that result as THREAD_RESUME, and then enters the loop with the state at its own
 * THREAD_STATE. */
struct fused_loop {
    ir_ref run_ahead; /* NULL if there is no loop that gains from this */
    unsigned state_bytes;
};

struct fused_loop fuse_loop(ir_ref thread, unsigned register_bits);

/* paired_halves.c. Joins like operations on two short vectors into one on a long vector. */
void pair_halves(ir_ref function);
