/* "@at_end" names a function that a thread calls as it ends. It counts for every thread of a kernel that has
 * it anywhere, also for one that returns before it gets there. The software scoreboard needs that
 * (include/cm/library/dependencies.h). */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>
#include <string.h>

void call_at_end(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function), returns = {0};
    LLVMValueRef function = NULL; /* the headers have only one such */
    for (size_t i = 0; i < all.count; i++) {
        const char *name = builtin_name(all.items[i]);
        if (name && !strcmp(name, "@at_end")) {
            function = builtin_argument(all.items[i], 0);
            LLVMInstructionEraseFromParent(all.items[i]);
        } else if (opcode_of(all.items[i]) == LLVMRet) {
            values_add(&returns, all.items[i]);
        }
    }
    for (size_t i = 0; function && i < returns.count; i++) {
        LLVMPositionBuilderBefore(lowering->builder, returns.items[i]);
        LLVMValueRef call = LLVMBuildCall2(lowering->builder, pointee_type(function), function, NULL, 0, "");
        LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
        lowering->must_inline_again = true;
    }
    free((void *)returns.items);
    free((void *)all.items);
}
