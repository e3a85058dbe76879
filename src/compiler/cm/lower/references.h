/* Which elements an object stands for. include/cm/core/object.h explains the scheme. */
#pragma once

#include "compiler/cm/lower/region.h"

enum { MAX_CHOICES = 16 };

/* Nearly always one region. After `c ? a.row(0) : b.row(1)` there are several, and `choice` tells which. */
struct view {
    struct region regions[MAX_CHOICES];
    unsigned count; /* 0 after an error */
    LLVMValueRef choice;
};

/* All references of the kernel that is being lowered. */
struct references {
    struct lowering *lowering;
    void *by_address;
    struct values all_binders;
};

/* Finds the calls that bind a reference, "@select" and "@format", and checks them. They stay in the kernel
 * until references_finish(). */
void references_start(struct references *references, struct lowering *lowering, const struct values *calls);
void references_finish(struct references *references);

/* These build before the call that they are given, whose first argument is the object. */
struct view view_of_object(struct references *references, LLVMValueRef call);
struct view view_of_element(struct references *references, LLVMValueRef call);

/* These build at the builder's position. */
LLVMValueRef view_read(struct lowering *lowering, const struct view *view, LLVMTypeRef type);
void view_write(struct lowering *lowering, const struct view *view, LLVMValueRef value);
