/* From the bits of any generation to struct eu_inst. */
#include "gen/eu_encoding.h"
#include "vgpu/eu/inst.h"
#include "vgpu/eu/validate.h"

#include <string.h>

enum { SPECIAL_NULL = 0x00, SPECIAL_ACCUMULATOR = 0x20, SPECIAL_CHANNEL_ENABLE = 0x40, SPECIAL_IP = 0xA0 };
enum { VSTRIDE_PER_ROW = 15, MACRO_NONE = 8 };

struct decoder {
    const struct gen_info *gen;
    const struct eu_encoding *encoding;
    eu_bits bits;
    struct eu_inst *inst;
    struct error *error;
};

static const struct eu_operand scalar = {.type = EU_UD, .width = 1, .swizzle = EU_SWIZZLE_NONE};

static uint64_t get(const struct decoder *d, eu_field field)
{
    return eu_field_get(d->bits, field);
}

static unsigned stride(unsigned code)
{
    return code ? 1u << (code - 1) : 0;
}

static bool decode_special(struct decoder *d, unsigned number, unsigned subreg, struct eu_operand *operand)
{
    const struct eu_inst *inst = d->inst;
    bool is_accumulator = number >> 4 == SPECIAL_ACCUMULATOR >> 4;
    if (operand == &inst->src[1] && inst->op != EU_OP_SEND &&
        !(is_accumulator && (d->gen->ver >= 12 || inst->source_count == 3)))
        return error_set(d->error, "its second source cannot be this architecture register");

    operand->offset = (int16_t)subreg;
    switch (number) {
    case SPECIAL_NULL: operand->file = EU_FILE_NULL; return true;
    case SPECIAL_CHANNEL_ENABLE: operand->file = EU_FILE_CHANNEL_ENABLE; return true;
    case SPECIAL_IP: operand->file = EU_FILE_IP; return true;
    default: break;
    }
    const struct eu_special_register *special = eu_special_by_number(number);
    if (!special || subreg >= special->bytes_each)
        return error_set(d->error, "unknown architecture register 0x%02x, byte %u", number, subreg);
    operand->file = EU_FILE_DIRECT;
    operand->offset = (int16_t)(special->offset + (number - special->number) * special->bytes_each + subreg);
    return true;
}

static bool decode_register(struct decoder *d, const struct eu_operand_fields *fields,
                            struct eu_operand *operand)
{
    if (get(d, fields->is_indirect)) {
        operand->file = EU_FILE_INDIRECT;
        operand->address_index = get(d, fields->address_index);
        operand->offset = (int16_t)((get(d, fields->address_offset) ^ 0x200) - 0x200);
        return true;
    }
    unsigned number = get(d, fields->reg);
    unsigned subreg = eu_ops[d->inst->op].traits & EU_MACRO ? 0 : get(d, fields->subreg_bytes);
    if (fields->is_general ? !get(d, fields->is_general) : get(d, fields->is_special))
        return decode_special(d, number, subreg, operand);
    if (number >= EU_GRF_COUNT)
        return error_set(d->error, "there is no register r%u", number);
    operand->file = EU_FILE_DIRECT;
    operand->offset = (int16_t)(number * EU_REG_BYTES + subreg);
    return true;
}

static bool decode_type(struct decoder *d, const uint8_t *types, const struct eu_operand_fields *fields,
                        struct eu_operand *operand)
{
    operand->type = types[get(d, fields->type)];
    if (fields->is_half && d->gen->ver > 8 && (operand->type == EU_F || operand->type == EU_HF))
        operand->type = get(d, fields->is_half) ? EU_HF : EU_F;
    if (operand->type == EU_NO_TYPE)
        return error_set(d->error, "unknown data type %u", (unsigned)get(d, fields->type));
    if (eu_type_bytes(operand->type) == 8 && !d->encoding->has_64_bit_types)
        return error_set(d->error, "%s has no 64-bit types", d->gen->name);
    return true;
}

