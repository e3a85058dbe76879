/* Maps operands to cells (values/cells.h). For most, the Gen region gives each lane's offset in the
 * registers, as in element_address() of the interpreter's operand.c. Three kinds need more:
 *
 *     - An integer in an accumulator lies in a channel of 8 bytes (vgpu/eu/accumulator.h).
 *     - A flag register has a cell for each bit, so as an integer operand it is packed and unpacked.
 *     - An indirect operand has its addresses in a0, and is left to indirect.c.
 *
 * Source modifiers and the interpretation of bits as a type are at the end of the file. */
#include "compiler/jit/lower/operand.h"

#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"

static bool is_flag_register(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_DIRECT && operand->offset >= EU_FLAGS &&
           operand->offset < EU_FLAGS + CELL_FLAG_COUNT / 8;
}

/* A NoMask ALU instruction whose element i goes only into element i of its result. Compilers emit these as
 * steps of a longer operation, such as a wide product. Liveness looks through them to whoever reads the
 * result; otherwise their sources would count as read in all lanes, and need masked writes. */
static bool is_elementwise_without_mask(const struct eu_inst *inst)
{
    for (size_t i = 0; i < ARRAY_SIZE(inst->src); i++)
        if (inst->src[i].file == EU_FILE_INDIRECT)
            return false;
    return inst->no_mask && inst->lanes > 1 && eu_ops[inst->op].traits & EU_ON_ANY &&
           inst->dst.file == EU_FILE_DIRECT && !is_flag_register(&inst->dst);
}

/* Records an access of the current instruction, and returns what a write must do. */
static enum write_masking record_access(struct translation *t, struct access access)
{
    /* A read of flags is never elementwise: a predicate also decides whether the write is recorded at all. */
    access.elementwise = access.by_lane && !access.writes && !cell_is_flag(access.region.at[0]) &&
                         is_elementwise_without_mask(t->inst);
    access.by_lane &= !t->inst->no_mask;
    access.first_lane = t->inst->first_lane;
    return liveness_record(&t->liveness, (uint32_t)(t->inst - t->cfg.program->insts), &access);
}

void registers_record_read(struct translation *t, const struct region *region, bool by_lane)
{
    record_access(t, (struct access){.region = *region, .by_lane = by_lane});
}

/* Whether every lane of the execution mask `inner` is also in `outer`, as within a nested `if`. */
static bool is_within_mask(ir_ref inner, ir_ref outer, unsigned depth)
{
    if (inner == outer)
        return true;
    return depth && LLVMGetInstructionOpcode(inner) == LLVMAnd &&
           (is_within_mask(LLVMGetOperand(inner, 0), outer, depth - 1) ||
            is_within_mask(LLVMGetOperand(inner, 1), outer, depth - 1));
}

/* Forwarding past a masked write. If the lanes that read are among those that wrote, they get what was
 * written, without the select. That keeps the form of an address, and mostly leaves the select dead. Returns
 * whether it has replaced the cells. */
static bool forward_masked_writes(struct translation *t, const struct region *region)
{
    enum { MAX_NESTING = 4 };
    value_ref checked = NULL;
    for (unsigned i = 0; i < region_cell_count(region); i++) {
        struct cell cell = t->cells->at[region_cell(region, i)];
        if (!cell.value->chosen_under || cell.byte >= cell.value->chosen_bytes ||
            cell.value->first_lane + cell.lane != t->inst->first_lane + i / region->size)
            return false;
        if (cell.value != checked &&
            !is_within_mask(mask_read(t, CELL_ACTIVE)->ref, cell.value->chosen_under, MAX_NESTING))
            return false;
        checked = cell.value;
    }
    for (unsigned i = 0; i < region_cell_count(region); i++) {
        struct cell *cell = &t->cells->at[region_cell(region, i)];
        cell->value = cell->value->chosen;
        cell->lane = cell->value->lanes == 1 ? 0 : cell->lane;
    }
    return true;
}

value_ref registers_read_enabled(struct translation *t, const struct region *region)
{
    struct cell saved[EU_MAX_LANES * sizeof(uint64_t)];
    cells_fetch(t->cells, region);
    if (t->inst->no_mask || region->size > sizeof(uint64_t) ||
        !t->cells->at[region->at[0]].value->chosen_under)
        return cells_read(t->cells, region);
    for (unsigned i = 0; i < region_cell_count(region); i++)
        saved[i] = t->cells->at[region_cell(region, i)];
    bool is_forwarded = forward_masked_writes(t, region);
    value_ref value = cells_read(t->cells, region);
    for (unsigned i = 0; is_forwarded && i < region_cell_count(region); i++)
        t->cells->at[region_cell(region, i)] = saved[i];
    return value;
}

