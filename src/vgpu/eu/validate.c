/* Refuses instructions whose fields are each valid but whose combination is not: wrong types, regions that
 * leave their register file, and the like. The engines rely on these checks, and access direct operands
 * without checking bounds.
 *
 * Mesa's compiler/brw_eu_validate.c quotes the manuals' restrictions on regions, such as the limit of two
 * registers for an operand. Not all of them are enforced here. Those of the Atom platforms are in
 * gen/eu_restrictions.c. */
#include "gen/message.h"
#include "vgpu/eu/decoder.h"
#include "vgpu/eu/execution_rules.h"

enum { ADDRESS_WORDS = 16 };

static bool is_grf(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_DIRECT && operand->offset < EU_GRF_BYTES;
}

static bool check_extent(const struct eu_operand *operand, unsigned bytes, struct error *error)
{
    const struct eu_arf_register *arf = eu_arf_by_offset(operand->offset);
    unsigned end = arf ? arf->offset + arf->count * arf->bytes_each : EU_GRF_BYTES;
    if (operand->offset + bytes > end)
        return error_set(error, "an operand reaches past the last `%s` register", arf ? arf->name : "r");
    return true;
}

static bool check_region(const struct eu_operand *operand, unsigned lanes, struct error *error)
{
    unsigned bytes = eu_type_bytes(operand->type);
    switch (operand->file) {
    case EU_FILE_DIRECT:
        if (operand->offset % bytes)
            return error_set(error, "an operand is not aligned to its type");
        if (operand->offset >= EU_ADDRESS && bytes == 8)
            return error_set(error, "this architecture register holds no 64-bit types");
        if (eu_is_accumulator(operand) && !eu_type_is_float(operand->type) && bytes != 2 && bytes != 4)
            return error_set(error, "an accumulator holds no %u-bit integers", 8 * bytes);
        if (operand->offset % EU_REG_BYTES + eu_region_bytes(operand, lanes) > 2 * EU_REG_BYTES)
            return error_set(error, "an operand spans more than two registers");
        return check_extent(operand, eu_region_bytes(operand, lanes), error);
    case EU_FILE_INDIRECT:
        if (operand->address_per_row &&
            operand->address_index + (lanes - 1) / operand->width >= ADDRESS_WORDS)
            return error_set(error, "an operand needs more addresses than a0 has");
        return true;
    case EU_FILE_IP:
    case EU_FILE_CHANNEL_ENABLE:
        if (eu_type_is_float(operand->type) || bytes > 4 || operand->offset)
            return error_set(error, "ip and ce0 are 32-bit integers");
        return true;
    default: return true;
    }
}

/* For an operand that check_region() has passed. */
static bool check_access(const struct eu_operand *operand, unsigned lanes, bool writes, struct error *error)
{
    const struct eu_arf_register *arf =
        operand->file == EU_FILE_DIRECT ? eu_arf_by_offset(operand->offset) : NULL;
    unsigned refused = !arf ? 0 : writes ? arf->unwritable : arf->unreadable;
    for (unsigned lane = 0; refused && lane < lanes; lane++) {
        unsigned byte = operand->offset - arf->offset + eu_lane_offset(operand, lane);
        if (refused >> byte / 4 & 1)
            return error_set(error, "%s %s%u.%u is not implemented", writes ? "writing" : "reading",
                             arf->name, byte / arf->bytes_each, byte % arf->bytes_each / 4);
    }
    return true;
}

static bool check_source(const struct eu_operand *source, unsigned lanes, struct error *error)
{
    return check_region(source, lanes, error) && check_access(source, lanes, false, error);
}

static unsigned type_trait(enum eu_type type)
{
    if (eu_type_is_float(type))
        return type == EU_DF ? EU_ON_DOUBLES : EU_ON_FLOATS;
    return eu_type_bytes(type) == 8 ? EU_ON_QWORDS : EU_ON_INTEGERS;
}

static bool is_comparison(const struct eu_inst *inst)
{
    return inst->op == EU_OP_CMP || inst->op == EU_OP_CMPN;
}

/* Which types may meet in one instruction. `kinds` has the EU_ON_* trait of each source's type. */
static bool check_mix(const struct eu_inst *inst, unsigned kinds, struct error *error)
{
    bool selects = inst->op == EU_OP_SEL || inst->op == EU_OP_CSEL;
    bool mixes = kinds & EU_ON_ANY_INTEGER && kinds & EU_ON_ANY_FLOAT,
         wide = kinds & (EU_ON_DOUBLES | EU_ON_QWORDS);
    if (mixes && selects)
        return error_set(error, "it cannot mix integers and floats");
    if ((mixes && wide) || (kinds & EU_ON_ANY_FLOAT) == EU_ON_ANY_FLOAT)
        return error_set(error, "a 64-bit source does not mix with the other's type");
    if (wide && inst->dst.type == EU_HF && !is_comparison(inst))
        return error_set(error, "there is no conversion from 64 bits to half");
    return true;
}