static bool decode_immediate(struct decoder *d, const struct eu_operand_layout *layout,
                             const struct eu_operand_fields *fields, struct eu_operand *operand)
{
    operand->file = EU_FILE_IMMEDIATE;
    if (!decode_type(d, layout->immediate_types, fields, operand))
        return false;
    unsigned bytes = operand->type >= EU_UV ? 4 : eu_type_bytes(operand->type);
    if (bytes == 8 && d->inst->source_count > 1)
        return error_set(d->error, "a 64-bit immediate must be the only source");
    if (d->inst->source_count == 3 ? bytes != 2 : operand != &d->inst->src[d->inst->source_count - 1])
        return error_set(d->error, "this source cannot be such an immediate");
    operand->immediate = get(d, bytes == 8 ? fields->immediate64 : fields->immediate) & low_bits(8 * bytes);

    /* A vector expands to eight words, and a lane takes the one that lines up with its destination. IGC
     * counts on that for dwords. Where the destination is longer than the words, the hardware's manuals
     * promise nothing. */
    unsigned words = d->inst->dst.hstride * eu_type_bytes(d->inst->dst.type) / 2;
    if (operand->type == EU_UV || operand->type == EU_V)
        operand->hstride = words > 1 && words * d->inst->lanes <= 8 ? words : 1;
    return true;
}

static void set_region(struct eu_operand *operand, unsigned vstride, unsigned width, unsigned hstride)
{
    operand->vstride = vstride;
    operand->width = width;
    operand->hstride = hstride;
}

/* Align16 swizzles and masks 32-bit halves of a 64-bit type, two elements to a row. */
static void set_align16_region(struct eu_operand *operand, bool rows_advance, unsigned swizzle)
{
    unsigned width = eu_type_bytes(operand->type) == 8 ? 2 : 4;
    set_region(operand, rows_advance ? width : 0, width, 1);
    unsigned pair = (swizzle >> 1 & 1) | (swizzle >> 5 & 1) << 2;
    operand->swizzle = width == 4 ? swizzle : pair | (pair + 0xA) << 4;
}

static bool decode_source_region(struct decoder *d, enum eu_form form, const struct eu_operand_fields *fields,
                                 struct eu_operand *operand)
{
    unsigned vstride = get(d, fields->vstride), width = get(d, fields->width);
    unsigned hstride = stride(get(d, fields->hstride));

    switch (form) {
    case EU_FORM_ALIGN1:
        operand->address_per_row = vstride == VSTRIDE_PER_ROW && operand->file == EU_FILE_INDIRECT;
        if ((vstride > 6 && !operand->address_per_row) || width > 4)
            return error_set(d->error, "a region has a reserved stride or width");
        set_region(operand, operand->address_per_row ? 0 : stride(vstride), 1u << width, hstride);
        return true;
    case EU_FORM_TERNARY1:
        /* The width is implied, and the last source has only a horizontal stride. */
        vstride = fields->vstride ? d->encoding->forms[form].vstrides[vstride] : hstride;
        if (hstride > vstride)
            return error_set(d->error, "the region <%u;%u> has no width", vstride, hstride);
        set_region(operand, vstride, hstride ? vstride / hstride : MAX(vstride, 1), hstride);
        return true;
    default:
        if (!get(d, fields->replicate))
            set_align16_region(operand, !fields->vstride || vstride, get(d, fields->swizzle));
        return true;
    }
}

static void decode_destination_region(struct decoder *d, enum eu_form form,
                                      const struct eu_operand_fields *fields)
{
    struct eu_inst *inst = d->inst;
    unsigned code = get(d, fields->hstride), mask = get(d, fields->swizzle);
    set_region(&inst->dst, 0, inst->lanes, form == EU_FORM_ALIGN1 ? stride(code) : code + 1);
    if (inst->align16)
        inst->writemask = eu_type_bytes(inst->dst.type) == 8 ? ((mask & 1) | (mask >> 1 & 2)) * 5 : mask;
}

