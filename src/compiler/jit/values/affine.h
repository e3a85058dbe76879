/* Values whose lanes lie at fixed distances from one scalar, as a work item's position and most addresses
 * do. Each operation returns NULL when its result is not known to be of that form. Where the code may
 * speculate, they assume that the thread is an ordinary one: away from the clamps at a frame's edge, and with
 * all its lanes on the same side of a comparison. */
#pragma once

#include "compiler/jit/values/value.h"

/* base + offsets in `bits` bits, of which `range` is known. */
value_ref affine_make(value_ref base, const int64_t *offsets, unsigned lanes, unsigned bits,
                      struct range range);
/* The same distances as in `model`. */
value_ref affine_rebase(value_ref model, value_ref base, unsigned bits, struct range range);
bool affine_same_offsets(value_ref a, value_ref b);
value_ref affine_shuffle(value_ref value, const uint8_t *lanes, unsigned count);
/* Lanes of several values, as when a compiler has split an instruction. Only the low dword is right. */
value_ref affine_join(const value_ref *sources, const uint8_t *lanes, unsigned count, struct range range);
value_ref affine_select(value_ref condition, value_ref a, value_ref b);

/* a + sign * b */
value_ref affine_add(value_ref a, int sign, value_ref b, struct range range, unsigned demanded_bits);
value_ref affine_scale(value_ref value, wide_int factor, struct range range, unsigned demanded_bits);
value_ref affine_shift_right(value_ref value, unsigned count, struct range range);
value_ref affine_and(value_ref value, wide_int mask, struct range range, unsigned demanded_bits);
value_ref affine_or(value_ref value, value_ref bits, struct range range);
value_ref affine_clamp(value_ref value, value_ref bound, bool is_upper);
/* The predicate is a signed one, between mathematical integers. */
value_ref affine_compare(LLVMIntPredicate predicate, value_ref a, value_ref b);
