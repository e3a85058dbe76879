/* Access groups: gathers and scatters of one binding whose addresses differ by constants, such as the nine
 * reads of a 3 x 3 filter. In the speculative version, a group shares one base pointer, and one bounds test
 * among the entry checks. Each access is then a bare load or store with an immediate offset. */
#pragma once

#include "compiler/jit/ir/ir.h"

struct scattered;

/* Adds a message to a group, and returns each lane's pointer to its first channel. The entry checks will
 * ensure that these are in bounds. Returns NULL if the message must test its own bounds. */
ir_ref access_groups_add(const struct scattered *s);