/* Operand 0 is the destination. */
static bool decode_operand(struct decoder *d, enum eu_form form, unsigned index)
{
    const struct eu_operand_layout *layout = &d->encoding->forms[form];
    const struct eu_operand_fields *fields = &layout->operands[index];
    struct eu_operand *operand = index ? &d->inst->src[index - 1] : &d->inst->dst;

    if (get(d, fields->is_immediate))
        return decode_immediate(d, layout, fields, operand);
    if (!decode_type(d, layout->register_types, fields, operand) || !decode_register(d, fields, operand))
        return false;
    operand->negate = get(d, fields->negate);
    operand->absolute = get(d, fields->absolute);

    if (eu_ops[d->inst->op].traits & EU_MACRO) {
        unsigned macro = get(d, fields->macro);
        operand->macro = macro < MACRO_NONE ? macro + 1 : 0;
        set_region(operand, 0, d->inst->lanes, 1);
        return true;
    }
    if (index)
        return decode_source_region(d, form, fields, operand);
    decode_destination_region(d, form, fields);
    return true;
}

static bool decode_arithmetic(struct decoder *d)
{
    const struct eu_control_fields *control = d->encoding->control;
    struct eu_inst *inst = d->inst;
    unsigned traits = eu_ops[inst->op].traits;

    inst->saturate = get(d, control->saturate);
    inst->writes_accumulator = get(d, control->writes_accumulator);
    if (inst->op == EU_OP_MACH && d->gen->ver >= 11 && !inst->writes_accumulator)
        inst->op = EU_OP_MACL;

    static const enum eu_condition conditions[] = {
        EU_COND_NONE, EU_COND_EQ, EU_COND_NE,   EU_COND_GT,       EU_COND_GE,
        EU_COND_LT,   EU_COND_LE, EU_COND_NONE, EU_COND_OVERFLOW, EU_COND_UNORDERED};
    unsigned condition = traits & EU_MATH ? 0 : get(d, control->condition);
    if (condition >= ARRAY_SIZE(conditions) || (condition && !conditions[condition]))
        return error_set(d->error, "unknown condition %u", condition);
    inst->condition = traits & EU_MATH && traits & EU_MACRO ? EU_COND_EARLY_OUT : conditions[condition];

    enum eu_form form = (inst->source_count == 3 ? EU_FORM_TERNARY1 : EU_FORM_ALIGN1) + inst->align16;
    if (!d->encoding->forms[form].operands)
        return error_set(d->error, "%s has no Align%d form of it", d->gen->name, inst->align16 ? 16 : 1);
    for (unsigned i = 0; i <= inst->source_count; i++)
        if (!decode_operand(d, form, i))
            return false;
    return true;
}

static struct eu_operand descriptor_operand(bool in_a0, unsigned dword, uint32_t immediate)
{
    struct eu_operand operand = scalar;
    operand.file = in_a0 ? EU_FILE_DIRECT : EU_FILE_IMMEDIATE;
    operand.offset = (int16_t)(in_a0 ? EU_ADDRESS + 4 * dword : 0);
    operand.immediate = in_a0 ? 0 : immediate;
    return operand;
}

static bool decode_message_part(struct decoder *d, const struct eu_operand_fields *fields,
                                struct eu_operand *part)
{
    if (fields->type)
        part->type = d->encoding->forms[EU_FORM_ALIGN1].register_types[get(d, fields->type)];
    return decode_register(d, fields, part);
}

static bool decode_send(struct decoder *d, unsigned opcode)
{
    struct eu_inst *inst = d->inst;
    const struct eu_send_fields *fields =
        opcode >= EU_OPCODE_SENDS ? d->encoding->split_send : d->encoding->send;
    if (!fields)
        return error_set(d->error, "%s has no `sends`", d->gen->name);

    bool in_a0 = fields->descriptor_in_a0 ? get(d, fields->descriptor_in_a0)
                                          : !get(d, fields->descriptor_is_immediate);
    inst->send = (struct eu_send){
        .sfid = get(d, fields->sfid),
        .end_of_thread = get(d, fields->end_of_thread),
        .waits_for_scoreboard = opcode == EU_OPCODE_SENDC || opcode == EU_OPCODE_SENDSC,
        .descriptor = descriptor_operand(in_a0, 0, get(d, fields->descriptor)),
        .extended = descriptor_operand(get(d, fields->extended_in_a0), get(d, fields->extended_dword),
                                       get(d, fields->extended)),
    };
    inst->source_count = fields->src[1].reg ? 2 : 1;
    for (unsigned i = 0; i < inst->source_count; i++)
        if (!decode_message_part(d, &fields->src[i], &inst->src[i]))
            return false;
    return decode_message_part(d, &fields->dst, &inst->dst);
}

