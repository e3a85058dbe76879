/* The bytes that a getelementptr adds to its pointer. */
#pragma once

#include "compiler/cm/lower/private.h"

/* What its operand `index`, from 1 on, contributes: `fixed` bytes, and that operand times `stride`. */
struct index_step {
    long long fixed, stride;
};

static inline struct index_step index_step(const struct lowering *lowering, LLVMValueRef gep, unsigned index)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(lowering->module);
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(gep, 0));
    for (unsigned i = 1;; i++) {
        long long number = 0;
        bool is_constant = is_constant_int(LLVMGetOperand(gep, i), &number);
        bool is_member = LLVMGetTypeKind(type) == LLVMStructTypeKind;
        if (is_member && i == index)
            return (struct index_step){.fixed =
                                           (long long)LLVMOffsetOfElement(layout, type, (unsigned)number)};
        type = is_member ? LLVMStructGetTypeAtIndex(type, (unsigned)number) : LLVMGetElementType(type);
        if (i < index)
            continue;
        long long stride = (long long)LLVMABISizeOfType(layout, type);
        return is_constant ? (struct index_step){.fixed = number * stride}
                           : (struct index_step){.stride = stride};
    }
}

/* False if an index is not a constant. */
static inline bool add_constant_indices(const struct lowering *lowering, LLVMValueRef gep, long long *offset)
{
    bool all_constant = true;
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        struct index_step step = index_step(lowering, gep, i);
        *offset += step.fixed;
        all_constant &= !step.stride;
    }
    return all_constant;
}
