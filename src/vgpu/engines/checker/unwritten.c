/* Carries the shadow of the registers through an ALU instruction. The rules are exact where compilers depend
 * on it, which is for moves, selections, masks and shifts. Elsewhere one undefined bit spoils the result. */
#include "vgpu/engines/checker/unwritten.h"

/* The shadow of one lane's element. */
struct element {
    uint64_t undefined;
    struct shadow_byte origin; /* of its lowest undefined byte */
};

static const struct element defined;

void register_set_add(struct register_set *set, unsigned offset, unsigned bytes)
{
    unsigned end = MIN(offset + bytes, EU_REGISTER_BYTES);
    for (unsigned reg = offset / EU_REG_BYTES; reg * EU_REG_BYTES < end; reg++)
        set->words[reg / 64] |= UINT64_C(1) << reg % 64;
}

#define for_each_register(reg, set)                                 \
    for (unsigned word = 0; word < ARRAY_SIZE((set).words); word++) \
        for (uint64_t left = (set).words[word], reg;                \
             left && ((reg) = 64 * word + __builtin_ctzll(left), true); left &= left - 1)

void shadow_clear(struct register_shadow *shadow)
{
    for_each_register (reg, shadow->suspect)
        memset(&shadow->bytes[reg * EU_REG_BYTES], 0, EU_REG_BYTES * sizeof *shadow->bytes);
    shadow->suspect = (struct register_set){0};
}

bool shadow_is_suspect(const struct register_shadow *shadow, unsigned offset, unsigned bytes)
{
    struct register_set registers = {0};
    register_set_add(&registers, offset, bytes);
    return register_sets_meet(&registers, &shadow->suspect);
}

void shadow_fill(struct register_shadow *shadow, unsigned offset, unsigned bytes, struct shadow_byte value)
{
    for (unsigned i = 0; i < bytes; i++)
        shadow->bytes[offset + i] = value;
    if (value.undefined)
        register_set_add(&shadow->suspect, offset, bytes);
}

void shadow_acquit(struct register_shadow *shadow, const struct register_set *registers)
{
    struct register_set candidates = *registers;
    for (size_t i = 0; i < ARRAY_SIZE(candidates.words); i++)
        candidates.words[i] &= shadow->suspect.words[i];
    for_each_register (reg, candidates) {
        uint8_t undefined = 0;
        for (unsigned i = 0; i < EU_REG_BYTES; i++)
            undefined |= shadow->bytes[reg * EU_REG_BYTES + i].undefined;
        if (!undefined)
            shadow->suspect.words[reg / 64] &= ~(UINT64_C(1) << reg % 64);
    }
}

static void add_operand(struct register_set *set, const struct eu_operand *operand, unsigned lanes)
{
    if (operand->file == EU_FILE_INDIRECT)
        register_set_add(set, 0, EU_REGISTER_BYTES);
    else if (eu_is_accumulator(operand))
        register_set_add(set, EU_ACC, EU_ADDRESS - EU_ACC);
    else if (operand->file == EU_FILE_DIRECT)
        register_set_add(set, operand->offset, eu_region_bytes(operand, lanes));
}

struct register_set unwritten_registers_of(const struct eu_inst *inst)
{
    struct register_set set = {0};
    if (inst->predicate != EU_PREDICATE_NONE || inst->condition != EU_COND_NONE)
        register_set_add(&set, EU_FLAGS, EU_REG_BYTES);
    if (inst->op == EU_OP_SEND)
        return set;
    for (unsigned i = 0; i < inst->source_count; i++)
        add_operand(&set, &inst->src[i], inst->lanes);
    add_operand(&set, &inst->dst, inst->lanes);
    if (inst->op == EU_OP_IDIV) {
        const struct eu_operand remainder = eu_remainder_destination(inst);
        add_operand(&set, &remainder, inst->lanes);
    }
    if (inst->writes_accumulator || eu_reads_accumulator(inst))
        register_set_add(&set, EU_ACC, EU_ADDRESS - EU_ACC);
    return set;
}

static struct element load_shadow(const struct register_shadow *shadow, unsigned offset, unsigned bytes)
{
    struct element element = defined;
    for (unsigned i = bytes; i--;) {
        const struct shadow_byte *byte = &shadow->bytes[offset + i];
        element.undefined = element.undefined << 8 | byte->undefined;
        if (byte->undefined)
            element.origin = *byte;
    }
    return element;
}

