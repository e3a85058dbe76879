/* Run-time tests of positions and addresses, merged by guard widening. A filter clamps and loads x - 1, x and
 * x + 1, and a SIMD32 kernel does each in two halves, so most tests differ from an earlier one only by a
 * constant:
 *
 *     test x + 15 <= last        becomes        test x + 32 <= last
 *     ...                                       ...
 *     test x + 32 <= last
 *
 * The earlier test's constant is raised in place, and the later test is not emitted. That can only send more
 * threads to the slower code. To keep those few, tests are merged only within one basic block of the kernel,
 * where a thread that reaches the first also reaches the second. */
#pragma once

#include "compiler/jit/values/value.h"

void checks_begin_pass(void);
void checks_begin_instruction(void);
void checks_end_block(void);

/* The operands of the next three are scalars. They speculate, and fail where speculate() does. */

/* Returns a signed dword with a range that leaves room for adding any affine offset, or NULL. */
value_ref checks_assume_no_overflow(value_ref dword);
/* a <= b */
bool checks_assume_ordered(value_ref a, value_ref b);
/* Assumes that the numbers from `first` to `first + span` are all less than `bound`, or that none is. Returns
 * the boolean that says which, or NULL. */
value_ref checks_assume_same_side(value_ref first, uint32_t span, value_ref bound);

/* An access to a buffer, whose test may also cover other accesses. */
struct checked_access {
    ir_ref fits;         /* a boolean, which the caller branches or speculates on */
    ir_ref distance;     /* a qword: the offset, where `fits` holds */
    bool is_in_new_line; /* none before it, of those that share the test, begins in the same 64 bytes */
};

/* For `bytes` bytes from the dword `offset & mask` on. `mask` is a power of two less one. `buffer` is any
 * number that tells the buffers apart, and `size` a qword. */
struct checked_access checks_bound_access(unsigned buffer, ir_ref size, ir_ref offset, uint32_t mask,
                                          unsigned bytes);
/* speculate(), for a condition from checks_bound_access(). */
bool checks_assume(ir_ref condition);
