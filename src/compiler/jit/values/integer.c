/* Integer arithmetic with value range propagation. Most operations take the same steps: fold identities
 * and constants, work out the result's range by interval arithmetic, try to keep the affine form
 * (affine.c), and otherwise emit one LLVM operation in the narrowest useful width.
 *
 * LLVM could not do this afterwards. The ranges decide, during the translation, which registers an
 * indirect operand can reach and which form a memory access takes. */
#include "compiler/jit/values/integer.h"

#include "compiler/jit/target/target.h"
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/affine_rows.h"

/* Emits the operation in `bits` bits, unless the range leaves only one result. */
static value_ref compute(LLVMOpcode opcode, value_ref a, value_ref b, struct range range, unsigned bits)
{
    if (range.low == range.high)
        return value_constant(range.low);
    unsigned lanes = MAX(a->lanes, b->lanes);
    ir_ref left = value_ir(a, bits, lanes);
    return value_result(ir_binary(opcode, left, value_ir(b, bits, lanes)), range);
}

/* For operations whose low bits depend on the operands' low bits alone, and which may therefore be done in
 * no more bits than are demanded. */
static value_ref compute_low(LLVMOpcode opcode, value_ref a, value_ref b, struct range range,
                             unsigned demanded_bits)
{
    return compute(opcode, a, b, range, value_width(range, demanded_bits, (value_ref[]){a, b}, 2));
}

/* Gives `sum`, which is vector + scalar, the table form of struct value: either the vector has few enough
 * possible numbers to be the index, or it has that form already and its origin moves. */
static value_ref attach_table_index(value_ref sum, value_ref vector, value_ref scalar)
{
    bool is_index = vector->range.high - vector->range.low < MAX_TABLE_INDEXES;
    if (sum->bits < 32 || sum->lanes == 1 || scalar->lanes > 1 || !(is_index || vector->index))
        return sum;
    struct value *noted = compiler_copy(sum, sizeof *noted);
    noted->index = is_index ? vector : vector->index;
    noted->origin = is_index ? scalar : int_add(vector->origin, scalar, 32);
    return noted;
}

value_ref int_add(value_ref a, value_ref b, unsigned demanded_bits)
{
    if (value_is(a, 0) || value_is(b, 0))
        return value_is(a, 0) ? b : a;
    struct range range = {a->range.low + b->range.low, a->range.high + b->range.high};
    value_ref affine = affine_add(a, 1, b, range, demanded_bits);
    if (affine)
        return affine;
    value_ref sum = rows_attach(compute_low(LLVMAdd, a, b, range, demanded_bits), rows_add(a, 1, b));
    return a->lanes > 1 ? attach_table_index(sum, a, b) : attach_table_index(sum, b, a);
}

value_ref int_sub(value_ref a, value_ref b, unsigned demanded_bits)
{
    if (value_is(b, 0))
        return a;
    struct range range = {a->range.low - b->range.high, a->range.high - b->range.low};
    value_ref affine = affine_add(a, -1, b, range, demanded_bits);
    return affine ? affine
                  : rows_attach(compute_low(LLVMSub, a, b, range, demanded_bits), rows_add(a, -1, b));
}

value_ref int_negate(value_ref a, unsigned demanded_bits)
{
    return int_sub(value_constant(0), a, demanded_bits);
}

/* The extremes of a product are among those of the bounds. A product that could overflow wide_int is
 * detected in floating point first. */
static struct range range_product(struct range a, struct range b)
{
    const wide_int left[] = {a.low, a.low, a.high, a.high}, right[] = {b.low, b.high, b.low, b.high};
    struct range all = range_of_type(128, true), range = {all.high, all.low};
    for (size_t i = 0; i < ARRAY_SIZE(left); i++) {
        double estimate = (double)left[i] * (double)right[i];
        if (estimate <= (double)all.low || estimate >= (double)all.high)
            return all;
        range = range_union(range, (struct range){left[i] * right[i], left[i] * right[i]});
    }
    return range;
}

value_ref int_mul(value_ref a, value_ref b, unsigned demanded_bits)
{
    if (value_is_constant(a) && !value_is_constant(b))
        return int_mul(b, a, demanded_bits);
    if (value_is(b, 1))
        return a;
    struct range range = range_product(a->range, b->range);
    value_ref affine = value_is_constant(b) ? affine_scale(a, b->range.low, range, demanded_bits) : NULL;
    if (affine)
        return affine;
    /* Products are usually summed, as in a filter. If 16 bits cannot hold a sum of a few, each would be
     * widened straight away, which costs more than multiplying in 32 bits. */
    enum { SUMMED_PRODUCTS = 4 };
    unsigned bits = value_width(range, demanded_bits, (value_ref[]){a, b}, 2);
    struct range sum = {SUMMED_PRODUCTS * range.low, SUMMED_PRODUCTS * range.high};
    if (bits == 16 && demanded_bits > 16 && range_bits(sum) > 16)
        bits = 32;
    return rows_attach(compute(LLVMMul, a, b, range, bits), rows_multiply(a, b));
}

