/* The target-independent part of floating.h: decodes cr0 (its bits are in vgpu/eu/registers.h), maps
 * operations to LLVM's, and builds the conversions for which LLVM's own differ from the EU's in range,
 * NaNs or denormals. */
#include "compiler/jit/values/floating.h"

#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/eu/registers.h"

#include <math.h>
#include <string.h>

enum { CANONICAL_NAN_HALF = 0x7E00 };

/* The width of the fraction field in IEEE 754's format of `bits` bits. */
static unsigned fraction_bits(unsigned bits)
{
    return bits == 16 ? 10 : bits == 32 ? 23 : 52;
}

value_ref float_flushes(struct float_mode mode)
{
    unsigned keep = mode.bits == 16   ? EU_CR0_KEEP_HF_DENORMALS
                    : mode.bits == 32 ? EU_CR0_KEEP_F_DENORMALS
                                      : EU_CR0_KEEP_DF_DENORMALS;
    return int_compare(LLVMIntEQ, int_and(mode.cr0, value_constant(keep), 32), value_constant(0));
}

value_ref float_rounding(struct float_mode mode, enum float_opcode operation)
{
    if (float_is_exact(operation))
        return value_constant(EU_ROUND_NEAREST_EVEN);
    enum { ROUNDING_FIELD_MASK = 3 };
    value_ref shifted = int_shift_right(mode.cr0, value_constant(EU_CR0_ROUNDING_SHIFT));
    return int_and(shifted, value_constant(ROUNDING_FIELD_MASK), 32);
}

static const char *const intrinsics[] = {
    [FLOAT_FMA] = "llvm.fma",   [FLOAT_SQRT] = "llvm.sqrt",    [FLOAT_FLOOR] = "llvm.floor",
    [FLOAT_CEIL] = "llvm.ceil", [FLOAT_NEAREST] = "llvm.rint", [FLOAT_TRUNCATE] = "llvm.trunc",
};

bool float_is_whole(ir_ref number)
{
    if (!LLVMIsACallInst(number))
        return false;
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(number), &(size_t){0});
    for (unsigned rounding = FLOAT_FLOOR; rounding <= FLOAT_TRUNCATE; rounding++)
        if (!strncmp(name, intrinsics[rounding], strlen(intrinsics[rounding])))
            return true;
    return false;
}

ir_ref float_emit(enum float_opcode operation, unsigned bits, LLVMRealPredicate predicate, ir_ref *operands,
                  unsigned count)
{
    ir_ref a = operands[0];
    unsigned lanes = ir_lanes(a);
    switch (operation) {
    case FLOAT_ADD: return ir_binary(LLVMFAdd, a, operands[1]);
    case FLOAT_MUL: return ir_binary(LLVMFMul, a, operands[1]);
    case FLOAT_DIV: return ir_binary(LLVMFDiv, a, operands[1]);
    case FLOAT_TO_SINGLE: return ir_cast(LLVMFPTrunc, a, ir_float_type(32, lanes));
    case FLOAT_TO_HALF:
        return ir_bitcast(ir_cast(LLVMFPTrunc, a, ir_float_type(16, lanes)), ir_int_type(16, lanes));
    case FLOAT_TO_DOUBLE: return ir_cast(LLVMFPExt, a, ir_float_type(64, lanes));
    case FLOAT_FROM_SIGNED: return ir_cast(LLVMSIToFP, a, ir_float_type(bits, lanes));
    case FLOAT_FROM_UNSIGNED: return ir_cast(LLVMUIToFP, a, ir_float_type(bits, lanes));
    case FLOAT_COMPARE: return ir_resize(LLVMBuildFCmp(ir.builder, predicate, a, operands[1], ""), 8, false);
    default: return ir_call_intrinsic(intrinsics[operation], operands, count);
    }
}

unsigned float_request_lanes(const struct float_request *request)
{
    unsigned lanes = 1;
    for (unsigned i = 0; i < request->count; i++)
        lanes = MAX(lanes, ir_lanes(request->operands[i]));
    return lanes;
}

ir_ref float_apply(struct float_mode mode, enum float_opcode operation, ir_ref *operands, unsigned count)
{
    return target->float_operation(&(struct float_request){.mode = mode,
                                                           .operation = operation,
                                                           .predicate = LLVMRealPredicateFalse,
                                                           .operands = operands,
                                                           .count = count});
}

ir_ref float_compare(struct float_mode mode, LLVMRealPredicate predicate, ir_ref a, ir_ref b)
{
    ir_ref operands[] = {a, b};
    struct float_request request = {.mode = mode,
                                    .operation = FLOAT_COMPARE,
                                    .predicate = predicate,
                                    .operands = operands,
                                    .count = ARRAY_SIZE(operands)};
    return ir_resize(target->float_operation(&request), 1, false);
}

ir_ref float_select(ir_ref boolean, ir_ref a, ir_ref b)
{
    unsigned lanes = MAX(ir_lanes(boolean), MAX(ir_lanes(a), ir_lanes(b)));
    ir_ref if_true = ir_splat(a, lanes);
    return ir_select(boolean, if_true, ir_splat(b, lanes));
}

ir_ref float_constant(struct float_mode mode, double number)
{
    return LLVMConstReal(ir_float_type(mode.bits, 1), number);
}

