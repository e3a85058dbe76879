/* The helpers of copying.h. LLVM's C API has none of the classes with which its own passes do this. */
#include "compiler/jit/ir/copying.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The key comes first, so that the address of a key serves to search for its entry. */
struct noted {
    const void *key;
    max_align_t note[];
};

static int compare_keys(const void *a, const void *b)
{
    uintptr_t left = *(const uintptr_t *)a, right = *(const uintptr_t *)b;
    return (left > right) - (left < right);
}

void *ir_note(struct ir_notes *notes, const void *key)
{
    struct noted **found = tfind(&key, &notes->tree, compare_keys);
    if (found)
        return (*found)->note;
    struct noted *entry = compiler_alloc(1, sizeof *entry + notes->note_bytes);
    entry->key = key;
    if (!tsearch(entry, &notes->tree, compare_keys))
        compiler_fail("out of memory");
    return entry->note;
}

/* Fills `order` from its end. */
static void visit(LLVMBasicBlockRef block, struct ir_notes *visited, struct ir_blocks *order)
{
    bool *is_visited = ir_note(visited, block);
    if (*is_visited)
        return;
    *is_visited = true;
    ir_ref terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        visit(LLVMGetSuccessor(terminator, i), visited, order);
    *--order->items = block;
    order->count++;
}

struct ir_blocks ir_order_blocks(LLVMBasicBlockRef first)
{
    unsigned most = LLVMCountBasicBlocks(LLVMGetBasicBlockParent(first));
    struct ir_blocks order = {(LLVMBasicBlockRef *)compiler_alloc(most, sizeof(LLVMBasicBlockRef)) + most};
    struct ir_notes visited = {sizeof(bool)};
    visit(first, &visited, &order);
    tdestroy(visited.tree, free);
    return order;
}

unsigned ir_count_instructions(struct ir_blocks blocks)
{
    unsigned count = 0;
    for (unsigned i = 0; i < blocks.count; i++)
        IR_FOR_EACH_INSTRUCTION (instruction, blocks.items[i])
            count++;
    return count;
}

void ir_begin_function_like(const char *name, ir_ref model, unsigned extra_dwords)
{
    unsigned count = LLVMCountParams(model);
    LLVMTypeRef *types = compiler_alloc(count + extra_dwords, sizeof(LLVMTypeRef));
    LLVMGetParamTypes(LLVMGlobalGetValueType(model), types);
    for (unsigned i = count; i < count + extra_dwords; i++)
        types[i] = ir_i32_type();
    ir_begin_function(name, ir_i32_type(), types, count + extra_dwords);
    free(types);
}

ir_ref ir_copy(ir_ref instruction, const ir_ref *operands)
{
    ir_ref copy = LLVMInstructionClone(instruction);
    for (int i = 0; i < LLVMGetNumOperands(copy); i++)
        LLVMSetOperand(copy, (unsigned)i, operands[i]);
    LLVMInsertIntoBuilder(ir.builder, copy);
    return copy;
}

bool ir_calls_intrinsic(ir_ref instruction, const char *prefix)
{
    ir_ref callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMIsAFunction(callee) &&
           !strncmp(LLVMGetValueName2(callee, &(size_t){0}), prefix, strlen(prefix));
}

bool ir_has_side_effects(ir_ref instruction)
{
    if (LLVMIsACallInst(instruction))
        return !ir_calls_intrinsic(instruction, "llvm.") ||
               ir_calls_intrinsic(instruction, "llvm.masked.s") ||
               ir_calls_intrinsic(instruction, "llvm.mem");
    return LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction) || LLVMIsAFenceInst(instruction);
}

/* The name of an intrinsic that works lane by lane and is overloaded on one type, or NULL. */
static const char *lanewise_intrinsic(ir_ref instruction)
{
    static const char *const names[] = {
        "llvm.smin",     "llvm.smax",     "llvm.umin",     "llvm.umax",     "llvm.abs",
        "llvm.uadd.sat", "llvm.usub.sat", "llvm.sadd.sat", "llvm.ssub.sat", "llvm.fma",
        "llvm.fabs",     "llvm.sqrt",     "llvm.floor",    "llvm.rint",     "llvm.arithmetic.fence"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (ir_calls_intrinsic(instruction, names[i]))
            return names[i];
    return NULL;
}

bool ir_is_lanewise(ir_ref instruction)
{
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
           LLVMIsACmpInst(instruction) || LLVMIsASelectInst(instruction) ||
           LLVMIsAUnaryOperator(instruction) || lanewise_intrinsic(instruction);
}

ir_ref ir_copy_lanewise(ir_ref instruction, ir_ref *operands, unsigned lanes)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    ir_ref a = operands[0], b = operands[1];
    switch (opcode) {
    case LLVMICmp: return LLVMBuildICmp(ir.builder, LLVMGetICmpPredicate(instruction), a, b, "");
    case LLVMFCmp: return LLVMBuildFCmp(ir.builder, LLVMGetFCmpPredicate(instruction), a, b, "");
    case LLVMSelect: return ir_select(a, b, operands[2]);
    case LLVMFNeg: return LLVMBuildFNeg(ir.builder, a, "");
    case LLVMCall:
        return ir_call_intrinsic(lanewise_intrinsic(instruction), operands,
                                 LLVMGetNumArgOperands(instruction));
    default:
        return LLVMIsACastInst(instruction)
                   ? ir_cast(opcode, a, ir_vector_type(ir_element_type(instruction), lanes))
                   : ir_binary(opcode, a, b);
    }
}
