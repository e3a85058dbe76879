/* Small helpers over LLVM's C API. */
#include "compiler/cm/lower/ir.h"

#include "util/array.h"

#include <search.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

static _Noreturn void out_of_memory(void)
{
    fputs("out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t item_bytes)
{
    void *items = calloc(MAX(count, 1), item_bytes);
    if (!items)
        out_of_memory();
    return items;
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

void values_add(struct values *list, LLVMValueRef value)
{
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        out_of_memory();
    list->items[list->count++] = value;
}

struct values instructions_of(LLVMValueRef function)
{
    struct values list = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef next = LLVMGetFirstInstruction(block); next; next = LLVMGetNextInstruction(next))
            values_add(&list, next);
    return list;
}

struct values users_of(LLVMValueRef value)
{
    struct values list = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        values_add(&list, LLVMGetUser(use));
    return list;
}

/* The record follows it. */
struct map_key {
    uintptr_t value;
    long long number;
};

static int compare_keys(const void *left, const void *right)
{
    const struct map_key *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

void *map_find(void *const *map, LLVMValueRef value, long long number)
{
    const struct map_key key = {(uintptr_t)value, number};
    struct map_key **found = (struct map_key **)tfind(&key, map, compare_keys);
    return found ? *found + 1 : NULL;
}

void *map_add(void **map, LLVMValueRef value, long long number, size_t record_bytes)
{
    void *record = map_find(map, value, number);
    if (record)
        return record;
    struct map_key *key = allocate(1, sizeof *key + record_bytes);
    *key = (struct map_key){(uintptr_t)value, number};
    if (!tsearch(key, map, compare_keys))
        out_of_memory();
    return key + 1;
}

void map_free(void *map)
{
    tdestroy(map, free);
}

const char *name_of(LLVMValueRef value)
{
    size_t length;
    return LLVMGetValueName2(value, &length);
}

const char *callee_name(LLVMValueRef instruction)
{
    LLVMValueRef callee = opcode_of(instruction) == LLVMCall ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMIsAFunction(callee) ? name_of(callee) : "";
}

const char *constant_text(LLVMValueRef value)
{
    while (LLVMIsAConstantExpr(value))
        value = LLVMGetOperand(value, 0);
    LLVMValueRef text = LLVMIsAGlobalVariable(value) ? LLVMGetInitializer(value) : NULL;
    if (text && LLVMIsNull(text))
        return "";
    size_t length;
    return text && LLVMIsAConstantDataArray(text) && LLVMIsConstantString(text)
               ? LLVMGetAsString(text, &length)
               : NULL;
}

LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

bool is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

bool is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(element_type(type)) == LLVMIntegerTypeKind;
}

LLVMTypeRef element_type(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetElementType(type) : type;
}

unsigned element_count(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef pointee_type(LLVMValueRef pointer)
{
    return LLVMGetElementType(LLVMTypeOf(pointer));
}

bool is_struct_named(LLVMTypeRef type, const char *prefix)
{
    const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    return name && starts_with(name, "struct.") && starts_with(name + strlen("struct."), prefix);
}

LLVMValueRef int32(long long number)
{
    return LLVMConstInt(LLVMInt32Type(), (unsigned long long)number, true);
}

bool is_constant_int(LLVMValueRef value, long long *number)
{
    if (!LLVMIsAConstantInt(value))
        return false;
    *number = LLVMConstIntGetSExtValue(value);
    return true;
}

LLVMValueRef build_splat(LLVMBuilderRef builder, LLVMValueRef scalar, unsigned count)
{
    LLVMValueRef unset = LLVMGetUndef(LLVMVectorType(LLVMTypeOf(scalar), count));
    LLVMValueRef first = LLVMBuildInsertElement(builder, unset, scalar, int32(0), "");
    return LLVMBuildShuffleVector(builder, first, unset,
                                  LLVMConstNull(LLVMVectorType(LLVMInt32Type(), count)), "");
}
