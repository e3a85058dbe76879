/* The operations of affine.h. Each applies itself to the base at run time and to the offsets at compile
 * time.
 *
 * The difficulty is wraparound. The form only says that a lane is base + offset modulo 2^bits. That is
 * enough for sums and products in the same width. Widening, shifting right and comparing need the true
 * sum, which exact_base() proves or speculates to be the same. */
#include "compiler/jit/values/affine.h"

#include "compiler/jit/values/integer.h"
#include "compiler/jit/values/range_checks.h"
#include "compiler/jit/values/speculation.h"
#include "vgpu/eu/registers.h"

#include <string.h>

/* The largest offset and the largest factor that are tracked. Their product is far from overflowing. */
enum { MAX_SPAN = 1 << 24 };

/* These two treat a scalar as an affine value whose offsets are all 0. Other vectors have no base. */
static value_ref base_of(value_ref value)
{
    return value->lanes == 1 ? value : value->base;
}

static int64_t offset_of(value_ref value, unsigned lane)
{
    return value->base ? value->offsets[lane] : 0;
}

value_ref affine_make(value_ref base, const int64_t *offsets, unsigned lanes, unsigned bits,
                      struct range range)
{
    struct range reach = {offsets[0], offsets[0]};
    for (unsigned i = 1; i < lanes; i++)
        reach = range_union(reach, (struct range){offsets[i], offsets[i]});
    if (reach.high - reach.low > MAX_SPAN || bits > 64)
        return NULL;
    uint32_t span = (uint32_t)(reach.high - reach.low);
    /* Normalise, so that the smallest offset is 0. */
    base = int_add(base, value_constant(reach.low), bits);

    struct range exact = {base->range.low, base->range.high + span};
    bool cannot_wrap = range_bits(exact) <= bits;
    bool given_range_wraps = range_bits(range) > bits;
    if (cannot_wrap && (given_range_wraps || range_within(exact, range)))
        range = exact;
    if (!span)
        return value_result(value_ir(base, bits, 1), range);

    uint32_t *normalised = compiler_alloc(lanes, sizeof *normalised);
    uint64_t numbers[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        numbers[i] = normalised[i] = (uint32_t)(offsets[i] - reach.low);
    struct value *value =
        value_result(ir_add(value_ir(base, bits, lanes), ir_int_vector(bits, numbers, lanes)), range);
    if (value->lanes > 1) {
        value->base = base;
        value->offsets = normalised;
        value->span = span;
    }
    return value;
}

value_ref affine_rebase(value_ref model, value_ref base, unsigned bits, struct range range)
{
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < model->lanes; i++)
        offsets[i] = offset_of(model, i);
    return affine_make(base, offsets, model->lanes, bits, range);
}

bool affine_same_offsets(value_ref a, value_ref b)
{
    return a->base && b->base && a->lanes == b->lanes && a->bits == b->bits &&
           !memcmp(a->offsets, b->offsets, a->lanes * sizeof *a->offsets);
}

/* The base as a number to which the offsets add without wrapping around, so that it is the smallest lane.
 * NULL if that can be neither proved nor speculated. */
static value_ref exact_base(value_ref value)
{
    if (!value->base)
        return base_of(value);
    bool is_signed = value_is_signed(value);
    struct range safe_bases = range_of_type(value->bits, is_signed);
    safe_bases.high -= value->span;
    value_ref base = value_wrap(value->base, value->bits, is_signed);
    if (range_within(base->range, safe_bases))
        return base;
    /* The base is itself a lane, the one with offset 0, so the value's own range bounds it too. A lane that
     * had wrapped around would lie at least 2^bits - span below the base, which a narrower range rules out.
     */
    bool leaves_room_for_span = value->range.high <= safe_bases.high;
    bool is_too_narrow_to_wrap = value->range.high - value->range.low < safe_bases.high - safe_bases.low;
    if (leaves_room_for_span && is_too_narrow_to_wrap)
        return value_new(value_ir(base, value->bits, 1), value->range);
    if (value_is_constant(base) || !is_speculating())
        return NULL;
    if (is_signed && value->bits == 32)
        return checks_assume_no_overflow(base);
    ir_ref ref = value_ir(base, value->bits, 1);
    if (!checks_assume(ir_compare_imm(is_signed ? LLVMIntSLE : LLVMIntULE, ref, safe_bases.high)))
        return NULL;
    return value_new(ref, (struct range){MIN(base->range.low, safe_bases.high), safe_bases.high});
}

/* A base for use in arithmetic of `bits` bits. Only widening needs the exact one. */
static value_ref base_in(value_ref value, unsigned bits)
{
    return value->base && value->bits < bits ? exact_base(value) : base_of(value);
}

/* The width in which to compute a base. It is at least 32 bits, because narrower scalar arithmetic is no
 * faster. */
