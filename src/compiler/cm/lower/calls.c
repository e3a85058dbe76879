/* The calls that outlast the inlining. Those of __cm::builtin() are for builtins.c, and any other is an
 * error. */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>

/* The starts of mangled names. */
#define NEW_PREFIX "_Zn"
#define DELETE_PREFIX "_Zd"
#define BUILTIN_PREFIX "_ZN4__cm7builtinI"

const char *builtin_name(LLVMValueRef instruction)
{
    return starts_with(callee_name(instruction), BUILTIN_PREFIX)
               ? constant_text(LLVMGetOperand(instruction, 0))
               : NULL;
}

LLVMValueRef builtin_argument(LLVMValueRef call, unsigned index)
{
    return LLVMGetOperand(call, index + 1);
}

/* Every other call in the function has been inlined. */
static LLVMValueRef recursive_call_in(LLVMValueRef function, LLVMValueRef otherwise)
{
    struct values all = instructions_of(function);
    LLVMValueRef found = otherwise;
    for (size_t i = 0; i < all.count && found == otherwise; i++)
        if (*callee_name(all.items[i]) && !LLVMIsDeclaration(LLVMGetCalledValue(all.items[i])))
            found = all.items[i];
    free((void *)all.items);
    return found;
}

static void report_call(struct lowering *lowering, LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee))
        report_error(lowering, call, "inline assembly is not implemented");
    else if (!LLVMIsAFunction(callee))
        report_error(lowering, call, "calls through a pointer, and virtual functions, are not implemented");
    else if (starts_with(name_of(callee), BUILTIN_PREFIX))
        report_error(lowering, call, "an argument that chooses the operation must be a constant");
    else if (starts_with(name_of(callee), NEW_PREFIX) || starts_with(name_of(callee), DELETE_PREFIX))
        report_error(lowering, call, "a kernel has no heap, and so no new and no delete");
    else if (LLVMIsDeclaration(callee))
        report_error(lowering, call, "the function called here is declared, but not defined in this file");
    else
        report_error(lowering, recursive_call_in(callee, call),
                     "recursion is not allowed: a kernel has no stack");
}

/* Hints that the inliner leaves. They would keep the addresses of variables in use. */
static bool is_hint(const char *callee)
{
    return starts_with(callee, "llvm.lifetime.") || starts_with(callee, "llvm.invariant.") ||
           starts_with(callee, "llvm.experimental.noalias.");
}

static void remove_hint(LLVMValueRef call)
{
    if (LLVMGetFirstUse(call))
        LLVMReplaceAllUsesWith(call, LLVMGetUndef(LLVMTypeOf(call)));
    LLVMInstructionEraseFromParent(call);
}

struct values find_builtin_calls(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function), calls = {0};
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        if (builtin_name(instruction))
            values_add(&calls, instruction);
        else if (is_hint(callee_name(instruction)))
            remove_hint(instruction);
        else if (opcode_of(instruction) == LLVMCall && !starts_with(callee_name(instruction), "llvm."))
            report_call(lowering, instruction);
    }
    free((void *)all.items);
    return calls;
}
