/* Two fast paths for gathers whose lanes all fall into a few vectors' worth of memory. That memory is loaded
 * whole, and a permutation with variable indexes (vpermd, pshufb or their successors) gives each lane its
 * element. This is much faster than a load for each lane. LLVM's shufflevector needs constant indexes, so
 * these use x86's intrinsics. */
#include "compiler/jit/target/x86/x86.h"

/* One permutation: it serves so many lanes, which must lie at multiples of `step` bytes from the first,
 * within the `bytes` that it loads. */
struct permutation {
    unsigned lanes, step, bytes;
    ir_ref (*emit)(const struct scattered *s, ir_ref pointer, ir_ref distances);
};

static ir_ref permute_8_dwords(const struct scattered *s, ir_ref pointer, ir_ref distances)
{
    return ir_intrinsic("x86.avx2.permd", ir_load(ir_int_type(32, 8), pointer, 1),
                        ir_binary_imm(LLVMLShr, ir_resize(distances, 32, false), 2));
}

static ir_ref permute_32_dwords(const struct scattered *s, ir_ref pointer, ir_ref distances)
{
    ir_ref low = ir_load(ir_int_type(32, 16), pointer, 1), indexes = ir_resize(distances, 32, false);
    ir_ref high = ir_load(ir_int_type(32, 16), ir_at(pointer, 64), 1);
    return ir_intrinsic("x86.avx512.vpermi2var.d.512", low, ir_binary_imm(LLVMLShr, indexes, 2), high);
}

/* Byte permutations index bytes, so an element of `size` bytes at distance d needs d, d + 1 and so on. */
static ir_ref byte_indexes(ir_ref distances, unsigned size)
{
    wide_int ones = 0x01010101 & low_bits(8 * size), steps = 0x03020100 & low_bits(8 * size);
    ir_ref indexes = ir_binary_imm(LLVMAdd, ir_binary_imm(LLVMMul, distances, ones), steps);
    return ir_bitcast(indexes, ir_int_type(8, ir_lanes(indexes) * ir_bits(indexes) / 8));
}

static ir_ref permute_16_bytes(const struct scattered *s, ir_ref pointer, ir_ref distances)
{
    unsigned size = s->r->element_bytes;
    ir_ref indexes = byte_indexes(ir_resize(distances, 8 * size, false), size);
    return ir_bitcast(ir_intrinsic("x86.ssse3.pshuf.b.128", ir_load(ir_int_type(8, 16), pointer, 1), indexes),
                      ir_int_type(8 * size, 16 / size));
}

/* The lanes stay dwords, which is how the kernel will probably use them. */
static ir_ref permute_64_bytes(const struct scattered *s, ir_ref pointer, ir_ref distances)
{
    unsigned size = s->r->element_bytes;
    ir_ref bytes = ir_intrinsic("x86.avx512.permvar.qi.512", ir_load(ir_int_type(8, 64), pointer, 1),
                                byte_indexes(ir_resize(distances, 32, false), size));
    return ir_resize(ir_bitcast(bytes, ir_int_type(32, 16)), 8 * size, false);
}

static struct permutation choose_permutation(const struct scattered *s)
{
    unsigned size = s->r->element_bytes;
    bool fills_register = s->lanes >= 16, has_vbmi = cpu_isa.can_look_up != NULL;
    if (fills_register && has_vbmi && (size < 4 || s->r->alignment < 4))
        return (struct permutation){16, 1, 64, permute_64_bytes};
    if (fills_register && cpu_isa.has_mask_registers && size == 4)
        return (struct permutation){16, 4, 128, permute_32_dwords};
    return size == 4 ? (struct permutation){8, 4, 32, permute_8_dwords}
                     : (struct permutation){16 / size, 1, 16, permute_16_bytes};
}

bool x86_can_permute(const struct scattered *s)
{
    return s->r->channels == 1 && s->r->element_bytes <= 4 && s->lanes >= choose_permutation(s).lanes;
}

/* Whether each lane multiplies by something that is not a constant, as in y * pitch + x. */
static bool has_rows(ir_ref offsets, unsigned depth)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(offsets);
    if (!depth || (opcode != LLVMAdd && opcode != LLVMMul))
        return false;
    return (opcode == LLVMMul && !LLVMIsConstant(LLVMGetOperand(offsets, 1))) ||
           has_rows(LLVMGetOperand(offsets, 0), depth - 1) || has_rows(LLVMGetOperand(offsets, 1), depth - 1);
}

/* For 16 lanes that may step from one row of a picture to another. One register is loaded from the first
 * lane's element on, and one that ends with the last lane's. */
