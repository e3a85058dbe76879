/* Proves that two scalars differ by a constant, by symbolic evaluation of the IR that computes them.
 * Intel's compiler splits a wide operation into several instructions, whose results are unrelated SSA
 * values here:
 *
 *     a = (x + 8) * 4 + base
 *     b = x * 4 + base
 *
 * a - b is written as a linear combination of opaque terms. If all the terms cancel, as x and base do, the
 * constant that remains (32) is the difference, and the two halves can be one affine value again. LLVM
 * would find the same, but only after the translation has had to choose between a load and a gather. */
#include "compiler/jit/ir/ir.h"
#include "compiler/jit/target/target.h"

#include <string.h>

/* Expressions are DAGs that are walked as trees, so each walk has a budget. Running out only loses a
 * proof. */
enum { MAX_VISITS = 200, MAX_TERMS = 32 };

static bool is_constant(ir_ref value, uint64_t *number)
{
    return LLVMIsAConstantInt(value) && ir_bits(value) <= 64 && ir_constant_lane(value, 0, number);
}

/* The prefixes stand for smin, smax, umin and umax, of any type. */
static bool is_pure_intrinsic(ir_ref function)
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
        return is_pure_intrinsic(LLVMGetCalledValue(instruction)) ||
               (target->is_input_read && target->is_input_read(instruction));
    default: return false;
    }
}

/* Whether both apply the same pure operations to the same values, as in value numbering. Shuffles are left
 * out because their mask is not among their operands. */
static bool is_congruent(ir_ref a, ir_ref b, unsigned *budget)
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
        if (!is_congruent(LLVMGetOperand(a, i), LLVMGetOperand(b, i), budget))
            return false;
    return true;
}

bool ir_is_congruent(ir_ref a, ir_ref b)
{
    return is_congruent(a, b, &(unsigned){MAX_VISITS});
}

/* A linear combination modulo 2^32: `constant` plus each term's `factor` times its opaque `number`. */
struct sum {
    struct term {
        ir_ref number;
        uint32_t factor;
    } terms[MAX_TERMS];
    unsigned count, budget;
    uint32_t constant;
};

static bool find_difference(ir_ref a, ir_ref b, int32_t *difference, unsigned *budget);

/* Whether two opaque terms differ by a constant after all: they are congruent, or they are numbers rounded
 * down to an alignment, whose difference is a multiple of it. */
static bool terms_differ_by(ir_ref a, ir_ref b, int32_t *difference, unsigned *budget)
{
    uint64_t mask;
    *difference = 0;
    if (ir_is_congruent(a, b))
        return true;
    bool are_masked = LLVMGetInstructionOpcode(a) == LLVMAnd && LLVMGetInstructionOpcode(b) == LLVMAnd &&
                      LLVMGetOperand(a, 1) == LLVMGetOperand(b, 1) &&
                      is_constant(LLVMGetOperand(a, 1), &mask);
    if (!are_masked || !*budget)
        return false;
    --*budget;
    uint32_t cleared = ~(uint32_t)mask;
    return !(cleared & (cleared + 1)) &&
           find_difference(LLVMGetOperand(a, 0), LLVMGetOperand(b, 0), difference, budget) &&
           !(*difference & cleared);
}

/* Adds factor * number as an opaque term, merged with a like one. False if there is no room. */
static bool add_term(struct sum *sum, ir_ref number, uint32_t factor)
{
    struct term *term = sum->terms;
    int32_t difference = 0;
    while (term < sum->terms + sum->count &&
           !terms_differ_by(number, term->number, &difference, &sum->budget))
        term++;
    if (term == sum->terms + MAX_TERMS)
        return false;
    if (term == sum->terms + sum->count)
        sum->terms[sum->count++] = (struct term){number};
    else
        sum->constant += factor * (uint32_t)difference;
    term->factor += factor;
    return true;
}

/* Adds factor * value, expanding sums, differences and products with a constant. Casts between types of 32
 * bits or more keep the low dword, and so are looked through. */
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
    case LLVMOr:
        if (is_constant(right, &number) && number < ir_known_alignment(left))
            return add_multiple(sum, left, factor) && add_multiple(sum, right, factor);
        return add_term(sum, value, factor);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return ir_bits(left) >= 32 ? add_multiple(sum, left, factor) : add_term(sum, value, factor);
    default: return add_term(sum, value, factor);
    }
}

static bool find_difference(ir_ref a, ir_ref b, int32_t *difference, unsigned *budget)
{
    struct sum sum = {.budget = *budget};
    const uint32_t minus_one = UINT32_MAX;
    bool have_dwords = ir_bits(a) >= 32 && ir_bits(b) >= 32;
    bool is_known = have_dwords && add_multiple(&sum, a, 1) && add_multiple(&sum, b, minus_one);
    for (unsigned i = 0; i < sum.count; i++)
        is_known &= !sum.terms[i].factor;
    *difference = (int32_t)sum.constant;
    *budget = sum.budget;
    return is_known;
}

bool ir_dword_difference(ir_ref a, ir_ref b, int32_t *difference)
{
    return find_difference(a, b, difference, &(unsigned){MAX_VISITS});
}
