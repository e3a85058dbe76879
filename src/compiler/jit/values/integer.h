/* Arithmetic on integer values, as on mathematical integers: nothing overflows, and to the bitwise
 * operations a negative number has ones in all its upper bits. The lowering can thus state an
 * instruction's exact result, and then truncate it with value_wrap() or saturate it with int_clamp().
 *
 * With a `demanded_bits` below ALL_BITS, only that many low bits of the result are right. Operands may be
 * any mix of scalars and vectors of one length. */
#pragma once

#include "compiler/jit/values/value.h"

value_ref int_add(value_ref a, value_ref b, unsigned demanded_bits);
value_ref int_sub(value_ref a, value_ref b, unsigned demanded_bits);
value_ref int_mul(value_ref a, value_ref b, unsigned demanded_bits);
value_ref int_scale(value_ref a, wide_int factor, unsigned demanded_bits); /* by a power of two */
value_ref int_negate(value_ref a, unsigned demanded_bits);
value_ref int_abs(value_ref a);

value_ref int_and(value_ref a, value_ref b, unsigned demanded_bits);
value_ref int_or(value_ref a, value_ref b, unsigned demanded_bits);
value_ref int_xor(value_ref a, value_ref b, unsigned demanded_bits);
value_ref int_not(value_ref a, unsigned demanded_bits);
/* Counts lie between 0 and 63. A right shift rounds down, so it is arithmetic for a negative number. */
value_ref int_shift_left(value_ref a, value_ref count, unsigned demanded_bits);
value_ref int_shift_right(value_ref a, value_ref count);

value_ref int_min(value_ref a, value_ref b);
value_ref int_max(value_ref a, value_ref b);
value_ref int_clamp(value_ref a, struct range limits);
/* Takes ==, != and the signed predicates, whatever the operands' types were. Gives a boolean. */
value_ref int_compare(LLVMIntPredicate predicate, value_ref a, value_ref b);
