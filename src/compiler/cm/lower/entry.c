/* A kernel's entry, as the back end wants it. C++ passes a class by its address; the entry takes each
 * argument by value, in the registers that the runtime fills, and says which are surfaces and samplers. */
#include "compiler/cm/lower/region.h"

#include <stdlib.h>
#include <string.h>

/* r0 is the thread's header, and the runtime fills the registers after it. */
enum { MAX_ARGUMENT_BYTES = REGISTER_FILE_BYTES - 32 };

static bool is_aggregate(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

static unsigned member_count(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetArrayLength(type)
                                                      : LLVMCountStructElementTypes(type);
}

static LLVMTypeRef member_type(LLVMTypeRef type, unsigned index)
{
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetElementType(type)
                                                      : LLVMStructGetTypeAtIndex(type, index);
}

/* The type is such a struct, or has one among its members. */
static bool contains(LLVMTypeRef type, const char *name)
{
    if (is_struct_named(type, name))
        return true;
    unsigned distinct = LLVMGetTypeKind(type) == LLVMArrayTypeKind ? 1
                        : is_aggregate(type)                       ? member_count(type)
                                                                   : 0;
    for (unsigned i = 0; i < distinct; i++)
        if (contains(member_type(type, i), name))
            return true;
    return false;
}

static bool contains_pointer(LLVMTypeRef type)
{
    for (unsigned i = 0; is_aggregate(type) && i < member_count(type); i++)
        if (contains_pointer(member_type(type, i)))
            return true;
    return is_pointer(type);
}

/* The scalar or vector that a class wraps, or NULL if it has several members. */
static LLVMTypeRef wrapped_type(LLVMTypeRef type)
{
    while (LLVMGetTypeKind(type) == LLVMStructTypeKind && member_count(type) == 1)
        type = member_type(type, 0);
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind && !is_aggregate(member_type(type, 0)))
        return LLVMVectorType(member_type(type, 0), member_count(type));
    return is_aggregate(type) ? NULL : type;
}

static enum argument_kind kind_of(LLVMTypeRef type)
{
    if (is_struct_named(type, "SurfaceIndex") || contains(type, "__cm::surface_vector"))
        return ARGUMENT_SURFACE;
    if (is_struct_named(type, "SamplerIndex") || contains(type, "__cm::sampler_vector"))
        return ARGUMENT_SAMPLER;
    return ARGUMENT_VALUE;
}

/* Why the runtime cannot pass this class, or NULL. */
static const char *class_problem(LLVMTypeRef type)
{
    if (is_struct_named(type, "__cm::vector_ref_of") || is_struct_named(type, "__cm::matrix_ref_of"))
        return "is a reference; a kernel takes its arguments by value";
    if (contains_pointer(type))
        return "holds a pointer; a kernel reaches memory through a SurfaceIndex";
    bool is_index = kind_of(type) != ARGUMENT_VALUE && wrapped_type(type);
    bool has_index =
        kind_of(type) != ARGUMENT_VALUE || contains(type, "SurfaceIndex") || contains(type, "SamplerIndex");
    if (has_index && !is_index)
        return "holds a SurfaceIndex or SamplerIndex; each must be an argument of its own";
    return NULL;
}

/* NULL after an error. */
static LLVMTypeRef passed_type(struct lowering *lowering, unsigned index)
{
    struct kernel *kernel = lowering->kernel;
    const struct lower_argument *argument = &kernel->description->arguments[index];
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel->function, index));
    if (!is_pointer(type))
        return type == LLVMInt1Type() ? LLVMInt8Type() : type;

    type = LLVMGetElementType(type);
    const char *problem = argument->is_pointer
                              ? "is a pointer or a reference; a kernel reaches memory through a SurfaceIndex"
                              : class_problem(type);
    if (problem) {
        report_error(lowering, kernel->function, "the argument '%s' of %s %s", argument->name,
                     kernel->description->name, problem);
        return NULL;
    }
    kernel->argument_kinds[index] = kind_of(type);
    if (wrapped_type(type))
        return wrapped_type(type);
    unsigned alignment = LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(lowering->module), type);
    unsigned unit = MIN(alignment, 4);
    return LLVMVectorType(LLVMIntType(8 * unit), bytes_of(lowering, type) / unit);
}

/* Member by member, because SROA cannot split a store of the whole. */
static void unpack(struct lowering *lowering, LLVMValueRef passed, unsigned offset, LLVMValueRef address)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(lowering->module);
    LLVMTypeRef type = pointee_type(address), plain = wrapped_type(type);
    if (plain) {
        const struct region region = dense_region(lowering, passed, int32(offset), plain);
        address = LLVMBuildBitCast(builder, address, LLVMPointerType(plain, 0), "");
        LLVMSetAlignment(LLVMBuildStore(builder, region_read(lowering, &region, plain), address),
                         (unsigned)region.stride);
        return;
    }
    for (unsigned i = 0; i < member_count(type); i++) {
        LLVMValueRef path[] = {int32(0), int32(i)};
        unsigned long long at = LLVMGetTypeKind(type) == LLVMArrayTypeKind
                                    ? i * LLVMABISizeOfType(layout, member_type(type, i))
                                    : LLVMOffsetOfElement(layout, type, i);
        unpack(lowering, passed, offset + (unsigned)at, LLVMBuildGEP2(builder, type, address, path, 2, ""));
    }
}

