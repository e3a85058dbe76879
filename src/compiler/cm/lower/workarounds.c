/* Rewrites what Intel's back end is known to compile into wrong code. The sources cited are IGC 1.0.12504's.
 */
#include "compiler/cm/lower/private.h"

#include <stdint.h>
#include <stdlib.h>

/* A select of vectors on a scalar condition gets a flag with only its first bit set, if it is merged with the
 * write of a region: noSplitProcessing() in GenXLegalization.cpp looks for the select only at the head of the
 * bale. So the condition is repeated for each lane, by a region, which LLVM cannot see through.
 * CM_BACK_END_LLVM_OPTIONS keeps the back end from making such selects itself. */
static void widen_condition(struct lowering *lowering, LLVMValueRef select)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    unsigned lanes = element_count(LLVMTypeOf(select));
    if (lanes == 1 || is_vector(LLVMTypeOf(condition)))
        return;
    LLVMTypeRef word = LLVMInt16Type();
    LLVMValueRef one =
        LLVMBuildBitCast(builder, LLVMBuildSExt(builder, condition, word, ""), LLVMVectorType(word, 1), "");
    LLVMValueRef arguments[] = {one, int32(0), int32(lanes), int32(0), LLVMConstNull(word), int32(0)};
    LLVMValueRef all = build_intrinsic(lowering, "rdregioni.$r.$0.$4", LLVMVectorType(word, lanes), arguments,
                                       ARRAY_SIZE(arguments));
    LLVMSetOperand(select, 0, LLVMBuildICmp(builder, LLVMIntNE, all, LLVMConstNull(LLVMTypeOf(all)), ""));
}

/* Positive in every type that the back end may give it, so that it cannot change the kind of a division. */
static bool is_small_positive(LLVMValueRef constant)
{
    for (unsigned i = 0; i < element_count(LLVMTypeOf(constant)); i++) {
        LLVMValueRef element =
            is_vector(LLVMTypeOf(constant)) ? LLVMConstExtractElement(constant, int32(i)) : constant;
        long long number;
        if (!is_constant_int(element, &number) || number < 1 || number > INT16_MAX)
            return false;
    }
    return true;
}

/* The back end merges the extension of a byte or a word into the division that uses it, and then chooses
 * between a signed and an unsigned division by the types of the operands (fixMathInst() in HWConformity.cpp).
 * So short / ushort would be unsigned. The mean of a value and itself changes nothing, but keeps the type. */
static void keep_operand_types(struct lowering *lowering, LLVMValueRef division, bool is_signed)
{
    LLVMTypeRef type = LLVMTypeOf(division);
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    if (LLVMGetIntTypeWidth(element_type(type)) != 32 ||
        (LLVMIsConstant(divisor) && is_small_positive(divisor)))
        return;
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(division, i), twice[] = {operand, operand};
        if (!LLVMIsConstant(operand))
            LLVMSetOperand(
                division, i,
                build_intrinsic(lowering, is_signed ? "ssavg.$r.$0" : "uuavg.$r.$0", type, twice, 2));
    }
}

void work_around_back_end(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        LLVMOpcode opcode = opcode_of(instruction);
        LLVMPositionBuilderBefore(lowering->builder, instruction);
        if (opcode == LLVMSelect)
            widen_condition(lowering, instruction);
        else if (opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMUDiv || opcode == LLVMURem)
            keep_operand_types(lowering, instruction, opcode == LLVMSDiv || opcode == LLVMSRem);
    }
    free((void *)all.items);
}
