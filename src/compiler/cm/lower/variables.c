/* Variables: their sizes, and global ones. A global variable is private to a thread, so each kernel gets a
 * local one in its place. */
#include "compiler/cm/lower/debug_info.h"
#include "compiler/cm/lower/private.h"

#include <string.h>

LLVMValueRef add_variable(struct lowering *lowering, LLVMTypeRef type, LLVMValueRef initial)
{
    LLVMBuilderRef at_entry = LLVMCreateBuilder();
    LLVMBasicBlockRef entry = LLVMGetFirstBasicBlock(lowering->kernel->function);
    LLVMPositionBuilder(at_entry, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(at_entry, type, "");
    if (initial)
        LLVMBuildStore(at_entry, initial, variable);
    LLVMDisposeBuilder(at_entry);
    return variable;
}

static void check_size(struct lowering *lowering, LLVMValueRef place, const char *name, LLVMTypeRef type)
{
    bool is_object = is_struct_named(type, "__cm::vector_of") || is_struct_named(type, "__cm::matrix_of");
    if (is_object && bytes_of(lowering, type) > REGISTER_FILE_BYTES)
        report_error(lowering, place,
                     "'%s' takes %u bytes, and cannot fit the %d bytes of a thread's registers", name,
                     bytes_of(lowering, type), REGISTER_FILE_BYTES);
}

/* Also drops the declarations, which nothing needs afterwards. A temporary has none, and may be larger: the
 * back end computes it in pieces. */
void check_variable_sizes(struct lowering *lowering, LLVMValueRef function)
{
    struct values all = instructions_of(function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef call = all.items[i];
        if (!starts_with(callee_name(call), "llvm.dbg."))
            continue;
        if (!strcmp(callee_name(call), "llvm.dbg.declare")) {
            LLVMValueRef address = node_operand(LLVMGetOperand(call, 0), 0);
            char *name = node_text(LLVMGetOperand(call, 1), DI_VARIABLE_NAME);
            if (address && is_pointer(LLVMTypeOf(address)))
                check_size(lowering, call, name, pointee_type(address));
            free(name);
        }
        lowering->has_labels |= !strcmp(callee_name(call), "llvm.dbg.label");
        LLVMInstructionEraseFromParent(call);
    }
    free((void *)all.items);
}

/* Each thread initializes its own globals. What a kernel does not use goes away as dead code. */
void call_constructors(struct lowering *lowering)
{
    LLVMValueRef list = LLVMGetNamedGlobal(lowering->module, "llvm.global_ctors");
    LLVMValueRef entries = list ? LLVMGetInitializer(list) : NULL, kernel = lowering->kernel->function;
    LLVMPositionBuilderBefore(lowering->builder, LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(kernel)));
    LLVMSetCurrentDebugLocation2(lowering->builder, LLVMDIBuilderCreateDebugLocation(
                                                        LLVMGetGlobalContext(), LLVMGetDebugLocLine(kernel),
                                                        0, LLVMGetSubprogram(kernel), NULL));
    for (int i = 0; entries && i < LLVMGetNumOperands(entries); i++) {
        LLVMValueRef constructor = LLVMGetOperand(LLVMGetOperand(entries, (unsigned)i), 1);
        LLVMValueRef call =
            LLVMBuildCall2(lowering->builder, pointee_type(constructor), constructor, NULL, 0, "");
        LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(constructor));
    }
}

struct localizer {
    struct lowering *lowering;
    bool constants_too;
    void *locals; /* an LLVMValueRef for each global */
};

static LLVMValueRef localized(struct localizer *localizer, LLVMValueRef constant, LLVMValueRef user);

