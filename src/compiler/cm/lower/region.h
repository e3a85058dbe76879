/* Reads and writes some of a variable's elements, with the back end's rdregion and wrregion. */
#pragma once

#include "compiler/cm/lower/private.h"

/* Element i lies at offset + i / width * row_stride + i % width * stride, all in bytes. */
struct region {
    LLVMValueRef variable; /* a pointer to a vector */
    LLVMValueRef offset;   /* an i32, and the only part that may vary at run time */
    unsigned width;
    int row_stride, stride;
    bool is_unaligned; /* the offset may not be a multiple of an element's size */
};

/* `type` is a scalar or a vector, and gives the number and the type of the elements. */
LLVMValueRef region_read(struct lowering *lowering, const struct region *region, LLVMTypeRef type);
void region_write(struct lowering *lowering, const struct region *region, LLVMValueRef value);

/* Consecutive elements. */
static inline struct region dense_region(const struct lowering *lowering, LLVMValueRef variable,
                                         LLVMValueRef offset, LLVMTypeRef type)
{
    return (struct region){.variable = variable,
                           .offset = offset,
                           .width = element_count(type),
                           .stride = (int)bytes_of(lowering, element_type(type))};
}
