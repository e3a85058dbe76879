/* A kernel's name and arguments as the source spells them, from the debug information. */
#include "compiler/cm/lower/debug_info.h"
#include "compiler/cm/lower/private.h"

#include <string.h>

static const struct {
    const char *in_cxx, *in_cm;
} scalar_names[] = {
    {"unsigned char", "uchar"},      {"signed char", "char"}, {"unsigned short", "ushort"},
    {"unsigned int", "uint"},        {"long long", "long"},   {"unsigned long", "ulong"},
    {"unsigned long long", "ulong"}, {"_Float16", "half"},
};

static const char *scalar_name(const char *in_cxx)
{
    for (size_t i = 0; i < ARRAY_SIZE(scalar_names); i++)
        if (!strcmp(in_cxx, scalar_names[i].in_cxx))
            return scalar_names[i].in_cm;
    return in_cxx;
}

static const char *type_name(LLVMValueRef type)
{
    for (LLVMValueRef base; (base = node_operand(type, DI_TYPE_BASE));)
        type = base;
    char *name = node_text(type, DI_TYPE_NAME), element[64], rows[16], columns[16];
    const char *spelled = NULL;
    if (sscanf(name, "vector_of<%63[^[][%15[0-9]]", element, columns) == 2)
        spelled = format_text("vector<%s, %s>", scalar_name(element), columns);
    else if (sscanf(name, "matrix_of<%63[^[][%15[0-9]][%15[0-9]]", element, rows, columns) == 3)
        spelled = format_text("matrix<%s, %s, %s>", scalar_name(element), rows, columns);
    else
        spelled = format_text("%s", scalar_name(name));
    free(name);
    return spelled;
}

/* Of the types that have a base, only pointers, references and enums have a size of their own. */
static bool is_pointer_type(LLVMValueRef type)
{
    for (; type; type = node_operand(type, DI_TYPE_BASE)) {
        LLVMMetadataRef node = LLVMValueAsMetadata(type);
        if (LLVMGetMetadataKind(node) == LLVMDIDerivedTypeMetadataKind && LLVMDITypeGetSizeInBits(node))
            return true;
    }
    return false;
}

/* clang writes a template's number with its type, as 4U or (short)4. The user writes 4. */
static void drop_number_types(char *name)
{
    char *to = name;
    for (const char *from = name; *from;) {
        bool starts_argument = from > name && strchr("< ", from[-1]);
        const char *after_cast = starts_argument && *from == '(' ? strchr(from, ')') : NULL;
        const char *number = after_cast ? after_cast + 1 : from;
        size_t length = starts_argument ? strspn(number, "-0123456789") : 0;
        if (!length) {
            *to++ = *from++;
            continue;
        }
        memmove(to, number, length);
        to += length;
        from = number + length + strspn(number + length, "UL");
    }
    *to = '\0';
}

char *kernel_name(LLVMValueRef function)
{
    LLVMMetadataRef metadata = LLVMGetSubprogram(function);
    if (!metadata)
        return format_text("%s", name_of(function));
    char *name = node_text(LLVMMetadataAsValue(LLVMGetGlobalContext(), metadata), DI_SUBPROGRAM_NAME);
    drop_number_types(name);
    return name;
}

void describe_kernel(struct lowering *lowering, LLVMValueRef function, struct lower_kernel *description)
{
    LLVMMetadataRef metadata = LLVMGetSubprogram(function);
    if (!metadata) {
        report_error(lowering, NULL, "the kernel %s has no debug information, which the compiler needs",
                     name_of(function));
        return;
    }
    LLVMValueRef subprogram = LLVMMetadataAsValue(LLVMGetGlobalContext(), metadata);
    LLVMValueRef types = node_operand(node_operand(subprogram, DI_SUBPROGRAM_TYPE), DI_SUBROUTINE_TYPES);
    LLVMValueRef variables = node_operand(subprogram, DI_SUBPROGRAM_VARIABLES);

    const char *name = kernel_name(function);
    /* The first type is the result's. If void is the only one, LLVM's C API shows an empty list. */
    unsigned type_count = LLVMGetMDNodeNumOperands(types), count = type_count ? type_count - 1 : 0;
    unsigned file_length;
    const char *file = LLVMGetDebugLocFilename(function, &file_length);
    *description = (struct lower_kernel){
        .name = name,
        .file = format_text("%.*s", (int)file_length, file),
        .line = LLVMGetDebugLocLine(function),
        .arguments = allocate(count, sizeof *description->arguments),
        .argument_count = count,
    };
    for (unsigned i = 0; i < count; i++)
        description->arguments[i] = (struct lower_argument){
            .name = node_text(node_operand(variables, i), DI_VARIABLE_NAME),
            .type_name = type_name(node_operand(types, i + 1)),
            .is_pointer = is_pointer_type(node_operand(types, i + 1)),
        };

    if (node_operand(types, 0))
        report_error(lowering, function, "the kernel %s must return void", name);
    else if (count != LLVMCountParams(function))
        report_error(lowering, function, "the kernel %s has an empty struct or ... among its arguments",
                     name);
}
