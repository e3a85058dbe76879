/* Decodes one EU instruction to struct eu_inst. It expands a compacted instruction, finds the operation, and
 * reads the fields through the generation's tables in gen/eu_encoding.c. Operands are left to
 * decode_operand.c. The codes of predicates and conditional modifiers are in SKL PRM vol. 2b, "PredCtrl" and
 * "CondModifier". */
#include "gen/message.h"
#include "vgpu/eu/accumulator.h"
#include "vgpu/eu/decoder.h"

#include <string.h>

static const struct eu_operand scalar = {.type = EU_UD, .width = 1, .swizzle = EU_SWIZZLE_NONE};

/* `movi` takes each lane's element from a word of a0 of its own, whatever the region says (IVB PRM vol. 4
 * part 3, "movi"). From Gen11 on it has a second source, which is null or stands for the first one's offset:
 * where Intel's media driver has r[a0.0,32] for Gen11, the same kernel for Gen12 has an immediate 32. */
static bool decode_movi(struct decoder *d)
{
    const struct eu_operand_fields *second = &d->encoding->forms[EU_FORM_ALIGN1].operands[2];
    struct eu_operand *source = &d->inst->src[0];
    source->address_per_row = source->within_register = true;
    source->vstride = source->hstride = 0;
    source->width = 1;
    if (d->gen->ver < 11 || source->file != EU_FILE_INDIRECT || !get(d, second->is_immediate))
        return true;
    int32_t offset = (int32_t)get(d, second->immediate);
    if (source->offset || offset < -512 || offset >= 512)
        return error_set(d->error, "its immediate must be the only offset, from -512 to 511");
    source->offset = (int16_t)offset;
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
    return inst->op != EU_OP_MOVI || decode_movi(d);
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
    if (!decode_message_part(d, &fields->dst, &inst->dst))
        return false;
    /* Nothing is written without a reply. IGT's and i965's kernels end the thread with a `send` to acc0. */
    if (eu_is_accumulator(&inst->dst) && !in_a0 &&
        !gen_descriptor_reply_regs(inst->send.descriptor.immediate))
        inst->dst = (struct eu_operand){.type = inst->dst.type, .width = 1, .swizzle = EU_SWIZZLE_NONE};
    return true;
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

    /* `calla` is absolute. Other branches are relative to themselves, except that before Gen12 `jmpi` is
     * relative to the next instruction. */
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
