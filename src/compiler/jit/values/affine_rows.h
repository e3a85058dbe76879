/* Addresses that lie in several rows of an image. When a work-group is narrower than the SIMD width, one
 * thread's lanes cover several rows. With a width of 4 and SIMD8:
 *
 *     x = x0 + {0, 1, 2, 3, 0, 1, 2, 3}
 *     y = y0 + {0, 0, 0, 0, 1, 1, 1, 1}
 *
 * y * pitch + x is not affine, since the pitch is known only at run time. But it is an affine value plus a
 * small constant multiple of the pitch in each lane, so a gather through it can be one load for each row.
 *
 * The operations compute only this annotation, and return NULL if the result has no such form. The caller
 * computes the value itself, and joins the two with rows_attach(). */
#pragma once

#include "compiler/jit/values/value.h"

enum { ROWS_MAX_LANES = 32 };

/* Lane i is flat[i] + row[i] * stride, modulo 2^32. `flat` is affine or uniform, and `stride` is uniform. */
struct rows {
    value_ref flat, stride;
    uint8_t row[ROWS_MAX_LANES];
};

/* a + sign * b */
const struct rows *rows_add(value_ref a, int sign, value_ref b);
const struct rows *rows_multiply(value_ref a, value_ref b);
/* A shuffle of two affine or uniform values with unrelated bases, which become rows 0 and 1. Lane i of the
 * result is lane lanes[i] of sources[which[i]]. */
const struct rows *rows_join(const value_ref sources[2], const unsigned *which, const uint8_t *source_lanes,
                             unsigned count);

/* The value with `rows`, which may be NULL, as its annotation. Scalars and values of less than 32 bits get
 * none. */
value_ref rows_attach(value_ref value, const struct rows *rows);

/* What the lanes would be if all lay in this row: a scalar or an affine value. */
value_ref rows_flatten(const struct rows *rows, unsigned row);
