/* The result of each floating-point opcode, for all lanes at once. floating_operation() in the interpreter's
 * float_ops.c defines them. To give the same bits, this file takes the same steps in the same order, each
 * rounded to the execution type under cr0's rounding and denormal modes (values/floating.h). */
#include "compiler/jit/lower/arithmetic.h"
#include "compiler/jit/target/target.h"

/* An integer operation whose operands may each be a scalar or a vector. */
static ir_ref integer_binary(LLVMOpcode opcode, ir_ref a, ir_ref b)
{
    unsigned lanes = MAX(ir_lanes(a), ir_lanes(b));
    ir_ref left = ir_splat(a, lanes);
    return ir_binary(opcode, left, ir_splat(b, lanes));
}

static ir_ref bits_of(ir_ref number)
{
    return ir_bitcast(number, ir_int_type(32, ir_lanes(number)));
}

static ir_ref from_bits(ir_ref bits)
{
    return ir_bitcast(bits, ir_float_type(32, ir_lanes(bits)));
}

static ir_ref add(struct float_mode mode, ir_ref a, ir_ref b)
{
    return float_compute(mode, FLOAT_ADD, a, b);
}

static ir_ref multiply(struct float_mode mode, ir_ref a, ir_ref b)
{
    return float_compute(mode, FLOAT_MUL, a, b);
}

static ir_ref multiply_add(struct float_mode mode, ir_ref a, ir_ref b, ir_ref addend)
{
    return float_compute(mode, FLOAT_FMA, a, b, addend);
}

static ir_ref round_down(struct float_mode mode, ir_ref a)
{
    return float_compute(mode, FLOAT_FLOOR, a);
}

/* When rounding to nearest, the addition itself rounds `a`. */
static ir_ref add_nearest(struct float_mode mode, ir_ref a, ir_ref b)
{
    bool rounds_so = value_is(float_rounding(mode, FLOAT_ADD), EU_ROUND_NEAREST_EVEN);
    return add(mode, rounds_so ? a : float_compute(mode, FLOAT_NEAREST, a), b);
}

/* The transcendental functions are written once, over these macros. The interpreter defines them to compute,
 * and this file to emit IR, so both evaluate the same polynomials. */
#define M_CONTEXT struct float_mode
#define M_FLOAT ir_ref
#define M_INT ir_ref
#define m_float float_constant
#define m_int(c, i) ir_i32(i)
#define m_add add
#define m_mul multiply
#define m_fma multiply_add
#define m_add_nearest add_nearest
#define m_floor round_down
#define m_abs(c, a) ir_intrinsic("fabs", a)
#define m_negate(c, a) LLVMBuildFNeg(ir.builder, a, "")
#define m_less(c, a, b) float_compare(c, LLVMRealOLT, a, b)
#define m_equal(c, a, b) float_compare(c, LLVMRealOEQ, a, b)
#define m_select(c, boolean, a, b) float_select(boolean, a, b)
#define m_bits(c, a) bits_of(a)
#define m_from_bits(c, i) from_bits(i)
#define m_iadd(c, i, j) integer_binary(LLVMAdd, i, j)
#define m_isub(c, i, j) integer_binary(LLVMSub, i, j)
#define m_shl(c, i, count) ir_binary_imm(LLVMShl, i, count)
#define m_asr(c, i, count) ir_binary_imm(LLVMAShr, i, count)
#include "vgpu/eu/transcendental.h"

/* What m_exp2_series() gives for the fraction of a whole number, which is 0 or a NaN. */
static ir_ref series_of_zero(struct float_mode mode, ir_ref f)
{
    return add(mode, f, float_constant(mode, 1));
}

/* Intel's compilers build exp() from two powers of two, one of which has a whole exponent. */
static ir_ref power_of_two(struct float_mode mode, ir_ref x)
{
    bool is_whole = float_is_whole(x);
    ir_ref power = target->exp2 ? target->exp2(mode, x, is_whole ? NULL : m_exp2_series) : NULL;
    if (power)
        return power;
    return is_whole ? m_exp2_with(mode, x, series_of_zero) : m_exp2(mode, x);
}

static ir_ref logarithm(struct float_mode mode, ir_ref x)
{
    ir_ref result = target->log2 ? target->log2(mode, x, m_log2_series) : NULL;
    return result ? result : m_log2(mode, x);
}

ir_ref float_operand(struct float_mode mode, value_ref value)
{
    return value->is_float ? value->ref : float_from_integer(mode, value);
}

static ir_ref read_float(const struct operation *o, struct float_mode mode, struct eu_operand operand)
{
    return float_operand(mode, operation_read(o, &operand, false));
}

/* dp2, dp3, dp4 and dph: every lane of a group of four gets the sum of the group's first `terms` products.
 * dph then adds the second source's fourth element. */
