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

/* The intrinsics see the variable as a vector of the region's elements, which it must therefore be. */
static bool needs_bytes(const struct lowering *lowering, const struct region *region, LLVMTypeRef type)
{
    int size = (int)bytes_of(lowering, element_type(type));
    long long offset = 0;
    is_constant_int(region->offset, &offset);
    return size > 1 && (region->is_unaligned || offset % size || region->row_stride % size ||
                        bytes_of(lowering, pointee_type(region->variable)) % (unsigned)size);
}

static struct region as_bytes(const struct lowering *lowering, const struct region *region, LLVMTypeRef type)
{
    struct region bytes = *region;
    unsigned size = bytes_of(lowering, element_type(type));
    bytes.stride = 1;
    if (region->stride == (int)size || region->width == 1) {
        bytes.width *= size;
    } else {
        bytes.width = size;
        bytes.row_stride = region->stride;
    }
    return bytes;
}

/* A region with gaps both between its rows and within them has no such form, and goes row by row. */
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
    if (!needs_bytes(lowering, region, type))
        return build_access(lowering, load_variable(lowering, region->variable), region, type, NULL);
    if (!has_two_strides(lowering, region, type)) {
        const struct region bytes = as_bytes(lowering, region, type);
        LLVMValueRef value =
            region_read(lowering, &bytes, LLVMVectorType(LLVMInt8Type(), bytes_of(lowering, type)));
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
    if (is_whole(lowering, region, type)) {
        store_variable(lowering, region->variable, value);
    } else if (!needs_bytes(lowering, region, type)) {
        LLVMValueRef old = load_variable(lowering, region->variable);
        store_variable(lowering, region->variable, build_access(lowering, old, region, type, value));
    } else if (!has_two_strides(lowering, region, type)) {
        const struct region bytes = as_bytes(lowering, region, type);
        LLVMTypeRef byte_type = LLVMVectorType(LLVMInt8Type(), bytes_of(lowering, type));
        region_write(lowering, &bytes, LLVMBuildBitCast(lowering->builder, value, byte_type, ""));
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
