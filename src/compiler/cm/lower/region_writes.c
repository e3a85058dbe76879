/* Keeps two kinds of writes to a region from Intel's back end (IGC 1.0.12504), which gets them wrong from
 * Gen11 on. In both, the value first goes through an instruction of its own. */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>

enum { WRITE_OLD, WRITE_VALUE, WRITE_ROW_STRIDE };
enum { READ_SOURCE, READ_ROW_STRIDE };
/* The row stride, the width, the stride and the offset. */
enum { REGION_OPERANDS = 4 };
/* The back end folds operations away, so the last one that is left may be a few steps back. */
enum { SEARCH_DEPTH = 6 };

static LLVMValueRef without_casts(LLVMValueRef value)
{
    while (opcode_of(value) == LLVMBitCast)
        value = LLVMGetOperand(value, 0);
    return value;
}

static bool is_region_read(LLVMValueRef value)
{
    return starts_with(callee_name(value), "llvm.genx.rdregion");
}

static bool reads_other_region(LLVMValueRef value, LLVMValueRef write, unsigned depth)
{
    if (!LLVMIsAInstruction(value) || opcode_of(value) == LLVMPHI || depth > SEARCH_DEPTH)
        return false;
    if (is_region_read(value) && without_casts(LLVMGetOperand(value, READ_SOURCE)) ==
                                     without_casts(LLVMGetOperand(write, WRITE_OLD))) {
        for (unsigned i = 0; i < REGION_OPERANDS; i++)
            if (LLVMGetOperand(value, READ_ROW_STRIDE + i) != LLVMGetOperand(write, WRITE_ROW_STRIDE + i))
                return true;
        return LLVMTypeOf(value) != LLVMTypeOf(LLVMGetOperand(write, WRITE_VALUE));
    }
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
        if (reads_other_region(LLVMGetOperand(value, i), write, depth + 1))
            return true;
    return false;
}

/* The finalizer computes packed bytes in two instructions, one for the even bytes and one for the odd
 * (fixByteXBarRestriction() in HWConformity.cpp). The second may read what the first wrote. */
static bool computes_bytes_in_place(LLVMValueRef write)
{
    LLVMValueRef value = LLVMGetOperand(write, WRITE_VALUE);
    return element_type(LLVMTypeOf(value)) == LLVMInt8Type() && element_count(LLVMTypeOf(value)) > 1 &&
           !is_region_read(value) && reads_other_region(value, write, 0);
}

/* region.c writes scattered 64-bit integers as dwords. The back end would join those again, and then split
 * them into moves with a stride of 8, which does not exist. */
static bool scatters_longs(LLVMValueRef write)
{
    LLVMValueRef value = LLVMGetOperand(write, WRITE_VALUE);
    return element_type(LLVMTypeOf(value)) == LLVMInt32Type() &&
           element_type(LLVMTypeOf(without_casts(value))) == LLVMInt64Type() &&
           !LLVMIsNull(LLVMGetOperand(write, WRITE_ROW_STRIDE));
}

void protect_region_writes(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef write = all.items[i];
        if (starts_with(callee_name(write), "llvm.genx.wrregioni") &&
            (computes_bytes_in_place(write) || scatters_longs(write)))
            separate_operand(lowering, write, WRITE_VALUE);
    }
    free((void *)all.items);
}
