/* Connects the marks that the macros of SIMD control flow leave: "@skip_block" becomes a jump to the
 * "@block_end" of the same number (include/cm/core/simd_control_flow.h). No other jump may leave the block,
 * which begins at "@block_start". This works on clang's own output, where each mark begins a basic block, and
 * variables are still in memory, so that a new edge needs no phi.
 */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>
#include <string.h>

static bool is_mark(LLVMValueRef instruction, const char *mark, long long *number)
{
    const char *name = builtin_name(instruction);
    return name && !strcmp(name, mark) && is_constant_int(builtin_argument(instruction, 0), number);
}

/* The basic blocks that a search has found, each known by its last instruction. */
struct search {
    struct values found;
    void *is_found;
};

static void add_block(struct search *search, LLVMBasicBlockRef block)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (map_find(&search->is_found, branch, 0))
        return;
    map_add(&search->is_found, branch, 0, 0);
    values_add(&search->found, branch);
}

/* Follows all jumps, but for those out of `last`. */
static void follow_jumps(struct search *search, LLVMBasicBlockRef last)
{
    for (size_t i = 0; i < search->found.count; i++) {
        LLVMValueRef branch = search->found.items[i];
        for (unsigned k = 0; LLVMGetInstructionParent(branch) != last && k < LLVMGetNumSuccessors(branch);
             k++)
            add_block(search, LLVMGetSuccessor(branch, k));
    }
}

static void release_search(struct search *search)
{
    map_free(search->is_found);
    free((void *)search->found.items);
}

/* A return, break or goto would take all lanes along. `end` is NULL if clang found that nothing reaches it.
 */
static void check_exits(struct lowering *lowering, LLVMBasicBlockRef start, LLVMBasicBlockRef end)
{
    struct search outside = {0}, inside = {0};
    add_block(&outside, LLVMGetFirstBasicBlock(LLVMGetBasicBlockParent(start)));
    if (end)
        add_block(&outside, end);
    follow_jumps(&outside, start);

    add_block(&inside, start);
    for (size_t i = 0; i < inside.found.count; i++) {
        LLVMValueRef branch = inside.found.items[i];
        bool leaves = opcode_of(branch) == LLVMRet;
        for (unsigned k = 0; k < LLVMGetNumSuccessors(branch); k++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(branch, k);
            if (map_find(&outside.is_found, LLVMGetBasicBlockTerminator(next), 0))
                leaves |= next != end;
            else
                add_block(&inside, next);
        }
        if (leaves)
            report_error(lowering, branch, "only SIMD_BREAK and SIMD_CONTINUE may leave a SIMD block");
    }
    release_search(&outside);
    release_search(&inside);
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
        if (is_mark(all.items[i], "@block_start", &number)) {
            const LLVMBasicBlockRef *end = (LLVMBasicBlockRef *)map_find(&ends, NULL, number);
            check_exits(lowering, LLVMGetInstructionParent(all.items[i]), end ? *end : NULL);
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
