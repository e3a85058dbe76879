/* Scalar code by which the CUDA threads of a lane split (split.h) tell themselves apart and, in lockstep,
 * work together. A warp holds several EU threads, which may be at different places in the code, so each
 * operation names only the threads of one. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* The CUDA thread's index within the split. */
ir_ref warp_lane(void);
/* Each thread's own of these values, which all threads have. NULL means that a thread does not care. */
ir_ref warp_own(const ir_ref *values);
/* Orders the accesses to memory of those threads that happen to be here together. */
void warp_synchronise_active(void);

/* All threads of the split must reach each of these together. */

/* The `value` of the thread with the index `source`. */
ir_ref warp_shuffle(ir_ref value, ir_ref source);
/* A dword with each thread's boolean in the bit of its index. */
ir_ref warp_ballot(ir_ref boolean);
/* Orders the threads' accesses to memory. */
void warp_synchronise(void);
/* Stores each thread's dword, in order, to every thread's own memory. */
void warp_store_all(ir_ref dword, ir_ref pointer);
/* Copies this much of the first thread's own memory to the others'. */
void warp_share_memory(ir_ref pointer, unsigned bytes);
