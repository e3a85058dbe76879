/* Lanes whose addresses are known only when the code runs. All lanes must be inside, the disabled ones too.
 */
#include "compiler/jit/messages/scattered.h"

/* The lanes that one permutation serves, from as many elements of memory. */
static unsigned part_lanes(const struct scattered *s)
{
    return s->r->element_bytes == 4 ? 8 : 16 / s->r->element_bytes;
}

bool scattered_can_permute(const struct scattered *s)
{
    return ir.has_avx2 && s->r->channels == 1 && s->r->element_bytes <= 4 && s->lanes >= part_lanes(s);
}

/* Combines halves until one register is left, which is much cheaper to test than many. */
static ir_ref fold(ir_ref lanes, const char *intrinsic)
{
    while (ir_lanes(lanes) * ir_bits(lanes) > 256) {
        unsigned half = ir_lanes(lanes) / 2;
        ir_ref low = ir_slice(lanes, 0, half), high = ir_slice(lanes, half, half);
        lanes = intrinsic ? ir_call_intrinsic(intrinsic, IR_LIST(low, high)) : ir_or(low, high);
    }
    return lanes;
}

static ir_ref permute(const struct scattered *s, ir_ref place, ir_ref distances)
{
    unsigned bits = 8 * s->r->element_bytes;
    ir_ref indexes = ir_resize(distances, bits, false);
    if (bits == 32)
        return ir_intrinsic("x86.avx2.permd", ir_load(ir_int_type(32, 8), place, 1),
                            ir_with(LLVMLShr, indexes, 2));
    if (bits == 16)
        indexes = ir_bitcast(ir_with(LLVMAdd, ir_with(LLVMMul, indexes, 0x101), 0x100), ir_int_type(8, 16));
    return ir_bitcast(ir_intrinsic("x86.ssse3.pshuf.b.128", ir_load(ir_int_type(8, 16), place, 1), indexes),
                      ir_int_type(bits, part_lanes(s)));
}

/* So lie the lanes at a frame's clamped edge, and those that enlarge a picture. */
LLVMBasicBlockRef scattered_permute(const struct scattered *s, ir_ref *replies)
{
    unsigned lanes = part_lanes(s), size = s->r->element_bytes;
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, s->lanes), strays = NULL, fits = ir_int(1, 1);
    ir_ref starts[EU_MAX_LANES] = {NULL}, distances[EU_MAX_LANES] = {NULL};
    for (unsigned first = 0; first < s->lanes; first += lanes) {
        ir_ref start = ir_lane(offsets, first);
        distances[first] = ir_sub(ir_slice(offsets, first, lanes), ir_splat(start, lanes));
        strays = strays ? ir_or(strays, distances[first]) : distances[first];
        starts[first] = window_distance(&s->window, start);
        fits = ir_and(fits, window_holds_run(&s->window, start, lanes * size));
    }
    strays = ir_with(LLVMAnd, fold(strays, NULL), ~(wide_int)((lanes - 1) * size));
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(ir_test(LLVMIntEQ, ir_intrinsic("vector.reduce.or", strays), 0), rest);
    ir_expect(fits, rest);

    ir_ref sources[EU_MAX_LANES] = {NULL};
    uint8_t from[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < s->lanes; lane++) {
        from[lane] = (uint8_t)(lane % lanes);
        sources[lane] = from[lane] ? sources[lane - 1]
                                   : permute(s, ir_offset(s->window.memory, starts[lane]), distances[lane]);
    }
    replies[0] = ir_pick(sources, from, s->lanes);
    return rest;
}

bool scattered_can_look_up(const struct scattered *s)
{
    value_ref offsets = s->offsets;
    return ir.permutes_bytes && !s->r->writes && s->r->element_bytes == 1 && s->r->channels == 1 &&
           s->offset_bits == 32 &&
           (offsets->index || offsets->range.high - offsets->range.low < MAX_TABLE_INDEXES);
}

