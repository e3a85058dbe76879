/* Works out which elements of which variable each reference stands for.
 *
 * A reference is known by its address: a local variable and a constant offset into it. An object at any
 * address that no call binds is a value. */
#include "compiler/cm/lower/references.h"

#include "compiler/cm/lower/indexing.h"
#include "compiler/cm/lower/selections.h"

#include <stdlib.h>
#include <string.h>

/* How deeply ?: may nest. Anything deeper is taken for a pointer that walks over an array. */
enum { MAX_CHOICE_DEPTH = 4 };

struct reference {
    struct values binders;
    enum { UNRESOLVED, RESOLVING, RESOLVED } state;
    struct stored_view *stored;
};

static struct view view_of(struct references *references, LLVMValueRef pointer, LLVMTypeRef type,
                           LLVMValueRef user);

/* Strips casts and indexing. `*is_exact` says whether all indices were constants, which `*offset` sums up. */
static LLVMValueRef base_of(const struct lowering *lowering, LLVMValueRef pointer, long long *offset,
                            bool *is_exact)
{
    *offset = 0;
    *is_exact = true;
    for (;; pointer = LLVMGetOperand(pointer, 0)) {
        if (opcode_of(pointer) == LLVMGetElementPtr)
            *is_exact &= add_constant_indices(lowering, pointer, offset);
        else if (opcode_of(pointer) != LLVMBitCast)
            return pointer;
    }
}

/* The number under which a variable is marked as holding references, whatever their offsets. */
enum { ANY_OFFSET = -1 };

/* Builds before each call that binds the reference. The builder's position is lost. */
static void resolve(struct references *references, struct reference *reference)
{
    struct lowering *lowering = references->lowering;
    reference->state = RESOLVING;
    struct stored_view *stored = reference->stored = allocate(1, sizeof *stored);
    if (reference->binders.count > 1)
        stored->choice_slot = add_variable(lowering, LLVMInt32Type(), NULL);
    for (size_t i = 0; i < reference->binders.count; i++) {
        LLVMValueRef call = reference->binders.items[i], target = builtin_argument(call, BIND_TARGET);
        struct view view = view_of(references, target, pointee_type(target), call);
        narrow_as_bound(lowering, call, &view);
        store_view(lowering, stored, &view, call);
    }
    reference->state = RESOLVED;
}

static bool is_choice(LLVMValueRef pointer)
{
    return opcode_of(pointer) == LLVMPHI || opcode_of(pointer) == LLVMSelect;
}

/* Whether the pointer is one of a few objects, as ?: leaves it. */
static bool has_few_sources(const struct lowering *lowering, LLVMValueRef pointer, unsigned depth)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(lowering, pointer, &offset, &is_exact);
    if (!is_choice(base))
        return true;
    if (depth == MAX_CHOICE_DEPTH || offset || !is_exact)
        return false;
    for (int i = opcode_of(base) == LLVMSelect; i < LLVMGetNumOperands(base); i++)
        if (!has_few_sources(lowering, LLVMGetOperand(base, (unsigned)i), depth + 1))
            return false;
    return true;
}

static struct view view_of_choice(struct references *references, LLVMValueRef choice, LLVMTypeRef type,
                                  LLVMValueRef user)
{
    struct lowering *lowering = references->lowering;
    LLVMBuilderRef builder = lowering->builder;
    struct stored_view stored = {.choice_slot = add_variable(lowering, LLVMInt32Type(), NULL)};
    if (opcode_of(choice) == LLVMPHI) {
        for (unsigned i = 0; i < LLVMCountIncoming(choice); i++) {
            LLVMValueRef branch = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(choice, i));
            struct view view = view_of(references, LLVMGetOperand(choice, i), type, branch);
            store_view(lowering, &stored, &view, user);
        }
    } else {
        struct view if_true = view_of(references, LLVMGetOperand(choice, 1), type, choice);
        struct view if_false = view_of(references, LLVMGetOperand(choice, 2), type, choice);
        store_view(lowering, &stored, &if_true, user);
        store_view(lowering, &stored, &if_false, user);
        if (!stored.failed) {
            LLVMValueRef second = LLVMBuildAdd(builder, if_false.choice, int32(if_true.count), "");
            LLVMValueRef chosen =
                LLVMBuildSelect(builder, LLVMGetOperand(choice, 0), if_true.choice, second, "");
            LLVMBuildStore(builder, chosen, stored.choice_slot);
        }
    }
    LLVMPositionBuilderBefore(builder, user);
    return load_view(lowering, &stored);
}

