/* Reading and writing an instruction's operands, with a note of each access for the analysis. */
#pragma once

#include "compiler/jit/lower/translation.h"
#include "compiler/jit/values/floating.h"

/* Which lanes a write has. */
struct enable {
    value_ref predicate; /* a boolean; all that disables lanes apart from the execution mask */
    bool masked;         /* the execution mask applies */
    bool partial;        /* the predicate is not 1 in every translation */
};

/* With `by_lane`, element i matters only if the instruction's lane i is enabled. */
value_ref registers_read(struct translation *t, const struct region *region, bool by_lane);
void registers_record_read(struct translation *t, const struct region *region, bool by_lane);
void registers_write(struct translation *t, const struct region *region, value_ref value,
                     struct enable enable);
/* The boolean under which a write must take place; NULL if nothing will read it. */
value_ref registers_record_write(struct translation *t, const struct region *region, struct enable enable);
/* With the boolean that registers_record_write gave. */
void registers_blend(struct translation *t, const struct region *region, value_ref value,
                     value_ref condition);

/* A source of the instruction. Unless it is read `across` lanes, disabled lanes may get anything. */
struct source {
    const struct eu_operand *operand;
    struct enable enable;
    unsigned lanes;
    bool across;
    unsigned demanded_bits; /* the low bits that matter; 0 is ALL_BITS */
};

value_ref operand_bits(struct translation *t, struct source source);
/* An integer, a single or a double, with the modifiers applied. */
value_ref operand_value(struct translation *t, struct source source);
value_ref operand_scalar(struct translation *t, const struct eu_operand *operand);
/* The bits of an integer operand: its type's, and twice that in an accumulator. */
unsigned operand_width(const struct eu_operand *operand);
void operand_write(struct translation *t, const struct eu_operand *operand, value_ref bits,
                   struct enable enable);
/* Lowers a plain move by renaming cells. False if it needs more than that. */
bool operand_move(struct translation *t, struct enable enable);

struct float_mode float_mode_of(struct translation *t, unsigned bits);
value_ref value_of_type(struct translation *t, value_ref bits, enum eu_type type);

/* indirect.c. With constant addresses inside the registers, an indirect operand is a region. */
value_ref indirect_addresses(struct translation *t, const struct eu_operand *operand, unsigned lanes);
bool indirect_region(value_ref addresses, unsigned lanes, unsigned size, struct region *region);
value_ref indirect_read(struct translation *t, value_ref addresses, struct source source);
void indirect_write(struct translation *t, value_ref addresses, unsigned size, value_ref bits,
                    struct enable enable);
