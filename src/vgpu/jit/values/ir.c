#include "vgpu/jit/values/ir.h"

#include "vgpu/jit/gpu/nvptx.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ir ir;

void compiler_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    _exit(1);
}

void *compiler_alloc(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), MAX(size, 1));
    if (!memory)
        compiler_fail("out of memory");
    return memory;
}

void *compiler_copy(const void *memory, size_t size)
{
    void *copy = malloc(MAX(size, 1));
    if (!copy)
        compiler_fail("out of memory");
    return memcpy(copy, memory, size);
}

static LLVMTypeRef with_lanes(LLVMTypeRef element, unsigned lanes)
{
    return lanes == 1 ? element : LLVMVectorType(element, lanes);
}

LLVMTypeRef ir_element_type(ir_ref value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

LLVMTypeRef ir_int_type(unsigned bits, unsigned lanes)
{
    return with_lanes(LLVMIntType(bits), lanes);
}

LLVMTypeRef ir_float_type(unsigned bits, unsigned lanes)
{
    return with_lanes(bits == 16 ? LLVMHalfType() : bits == 32 ? LLVMFloatType() : LLVMDoubleType(), lanes);
}

LLVMTypeRef ir_pointer_type(void)
{
    return LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0);
}

unsigned ir_lanes(ir_ref value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

unsigned ir_bits(ir_ref value)
{
    LLVMTypeRef type = ir_element_type(value);
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind: return LLVMGetIntTypeWidth(type);
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind: return 32;
    default: return 64;
    }
}

ir_ref ir_int(unsigned bits, wide_int number)
{
    const uint64_t words[] = {(uint64_t)number, (uint64_t)(number >> 64)};
    return LLVMConstIntOfArbitraryPrecision(LLVMIntType(bits), 2, words);
}

ir_ref ir_int_like(ir_ref model, wide_int number)
{
    return ir_splat(ir_int(ir_bits(model), number), ir_lanes(model));
}

ir_ref ir_float_like(ir_ref model, double number)
{
    return ir_splat(LLVMConstReal(ir_element_type(model), number), ir_lanes(model));
}

