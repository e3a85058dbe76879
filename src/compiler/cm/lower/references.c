/* Works out which elements of which variable each reference stands for.
 *
 * A reference is known by its address: a local variable and a constant offset into it. An object at any
 * address that no call binds is a value. A region's strides are always known here, since they come from
 * template arguments. Its offset may not be, and travels from the binding to the uses through a new variable.
 */
#include "compiler/cm/lower/references.h"

#include "compiler/cm/lower/indexing.h"

#include <stdlib.h>
#include <string.h>

/* The arguments of the calls. "@format" has the first two. */
enum {
    BIND_REFERENCE,
    BIND_TARGET,
    BIND_COLUMNS,
    BIND_ROW,
    BIND_COLUMN,
    BIND_WIDTH,
    BIND_ROW_STEP,
    BIND_STEP
};
enum { ELEMENT_OBJECT, ELEMENT_COLUMNS, ELEMENT_ROW, ELEMENT_COLUMN };

/* How deeply ?: may nest. Anything deeper is taken for a pointer that walks over an array. */
enum { MAX_CHOICE_DEPTH = 4 };

/* Views that were stored at one or more places, to be loaded at another. A `variable` or `offset` that is not
 * the same everywhere in the kernel has a slot. */
struct stored_view {
    struct view view;
    LLVMValueRef variable_slots[MAX_CHOICES], offset_slots[MAX_CHOICES], choice_slot;
    bool failed;
};

struct reference {
    struct values binders;
    enum { UNRESOLVED, RESOLVING, RESOLVED } state;
    struct stored_view *stored;
};

static struct view view_of(struct references *references, LLVMValueRef pointer, LLVMTypeRef type,
                           LLVMValueRef user);

static int constant_argument(LLVMValueRef call, unsigned index)
{
    return (int)LLVMConstIntGetSExtValue(builtin_argument(call, index));
}

/* Strips casts and indexing. `*is_exact` says whether all indices were constants, which `*offset` sums up. */
static LLVMValueRef base_of(const struct lowering *lowering, LLVMValueRef pointer, long long *offset,
                            bool *is_exact)
{
    *offset = 0;
    *is_exact = true;
    for (;; pointer = LLVMGetOperand(pointer, 0)) {
        if (opcode_of(pointer) == LLVMGetElementPtr)
            *is_exact &= add_constant_indices(lowering, pointer, offset);
        else if (opcode_of(pointer) != LLVMBitCast)
            return pointer;
    }
}

/* The number under which a variable is marked as holding references, whatever their offsets. */
enum { ANY_OFFSET = -1 };

