/* Derives from a decoded instruction what its fields only imply: the execution type, the elements of vector
 * immediates, the implied operands, and the kind of a branch. See execution_rules.h. */
#include "vgpu/eu/execution_rules.h"

#include "gen/message.h"

unsigned eu_value_sources(const struct eu_inst *inst)
{
    return inst->op == EU_OP_SMOV ? 1 : inst->source_count;
}

enum eu_type eu_element_type(enum eu_type type)
{
    return type == EU_UV ? EU_UW : type == EU_V ? EU_W : type == EU_VF ? EU_F : type;
}

static enum eu_type integer_type(unsigned bytes, bool is_signed)
{
    return (bytes == 8 ? EU_UQ : bytes == 4 ? EU_UD : EU_UW) + is_signed;
}

enum eu_type eu_execution_type(const struct eu_inst *inst)
{
    unsigned bytes = 0;
    bool is_signed = false;
    for (unsigned i = 0; i < eu_value_sources(inst); i++) {
        enum eu_type type = inst->src[i].type;
        if (eu_type_is_float(type))
            return type == EU_DF ? EU_DF : EU_F;
        bytes = MAX(bytes, eu_type_bytes(type));
        is_signed |= eu_type_is_signed(type);
    }
    return integer_type(bytes, is_signed);
}

bool eu_copies_bits(const struct eu_inst *inst)
{
    bool moves = inst->op == EU_OP_MOV || inst->op == EU_OP_MOVI || inst->op == EU_OP_SMOV;
    bool selects = inst->op == EU_OP_CSEL || (inst->op == EU_OP_SEL && inst->condition == EU_COND_NONE);
    if (!(moves || selects) || inst->saturate || !eu_type_is_float(inst->dst.type))
        return false;
    for (unsigned i = 0; i < (selects ? 2u : 1u); i++)
        if (inst->src[i].type != inst->dst.type || inst->src[i].negate || inst->src[i].absolute)
            return false;
    return true;
}

uint64_t eu_immediate_element(const struct eu_operand *operand, unsigned lane)
{
    uint32_t nibble = operand->immediate >> 4 * (lane * operand->hstride % 8) & 0xF;
    uint32_t byte = operand->immediate >> 8 * (lane % 4) & 0xFF;
    switch (operand->type) {
    case EU_UV: return nibble;
    case EU_V: return (uint16_t)((nibble ^ 8) - 8);
    /* A sign, 3 bits of exponent with a bias of 3, and 4 of fraction (Mesa, compiler/brw_packed_float.c). */
    case EU_VF: return (byte & 0x80) << 24 | (byte & 0x7F ? ((byte & 0x7F) + (124 << 4)) << 19 : 0);
    default: return operand->immediate;
    }
}

struct eu_operand eu_remainder_destination(const struct eu_inst *inst)
{
    struct eu_operand remainder = inst->dst;
    remainder.offset =
        (int16_t)(remainder.offset + ALIGN_UP(4 * inst->lanes * remainder.hstride, EU_REG_BYTES));
    return remainder;
}

static struct eu_operand floats_at(struct eu_operand operand, unsigned bytes, unsigned vstride,
                                   unsigned width)
{
    operand.offset = (int16_t)(operand.offset + bytes);
    operand.vstride = vstride;
    operand.width = width;
    operand.hstride = 1;
    operand.swizzle = EU_SWIZZLE_NONE;
    return operand;
}

struct eu_operand eu_plane_coefficient(const struct eu_inst *inst, unsigned index)
{
    return floats_at(inst->src[0], 4 * index, 0, 1);
}

/* Registers of x and of y alternate. */
struct eu_operand eu_plane_coordinate(const struct eu_inst *inst, unsigned index)
{
    return floats_at(inst->src[1], EU_REG_BYTES * index, 16, 8);
}

static struct eu_branch divergent_branch(const struct eu_inst *inst)
{
    const struct eu_operand *distance = inst->source_count ? &inst->src[0] : NULL;
    struct eu_branch leave = {EU_BRANCH_LEAVE, inst->leaves_if_false, .target = inst->jip,
                              .rejoin = inst->uip};

    switch (inst->op) {
    case EU_OP_JMPI: return (struct eu_branch){EU_BRANCH_UNIFORM, .target = inst->jip, .distance = distance};
    case EU_OP_IF:
    case EU_OP_ELSE: leave.rejoin = inst->branch_control ? inst->uip : inst->jip; return leave;
    case EU_OP_BREAK: leave.rejoin = inst->after_uip; return leave;
    case EU_OP_CONT:
    case EU_OP_HALT: return leave;
    case EU_OP_GOTO:
    case EU_OP_BRC:
        return inst->uip > (int32_t)inst->offset ? leave
                                                 : (struct eu_branch){EU_BRANCH_ENTER, .target = inst->uip};
    case EU_OP_ENDIF:
    case EU_OP_JOIN: return (struct eu_branch){EU_BRANCH_JOIN, .target = inst->jip};
    case EU_OP_WHILE:
    case EU_OP_BRD: return (struct eu_branch){EU_BRANCH_ENTER, .target = inst->jip};
    case EU_OP_CALL:
    case EU_OP_CALLA:
        return (struct eu_branch){EU_BRANCH_ENTER, .links = true, .target = inst->jip, .distance = distance};
    case EU_OP_RET: return (struct eu_branch){EU_BRANCH_RETURN, .distance = distance};
    default: return (struct eu_branch){EU_BRANCH_NONE};
    }
}

struct eu_branch eu_branch_of(const struct eu_inst *inst)
{
    if (inst->dst.file == EU_FILE_IP)
        return (struct eu_branch){EU_BRANCH_UNIFORM,
                                  .target = inst->op == EU_OP_ADD ? (int32_t)inst->offset : 0,
                                  .distance = &inst->src[inst->source_count - 1]};

    struct eu_branch branch = divergent_branch(inst);
    if (branch.kind == EU_BRANCH_NONE || (inst->lanes > 1 && !inst->no_mask))
        return branch;
    /* A scalar branch, or one that ignores the mask, moves all lanes together. */
    if (branch.kind == EU_BRANCH_JOIN)
        branch.target = (int32_t)(inst->offset + inst->size);
    else if (branch.kind == EU_BRANCH_LEAVE)
        branch.target = branch.rejoin;
    branch.kind = EU_BRANCH_UNIFORM;
    return branch;
}

struct eu_message_lengths eu_message_lengths(const struct eu_inst *inst, uint32_t descriptor,
                                             uint32_t extended)
{
    return (struct eu_message_lengths){
        .first = inst->src[0].file == EU_FILE_NULL ? 0 : gen_descriptor_payload_regs(descriptor),
        .second = inst->src[1].file == EU_FILE_NULL ? 0 : gen_extended_payload_regs(extended),
        .reply = inst->dst.file == EU_FILE_NULL ? 0 : gen_descriptor_reply_regs(descriptor),
    };
}

bool eu_message_fits(const struct eu_inst *inst, struct eu_message_lengths lengths)
{
    return inst->src[0].offset + lengths.first * EU_REG_BYTES <= EU_GRF_BYTES &&
           inst->src[1].offset + lengths.second * EU_REG_BYTES <= EU_GRF_BYTES &&
           inst->dst.offset + lengths.reply * EU_REG_BYTES <= EU_GRF_BYTES;
}
