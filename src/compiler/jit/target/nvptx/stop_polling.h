/* Loops on a GPU. Looking at the stop flag is dear there, so a thread counts its turns and looks now and
 * then. A tight loop counts for itself and is unrolled, which leaves one test of the count in several turns.
 */
#pragma once

#include "compiler/jit/lower/translation.h"

/* Before the start of the translation's block. */
void gpu_enter_loop(struct translation *t);
/* On a way back to the block `target`. */
void gpu_poll(const struct translation *t, uint32_t target, LLVMBasicBlockRef stopped);
void gpu_ask_to_unroll(ir_ref way_back);
