/* Keeps Intel's back end (IGC 1.0.12504) from mistaking an operand's sign.
 *
 * It merges an extension or a negation into the instruction that uses it, as the operand's type or as a
 * source modifier (operandCanBeBaled() in GenXBaling.cpp). The instruction then sees the number that was
 * extended or negated, and not the bits of the result. So (float)(uint)(short)-1 would be -1, and short /
 * ushort an unsigned division (fixMathInst() in HWConformity.cpp). Such operands go through an instruction of
 * their own first. So do results that must wrap to a byte or a word before they are used. */
#include "compiler/cm/lower/private.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Whether the value is a constant all of whose elements lie in the range. */
static bool is_constant_within(LLVMValueRef value, long long least, long long most)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    for (unsigned i = 0; LLVMIsConstant(value) && i < element_count(type); i++) {
        long long number = 0;
        is_constant_int(is_vector(type) ? LLVMConstExtractElement(value, int32(i)) : value, &number);
        if (number < least || number > most)
            return false;
    }
    return LLVMIsConstant(value);
}

static bool has_negative_constant(LLVMValueRef instruction)
{
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMIsConstant(operand) && !is_constant_within(operand, 0, INT64_MAX))
            return true;
    }
    return false;
}

/* The back end narrows arithmetic and extends the result, so a sign extension can also arise from these. */
static bool may_make_negative(LLVMValueRef instruction)
{
    switch (opcode_of(instruction)) {
    case LLVMSExt:
    case LLVMAShr:
    case LLVMSub: return true;
    case LLVMAdd:
    case LLVMMul:
    case LLVMOr:
    case LLVMXor: return has_negative_constant(instruction);
    default: return false;
    }
}

