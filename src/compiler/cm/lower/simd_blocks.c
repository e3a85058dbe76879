/* Connects the two marks that the macros of SIMD control flow leave: "@skip_block" becomes a jump to the
 * "@block_end" of the same number (include/cm/core/simd_control_flow.h). It works on clang's own output,
 * where each mark begins a basic block, and variables are still in memory, so that a new edge needs no phi.
 */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>
#include <string.h>

static bool is_mark(LLVMValueRef instruction, const char *mark, long long *number)
{
    const char *name = builtin_name(instruction);
    return name && !strcmp(name, mark) && is_constant_int(builtin_argument(instruction, 0), number);
}

void connect_simd_blocks(struct lowering *lowering, LLVMValueRef function)
{
    void *ends = NULL;
    long long number;
    struct values all = instructions_of(function), marks = {0};
    for (size_t i = 0; i < all.count; i++)
        if (is_mark(all.items[i], "@block_end", &number)) {
            LLVMBasicBlockRef *end =
                (LLVMBasicBlockRef *)map_add(&ends, NULL, number, sizeof(LLVMBasicBlockRef));
            *end = LLVMGetInstructionParent(all.items[i]);
            values_add(&marks, all.items[i]);
        }
    for (size_t i = 0; i < all.count; i++)
        if (is_mark(all.items[i], "@skip_block", &number)) {
            /* The outermost statement of a function has no block around it. */
            const LLVMBasicBlockRef *end = (LLVMBasicBlockRef *)map_find(&ends, NULL, number);
            if (end)
                LLVMSetSuccessor(LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(all.items[i])), 0,
                                 *end);
            values_add(&marks, all.items[i]);
        }
    for (size_t i = 0; i < marks.count; i++)
        LLVMInstructionEraseFromParent(marks.items[i]);
    map_free(ends);
    free((void *)marks.items);
    free((void *)all.items);
}