/* The table fills up to four registers, of which one permutation takes two. */
LLVMBasicBlockRef scattered_look_up(const struct scattered *s, ir_ref *replies)
{
    enum { REGISTER_BYTES = 64 };
    value_ref index = s->offsets->index ? s->offsets->index : s->offsets;
    ir_ref origin = s->offsets->index ? value_ir(s->offsets->origin, 32, 1) : ir_i32(0);
    ir_ref first = ir_with(LLVMAdd, origin, index->range.low);
    unsigned registers = (unsigned)(index->range.high - index->range.low) / REGISTER_BYTES + 1;
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(window_holds_run(&s->window, first, registers * REGISTER_BYTES), rest);

    ir_ref table[4], place = ir_offset(s->window.memory, window_distance(&s->window, first));
    for (unsigned i = 0; i < ARRAY_SIZE(table); i++)
        table[i] = ir_load(ir_int_type(8, REGISTER_BYTES),
                           ir_at(place, (uint64_t)(i % registers) * REGISTER_BYTES), 1);
    ir_ref indexes = ir_with(LLVMSub, value_ir(index, 8, s->lanes), index->range.low), halves[2];
    for (size_t half = 0; half < ARRAY_SIZE(halves); half++)
        halves[half] = ir_slice(ir_intrinsic("x86.avx512.vpermi2var.qi.512", table[2 * half],
                                             ir_pad(indexes, REGISTER_BYTES), table[2 * half + 1]),
                                0, s->lanes);
    replies[0] = registers > 2 ? ir_select(ir_test(LLVMIntSLT, indexes, 0), halves[1], halves[0]) : halves[0];
    return rest;
}

bool scattered_can_gather(const struct scattered *s)
{
    return ir.has_mask_registers && !s->r->writes && s->r->element_bytes <= 4 && !s->window.bias &&
           s->offset_bits == 32 && s->lanes >= 8;
}

/* It reads whole dwords at signed offsets. Disabled lanes may lie anywhere. */
LLVMBasicBlockRef scattered_gather(const struct scattered *s, ir_ref *replies)
{
    unsigned size = s->r->element_bytes;
    ir_ref offsets = value_ir(s->offsets, 32, s->lanes),
           enabled = ir_unpack_bits(value_ir(s->m->mask, 32, 1), s->lanes);
    ir_ref limit = ir_intrinsic("umin", window_limit(&s->window, 32, scattered_reach(s->r) - size + 4),
                                ir_i32(INT32_MAX));
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(ir_not(ir_any(ir_and(ir_compare(UGE, offsets, ir_splat(limit, s->lanes)), enabled))), rest);
    for (unsigned i = 0; i < s->channel_count; i++) {
        ir_ref places =
            LLVMBuildGEP2(ir.builder, LLVMInt8Type(),
                          ir_at(s->window.memory, (uint64_t)s->channels[i] * size), &offsets, 1, "");
        replies[i] = ir_resize(ir_gather(32, places, enabled, 1), 8 * size, false);
    }
    return rest;
}

static void write_lanes(const struct scattered *s, ir_ref distances, ir_ref *replies)
{
    unsigned size = s->r->element_bytes;
    ir_ref old[EU_MAX_LANES] = {NULL}, data[MAX_CHANNELS] = {ir_int(8 * size, 0)};
    for (unsigned i = 0; i < s->channel_count; i++)
        data[i] = value_ir(s->data[i], 8 * size, 1);
    ir_spill(distances);
    for (unsigned lane = 0; lane < s->lanes; lane++) {
        ir_ref place = ir_offset(s->window.memory, ir_spilled_lane(distances, lane));
        if (s->r->operation == UNIT_OP_ATOMIC)
            old[lane] = atomic_update(s->r, place, ir_lane(data[0], lane), false);
        for (unsigned i = 0; s->r->operation == UNIT_OP_SCATTER && i < s->channel_count; i++)
            ir_store(ir_lane(data[i], lane), ir_at(place, (uint64_t)s->channels[i] * size), 1);
    }
    if (s->r->returns_value)
        replies[0] = ir_vector(old, s->lanes);
}

LLVMBasicBlockRef scattered_unrolled(const struct scattered *s, ir_ref *replies)
{
    unsigned reach = scattered_reach(s->r);
    ir_ref distances = value_ir(s->offsets, s->offset_bits, s->lanes);
    if (s->window.bias)
        distances = window_distance(&s->window, distances);
    LLVMBasicBlockRef rest = ir_new_block(), inside = ir_new_block();
    /* An index into a small table is often bounded by its type, and then one comparison does. */
    if (!s->window.bias && s->offsets->range.high <= UINT16_MAX) {
        LLVMBasicBlockRef unsure = ir_new_block();
        ir_expect(window_holds(&s->window, ir_i64(s->offsets->range.high), reach), unsure);
        ir_jump(inside);
        ir_enter(unsure);
    }
    ir_ref furthest = ir_bits(distances) == 32 ? fold(distances, "llvm.umax") : distances;
    ir_expect(ir_not(ir_any(ir_not(window_holds(&s->window, furthest, reach)))), rest);
    ir_jump(inside);
    ir_enter(inside);
    if (s->r->writes)
        write_lanes(s, distances, replies);
    for (unsigned i = 0; !s->r->writes && i < s->channel_count; i++)
        replies[i] = ir_gather_from(8 * s->r->element_bytes,
                                    ir_at(s->window.memory, (uint64_t)s->channels[i] * s->r->element_bytes),
                                    distances);
    return rest;
}
