/* The calls into LLVM's optimiser and code generators that every target makes, in the order in which it makes
 * them. */
#pragma once

#include "compiler/jit/ir/ir.h"
#include "util/io.h"
#include <llvm-c/TargetMachine.h>

/* On a longer kernel LLVM's finer passes take more than linear time, and gain less. */
enum { MAX_TUNED_INSTRUCTIONS = 2000 };

LLVMTargetMachineRef backend_open(const char *triple, const char *cpu, const char *features);
void backend_begin_module(LLVMTargetMachineRef machine);
void backend_optimise(LLVMTargetMachineRef machine, const char *passes);
struct bytes backend_emit(LLVMTargetMachineRef machine, LLVMCodeGenFileType type);
