#include "emit.h"

#include "support/test.h"

struct emit_operand emit_vector(enum emit_file file, unsigned reg, enum eu_type type)
{
    return (struct emit_operand){file, type, reg, .vstride = 4, .width = 3, .hstride = 1};
}

struct emit_operand emit_scalar(enum emit_file file, unsigned reg, unsigned subreg_bytes, enum eu_type type)
{
    return (struct emit_operand){file, type, reg, subreg_bytes};
}

struct emit_operand emit_immediate(uint64_t value, enum eu_type type)
{
    return (struct emit_operand){EMIT_IMMEDIATE, type, .immediate = value};
}

/* A type that the form lacks becomes whichever it has last, which is as good a test. */
static void set_type(eu_bits *bits, eu_field field, const uint8_t *types, enum eu_type type)
{
    unsigned last = eu_field_get(~(eu_bits)0, field), number = 0;
    while (number < last && types[number] != type)
        number++;
    eu_field_set(bits, field, number);
}

static void set_operand(eu_bits *bits, const struct eu_operand_layout *layout, unsigned index,
                        const struct emit_operand *operand)
{
    const struct eu_operand_fields *fields = &layout->operands[index];
    if (operand->file == EMIT_IMMEDIATE && fields->is_immediate) {
        bool wide = eu_type_bytes(operand->type) == 8 && fields->immediate64;
        bool repeated = eu_type_bytes(operand->type) == 2 && operand->type < EU_UV;
        eu_field_set(bits, fields->is_immediate, 1);
        eu_field_set(bits, fields->is_grf, layout->immediate_types[0] == EU_UD); /* both bits, before Gen12 */
        set_type(bits, fields->type, layout->immediate_types, operand->type);
        eu_field_set(bits, wide ? fields->immediate64 : fields->immediate,
                     repeated ? (operand->immediate & 0xFFFF) * 0x10001 : operand->immediate);
        return;
    }
    set_type(bits, fields->type, layout->register_types, operand->type);
    eu_field_set(bits, fields->is_half, operand->type == EU_HF);
    eu_field_set(bits, fields->is_grf, operand->file != EMIT_SPECIAL);
    eu_field_set(bits, fields->is_arf, operand->file == EMIT_SPECIAL);
    eu_field_set(bits, fields->reg, operand->reg);
    eu_field_set(bits, fields->subreg_bytes, operand->subreg_bytes);
    if (operand->file == EMIT_INDIRECT) {
        eu_field_set(bits, fields->is_indirect, 1);
        eu_field_set(bits, fields->address_index, operand->address_index);
        eu_field_set(bits, fields->address_offset, operand->address_offset);
    }
    eu_field_set(bits, fields->vstride, operand->vstride);
    eu_field_set(bits, fields->width, operand->width);
    eu_field_set(bits, fields->hstride,
                 index || operand->hstride || !fields->is_indirect ? operand->hstride : 1);
    eu_field_set(bits, fields->swizzle, operand->swizzle);
    eu_field_set(bits, fields->replicate, operand->replicate);
    eu_field_set(bits, fields->negate, operand->negate);
    eu_field_set(bits, fields->absolute, operand->absolute);
}

/* The operands of a math macro have no subregister or swizzle. */
static void set_no_macro(eu_bits *bits, const struct eu_operand_fields *fields)
{
    enum { NO_MACRO = 8 };
    eu_field_set(bits, fields->subreg_bytes, 0);
    eu_field_set(bits, fields->replicate, 0);
    eu_field_set(bits, fields->swizzle, 0);
    eu_field_set(bits, fields->macro, NO_MACRO);
}

static eu_bits encode_control(const struct eu_encoding *encoding, const struct emit_inst *inst)
{
    const struct eu_control_fields *control = encoding->control;
    const struct eu_op_info *info = &eu_ops[inst->op];
    unsigned number = encoding->ver >= 12 ? info->gen12_code : info->code;
    eu_bits bits = info->traits & EU_MATH ? EU_OPCODE_MATH : number;
    eu_field_set(&bits, control->condition, info->traits & EU_MATH ? number : inst->condition);
    eu_field_set(&bits, control->align16, inst->align16);
    eu_field_set(&bits, control->lanes_log2, __builtin_ctz(inst->lanes));
    eu_field_set(&bits, control->first_lane, inst->first_lane);
    eu_field_set(&bits, control->no_mask, inst->no_mask);
    eu_field_set(&bits, control->predicate, inst->predicate);
    eu_field_set(&bits, control->predicate_inverted, inst->inverted);
    eu_field_set(&bits, control->flag, inst->flag);
    eu_field_set(&bits, control->saturate, inst->saturate);
    eu_field_set(&bits, control->writes_accumulator, inst->writes_accumulator);
    return bits;
}

static bool append(struct code *code, eu_bits bits)
{
    assert_true(code->size + sizeof(bits) <= sizeof(code->bytes));
    memcpy(code->bytes + code->size, &bits, sizeof(bits));
    struct eu_inst decoded;
    struct error error;
    bool legal = eu_decode(code->gen, code->bytes, code->size + sizeof(bits), code->size, &decoded, &error);
    code->size += legal ? sizeof(bits) : 0;
    return legal;
}