static struct element with_bits(struct element element, uint64_t undefined)
{
    return (struct element){undefined, element.origin};
}

static struct element spoiled(struct element element)
{
    return with_bits(element, element.undefined ? UINT64_MAX : 0);
}

static bool pardons(struct element element)
{
    return element.undefined && element.origin.kind == ORIGIN_PARDON;
}

static struct element either(struct element a, struct element b)
{
    bool names_first = a.undefined && !(a.origin.is_zero && b.undefined);
    return with_bits(names_first ? a : b, a.undefined | b.undefined);
}

/* One instruction's view of the shadow. */
struct step {
    struct eu_thread *thread;
    const struct eu_inst *inst;
    struct register_shadow *shadow;
    uint32_t predicate;
};

/* Where a lane's element lies, or -1 if it has no shadow. */
static int place_of(const struct step *step, const struct eu_operand *operand, unsigned lane)
{
    if (operand->file != EU_FILE_DIRECT && operand->file != EU_FILE_INDIRECT)
        return -1;
    int address = operand_address(step->thread, operand, lane);
    int limit = operand->file == EU_FILE_DIRECT ? EU_REGISTER_BYTES : EU_GRF_BYTES;
    return address >= 0 && address + (int)eu_stored_bytes(operand) <= limit ? address : -1;
}

/* Extended to 64 bits, as the value is. */
static struct element read_shadow(const struct step *step, const struct eu_operand *operand, unsigned lane)
{
    if (operand->file == EU_FILE_INDIRECT) {
        unsigned word = operand->address_index + (operand->address_per_row ? lane / operand->width : 0);
        struct element address = load_shadow(step->shadow, EU_ADDRESS + 2 * word, 2);
        if (address.undefined)
            return spoiled(address);
    }
    int place = place_of(step, operand, lane);
    unsigned bytes = eu_stored_bytes(operand);
    struct element element = place < 0 ? defined : load_shadow(step->shadow, place, bytes);
    element.undefined =
        (uint64_t)integer_wrap(element.undefined, 8 * bytes, eu_type_is_signed(operand->type));
    bool changes_sign =
        operand->absolute || (operand->negate && !(eu_ops[step->inst->op].traits & EU_BITWISE));
    return changes_sign ? spoiled(element) : element;
}

static void write_shadow(const struct step *step, const struct eu_operand *operand, unsigned lane,
                         struct element element)
{
    int place = place_of(step, operand, lane);
    for (unsigned i = 0; place >= 0 && i < eu_stored_bytes(operand); i++) {
        element.origin.undefined = (uint8_t)(element.undefined >> 8 * i);
        shadow_fill(step->shadow, place + i, 1, element.origin);
    }
}

static struct element source(const struct step *step, unsigned index, unsigned lane)
{
    return index < eu_value_sources(step->inst) ? read_shadow(step, &step->inst->src[index], lane) : defined;
}

static uint64_t integer(const struct step *step, unsigned index, unsigned lane)
{
    return (uint64_t)operand_read(step->thread, &step->inst->src[index], lane).integer;
}

/* Every source element that the lane's result is made from. */
static struct element all_sources(const struct step *step, unsigned lane)
{
    enum eu_op op = step->inst->op;
    unsigned group = op == EU_OP_SAD2 || op == EU_OP_SADA2 ? 2 : op >= EU_OP_DP4 && op <= EU_OP_DP2 ? 4 : 1;
    unsigned terms = op == EU_OP_DP2 ? 2 : op == EU_OP_DP3 || op == EU_OP_DPH ? 3 : group;
    struct element all = defined;
    for (unsigned term = 0; term < terms; term++)
        for (unsigned index = 0; index < ARRAY_SIZE(step->inst->src); index++)
            all = either(all, source(step, index, lane - lane % group + term));
    if (eu_reads_accumulator(step->inst)) {
        const struct eu_operand accumulator = eu_implicit_accumulator(step->inst);
        all = either(all, read_shadow(step, &accumulator, lane));
    }
    return all;
}

