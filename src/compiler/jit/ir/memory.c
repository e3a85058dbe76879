/* Loads, stores, and where they go. */
#include "compiler/jit/ir/ir.h"
#include "compiler/jit/target/target.h"

#include <string.h>

ir_ref ir_offset(ir_ref pointer, ir_ref bytes)
{
    ir_ref index = ir_resize(bytes, 64, false);
    return LLVMBuildGEP2(ir.builder, LLVMInt8Type(), pointer, &index, 1, "");
}

ir_ref ir_at(ir_ref pointer, uint64_t bytes)
{
    return bytes ? ir_offset(pointer, ir_i64(bytes)) : pointer;
}

ir_ref ir_load(LLVMTypeRef type, ir_ref pointer, unsigned alignment)
{
    ir_ref load = LLVMBuildLoad2(ir.builder, type, pointer, "");
    LLVMSetAlignment(load, alignment);
    return load;
}

ir_ref ir_store(ir_ref value, ir_ref pointer, unsigned alignment)
{
    ir_ref store = LLVMBuildStore(ir.builder, value, pointer);
    LLVMSetAlignment(store, alignment);
    return store;
}

void ir_store_masked(ir_ref vector, ir_ref pointer, ir_ref enabled)
{
    ir_call_overloaded("llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(vector), ir_pointer_type()}, 2,
                       IR_LIST(vector, pointer, ir_i32(1), enabled));
}

void ir_annotate(ir_ref instruction, const char *kind, ir_ref *operands, unsigned count)
{
    LLVMSetMetadata(instruction, LLVMGetMDKindID(kind, strlen(kind)), LLVMMDNode(operands, count));
}

ir_ref ir_load_invariant(LLVMTypeRef type, ir_ref pointer, uint64_t offset)
{
    ir_ref load = LLVMBuildLoad2(ir.builder, type, ir_at(pointer, offset), "");
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        LLVMSetAlignment(load, 4);
    ir_annotate(load, "invariant.load", NULL, 0);
    return load;
}

bool ir_is_invariant_load(ir_ref load)
{
    static const char kind[] = "invariant.load";
    return LLVMGetMetadata(load, LLVMGetMDKindID(kind, strlen(kind))) != NULL;
}

void ir_prefetch(ir_ref pointer, enum prefetch_locality locality)
{
    enum { FOR_READING = 0, DATA = 1 };
    ir_intrinsic("prefetch", pointer, ir_i32(FOR_READING), ir_i32(locality), ir_i32(DATA));
}

ir_ref ir_stack(unsigned bytes)
{
    LLVMBasicBlockRef here = ir_current_block(), entry = LLVMGetEntryBasicBlock(ir.function);
    LLVMPositionBuilder(ir.builder, entry, LLVMGetFirstInstruction(entry));
    ir_ref memory = LLVMBuildAlloca(ir.builder, LLVMArrayType(LLVMInt8Type(), bytes), "");
    LLVMSetAlignment(memory, target->stack_alignment);
    ir_enter(here);
    return memory;
}

ir_ref ir_scratch(void)
{
    if (!ir.scratch)
        ir.scratch = ir_stack(32 * sizeof(wide_int));
    return ir.scratch;
}

ir_ref ir_constant_data(const void *bytes, size_t size)
{
    ir_ref contents = LLVMConstString(bytes, size, true),
           data = LLVMAddGlobal(ir.module, LLVMTypeOf(contents), "data");
    LLVMSetInitializer(data, contents);
    LLVMSetGlobalConstant(data, true);
    LLVMSetLinkage(data, LLVMInternalLinkage);
    LLVMSetAlignment(data, 8);
    return data;
}
