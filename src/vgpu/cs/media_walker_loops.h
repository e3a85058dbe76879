/* The positions that MEDIA_OBJECT_WALKER visits. The walker is a set of nested loops, each of which adds an
 * (x, y) step to a position. From the outside in:
 *
 *   global outer, global inner   choose a block of the thread space
 *   local outer                  chooses where a line starts within that block
 *   middle                       adds further lines from that start
 *   colour                       repeats the line for independent sets of threads
 *   local inner                  moves along the line, and starts a thread at each position
 *
 * The outer and middle loops have counts. An inner loop has none: it runs until it leaves its rectangle. The
 * steps decide the pattern. An outer step of (0, 1) with an inner step of (1, 0) is raster order, and (1, 0)
 * with (-1, 1) is a wavefront of 45-degree diagonals. */
#pragma once

#include "gen/commands.h"
#include "vgpu/cs/schedule.h"

/* Adds the walker's threads in its order, as one line for each run of the local inner loop. Ends early, and
 * still succeeds, once `stop` is set. */
bool cs_walk_loops(unsigned ver, const struct gen_media_walker *walker, const atomic_uint *stop,
                   struct cs_lines *lines, struct error *error);

/* Whether the loops' parameters alone prove that no position is visited twice. False may only mean
 * "unknown". */
bool cs_walk_never_repeats(const struct gen_media_walker *walker);
