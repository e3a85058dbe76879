/* The part of ir.h that addresses and accesses memory: loads and stores, stack slots and constant data.
 * Pointers are opaque, and all address arithmetic is in bytes. */
#include "compiler/jit/ir/ir.h"
#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/target.h"

ir_ref ir_offset(ir_ref pointer, ir_ref bytes)
{
    ir_ref index = ir_resize(bytes, 64, false);
    return LLVMBuildGEP2(ir.builder, ir_i8_type(), pointer, &index, 1, "");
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
    llvm_masked_store(vector, pointer, 1, enabled);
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
    return ir_is_annotated(load, "invariant.load");
}

void ir_prefetch(ir_ref pointer, enum prefetch_locality locality)
{
    enum { FOR_READING = 0, DATA = 1 };
    ir_intrinsic("prefetch", pointer, ir_i32(FOR_READING), ir_i32(locality), ir_i32(DATA));
}

/* The alloca goes into the entry block. Only there is it a fixed part of the frame, which LLVM can promote
 * to registers; in a loop it would grow the stack on every iteration. */
ir_ref ir_stack(unsigned bytes)
{
    LLVMBasicBlockRef here = ir_current_block(), entry = LLVMGetEntryBasicBlock(ir.function);
    LLVMPositionBuilder(ir.builder, entry, LLVMGetFirstInstruction(entry));
    ir_ref memory = LLVMBuildAlloca(ir.builder, LLVMArrayType(ir_i8_type(), bytes), "");
    LLVMSetAlignment(memory, target->stack_alignment);
    ir_enter(here);
    return memory;
}

ir_ref ir_scratch(void)
{
    enum { LARGEST_VALUE_BYTES = 32 * sizeof(wide_int) }; /* SIMD32 of 128-bit intermediates */
    if (!ir.scratch)
        ir.scratch = ir_stack(LARGEST_VALUE_BYTES);
    return ir.scratch;
}

ir_ref ir_constant_data(const void *bytes, size_t size)
{
    ir_ref contents = LLVMConstStringInContext(ir.context, bytes, size, true),
           data = LLVMAddGlobal(ir.module, LLVMTypeOf(contents), "data");
    LLVMSetInitializer(data, contents);
    LLVMSetGlobalConstant(data, true);
    LLVMSetLinkage(data, LLVMInternalLinkage);
    LLVMSetAlignment(data, 8);
    return data;
}
