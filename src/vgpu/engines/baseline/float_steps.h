/* Runs a STEP_FLOATS: the interpreter's float_ops.c and ieee.c, for singles. As there, the host rounds in the
 * thread's mode, and denormals are flushed in software. */
#pragma once

#include "vgpu/engines/baseline/chunks.h"

#include <float.h>
#include <math.h>

#define SINGLE_SIGN 0x80000000u
#define SINGLE_SMALLEST_NORMAL 0x00800000
#define SINGLE_NAN 0x7FC00000u

struct flushing {
    int32_t smallest; /* the magnitude below which a value becomes zero, as bits */
    /* The lanes in which a result was the smallest normal. It may have been rounded up to that from a value
     * that is flushed, which the interpreter's float_compute() must decide. */
    integers doubtful;
};

INLINED singles flush(const struct flushing *flushing, singles value)
{
    integers magnitude = (integers)((dwords)value & ~SINGLE_SIGN);
    return (singles)((dwords)value & ~(dwords)((magnitude < flushing->smallest) & magnitude));
}

INLINED singles flush_result(struct flushing *flushing, singles value)
{
    flushing->doubtful |= ((dwords)value & ~SINGLE_SIGN) == SINGLE_SMALLEST_NORMAL;
    return flush(flushing, value);
}

INLINED singles choose_singles(integers truth, singles if_true, singles if_false)
{
    return (singles)choose(truth, (dwords)if_true, (dwords)if_false);
}

INLINED singles splat_single(float value)
{
    return (singles){value, value, value, value, value, value, value, value};
}

INLINED integers is_nan(singles value)
{
    return (integers)((dwords)value & ~SINGLE_SIGN) > 0x7F800000;
}

INLINED dwords canonical_bits(singles value)
{
    return choose(is_nan(value), splat(SINGLE_NAN), (dwords)value);
}

#ifdef __AVX2__
#define fused_multiply_add _mm256_fmadd_ps
#define square_root _mm256_sqrt_ps
#define round_down _mm256_floor_ps
#define round_up _mm256_ceil_ps
#define round_to_zero(a) _mm256_round_ps(a, _MM_FROUND_TO_ZERO)
#define round_to_even(a) _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT)
#else
#define LANE_BY_LANE(name, function)                        \
    static inline singles name(singles a)                   \
    {                                                       \
        for (unsigned lane = 0; lane < CHUNK_LANES; lane++) \
            a[lane] = function(a[lane]);                    \
        return a;                                           \
    }
LANE_BY_LANE(square_root, sqrtf)
LANE_BY_LANE(round_down, floorf)
LANE_BY_LANE(round_up, ceilf)
LANE_BY_LANE(round_to_zero, truncf)
LANE_BY_LANE(round_to_even, roundevenf)

static inline singles fused_multiply_add(singles a, singles b, singles addend)
{
    for (unsigned lane = 0; lane < CHUNK_LANES; lane++)
        addend[lane] = fmaf(a[lane], b[lane], addend[lane]);
    return addend;
}
#endif

#define M_CONTEXT struct flushing *
#define M_FLOAT singles
#define M_INT dwords
#define m_float(c, x) splat_single(x)
#define m_int(c, i) splat(i)
#define m_add(c, a, b) flush_result(c, (a) + (b))
#define m_mul(c, a, b) flush_result(c, (a) * (b))
#define m_fma(c, a, b, addend) flush_result(c, fused_multiply_add(a, b, addend))
#define m_add_nearest(c, a, b) (round_to_even(a) + (b))
#define m_floor(c, a) round_down(a)
#define m_abs(c, a) ((singles)((dwords)(a) & ~SINGLE_SIGN))
#define m_negate(c, a) (-(a))
#define m_less(c, a, b) ((a) < (b))
#define m_equal(c, a, b) ((a) == (b))
#define m_select(c, truth, a, b) choose_singles(truth, a, b)
#define m_bits(c, a) canonical_bits(flush(c, a))
#define m_from_bits(c, i) ((singles)(i))
#define m_iadd(c, i, j) ((i) + (j))
#define m_isub(c, i, j) ((i) - (j))
#define m_shl(c, i, count) ((i) << (count))
#define m_asr(c, i, count) ((dwords)((integers)(i) >> (count)))
#include "vgpu/eu/transcendental.h"

