/* Metadata: the hints that LLVM's passes read from an instruction, and the tags that this compiler leaves on
 * one for itself. Strings and nodes are wrapped as values, so that IR_LIST can mix them with constants. */
#include "compiler/jit/ir/ir.h"

#include <stdlib.h>
#include <string.h>

ir_ref ir_metadata_string(const char *text)
{
    return LLVMMetadataAsValue(ir.context, LLVMMDStringInContext2(ir.context, text, strlen(text)));
}

ir_ref ir_metadata_node(ir_ref *operands, unsigned count)
{
    LLVMMetadataRef *parts = compiler_alloc(count, sizeof(LLVMMetadataRef));
    for (unsigned i = 0; i < count; i++)
        parts[i] = LLVMValueAsMetadata(operands[i]);
    LLVMMetadataRef node = LLVMMDNodeInContext2(ir.context, parts, count);
    free(parts);
    return LLVMMetadataAsValue(ir.context, node);
}

unsigned ir_metadata_kind(const char *name)
{
    return LLVMGetMDKindIDInContext(ir.context, name, strlen(name));
}

void ir_annotate(ir_ref instruction, const char *kind, ir_ref *operands, unsigned count)
{
    LLVMSetMetadata(instruction, ir_metadata_kind(kind), ir_metadata_node(operands, count));
}

bool ir_is_annotated(ir_ref instruction, const char *kind)
{
    return LLVMGetMetadata(instruction, ir_metadata_kind(kind)) != NULL;
}
