/* Remembers the recent tests of range_checks.h, finds the one that a new test differs from by a constant, and
 * widens it. Each test is an "anchor", the operand of its first use, with an extent around that. */
#include "compiler/jit/values/range_checks.h"

#include "compiler/jit/values/integer.h"
#include "compiler/jit/values/speculation.h"

enum {
    MAX_REMEMBERED = 24,     /* of each kind, which keeps the search linear in the kernel's length */
    MAX_REACH = 1 << 16,     /* how far from its anchor a test is widened */
    MAX_SIDE_REACH = 32,     /* likewise for a comparison, which fails for every bound inside its extent */
    OVERFLOW_ROOM = 1 << 25, /* more than MAX_REACH and the span of any affine value together */
};

struct check {
    value_ref anchor, bound;
    unsigned buffer;
    int64_t low, high;          /* the extent, relative to the anchor */
    ir_ref with_low, with_span; /* the instructions whose second operands hold `low` and `high - low` */
    ir_ref result, distance;
    uint64_t lines; /* of an access: a bit for each 64 bytes from the anchor, modulo 64 */
};

/* A ring that forgets the oldest. */
struct checks {
    struct check items[MAX_REMEMBERED];
    unsigned added;
};

static struct checks overflows_at_entry, overflows, orderings, sides, accesses;

/* The block that all code after the current instruction will pass through, as far as is known. A message
 * forks into a fast path and a slow one, and a test on either says nothing after their join. */
static LLVMBasicBlockRef trunk;

void checks_begin_pass(void)
{
    speculation_begin_pass();
    overflows_at_entry.added = 0;
    checks_end_block();
}

void checks_end_block(void)
{
    overflows.added = orderings.added = sides.added = accesses.added = 0;
    trunk = NULL;
}

void checks_begin_instruction(void)
{
    speculation_begin_instruction();
    trunk = ir_current_block();
}

#define FOR_EACH_CHECK(check, list)                                                                       \
    for (struct check *check = (list)->items; check < (list)->items + MIN((list)->added, MAX_REMEMBERED); \
         check++)

static void remember(struct checks *list, struct check check)
{
    if (ir_current_block() == trunk)
        list->items[list->added++ % MAX_REMEMBERED] = check;
}

bool checks_assume(ir_ref condition)
{
    bool is_on_trunk = ir_current_block() == trunk, is_assumed = speculate(condition);
    if (is_on_trunk)
        trunk = ir_current_block();
    return is_assumed;
}

static bool is_near(ir_ref dword, ir_ref anchor, int32_t reach, int32_t *difference)
{
    return ir_dword_difference(dword, anchor, difference) && *difference >= -reach && *difference <= reach;
}

/* Whether value == anchor + *difference as mathematical integers. The proof is modulo 2^32, so the ranges
 * must rule out any other multiple, unless both are one value. */
static bool is_exactly_near(value_ref value, value_ref anchor, int32_t reach, int32_t *difference)
{
    *difference = 0;
    if (value_is_signed(value) == value_is_signed(anchor) && ir_is_congruent(value->ref, anchor->ref))
        return true;
    if (!is_near(value_ir(value, 32, 1), value_ir(anchor, 32, 1), reach, difference))
        return false;
    const wide_int modulus = (wide_int)1 << 32;
    return value->range.high - anchor->range.low < *difference + modulus &&
           value->range.low - anchor->range.high > *difference - modulus;
}

static void set_constant(ir_ref instruction, int64_t number)
{
    LLVMSetOperand(instruction, 1, ir_i64(number));
}

/* ir_binary_imm(), but always an instruction with the constant as its second operand, if `qword` is one. */
static ir_ref add_constant(ir_ref qword, int64_t number)
{
    return ir_add(qword, ir_i64(number));
}

static value_ref with_room(value_ref dword, int32_t difference)
{
    struct range room = {INT32_MIN + OVERFLOW_ROOM + difference, INT32_MAX - OVERFLOW_ROOM + difference};
    struct range both = {MAX(room.low, dword->range.low), MIN(room.high, dword->range.high)};
    return value_new(value_ir(dword, 32, 1), both.low <= both.high ? both : room);
}

/* Real positions never fail this test, so it goes to the entry checks if it can, and then serves all blocks.
 */
value_ref checks_assume_no_overflow(value_ref dword)
{
    ir_ref ref = value_ir(dword, 32, 1);
    struct checks *lists[] = {&overflows_at_entry, &overflows};
    int32_t difference;
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        FOR_EACH_CHECK (check, lists[i])
            if (is_near(ref, value_ir(check->anchor, 32, 1), MAX_REACH, &difference))
                return with_room(dword, difference);

    struct range room = {INT32_MIN + OVERFLOW_ROOM, INT32_MAX - OVERFLOW_ROOM};
    ir_ref has_room = ir_compare_imm(LLVMIntULE, ir_binary_imm(LLVMSub, ref, room.low), room.high - room.low);
    if (speculate_at_entry(has_room))
        overflows_at_entry.items[overflows_at_entry.added++ % MAX_REMEMBERED] = (struct check){dword};
    else if (checks_assume(has_room))
        remember(&overflows, (struct check){dword});
    else
        return NULL;
    return with_room(dword, 0);
}