bool emit_try(struct code *code, const struct emit_inst *inst)
{
    const struct eu_encoding *encoding = eu_encoding_of(code->gen);
    const struct eu_op_info *info = &eu_ops[inst->op];
    const struct eu_operand_layout *layout =
        &encoding->forms[(info->sources == 3 ? EU_FORM_TERNARY1 : EU_FORM_ALIGN1) + inst->align16];
    if (!layout->operands || code->gen->ver < info->first_ver || code->gen->ver > info->last_ver)
        return false;

    eu_bits bits = encode_control(encoding, inst);
    /* Operands of a three-source form share type bits, and the first source has the last word. */
    set_operand(&bits, layout, 0, &inst->dst);
    for (unsigned i = info->sources; i > 0; i--)
        set_operand(&bits, layout, i, &inst->src[i - 1]);
    for (unsigned i = 0; info->traits & EU_MACRO && i <= info->sources; i++)
        set_no_macro(&bits, &layout->operands[i]);
    if (info->traits & EU_JIP) {
        bool in_src1 = encoding->ver < 12 && (inst->op == EU_OP_JMPI || inst->op == EU_OP_CALL);
        eu_field_set(&bits, layout->operands[in_src1 ? 2 : 1].is_immediate, 1);
    }
    return append(code, bits);
}

uint32_t emit(struct code *code, const struct emit_inst *inst)
{
    uint32_t offset = code->size;
    if (!emit_try(code, inst))
        fail_msg("the decoder refuses the test's own `%s`", eu_ops[inst->op].mnemonic);
    return offset;
}

void emit_always(struct code *code, enum eu_op op, unsigned lanes, struct emit_operand dst,
                 struct emit_operand a, struct emit_operand b)
{
    emit(code, &(struct emit_inst){op, lanes, .no_mask = true, .dst = dst, .src = {a, b}});
}

void emit_send(struct code *code, const struct emit_inst *control, struct emit_message message)
{
    const struct eu_encoding *encoding = eu_encoding_of(code->gen);
    const struct eu_send_fields *fields = encoding->send;
    eu_bits bits =
        encode_control(encoding, control ? control : &(struct emit_inst){EU_OP_SEND, 8, .no_mask = true});
    if (message.second_length && encoding->split_send) {
        fields = encoding->split_send;
        eu_field_set(&bits, EU_BITS(6, 0), EU_OPCODE_SENDS);
    }
    eu_field_set(&bits, fields->sfid, message.sfid);
    eu_field_set(&bits, fields->end_of_thread, message.end_of_thread);
    eu_field_set(&bits, fields->dst.is_grf, message.reply_reg != 0);
    eu_field_set(&bits, fields->dst.reg, message.reply_reg);
    eu_field_set(&bits, fields->src[0].is_grf, 1);
    eu_field_set(&bits, fields->src[0].reg, message.first_reg);
    eu_field_set(&bits, fields->src[1].is_grf, message.second_reg != 0);
    eu_field_set(&bits, fields->src[1].reg, message.second_reg);
    if (!fields->descriptor_in_a0) {
        const struct eu_operand_fields *source = &encoding->forms[EU_FORM_ALIGN1].operands[2];
        eu_field_set(&bits, source->is_immediate, 1);
        eu_field_set(&bits, source->is_grf, 1);
    }
    eu_field_set(&bits, fields->descriptor, message.descriptor);
    eu_field_set(&bits, fields->extended, message.second_length << 6);
    assert_true(append(code, bits));
}

void emit_wait(struct code *code)
{
    const struct eu_encoding *encoding = eu_encoding_of(code->gen);
    bool syncs = encoding->ver >= 12;
    eu_bits bits =
        encode_control(encoding, &(struct emit_inst){syncs ? EU_OP_SYNC : EU_OP_WAIT, 1, .no_mask = true,
                                                     .condition = syncs ? EU_SYNC_BARRIER : 0});
    eu_field_set(&bits, encoding->forms[EU_FORM_ALIGN1].operands[1].reg, syncs ? 0 : ARF_N0);
    assert_true(append(code, bits));
}

void emit_nop_at(struct code *code, uint32_t offset)
{
    eu_bits bits = encode_control(eu_encoding_of(code->gen), &(struct emit_inst){EU_OP_NOP, 1});
    memcpy(code->bytes + offset, &bits, sizeof(bits));
}

static void set_distance(struct code *code, uint32_t branch, eu_field field, uint32_t target)
{
    eu_bits bits;
    memcpy(&bits, code->bytes + branch, sizeof(bits));
    bool from_next = code->gen->ver < 12 && (bits & EU_OPCODE_MASK) == eu_ops[EU_OP_JMPI].code;
    eu_field_set(&bits, field, target - branch - (from_next ? sizeof(bits) : 0));
    memcpy(code->bytes + branch, &bits, sizeof(bits));
}

void emit_set_jip(struct code *code, uint32_t branch, uint32_t target)
{
    set_distance(code, branch, eu_encoding_of(code->gen)->control->jip, target);
}

void emit_set_uip(struct code *code, uint32_t branch, uint32_t target)
{
    set_distance(code, branch, eu_encoding_of(code->gen)->control->uip, target);
}

void code_print(const struct code *code)
{
    struct eu_inst inst;
    for (uint32_t offset = 0; offset < code->size; offset += inst.size) {
        struct error line;
        if (eu_decode(code->gen, code->bytes, code->size, offset, &inst, &line))
            eu_format(code->gen, &inst, line.text, sizeof(line.text));
        if (inst.op != EU_OP_NOP)
            print_error("L%-5u %s\n", offset, line.text);
    }
}
