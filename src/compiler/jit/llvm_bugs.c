/* Each of these was found in LLVM 16 by comparing random programs with the interpreter. They are applied to
 * every version, since they cost next to nothing. */
#include "compiler/jit/llvm_bugs.h"

#include "compiler/jit/target/target.h"

static bool may_be_byte_of_vector(ir_ref value)
{
    return LLVMTypeOf(value) == ir_i8_type() &&
           (LLVMIsAExtractElementInst(value) || (target->vectorises_loads && LLVMIsALoadInst(value)));
}

/* The code generator combines bytes of loaded vectors that are assembled into a word into one load, and uses
 * the wrong address if the bytes are in reverse order. It does not look through a `freeze`. */
static void hide_origin_of_byte(ir_ref byte)
{
    LLVMPositionBuilderBefore(ir.builder, LLVMGetNextInstruction(byte));
    ir_ref frozen = ir_freeze(byte);
    LLVMReplaceAllUsesWith(byte, frozen);
    /* That has replaced the freeze's own operand too. */
    LLVMSetOperand(frozen, 0, byte);
}

/* Hides where an instruction's operand comes from. A `freeze` would be moved out of the way. */
static void pass_through_memory(ir_ref user, int index)
{
    ir_ref operand = LLVMGetOperand(user, index);
    ir_enter(LLVMGetInstructionParent(user));
    /* The vectors of fused threads can be longer than ir_scratch(). */
    ir_ref place = ir_stack(DIV_ROUND_UP(ir_lanes(operand) * ir_bits(operand), 8));
    LLVMPositionBuilderBefore(ir.builder, user);
    LLVMSetVolatile(ir_store(operand, place, 1), true);
    ir_ref reloaded = ir_load(LLVMTypeOf(operand), place, 1);
    LLVMSetVolatile(reloaded, true);
    LLVMSetOperand(user, index, reloaded);
}

/* The first of the two operands that an instruction takes its lanes from, or -1 if it does not. */
static int first_blended_operand(ir_ref value)
{
    if (LLVMIsAShuffleVectorInst(value))
        return 0;
    return LLVMIsASelectInst(value) && ir_is_vector(value) && LLVMIsConstant(LLVMGetOperand(value, 0)) ? 1
                                                                                                       : -1;
}

/* The widths of the lanes, ORed together, of the arithmetic that only this value is shuffled from. */
static unsigned arithmetic_widths(ir_ref value, unsigned depth)
{
    LLVMUseRef use = LLVMIsAInstruction(value) && ir_is_vector(value) ? LLVMGetFirstUse(value) : NULL;
    if (!use || !depth)
        return 0;
    int first = first_blended_operand(value);
    if (first >= 0)
        return arithmetic_widths(LLVMGetOperand(value, first), depth - 1) |
               arithmetic_widths(LLVMGetOperand(value, first + 1), depth - 1);
    if (LLVMIsABitCastInst(value))
        return arithmetic_widths(LLVMGetOperand(value, 0), depth - 1);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    bool is_bitwise = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
    bool is_arithmetic = (LLVMIsABinaryOperator(value) && !is_bitwise) || LLVMIsAIntrinsicInst(value);
    return is_arithmetic && !LLVMGetNextUse(use) ? ir_bits(value) : 0;
}

/* x86's code generator turns a blend of two sums into the sum of two blends, and likewise for other
 * operations. It does so even if one adds words and the other dwords. So one of them goes through memory. */
static void separate_blended_arithmetic(ir_ref blend, int first)
{
    enum { DEPTH = 5 };
    ir_ref operand = LLVMGetOperand(blend, first);
    unsigned own = arithmetic_widths(operand, DEPTH),
             other = arithmetic_widths(LLVMGetOperand(blend, first + 1), DEPTH);
    if (!own || !other || __builtin_popcount(own | other) == 1 || ir_bits(operand) < 8)
        return;
    pass_through_memory(blend, first);
}

/* The bytes after which a shuffle's lanes repeat, as a power of two. */
static unsigned period_bytes(ir_ref shuffle)
{
    unsigned lanes = ir_lanes(shuffle), period = 1;
    for (unsigned lane = 1; lane < lanes; lane++) {
        int from = LLVMGetMaskValue(shuffle, lane), earlier = LLVMGetMaskValue(shuffle, lane % period);
        if (from != earlier && from != LLVMGetUndefMaskElem() && earlier != LLVMGetUndefMaskElem()) {
            period *= 2;
            lane = 0;
        }
    }
    return period * ir_bits(shuffle) / 8;
}

/* With AVX-512, x86's code generator fails with "Cannot select" if a vector of 256 bits repeats two or four
 * lanes of a result of arithmetic. It broadcasts them from memory without trouble. */
static void separate_repeated_arithmetic(ir_ref shuffle)
{
    ir_ref source = LLVMGetOperand(shuffle, 0);
    while (LLVMIsABitCastInst(source) || LLVMIsAFreezeInst(source))
        source = LLVMGetOperand(source, 0);
    bool is_arithmetic =
        ir_is_vector(source) && (LLVMIsABinaryOperator(source) || LLVMIsAIntrinsicInst(source));
    if (!is_arithmetic || ir_bits(shuffle) < 8 || ir_lanes(shuffle) * ir_bits(shuffle) != 256)
        return;
    unsigned period = period_bytes(shuffle);
    if (period <= 8 && 8 * period > ir_bits(source))
        pass_through_memory(shuffle, 0);
}

void llvm_bugs_avoid(ir_ref function)
{
    ir.function = function;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (ir_ref value = LLVMGetFirstInstruction(block); value; value = LLVMGetNextInstruction(value)) {
            if (may_be_byte_of_vector(value))
                hide_origin_of_byte(value);
            if (target->prefers_vector_accesses && first_blended_operand(value) >= 0)
                separate_blended_arithmetic(value, first_blended_operand(value));
            if (target->prefers_vector_accesses && LLVMIsAShuffleVectorInst(value))
                separate_repeated_arithmetic(value);
        }
    }
}
