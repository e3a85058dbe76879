/* Keeps the kinds of regions from Intel's back end (IGC 1.0.12504) that it gets wrong. In each case the value
 * goes through an instruction of its own. */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>

enum { WRITE_OLD, WRITE_VALUE, WRITE_ROW_STRIDE };
enum { READ_SOURCE, READ_ROW_STRIDE, READ_WIDTH, READ_STRIDE, READ_OFFSET };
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

/* The finalizer computes packed bytes in two instructions, one for the even bytes and one for the odd, as its
 * listings show. The second may read what the first wrote. */
static bool computes_bytes_in_place(LLVMValueRef write)
{
    LLVMValueRef value = LLVMGetOperand(write, WRITE_VALUE);
    return element_type(LLVMTypeOf(value)) == LLVMInt8Type() && element_count(LLVMTypeOf(value)) > 1 &&
           !is_region_read(value) && reads_other_region(value, write, 0);
}

/* region.c writes scattered 64-bit integers as dwords. From Gen11 on the back end would join those again, and
 * then split them into moves with a stride of 8, which does not exist. */
static bool scatters_longs(LLVMValueRef write)
{
    LLVMValueRef value = LLVMGetOperand(write, WRITE_VALUE);
    return element_type(LLVMTypeOf(value)) == LLVMInt32Type() &&
           element_type(LLVMTypeOf(without_casts(value))) == LLVMInt64Type() &&
           !LLVMIsNull(LLVMGetOperand(write, WRITE_ROW_STRIDE));
}

/* Only one operand of an instruction can have an address for each lane. The finalizer copies any other to a
 * temporary, and for bytes and words loses its signedness or its negation, as its listings
 * show. Before Gen9 every region with a run-time offset is addressed in that way. */
static bool reads_narrow_lanes(const struct lowering *lowering, LLVMValueRef read)
{
    LLVMTypeRef type = LLVMTypeOf(read);
    LLVMValueRef offset = LLVMGetOperand(read, READ_OFFSET);
    bool has_lane_addresses = is_vector(LLVMTypeOf(offset)) || lowering->job->generation < 9;
    return has_lane_addresses && !LLVMIsConstant(offset) && element_count(type) > 1 &&
           bytes_of(lowering, element_type(type)) < 4;
}

/* Rather than split a predicated instruction, on Gen8 the finalizer copies a source that crosses registers
 * unevenly. The copy takes the negation with it, but stays a byte or a word (moveSrcToGRF() in
 * ReduceExecSize.cpp). */
static bool subtracts_narrow_region(const struct lowering *lowering, LLVMValueRef instruction)
{
    if (lowering->job->generation >= 9 || opcode_of(instruction) != LLVMSub ||
        !is_vector(LLVMTypeOf(instruction)))
        return false;
    LLVMOpcode source = opcode_of(LLVMGetOperand(instruction, 1));
    return source == LLVMZExt || source == LLVMSExt || source == LLVMSelect || source == LLVMAnd;
}

void protect_regions(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        bool is_write = starts_with(callee_name(instruction), "llvm.genx.wrregioni");
        if (is_write && (computes_bytes_in_place(instruction) || scatters_longs(instruction)))
            separate_operand(lowering, instruction, WRITE_VALUE);
        else if (is_region_read(instruction) && is_integer(LLVMTypeOf(instruction)) &&
                 reads_narrow_lanes(lowering, instruction))
            separate_result(lowering, instruction);
        else if (subtracts_narrow_region(lowering, instruction))
            separate_operand(lowering, instruction, 1);
    }
    free((void *)all.items);
}
