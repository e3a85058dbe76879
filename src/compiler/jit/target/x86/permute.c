/* Scattered reads whose lanes all fall into a few registers' worth of memory. That memory is loaded whole,
 * and one of x86's variable permutations (vpermd, pshufb or vpermi2b) hands each lane its element. */
#include "compiler/jit/target/x86/x86.h"

/* The lanes that one permutation serves, from as many elements of memory. */
static unsigned part_lanes(const struct scattered *s)
{
    return s->r->element_bytes == 4 ? 8 : 16 / s->r->element_bytes;
}

bool x86_can_permute(const struct scattered *s)
{
    return s->r->channels == 1 && s->r->element_bytes <= 4 && s->lanes >= part_lanes(s);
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
LLVMBasicBlockRef x86_permute(const struct scattered *s, ir_ref *replies)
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
    strays = ir_with(LLVMAnd, scattered_fold_halves(strays, NULL), ~(wide_int)((lanes - 1) * size));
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

bool x86_can_look_up(const struct scattered *s)
{
    value_ref offsets = s->offsets;
    return !s->r->writes && s->r->element_bytes == 1 && s->r->channels == 1 && s->offset_bits == 32 &&
           (offsets->index || offsets->range.high - offsets->range.low < MAX_TABLE_INDEXES);
}

/* The table fills up to four registers, of which one permutation takes two. */
LLVMBasicBlockRef x86_look_up(const struct scattered *s, ir_ref *replies)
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
