/* Creates the values of value.h, chooses their widths, and implements the operations that only move data:
 * reinterpretation, truncation, shuffles and selects. Each keeps the range, uniformity and affine form of
 * its operands where it can. Arithmetic is in integer.c and floating.c. */
#include "compiler/jit/values/value.h"

#include "compiler/jit/target/target.h"
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/affine_rows.h"
#include "compiler/jit/values/speculation.h"

#include <math.h>

/* The canonical NaNs: quiet, positive and without a payload. */
#define CANONICAL_NAN_SINGLE 0x7FC00000
#define CANONICAL_NAN_DOUBLE 0x7FF8000000000000

/* A shuffle of fewer lanes is not taken for the halves of a split SIMD operation. */
enum { MIN_JOINED_LANES = 8 };

struct range range_of_type(unsigned bits, bool is_signed)
{
    /* No instruction gets near the ends of 128 bits, and sums of these bounds must not overflow. */
    if (bits > 64)
        return (struct range){-((wide_int)1 << 120), (wide_int)1 << 120};
    wide_int count = (wide_int)1 << bits;
    return is_signed ? (struct range){-count / 2, count / 2 - 1} : (struct range){0, count - 1};
}

struct range range_union(struct range a, struct range b)
{
    return (struct range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

bool range_within(struct range inner, struct range outer)
{
    return inner.low >= outer.low && inner.high <= outer.high;
}

unsigned range_bits(struct range range)
{
    if (range.low >= 0 && range.high <= 1)
        return 1;
    unsigned bits = 8;
    while (bits < 128 && !range_within(range, range_of_type(bits, range.low < 0)))
        bits *= 2;
    return bits;
}

static wide_int extend(uint64_t bits, unsigned width, bool is_signed)
{
    bits &= low_bits(width);
    return is_signed && bits >> (width - 1) ? (wide_int)bits - ((wide_int)1 << width) : bits;
}

/* If `ref` is a constant, tightens `range` to its lanes. They are signed if the given range reaches below
 * zero. */
static bool measure_constant(ir_ref ref, struct range *range)
{
    struct range found = {0};
    for (unsigned lane = 0; lane < ir_lanes(ref); lane++) {
        uint64_t bits;
        if (!ir_constant_lane(ref, lane, &bits))
            return false;
        wide_int number = extend(bits, ir_bits(ref), range->low < 0);
        found = lane ? range_union(found, (struct range){number, number}) : (struct range){number, number};
    }
    *range = found;
    return true;
}

struct value *value_new(ir_ref ref, struct range range)
{
    unsigned bits = ir_bits(ref);
    measure_constant(ref, &range);
    if (range.low == range.high)
        ref = ir_int(bits == 1 ? 1 : MAX(range_bits(range), 32), range.low);
    struct value *value = compiler_alloc(1, sizeof *value);
    *value = (struct value){.ref = ref, .bits = ir_bits(ref), .lanes = ir_lanes(ref), .range = range};
    return value;
}

value_ref value_from_bits(ir_ref ref, bool is_signed)
{
    return value_new(ref, range_of_type(ir_bits(ref), is_signed));
}

struct value *value_from_float(ir_ref ref, enum nan_bits nan)
{
    struct value *value = compiler_alloc(1, sizeof *value);
    *value = (struct value){
        .ref = ref, .bits = ir_bits(ref), .lanes = ir_lanes(ref), .is_float = true, .nan = nan};
    LLVMBool inexact;
    if (LLVMIsAConstantFP(ref) && !isnan(LLVMConstRealGetDouble(ref, &inexact)))
        value->nan = NAN_NEVER;
    return value;
}

value_ref value_constant(wide_int number)
{
    struct range range = {number, number};
    return value_new(ir_int(MAX(range_bits(range), 32), number), range);
}

value_ref value_constants(const int64_t *numbers, unsigned lanes)
{
    struct range range = {numbers[0], numbers[0]};
    for (unsigned i = 1; i < lanes; i++)
        range = range_union(range, (struct range){numbers[i], numbers[i]});
    unsigned bits = MAX(range_bits(range), 32);
    value_ref affine = affine_make(value_constant(0), numbers, lanes, bits, range);
    return affine ? affine : value_new(ir_int_vector(bits, (const uint64_t *)numbers, lanes), range);
}

bool value_known_lane(value_ref value, unsigned lane, uint64_t *bits)
{
    if (value->nan == NAN_PENDING || !ir_constant_lane(value->ref, lane, bits))
        return false;
    *bits = (uint64_t)extend(*bits, value->bits, value_is_signed(value));
    return true;
}

/* The narrowest lane worth using. Once the vector fits a 128-bit register, narrower lanes save a CPU
 * nothing and cost conversions. */
static unsigned narrowest_useful(unsigned lanes)
{
    unsigned filling_128_bits = lanes >= 16 ? 8 : lanes >= 8 ? 16 : 32;
    return MAX(filling_128_bits, target->narrowest_lane_bits);
}

/* The widest lane among the operands that are run-time vectors, up to 32 bits. Narrowing those would cost
 * as much as the operation that it speeds up. Constants and scalars narrow for free. */
static unsigned widest_held(const value_ref *values, unsigned count)
{
    unsigned bits = 0;
    for (unsigned i = 0; i < count; i++)
        if (values[i]->lanes > 1 && !LLVMIsConstant(values[i]->ref))
            bits = MAX(bits, MIN(values[i]->bits, 32));
    return bits;
}

unsigned value_width(struct range range, unsigned demanded_bits, const value_ref *operands, unsigned count)
{
    unsigned lanes = 1;
    for (unsigned i = 0; i < count; i++)
        lanes = MAX(lanes, operands[i]->lanes);
    unsigned needed = MIN(range_bits(range), demanded_bits), held = widest_held(operands, count);
    return MAX(MAX(needed, held), narrowest_useful(lanes));
}

struct value *value_result(ir_ref ref, struct range range)
{
    unsigned bits = ir_bits(ref);
    return value_new(ref, range_bits(range) <= bits ? range : range_of_type(bits, range.low < 0));
}

ir_ref value_ir(value_ref value, unsigned bits, unsigned lanes)
{
    /* Taken first: the bits of a constant float vector become a scalar if its lanes are equal. */
    lanes = MAX(lanes, value->lanes);
    value = value_as_integer(value);
    return ir_splat(ir_resize(value->ref, bits, value_is_signed(value)), lanes);
}

value_ref value_canonicalise_nan(value_ref value)
{
    if (value->nan != NAN_PENDING)
        return value;
    ir_ref is_nan = ir_float_compare(UNO, value->ref, value->ref);
    /* The select is on integers. LLVM does not promise to keep a NaN's payload, so on floats it would be
     * free to drop the select. */
    ir_ref bits = ir_bitcast(value->ref, ir_int_type(value->bits, value->lanes));
    ir_ref canonical = ir_int_like(bits, value->bits == 32 ? CANONICAL_NAN_SINGLE : CANONICAL_NAN_DOUBLE);
    return value_from_float(ir_bitcast(ir_select(is_nan, canonical, bits), LLVMTypeOf(value->ref)),
                            NAN_FINAL);
}

value_ref value_as_integer(value_ref value)
{
    if (!value->is_float)
        return value;
    return value_from_bits(
        ir_bitcast(value_canonicalise_nan(value)->ref, ir_int_type(value->bits, value->lanes)), false);
}

value_ref value_as_float(value_ref value, unsigned bits)
{
    if (value->is_float && value->bits == bits)
        return value;
    return value_from_float(ir_bitcast(value_ir(value, bits, 1), ir_float_type(bits, value->lanes)),
                            NAN_FINAL);
}

value_ref value_wrap(value_ref value, unsigned bits, bool is_signed)
{
    value = value_as_integer(value);
    struct range type = range_of_type(bits, is_signed);
    if (range_within(value->range, type))
        return value;
    if (value_is_constant(value))
        return value_constant(extend((uint64_t)value->range.low, bits, is_signed));

    /* Lanes of up to 32 bits keep their width, and are sign- or zero-extended in place. */
    unsigned held = MAX(bits, MIN(value->bits, 32));
    ir_ref ref = value_ir(value, held, 1);
    if (held > bits && is_signed)
        ref = ir_binary_imm(LLVMAShr, ir_binary_imm(LLVMShl, ref, held - bits), held - bits);
    else if (held > bits)
        ref = ir_binary_imm(LLVMAnd, ref, low_bits(bits));
    struct value *wrapped = value_new(ref, type);
    /* The row and table forms hold modulo 2^32, and the affine form modulo 2^(the value's width). Each
     * survives a truncation to a modulus that it still determines. */
    if (bits >= 32 && wrapped->lanes > 1) {
        wrapped->rows = value->rows;
        wrapped->origin = value->origin;
        wrapped->index = value->index;
    }
    if (value->base && wrapped->lanes > 1 && bits == held && bits <= value->bits) {
        wrapped->base = value->base;
        wrapped->offsets = value->offsets;
        wrapped->span = value->span;
    }
    return wrapped;
}

static bool common_form_is_float(const value_ref *values, unsigned count, unsigned bits)
{
    bool any = false;
    for (unsigned i = 0; i < count; i++) {
        if (values[i]->is_float ? values[i]->bits != bits : !value_is_constant(values[i]))
            return false;
        any |= values[i]->is_float;
    }
    return any;
}

struct value value_common_form(const value_ref *values, unsigned count, unsigned demanded_bits,
                               unsigned lanes)
{
    struct value form = {.lanes = lanes};
    if (common_form_is_float(values, count, demanded_bits)) {
        form.is_float = true;
        form.bits = demanded_bits;
        for (unsigned i = 0; i < count; i++)
            form.nan = MAX(form.nan, value_as_float(values[i], demanded_bits)->nan);
        return form;
    }
    for (unsigned i = 0; i < count; i++) {
        struct range range = values[i]->is_float ? range_of_type(values[i]->bits, false) : values[i]->range;
        form.range = i ? range_union(form.range, range) : range;
    }
    unsigned needed = MIN(range_bits(form.range), demanded_bits), held = widest_held(values, count);
    bool are_booleans = needed == 1 && held <= 1;
    unsigned preferred = held ? held : narrowest_useful(lanes);
    form.bits = are_booleans ? 1 : MAX(needed, preferred);
    if (form.bits > 1 && lanes == 1)
        form.bits = MAX(form.bits, target->narrowest_lane_bits);
    if (range_bits(form.range) > form.bits)
        form.range = range_of_type(form.bits, form.range.low < 0);
    return form;
}

ir_ref value_in_form(value_ref value, const struct value *form, unsigned lanes)
{
    if (!form->is_float)
        return value_ir(value, form->bits, lanes);
    value = value_as_float(value, form->bits);
    return ir_splat((form->nan == NAN_FINAL ? value_canonicalise_nan(value) : value)->ref, lanes);
}

value_ref value_of_form(const struct value *form, ir_ref ref)
{
    return form->is_float ? value_from_float(ref, form->nan) : value_new(ref, form->range);
}

/* Whether it is an integer <, <=, > or >=. LLVM numbers those after == and !=, and gives 0 for anything
 * that is no comparison. */
static bool is_ordering_comparison(ir_ref ref)
{
    return LLVMGetICmpPredicate(ref) > LLVMIntNE;
}

/* The halves of a SIMD32 instruction may each compute the same uniform boolean. */
static bool are_one_boolean(const value_ref *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (values[i]->lanes > 1 || values[i]->bits > 1 || !ir_is_congruent(values[0]->ref, values[i]->ref))
            return false;
    return true;
}

/* A comparison that the kernel makes in several instructions, as it does for 64-bit positions, leaves a
 * uniform boolean for each group of lanes. In most threads all groups lie on the same side of the bound,
 * so this speculates that the booleans agree. Returns whether it did. */
static bool speculate_uniform_comparison(const value_ref *booleans, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (!is_speculating() || booleans[i]->lanes > 1 || !is_ordering_comparison(booleans[i]->ref))
            return false;
    ir_ref agree = ir_int(1, 1);
    for (unsigned i = 1; i < count; i++)
        agree = ir_and(ir_compare(EQ, booleans[i]->ref, booleans[0]->ref), agree);
    return speculate(agree);
}

value_ref value_shuffle(const value_ref *sources, const uint8_t *source_lanes, unsigned count,
                        unsigned demanded_bits)
{
    /* Each source is converted only once: sources[i] is distinct[which[i]]. */
    value_ref distinct[IR_MAX_LANES] = {sources[0]};
    unsigned which[IR_MAX_LANES], distinct_count = 1;
    bool is_identity = sources[0]->lanes == count;
    for (unsigned i = 0; i < count; i++) {
        for (which[i] = 0; which[i] < distinct_count && distinct[which[i]] != sources[i];)
            which[i]++;
        if (which[i] == distinct_count)
            distinct[distinct_count++] = sources[i];
        is_identity &= !which[i] && source_lanes[i] == i;
    }
    if (is_identity)
        return sources[0];
    if (distinct_count == 1 && sources[0]->base)
        return affine_shuffle(sources[0], source_lanes, count);

    if (count >= MIN_JOINED_LANES && distinct_count > 1 &&
        (are_one_boolean(distinct, distinct_count) || speculate_uniform_comparison(distinct, distinct_count)))
        return sources[0];

    struct value form = value_common_form(distinct, distinct_count, demanded_bits, count);
    /* Dwords may be addresses, whose affine or row form is worth recovering from the parts. */
    bool is_dword = demanded_bits == 32 || (demanded_bits > 32 && range_bits(form.range) <= 32);
    value_ref joined =
        is_dword && count >= MIN_JOINED_LANES ? affine_join(sources, source_lanes, count, form.range) : NULL;
    if (joined)
        return joined;
    ir_ref converted[IR_MAX_LANES], refs[IR_MAX_LANES];
    for (unsigned i = 0; i < distinct_count; i++)
        converted[i] = value_in_form(distinct[i], &form, 1);
    for (unsigned i = 0; i < count; i++)
        refs[i] = converted[which[i]];
    value_ref picked = value_of_form(&form, ir_shuffle(refs, source_lanes, count));
    return is_dword && distinct_count == 2
               ? rows_attach(picked, rows_join(distinct, which, source_lanes, count))
               : picked;
}

/* Whether `a` is the instruction `xor b, true`, which is how LLVM writes "not b". Either may be NULL. */
static bool is_negation_of(ir_ref a, ir_ref b)
{
    uint64_t bit;
    if (!a || !b || !LLVMIsAInstruction(a) || LLVMGetInstructionOpcode(a) != LLVMXor ||
        LLVMGetOperand(a, 0) != b)
        return false;
    ir_ref other = LLVMGetOperand(a, 1);
    return ir_constant_lane(other, 0, &bit) && other == ir_int_like(other, 1);
}

value_ref value_select(value_ref condition, value_ref a, value_ref b, unsigned demanded_bits)
{
    if (value_is_constant(condition) || a == b)
        return value_is(condition, 0) ? b : a;
    if (demanded_bits == 1 && value_is(a, 1) && value_is(b, 0))
        return condition;
    value_ref affine = condition->lanes == 1 ? affine_select(condition, a, b) : NULL;
    if (affine)
        return affine;
    unsigned lanes = MAX(condition->lanes, MAX(a->lanes, b->lanes));
    struct value form = value_common_form((value_ref[]){a, b}, 2, demanded_bits, lanes);
    ir_ref test = value_ir(condition, 1, 1), if_true = value_in_form(a, &form, lanes);
    /* A predicated comparison writes its own predicate. As a select of two masks, that would be a branch. */
    if (form.bits == 1 && b->ref == condition->ref)
        return bool_from(ir_and(ir_splat(test, lanes), if_true));
    return value_of_form(&form, ir_select(test, if_true, value_in_form(b, &form, lanes)));
}

struct value *value_blend(value_ref condition, value_ref written, value_ref old, unsigned demanded_bits)
{
    if (is_negation_of(condition->ref, old->chosen_if) || is_negation_of(old->chosen_if, condition->ref))
        old = old->chosen;
    struct value *blend = compiler_copy(value_select(condition, written, old, demanded_bits), sizeof *blend);
    blend->from_payload = false;
    blend->chosen_if = condition->ref;
    blend->chosen = written;
    blend->chosen_under = NULL;
    return blend;
}

value_ref bool_from(ir_ref ref)
{
    return value_new(ref, (struct range){0, 1});
}

value_ref bool_not(value_ref boolean)
{
    return bool_from(ir_not(value_ir(boolean, 1, 1)));
}

/* `neutral` is the operation's identity element. The other constant decides the result by itself. */
static value_ref combine_booleans(LLVMOpcode opcode, int neutral, value_ref a, value_ref b)
{
    if (value_is_constant(a))
        return value_is(a, neutral) ? b : a;
    if (value_is_constant(b))
        return value_is(b, neutral) ? a : b;
    unsigned lanes = MAX(a->lanes, b->lanes);
    ir_ref first = value_ir(a, 1, lanes);
    return bool_from(ir_binary(opcode, first, value_ir(b, 1, lanes)));
}

value_ref bool_and(value_ref a, value_ref b)
{
    return combine_booleans(LLVMAnd, 1, a, b);
}

value_ref bool_or(value_ref a, value_ref b)
{
    return combine_booleans(LLVMOr, 0, a, b);
}
