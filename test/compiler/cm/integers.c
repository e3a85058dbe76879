/* The integer functions of the CM language, against arithmetic of 128 bits. */
#include "compiler/cm/harness.h"
#include "compiler/cm/integers_rows.h"

#include <string.h>

enum { SAT = 1 };

typedef __int128 exact;

struct type {
    unsigned bits;
    bool is_signed;
};
#define TYPE(T)                  \
    {                            \
        8 * sizeof(T), (T)-1 < 1 \
    }

struct row {
    struct type result, a, b;
    int flags;
};

static exact wrapped(exact value, struct type type)
{
    exact range = (exact)1 << type.bits, low = value & (range - 1);
    return type.is_signed && low >= range / 2 ? low - range : low;
}

static exact clamped(exact value, struct type type)
{
    exact most = ((exact)1 << (type.bits - type.is_signed)) - 1, least = type.is_signed ? -most - 1 : 0;
    return value > most ? most : value < least ? least : value;
}

static exact element(const uint8_t *vector, struct type type, size_t lane)
{
    uint64_t bits = 0;
    memcpy(&bits, vector + lane * type.bits / 8, type.bits / 8);
    return wrapped(bits, type);
}

static struct type promoted(struct type type, bool is_signed)
{
    return (struct type){MAX(type.bits, 32), is_signed};
}

static int distance(exact b, struct type shifted)
{
    return (int)(b & (MAX(shifted.bits, 32) - 1));
}

static exact divisor(exact b, struct type type)
{
    return b == 0 || b == wrapped(-1, type) ? 7 : b;
}

static exact rotated(exact a, exact left, struct type type)
{
    exact bits = wrapped(a, (struct type){type.bits, false});
    unsigned places = (unsigned)(left & (type.bits - 1));
    return wrapped(bits << places | bits >> (type.bits - places), type);
}

#define REFERENCE(name, formula)                                       \
    static exact exact_##name(exact a, exact b, const struct row *row) \
    {                                                                  \
        return formula;                                                \
    }

REFERENCE(add, a + b)
REFERENCE(mul, (a * b))
REFERENCE(avg, (a + b + 1) >> 1)
REFERENCE(min, a < b ? a : b)
REFERENCE(max, a > b ? a : b)
REFERENCE(abs, a < 0 ? -a : a)
REFERENCE(shl, (a * ((exact)1 << distance(b, row->a))))
REFERENCE(shr, a >> distance(b, row->a))
REFERENCE(lsr, wrapped(a, promoted(row->a, false)) >> distance(b, row->a))
REFERENCE(asr, wrapped(a, promoted(row->a, true)) >> distance(b, row->a))
REFERENCE(rol, rotated(a, b, row->a))
REFERENCE(ror, rotated(a, -b, row->a))
REFERENCE(quot, a / divisor(b, row->b))
REFERENCE(mod, a % divisor(b, row->b))

static void expect_rows(const union block *in, union block *out, const struct row *rows, size_t count,
                        exact (*compute)(exact a, exact b, const struct row *row))
{
    assert_true(count <= ROWS_PER_KERNEL);
    for (size_t slot = 0; slot < count * PASSES; slot++)
        for (size_t lane = 0; lane < LANES; lane++) {
            const struct row *row = &rows[slot / PASSES];
            const uint8_t *operands = in->u8 + slot % PASSES * SLOT_BYTES;
            exact result = compute(element(operands, row->a, lane),
                                   element(operands + SECOND_OPERAND, row->b, lane), row);
            uint64_t bits = (uint64_t)(row->flags & SAT ? clamped(result, row->result) : result);
            memcpy(out->u8 + slot * SLOT_BYTES + lane * row->result.bits / 8, &bits, row->result.bits / 8);
        }
}

#define ROW(T, A, B, flags) {TYPE(T), TYPE(A), TYPE(B), flags},
#define EXPECTATION(name, ROWS_OF)                                     \
    static void expect_##name(const union block *in, union block *out) \
    {                                                                  \
        static const struct row rows[] = {ROWS_OF(ROW)};               \
        expect_rows(in, out, rows, ARRAY_SIZE(rows), exact_##name);    \
    }
INTEGER_FUNCTIONS(EXPECTATION)

/* Random numbers would nearly always saturate. */
static void all_magnitudes(union block *in, uint64_t *seed)
{
    static const int64_t extremes[] = {INT64_MIN, INT64_MAX, -1, 0, 1};
    for (size_t i = 0; i < ARRAY_SIZE(in->s64); i++)
        switch (random_below(seed, 6)) {
        case 0: in->s64[i] = extremes[random_below(seed, ARRAY_SIZE(extremes))]; break;
        case 1:
        case 2: in->s64[i] >>= random_below(seed, 64); break;
        case 3: in->s32[2 * i + 1] >>= random_below(seed, 32); break;
        default: break;
        }
}

#define CASE(name, ROWS_OF) {"integer_" #name, expect_##name, all_magnitudes},

int main(void)
{
    static const struct kernel_case cases[] = {INTEGER_FUNCTIONS(CASE)};
    return run_kernel_cases("integers.cm", cases, ARRAY_SIZE(cases));
}