static struct element moved(const struct step *step, unsigned index, unsigned lane)
{
    enum eu_type from = step->inst->src[index].type, to = step->inst->dst.type;
    bool keeps_bits = from == to || (!eu_type_is_float(from) && !eu_type_is_float(to));
    struct element element = source(step, index, lane);
    return keeps_bits && !step->inst->saturate ? element : spoiled(element);
}

static struct element selected_by_sign(const struct step *step, unsigned lane)
{
    struct element condition = source(step, 2, lane);
    struct eu_value value = operand_read(step->thread, &step->inst->src[2], lane);
    if (condition.undefined)
        return spoiled(condition);
    return moved(step, !values_compare(step->thread, step->inst->condition, value, (struct eu_value){0}),
                 lane);
}

static struct element shifted(const struct step *step, unsigned lane)
{
    const struct eu_inst *inst = step->inst;
    struct element value = source(step, 0, lane), count = source(step, 1, lane);
    unsigned bytes = eu_type_bytes(inst->src[0].type);
    unsigned count_mask = bytes == 8 || eu_type_bytes(inst->dst.type) == 8 ? 63 : 31;
    unsigned by = integer(step, 1, lane) & count_mask;
    if (count.undefined & count_mask)
        return spoiled(count);
    if (inst->op == EU_OP_SHL)
        return with_bits(value, value.undefined << by);
    return with_bits(value, inst->op == EU_OP_SHR ? (value.undefined & low_bits(8 * bytes)) >> by
                                                  : (uint64_t)((int64_t)value.undefined >> by));
}

/* `all` is what all_sources() gives, and has undefined bits. */
static struct element integer_result(const struct step *step, unsigned lane, struct element all)
{
    const struct eu_inst *inst = step->inst;
    struct element a = source(step, 0, lane), b = source(step, 1, lane);
    uint64_t x = integer(step, 0, lane), y = integer(step, 1, lane);
    /* A carry goes only upward. */
    struct element carried = with_bits(all, all.undefined | -all.undefined);
    switch (inst->op) {
    case EU_OP_AND: return with_bits(all, all.undefined & (x | a.undefined) & (y | b.undefined));
    case EU_OP_OR: return with_bits(all, all.undefined & (~x | a.undefined) & (~y | b.undefined));
    case EU_OP_XOR:
    case EU_OP_NOT: return all;
    case EU_OP_SHL:
    case EU_OP_SHR:
    case EU_OP_ASR: return shifted(step, lane);
    case EU_OP_ADD: return carried;
    case EU_OP_MUL: return (!x && !a.undefined) || (!y && !b.undefined) ? defined : carried;
    case EU_OP_MAD: {
        bool has_zero_factor =
            (!y && !b.undefined) || (!integer(step, 2, lane) && !source(step, 2, lane).undefined);
        return has_zero_factor ? spoiled(a) : carried;
    }
    case EU_OP_CMP: {
        bool tests_equality = inst->condition == EU_COND_EQ || inst->condition == EU_COND_NE;
        return tests_equality && (x ^ y) & ~all.undefined ? defined : spoiled(all);
    }
    default: return spoiled(all);
    }
}

/* Compilers compare any register with itself to learn the execution mask. */
static bool cancels_itself(const struct step *step, unsigned lane)
{
    const struct eu_inst *inst = step->inst;
    const struct eu_operand *a = &inst->src[0], *b = &inst->src[1];
    bool has_opposite_signs = a->negate != b->negate;
    bool cancels = inst->op == EU_OP_ADD
                       ? has_opposite_signs
                       : (inst->op == EU_OP_CMP || inst->op == EU_OP_XOR) && !has_opposite_signs;
    return cancels && a->type == b->type && !eu_type_is_float(a->type) && a->absolute == b->absolute &&
           place_of(step, a, lane) == place_of(step, b, lane);
}

static struct element result_of(const struct step *step, unsigned lane)
{
    const struct eu_inst *inst = step->inst;
    if (inst->op == EU_OP_MOV || inst->op == EU_OP_MOVI || inst->op == EU_OP_SMOV)
        return moved(step, 0, lane);
    if (inst->op == EU_OP_SEL && inst->condition == EU_COND_NONE)
        return moved(step, !(step->predicate >> lane & 1), lane);
    if (inst->op == EU_OP_CSEL)
        return selected_by_sign(step, lane);

