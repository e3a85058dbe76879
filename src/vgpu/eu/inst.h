/* The decoded form of an EU instruction, which is the same for every generation. The interpreter and the JIT
 * see only this form, so all knowledge of encodings stays in the decoder and in gen/eu_encoding.c. The
 * decoder also validates each instruction, so the engines need not check what can be known before it runs. */
#pragma once

#include "gen/eu_ops.h"
#include "gen/platform.h"
#include "util/error.h"
#include "vgpu/eu/registers.h"

#include <stddef.h>

enum eu_file {
    EU_FILE_NULL,
    EU_FILE_DIRECT,   /* a GRF or ARF register that struct eu_registers holds */
    EU_FILE_INDIRECT, /* the GRF, at an address in a0 */
    EU_FILE_IMMEDIATE,
    EU_FILE_IP,
    EU_FILE_CHANNEL_ENABLE, /* ce0 */
};

struct eu_operand {
    enum eu_file file;
    enum eu_type type;
    bool negate, absolute;
    /* Direct: a byte offset into struct eu_registers. Indirect: what is added to the address. */
    int16_t offset;
    uint8_t address_index; /* indirect: the first word of a0 */
    bool address_per_row;  /* indirect: each row takes the next word of a0, and vstride is 0 */
    bool within_register;  /* the source of `movi`: the first address gives every lane's register */
    bool is_temporary;     /* an integer accumulator that is read without its guard bits */
    /* The region <vstride;width,hstride>, in elements. A destination is one row as wide as the
     * instruction. */
    uint8_t vstride, width, hstride;
    uint8_t swizzle; /* sources: 2 bits for each lane of four; EU_SWIZZLE_NONE outside Align16 */
    uint8_t macro;   /* math macros: which of their registers holds the extra bits, from 1; 0 for none */
    uint64_t immediate;
};

enum { EU_SWIZZLE_NONE = 0xE4, EU_WRITEMASK_ALL = 0xF };

enum eu_predicate {
    EU_PREDICATE_NONE,
    EU_PREDICATE_LANE,
    EU_PREDICATE_ANY,       /* of each aligned group of `predicate_group` flag bits */
    EU_PREDICATE_ALL,       /* likewise */
    EU_PREDICATE_ANY_FLAG,  /* the lane's bit in f0 or f1 */
    EU_PREDICATE_ALL_FLAGS, /* the lane's bit in both */
    EU_PREDICATE_COMPONENT, /* Align16: bit `predicate_group` of each four */
};

enum eu_condition {
    EU_COND_NONE,
    EU_COND_EQ,
    EU_COND_NE,
    EU_COND_GT,
    EU_COND_GE,
    EU_COND_LT,
    EU_COND_LE,
    EU_COND_OVERFLOW,
    EU_COND_UNORDERED,
    /* Set by math.invm and math.rsqtm when the result needs no refinement. */
    EU_COND_EARLY_OUT
};

/* The payloads are src[0] and src[1], the reply goes to dst. */
struct eu_send {
    uint8_t sfid;
    bool end_of_thread;
    bool waits_for_scoreboard; /* sendc */
    /* Immediates, or dwords of a0. The extended one has the second payload's length in bits 10:6. */
    struct eu_operand descriptor, extended;
};

struct eu_inst {
    uint32_t offset; /* bytes from the kernel's entry */
    uint8_t size;    /* 8 or 16; in a program, one `nop` can stand for a run of padding */
    enum eu_op op;
    uint8_t lanes, first_lane; /* (16|M16) is 16, 16 */
    bool no_mask;              /* (W) */
    bool saturate, writes_accumulator;
    bool align16;
    uint8_t writemask; /* EU_WRITEMASK_ALL outside Align16 */

    enum eu_predicate predicate;
    uint8_t predicate_group;
    bool predicate_inverted;
    enum eu_condition condition;
    uint8_t flag; /* 0 to 3: f0.0, f0.1, f1.0, f1.1 */

    uint8_t source_count;
    struct eu_operand dst, src[3];

    /* Branch targets, in bytes from the kernel's entry. A target in a register is src[0], and is added to
     * jip. */
    int32_t jip, uip;
    int32_t after_uip; /* the instruction that follows the one at uip */
    bool branch_control;
    bool leaves_if_false; /* the lanes whose predicate fails branch: `if`, and `goto` before Gen11 */
    uint8_t sync;         /* enum eu_sync */
    struct eu_send send;
};

enum { EU_MAX_CODE_BYTES = 4 << 20 };

/* A kernel's code in address order. What cannot be decoded is EU_OP_ILLEGAL, and an error only if it runs. */
struct eu_program {
    const struct gen_info *gen;
    struct eu_inst *insts;
    uint32_t count;
    uint32_t size_bytes;
};

/* Decodes the instruction at `offset`. Every direct operand of the result lies inside its register file. On
 * failure the result is EU_OP_ILLEGAL, with its offset and size. */
bool eu_decode(const struct gen_info *gen, const uint8_t *code, size_t size, uint32_t offset,
               struct eu_inst *inst, struct error *error);

/* Decodes from the entry to the last instruction that it can reach. `limit` is the memory that may be read,
 * which is often a whole heap of kernels. */
bool eu_program_decode(const struct gen_info *gen, const uint8_t *code, size_t limit,
                       struct eu_program *program, struct error *error);
void eu_program_finish(struct eu_program *program);
/* The index of the instruction that starts at `offset`, or -1. */
int32_t eu_program_find(const struct eu_program *program, int64_t offset);

/* One line in iga64's syntax. */
void eu_format(const struct gen_info *gen, const struct eu_inst *inst, char *text, size_t size);

static inline bool eu_type_is_float(enum eu_type type)
{
    return type == EU_HF || type == EU_F || type == EU_DF || type == EU_VF;
}

static inline bool eu_type_is_signed(enum eu_type type)
{
    return type == EU_B || type == EU_W || type == EU_D || type == EU_Q || type == EU_V;
}

/* Where a lane's element lies, in bytes from the operand's start (or from its row's own address). */
static inline unsigned eu_lane_offset(const struct eu_operand *operand, unsigned lane)
{
    unsigned element = (lane & ~3u) | ((operand->swizzle >> (2 * (lane & 3))) & 3);
    return (element / operand->width * operand->vstride + element % operand->width * operand->hstride) *
           eu_type_bytes(operand->type);
}

/* The bytes from the operand's start to the end of its furthest element. */
static inline unsigned eu_region_bytes(const struct eu_operand *operand, unsigned lanes)
{
    unsigned last = 0;
    for (unsigned lane = 0; lane < lanes; lane++)
        last = MAX(last, eu_lane_offset(operand, lane));
    return last + eu_type_bytes(operand->type);
}
