/* The loops of MEDIA_OBJECT_WALKER. */
#pragma once

#include "gen/commands.h"
#include "vgpu/cs/schedule.h"

/* Adds the walker's threads in its order, a line for each inner loop and colour. Ends early once `stop` is
 * set. */
bool cs_walk_loops(unsigned ver, const struct gen_media_walker *walker, const atomic_uint *stop,
                   struct cs_lines *lines, struct error *error);

/* Whether it can be told from the loops alone that no place is visited twice. */
bool cs_walk_never_repeats(const struct gen_media_walker *walker);