    struct element all = all_sources(step, lane);
    if (!all.undefined || cancels_itself(step, lane) || pardons(source(step, 0, lane)) ||
        pardons(source(step, 1, lane)))
        return defined;
    bool is_exact = !inst->saturate && !eu_type_is_float(eu_execution_type(inst)) &&
                    (!eu_type_is_float(inst->dst.type) || inst->op == EU_OP_CMP);
    struct element result = is_exact ? integer_result(step, lane, all) : spoiled(all);
    if (result.origin.kind == ORIGIN_BUFFER_COPY)
        result.origin.kind = ORIGIN_BUFFER;
    return result;
}

uint32_t unwritten_predicate(struct eu_thread *thread, const struct register_shadow *shadow,
                             struct shadow_byte *origin)
{
    if (thread->inst->predicate == EU_PREDICATE_NONE)
        return 0;
    /* Every predicate is monotonic in the flags, so the two extremes show whether those bits matter. */
    uint64_t flags = thread_load(thread, EU_FLAGS, 8), undefined = load_shadow(shadow, EU_FLAGS, 8).undefined;
    if (!undefined)
        return 0;
    thread_store(thread, EU_FLAGS, 8, flags & ~undefined);
    uint32_t lanes = thread_predicate(thread);
    thread_store(thread, EU_FLAGS, 8, flags | undefined);
    lanes = (lanes ^ thread_predicate(thread)) & thread_enabled_lanes(thread);
    thread_store(thread, EU_FLAGS, 8, flags);
    if (lanes) {
        unsigned byte =
            eu_flag_offset(thread->inst) + (eu_flag_shift(thread->inst) + __builtin_ctz(lanes)) / 8;
        *origin =
            shadow->bytes[byte].undefined ? shadow->bytes[byte] : load_shadow(shadow, EU_FLAGS, 8).origin;
        origin->kind = origin->kind == ORIGIN_BUFFER_COPY ? ORIGIN_BUFFER : origin->kind;
    }
    return lanes;
}

static void write_flag(const struct step *step, unsigned lane, struct element result)
{
    const struct eu_inst *inst = step->inst;
    unsigned bit = (eu_flag_shift(inst) + lane) % 32, place = eu_flag_offset(inst) + bit / 8;
    struct shadow_byte byte = step->shadow->bytes[place];
    uint8_t others = byte.undefined & ~(1u << bit % 8);
    if (result.undefined & low_bits(8 * eu_type_bytes(inst->dst.type))) {
        byte = result.origin;
        others |= 1u << bit % 8;
    }
    byte.undefined = others;
    shadow_fill(step->shadow, place, 1, byte);
}

void unwritten_compute(struct eu_thread *thread, struct register_shadow *shadow, bool watches_divisors)
{
    const struct eu_inst *inst = thread->inst;
    const struct step step = {thread, inst, shadow, thread_predicate(thread)};
    struct element unsure = {UINT64_MAX}, results[EU_MAX_LANES];
    uint32_t unsure_lanes = unwritten_predicate(thread, shadow, &unsure.origin);
    uint32_t lanes = thread_written_lanes(thread, step.predicate) | unsure_lanes;
    bool divides = inst->op == EU_OP_IDIV || inst->op == EU_OP_IQOT || inst->op == EU_OP_IREM;

    for_each_lane (lane, lanes) {
        results[lane] = unsure_lanes >> lane & 1 ? unsure : result_of(&step, lane);
        if (divides && watches_divisors && !results[lane].undefined && !integer(&step, 1, lane))
            results[lane] =
                (struct element){UINT64_MAX, {.kind = ORIGIN_DIVISION, .instruction = inst->offset}};
    }
    const struct eu_operand other =
        inst->op == EU_OP_IDIV ? eu_remainder_destination(inst) : eu_implicit_accumulator(inst);
    for_each_lane (lane, lanes) {
        if (inst->writes_accumulator || inst->op == EU_OP_IDIV)
            write_shadow(&step, &other, lane, results[lane]);
        write_shadow(&step, &inst->dst, lane, results[lane]);
        if (eu_writes_flags(inst))
            write_flag(&step, lane, results[lane]);
    }
}