/* Unlike int_mul(), this leaves no headroom for a sum: it serves shifts and the packing of fields. */
value_ref int_scale(value_ref a, wide_int factor, unsigned demanded_bits)
{
    value_ref b = value_constant(factor);
    if (a->base || a->rows || factor == 1)
        return int_mul(a, b, demanded_bits);
    return compute_low(LLVMMul, a, b, range_product(a->range, b->range), demanded_bits);
}

value_ref int_abs(value_ref a)
{
    if (a->range.low >= 0)
        return a;
    if (a->range.high <= 0)
        return int_negate(a, ALL_BITS);
    /* The most negative number comes out right too, when it is read as unsigned. */
    return value_new(ir_intrinsic("abs", a->ref, ir_int(1, 0)),
                     (struct range){0, MAX(-a->range.low, a->range.high)});
}

/* The smallest range [0, 2^n - 1] or [-2^n, 2^n - 1] that contains both. No bitwise operation on their
 * numbers can leave it. */
static struct range range_of_bits(struct range a, struct range b)
{
    struct range both = range_union(a, b);
    wide_int ones = 0;
    while (ones < both.high || ~ones > both.low)
        ones = ones * 2 + 1;
    return (struct range){both.low < 0 ? ~ones : 0, ones};
}

/* The range of x & mask, for x in a range that is not negative. The high bits on which both bounds agree
 * are the same for every x, and only those below vary. */
static struct range range_under_mask(struct range range, wide_int mask)
{
    wide_int varying = range_of_bits((struct range){0}, (struct range){0, range.low ^ range.high}).high;
    wide_int common = range.low & ~varying & mask;
    return (struct range){common, common + MIN(range.high & varying, mask & varying)};
}

value_ref int_and(value_ref a, value_ref b, unsigned demanded_bits)
{
    if (value_is_constant(a))
        return value_is_constant(b) ? value_constant(a->range.low & b->range.low)
                                    : int_and(b, a, demanded_bits);
    struct range range = range_of_bits(a->range, b->range), own = range_of_bits(a->range, a->range);
    bool keeps_all_bits =
        value_is(b, -1) || (value_is_constant(b) && own.low == 0 && (b->range.low & own.high) == own.high);
    if (keeps_all_bits)
        return a;
    if (a->range.low >= 0)
        range = (struct range){0, a->range.high};
    if (b->range.low >= 0)
        range = (struct range){0, MIN(range.high, b->range.high)};
    if (a->range.low >= 0 && value_is_constant(b))
        range = range_under_mask(a->range, b->range.low);
    value_ref affine = value_is_constant(b) ? affine_and(a, b->range.low, range, demanded_bits) : NULL;
    return affine ? affine : compute_low(LLVMAnd, a, b, range, demanded_bits);
}

value_ref int_or(value_ref a, value_ref b, unsigned demanded_bits)
{
    if (value_is(a, 0) || value_is(b, 0))
        return value_is(a, 0) ? b : a;
    if (value_is_constant(a) && value_is_constant(b))
        return value_constant(a->range.low | b->range.low);
    /* Where no bit can be set in both, `or` is an addition, which keeps more of the operand's form. */
    if (a->lanes > 1 && value_is_constant(b) && a->range.low >= 0 &&
        !(range_of_bits(a->range, a->range).high & b->range.low))
        return int_add(a, b, demanded_bits);
    struct range range = range_of_bits(a->range, b->range);
    value_ref affine = a->base ? affine_or(a, b, range) : affine_or(b, a, range);
    return affine ? affine : compute_low(LLVMOr, a, b, range, demanded_bits);
}

value_ref int_xor(value_ref a, value_ref b, unsigned demanded_bits)
{
    if (value_is_constant(a) && value_is_constant(b))
        return value_constant(a->range.low ^ b->range.low);
    return compute_low(LLVMXor, a, b, range_of_bits(a->range, b->range), demanded_bits);
}

value_ref int_not(value_ref a, unsigned demanded_bits)
{
    /* ~a is -1 - a, which stays affine. */
    if (a->base)
        return int_sub(value_constant(-1), a, demanded_bits);
    return compute_low(LLVMXor, a, value_constant(-1), (struct range){~a->range.high, ~a->range.low},
                       demanded_bits);
}

/* An LLVM shift by the operand's width or more gives poison, so the width must exceed every count. */
static unsigned width_for_shift(unsigned bits, value_ref count)
{
    while (bits <= count->range.high)
        bits *= 2;
    return bits;
}

