/* The EU's instruction set as a table: each operation's opcode, the generations that have it, and the
 * operands that it takes. The decoder, the validator, the disassembler and the random tests all work from
 * these rows.
 *
 * The opcodes and math functions of Gen8 and Gen9 are in SKL PRM vol. 2b, "EU_OPCODE" and "FC". Gen12
 * renumbers the moves and the logic operations; Mesa's compiler/brw_eu.cpp lists the opcodes by
 * generation. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The EU_ON_* traits are the types of source that an operation accepts. */
enum eu_op_traits {
    EU_ON_INTEGERS = 1 << 0,
    EU_ON_FLOATS = 1 << 1, /* half and single */
    EU_ON_QWORDS = 1 << 2,
    EU_ON_DOUBLES = 1 << 3,
    EU_DWORDS_ONLY = 1 << 4, /* no operand in a register is narrower */
    EU_BITWISE = 1 << 5,     /* negating a source inverts its bits */
    EU_MATH = 1 << 6,        /* a function of the `math` opcode */
    EU_MACRO = 1 << 7,       /* operands name a math macro register instead of a subregister */
    EU_JIP = 1 << 8,         /* a branch with a JIP: where the thread goes when it jumps */
    EU_UIP = 1 << 9,         /* and with a UIP: where the lanes that take the branch are enabled again */

    EU_ON_ANY_INTEGER = EU_ON_INTEGERS | EU_ON_QWORDS,
    EU_ON_ANY_FLOAT = EU_ON_FLOATS | EU_ON_DOUBLES,
    EU_ON_ANY = EU_ON_ANY_INTEGER | EU_ON_ANY_FLOAT,
    EU_ON_DWORDS = EU_ON_INTEGERS | EU_DWORDS_ONLY,
};

/* Name, mnemonic, opcode (or math function) before Gen12 and on it, first and last generation, sources,
 * traits. Each function of `math` is an operation of its own. MACL is `mach` without AccWrEn from Gen11 on,
 * and WAIT is also Gen12's `sync.bar`. */
