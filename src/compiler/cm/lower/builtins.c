/* Replaces each call of __cm::builtin() by what its name says (include/cm/core/builtin.h). By now all
 * functions are inlined and constants are folded, so this is also where the checks on them are made. */
#include "compiler/cm/lower/print.h"
#include "compiler/cm/lower/references.h"

#include <stdlib.h>
#include <string.h>

/* The starts of mangled names. */
#define NEW_PREFIX "_Zn"
#define DELETE_PREFIX "_Zd"
#define BUILTIN_PREFIX "_ZN4__cm7builtinI"

/* The widths in which the back end moves bits between an integer and a flag register. */
enum { MIN_FLAG_BITS = 8, MAX_FLAG_BITS = 32 };

const char *builtin_name(LLVMValueRef instruction)
{
    return starts_with(callee_name(instruction), BUILTIN_PREFIX)
               ? constant_text(LLVMGetOperand(instruction, 0))
               : NULL;
}

LLVMValueRef builtin_argument(LLVMValueRef call, unsigned index)
{
    return LLVMGetOperand(call, index + 1);
}

static unsigned argument_count(LLVMValueRef call)
{
    return LLVMGetNumArgOperands(call) - 1;
}

static bool is_builtin(LLVMValueRef value, const char *name)
{
    const char *actual = builtin_name(value);
    return actual && !strcmp(actual, name);
}

static LLVMValueRef build_predicate(struct lowering *lowering, LLVMValueRef mask)
{
    return LLVMBuildICmp(lowering->builder, LLVMIntNE, mask, LLVMConstNull(LLVMTypeOf(mask)), "");
}

/* A constant vector whose element i is element(i, argument). */
static LLVMValueRef constant_vector(unsigned count, long long (*element)(unsigned, unsigned),
                                    unsigned argument)
{
    LLVMValueRef *elements = (LLVMValueRef *)allocate(count, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < count; i++)
        elements[i] = int32(element(i, argument));
    LLVMValueRef vector = LLVMConstVector(elements, count);
    free((void *)elements);
    return vector;
}

static long long lane_bit(unsigned lane, unsigned bits)
{
    return 1ll << lane % bits;
}

/* For a shuffle of two vectors of `count`: the first, and then elements of the second. */
static long long padding_index(unsigned lane, unsigned count)
{
    return MIN(lane, count);
}

static bool fills_flag(unsigned lanes)
{
    return lanes == MIN_FLAG_BITS || lanes == 2 * MIN_FLAG_BITS || lanes == MAX_FLAG_BITS;
}

static LLVMValueRef predicate_from_bits(struct lowering *lowering, LLVMValueRef bits, unsigned lanes)
{
    LLVMBuilderRef builder = lowering->builder;
    if (fills_flag(lanes))
        return LLVMBuildBitCast(builder, LLVMBuildTrunc(builder, bits, LLVMIntType(lanes), ""),
                                LLVMVectorType(LLVMInt1Type(), lanes), "");
    LLVMValueRef repeated = build_splat(builder, bits, lanes);
    return build_predicate(
        lowering, LLVMBuildAnd(builder, repeated, constant_vector(lanes, lane_bit, MAX_FLAG_BITS), ""));
}

/* Each of the following returns the value of the call, or NULL if it has none. */

static LLVMValueRef lower_unpack(struct references *references, LLVMValueRef call)
{
    LLVMValueRef lanes =
        predicate_from_bits(references->lowering, builtin_argument(call, 0), element_count(LLVMTypeOf(call)));
    return LLVMBuildZExt(references->lowering->builder, lanes, LLVMTypeOf(call), "");
}

static LLVMValueRef lower_pack(struct references *references, LLVMValueRef call)
{
    LLVMBuilderRef builder = references->lowering->builder;
    LLVMValueRef mask = builtin_argument(call, 0);
    unsigned lanes = element_count(LLVMTypeOf(mask)), width = MIN_FLAG_BITS;
    while (width < lanes)
        width *= 2;
    if (width > lanes)
        mask = LLVMBuildShuffleVector(builder, mask, LLVMConstNull(LLVMTypeOf(mask)),
                                      constant_vector(width, padding_index, lanes), "");
    LLVMValueRef bits =
        LLVMBuildBitCast(builder, build_predicate(references->lowering, mask), LLVMIntType(width), "");
    return LLVMBuildZExt(builder, bits, LLVMTypeOf(call), "");
}

static LLVMValueRef lower_choose(struct references *references, LLVMValueRef call)
{
    return LLVMBuildSelect(references->lowering->builder,
                           build_predicate(references->lowering, builtin_argument(call, 0)),
                           builtin_argument(call, 1), builtin_argument(call, 2), "");
}

static LLVMValueRef lower_undefined(struct references *references, LLVMValueRef call)
{
    return LLVMGetUndef(LLVMTypeOf(call));
}

static LLVMValueRef lower_read(struct references *references, LLVMValueRef call)
{
    const struct view view = view_of_object(references, call);
    return view_read(references->lowering, &view, LLVMTypeOf(call));
}

static LLVMValueRef lower_write(struct references *references, LLVMValueRef call)
{
    const struct view view = view_of_object(references, call);
    view_write(references->lowering, &view, builtin_argument(call, 1));
    return NULL;
}

