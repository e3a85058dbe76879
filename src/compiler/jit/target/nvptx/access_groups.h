/* Access groups: gathers and scatters of one binding whose addresses differ by constants, such as the nine
 * reads of a 3 x 3 filter. In the speculative version, a group shares one base pointer, and one bounds test
 * among the entry checks. Each access is then a bare load or store with an immediate offset. */
#pragma once

#include "compiler/jit/ir/ir.h"

struct scattered;

/* Adds a message to a group. Each lane's first channel lies at `*distance` from its pointer in the result.
 * The entry checks will ensure that its channels are in bounds, and `overhang` bytes after them. Returns NULL
 * if the message must test its own bounds.
 *
 * If the distance is added last, LLVM finds the rest to be common to the group, and folds the distance into
 * the instruction. */
ir_ref access_groups_add(const struct scattered *s, unsigned overhang, int32_t *distance);
