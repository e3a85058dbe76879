/* Expands compacted EU instructions. The compacted form is 64 bits in place of 128: it replaces groups of
 * fields (controls, types, subregisters, regions) with indexes into tables of common values that are fixed in
 * the hardware. Expanding first means that the decoder knows only the native form.
 *
 * The tables equal, entry for entry, those of Mesa's compiler/brw_eu_compact.c. An entry is the bits of
 * several fields side by side, and the expansion steps below say where they go. */
#include "gen/eu_encoding.h"

#include <stddef.h>

static const uint64_t gen8_controls[] = {
    0x2,    0x4000, 0x4001, 0x4002, 0x4003,  0x4004,  0x4005,  0x4007,  0x4008,  0x4009, 0x400D,
    0x6000, 0x6001, 0x6002, 0x6003, 0x6004,  0x6005,  0x6007,  0x6009,  0x600D,  0x6010, 0x6100,
    0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};

static const uint64_t gen8_types[] = {0x40001, 0x40040, 0x40041, 0x400C1, 0x4015D, 0x405DD, 0x40741, 0x40745,
                                      0x4075D, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5C75D,
                                      0x5D71D, 0x5D75C, 0x5D75D, 0x5F75C, 0x40C,   0x4005D, 0x40145, 0x41040,
                                      0x45144, 0x47104, 0x49209, 0x5775D, 0x5F75D, 0x4F34C, 0x49248, 0x4B248};

static const uint64_t gen8_subregs[] = {0x0,    0x1,    0x8,    0xF,    0x10,   0x80,   0x100,  0x180,
                                        0x200,  0x210,  0x280,  0x1000, 0x1001, 0x1081, 0x1082, 0x1083,
                                        0x1084, 0x1087, 0x1088, 0x108E, 0x108F, 0x1180, 0x11E8, 0x2000,
                                        0x2180, 0x3000, 0x3C87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701C};

static const uint64_t gen8_regions[] = {0x0,   0x2,   0x10,  0x12,  0x18,  0x20,  0x28,  0x48,
                                        0x50,  0x70,  0x78,  0x300, 0x302, 0x308, 0x310, 0x312,
                                        0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360,
                                        0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46A, 0x588};

static const uint64_t gen8_ternary_controls[] = {0x806001, 0x6001, 0x8001, 0x8021};

static const uint64_t gen8_ternary_sources[] = {0x7272720F000, 0x7272720F002, 0x7272720F008, 0x7272720F020};

static const uint64_t gen11_types[] = {
    0x40001, 0x40040, 0x40041, 0x400C1, 0x40165, 0x40BE5, 0x40941, 0x40945, 0x40965, 0x41041, 0x43040,
    0x43041, 0x45145, 0x47144, 0x47145, 0x64965, 0x65925, 0x65964, 0x65965, 0x67964, 0x40C,   0x40065,
    0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x6F965, 0x67965, 0x4F34C, 0x49248, 0x4B248};

static const uint64_t gen12_controls[] = {
    0x4,     0x3,     0x2000,  0x2004,  0x2003,  0x80004, 0x24,    0xA0004, 0x0,    0x10004, 0x13,
    0x60004, 0x20004, 0x22004, 0x40004, 0x104,   0xA0003, 0x184,   0x2001,  0x144,  0x1C4,   0x82004,
    0x23,    0x33,    0xA2004, 0x80003, 0x22000, 0x10003, 0xA0084, 0x20003, 0x8003, 0x2024};

static const uint64_t gen12_types[] = {0xD6954, 0x6954,  0x2B54,  0x56D54, 0xD4954, 0xD2954, 0x54D54, 0x800,
                                       0xD0954, 0x2ECCC, 0xB68CC, 0x52D54, 0x96844, 0x50D54, 0x36CCC, 0x16C44,
                                       0x7154,  0x2CCCC, 0x822,   0x2844,  0x26C2A, 0xEC22,  0x97044, 0x694C,
                                       0x8C8CC, 0x6854,  0x2EC4C, 0x2822,  0x6834,  0x6814,  0x68D4,  0x2954};

static const uint64_t gen12_subregs[] = {0x0,   0x4000, 0x1000, 0x3000, 0x80,  0x2000, 0x5000, 0x8,
                                         0x100, 0x6000, 0x7000, 0x200,  0x4,   0x300,  0x280,  0x180,
                                         0x380, 0x1C,   0x10,   0xC,    0x18,  0x14,   0x2,    0x140,
                                         0x40,  0x84,   0x5C,   0x42,   0x18C, 0x20,   0x60,   0x6300};

static const uint64_t gen12_src0_regions[] = {0x464, 0x0,   0x466, 0x465, 0x2,   0x200, 0x240, 0x340,
                                              0x224, 0x300, 0x226, 0x344, 0x467, 0x100, 0x1,   0xF10};

