/* A value is an LLVM SSA value together with what is known of it at compile time. The lowering computes
 * with values rather than with bare IR, so that these facts can choose cheaper code.
 *
 * Value range. An integer value is a vector of mathematical integers within a known interval, held in
 * whatever width is cheapest. The sum of two bytes lies in [0, 510] and takes 16 bits, even if its
 * register has 32.
 *
 * Uniformity. A value that is known to be the same in every lane is a scalar: it has one lane, and is
 * broadcast only where it meets a vector.
 *
 * Shape. A vector may also be known to be affine (affine.h), to lie in rows (affine_rows.h) or to index a
 * small table. A gather through such addresses becomes a few plain loads. These forms are annotations:
 * `ref` always computes the whole value, and LLVM deletes it if only the annotation was used.
 *
 * Values are immutable once they have been handed out, and are never freed. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* An interval that includes both ends. */
struct range {
    wide_int low, high;
};

/* On the virtual GPU, arithmetic yields one canonical NaN, while a move keeps a NaN's bits. A target's
 * arithmetic may yield any NaN. Replacing it after every operation would be slow, so that is put off until
 * the bits can be observed. A mix of values has the last of their states, in this order. */
enum nan_bits {
    NAN_NEVER,   /* no lane is a NaN */
    NAN_PENDING, /* a lane that is a NaN stands for the canonical one, whatever its bits */
    NAN_FINAL,   /* the bits are right as they are */
};

struct value {
    ir_ref ref;
    unsigned bits, lanes; /* of `ref`; one lane means uniform */
    bool is_float;
    bool from_payload; /* defined in the entry block, and so available again after a barrier */
    enum nan_bits nan; /* of a float */
    /* Of an integer; it covers every lane. It also gives the signedness: `ref` is signed if the range
     * reaches below zero, and unsigned otherwise. Read that way, the range fits in `bits`. */
    struct range range;

    /* The affine form, if `base` is set: lane i is the scalar `base` plus offsets[i], modulo 2^bits. The
     * smallest offset is 0 and the largest is `span`, which is not 0. */
    const struct value *base;
    const uint32_t *offsets;
    uint32_t span;

    const struct rows *rows; /* the form of affine_rows.h, or NULL */

    /* The table form, if `index` is set: lane i is the scalar `origin` plus lane i of `index`, modulo
     * 2^32. The range of `index` has at most MAX_TABLE_INDEXES numbers. */
    const struct value *origin, *index;

    /* Of a single: the integer from which it was converted, or NULL. */
    const struct value *converted;

    /* Set if this is a flag register read as an integer: the cell of each bit. Kernels save and restore
     * flags, and the restore takes these rather than unpacking the integer. */
    const struct cell *flags;

    /* Set by value_blend(): this equals `chosen` in the lanes where `chosen_if` holds. */
    ir_ref chosen_if;
    const struct value *chosen;
    /* Set if `chosen_if` is part of an execution mask: that mask, the bit for this value's first lane, and
     * how many low bytes of `chosen` were written. */
    ir_ref chosen_under;
    unsigned first_lane, chosen_bytes;
};

typedef const struct value *value_ref;

/* Many functions take `demanded_bits`: the caller uses only that many low bits of the result, so the
 * others may be wrong and the work may be done in narrower lanes. ALL_BITS asks for the exact number. */
enum { ALL_BITS = 128 };

/* The largest table that the table form describes: what a byte can index. */
enum { MAX_TABLE_INDEXES = 256 };

struct range range_of_type(unsigned bits, bool is_signed);
struct range range_union(struct range a, struct range b);
bool range_within(struct range inner, struct range outer);
/* The narrowest of 1, 8, 16, 32, 64 and 128 bits that holds the range. */
unsigned range_bits(struct range range);

/* An integer whose `ref` is wide enough for `range`. A range of one number makes it a scalar constant. The
 * caller may add annotations before it hands the value out. */
struct value *value_new(ir_ref ref, struct range range);
/* An integer of which nothing is known but its type. */
value_ref value_from_bits(ir_ref ref, bool is_signed);
struct value *value_from_float(ir_ref ref, enum nan_bits nan);
value_ref value_constant(wide_int number);
value_ref value_constants(const int64_t *numbers, unsigned lanes);
/* A lane in 64-bit two's complement, or a float's bits. False unless it is a constant. */
bool value_known_lane(value_ref value, unsigned lane, uint64_t *bits);

/* Whether it is the same known integer, range.low, in every lane. */
static inline bool value_is_constant(value_ref value)
{
    return !value->is_float && value->range.low == value->range.high;
}

/* Whether `ref` is to be read as signed, and so is widened by sign extension. */
static inline bool value_is_signed(value_ref value)
{
    return value->range.low < 0;
}

static inline bool value_is(value_ref value, wide_int number)
{
    return value_is_constant(value) && value->range.low == number;
}

/* The width in which to compute a result, given the operands that it comes from. */
unsigned value_width(struct range range, unsigned demanded_bits, const value_ref *operands, unsigned count);
/* Like value_new(), for a result that may have wrapped around because only its low bits were demanded. If
 * `range` does not fit `ref`, the value gets the whole range of that type. */
struct value *value_result(ir_ref ref, struct range range);
/* The value as LLVM integers of `bits` bits, truncated or extended. A scalar is broadcast to `lanes`
 * lanes; pass 1 to leave the number of lanes as it is. */
ir_ref value_ir(value_ref value, unsigned bits, unsigned lanes);

/* Resolves NAN_PENDING. */
value_ref value_canonicalise_nan(value_ref value);
/* These two reinterpret the bits, and do not convert. */
value_ref value_as_integer(value_ref value);
value_ref value_as_float(value_ref value, unsigned bits);
/* The low `bits` bits, taken as a number of that type. */
value_ref value_wrap(value_ref value, unsigned bits, bool is_signed);

/* The operands of a select, shuffle or phi must have one LLVM type. value_common_form() chooses it, and
 * returns a "form": a value without a `ref`, which describes the result. The form is a float if some value
 * is a float of `demanded_bits` bits, and all others are such floats or integer constants. value_in_form()
 * converts an operand to the form, and value_of_form() wraps the result. */
struct value value_common_form(const value_ref *values, unsigned count, unsigned demanded_bits,
                               unsigned lanes);
ir_ref value_in_form(value_ref value, const struct value *form, unsigned lanes);
value_ref value_of_form(const struct value *form, ir_ref ref);

/* Lane i of the result is lane `source_lanes[i]` of `sources[i]`. */
value_ref value_shuffle(const value_ref *sources, const uint8_t *source_lanes, unsigned count,
                        unsigned demanded_bits);
value_ref value_select(value_ref condition, value_ref a, value_ref b, unsigned demanded_bits);
/* The select of a masked or predicated register write. It recognises a write under a predicate followed by
 * one under its inverse, and then drops the dependence on what the register held before both. */
struct value *value_blend(value_ref condition, value_ref written, value_ref old, unsigned demanded_bits);

/* Booleans are integers of one bit. */
value_ref bool_from(ir_ref ref);
value_ref bool_not(value_ref boolean);
value_ref bool_and(value_ref a, value_ref b);
value_ref bool_or(value_ref a, value_ref b);
