#include "compiler/jit/values/coalesce.h"

#include <string.h>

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

struct region coalesce_region(const struct cells *cells, const bool *wanted, unsigned first)
{
    struct cell like = cells->at[first];
    unsigned size = 1, best_lanes = 1, best_stride = 0;
    while (size < 8 && first % (2 * size) == 0 && holds_element(cells, wanted, first, 2 * size, like))
        size *= 2;
    unsigned end = first < CELL_FLAGS ? CELL_FLAGS : first < CELL_ACTIVE ? CELL_ACTIVE : first;
    for (unsigned stride = size; stride <= 4 * size && best_lanes == 1; stride *= 2) {
        unsigned lanes = 1;
        while (lanes < EU_MAX_LANES && first + lanes * stride < end &&
               holds_element(cells, wanted, first + lanes * stride, size, like))
            lanes++;
        best_lanes = 1u << (31 - __builtin_clz(lanes));
        best_stride = stride;
    }
    return region_strided(first, best_lanes, size, best_stride);
}

/* A register that was put together from pieces of vectors is one value from here on. Taking it piece by piece
 * would leave smaller pieces at every meeting. */
struct region coalesce_region_or_register(const struct cells *cells, const bool *wanted, unsigned first)
{
    struct region region = coalesce_region(cells, wanted, first);
    unsigned start = first - first % EU_REG_BYTES, of_vectors = 0, covered = 0;
    if (first >= EU_GRF_BYTES)
        return region;
    for (unsigned i = start; i < start + EU_REG_BYTES; i++)
        of_vectors += wanted[i] && cells->at[i].value->lanes > 1;
    for (unsigned lane = 0; lane < region.lanes; lane++)
        covered += region.at[lane] < start + EU_REG_BYTES ? region.size : 0;
    return of_vectors > covered && cells->at[first].value->lanes > 1
               ? region_packed(start, EU_REG_BYTES / 4, 4)
               : region;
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
