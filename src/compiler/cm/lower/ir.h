/* Small helpers over LLVM's C API. */
#pragma once

#include "compiler/cm/lower/llvm14.h"
#include "util/macros.h"
#include "util/text.h"

/* A growing list. A pass collects the instructions that it will change first, so that it may erase any. */
struct values {
    LLVMValueRef *items;
    size_t count, capacity;
};

/* These end the process with a message if memory runs out. */
void *allocate(size_t count, size_t item_bytes);
char *format_text(const char *format, ...) PRINTF_LIKE(1);
void values_add(struct values *list, LLVMValueRef value);

struct values instructions_of(LLVMValueRef function);
struct values users_of(LLVMValueRef value);

/* Finds a record by a value and a number. `*map` starts as NULL; a new record is filled with zeros. */
void *map_find(void *const *map, LLVMValueRef value, long long number);
void *map_add(void **map, LLVMValueRef value, long long number, size_t record_bytes);
void map_free(void *map);

const char *name_of(LLVMValueRef value);
/* The name of the function that an instruction calls directly, or else "". */
const char *callee_name(LLVMValueRef instruction);
/* The text of a string constant, or NULL. */
const char *constant_text(LLVMValueRef value);
/* Of an instruction or a constant expression; 0 for any other value. */
LLVMOpcode opcode_of(LLVMValueRef value);

bool is_vector(LLVMTypeRef type);
bool is_pointer(LLVMTypeRef type);
bool is_integer(LLVMTypeRef type); /* or a vector of them */
/* A scalar counts as a vector of one element. */
LLVMTypeRef element_type(LLVMTypeRef type);
unsigned element_count(LLVMTypeRef type);
LLVMTypeRef pointee_type(LLVMValueRef pointer);
/* Whether the type is a struct whose name in C++ begins so. */
bool is_struct_named(LLVMTypeRef type, const char *prefix);

LLVMValueRef int32(long long number);
bool is_constant_int(LLVMValueRef value, long long *number);
LLVMValueRef build_splat(LLVMBuilderRef builder, LLVMValueRef scalar, unsigned count);
