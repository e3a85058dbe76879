/* Messages with an address for each lane. Lanes that lie close together take one load or store. */
#include "vgpu/jit/messages/message.h"
#include "vgpu/jit/values/affine.h"
#include "vgpu/jit/values/integer.h"

enum { MAX_CHANNELS = 8, MAX_NEAR_ELEMENTS = 128 };

struct scattered {
    const struct message *m;
    const struct unit_request *r;
    struct window window;
    unsigned lanes, channel_count, channels[MAX_CHANNELS];
    value_ref offsets;
    value_ref data[MAX_CHANNELS];
};

static unsigned array_bytes(const struct unit_request *r)
{
    return r->slots * r->slot_bytes;
}

static value_ref lane_offsets(const struct message *m, unsigned lanes)
{
    const struct unit_request *r = m->request;
    unsigned size = r->space == UNIT_SPACE_A64 ? 8 : 4;
    struct region region = message_region(m, r->has_header * EU_REG_BYTES, lanes, size);
    value_ref offsets = value_as_integer(cells_read(m->t->cells, &region));
    if (r->header_has_offset && size == 4)
        offsets = int_add(offsets, message_header(m, 2), 32);
    offsets = int_mul(value_wrap(offsets, 8 * size, false), value_constant(1 << r->address_shift), 64);
    return int_and(offsets, value_constant(-(wide_int)r->alignment), 64);
}

static unsigned offset_bits(const struct scattered *s)
{
    return range_bits(s->offsets->range) > 32 || s->r->space == UNIT_SPACE_A64 ? 64 : 32;
}

/* Where each lane's elements lie, counted in elements from the lowest address. */
struct pattern {
    unsigned at[EU_MAX_LANES];
    unsigned extent; /* a power of two */
    ir_ref first, applies;
};

static bool find_pattern(const struct scattered *s, struct pattern *pattern)
{
    value_ref offsets = s->offsets;
    unsigned size = s->r->element_bytes, reach = request_reach(s->r) / size, end = 0, bits = offset_bits(s);
    uint64_t distances[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < s->lanes; lane++) {
        distances[lane] = offsets->base        ? offsets->offsets[lane]
                          : offsets->lanes > 1 ? lane * reach * size
                                               : 0;
        if (distances[lane] % size)
            return false;
        pattern->at[lane] = (unsigned)(distances[lane] / size);
        end = MAX(end, pattern->at[lane] + reach);
    }
    for (pattern->extent = 1; pattern->extent < end && pattern->extent <= MAX_NEAR_ELEMENTS;)
        pattern->extent *= 2;
    if (pattern->extent > MIN(MAX_NEAR_ELEMENTS, 8 * s->lanes * s->channel_count))
        return false;

    pattern->applies = ir_int(1, 1);
    if (offsets->base) {
        pattern->first = ir_resize(value_ir(offsets->base, MIN(offsets->bits, bits), 1), bits, false);
    } else {
        ir_ref all = value_ir(offsets, bits, 1);
        pattern->first = ir_lane(all, 0);
        if (offsets->lanes > 1)
            pattern->applies = ir_not(ir_any(ir_compare(
                NE, all,
                ir_add(ir_splat(pattern->first, s->lanes), ir_int_vector(bits, distances, s->lanes)))));
    }
    /* A surface ends before its 32-bit offsets wrap around; a buffer object need not. */
    if (s->window.bias && bits == 32)
        pattern->applies = ir_and(pattern->applies,
                                  ir_test(LLVMIntULE, pattern->first, UINT32_MAX - pattern->extent * size));
    return true;
}

static void read_near(const struct scattered *s, const struct pattern *pattern, ir_ref place, ir_ref *replies)
{
    ir_ref sources[EU_MAX_LANES] = {NULL},
           all = ir_load(ir_int_type(8 * s->r->element_bytes, pattern->extent), place, 1);
    uint8_t lanes[EU_MAX_LANES] = {0};
    for (unsigned i = 0; i < s->channel_count; i++) {
        for (unsigned lane = 0; lane < s->lanes; lane++) {
            sources[lane] = all;
            lanes[lane] = (uint8_t)(pattern->at[lane] + s->channels[i]);
        }
        replies[i] = ir_pick(sources, lanes, s->offsets->lanes);
    }
}

/* The elements in the order of memory, or NULL if they leave gaps. Of two lanes, the later wins. */
static ir_ref join_data(const struct scattered *s, const struct pattern *pattern)
{
    ir_ref data[MAX_CHANNELS], sources[MAX_NEAR_ELEMENTS] = {NULL};
    uint8_t lanes[MAX_NEAR_ELEMENTS] = {0};
    for (unsigned i = 0; i < s->channel_count; i++)
        data[i] = value_ir(s->data[i], 8 * s->r->element_bytes, s->lanes);
    for (unsigned lane = 0; lane < s->lanes; lane++)
        for (unsigned i = 0; i < s->channel_count; i++) {
            sources[pattern->at[lane] + s->channels[i]] = data[i];
            lanes[pattern->at[lane] + s->channels[i]] = (uint8_t)lane;
        }
    for (unsigned i = 0; i < pattern->extent; i++)
        if (!sources[i])
            return NULL;
    return ir_pick(sources, lanes, pattern->extent);
}