static ir_ref dot_product(const struct operation *o, struct float_mode mode, unsigned terms)
{
    value_ref a = operation_read(o, &o->inst->src[0], true), b = operation_read(o, &o->inst->src[1], true);
    ir_ref sum = NULL;
    for (unsigned i = 0; i < terms; i++) {
        ir_ref x = float_operand(mode, lanes_broadcast(a, 4, i)),
               y = float_operand(mode, lanes_broadcast(b, 4, i));
        sum = i ? multiply_add(mode, x, y, sum) : multiply(mode, x, y);
    }
    return o->inst->op == EU_OP_DPH ? add(mode, sum, float_operand(mode, lanes_broadcast(b, 4, 3))) : sum;
}

/* `line` is p * x + r, and `pln` is p * x + q * y + r. The coefficients p, q and r are elements 0, 1 and 3 of
 * the first source. */
static ir_ref plane(const struct operation *o, struct float_mode mode)
{
    const struct eu_inst *inst = o->inst;
    ir_ref sum = read_float(o, mode, eu_plane_coefficient(inst, 3));
    for (unsigned i = 0; i < (inst->op == EU_OP_LINE ? 1u : 2u); i++) {
        ir_ref coordinate =
            read_float(o, mode, inst->op == EU_OP_LINE ? inst->src[1] : eu_plane_coordinate(inst, i));
        sum = multiply_add(mode, read_float(o, mode, eu_plane_coefficient(inst, i)), coordinate, sum);
    }
    return sum;
}

/* x - floor(x). For a tiny negative x that rounds to 1, and is replaced by the largest single below 1. */
static ir_ref fraction(struct float_mode mode, ir_ref x)
{
    ir_ref difference = add(mode, x, m_negate(mode, round_down(mode, x)));
    return float_select(m_equal(mode, difference, float_constant(mode, 1)),
                        float_constant(mode, 0x1.fffffep-1), difference);
}

/* The opcodes in which a lane's result depends on that lane's sources alone. */
static ir_ref elementwise_operation(const struct operation *o, struct float_mode mode)
{
    const struct eu_inst *inst = o->inst;
    ir_ref sources[3] = {NULL}, one = float_constant(mode, 1);
    for (unsigned i = 0; i < eu_value_sources(inst); i++)
        sources[i] = read_float(o, mode, inst->src[i]);
    ir_ref a = sources[0], b = sources[1], c = sources[2];
    switch (inst->op) {
    case EU_OP_ADD: return add(mode, a, b);
    case EU_OP_MUL: return multiply(mode, a, b);
    case EU_OP_MAC: return multiply_add(mode, a, b, read_float(o, mode, eu_implicit_accumulator(inst)));
    case EU_OP_MAD:
    case EU_OP_MADM: return multiply_add(mode, b, c, a);
    case EU_OP_LRP: return multiply_add(mode, a, b, multiply(mode, add(mode, one, m_negate(mode, a)), c));
    case EU_OP_FRC: return fraction(mode, a);
    case EU_OP_RNDU: return float_compute(mode, FLOAT_CEIL, a);
    case EU_OP_RNDD: return round_down(mode, a);
    case EU_OP_RNDE: return float_compute(mode, FLOAT_NEAREST, a);
    case EU_OP_RNDZ: return float_compute(mode, FLOAT_TRUNCATE, a);
    case EU_OP_INV: return float_compute(mode, FLOAT_DIV, one, a);
    case EU_OP_RSQRT: return float_compute(mode, FLOAT_DIV, one, float_compute(mode, FLOAT_SQRT, a));
    case EU_OP_FDIV:
    case EU_OP_INVM: return float_compute(mode, FLOAT_DIV, a, b);
    case EU_OP_SQRT:
    case EU_OP_RSQRTM: return float_compute(mode, FLOAT_SQRT, a);
    case EU_OP_EXP: return power_of_two(mode, a);
    case EU_OP_LOG: return logarithm(mode, a);
    case EU_OP_POW: return power_of_two(mode, multiply(mode, b, logarithm(mode, m_abs(mode, a))));
    case EU_OP_SIN: return m_sin(mode, a);
    case EU_OP_COS: return m_cos(mode, a);
    default: return a; /* the moves */
    }
}

ir_ref lower_float_operation(const struct operation *o)
{
    struct float_mode mode = float_mode_of(o->t, eu_execution_type(o->inst) == EU_DF ? 64 : 32);
    switch (o->inst->op) {
    case EU_OP_DP2: return dot_product(o, mode, 2);
    case EU_OP_DP3:
    case EU_OP_DPH: return dot_product(o, mode, 3);
    case EU_OP_DP4: return dot_product(o, mode, 4);
    case EU_OP_LINE:
    case EU_OP_PLN: return plane(o, mode);
    default: return elementwise_operation(o, mode);
    }
}
