/* The fastest path for gathers and scatters: lanes at constant distances from each other. One bounds test
 * covers them all. If they also lie close together, a read is one vector load and a shuffle, and a write is a
 * shuffle and one store, masked if it has gaps.
 *
 * The distances come from the affine form of the addresses (values/affine.h), for each row of lanes. If there
 * is no such form, the code tests at run time whether the lanes are adjacent. In the speculative version, a
 * failed test deoptimises, so no fallback is emitted. */
#include "compiler/jit/target/cpu/cpu.h"
#include "compiler/jit/target/cpu/scattered.h"
#include "compiler/jit/values/integer.h"
#include "compiler/jit/values/range_checks.h"
#include "vgpu/units/access.h"

enum { MAX_AFFINE_ELEMENTS = 128 };

/* Where the lanes' elements lie, in bytes from the lowest. */
struct pattern {
    uint32_t lanes; /* those that may be enabled */
    uint32_t at[EU_MAX_LANES];
    uint32_t extent; /* up to the end of the last element */
    ir_ref first;    /* the lowest lane's offset in the surface */
    ir_ref applies;  /* a boolean: the lanes do lie like this */
};

/* Takes the pattern from the affine form. Without one, it assumes adjacent lanes, and `applies` tests
 * that. */
static void find_pattern(const struct scattered *s, const struct lane_row *row, struct pattern *pattern)
{
    value_ref offsets = row->offsets, mask = s->m->mask;
    unsigned reach = scattered_extent(s->r), bits = s->offset_bits;
    bool is_known = scattered_is_affine(s);
    uint64_t distances[EU_MAX_LANES] = {0}, lowest = UINT64_MAX;
    *pattern = (struct pattern){.lanes = row->lanes, .applies = ir_int(1, 1)};
    if (is_known && value_is_constant(mask) && mask->range.low & pattern->lanes)
        pattern->lanes &= (uint32_t)mask->range.low;
    UNIT_FOR_EACH_BIT (lane, pattern->lanes) {
        distances[lane] = offsets->base ? offsets->offsets[lane] : is_known ? 0 : lane * reach;
        lowest = MIN(lowest, distances[lane]);
    }
    UNIT_FOR_EACH_BIT (lane, pattern->lanes) {
        pattern->at[lane] = (uint32_t)(distances[lane] - lowest);
        pattern->extent = MAX(pattern->extent, pattern->at[lane] + reach);
    }

    if (offsets->base) {
        pattern->first =
            ir_resize(ir_binary_imm(LLVMAdd, value_ir(offsets->base, MIN(offsets->bits, bits), 1), lowest),
                      bits, false);
        return;
    }
    ir_ref all = value_ir(offsets, bits, 1);
    pattern->first = ir_lane(all, 0);
    if (!is_known)
        pattern->applies = ir_not(ir_any(ir_compare(
            NE, all, ir_add(ir_splat(pattern->first, s->lanes), ir_int_vector(bits, distances, s->lanes)))));
}

/* The largest power of two that divides the elements' size and all their distances. */
static unsigned granule_of(const struct scattered *s, const struct pattern *pattern)
{
    unsigned all = s->r->element_bytes;
    UNIT_FOR_EACH_BIT (lane, pattern->lanes)
        all |= pattern->at[lane];
    return all & -all;
}

/* The bytes of one load that covers all lanes, a power of two; 0 if single loads are better. */
static unsigned covering_bytes(const struct scattered *s, const struct pattern *pattern)
{
    unsigned granule = granule_of(s, pattern), bytes = granule;
    while (bytes < pattern->extent && bytes <= MAX_AFFINE_ELEMENTS * granule)
        bytes *= 2;
    /* The load and its shuffle pay off up to 8 granules for each element used, and 16 bytes for each lane. */
    bool is_dense = bytes <= granule * MIN(MAX_AFFINE_ELEMENTS, 8 * s->lanes * s->channel_count) &&
                    bytes <= 16 * s->lanes;
    return is_dense ? bytes : 0;
}

static void read_affine(const struct scattered *s, const struct pattern *pattern, ir_ref pointer,
                        ir_ref *replies)
{
    unsigned size = s->r->element_bytes, bytes = covering_bytes(s, pattern), lanes = s->offsets->lanes;
    unsigned granule = bytes ? granule_of(s, pattern) : size, parts = size / granule;
    ir_ref sources[IR_MAX_LANES] = {NULL},
           all = bytes ? ir_load(ir_int_type(8 * granule, bytes / granule), pointer, 1) : NULL;
    uint8_t from[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < s->channel_count; i++) {
        for (unsigned part = 0; part < lanes * parts; part++) {
            unsigned at = pattern->at[part / parts] + s->channels[i] * size + part % parts * granule;
            sources[part] = all ? all : ir_load(ir_int_type(8 * size, 1), ir_at(pointer, at), 1);
            from[part] = (uint8_t)(at / granule);
        }
        replies[i] = all ? ir_bitcast(ir_shuffle(sources, from, lanes * parts), ir_int_type(8 * size, lanes))
                         : ir_vector(sources, lanes);
    }
}

