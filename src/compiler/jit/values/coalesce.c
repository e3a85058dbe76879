/* Recovers from the cells the region that an instruction wrote: first the size of an element, then the
 * stride and the number of lanes. coalesce.h says why. After that come small helpers for the code that merges
 * paths. */
#include "compiler/jit/values/coalesce.h"

#include <string.h>

/* A qword, and the largest horizontal stride of a region, in elements (BRW_HORIZONTAL_STRIDE_4 in Mesa's
 * compiler/brw_eu_defines.h). */
enum { MAX_ELEMENT_BYTES = 8, MAX_STRIDE = 4 };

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

/* Whether the `size` cells from `at` on are wanted, and live for this one lane alone. */
static bool is_read_by(const uint8_t *live, const bool *wanted, unsigned at, unsigned size, unsigned lane)
{
    for (unsigned i = at; i < at + size; i++)
        if (i >= CELL_ACTIVE || !wanted[i] || live[i] != 1 + lane)
            return false;
    return true;
}

/* Under a lane split, a region whose elements mix lanes would move data between CUDA threads. So where
 * liveness knows the lane that reads each cell, the region follows that. It has no lanes where liveness does
 * not. */
static struct region follow_readers(const uint8_t *live, const bool *wanted, unsigned first)
{
    unsigned lane = live[first] - 1u, size = 1, lanes = 1, stride = 0, end = end_of_range(first);
    if (first >= CELL_ACTIVE || lane >= EU_MAX_LANES)
        return (struct region){0};
    while (size < MAX_ELEMENT_BYTES && first % (2 * size) == 0 &&
           is_read_by(live, wanted, first, 2 * size, lane))
        size *= 2;
    for (unsigned elements = 1; elements <= MAX_ELEMENT_BYTES && lanes == 1; elements *= 2) {
        stride = elements * size;
        while (first + lanes * stride < end &&
               is_read_by(live, wanted, first + lanes * stride, size, lane + lanes))
            lanes++;
    }
    return region_strided(first, 1u << (31 - __builtin_clz(MIN(lanes, EU_MAX_LANES))), size, stride);
}

static bool has_one_lane_in_each_element(const struct region *region, const uint8_t *live, const bool *wanted)
{
    for (unsigned i = 0; i < region->lanes; i++)
        if (!is_read_by(live, wanted, region->at[i], region->size, live[region->at[0]] - 1u + i))
            return false;
    return true;
}

/* A register is a patchwork if it has more wanted bytes of vectors than the region covers. Merging one piece
 * by piece would leave smaller pieces at every join, since the paths cut the register in different places. As
 * one value it stays whole. */
struct region coalesce_region_or_register(const struct cells *cells, const uint8_t *live, const bool *wanted,
                                          unsigned first)
{
    enum { DWORD_BYTES = 4 };
    struct region region = coalesce_region(cells, wanted, first);
    struct region by_reader = ir.lane_split > 1 ? follow_readers(live, wanted, first) : (struct region){0};
    if (by_reader.lanes)
        return region.lanes >= by_reader.lanes && has_one_lane_in_each_element(&region, live, wanted)
                   ? region
                   : by_reader;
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
