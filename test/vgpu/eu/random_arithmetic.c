/* Draws fields at random until the decoder accepts them, so whatever it lets through gets tested. */
#include "generator.h"

static uint64_t random_float(struct generator *g, unsigned bits, unsigned fraction_bits)
{
    uint64_t top = low_bits(bits - 1 - fraction_bits), bias = top / 2, any = random_next(&g->random);
    uint64_t exponent = one_in(g, 3) ? PICK(g, 0, 0, 1, 2, top, top, top - 1, bias / 2, bias - 14, bias - 24,
                                            bias + 15, bias + 23, bias + 31, bias + 32, bias + 63, bias + 64)
                                     : bias - 3 + below(g, 11);
    uint64_t fraction = PICK(g, 0, 1, ~0ull, any << (fraction_bits - 3), any, any) & low_bits(fraction_bits);
    return (uint64_t)below(g, 2) << (bits - 1) | (exponent & top) << fraction_bits | fraction;
}

uint64_t generate_value(struct generator *g, enum eu_type type)
{
    uint64_t any = random_next(&g->random), sign = 1ull << (8 * eu_type_bytes(type) - 1);
    switch (type) {
    case EU_HF: return random_float(g, 16, 10);
    case EU_F: return random_float(g, 32, 23);
    case EU_DF: return random_float(g, 64, 52);
    case EU_UV:
    case EU_V: return PICK(g, any, 0x76543210);
    default:
        return PICK(g, any, any, any % 256, any % 34, -(any % 9), 0, 1, ~0ull, sign, sign - 1,
                    1ull << any % 64);
    }
}

static enum eu_type random_type(struct generator *g, unsigned traits)
{
    bool floats = !(traits & EU_ON_INTEGERS) || (traits & EU_ON_FLOATS && one_in(g, 2));
    if (eu_type_is_float(g->favourite) == floats && one_in(g, 2))
        return g->favourite;
    if (floats)
        return PICK(g, EU_F, EU_F, EU_F, EU_HF, EU_DF);
    return traits & EU_DWORDS_ONLY ? PICK(g, EU_UD, EU_D)
                                   : PICK(g, EU_UB, EU_B, EU_UW, EU_W, EU_UD, EU_D, EU_UD, EU_D, EU_UQ, EU_Q);
}

/* Mostly packed or scalar, as a compiler's are, and never wider than the instruction. */
static void random_region(struct generator *g, const struct emit_inst *inst, struct emit_operand *operand)
{
    unsigned widest = MIN(__builtin_ctz(inst->lanes), 4), shape = below(g, 8);
    operand->width = shape < 5 ? MIN(widest, 3) : below(g, widest + 1);
    operand->hstride = shape < 4 ? 1 : below(g, 4);
    operand->vstride = shape < 5 && operand->hstride ? operand->width + operand->hstride : below(g, 7);
    operand->swizzle = one_in(g, 2) ? EU_SWIZZLE_NONE : below(g, 256);
    if (shape == 7) {
        operand->vstride = operand->width = operand->hstride = 0;
        operand->replicate = true;
    } else if (eu_ops[inst->op].sources == 3) {
        operand->vstride = shape < 4 ? 3 : below(g, 4);
    } else if (inst->align16) {
        operand->vstride = one_in(g, 4) ? 0 : 3;
    }
}

static struct emit_operand random_operand(struct generator *g, const struct emit_inst *inst,
                                          enum eu_type type)
{
    unsigned bytes = eu_type_bytes(type);
    struct emit_operand operand = {EMIT_GENERAL, type, 1 + below(g, g->registers)};
    operand.subreg_bytes = one_in(g, 3) || inst->lanes < 4 ? bytes * below(g, EU_REG_BYTES / bytes) : 0;
    random_region(g, inst, &operand);

    unsigned kind = below(g, 32);
    if (kind < 4) {
        operand.file = EMIT_SPECIAL;
        operand.reg = PICK(g, ARF_ACC0, ARF_ACC0, ARF_ACC0, ARF_ACC0 + 1, ARF_F0, ARF_F0 + 1, ARF_A0);
    } else if (kind < 6 && eu_ops[inst->op].sources < 3) {
        operand.file = EMIT_INDIRECT;
        operand.address_index = one_in(g, 2) ? 0 : below(g, 16);
        operand.address_offset = (int)bytes * ((int)below(g, 8) - 4);
        if (!inst->align16 && one_in(g, 2))
            operand.vstride = 15;
    }
    return operand;
}