static LLVMBasicBlockRef permute_two_rows(const struct scattered *s, struct uniform_split offsets,
                                          unsigned step, ir_ref *replies)
{
    enum { BYTES = 64 };
    unsigned size = s->r->element_bytes, last = BYTES - size;
    ir_ref starts[2] = {ir_lane(offsets.varying, 0), ir_lane(offsets.varying, s->lanes - 1)};
    starts[1] = ir_sub(starts[1], ir_intrinsic("umin", ir_sub(starts[1], starts[0]), ir_i32(last)));
    ir_ref distances[2], is_near[2], fits = ir_int(1, 1), rows[2];
    for (size_t i = 0; i < 2; i++) {
        distances[i] = ir_sub(offsets.varying, ir_splat(starts[i], s->lanes));
        is_near[i] = ir_compare_imm(LLVMIntULE, distances[i], last);
        starts[i] = ir_add(starts[i], offsets.uniform);
        fits = ir_and(fits, bounds_contain_range(&s->bounds, starts[i], BYTES));
    }
    ir_ref indexes = ir_select(is_near[0], distances[0], ir_binary_imm(LLVMAdd, distances[1], BYTES));
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(ir_not(ir_any(ir_not(ir_or(is_near[0], is_near[1])))), rest);
    ir_expect(fits, rest);
    for (size_t i = 0; i < 2; i++)
        rows[i] = ir_load(ir_int_type(8 * step, BYTES / step),
                          ir_offset(s->bounds.memory, bounds_offset(&s->bounds, starts[i])), 1);
    ir_ref dwords = step == 4 ? ir_intrinsic("x86.avx512.vpermi2var.d.512", rows[0],
                                             ir_binary_imm(LLVMLShr, indexes, 2), rows[1])
                              : ir_intrinsic("x86.avx512.vpermi2var.qi.512", rows[0],
                                             byte_indexes(indexes, size), rows[1]);
    replies[0] = ir_resize(ir_bitcast(dwords, ir_int_type(32, s->lanes)), 8 * size, false);
    return rest;
}

/* Tests that in each part, all lanes lie within one permutation's reach from the first lane on. That is the
 * case where coordinates are clamped at a frame's edge, and where a picture is scaled. The test and the
 * indexes depend only on the part of the offsets that varies, which the taps of a filter share. */
LLVMBasicBlockRef x86_permute(const struct scattered *s, ir_ref *replies)
{
    struct permutation permutation = choose_permutation(s);
    unsigned lanes = permutation.lanes;
    struct uniform_split offsets = ir_split_uniform(value_ir(s->offsets, s->offset_bits, s->lanes));
    enum { MAX_DEPTH = 4 };
    if (permutation.bytes >= 64 && s->lanes == lanes && s->offset_bits == 32 &&
        has_rows(offsets.varying, MAX_DEPTH) && ir_known_alignment(offsets.varying) >= permutation.step)
        return permute_two_rows(s, offsets, permutation.step, replies);
    ir_ref starts[EU_MAX_LANES] = {NULL}, distances[EU_MAX_LANES] = {NULL}, is_outlier = NULL,
           fits = ir_int(1, 1);
    for (unsigned first = 0; first < s->lanes; first += lanes) {
        ir_ref start = ir_lane(offsets.varying, first);
        distances[first] = ir_sub(ir_slice(offsets.varying, first, lanes), ir_splat(start, lanes));
        start = ir_add(start, offsets.uniform);
        starts[first] = bounds_offset(&s->bounds, start);
        fits = ir_and(fits, bounds_contain_range(&s->bounds, start, permutation.bytes));
        ir_ref is_far = ir_compare_imm(LLVMIntUGT, distances[first], permutation.bytes - s->r->element_bytes);
        if (ir_known_alignment(offsets.varying) < permutation.step)
            is_far = ir_or(
                is_far,
                ir_compare_imm(LLVMIntNE, ir_binary_imm(LLVMAnd, distances[first], permutation.step - 1), 0));
        is_outlier = is_outlier ? ir_or(is_outlier, is_far) : is_far;
    }
    LLVMBasicBlockRef rest = ir_new_block();
    ir_expect(ir_not(ir_any(is_outlier)), rest);
    ir_expect(fits, rest);

    ir_ref sources[EU_MAX_LANES] = {NULL};
    uint8_t from[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < s->lanes; lane++) {
        from[lane] = (uint8_t)(lane % lanes);
        sources[lane] = from[lane]
                            ? sources[lane - 1]
                            : permutation.emit(s, ir_offset(s->bounds.memory, starts[lane]), distances[lane]);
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
