/* Runs LLVM's verifier, passes and code generator on the module. With CM_JIT_DUMP=PREFIX, it writes the
 * module to PREFIX.built.ll before the passes and to PREFIX.ll after them, and the result to PREFIX.o or
 * PREFIX.ptx. */
#include "compiler/jit/backend.h"
#include "compiler/jit/llvm_bugs.h"
#include "compiler/jit/target/target.h"
#include "util/file.h"

#include <limits.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void dump(const char *suffix, const void *data, size_t size)
{
    char path[PATH_MAX];
    struct error error;
    snprintf(path, sizeof path, "%s%s", getenv("CM_JIT_DUMP"), suffix);
    if (!file_store(path, data, size, &error))
        compiler_fail("CM_JIT_DUMP: %s", error.text);
}

static void dump_module(const char *suffix)
{
    if (!getenv("CM_JIT_DUMP"))
        return;
    const char *text = LLVMPrintModuleToString(ir.module);
    dump(suffix, text, strlen(text));
}

LLVMTargetMachineRef backend_open(const char *triple, const char *cpu, const char *features)
{
    LLVMTargetRef found;
    char *message;
    if (LLVMGetTargetFromTriple(triple, &found, &message))
        compiler_fail("%s", message);
    return LLVMCreateTargetMachine(found, triple, cpu, features, LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                   LLVMCodeModelSmall);
}

void backend_begin_module(LLVMTargetMachineRef machine)
{
    ir.module = LLVMModuleCreateWithNameInContext("kernel", ir.context);
    LLVMSetTarget(ir.module, LLVMGetTargetMachineTriple(machine));
    LLVMSetModuleDataLayout(ir.module, LLVMCreateTargetDataLayout(machine));
}

void backend_optimise(LLVMTargetMachineRef machine, const char *passes)
{
    char *message;
    dump_module(".built.ll");
    if (LLVMVerifyModule(ir.module, LLVMReturnStatusAction, &message))
        compiler_fail("the translation is not valid: %.400s", message);
    backend_optimise_further(machine, passes);
}

void backend_optimise_further(LLVMTargetMachineRef machine, const char *passes)
{
    LLVMErrorRef error = LLVMRunPasses(ir.module, passes, machine, LLVMCreatePassBuilderOptions());
    if (error)
        compiler_fail("%s", LLVMGetErrorMessage(error));
    dump_module(".ll");
}

unsigned backend_largest_function(void)
{
    unsigned largest = 0;
    for (ir_ref function = LLVMGetFirstFunction(ir.module); function;
         function = LLVMGetNextFunction(function)) {
        unsigned size = 0;
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (ir_ref value = LLVMGetFirstInstruction(block); value; value = LLVMGetNextInstruction(value))
                size++;
        largest = MAX(largest, size);
    }
    return largest;
}

struct bytes backend_emit(LLVMTargetMachineRef machine, LLVMCodeGenFileType type)
{
    for (ir_ref function = LLVMGetFirstFunction(ir.module); function;
         function = LLVMGetNextFunction(function))
        llvm_bugs_avoid(function);
    char *message;
    LLVMMemoryBufferRef buffer;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, ir.module, type, &message, &buffer))
        compiler_fail("%s", message);
    struct bytes output = {compiler_copy(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)),
                           LLVMGetBufferSize(buffer)};
    if (getenv("CM_JIT_DUMP"))
        dump(type == LLVMObjectFile ? ".o" : ".ptx", output.data, output.size);
    return output;
}