/* The operations that are too long to inline for each chunk. */
static __attribute__((noinline)) singles compute_function(enum eu_op op, struct flushing *flushing, singles a,
                                                          singles b, singles c)
{
    const singles one = splat_single(1);
    switch (op) {
    case EU_OP_FRC: {
        singles fraction = m_add(flushing, a, -round_down(a));
        return choose_singles(fraction == one, splat_single(0x1.fffffep-1f), fraction);
    }
    case EU_OP_LRP: return m_fma(flushing, a, b, m_mul(flushing, m_add(flushing, one, -a), c));
    case EU_OP_RNDU: return round_up(a);
    case EU_OP_RNDD: return round_down(a);
    case EU_OP_RNDE: return round_to_even(a);
    case EU_OP_RNDZ: return round_to_zero(a);
    case EU_OP_INV: return flush_result(flushing, one / a);
    case EU_OP_FDIV: return flush_result(flushing, a / b);
    case EU_OP_SQRT: return square_root(a);
    case EU_OP_RSQRT: return one / square_root(a);
    case EU_OP_EXP: return flush(flushing, m_exp2(flushing, a));
    case EU_OP_LOG: return flush(flushing, m_log2(flushing, a));
    case EU_OP_POW: return flush(flushing, m_pow(flushing, a, b));
    case EU_OP_SIN: return flush(flushing, m_sin(flushing, a));
    default: return flush(flushing, m_cos(flushing, a));
    }
}

INLINED integers compare_singles(unsigned relations, singles a, singles b)
{
    return relation_holds(relations, a<b, a == b, a> b);
}

/* As the interpreter's comparison(). */
INLINED integers compare_sources(const struct step *step, singles a, singles b)
{
    integers holds = compare_singles(step->alu.relations, a, b);
    if (step->alu.op == EU_OP_CMP || !eu_ignores_nan(step->inst))
        return holds;
    return step->inst->condition == EU_COND_NE ? holds & ~is_nan(b) : holds | is_nan(b);
}

/* An unsigned dword is converted in two halves, which are exact, so that it is rounded only once. */
INLINED singles singles_from_integers(bool is_unsigned, dwords value)
{
    if (!is_unsigned)
        return __builtin_convertvector((integers)value, singles);
    return __builtin_convertvector((integers)(value >> 16), singles) * 0x1p16f +
           __builtin_convertvector((integers)(value & 0xFFFF), singles);
}

/* Truncates and saturates, and gives 0 for a NaN. */
INLINED dwords integers_from_singles(enum eu_type type, singles value)
{
    float end = (float)(highest_integer(type) + 1), low = (float)lowest_integer(type);
    integers is_inside = (value > low) & (value < end), has_top_bit = value >= 0x1p31f;
    singles reduced = choose_singles(has_top_bit, value - 0x1p31f, value);
    dwords inside = (dwords) __builtin_convertvector((singles)((integers)reduced & is_inside), integers) |
                    ((dwords)has_top_bit & SINGLE_SIGN);
    return choose(value >= end, splat(highest_integer(type)),
                  choose(value <= low, splat(lowest_integer(type)), inside));
}

/* As the interpreter's value_to_bits(). */
INLINED dwords bits_to_store(const struct alu_step *step, singles value)
{
    if (step->dst_type != EU_F)
        return integers_from_singles(step->dst_type, value);
    if (step->saturate)
        return (dwords)choose_singles(value < 1, value, splat_single(1)) & (dwords)(value > 0);
    return canonical_bits(value);
}

