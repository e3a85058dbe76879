/* The one form that every generation's instructions are decoded to. The engines see nothing else. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"
#include "vgpu/eu/registers.h"

#include <stddef.h>

/* Name, mnemonic. Each function of `math` is an operation of its own. */
// clang-format off
#define EU_OPS(X)                                                                                      \
    X(ILLEGAL, "illegal") X(NOP, "nop") X(SYNC, "sync") X(WAIT, "wait") X(SEND, "send")                \
    X(MOV, "mov") X(MOVI, "movi") X(SMOV, "smov") X(SEL, "sel") X(CSEL, "csel")                        \
    X(NOT, "not") X(AND, "and") X(OR, "or") X(XOR, "xor")                                              \
    X(SHR, "shr") X(SHL, "shl") X(ASR, "asr") X(ROR, "ror") X(ROL, "rol")                              \
    X(CMP, "cmp") X(CMPN, "cmpn") X(BFREV, "bfrev") X(BFE, "bfe") X(BFI1, "bfi1") X(BFI2, "bfi2")      \
    X(ADD, "add") X(MUL, "mul") X(AVG, "avg") X(MAC, "mac") X(MACH, "mach") X(MAD, "mad")              \
    X(ADDC, "addc") X(SUBB, "subb") X(SAD2, "sad2") X(SADA2, "sada2") X(DP4A, "dp4a")                  \
    X(LZD, "lzd") X(FBH, "fbh") X(FBL, "fbl") X(CBIT, "cbit")                                          \
    X(FRC, "frc") X(RNDU, "rndu") X(RNDD, "rndd") X(RNDE, "rnde") X(RNDZ, "rndz")                      \
    X(DP4, "dp4") X(DPH, "dph") X(DP3, "dp3") X(DP2, "dp2") X(LINE, "line") X(PLN, "pln")              \
    X(LRP, "lrp") X(MADM, "madm")                                                                      \
    X(INV, "math.inv") X(LOG, "math.log") X(EXP, "math.exp") X(SQRT, "math.sqt") X(RSQRT, "math.rsqt") \
    X(SIN, "math.sin") X(COS, "math.cos") X(FDIV, "math.fdiv") X(POW, "math.pow")                      \
    X(IDIV, "math.idiv") X(IQOT, "math.iqot") X(IREM, "math.irem")                                     \
    X(INVM, "math.invm") X(RSQRTM, "math.rsqtm")                                                       \
    X(JMPI, "jmpi") X(IF, "if") X(ELSE, "else") X(ENDIF, "endif") X(WHILE, "while")                    \
    X(BREAK, "break") X(CONT, "cont") X(HALT, "halt") X(GOTO, "goto") X(JOIN, "join")                  \
    X(BRD, "brd") X(BRC, "brc") X(CALL, "call") X(CALLA, "calla") X(RET, "ret")

// clang-format on
#define EU_OP_ENUMERATOR(name, mnemonic) EU_OP_##name,
enum eu_op { EU_OPS(EU_OP_ENUMERATOR) EU_OP_COUNT };

/* The last three are the packed immediates. */
enum eu_type { EU_UB, EU_B, EU_UW, EU_W, EU_UD, EU_D, EU_UQ, EU_Q, EU_HF, EU_F, EU_DF, EU_UV, EU_V, EU_VF };

enum eu_file {
    EU_FILE_NULL,
    EU_FILE_DIRECT,   /* anything in struct eu_registers */
    EU_FILE_INDIRECT, /* the general registers, through a0 */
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
    /* In elements. A destination is one row as wide as the instruction. */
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
    uint8_t size;    /* 8 or 16 */
    enum eu_op op;
    uint8_t lanes, first_lane; /* (16|M16) is 16, 16 */
    bool no_mask;              /* (W) */
    bool saturate, writes_accumulator;
    uint8_t writemask; /* EU_WRITEMASK_ALL outside Align16 */

    enum eu_predicate predicate;
    uint8_t predicate_group;
    bool predicate_inverted;
    enum eu_condition condition;
    uint8_t flag; /* 0 to 3: f0.0, f0.1, f1.0, f1.1 */

    uint8_t source_count;
    struct eu_operand dst, src[3];

    int32_t jip, uip; /* branch targets, in bytes from the kernel's entry */
    struct eu_send send;
};

/* A kernel's code in address order. What cannot be decoded is EU_OP_ILLEGAL, and an error only if it runs. */
struct eu_program {
    const struct gen_info *gen;
    struct eu_inst *insts;
    uint32_t count;
    uint32_t size_bytes;
};

/* Decodes the instruction at `offset`. Every direct operand of the result lies inside its register file. */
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

/* For a packed immediate, the size of the elements that it expands to. */
static inline unsigned eu_type_bytes(enum eu_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 2, 2, 4};
    return sizes[type];
}

/* Where a lane's element lies, in bytes from the operand's start (or from its row's own address). */
static inline unsigned eu_lane_offset(const struct eu_operand *operand, unsigned lane)
{
    unsigned element = (lane & ~3u) | ((operand->swizzle >> (2 * (lane & 3))) & 3);
    return (element / operand->width * operand->vstride + element % operand->width * operand->hstride) *
           eu_type_bytes(operand->type);
}