static bool extends_signed_byte(LLVMValueRef instruction)
{
    return opcode_of(instruction) == LLVMSExt &&
           element_type(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == LLVMInt8Type();
}

static bool extends_signed_dword(LLVMValueRef instruction)
{
    return opcode_of(instruction) == LLVMSExt &&
           element_type(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == LLVMInt32Type();
}

static bool may_stay_negative(LLVMValueRef instruction)
{
    const char *callee = callee_name(instruction);
    switch (opcode_of(instruction)) {
    case LLVMAnd:
        return !is_constant_within(LLVMGetOperand(instruction, 0), 0, INT64_MAX) &&
               !is_constant_within(LLVMGetOperand(instruction, 1), 0, INT64_MAX);
    case LLVMCall:
        return starts_with(callee, "llvm.genx.rdregioni") || starts_with(callee, "llvm.genx.wrregioni") ||
               starts_with(callee, "llvm.genx.smin") || starts_with(callee, "llvm.genx.smax");
    case LLVMAdd:
    case LLVMMul:
    case LLVMShl:
    case LLVMOr:
    case LLVMXor:
    case LLVMTrunc:
    case LLVMBitCast:
    case LLVMPHI:
    case LLVMSelect:
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector: return true;
    default: return false;
    }
}

static bool is_number(LLVMValueRef value)
{
    return is_integer(LLVMTypeOf(value)) && element_type(LLVMTypeOf(value)) != LLVMInt1Type();
}

/* The values that may be such an origin once the back end has optimised them, as a map. */
static void *find_suspects(const struct values *all, bool (*is_origin)(LLVMValueRef))
{
    void *suspects = NULL;
    struct values found = {0};
    for (size_t i = 0; i < all->count; i++)
        if (is_number(all->items[i]) && is_origin(all->items[i]))
            values_add(&found, all->items[i]);
    while (found.count) {
        LLVMValueRef value = found.items[--found.count];
        if (map_find(&suspects, value, 0))
            continue;
        map_add(&suspects, value, 0, 0);
        for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
            if (is_number(LLVMGetUser(use)) && may_stay_negative(LLVMGetUser(use)))
                values_add(&found, LLVMGetUser(use));
    }
    free((void *)found.items);
    return suspects;
}

/* In a name such as suadd.sat, the second letter gives the sign of the operands. */
static bool is_unsigned_intrinsic(const char *callee)
{
    if (!starts_with(callee, "llvm.genx."))
        return false;
    const char *name = callee + strlen("llvm.genx.");
    return starts_with(name, "uu") || starts_with(name, "su") || starts_with(name, "umin") ||
           starts_with(name, "umax") || starts_with(name, "umulh");
}

static bool is_negation(LLVMValueRef value)
{
    return opcode_of(value) == LLVMSub && LLVMIsNull(LLVMGetOperand(value, 0));
}

static bool is_unsigned_comparison(LLVMValueRef comparison)
{
    return LLVMGetICmpPredicate(comparison) >= LLVMIntUGT && LLVMGetICmpPredicate(comparison) <= LLVMIntULE;
}

/* A comparison takes in no sign extension, but the minimum or maximum that it forms with a select does. One
 * that ends a loop must be left alone, or the loop could not be unrolled. */
static bool may_become_minimum(LLVMValueRef comparison)
{
    for (LLVMUseRef use = LLVMGetFirstUse(comparison); use; use = LLVMGetNextUse(use))
        if (opcode_of(LLVMGetUser(use)) == LLVMSelect)
            return true;
    return is_vector(LLVMTypeOf(comparison));
}

static bool extends_word(LLVMValueRef value)
{
    return (opcode_of(value) == LLVMSExt || opcode_of(value) == LLVMZExt) &&
           LLVMGetIntTypeWidth(element_type(LLVMTypeOf(LLVMGetOperand(value, 0)))) < 32;
}

/* A 64-bit product of extended operands becomes mul and mach, except on Gen9. A small negative constant then
 * enters the mul as a signed word, where mach expects an unsigned one. And words reach mach, which takes
 * none. */
static bool is_risky_factor(LLVMValueRef factor, LLVMValueRef other)
{
    return element_type(LLVMTypeOf(factor)) == LLVMInt64Type() &&
           (LLVMIsConstant(other) ? !is_constant_within(other, 0, INT64_MAX) : extends_word(factor));
}

static bool cuts_to_word(LLVMValueRef value)
{
    return opcode_of(value) == LLVMTrunc && is_number(value) &&
           LLVMGetIntTypeWidth(element_type(LLVMTypeOf(value))) < 32;
}

static bool has_minus_one(LLVMValueRef value, LLVMOpcode opcode)
{
    return opcode_of(value) == opcode && (is_constant_within(LLVMGetOperand(value, 0), -1, -1) ||
                                          is_constant_within(LLVMGetOperand(value, 1), -1, -1));
}

/* As -x, x * -1 and ~x + 1 do. */
static bool may_negate(LLVMValueRef value)
{
    return is_negation(value) || has_minus_one(value, LLVMMul) ||
           (opcode_of(value) == LLVMAdd && has_minus_one(LLVMGetOperand(value, 0), LLVMXor));
}

/* A scalar that steps by a constant may count a loop, which could then not be unrolled. */
static bool cuts_arithmetic(LLVMValueRef value)
{
    if (!cuts_to_word(value))
        return false;
    LLVMValueRef wide = LLVMGetOperand(value, 0);
    if (opcode_of(wide) != LLVMAdd && opcode_of(wide) != LLVMSub)
        return opcode_of(wide) == LLVMMul || opcode_of(wide) == LLVMShl;
    return is_vector(LLVMTypeOf(wide)) || !LLVMIsConstant(LLVMGetOperand(wide, 1));
}

/* Such a comparison becomes a condition of the arithmetic before it (foldCmpToCondMod() in Optimizer.cpp),
 * whose result may be widened afterwards. And x + y == 0 becomes x == -y. LLVM turns x < 1 into x <= 0, and
 * the like. */
static bool is_compared_with_zero(LLVMValueRef value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (opcode_of(user) == LLVMICmp && (is_constant_within(LLVMGetOperand(user, 0), -1, 1) ||
                                            is_constant_within(LLVMGetOperand(user, 1), -1, 1)))
            return true;
    }
    return false;
}

struct suspects {
    void *negative, *from_byte, *from_dword, *cut, *negated;
};

static bool needs_separation(const struct suspects *suspects, LLVMValueRef user, unsigned index)
{
    LLVMValueRef operand = LLVMGetOperand(user, index);
    /* C++ promotes an operand before it compares it, but not before it tests it. */
    bool is_tested = opcode_of(user) == LLVMICmp ? is_compared_with_zero(operand)
                                                 : extends_word(user) && is_compared_with_zero(user);
    if (is_tested && map_find(&suspects->cut, operand, 0))
        return true;
    switch (opcode_of(user)) {
    case LLVMSDiv:
    case LLVMSRem:
    case LLVMUDiv:
    case LLVMURem:
        /* Such a divisor is the same number in any type, and the division often becomes something cheaper. */
        return is_negation(operand) || !is_constant_within(LLVMGetOperand(user, 1), 1, INT16_MAX);
    case LLVMICmp:
        return is_unsigned_comparison(user) &&
               (is_negation(operand) ||
                (may_become_minimum(user) && map_find(&suspects->negative, operand, 0)));
    case LLVMZExt:
        if (element_type(LLVMTypeOf(operand)) == LLVMInt16Type())
            return map_find(&suspects->from_byte, operand, 0);
        return element_type(LLVMTypeOf(operand)) == LLVMInt32Type() &&
               map_find(&suspects->negative, operand, 0);
    case LLVMSExt:
    case LLVMSIToFP:
        /* The back end could extend first, and the negation of INT_MIN would then not wrap. */
        return element_type(LLVMTypeOf(operand)) == LLVMInt32Type() &&
               map_find(&suspects->negated, operand, 0);
    case LLVMSub:
        /* The other way round: a source modifier would negate the dword, and INT_MIN would wrap. */
        return index == 1 && element_type(LLVMTypeOf(operand)) == LLVMInt64Type() &&
               map_find(&suspects->from_dword, operand, 0);
    case LLVMMul: return is_risky_factor(operand, LLVMGetOperand(user, !index));
    case LLVMUIToFP: return map_find(&suspects->negative, operand, 0);
    case LLVMCall:
        return is_unsigned_intrinsic(callee_name(user)) && map_find(&suspects->negative, operand, 0);
    default: return false;
    }
}

void protect_signedness(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function);
    const struct suspects suspects = {find_suspects(&all, may_make_negative),
                                      find_suspects(&all, extends_signed_byte),
                                      find_suspects(&all, extends_signed_dword),
                                      find_suspects(&all, cuts_arithmetic), find_suspects(&all, may_negate)};
    for (size_t i = 0; i < all.count; i++)
        for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(all.items[i]); k++)
            if (needs_separation(&suspects, all.items[i], k))
                separate_operand(lowering, all.items[i], k);
    /* The back end would cut first, and then negate with a source modifier, which does not wrap. */
    for (size_t i = 0; i < all.count; i++)
        if (cuts_to_word(all.items[i]) && map_find(&suspects.negated, all.items[i], 0))
            separate_result(lowering, all.items[i]);
    map_free(suspects.negated);
    map_free(suspects.cut);
    map_free(suspects.negative);
    map_free(suspects.from_byte);
    map_free(suspects.from_dword);
    free((void *)all.items);
}