value_ref registers_read(struct translation *t, const struct region *region, bool by_lane)
{
    registers_record_read(t, region, by_lane);
    return by_lane ? registers_read_enabled(t, region) : cells_read(t->cells, region);
}

value_ref registers_record_write(struct translation *t, const struct region *region, struct enable enable)
{
    enum write_masking masking = record_access(
        t, (struct access){
               .region = *region, .writes = true, .by_lane = enable.masked, .partial = enable.partial});
    if (masking == WRITE_DEAD)
        return NULL;
    if (masking == WRITE_UNMASKED || !enable.masked)
        return enable.predicate;
    t->mask_boolean = bool_from_mask(lanes_enabled_mask(t), region->lanes);
    return bool_and(enable.predicate, t->mask_boolean);
}

void registers_blend(struct translation *t, const struct region *region, value_ref value, value_ref condition)
{
    if (!condition || value_is(condition, 0))
        return;
    if (!value_is(condition, 1)) {
        unsigned bits = cell_is_flag(region->at[0]) ? 1 : 8 * region->size;
        struct value *blend = value_blend(condition, value, cells_read(t->cells, region), bits);
        if (condition == t->mask_boolean && blend->lanes > 1 && !ir.lane_split) {
            blend->chosen_under = mask_read(t, CELL_ACTIVE)->ref;
            blend->first_lane = t->inst->first_lane;
            blend->chosen_bytes = region->size;
        }
        value = blend;
    }
    cells_write(t->cells, region, value);
}

void registers_write(struct translation *t, const struct region *region, value_ref value,
                     struct enable enable)
{
    registers_blend(t, region, value, registers_record_write(t, region, enable));
}

value_ref enabled_lanes(const struct translation *t, struct enable enable, unsigned lanes)
{
    return enable.masked ? bool_and(enable.predicate, bool_from_mask(lanes_enabled_mask(t), lanes))
                         : enable.predicate;
}

static struct region direct_region(const struct eu_operand *operand, unsigned lanes)
{
    struct region region = {.lanes = (uint16_t)lanes, .size = (uint16_t)eu_stored_bytes(operand)};
    for (unsigned lane = 0; lane < lanes; lane++) {
        unsigned offset = operand->offset + eu_lane_offset(operand, lane);
        region.at[lane] =
            (uint16_t)(eu_is_integer_accumulator(operand) ? eu_accumulator_channel(offset) : offset);
    }
    return region;
}

static bool is_dispatch_mask(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_DIRECT && operand->offset / 4 == EU_DISPATCH_MASK / 4;
}

unsigned operand_width(const struct eu_operand *operand)
{
    return 8 * eu_stored_bytes(operand);
}

/* The flag cells behind one element of an operand that names a flag register. */
static struct region flag_bits(const struct region *bytes, unsigned lane)
{
    return region_packed(CELL_FLAGS + 8 * (bytes->at[lane] - EU_FLAGS), 8 * bytes->size, 1);
}

/* Packs flag bits into an integer. The value remembers the cells that it came from, so that a kernel which
 * saves a flag register and restores it gets the original booleans back. */
static value_ref read_flag_element(struct translation *t, const struct region *bits)
{
    value_ref mask = mask_from_bool(bool_from(value_ir(registers_read(t, bits, false), 1, 1)), bits->lanes);
    if (value_is_constant(mask))
        return mask;
    struct value *copy = compiler_copy(mask, sizeof *mask);
    if (target->tag_flag_register)
        copy->ref = target->tag_flag_register(value_ir(mask, 32, 1));
    copy->bits = ir_bits(copy->ref);
    copy->flags = compiler_copy(&t->cells->at[bits->at[0]], bits->lanes * sizeof(struct cell));
    return copy;
}

static value_ref read_flag_register(struct translation *t, const struct region *bytes)
{
    value_ref elements[EU_MAX_LANES] = {NULL};
    for (unsigned lane = 0; lane < bytes->lanes; lane++) {
        struct region bits = flag_bits(bytes, lane);
        bool repeats = lane && bytes->at[lane] == bytes->at[lane - 1];
        elements[lane] = repeats ? elements[lane - 1] : read_flag_element(t, &bits);
    }
    bool is_scalar = elements[0] == elements[bytes->lanes - 1] && bytes->at[0] == bytes->at[bytes->lanes / 2];
    return is_scalar ? elements[0] : value_shuffle(elements, (uint8_t[EU_MAX_LANES]){0}, bytes->lanes, 32);
}

/* Each lane of the instruction writes a whole element, which is 8 to 32 flag cells. These are not the
 * instruction's lanes, so the execution mask is applied here, as part of the predicate. */
