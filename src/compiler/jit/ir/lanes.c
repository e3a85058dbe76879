/* Moving lanes about. */
#include "compiler/jit/ir/ir.h"
#include "compiler/jit/target/nvptx/nvptx.h"

/* A negative index leaves its lane undefined. */
static ir_ref shuffle(ir_ref a, ir_ref b, const int *indexes, unsigned count)
{
    ir_ref mask[IR_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        mask[i] =
            indexes[i] < 0 ? LLVMGetUndef(LLVMInt32Type()) : LLVMConstInt(LLVMInt32Type(), indexes[i], false);
    return LLVMBuildShuffleVector(ir.builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(mask, count), "");
}

ir_ref ir_pad(ir_ref value, unsigned lanes)
{
    unsigned given = ir_lanes(value);
    if (given == lanes)
        return value;
    if (given == 1)
        return LLVMBuildInsertElement(ir.builder, LLVMGetPoison(ir_vector_type(LLVMTypeOf(value), lanes)),
                                      value, ir_i32(0), "");
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++)
        indexes[i] = i < given ? (int)i : -1;
    return shuffle(value, NULL, indexes, lanes);
}

ir_ref ir_splat(ir_ref value, unsigned lanes)
{
    if (lanes == 1 || ir_lanes(value) > 1)
        return value;
    ir_ref first = ir_pad(value, lanes);
    return LLVMBuildShuffleVector(ir.builder, first, LLVMGetPoison(LLVMTypeOf(first)),
                                  LLVMConstNull(ir_int_type(32, lanes)), "");
}

bool ir_is_splat(ir_ref value)
{
    if (!LLVMIsAShuffleVectorInst(value))
        return false;
    for (unsigned i = 0; i < LLVMGetNumMaskElements(value); i++)
        if (LLVMGetMaskValue(value, i))
            return false;
    return true;
}

ir_ref ir_vector(const ir_ref *scalars, unsigned lanes)
{
    ir_ref vector = ir_pad(scalars[0], lanes);
    for (unsigned i = 1; i < lanes; i++)
        vector = LLVMBuildInsertElement(ir.builder, vector, scalars[i], ir_i32(i), "");
    return vector;
}

ir_ref ir_lane(ir_ref value, unsigned lane)
{
    return ir_lanes(value) == 1 ? value : LLVMBuildExtractElement(ir.builder, value, ir_i32(lane), "");
}

ir_ref ir_slice(ir_ref value, unsigned first, unsigned lanes)
{
    ir_ref sources[IR_MAX_LANES] = {value};
    uint8_t from[IR_MAX_LANES] = {0};
    for (unsigned i = 0; i < lanes; i++) {
        sources[i] = value;
        from[i] = (uint8_t)(first + i);
    }
    return ir_pick(sources, from, lanes);
}

static ir_ref concatenate(ir_ref a, ir_ref b)
{
    unsigned a_lanes = ir_lanes(a), b_lanes = ir_lanes(b), common = MAX(MAX(a_lanes, b_lanes), 2);
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < a_lanes + b_lanes; i++)
        indexes[i] = (int)(i < a_lanes ? i : common + i - a_lanes);
    return shuffle(ir_pad(a, common), ir_pad(b, common), indexes, a_lanes + b_lanes);
}

ir_ref ir_pick(const ir_ref *sources, const uint8_t *lanes, unsigned count)
{
    if (count <= 1)
        return ir_lane(sources[0], lanes[0]);
    ir_ref a = sources[0], b = NULL;
    bool in_place = ir_lanes(a) == count;
    for (unsigned i = 0; i < count; i++) {
        if (sources[i] != a && b && sources[i] != b) {
            unsigned half = count / 2;
            ir_ref low = ir_pick(sources, lanes, half);
            return concatenate(low, ir_pick(sources + half, lanes + half, count - half));
        }
        if (sources[i] != a)
            b = sources[i];
        in_place &= sources[i] == a && lanes[i] == i;
    }
    if (in_place)
        return a;

    unsigned common = MAX(MAX(ir_lanes(a), b ? ir_lanes(b) : 1), 2);
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        indexes[i] = (int)(lanes[i] + (sources[i] == a ? 0 : common));
    ir_ref padded = ir_pad(a, common);
    return shuffle(padded, b ? ir_pad(b, common) : NULL, indexes, count);
}

ir_ref ir_pack_bits(ir_ref truths)
{
    unsigned lanes = ir_lanes(truths), known = 0;
    uint64_t packed = 0;
    for (uint64_t bit; known < lanes && ir_constant_lane(truths, known, &bit); known++)
        packed |= bit << known;
    if (ir.for_gpu && lanes > 1 && (known < lanes || (packed && packed != low_bits(lanes))))
        return gpu_marker(GPU_PACK, LLVMInt32Type(), truths);
    return known == lanes ? ir_i32(packed) : ir_resize(ir_bitcast(truths, LLVMIntType(lanes)), 32, false);
}

ir_ref ir_unpack_bits(ir_ref dword, unsigned lanes)
{
    uint64_t packed, bits[32] = {0};
    bool is_known = ir_constant_lane(dword, 0, &packed);
    if (!is_known && lanes > 1 && ir.for_gpu)
        return gpu_marker(GPU_UNPACK, ir_int_type(1, lanes), dword);
    if (!is_known && (lanes == 1 || ir.has_mask_registers))
        return ir_bitcast(ir_resize(dword, lanes, false), ir_int_type(1, lanes));
    for (unsigned i = 0; i < lanes; i++)
        bits[i] = is_known ? packed >> i & 1 : 1u << i;
    if (is_known)
        return ir_int_vector(1, bits, lanes);
    /* LLVM would make a cast's lanes one by one. */
    return ir_test(LLVMIntNE, ir_and(ir_splat(dword, lanes), ir_int_vector(32, bits, lanes)), 0);
}

ir_ref ir_any(ir_ref truths)
{
    return ir_lanes(truths) == 1 ? truths : ir_test(LLVMIntNE, ir_pack_bits(truths), 0);
}
