/* The ways in which a SIMD CPU can serve a scattered message. A fast path emits a test and the accesses for
 * the case that passes it, and fills in a reply for each channel. It returns the block that the other cases
 * go to, or NULL if they deoptimise. */
#pragma once

#include "compiler/jit/messages/scattered.h"

typedef LLVMBasicBlockRef fast_path(const struct scattered *s, ir_ref *replies);

/* scattered_affine.c: lanes at known distances from each other, or else found to be adjacent. */
fast_path scattered_affine;

/* scattered_gather.c: reads through the CPU's gather instruction, and one scalar access for each lane. For
 * the second, all lanes of a write must be enabled. */
bool scattered_can_gather(const struct scattered *s);
fast_path scattered_gather, scattered_unrolled;

/* scattered_reduction.c: an atomic addition to adjacent dwords of a worker's private copy. */
fast_path scattered_reduction;

/* scattered_per_lane.c: the general case, a loop over the enabled lanes. */
void scattered_per_lane(const struct scattered *s, ir_ref *replies);
