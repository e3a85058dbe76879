/* Expands qwords into linear combinations, in which pointers cancel. ir/difference.c does the same modulo
 * 2^32, and so can look through extensions; here they are the terms. */
#include "compiler/jit/target/nvptx/qword_sums.h"

enum { MAX_TERMS = 16, MAX_DEPTH = 8, MAX_FACTOR = 1 << 12 };

struct sum {
    struct term {
        ir_ref value;
        uint64_t factor;
    } terms[MAX_TERMS];
    unsigned count;
    uint64_t constant;
};

bool has_constant_operand(ir_ref value, LLVMOpcode opcode, uint64_t *number)
{
    return LLVMIsABinaryOperator(value) && LLVMGetInstructionOpcode(value) == opcode &&
           ir_constant_lane(LLVMGetOperand(value, 1), 0, number);
}

static bool add_multiple(struct sum *sum, ir_ref value, uint64_t factor, unsigned depth)
{
    uint64_t number;
    LLVMOpcode opcode = LLVMIsABinaryOperator(value) && depth ? LLVMGetInstructionOpcode(value) : 0;
    if (ir_constant_lane(value, 0, &number)) {
        sum->constant += factor * number;
        return true;
    }
    if (opcode == LLVMAdd || opcode == LLVMSub)
        return add_multiple(sum, LLVMGetOperand(value, 0), factor, depth - 1) &&
               add_multiple(sum, LLVMGetOperand(value, 1), opcode == LLVMAdd ? factor : -factor, depth - 1);
    if ((opcode == LLVMMul || opcode == LLVMShl) && has_constant_operand(value, opcode, &number))
        return add_multiple(sum, LLVMGetOperand(value, 0),
                            opcode == LLVMMul ? factor * number : factor << number % 64, depth - 1);
    unsigned i = 0;
    while (i < sum->count && !ir_is_congruent(sum->terms[i].value, value))
        i++;
    if (i == MAX_TERMS)
        return false;
    sum->count = MAX(sum->count, i + 1);
    sum->terms[i] = (struct term){value, sum->terms[i].factor + factor};
    return true;
}

/* Drops the terms that have cancelled. False if any other is not an index. */
static bool keep_indexes(struct sum *sum)
{
    unsigned kept = 0;
    for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (!term->factor)
            continue;
        if ((!LLVMIsASExtInst(term->value) && !LLVMIsAZExtInst(term->value)) ||
            ir_bits(LLVMGetOperand(term->value, 0)) != 32)
            return false;
        sum->terms[kept++] = *term;
    }
    sum->count = kept;
    return !kept || sum->terms->factor <= MAX_FACTOR;
}

bool qword_as_index(ir_ref qword, struct scaled_index *found)
{
    struct sum sum = {0};
    if (!add_multiple(&sum, qword, 1, MAX_DEPTH) || !keep_indexes(&sum) || sum.count > 1)
        return false;
    *found = (struct scaled_index){sum.count ? sum.terms->value : NULL, (int64_t)sum.terms->factor,
                                   (int64_t)sum.constant};
    return true;
}

bool qword_difference(ir_ref a, ir_ref b, struct scaled_index *found, int32_t *step)
{
    struct sum sum = {0};
    if (!add_multiple(&sum, a, 1, MAX_DEPTH) || !add_multiple(&sum, b, UINT64_MAX, MAX_DEPTH) ||
        !keep_indexes(&sum))
        return false;
    *found = (struct scaled_index){.constant = (int64_t)sum.constant};
    if (sum.count != 2)
        return sum.count == 0;
    const struct term own = sum.terms[0], other = sum.terms[1];
    if (other.factor != -own.factor ||
        LLVMGetInstructionOpcode(own.value) != LLVMGetInstructionOpcode(other.value) ||
        !ir_dword_difference(LLVMGetOperand(own.value, 0), LLVMGetOperand(other.value, 0), step))
        return false;
    *found =
        (struct scaled_index){other.value, (int64_t)own.factor, (int64_t)(sum.constant + own.factor * *step)};
    return true;
}
