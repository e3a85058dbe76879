/* The elements that an object stands for. */
#pragma once

#include "compiler/cm/lower/region.h"

enum { MAX_CHOICES = 16 };

/* Nearly always one region. After `c ? a.row(0) : b.row(1)` there are several, and `choice` tells which. */
struct view {
    struct region regions[MAX_CHOICES];
    unsigned count; /* 0 after an error */
    LLVMValueRef choice;
};

/* Views that were stored at one or more places, to be loaded at another. A `variable` or `offset` that is not
 * the same everywhere in the kernel has a slot. */
struct stored_view {
    struct view view;
    LLVMValueRef variable_slots[MAX_CHOICES], offset_slots[MAX_CHOICES], choice_slot;
    bool failed;
};

/* These build at the builder's position. */
LLVMValueRef view_read(struct lowering *lowering, const struct view *view, LLVMTypeRef type);
void view_write(struct lowering *lowering, const struct view *view, LLVMValueRef value);
LLVMValueRef view_is_chosen(struct lowering *lowering, const struct view *view, unsigned index);

/* `user` is the place for an error. */
void store_view(struct lowering *lowering, struct stored_view *stored, const struct view *view,
                LLVMValueRef user);
struct view load_view(struct lowering *lowering, const struct stored_view *stored);
