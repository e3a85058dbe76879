/* The part of an object that a select, a format or an index names. */
#pragma once

#include "compiler/cm/lower/view.h"

/* The arguments of "@select". "@format" has the first two. */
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

/* These take the view of the call's object, and build at the builder's position. After an error it is empty.
 */
void narrow_as_bound(struct lowering *lowering, LLVMValueRef call, struct view *view);
void narrow_to_element(struct lowering *lowering, LLVMValueRef call, struct view *view);