static bool check_types(const struct eu_inst *inst, struct error *error)
{
    unsigned traits = eu_ops[inst->op].traits, kinds = 0;
    bool narrow = eu_type_bytes(inst->dst.type) < 4 && inst->dst.file != EU_FILE_NULL;
    for (unsigned i = 0; i < eu_value_sources(inst); i++) {
        const struct eu_operand *source = &inst->src[i];
        kinds |= type_trait(source->type);
        narrow |= eu_type_bytes(source->type) < 4 && source->file != EU_FILE_IMMEDIATE;
        if (traits & EU_BITWISE && source->absolute)
            return error_set(error, "a logic operation takes no absolute value");
    }
    /* An integer beside a float is converted, so only the float must suit the operation. */
    unsigned needed = kinds & EU_ON_FLOATS ? kinds & ~EU_ON_INTEGERS : kinds;
    if (needed & ~traits || (narrow && traits & EU_DWORDS_ONLY))
        return error_set(error, "it does not take operands of these types");
    if (eu_type_is_float(inst->dst.type) && !(traits & EU_ON_FLOATS))
        return error_set(error, "its destination must be an integer");
    return check_mix(inst, kinds, error);
}

static bool check_accumulators(const struct eu_inst *inst, struct error *error)
{
    const struct eu_operand *factors = &inst->src[inst->op == EU_OP_MAD];
    bool multiplies = inst->op == EU_OP_MUL || inst->op == EU_OP_MAC || inst->op == EU_OP_MACH ||
                      inst->op == EU_OP_MACL || inst->op == EU_OP_MAD;
    if (multiplies && !eu_type_is_float(eu_execution_type(inst)) && eu_is_accumulator(&factors[0]) &&
        eu_is_accumulator(&factors[1]))
        return error_set(error, "it cannot multiply two integer accumulators");
    if (inst->writes_accumulator && (is_comparison(inst) || eu_ops[inst->op].traits & EU_MATH))
        return error_set(error, "it cannot write the accumulator");
    struct eu_operand implicit = eu_implicit_accumulator(inst);
    return !(eu_reads_accumulator(inst) || inst->writes_accumulator) ||
           check_region(&implicit, inst->lanes, error);
}

static bool check_condition(const struct eu_inst *inst, struct error *error)
{
    bool is_relation = inst->condition >= EU_COND_EQ && inst->condition <= EU_COND_LE;
    switch (inst->op) {
    case EU_OP_CMP:
    case EU_OP_CMPN:
    case EU_OP_CSEL:
        return is_relation || inst->condition == EU_COND_UNORDERED ||
               error_set(error, "it needs a comparison");
    case EU_OP_SEL:
        if (inst->condition && (!is_relation || inst->predicate))
            return error_set(error, "it takes either a predicate or a comparison");
        return true;
    default: return true;
    }
}

/* IVB PRM vol. 4 part 3, "movi". The hardware pairs a0 with the destination's register from its start, so
 * dwords in the second half would take later addresses than their lanes' own. */
static bool check_movi(const struct eu_inst *inst, struct error *error)
{
    const struct eu_operand *dst = &inst->dst, *source = &inst->src[0];
    if (source->file != EU_FILE_INDIRECT || source->address_index % 8 || inst->align16)
        return error_set(error, "its source must be indirect, from a0.0 or a0.8, in Align1");
    if (inst->lanes > 8 || inst->condition || dst->type != source->type)
        return error_set(error, "it moves at most eight lanes, of one type and without a condition");
    bool moves_dwords = eu_type_bytes(dst->type) == 4;
    if (dst->offset % (moves_dwords ? EU_REG_BYTES : 16) || dst->hstride != 1)
        return error_set(error, "only a packed and aligned destination is implemented");
    if (moves_dwords && dst->file != EU_FILE_DIRECT)
        return error_set(error, "an indirect destination is implemented only for bytes and words");
    return true;
}

/* Some operations reach elements other than their lane's own. */
static bool check_neighbours(const struct eu_inst *inst, struct error *error)
{
    switch (inst->op) {
    case EU_OP_MOVI: return check_movi(inst, error);
    case EU_OP_DP2:
    case EU_OP_DP3:
    case EU_OP_DP4:
    case EU_OP_DPH: return inst->lanes >= 4 || error_set(error, "it needs at least four lanes");
    case EU_OP_SAD2:
    case EU_OP_SADA2: return inst->lanes >= 2 || error_set(error, "it needs at least two lanes");
    case EU_OP_LINE:
    case EU_OP_PLN:
        for (unsigned i = 0; i < (inst->op == EU_OP_PLN ? 2u : 1u); i++)
            if (!is_grf(&inst->src[i]) || inst->src[i].type != EU_F)
                return error_set(error, "it needs floats in the general registers");
        if (inst->src[0].offset % 16)
            return error_set(error, "its coefficients must be aligned to 16 bytes");
        struct eu_operand y = eu_plane_coordinate(inst, 1);
        return check_extent(&inst->src[0], 16, error) &&
               (inst->op == EU_OP_LINE ||
                check_extent(&inst->src[1], EU_REG_BYTES + eu_region_bytes(&y, inst->lanes), error));
    case EU_OP_IDIV: {
        struct eu_operand remainder = eu_remainder_destination(inst);
        if (!is_grf(&inst->dst) || !is_grf(&remainder))
            return error_set(error, "its two results must lie in the general registers");
        return check_region(&remainder, inst->lanes, error);
    }
    default: return true;
    }
}

