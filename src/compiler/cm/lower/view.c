/* A region's strides are always known, since they come from template arguments. Its offset may not be, and
 * travels from a reference's binding to its uses through a new variable. */
#include "compiler/cm/lower/view.h"

LLVMValueRef view_is_chosen(struct lowering *lowering, const struct view *view, unsigned index)
{
    return LLVMBuildICmp(lowering->builder, LLVMIntEQ, view->choice, int32(index), "");
}

LLVMValueRef view_read(struct lowering *lowering, const struct view *view, LLVMTypeRef type)
{
    LLVMValueRef value = LLVMGetUndef(type);
    for (unsigned i = 0; i < view->count; i++) {
        LLVMValueRef read = region_read(lowering, &view->regions[i], type);
        value =
            i ? LLVMBuildSelect(lowering->builder, view_is_chosen(lowering, view, i), read, value, "") : read;
    }
    return value;
}

void view_write(struct lowering *lowering, const struct view *view, LLVMValueRef value)
{
    for (unsigned i = 0; i < view->count; i++) {
        LLVMValueRef written = value;
        if (view->count > 1) {
            LLVMValueRef old = region_read(lowering, &view->regions[i], LLVMTypeOf(value));
            written = LLVMBuildSelect(lowering->builder, view_is_chosen(lowering, view, i), value, old, "");
        }
        region_write(lowering, &view->regions[i], written);
    }
}

static bool is_same_everywhere(const struct lowering *lowering, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value))
        return true;
    return is_pointer(LLVMTypeOf(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetFirstBasicBlock(lowering->kernel->function);
}

void store_view(struct lowering *lowering, struct stored_view *stored, const struct view *view,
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

struct view load_view(struct lowering *lowering, const struct stored_view *stored)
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
