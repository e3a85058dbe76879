/* Where each generation keeps each field of an EU instruction. Gen8, Gen9 and Gen11 share one layout: Gen9
 * adds split sends, and Gen11 renumbers the types and has Align1 for three-source instructions. Gen12
 * rearranges nearly everything.
 *
 * Mesa's compiler/brw_inst.h has the same bit positions, and brw_reg_type.c the type codes. The test
 * eu/decode compares what we decode with the output of Intel's disassembler, iga64. */
#include "gen/eu_encoding.h"

#include "util/macros.h"

#include <string.h>

uint64_t eu_field_get(eu_bits bits, eu_field field)
{
    uint64_t value = 0;
    for (unsigned at = 0; field && field->width; at += field->width, field++)
        if (field->low != EU_RUN_ZEROS)
            value |= (uint64_t)(bits >> field->low & low_bits(field->width)) << at;
    return value;
}

void eu_field_set(eu_bits *bits, eu_field field, uint64_t value)
{
    for (unsigned at = 0; field && field->width; at += field->width, field++) {
        eu_bits mask = low_bits(field->width);
        if (field->low != EU_RUN_ZEROS)
            *bits = (*bits & ~(mask << field->low)) | (value >> at & mask) << field->low;
    }
}

// clang-format off
#define NONE EU_NO_TYPE
/* The type that each value of a type field stands for. Immediates have codes of their own. */
static const uint8_t gen8_register_types[16] =
    {EU_UD, EU_D, EU_UW, EU_W, EU_UB, EU_B, EU_DF, EU_F, EU_UQ, EU_Q, EU_HF, NONE, NONE, NONE, NONE, NONE};
static const uint8_t gen8_immediate_types[16] =
    {EU_UD, EU_D, EU_UW, EU_W, EU_UV, EU_VF, EU_V, EU_F, EU_UQ, EU_Q, EU_DF, EU_HF, NONE, NONE, NONE, NONE};
static const uint8_t gen8_ternary_types[8] =
    {EU_F, EU_D, EU_UD, EU_DF, EU_HF, NONE, NONE, NONE};
static const uint8_t gen11_register_types[16] =
    {EU_UD, EU_D, EU_UW, EU_W, EU_UB, EU_B, EU_UQ, EU_Q, EU_HF, EU_F, EU_DF, NONE, NONE, NONE, NONE, NONE};
static const uint8_t gen11_immediate_types[16] =
    {EU_UD, EU_D, EU_UW, EU_W, EU_UV, EU_V, EU_UQ, EU_Q, EU_HF, EU_F, EU_DF, EU_VF, NONE, NONE, NONE, NONE};
static const uint8_t gen12_register_types[16] =
    {EU_UB, EU_UW, EU_UD, EU_UQ, EU_B, EU_W, EU_D, EU_Q, NONE, EU_HF, EU_F, EU_DF, NONE, NONE, NONE, NONE};
static const uint8_t gen12_immediate_types[16] =
    {EU_UV, EU_UW, EU_UD, EU_UQ, EU_V, EU_W, EU_D, EU_Q, EU_VF, EU_HF, EU_F, EU_DF, NONE, NONE, NONE, NONE};

/* Inert in every instruction: the hints for dependency checks and thread switches (DepCtrl and ThreadCtrl; on
 * Gen12 the software scoreboard and AtomicCtrl), since our instructions complete in order; and DebugCtrl, a
 * breakpoint that does nothing while cr0.1 does not enable it. */
static const struct eu_control_fields gen8_control = {
    .align16 = EU_BIT(8), .lanes_log2 = EU_BITS(23, 21), .first_lane = EU_FIELD(EU_ZEROS(2), EU_RUN(13, 11)),
    .no_mask = EU_BIT(34), .predicate = EU_BITS(19, 16), .predicate_inverted = EU_BIT(20), .flag = EU_BITS(33, 32),
    .condition = EU_BITS(27, 24), .saturate = EU_BIT(31), .writes_accumulator = EU_BIT(28),
    .jip = EU_BITS(127, 96), .uip = EU_BITS(95, 64), .inert = EU_FIELD(EU_RUN(10, 9), EU_RUN(15, 14), EU_RUN(30, 30)),
};

