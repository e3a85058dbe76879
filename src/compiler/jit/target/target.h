/* From a kernel to an image, for each kind of machine. */
#pragma once

#include "compiler/jit/lower/translation.h"
#include "util/io.h"

#include <llvm-c/TargetMachine.h>

/* On a longer kernel LLVM's finer passes take more than linear time, and gain less. */
enum { MAX_TUNED_INSTRUCTIONS = 2000 };

struct bytes compile_for_cuda(const struct jit_request *request, const struct eu_program *program,
                              struct jit_reply *reply, struct jit_guard **guards);
struct bytes compile_for_cpu(const struct jit_request *request, const struct eu_program *program,
                             struct jit_reply *reply, struct jit_guard **guards);

/* backend.c */
LLVMTargetMachineRef backend_open(const char *triple, const char *cpu, const char *features);
void backend_begin_module(LLVMTargetMachineRef machine);
void backend_optimise(LLVMTargetMachineRef machine, const char *passes);
struct bytes backend_emit(LLVMTargetMachineRef machine, LLVMCodeGenFileType type);

/* link.c. Lays out an object file as struct jit_reply describes, and gives the offset of the named function.
 */
struct bytes link_image(struct bytes object, const char *entry_name, uint32_t *entry);
