/* Masks. The headers hold one as a vector of shorts or as an integer, and LLVM's predicates are vectors of
 * i1. */
#include "compiler/cm/lower/operations.h"

#include <stdlib.h>

/* The widths in which the back end moves bits between an integer and a flag register. */
enum { MIN_FLAG_BITS = 8, MAX_FLAG_BITS = 32 };

LLVMValueRef build_predicate(struct lowering *lowering, LLVMValueRef mask)
{
    return LLVMBuildICmp(lowering->builder, LLVMIntNE, mask, LLVMConstNull(LLVMTypeOf(mask)), "");
}

/* A constant vector whose element i is element(i, argument). */
static LLVMValueRef constant_vector(unsigned count, long long (*element)(unsigned, unsigned),
                                    unsigned argument)
{
    LLVMValueRef *elements = (LLVMValueRef *)allocate(count, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < count; i++)
        elements[i] = int32(element(i, argument));
    LLVMValueRef vector = LLVMConstVector(elements, count);
    free((void *)elements);
    return vector;
}

static long long lane_bit(unsigned lane, unsigned bits)
{
    return 1ll << lane % bits;
}

/* For a shuffle of two vectors of `count`: the first, and then elements of the second. */
static long long padding_index(unsigned lane, unsigned count)
{
    return MIN(lane, count);
}

static bool fills_flag(unsigned lanes)
{
    return lanes == MIN_FLAG_BITS || lanes == 2 * MIN_FLAG_BITS || lanes == MAX_FLAG_BITS;
}

LLVMValueRef predicate_from_bits(struct lowering *lowering, LLVMValueRef bits, unsigned lanes)
{
    LLVMBuilderRef builder = lowering->builder;
    if (fills_flag(lanes))
        return LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, bits, LLVMIntType(lanes), ""),
                                LLVMVectorType(LLVMInt1Type(), lanes), "");
    LLVMValueRef repeated = build_splat(builder, bits, lanes);
    return build_predicate(
        lowering, LLVMBuildAnd(builder, repeated, constant_vector(lanes, lane_bit, MAX_FLAG_BITS), ""));
}

LLVMValueRef lower_unpack(struct references *references, LLVMValueRef call)
{
    LLVMValueRef lanes =
        predicate_from_bits(references->lowering, builtin_argument(call, 0), element_count(LLVMTypeOf(call)));
    return LLVMBuildZExt(references->lowering->builder, lanes, LLVMTypeOf(call), "");
}

LLVMValueRef lower_pack(struct references *references, LLVMValueRef call)
{
    LLVMBuilderRef builder = references->lowering->builder;
    LLVMValueRef mask = builtin_argument(call, 0);
    unsigned lanes = element_count(LLVMTypeOf(mask)), width = MIN_FLAG_BITS;
    while (width < lanes)
        width *= 2;
    if (width > lanes)
        mask = LLVMBuildShuffleVector(builder, mask, LLVMConstNull(LLVMTypeOf(mask)),
                                      constant_vector(width, padding_index, lanes), "");
    LLVMValueRef bits =
        LLVMBuildBitCast(builder, build_predicate(references->lowering, mask), LLVMIntType(width), "");
    return LLVMBuildZExt(builder, bits, LLVMTypeOf(call), "");
}

LLVMValueRef lower_choose(struct references *references, LLVMValueRef call)
{
    return LLVMBuildSelect(references->lowering->builder,
                           build_predicate(references->lowering, builtin_argument(call, 0)),
                           builtin_argument(call, 1), builtin_argument(call, 2), "");
}