static void write_flag_register(struct translation *t, const struct region *bytes, value_ref value,
                                struct enable enable)
{
    value_ref enabled = bool_and(enable.predicate, bool_from_mask(lanes_enabled_mask(t), bytes->lanes));
    for (unsigned lane = 0; lane < bytes->lanes; lane++) {
        struct region bits = flag_bits(bytes, lane);
        value_ref element = value_from_bits(ir_lane(value_ir(value, 32, 1), lane), false);
        struct enable whole = {.predicate = bool_from(ir_lane(value_ir(enabled, 1, 1), lane)),
                               .partial = enable.partial || !t->inst->no_mask};
        registers_write(t, &bits, bool_from(ir_unpack_bits(element->ref, bits.lanes)), whole);
        /* Restores the cells that read_flag_element() remembered, as many as the value has bits. */
        bool restores_flags = value->flags && value_is(whole.predicate, 1);
        if (!restores_flags)
            continue;
        for (unsigned i = 0; i < bits.lanes && value->range.high >> i; i++)
            t->cells->at[bits.at[i]] = (struct cell){value->flags[i].value, value->flags[i].lane};
    }
}

/* The elements are sign-extended whatever their type, since only their low bits count. */
static value_ref immediate(const struct eu_operand *operand, unsigned lanes)
{
    int64_t elements[EU_MAX_LANES] = {0};
    unsigned spare = 64 - 8 * eu_type_bytes(operand->type);
    for (unsigned lane = 0; lane < lanes; lane++)
        elements[lane] = (int64_t)(eu_immediate_element(operand, lane) << spare) >> spare;
    return value_constants(elements, lanes);
}

value_ref operand_bits(struct translation *t, struct source source)
{
    const struct eu_operand *operand = source.operand;
    struct region region;
    switch (operand->file) {
    case EU_FILE_NULL: return value_constant(0);
    case EU_FILE_IMMEDIATE: return immediate(operand, source.lanes);
    case EU_FILE_IP:
        return value_constant(t->inst->offset);
        /* ce0 and the dispatch mask show each lane the bits of all the others. */
    case EU_FILE_CHANNEL_ENABLE: translation_note_cross_lane(t); return mask_read(t, CELL_ACTIVE);
    case EU_FILE_INDIRECT: {
        value_ref addresses = indirect_addresses(t, operand, source.lanes);
        if (!indirect_region(addresses, source.lanes, eu_type_bytes(operand->type), &region))
            return indirect_read(t, addresses, source);
        break;
    }
    default: region = direct_region(operand, source.lanes); break;
    }
    if (is_dispatch_mask(operand))
        translation_note_cross_lane(t);
    if (is_flag_register(operand))
        return read_flag_register(t, &region);
    return registers_read(t, &region, !source.across);
}

void operand_write(struct translation *t, const struct eu_operand *operand, value_ref bits,
                   struct enable enable)
{
    unsigned lanes = t->inst->lanes, size = eu_type_bytes(operand->type);
    struct region region = direct_region(operand, lanes);
    if (operand->file == EU_FILE_INDIRECT) {
        value_ref addresses = indirect_addresses(t, operand, lanes);
        /* Another pass may know less about the addresses, so liveness must not count on this write. */
        enable.partial = true;
        if (indirect_region(addresses, lanes, size, &region))
            registers_write(t, &region, bits, enable);
        else
            indirect_write(t, addresses, size, bits, enable);
    } else if (is_flag_register(operand)) {
        write_flag_register(t, &region, bits, enable);
    } else if (operand->file != EU_FILE_NULL && !eu_is_read_only(operand)) {
        registers_write(t, &region, bits, enable);
    }
}

/* An operand whose bytes are ordinary cells. */
static bool is_plain(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_DIRECT && !eu_is_integer_accumulator(operand) &&
           !is_flag_register(operand) && !is_dispatch_mask(operand);
}

bool operand_move(struct translation *t, struct enable enable)
{
    const struct eu_inst *inst = t->inst;
    const struct eu_operand *source = &inst->src[0];
    bool truncates = !eu_type_is_float(source->type) && !eu_type_is_float(inst->dst.type) &&
                     eu_type_bytes(inst->dst.type) <= eu_type_bytes(source->type) && !source->negate &&
                     !source->absolute && !inst->saturate;
    bool only_moves = inst->op == EU_OP_MOV && !inst->condition && !inst->writes_accumulator;
    bool keeps_bytes = truncates || eu_copies_bits(inst);
    bool takes_any_bytes = is_plain(&inst->dst) && !eu_fixed_bits(&inst->dst) && !eu_is_read_only(&inst->dst);
    if (!only_moves || !keeps_bytes || !is_plain(source) || !takes_any_bytes)
        return false;

    struct region to = direct_region(&inst->dst, inst->lanes), from = direct_region(source, inst->lanes);
    from.size = to.size; /* a truncation takes each element's low bytes */
    registers_record_read(t, &from, true);
    value_ref condition = registers_record_write(t, &to, enable);
    if (condition && value_is(condition, 1))
        cells_move(t->cells, &to, &from);
    else if (condition)
        registers_blend(t, &to, registers_read_enabled(t, &from), condition);
    return true;
}

