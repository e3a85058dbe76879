/* Reads and writes some of a variable's elements. The variable itself is only ever loaded and stored whole,
 * and as its own type, so that SROA can turn it into a value; the back end then updates its registers in
 * place. */
#include "compiler/cm/lower/region.h"

static LLVMValueRef load_variable(struct lowering *lowering, LLVMValueRef variable)
{
    LLVMValueRef load = LLVMBuildLoad2(lowering->builder, pointee_type(variable), variable, "");
    LLVMSetAlignment(load, bytes_of(lowering, element_type(pointee_type(variable))));
    return load;
}

static void store_variable(struct lowering *lowering, LLVMValueRef variable, LLVMValueRef value)
{
    value = LLVMBuildBitCast(lowering->builder, value, pointee_type(variable), "");
    LLVMSetAlignment(LLVMBuildStore(lowering->builder, value, variable),
                     bytes_of(lowering, element_type(pointee_type(variable))));
}

static bool is_whole(const struct lowering *lowering, const struct region *region, LLVMTypeRef type)
{
    return bytes_of(lowering, type) == bytes_of(lowering, pointee_type(region->variable)) &&
           region->width == element_count(type) && LLVMIsNull(region->offset) &&
           (region->width == 1 || region->stride == (int)bytes_of(lowering, element_type(type)));
}

/* The size of the pieces in which the elements are moved, which is normally their own. */
static unsigned piece_bytes(const struct lowering *lowering, const struct region *region, LLVMTypeRef type)
{
    int size = (int)bytes_of(lowering, element_type(type));
    long long offset = 0;
    bool is_fixed = is_constant_int(region->offset, &offset);
    /* The intrinsics see the variable as a vector of the region's elements, which it must therefore be. */
    if (region->is_unaligned || offset % size || region->row_stride % size ||
        bytes_of(lowering, pointee_type(region->variable)) % (unsigned)size)
        return 1;
    /* From Gen11 on the back end splits 64-bit integers into dwords, and gets other regions than these wrong.
     */
    bool is_dense = region->width == element_count(type) && (region->width == 1 || region->stride == size);
    return element_type(type) == LLVMInt64Type() && !(is_dense && is_fixed) ? 4 : (unsigned)size;
}

static LLVMTypeRef type_of_pieces(const struct lowering *lowering, LLVMTypeRef type, unsigned piece)
{
    return LLVMVectorType(LLVMIntType(8 * piece), bytes_of(lowering, type) / piece);
}

static struct region region_of_pieces(const struct lowering *lowering, const struct region *region,
                                      LLVMTypeRef type, unsigned piece)
{
    struct region pieces = *region;
    unsigned size = bytes_of(lowering, element_type(type));
    pieces.stride = (int)piece;
    if (region->stride == (int)size || region->width == 1) {
        pieces.width *= size / piece;
    } else {
        pieces.width = size / piece;
        pieces.row_stride = region->stride;
    }
    return pieces;
}

/* A region with gaps both between its rows and within them cannot be cut into pieces, and goes row by row. */
static bool has_two_strides(const struct lowering *lowering, const struct region *region, LLVMTypeRef type)
{
    return region->width > 1 && region->width < element_count(type) &&
           region->stride != (int)bytes_of(lowering, element_type(type));
}

static struct region row_of(struct lowering *lowering, const struct region *region, unsigned row)
{
    struct region one = *region;
    one.offset =
        LLVMBuildAdd(lowering->builder, region->offset, int32((long long)row * region->row_stride), "");
    return one;
}

/* `part` is NULL to read. */
static LLVMValueRef build_access(struct lowering *lowering, LLVMValueRef whole, const struct region *region,
                                 LLVMTypeRef type, LLVMValueRef part)
{
    int size = (int)bytes_of(lowering, element_type(type));
    LLVMTypeRef seen =
        LLVMVectorType(element_type(type), bytes_of(lowering, LLVMTypeOf(whole)) / (unsigned)size);
    unsigned width = MIN(region->width, element_count(type));
    whole = LLVMBuildBitCast(lowering->builder, whole, seen, "");
    LLVMValueRef row_stride = int32(width == element_count(type) ? 0 : region->row_stride / size);
    LLVMValueRef stride = int32(width == 1 ? 1 : region->stride / size);
    LLVMValueRef offset = LLVMBuildTrunc(lowering->builder, region->offset, LLVMInt16Type(), "");
    LLVMValueRef unknown_parent_width = int32(0);
    if (!part) {
        LLVMValueRef arguments[] = {whole, row_stride, int32(width), stride, offset, unknown_parent_width};
        return build_intrinsic(lowering, is_integer(type) ? "rdregioni.$r.$0.$4" : "rdregionf.$r.$0.$4", type,
                               arguments, ARRAY_SIZE(arguments));
    }
    LLVMValueRef unmasked = LLVMConstInt(LLVMInt1Type(), 1, false);
    LLVMValueRef arguments[] = {whole,  part,   row_stride,           int32(width),
                                stride, offset, unknown_parent_width, unmasked};
    return build_intrinsic(lowering, is_integer(type) ? "wrregioni.$r.$1.$5.$7" : "wrregionf.$r.$1.$5.$7",
                           seen, arguments, ARRAY_SIZE(arguments));
}

LLVMValueRef region_read(struct lowering *lowering, const struct region *region, LLVMTypeRef type)
{
    if (is_whole(lowering, region, type))
        return LLVMBuildBitCast(lowering->builder, load_variable(lowering, region->variable), type, "");
    unsigned piece = piece_bytes(lowering, region, type);
    if (piece == bytes_of(lowering, element_type(type)))
        return build_access(lowering, load_variable(lowering, region->variable), region, type, NULL);
    if (!has_two_strides(lowering, region, type)) {
        const struct region pieces = region_of_pieces(lowering, region, type, piece);
        LLVMValueRef value = region_read(lowering, &pieces, type_of_pieces(lowering, type, piece));
        return LLVMBuildBitCast(lowering->builder, value, type, "");
    }
    LLVMTypeRef row_type = LLVMVectorType(element_type(type), region->width);
    LLVMValueRef rows = LLVMGetUndef(type);
    for (unsigned i = 0; i < element_count(type) / region->width; i++) {
        const struct region from = row_of(lowering, region, i);
        const struct region to =
            dense_region(lowering, NULL, int32((long long)i * bytes_of(lowering, row_type)), row_type);
        rows = build_access(lowering, rows, &to, row_type, region_read(lowering, &from, row_type));
    }
    return rows;
}

void region_write(struct lowering *lowering, const struct region *region, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned piece = piece_bytes(lowering, region, type);
    if (is_whole(lowering, region, type)) {
        store_variable(lowering, region->variable, value);
    } else if (piece == bytes_of(lowering, element_type(type))) {
        LLVMValueRef old = load_variable(lowering, region->variable);
        store_variable(lowering, region->variable, build_access(lowering, old, region, type, value));
    } else if (!has_two_strides(lowering, region, type)) {
        const struct region pieces = region_of_pieces(lowering, region, type, piece);
        region_write(lowering, &pieces,
                     LLVMBuildBitCast(lowering->builder, value, type_of_pieces(lowering, type, piece), ""));
    } else {
        LLVMTypeRef row_type = LLVMVectorType(element_type(type), region->width);
        for (unsigned i = 0; i < element_count(type) / region->width; i++) {
            const struct region from =
                dense_region(lowering, NULL, int32((long long)i * bytes_of(lowering, row_type)), row_type);
            const struct region to = row_of(lowering, region, i);
            region_write(lowering, &to, build_access(lowering, value, &from, row_type, NULL));
        }
    }
}