ir_ref ir_int_vector(unsigned bits, const uint64_t *numbers, unsigned lanes)
{
    ir_ref elements[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        elements[i] = ir_int(bits, numbers[i]);
    return lanes == 1 ? elements[0] : LLVMConstVector(elements, lanes);
}

bool ir_constant_lane(ir_ref value, unsigned lane, uint64_t *bits)
{
    if (!LLVMIsConstant(value))
        return false;
    ir_ref element = ir_lanes(value) == 1 ? value : LLVMGetAggregateElement(value, lane);
    if (element && LLVMIsAConstantFP(element))
        element = LLVMConstBitCast(element, LLVMIntType(ir_bits(element)));
    if (!element || !LLVMIsAConstantInt(element) || ir_bits(element) > 64)
        return false;
    *bits = LLVMConstIntGetZExtValue(element);
    return true;
}

ir_ref ir_with(LLVMOpcode opcode, ir_ref value, wide_int number)
{
    if (!number && opcode != LLVMAnd && opcode != LLVMMul)
        return value;
    return ir_binary(opcode, value, ir_int_like(value, number));
}

ir_ref ir_test(LLVMIntPredicate predicate, ir_ref value, wide_int number)
{
    return LLVMBuildICmp(ir.builder, predicate, value, ir_int_like(value, number), "");
}

static unsigned trailing_zeros(ir_ref number, unsigned depth)
{
    uint64_t bits, all = 1 << 16;
    for (unsigned lane = 0; lane < ir_lanes(number) && LLVMIsConstant(number); lane++)
        all |= ir_constant_lane(number, lane, &bits) ? bits : 1;
    if (!LLVMIsAInstruction(number) || !depth)
        return LLVMIsConstant(number) ? __builtin_ctzll(all) : 0;
    if (ir_is_splat(number) && LLVMIsAInsertElementInst(LLVMGetOperand(number, 0)))
        return trailing_zeros(LLVMGetOperand(LLVMGetOperand(number, 0), 1), depth);
    if (LLVMIsAZExtInst(number) || LLVMIsASExtInst(number) || LLVMIsATruncInst(number))
        return trailing_zeros(LLVMGetOperand(number, 0), depth);
    if (!LLVMIsABinaryOperator(number))
        return 0;
    unsigned a = trailing_zeros(LLVMGetOperand(number, 0), depth - 1),
             b = trailing_zeros(LLVMGetOperand(number, 1), depth - 1);
    switch (LLVMGetInstructionOpcode(number)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr: return MIN(a, b);
    case LLVMAnd: return MAX(a, b);
    case LLVMMul: return MIN(a + b, 16);
    default: return 0;
    }
}

unsigned ir_known_alignment(ir_ref number)
{
    return 1u << trailing_zeros(number, 6);
}

ir_ref ir_resize(ir_ref value, unsigned bits, bool is_signed)
{
    return LLVMBuildIntCast2(ir.builder, value, ir_int_type(bits, ir_lanes(value)), is_signed, "");
}

/* A negative index leaves its lane undefined. */
static ir_ref shuffle(ir_ref a, ir_ref b, const int *indexes, unsigned count)
{
    ir_ref mask[IR_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        mask[i] =
            indexes[i] < 0 ? LLVMGetUndef(LLVMInt32Type()) : LLVMConstInt(LLVMInt32Type(), indexes[i], false);
    return LLVMBuildShuffleVector(ir.builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(mask, count), "");
}

/* Adds undefined lanes. */
static ir_ref pad(ir_ref value, unsigned lanes)
{
    unsigned given = ir_lanes(value);
    if (given == lanes)
        return value;
    if (given == 1)
        return LLVMBuildInsertElement(ir.builder, LLVMGetPoison(with_lanes(LLVMTypeOf(value), lanes)), value,
                                      ir_i32(0), "");
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        indexes[i] = i < given ? (int)i : -1;
    return shuffle(value, NULL, indexes, lanes);
}

ir_ref ir_splat(ir_ref value, unsigned lanes)
{
    if (lanes == 1 || ir_lanes(value) > 1)
        return value;
    ir_ref first = pad(value, lanes);
    return LLVMBuildShuffleVector(ir.builder, first, LLVMGetPoison(LLVMTypeOf(first)),
                                  LLVMConstNull(ir_int_type(32, lanes)), "");
}

bool ir_is_splat(ir_ref value)
{
    if (!LLVMIsAShuffleVectorInst(value))
        return false;
    for (unsigned i = 0; i < LLVMGetNumMaskElements(value); i++)
        if (LLVMGetMaskValue(value, i))
            return false;
    return true;
}

ir_ref ir_vector(const ir_ref *scalars, unsigned lanes)
{
    ir_ref vector = pad(scalars[0], lanes);
    for (unsigned i = 1; i < lanes; i++)
        vector = LLVMBuildInsertElement(ir.builder, vector, scalars[i], ir_i32(i), "");
    return vector;
}

ir_ref ir_lane(ir_ref value, unsigned lane)
{
    return ir_lanes(value) == 1 ? value : LLVMBuildExtractElement(ir.builder, value, ir_i32(lane), "");
}

ir_ref ir_slice(ir_ref value, unsigned first, unsigned lanes)
{
    ir_ref sources[IR_MAX_LANES];
    uint8_t from[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++) {
        sources[i] = value;
        from[i] = (uint8_t)(first + i);
    }
    return ir_pick(sources, from, lanes);
}

static ir_ref concatenate(ir_ref a, ir_ref b)
{
    unsigned a_lanes = ir_lanes(a), b_lanes = ir_lanes(b), common = MAX(MAX(a_lanes, b_lanes), 2);
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < a_lanes + b_lanes; i++)
        indexes[i] = (int)(i < a_lanes ? i : common + i - a_lanes);
    return shuffle(pad(a, common), pad(b, common), indexes, a_lanes + b_lanes);
}

ir_ref ir_pick(const ir_ref *sources, const uint8_t *lanes, unsigned count)
{
    if (count <= 1)
        return ir_lane(sources[0], lanes[0]);
    ir_ref a = sources[0], b = NULL;
    bool in_place = ir_lanes(a) == count;
    for (unsigned i = 0; i < count; i++) {
        if (sources[i] != a && b && sources[i] != b) {
            unsigned half = count / 2;
            ir_ref low = ir_pick(sources, lanes, half);
            return concatenate(low, ir_pick(sources + half, lanes + half, count - half));
        }
        if (sources[i] != a)
            b = sources[i];
        in_place &= sources[i] == a && lanes[i] == i;
    }
    if (in_place)
        return a;

    unsigned common = MAX(MAX(ir_lanes(a), b ? ir_lanes(b) : 1), 2);
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        indexes[i] = (int)(lanes[i] + (sources[i] == a ? 0 : common));
    ir_ref padded = pad(a, common);
    return shuffle(padded, b ? pad(b, common) : NULL, indexes, count);
}

ir_ref ir_pack_bits(ir_ref truths)
{
    unsigned lanes = ir_lanes(truths), known = 0;
    uint64_t packed = 0;
    for (uint64_t bit; known < lanes && ir_constant_lane(truths, known, &bit); known++)
        packed |= bit << known;
    if (ir.for_gpu && lanes > 1 && (known < lanes || (packed && packed != low_bits(lanes))))
        return gpu_marker(GPU_PACK, LLVMInt32Type(), truths);
    return known == lanes ? ir_i32(packed) : ir_resize(ir_bitcast(truths, LLVMIntType(lanes)), 32, false);
}

ir_ref ir_unpack_bits(ir_ref dword, unsigned lanes)
{
    uint64_t packed, bits[32] = {0};
    bool is_known = ir_constant_lane(dword, 0, &packed);
    if (!is_known && lanes > 1 && ir.for_gpu)
        return gpu_marker(GPU_UNPACK, ir_int_type(1, lanes), dword);
    if (!is_known && (lanes == 1 || ir.has_mask_registers))
        return ir_bitcast(ir_resize(dword, lanes, false), ir_int_type(1, lanes));
    for (unsigned i = 0; i < lanes; i++)
        bits[i] = is_known ? packed >> i & 1 : 1u << i;
    if (is_known)
        return ir_int_vector(1, bits, lanes);
    /* LLVM would make a cast's lanes one by one. */
    return ir_test(LLVMIntNE, ir_and(ir_splat(dword, lanes), ir_int_vector(32, bits, lanes)), 0);
}

ir_ref ir_any(ir_ref truths)
{
    return ir_lanes(truths) == 1 ? truths : ir_test(LLVMIntNE, ir_pack_bits(truths), 0);
}

static ir_ref call_overloaded(const char *name, LLVMTypeRef *types, unsigned type_count, ir_ref *arguments,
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
    return call_overloaded(name, &type, 1, arguments, count);
}

ir_ref ir_call(ir_ref function, ir_ref *arguments, unsigned count)
{
    ir_ref call =
        LLVMBuildCall2(ir.builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

static LLVMAttributeRef attribute(const char *name, uint64_t value)
{
    return LLVMCreateEnumAttribute(LLVMGetGlobalContext(),
                                   LLVMGetEnumAttributeKindForName(name, strlen(name)), value);
}

void ir_set_attribute(ir_ref function, int index, const char *name, uint64_t value)
{
    LLVMAddAttributeAtIndex(function, index, attribute(name, value));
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
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(names[i], 0));
}

void ir_begin_function(const char *name, LLVMTypeRef result, LLVMTypeRef *parameters, unsigned count)
{
    ir.function = LLVMAddFunction(ir.module, name, LLVMFunctionType(result, parameters, count, false));
    ir.scratch = NULL;
    LLVMSetLinkage(ir.function, LLVMInternalLinkage);
    ir_set_attribute(ir.function, LLVMAttributeFunctionIndex, "nounwind", 0);
    ir_enter(ir_new_block());
}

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

static void annotate(ir_ref instruction, const char *kind, ir_ref *operands, unsigned count)
{
    LLVMSetMetadata(instruction, LLVMGetMDKindID(kind, strlen(kind)), LLVMMDNode(operands, count));
}

ir_ref ir_load_fixed(LLVMTypeRef type, ir_ref pointer, uint64_t offset)
{
    ir_ref load = LLVMBuildLoad2(ir.builder, type, ir_at(pointer, offset), "");
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        LLVMSetAlignment(load, 4);
    annotate(load, "invariant.load", NULL, 0);
    return load;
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
    ir_ref loaded = call_overloaded("llvm.masked.gather", types, 2, arguments, 4);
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
    ir_ref elements[IR_MAX_LANES];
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
    call_overloaded("llvm.masked.scatter",
                    (LLVMTypeRef[]){LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[1])}, 2, arguments, 4);
}

void ir_prefetch(ir_ref pointer)
{
    enum { FOR_READING = 0, INTO_ALL_LEVELS = 3, DATA = 1 };
    ir_intrinsic("prefetch", pointer, ir_i32(FOR_READING), ir_i32(INTO_ALL_LEVELS), ir_i32(DATA));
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

LLVMBasicBlockRef ir_new_block(void)
{
    return LLVMAppendBasicBlock(ir.function, "");
}

LLVMBasicBlockRef ir_here(void)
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

void ir_expect(ir_ref condition, LLVMBasicBlockRef otherwise)
{
    uint64_t known;
    if (ir_constant_lane(condition, 0, &known) && known)
        return;
    LLVMBasicBlockRef next = ir_new_block();
    annotate(LLVMBuildCondBr(ir.builder, condition, next, otherwise), "prof",
             IR_LIST(LLVMMDString("branch_weights", 14), ir_i32(4000), ir_i32(1)));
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