static bool is_same_everywhere(const struct lowering *lowering, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value))
        return true;
    return is_pointer(LLVMTypeOf(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetFirstBasicBlock(lowering->kernel->function);
}

static void store_view(struct lowering *lowering, struct stored_view *stored, const struct view *view,
                       LLVMValueRef user)
{
    LLVMBuilderRef builder = lowering->builder;
    unsigned first = stored->view.count;
    if (view->count && first + view->count > MAX_CHOICES)
        report_error(lowering, user, "a reference is chosen at run time among more than %d", MAX_CHOICES);
    if (!view->count || first + view->count > MAX_CHOICES) {
        stored->failed = true;
        return;
    }
    for (unsigned i = 0; i < view->count; i++) {
        const struct region *region = &view->regions[i];
        stored->view.regions[first + i] = *region;
        if (!is_same_everywhere(lowering, region->variable)) {
            stored->variable_slots[first + i] = add_variable(lowering, LLVMTypeOf(region->variable), NULL);
            LLVMBuildStore(builder, region->variable, stored->variable_slots[first + i]);
        }
        /* A region that is not chosen is still read, so its offset must be a valid one. */
        if (!is_same_everywhere(lowering, region->offset)) {
            stored->offset_slots[first + i] = add_variable(lowering, LLVMInt32Type(), int32(0));
            LLVMBuildStore(builder, region->offset, stored->offset_slots[first + i]);
        }
    }
    stored->view.count += view->count;
    if (stored->view.count > 1 && !stored->choice_slot)
        stored->choice_slot = add_variable(lowering, LLVMInt32Type(), NULL);
    if (stored->choice_slot)
        LLVMBuildStore(builder, LLVMBuildAdd(builder, view->choice, int32(first), ""), stored->choice_slot);
}

static struct view load_view(struct lowering *lowering, const struct stored_view *stored)
{
    LLVMBuilderRef builder = lowering->builder;
    struct view view = stored->view;
    if (stored->failed)
        view.count = 0;
    for (unsigned i = 0; i < view.count; i++) {
        struct region *region = &view.regions[i];
        if (stored->variable_slots[i])
            region->variable =
                LLVMBuildLoad2(builder, LLVMTypeOf(region->variable), stored->variable_slots[i], "");
        if (stored->offset_slots[i])
            region->offset = LLVMBuildLoad2(builder, LLVMInt32Type(), stored->offset_slots[i], "");
    }
    view.choice =
        stored->choice_slot ? LLVMBuildLoad2(builder, LLVMInt32Type(), stored->choice_slot, "") : int32(0);
    return view;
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

/* An index that is not a constant is taken for 0, which is the one most likely to fit. */
static bool check_range(struct lowering *lowering, LLVMValueRef call, const char *noun, LLVMValueRef first,
                        unsigned count, int step, unsigned limit)
{
    long long low = 0;
    is_constant_int(first, &low);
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
    if (!check_range(lowering, call, "row", row, count / width, row_step, rows) ||
        !check_range(lowering, call, rows == 1 ? "element" : "column", column, width, step, columns))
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

/* Builds before each call that binds the reference. The builder's position is lost. */
static void resolve(struct references *references, struct reference *reference)
{
    struct lowering *lowering = references->lowering;
    reference->state = RESOLVING;
    struct stored_view *stored = reference->stored = allocate(1, sizeof *stored);
    if (reference->binders.count > 1)
        stored->choice_slot = add_variable(lowering, LLVMInt32Type(), NULL);
    for (size_t i = 0; i < reference->binders.count; i++) {
        LLVMValueRef call = reference->binders.items[i], target = builtin_argument(call, BIND_TARGET);
        bool is_select = !strcmp(builtin_name(call), "@select");
        struct view view = view_of(references, target, pointee_type(target), call);
        for (unsigned k = 0; k < view.count; k++)
            if (!(is_select ? select_from : reformat)(lowering, call, &view.regions[k]))
                view.count = 0;
        store_view(lowering, stored, &view, call);
    }
    reference->state = RESOLVED;
}

static bool is_choice(LLVMValueRef pointer)
{
    return opcode_of(pointer) == LLVMPHI || opcode_of(pointer) == LLVMSelect;
}

/* Whether the pointer is one of a few objects, as ?: leaves it. */
static bool has_few_sources(const struct lowering *lowering, LLVMValueRef pointer, unsigned depth)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(lowering, pointer, &offset, &is_exact);
    if (!is_choice(base))
        return true;
    if (depth == MAX_CHOICE_DEPTH || offset || !is_exact)
        return false;
    for (int i = opcode_of(base) == LLVMSelect; i < LLVMGetNumOperands(base); i++)
        if (!has_few_sources(lowering, LLVMGetOperand(base, (unsigned)i), depth + 1))
            return false;
    return true;
}

static struct view view_of_choice(struct references *references, LLVMValueRef choice, LLVMTypeRef type,
                                  LLVMValueRef user)
{
    struct lowering *lowering = references->lowering;
    LLVMBuilderRef builder = lowering->builder;
    struct stored_view stored = {.choice_slot = add_variable(lowering, LLVMInt32Type(), NULL)};
    if (opcode_of(choice) == LLVMPHI) {
        for (unsigned i = 0; i < LLVMCountIncoming(choice); i++) {
            LLVMValueRef branch = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(choice, i));
            struct view view = view_of(references, LLVMGetOperand(choice, i), type, branch);
            store_view(lowering, &stored, &view, user);
        }
    } else {
        struct view if_true = view_of(references, LLVMGetOperand(choice, 1), type, choice);
        struct view if_false = view_of(references, LLVMGetOperand(choice, 2), type, choice);
        store_view(lowering, &stored, &if_true, user);
        store_view(lowering, &stored, &if_false, user);
        if (!stored.failed) {
            LLVMValueRef second = LLVMBuildAdd(builder, if_false.choice, int32(if_true.count), "");
            LLVMValueRef chosen =
                LLVMBuildSelect(builder, LLVMGetOperand(choice, 0), if_true.choice, second, "");
            LLVMBuildStore(builder, chosen, stored.choice_slot);
        }
    }
    LLVMPositionBuilderBefore(builder, user);
    return load_view(lowering, &stored);
}

static bool may_reach_reference(struct references *references, LLVMValueRef pointer, void **visited)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(references->lowering, pointer, &offset, &is_exact);
    if (!is_choice(base))
        return map_find(&references->by_address, base, ANY_OFFSET);
    if (map_find(visited, base, 0))
        return false;
    map_add(visited, base, 0, 0);
    for (int i = opcode_of(base) == LLVMSelect; i < LLVMGetNumOperands(base); i++)
        if (may_reach_reference(references, LLVMGetOperand(base, (unsigned)i), visited))
            return true;
    return false;
}

/* The cast of a whole variable is put right behind it, where the whole kernel can use it. */
static LLVMValueRef typed_variable(struct lowering *lowering, LLVMValueRef pointer, LLVMTypeRef type,
                                   LLVMValueRef user)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(lowering, pointer, &offset, &is_exact);
    if (LLVMIsAAllocaInst(base) && is_exact && !offset) {
        pointer = base;
        LLVMPositionBuilderBefore(lowering->builder, LLVMGetNextInstruction(base));
    }
    pointer = LLVMBuildBitCast(lowering->builder, pointer, LLVMPointerType(type, 0), "");
    LLVMPositionBuilderBefore(lowering->builder, user);
    return pointer;
}

