/* Calls of the intrinsics of Intel's back end (Intrinsic_definitions.py in intel/vc-intrinsics lists them).
 */
#include "compiler/cm/lower/private.h"

#include <ctype.h>
#include <stdlib.h>

/* As LLVM mangles it into the name of an overloaded intrinsic: i32, v16f32. */
static void write_type(const struct lowering *lowering, FILE *name, LLVMTypeRef type)
{
    if (is_vector(type))
        fprintf(name, "v%u", element_count(type));
    if (is_integer(type))
        fprintf(name, "i%u", LLVMGetIntTypeWidth(element_type(type)));
    else
        fprintf(name, "f%u", 8 * bytes_of(lowering, element_type(type)));
}

LLVMValueRef build_intrinsic(struct lowering *lowering, const char *pattern, LLVMTypeRef result,
                             LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef *types = (LLVMTypeRef *)allocate(count, sizeof(LLVMTypeRef));
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);

    char name[512] = "";
    FILE *stream = fmemopen(name, sizeof name, "w");
    if (!starts_with(pattern, "llvm."))
        fputs("llvm.genx.", stream);
    for (const char *c = pattern; *c; c++) {
        if (*c != '$') {
            fputc(*c, stream);
            continue;
        }
        c++;
        unsigned index = (unsigned)(isdigit((unsigned char)*c) ? *c - '0' : *c - 'a' + 10);
        write_type(lowering, stream, index < count && *c != 'r' ? types[index] : result);
    }
    fclose(stream);

    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    free((void *)types);
    LLVMValueRef function = LLVMGetNamedFunction(lowering->module, name);
    if (!function)
        function = LLVMAddFunction(lowering->module, name, type);
    if (pointee_type(function) == type)
        return LLVMBuildCall2(lowering->builder, type, function, arguments, count, "");
    report_error(lowering, NULL, "internal error: %s is called with two different signatures", name);
    return LLVMGetUndef(result);
}

/* The maximum of a value and the least one is that value, and the back end does not know it. */
LLVMValueRef build_opaque_copy(struct lowering *lowering, LLVMValueRef value)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef type = LLVMTypeOf(value), computed = type;
    if (element_type(type) == LLVMInt64Type())
        computed = LLVMVectorType(LLVMInt32Type(), 2 * element_count(type));
    LLVMTypeRef element = element_type(computed);
    LLVMValueRef least = LLVMConstInt(element, 1ull << (LLVMGetIntTypeWidth(element) - 1), false);
    LLVMValueRef operands[] = {LLVMBuildBitCast(builder, value, computed, ""),
                               is_vector(computed) ? build_splat(builder, least, element_count(computed))
                                                   : least};
    LLVMValueRef copy = build_intrinsic(lowering, "smax.$r.$0", computed, operands, ARRAY_SIZE(operands));
    return LLVMBuildBitCast(builder, copy, type, "");
}

void separate_operand(struct lowering *lowering, LLVMValueRef user, unsigned index)
{
    LLVMValueRef operand = LLVMGetOperand(user, index);
    LLVMPositionBuilderBefore(lowering->builder, user);
    if (!LLVMIsConstant(operand))
        LLVMSetOperand(user, index, build_opaque_copy(lowering, operand));
}

void separate_result(struct lowering *lowering, LLVMValueRef instruction)
{
    struct values users = users_of(instruction);
    LLVMPositionBuilderBefore(lowering->builder, LLVMGetNextInstruction(instruction));
    LLVMValueRef copy = build_opaque_copy(lowering, instruction);
    for (size_t i = 0; i < users.count; i++)
        for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(users.items[i]); k++)
            if (LLVMGetOperand(users.items[i], k) == instruction)
                LLVMSetOperand(users.items[i], k, copy);
    free((void *)users.items);
}