ir_ref float_flush(struct float_mode mode, ir_ref number)
{
    value_ref flush = float_flushes(mode);
    if (value_is(flush, 0))
        return number;
    wide_int sign_mask = (wide_int)1 << (mode.bits - 1);
    wide_int exponent_mask = sign_mask - ((wide_int)1 << fraction_bits(mode.bits));
    ir_ref bits = ir_bitcast(number, ir_int_type(mode.bits, ir_lanes(number)));
    ir_ref exponent = ir_binary_imm(LLVMAnd, bits, exponent_mask);
    value_ref is_denormal_or_zero = bool_from(ir_compare_imm(LLVMIntEQ, exponent, 0));
    ir_ref signed_zero = ir_binary_imm(LLVMAnd, bits, sign_mask);
    ir_ref is_flushed = value_ir(bool_and(flush, is_denormal_or_zero), 1, 1);
    return ir_bitcast(ir_select(is_flushed, signed_zero, bits), LLVMTypeOf(number));
}

/* Converts on a target that can convert at most 64 bits. The integer is shifted right until it fits, and
 * the shift is added to the result's exponent. If any bit that was shifted out is set, so is the lowest
 * one that is kept. This sticky bit makes the number round as the whole one would. */
static ir_ref from_128_bits(struct float_mode mode, ir_ref integer, bool is_signed)
{
    ir_ref magnitude = is_signed ? ir_xor(integer, ir_binary_imm(LLVMAShr, integer, 127)) : integer;
    ir_ref excess = ir_resize(ir_binary_imm(LLVMLShr, magnitude, is_signed ? 63 : 64), 64, false);
    ir_ref shift = ir_sub(ir_int_like(excess, 64), ir_intrinsic("ctlz", excess, ir_int(1, 0)));
    ir_ref wide_shift = ir_resize(shift, 128, false);
    ir_ref kept = ir_binary(is_signed ? LLVMAShr : LLVMLShr, integer, wide_shift);
    ir_ref is_inexact = ir_compare(NE, ir_binary(LLVMShl, kept, wide_shift), integer);
    ir_ref sticky = ir_resize(is_inexact, 64, false);
    ir_ref narrowed = ir_binary(LLVMOr, ir_resize(kept, 64, false), sticky);
    ir_ref rounded = float_compute(mode, is_signed ? FLOAT_FROM_SIGNED : FLOAT_FROM_UNSIGNED, narrowed);
    ir_ref exponent = ir_binary_imm(LLVMShl, ir_resize(shift, mode.bits, false), fraction_bits(mode.bits));
    return ir_bitcast(ir_add(ir_bitcast(rounded, LLVMTypeOf(exponent)), exponent), LLVMTypeOf(rounded));
}

ir_ref float_from_integer(struct float_mode mode, value_ref integer)
{
    unsigned bits = MAX(range_bits(integer->range), 32);
    bool is_signed = range_within(integer->range, range_of_type(bits, true));
    ir_ref ref = value_ir(integer, bits, 1);
    /* An exact conversion needs no mode. A single holds a sign and 24 bits, and a double any dword. */
    unsigned exact_bits = mode.bits == 32 ? 25 : 32;
    if (range_within(integer->range, range_of_type(exact_bits, true)))
        return ir_cast(LLVMSIToFP, ref, ir_float_type(mode.bits, integer->lanes));
    if (bits > target->widest_conversion_bits)
        return from_128_bits(mode, ref, is_signed);
    return float_compute(mode, is_signed ? FLOAT_FROM_SIGNED : FLOAT_FROM_UNSIGNED, ref);
}

/* LLVM's conversions give poison for a number out of range, so this clamps. The lower clamp also replaces
 * a NaN, which for an unsigned type already gives 0. Denormals truncate to 0 whether they are flushed or
 * not, so nothing here depends on the mode. */
value_ref float_to_integer(ir_ref number, enum nan_bits nan, unsigned bits, bool is_signed)
{
    struct range range = range_of_type(bits, is_signed);
    if (target->saturate_to_integer && ir_bits(number) == 32 && bits <= 32 && !LLVMIsConstant(number))
        return value_new(target->saturate_to_integer(number, bits, is_signed), range);
    LLVMTypeRef type = ir_int_type(MAX(bits, 32), ir_lanes(number));
    ir_ref low = ir_float_like(number, (double)range.low), result;
    ir_ref raised = ir_select(ir_float_compare(OGT, number, low), number, low);
    if (bits < 32) {
        ir_ref high = ir_float_like(number, (double)range.high);
        result = ir_cast(LLVMFPToSI, ir_select(ir_float_compare(OLT, raised, high), raised, high), type);
    } else {
        /* A float may not hold the type's largest number, but it does hold the power of two after it. */
        ir_ref too_large = ir_float_compare(OGE, number, ir_float_like(number, (double)(range.high + 1)));
        result = ir_cast(is_signed ? LLVMFPToSI : LLVMFPToUI, raised, type);
        result = ir_select(too_large, ir_int_like(result, range.high), result);
    }
    if (is_signed && nan != NAN_NEVER)
        result = ir_select(ir_float_compare(ORD, number, number), result, ir_int_like(result, 0));
    return value_new(result, range);
}

ir_ref float_from_half(value_ref cr0, value_ref bits)
{
    ir_ref flushed = float_flush((struct float_mode){cr0, 16}, value_ir(bits, 16, 1));
    return ir_cast(LLVMFPExt, ir_bitcast(flushed, ir_float_type(16, bits->lanes)),
                   ir_float_type(32, bits->lanes));
}

value_ref float_to_half(value_ref cr0, ir_ref single)
{
    ir_ref bits = float_compute(((struct float_mode){cr0, 32}), FLOAT_TO_HALF, single);
    bits = ir_select(ir_float_compare(UNO, single, single), ir_int_like(bits, CANONICAL_NAN_HALF), bits);
    return value_from_bits(float_flush((struct float_mode){cr0, 16}, bits), false);
}