static const uint64_t gen12_src1_regions[] = {0x119, 0x0,  0x919, 0x800, 0x519, 0x8D0, 0x80,  0x89,
                                              0x889, 0xD0, 0xD1,  0xC0,  0xD19, 0x400, 0xC00, 0x8D1};

static const uint64_t gen12_ternary_controls[] = {
    0x4A540004, 0x4A540003, 0x48540003, 0x4A542003, 0x48542003, 0x48540013, 0x4A540013, 0x48542013,
    0x4A542013, 0x4A542004, 0x48540004, 0x4A550004, 0x4A540024, 0x48542004, 0x4A542000, 0x4A550003,
    0x48542033, 0x48542023, 0x4A542033, 0x4A542023, 0x48540023, 0x48540033, 0x4A540023, 0x4A540033,
    0x48550004, 0x4A552004, 0x4A542024, 0x4A442000, 0x48540024, 0x4A550024, 0x4A542002, 0x48550003};

static const uint64_t gen12_ternary_sources[] = {
    0x12C300, 0x12C242, 0x16C343, 0x12C343, 0x160143, 0x16C34B, 0x14C343, 0x10C300,
    0x16C300, 0x16CB43, 0x16E343, 0x160100, 0x10C343, 0x12E300, 0x12E343, 0x12C34B,
    0x120143, 0x12C308, 0x120100, 0x16E300, 0x12CB00, 0x14C300, 0x12CB43, 0x16CB4B,
    0x14C34B, 0x16E34B, 0x162143, 0x160943, 0x16C308, 0x16CB00, 0x120943, 0x14CB43};

static const uint64_t gen12_ternary_subregs[] = {
    0x0,     0x20000, 0x180,   0xA0000, 0x80380, 0x60000, 0x40000, 0x2000,  0x1000,  0xC0000, 0x80000,
    0xE0000, 0x6000,  0x80,    0x4000,  0x3000,  0x5000,  0x7000,  0x100,   0x200,   0x300,   0x280,
    0x380,   0xC0380, 0x20100, 0x20180, 0x40180, 0x80300, 0x80280, 0x60080, 0xA0380, 0x40080};

// clang-format off
#define R EU_RUN
/* A step without a table: bits high:low of the compacted form go to the native form from bit `to` up. */
#define COPY(high, low, to) {EU_BITS(high, low), NULL, EU_BITS((to) + (high) - (low), to)}

static const struct eu_expansion gen8_common[] = {
    {EU_BITS(12, 8), gen8_controls, EU_FIELD(R(8, 8), R(34, 34), R(10, 9), R(23, 12), R(33, 31))},
    {EU_BITS(22, 18), gen8_subregs, EU_FIELD(R(52, 48), R(68, 64), R(100, 96))},
    {EU_BITS(34, 30), gen8_regions, EU_BITS(88, 77)},
    COPY(7, 7, 30), COPY(23, 23, 28), COPY(27, 24, 24), COPY(47, 40, 53), COPY(55, 48, 69), {0},
};

static const struct eu_expansion gen8_src1[] = {
    {EU_BITS(39, 35), gen8_regions, EU_BITS(120, 109)},
    COPY(63, 56, 101), {0},
};

static const struct eu_expansion gen8_ternary[] = {
    {EU_BITS(9, 8), gen8_ternary_controls, EU_FIELD(R(28, 8), R(34, 32))},
    {EU_BITS(11, 10), gen8_ternary_sources, EU_FIELD(R(55, 37), R(72, 65), R(93, 86), R(114, 107))},
    COPY(18, 12, 56), COPY(31, 30, 30),
    COPY(28, 28, 64), COPY(36, 34, 73), COPY(49, 43, 76),
    COPY(32, 32, 85), COPY(39, 37, 94), COPY(56, 50, 97),
    COPY(33, 33, 106), COPY(42, 40, 115), COPY(63, 57, 118), {0},
};

static const struct eu_expansion gen12_common[] = {
    {EU_BITS(28, 24), gen12_controls, EU_FIELD(R(28, 16), R(34, 31), R(95, 92))},
    {EU_BITS(39, 35), gen12_subregs, EU_FIELD(R(55, 51), R(71, 67), R(103, 99))},
    {EU_BITS(51, 48), gen12_src0_regions, EU_FIELD(R(45, 44), R(65, 64), R(87, 80))},
    COPY(7, 7, 30), COPY(15, 8, 8), COPY(23, 16, 56), COPY(47, 40, 72), {0},
};

static const struct eu_expansion gen12_src1[] = {
    {EU_BITS(55, 52), gen12_src1_regions, EU_FIELD(R(97, 96), R(121, 112))},
    COPY(63, 56, 104), {0},
};

