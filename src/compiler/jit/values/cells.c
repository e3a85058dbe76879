/* Reads and writes the cells of cells.h, and moves them to and from their homes.
 *
 * Most of this file serves cells_read(), which turns a region into IR. It tries four ways, starting with
 * those that keep the most knowledge of the value:
 *
 *     read_constants   every byte is known
 *     read_fields      each element is the same bytes of some lane: a shuffle, and perhaps a shift
 *     read_halves      each element is packed from narrower results: shifts and ors
 *     read_granules    anything else: bit casts around a shuffle */
#include "compiler/jit/values/cells.h"

#include "compiler/jit/values/integer.h"

#include <stdlib.h>

struct region region_strided(unsigned first, unsigned lanes, unsigned size, unsigned stride)
{
    struct region region = {.lanes = (uint16_t)lanes, .size = (uint16_t)size};
    for (unsigned i = 0; i < lanes; i++)
        region.at[i] = (uint16_t)(first + i * stride);
    return region;
}

struct cell cell_zero(void)
{
    static value_ref zero;
    if (!zero)
        zero = value_constant(0);
    return (struct cell){.value = zero};
}

static size_t bytes_for(unsigned count)
{
    return sizeof(struct cells) + count * sizeof(struct cell);
}

struct cells *cells_create(unsigned count, ir_ref memory)
{
    struct cells *cells = compiler_alloc(1, bytes_for(count));
    cells->memory = memory;
    cells->count = count;
    for (unsigned i = 0; i < count; i++)
        cells->at[i] = cell_zero();
    return cells;
}

struct cells *cells_copy(const struct cells *cells)
{
    return compiler_copy(cells, bytes_for(cells->count));
}

void cells_destroy(struct cells *cells)
{
    free(cells);
}

void cells_note_side_effect(struct cells *cells)
{
    cells->has_side_effects = true;
    ir.late_deopt_exit = NULL;
}

void cells_write(struct cells *cells, const struct region *region, value_ref value)
{
    for (unsigned lane = 0; lane < region->lanes; lane++)
        for (unsigned byte = 0; byte < region->size; byte++)
            cells->at[region->at[lane] + byte] =
                (struct cell){value, (uint8_t)(value->lanes == 1 ? 0 : lane), (uint8_t)byte};
}

/* Whether all these cells exist and have no value. */
static bool only_in_memory(const struct cells *cells, unsigned first, unsigned count)
{
    for (unsigned i = first; i < first + count; i++)
        if (i >= cells->count || cells->at[i].value)
            return false;
    return true;
}

void cells_fetch(struct cells *cells, const struct region *region)
{
    unsigned end = 0;
    for (unsigned lane = 0; lane < region->lanes; lane++)
        end = MAX(end, region->at[lane] + (unsigned)region->size);
    for (unsigned i = 0; i < region_cell_count(region); i++) {
        unsigned first = region_cell(region, i);
        if (cells->at[first].value)
            continue;
        /* The widest aligned element, and then the longest vector of those, that covers no cell with a
         * value. The gaps of a strided region are loaded with it. */
        unsigned size = region->size, lanes = 1;
        while (first % size || !only_in_memory(cells, first, size))
            size /= 2;
        while (lanes < EU_MAX_LANES && first + lanes * size < end &&
               only_in_memory(cells, first, 2 * lanes * size))
            lanes *= 2;
        struct region loaded = region_packed(first, lanes, size);
        ir_ref ref = ir_load(ir_int_type(8 * size, lanes), ir_at(cells->memory, first), size);
        cells_write(cells, &loaded, value_from_bits(ref, false));
        for (unsigned cell = first; cell < first + lanes * size; cell++)
            cells->at[cell].stored = true;
    }
}

/* The little-endian number in `size` cells, if all are constants. */
static bool known_element(const struct cell *element, unsigned size, uint64_t *number)
{
    *number = 0;
    for (unsigned i = 0; i < size; i++) {
        uint64_t bits;
        if (!value_known_lane(element[i].value, element[i].lane, &bits))
            return false;
        *number |= (bits >> 8 * element[i].byte & 0xFF) << 8 * i;
    }
    return true;
}

/* Whether these cells are consecutive bytes of one lane of one value. */
static bool is_whole(const struct cell *element, unsigned size)
{
    for (unsigned i = 1; i < size; i++)
        if (element[i].value != element->value || element[i].lane != element->lane ||
            element[i].byte != element->byte + i)
            return false;
    return true;
}

