/* Replaces each call of __cm::builtin() by what its name says (include/cm/core/builtin.h). By now all
 * functions are inlined and constants are folded, so this is also where the checks on them are made. */
#include "compiler/cm/lower/operations.h"

#include <stdlib.h>
#include <string.h>

static unsigned argument_count(LLVMValueRef call)
{
    return LLVMGetNumArgOperands(call) - 1;
}

static bool is_builtin(LLVMValueRef value, const char *name)
{
    const char *actual = builtin_name(value);
    return actual && !strcmp(actual, name);
}

static LLVMValueRef lower_undefined(struct references *references, LLVMValueRef call)
{
    return LLVMGetUndef(LLVMTypeOf(call));
}

/* Takes the condition, the message and its numbers. */
static LLVMValueRef lower_check(struct references *references, LLVMValueRef call)
{
    if (!LLVMIsNull(builtin_argument(call, 0)))
        return NULL;
    char *text = format_text("%s", constant_text(builtin_argument(call, 1)));
    for (unsigned i = 2; i < argument_count(call) && strstr(text, "%d"); i++) {
        long long number;
        const char *hole = strstr(text, "%d");
        char *filled = is_constant_int(builtin_argument(call, i), &number)
                           ? format_text("%.*s%lld%s", (int)(hole - text), text, number, hole + 2)
                           : format_text("%.*s?%s", (int)(hole - text), text, hole + 2);
        free(text);
        text = filled;
    }
    report_error(references->lowering, call, "%s", text);
    free(text);
    return NULL;
}

static LLVMValueRef lower_constant(struct references *references, LLVMValueRef call)
{
    LLVMValueRef value = builtin_argument(call, 0);
    if (!LLVMIsConstant(value))
        report_error(references->lowering, call, "%s must be a constant",
                     constant_text(builtin_argument(call, 1)));
    return value;
}

/* Takes the bytes of shared local memory that the kernel needs. */
static LLVMValueRef lower_slm(struct references *references, LLVMValueRef call)
{
    struct kernel *kernel = references->lowering->kernel;
    long long bytes;
    if (is_constant_int(builtin_argument(call, 0), &bytes))
        kernel->slm_bytes = MAX(kernel->slm_bytes, (unsigned)bytes);
    else
        report_error(references->lowering, call, "the size of shared local memory must be a constant");
    return NULL;
}

/* The kernel's _GENX_FLOAT_CONTROL_. The back end drops the branches that it decides. */
static LLVMValueRef lower_float_control(struct references *references, LLVMValueRef call)
{
    return int32(references->lowering->kernel->float_control);
}

static LLVMValueRef lower_intrinsic(struct lowering *lowering, LLVMValueRef call)
{
    struct values arguments = {0};
    for (unsigned i = 0; i < argument_count(call); i++) {
        LLVMValueRef argument = builtin_argument(call, i);
        if (is_builtin(argument, "@predicate"))
            argument = build_predicate(lowering, builtin_argument(argument, 0));
        values_add(&arguments, argument);
    }
    LLVMValueRef result = build_intrinsic(lowering, builtin_name(call), LLVMTypeOf(call), arguments.items,
                                          (unsigned)arguments.count);
    free((void *)arguments.items);
    return result;
}

static const struct operation {
    const char *name;
    LLVMValueRef (*lower)(struct references *references, LLVMValueRef call); /* NULL: it is removed later */
} operations[] = {
    {"@assign", lower_assign},
    {"@check", lower_check},
    {"@check_format", lower_check_format},
    {"@choose", lower_choose},
    {"@constant", lower_constant},
    {"@element", lower_element},
    {"@float_control", lower_float_control},
    {"@format"},
    {"@pack", lower_pack},
    {"@predicate"},
    {"@probe", lower_probe},
    {"@read", lower_read},
    {"@select"},
    {"@slm", lower_slm},
    {"@text", lower_text},
    {"@undefined", lower_undefined},
    {"@unpack", lower_unpack},
    {"@write", lower_write},
};

static void replace(LLVMValueRef call, LLVMValueRef value)
{
    if (LLVMGetFirstUse(call))
        LLVMReplaceAllUsesWith(call, value);
    LLVMInstructionEraseFromParent(call);
}

static void lower_call(struct references *references, LLVMValueRef call)
{
    const char *name = builtin_name(call);
    LLVMPositionBuilderBefore(references->lowering->builder, call);
    if (*name != '@') {
        replace(call, lower_intrinsic(references->lowering, call));
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
        if (!strcmp(name, operations[i].name)) {
            if (operations[i].lower)
                replace(call, operations[i].lower(references, call));
            return;
        }
    report_error(references->lowering, call, "the headers in cm/ are of another release: %s is unknown",
                 name);
}

void lower_builtins(struct lowering *lowering)
{
    struct values calls = find_builtin_calls(lowering), predicates = {0};
    struct references references;
    references_start(&references, lowering, &calls);
    for (size_t i = 0; i < calls.count; i++) {
        if (is_builtin(calls.items[i], "@predicate"))
            values_add(&predicates, calls.items[i]);
        lower_call(&references, calls.items[i]);
    }
    for (size_t i = 0; i < predicates.count; i++)
        replace(predicates.items[i], builtin_argument(predicates.items[i], 0));
    references_finish(&references);
    free((void *)predicates.items);
    free((void *)calls.items);
}