static const struct eu_expansion gen12_ternary[] = {
    {EU_BITS(28, 24), gen12_ternary_controls,
     EU_FIELD(R(28, 16), R(34, 31), R(42, 36), R(48, 48), R(50, 50), R(82, 80), R(90, 88), R(95, 92))},
    {EU_BITS(34, 30), gen12_ternary_sources,
     EU_FIELD(R(35, 35), R(47, 43), R(66, 64), R(87, 83), R(91, 91), R(98, 96), R(114, 112))},
    {EU_BITS(39, 35), gen12_ternary_subregs, EU_FIELD(R(55, 51), R(71, 67), R(103, 99), R(119, 115))},
    COPY(7, 7, 30), COPY(15, 8, 8), COPY(23, 16, 56), COPY(47, 40, 72), COPY(63, 56, 104), COPY(55, 48, 120), {0},
};

#define GEN8_COMPACTION(type_table)                                                      \
    .common = gen8_common, .src1 = gen8_src1, .immediate = EU_FIELD(R(63, 56), R(39, 35)), \
    .types = {EU_BITS(17, 13), type_table, EU_FIELD(R(46, 35), R(94, 89), R(63, 61))}

const struct eu_compaction eu_compaction_gen8 = {GEN8_COMPACTION(gen8_types), .ternary = gen8_ternary};
const struct eu_compaction eu_compaction_gen11 = {GEN8_COMPACTION(gen11_types)};
const struct eu_compaction eu_compaction_gen12 = {
    .common = gen12_common, .src1 = gen12_src1, .ternary = gen12_ternary, .immediate = EU_BITS(63, 52),
    .types = {EU_BITS(34, 30), gen12_types, EU_FIELD(R(43, 35), R(50, 46), R(66, 66), R(91, 88), R(98, 98))},
};
// clang-format on

/* Until the end, `reserved` is the compacted form without the fields that have been taken from it. */
static uint64_t take_field(struct eu_expanded *expanded, eu_field field)
{
    uint64_t value = eu_field_get(expanded->reserved, field);
    eu_field_set(&expanded->reserved, field, 0);
    return value;
}

static void expand_step(const struct eu_expansion *step, struct eu_expanded *expanded)
{
    uint64_t value = take_field(expanded, step->from);
    eu_field_set(&expanded->bits, step->to, step->table ? step->table[value] : value);
}

static void expand_steps(const struct eu_expansion *steps, struct eu_expanded *expanded)
{
    for (; steps->from; steps++)
        expand_step(steps, expanded);
}

static uint32_t sign_extend(uint32_t value, unsigned bits)
{
    uint32_t sign = 1u << (bits - 1);
    return (value ^ sign) - sign;
}

/* Before Gen12 a compacted immediate is its low 13 bits, sign-extended. Gen12 keeps 12 bits: the low ones of
 * an integer, and the high ones of a float (Mesa, uncompact_immediate()). */
static uint32_t expand_immediate(unsigned ver, enum eu_type type, uint32_t kept)
{
    enum { GEN8_KEPT_BITS = 13, GEN12_KEPT_BITS = 12 };
    if (ver < 12)
        return sign_extend(kept, GEN8_KEPT_BITS);
    switch (type) {
    case EU_F: return kept << (32 - GEN12_KEPT_BITS);
    case EU_HF: return kept << (16 - GEN12_KEPT_BITS);
    case EU_D:
    case EU_W: return sign_extend(kept, GEN12_KEPT_BITS);
    default: return kept;
    }
}

bool eu_expand(const struct eu_encoding *encoding, uint64_t compacted, struct eu_expanded *expanded)
{
    const struct eu_compaction *compaction = encoding->compaction;
    const struct eu_operand_layout *layout = &encoding->forms[EU_FORM_ALIGN1];
    *expanded =
        (struct eu_expanded){.bits = compacted & EU_OPCODE_MASK,
                             .reserved = compacted & ~(uint64_t)(EU_OPCODE_MASK | 1 << EU_COMPACTED_BIT)};

    enum eu_op op = eu_op_find(encoding->ver, compacted & EU_OPCODE_MASK, false);
    if (eu_ops[op].sources == 3) {
        if (!compaction->ternary)
            return false;
        expand_steps(compaction->ternary, expanded);
        return true;
    }

    expand_steps(compaction->common, expanded);
    expand_step(&compaction->types, expanded);
    /* An immediate takes the bits that would otherwise describe the second source. */
    for (const struct eu_operand_fields *source = &layout->operands[1]; source <= &layout->operands[2];
         source++) {
        if (eu_field_get(expanded->bits, source->is_immediate)) {
            enum eu_type type = layout->immediate_types[eu_field_get(expanded->bits, source->type)];
            uint32_t kept = take_field(expanded, compaction->immediate);
            eu_field_set(&expanded->bits, source->immediate, expand_immediate(encoding->ver, type, kept));
            return true;
        }
    }
    expand_steps(compaction->src1, expanded);
    return true;
}
