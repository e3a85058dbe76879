/* What the targets share to build the slow paths of messages. These are outlined: many messages call one
 * helper function, which keeps the thread function small and quick to compile. */
#pragma once

#include "compiler/jit/lower/translation.h"

/* Calls the helper of this name. The first call creates it, and has `body` emit its code. It returns nothing,
 * since LLVM 16 allows no result under the preserve_all convention. */
typedef void outlined_body(const void *context);
void call_outlined(const char *name, LLVMCallConv convention, outlined_body *body, const void *context,
                   ir_ref *arguments, unsigned count);

/* An IR_LIST that starts with the three arguments that every function of struct jit_runtime takes. */
#define RUNTIME_ARGUMENTS(...)                                              \
    IR_LIST(thread_parameter(THREAD_CALL), thread_parameter(THREAD_REPORT), \
            thread_parameter(THREAD_LOCAL_MEMORY), __VA_ARGS__)

/* After a call to the units: returns from the thread function if they have reported a fault. Unless it is
 * NULL, `instruction_offset` replaces the place in their report. */
void return_if_faulted(ir_ref instruction_offset);