static const struct eu_control_fields gen12_control = {
    .lanes_log2 = EU_BITS(18, 16), .first_lane = EU_FIELD(EU_ZEROS(2), EU_RUN(21, 19)),
    .no_mask = EU_BIT(31), .predicate = EU_BITS(27, 24), .predicate_inverted = EU_BIT(28), .flag = EU_BITS(23, 22),
    .condition = EU_BITS(95, 92), .saturate = EU_BIT(34), .writes_accumulator = EU_BIT(33),
    .jip = EU_BITS(127, 96), .uip = EU_BITS(95, 64), .inert = EU_FIELD(EU_RUN(15, 8), EU_RUN(30, 30), EU_RUN(32, 32)),
};

/* The bits from `at` hold a direct operand's subregister and register, or an indirect operand's offset and
 * subregister of a0. The offset's sign is apart, in bit `sign`. Offsets count bytes in Align1 (`unit_log2` is
 * 0) and units of 16 bytes in Align16 (4). */
#define GEN8_REGISTER(at, sign, unit_log2)                                                                   \
    .reg = EU_BITS((at) + 12, (at) + 5), .macro = EU_BITS((at) + 3, at), .is_indirect = EU_BIT((at) + 15),   \
    .address_index = EU_BITS((at) + 12, (at) + 9), GEN8_OFFSETS_##unit_log2(at, sign)
#define GEN8_OFFSETS_0(at, sign)                                                                             \
    .subreg_bytes = EU_BITS((at) + 4, at), .address_offset = EU_FIELD(EU_RUN((at) + 8, at), EU_RUN(sign, sign))
#define GEN8_OFFSETS_4(at, sign)                                                                             \
    .subreg_bytes = EU_FIELD(EU_ZEROS(4), EU_RUN((at) + 4, (at) + 4)),                                       \
    .address_offset = EU_FIELD(EU_ZEROS(4), EU_RUN((at) + 8, (at) + 4), EU_RUN(sign, sign))
#define GEN8_DST(unit_log2) .is_grf = EU_BIT(35), .type = EU_BITS(40, 37), GEN8_REGISTER(48, 47, unit_log2)
#define GEN8_SOURCE(file, at, sign, unit_log2)                                                               \
    .is_grf = EU_BIT(file), .is_immediate = EU_BIT((file) + 1), .type = EU_BITS((file) + 5, (file) + 2), \
    GEN8_REGISTER(at, sign, unit_log2), .absolute = EU_BIT((at) + 13), .negate = EU_BIT((at) + 14),          \
    .vstride = EU_BITS((at) + 24, (at) + 21), .immediate = EU_BITS(127, 96)

static const struct eu_operand_fields gen8_align1[] = {
    {GEN8_DST(0), .hstride = EU_BITS(62, 61)},
    {GEN8_SOURCE(41, 64, 95, 0), .hstride = EU_BITS(81, 80), .width = EU_BITS(84, 82),
     .immediate64 = EU_BITS(127, 64)},
    {GEN8_SOURCE(89, 96, 121, 0), .hstride = EU_BITS(113, 112), .width = EU_BITS(116, 114)},
};

static const struct eu_operand_fields gen8_align16[] = {
    {GEN8_DST(4), .swizzle = EU_BITS(51, 48), .inert = EU_BITS(62, 61)}, /* the stride is always 1 */
    {GEN8_SOURCE(41, 64, 95, 4), .swizzle = EU_FIELD(EU_RUN(67, 64), EU_RUN(83, 80)),
     .immediate64 = EU_BITS(127, 64)},
    {GEN8_SOURCE(89, 96, 121, 4), .swizzle = EU_FIELD(EU_RUN(99, 96), EU_RUN(115, 112))},
};

#define GEN8_TERNARY_SOURCE(at, modifiers)                                                                   \
    .type = EU_BITS(45, 43), .absolute = EU_BIT(modifiers), .negate = EU_BIT((modifiers) + 1),               \
    .replicate = EU_BIT(at), .swizzle = EU_BITS((at) + 8, (at) + 1), .macro = EU_BITS((at) + 4, (at) + 1),   \
    .subreg_bytes = EU_FIELD(EU_ZEROS(1), EU_RUN((at) + 20, (at) + 20), EU_RUN((at) + 11, (at) + 9)),        \
    .reg = EU_BITS((at) + 19, (at) + 12)

