/* A small encoder for tests that need more machine code than an assembler could be started for. */
#pragma once

#include "gen/eu_encoding.h"
#include "vgpu/eu/inst.h"

struct code {
    const struct gen_info *gen;
    uint32_t size;
    uint8_t bytes[64 << 10];
};

enum emit_file { EMIT_SPECIAL, EMIT_GENERAL, EMIT_INDIRECT, EMIT_IMMEDIATE };
enum {
    ARF_A0 = 0x10,
    ARF_ACC0 = 0x20,
    ARF_F0 = 0x30,
    ARF_CE0 = 0x40,
    ARF_SR0 = 0x70,
    ARF_CR0 = 0x80,
    ARF_N0 = 0x90,
    ARF_IP = 0xA0,
    ARF_TM0 = 0xC0
};

/* Strides, widths, predicates and conditions are as the hardware encodes them. All zeros is `null`. */
struct emit_operand {
    enum emit_file file;
    enum eu_type type;
    unsigned reg, subreg_bytes, address_index;
    int address_offset;
    unsigned vstride, width, hstride, swizzle;
    bool replicate, negate, absolute;
    uint64_t immediate;
};

struct emit_inst {
    enum eu_op op;
    unsigned lanes, first_lane, predicate, flag, condition;
    bool align16, no_mask, inverted, saturate, writes_accumulator;
    struct emit_operand dst, src[3];
};

enum { PREDICATE_LANE = 1, CONDITION_NE = 2, CONDITION_GE = 4, CONDITION_LT = 5 };

/* A packed region, and its first element in every lane. */
struct emit_operand emit_vector(enum emit_file file, unsigned reg, enum eu_type type);
struct emit_operand emit_scalar(enum emit_file file, unsigned reg, unsigned subreg_bytes, enum eu_type type);
struct emit_operand emit_immediate(uint64_t value, enum eu_type type);

/* Appends the instruction if the decoder accepts it. */
bool emit_try(struct code *code, const struct emit_inst *inst);
/* Appends an instruction that must be legal, and returns its offset. */
uint32_t emit(struct code *code, const struct emit_inst *inst);
/* The same for one that ignores the mask. */
void emit_always(struct code *code, enum eu_op op, unsigned lanes, struct emit_operand dst,
                 struct emit_operand a, struct emit_operand b);

/* Register 0 stands for null, but as the first payload. A second payload needs Gen9. */
struct emit_message {
    uint32_t sfid, descriptor;
    unsigned first_reg, reply_reg, second_reg, second_length;
    bool end_of_thread;
};

/* `control` gives the lanes and the predicate; NULL for eight that ignore the mask. */
void emit_send(struct code *code, const struct emit_inst *control, struct emit_message message);

/* Waits at a barrier. */
void emit_wait(struct code *code);
void emit_nop_at(struct code *code, uint32_t offset);

/* These point the branch at `branch` to the offset `target`. */
void emit_set_jip(struct code *code, uint32_t branch, uint32_t target);
void emit_set_uip(struct code *code, uint32_t branch, uint32_t target);

void code_print(const struct code *code);
