/* Which elements an object stands for. include/cm/core/object.h explains the scheme. */
#pragma once

#include "compiler/cm/lower/view.h"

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