/* The data of a write as it will lie in memory: `count` granules of `granule` bytes, of which `filled` are
 * written. `at` says where each comes from. If two lanes have one address, the later wins. */
struct layout {
    unsigned granule, count, filled;
    bool overlaps;
    struct {
        uint8_t channel, lane, part;
        bool is_written;
    } at[MAX_AFFINE_ELEMENTS];
};

/* Leaves all granules unwritten if the lanes are too far apart for one store. */
static void lay_out(const struct scattered *s, const struct pattern *pattern, struct layout *layout)
{
    unsigned size = s->r->element_bytes, granule = granule_of(s, pattern);
    *layout = (struct layout){granule, pattern->extent / granule};
    bool fits_one_store = covering_bytes(s, pattern) && s->lanes * size / granule <= IR_MAX_LANES;
    if (!fits_one_store)
        return;
    UNIT_FOR_EACH_BIT (lane, pattern->lanes)
        for (unsigned i = 0; i < s->channel_count; i++)
            for (unsigned part = 0; part < size / granule; part++) {
                unsigned index = (pattern->at[lane] + s->channels[i] * size) / granule + part;
                layout->overlaps |= layout->at[index].is_written;
                layout->filled += !layout->at[index].is_written;
                layout->at[index] = (typeof(*layout->at)){(uint8_t)i, (uint8_t)lane, (uint8_t)part, true};
            }
}

/* Whether one store under a mask can skip the gaps and the disabled lanes. */
static bool can_mask(const struct layout *layout)
{
    return layout->filled > 1 && !layout->overlaps &&
           (cpu_isa.has_mask_registers ||
            (cpu_isa.has_masked_dword_stores && layout->granule >= 4 && layout->filled == layout->count));
}

/* Shuffles the data into memory order and stores it. A masked store is padded to a power of two. */
static void write_at_once(const struct scattered *s, const struct layout *layout, bool all_enabled,
                          ir_ref pointer)
{
    unsigned size = s->r->element_bytes, parts = size / layout->granule;
    bool is_whole = all_enabled && layout->filled == layout->count;
    unsigned count = is_whole ? layout->count : 1u << (32 - __builtin_clz(layout->count - 1));
    ir_ref data[MAX_CHANNELS] = {NULL}, sources[MAX_AFFINE_ELEMENTS] = {NULL},
           booleans[MAX_AFFINE_ELEMENTS] = {NULL};
    ir_ref enabled = all_enabled ? ir_int(1, 1) : ir_unpack_bits(value_ir(s->m->mask, 32, 1), s->lanes);
    uint8_t from[MAX_AFFINE_ELEMENTS] = {0}, lanes[MAX_AFFINE_ELEMENTS] = {0};
    for (unsigned i = 0; i < s->channel_count; i++)
        data[i] = ir_bitcast(value_ir(s->data[i], 8 * size, s->lanes),
                             ir_int_type(8 * layout->granule, s->lanes * parts));
    for (unsigned i = 0; i < count; i++) {
        sources[i] = data[layout->at[i].channel];
        from[i] = (uint8_t)(layout->at[i].lane * parts + layout->at[i].part);
        booleans[i] = layout->at[i].is_written ? enabled : ir_int(1, 0);
        lanes[i] = ir_lanes(booleans[i]) > 1 ? layout->at[i].lane : 0;
    }
    ir_ref elements = ir_shuffle(sources, from, count);
    if (is_whole)
        ir_store(elements, pointer, 1);
    else
        ir_store_masked(elements, pointer, ir_shuffle(booleans, lanes, count));
}

static void write_each(const struct scattered *s, const struct pattern *pattern, ir_ref pointer)
{
    unsigned size = s->r->element_bytes;
    ir_ref data[MAX_CHANNELS] = {NULL};
    for (unsigned i = 0; i < s->channel_count; i++)
        data[i] = value_ir(s->data[i], 8 * size, s->lanes);
    UNIT_FOR_EACH_BIT (lane, pattern->lanes)
        for (unsigned i = 0; i < s->channel_count; i++)
            ir_store(ir_lane(data[i], lane), ir_at(pointer, pattern->at[lane] + s->channels[i] * size), 1);
}

/* One row's share of a message. */
struct row_access {
    struct pattern pattern;
    struct layout layout;
    value_ref all_enabled;
    struct checked_access checked;
};

/* A stateless message has bounds of its own, so it shares its test with no other. */
static struct checked_access check_bounds(const struct scattered *s, ir_ref first, unsigned bytes)
{
    if (s->r->space == UNIT_SPACE_LOCAL)
        return checks_bound_access(UNIT_BINDING_COUNT, s->bounds.size, first, UNIT_LOCAL_ADDRESS_MASK, bytes);
    if (!s->bounds.bias && s->offset_bits == 32)
        return checks_bound_access(s->r->binding, s->bounds.size, first, UINT32_MAX, bytes);
    ir_ref fits = bounds_contain_range(&s->bounds, first, bytes);
    return (struct checked_access){fits, bounds_offset(&s->bounds, first), true};
}

