/* Finds the branches with which a thread may be polling memory, as in a spin lock or a barrier between
 * groups. A target that runs one thread at a time must let the others run there, or the wait never ends.
 *
 * This is a taint analysis. Its sources are the data port's reads inside loops, and its sinks are the
 * branches inside loops. A thread that stays in a loop until another one writes must pass such a branch again
 * and again, since otherwise memory would have no say in where it goes. So only data dependences need to be
 * followed. Searches and compare-and-swap loops are found too. A loop that only counts is not, whatever it
 * reads. */
#pragma once

#include "compiler/jit/analysis/liveness.h"

/* Sets `polls[i]` for each such instruction i, and returns whether any was not set before. It builds on the
 * accesses and the solution of `liveness`. */
bool polling_find(const struct liveness *liveness, bool *polls);
