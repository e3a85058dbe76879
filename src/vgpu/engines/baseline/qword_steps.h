/* Runs a STEP_QWORDS: the integer instructions that need 64 bits, such as those on addresses and
 * accumulators. These are plain loops over the lanes, since the hosts' vectors have few operations of that
 * width. */
#pragma once

#include "vgpu/engines/baseline/chunks.h"

INLINED uint64_t extend_qword(uint64_t value, unsigned bits, bool is_signed)
{
    uint64_t sign = (uint64_t)is_signed << (bits - 1);
    return ((value & low_bits(bits)) ^ sign) - sign;
}

/* As the interpreter's operand_read(). */
INLINED bool read_qwords(const struct eu_thread *thread, const struct step *step, unsigned index,
                         uint32_t enabled, size_t lanes, uint64_t *values)
{
    const struct step_source *source = &step->alu.src[index];
    const struct eu_operand *operand = &step->inst->src[index];
    const uint8_t *from = &thread->registers.bytes[source->place.offset];
    size_t stride = source->place.stride;
    uint64_t elements[EU_MAX_LANES];
    if (stride == IRREGULAR_STRIDE) {
        if (!baseline_gather(thread, operand, step->lanes, enabled, elements))
            return false;
        from = (const uint8_t *)elements;
        stride = sizeof *elements;
    } else if (!source->extension.keep) {
        from = (const uint8_t *)&operand->immediate;
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        memcpy(&values[lane], from + lane * stride, sizeof *values);
        values[lane] = extend_qword(values[lane], source->format.bits, source->format.is_signed);
    }
    for (size_t lane = 0; source->absolute && lane < lanes; lane++)
        values[lane] = (int64_t)values[lane] < 0 ? -values[lane] : values[lane];
    if (source->negate) {
        uint64_t carry = !(eu_ops[step->alu.op].traits & EU_BITWISE);
        unsigned bits = eu_negation_wraps(operand) ? source->format.bits : 64;
        for (size_t lane = 0; lane < lanes; lane++)
            values[lane] = extend_qword(~values[lane] + carry, bits, true);
    }
    return true;
}

INLINED bool compare_qwords(unsigned relations, bool is_unsigned, uint64_t a, uint64_t b)
{
    bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
    return relations & (a == b ? EQUAL : less ? LESS : GREATER);
}

INLINED uint64_t shift_qword_right(bool is_unsigned, uint64_t value, unsigned count)
{
    return is_unsigned ? value >> count : (uint64_t)((int64_t)value >> count);
}

INLINED uint64_t saturate_qword(enum eu_type type, uint64_t value)
{
    int64_t high = type == EU_UQ ? INT64_MAX : highest_integer(type);
    return CLAMP((int64_t)value, lowest_integer(type), high);
}