// clang-format off
#define EU_OPS(X)                                                                      \
    X(ILLEGAL, "illegal",    0x00, 0x00,  8, 12, 0, 0)                                 \
    X(NOP,     "nop",        0x7E, 0x60,  8, 12, 0, 0)                                 \
    X(SYNC,    "sync",       0,    0x01, 12, 12, 0, 0)                                 \
    X(WAIT,    "wait",       0x30, 0,     8, 11, 0, 0)                                 \
    X(SEND,    "send",       0x31, 0x31,  8, 12, 1, 0)                                 \
    X(MOV,     "mov",        0x01, 0x61,  8, 12, 1, EU_ON_ANY)                         \
    X(MOVI,    "movi",       0x03, 0x63,  8, 12, 1, EU_ON_INTEGERS | EU_ON_FLOATS)     \
    X(SMOV,    "smov",       0x0A, 0,     8, 11, 2, EU_ON_ANY)                         \
    X(SEL,     "sel",        0x02, 0x62,  8, 12, 2, EU_ON_ANY)                         \
    X(CSEL,    "csel",       0x12, 0x72,  8, 12, 3, EU_ON_INTEGERS | EU_ON_FLOATS)     \
    X(NOT,     "not",        0x04, 0x64,  8, 12, 1, EU_ON_ANY_INTEGER | EU_BITWISE)    \
    X(AND,     "and",        0x05, 0x65,  8, 12, 2, EU_ON_ANY_INTEGER | EU_BITWISE)    \
    X(OR,      "or",         0x06, 0x66,  8, 12, 2, EU_ON_ANY_INTEGER | EU_BITWISE)    \
    X(XOR,     "xor",        0x07, 0x67,  8, 12, 2, EU_ON_ANY_INTEGER | EU_BITWISE)    \
    X(SHR,     "shr",        0x08, 0x68,  8, 12, 2, EU_ON_ANY_INTEGER)                 \
    X(SHL,     "shl",        0x09, 0x69,  8, 12, 2, EU_ON_ANY_INTEGER)                 \
    X(ASR,     "asr",        0x0C, 0x6C,  8, 12, 2, EU_ON_ANY_INTEGER)                 \
    X(ROR,     "ror",        0x0E, 0x6E, 11, 12, 2, EU_ON_INTEGERS)                    \
    X(ROL,     "rol",        0x0F, 0x6F, 11, 12, 2, EU_ON_INTEGERS)                    \
    X(CMP,     "cmp",        0x10, 0x70,  8, 12, 2, EU_ON_ANY)                         \
    X(CMPN,    "cmpn",       0x11, 0x71,  8, 12, 2, EU_ON_ANY)                         \
    X(BFREV,   "bfrev",      0x17, 0x77,  8, 12, 1, EU_ON_DWORDS)                      \
    X(BFE,     "bfe",        0x18, 0x78,  8, 12, 3, EU_ON_DWORDS)                      \
    X(BFI1,    "bfi1",       0x19, 0x79,  8, 12, 2, EU_ON_DWORDS)                      \
    X(BFI2,    "bfi2",       0x1A, 0x7A,  8, 12, 3, EU_ON_DWORDS)                      \
    X(ADD,     "add",        0x40, 0x40,  8, 12, 2, EU_ON_ANY)                         \
    X(MUL,     "mul",        0x41, 0x41,  8, 12, 2, EU_ON_INTEGERS | EU_ON_ANY_FLOAT)  \
    X(AVG,     "avg",        0x42, 0x42,  8, 12, 2, EU_ON_INTEGERS)                    \
    X(MAC,     "mac",        0x48, 0x48,  8, 12, 2, EU_ON_INTEGERS | EU_ON_ANY_FLOAT)  \
    X(MACH,    "mach",       0x49, 0x49,  8, 12, 2, EU_ON_DWORDS)                      \
    X(MACL,    "mach",       0x49, 0x49, 11, 12, 2, EU_ON_DWORDS)                      \
    X(MAD,     "mad",        0x5B, 0x5B,  8, 12, 3, EU_ON_INTEGERS | EU_ON_ANY_FLOAT)  \
    X(ADDC,    "addc",       0x4E, 0x4E,  8, 12, 2, EU_ON_INTEGERS)                    \
    X(SUBB,    "subb",       0x4F, 0x4F,  8, 12, 2, EU_ON_INTEGERS)                    \
    X(SAD2,    "sad2",       0x50, 0,     8,  9, 2, EU_ON_INTEGERS)                    \
    X(SADA2,   "sada2",      0x51, 0,     8,  9, 2, EU_ON_INTEGERS)                    \
    X(DP4A,    "dp4a",       0,    0x58, 12, 12, 3, EU_ON_DWORDS)                      \
    X(LZD,     "lzd",        0x4A, 0x4A,  8, 12, 1, EU_ON_INTEGERS)                    \
    X(FBH,     "fbh",        0x4B, 0x4B,  8, 12, 1, EU_ON_INTEGERS)                    \
    X(FBL,     "fbl",        0x4C, 0x4C,  8, 12, 1, EU_ON_INTEGERS)                    \
    X(CBIT,    "cbit",       0x4D, 0x4D,  8, 12, 1, EU_ON_INTEGERS)                    \
    X(FRC,     "frc",        0x43, 0x43,  8, 12, 1, EU_ON_FLOATS)                      \
    X(RNDU,    "rndu",       0x44, 0x44,  8, 12, 1, EU_ON_FLOATS)                      \
    X(RNDD,    "rndd",       0x45, 0x45,  8, 12, 1, EU_ON_FLOATS)                      \
    X(RNDE,    "rnde",       0x46, 0x46,  8, 12, 1, EU_ON_FLOATS)                      \
    X(RNDZ,    "rndz",       0x47, 0x47,  8, 12, 1, EU_ON_FLOATS)                      \
    X(DP4,     "dp4",        0x54, 0,     8,  9, 2, EU_ON_FLOATS)                      \
    X(DPH,     "dph",        0x55, 0,     8,  9, 2, EU_ON_FLOATS)                      \
    X(DP3,     "dp3",        0x56, 0,     8,  9, 2, EU_ON_FLOATS)                      \
    X(DP2,     "dp2",        0x57, 0,     8,  9, 2, EU_ON_FLOATS)                      \
    X(LINE,    "line",       0x59, 0,     8,  9, 2, EU_ON_FLOATS)                      \
    X(PLN,     "pln",        0x5A, 0,     8,  9, 2, EU_ON_FLOATS)                      \
    X(LRP,     "lrp",        0x5C, 0,     8,  9, 3, EU_ON_FLOATS)                      \
    X(MADM,    "madm",       0x5D, 0,     8, 11, 3, EU_ON_ANY_FLOAT | EU_MACRO)        \
    X(INV,     "math.inv",   1,    1,     8, 12, 1, EU_MATH | EU_ON_FLOATS)            \
    X(LOG,     "math.log",   2,    2,     8, 12, 1, EU_MATH | EU_ON_FLOATS)            \
    X(EXP,     "math.exp",   3,    3,     8, 12, 1, EU_MATH | EU_ON_FLOATS)            \
    X(SQRT,    "math.sqt",   4,    4,     8, 12, 1, EU_MATH | EU_ON_FLOATS)            \
    X(RSQRT,   "math.rsqt",  5,    5,     8, 12, 1, EU_MATH | EU_ON_FLOATS)            \
    X(SIN,     "math.sin",   6,    6,     8, 12, 1, EU_MATH | EU_ON_FLOATS)            \
    X(COS,     "math.cos",   7,    7,     8, 12, 1, EU_MATH | EU_ON_FLOATS)            \
    X(FDIV,    "math.fdiv",  9,    9,     8, 12, 2, EU_MATH | EU_ON_FLOATS)            \
    X(POW,     "math.pow",   10,   10,    8, 12, 2, EU_MATH | EU_ON_FLOATS)            \
    X(IDIV,    "math.idiv",  11,   11,    8, 12, 2, EU_MATH | EU_ON_DWORDS)            \
    X(IQOT,    "math.iqot",  12,   12,    8, 12, 2, EU_MATH | EU_ON_DWORDS)            \
    X(IREM,    "math.irem",  13,   13,    8, 12, 2, EU_MATH | EU_ON_DWORDS)            \
    X(INVM,    "math.invm",  14,   14,    8, 12, 2, EU_MATH | EU_ON_ANY_FLOAT | EU_MACRO) \
    X(RSQRTM,  "math.rsqtm", 15,   15,    8, 12, 1, EU_MATH | EU_ON_ANY_FLOAT | EU_MACRO) \
    X(JMPI,    "jmpi",       0x20, 0x20,  8, 12, 0, EU_JIP)                            \
    X(IF,      "if",         0x22, 0x22,  8, 12, 0, EU_JIP | EU_UIP)                   \
    X(ELSE,    "else",       0x24, 0x24,  8, 12, 0, EU_JIP | EU_UIP)                   \
    X(ENDIF,   "endif",      0x25, 0x25,  8, 12, 0, EU_JIP)                            \
    X(WHILE,   "while",      0x27, 0x27,  8, 12, 0, EU_JIP)                            \
    X(BREAK,   "break",      0x28, 0x28,  8, 12, 0, EU_JIP | EU_UIP)                   \
    X(CONT,    "cont",       0x29, 0x29,  8, 12, 0, EU_JIP | EU_UIP)                   \
    X(HALT,    "halt",       0x2A, 0x2A,  8, 12, 0, EU_JIP | EU_UIP)                   \
    X(GOTO,    "goto",       0x2E, 0x2E,  8, 12, 0, EU_JIP | EU_UIP)                   \
    X(JOIN,    "join",       0x2F, 0x2F,  8, 12, 0, EU_JIP)                            \
    X(BRD,     "brd",        0x21, 0x21,  8, 12, 0, EU_JIP)                            \
    X(BRC,     "brc",        0x23, 0x23,  8, 12, 0, EU_JIP | EU_UIP)                   \
    X(CALL,    "call",       0x2C, 0x2C,  8, 12, 0, EU_JIP)                            \
    X(CALLA,   "calla",      0x2B, 0x2B,  8, 12, 0, EU_JIP)                            \
    X(RET,     "ret",        0x2D, 0x2D,  8, 12, 1, 0)
