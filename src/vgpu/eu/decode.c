/* Decodes one EU instruction to struct eu_inst. It expands a compacted instruction, finds the operation, and
 * reads the fields through the generation's tables in gen/eu_encoding.c. Operands are left to
 * decode_operand.c. The codes of predicates and conditional modifiers are in SKL PRM vol. 2b, "PredCtrl" and
 * "CondModifier". */
#include "gen/eu_restrictions.h"
#include "gen/message.h"
#include "vgpu/eu/accumulator.h"
#include "vgpu/eu/decoder.h"

#include <string.h>

static const struct eu_operand scalar = {.type = EU_UD, .width = 1, .swizzle = EU_SWIZZLE_NONE};

static bool is_null(struct decoder *d, const struct eu_operand_fields *fields)
{
    return !get(d, fields->is_indirect) && !get(d, fields->is_grf) && !get(d, fields->reg) &&
           !get(d, fields->subreg_bytes);
}

/* `movi` takes each lane's element from a word of a0 of its own, whatever the region says (IVB PRM vol. 4
 * part 3, "movi"). From Gen11 on it has a second source, which is null or stands for the first one's offset:
 * where Intel's media driver has r[a0.0,32] for Gen11, the same kernel for Gen12 has an immediate 32. */
static bool decode_movi(struct decoder *d)
{
    const struct eu_operand_fields *second = basic_operand(d, 2);
    struct eu_operand *source = &d->inst->src[0];
    source->address_per_row = source->within_register = true;
    source->vstride = source->hstride = 0;
    source->width = 1;
    if (d->gen->ver < 11 || source->file != EU_FILE_INDIRECT)
        return true;
    if (!get(d, second->is_immediate))
        return is_null(d, second) || error_set(d->error, "its second source must be null or an immediate");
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
    if (inst->source_count == 1)
        ignore_operand(d, &d->encoding->forms[form].operands[2]);
    return inst->op != EU_OP_MOVI || decode_movi(d);
}

static struct eu_operand immediate_dword(uint32_t value)
{
    struct eu_operand operand = scalar;
    operand.file = EU_FILE_IMMEDIATE;
    operand.immediate = value;
    return operand;
}

static struct eu_operand address_dword(unsigned index)
{
    struct eu_operand operand = scalar;
    operand.file = EU_FILE_DIRECT;
    operand.offset = (int16_t)(EU_ADDRESS + 4 * index);
    return operand;
}

/* Before Gen12, the descriptor of a plain `send` is encoded as its second source. */
static bool decode_descriptor_source(struct decoder *d, const struct eu_send_fields *fields)
{
    const struct eu_operand_fields *source = basic_operand(d, 2);
    struct eu_operand *descriptor = &d->inst->send.descriptor;
    if (get(d, source->is_immediate) && get(d, source->is_grf)) {
        *descriptor = immediate_dword(get(d, fields->descriptor));
        return true;
    }
    *descriptor = scalar;
    ignore_region(d, source);
    if (get(d, source->is_immediate) || !decode_register(d, source, descriptor) ||
        descriptor->file != EU_FILE_DIRECT || descriptor->offset != EU_ADDRESS)
        return error_set(d->error, "its descriptor must be an immediate or a0.0");
    return true;
}

/* Where a flag chooses a0, the field of the immediate is inert. */
static bool decode_descriptors(struct decoder *d, const struct eu_send_fields *fields)
{
    struct eu_send *send = &d->inst->send;
    send->extended = immediate_dword(get(d, fields->extended));
    if (get(d, fields->extended_in_a0))
        send->extended = address_dword(get(d, fields->extended_dword));
    if (!fields->descriptor_in_a0)
        return decode_descriptor_source(d, fields);
    send->descriptor = immediate_dword(get(d, fields->descriptor));
    if (get(d, fields->descriptor_in_a0))
        send->descriptor = address_dword(0);
    return true;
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

    inst->send = (struct eu_send){
        .sfid = get(d, fields->sfid),
        .end_of_thread = get(d, fields->end_of_thread),
        .waits_for_scoreboard = opcode == EU_OPCODE_SENDC || opcode == EU_OPCODE_SENDSC,
    };
    ignore(d, fields->inert);
    if (!decode_descriptors(d, fields))
        return false;
    inst->source_count = fields->src[1].reg ? 2 : 1;
    for (unsigned i = 0; i < inst->source_count; i++)
        if (!decode_message_part(d, &fields->src[i], &inst->src[i]))
            return false;
    if (!decode_message_part(d, &fields->dst, &inst->dst))
        return false;
    /* Nothing is written without a reply. IGT's and i965's kernels end the thread with a `send` to acc0. */
    const struct eu_operand *descriptor = &inst->send.descriptor;
    bool may_reply =
        descriptor->file != EU_FILE_IMMEDIATE || gen_descriptor_reply_regs(descriptor->immediate);
    if (eu_is_accumulator(&inst->dst) && !may_reply)
        inst->dst = (struct eu_operand){.type = inst->dst.type, .width = 1, .swizzle = EU_SWIZZLE_NONE};
    return true;
}