/* Emits the case of lanes that are near each other. `rest` is for the others; NULL if a retry covers them. */
static bool lower_near(const struct scattered *s, ir_ref *replies, LLVMBasicBlockRef *rest)
{
    struct pattern pattern;
    if (s->r->operation == UNIT_OP_ATOMIC || !find_pattern(s, &pattern))
        return false;
    ir_ref data = s->r->writes ? join_data(s, &pattern) : NULL;
    if (s->r->writes && !data)
        return false;

    ir_ref distance = window_distance(&s->window, pattern.first);
    ir_ref fits =
        ir_and(window_holds(&s->window, distance, pattern.extent * s->r->element_bytes), pattern.applies);
    value_ref enabled = int_compare(LLVMIntEQ, int_and(s->m->mask, value_constant(low_bits(s->lanes)), 32),
                                    value_constant(low_bits(s->lanes)));
    if (data)
        fits = ir_and(fits, value_ir(enabled, 1, 1));
    bool is_known = s->offsets->base || s->offsets->lanes == 1;
    *rest = ir.retry && is_known && value_is(enabled, 1) ? NULL : ir_new_block();
    if (is_known) {
        ir_expect(fits, *rest ? *rest : ir.retry);
    } else {
        LLVMBasicBlockRef near = ir_new_block();
        ir_branch(fits, near, *rest);
        ir_enter(near);
    }
    if (data)
        ir_store(data, ir_offset(s->window.memory, distance), 1);
    else
        read_near(s, &pattern, ir_offset(s->window.memory, distance), replies);
    return true;
}

static unsigned reply_count(const struct scattered *s)
{
    return s->r->operation == UNIT_OP_GATHER ? s->channel_count : s->r->returns_value;
}

static void lower_apart(const struct scattered *s, ir_ref *replies)
{
    const struct message *m = s->m;
    const struct unit_request *r = s->r;
    ir_store(value_ir(s->offsets, offset_bits(s), s->lanes), ir_at(m->t->message, LANES_OFFSETS), 4);
    for (unsigned i = 0; r->writes && i < s->channel_count; i++)
        ir_store(value_ir(s->data[i], 8 * r->slot_bytes, s->lanes),
                 ir_at(m->t->message, LANES_DATA + i * array_bytes(r)), 4);
    LLVMBasicBlockRef outside = ir_new_block();
    ir_expect(call_for_lanes(m, &s->window, offset_bits(s)), outside);
    LLVMBasicBlockRef done = ir_here();
    ir_enter(outside);
    message_call_units(m);
    ir_jump(done);
    ir_enter(done);
    for (unsigned i = 0; i < reply_count(s); i++)
        replies[i] = ir_resize(
            ir_load(ir_int_type(8 * r->slot_bytes, s->lanes), message_reply(m, i * array_bytes(r)), 4),
            8 * r->element_bytes, false);
}

/* Lanes with one address get one value, but only those that are enabled get it from the general path. */
static ir_ref first_enabled(const struct scattered *s, ir_ref elements)
{
    ir_ref lane =
        ir_with(LLVMAnd, ir_intrinsic("cttz", value_ir(s->m->mask, 32, 1), ir_int(1, 0)), s->lanes - 1);
    return LLVMBuildExtractElement(ir.builder, elements, lane, "");
}

static void lower_both(const struct scattered *s, LLVMBasicBlockRef rest, ir_ref *replies)
{
    LLVMBasicBlockRef near = ir_here(), both = ir_new_block();
    ir_ref apart[MAX_CHANNELS] = {NULL};
    ir_jump(both);
    ir_enter(rest);
    lower_apart(s, apart);
    for (unsigned i = 0; i < reply_count(s); i++)
        apart[i] = ir_lanes(replies[i]) < s->lanes ? first_enabled(s, apart[i]) : apart[i];
    rest = ir_here();
    ir_jump(both);
    ir_enter(both);
    for (unsigned i = 0; i < reply_count(s); i++) {
        ir_ref phi = ir_phi(LLVMTypeOf(replies[i]));
        ir_phi_add(phi, replies[i], near);
        ir_phi_add(phi, apart[i], rest);
        replies[i] = phi;
    }
}

static bool is_ordinary(const struct message *m)
{
    const struct unit_request *r = m->request;
    value_ref all = value_constant(low_bits(r->slots));
    if (r->has_header && !r->header_has_offset &&
        !value_is(int_and(message_header(m, 7), all, 32), all->range.low))
        return false;
    return r->operation == UNIT_OP_ATOMIC ? atomic_is_known(r) : r->channels != 0;
}

bool lower_scattered(const struct message *m)
{
    const struct unit_request *r = m->request;
    struct scattered s = {m, r, .lanes = message_lanes(m)};
    if (!is_ordinary(m) || !message_window(m, &s.window))
        return false;
    message_note_payload(m);
    s.offsets = lane_offsets(m, s.lanes);
    for (unsigned channel = 0; r->channels >> channel; channel++) {
        if (!(r->channels >> channel & 1))
            continue;
        if (r->writes) {
            struct region data = message_region(
                m, r->data_reg * EU_REG_BYTES + s.channel_count * array_bytes(r), s.lanes, r->slot_bytes);
            data.size = r->element_bytes;
            s.data[s.channel_count] = cells_read(m->t->cells, &data);
        }
        s.channels[s.channel_count++] = channel;
    }

    ir_ref replies[MAX_CHANNELS] = {NULL};
    LLVMBasicBlockRef rest;
    if (!lower_near(&s, replies, &rest))
        lower_apart(&s, replies);
    else if (rest)
        lower_both(&s, rest, replies);
    struct enable enable = {m->predicate, !m->t->inst->no_mask, m->t->inst->predicate != EU_PREDICATE_NONE};
    if (enable.predicate->lanes > s.lanes)
        enable.predicate = truth_from(ir_slice(enable.predicate->ref, 0, s.lanes));
    for (unsigned i = 0; i < reply_count(&s); i++) {
        struct region region = reply_region(m, i * array_bytes(r), s.lanes, r->slot_bytes);
        registers_write(m->t, &region, value_from_bits(replies[i], false), enable);
    }
    return true;
}
