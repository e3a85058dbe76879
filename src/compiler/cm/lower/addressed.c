/* Puts into registers the variables that SROA left in memory: arrays that are indexed at run time, and
 * whatever a pointer chooses among. The back end would keep them on a stack, which a CM runtime does not
 * provide.
 *
 * The variables that one pointer may reach form a group, and are laid out in one new vector. Each pointer
 * into it becomes an offset, and each access a region, for which the hardware has indirect addressing. */
#include "compiler/cm/lower/indexing.h"
#include "compiler/cm/lower/region.h"
#include "util/probe.h"

#include <stdlib.h>

/* Each variable starts at a multiple of the widest element. */
enum { MEMBER_ALIGNMENT = 8 };

struct group {
    struct lowering *lowering;
    struct values pointers; /* the variables, and all that is derived from them */
    struct values accesses; /* the other instructions that use those */
    void *offsets; /* an LLVMValueRef for each pointer, NULL until it is built; a mark for each access */
    LLVMValueRef variable;
    unsigned used_bytes; /* of that, without the padding at its end */
};

static bool derives_pointer(LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMBitCast || opcode == LLVMGetElementPtr || opcode == LLVMPHI || opcode == LLVMSelect;
}

static void add_once(struct group *group, struct values *list, LLVMValueRef value)
{
    if (map_find(&group->offsets, value, 0))
        return;
    map_add(&group->offsets, value, 0, sizeof(LLVMValueRef));
    values_add(list, value);
}

static void collect(struct group *group, LLVMValueRef variable)
{
    add_once(group, &group->pointers, variable);
    for (size_t i = 0; i < group->pointers.count; i++) {
        LLVMValueRef pointer = group->pointers.items[i];
        for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            add_once(group, derives_pointer(user) ? &group->pointers : &group->accesses, user);
        }
        for (int k = 0; derives_pointer(pointer) && k < LLVMGetNumOperands(pointer); k++) {
            LLVMValueRef source = LLVMGetOperand(pointer, (unsigned)k);
            if (is_pointer(LLVMTypeOf(source)) && LLVMIsAInstruction(source))
                add_once(group, &group->pointers, source);
        }
    }
}

static LLVMValueRef offset_of(struct group *group, LLVMValueRef pointer);

static LLVMValueRef indexed_offset(struct group *group, LLVMValueRef gep)
{
    LLVMBuilderRef builder = group->lowering->builder;
    LLVMValueRef offset = offset_of(group, LLVMGetOperand(gep, 0));
    LLVMPositionBuilderBefore(builder, gep);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        struct index_step step = index_step(group->lowering, gep, i);
        LLVMValueRef bytes = int32(step.fixed);
        if (step.stride) {
            LLVMValueRef index =
                LLVMBuildIntCast2(builder, LLVMGetOperand(gep, i), LLVMInt32Type(), true, "");
            bytes = LLVMBuildMul(builder, index, int32(step.stride), "");
        }
        offset = LLVMBuildAdd(builder, offset, bytes, "");
    }
    return offset;
}

/* The builder's position is lost. */
static LLVMValueRef offset_of(struct group *group, LLVMValueRef pointer)
{
    LLVMBuilderRef builder = group->lowering->builder;
    LLVMValueRef *offset = (LLVMValueRef *)map_find(&group->offsets, pointer, 0);
    if (!offset) /* a null pointer equals no offset; one that is undefined may be any */
        return int32(LLVMIsNull(pointer) ? -MEMBER_ALIGNMENT : 0);
    if (*offset)
        return *offset;

    if (opcode_of(pointer) == LLVMPHI) {
        LLVMPositionBuilderBefore(builder, pointer);
        *offset = LLVMBuildPhi(builder, LLVMInt32Type(), "");
        for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++) {
            LLVMValueRef incoming = offset_of(group, LLVMGetOperand(pointer, i));
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(pointer, i);
            LLVMAddIncoming(*offset, &incoming, &from, 1);
        }
    } else if (opcode_of(pointer) == LLVMSelect) {
        LLVMValueRef if_true = offset_of(group, LLVMGetOperand(pointer, 1));
        LLVMValueRef if_false = offset_of(group, LLVMGetOperand(pointer, 2));
        LLVMPositionBuilderBefore(builder, pointer);
        *offset = LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), if_true, if_false, "");
    } else if (opcode_of(pointer) == LLVMGetElementPtr) {
        *offset = indexed_offset(group, pointer);
    } else {
        *offset = offset_of(group, LLVMGetOperand(pointer, 0));
    }
    return *offset;
}

