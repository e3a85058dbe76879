/* Two fast paths for gathers whose lanes all fall into a few vectors' worth of memory. That memory is loaded
 * whole, and a permutation with variable indexes (vpermd, pshufb or vpermi2b) gives each lane its element.
 * This is much faster than a load for each lane. LLVM's shufflevector needs constant indexes, so these use
 * x86's intrinsics. */
#include "compiler/jit/target/x86/x86.h"

/* How many lanes one permutation serves: the 8 dwords of vpermd, or the 16 bytes of pshufb. They must lie
 * within the same number of elements in memory. */
static unsigned part_lanes(const struct scattered *s)
{
    return s->r->element_bytes == 4 ? 8 : 16 / s->r->element_bytes;
}

bool x86_can_permute(const struct scattered *s)
{
    return s->r->channels == 1 && s->r->element_bytes <= 4 && s->lanes >= part_lanes(s);
}

/* `distances` are in bytes from `pointer`. */
static ir_ref permute(const struct scattered *s, ir_ref pointer, ir_ref distances)
{
    unsigned bits = 8 * s->r->element_bytes;
    ir_ref indexes = ir_resize(distances, bits, false);
    if (bits == 32)
        return ir_intrinsic("x86.avx2.permd", ir_load(ir_int_type(32, 8), pointer, 1),
                            ir_binary_imm(LLVMLShr, indexes, 2));
    /* pshufb indexes bytes, so a word at distance d needs the pair (d, d + 1). */
    if (bits == 16)
        indexes = ir_bitcast(ir_binary_imm(LLVMAdd, ir_binary_imm(LLVMMul, indexes, 0x101), 0x100),
                             ir_int_type(8, 16));
    return ir_bitcast(ir_intrinsic("x86.ssse3.pshuf.b.128", ir_load(ir_int_type(8, 16), pointer, 1), indexes),
                      ir_int_type(bits, part_lanes(s)));
}

/* Tests that in each part, all lanes are aligned elements within one vector from the first lane on. That is
 * the case where coordinates are clamped at a frame's edge, and where a picture is enlarged. */
LLVMBasicBlockRef x86_permute(const struct scattered *s, ir_ref *replies)
{
    unsigned lanes = part_lanes(s), size = s->r->element_bytes;
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, s->lanes), outliers = NULL, fits = ir_int(1, 1);
    ir_ref starts[EU_MAX_LANES] = {NULL}, distances[EU_MAX_LANES] = {NULL};
    for (unsigned first = 0; first < s->lanes; first += lanes) {
        ir_ref start = ir_lane(offsets, first);
        distances[first] = ir_sub(ir_slice(offsets, first, lanes), ir_splat(start, lanes));
        outliers = outliers ? ir_or(outliers, distances[first]) : distances[first];
        starts[first] = bounds_offset(&s->bounds, start);
        fits = ir_and(fits, bounds_contain_range(&s->bounds, start, lanes * size));
    }
    outliers = ir_binary_imm(LLVMAnd, scattered_fold_halves(outliers, NULL), ~(wide_int)((lanes - 1) * size));
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntEQ, ir_intrinsic("vector.reduce.or", outliers), 0), rest);
    ir_expect(fits, rest);

    ir_ref sources[EU_MAX_LANES] = {NULL};
    uint8_t from[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < s->lanes; lane++) {
        from[lane] = (uint8_t)(lane % lanes);
        sources[lane] = from[lane] ? sources[lane - 1]
                                   : permute(s, ir_offset(s->bounds.memory, starts[lane]), distances[lane]);
    }
    replies[0] = ir_shuffle(sources, from, s->lanes);
    return rest;
}

bool x86_can_look_up(const struct scattered *s)
{
    value_ref offsets = s->offsets;
    return !s->r->writes && s->r->element_bytes == 1 && s->r->channels == 1 && s->offset_bits == 32 &&
           (offsets->index || offsets->range.high - offsets->range.low < MAX_TABLE_INDEXES);
}

/* A lookup in a table of up to 256 bytes, which fills up to four 512-bit registers. vpermi2b selects from two
 * of them by the low seven bits of an index, and the eighth bit chooses between the two results. */
LLVMBasicBlockRef x86_look_up(const struct scattered *s, ir_ref *replies)
{
    enum { REGISTER_BYTES = 64 };
    value_ref index = s->offsets->index ? s->offsets->index : s->offsets;
    ir_ref origin = s->offsets->index ? value_ir(s->offsets->origin, 32, 1) : ir_i32(0);
    ir_ref first = ir_binary_imm(LLVMAdd, origin, index->range.low);
    unsigned registers = (unsigned)(index->range.high - index->range.low) / REGISTER_BYTES + 1;
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(bounds_contain_range(&s->bounds, first, registers * REGISTER_BYTES), rest);

    ir_ref table[4], pointer = ir_offset(s->bounds.memory, bounds_offset(&s->bounds, first));
    for (unsigned i = 0; i < ARRAY_SIZE(table); i++)
        table[i] = ir_load(ir_int_type(8, REGISTER_BYTES),
                           ir_at(pointer, (uint64_t)(i % registers) * REGISTER_BYTES), 1);
    ir_ref indexes = ir_binary_imm(LLVMSub, value_ir(index, 8, s->lanes), index->range.low), halves[2];
    for (size_t half = 0; half < ARRAY_SIZE(halves); half++)
        halves[half] = ir_slice(ir_intrinsic("x86.avx512.vpermi2var.qi.512", table[2 * half],
                                             ir_pad(indexes, REGISTER_BYTES), table[2 * half + 1]),
                                0, s->lanes);
    replies[0] =
        registers > 2 ? ir_select(ir_compare_imm(LLVMIntSLT, indexes, 0), halves[1], halves[0]) : halves[0];
    return rest;
}
