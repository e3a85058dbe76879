/* Lanes at fixed distances need one test of their bounds, and if they lie close together one load or store.
 */
#include "vgpu/jit/messages/scattered.h"
#include "vgpu/jit/values/integer.h"
#include "vgpu/units/access.h"

enum { MAX_NEAR_ELEMENTS = 128 };

/* Where the lanes' elements lie, in bytes from the lowest. */
struct pattern {
    uint32_t lanes; /* those that may be enabled */
    uint32_t at[EU_MAX_LANES], extent;
    ir_ref first, applies;
};

/* Without a known form, the lanes are tested for lying side by side. */
static void find_pattern(const struct scattered *s, struct pattern *pattern)
{
    value_ref offsets = s->offsets, mask = s->m->mask;
    unsigned reach = scattered_reach(s->r), bits = s->offset_bits;
    bool is_known = scattered_is_regular(s);
    uint64_t distances[EU_MAX_LANES] = {0}, lowest = UINT64_MAX;
    *pattern = (struct pattern){(uint32_t)low_bits(s->lanes), .applies = ir_int(1, 1)};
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
        pattern->first = ir_resize(
            ir_with(LLVMAdd, value_ir(offsets->base, MIN(offsets->bits, bits), 1), lowest), bits, false);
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
    while (bytes < pattern->extent && bytes <= MAX_NEAR_ELEMENTS * granule)
        bytes *= 2;
    return bytes <= granule * MIN(MAX_NEAR_ELEMENTS, 8 * s->lanes * s->channel_count) &&
                   bytes <= 16 * s->lanes
               ? bytes
               : 0;
}

static void read_near(const struct scattered *s, const struct pattern *pattern, ir_ref place, ir_ref *replies)
{
    unsigned size = s->r->element_bytes, bytes = covering_bytes(s, pattern), lanes = s->offsets->lanes;
    unsigned granule = bytes ? granule_of(s, pattern) : size, parts = size / granule;
    ir_ref sources[IR_MAX_LANES] = {NULL},
           all = bytes ? ir_load(ir_int_type(8 * granule, bytes / granule), place, 1) : NULL;
    uint8_t from[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < s->channel_count; i++) {
        for (unsigned part = 0; part < lanes * parts; part++) {
            unsigned at = pattern->at[part / parts] + s->channels[i] * size + part % parts * granule;
            sources[part] = all ? all : ir_load(LLVMIntType(8 * size), ir_at(place, at), 1);
            from[part] = (uint8_t)(at / granule);
        }
        replies[i] = all ? ir_bitcast(ir_pick(sources, from, lanes * parts), ir_int_type(8 * size, lanes))
                         : ir_vector(sources, lanes);
    }
}

/* One store if the elements leave no gaps. Of two lanes with one address, the later wins. */
static void write_near(const struct scattered *s, const struct pattern *pattern, ir_ref place)
{
    unsigned size = s->r->element_bytes, count = pattern->extent / size, filled = 0;
    ir_ref data[MAX_CHANNELS], sources[MAX_NEAR_ELEMENTS] = {NULL};
    uint8_t lanes[MAX_NEAR_ELEMENTS] = {0};
    for (unsigned i = 0; i < s->channel_count; i++)
        data[i] = value_ir(s->data[i], 8 * size, s->lanes);
    UNIT_FOR_EACH_BIT (lane,
                       covering_bytes(s, pattern) && granule_of(s, pattern) == size ? pattern->lanes : 0)
        for (unsigned i = 0; i < s->channel_count; i++) {
            unsigned element = pattern->at[lane] / size + s->channels[i];
            filled += !sources[element];
            sources[element] = data[i];
            lanes[element] = (uint8_t)lane;
        }
    if (filled == count) {
        ir_store(ir_pick(sources, lanes, count), place, 1);
        return;
    }
    UNIT_FOR_EACH_BIT (lane, pattern->lanes)
        for (unsigned i = 0; i < s->channel_count; i++)
            ir_store(ir_lane(data[i], lane), ir_at(place, pattern->at[lane] + s->channels[i] * size), 1);
}

LLVMBasicBlockRef scattered_near(const struct scattered *s, ir_ref *replies)
{
    struct pattern pattern;
    find_pattern(s, &pattern);
    unsigned bytes = MAX(pattern.extent, s->r->writes ? 0 : covering_bytes(s, &pattern));
    ir_ref distance = window_distance(&s->window, pattern.first);
    ir_ref fits = ir_and(window_holds_run(&s->window, pattern.first, bytes), pattern.applies);
    value_ref enabled = int_compare(LLVMIntEQ, int_and(s->m->mask, value_constant(pattern.lanes), 32),
                                    value_constant(pattern.lanes));
    if (s->r->writes)
        fits = ir_and(fits, value_ir(enabled, 1, 1));

    bool is_known = scattered_is_regular(s);
    LLVMBasicBlockRef rest = ir.retry && is_known && value_is(enabled, 1) ? NULL : ir_new_block();
    ir_expect(fits, rest ? rest : ir.retry);
    /* The threads that follow go on along the same rows, of which a group has more than a CPU foresees. */
    if (s->r->space != UNIT_SPACE_LOCAL && pattern.extent >= CACHE_LINE_BYTES)
        ir_prefetch(ir_at(ir_offset(s->window.memory, distance), (uint64_t)8 * CACHE_LINE_BYTES));
    if (s->r->writes)
        write_near(s, &pattern, ir_offset(s->window.memory, distance));
    else
        read_near(s, &pattern, ir_offset(s->window.memory, distance), replies);
    return rest;
}