static struct region region_at(struct group *group, LLVMValueRef pointer, LLVMTypeRef type,
                               LLVMValueRef access)
{
    struct region region = dense_region(group->lowering, group->variable, offset_of(group, pointer), type);
    region.is_unaligned = !LLVMIsConstant(region.offset) && opcode_of(access) != LLVMCall &&
                          LLVMGetAlignment(access) < (unsigned)region.stride;
    LLVMPositionBuilderBefore(group->lowering->builder, access);
    region.offset = probe_range(group->lowering, PROBE_PRIVATE_OFFSET, region.offset,
                                bytes_of(group->lowering, type) - 1, group->used_bytes);
    return region;
}

static bool is_number(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(element_type(type));
    return kind != LLVMPointerTypeKind && kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind;
}

/* A copy between two groups is split into a load and a store, so that each can take its half. */
static void split_block_operations(struct lowering *lowering)
{
    LLVMBuilderRef builder = lowering->builder;
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef call = all.items[i];
        long long bytes;
        if (!starts_with(callee_name(call), "llvm.mem") ||
            !is_constant_int(LLVMGetOperand(call, 2), &bytes) || !bytes)
            continue;
        LLVMPositionBuilderBefore(builder, call);
        LLVMTypeRef type = LLVMVectorType(LLVMInt8Type(), (unsigned)bytes);
        LLVMValueRef value = LLVMGetOperand(call, 1);
        if (starts_with(callee_name(call), "llvm.memset")) {
            value = build_splat(builder, value, (unsigned)bytes);
        } else {
            value = LLVMBuildLoad2(builder, type,
                                   LLVMBuildBitCast(builder, value, LLVMPointerType(type, 0), ""), "");
        }
        LLVMBuildStore(builder, value,
                       LLVMBuildBitCast(builder, LLVMGetOperand(call, 0), LLVMPointerType(type, 0), ""));
        LLVMInstructionEraseFromParent(call);
    }
    free((void *)all.items);
}

static bool rewrite_access(struct group *group, LLVMValueRef access)
{
    struct lowering *lowering = group->lowering;
    LLVMValueRef first = LLVMGetOperand(access, 0), result = NULL;
    if (opcode_of(access) == LLVMLoad && is_number(LLVMTypeOf(access))) {
        const struct region region = region_at(group, first, LLVMTypeOf(access), access);
        result = region_read(lowering, &region, LLVMTypeOf(access));
    } else if (opcode_of(access) == LLVMStore && is_number(LLVMTypeOf(first))) {
        const struct region region = region_at(group, LLVMGetOperand(access, 1), LLVMTypeOf(first), access);
        region_write(lowering, &region, first);
    } else if (opcode_of(access) == LLVMPtrToInt) {
        LLVMValueRef offset = offset_of(group, first);
        LLVMPositionBuilderBefore(lowering->builder, access);
        result = LLVMBuildIntCast2(lowering->builder, offset, LLVMTypeOf(access), true, "");
    } else if (opcode_of(access) == LLVMICmp) {
        LLVMValueRef second = LLVMGetOperand(access, 1);
        LLVMIntPredicate predicate = LLVMGetICmpPredicate(access);
        bool is_foreign = (LLVMIsAInstruction(first) && !map_find(&group->offsets, first, 0)) ||
                          (LLVMIsAInstruction(second) && !map_find(&group->offsets, second, 0));
        LLVMValueRef left = offset_of(group, first), right = offset_of(group, second);
        LLVMPositionBuilderBefore(lowering->builder, access);
        result = is_foreign ? LLVMConstInt(LLVMInt1Type(), predicate == LLVMIntNE, false)
                            : LLVMBuildICmp(lowering->builder, predicate, left, right, "");
    } else {
        return false;
    }
    if (result)
        LLVMReplaceAllUsesWith(access, result);
    LLVMInstructionEraseFromParent(access);
    return true;
}

