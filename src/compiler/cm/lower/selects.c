/* Rewrites what Intel's back end is known to compile into wrong code. The sources cited are IGC 1.0.12504's.
 */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>

/* Such a select gets a flag with only its first bit set, if it is merged with the
 * write of a region: noSplitProcessing() in GenXLegalization.cpp looks for the select only at the head of the
 * bale. So the condition is repeated for each lane, by a region, which LLVM cannot see through.
 * isa_loader/helper_back_end.c keeps the back end from making such selects itself. */
static void widen_condition(struct lowering *lowering, LLVMValueRef select)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    unsigned lanes = element_count(LLVMTypeOf(select));
    if (lanes == 1 || is_vector(LLVMTypeOf(condition)))
        return;
    LLVMPositionBuilderBefore(builder, select);
    LLVMTypeRef word = LLVMInt16Type();
    LLVMValueRef one =
        LLVMBuildBitCast(builder, LLVMBuildSExt(builder, condition, word, ""), LLVMVectorType(word, 1), "");
    LLVMValueRef arguments[] = {one, int32(0), int32(lanes), int32(0), LLVMConstNull(word), int32(0)};
    LLVMValueRef all = build_intrinsic(lowering, "rdregioni.$r.$0.$4", LLVMVectorType(word, lanes), arguments,
                                       ARRAY_SIZE(arguments));
    LLVMSetOperand(select, 0, LLVMBuildICmp(builder, LLVMIntNE, all, LLVMConstNull(LLVMTypeOf(all)), ""));
}

void widen_select_conditions(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count; i++)
        if (opcode_of(all.items[i]) == LLVMSelect)
            widen_condition(lowering, all.items[i]);
    free((void *)all.items);
}
