/* Recovers from the cells the region that an instruction wrote: first the size of an element, then the
 * stride and the number of lanes. coalesce.h says why. After that come small helpers for the code that merges
 * paths. */
#include "compiler/jit/values/coalesce.h"

#include <string.h>

/* Whether the `size` cells from `at` on are wanted, and hold consecutive bytes of one lane of `like.value`,
 * from byte `like.byte` on. */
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

/* The end of the range that holds `first`: the register bytes or the flag bits. A mask is a scalar, so for
 * one this returns `first`, which allows no second lane. */
static unsigned end_of_range(unsigned first)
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
    unsigned size = 1;
    while (size < MAX_ELEMENT_BYTES && first % (2 * size) == 0 &&
           holds_element(cells, wanted, first, 2 * size, like))
        size *= 2;
    unsigned end = end_of_range(first);
    unsigned lanes = 1, stride = 0;
    for (unsigned elements = 1; elements <= MAX_STRIDE && lanes == 1; elements *= 2) {
        stride = elements * size;
        while (lanes < EU_MAX_LANES && first + lanes * stride < end &&
               holds_element(cells, wanted, first + lanes * stride, size, like))
            lanes++;
    }
    lanes = 1u << (31 - __builtin_clz(lanes)); /* rounded down to a power of two */
    return region_strided(first, lanes, size, stride);
}

/* A register is a patchwork if it has more wanted bytes of vectors than the region covers. Merging one piece
 * by piece would leave smaller pieces at every join, since the paths cut the register in different places. As
 * one value it stays whole. */
struct region coalesce_region_or_register(const struct cells *cells, const bool *wanted, unsigned first)
{
    enum { DWORD_BYTES = 4 };
    struct region region = coalesce_region(cells, wanted, first);
    unsigned start = first - first % EU_REG_BYTES, vector_bytes = 0, covered_bytes = 0;
    if (first >= EU_GRF_BYTES)
        return region;
    for (unsigned i = start; i < start + EU_REG_BYTES; i++)
        vector_bytes += wanted[i] && cells->at[i].value->lanes > 1;
    for (unsigned lane = 0; lane < region.lanes; lane++)
        covered_bytes += region.at[lane] < start + EU_REG_BYTES ? region.size : 0;
    bool is_patchwork = vector_bytes > covered_bytes && cells->at[first].value->lanes > 1;
    return is_patchwork ? region_packed(start, EU_REG_BYTES / DWORD_BYTES, DWORD_BYTES) : region;
}

void region_mark(bool *cells, const struct region *region, bool state)
{
    for (unsigned lane = 0; lane < region->lanes; lane++)
        memset(cells + region->at[lane], state, region->size);
}

void cells_drop_unneeded(struct cells *cells, const uint8_t *live)
{
    for (unsigned i = 0; i < cells->count; i++)
        if (!live[i]) {
            /* Nothing will read the cell, so whatever its home holds will do. */
            cells->at[i] = cell_zero();
            cells->at[i].stored = true;
        }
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
    /* One IR value gives other bits if it is extended differently, or if its NaNs are treated differently. */
    bool read_alike = value_is_signed(a) == value_is_signed(b) && a->nan == b->nan;
    return a->ref == b->ref && read_alike;
}
