/* The binary encoding of EU instructions, as data. An instruction is 128 bits, or 64 when compacted, and the
 * generations keep the same fields in different bits. A struct eu_encoding says where, so that one decoder
 * (vgpu/eu) serves them all, and the tests can assemble instructions from the same tables.
 *
 * The fields named `inert` list the bits that cannot change a result. The decoder refuses an instruction in
 * which any other bit is set that it has no use for. */
#pragma once

#include "gen/eu_ops.h"
#include "gen/platform.h"

#include <stddef.h>

typedef unsigned __int128 eu_bits;

/* A field may be scattered over the instruction, so it is a list of runs of bits, the least significant
 * first, ended by a run of width 0. EU_ZEROS stands for bits that are not stored and are always 0. A field
 * that an encoding lacks is NULL, and reads as 0. */
struct eu_run {
    uint8_t low, width;
};
typedef const struct eu_run *eu_field;

enum { EU_RUN_ZEROS = 255 };

/* The opcode and the compaction control (CmptCtrl) are in the same bits in every form. */
enum { EU_COMPACTED_BIT = 29, EU_OPCODE_MASK = 0x7F };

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
    /* The register file, in either polarity. With neither field, the operand is always in the GRF. */
    eu_field is_grf, is_arf;
    eu_field type;
    eu_field is_half; /* three-source Align16: the sources share `type`, but this one may be a half float */
    eu_field negate, absolute;
    eu_field reg, subreg_bytes;
    eu_field macro; /* the math macro register, which such instructions have in place of a subregister */
    eu_field is_indirect, address_index, address_offset; /* r[a0.index, offset] */
    eu_field vstride, width, hstride;                    /* the region */
    eu_field swizzle, replicate; /* Align16; a destination's swizzle is its write mask */
    eu_field immediate, immediate64;
    eu_field inert;
};

/* The layouts of operands. The access mode Align1 picks elements by regions, and Align16 by swizzles within
 * groups of four. Three-source (ternary) instructions have a layout of their own in each mode. */
enum eu_form { EU_FORM_ALIGN1, EU_FORM_ALIGN16, EU_FORM_TERNARY1, EU_FORM_TERNARY16, EU_FORM_COUNT };

struct eu_operand_layout {
    const struct eu_operand_fields *operands; /* the destination, then the sources; NULL for no such form */
    const uint8_t *register_types, *immediate_types; /* enum eu_type, by the type field */
    /* Three-source Align1: the vertical stride that each code stands for. */
    uint8_t vstrides[4];
};

struct eu_send_fields {
    struct eu_operand_fields dst, src[2];
    eu_field sfid, end_of_thread;
    /* The descriptor is an immediate, or lies in a0.0. A plain `send` before Gen12 encodes it as its second
     * source; the others have a flag, `descriptor_in_a0`. */
    eu_field descriptor, descriptor_in_a0;
    eu_field extended, extended_in_a0, extended_dword; /* the extended descriptor, or its dword of a0 */
    eu_field inert;
};

struct eu_control_fields {
    eu_field align16, lanes_log2, first_lane,
        no_mask; /* AccessMode, ExecSize, QtrCtrl and NibCtrl, MaskCtrl */
    eu_field predicate, predicate_inverted, flag;
    eu_field condition; /* the conditional modifier; also the function of `math` and `sync` */
    eu_field saturate;
    eu_field writes_accumulator; /* AccWrCtrl; in a branch, BranchCtrl */
    eu_field jip, uip;
    eu_field inert;
};

/* One step of expanding a compacted instruction. The field `from` of the compacted form is an index into
 * `table`, or without a table the value itself. The value goes to the field `to` of the native form. */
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
    /* `is_grf` is the low bit of a register file's code, and is also set for an immediate or an indirect
     * operand. */
    bool has_file_codes;
    const struct eu_control_fields *control;
    struct eu_operand_layout forms[EU_FORM_COUNT];
    const struct eu_send_fields *send, *split_send;
    const struct eu_compaction *compaction;
};

extern const struct eu_compaction eu_compaction_gen8, eu_compaction_gen11, eu_compaction_gen12;

extern const struct eu_encoding eu_encoding_gen8;
const struct eu_encoding *eu_encoding_of(const struct gen_info *gen);

/* What an instruction's own bits tell of the message that it sends. */
struct eu_sent_message {
    bool is_send;
    bool has_descriptor; /* an immediate one; otherwise the kernel computes it */
    uint32_t sfid, descriptor;
};

/* `bits` may be compacted. Unlike eu_encoding_of(), this does not bring every generation's tables into the
 * runtime. */
struct eu_sent_message eu_sent_message_of(unsigned ver, eu_bits bits);

/* Gives the instruction at `*offset`, which is less than `size`, and moves that on to the next. What the code
 * lacks of it is zeros. */
eu_bits eu_take_instruction(const uint8_t *code, size_t size, size_t *offset);

struct eu_expanded {
    eu_bits bits;     /* the native form */
    eu_bits reserved; /* the bits of the compacted form that are set, and belong to no field */
};

/* False if the instruction's opcode has no compacted form. */
bool eu_expand(const struct eu_encoding *encoding, uint64_t compacted, struct eu_expanded *expanded);