/* What the old function's parameter stands for, given the new one's. */
static LLVMValueRef received(struct lowering *lowering, LLVMValueRef parameter, LLVMTypeRef wanted)
{
    if (wanted == LLVMInt1Type())
        return LLVMBuildICmp(lowering->builder, LLVMIntNE, parameter, LLVMConstNull(LLVMTypeOf(parameter)),
                             "");
    if (!is_pointer(wanted))
        return parameter;
    LLVMValueRef object = add_variable(lowering, LLVMGetElementType(wanted), NULL);
    unpack(lowering, add_variable(lowering, LLVMTypeOf(parameter), parameter), 0, object);
    return object;
}

/* Moves the kernel's code into a function with the new parameters. */
void make_entry(struct lowering *lowering)
{
    struct kernel *kernel = lowering->kernel;
    LLVMValueRef old = kernel->function;
    unsigned count = LLVMCountParams(old), errors = lowering->error_count, bytes = 0;
    LLVMTypeRef *types = (LLVMTypeRef *)allocate(count, sizeof(LLVMTypeRef));
    kernel->argument_kinds = allocate(count, sizeof *kernel->argument_kinds);
    for (unsigned i = 0; i < count; i++)
        if ((types[i] = passed_type(lowering, i)))
            bytes += bytes_of(lowering, types[i]);
    if (bytes > MAX_ARGUMENT_BYTES)
        report_error(lowering, old,
                     "the arguments of %s take %u bytes, and the registers hold %d; pass some in a buffer",
                     kernel->description->name, bytes, MAX_ARGUMENT_BYTES);
    if (lowering->error_count > errors) {
        free((void *)types);
        return;
    }

    /* The back end finds a kernel's function by the kernel's name. */
    LLVMSetValueName2(old, "", 0);
    kernel->function = LLVMAddFunction(lowering->module, kernel->description->name,
                                       LLVMFunctionType(LLVMVoidType(), types, count, false));
    free((void *)types);
    LLVMSetSubprogram(kernel->function, LLVMGetSubprogram(old));
    LLVMSetSubprogram(old, NULL);
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(kernel->function, block);
    }
    LLVMPositionBuilderBefore(lowering->builder,
                              LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(kernel->function)));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef parameter = LLVMGetParam(old, i);
        LLVMReplaceAllUsesWith(parameter,
                               received(lowering, LLVMGetParam(kernel->function, i), LLVMTypeOf(parameter)));
    }
}

/* A node that holds `item` once for each of the kernel's arguments, or their kinds if it is NULL. It must
 * never become an LLVMValueRef, which would turn a node of one constant into that constant. */
static LLVMMetadataRef argument_list(const struct kernel *kernel, LLVMValueRef item)
{
    unsigned count = LLVMCountParams(kernel->function);
    LLVMMetadataRef *items = (LLVMMetadataRef *)allocate(count, sizeof(LLVMMetadataRef));
    for (unsigned i = 0; i < count; i++)
        items[i] = LLVMValueAsMetadata(item ? item : int32(kernel->argument_kinds[i]));
    LLVMMetadataRef node = LLVMMDNodeInContext2(LLVMGetGlobalContext(), items, count);
    free((void *)items);
    return node;
}

/* The fields are those of KernelMDOp in vc-intrinsics' GenXMetadata.h. */
void declare_entry(struct lowering *lowering)
{
    const struct kernel *kernel = lowering->kernel;
    const char *name = kernel->description->name;
    LLVMSetDLLStorageClass(kernel->function, LLVMDLLExportStorageClass);
    LLVMSetFunctionCallConv(kernel->function, LLVMSPIRKERNELCallConv);
    LLVMAddTargetDependentFunctionAttr(kernel->function, "CMGenxMain", "");

    LLVMMetadataRef fields[] = {
        LLVMValueAsMetadata(kernel->function),
        LLVMValueAsMetadata(LLVMMDString(name, (unsigned)strlen(name))),
        argument_list(kernel, NULL),
        LLVMValueAsMetadata(int32(kernel->slm_bytes)),
        LLVMValueAsMetadata(int32(0)),   /* the arguments' offsets, which the back end chooses */
        argument_list(kernel, int32(0)), /* whether each is an input or an output: only for linking */
        argument_list(kernel, LLVMMDString("", 0)), /* their types, which only OpenCL asks for */
        LLVMValueAsMetadata(int32(0)),              /* named barriers */
    };
    LLVMMetadataRef node = LLVMMDNodeInContext2(LLVMGetGlobalContext(), fields, ARRAY_SIZE(fields));
    LLVMAddNamedMetadataOperand(lowering->module, "genx.kernels",
                                LLVMMetadataAsValue(LLVMGetGlobalContext(), node));
}
