/* Finds out that two scalars differ by a constant, by comparing how they were computed. */
#include "compiler/jit/ir/ir.h"
#include "compiler/jit/target/target.h"

#include <string.h>

enum { MAX_VISITS = 200, MAX_TERMS = 32 };

static bool is_constant(ir_ref value, uint64_t *number)
{
    return LLVMIsAConstantInt(value) && ir_bits(value) <= 64 && ir_constant_lane(value, 0, number);
}

static bool is_plain_intrinsic(ir_ref function)
{
    const char *name = LLVMGetValueName2(function, &(size_t){0});
    return !strncmp(name, "llvm.sm", 7) || !strncmp(name, "llvm.um", 7) ||
           !strncmp(name, "llvm.usub.sat", 13);
}

bool ir_is_pure(ir_ref instruction)
{
    if (!LLVMIsAInstruction(instruction))
        return false;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMBitCast:
    case LLVMIntToPtr:
    case LLVMAddrSpaceCast:
    case LLVMICmp:
    case LLVMSelect:
    case LLVMInsertElement:
    case LLVMExtractElement:
    case LLVMGetElementPtr:
    case LLVMShuffleVector: return true;
    case LLVMLoad: return ir_is_invariant_load(instruction);
    case LLVMCall:
        return is_plain_intrinsic(LLVMGetCalledValue(instruction)) ||
               (target->is_input_read && target->is_input_read(instruction));
    default: return false;
    }
}

/* The same arithmetic on the same numbers. */
static bool is_same(ir_ref a, ir_ref b, unsigned *budget)
{
    if (a == b)
        return true;
    if (!*budget || !ir_is_pure(a) || !ir_is_pure(b) ||
        LLVMGetInstructionOpcode(a) != LLVMGetInstructionOpcode(b) || LLVMTypeOf(a) != LLVMTypeOf(b) ||
        LLVMIsAShuffleVectorInst(a) || LLVMGetNumOperands(a) != LLVMGetNumOperands(b) ||
        LLVMGetICmpPredicate(a) != LLVMGetICmpPredicate(b))
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(a); i++)
        if (!is_same(LLVMGetOperand(a, i), LLVMGetOperand(b, i), budget))
            return false;
    return true;
}

/* A number's low dword, as a constant plus multiples of numbers that are not understood. */
struct sum {
    struct term {
        ir_ref number;
        uint32_t factor;
    } terms[MAX_TERMS];
    unsigned count, budget;
    uint32_t constant;
};

static bool add_term(struct sum *sum, ir_ref number, uint32_t factor)
{
    struct term *term = sum->terms;
    while (term < sum->terms + sum->count && !is_same(term->number, number, &(unsigned){MAX_VISITS}))
        term++;
    if (term == sum->terms + MAX_TERMS)
        return false;
    if (term == sum->terms + sum->count)
        sum->terms[sum->count++] = (struct term){number};
    term->factor += factor;
    return true;
}

static bool add_multiple(struct sum *sum, ir_ref value, uint32_t factor)
{
    uint64_t number;
    if (is_constant(value, &number)) {
        sum->constant += factor * (uint32_t)number;
        return true;
    }
    if (!sum->budget || !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value)))
        return add_term(sum, value, factor);
    sum->budget--;
    ir_ref left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, LLVMGetNumOperands(value) - 1);
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMAdd: return add_multiple(sum, left, factor) && add_multiple(sum, right, factor);
    case LLVMSub: return add_multiple(sum, left, factor) && add_multiple(sum, right, -factor);
    case LLVMMul:
        return is_constant(right, &number) ? add_multiple(sum, left, factor * (uint32_t)number)
                                           : add_term(sum, value, factor);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return ir_bits(left) >= 32 ? add_multiple(sum, left, factor) : add_term(sum, value, factor);
    default: return add_term(sum, value, factor);
    }
}

bool ir_dword_difference(ir_ref a, ir_ref b, int32_t *difference)
{
    struct sum sum = {.budget = MAX_VISITS};
    bool is_known =
        ir_bits(a) >= 32 && ir_bits(b) >= 32 && add_multiple(&sum, a, 1) && add_multiple(&sum, b, UINT32_MAX);
    for (unsigned i = 0; i < sum.count; i++)
        is_known &= !sum.terms[i].factor;
    *difference = (int32_t)sum.constant;
    return is_known;
}
