/* Tracks the row form of affine_rows.h through arithmetic. It arises when an affine value is multiplied by
 * a uniform one, or when two affine values are shuffled together. It is kept only on targets where a load
 * for each row beats a gather. */
#include "compiler/jit/values/affine_rows.h"

#include "compiler/jit/target/target.h"
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/integer.h"

#include <string.h>

static bool is_flat(value_ref value)
{
    return value->lanes == 1 || value->base;
}

/* Truncating makes the affine form of a wider operand hold modulo 2^32, as struct rows needs. */
static value_ref low_dword(value_ref value)
{
    return value_wrap(value, 32, value_is_signed(value));
}

/* Completes `rows` and returns a lasting copy, or NULL if `flat` has lost its form. */
static const struct rows *finish_rows(struct rows *rows, value_ref flat, value_ref stride)
{
    rows->flat = low_dword(flat);
    rows->stride = low_dword(stride);
    return is_flat(rows->flat) ? compiler_copy(rows, sizeof *rows) : NULL;
}

const struct rows *rows_add(value_ref a, int sign, value_ref b)
{
    if (!a->rows)
        return b->rows && sign > 0 ? rows_add(b, sign, a) : NULL;
    struct rows sum = *a->rows;
    value_ref (*combine)(value_ref, value_ref, unsigned) = sign < 0 ? int_sub : int_add;
    /* Two row forms combine only if each lane is in the same row of both. */
    if (b->rows && !memcmp(sum.row, b->rows->row, sizeof sum.row))
        return finish_rows(&sum, combine(sum.flat, b->rows->flat, 32),
                           combine(sum.stride, b->rows->stride, 32));
    return is_flat(b) ? finish_rows(&sum, combine(sum.flat, b, 32), sum.stride) : NULL;
}

const struct rows *rows_multiply(value_ref a, value_ref b)
{
    if (a->lanes == 1)
        return b->lanes > 1 ? rows_multiply(b, a) : NULL;
    if (!target->prefers_vector_accesses || b->lanes > 1)
        return NULL;
    struct rows product = {0};
    if (a->rows && (value_is_constant(b) || a->rows->flat->lanes == 1)) {
        product = *a->rows;
        return finish_rows(&product, int_mul(product.flat, b, 32), int_mul(product.stride, b, 32));
    }
    /* (base + offset) * b is base * b + offset * b: the offsets become the rows, and b the stride. */
    if (!a->base || a->span > UINT8_MAX || a->lanes > ROWS_MAX_LANES)
        return NULL;
    for (unsigned lane = 0; lane < a->lanes; lane++)
        product.row[lane] = (uint8_t)a->offsets[lane];
    return finish_rows(&product, int_mul(a->base, b, 32), b);
}

const struct rows *rows_join(const value_ref sources[2], const unsigned *which, const uint8_t *source_lanes,
                             unsigned count)
{
    if (!target->prefers_vector_accesses || !is_flat(sources[0]) || !is_flat(sources[1]) ||
        sources[0]->is_float || sources[1]->is_float || count > ROWS_MAX_LANES)
        return NULL;
    struct rows joined = {0};
    int64_t offsets[ROWS_MAX_LANES] = {0};
    for (unsigned i = 0; i < count; i++) {
        joined.row[i] = (uint8_t)which[i];
        offsets[i] = sources[which[i]]->base ? sources[which[i]]->offsets[source_lanes[i]] : 0;
    }
    value_ref first = sources[0]->base ? sources[0]->base : sources[0];
    value_ref second = sources[1]->base ? sources[1]->base : sources[1];
    value_ref flat = affine_make(first, offsets, count, 32, range_of_type(32, false));
    return flat ? finish_rows(&joined, flat, int_sub(second, first, 32)) : NULL;
}

value_ref rows_attach(value_ref value, const struct rows *rows)
{
    if (!rows || value->bits < 32 || value->lanes == 1)
        return value;
    struct value *copy = compiler_copy(value, sizeof *copy);
    copy->rows = rows;
    return copy;
}

value_ref rows_flatten(const struct rows *rows, unsigned row)
{
    return int_add(rows->flat, int_mul(rows->stride, value_constant(row), 32), 32);
}
