/* Where each generation keeps the fields of an EU instruction. */
#pragma once

#include "gen/eu_ops.h"
#include "gen/platform.h"

typedef unsigned __int128 eu_bits;

/* A field is a list of runs of bits, the least significant first. One that an encoding lacks is NULL and
 * reads 0. */
struct eu_run {
    uint8_t low, width;
};
typedef const struct eu_run *eu_field;

enum { EU_RUN_ZEROS = 255, EU_COMPACTED_BIT = 29, EU_OPCODE_MASK = 0x7F };

// clang-format off
#define EU_RUN(high, low) {low, (high) - (low) + 1}
#define EU_ZEROS(count) {EU_RUN_ZEROS, count}
#define EU_FIELD(...) (const struct eu_run[]){__VA_ARGS__, {0, 0}}
#define EU_BITS(high, low) EU_FIELD(EU_RUN(high, low))
#define EU_BIT(bit) EU_BITS(bit, bit)
// clang-format on

uint64_t eu_field_get(eu_bits bits, eu_field field);
void eu_field_set(eu_bits *bits, eu_field field, uint64_t value);

struct eu_operand_fields {
    eu_field is_immediate;
    eu_field is_general, is_special; /* at most one of them; with neither, the register is a general one */
    eu_field type, is_half;
    eu_field negate, absolute;
    eu_field reg, subreg_bytes, macro;
    eu_field is_indirect, address_index, address_offset;
    eu_field vstride, width, hstride;
    eu_field swizzle, replicate; /* a destination's swizzle is its writemask */
    eu_field immediate, immediate64;
};

enum eu_form { EU_FORM_ALIGN1, EU_FORM_ALIGN16, EU_FORM_TERNARY1, EU_FORM_TERNARY16, EU_FORM_COUNT };

struct eu_operand_layout {
    const struct eu_operand_fields *operands; /* the destination, then the sources; NULL for no such form */
    const uint8_t *register_types, *immediate_types; /* enum eu_type, by the type field */
    uint8_t vstrides[4];                             /* of three-source Align1 */
};

struct eu_send_fields {
    struct eu_operand_fields dst, src[2];
    eu_field sfid, end_of_thread;
    eu_field descriptor, descriptor_is_immediate, descriptor_in_a0;
    eu_field extended, extended_in_a0, extended_dword;
};

struct eu_control_fields {
    eu_field align16, lanes_log2, first_lane, no_mask;
    eu_field predicate, predicate_inverted, flag;
    eu_field condition; /* also the function of `math` and `sync` */
    eu_field saturate;
    eu_field writes_accumulator; /* also a branch's control bit */
    eu_field jip, uip;
};

/* One step of expanding a compacted instruction: a field, looked up if there is a table, is stored in
 * another. */
struct eu_expansion {
    eu_field from;
    const uint64_t *table;
    eu_field to;
};

struct eu_compaction {
    const struct eu_expansion *common, *src1, *ternary; /* each ends with an empty step */
    struct eu_expansion types;
    eu_field immediate;
};

struct eu_encoding {
    unsigned ver;
    bool has_64_bit_types;
    const struct eu_control_fields *control;
    struct eu_operand_layout forms[EU_FORM_COUNT];
    const struct eu_send_fields *send, *split_send;
    const struct eu_compaction *compaction;
};

extern const struct eu_compaction eu_compaction_gen8, eu_compaction_gen11, eu_compaction_gen12;

const struct eu_encoding *eu_encoding_of(const struct gen_info *gen);

/* The full form of a compacted instruction. False if its opcode has no compacted form. */
bool eu_expand(const struct eu_encoding *encoding, uint64_t compacted, eu_bits *bits);
