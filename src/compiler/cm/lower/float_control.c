/* _GENX_FLOAT_CONTROL_ (include/cm/library/float_control.h). clang lists annotated functions in a global
 * array, and the back end reads a function attribute, from which it sets cr0 when the kernel starts. */
#include "compiler/cm/lower/private.h"

#include <stdlib.h>
#include <string.h>

#define ANNOTATION "cm_float_control"

/* The members of each element of that array. */
enum { ANNOTATED_VALUE, ANNOTATION_TEXT, ANNOTATION_FILE, ANNOTATION_LINE, ANNOTATION_ARGUMENTS };

/* The alternate mode, the rounding mode and the three denormal modes. */
enum { CONTROL_BITS = 1 << 0 | 3 << 4 | 1 << 6 | 1 << 7 | 1 << 10 };

static LLVMValueRef annotation_member(LLVMValueRef annotation, unsigned index)
{
    LLVMValueRef value = LLVMGetOperand(annotation, index);
    while (LLVMIsAConstantExpr(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

static void apply(struct lowering *lowering, LLVMValueRef annotation)
{
    LLVMValueRef function = annotation_member(annotation, ANNOTATED_VALUE);
    LLVMValueRef arguments = LLVMGetInitializer(annotation_member(annotation, ANNOTATION_ARGUMENTS));
    struct kernel *kernel = kernel_of(lowering, function);
    long long modes = 0; /* LLVM holds a struct of zeros without members */
    if (!LLVMIsNull(arguments))
        is_constant_int(LLVMGetOperand(arguments, 0), &modes);

    if (!is_kernel(function)) {
        report_error(lowering, function, "_GENX_FLOAT_CONTROL_ is for kernels, and this is not one");
    } else if (modes & ~CONTROL_BITS) {
        report_error(
            lowering, function,
            "_GENX_FLOAT_CONTROL_: %#llx is no combination of CM_RTE, CM_DENORM_ALLOW and their like", modes);
    } else if (kernel) {
        kernel->has_float_control = true;
        kernel->float_control |= (unsigned)modes;
    }
}

void find_float_controls(struct lowering *lowering)
{
    LLVMValueRef list = LLVMGetNamedGlobal(lowering->module, "llvm.global.annotations");
    LLVMValueRef annotations = list ? LLVMGetInitializer(list) : NULL;
    for (int i = 0; annotations && i < LLVMGetNumOperands(annotations); i++) {
        LLVMValueRef annotation = LLVMGetOperand(annotations, (unsigned)i);
        if (!strcmp(constant_text(annotation_member(annotation, ANNOTATION_TEXT)), ANNOTATION))
            apply(lowering, annotation);
    }
}

void declare_float_control(struct lowering *lowering)
{
    const struct kernel *kernel = lowering->kernel;
    if (!kernel->has_float_control)
        return;
    char *number = format_text("%u", kernel->float_control);
    LLVMAddTargetDependentFunctionAttr(kernel->function, "CMFloatControl", number);
    free(number);
}
