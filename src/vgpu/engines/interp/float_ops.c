/* The interpreter's floating-point operations, for one lane. Each step is rounded to the execution type, and
 * the result is converted to the destination's type when it is stored. */
#include "vgpu/engines/interp/ieee.h"
#include "vgpu/engines/interp/thread.h"

#include <math.h>

static float single_from_bits(uint32_t bits)
{
    return (float)float_from_bits((struct float_mode){EU_F}, bits);
}

#define M_CONTEXT struct float_mode
#define M_FLOAT double
#define M_INT uint32_t
#define m_float(c, x) (x)
#define m_int(c, i) (i)
#define m_add(c, a, b) float_compute(c, FLOAT_ADD, a, b, 0)
#define m_mul(c, a, b) float_compute(c, FLOAT_MUL, a, b, 0)
#define m_fma(c, a, b, addend) float_compute(c, FLOAT_FMA, a, b, addend)
#define m_add_nearest(c, a, b) (roundeven(a) + (b))
#define m_floor(c, a) floor(a)
#define m_abs(c, a) fabs(a)
#define m_negate(c, a) (-(a))
#define m_less(c, a, b) ((a) < (b))
#define m_equal(c, a, b) ((a) == (b))
#define m_select(c, truth, a, b) ((truth) ? (a) : (b))
#define m_bits(c, a) ((uint32_t)float_to_bits(c, a))
#define m_from_bits(c, i) single_from_bits(i)
#define m_iadd(c, i, j) ((i) + (j))
#define m_isub(c, i, j) ((i) - (j))
#define m_shl(c, i, count) ((i) << (count))
#define m_asr(c, i, count) ((uint32_t)((int32_t)(i) >> (count)))
#include "vgpu/eu/transcendental.h"

struct lane {
    const struct eu_thread *thread;
    struct float_mode mode;
    unsigned index;
};

static struct float_mode execution_mode(const struct eu_thread *thread)
{
    return float_mode_of(thread_cr0(thread), eu_execution_type(thread->inst));
}

static double as_float(struct float_mode mode, struct eu_value value)
{
    return value.is_float ? value.floating : float_from_integer(mode, value.integer);
}

static double read(struct lane lane, struct eu_operand operand)
{
    return as_float(lane.mode, operand_read(lane.thread, &operand, lane.index));
}

static double source(struct lane lane, unsigned index)
{
    return read(lane, lane.thread->inst->src[index]);
}

bool values_compare(const struct eu_thread *thread, enum eu_condition condition, struct eu_value a,
                    struct eu_value b)
{
    bool less = a.integer < b.integer;
    bool equal = a.integer == b.integer;
    bool greater = a.integer > b.integer;
    if (a.is_float || b.is_float) {
        double x = as_float(execution_mode(thread), a), y = as_float(execution_mode(thread), b);
        less = x < y;
        equal = x == y;
        greater = x > y;
    }
    switch (condition) {
    case EU_COND_EQ: return equal;
    case EU_COND_NE: return !equal;
    case EU_COND_GT: return greater;
    case EU_COND_GE: return greater || equal;
    case EU_COND_LT: return less;
    case EU_COND_LE: return less || equal;
    default: return !less && !equal && !greater;
    }
}

/* Over the first `terms` of the lane's group of four. */
static double dot_product(struct lane lane, unsigned terms)
{
    lane.index &= ~3u;
    double sum = m_mul(lane.mode, source(lane, 0), source(lane, 1));
    for (unsigned i = 1; i < terms; i++) {
        lane.index++;
        sum = m_fma(lane.mode, source(lane, 0), source(lane, 1), sum);
    }
    return sum;
}

static double plane(struct lane lane)
{
    const struct eu_inst *inst = lane.thread->inst;
    double sum = read(lane, eu_plane_coefficient(inst, 3));
    if (inst->op == EU_OP_LINE)
        return m_fma(lane.mode, read(lane, eu_plane_coefficient(inst, 0)), source(lane, 1), sum);
    for (unsigned i = 0; i < 2; i++)
        sum = m_fma(lane.mode, read(lane, eu_plane_coefficient(inst, i)),
                    read(lane, eu_plane_coordinate(inst, i)), sum);
    return sum;
}

/* The fraction of a tiny negative number would round to 1. */
static double fraction(struct float_mode mode, double x)
{
    double difference = m_add(mode, x, -floor(x));
    return difference == 1 ? 0x1.fffffep-1 : difference;
}

static double divide(struct float_mode mode, double a, double b)
{
    return float_compute(mode, FLOAT_DIV, a, b, 0);
}

static double root(struct float_mode mode, double a)
{
    return float_compute(mode, FLOAT_SQRT, a, 0, 0);
}

double floating_operation(const struct eu_thread *thread, unsigned index)
{
    struct float_mode mode = execution_mode(thread);
    struct lane lane = {thread, mode, index}, last_of_four = {thread, mode, index | 3};
    double a = source(lane, 0), b = source(lane, 1);

    switch (thread->inst->op) {
    case EU_OP_ADD: return m_add(mode, a, b);
    case EU_OP_MUL: return m_mul(mode, a, b);
    case EU_OP_MAC: return m_fma(mode, a, b, read(lane, eu_implicit_accumulator(thread->inst)));
    case EU_OP_MAD:
    case EU_OP_MADM: return m_fma(mode, b, source(lane, 2), a);
    case EU_OP_LRP: return m_fma(mode, a, b, m_mul(mode, m_add(mode, 1, -a), source(lane, 2)));
    case EU_OP_FRC: return fraction(mode, a);
    case EU_OP_RNDU: return ceil(a);
    case EU_OP_RNDD: return floor(a);
    case EU_OP_RNDE: return roundeven(a);
    case EU_OP_RNDZ: return trunc(a);
    case EU_OP_DP2: return dot_product(lane, 2);
    case EU_OP_DP3: return dot_product(lane, 3);
    case EU_OP_DP4: return dot_product(lane, 4);
    case EU_OP_DPH: return m_add(mode, dot_product(lane, 3), source(last_of_four, 1));
    case EU_OP_LINE:
    case EU_OP_PLN: return plane(lane);
    case EU_OP_INV: return divide(mode, 1, a);
    case EU_OP_RSQRT: return divide(mode, 1, root(mode, a));
    /* The macros finish at once and set their early-out flag, so the sequence that would refine them is
     * skipped. */
    case EU_OP_FDIV:
    case EU_OP_INVM: return divide(mode, a, b);
    case EU_OP_SQRT:
    case EU_OP_RSQRTM: return root(mode, a);
    case EU_OP_EXP: return m_exp2(mode, a);
    case EU_OP_LOG: return m_log2(mode, a);
    case EU_OP_POW: return m_pow(mode, a, b);
    case EU_OP_SIN: return m_sin(mode, a);
    case EU_OP_COS: return m_cos(mode, a);
    default: return a; /* the moves */
    }
}
