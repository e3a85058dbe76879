/* Groups cells into regions. Cells are bytes, but a phi or a reload for each byte would scatter a vector
 * into pieces that LLVM cannot put together again. The code that merges paths therefore marks the cells
 * that need one in an array of booleans, and takes them out of it a region at a time. Any grouping is
 * correct; a good one matches the instruction that wrote the cells. */
#pragma once

#include "compiler/jit/values/cells.h"

/* A region that starts at `first`, has only wanted cells, and holds lanes of one value. It has the widest
 * element that fits, and the smallest stride that gives more than one lane. `first` must be wanted, and every
 * wanted cell must have a value. */
struct region coalesce_region(const struct cells *cells, const bool *wanted, unsigned first);
/* The same, unless the GRF around `first` is a patchwork of several vectors. Then it is that whole
 * register as dwords, including cells that are not wanted. `live` has the readers of analysis/liveness.h. */
struct region coalesce_region_or_register(const struct cells *cells, const uint8_t *live, const bool *wanted,
                                          unsigned first);
/* Sets the entries of the region's cells to `state`. */
void region_mark(bool *cells, const struct region *region, bool state);
unsigned region_element_bits(const struct region *region); /* 1 for flags */
/* Whether two values that were read from this region are known to have the same bits. */
bool region_values_equal(value_ref a, value_ref b, const struct region *region);

/* Sets dead cells to zero, so that they refer to no SSA value that might not dominate later code. */
void cells_drop_unneeded(struct cells *cells, const uint8_t *live);
/* cells_store() for each run of chosen cells. */
void cells_store_chosen(struct cells *cells, const bool *chosen);