/* Targets that overflow miss every instruction, as others past the end do. */
static int32_t branch_target(uint32_t base, uint32_t distance)
{
    return (int32_t)CLAMP((int64_t)base + (int32_t)distance, -1, INT32_MAX - 16);
}

/* Always a scalar dword. Before Gen12 the instruction still has a type for it. */
static bool decode_branch_operand(struct decoder *d, const struct eu_operand_fields *fields,
                                  struct eu_operand *operand)
{
    enum eu_type encoded = d->encoding->forms[EU_FORM_ALIGN1].register_types[get(d, fields->type)];
    operand->type = d->gen->ver < 12 ? encoded : EU_D;
    if (operand->type != EU_D && operand->type != EU_UD)
        return error_set(d->error, "an address in a register must be a dword");
    ignore_region(d, fields);
    return decode_register(d, fields, operand);
}

/* Which operand of the basic form holds the target of a branch that may have it in a register, or 0. */
static unsigned target_operand(const struct decoder *d)
{
    switch (d->inst->op) {
    case EU_OP_JMPI:
    case EU_OP_CALL:
    case EU_OP_CALLA: return d->gen->ver < 12 ? 2 : 1;
    case EU_OP_BRD:
    case EU_OP_BRC:
    case EU_OP_RET: return 1;
    default: return 0;
    }
}

/* `calla` and `ret` are absolute. Other branches are relative to themselves, except that before Gen12 `jmpi`
 * is relative to the next instruction. */
static uint32_t branch_base(const struct decoder *d)
{
    const struct eu_inst *inst = d->inst;
    if (inst->op == EU_OP_CALLA || inst->op == EU_OP_RET)
        return 0;
    return inst->offset + (inst->op == EU_OP_JMPI && d->gen->ver < 12 ? inst->size : 0);
}

static bool decode_branch(struct decoder *d)
{
    const struct eu_control_fields *control = d->encoding->control;
    struct eu_inst *inst = d->inst;

    /* BranchCtrl means nothing to the other branches, though IGC sets it in `while`. */
    if (inst->op == EU_OP_IF || inst->op == EU_OP_ELSE || inst->op == EU_OP_GOTO)
        inst->branch_control = get(d, control->writes_accumulator);
    else
        ignore(d, control->writes_accumulator);
    inst->leaves_if_false = inst->op == EU_OP_IF || (inst->op == EU_OP_GOTO && d->gen->ver < 11);

    if (inst->op != EU_OP_CALL && inst->op != EU_OP_CALLA)
        ignore_operand(d, basic_operand(d, 0));
    else if (!decode_branch_operand(d, basic_operand(d, 0), &inst->dst))
        return false;

    unsigned target = target_operand(d);
    bool in_register = target && (inst->op == EU_OP_RET || !get(d, basic_operand(d, target)->is_immediate));
    for (unsigned source = 1; source <= 2; source++)
        if (!in_register || source != target)
            ignore_operand(d, basic_operand(d, source));
    if (in_register) {
        if (inst->op == EU_OP_BRD || inst->op == EU_OP_BRC)
            return error_set(d->error, "a target in a register is not implemented");
        inst->jip = (int32_t)branch_base(d);
        inst->source_count = 1;
        return decode_branch_operand(d, basic_operand(d, target), &inst->src[0]);
    }
    inst->jip = branch_target(branch_base(d), get(d, control->jip));
    if (eu_ops[inst->op].traits & EU_UIP)
        inst->uip = branch_target(branch_base(d), get(d, control->uip));
    return true;
}

/* `wait` and `sync` have one scalar source, whose type does not matter. */
static const struct eu_operand_fields *only_source(struct decoder *d)
{
    const struct eu_operand_fields *source = basic_operand(d, 1);
    ignore_operand(d, basic_operand(d, 0));
    ignore_operand(d, basic_operand(d, 2));
    ignore(d, source->type);
    ignore_region(d, source);
    return source;
}

/* The message gateway signals a barrier in n0.0. The other two notification registers serve a debugger. */
static bool decode_wait(struct decoder *d)
{
    struct eu_operand *source = &d->inst->src[0];
    if (!decode_register(d, only_source(d), source))
        return false;
    return (source->file == EU_FILE_DIRECT && source->offset == EU_NOTIFICATIONS) ||
           error_set(d->error, "only n0.0 is implemented");
}

