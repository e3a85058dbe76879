/* The part of ir.h that rearranges lanes: splats, slices, shuffles, and conversions between boolean
 * vectors and bit masks.
 *
 * A Gen region can gather its lanes from any number of earlier results, of any lengths. LLVM's
 * shufflevector takes exactly two vectors of one type, so ir_shuffle() pads the shorter source and builds
 * a tree of shuffles when there are more than two. */
#include "compiler/jit/ir/ir.h"
#include "compiler/jit/target/target.h"

/* ir.h represents one lane as a scalar, which shufflevector does not take. */
enum { MIN_VECTOR_LANES = 2 };

/* One shufflevector. The lanes of `b`, which may be NULL, are numbered after those of `a`. A negative
 * index leaves its lane undefined. */
static ir_ref shuffle(ir_ref a, ir_ref b, const int *indexes, unsigned count)
{
    ir_ref mask[IR_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        mask[i] =
            indexes[i] < 0 ? LLVMGetUndef(ir_i32_type()) : LLVMConstInt(ir_i32_type(), indexes[i], false);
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
    return ir_shuffle(sources, from, lanes);
}

static ir_ref concatenate(ir_ref a, ir_ref b)
{
    unsigned a_lanes = ir_lanes(a), b_lanes = ir_lanes(b),
             padded_lanes = MAX(MAX(a_lanes, b_lanes), MIN_VECTOR_LANES);
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < a_lanes + b_lanes; i++)
        indexes[i] = (int)(i < a_lanes ? i : padded_lanes + i - a_lanes);
    return shuffle(ir_pad(a, padded_lanes), ir_pad(b, padded_lanes), indexes, a_lanes + b_lanes);
}

static bool is_power_of_two(unsigned number)
{
    return !(number & (number - 1));
}

/* Whether a shuffle takes the same lane from each of several vectors, as one does that transposes a matrix.
 */
static bool takes_column(const ir_ref *rows, const uint8_t *source_lanes, unsigned count)
{
    enum { MIN_ROWS = 4 };
    unsigned width = ir_lanes(rows[0]);
    if (count < MIN_ROWS || count > width || !is_power_of_two(count) || !is_power_of_two(width))
        return false;
    for (unsigned i = 1; i < count; i++)
        if (source_lanes[i] != source_lanes[0] || rows[i] == rows[i - 1] ||
            LLVMTypeOf(rows[i]) != LLVMTypeOf(rows[0]))
            return false;
    return true;
}

/* A vector as long as a row, which holds one column after another: the given one, and as many of its
 * neighbours as fit. All those get the same shuffles, which LLVM then merges. So a matrix of n rows is
 * transposed with n log n of them, where each column by itself would take n. */
static ir_ref interleave_rows(const ir_ref *rows, unsigned count, unsigned column)
{
    if (count == 1)
        return rows[0];
    unsigned half = count / 2, width = ir_lanes(rows[0]), columns = width / count;
    unsigned first = column % (2 * columns) / columns * columns;
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < width; i++) {
        unsigned row = i % count;
        indexes[i] = (int)((first + i / count) * half + row % half + (row < half ? 0 : width));
    }
    ir_ref upper = interleave_rows(rows, half, column);
    return shuffle(upper, interleave_rows(rows + half, half, column), indexes, width);
}

