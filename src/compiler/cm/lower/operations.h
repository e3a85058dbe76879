/* The operations that the headers ask for with __cm::builtin("@NAME", ...). builtins.c has their table. Each
 * builds before the call, and returns its value, or NULL if it has none. */
#pragma once

#include "compiler/cm/lower/references.h"

/* accesses.c. The first argument is the object. */
LLVMValueRef lower_read(struct references *references, LLVMValueRef call);
LLVMValueRef lower_write(struct references *references, LLVMValueRef call);
LLVMValueRef lower_assign(struct references *references, LLVMValueRef call);
LLVMValueRef lower_element(struct references *references, LLVMValueRef call);

/* masks.c */
LLVMValueRef lower_pack(struct references *references, LLVMValueRef call);
LLVMValueRef lower_unpack(struct references *references, LLVMValueRef call);
LLVMValueRef lower_choose(struct references *references, LLVMValueRef call);
/* A vector of i1: from a vector that is not 0 in the true lanes, or from an integer with a bit for each. */
LLVMValueRef build_predicate(struct lowering *lowering, LLVMValueRef mask);
LLVMValueRef predicate_from_bits(struct lowering *lowering, LLVMValueRef bits, unsigned lanes);

/* probes.c */
LLVMValueRef lower_probe(struct references *references, LLVMValueRef call);

/* print.c. "@text" gives the bytes of a string literal, padded with zeros. "@check_format" takes the format,
 * and for each argument its text or a value of its type. */
LLVMValueRef lower_text(struct references *references, LLVMValueRef call);
LLVMValueRef lower_check_format(struct references *references, LLVMValueRef call);