static const struct eu_operand_fields gen8_ternary16[] = {
    {.type = EU_BITS(48, 46), .reg = EU_BITS(63, 56), .subreg_bytes = EU_FIELD(EU_ZEROS(2), EU_RUN(55, 53)),
     .swizzle = EU_BITS(52, 49), .macro = EU_BITS(52, 49)},
    {GEN8_TERNARY_SOURCE(64, 37)},
    {GEN8_TERNARY_SOURCE(85, 39), .is_half = EU_BIT(36)},
    {GEN8_TERNARY_SOURCE(106, 41), .is_half = EU_BIT(35)},
};

/* A three-source operand has 3 bits of type. The fourth, which says whether it is a float, is shared by all
 * operands of the instruction. */
#define TERNARY_TYPE(at, is_float) EU_FIELD(EU_RUN((at) + 2, at), EU_RUN(is_float, is_float))
#define GEN11_TERNARY_SOURCE(at, modifiers)                                                                  \
    .type = TERNARY_TYPE(at, 35), .absolute = EU_BIT(modifiers), .negate = EU_BIT((modifiers) + 1),          \
    .hstride = EU_BITS((at) + 6, (at) + 5), .subreg_bytes = EU_BITS((at) + 11, (at) + 7),                    \
    .macro = EU_BITS((at) + 11, (at) + 8), .reg = EU_BITS((at) + 19, (at) + 12)

static const struct eu_operand_fields gen11_ternary1[] = {
    {.is_arf = EU_BIT(36), .type = TERNARY_TYPE(46, 35), .hstride = EU_BIT(49), .reg = EU_BITS(63, 56),
     .subreg_bytes = EU_FIELD(EU_ZEROS(3), EU_RUN(55, 54)), .macro = EU_BITS(55, 52)},
    {GEN11_TERNARY_SOURCE(64, 37), .vstride = EU_BITS(68, 67), .is_immediate = EU_BIT(43),
     .immediate = EU_BITS(82, 67)},
    {GEN11_TERNARY_SOURCE(85, 39), .vstride = EU_BITS(89, 88), .is_arf = EU_BIT(44)},
    {GEN11_TERNARY_SOURCE(106, 41), .is_immediate = EU_BIT(45), .immediate = EU_BITS(124, 109)},
};

/* On Gen12 all operands keep their register in the same layout of 16 bits, which starts at bit `at`. */
#define GEN12_REGISTER(at) .is_grf = EU_BIT((at) + 2), .reg = EU_BITS((at) + 15, (at) + 8)
#define GEN12_DIRECT(at) GEN12_REGISTER(at), .subreg_bytes = EU_BITS((at) + 7, (at) + 3)
#define GEN12_OPERAND(at, indirect)                                                                          \
    GEN12_DIRECT(at), .hstride = EU_BITS((at) + 1, at), .macro = EU_BITS((at) + 6, (at) + 3),                \
    .is_indirect = EU_BIT(indirect), .address_offset = EU_BITS((at) + 11, (at) + 2),                         \
    .address_index = EU_BITS((at) + 15, (at) + 12)

static const struct eu_operand_fields gen12_align1[] = {
    {GEN12_OPERAND(48, 35), .type = EU_BITS(39, 36)},
    {GEN12_OPERAND(64, 80), .type = EU_BITS(43, 40), .absolute = EU_BIT(44), .negate = EU_BIT(45),
     .width = EU_BITS(83, 81), .vstride = EU_BITS(87, 84), .is_immediate = EU_BIT(46), .immediate = EU_BITS(127, 96)},
    {GEN12_OPERAND(96, 112), .type = EU_BITS(91, 88), .absolute = EU_BIT(120), .negate = EU_BIT(121),
     .width = EU_BITS(115, 113), .vstride = EU_BITS(119, 116), .is_immediate = EU_BIT(47),
     .immediate = EU_BITS(127, 96)},
};

