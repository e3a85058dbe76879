/* Reads and writes of a vector, a matrix or a reference, and of one of their elements. */
#include "compiler/cm/lower/operations.h"

#include <stdlib.h>

LLVMValueRef lower_read(struct references *references, LLVMValueRef call)
{
    const struct view view = view_of_object(references, call);
    return view_read(references->lowering, &view, LLVMTypeOf(call));
}

LLVMValueRef lower_write(struct references *references, LLVMValueRef call)
{
    const struct view view = view_of_object(references, call);
    view_write(references->lowering, &view, builtin_argument(call, 1));
    return NULL;
}

/* Takes the object, the value, and the width and active lanes of the SIMD block. */
LLVMValueRef lower_assign(struct references *references, LLVMValueRef call)
{
    struct lowering *lowering = references->lowering;
    const struct view view = view_of_object(references, call);
    LLVMValueRef value = builtin_argument(call, 1);
    unsigned lanes = element_count(LLVMTypeOf(value));
    long long width;
    if (!is_constant_int(builtin_argument(call, 2), &width))
        report_error(lowering, call, "this is reached both inside and outside of SIMD control flow");
    else if (width == lanes)
        value = LLVMBuildSelect(lowering->builder,
                                predicate_from_bits(lowering, builtin_argument(call, 3), lanes), value,
                                view_read(lowering, &view, LLVMTypeOf(value)), "");
    else if (width && lanes > 1)
        report_error(lowering, call, "an assignment of %u elements is inside SIMD control flow of width %lld",
                     lanes, width);
    view_write(lowering, &view, value);
    return NULL;
}

static LLVMValueRef element_address(struct lowering *lowering, const struct view *view, LLVMTypeRef type)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMValueRef chosen = LLVMGetUndef(type);
    for (unsigned i = 0; i < view->count; i++) {
        LLVMValueRef offset = view->regions[i].offset;
        LLVMValueRef bytes =
            LLVMBuildBitCast(builder, view->regions[i].variable, LLVMPointerType(LLVMInt8Type(), 0), "");
        LLVMValueRef address = LLVMBuildBitCast(
            builder, LLVMBuildGEP2(builder, LLVMInt8Type(), bytes, &offset, 1, ""), type, "");
        chosen =
            i ? LLVMBuildSelect(builder, view_is_chosen(lowering, view, i), address, chosen, "") : address;
    }
    return chosen;
}

/* v(i) is a true T &, so that it behaves as any scalar does. A load or store through it becomes a region of
 * one element. Whatever else is done with it gets the address, and addressed.c takes over. */
LLVMValueRef lower_element(struct references *references, LLVMValueRef call)
{
    struct lowering *lowering = references->lowering;
    const struct view view = view_of_element(references, call);
    struct values users = users_of(call);
    for (size_t i = 0; i < users.count; i++) {
        LLVMValueRef user = users.items[i];
        bool is_store = opcode_of(user) == LLVMStore && LLVMGetOperand(user, 0) != call;
        if (!is_store && opcode_of(user) != LLVMLoad)
            continue;
        LLVMPositionBuilderBefore(lowering->builder, user);
        if (is_store)
            view_write(lowering, &view, LLVMGetOperand(user, 0));
        else
            LLVMReplaceAllUsesWith(user, view_read(lowering, &view, LLVMTypeOf(user)));
        LLVMInstructionEraseFromParent(user);
    }
    free((void *)users.items);
    LLVMPositionBuilderBefore(lowering->builder, call);
    return LLVMGetFirstUse(call) ? element_address(lowering, &view, LLVMTypeOf(call)) : NULL;
}