bool operand_set_flags(struct translation *t, struct enable enable)
{
    const struct eu_inst *inst = t->inst;
    const struct eu_operand *flags = &inst->src[0], *constant = &inst->src[1];
    bool changes_in_place = is_flag_register(&inst->dst) && is_flag_register(flags) &&
                            flags->offset == inst->dst.offset && flags->type == inst->dst.type &&
                            !flags->negate && !flags->absolute;
    bool is_plain_scalar =
        inst->lanes == 1 && inst->no_mask && !inst->condition && !inst->saturate && !inst->writes_accumulator;
    if ((inst->op != EU_OP_OR && inst->op != EU_OP_AND) || !changes_in_place || !is_plain_scalar ||
        constant->file != EU_FILE_IMMEDIATE || constant->type != flags->type || constant->negate)
        return false;
    struct region bytes = direct_region(&inst->dst, 1), bits = flag_bits(&bytes, 0);
    bool sets = inst->op == EU_OP_OR;
    for (unsigned i = 0; i < bits.lanes; i++) {
        struct region bit = region_packed(bits.at[i], 1, 1);
        if ((constant->immediate >> i & 1) == sets)
            registers_write(t, &bit, bool_from(ir_int(1, sets)), enable);
    }
    return true;
}

struct float_mode float_mode_of(struct translation *t, unsigned bits)
{
    struct region cr0 = region_packed(EU_CONTROL, 1, 2);
    return (struct float_mode){value_wrap(registers_read(t, &cr0, false), 16, false), bits};
}

value_ref value_of_type(struct translation *t, value_ref bits, enum eu_type type)
{
    if (type == EU_HF)
        return value_from_float(float_from_half(float_mode_of(t, 16).cr0, bits), NAN_PENDING);
    if (eu_type_is_float(type))
        return value_as_float(bits, 8 * eu_type_bytes(type));
    return value_wrap(bits, 8 * eu_type_bytes(type), eu_type_is_signed(type));
}

/* The number in an integer source's stored bits. LLVM has no use for lanes of 33 bits, so a word channel is
 * extended within 64. */
static value_ref integer_of_format(value_ref bits, struct eu_integer_format format)
{
    if (format.bits != EU_WORD_CHANNEL_BITS)
        return value_wrap(bits, format.bits, format.is_signed);
    bits = value_as_integer(bits);
    if (range_within(bits->range, range_of_type(format.bits, true)))
        return bits;
    value_ref spare = value_constant(64 - format.bits);
    return int_shift_right(value_wrap(int_shift_left(bits, spare, 64), 64, true), spare);
}

value_ref operand_value(struct translation *t, struct source source)
{
    const struct eu_operand *operand = source.operand;
    value_ref bits = operand_bits(t, source);
    if (eu_type_is_float(operand->type)) {
        value_ref value = value_of_type(t, bits, eu_element_type(operand->type));
        ir_ref ref = operand->absolute ? ir_intrinsic("fabs", value->ref) : value->ref;
        return value_from_float(operand->negate ? LLVMBuildFNeg(ir.builder, ref, "") : ref,
                                value->nan ? NAN_PENDING : NAN_NEVER);
    }
    /* If nothing above the operand's width is demanded, what the value has there need not be cleared. */
    struct eu_integer_format format = eu_integer_format(operand);
    bool ignores_high_bits =
        source.demanded_bits && source.demanded_bits <= format.bits && !operand->absolute;
    value_ref value = ignores_high_bits && bits->bits > format.bits ? value_as_integer(bits)
                                                                    : integer_of_format(bits, format);
    if (operand->absolute)
        value = int_abs(value);
    /* On a logic instruction, the negate modifier is a bitwise NOT. */
    if (operand->negate)
        value = eu_ops[t->inst->op].traits & EU_BITWISE
                    ? int_not(value, ALL_BITS)
                    : int_negate(value, source.demanded_bits ? source.demanded_bits : ALL_BITS);
    if (operand->negate && eu_negation_wraps(operand) && !ignores_high_bits)
        value = value_wrap(value, format.bits, true);
    return value;
}

value_ref operand_scalar(struct translation *t, const struct eu_operand *operand)
{
    return value_as_integer(operand_value(
        t, (struct source){.operand = operand, .enable = {value_constant(1)}, .lanes = 1, .across = true}));
}
