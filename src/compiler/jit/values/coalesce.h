/* Finds the cells that travel best as one value, among those that have to travel. */
#pragma once

#include "compiler/jit/values/cells.h"

/* The wanted cells from `first` on that one instruction seems to have written together. */
struct region run_from(const struct cells *cells, const bool *wanted, unsigned first);
struct region run_or_register(const struct cells *cells, const bool *wanted, unsigned first);
void run_mark(bool *cells, const struct region *region, bool state);
unsigned run_bits(const struct region *region); /* of an element */
bool run_holds_same(value_ref a, value_ref b, const struct region *region);

void cells_drop_unneeded(struct cells *cells, const uint8_t *needed);
void cells_store_chosen(struct cells *cells, const bool *chosen);
