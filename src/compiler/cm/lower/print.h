/* The compiler's part in printf (include/cm/library/printf.h). These are operations of builtins.c. */
#pragma once

#include "compiler/cm/lower/references.h"

/* "@text": the bytes of a string literal, padded with zeros. */
LLVMValueRef lower_text(struct references *references, LLVMValueRef call);
/* "@check_format": takes the format, and for each argument its text or a value of its type. */
LLVMValueRef lower_check_format(struct references *references, LLVMValueRef call);