/* NULL unless all elements are constants. They are sign-extended, which keeps the range of small negative
 * numbers small. */
static value_ref read_constants(const struct cells *cells, const struct region *region)
{
    int64_t numbers[EU_MAX_LANES] = {0};
    unsigned spare = 64 - 8 * region->size;
    for (unsigned lane = 0; lane < region->lanes; lane++) {
        uint64_t number;
        if (!known_element(&cells->at[region->at[lane]], region->size, &number))
            return NULL;
        numbers[lane] = (int64_t)(number << spare) >> spare;
    }
    return value_constants(numbers, region->lanes);
}

static bool is_uniform(const struct cells *cells, const struct region *region)
{
    for (unsigned lane = 1; lane < region->lanes; lane++)
        for (unsigned byte = 0; byte < region->size; byte++)
            if (!cells_same(cells->at[region->at[0] + byte], cells->at[region->at[lane] + byte]))
                return false;
    return true;
}

static unsigned round_up_to_power_of_two(unsigned number)
{
    return number <= 1 ? 1 : 1u << (32 - __builtin_clz(number - 1));
}

/* NULL unless every element is the same byte range of some value's lane. This is the usual case, and a
 * region that reads back just what one instruction wrote gives that very value. */
static value_ref read_fields(const struct cells *cells, const struct region *region)
{
    value_ref sources[EU_MAX_LANES] = {NULL};
    uint8_t lanes[EU_MAX_LANES] = {0};
    unsigned byte = cells->at[region->at[0]].byte;
    for (unsigned i = 0; i < region->lanes; i++) {
        const struct cell *element = &cells->at[region->at[i]];
        if (element->byte != byte || !is_whole(element, region->size))
            return NULL;
        sources[i] = element->value;
        lanes[i] = element->lane;
    }
    unsigned demanded_bits = 8 * round_up_to_power_of_two(byte + region->size);
    value_ref picked = value_shuffle(sources, lanes, region->lanes, demanded_bits);
    if (!byte && (!picked->is_float || picked->bits == 8u * region->size))
        return picked;
    /* The annotations are dropped, or the shift would speculate that no lane carries into the field. That
     * suits a position that the kernel shifts, but not the upper bytes of an arbitrary register. */
    struct value plain = *value_as_integer(picked);
    plain.base = plain.index = NULL;
    plain.rows = NULL;
    return int_shift_right(compiler_copy(&plain, sizeof plain), value_constant(8 * (wide_int)byte));
}

/* Whether an element takes bytes from several lanes of one vector, as a dword does from a row of pixels. */
static bool joins_lanes(const struct cells *cells, const struct region *region)
{
    for (unsigned lane = 0; lane < region->lanes; lane++) {
        const struct cell *element = &cells->at[region->at[lane]];
        for (unsigned i = 1; i < region->size; i++)
            if (element[i].value == element[i - 1].value && element[i].lane != element[i - 1].lane)
                return true;
    }
    return false;
}

/* Whether no two neighbouring elements begin in the same value, as in a row of a transposed matrix. */
static bool is_scattered(const struct cells *cells, const struct region *region)
{
    for (unsigned lane = 1; lane < region->lanes; lane++)
        if (cells->at[region->at[lane]].value == cells->at[region->at[lane - 1]].value)
            return false;
    return region->lanes > 2;
}

/* For elements that were put together from parts, as a pixel is from its channels. Each half is read by
 * itself, recursively, and the two are combined lane by lane. */
static value_ref read_halves(struct cells *cells, const struct region *region)
{
    struct region low = *region, high = *region;
    low.size = high.size = region->size / 2;
    for (unsigned lane = 0; lane < region->lanes; lane++)
        high.at[lane] += high.size;
    unsigned bits = 8 * low.size;
    value_ref upper = value_wrap(cells_read(cells, &high), bits, false);
    value_ref shifted = int_scale(upper, (wide_int)1 << bits, ALL_BITS);
    value_ref lower = value_wrap(cells_read(cells, &low), bits, false);
    return int_or(shifted, lower, ALL_BITS);
}

/* The granule of a region: the largest size in bytes such that its elements divide into pieces of that
 * size, each an aligned part of one lane of one value. */
static unsigned common_granule(const struct cells *cells, const struct region *region)
{
    unsigned granule = region->size;
    for (unsigned lane = 0; lane < region->lanes; lane++)
        for (unsigned byte = 0; byte < region->size; byte += granule) {
            const struct cell *part = &cells->at[region->at[lane] + byte];
            while (granule > 1 && (part->byte % granule || !is_whole(part, granule)))
                granule /= 2;
        }
    return granule;
}