/* Targets that overflow miss every instruction, as others past the end do. */
static int32_t branch_target(uint32_t base, uint32_t distance)
{
    return (int32_t)CLAMP((int64_t)base + (int32_t)distance, -1, INT32_MAX - 16);
}

/* Always a dword. Before Gen12 the instruction still says whether it is signed. */
static bool decode_branch_operand(struct decoder *d, const struct eu_operand_fields *fields,
                                  struct eu_operand *operand)
{
    const uint8_t *types = d->encoding->forms[EU_FORM_ALIGN1].register_types;
    operand->type = d->gen->ver < 12 && types[get(d, fields->type)] == EU_UD ? EU_UD : EU_D;
    return decode_register(d, fields, operand);
}

static bool decode_branch(struct decoder *d)
{
    const struct eu_control_fields *control = d->encoding->control;
    const struct eu_operand_fields *operands = d->encoding->forms[EU_FORM_ALIGN1].operands;
    struct eu_inst *inst = d->inst;
    bool is_call = inst->op == EU_OP_CALL || inst->op == EU_OP_CALLA, is_jump = inst->op == EU_OP_JMPI;
    bool before_gen12 = d->gen->ver < 12;

    if (inst->op == EU_OP_IF || inst->op == EU_OP_ELSE || inst->op == EU_OP_GOTO)
        inst->branch_control = get(d, control->writes_accumulator);
    inst->leaves_if_false = inst->op == EU_OP_IF || (inst->op == EU_OP_GOTO && d->gen->ver < 11);
    if (inst->op == EU_OP_RET)
        return decode_branch_operand(d, &operands[1], &inst->src[0]);
    if (is_call && !decode_branch_operand(d, &operands[0], &inst->dst))
        return false;

    uint32_t base = inst->op == EU_OP_CALLA ? 0 : inst->offset + (is_jump && before_gen12 ? inst->size : 0);
    const struct eu_operand_fields *target = &operands[(is_call || is_jump) && before_gen12 ? 2 : 1];
    if ((is_call || is_jump) && !get(d, target->is_immediate)) {
        inst->jip = (int32_t)base;
        inst->source_count = 1;
        return decode_branch_operand(d, target, &inst->src[0]);
    }
    if ((inst->op == EU_OP_BRD || inst->op == EU_OP_BRC) && !get(d, target->is_immediate))
        return error_set(d->error, "a target in a register is not implemented");
    inst->jip = branch_target(base, get(d, control->jip));
    if (eu_ops[inst->op].traits & EU_UIP)
        inst->uip = branch_target(base, get(d, control->uip));
    return true;
}

static bool decode_sync(struct decoder *d)
{
    struct eu_inst *inst = d->inst;
    const struct eu_operand_fields *source = &d->encoding->forms[EU_FORM_ALIGN1].operands[1];
    inst->sync = get(d, d->encoding->control->condition);
    if (get(d, source->is_immediate))
        inst->src[0] = descriptor_operand(false, 0, get(d, source->immediate));
    if (inst->sync == EU_SYNC_BARRIER)
        inst->op = EU_OP_WAIT;
    else if (inst->sync != EU_SYNC_NOP && inst->sync != EU_SYNC_ALL_READS && inst->sync != EU_SYNC_ALL_WRITES)
        return error_set(d->error, "function %u is not implemented", inst->sync);
    return true;
}