static const struct eu_operand_fields gen12_ternary1[] = {
    {GEN12_DIRECT(48), .type = TERNARY_TYPE(36, 39), .hstride = EU_BIT(48)},
    {GEN12_DIRECT(64), .type = TERNARY_TYPE(40, 39), .absolute = EU_BIT(44), .negate = EU_BIT(45),
     .hstride = EU_BITS(65, 64), .vstride = EU_FIELD(EU_RUN(35, 35), EU_RUN(43, 43)), .is_immediate = EU_BIT(46),
     .immediate = EU_BITS(79, 64)},
    {GEN12_DIRECT(96), .type = TERNARY_TYPE(88, 39), .absolute = EU_BIT(86), .negate = EU_BIT(87),
     .hstride = EU_BITS(97, 96), .vstride = EU_FIELD(EU_RUN(83, 83), EU_RUN(91, 91))},
    {GEN12_DIRECT(112), .type = TERNARY_TYPE(80, 39), .absolute = EU_BIT(84), .negate = EU_BIT(85),
     .hstride = EU_BITS(113, 112), .is_immediate = EU_BIT(47), .immediate = EU_BITS(127, 112)},
};

/* A message is whole registers, so the regions of `send` are inert: a destination's stride of 1, and what is left
 * of the payload's region and of the descriptor's type. So are two hints on scheduling: NoSrcDepSet from Gen9
 * (bit 28), and Gen12's FusionCtrl (bit 33). */
#define GEN8_SEND                                                                                            \
    .dst = {.is_grf = EU_BIT(35), .type = EU_BITS(40, 37), .reg = EU_BITS(60, 53), .is_indirect = EU_BIT(63)}, \
    .sfid = EU_BITS(27, 24), .end_of_thread = EU_BIT(127), .descriptor = EU_BITS(126, 96)
#define GEN8_PAYLOAD .reg = EU_BITS(76, 69), .is_indirect = EU_BIT(79)

static const struct eu_send_fields gen8_send = {
    GEN8_SEND, .src = {{GEN8_PAYLOAD, .is_grf = EU_BIT(41), .type = EU_BITS(46, 43)}},
    .inert = EU_FIELD(EU_RUN(61, 61), EU_RUN(88, 80), EU_RUN(94, 91)),
};

static const struct eu_send_fields gen9_send = {
    GEN8_SEND, .src = {{GEN8_PAYLOAD, .is_grf = EU_BIT(41), .type = EU_BITS(46, 43)}},
    .inert = EU_FIELD(EU_RUN(28, 28), EU_RUN(61, 61), EU_RUN(84, 84)),
    .extended = EU_FIELD(EU_ZEROS(16), EU_RUN(67, 64), EU_RUN(83, 80), EU_RUN(88, 85), EU_RUN(94, 91)),
};

static const struct eu_send_fields gen9_split_send = {
    GEN8_SEND, .src = {{GEN8_PAYLOAD}, {.is_grf = EU_BIT(36), .reg = EU_BITS(51, 44)}},
    .descriptor_in_a0 = EU_BIT(77), .extended_in_a0 = EU_BIT(61), .extended_dword = EU_BITS(82, 80), .inert = EU_BIT(28),
    .extended = EU_FIELD(EU_ZEROS(6), EU_RUN(67, 64), EU_ZEROS(6), EU_RUN(95, 80)),
};

static const struct eu_send_fields gen12_send = {
    .dst = {GEN12_REGISTER(48)}, .src = {{GEN12_REGISTER(64)}, {GEN12_REGISTER(96)}},
    .sfid = EU_BITS(95, 92), .end_of_thread = EU_BIT(34), .inert = EU_BIT(33),
    .descriptor_in_a0 = EU_BIT(48), .extended_in_a0 = EU_BIT(49), .extended_dword = EU_BITS(42, 40),
    .descriptor = EU_FIELD(EU_RUN(91, 81), EU_RUN(121, 113), EU_RUN(55, 51), EU_RUN(71, 67), EU_RUN(123, 122)),
    .extended = EU_FIELD(EU_ZEROS(6), EU_RUN(103, 99), EU_RUN(47, 35), EU_RUN(65, 64), EU_RUN(97, 96),
                         EU_RUN(127, 124)),
};