/* The result of each lane, before it is saturated. False if an enabled lane divides by zero. */
INLINED bool compute_qwords(const struct step *step, uint32_t enabled, uint32_t predicate, size_t lanes,
                            const uint64_t *a, const uint64_t *b, const uint64_t *c, uint64_t *result)
{
    const struct alu_step *alu = &step->alu;
    bool is_unsigned = alu->is_unsigned;
    unsigned relations = alu->relations, bits = alu->src[0].format.bits;
    unsigned counts =
        eu_type_bytes(alu->dst_type) == 8 || eu_type_bytes(step->inst->src[0].type) == 8 ? 63 : 31;
#define COMPUTE(expression)            \
    for (size_t i = 0; i < lanes; i++) \
        result[i] = (expression);      \
    return true
    switch ((enum eu_op)alu->op) {
    case EU_OP_NOT: COMPUTE(~a[i]);
    case EU_OP_AND: COMPUTE(a[i] & b[i]);
    case EU_OP_OR: COMPUTE(a[i] | b[i]);
    case EU_OP_XOR: COMPUTE(a[i] ^ b[i]);
    case EU_OP_SHL: COMPUTE(a[i] << (b[i] & counts));
    case EU_OP_SHR:
        if (bits != EU_WORD_CHANNEL_BITS) {
            COMPUTE((a[i] & low_bits(bits)) >> (b[i] & counts));
        }
        __attribute__((fallthrough)); /* see eu_shr_keeps_sign() */
    case EU_OP_ASR: COMPUTE(shift_qword_right(is_unsigned, a[i], b[i] & counts));
    case EU_OP_ADD: COMPUTE(a[i] + b[i]);
    case EU_OP_AVG: COMPUTE(shift_qword_right(is_unsigned, a[i] + b[i] + 1, 1));
    case EU_OP_MUL: COMPUTE(a[i] * b[i]);
    case EU_OP_MAC: COMPUTE(a[i] * b[i] + c[i]);
    case EU_OP_MAD: COMPUTE(a[i] + b[i] * c[i]);
    case EU_OP_MACH:
    case EU_OP_MACL: COMPUTE(c[i] + a[i] * (b[i] & ~0xFFFFull));
    case EU_OP_ADDC: COMPUTE((a[i] & UINT32_MAX) + (b[i] & UINT32_MAX));
    case EU_OP_SUBB: COMPUTE((a[i] & UINT32_MAX) - (b[i] & UINT32_MAX));
    case EU_OP_LZD: COMPUTE((uint32_t)a[i] ? __builtin_clz((uint32_t)a[i]) : 32);
    case EU_OP_FBL: COMPUTE((uint32_t)a[i] ? (uint32_t)__builtin_ctz((uint32_t)a[i]) : UINT32_MAX);
    case EU_OP_CBIT: COMPUTE(__builtin_popcount((uint32_t)a[i]));
    case EU_OP_CMP:
    case EU_OP_CMPN: COMPUTE(-(uint64_t)compare_qwords(relations, is_unsigned, a[i], b[i]));
    case EU_OP_CSEL: COMPUTE(compare_qwords(relations, is_unsigned, c[i], 0) ? a[i] : b[i]);
    case EU_OP_SEL:
        COMPUTE((relations ? compare_qwords(relations, is_unsigned, a[i], b[i]) : predicate >> i & 1) ? a[i]
                                                                                                      : b[i]);
    case EU_OP_IQOT:
    case EU_OP_IREM:
        for (size_t i = 0; i < lanes; i++) {
            int64_t divisor = enabled >> i & 1 ? (int64_t)b[i] : 1;
            if (!divisor)
                return false;
            result[i] = alu->op == EU_OP_IQOT ? (int64_t)a[i] / divisor : (int64_t)a[i] % divisor;
        }
        return true;
    default: COMPUTE(a[i]);
    }
#undef COMPUTE
}

/* What AccWrEn stores. */
INLINED uint64_t accumulated_qword(enum eu_op op, uint64_t result)
{
    switch (op) {
    case EU_OP_ADDC: return result >> 32;
    case EU_OP_SUBB: return result >> 63;
    case EU_OP_CMP:
    case EU_OP_CMPN: return 0;
    default: return result;
    }
}

/* Returns false, and changes nothing, if the instruction is the interpreter's after all. */
INLINED bool run_qword_step(struct eu_thread *thread, const struct step *step, uint32_t enabled,
                            uint32_t predicate, size_t lanes)
{
    const struct alu_step *alu = &step->alu;
    uint64_t src[3][EU_MAX_LANES], result[EU_MAX_LANES];
    for (unsigned i = 0; i < alu->source_count; i++)
        if (!read_qwords(thread, step, i, enabled, lanes, src[i]))
            return false;
    if (!compute_qwords(step, enabled, predicate, lanes, src[0], src[1], src[2], result))
        return false;

    /* With an accumulator, the plan has made sure that the destination cannot fail. */
    if (step->inst->writes_accumulator) {
        uint64_t accumulated[EU_MAX_LANES];
        for (size_t i = 0; i < lanes; i++)
            accumulated[i] = accumulated_qword(alu->op, result[i]);
        store_lanes(thread->registers.bytes, alu->accumulator, enabled, accumulated);
    }
    for (size_t i = 0; alu->op == EU_OP_MACH && i < lanes; i++)
        result[i] >>= 32;
    for (size_t i = 0; alu->saturate && i < lanes; i++)
        result[i] = saturate_qword(alu->dst_type, result[i]);
    if (!write_elements(thread, step, enabled, result))
        return false;
    if (alu->writes_flags) {
        bool compares = alu->op == EU_OP_CMP || alu->op == EU_OP_CMPN;
        bool is_signed = eu_type_is_signed(alu->dst_type);
        uint32_t holding = 0;
        for (size_t i = 0; i < lanes; i++) {
            uint64_t stored = extend_qword(result[i], 8 * eu_type_bytes(alu->dst_type), is_signed);
            holding |=
                (uint32_t)(compares ? stored != 0 : compare_qwords(alu->relations, !is_signed, stored, 0))
                << i;
        }
        write_flags(thread, step, enabled, holding);
    }
    return true;
}