static unsigned result_bits(struct range range, unsigned demanded_bits)
{
    return MAX(MIN(range_bits(range), demanded_bits), 32);
}

value_ref affine_shuffle(value_ref value, const uint8_t *source_lanes, unsigned count)
{
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < count; i++)
        offsets[i] = value->offsets[source_lanes[i]];
    return affine_make(value->base, offsets, count, value->bits, value->range);
}

value_ref affine_join(const value_ref *sources, const uint8_t *source_lanes, unsigned count,
                      struct range range)
{
    int64_t offsets[IR_MAX_LANES] = {0};
    int32_t difference = 0;
    for (unsigned i = 0; i < count; i++) {
        value_ref source = sources[i];
        bool wraps_below_dword = source->base && source->bits < 32;
        if (source->is_float || !base_of(source) || wraps_below_dword)
            return NULL;
        bool is_new_source = i > 0 && source != sources[i - 1];
        if (is_new_source && !ir_dword_difference(base_of(source)->ref, base_of(*sources)->ref, &difference))
            return NULL;
        offsets[i] = difference + offset_of(source, source_lanes[i]);
    }
    return affine_make(base_of(*sources), offsets, count, 32, range);
}

value_ref affine_select(value_ref condition, value_ref a, value_ref b)
{
    struct range range = range_union(a->range, b->range);
    if (!affine_same_offsets(a, b) || range_bits(range) > a->bits)
        return NULL;
    return affine_rebase(a, value_select(condition, a->base, b->base, a->bits), a->bits, range);
}

value_ref affine_add(value_ref a, int sign, value_ref b, struct range range, unsigned demanded_bits)
{
    unsigned bits = result_bits(range, demanded_bits), lanes = MAX(a->lanes, b->lanes);
    if (lanes == 1 || !base_of(a) || !base_of(b) || bits > 64)
        return NULL;
    value_ref a_base = base_in(a, bits), b_base = base_in(b, bits);
    if (!a_base || !b_base)
        return NULL;
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < lanes; i++)
        offsets[i] = offset_of(a, i) + sign * offset_of(b, i);
    value_ref base = sign < 0 ? int_sub(a_base, b_base, bits) : int_add(a_base, b_base, bits);
    return affine_make(base, offsets, lanes, bits, range);
}

value_ref affine_scale(value_ref value, wide_int factor, struct range range, unsigned demanded_bits)
{
    unsigned bits = result_bits(range, demanded_bits);
    if (!value->base || bits > 64 || factor < -MAX_SPAN || factor > MAX_SPAN)
        return NULL;
    value_ref base = base_in(value, bits);
    if (!base)
        return NULL;
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < value->lanes; i++)
        offsets[i] = value->offsets[i] * (int64_t)factor;
    return affine_make(int_mul(base, value_constant(factor), bits), offsets, value->lanes, bits, range);
}

/* Proves or speculates that adding an offset to the base never carries out of the low `count` bits. The
 * bits below and above that place can then be computed apart: (base + offset) >> count, for one, is (base
 * >> count) + (offset >> count). */
static bool assume_no_carry(value_ref value, unsigned count)
{
    wide_int mask = low_bits(count);
    uint32_t largest = 0;
    for (unsigned i = 0; i < value->lanes; i++)
        largest = MAX(largest, value->offsets[i] & (uint32_t)mask);
    value_ref low = int_and(value->base, value_constant(mask), ALL_BITS);
    value_ref fits = int_compare(LLVMIntSLE, low, value_constant(mask - largest));
    return value_is_constant(fits) ? value_is(fits, 1) : checks_assume(fits->ref);
}

value_ref affine_shift_right(value_ref value, unsigned count, struct range range)
{
    value_ref base = value->base && count < 32 ? exact_base(value) : NULL;
    if (!base || !assume_no_carry(value, count))
        return NULL;
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < value->lanes; i++)
        offsets[i] = value->offsets[i] >> count;
    return affine_make(int_shift_right(base, value_constant(count)), offsets, value->lanes, value->bits,
                       range);
}

/* Handles the masks that keep all bits below a place, such as 15, or all from a place up, such as ~15. */
value_ref affine_and(value_ref value, wide_int mask, struct range range, unsigned demanded_bits)
{
    uint64_t low_mask = (uint64_t)(mask < 0 ? ~mask : mask);
    unsigned place = (unsigned)__builtin_popcountll(low_mask);
    bool is_such_a_mask = place < 32 && low_mask == low_bits(place);
    if (!value->base || result_bits(range, demanded_bits) > value->bits || !is_such_a_mask)
        return NULL;
    if (!assume_no_carry(value, place))
        return NULL;
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < value->lanes; i++)
        offsets[i] = value->offsets[i] & (int64_t)mask;
    return affine_make(int_and(value->base, value_constant(mask), value->bits), offsets, value->lanes,
                       value->bits, range);
}

