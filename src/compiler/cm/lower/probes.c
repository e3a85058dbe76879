/* Builds a kernel for checking: adds the probes of util/probe.h, which tell the checker of a region that
 * leaves its variable, and show it which values are undefined. Left alone, the back end would replace those
 * with whatever suits it. */
#include "compiler/cm/lower/debug_info.h"
#include "compiler/cm/lower/operations.h"
#include "util/probe.h"

#include <string.h>

enum { LOCAL_MEMORY_SURFACE = 254, LOG2_OF_DWORD = 2, MAX_FILLED_OBJECTS = 64 };

static LLVMValueRef no_scale(void)
{
    return LLVMConstInt(LLVMInt16Type(), 0, false);
}

/* Gives an i32. */
static LLVMValueRef read_probe(struct lowering *lowering, enum probe_address range)
{
    LLVMTypeRef one_dword = LLVMVectorType(LLVMInt32Type(), 1);
    LLVMValueRef arguments[] = {build_splat(lowering->builder, LLVMConstInt(LLVMInt1Type(), 1, false), 1),
                                int32(LOG2_OF_DWORD),
                                no_scale(),
                                int32(LOCAL_MEMORY_SURFACE),
                                int32(probe_in_range(range, lowering->probe_count++)),
                                LLVMConstNull(one_dword),
                                LLVMGetUndef(one_dword)};
    LLVMValueRef value =
        build_intrinsic(lowering, "gather.scaled.$r.$0.$5", one_dword, arguments, ARRAY_SIZE(arguments));
    return LLVMBuildBitCast(lowering->builder, value, LLVMInt32Type(), "");
}

/* One message, whose lanes go in order. The fourth only pads it, and writes where the checker does not look.
 */
static void report_at_run_time(struct lowering *lowering, LLVMValueRef is_wrong, unsigned mistake,
                               LLVMValueRef first, LLVMValueRef second)
{
    enum { LANES = 4 };
    LLVMBuilderRef builder = lowering->builder;
    if (!lowering->job->has_probes || LLVMIsNull(is_wrong))
        return;
    LLVMValueRef offsets[LANES] = {int32(0), int32(PROBE_SECOND - PROBE_FIRST),
                                   int32(PROBE_MISTAKE - PROBE_FIRST),
                                   int32(PROBE_MISTAKE + 4 - PROBE_FIRST)};
    LLVMValueRef data = build_splat(builder, int32(mistake), LANES);
    data = LLVMBuildInsertElement(builder, data, first, int32(0), "");
    data = LLVMBuildInsertElement(builder, data, second, int32(1), "");
    LLVMValueRef mask = build_splat(builder, LLVMBuildZExt(builder, is_wrong, LLVMInt16Type(), ""), LANES);
    LLVMValueRef arguments[] = {build_predicate(lowering, mask),
                                int32(LOG2_OF_DWORD),
                                no_scale(),
                                int32(LOCAL_MEMORY_SURFACE),
                                int32(PROBE_FIRST),
                                LLVMConstVector(offsets, LANES),
                                data};
    build_intrinsic(lowering, "scatter.scaled.$0.$5.$6", LLVMVoidType(), arguments, ARRAY_SIZE(arguments));
}

LLVMValueRef probe_range(struct lowering *lowering, unsigned mistake, LLVMValueRef first, unsigned span,
                         unsigned limit)
{
    LLVMBuilderRef builder = lowering->builder;
    if (!lowering->job->has_probes || span >= limit)
        return first;
    LLVMValueRef is_wrong = LLVMBuildICmp(builder, LLVMIntUGT, first, int32(limit - 1 - span), "");
    /* Tells of the end that lies outside. */
    LLVMValueRef is_negative = LLVMBuildICmp(builder, LLVMIntUGT, first, int32(INT32_MAX), "");
    LLVMValueRef last = LLVMBuildAdd(builder, first, int32(span), "");
    bool counts_bytes = mistake == PROBE_PRIVATE_OFFSET;
    report_at_run_time(lowering, is_wrong, mistake,
                       span && !counts_bytes ? LLVMBuildSelect(builder, is_negative, first, last, "") : first,
                       int32(limit));
    return LLVMBuildSelect(builder, is_wrong, int32(0), first, "");
}

/* Takes whether it is a mistake, which one, and its two numbers. */
LLVMValueRef lower_probe(struct references *references, LLVMValueRef call)
{
    report_at_run_time(references->lowering, builtin_argument(call, 0),
                       (unsigned)LLVMConstIntGetSExtValue(builtin_argument(call, 1)),
                       builtin_argument(call, 2), builtin_argument(call, 3));
    return NULL;
}