// clang-format on

#define EU_OP_ENUMERATOR(name, ...) EU_OP_##name,
enum eu_op { EU_OPS(EU_OP_ENUMERATOR) EU_OP_COUNT };

/* Opcodes without a row of their own: the conditional and split forms of `send` decode to EU_OP_SEND, and
 * `math` to the row of its function. */
enum { EU_OPCODE_SENDC = 0x32, EU_OPCODE_SENDS = 0x33, EU_OPCODE_SENDSC = 0x34, EU_OPCODE_MATH = 0x38 };

/* The functions of Gen12's `sync`: nop, allrd, allwr and bar. */
enum eu_sync { EU_SYNC_NOP, EU_SYNC_ALL_READS = 2, EU_SYNC_ALL_WRITES, EU_SYNC_BARRIER = 14 };

struct eu_op_info {
    const char *mnemonic;
    uint8_t code, gen12_code;
    uint8_t first_ver, last_ver;
    uint8_t sources;
    uint16_t traits;
};

extern const struct eu_op_info eu_ops[EU_OP_COUNT];

/* The operation with this opcode or math function on generation `ver`; EU_OP_ILLEGAL if there is none. */
enum eu_op eu_op_find(unsigned ver, unsigned code, bool math);

/* The data types, by their suffixes in assembly: unsigned and signed byte, word, dword and qword; half,
 * single and double float. UV, V and VF are vector immediates: eight 4-bit integers, or four 8-bit floats. */
enum eu_type {
    EU_UB,
    EU_B,
    EU_UW,
    EU_W,
    EU_UD,
    EU_D,
    EU_UQ,
    EU_Q,
    EU_HF,
    EU_F,
    EU_DF,
    EU_UV,
    EU_V,
    EU_VF,
    EU_NO_TYPE
};

/* For a packed immediate, the size of the elements that it expands to. */
static inline unsigned eu_type_bytes(enum eu_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 2, 2, 4, 1};
    return sizes[type];
}
