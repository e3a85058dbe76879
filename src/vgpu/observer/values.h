/* Writes what an instruction or a message has produced, for the watch. */
#pragma once

#include "vgpu/engines/interp/thread.h"
#include "vgpu/units/access.h"

#include <stdio.h>

/* After an ALU instruction, its results in `lanes`, which count from its first. With `as_vector` they are in
 * braces, with a dash for each other lane. */
void values_put_results(FILE *stream, const struct eu_thread *thread, uint32_t lanes, bool as_vector);

/* Before a `cmp`, the same for its operands. Its result would mislead, since compilers invert conditions. */
void values_put_comparison(FILE *stream, const struct eu_thread *thread, uint32_t lanes, bool as_vector);

/* What a message read or wrote, and where. `lane` counts from the instruction's first, or is -1 for all. */
void values_put_message(FILE *stream, const struct vgpu_dispatch *dispatch, const struct unit_access *access,
                        int lane);
