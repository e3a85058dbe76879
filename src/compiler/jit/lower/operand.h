/* Reads and writes an instruction's operands. The registers_ functions work on regions of cells, and the
 * operand_ functions above them handle register files, types and source modifiers.
 *
 * Each access is recorded for the liveness analysis, whose last solution says in return what a write must do:
 * nothing if it is dead, a plain overwrite if no one can see the disabled lanes, or else a blend, which is a
 * select between the new value and the old. */
#pragma once

#include "compiler/jit/lower/translation.h"
#include "compiler/jit/values/floating.h"

/* The lanes that a write changes. */
struct enable {
    value_ref predicate; /* a boolean: all that disables lanes, apart from the execution mask */
    bool masked;         /* the execution mask applies too */
    /* The write may leave enabled lanes unchanged, in this pass or in another, so it kills no live value. */
    bool partial;
};

/* `by_lane` promises that element i matters only if the instruction's lane i is enabled. That is what lets
 * earlier writes go unmasked. */
value_ref registers_read(struct translation *t, const struct region *region, bool by_lane);
/* Records nothing. The result is right only in the lanes that the execution mask enables. */
value_ref registers_read_enabled(struct translation *t, const struct region *region);
/* Only records the read, for a caller that gets the data in another way. */
void registers_record_read(struct translation *t, const struct region *region, bool by_lane);
void registers_write(struct translation *t, const struct region *region, value_ref value,
                     struct enable enable);
/* The two halves of registers_write(). The first returns the boolean under which the write must take place,
 * or NULL if it is dead. The second takes that as its `condition`. */
value_ref registers_record_write(struct translation *t, const struct region *region, struct enable enable);
void registers_blend(struct translation *t, const struct region *region, value_ref value,
                     value_ref condition);

/* The lanes that an instruction with this `enable` runs, as a boolean. */
value_ref enabled_lanes(const struct translation *t, struct enable enable, unsigned lanes);

/* How to read a source operand. */
struct source {
    const struct eu_operand *operand;
    struct enable enable; /* the lanes for which a bad indirect address is a fault */
    unsigned lanes;
    /* One lane's element can reach another lane's result, as in dp4. Otherwise disabled lanes may read
     * anything. */
    bool across;
    unsigned demanded_bits; /* the low bits that matter; 0 is ALL_BITS */
};

/* The raw elements, without modifiers. Bits above the operand's width are arbitrary. */
value_ref operand_bits(struct translation *t, struct source source);
/* The elements as numbers, with the modifiers applied: integers, singles or doubles. */
value_ref operand_value(struct translation *t, struct source source);
/* The first element as an integer, whatever the execution mask. */
value_ref operand_scalar(struct translation *t, const struct eu_operand *operand);
/* The bits that are stored for each element: its type's, or 64 for an integer in an accumulator. */
unsigned operand_width(const struct eu_operand *operand);
void operand_write(struct translation *t, const struct eu_operand *operand, value_ref bits,
                   struct enable enable);
/* Lowers a `mov` that only copies or truncates, by copying cells: unless it must blend, it emits no code.
 * Returns false for any other instruction. */
bool operand_move(struct translation *t, struct enable enable);
/* Likewise for an `or` or `and` that sets or clears some bits of a flag register, whose other bits then need
 * not be packed. Gen12's code does so before a scalar comparison. */
bool operand_set_flags(struct translation *t, struct enable enable);

/* Reads cr0, for arithmetic on floats of this width. */
struct float_mode float_mode_of(struct translation *t, unsigned bits);
/* Interprets raw bits as a number of that type. A half becomes a single. */
value_ref value_of_type(struct translation *t, value_ref bits, enum eu_type type);

/* ---- indirect.c ---- */

/* The byte of the GRF at which each lane's element lies. */
value_ref indirect_addresses(struct translation *t, const struct eu_operand *operand, unsigned lanes);
/* Spills the cells that the addresses can reach, and returns them as a region of one element. */
struct region indirect_spill_reachable(struct translation *t, value_ref addresses, unsigned size);
/* If all addresses are constants inside the GRF, gives them as a region, which needs no memory access. */
bool indirect_region(value_ref addresses, unsigned lanes, unsigned size, struct region *region);
/* These two take any addresses, and fault if that of an enabled lane is outside the GRF. */
value_ref indirect_read(struct translation *t, value_ref addresses, struct source source);
void indirect_write(struct translation *t, value_ref addresses, unsigned size, value_ref bits,
                    struct enable enable);
