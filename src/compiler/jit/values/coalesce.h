/* Groups the cells that need a phi or a reload into regions, so that each region takes only one. */
#pragma once

#include "compiler/jit/values/cells.h"

/* The wanted cells from `first` on that one instruction seems to have written together. */
struct region coalesce_region(const struct cells *cells, const bool *wanted, unsigned first);
struct region coalesce_region_or_register(const struct cells *cells, const bool *wanted, unsigned first);
void region_mark(bool *cells, const struct region *region, bool state);
unsigned region_element_bits(const struct region *region); /* of an element */
bool region_values_equal(value_ref a, value_ref b, const struct region *region);

void cells_drop_unneeded(struct cells *cells, const uint8_t *live);
void cells_store_chosen(struct cells *cells, const bool *chosen);