/* Returns false, and changes nothing, if the instruction is the interpreter's after all. */
INLINED bool run_float_step(struct eu_thread *thread, const struct step *step, uint32_t enabled,
                            uint32_t predicate, unsigned chunks)
{
    const struct alu_step *alu = &step->alu;
    uint32_t cr0 = read_cr0(thread);
    dwords a[MAX_CHUNKS], b[MAX_CHUNKS], c[MAX_CHUNKS], result[MAX_CHUNKS];
    if ((cr0 & EU_CR0_ROUND_TO_INTEGERS && alu->dst_type != EU_F) ||
        !read_sources(thread, step, enabled, chunks, a, b, c))
        return false;

    struct flushing flushing[MAX_CHUNKS];
    for_each_chunk (i, chunks)
        flushing[i] = (struct flushing){cr0 & EU_CR0_KEEP_F_DENORMALS ? 0 : SINGLE_SMALLEST_NORMAL};
#define SOURCE(bits) flush(&flushing[i], (singles)(bits))
#define PASSED_ON(bits) (alu->copies_bits ? (singles)(bits) : SOURCE(bits))
#define COMPUTE(expression)               \
    for_each_chunk (i, chunks)            \
        result[i] = (dwords)(expression); \
    break
    switch ((enum eu_op)alu->op) {
    case EU_OP_MOV:
        COMPUTE(alu->converts_integer ? singles_from_integers(alu->is_unsigned, a[i]) : PASSED_ON(a[i]));
    case EU_OP_ADD: COMPUTE(m_add(&flushing[i], SOURCE(a[i]), SOURCE(b[i])));
    case EU_OP_MUL: COMPUTE(m_mul(&flushing[i], SOURCE(a[i]), SOURCE(b[i])));
    case EU_OP_MAC: COMPUTE(m_fma(&flushing[i], SOURCE(a[i]), SOURCE(b[i]), SOURCE(c[i])));
    case EU_OP_MAD: COMPUTE(m_fma(&flushing[i], SOURCE(b[i]), SOURCE(c[i]), SOURCE(a[i])));
    case EU_OP_CMP:
    case EU_OP_CMPN: COMPUTE(compare_sources(step, SOURCE(a[i]), SOURCE(b[i])));
    case EU_OP_CSEL:
        COMPUTE(PASSED_ON(choose(compare_singles(alu->relations, SOURCE(c[i]), (singles){0}), a[i], b[i])));
    case EU_OP_SEL:
        COMPUTE(PASSED_ON(choose(alu->relations ? compare_sources(step, SOURCE(a[i]), SOURCE(b[i]))
                                                : truth_of_mask(predicate >> i * CHUNK_LANES),
                                 a[i], b[i])));
    default:
        for_each_chunk (i, chunks) {
            /* A copy, so that the others can stay in the host's registers. */
            struct flushing own = flushing[i];
            result[i] = (dwords)compute_function(alu->op, &own, SOURCE(a[i]), SOURCE(b[i]), SOURCE(c[i]));
            flushing[i] = own;
        }
    }
    uint32_t doubtful = 0, holding = 0;
    for_each_chunk (i, chunks)
        doubtful |= mask_of_truth(flushing[i].doubtful) << i * CHUNK_LANES;
    if (doubtful & enabled && flushing[0].smallest)
        return false;

    bool compares = alu->op == EU_OP_CMP || alu->op == EU_OP_CMPN;
    if (!compares && !alu->copies_bits)
        for_each_chunk (i, chunks)
            result[i] = bits_to_store(alu, (singles)result[i]);
    if (!write_result(thread, step, enabled, chunks, result))
        return false;
    if (alu->writes_flags) {
        for_each_chunk (i, chunks) {
            integers holds = compares ? (integers)result[i]
                             : alu->dst_type == EU_F
                                 ? compare_singles(alu->relations, SOURCE(result[i]), (singles){0})
                                 : stored_integer_holds(alu, result[i]);
            holding |= mask_of_truth(holds) << i * CHUNK_LANES;
        }
        write_flags(thread, step, enabled, holding);
    }
    return true;
#undef COMPUTE
#undef PASSED_ON
#undef SOURCE
}
