/* The part of ir.h that builds functions, calls, basic blocks, branches and phis. A block is "entered" by
 * moving the builder to its end, so a caller can leave a block without a terminator and come back to it
 * later. */
#include "compiler/jit/ir/ir.h"

#include <string.h>

ir_ref ir_call_overloaded(const char *name, LLVMTypeRef *types, unsigned type_count, ir_ref *arguments,
                          unsigned count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (!id)
        compiler_fail("this LLVM has no %s", name);
    return ir_call(
        LLVMGetIntrinsicDeclaration(ir.module, id, types, LLVMIntrinsicIsOverloaded(id) ? type_count : 0),
        arguments, count);
}

ir_ref ir_call_intrinsic(const char *name, ir_ref *arguments, unsigned count)
{
    LLVMTypeRef type = count ? LLVMTypeOf(arguments[0]) : NULL;
    return ir_call_overloaded(name, &type, 1, arguments, count);
}

ir_ref ir_call(ir_ref function, ir_ref *arguments, unsigned count)
{
    ir_ref call =
        LLVMBuildCall2(ir.builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMAttributeRef ir_attribute(const char *name, uint64_t value)
{
    return LLVMCreateEnumAttribute(ir.context, LLVMGetEnumAttributeKindForName(name, strlen(name)), value);
}

void ir_set_attribute(ir_ref function, int index, const char *name, uint64_t value)
{
    LLVMAddAttributeAtIndex(function, index, ir_attribute(name, value));
}

ir_ref ir_assembly(const char *text, const char *constraints, LLVMTypeRef result, ir_ref *arguments,
                   unsigned count, bool has_effects)
{
    LLVMTypeRef parameters[4];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    ir_ref assembly =
        LLVMGetInlineAsm(type, (char *)text, strlen(text), (char *)constraints, strlen(constraints),
                         has_effects, false, LLVMInlineAsmDialectATT, false);
    ir_ref call = LLVMBuildCall2(ir.builder, type, assembly, arguments, count, "");
    if (!has_effects)
        ir_mark_pure(call);
    return call;
}

void ir_mark_pure(ir_ref call)
{
    static const char *const names[] = {"memory", "nounwind", "willreturn"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, ir_attribute(names[i], 0));
}

void ir_begin_function(const char *name, LLVMTypeRef result, LLVMTypeRef *parameters, unsigned count)
{
    ir.function = LLVMAddFunction(ir.module, name, LLVMFunctionType(result, parameters, count, false));
    ir.scratch = NULL;
    LLVMSetLinkage(ir.function, LLVMInternalLinkage);
    ir_set_attribute(ir.function, LLVMAttributeFunctionIndex, "nounwind", 0);
    ir_enter(ir_new_block());
}

LLVMBasicBlockRef ir_new_block(void)
{
    return LLVMAppendBasicBlockInContext(ir.context, ir.function, "");
}

LLVMBasicBlockRef ir_current_block(void)
{
    return LLVMGetInsertBlock(ir.builder);
}

void ir_enter(LLVMBasicBlockRef block)
{
    LLVMPositionBuilderAtEnd(ir.builder, block);
}

void ir_jump(LLVMBasicBlockRef block)
{
    LLVMBuildBr(ir.builder, block);
}

void ir_branch(ir_ref condition, LLVMBasicBlockRef if_true, LLVMBasicBlockRef if_false)
{
    LLVMBuildCondBr(ir.builder, condition, if_true, if_false);
}

/* The branch weights make LLVM lay out the expected path as the fall-through, and the other out of line. */
void ir_expect(ir_ref condition, LLVMBasicBlockRef otherwise)
{
    uint64_t known;
    if (ir_constant_lane(condition, 0, &known) && known)
        return;
    LLVMBasicBlockRef next = ir_new_block();
    ir_annotate(LLVMBuildCondBr(ir.builder, condition, next, otherwise), "prof",
                IR_LIST(ir_metadata_string("branch_weights"), ir_i32(4000), ir_i32(1)));
    ir_enter(next);
}

ir_ref ir_phi(LLVMTypeRef type)
{
    return LLVMBuildPhi(ir.builder, type, "");
}

void ir_phi_add(ir_ref phi, ir_ref value, LLVMBasicBlockRef from)
{
    LLVMAddIncoming(phi, &value, &from, 1);
}