static struct emit_operand random_source(struct generator *g, const struct emit_inst *inst, enum eu_type type,
                                         bool may_be_immediate)
{
    if (may_be_immediate && one_in(g, 3)) {
        if (eu_type_bytes(type) == 1 || (!eu_type_is_float(type) && one_in(g, 4)))
            type = PICK(g, EU_UW, EU_W, EU_UV, EU_V);
        else if (type == EU_F && one_in(g, 8))
            type = EU_VF;
        return emit_immediate(generate_value(g, type), type);
    }
    if (one_in(g, 60)) {
        unsigned reg = PICK(g, ARF_CE0, ARF_IP, ARF_CR0, ARF_SR0, ARF_TM0);
        return emit_scalar(EMIT_SPECIAL, reg, reg == ARF_SR0 ? EU_DISPATCH_MASK - EU_STATE : 0, EU_UD);
    }
    struct emit_operand source = random_operand(g, inst, type);
    source.negate = one_in(g, 6);
    source.absolute = one_in(g, 10);
    return source;
}

void generate_predicate(struct generator *g, struct emit_inst *inst)
{
    inst->predicate = one_in(g, 4) ? 1 + below(g, inst->align16 ? 7 : 13) : PREDICATE_LANE;
    inst->inverted = one_in(g, 3);
    inst->flag = below(g, 4) & (inst->first_lane + inst->lanes > 16 ? 2 : 3);
}

static void random_control(struct generator *g, struct emit_inst *inst)
{
    bool needs_condition = inst->op == EU_OP_CMP || inst->op == EU_OP_CMPN || inst->op == EU_OP_CSEL;
    inst->align16 = g->code->gen->ver < 11 && (eu_ops[inst->op].sources == 3 || one_in(g, 12));
    inst->lanes = PICK(g, 1, 1, 2, 4, 8, 8, 8, 16, 16, 16, 32);
    if (inst->align16)
        inst->lanes = CLAMP(inst->lanes, 4, 16);
    inst->first_lane = one_in(g, 3) ? below(g, g->simd) & ~(MAX(inst->lanes, 4) - 1) : 0;
    inst->no_mask = one_in(g, inst->lanes == 1 ? 2 : 5);
    inst->saturate = one_in(g, 6);
    inst->writes_accumulator = one_in(g, 10) || inst->op == EU_OP_ADDC || inst->op == EU_OP_SUBB ||
                               (inst->op == EU_OP_MACH && one_in(g, 2));
    generate_predicate(g, inst);
    if (!one_in(g, inst->op == EU_OP_SEL ? 2 : 5))
        inst->predicate = 0;
    if (needs_condition || one_in(g, inst->op == EU_OP_SEL ? 2 : 6))
        inst->condition = one_in(g, 10) ? 8 + below(g, 2) : 1 + below(g, 6);
}

static struct emit_inst random_instruction(struct generator *g, enum eu_op op)
{
    struct emit_inst inst = {op};
    const struct eu_op_info *info = &eu_ops[op];
    random_control(g, &inst);

    enum eu_type type = random_type(g, info->traits);
    bool uses_condition = inst.condition && info->sources < 3 && op != EU_OP_SEL;
    inst.dst =
        random_operand(g, &inst, one_in(g, op == EU_OP_MOV ? 2 : 5) ? random_type(g, EU_ON_ANY) : type);
    inst.dst.hstride = (info->sources == 3 ? 0 : 1) + (one_in(g, 5) ? 1 + below(g, 2) : 0);
    inst.dst.swizzle = one_in(g, 2) ? EU_WRITEMASK_ALL : 1 + below(g, 15);
    if (uses_condition && one_in(g, 2))
        inst.dst = (struct emit_operand){.type = inst.dst.type, .swizzle = inst.dst.swizzle};

    for (unsigned i = 0; i < info->sources; i++) {
        unsigned family = eu_type_is_float(type) ? EU_ON_FLOATS : info->traits & ~EU_ON_ANY_FLOAT;
        bool may_be_immediate = info->sources == 3 ? i != 1 : i == info->sources - 1u;
        inst.src[i] = random_source(g, &inst, one_in(g, 4) ? random_type(g, family) : type, may_be_immediate);
    }
    if (op == EU_OP_MOVI) {
        inst.src[0].file = EMIT_INDIRECT;
        inst.src[0].address_index = 8 * below(g, 2);
        inst.src[0].address_offset = (int)below(g, 96) - 32;
    }
    return inst;
}