/* Returns the group's size, or 0 after an error. */
static unsigned long long lay_out(struct group *group)
{
    struct lowering *lowering = group->lowering;
    unsigned long long bytes = 0;
    for (size_t i = 0; i < group->pointers.count; i++) {
        LLVMValueRef pointer = group->pointers.items[i];
        if (derives_pointer(pointer))
            continue;
        if (!LLVMIsAAllocaInst(pointer) || !LLVMIsConstant(LLVMGetOperand(pointer, 0))) {
            report_error(lowering, pointer,
                         LLVMIsAAllocaInst(pointer)
                             ? "the size of an array must be a constant"
                             : "a pointer that is kept in an array is not implemented");
            return 0;
        }
        *(LLVMValueRef *)map_find(&group->offsets, pointer, 0) = int32((long long)bytes);
        unsigned long long size =
            LLVMABISizeOfType(LLVMGetModuleDataLayout(lowering->module), pointee_type(pointer));
        size *= (unsigned long long)LLVMConstIntGetSExtValue(LLVMGetOperand(pointer, 0));
        group->used_bytes = (unsigned)(bytes + size);
        bytes += ALIGN_UP(MAX(size, 1), MEMBER_ALIGNMENT);
    }
    return bytes;
}

/* For a message. */
static LLVMValueRef first_indexed(const struct group *group)
{
    LLVMValueRef first = NULL;
    for (size_t i = 0; i < group->pointers.count; i++) {
        LLVMValueRef pointer = group->pointers.items[i];
        long long offset = 0;
        if (opcode_of(pointer) == LLVMGetElementPtr &&
            !add_constant_indices(group->lowering, pointer, &offset) &&
            (!first || LLVMGetDebugLocLine(pointer) < LLVMGetDebugLocLine(first)))
            first = pointer;
    }
    return first ? first : group->accesses.items[0];
}

static void promote(struct group *group)
{
    struct lowering *lowering = group->lowering;
    unsigned long long bytes = lay_out(group);
    if (bytes > REGISTER_FILE_BYTES)
        report_error(
            lowering, first_indexed(group),
            "an array that is indexed at run time must fit the %d bytes of a thread's registers, and "
            "this one takes %llu; pass it in a buffer",
            REGISTER_FILE_BYTES, bytes);
    if (!bytes || bytes > REGISTER_FILE_BYTES)
        return;
    group->variable = add_variable(lowering, LLVMVectorType(LLVMInt32Type(), (unsigned)bytes / 4), NULL);
    for (size_t i = 0; i < group->accesses.count; i++)
        if (!rewrite_access(group, group->accesses.items[i]))
            report_error(lowering, group->accesses.items[i],
                         opcode_of(group->accesses.items[i]) == LLVMCall
                             ? "the size of a copy must be a constant"
                             : "a pointer that is kept in an array is not implemented");
}

void promote_addressed_variables(struct lowering *lowering)
{
    split_block_operations(lowering);
    struct values all = instructions_of(lowering->kernel->function), variables = {0};
    for (size_t i = 0; i < all.count; i++)
        if (LLVMIsAAllocaInst(all.items[i]))
            values_add(&variables, all.items[i]);
    for (size_t i = 0; i < variables.count && !lowering->error_count; i++) {
        struct group group = {lowering};
        collect(&group, variables.items[i]);
        /* A variable of an earlier group has no accesses left. */
        if (group.accesses.count)
            promote(&group);
        map_free(group.offsets);
        free((void *)group.pointers.items);
        free((void *)group.accesses.items);
    }
    free((void *)variables.items);
    free((void *)all.items);
}