static bool may_reach_reference(struct references *references, LLVMValueRef pointer, void **visited)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(references->lowering, pointer, &offset, &is_exact);
    if (!is_choice(base))
        return map_find(&references->by_address, base, ANY_OFFSET);
    if (map_find(visited, base, 0))
        return false;
    map_add(visited, base, 0, 0);
    for (int i = opcode_of(base) == LLVMSelect; i < LLVMGetNumOperands(base); i++)
        if (may_reach_reference(references, LLVMGetOperand(base, (unsigned)i), visited))
            return true;
    return false;
}

/* The cast of a whole variable is put right behind it, where the whole kernel can use it. */
static LLVMValueRef typed_variable(struct lowering *lowering, LLVMValueRef pointer, LLVMTypeRef type,
                                   LLVMValueRef user)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(lowering, pointer, &offset, &is_exact);
    if (LLVMIsAAllocaInst(base) && is_exact && !offset) {
        pointer = base;
        LLVMPositionBuilderBefore(lowering->builder, LLVMGetNextInstruction(base));
    }
    pointer = LLVMBuildBitCast(lowering->builder, pointer, LLVMPointerType(type, 0), "");
    LLVMPositionBuilderBefore(lowering->builder, user);
    return pointer;
}

/* Leaves the builder before `user`. */
static struct view view_of(struct references *references, LLVMValueRef pointer, LLVMTypeRef type,
                           LLVMValueRef user)
{
    struct lowering *lowering = references->lowering;
    long long offset;
    bool is_exact;
    LLVMValueRef base = base_of(lowering, pointer, &offset, &is_exact);
    if (is_choice(base) && has_few_sources(lowering, pointer, 0))
        return view_of_choice(references, base, type, user);

    struct reference *reference =
        is_exact && offset >= 0 ? map_find(&references->by_address, base, offset) : NULL;
    if (reference && reference->state == UNRESOLVED)
        resolve(references, reference);
    LLVMPositionBuilderBefore(lowering->builder, user);
    if (reference && reference->state == RESOLVED)
        return load_view(lowering, reference->stored);

    void *visited = NULL;
    bool is_unknown = (is_choice(base) || !is_exact) && may_reach_reference(references, pointer, &visited);
    map_free(visited);
    if (reference || is_unknown) {
        report_error(lowering, user,
                     reference
                         ? "a reference is initialized with itself"
                         : "an array of references is indexed at run time; select from one matrix instead");
        return (struct view){0};
    }
    LLVMValueRef variable = typed_variable(lowering, pointer, type, user);
    return (struct view){{dense_region(lowering, variable, int32(0), type)}, 1, int32(0)};
}

struct view view_of_object(struct references *references, LLVMValueRef call)
{
    LLVMValueRef object = builtin_argument(call, 0);
    return view_of(references, object, pointee_type(object), call);
}

struct view view_of_element(struct references *references, LLVMValueRef call)
{
    struct view view = view_of_object(references, call);
    narrow_to_element(references->lowering, call, &view);
    return view;
}

static struct reference *bound_by(struct references *references, LLVMValueRef call)
{
    long long offset;
    bool is_exact;
    LLVMValueRef base =
        base_of(references->lowering, builtin_argument(call, BIND_REFERENCE), &offset, &is_exact);
    if (!is_exact || offset < 0 || !LLVMIsAAllocaInst(base))
        return NULL;
    map_add(&references->by_address, base, ANY_OFFSET, 0);
    return map_add(&references->by_address, base, offset, sizeof(struct reference));
}

void references_start(struct references *references, struct lowering *lowering, const struct values *calls)
{
    *references = (struct references){lowering};
    for (size_t i = 0; i < calls->count; i++) {
        LLVMValueRef call = calls->items[i];
        if (strcmp(builtin_name(call), "@select") != 0 && strcmp(builtin_name(call), "@format") != 0)
            continue;
        struct reference *reference = bound_by(references, call);
        if (!reference) {
            report_error(lowering, call,
                         "a reference must be a variable of its own, not an element of an array");
            continue;
        }
        values_add(&reference->binders, call);
        values_add(&references->all_binders, call);
    }
    for (size_t i = 0; i < references->all_binders.count; i++) {
        struct reference *reference = bound_by(references, references->all_binders.items[i]);
        if (reference->state == UNRESOLVED)
            resolve(references, reference);
    }
}

void references_finish(struct references *references)
{
    for (size_t i = 0; i < references->all_binders.count; i++) {
        struct reference *reference = bound_by(references, references->all_binders.items[i]);
        free(reference->stored);
        free((void *)reference->binders.items);
        *reference = (struct reference){0};
        LLVMInstructionEraseFromParent(references->all_binders.items[i]);
    }
    free((void *)references->all_binders.items);
    map_free(references->by_address);
}