static bool decode_predicate(struct decoder *d)
{
    struct eu_inst *inst = d->inst;
    unsigned code = get(d, d->encoding->control->predicate);
    if (code > (inst->align16 ? 7 : 13))
        return error_set(d->error, "unknown predicate %u", code);

    if (code < 2) {
        inst->predicate = code ? EU_PREDICATE_LANE : EU_PREDICATE_NONE;
    } else if (inst->align16 && code < 6) {
        inst->predicate = EU_PREDICATE_COMPONENT;
        inst->predicate_group = code - 2;
    } else if (code < 4) {
        inst->predicate = code & 1 ? EU_PREDICATE_ALL_FLAGS : EU_PREDICATE_ANY_FLAG;
    } else {
        inst->predicate = code & 1 ? EU_PREDICATE_ALL : EU_PREDICATE_ANY;
        inst->predicate_group = 1 << (code / 2 - 1);
    }
    inst->predicate_inverted = code && get(d, d->encoding->control->predicate_inverted);
    return true;
}

static bool decode_fields(struct decoder *d, unsigned opcode)
{
    const struct eu_control_fields *control = d->encoding->control;
    struct eu_inst *inst = d->inst;
    if (inst->op == EU_OP_NOP)
        return true;

    inst->source_count = eu_ops[inst->op].sources;
    inst->align16 = get(d, control->align16);
    inst->lanes = 1 << get(d, control->lanes_log2);
    inst->first_lane = get(d, control->first_lane);
    inst->no_mask = get(d, control->no_mask);
    inst->flag = get(d, control->flag);
    if (!decode_predicate(d))
        return false;

    switch (inst->op) {
    case EU_OP_SEND: return decode_send(d, opcode);
    case EU_OP_SYNC: return decode_sync(d);
    case EU_OP_WAIT:
        return decode_register(d, &d->encoding->forms[EU_FORM_ALIGN1].operands[1], &inst->src[0]);
    default: return eu_ops[inst->op].traits & EU_ON_ANY ? decode_arithmetic(d) : decode_branch(d);
    }
}

static bool decode_instruction(struct decoder *d)
{
    unsigned opcode = d->bits & EU_OPCODE_MASK;
    if (d->inst->size == 8 && !eu_expand(d->encoding, (uint64_t)d->bits, &d->bits))
        return error_set(d->error, "opcode 0x%02x cannot be compacted on %s", opcode, d->gen->name);

    bool math = opcode == EU_OPCODE_MATH;
    unsigned code = math ? get(d, d->encoding->control->condition) : opcode;
    bool send = opcode >= EU_OPCODE_SENDC && opcode <= EU_OPCODE_SENDSC;
    enum eu_op op = send ? EU_OP_SEND : eu_op_find(d->gen->ver, code, math);
    if (op == EU_OP_ILLEGAL)
        return error_set(d->error, "unknown instruction: %s has no %s 0x%02x", d->gen->name,
                         math ? "math function" : "opcode", code);
    d->inst->op = op;
    return (decode_fields(d, opcode) && eu_validate(d->inst, d->error)) ||
           error_wrap(d->error, "illegal `%s`", eu_ops[op].mnemonic);
}

static unsigned size_at(const uint8_t *code, size_t size, size_t offset)
{
    bool compacted = offset + 4 <= size && code[offset + EU_COMPACTED_BIT / 8] >> EU_COMPACTED_BIT % 8 & 1;
    return compacted ? 8 : 16;
}

bool eu_decode(const struct gen_info *gen, const uint8_t *code, size_t size, uint32_t offset,
               struct eu_inst *inst, struct error *error)
{
    const struct eu_inst blank = {.offset = offset,
                                  .size = size_at(code, size, offset),
                                  .lanes = 1,
                                  .writemask = EU_WRITEMASK_ALL,
                                  .dst = scalar,
                                  .src = {scalar, scalar, scalar}};
    *inst = blank;
    if ((size_t)offset + inst->size > size)
        return error_set(error, "the code ends inside an instruction");

    struct decoder d = {gen, eu_encoding_of(gen), .inst = inst, .error = error};
    memcpy(&d.bits, code + offset, inst->size);
    if (!decode_instruction(&d)) {
        *inst = blank;
        return false;
    }
    if (eu_ops[inst->op].traits & EU_UIP)
        inst->after_uip = inst->uip < 0 ? -1 : inst->uip + (int32_t)size_at(code, size, inst->uip);
    return true;
}