static bool check_destination(const struct eu_inst *inst, struct error *error)
{
    if (inst->dst.file == EU_FILE_CHANNEL_ENABLE)
        return error_set(error, "ce0 cannot be written");
    if (inst->dst.hstride == 0 && inst->lanes > 1 && inst->dst.file != EU_FILE_NULL)
        return error_set(error, "a destination's stride cannot be 0");
    if (inst->dst.file == EU_FILE_IP) {
        bool adds = inst->op == EU_OP_ADD && inst->src[0].file == EU_FILE_IP;
        if (inst->lanes > 1 || !(adds || inst->op == EU_OP_MOV) || eu_execution_type(inst) > EU_D)
            return error_set(error, "only a scalar `mov` or `add` of integers can write ip");
    }
    if (!check_region(&inst->dst, inst->lanes, error) || !check_access(&inst->dst, inst->lanes, true, error))
        return false;
    bool is_one_dword = inst->lanes == 1 && (inst->dst.type == EU_UD || inst->dst.type == EU_D);
    if (eu_fixed_bits(&inst->dst) && !is_one_dword)
        return error_set(error, "cr0 is written a dword at a time");
    return true;
}

static bool check_arithmetic(const struct eu_inst *inst, struct error *error)
{
    for (unsigned i = 0; i < inst->source_count; i++)
        if (!check_source(&inst->src[i], inst->lanes, error))
            return false;
    if (inst->op == EU_OP_SMOV && inst->src[1].file != EU_FILE_IMMEDIATE)
        return error_set(error, "its mask must be an immediate");
    if (inst->op == EU_OP_SMOV && inst->predicate)
        return error_set(error, "a predicate is not implemented");
    return check_types(inst, error) && check_condition(inst, error) && check_destination(inst, error) &&
           check_accumulators(inst, error) && check_neighbours(inst, error);
}

/* The hardware does not look at the destination of a message without a reply. IGT's fill kernels name acc0
 * there (lib/i915/shaders/media/media_fill.gxa). */
bool eu_has_unused_destination(const struct eu_inst *inst)
{
    const struct eu_operand *descriptor = &inst->send.descriptor;
    return inst->op == EU_OP_SEND && eu_is_accumulator(&inst->dst) && descriptor->file == EU_FILE_IMMEDIATE &&
           !gen_descriptor_reply_regs((uint32_t)descriptor->immediate);
}

static bool check_send(const struct eu_inst *inst, struct error *error)
{
    const struct eu_operand *operands[] = {&inst->dst, &inst->src[0], &inst->src[1]};
    for (size_t i = eu_has_unused_destination(inst) ? 1 : 0; i < ARRAY_SIZE(operands); i++)
        if (operands[i]->file != EU_FILE_NULL && !is_grf(operands[i]))
            return error_set(error, "a message's registers must be general ones, named directly");
    return true;
}

/* A call stores its return address and its lanes in two dwords. */
static bool check_link(const struct eu_operand *link, struct error *error)
{
    if (!is_grf(link) || link->offset % 4)
        return error_set(error, "the return address must lie in a general register");
    return check_extent(link, 8, error);
}

static bool check_flags(const struct eu_inst *inst, struct error *error)
{
    if (inst->first_lane + inst->lanes > EU_MAX_LANES)
        return error_set(error, "it has lanes past the 32nd");
    /* SKL PRM vol. 2b, "QtrCtrl". */
    if (inst->first_lane % inst->lanes)
        return error_set(error, "%u lanes cannot start at lane %u", inst->lanes, inst->first_lane);
    if ((inst->predicate || eu_writes_flags(inst)) && eu_flag_shift(inst) + inst->lanes > EU_MAX_LANES)
        return error_set(error, "its lanes reach past the end of the flag register");
    return true;
}

bool eu_validate(const struct eu_inst *inst, struct error *error)
{
    if (!check_flags(inst, error))
        return false;
    switch (inst->op) {
    case EU_OP_SEND: return check_send(inst, error);
    case EU_OP_RET: return check_link(&inst->src[0], error);
    case EU_OP_CALL:
    case EU_OP_CALLA: return check_link(&inst->dst, error) && check_source(&inst->src[0], 1, error);
    case EU_OP_JMPI: return check_source(&inst->src[0], 1, error);
    default: return !(eu_ops[inst->op].traits & EU_ON_ANY) || check_arithmetic(inst, error);
    }
}