/* The general case. Every source is cast to a vector of granules, one shuffle picks from those, and its
 * result is cast to the region's type. */
static value_ref read_granules(const struct cells *cells, const struct region *region)
{
    unsigned granule = common_granule(cells, region), per_element = region->size / granule;
    unsigned count = region->lanes * per_element;
    const struct cell *parts[IR_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        parts[i] = &cells->at[region->at[i / per_element] + i % per_element * granule];

    ir_ref sources[IR_MAX_LANES] = {NULL};
    uint8_t lanes[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < count; i++) {
        value_ref value = parts[i]->value;
        if (sources[i])
            continue;
        /* The value may be held in fewer bytes than were written. Extend it to cover all that are read. */
        unsigned width = MAX(value->bits / 8, granule);
        for (unsigned j = i; j < count; j++)
            while (parts[j]->value == value && parts[j]->byte >= width)
                width *= 2;
        width = MIN(width, 8);
        ir_ref view = ir_bitcast(value_ir(value, 8 * width, 1),
                                 ir_int_type(8 * granule, value->lanes * width / granule));
        for (unsigned j = i; j < count; j++)
            if (parts[j]->value == value) {
                sources[j] = view;
                lanes[j] = (uint8_t)((parts[j]->lane * width + parts[j]->byte) / granule);
            }
    }
    return value_from_bits(
        ir_bitcast(ir_shuffle(sources, lanes, count), ir_int_type(8 * region->size, region->lanes)), false);
}

value_ref cells_read(struct cells *cells, const struct region *region)
{
    cells_fetch(cells, region);
    struct region one = *region;
    if (is_uniform(cells, region)) {
        one.lanes = 1;
        region = &one;
    }
    value_ref value = read_constants(cells, region);
    if (!value)
        value = read_fields(cells, region);
    if (value)
        return value;
    bool is_composed = region->size > 1 && !joins_lanes(cells, region) && !is_scattered(cells, region) &&
                       common_granule(cells, region) < region->size;
    return is_composed ? read_halves(cells, region) : read_granules(cells, region);
}

void cells_move(struct cells *cells, const struct region *to, const struct region *from)
{
    struct cell moved[EU_MAX_LANES][sizeof(uint64_t)];
    cells_fetch(cells, from);
    for (unsigned lane = 0; lane < to->lanes; lane++)
        for (unsigned byte = 0; byte < to->size; byte++) {
            moved[lane][byte] = cells->at[from->at[lane] + byte];
            moved[lane][byte].stored = false;
        }
    for (unsigned lane = 0; lane < to->lanes; lane++)
        for (unsigned byte = 0; byte < to->size; byte++)
            cells->at[to->at[lane] + byte] = moved[lane][byte];
}

static bool any_unstored(const struct cells *cells, unsigned first, unsigned count)
{
    for (unsigned i = first; i < first + count; i++)
        if (!cells->at[i].stored)
            return true;
    return false;
}

void cells_store(struct cells *cells, unsigned first, unsigned count)
{
    enum { MAX_STORE_LANES = 16 }; /* as dwords, a 512-bit vector */
    /* Each store is an aligned vector of dwords, or of bytes for flags. It doubles in length for as long
     * as its last element would still need storing. */
    for (unsigned at = first; at < first + count; at++) {
        if (cells->at[at].stored)
            continue;
        unsigned size = cell_is_flag(at) ? 1 : 4, lanes = 1;
        at -= at % size;
        while (lanes < MAX_STORE_LANES && at % (2 * lanes * size) == 0 &&
               at + 2 * lanes * size <= first + count &&
               any_unstored(cells, at + (2 * lanes - 1) * size, size))
            lanes *= 2;
        struct region region = region_packed(at, lanes, size);
        ir_store(value_ir(cells_read(cells, &region), 8 * size, lanes), ir_at(cells->memory, at), size);
        if (cells->memory_is_spill_area)
            cells_note_side_effect(cells);
        for (unsigned i = at; i < at + lanes * size; i++)
            cells->at[i].stored = true;
    }
}

void cells_forget(struct cells *cells, unsigned first, unsigned count)
{
    for (unsigned i = first; i < first + count; i++)
        cells->at[i] = (struct cell){.stored = true};
}
