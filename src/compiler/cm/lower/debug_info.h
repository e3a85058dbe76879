/* Reads nodes of debug information. The C API has no functions for most fields, so these go by the order of
 * the operands in LLVM 14's DebugInfoMetadata.h. */
#pragma once

#include "compiler/cm/lower/ir.h"

#include <stdlib.h>

enum {
    DI_SUBPROGRAM_NAME = 2,
    DI_SUBPROGRAM_TYPE = 4,
    DI_SUBPROGRAM_VARIABLES = 7, /* the parameters come first */
    DI_SUBROUTINE_TYPES = 3,     /* that of the result comes first */
    DI_VARIABLE_NAME = 1,
    DI_TYPE_NAME = 2,
    DI_TYPE_BASE = 3, /* of a typedef, a qualified type or an enum */
};

/* NULL if the node has no such operand. */
static inline LLVMValueRef node_operand(LLVMValueRef node, unsigned index)
{
    unsigned count = node ? LLVMGetMDNodeNumOperands(node) : 0;
    if (index >= count)
        return NULL;
    LLVMValueRef *operands = (LLVMValueRef *)allocate(count, sizeof(LLVMValueRef));
    LLVMGetMDNodeOperands(node, operands);
    LLVMValueRef operand = operands[index];
    free((void *)operands);
    return operand;
}

/* The caller frees it. */
static inline char *node_text(LLVMValueRef node, unsigned index)
{
    unsigned length = 0;
    LLVMValueRef operand = node_operand(node, index);
    const char *text = operand ? LLVMGetMDString(operand, &length) : "";
    return format_text("%.*s", (int)length, text);
}
