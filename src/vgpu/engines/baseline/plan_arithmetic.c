/* Makes the step of an ALU instruction. The interpreter computes integers exactly, in 128 bits. Here the
 * ranges of the sources' types decide whether lanes of 32 or 64 bits give the same: they do if only the
 * result's low bits are kept, or else if all that is compared, shifted right or saturated fits the lane. */
#include "vgpu/engines/baseline/steps.h"

struct range {
    exact_int low, high;
};

/* Stands for any range that is too wide for a lane. */
static const struct range unbounded = {-((exact_int)1 << 100), (exact_int)1 << 100};

static struct range range_of_format(unsigned bits, bool is_signed)
{
    exact_int high = low_bits(bits - is_signed);
    return (struct range){is_signed ? ~high : 0, high};
}

static bool fits(struct range range, unsigned bits, bool is_signed)
{
    struct range lane = range_of_format(bits, is_signed);
    return range.low >= lane.low && range.high <= lane.high;
}

static struct range hull(struct range a, struct range b)
{
    return (struct range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static struct range sum(struct range a, struct range b)
{
    return (struct range){a.low + b.low, a.high + b.high};
}

static struct range product(struct range a, struct range b)
{
    if (!fits(a, 40, true) || !fits(b, 40, true))
        return unbounded;
    exact_int most = MAX(-a.low, a.high) * MAX(-b.low, b.high);
    return (struct range){-most, most};
}

static bool is_scalar_immediate(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_IMMEDIATE && eu_element_type(operand->type) == operand->type;
}

/* Of an integer source, with its modifiers. */
static struct range source_range(const struct eu_inst *inst, const struct eu_operand *operand)
{
    struct eu_integer_format format = eu_integer_format(operand);
    struct range range = range_of_format(format.bits, format.is_signed);
    if (is_scalar_immediate(operand))
        range.low = range.high = integer_wrap(operand->immediate, format.bits, format.is_signed);
    if (operand->absolute)
        range = (struct range){0, MAX(-range.low, range.high)};
    if (!operand->negate)
        return range;
    if (eu_negation_wraps(operand))
        return range_of_format(format.bits, true);
    exact_int inversion = (eu_ops[inst->op].traits & EU_BITWISE) != 0;
    return (struct range){-range.high - inversion, -range.low - inversion};
}

/* False for an operand that no step can reach, or whose use has an effect of its own. */
static bool find_place(const struct eu_operand *operand, unsigned lanes, unsigned end, struct place *place)
{
    *place = (struct place){.bytes = eu_stored_bytes(operand)};
    if (operand->file == EU_FILE_NULL || is_scalar_immediate(operand))
        return true;
    place->stride = IRREGULAR_STRIDE;
    if (operand->file == EU_FILE_IMMEDIATE)
        return true;
    bool is_plain_region = operand->swizzle == EU_SWIZZLE_NONE && __builtin_popcount(operand->width) == 1;
    if (operand->file == EU_FILE_INDIRECT)
        return is_plain_region && !operand->within_register;
    if (operand->file != EU_FILE_DIRECT || operand->offset >= (int)end)
        return false;

    unsigned first = eu_lane_offset(operand, 0), stride = lanes > 1 ? eu_lane_offset(operand, 1) - first : 0;
    bool is_linear = stride <= EU_REG_BYTES;
    for (unsigned lane = 0; lane < lanes; lane++)
        is_linear &= eu_lane_offset(operand, lane) == first + lane * stride;
    if (!is_linear)
        return is_plain_region && !eu_is_integer_accumulator(operand);
    first += operand->offset;
    if (eu_is_integer_accumulator(operand)) {
        if (stride % 2)
            return false;
        stride = eu_accumulator_channel(first + stride) - eu_accumulator_channel(first);
        first = eu_accumulator_channel(first);
    }
    place->offset = (int16_t)first;
    place->stride = stride;
    /* A step reads whole chunks of eight lanes, and up to a qword for each. */
    return first + ALIGN_UP(lanes, 8) * stride + sizeof(uint64_t) <= EU_REGISTER_BYTES;
}

static struct extension find_extension(const struct eu_inst *inst, const struct eu_operand *operand)
{
    const uint32_t float_sign = 1u << 31;
    if (eu_type_is_float(operand->type))
        return (struct extension){operand->absolute ? ~float_sign : ~0u, operand->negate ? float_sign : 0};
    struct eu_integer_format format = eu_integer_format(operand);
    uint32_t keep = (uint32_t)low_bits(format.bits);
    uint32_t sign = format.is_signed && format.bits < 32 ? 1u << (format.bits - 1) : 0;
    if (!operand->negate || operand->absolute)
        return (struct extension){keep, sign, sign};
    /* ~(x - sign) is ~x + sign, and a negation is one more. */
    return (struct extension){keep, ~sign, eu_ops[inst->op].traits & EU_BITWISE ? -sign : ~sign};
}

static bool plan_source(const struct eu_inst *inst, const struct eu_operand *operand,
                        struct step_source *source)
{
    bool is_integer = !eu_type_is_float(operand->type);
    struct eu_integer_format format = eu_integer_format(operand);
    struct extension extension = find_extension(inst, operand);
    if (is_scalar_immediate(operand))
        extension = (struct extension){
            .flip = (((uint32_t)operand->immediate & extension.keep) ^ extension.flip) - extension.bias};
    *source = (struct step_source){.extension = extension,
                                   .format = {format.bits, format.is_signed},
                                   .absolute = is_integer && operand->absolute,
                                   .negate = is_integer && operand->negate};
    bool has_odd_modifiers = operand->absolute && is_integer &&
                             (eu_ops[inst->op].traits & EU_BITWISE || !format.is_signed || format.bits > 32);
    return operand->file != EU_FILE_NULL && !has_odd_modifiers &&
           find_place(operand, inst->lanes, EU_NOTIFICATIONS, &source->place);
}

/* 0 for a condition that is no set of relations. */
static uint8_t relations_of(enum eu_condition condition)
{
    switch (condition) {
    case EU_COND_EQ: return EQUAL;
    case EU_COND_NE: return LESS | GREATER | UNORDERED;
    case EU_COND_GT: return GREATER;
    case EU_COND_GE: return GREATER | EQUAL;
    case EU_COND_LT: return LESS;
    case EU_COND_LE: return LESS | EQUAL;
    case EU_COND_UNORDERED: return UNORDERED;
    default: return 0;
    }
}

/* What an integer operation needs of its lanes. */
struct demands {
    struct range ordered; /* the values that it compares or shifts right */
    struct range result;
    bool needs_qwords;
};

/* False for an operation that no step has. */
static bool find_demands(const struct eu_inst *inst, const struct range *src, struct demands *demands)
{
    *demands = (struct demands){.result = unbounded};
    switch (inst->op) {
    case EU_OP_MOV: demands->result = src[0]; break;
    case EU_OP_ADD: demands->result = sum(src[0], src[1]); break;
    case EU_OP_MUL: demands->result = product(src[0], src[1]); break;
    case EU_OP_MAD: demands->result = sum(src[0], product(src[1], src[2])); break;
    case EU_OP_MAC: demands->result = sum(src[2], product(src[0], src[1])); break;
    case EU_OP_AVG:
        demands->ordered = demands->result = sum(sum(src[0], src[1]), (struct range){0, 1});
        break;
    case EU_OP_ASR: demands->ordered = demands->result = hull(src[0], (struct range){0, 0}); break;
    case EU_OP_SHR:
        demands->ordered = demands->result =
            eu_shr_keeps_sign(&inst->src[0]) ? hull(src[0], (struct range){0, 0})
                                             : range_of_format(eu_integer_format(&inst->src[0]).bits, false);
        break;
    case EU_OP_SEL:
        demands->result = hull(src[0], src[1]);
        demands->ordered = inst->condition ? demands->result : demands->ordered;
        break;
    case EU_OP_CSEL: *demands = (struct demands){src[2], hull(src[0], src[1])}; break;
    case EU_OP_CMP:
    case EU_OP_CMPN: *demands = (struct demands){hull(src[0], src[1])}; break;
    case EU_OP_NOT:
    case EU_OP_AND:
    case EU_OP_OR:
    case EU_OP_XOR:
    case EU_OP_SHL: break;
    case EU_OP_MACH: demands->needs_qwords = true; return eu_stored_bytes(&inst->dst) <= 4;
    case EU_OP_MACL:
    case EU_OP_ADDC:
    case EU_OP_SUBB:
    case EU_OP_IQOT:
    case EU_OP_IREM:
    case EU_OP_LZD:
    case EU_OP_FBL:
    case EU_OP_CBIT: demands->needs_qwords = true; break;
    default: return false;
    }
    return true;
}

static bool lanes_suffice(const struct demands *demands, unsigned bits, struct alu_step *step)
{
    step->is_unsigned = !fits(demands->ordered, bits, true);
    return fits(demands->ordered, bits, !step->is_unsigned) &&
           (!step->saturate || fits(demands->result, bits, true));
}

static enum step_kind plan_integers(const struct eu_inst *inst, const struct eu_operand *sources,
                                    struct alu_step *step)
{
    struct range ranges[3] = {{0}};
    for (unsigned i = 0; i < step->source_count; i++)
        ranges[i] = source_range(inst, &sources[i]);
    if (eu_type_is_float(inst->dst.type) && inst->op != EU_OP_CMP) {
        step->converts_integer = true;
        step->is_unsigned = !fits(ranges[0], 32, true);
        bool is_conversion = inst->op == EU_OP_MOV && inst->dst.type == EU_F && !inst->writes_accumulator;
        return is_conversion && fits(ranges[0], 32, !step->is_unsigned) ? STEP_FLOATS : STEP_INTERPRETED;
    }
    struct demands demands;
    if (!find_demands(inst, ranges, &demands))
        return STEP_INTERPRETED;
    bool has_long_shift = eu_type_bytes(inst->dst.type) == 8 || eu_type_bytes(sources[0].type) == 8;
    bool needs_qwords =
        demands.needs_qwords || inst->writes_accumulator || has_long_shift || step->dst.bytes == 8;
    if (!needs_qwords && lanes_suffice(&demands, 32, step))
        return STEP_DWORDS;
    bool divides = inst->op == EU_OP_IQOT || inst->op == EU_OP_IREM;
    if (divides && !fits(hull(ranges[0], ranges[1]), 40, true))
        return STEP_INTERPRETED;
    return lanes_suffice(&demands, 64, step) ? STEP_QWORDS : STEP_INTERPRETED;
}

static bool has_float_step(enum eu_op op)
{
    static const bool ops[EU_OP_COUNT] = {
        [EU_OP_MOV] = true,  [EU_OP_SEL] = true,   [EU_OP_CSEL] = true, [EU_OP_CMP] = true,
        [EU_OP_CMPN] = true, [EU_OP_ADD] = true,   [EU_OP_MUL] = true,  [EU_OP_MAC] = true,
        [EU_OP_MAD] = true,  [EU_OP_FRC] = true,   [EU_OP_RNDU] = true, [EU_OP_RNDD] = true,
        [EU_OP_RNDE] = true, [EU_OP_RNDZ] = true,  [EU_OP_INV] = true,  [EU_OP_FDIV] = true,
        [EU_OP_SQRT] = true, [EU_OP_RSQRT] = true, [EU_OP_EXP] = true,  [EU_OP_LOG] = true,
        [EU_OP_POW] = true,  [EU_OP_SIN] = true,   [EU_OP_COS] = true,  [EU_OP_LRP] = true};
    return ops[op];
}

static enum step_kind plan_floats(const struct eu_inst *inst, const struct eu_operand *sources,
                                  struct alu_step *step)
{
    bool is_all_singles = inst->dst.type != EU_HF && step->dst.bytes <= 4;
    for (unsigned i = 0; i < step->source_count; i++)
        is_all_singles &= eu_element_type(sources[i].type) == EU_F;
    step->copies_bits = eu_copies_bits(inst);
    return is_all_singles && has_float_step(inst->op) && !inst->writes_accumulator ? STEP_FLOATS
                                                                                   : STEP_INTERPRETED;
}

enum step_kind baseline_plan_arithmetic(const struct eu_inst *inst, struct alu_step *step)
{
    bool compares = inst->op == EU_OP_CMP || inst->op == EU_OP_CMPN;
    struct eu_operand sources[3] = {inst->src[0], inst->src[1], inst->src[2]};
    *step = (struct alu_step){.op = inst->op,
                              .source_count = inst->source_count,
                              .dst_type = inst->dst.type,
                              .relations = relations_of(inst->condition),
                              .saturate = inst->saturate && !compares,
                              .writes_flags = eu_writes_flags(inst)};
    bool needs_relations = inst->condition != EU_COND_NONE || compares || inst->op == EU_OP_CSEL;
    if ((needs_relations && !step->relations) || !find_place(&inst->dst, inst->lanes, EU_CONTROL, &step->dst))
        return STEP_INTERPRETED;

    if (eu_reads_accumulator(inst) || inst->writes_accumulator) {
        struct eu_operand accumulator = eu_implicit_accumulator(inst);
        if (!find_place(&accumulator, inst->lanes, EU_CONTROL, &step->accumulator) ||
            step->accumulator.stride == IRREGULAR_STRIDE || step->dst.stride == IRREGULAR_STRIDE)
            return STEP_INTERPRETED;
        if (eu_reads_accumulator(inst))
            sources[step->source_count++] = accumulator;
    }
    for (unsigned i = 0; i < step->source_count; i++)
        if (!plan_source(inst, &sources[i], &step->src[i]))
            return STEP_INTERPRETED;

    enum step_kind kind =
        (eu_type_is_float(eu_execution_type(inst)) ? plan_floats : plan_integers)(inst, sources, step);
    if (inst->dst.file == EU_FILE_NULL)
        step->dst.bytes = 0;
    return kind;
}
