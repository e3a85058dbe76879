#include "compiler/jit/values/affine.h"

#include "compiler/jit/values/integer.h"
#include "compiler/jit/values/speculation.h"

#include <string.h>

enum { MAX_SPAN = 1 << 24 };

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
    base = int_add(base, value_constant(reach.low), bits);

    struct range exact = {base->range.low, base->range.high + span};
    if (range_bits(exact) <= bits && (range_bits(range) > bits || range_within(exact, range)))
        range = exact;
    if (!span)
        return value_result(value_ir(base, bits, 1), range);

    uint32_t *kept = compiler_alloc(lanes, sizeof *kept);
    uint64_t numbers[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        numbers[i] = kept[i] = (uint32_t)(offsets[i] - reach.low);
    struct value *value =
        value_result(ir_add(value_ir(base, bits, lanes), ir_int_vector(bits, numbers, lanes)), range);
    if (value->lanes > 1) {
        value->base = base;
        value->offsets = kept;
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

/* The base as a number to which the offsets add without wrapping around. */
static value_ref exact_base(value_ref value)
{
    if (!value->base)
        return base_of(value);
    bool is_signed = value->range.low < 0;
    struct range room = range_of_type(value->bits, is_signed);
    room.high -= value->span;
    value_ref base = value_wrap(value->base, value->bits, is_signed);
    if (range_within(base->range, room))
        return base;
    /* No lane above the value's own bound means no lane that wrapped. */
    if (value->range.high <= room.high && value->range.high - value->range.low < room.high - room.low)
        return value_new(value_ir(base, value->bits, 1), value->range);
    ir_ref ref = value_ir(base, value->bits, 1);
    if (value_is_constant(base) ||
        !speculate(ir_compare_imm(is_signed ? LLVMIntSLE : LLVMIntULE, ref, room.high)))
        return NULL;
    return value_new(ref, (struct range){MIN(base->range.low, room.high), room.high});
}

/* A base that is right in `bits` bits. */
static value_ref base_in(value_ref value, unsigned bits)
{
    return value->base && value->bits < bits ? exact_base(value) : base_of(value);
}

static unsigned result_bits(struct range range, unsigned demanded_bits)
{
    return MAX(MIN(range_bits(range), demanded_bits), 32);
}

value_ref affine_shuffle(value_ref value, const uint8_t *lanes, unsigned count)
{
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < count; i++)
        offsets[i] = value->offsets[lanes[i]];
    return affine_make(value->base, offsets, count, value->bits, value->range);
}

value_ref affine_join(const value_ref *sources, const uint8_t *lanes, unsigned count, struct range range)
{
    int64_t offsets[IR_MAX_LANES] = {0};
    int32_t difference = 0;
    for (unsigned i = 0; i < count; i++) {
        value_ref source = sources[i];
        if (source->is_float || !base_of(source) || (source->base && source->bits < 32) ||
            (i && source != sources[i - 1] &&
             !ir_dword_difference(base_of(source)->ref, base_of(*sources)->ref, &difference)))
            return NULL;
        offsets[i] = difference + offset_of(source, lanes[i]);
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
    return affine_make((sign < 0 ? int_sub : int_add)(a_base, b_base, bits), offsets, lanes, bits, range);
}

value_ref affine_scale(value_ref value, wide_int factor, struct range range, unsigned demanded_bits)
{
    unsigned bits = result_bits(range, demanded_bits);
    value_ref base =
        value->base && bits <= 64 && factor >= -MAX_SPAN && factor <= MAX_SPAN ? base_in(value, bits) : NULL;
    if (!base)
        return NULL;
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < value->lanes; i++)
        offsets[i] = value->offsets[i] * (int64_t)factor;
    return affine_make(int_mul(base, value_constant(factor), bits), offsets, value->lanes, bits, range);
}

/* Makes sure that adding an offset to the base never carries out of the low `count` bits. */
static bool assume_no_carry(value_ref value, unsigned count)
{
    wide_int mask = low_bits(count);
    uint32_t largest = 0;
    for (unsigned i = 0; i < value->lanes; i++)
        largest = MAX(largest, value->offsets[i] & (uint32_t)mask);
    value_ref low = int_and(value->base, value_constant(mask), ALL_BITS);
    value_ref fits = int_compare(LLVMIntSLE, low, value_constant(mask - largest));
    return value_is_constant(fits) ? value_is(fits, 1) : speculate(fits->ref);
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

/* Handles the masks that keep all bits above a place, or all below it. */
value_ref affine_and(value_ref value, wide_int mask, struct range range, unsigned demanded_bits)
{
    uint64_t low = (uint64_t)(mask < 0 ? ~mask : mask);
    if (!value->base || result_bits(range, demanded_bits) > value->bits || low >> 31 || (low & (low + 1)) ||
        !assume_no_carry(value, __builtin_popcountll(low)))
        return NULL;
    int64_t offsets[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < value->lanes; i++)
        offsets[i] = value->offsets[i] & (int64_t)mask;
    return affine_make(int_and(value->base, value_constant(mask), value->bits), offsets, value->lanes,
                       value->bits, range);
}

/* Compilers add with `or` what is smaller than the lanes' alignment. */
value_ref affine_or(value_ref value, value_ref bits, struct range range)
{
    uint32_t all = 0;
    for (unsigned i = 0; value->base && i < value->lanes; i++)
        all |= value->offsets[i];
    if (!all || all & 1 || bits->lanes > 1 || bits->range.low < 0 || range_bits(range) > value->bits)
        return NULL;
    value_ref fits = int_compare(LLVMIntSLT, bits, value_constant(all & -all));
    if (value_is_constant(fits) ? value_is(fits, 0) : !speculate(fits->ref))
        return NULL;
    return affine_rebase(value, int_or(value->base, bits, value->bits), value->bits, range);
}

/* Two constants need no assumption, and would make one that always fails. */
static bool may_speculate(value_ref value, value_ref other)
{
    return ir.entry_checks && value->base && other->lanes == 1 &&
           !(value_is_constant(value->base) && value_is_constant(other));
}

value_ref affine_clamp(value_ref value, value_ref bound, bool is_upper)
{
    value_ref first = may_speculate(value, bound) ? exact_base(value) : NULL;
    if (!first)
        return NULL;
    value_ref last = int_add(first, value_constant(value->span), ALL_BITS);
    value_ref inside =
        is_upper ? int_compare(LLVMIntSLE, last, bound) : int_compare(LLVMIntSGE, first, bound);
    if (value_is(inside, 0) || !speculate(inside->ref))
        return NULL;
    struct range known = first->range;
    if (is_upper)
        known.high = MIN(known.high, bound->range.high - value->span);
    else
        known.low = MAX(known.low, bound->range.low);
    return affine_rebase(value, value_new(first->ref, known), value->bits, value->range);
}

value_ref affine_compare(LLVMIntPredicate predicate, value_ref a, value_ref b)
{
    if (a->base && b->base) {
        value_ref a_base = affine_same_offsets(a, b) ? exact_base(a) : NULL,
                  b_base = a_base ? exact_base(b) : NULL;
        return b_base ? int_compare(predicate, a_base, b_base) : NULL;
    }
    value_ref vector = a->base ? a : b, bound = a->base ? b : a;
    value_ref first = may_speculate(vector, bound) ? exact_base(vector) : NULL;
    if (!first)
        return NULL;
    /* The lanes disagree only if the bound lies among them. Wrapping around can only widen that stretch. */
    bool is_equality = predicate == LLVMIntEQ || predicate == LLVMIntNE;
    bool splits_below = (predicate == LLVMIntSLT || predicate == LLVMIntSGE) == (vector == a);
    value_ref lowest = int_add(first, value_constant(!is_equality && splits_below), vector->bits);
    value_ref distance = value_wrap(int_sub(bound, lowest, vector->bits), vector->bits, false);
    value_ref agree = int_compare(LLVMIntSGE, distance, value_constant(vector->span + is_equality));
    if (value_is(agree, 0) || !speculate(agree->ref))
        return NULL;
    return vector == a ? int_compare(predicate, first, b) : int_compare(predicate, a, first);
}
