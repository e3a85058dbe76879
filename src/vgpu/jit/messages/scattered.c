/* Messages with an address for each lane. Lanes that lie close together take one load or store. */
#include "vgpu/jit/messages/message.h"
#include "vgpu/jit/values/affine.h"
#include "vgpu/jit/values/integer.h"
#include "vgpu/units/access.h"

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
    return message_address(m, value_wrap(offsets, 8 * size, false));
}

static unsigned offset_bits(const struct scattered *s)
{
    return range_bits(s->offsets->range) > 32 || s->r->space == UNIT_SPACE_A64 ? 64 : 32;
}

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
    unsigned reach = request_reach(s->r), bits = offset_bits(s);
    bool is_known = offsets->base || offsets->lanes == 1;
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

/* The elements of one load that covers all lanes, a power of two; 0 if single loads are better. */
static unsigned covering_elements(const struct scattered *s, const struct pattern *pattern)
{
    unsigned size = s->r->element_bytes, count = 1;
    UNIT_FOR_EACH_BIT (lane, pattern->lanes)
        if (pattern->at[lane] % size)
            return 0;
    while (count * size < pattern->extent && count <= MAX_NEAR_ELEMENTS)
        count *= 2;
    return count <= MIN(MAX_NEAR_ELEMENTS, 8 * s->lanes * s->channel_count) && count * size <= 16 * s->lanes
               ? count
               : 0;
}

static void read_near(const struct scattered *s, const struct pattern *pattern, ir_ref place, ir_ref *replies)
{
    unsigned size = s->r->element_bytes, count = covering_elements(s, pattern);
    ir_ref sources[EU_MAX_LANES] = {NULL},
           all = count ? ir_load(ir_int_type(8 * size, count), place, 1) : NULL;
    uint8_t lanes[EU_MAX_LANES] = {0};
    for (unsigned i = 0; i < s->channel_count; i++) {
        for (unsigned lane = 0; lane < s->lanes; lane++) {
            unsigned at = pattern->at[lane] + s->channels[i] * size;
            sources[lane] = all ? all : ir_load(LLVMIntType(8 * size), ir_at(place, at), 1);
            lanes[lane] = all ? (uint8_t)(at / size) : 0;
        }
        replies[i] = all ? ir_pick(sources, lanes, s->offsets->lanes) : ir_vector(sources, s->offsets->lanes);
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
    UNIT_FOR_EACH_BIT (lane, covering_elements(s, pattern) ? pattern->lanes : 0)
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

/* Emits the case of lanes at fixed distances, and returns the block for the rest; NULL if a retry covers it.
 */
static LLVMBasicBlockRef lower_near(const struct scattered *s, ir_ref *replies)
{
    struct pattern pattern;
    find_pattern(s, &pattern);
    unsigned bytes =
        MAX(pattern.extent, s->r->writes ? 0 : covering_elements(s, &pattern) * s->r->element_bytes);
    ir_ref distance = window_distance(&s->window, pattern.first);
    ir_ref fits = ir_and(window_holds(&s->window, distance, bytes), pattern.applies);
    /* A surface ends before its 32-bit offsets wrap around; a buffer object need not. */
    if (s->window.bias && offset_bits(s) == 32)
        fits = ir_and(fits, ir_test(LLVMIntULE, pattern.first, UINT32_MAX - bytes));
    value_ref enabled = int_compare(LLVMIntEQ, int_and(s->m->mask, value_constant(pattern.lanes), 32),
                                    value_constant(pattern.lanes));
    if (s->r->writes)
        fits = ir_and(fits, value_ir(enabled, 1, 1));

    bool is_known = s->offsets->base || s->offsets->lanes == 1;
    LLVMBasicBlockRef rest = ir.retry && is_known && value_is(enabled, 1) ? NULL : ir_new_block();
    ir_expect(fits, rest ? rest : ir.retry);
    if (s->r->writes)
        write_near(s, &pattern, ir_offset(s->window.memory, distance));
    else
        read_near(s, &pattern, ir_offset(s->window.memory, distance), replies);
    return rest;
}

/* Whether what was read from memory, or a float, goes into the offsets. They are then unlikely to be regular.
 */
static bool depends_on_data(ir_ref value, unsigned *budget)
{
    if (!LLVMIsAInstruction(value) || !*budget || LLVMIsALoadInst(value))
        return LLVMIsALoadInst(value) && LLVMGetAlignment(value) == 1;
    --*budget;
    if (LLVMIsAFPToSIInst(value) || LLVMIsAFPToUIInst(value))
        return ir_lanes(value) > 1;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        ir_ref operand = LLVMGetOperand(value, i);
        if ((ir_lanes(operand) > 1 || LLVMIsAInsertElementInst(value)) && !ir_is_splat(operand) &&
            depends_on_data(operand, budget))
            return true;
    }
    return false;
}

/* A gather in line, if all lanes are inside, the disabled ones too. Returns the block for the rest. */
static LLVMBasicBlockRef lower_gather(const struct scattered *s, ir_ref *replies)
{
    ir_ref distances = value_ir(s->offsets, offset_bits(s), s->lanes);
    if (s->window.bias)
        distances = window_distance(&s->window, distances);
    /* An index into a small table is often bounded by its type, and then one comparison does. */
    bool is_bounded = !s->window.bias && s->offsets->range.low >= 0 && s->offsets->range.high <= UINT16_MAX;
    LLVMBasicBlockRef rest = ir_new_block(), inside = ir_new_block();
    if (is_bounded) {
        LLVMBasicBlockRef unsure = ir_new_block();
        ir_expect(window_holds(&s->window, ir_i64(s->offsets->range.high), request_reach(s->r)), unsure);
        ir_jump(inside);
        ir_enter(unsure);
    }
    ir_expect(ir_not(ir_any(ir_not(window_holds(&s->window, distances, request_reach(s->r))))), rest);
    ir_jump(inside);
    ir_enter(inside);
    for (unsigned i = 0; i < s->channel_count; i++)
        replies[i] = ir_gather_from(8 * s->r->element_bytes,
                                    ir_at(s->window.memory, (uint64_t)s->channels[i] * s->r->element_bytes),
                                    distances);
    return rest;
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
    bool is_irregular =
        s.offsets->lanes > 1 && !s.offsets->base && depends_on_data(s.offsets->ref, &(unsigned){64});
    if (r->operation == UNIT_OP_ATOMIC || (is_irregular && r->writes)) {
        lower_apart(&s, replies);
    } else {
        LLVMBasicBlockRef rest = (is_irregular ? lower_gather : lower_near)(&s, replies);
        if (rest)
            lower_both(&s, rest, replies);
    }
    struct enable enable = message_enable(m);
    for (unsigned i = 0; i < reply_count(&s); i++) {
        struct region region = reply_region(m, i * array_bytes(r), s.lanes, r->slot_bytes);
        registers_write(m->t, &region, value_from_bits(replies[i], false), enable);
    }
    return true;
}