#define GEN8_ENCODING                                                                                        \
    .has_64_bit_types = true, .has_file_codes = true, .control = &gen8_control,                              \
    .compaction = &eu_compaction_gen8,                                                                       \
    .forms = {[EU_FORM_ALIGN1] = {gen8_align1, gen8_register_types, gen8_immediate_types},                   \
              [EU_FORM_ALIGN16] = {gen8_align16, gen8_register_types, gen8_immediate_types},                 \
              [EU_FORM_TERNARY16] = {gen8_ternary16, gen8_ternary_types}}

const struct eu_encoding eu_encoding_gen8 = {.ver = 8, GEN8_ENCODING, .send = &gen8_send};

static const struct eu_encoding later_encodings[] = {
    {.ver = 9, GEN8_ENCODING, .send = &gen9_send, .split_send = &gen9_split_send},
    {.ver = 11, .has_file_codes = true, .control = &gen8_control, .compaction = &eu_compaction_gen11,
     .forms = {[EU_FORM_ALIGN1] = {gen8_align1, gen11_register_types, gen11_immediate_types},
               [EU_FORM_TERNARY1] = {gen11_ternary1, gen11_register_types, gen11_register_types, {0, 2, 4, 8}}},
     .send = &gen9_send, .split_send = &gen9_split_send},
    {.ver = 12, .control = &gen12_control, .compaction = &eu_compaction_gen12,
     .forms = {[EU_FORM_ALIGN1] = {gen12_align1, gen12_register_types, gen12_immediate_types},
               [EU_FORM_TERNARY1] = {gen12_ternary1, gen12_register_types, gen12_register_types, {0, 1, 4, 8}}},
     .send = &gen12_send},
};
// clang-format on

const struct eu_encoding *eu_encoding_of(const struct gen_info *gen)
{
    for (size_t i = ARRAY_SIZE(later_encodings); i-- > 0;)
        if (later_encodings[i].ver <= gen->ver)
            return &later_encodings[i];
    return &eu_encoding_gen8;
}

/* NULL for any instruction but a form of `send`. */
static const struct eu_send_fields *send_fields_of(unsigned ver, unsigned opcode)
{
    if (opcode == EU_OPCODE_SENDS || opcode == EU_OPCODE_SENDSC)
        return ver > 8 && ver < 12 ? &gen9_split_send : NULL;
    if (opcode != eu_ops[EU_OP_SEND].code && opcode != EU_OPCODE_SENDC)
        return NULL;
    if (ver >= 12)
        return &gen12_send;
    return ver > 8 ? &gen9_send : &gen8_send;
}

/* A compacted `send` has its SFID in the same bits, but too few for most descriptors, so its own
 * counts as computed. Up to Gen11, the descriptor of a plain `send` is its second source. */
static bool has_immediate_descriptor(const struct eu_send_fields *fields, eu_bits bits)
{
    if (bits >> EU_COMPACTED_BIT & 1)
        return false;
    if (fields->descriptor_in_a0)
        return !eu_field_get(bits, fields->descriptor_in_a0);
    const struct eu_operand_fields *second_source = &eu_encoding_gen8.forms[EU_FORM_ALIGN1].operands[2];
    return eu_field_get(bits, second_source->is_immediate);
}

struct eu_sent_message eu_sent_message_of(unsigned ver, eu_bits bits)
{
    const struct eu_send_fields *fields = send_fields_of(ver, bits & EU_OPCODE_MASK);
    if (!fields)
        return (struct eu_sent_message){0};
    return (struct eu_sent_message){.is_send = true,
                                    .has_descriptor = has_immediate_descriptor(fields, bits),
                                    .sfid = (uint32_t)eu_field_get(bits, fields->sfid),
                                    .descriptor = (uint32_t)eu_field_get(bits, fields->descriptor)};
}

eu_bits eu_take_instruction(const uint8_t *code, size_t size, size_t *offset)
{
    eu_bits bits = 0;
    memcpy(&bits, code + *offset, MIN(size - *offset, sizeof bits));
    *offset += bits >> EU_COMPACTED_BIT & 1 ? sizeof(uint64_t) : sizeof bits;
    return bits;
}
