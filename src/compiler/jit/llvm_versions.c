/* The functions of llvm_versions.h. Each `#if` names the first version of LLVM that needs the new form. */
#include "compiler/jit/llvm_versions.h"

#include <stdio.h>

#if LLVM_VERSION_MAJOR >= 22
/* The masked intrinsics take their alignment as an attribute of the pointer. Before, it was an argument. */
static void align_argument(ir_ref call, unsigned index, unsigned alignment)
{
    unsigned attribute_index = index + 1; /* 0 is the result */
    LLVMAddCallSiteAttribute(call, attribute_index, ir_attribute("align", alignment));
}
#endif

ir_ref llvm_masked_gather(LLVMTypeRef result, ir_ref pointers, unsigned alignment, ir_ref enabled)
{
    static const char name[] = "llvm.masked.gather";
    LLVMTypeRef types[] = {result, LLVMTypeOf(pointers)};
    ir_ref zeros = LLVMConstNull(result);
#if LLVM_VERSION_MAJOR >= 22
    ir_ref call = ir_call_overloaded(name, types, 2, IR_LIST(pointers, enabled, zeros));
    align_argument(call, 0, alignment);
    return call;
#else
    return ir_call_overloaded(name, types, 2, IR_LIST(pointers, ir_i32(alignment), enabled, zeros));
#endif
}

void llvm_masked_store(ir_ref values, ir_ref pointers, unsigned alignment, ir_ref enabled)
{
    LLVMTypeRef types[] = {LLVMTypeOf(values), LLVMTypeOf(pointers)};
    const char *name = types[1] == ir_pointer_type() ? "llvm.masked.store" : "llvm.masked.scatter";
#if LLVM_VERSION_MAJOR >= 22
    align_argument(ir_call_overloaded(name, types, 2, IR_LIST(values, pointers, enabled)), 1, alignment);
#else
    ir_call_overloaded(name, types, 2, IR_LIST(values, pointers, ir_i32(alignment), enabled));
#endif
}

/* LLVM 23 silently ignores the old string attribute. */
void llvm_assume_flushed_denormals(ir_ref function)
{
#if LLVM_VERSION_MAJOR >= 23
    const LLVMDenormalModeKind flush = LLVMDenormalModeKindPreserveSign;
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateDenormalFPEnvAttribute(ir.context, flush, flush, flush, flush));
#else
    LLVMAddTargetDependentFunctionAttr(function, "denormal-fp-math", "preserve-sign,preserve-sign");
#endif
}

static void annotate_kernel(ir_ref kernel, const char *attribute, const char *annotation, unsigned number)
{
#if LLVM_VERSION_MAJOR >= 21
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    LLVMAddTargetDependentFunctionAttr(kernel, attribute, text);
#else
    LLVMAddNamedMetadataOperand(
        ir.module, "nvvm.annotations",
        ir_metadata_node(IR_LIST(kernel, ir_metadata_string(annotation), ir_i32(number))));
#endif
}

void llvm_limit_block_threads(ir_ref kernel, unsigned threads)
{
    annotate_kernel(kernel, "nvvm.maxntid", "maxntidx", threads);
}

void llvm_ask_for_resident_blocks(ir_ref kernel, unsigned blocks)
{
    annotate_kernel(kernel, "nvvm.minctasm", "minctasm", blocks);
}

/* Before LLVM 22 an atomic becomes PTX's plain `atom`, whose scope is the GPU. From 22 on some become
 * `atom.sys` unless they are given a scope. */
void llvm_scope_atomics_to_gpu(void)
{
#if LLVM_VERSION_MAJOR >= 22
    static const char name[] = "device";
    unsigned scope = LLVMGetSyncScopeID(ir.context, name, sizeof name - 1);
    for (ir_ref function = LLVMGetFirstFunction(ir.module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (ir_ref next = LLVMGetFirstInstruction(block); next; next = LLVMGetNextInstruction(next))
                if (LLVMIsAAtomicRMWInst(next) || LLVMIsAAtomicCmpXchgInst(next))
                    LLVMSetAtomicSyncScopeID(next, scope);
#endif
}
