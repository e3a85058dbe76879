/* Runs a STEP_DWORDS: the interpreter's integer_ops.c, for the instructions whose result 32 bits give
 * exactly. */
#pragma once

#include "vgpu/engines/baseline/chunks.h"

INLINED integers compare_dwords(const struct alu_step *step, dwords a, dwords b)
{
    uint32_t to_signed = (uint32_t)step->is_unsigned << 31;
    integers x = (integers)(a ^ to_signed), y = (integers)(b ^ to_signed);
    return relation_holds(step->relations, x<y, x == y, x> y);
}

INLINED dwords shift_dwords_right(const struct alu_step *step, dwords value, dwords count)
{
    return step->is_unsigned ? value >> (count & 31) : (dwords)((integers)value >> (integers)(count & 31));
}

INLINED dwords saturate_dwords(const struct alu_step *step, dwords value)
{
    int32_t low = (int32_t)lowest_integer(step->dst_type);
    int32_t high = (int32_t)MIN(highest_integer(step->dst_type), INT32_MAX);
    value = choose((integers)value < low, splat(low), value);
    return choose((integers)value > high, splat(high), value);
}

/* Returns false, and changes nothing, if the instruction is the interpreter's after all. */
INLINED bool run_dword_step(struct eu_thread *thread, const struct step *step, uint32_t enabled,
                            uint32_t predicate, unsigned chunks)
{
    const struct alu_step *alu = &step->alu;
    dwords a[MAX_CHUNKS], b[MAX_CHUNKS], c[MAX_CHUNKS], result[MAX_CHUNKS];
    if (!read_sources(thread, step, enabled, chunks, a, b, c))
        return false;
#define COMPUTE(expression)       \
    for_each_chunk (i, chunks)    \
        result[i] = (expression); \
    break
    switch ((enum eu_op)alu->op) {
    case EU_OP_NOT: COMPUTE(~a[i]);
    case EU_OP_AND: COMPUTE(a[i] & b[i]);
    case EU_OP_OR: COMPUTE(a[i] | b[i]);
    case EU_OP_XOR: COMPUTE(a[i] ^ b[i]);
    case EU_OP_SHL: COMPUTE(a[i] << (b[i] & 31));
    case EU_OP_SHR: COMPUTE((a[i] & (uint32_t)low_bits(alu->src[0].format.bits)) >> (b[i] & 31));
    case EU_OP_ASR: COMPUTE(shift_dwords_right(alu, a[i], b[i]));
    case EU_OP_ADD: COMPUTE(a[i] + b[i]);
    case EU_OP_AVG: COMPUTE(shift_dwords_right(alu, a[i] + b[i] + 1, splat(1)));
    case EU_OP_MUL: COMPUTE(a[i] * b[i]);
    case EU_OP_MAC: COMPUTE(a[i] * b[i] + c[i]);
    case EU_OP_MAD: COMPUTE(a[i] + b[i] * c[i]);
    case EU_OP_CMP:
    case EU_OP_CMPN: COMPUTE((dwords)compare_dwords(alu, a[i], b[i]));
    case EU_OP_CSEL: COMPUTE(choose(compare_dwords(alu, c[i], splat(0)), a[i], b[i]));
    case EU_OP_SEL:
        COMPUTE(choose(alu->relations ? compare_dwords(alu, a[i], b[i])
                                      : truth_of_mask(predicate >> i * CHUNK_LANES),
                       a[i], b[i]));
    default: COMPUTE(a[i]);
    }
#undef COMPUTE
    if (alu->saturate)
        for_each_chunk (i, chunks)
            result[i] = saturate_dwords(alu, result[i]);
    if (!write_result(thread, step, enabled, chunks, result))
        return false;
    if (alu->writes_flags) {
        bool compares = alu->op == EU_OP_CMP || alu->op == EU_OP_CMPN;
        uint32_t holding = 0;
        for_each_chunk (i, chunks)
            holding |= mask_of_truth(compares ? (integers)result[i] : stored_integer_holds(alu, result[i]))
                       << i * CHUNK_LANES;
        write_flags(thread, step, enabled, holding);
    }
    return true;
}