/* Leaves the builder before `user`. */
static struct view view_of(struct references *references, LLVMValueRef pointer, LLVMTypeRef type,
                           LLVMValueRef user)
{
    struct lowering *lowering = references->lowering;
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(lowering, pointer, &offset, &is_exact);
    if (is_choice(base) && has_few_sources(lowering, pointer, 0))
        return view_of_choice(references, base, type, user);

    struct reference *reference =
        is_exact && offset >= 0 ? map_find(&references->by_address, base, offset) : NULL;
    if (reference && reference->state == UNRESOLVED)
        resolve(references, reference);
    LLVMPositionBuilderBefore(lowering->builder, user);
    if (reference && reference->state == RESOLVED)
        return load_view(lowering, reference->stored);

    void *visited = NULL;
    bool is_unknown = (is_choice(base) || !is_exact) && may_reach_reference(references, pointer, &visited);
    map_free(visited);
    if (reference || is_unknown) {
        report_error(lowering, user,
                     reference
                         ? "a reference is initialized with itself"
                         : "an array of references is indexed at run time; select from one matrix instead");
        return (struct view){0};
    }
    LLVMValueRef variable = typed_variable(lowering, pointer, type, user);
    return (struct view){{dense_region(lowering, variable, int32(0), type)}, 1, int32(0)};
}

struct view view_of_object(struct references *references, LLVMValueRef call)
{
    LLVMValueRef object = builtin_argument(call, 0);
    return view_of(references, object, pointee_type(object), call);
}

struct view view_of_element(struct references *references, LLVMValueRef call)
{
    struct lowering *lowering = references->lowering;
    unsigned count = element_count(pointee_type(builtin_argument(call, ELEMENT_OBJECT)));
    unsigned columns = (unsigned)constant_argument(call, ELEMENT_COLUMNS);
    LLVMValueRef row = builtin_argument(call, ELEMENT_ROW), column = builtin_argument(call, ELEMENT_COLUMN);
    struct view view = view_of_object(references, call);
    if (!check_range(lowering, call, "row", row, 1, 1, count / columns) ||
        !check_range(lowering, call, count == columns ? "element" : "column", column, 1, 1, columns))
        view.count = 0;
    for (unsigned i = 0; i < view.count; i++) {
        struct region *region = &view.regions[i];
        region->offset = element_offset(lowering->builder, region, count, columns, row, column);
        region->width = 1;
        region->row_stride = 0;
    }
    return view;
}

static LLVMValueRef is_chosen(struct lowering *lowering, const struct view *view, unsigned index)
{
    return LLVMBuildICmp(lowering->builder, LLVMIntEQ, view->choice, int32(index), "");
}

LLVMValueRef view_read(struct lowering *lowering, const struct view *view, LLVMTypeRef type)
{
    LLVMValueRef value = LLVMGetUndef(type);
    for (unsigned i = 0; i < view->count; i++) {
        LLVMValueRef read = region_read(lowering, &view->regions[i], type);
        value = i ? LLVMBuildSelect(lowering->builder, is_chosen(lowering, view, i), read, value, "") : read;
    }
    return value;
}

void view_write(struct lowering *lowering, const struct view *view, LLVMValueRef value)
{
    for (unsigned i = 0; i < view->count; i++) {
        LLVMValueRef written = value;
        if (view->count > 1) {
            LLVMValueRef old = region_read(lowering, &view->regions[i], LLVMTypeOf(value));
            written = LLVMBuildSelect(lowering->builder, is_chosen(lowering, view, i), value, old, "");
        }
        region_write(lowering, &view->regions[i], written);
    }
}

static struct reference *bound_by(struct references *references, LLVMValueRef call)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base =
        base_of(references->lowering, builtin_argument(call, BIND_REFERENCE), &offset, &is_exact);
    if (!is_exact || offset < 0 || !LLVMIsAAllocaInst(base))
        return NULL;
    map_add(&references->by_address, base, ANY_OFFSET, 0);
    return map_add(&references->by_address, base, offset, sizeof(struct reference));
}

void references_start(struct references *references, struct lowering *lowering, const struct values *calls)
{
    *references = (struct references){lowering};
    for (size_t i = 0; i < calls->count; i++) {
        LLVMValueRef call = calls->items[i];
        if (strcmp(builtin_name(call), "@select") != 0 && strcmp(builtin_name(call), "@format") != 0)
            continue;
        struct reference *reference = bound_by(references, call);
        if (!reference) {
            report_error(lowering, call,
                         "a reference must be a variable of its own, not an element of an array");
            continue;
        }
        values_add(&reference->binders, call);
        values_add(&references->all_binders, call);
    }
    for (size_t i = 0; i < references->all_binders.count; i++) {
        struct reference *reference = bound_by(references, references->all_binders.items[i]);
        if (reference->state == UNRESOLVED)
            resolve(references, reference);
    }
}

void references_finish(struct references *references)
{
    for (size_t i = 0; i < references->all_binders.count; i++) {
        struct reference *reference = bound_by(references, references->all_binders.items[i]);
        free(reference->stored);
        free((void *)reference->binders.items);
        *reference = (struct reference){0};
        LLVMInstructionEraseFromParent(references->all_binders.items[i]);
    }
    free((void *)references->all_binders.items);
    map_free(references->by_address);
}
