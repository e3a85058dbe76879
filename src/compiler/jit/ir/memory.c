/* Loads, stores, and where they go. */
#include "compiler/jit/ir/ir.h"
#include "compiler/jit/target/nvptx/nvptx.h"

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

ir_ref ir_load_fixed(LLVMTypeRef type, ir_ref pointer, uint64_t offset)
{
    ir_ref load = LLVMBuildLoad2(ir.builder, type, ir_at(pointer, offset), "");
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        LLVMSetAlignment(load, 4);
    ir_annotate(load, "invariant.load", NULL, 0);
    return load;
}

bool ir_is_fixed_load(ir_ref load)
{
    static const char kind[] = "invariant.load";
    return LLVMGetMetadata(load, LLVMGetMDKindID(kind, strlen(kind))) != NULL;
}

/* The masked intrinsics take only vectors, if need be of one lane. */
static ir_ref as_vector(ir_ref value)
{
    if (ir_lanes(value) > 1)
        return value;
    return LLVMBuildInsertElement(ir.builder, LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), 1)), value,
                                  ir_i32(0), "");
}

static ir_ref enabled_vector(ir_ref enabled, unsigned lanes)
{
    return as_vector(ir_splat(enabled ? enabled : ir_int(1, 1), lanes));
}

ir_ref ir_gather(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    unsigned lanes = ir_lanes(pointers);
    if (ir.for_gpu)
        return gpu_load(bits, pointers, enabled, alignment);
    if (lanes == 1 && !enabled)
        return ir_load(LLVMIntType(bits), pointers, alignment);
    pointers = as_vector(pointers);
    LLVMTypeRef types[] = {LLVMVectorType(LLVMIntType(bits), lanes), LLVMTypeOf(pointers)};
    ir_ref arguments[] = {pointers, ir_i32(alignment), enabled_vector(enabled, lanes),
                          LLVMConstNull(types[0])};
    ir_ref loaded = ir_call_overloaded("llvm.masked.gather", types, 2, arguments, 4);
    return ir_bitcast(loaded, ir_int_type(bits, lanes));
}

void ir_spill(ir_ref vector)
{
    LLVMSetVolatile(ir_store(vector, ir_scratch(), 32), true);
}

ir_ref ir_spilled_lane(ir_ref vector, unsigned lane)
{
    unsigned bytes = ir_bits(vector) / 8;
    ir_ref element = ir_load(ir_element_type(vector), ir_at(ir_scratch(), (uint64_t)lane * bytes), bytes);
    LLVMSetVolatile(element, true);
    return element;
}

ir_ref ir_gather_from(unsigned bits, ir_ref start, ir_ref distances)
{
    unsigned lanes = ir_lanes(distances);
    if (lanes == 1 || ir.for_gpu)
        return ir_gather(bits, ir_offset(start, distances), NULL, 1);
    ir_ref elements[IR_MAX_LANES] = {NULL};
    ir_spill(distances);
    for (unsigned lane = 0; lane < lanes; lane++)
        elements[lane] = ir_load(LLVMIntType(bits), ir_offset(start, ir_spilled_lane(distances, lane)), 1);
    return ir_vector(elements, lanes);
}

void ir_scatter(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    unsigned lanes = ir_lanes(pointers);
    if (ir.for_gpu) {
        gpu_store(values, pointers, enabled, alignment);
        return;
    }
    if (lanes == 1 && !enabled) {
        ir_store(values, pointers, alignment);
        return;
    }
    ir_ref arguments[] = {as_vector(ir_splat(values, lanes)), as_vector(pointers), ir_i32(alignment),
                          enabled_vector(enabled, lanes)};
    ir_call_overloaded("llvm.masked.scatter",
                       (LLVMTypeRef[]){LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[1])}, 2, arguments, 4);
}

void ir_prefetch(ir_ref pointer, enum prefetch_urgency urgency)
{
    enum { FOR_READING = 0, DATA = 1 };
    ir_intrinsic("prefetch", pointer, ir_i32(FOR_READING), ir_i32(urgency), ir_i32(DATA));
}

void ir_fence(void)
{
    if (ir.for_gpu)
        ir_call_intrinsic("llvm.nvvm.membar.gl", NULL, 0);
    else
        LLVMBuildFence(ir.builder, LLVMAtomicOrderingAcquireRelease, false, "");
}

ir_ref ir_stack(unsigned bytes)
{
    LLVMBasicBlockRef here = ir_here(), entry = LLVMGetEntryBasicBlock(ir.function);
    LLVMPositionBuilder(ir.builder, entry, LLVMGetFirstInstruction(entry));
    ir_ref memory = LLVMBuildAlloca(ir.builder, LLVMArrayType(LLVMInt8Type(), bytes), "");
    LLVMSetAlignment(memory, ir.for_gpu ? 16 : 64);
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