/* Returns the condition under which the access can be made. Reads are repeated up to `further` bytes on. */
static ir_ref plan(const struct scattered *s, const struct lane_row *row, unsigned further,
                   struct row_access *access)
{
    struct pattern *pattern = &access->pattern;
    find_pattern(s, row, pattern);
    unsigned bytes = MAX(pattern->extent, s->r->writes ? 0 : covering_bytes(s, pattern));
    access->checked = check_bounds(s, pattern->first, bytes + further);
    ir_ref fits = ir_and(access->checked.fits, pattern->applies);
    access->all_enabled = int_compare(LLVMIntEQ, int_and(s->m->mask, value_constant(pattern->lanes), 32),
                                      value_constant(pattern->lanes));
    if (!s->r->writes)
        return fits;
    lay_out(s, pattern, &access->layout);
    return can_mask(&access->layout) ? fits : ir_and(fits, value_ir(access->all_enabled, 1, 1));
}

/* The following threads continue along the same rows, and a group has more rows than a hardware prefetcher
 * follows. So this prefetches ahead, in the direction of the lanes. Rows shorter than a cache line need that
 * only where each group runs by itself, and so goes through all its rows at once. */
static void prefetch(const struct scattered *s, const struct row_access *access, ir_ref pointer)
{
    bool is_long = access->pattern.extent >= CACHE_LINE_BYTES;
    bool is_worthwhile =
        is_long || (s->m->t->kernel_info->state_bytes && !s->m->t->cfg.blocks[s->m->t->block].is_in_loop &&
                    access->pattern.extent > s->r->element_bytes);
    if (s->r->space == UNIT_SPACE_LOCAL || !is_worthwhile || !access->checked.is_in_new_line)
        return;
    bool descends = access->pattern.at[0] > access->pattern.at[s->lanes - 1] && s->row_count == 1;
    int ahead = (is_long ? 8 : 2) * CACHE_LINE_BYTES;
    ir_prefetch(ir_at(pointer, (uint64_t)(descends ? -ahead : ahead)), PREFETCH_TO_L1);
}

static void move(const struct scattered *s, const struct row_access *access, unsigned byte, ir_ref *replies)
{
    const struct layout *layout = &access->layout;
    ir_ref pointer = ir_offset(s->bounds.memory, ir_binary_imm(LLVMAdd, access->checked.distance, byte));
    if (!byte)
        prefetch(s, access, pointer);
    if (!s->r->writes)
        read_affine(s, &access->pattern, pointer, replies);
    else if (can_mask(layout) || layout->filled == layout->count)
        write_at_once(s, layout, !can_mask(layout) || value_is(access->all_enabled, 1), pointer);
    else
        write_each(s, &access->pattern, pointer);
}

static ir_ref join_rows(const struct scattered *s, ir_ref replies[][MAX_CHANNELS], unsigned channel)
{
    ir_ref sources[EU_MAX_LANES] = {NULL};
    uint8_t lanes[EU_MAX_LANES] = {0};
    for (unsigned row = 0; row < s->row_count; row++)
        UNIT_FOR_EACH_BIT (lane, s->rows[row].lanes) {
            sources[lane] = replies[row][channel];
            lanes[lane] = (uint8_t)lane;
        }
    return ir_shuffle(sources, lanes, s->offsets->lanes);
}

/* Rows are written one after another, and may overlap. The later lane still wins only if all lanes of each
 * row come before those of the next. */
static bool keeps_order(const struct scattered *s)
{
    for (unsigned row = 1; row < s->row_count; row++)
        if (s->rows[row - 1].lanes > (s->rows[row].lanes & -s->rows[row].lanes))
            return false;
    return true;
}

LLVMBasicBlockRef scattered_affine(const struct scattered *whole, ir_ref *replies)
{
    /* Each part of an element is read as if by a message of its own. */
    struct unit_request request = *whole->r;
    struct scattered part = *whole, *s = &part;
    request.element_bytes = whole->part_bytes;
    part.r = &request;

    struct row_access accesses[MAX_LANE_ROWS] = {0};
    ir_ref fits = ir_int(1, !s->r->writes || keeps_order(s)), of_rows[MAX_LANE_ROWS][MAX_CHANNELS] = {{NULL}};
    bool may_speculate = scattered_is_affine(s);
    for (unsigned row = 0; row < s->row_count; row++) {
        fits = ir_and(plan(s, &s->rows[row], whole->r->element_bytes - s->part_bytes, &accesses[row]), fits);
        may_speculate &= value_is(accesses[row].all_enabled, 1);
    }
    LLVMBasicBlockRef rest = may_speculate && checks_assume(fits) ? NULL : ir_new_block();
    if (rest)
        ir_expect(fits, rest);
    for (unsigned i = 0; i < scattered_part_count(whole); i++) {
        for (unsigned row = 0; row < s->row_count; row++)
            move(s, &accesses[row], i * s->part_bytes, of_rows[row]);
        for (unsigned channel = 0; channel < s->channel_count && !s->r->writes; channel++)
            replies[i + channel] = join_rows(s, of_rows, channel);
    }
    return rest;
}