/* Compilers use `or` to add a small number to an aligned one, as in 4 * x | 1. If the uniform `addend` lies
 * below every bit that an offset has, it affects the base alone. */
value_ref affine_or(value_ref value, value_ref addend, struct range range)
{
    if (!value->base)
        return NULL;
    uint32_t offset_bits = 0;
    for (unsigned i = 0; i < value->lanes; i++)
        offset_bits |= value->offsets[i];
    uint32_t alignment = offset_bits & -offset_bits; /* the lowest set bit */
    if (alignment < 2 || addend->lanes > 1 || addend->range.low < 0 || range_bits(range) > value->bits)
        return NULL;
    value_ref fits = int_compare(LLVMIntSLT, addend, value_constant(alignment));
    if (value_is_constant(fits) ? value_is(fits, 0) : !checks_assume(fits->ref))
        return NULL;
    return affine_rebase(value, int_or(value->base, addend, value->bits), value->bits, range);
}

/* Whether to speculate that all lanes of `value` lie on one side of the uniform `other`. Not if both are
 * constants: had the lanes been on one side, the ranges would have shown it, so every thread would fail. */
static bool may_speculate(value_ref value, value_ref other)
{
    return is_speculating() && value->base && other->lanes == 1 &&
           !(value_is_constant(value->base) && value_is_constant(other));
}

value_ref affine_clamp(value_ref value, value_ref bound, bool is_upper)
{
    value_ref first = may_speculate(value, bound) ? exact_base(value) : NULL;
    if (!first)
        return NULL;
    value_ref last = int_add(first, value_constant(value->span), ALL_BITS);
    if (is_upper ? !checks_assume_ordered(last, bound) : !checks_assume_ordered(bound, first))
        return NULL;
    struct range known = first->range;
    if (is_upper)
        known.high = MIN(known.high, bound->range.high - value->span);
    else
        known.low = MAX(known.low, bound->range.low);
    return affine_rebase(value, value_new(first->ref, known), value->bits, value->range);
}

/* Whether a scalar is computed from the payload alone, and not from r0, which holds the group's position. It
 * then repeats in every group. The thread function takes r0 as integers, and all else through pointers. */
static bool is_same_in_all_groups(ir_ref scalar, unsigned *budget)
{
    if (LLVMIsConstant(scalar) || (LLVMIsALoadInst(scalar) && ir_is_invariant_load(scalar)))
        return true;
    if (!*budget || !ir_is_pure(scalar))
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(scalar); i++)
        if (!is_same_in_all_groups(LLVMGetOperand(scalar, i), budget))
            return false;
    return true;
}

/* A test such as `local_id == 0` or `local_id < 6` divides the lanes of some thread in every group. `split`
 * is the first number on the upper side. */
static bool divides_every_group(value_ref vector, bool is_equality, value_ref split)
{
    enum { MAX_OPERATIONS = 32 };
    return value_is_constant(split) && (is_equality || split->range.low % EU_MAX_LANES) &&
           is_same_in_all_groups(vector->base->ref, &(unsigned){MAX_OPERATIONS});
}

value_ref affine_compare(LLVMIntPredicate predicate, value_ref a, value_ref b)
{
    /* Equal offsets cancel, and only the bases are compared. */
    if (a->base && b->base) {
        value_ref a_base = affine_same_offsets(a, b) ? exact_base(a) : NULL,
                  b_base = a_base ? exact_base(b) : NULL;
        return b_base ? int_compare(predicate, a_base, b_base) : NULL;
    }
    value_ref vector = a->base ? a : b, bound = a->base ? b : a;
    if (!may_speculate(vector, bound))
        return NULL;
    /* Speculate that all lanes agree. Each ordering is `lane < split` or its negation. */
    bool is_equality = predicate == LLVMIntEQ || predicate == LLVMIntNE;
    bool is_strict = predicate == LLVMIntSLT || predicate == LLVMIntSGT;
    bool holds_below = (vector == a) == (predicate == LLVMIntSLT || predicate == LLVMIntSLE);
    bool includes_bound = !is_equality && holds_below != is_strict;
    value_ref split = int_add(bound, value_constant(includes_bound), ALL_BITS);
    value_ref first = divides_every_group(vector, is_equality, split) ? NULL : exact_base(vector);
    if (!first)
        return NULL;
    /* No lane equals the bound if the number before the first is on the same side as they. */
    if (is_equality) {
        value_ref before = int_add(first, value_constant(-1), ALL_BITS);
        bool differs = checks_assume_same_side(before, vector->span + 1, bound) != NULL;
        return differs ? bool_from(ir_int(1, predicate == LLVMIntNE)) : NULL;
    }
    value_ref is_below = checks_assume_same_side(first, vector->span, split);
    return is_below && !holds_below ? bool_not(is_below) : is_below;
}