/* Stores an array of numbers as one vector, and anything else member by member. */
static void store_initializer(struct localizer *localizer, LLVMValueRef address, LLVMValueRef value,
                              LLVMValueRef user)
{
    LLVMBuilderRef builder = localizer->lowering->builder;
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (LLVMIsUndef(value))
        return;
    if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind) {
        LLVMBuildStore(builder, localized(localizer, value, user), address);
        return;
    }

    unsigned count = kind == LLVMArrayTypeKind ? LLVMGetArrayLength(type) : LLVMCountStructElementTypes(type);
    LLVMValueRef *members = (LLVMValueRef *)allocate(count, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < count; i++)
        members[i] = LLVMBuildExtractValue(builder, value, i, "");
    bool has_numbers = count && (LLVMIsAConstantInt(members[0]) || LLVMIsAConstantFP(members[0]));
    if (kind == LLVMArrayTypeKind && has_numbers) {
        LLVMValueRef vector = LLVMConstVector(members, count);
        address = LLVMBuildBitCast(builder, address, LLVMPointerType(LLVMTypeOf(vector), 0), "");
        LLVMSetAlignment(LLVMBuildStore(builder, vector, address),
                         bytes_of(localizer->lowering, LLVMTypeOf(members[0])));
    } else {
        for (unsigned i = 0; i < count; i++) {
            LLVMValueRef path[] = {int32(0), int32(i)};
            store_initializer(localizer, LLVMBuildGEP2(builder, type, address, path, 2, ""), members[i],
                              user);
        }
    }
    free((void *)members);
}

static LLVMValueRef local_for(struct localizer *localizer, LLVMValueRef global, LLVMValueRef user)
{
    struct lowering *lowering = localizer->lowering;
    if (LLVMIsGlobalConstant(global) && !localizer->constants_too)
        return global;
    LLVMValueRef *local = (LLVMValueRef *)map_add(&localizer->locals, global, 0, sizeof(LLVMValueRef));
    if (*local)
        return *local;

    *local = LLVMBuildAlloca(lowering->builder, pointee_type(global), "");
    if (LLVMIsDeclaration(global)) {
        report_error(lowering, user, "the variable '%s' is declared, but not defined in this file",
                     name_of(global));
        return *local;
    }
    check_size(lowering, global, name_of(global), pointee_type(global));
    store_initializer(localizer, *local, LLVMGetInitializer(global), user);
    return *local;
}

/* The constant itself, or instructions that compute it from local variables. */
static LLVMValueRef localized(struct localizer *localizer, LLVMValueRef constant, LLVMValueRef user)
{
    if (LLVMIsAGlobalVariable(constant))
        return local_for(localizer, constant, user);
    if (!LLVMIsAConstantExpr(constant))
        return constant;
    LLVMValueRef old_base = LLVMGetOperand(constant, 0), base = localized(localizer, old_base, user);
    if (base == old_base)
        return constant;

    LLVMBuilderRef builder = localizer->lowering->builder;
    if (opcode_of(constant) == LLVMBitCast)
        return LLVMBuildBitCast(builder, base, LLVMTypeOf(constant), "");
    if (opcode_of(constant) != LLVMGetElementPtr) {
        report_error(localizer->lowering, user, "the address of a variable is used as a number");
        return constant;
    }
    struct values path = {0};
    for (int i = 1; i < LLVMGetNumOperands(constant); i++)
        values_add(&path, LLVMGetOperand(constant, (unsigned)i));
    LLVMValueRef member =
        LLVMBuildGEP2(builder, pointee_type(base), base, path.items, (unsigned)path.count, "");
    free((void *)path.items);
    return member;
}

/* Constants stay global at first, so that LLVM folds what is read from them at a known place. */
void localize_globals(struct lowering *lowering, bool constants_too)
{
    struct localizer localizer = {lowering, constants_too};
    struct values all = instructions_of(lowering->kernel->function);
    LLVMPositionBuilderBefore(lowering->builder,
                              LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(lowering->kernel->function)));
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef user = all.items[i];
        for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(user); k++) {
            LLVMValueRef operand = LLVMGetOperand(user, k), local = localized(&localizer, operand, user);
            if (local != operand)
                LLVMSetOperand(user, k, local);
        }
    }
    free((void *)all.items);
    map_free(localizer.locals);
}