value_ref int_shift_left(value_ref a, value_ref count, unsigned demanded_bits)
{
    struct range factors = {(wide_int)1 << count->range.low, (wide_int)1 << count->range.high};
    if (value_is_constant(count))
        return int_scale(a, factors.low, demanded_bits);
    struct range range = range_product(a->range, factors);
    unsigned bits = width_for_shift(value_width(range, demanded_bits, (value_ref[]){a, count}, 2), count);
    if (target->hide_shift_count && bits >= 64)
        count = value_new(target->hide_shift_count(value_ir(count, 32, 1)), count->range);
    return compute(LLVMShl, a, count, range, bits);
}

value_ref int_shift_right(value_ref a, value_ref count)
{
    if (value_is(count, 0))
        return a;
    struct range range =
        range_union((struct range){a->range.low >> count->range.low, a->range.high >> count->range.low},
                    (struct range){a->range.low >> count->range.high, a->range.high >> count->range.high});
    value_ref affine = value_is_constant(count) && range.low != range.high
                           ? affine_shift_right(a, (unsigned)count->range.low, range)
                           : NULL;
    unsigned bits = width_for_shift(value_width(a->range, ALL_BITS, (value_ref[]){a, count}, 2), count);
    return affine ? affine : compute(a->range.low < 0 ? LLVMAShr : LLVMLShr, a, count, range, bits);
}

/* Converts both operands to one width that holds either. Returns whether to compare them as signed. */
static bool widen_both(value_ref a, value_ref b, ir_ref refs[2])
{
    struct range both = range_union(a->range, b->range);
    unsigned bits = value_width(both, ALL_BITS, (value_ref[]){a, b}, 2), lanes = MAX(a->lanes, b->lanes);
    refs[0] = value_ir(a, bits, lanes);
    refs[1] = value_ir(b, bits, lanes);
    /* Signed is preferred where either would do: before AVX-512, x86 has only signed vector comparisons. */
    return range_within(both, range_of_type(bits, true));
}

static value_ref min_or_max(value_ref a, value_ref b, bool smaller)
{
    if (a->range.high <= b->range.low)
        return smaller ? a : b;
    if (b->range.high <= a->range.low)
        return smaller ? b : a;
    value_ref affine = a->base ? affine_clamp(a, b, smaller) : affine_clamp(b, a, smaller);
    if (affine)
        return affine;

    ir_ref refs[2];
    bool is_signed = widen_both(a, b, refs);
    struct range lower = {MIN(a->range.low, b->range.low), MIN(a->range.high, b->range.high)};
    struct range upper = {MAX(a->range.low, b->range.low), MAX(a->range.high, b->range.high)};
    if (smaller)
        return value_new(ir_call_intrinsic(is_signed ? "llvm.smin" : "llvm.umin", refs, 2), lower);
    return value_new(ir_call_intrinsic(is_signed ? "llvm.smax" : "llvm.umax", refs, 2), upper);
}

value_ref int_min(value_ref a, value_ref b)
{
    return min_or_max(a, b, true);
}

value_ref int_max(value_ref a, value_ref b)
{
    return min_or_max(a, b, false);
}

value_ref int_clamp(value_ref a, struct range limits)
{
    return int_min(int_max(a, value_constant(limits.low)), value_constant(limits.high));
}

value_ref int_compare(LLVMIntPredicate predicate, value_ref a, value_ref b)
{
    enum { LESS = 1, EQUAL = 2, GREATER = 4 };
    static const struct {
        uint8_t holds_for;
        LLVMIntPredicate without_sign;
    } predicates[] = {
        [LLVMIntEQ] = {EQUAL, LLVMIntEQ},     [LLVMIntNE] = {LESS | GREATER, LLVMIntNE},
        [LLVMIntSGT] = {GREATER, LLVMIntUGT}, [LLVMIntSGE] = {GREATER | EQUAL, LLVMIntUGE},
        [LLVMIntSLT] = {LESS, LLVMIntULT},    [LLVMIntSLE] = {LESS | EQUAL, LLVMIntULE},
    };
    /* The ranges say which orderings can occur. If the predicate holds for all or none, it is a constant. */
    unsigned possible = (a->range.low < b->range.high ? LESS : 0) |
                        (a->range.high > b->range.low ? GREATER : 0) |
                        (a->range.low <= b->range.high && b->range.low <= a->range.high ? EQUAL : 0);
    unsigned holding = possible & predicates[predicate].holds_for;
    if (!holding || holding == possible)
        return bool_from(ir_int(1, holding != 0));
    value_ref affine = affine_compare(predicate, a, b);
    if (affine)
        return affine;
    ir_ref refs[2];
    if (!widen_both(a, b, refs))
        predicate = predicates[predicate].without_sign;
    return bool_from(LLVMBuildICmp(ir.builder, predicate, refs[0], refs[1], ""));
}