/* Whether their difference is far from overflowing a qword. */
static bool are_small(value_ref a, value_ref b)
{
    return range_within(range_union(a->range, b->range), range_of_type(48, true));
}

/* The test is anchor - bound <= -high. */
bool checks_assume_ordered(value_ref a, value_ref b)
{
    value_ref holds = int_compare(LLVMIntSLE, a, b);
    if (value_is_constant(holds))
        return value_is(holds, 1);
    if (!are_small(a, b))
        return checks_assume(holds->ref);
    int32_t of_a, of_b;
    FOR_EACH_CHECK (check, &orderings)
        if (is_exactly_near(b, check->bound, MAX_REACH, &of_b) &&
            is_exactly_near(a, check->anchor, MAX_REACH, &of_a)) {
            check->high = MAX(check->high, of_a - of_b);
            set_constant(check->result, -check->high);
            return true;
        }
    ir_ref excess = value_ir(a, 64, 1);
    ir_ref test = ir_compare_imm(LLVMIntSLE, ir_sub(excess, value_ir(b, 64, 1)), 0);
    if (!checks_assume(test))
        return false;
    remember(&orderings, (struct check){a, b, .result = test});
    return true;
}

/* The numbers disagree if the bound lies in [anchor + low + 1, anchor + high]. Its distance from the start of
 * that interval is taken as unsigned, so one comparison tests both ends. */
value_ref checks_assume_same_side(value_ref first, uint32_t span, value_ref bound)
{
    int32_t of_first, of_bound;
    if (!are_small(first, bound)) {
        value_ref below = int_compare(LLVMIntSLT, first, bound);
        value_ref last_below = int_compare(LLVMIntSLT, int_add(first, value_constant(span), ALL_BITS), bound);
        value_ref agree = int_compare(LLVMIntEQ, below, last_below);
        return !value_is(agree, 0) && checks_assume(value_ir(agree, 1, 1)) ? below : NULL;
    }
    FOR_EACH_CHECK (check, &sides)
        if (is_exactly_near(bound, check->bound, MAX_SIDE_REACH, &of_bound) &&
            is_exactly_near(first, check->anchor, MAX_SIDE_REACH, &of_first)) {
            check->low = MIN(check->low, of_first - of_bound);
            check->high = MAX(check->high, of_first - of_bound + (int64_t)span);
            set_constant(check->with_low, -check->low - 1);
            set_constant(check->with_span, check->high - check->low);
            return bool_from(check->result);
        }
    ir_ref gap = value_ir(bound, 64, 1);
    gap = ir_sub(gap, value_ir(first, 64, 1));
    if (LLVMIsConstant(gap))
        return NULL;
    struct check check = {first, bound, .high = span, .with_low = add_constant(gap, -1)};
    check.with_span = ir_compare_imm(LLVMIntUGE, check.with_low, span);
    if (!checks_assume(check.with_span))
        return NULL;
    check.result = ir_compare_imm(LLVMIntSGT, gap, 0);
    remember(&sides, check);
    return bool_from(check.result);
}

static uint64_t line_bit(int64_t byte)
{
    return 1ull << (uint64_t)(byte + CACHE_LINE_BYTES / 2) / CACHE_LINE_BYTES % 64;
}

/* The test is anchor + low < size - (high - low - 1), on unsigned qwords. A constant offset has the anchor 0,
 * and so no `low`. */
struct checked_access checks_bound_access(unsigned buffer, ir_ref size, ir_ref offset, uint32_t mask,
                                          unsigned bytes)
{
    uint64_t constant = 0;
    bool is_constant = ir_constant_lane(offset, 0, &constant);
    int64_t at = (int64_t)(constant & mask);
    FOR_EACH_CHECK (check, &accesses) {
        int32_t difference;
        if (check->buffer != buffer || is_constant != !check->with_low)
            continue;
        if (!is_constant && !is_near(offset, check->anchor->ref, MAX_REACH, &difference))
            continue;
        at = is_constant ? at : difference;
        check->low = MIN(check->low, at);
        check->high = MAX(check->high, at + bytes);
        if (check->with_low)
            set_constant(check->with_low, check->low);
        set_constant(check->with_span, check->high - check->low - 1);
        bool is_in_new_line = !(check->lines & line_bit(at));
        check->lines |= line_bit(at);
        return (struct checked_access){check->result, ir_binary_imm(LLVMAdd, check->distance, at),
                                       is_in_new_line};
    }

    struct check check = {value_from_bits(offset, false), .buffer = buffer, .high = at + bytes,
                          .lines = line_bit(at)};
    check.distance = is_constant ? ir_i64(0) : ir_resize(ir_binary_imm(LLVMAnd, offset, mask), 64, false);
    check.with_low = is_constant ? NULL : add_constant(check.distance, 0);
    /* Offsets wrap around at the mask, so no test may reach past it. */
    ir_ref reachable = ir_intrinsic("umin", size, ir_i64((int64_t)mask + 1));
    check.with_span = ir_intrinsic("usub.sat", reachable, ir_i64(check.high - 1));
    check.result = ir_compare(ULT, is_constant ? check.distance : check.with_low, check.with_span);
    remember(&accesses, check);
    return (struct checked_access){check.result, ir_binary_imm(LLVMAdd, check.distance, at), true};
}
