/* Steers round the faults that Intel's back end (IGC 1.0.12504) has with shifts. */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>

/* If only the low bits of such a shift are used, the back end shifts fewer (reverseProcessInst() in
 * GenXReduceIntSize.cpp), and then the distance counts modulo 32. */
static bool is_long_left_shift(LLVMValueRef value)
{
    return opcode_of(value) == LLVMShl && element_type(LLVMTypeOf(value)) == LLVMInt64Type() &&
           !LLVMIsConstant(LLVMGetOperand(value, 1));
}

static LLVMValueRef without_masks_and_casts(LLVMValueRef value)
{
    for (;;) {
        LLVMOpcode opcode = opcode_of(value);
        if (opcode != LLVMAnd && opcode != LLVMTrunc && opcode != LLVMZExt && opcode != LLVMSExt)
            return value;
        value = LLVMGetOperand(value, opcode == LLVMAnd && LLVMIsConstant(LLVMGetOperand(value, 0)));
    }
}

/* What a shift moves, or NULL for any other value. */
static LLVMValueRef shifted_value(LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    bool is_shift = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    return is_shift ? without_masks_and_casts(LLVMGetOperand(value, 0)) : NULL;
}

static bool shifts_byte_or_by_bytes(LLVMValueRef shift)
{
    LLVMValueRef distance = LLVMGetOperand(shift, 1);
    if (LLVMIsConstant(distance) && is_vector(LLVMTypeOf(distance)))
        distance = LLVMConstExtractElement(distance, int32(0));
    long long bits;
    return element_type(LLVMTypeOf(shifted_value(shift))) == LLVMInt8Type() ||
           (is_constant_int(distance, &bits) && bits % 8 == 0);
}

/* LLVM takes each of these for an or, if the operands have no bits in common. */
static bool joins_parts(LLVMValueRef value)
{
    return opcode_of(value) == LLVMOr || opcode_of(value) == LLVMXor || opcode_of(value) == LLVMAdd;
}

static bool has_shift_of(LLVMValueRef parts, LLVMValueRef source, unsigned depth)
{
    parts = without_masks_and_casts(parts);
    if (depth && joins_parts(parts))
        return has_shift_of(LLVMGetOperand(parts, 0), source, depth - 1) ||
               has_shift_of(LLVMGetOperand(parts, 1), source, depth - 1);
    return shifted_value(parts) == source;
}

/* LLVM would make llvm.bswap of shifts that swap some or all bytes, and llvm.fshl of those that rotate a
 * byte. The back end crashes on the first, and from Gen11 on the second. Two reads of one region are still
 * two values here, so opposite shifts count whatever they move. */
static bool may_swap_or_rotate_bytes(LLVMValueRef user, unsigned index)
{
    enum { MOST_BYTES = 8 };
    if (!joins_parts(user))
        return false;
    LLVMValueRef part = without_masks_and_casts(LLVMGetOperand(user, index));
    LLVMValueRef rest = without_masks_and_casts(LLVMGetOperand(user, !index));
    if (!shifted_value(part) || !shifts_byte_or_by_bytes(part))
        return false;
    bool are_opposite = opcode_of(part) != LLVMShl && opcode_of(rest) == LLVMShl;
    return are_opposite || has_shift_of(rest, shifted_value(part), MOST_BYTES);
}

void protect_shifts(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef user = all.items[i];
        for (unsigned k = 0; opcode_of(user) != LLVMPHI && k < (unsigned)LLVMGetNumOperands(user); k++)
            if (is_long_left_shift(LLVMGetOperand(user, k)) || may_swap_or_rotate_bytes(user, k))
                separate_operand(lowering, user, k);
    }
    free((void *)all.items);
}
