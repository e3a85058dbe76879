/* The arithmetic of regions, and the checks of constant indices. */
#include "compiler/cm/lower/selections.h"

#include "util/probe.h"

#include <string.h>

/* The arguments of "@element". */
enum { ELEMENT_OBJECT, ELEMENT_COLUMNS, ELEMENT_ROW, ELEMENT_COLUMN };

static int constant_argument(LLVMValueRef call, unsigned index)
{
    return (int)LLVMConstIntGetSExtValue(builtin_argument(call, index));
}

/* Gives a region whose rows follow at one stride the form with a single row. */
static void normalize(struct region *region, unsigned count)
{
    if (region->width == 1 && count > 1)
        region->stride = region->row_stride;
    if (region->width == 1 || region->width >= count ||
        region->row_stride == (int)region->width * region->stride) {
        region->width = count;
        region->row_stride = 0;
    }
}

static LLVMValueRef add_product(LLVMBuilderRef builder, LLVMValueRef sum, LLVMValueRef index, int factor)
{
    if (LLVMIsNull(index) || !factor)
        return sum;
    LLVMValueRef product = factor == 1 ? index : LLVMBuildMul(builder, index, int32(factor), "");
    return LLVMIsNull(sum) ? product : LLVMBuildAdd(builder, sum, product, "");
}

/* The bytes between two rows of an object that has `columns`. False if its rows are not those of its region.
 */
static bool find_row_stride(const struct region *region, unsigned count, unsigned columns, int *row_stride)
{
    *row_stride = region->width == count ? (int)columns * region->stride : region->row_stride;
    return region->width == count || region->width == columns;
}

static LLVMValueRef element_offset(LLVMBuilderRef builder, const struct region *region, unsigned count,
                                   unsigned columns, LLVMValueRef row, LLVMValueRef column)
{
    int row_stride;
    if (!find_row_stride(region, count, columns, &row_stride)) {
        LLVMValueRef index = add_product(builder, column, row, (int)columns);
        row = LLVMBuildUDiv(builder, index, int32(region->width), "");
        column = LLVMBuildURem(builder, index, int32(region->width), "");
    }
    return add_product(builder, add_product(builder, region->offset, row, row_stride), column,
                       region->stride);
}

/* An index that is not a constant is taken for 0, which is the one most likely to fit, and left to a probe.
 */
static bool check_range(struct lowering *lowering, LLVMValueRef call, enum probe_mistake axis,
                        LLVMValueRef *first, unsigned count, int step, unsigned limit)
{
    const char *noun = axis == PROBE_ROW ? "row" : axis == PROBE_COLUMN ? "column" : "element";
    long long low = 0;
    if (!is_constant_int(*first, &low))
        *first = probe_range(lowering, axis, *first, (count - 1) * (unsigned)step, limit);
    long long high = low + (long long)(count - 1) * step;
    if (low >= 0 && high < limit)
        return true;
    if (count == 1)
        report_error(lowering, call, "%s %lld is out of range: there %s %u", noun, low,
                     limit == 1 ? "is only" : "are", limit);
    else
        report_error(lowering, call, "select is out of range: it takes %ss %lld to %lld, and there %s %u",
                     noun, low, high, limit == 1 ? "is only" : "are", limit);
    return false;
}

static bool select_from(struct lowering *lowering, LLVMValueRef call, struct region *region)
{
    unsigned old_count = element_count(pointee_type(builtin_argument(call, BIND_TARGET)));
    unsigned count = element_count(pointee_type(builtin_argument(call, BIND_REFERENCE)));
    unsigned columns = (unsigned)constant_argument(call, BIND_COLUMNS), rows = old_count / columns;
    unsigned width = (unsigned)constant_argument(call, BIND_WIDTH);
    int row_step = constant_argument(call, BIND_ROW_STEP), step = constant_argument(call, BIND_STEP),
        row_stride;
    LLVMValueRef row = builtin_argument(call, BIND_ROW), column = builtin_argument(call, BIND_COLUMN);
    if (!check_range(lowering, call, PROBE_ROW, &row, count / width, row_step, rows) ||
        !check_range(lowering, call, rows == 1 ? PROBE_ELEMENT : PROBE_COLUMN, &column, width, step, columns))
        return false;
    bool is_in_one_row = count == width && region->width % columns == 0;
    if (!find_row_stride(region, old_count, columns, &row_stride) && count > 1 && !is_in_one_row) {
        report_error(lowering, call,
                     "cannot select from a region that has gaps and was given another shape; copy it first");
        return false;
    }
    region->offset = element_offset(lowering->builder, region, old_count, columns, row, column);
    region->width = width;
    region->row_stride = row_stride * row_step;
    region->stride *= step;
    normalize(region, count);
    return true;
}

static bool reformat(struct lowering *lowering, LLVMValueRef call, struct region *region)
{
    LLVMTypeRef from = pointee_type(builtin_argument(call, BIND_TARGET));
    LLVMTypeRef to = pointee_type(builtin_argument(call, BIND_REFERENCE));
    unsigned old_size = bytes_of(lowering, element_type(from)), size = bytes_of(lowering, element_type(to));
    bool has_one_row = region->width == element_count(from), fits = true;
    if (size != old_size) {
        /* Each run of consecutive bytes becomes a row. */
        bool has_dense_rows = region->width == 1 || region->stride == (int)old_size;
        unsigned run = has_dense_rows ? region->width * old_size : old_size;
        if (!has_dense_rows)
            region->row_stride = region->stride;
        fits = (has_dense_rows && has_one_row) || ((has_dense_rows || has_one_row) && run % size == 0);
        region->width = run / size;
        region->stride = (int)size;
    }
    if (!fits || (element_count(to) > region->width && element_count(to) % region->width)) {
        report_error(lowering, call,
                     "format needs consecutive elements, and this region has gaps; copy it first");
        return false;
    }
    normalize(region, element_count(to));
    return true;
}

void narrow_as_bound(struct lowering *lowering, LLVMValueRef call, struct view *view)
{
    bool is_select = !strcmp(builtin_name(call), "@select");
    for (unsigned i = 0; i < view->count; i++)
        if (!(is_select ? select_from : reformat)(lowering, call, &view->regions[i]))
            view->count = 0;
}

void narrow_to_element(struct lowering *lowering, LLVMValueRef call, struct view *view)
{
    unsigned count = element_count(pointee_type(builtin_argument(call, ELEMENT_OBJECT)));
    unsigned columns = (unsigned)constant_argument(call, ELEMENT_COLUMNS);
    LLVMValueRef row = builtin_argument(call, ELEMENT_ROW), column = builtin_argument(call, ELEMENT_COLUMN);
    if (!check_range(lowering, call, PROBE_ROW, &row, 1, 1, count / columns) ||
        !check_range(lowering, call, count == columns ? PROBE_ELEMENT : PROBE_COLUMN, &column, 1, 1, columns))
        view->count = 0;
    for (unsigned i = 0; i < view->count; i++) {
        struct region *region = &view->regions[i];
        region->offset = element_offset(lowering->builder, region, count, columns, row, column);
        region->width = 1;
        region->row_stride = 0;
    }
}