ir_ref ir_shuffle(const ir_ref *sources, const uint8_t *source_lanes, unsigned count)
{
    if (count <= 1)
        return ir_lane(sources[0], source_lanes[0]);
    if (takes_column(sources, source_lanes, count))
        return ir_slice(interleave_rows(sources, count, source_lanes[0]),
                        source_lanes[0] * count % ir_lanes(sources[0]), count);
    ir_ref a = sources[0], b = NULL;
    bool is_identity = ir_lanes(a) == count;
    for (unsigned i = 0; i < count; i++) {
        /* A third source: build each half of the result by itself. */
        if (sources[i] != a && b && sources[i] != b) {
            unsigned half = count / 2;
            ir_ref low = ir_shuffle(sources, source_lanes, half);
            return concatenate(low, ir_shuffle(sources + half, source_lanes + half, count - half));
        }
        if (sources[i] != a)
            b = sources[i];
        is_identity &= sources[i] == a && source_lanes[i] == i;
    }
    if (is_identity)
        return a;

    unsigned padded_lanes = MAX(MAX(ir_lanes(a), b ? ir_lanes(b) : 1), MIN_VECTOR_LANES);
    int indexes[IR_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        indexes[i] = (int)(source_lanes[i] + (sources[i] == a ? 0 : padded_lanes));
    ir_ref padded = ir_pad(a, padded_lanes);
    return shuffle(padded, b ? ir_pad(b, padded_lanes) : NULL, indexes, count);
}

bool ir_constant_bits(ir_ref booleans, uint64_t *packed)
{
    *packed = 0;
    for (unsigned lane = 0; lane < ir_lanes(booleans); lane++) {
        uint64_t bit;
        if (!ir_constant_lane(booleans, lane, &bit))
            return false;
        *packed |= bit << lane;
    }
    return true;
}

/* Only all-false and all-true are folded here. NVPTX divides the lanes among CUDA threads, each of which
 * packs a different mask from the same booleans, even constant ones (see NVPTX_PACK). */
ir_ref ir_pack_bits(ir_ref booleans)
{
    unsigned lanes = ir_lanes(booleans);
    uint64_t packed;
    if (ir_constant_bits(booleans, &packed) && (!packed || packed == low_bits(lanes)))
        return ir_i32(packed);
    return lanes == 1 ? ir_resize(booleans, 32, false) : target->pack_bits(booleans);
}

ir_ref ir_unpack_bits(ir_ref dword, unsigned lanes)
{
    uint64_t packed, bits[32] = {0};
    if (!ir_constant_lane(dword, 0, &packed))
        return lanes == 1 ? ir_resize(dword, 1, false) : target->unpack_bits(dword, lanes, false);
    for (unsigned i = 0; i < lanes; i++)
        bits[i] = packed >> i & 1;
    return ir_int_vector(1, bits, lanes);
}

ir_ref ir_any(ir_ref booleans)
{
    return ir_lanes(booleans) == 1 ? booleans : ir_compare_imm(LLVMIntNE, ir_pack_bits(booleans), 0);
}

/* The scalar that every lane holds, or NULL. */
static ir_ref repeated_scalar(ir_ref vector)
{
    uint64_t bits;
    if (ir_constant_lane(vector, 0, &bits))
        return vector == ir_int_like(vector, bits) ? ir_int(ir_bits(vector), bits) : NULL;
    ir_ref first = ir_is_splat(vector) ? LLVMGetOperand(vector, 0) : NULL;
    bool is_inserted = first && LLVMIsAInsertElementInst(first) &&
                       ir_constant_lane(LLVMGetOperand(first, 2), 0, &bits) && !bits;
    return is_inserted ? LLVMGetOperand(first, 1) : NULL;
}

/* Looks through sums with a scalar, and through the products and masks with which an index becomes an aligned
 * address. */
static struct uniform_split split_uniform(ir_ref vector, unsigned depth)
{
    struct uniform_split whole = {ir_int(ir_bits(vector), 0), vector};
    if (!depth || !LLVMIsABinaryOperator(vector))
        return whole;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(vector);
    ir_ref left = LLVMGetOperand(vector, 0), right = LLVMGetOperand(vector, 1),
           scalar = repeated_scalar(right);
    if (!scalar && opcode == LLVMAdd && (scalar = repeated_scalar(left)))
        left = right;
    if (!scalar || (opcode != LLVMAdd && opcode != LLVMMul && opcode != LLVMAnd))
        return whole;
    struct uniform_split split = split_uniform(left, depth - 1);
    if (opcode == LLVMAdd)
        return (struct uniform_split){ir_add(split.uniform, scalar), split.varying};
    if (opcode == LLVMMul) {
        ir_ref uniform = ir_mul(split.uniform, scalar);
        return (struct uniform_split){uniform, ir_mul(split.varying, right)};
    }
    uint64_t mask;
    bool only_aligns = ir_constant_lane(scalar, 0, &mask) &&
                       (~mask & low_bits(ir_bits(vector))) < ir_known_alignment(split.varying);
    return only_aligns ? (struct uniform_split){ir_and(split.uniform, scalar), split.varying} : whole;
}

struct uniform_split ir_split_uniform(ir_ref vector)
{
    enum { MAX_DEPTH = 8 };
    return split_uniform(vector, MAX_DEPTH);
}