/* Takes the object, the value, and the width and active lanes of the SIMD block. */
static LLVMValueRef lower_assign(struct references *references, LLVMValueRef call)
{
    struct lowering *lowering = references->lowering;
    const struct view view = view_of_object(references, call);
    LLVMValueRef value = builtin_argument(call, 1);
    unsigned lanes = element_count(LLVMTypeOf(value));
    long long width;
    if (!is_constant_int(builtin_argument(call, 2), &width))
        report_error(lowering, call,
                     "this is reached both inside and outside of SIMD control flow; "
                     "only SIMD_BREAK and SIMD_CONTINUE may leave a SIMD block");
    else if (width == lanes)
        value = LLVMBuildSelect(lowering->builder,
                                predicate_from_bits(lowering, builtin_argument(call, 3), lanes), value,
                                view_read(lowering, &view, LLVMTypeOf(value)), "");
    else if (width && lanes > 1)
        report_error(lowering, call, "an assignment of %u elements is inside SIMD control flow of width %lld",
                     lanes, width);
    view_write(lowering, &view, value);
    return NULL;
}

static LLVMValueRef element_address(struct lowering *lowering, const struct view *view, LLVMTypeRef type)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMValueRef chosen = LLVMGetUndef(type);
    for (unsigned i = 0; i < view->count; i++) {
        LLVMValueRef offset = view->regions[i].offset;
        LLVMValueRef bytes =
            LLVMBuildBitCast(builder, view->regions[i].variable, LLVMPointerType(LLVMInt8Type(), 0), "");
        LLVMValueRef address = LLVMBuildBitCast(
            builder, LLVMBuildGEP2(builder, LLVMInt8Type(), bytes, &offset, 1, ""), type, "");
        chosen = i ? LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, view->choice, int32(i), ""),
                                     address, chosen, "")
                   : address;
    }
    return chosen;
}

/* v(i) is a true T &, so that it behaves as any scalar does. A load or store through it becomes a region of
 * one element. Whatever else is done with it gets the address, and addressed.c takes over. */
static LLVMValueRef lower_element(struct references *references, LLVMValueRef call)
{
    struct lowering *lowering = references->lowering;
    const struct view view = view_of_element(references, call);
    struct values users = users_of(call);
    for (size_t i = 0; i < users.count; i++) {
        LLVMValueRef user = users.items[i];
        bool is_store = opcode_of(user) == LLVMStore && LLVMGetOperand(user, 0) != call;
        if (!is_store && opcode_of(user) != LLVMLoad)
            continue;
        LLVMPositionBuilderBefore(lowering->builder, user);
        if (is_store)
            view_write(lowering, &view, LLVMGetOperand(user, 0));
        else
            LLVMReplaceAllUsesWith(user, view_read(lowering, &view, LLVMTypeOf(user)));
        LLVMInstructionEraseFromParent(user);
    }
    free((void *)users.items);
    LLVMPositionBuilderBefore(lowering->builder, call);
    return LLVMGetFirstUse(call) ? element_address(lowering, &view, LLVMTypeOf(call)) : NULL;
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
    {"@format"},
    {"@pack", lower_pack},
    {"@predicate"},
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

/* Every other call in the function has been inlined. */
static LLVMValueRef recursive_call_in(LLVMValueRef function, LLVMValueRef otherwise)
{
    struct values all = instructions_of(function);
    LLVMValueRef found = otherwise;
    for (size_t i = 0; i < all.count && found == otherwise; i++)
        if (*callee_name(all.items[i]) && !LLVMIsDeclaration(LLVMGetCalledValue(all.items[i])))
            found = all.items[i];
    free((void *)all.items);
    return found;
}

static void report_call(struct lowering *lowering, LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee))
        report_error(lowering, call, "inline assembly is not implemented");
    else if (!LLVMIsAFunction(callee))
        report_error(lowering, call, "calls through a pointer, and virtual functions, are not implemented");
    else if (starts_with(name_of(callee), BUILTIN_PREFIX))
        report_error(lowering, call, "an argument that chooses the operation must be a constant");
    else if (starts_with(name_of(callee), NEW_PREFIX) || starts_with(name_of(callee), DELETE_PREFIX))
        report_error(lowering, call, "a kernel has no heap, and so no new and no delete");
    else if (LLVMIsDeclaration(callee))
        report_error(lowering, call, "the function called here is declared, but not defined in this file");
    else
        report_error(lowering, recursive_call_in(callee, call),
                     "recursion is not allowed: a kernel has no stack");
}

/* Hints that the inliner leaves. They would keep the addresses of variables in use. */
static bool is_hint(const char *callee)
{
    return starts_with(callee, "llvm.lifetime.") || starts_with(callee, "llvm.invariant.") ||
           starts_with(callee, "llvm.experimental.noalias.");
}

static struct values find_builtin_calls(struct lowering *lowering)
{
    struct values all = instructions_of(lowering->kernel->function), calls = {0};
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i];
        if (builtin_name(instruction))
            values_add(&calls, instruction);
        else if (is_hint(callee_name(instruction)))
            replace(instruction, LLVMGetFirstUse(instruction) ? LLVMGetUndef(LLVMTypeOf(instruction)) : NULL);
        else if (opcode_of(instruction) == LLVMCall && !starts_with(callee_name(instruction), "llvm."))
            report_call(lowering, instruction);
    }
    free((void *)all.items);
    return calls;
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
