/* Addresses of lanes that lie in several rows of a picture, as those of a narrow group do: an affine value
 * plus a small multiple of a stride that is known only when the code runs. Each operation gives NULL when its
 * result is not of that form. */
#pragma once

#include "compiler/jit/values/value.h"

enum { ROWS_MAX_LANES = 32 };

/* Lane i is flat[i] + row[i] * stride, modulo 2^32. */
struct rows {
    value_ref flat, stride;
    uint8_t row[ROWS_MAX_LANES];
};

/* a + sign * b */
const struct rows *rows_add(value_ref a, int sign, value_ref b);
const struct rows *rows_multiply(value_ref a, value_ref b);
/* The lanes of two values, as when a compiler has split an instruction. */
const struct rows *rows_join(const value_ref sources[2], const unsigned *which, const uint8_t *lanes,
                             unsigned count);

/* The result of an operation, with its form if it has one. */
value_ref rows_attach(value_ref value, const struct rows *rows);

/* What the lanes would be if all lay in this row: a scalar or an affine value. */
value_ref rows_flatten(const struct rows *rows, unsigned row);