/* An i32 as a number or a vector of another type, in which all its bits reach every element. */
static LLVMValueRef spread(struct lowering *lowering, LLVMValueRef value, LLVMTypeRef type)
{
    LLVMBuilderRef builder = lowering->builder;
    const unsigned bytes = bytes_of(lowering, element_type(type));
    if (bytes < 4)
        value = LLVMBuildTrunc(builder, value, LLVMIntType(8 * bytes), "");
    const unsigned count = element_count(type) * MAX(bytes / 4, 1);
    return LLVMBuildBitCast(builder, count > 1 ? build_splat(builder, value, count) : value, type, "");
}

static bool is_plain_number(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(element_type(type));
    return kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && kind != LLVMPointerTypeKind;
}

/* The library's other classes, such as references, are no data. */
static bool is_data(LLVMTypeRef type)
{
    return is_struct_named(type, "__cm::vector_of") || is_struct_named(type, "__cm::matrix_of") ||
           !(is_struct_named(type, "__cm::") || is_pointer(type));
}

static void fill(struct lowering *lowering, LLVMValueRef address, LLVMValueRef value, unsigned *budget)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef type = pointee_type(address);
    bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    if (is_array && is_plain_number(LLVMGetElementType(type)) && !is_vector(LLVMGetElementType(type)) &&
        LLVMGetArrayLength(type)) {
        type = LLVMVectorType(LLVMGetElementType(type), LLVMGetArrayLength(type));
        address = LLVMBuildBitCast(builder, address, LLVMPointerType(type, 0), "");
    }
    if (is_plain_number(type)) {
        LLVMSetAlignment(LLVMBuildStore(builder, spread(lowering, value, type), address),
                         bytes_of(lowering, element_type(type)));
        --*budget;
        return;
    }
    unsigned count = !is_data(type) ? 0
                     : is_array     ? LLVMGetArrayLength(type)
                                    : LLVMCountStructElementTypes(type);
    for (unsigned i = 0; i < count && *budget; i++) {
        LLVMValueRef path[] = {int32(0), int32(i)};
        fill(lowering, LLVMBuildGEP2(builder, type, address, path, ARRAY_SIZE(path), ""), value, budget);
    }
}

/* A variable is undefined each time that its declaration is reached. Only a parameter is in use before. */
void mark_unwritten_variables(struct lowering *lowering, LLVMValueRef function)
{
    if (!lowering->job->has_probes)
        return;
    struct values all = instructions_of(function);
    void *used = NULL;
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(instruction); k++)
            if (LLVMIsAAllocaInst(LLVMGetOperand(instruction, k)))
                map_add(&used, LLVMGetOperand(instruction, k), 0, 1);
        if (strcmp(callee_name(instruction), "llvm.dbg.declare") != 0)
            continue;
        LLVMValueRef address = node_operand(LLVMGetOperand(instruction, 0), 0);
        if (!address || !LLVMIsAAllocaInst(address) || map_find(&used, address, 0) ||
            !is_data(pointee_type(address)))
            continue;
        LLVMPositionBuilderBefore(lowering->builder, instruction);
        fill(lowering, address, read_probe(lowering, PROBE_UNWRITTEN), &(unsigned){MAX_FILLED_OBJECTS});
    }
    map_free(used);
    free((void *)all.items);
}

/* A kernel may divide all lanes and keep only some, so the mistake lies in using the quotient. */
static void mark_quotient(struct lowering *lowering, LLVMValueRef division)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    LLVMTypeRef type = LLVMTypeOf(division);
    struct values users = users_of(division);
    LLVMPositionBuilderBefore(builder, division);
    LLVMValueRef is_zero = LLVMBuildICmp(builder, LLVMIntEQ, divisor, LLVMConstNull(type), "");
    if (!LLVMIsNull(is_zero)) {
        LLVMValueRef undefined = spread(lowering, read_probe(lowering, PROBE_QUOTIENT), type);
        if (LLVMIsConstant(divisor))
            LLVMSetOperand(division, 1,
                           LLVMBuildSelect(builder, is_zero, spread(lowering, int32(-1), type), divisor, ""));
        LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(division));
        LLVMValueRef marked = LLVMBuildSelect(builder, is_zero, undefined, division, "");
        for (size_t i = 0; i < users.count; i++)
            for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(users.items[i]); k++)
                if (LLVMGetOperand(users.items[i], k) == division)
                    LLVMSetOperand(users.items[i], k, marked);
    }
    free((void *)users.items);
}

void mark_quotients(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count && lowering->job->has_probes; i++) {
        LLVMOpcode opcode = opcode_of(all.items[i]);
        if (opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem)
            mark_quotient(lowering, all.items[i]);
    }
    free((void *)all.items);
}
