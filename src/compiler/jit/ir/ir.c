/* The basics of ir.h: failure and allocation, types, constants, operations with an immediate, and a small
 * known-bits analysis that finds the alignment of an address. */
#include "compiler/jit/ir/ir.h"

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

LLVMTypeRef ir_vector_type(LLVMTypeRef element, unsigned lanes)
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
    return ir_vector_type(LLVMIntTypeInContext(ir.context, bits), lanes);
}

LLVMTypeRef ir_float_type(unsigned bits, unsigned lanes)
{
    return ir_vector_type(bits == 16   ? LLVMHalfTypeInContext(ir.context)
                          : bits == 32 ? LLVMFloatTypeInContext(ir.context)
                                       : LLVMDoubleTypeInContext(ir.context),
                          lanes);
}

LLVMTypeRef ir_pointer_type(void)
{
    return LLVMPointerTypeInContext(ir.context, 0);
}

bool ir_is_vector(ir_ref value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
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
    return LLVMConstIntOfArbitraryPrecision(ir_int_type(bits, 1), 2, words);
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
        element = LLVMConstBitCast(element, ir_int_type(ir_bits(element), 1));
    if (!element || !LLVMIsAConstantInt(element) || ir_bits(element) > 64)
        return false;
    *bits = LLVMConstIntGetZExtValue(element);
    return true;
}

ir_ref ir_binary_imm(LLVMOpcode opcode, ir_ref value, wide_int number)
{
    if (!number && opcode != LLVMAnd && opcode != LLVMMul)
        return value;
    return ir_binary(opcode, value, ir_int_like(value, number));
}

ir_ref ir_compare_imm(LLVMIntPredicate predicate, ir_ref value, wide_int number)
{
    return LLVMBuildICmp(ir.builder, predicate, value, ir_int_like(value, number), "");
}

/* The analysis below reports alignments up to 2^16, and looks through this many levels of arithmetic. */
enum { MAX_TRAILING_ZEROS = 16, MAX_ALIGNMENT_DEPTH = 6 };

static unsigned constant_trailing_zeros(ir_ref constant)
{
    uint64_t set_in_any_lane = 1 << MAX_TRAILING_ZEROS;
    for (unsigned lane = 0; lane < ir_lanes(constant); lane++) {
        uint64_t bits;
        set_in_any_lane |= ir_constant_lane(constant, lane, &bits) ? bits : 1;
    }
    return __builtin_ctzll(set_in_any_lane);
}

/* How many low bits are known to be zero in every lane. LLVM's C API does not expose its own analysis. */
static unsigned trailing_zeros(ir_ref number, unsigned depth)
{
    if (LLVMIsConstant(number))
        return constant_trailing_zeros(number);
    if (!LLVMIsAInstruction(number) || !depth)
        return 0;
    if (ir_is_splat(number) && LLVMIsAInsertElementInst(LLVMGetOperand(number, 0))) {
        ir_ref scalar = LLVMGetOperand(LLVMGetOperand(number, 0), 1);
        return trailing_zeros(scalar, depth);
    }
    if (LLVMIsAZExtInst(number) || LLVMIsASExtInst(number) || LLVMIsATruncInst(number))
        return trailing_zeros(LLVMGetOperand(number, 0), depth);
    if (!LLVMIsABinaryOperator(number))
        return 0;
    unsigned a = trailing_zeros(LLVMGetOperand(number, 0), depth - 1);
    unsigned b = trailing_zeros(LLVMGetOperand(number, 1), depth - 1);
    switch (LLVMGetInstructionOpcode(number)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr: return MIN(a, b);
    case LLVMAnd: return MAX(a, b);
    case LLVMMul: return MIN(a + b, MAX_TRAILING_ZEROS);
    default: return 0; /* shifts left by a constant are emitted as products: see int_shift_left() */
    }
}

unsigned ir_known_alignment(ir_ref number)
{
    return 1u << trailing_zeros(number, MAX_ALIGNMENT_DEPTH);
}

ir_ref ir_resize(ir_ref value, unsigned bits, bool is_signed)
{
    return LLVMBuildIntCast2(ir.builder, value, ir_int_type(bits, ir_lanes(value)), is_signed, "");
}
