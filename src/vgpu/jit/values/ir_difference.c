/* Finds out that two scalars differ by a constant, by comparing how they were computed. */
#include "vgpu/jit/values/ir.h"

enum { MAX_VISITS = 200 };

static bool is_constant(ir_ref value, uint64_t *number)
{
    return LLVMIsAConstantInt(value) && ir_bits(value) <= 64 && ir_constant_lane(value, 0, number);
}

/* The same arithmetic on the same numbers. */
static bool is_same(ir_ref a, ir_ref b, unsigned *budget)
{
    if (a == b)
        return true;
    if (!*budget || !(LLVMIsABinaryOperator(a) || LLVMIsACastInst(a) || LLVMIsAICmpInst(a)) ||
        !LLVMIsAInstruction(b) || LLVMGetInstructionOpcode(a) != LLVMGetInstructionOpcode(b) ||
        LLVMTypeOf(a) != LLVMTypeOf(b) || LLVMGetICmpPredicate(a) != LLVMGetICmpPredicate(b))
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(a); i++)
        if (!is_same(LLVMGetOperand(a, i), LLVMGetOperand(b, i), budget))
            return false;
    return true;
}

/* Strips what leaves the low dword alone or adds a constant to it. */
static ir_ref strip(ir_ref value, uint32_t *added)
{
    for (uint64_t number; LLVMIsAInstruction(value) && ir_bits(value) >= 32;
         value = LLVMGetOperand(value, 0)) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
        bool resizes = opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt;
        if (opcode == LLVMAdd && is_constant(LLVMGetOperand(value, 1), &number))
            *added += (uint32_t)number;
        else if (!resizes || ir_bits(LLVMGetOperand(value, 0)) < 32)
            break;
    }
    return value;
}

static bool add_difference(ir_ref a, ir_ref b, uint32_t factor, uint32_t *sum, unsigned *budget)
{
    uint32_t added[2] = {0};
    uint64_t numbers[2];
    a = strip(a, &added[0]);
    b = strip(b, &added[1]);
    *sum += factor * (added[0] - added[1]);
    if (is_constant(a, &numbers[0]) && is_constant(b, &numbers[1])) {
        *sum += factor * (uint32_t)(numbers[0] - numbers[1]);
        return true;
    }
    if (a == b || !*budget || !LLVMIsABinaryOperator(a) || !LLVMIsABinaryOperator(b) ||
        LLVMGetInstructionOpcode(a) != LLVMGetInstructionOpcode(b))
        return is_same(a, b, budget);
    --*budget;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(a);
    ir_ref a_left = LLVMGetOperand(a, 0), a_right = LLVMGetOperand(a, 1);
    ir_ref b_left = LLVMGetOperand(b, 0), b_right = LLVMGetOperand(b, 1);
    if (opcode == LLVMAdd || opcode == LLVMSub)
        return add_difference(a_left, b_left, factor, sum, budget) &&
               add_difference(a_right, b_right, opcode == LLVMAdd ? factor : -factor, sum, budget);
    if (opcode == LLVMMul && a_right == b_right && is_constant(a_right, numbers))
        return add_difference(a_left, b_left, factor * (uint32_t)numbers[0], sum, budget);
    return is_same(a, b, budget);
}

bool ir_dword_difference(ir_ref a, ir_ref b, int32_t *difference)
{
    uint32_t sum = 0;
    bool is_known =
        ir_bits(a) >= 32 && ir_bits(b) >= 32 && add_difference(a, b, 1, &sum, &(unsigned){MAX_VISITS});
    *difference = (int32_t)sum;
    return is_known;
}
