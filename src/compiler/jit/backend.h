/* The calls into LLVM's optimiser and code generators that every target makes, in the order in which it makes
 * them. */
#pragma once

#include "compiler/jit/ir/ir.h"
#include "util/io.h"
#include <llvm-c/TargetMachine.h>

/* A kernel with more Gen instructions gets a shorter pipeline. On such kernels, passes like InstCombine take
 * more than linear time and gain little. */
enum { MAX_TUNED_INSTRUCTIONS = 2000 };

LLVMTargetMachineRef backend_open(const char *triple, const char *cpu, const char *features);
/* Makes a new, empty module the current one. */
void backend_begin_module(LLVMTargetMachineRef machine);
/* Verifies the module and runs a pipeline, given in the syntax of `opt -passes`. */
void backend_optimise(LLVMTargetMachineRef machine, const char *passes);
/* The same for a module that only passes have changed since, which needs no verifying. */
void backend_optimise_further(LLVMTargetMachineRef machine, const char *passes);
/* How many instructions the largest function of the module has. */
unsigned backend_largest_function(void);
struct bytes backend_emit(LLVMTargetMachineRef machine, LLVMCodeGenFileType type);
