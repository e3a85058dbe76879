/* What an instruction computes, with what is known of it while compiling.
 *
 * An integer value is a vector of mathematical integers within a known range, held in whatever width is
 * cheapest: the sum of two bytes is held in 16 bits even if its register has 32. A value that is the same in
 * every lane is a scalar. One whose lanes lie at fixed distances from a scalar keeps that form, so that a
 * gather through it is one load. Values never change. */
#pragma once

#include "compiler/jit/ir/ir.h"

struct range {
    wide_int low, high;
};

/* Arithmetic yields the canonical NaN. It is put in only when something looks at the bits. */
enum nan_bits { NAN_NEVER, NAN_PENDING, NAN_FINAL };

struct value {
    ir_ref ref;
    unsigned bits, lanes; /* of `ref` */
    bool is_float;
    bool from_payload; /* made at the start of the thread's function */
    enum nan_bits nan;
    /* Fits `bits` as an unsigned number or, if it reaches below zero, as a signed one. */
    struct range range;

    /* Affine: lane i is base + offsets[i], modulo 2^bits. The offsets go from 0 to `span`. */
    const struct value *base;
    const uint32_t *offsets;
    uint32_t span;

    const struct rows *rows;
    /* As in a small table: lane i is the scalar `origin` plus lane i of `index`, modulo 2^32. */
    const struct value *origin, *index;

    /* For a copy of a flag register, its bits, which a move back restores. */
    const struct cell *flags;

    /* For a blend, the condition and what was written where it holds. */
    ir_ref chosen_if;
    const struct value *chosen;
};

typedef const struct value *value_ref;

/* As a `demanded_bits`: all bits matter. Otherwise a result is right in its low `demanded_bits` bits only. */
enum { ALL_BITS = 128 };

enum { MAX_TABLE_INDEXES = 256 };

struct range range_of_type(unsigned bits, bool is_signed);
struct range range_union(struct range a, struct range b);
bool range_within(struct range inner, struct range outer);
unsigned range_bits(struct range range); /* 1, 8, 16, 32, 64 or 128 */

struct value *value_new(ir_ref ref, struct range range);
value_ref value_from_bits(ir_ref ref, bool is_signed);
value_ref value_from_float(ir_ref ref, enum nan_bits nan);
value_ref value_constant(wide_int number);
value_ref value_constants(const int64_t *numbers, unsigned lanes);
/* A lane in two's complement, or a float's bits, if it is known now. */
bool value_known_lane(value_ref value, unsigned lane, uint64_t *bits);

static inline bool value_is_constant(value_ref value)
{
    return !value->is_float && value->range.low == value->range.high;
}

static inline bool value_is(value_ref value, wide_int number)
{
    return value_is_constant(value) && value->range.low == number;
}

/* The width in which to compute a result, given the operands that it comes from. */
unsigned value_width(struct range range, unsigned demanded_bits, const value_ref *operands, unsigned count);
/* A result that was computed in a width that may be too narrow for its range. */
struct value *value_result(ir_ref ref, struct range range);
/* The integers as LLVM's, truncated or extended, and spread if they are a scalar. */
ir_ref value_ir(value_ref value, unsigned bits, unsigned lanes);

value_ref value_canonicalise_nan(value_ref value);
value_ref value_as_integer(value_ref value); /* a float's bits */
value_ref value_as_float(value_ref value, unsigned bits);
/* The low `bits` bits, taken as a number of that type. */
value_ref value_wrap(value_ref value, unsigned bits, bool is_signed);

/* Brings values that are about to be mixed to one kind and width, and returns what the mix is but for its
 * `ref`. They stay floats if all that are not constants are floats of `demanded_bits` bits. */
struct value value_common_form(const value_ref *values, unsigned count, unsigned demanded_bits,
                               unsigned lanes);
ir_ref value_in_form(value_ref value, const struct value *form, unsigned lanes);
value_ref value_of_form(const struct value *form, ir_ref ref);

/* Lane i of the result is lane `lanes[i]` of `sources[i]`. */
value_ref value_shuffle(const value_ref *sources, const uint8_t *lanes, unsigned count,
                        unsigned demanded_bits);
value_ref value_select(value_ref condition, value_ref a, value_ref b, unsigned demanded_bits);
/* A select for a register. After a write under a predicate and one under its inverse, nothing older is left.
 */
value_ref value_blend(value_ref condition, value_ref written, value_ref old, unsigned demanded_bits);

/* Booleans are integers of one bit. */
value_ref bool_from(ir_ref ref);
value_ref bool_not(value_ref boolean);
value_ref bool_and(value_ref a, value_ref b);
value_ref bool_or(value_ref a, value_ref b);
