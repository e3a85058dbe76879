/* Affine values: vectors whose lanes are a uniform base plus constant offsets, which need not be evenly
 * spaced. Work item ids are of this form, and so are most addresses computed from them:
 *
 *     x            = base + {0, 1, 2, ... 7}
 *     4 * x + p    = (4 * base + p) + {0, 4, 8, ... 28}
 *
 * Arithmetic on such a value is one scalar operation, and a gather through it is one bounds test and one
 * load.
 *
 * Sums and constant multiples stay affine. Shifts, masks, clamps and comparisons do so only under a
 * condition, such as that no lane is clamped. The ranges may prove it; otherwise it is speculated
 * (speculation.h).
 *
 * Each operation returns NULL if its result is not known to be affine or uniform, and the caller in
 * integer.c then emits vector code. `range` is the range of the result, which the caller has worked out. */
#pragma once

#include "compiler/jit/values/value.h"

/* base + offsets[i] in `bits` bits. Equal offsets give a scalar. NULL if they lie too far apart, or if
 * `bits` is above 64. */
value_ref affine_make(value_ref base, const int64_t *offsets, unsigned lanes, unsigned bits,
                      struct range range);
/* The offsets of `model` on another base. */
value_ref affine_rebase(value_ref model, value_ref base, unsigned bits, struct range range);
bool affine_same_offsets(value_ref a, value_ref b);
value_ref affine_shuffle(value_ref value, const uint8_t *source_lanes, unsigned count);
/* A shuffle of several values whose bases differ by constants, as when Intel's compiler has split a SIMD16
 * operation into two of SIMD8. Only the low dword of the result is right. */
value_ref affine_join(const value_ref *sources, const uint8_t *source_lanes, unsigned count,
                      struct range range);
/* `condition` must be uniform. */
value_ref affine_select(value_ref condition, value_ref a, value_ref b);

/* a + sign * b */
value_ref affine_add(value_ref a, int sign, value_ref b, struct range range, unsigned demanded_bits);
value_ref affine_scale(value_ref value, wide_int factor, struct range range, unsigned demanded_bits);
value_ref affine_shift_right(value_ref value, unsigned count, struct range range);
value_ref affine_and(value_ref value, wide_int mask, struct range range, unsigned demanded_bits);
value_ref affine_or(value_ref value, value_ref addend, struct range range);
/* min(value, bound) if `is_upper`, else max(value, bound), speculating that no lane is clamped. */
value_ref affine_clamp(value_ref value, value_ref bound, bool is_upper);
/* A comparison whose result is uniform. The predicate is a signed one, as for int_compare(). */
value_ref affine_compare(LLVMIntPredicate predicate, value_ref a, value_ref b);