/* Any region from these addresses stays inside the dumped registers. They come from data or from constants.
 */
static void set_addresses(struct generator *g)
{
    struct emit_operand a0 = emit_vector(EMIT_SPECIAL, ARF_A0, EU_UW);
    unsigned reg = 1 + below(g, g->registers), kind = below(g, 3);
    struct emit_operand from = kind == 0   ? emit_vector(EMIT_GENERAL, reg, EU_UW)
                               : kind == 1 ? emit_scalar(EMIT_GENERAL, reg, 0, EU_UW)
                                           : emit_immediate(generate_value(g, EU_UV), EU_UV);
    emit_always(g->code, EU_OP_MOV, 16, a0, from, from);
    emit_always(g->code, EU_OP_AND, 16, a0, a0, emit_immediate(15, EU_UW));
    emit_always(g->code, EU_OP_SHL, 16, a0, a0, emit_immediate(3, EU_UW));
    emit_always(g->code, EU_OP_ADD, 16, a0, a0, emit_immediate(2 * EU_REG_BYTES, EU_UW));
}

static enum eu_op random_op(struct generator *g)
{
    enum eu_op op;
    do {
        op = one_in(g, 2) ? below(g, EU_OP_COUNT)
                          : PICK(g, EU_OP_MOV, EU_OP_MOV, EU_OP_MOV, EU_OP_ADD, EU_OP_ADD, EU_OP_MUL,
                                 EU_OP_MAD, EU_OP_CMP, EU_OP_SEL, EU_OP_AND, EU_OP_SHL, EU_OP_SHR, EU_OP_ASR);
    } while (!(eu_ops[op].traits & EU_ON_ANY) || g->code->gen->ver < eu_ops[op].first_ver ||
             g->code->gen->ver > eu_ops[op].last_ver);
    return op;
}

static bool stays_in_bounds(const struct eu_operand *operand, unsigned lanes)
{
    return operand->file != EU_FILE_INDIRECT || eu_lane_offset(operand, lanes - 1) < 2 * EU_REG_BYTES;
}

/* The `mul` that starts a product of dwords, and at times something between it and the `mach`. */
static void start_product(struct generator *g, const struct emit_inst *mach)
{
    struct emit_inst mul = {EU_OP_MUL,        mach->lanes,
                            mach->first_lane, .no_mask = one_in(g, 2),
                            .dst = mach->dst, .src = {mach->src[0], mach->src[1]}};
    struct emit_operand *low_words = &mul.src[1];
    mul.dst.file = EMIT_SPECIAL;
    mul.dst.reg = ARF_ACC0;
    low_words->type = EU_UW;
    low_words->vstride += low_words->vstride != 0;
    low_words->hstride += low_words->hstride != 0;
    if (emit_try(g->code, &mul) && one_in(g, 2))
        emit_always(g->code, EU_OP_NOT, 8, emit_vector(EMIT_GENERAL, 1 + below(g, g->registers), EU_UD),
                    emit_vector(EMIT_GENERAL, 1, EU_UD), (struct emit_operand){0});
}

void generate_arithmetic(struct generator *g)
{
    struct code *code = g->code;
    enum eu_op op = random_op(g);
    for (uint32_t start = code->size;; code->size = start) {
        struct emit_inst inst = random_instruction(g, op);
        if (inst.dst.file == EMIT_INDIRECT || inst.src[0].file == EMIT_INDIRECT ||
            inst.src[1].file == EMIT_INDIRECT)
            set_addresses(g);
        else if ((op == EU_OP_MACH || op == EU_OP_MACL) && !one_in(g, 4))
            start_product(g, &inst);
        struct eu_inst decoded;
        struct error error;
        uint32_t offset = code->size;
        if (emit_try(code, &inst) &&
            eu_decode(code->gen, code->bytes, code->size, offset, &decoded, &error) &&
            stays_in_bounds(&decoded.dst, inst.lanes) && stays_in_bounds(&decoded.src[0], inst.lanes) &&
            stays_in_bounds(&decoded.src[1], inst.lanes))
            return;
    }
}
