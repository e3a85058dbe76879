/* Everything that the compiler must say differently to different versions of LLVM, from 16 on. No other file
 * tests the version. Workarounds for LLVM's bugs are not here: they run on every version, in llvm_bugs.c or
 * next to the code that they affect. */
#pragma once

#include "compiler/jit/ir/ir.h"

#include <llvm/Config/llvm-config.h>

/* The name of InstCombine in a pipeline. Since LLVM 18 it makes one iteration, and by its plain name it
 * aborts if a second would change anything: a check that is meant for LLVM's own tests. */
#if LLVM_VERSION_MAJOR >= 18
#define INSTCOMBINE "instcombine<no-verify-fixpoint>"
#else
#define INSTCOMBINE "instcombine"
#endif

/* PTX's barrier.sync, for all threads of a block. */
#if LLVM_VERSION_MAJOR >= 21
#define NVVM_BARRIER_SYNC "nvvm.barrier.cta.sync.all"
#else
#define NVVM_BARRIER_SYNC "nvvm.barrier.sync"
#endif

/* llvm.masked.gather. Lanes that are not enabled give 0. */
ir_ref llvm_masked_gather(LLVMTypeRef result, ir_ref pointers, unsigned alignment, ir_ref enabled);
/* llvm.masked.store if `pointers` is one pointer, and llvm.masked.scatter if it is a vector. */
void llvm_masked_store(ir_ref values, ir_ref pointers, unsigned alignment, ir_ref enabled);

/* Tells LLVM that while the function runs, denormal operands and results are flushed to a signed zero. */
void llvm_assume_flushed_denormals(ir_ref function);

/* PTX's .maxntid for a kernel: its blocks have at most this many threads. */
void llvm_limit_block_threads(ir_ref kernel, unsigned threads);
/* PTX's .minnctapersm: its threads get so few registers that this many blocks fit a multiprocessor. */
void llvm_ask_for_resident_blocks(ir_ref kernel, unsigned blocks);

/* Makes the module's atomic operations atomic within the GPU, and not also towards the host. */
void llvm_scope_atomics_to_gpu(void);
