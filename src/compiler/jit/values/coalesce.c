/* Recovers from the cells the region that an instruction wrote: first the size of an element, then the
 * stride and the number of lanes. coalesce.h says why. */
#include "compiler/jit/values/coalesce.h"

#include <string.h>

/* Whether the `size` cells from `at` on are wanted, and hold the same bytes of the same value as the
 * element that starts with `like`. They may be of any one lane. */
static bool holds_element(const struct cells *cells, const bool *wanted, unsigned at, unsigned size,
                          struct cell like)
{
    for (unsigned i = 0; i < size; i++) {
        if (at + i >= cells->count || !wanted[at + i])
            return false;
        const struct cell *cell = &cells->at[at + i];
        if (cell->value != like.value || cell->lane != cells->at[at].lane || cell->byte != like.byte + i)
            return false;
    }
    return true;
}

/* Where the kind of cell that `first` is ends: register bytes, or flag bits. The masks after those are
 * scalars, so there is no room for a second lane. */
static unsigned end_of_kind(unsigned first)
{
    if (first < CELL_FLAGS)
        return CELL_FLAGS;
    return cell_is_flag(first) ? CELL_ACTIVE : first;
}

struct region coalesce_region(const struct cells *cells, const bool *wanted, unsigned first)
{
    /* A qword, and the largest horizontal stride of a region, in elements (BRW_HORIZONTAL_STRIDE_4 in
     * Mesa's compiler/brw_eu_defines.h). */
    enum { MAX_ELEMENT_BYTES = 8, MAX_STRIDE = 4 };

    struct cell like = cells->at[first];
    unsigned size = 1, best_lanes = 1, best_stride = 0;
    while (size < MAX_ELEMENT_BYTES && first % (2 * size) == 0 &&
           holds_element(cells, wanted, first, 2 * size, like))
        size *= 2;
    unsigned end = end_of_kind(first);
    for (unsigned stride = size; stride <= MAX_STRIDE * size && best_lanes == 1; stride *= 2) {
        unsigned lanes = 1;
        while (lanes < EU_MAX_LANES && first + lanes * stride < end &&
               holds_element(cells, wanted, first + lanes * stride, size, like))
            lanes++;
        best_lanes = 1u << (31 - __builtin_clz(lanes)); /* rounded down to a power of two */
        best_stride = stride;
    }
    return region_strided(first, best_lanes, size, best_stride);
}

/* Merging a patchwork piece by piece would leave smaller pieces at every join, since the paths cut the
 * register in different places. As one value it stays whole. */
struct region coalesce_region_or_register(const struct cells *cells, const bool *wanted, unsigned first)
{
    struct region region = coalesce_region(cells, wanted, first);
    unsigned start = first - first % EU_REG_BYTES, vector_bytes = 0, covered_bytes = 0;
    if (first >= EU_GRF_BYTES)
        return region;
    for (unsigned i = start; i < start + EU_REG_BYTES; i++)
        vector_bytes += wanted[i] && cells->at[i].value->lanes > 1;
    for (unsigned lane = 0; lane < region.lanes; lane++)
        covered_bytes += region.at[lane] < start + EU_REG_BYTES ? region.size : 0;
    bool is_patchwork = vector_bytes > covered_bytes && cells->at[first].value->lanes > 1;
    return is_patchwork ? region_packed(start, EU_REG_BYTES / 4, 4) : region;
}

void region_mark(bool *cells, const struct region *region, bool state)
{
    for (unsigned lane = 0; lane < region->lanes; lane++)
        memset(cells + region->at[lane], state, region->size);
}

void cells_drop_unneeded(struct cells *cells, const uint8_t *live)
{
    for (unsigned i = 0; i < cells->count; i++)
        if (!live[i])
            cells->at[i] = cell_zero();
}

void cells_store_chosen(struct cells *cells, const bool *chosen)
{
    for (unsigned first = 0, end; first < cells->count; first = end + 1) {
        for (end = first; end < cells->count && chosen[end];)
            end++;
        if (end > first)
            cells_store(cells, first, end - first);
    }
}

unsigned region_element_bits(const struct region *region)
{
    return cell_is_flag(region->at[0]) ? 1 : 8 * region->size;
}

bool region_values_equal(value_ref a, value_ref b, const struct region *region)
{
    if (value_is_constant(a) && value_is_constant(b))
        return !((a->range.low ^ b->range.low) & low_bits(8 * region->size));
    return a->ref == b->ref && a->nan == b->nan && (a->range.low < 0) == (b->range.low < 0);
}