static bool decode_sync(struct decoder *d)
{
    struct eu_inst *inst = d->inst;
    const struct eu_operand_fields *source = only_source(d);
    inst->sync = get(d, d->encoding->control->condition);
    bool is_immediate = get(d, source->is_immediate);
    if (is_immediate)
        inst->src[0] = immediate_dword(get(d, source->immediate));

    switch (inst->sync) {
    case EU_SYNC_NOP:
    case EU_SYNC_ALL_READS:
    case EU_SYNC_ALL_WRITES:
        /* These wait for scoreboard tokens, and no instruction of ours is ever outstanding. */
        ignore_operand(d, source);
        return true;
    case EU_SYNC_BARRIER:
        inst->op = EU_OP_WAIT;
        if (inst->predicate || inst->src[0].immediate || !is_null(d, source))
            return error_set(d->error, "a barrier takes no predicate and no number");
        return true;
    default: return error_set(d->error, "function %u is not implemented", inst->sync);
    }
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
    /* Without a predicate the hardware ignores the inversion (IVB PRM vol. 4 part 3, "PredInv"). */
    inst->predicate_inverted = get(d, d->encoding->control->predicate_inverted) && code;
    return true;
}

static bool takes_predicate(enum eu_op op)
{
    return op != EU_OP_ELSE && op != EU_OP_ENDIF && op != EU_OP_JOIN && op != EU_OP_WAIT;
}

static bool decode_fields(struct decoder *d, unsigned opcode)
{
    const struct eu_control_fields *control = d->encoding->control;
    struct eu_inst *inst = d->inst;
    /* The media driver's kernels have `nop`s with the operands of another instruction. */
    if (inst->op == EU_OP_NOP) {
        d->accounted = ~(eu_bits)0;
        return true;
    }

    bool is_arithmetic = eu_ops[inst->op].traits & EU_ON_ANY;
    ignore(d, control->inert);
    inst->source_count = eu_ops[inst->op].sources;
    inst->align16 = is_arithmetic && get(d, control->align16);
    inst->lanes = 1 << get(d, control->lanes_log2);
    inst->first_lane = get(d, control->first_lane);
    inst->no_mask = get(d, control->no_mask);
    inst->flag = get(d, control->flag);
    if (takes_predicate(inst->op) && !decode_predicate(d))
        return false;

    switch (inst->op) {
    case EU_OP_SEND: return decode_send(d, opcode);
    case EU_OP_SYNC: return decode_sync(d);
    case EU_OP_WAIT: return decode_wait(d);
    default: return is_arithmetic ? decode_arithmetic(d) : decode_branch(d);
    }
}

static unsigned lowest_bit(eu_bits bits)
{
    return (uint64_t)bits ? __builtin_ctzll((uint64_t)bits) : 64 + __builtin_ctzll((uint64_t)(bits >> 64));
}

/* Refuses the bits that are set, but that the decoder has neither read nor ignored. */
static bool check_leftovers(const struct decoder *d)
{
    eu_bits leftovers = d->bits & ~d->accounted;
    if (!leftovers)
        return true;
    const struct eu_control_fields *control = d->encoding->control;
    const struct {
        eu_field field;
        const char *name;
    } controls[] = {
        {control->align16, "Align16"},
        {control->predicate, "predicate"},
        {control->predicate_inverted, "predicate"},
        {control->condition, "conditional modifier"},
        {control->saturate, "saturation"},
        {control->writes_accumulator, "AccWrEn"},
    };
    unsigned bit = lowest_bit(leftovers);
    for (size_t i = 0; i < ARRAY_SIZE(controls); i++)
        if (eu_field_get((eu_bits)1 << bit, controls[i].field))
            return error_set(d->error, "it takes no %s (bit %u)", controls[i].name, bit);
    return error_set(d->error, "bit %u is set, and is reserved in this form of it", bit);
}

static bool expand(struct decoder *d)
{
    struct eu_expanded expanded;
    if (!eu_expand(d->encoding, (uint64_t)d->bits, &expanded))
        return error_set(d->error, "opcode 0x%02x cannot be compacted on %s",
                         (unsigned)d->bits & EU_OPCODE_MASK, d->gen->name);
    if (expanded.reserved)
        return error_set(d->error,
                         "illegal instruction: bit %u of the compacted form is set, and is reserved",
                         lowest_bit(expanded.reserved));
    d->bits = expanded.bits;
    return true;
}

static bool decode_instruction(struct decoder *d)
{
    if (d->inst->size == 8 && !expand(d))
        return false;
    unsigned opcode = d->bits & EU_OPCODE_MASK;
    d->accounted = EU_OPCODE_MASK;

    bool math = opcode == EU_OPCODE_MATH;
    unsigned code = math ? get(d, d->encoding->control->condition) : opcode;
    bool send = opcode >= EU_OPCODE_SENDC && opcode <= EU_OPCODE_SENDSC;
    enum eu_op op = send ? EU_OP_SEND : eu_op_find(d->gen->ver, code, math);
    if (op == EU_OP_ILLEGAL)
        return error_set(d->error, "unknown instruction: %s has no %s 0x%02x", d->gen->name,
                         math ? "math function" : "opcode", code);
    d->inst->op = op;
    bool is_legal = decode_fields(d, opcode) && check_leftovers(d) && eu_validate(d->inst, d->error) &&
                    eu_keeps_restrictions(d->gen, d->bits, d->error);
    return is_legal || error_wrap(d->error, "illegal `%s`", eu_ops[op].mnemonic);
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
