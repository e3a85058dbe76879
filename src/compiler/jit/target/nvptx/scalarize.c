/* Scalarization: turns the thread function's vector IR into the scalar code of one CUDA thread of the lane
 * split (split.h).
 *
 * A vector becomes "views": scalars in which each CUDA thread has one of its lanes. In a window, thread i has
 * lane `first` + i. With a width of 8, an operation on 16 lanes has two:
 *
 *     lane     0 1 2 3 4 5 6 7   8 9 10 11 12 13 14 15
 *     first    0                 8
 *     thread   0 1 2 3 4 5 6 7   0 1  2  3  4  5  6  7
 *
 * A vector that is narrower than the split lies in some of the threads, and the others compute something that
 * nobody reads. So where Intel's compiler has cut an operation in halves, both become the same scalar code,
 * and LLVM keeps one. In a uniform view, all threads have the same lane.
 *
 * Views are made on demand, starting from what has an effect or gives a scalar. Shuffles and bit casts emit
 * no code of their own: their users look through them to the instruction that computed each lane. If that
 * lane belongs to another CUDA thread, the use is cross-lane. In lockstep it becomes a warp shuffle.
 * Otherwise the thread computes the lane itself if it can, or scalarization fails. */
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/split.h"
#include "compiler/jit/target/nvptx/warp.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERANDS = 10, NO_LANE = -1 };
/* How many vector instructions a thread repeats to get another's lane. */
enum { MAX_RECOMPUTED = 32 };

/* The lane of a vector that each CUDA thread wants, or NO_LANE. */
struct choice {
    int16_t lanes[MAX_SPLIT_WIDTH];
};

struct view {
    ir_ref instruction;
    int first;
    bool is_uniform;
    /* A phi, or else a freeze that stands in for the result until all views are computed. */
    ir_ref scalar;
    struct view *next; /* in the order of demand */
};

struct scalarizer {
    void *views; /* a tree */
    struct view **last;
    ir_ref cursor; /* the builder stands before it */
    bool has_failed;
};

static int compare_views(const void *left, const void *right)
{
    const struct view *a = left, *b = right;
    if (a->instruction != b->instruction)
        return (uintptr_t)a->instruction < (uintptr_t)b->instruction ? -1 : 1;
    return a->first != b->first ? a->first - b->first : a->is_uniform - b->is_uniform;
}

static void stand_before(struct scalarizer *s, ir_ref instruction)
{
    s->cursor = instruction;
    LLVMPositionBuilderBefore(ir.builder, instruction);
}

static struct choice window(unsigned lanes, int first)
{
    struct choice choice = {0};
    for (int i = 0; i < (int)split.width; i++)
        choice.lanes[i] = (int16_t)(first + i >= 0 && first + i < (int)lanes ? first + i : NO_LANE);
    return choice;
}

static struct choice everywhere(unsigned lane)
{
    struct choice choice = {0};
    for (unsigned i = 0; i < split.width; i++)
        choice.lanes[i] = (int16_t)lane;
    return choice;
}

#define FOR_EACH_WANTING(i, choice)            \
    for (int i = 0; i < (int)split.width; i++) \
        if ((choice)->lanes[i] != NO_LANE)

static ir_ref view_of(struct scalarizer *s, ir_ref instruction, int first, bool is_uniform)
{
    struct view wanted = {instruction, first, is_uniform && split.width > 1};
    struct view **found = tfind(&wanted, &s->views, compare_views);
    if (found)
        return (*found)->scalar;
    struct view *view = compiler_copy(&wanted, sizeof wanted);
    if (!tsearch(view, &s->views, compare_views))
        compiler_fail("out of memory");
    *s->last = view;
    s->last = &view->next;

    LLVMPositionBuilderBefore(ir.builder, instruction);
    LLVMTypeRef type = ir_element_type(instruction);
    view->scalar = LLVMIsAPHINode(instruction) ? ir_phi(type) : ir_freeze(LLVMGetUndef(type));
    LLVMPositionBuilderBefore(ir.builder, s->cursor);
    return view->scalar;
}

/* Follows a lane through shuffles and insertions. Returns a scalar, or else the vector that computed it, with
 * `*lane` updated to its lane there. */
static ir_ref origin_of(ir_ref vector, unsigned *lane)
{
    for (uint64_t index; ir_is_vector(vector);) {
        if (LLVMIsConstant(vector))
            return LLVMGetAggregateElement(vector, *lane) ? LLVMGetAggregateElement(vector, *lane)
                                                          : LLVMConstExtractElement(vector, ir_i32(*lane));
        if (LLVMIsAShuffleVectorInst(vector)) {
            int from = LLVMGetMaskValue(vector, *lane), lanes = (int)ir_lanes(LLVMGetOperand(vector, 0));
            if (from < 0)
                return LLVMGetUndef(ir_element_type(vector));
            vector = LLVMGetOperand(vector, from >= lanes);
            *lane = (unsigned)(from % lanes);
        } else if (LLVMIsAInsertElementInst(vector) &&
                   ir_constant_lane(LLVMGetOperand(vector, 2), 0, &index)) {
            vector = LLVMGetOperand(vector, index == *lane);
        } else {
            break;
        }
    }
    return vector;
}

static bool is_regrouping(ir_ref value)
{
    return LLVMIsABitCastInst(value) && ir_lanes(value) != ir_lanes(LLVMGetOperand(value, 0));
}

/* Whether a few instructions compute the vector from scalars, so that any thread can have any lane. */
static bool is_recomputable(ir_ref value, unsigned *budget)
{
    if (!ir_is_vector(value) || LLVMIsConstant(value))
        return true;
    if (!*budget || LLVMIsAPHINode(value) || nvptx_placement(value) != NVPTX_IN_ANY_THREAD)
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_recomputable(LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

/* Whether the vector has a window that starts with this lane. */
static bool has_window(ir_ref vector, int first)
{
    int lanes = (int)ir_lanes(vector), placement = lanes < (int)split.width ? nvptx_placement(vector) : -1;
    return placement >= 0 ? first == -placement : first % MIN(lanes, (int)split.width) == 0;
}

static ir_ref pick(struct scalarizer *s, ir_ref vector, struct choice choice);

/* The chosen elements of a bit cast that changes the number of lanes, made by shifting and joining the
 * source's elements. */
static ir_ref regroup(struct scalarizer *s, ir_ref cast, const struct choice *choice)
{
    ir_ref from = LLVMGetOperand(cast, 0), result = NULL;
    unsigned bits = ir_bits(cast), from_bits = ir_bits(from);
    for (unsigned bit = 0; bit < bits; bit += from_bits) {
        struct choice source = *choice;
        ir_ref shifts[MAX_SPLIT_WIDTH] = {NULL};
        FOR_EACH_WANTING (i, choice) {
            source.lanes[i] = (int16_t)((choice->lanes[i] * bits + bit) / from_bits);
            shifts[i] = ir_int(from_bits, choice->lanes[i] * bits % from_bits);
        }
        ir_ref piece = ir_bitcast(pick(s, from, source), ir_int_type(from_bits, 1));
        piece = from_bits > bits ? ir_resize(ir_binary(LLVMLShr, piece, warp_own(shifts)), bits, false)
                                 : ir_binary_imm(LLVMShl, ir_resize(piece, bits, false), bit);
        result = result ? ir_or(result, piece) : piece;
    }
    return ir_bitcast(result, ir_element_type(cast));
}

/* Fetches the chosen lanes from the threads that have them, with one shuffle for each window. */
static void shuffle(struct scalarizer *s, ir_ref vector, struct choice choice, ir_ref *scalars)
{
    int narrow_first = ir_lanes(vector) < split.width ? -MAX(nvptx_placement(vector), 0) : 0;
    FOR_EACH_WANTING (i, &choice) {
        int part = choice.lanes[i] / (int)split.width, first = narrow_first + part * (int)split.width;
        ir_ref sources[MAX_SPLIT_WIDTH] = {NULL};
        FOR_EACH_WANTING (j, &choice)
            if (choice.lanes[j] / (int)split.width == part)
                sources[j] = ir_i32(choice.lanes[j] - first);
        ir_ref held = view_of(s, vector, first, false), fetched = warp_shuffle(held, warp_own(sources));
        for (unsigned j = 0; j < split.width; j++)
            if (sources[j]) {
                scalars[j] = fetched;
                choice.lanes[j] = NO_LANE;
            }
    }
}

/* Sets scalars[i] to a value that, in thread i, is its chosen lane of a vector that no shuffle made. */
static void pick_from_origin(struct scalarizer *s, ir_ref vector, const struct choice *choice,
                             ir_ref *scalars)
{
    bool is_local = true, is_uniform = true;
    FOR_EACH_WANTING (i, choice)
        is_local &= has_window(vector, choice->lanes[i] - i);
    for (unsigned i = 0; i < split.width; i++)
        is_uniform &= choice->lanes[i] == choice->lanes[0];

    if (is_regrouping(vector)) {
        ir_ref joined = regroup(s, vector, choice);
        FOR_EACH_WANTING (i, choice)
            scalars[i] = joined;
        return;
    }
    if (is_local) {
        FOR_EACH_WANTING (i, choice)
            scalars[i] = view_of(s, vector, choice->lanes[i] - i, false);
        return;
    }
    bool can_recompute = is_recomputable(vector, &(unsigned){MAX_RECOMPUTED});
    if (split_is_lockstep() && !(is_uniform && can_recompute)) {
        shuffle(s, vector, *choice, scalars);
        return;
    }
    bool is_narrow = ir_lanes(vector) < split.width && nvptx_placement(vector) == NVPTX_IN_ANY_THREAD;
    s->has_failed |= !can_recompute && !is_narrow;
    FOR_EACH_WANTING (i, choice)
        scalars[i] = view_of(s, vector, choice->lanes[i], true);
}

/* The scalar in which each thread has its chosen lane. A scalar counts as a vector with equal lanes. */
static ir_ref pick(struct scalarizer *s, ir_ref vector, struct choice choice)
{
    if (!ir_is_vector(vector))
        return vector;
    ir_ref origins[MAX_SPLIT_WIDTH] = {NULL}, scalars[MAX_SPLIT_WIDTH] = {NULL};
    FOR_EACH_WANTING (i, &choice) {
        unsigned lane = choice.lanes[i];
        origins[i] = origin_of(vector, &lane);
        choice.lanes[i] = (int16_t)lane;
        scalars[i] = ir_is_vector(origins[i]) ? NULL : origins[i];
    }
    FOR_EACH_WANTING (i, &choice) {
        if (scalars[i])
            continue;
        struct choice there = choice;
        for (unsigned j = 0; j < split.width; j++)
            there.lanes[j] = (int16_t)(origins[j] == origins[i] ? choice.lanes[j] : NO_LANE);
        pick_from_origin(s, origins[i], &there, scalars);
    }
    return warp_own(scalars);
}

/* Whether the thread is one of those that the window of a vector with this many lanes covers. */
static ir_ref is_in_window(unsigned lanes, int first)
{
    return lanes >= split.width
               ? ir_int(1, 1)
               : ir_compare_imm(LLVMIntULT, ir_binary_imm(LLVMAdd, warp_lane(), first), lanes);
}

/* The thread's lane in a view. Outside the window it is some other lane of the vector. */
static ir_ref lane_in(const struct view *view, unsigned lanes)
{
    if (view->is_uniform)
        return ir_i32(view->first);
    return lanes < split.width ? ir_binary_imm(LLVMURem, warp_lane(), lanes)
                               : ir_binary_imm(LLVMAdd, warp_lane(), view->first);
}

/* The alignment of a constant offset into a stack slot, or 1 for any other pointer. LLVM merges adjacent
 * scalar accesses only if it knows that they are aligned. */
static unsigned stack_alignment(ir_ref pointer)
{
    uint64_t offsets = 0, offset;
    for (; LLVMIsAGetElementPtrInst(pointer) && ir_constant_lane(LLVMGetOperand(pointer, 1), 0, &offset);
         pointer = LLVMGetOperand(pointer, 0))
        offsets += offset;
    offsets |= LLVMIsAAllocaInst(pointer) ? LLVMGetAlignment(pointer) : 1;
    return (unsigned)(offsets & -offsets);
}

/* The place of a vector's element in memory, and what is known of its alignment. */
static ir_ref element_address(ir_ref access, ir_ref vector, ir_ref index, unsigned *alignment)
{
    ir_ref start = LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
    uint64_t lane = 1;
    ir_constant_lane(index, 0, &lane);
    unsigned bytes = ir_bits(vector) / 8,
             known = MAX(LLVMGetAlignment(access), stack_alignment(start)) | (unsigned)lane * bytes;
    *alignment = known & -known;
    return ir_offset(start, ir_binary_imm(LLVMMul, index, bytes));
}

/* Under a split, whole vectors are stored only to the stack. Each CUDA thread has its own, and keeps all
 * lanes there. */
static void store(struct scalarizer *s, ir_ref instruction)
{
    ir_ref vector = LLVMGetOperand(instruction, 0);
    bool is_by_window = split_is_lockstep() && ir_lanes(vector) >= split.width && ir_bits(vector) == 32 &&
                        LLVMGetAlignment(instruction) >= 4;
    for (unsigned lane = 0, alignment; lane < ir_lanes(vector); lane += is_by_window ? split.width : 1) {
        ir_ref pointer = element_address(instruction, vector, ir_i32(lane), &alignment);
        if (is_by_window)
            warp_store_all(ir_bitcast(pick(s, vector, window(ir_lanes(vector), (int)lane)), ir_i32_type()),
                           pointer);
        else
            ir_store(pick(s, vector, everywhere(lane)), pointer, alignment);
    }
}

/* An independent thread sets the bits of all lanes in a window from its own. So it sees a mask as if the
 * other threads agreed with it, and branches on its own lanes alone. */
static ir_ref pack(struct scalarizer *s, ir_ref call)
{
    ir_ref booleans = LLVMGetOperand(call, 0), bits = ir_i32(0);
    int lanes = (int)ir_lanes(booleans), count = MIN(lanes, (int)split.width);
    for (int first = count < (int)split.width ? -nvptx_placement(call) : 0; first < lanes;
         first += (int)split.width) {
        ir_ref own = pick(s, booleans, window(lanes, first));
        own = ir_select(is_in_window(lanes, first), own, ir_int(1, 0));
        ir_ref part = split_is_lockstep() ? ir_binary_imm(LLVMLShr, warp_ballot(own), MAX(-first, 0))
                                          : ir_select(own, ir_i32(low_bits(count)), ir_i32(0));
        bits = ir_or(ir_binary_imm(LLVMShl, part, MAX(first, 0)), bits);
    }
    return bits;
}

static ir_ref unpack(const struct view *view)
{
    bool has_own_bits_only = nvptx_is_call_of(view->instruction, NVPTX_UNPACK_MASK) && !split_is_lockstep();
    ir_ref bit = has_own_bits_only ? ir_i32(MAX(view->first, 0)) : lane_in(view, ir_lanes(view->instruction));
    return ir_resize(ir_binary(LLVMLShr, LLVMGetOperand(view->instruction, 0), bit), 1, false);
}

/* Each thread's lane of a table, by an index that is known only at run time. */
static ir_ref permute(struct scalarizer *s, ir_ref table, ir_ref index)
{
    ir_ref chosen = NULL;
    s->has_failed |= !split_is_lockstep();
    for (unsigned first = 0; first < ir_lanes(table); first += split.width) {
        ir_ref part = warp_shuffle(pick(s, table, window(ir_lanes(table), (int)first)), index);
        chosen = first ? ir_select(ir_compare_imm(LLVMIntUGE, index, first), part, chosen) : part;
    }
    return chosen;
}

static ir_ref extract(struct scalarizer *s, ir_ref vector, ir_ref index)
{
    uint64_t lane;
    if (ir_constant_lane(index, 0, &lane))
        return pick(s, vector, everywhere((unsigned)lane));
    ir_ref chosen = pick(s, vector, everywhere(0));
    for (lane = 1; lane < ir_lanes(vector); lane++) {
        ir_ref next = pick(s, vector, everywhere((unsigned)lane));
        chosen = ir_select(ir_compare_imm(LLVMIntEQ, index, lane), next, chosen);
    }
    return chosen;
}

/* Calls the scalar form of an intrinsic, or the function that a per-lane call stands for. Threads outside the
 * window must not reach memory. */
static ir_ref call(struct scalarizer *s, const struct view *view, ir_ref *arguments, unsigned count)
{
    unsigned intrinsic = LLVMGetIntrinsicID(LLVMGetCalledValue(view->instruction));
    if (intrinsic) {
        LLVMTypeRef type = LLVMTypeOf(arguments[0]);
        return ir_call(LLVMGetIntrinsicDeclaration(ir.module, intrinsic, &type, 1), arguments, count);
    }
    unsigned lanes = ir_lanes(LLVMGetOperand(view->instruction, 0));
    ir_ref takes_part = view->is_uniform || lanes >= split.width ? NULL : is_in_window(lanes, view->first);
    ir_ref function = nvptx_lane_function(view->instruction, &takes_part);
    stand_before(s, s->cursor);
    arguments[count - 1] = takes_part; /* in place of the placement */
    ir_ref scalar = ir_call(function, arguments, takes_part ? count : count - 1);
    if (nvptx_is_call_of(view->instruction, NVPTX_PER_LANE_PURE))
        ir_mark_pure(scalar);
    return scalar;
}

/* Emits the scalar form of an instruction that is no phi. */
static ir_ref compute(struct scalarizer *s, const struct view *view)
{
    ir_ref instruction = view->instruction, operands[MAX_OPERANDS] = {NULL};
    ir_ref first = LLVMGetOperand(instruction, 0);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    unsigned lanes = ir_lanes(ir_is_vector(instruction) ? instruction : first), alignment;
    struct choice choice = view->is_uniform ? everywhere(view->first) : window(lanes, view->first);
    if (opcode == LLVMLoad) {
        ir_ref pointer = element_address(instruction, instruction, lane_in(view, lanes), &alignment);
        return ir_load(ir_element_type(instruction), pointer, alignment);
    }
    /* This matches both markers, since one's name is a prefix of the other's. */
    if (nvptx_is_call_of(instruction, NVPTX_UNPACK))
        return unpack(view);
    if (nvptx_is_call_of(instruction, NVPTX_PERMUTE))
        return permute(s, first, pick(s, LLVMGetOperand(instruction, 1), choice));

    unsigned count =
        opcode == LLVMCall ? LLVMGetNumArgOperands(instruction) : (unsigned)LLVMGetNumOperands(instruction);
    for (unsigned i = 0; i < count; i++)
        operands[i] = pick(s, LLVMGetOperand(instruction, i), choice);
    switch (opcode) {
    case LLVMCall: return call(s, view, operands, count);
    case LLVMICmp:
        return LLVMBuildICmp(ir.builder, LLVMGetICmpPredicate(instruction), operands[0], operands[1], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(ir.builder, LLVMGetFCmpPredicate(instruction), operands[0], operands[1], "");
    case LLVMSelect: return ir_select(operands[0], operands[1], operands[2]);
    case LLVMFNeg: return LLVMBuildFNeg(ir.builder, operands[0], "");
    case LLVMFreeze: return ir_freeze(operands[0]);
    case LLVMGetElementPtr: return ir_offset(operands[0], operands[1]);
    default:
        return LLVMIsACastInst(instruction) ? ir_cast(opcode, operands[0], ir_element_type(instruction))
                                            : ir_binary(opcode, operands[0], operands[1]);
    }
}

static void fill_phi(struct scalarizer *s, const struct view *view)
{
    ir_ref phi = view->instruction;
    struct choice choice = view->is_uniform ? everywhere(view->first) : window(ir_lanes(phi), view->first);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        stand_before(s, LLVMGetBasicBlockTerminator(from));
        /* If a block has several edges to the phi, LLVM requires the same value on each. */
        unsigned earlier = 0;
        while (LLVMGetIncomingBlock(phi, earlier) != from)
            earlier++;
        ir_phi_add(view->scalar,
                   earlier < i ? LLVMGetIncomingValue(view->scalar, earlier)
                               : pick(s, LLVMGetIncomingValue(phi, i), choice),
                   from);
    }
}

/* In an independent thread, only its own bits of a packed flag register are right. That is harmless if they
 * reach nothing but an unpack, through at most `depth` operations that keep each bit in its place. */
static bool keeps_lanes(ir_ref bits, unsigned depth)
{
    for (LLVMUseRef use = LLVMGetFirstUse(bits); use; use = LLVMGetNextUse(use)) {
        ir_ref user = LLVMGetUser(use);
        LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
        bool passes = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMTrunc ||
                      opcode == LLVMZExt || opcode == LLVMPHI || opcode == LLVMSelect;
        if (!nvptx_is_call_of(user, NVPTX_UNPACK) && !(passes && depth && keeps_lanes(user, depth - 1)))
            return false;
    }
    return true;
}

/* What replaces an instruction that takes a vector and gives a scalar; NULL for all others. */
static ir_ref reduce(struct scalarizer *s, ir_ref instruction)
{
    enum { MAX_FLAG_OPERATIONS = 6 };
    if (ir_is_vector(instruction) || !LLVMGetNumOperands(instruction))
        return NULL;
    ir_ref first = LLVMGetOperand(instruction, 0);
    if (nvptx_is_call_of(instruction, NVPTX_FLAGS)) {
        s->has_failed |=
            split.width > 1 && !split_is_lockstep() && !keeps_lanes(instruction, MAX_FLAG_OPERATIONS);
        return first;
    }
    if (nvptx_is_call_of(instruction, NVPTX_PACK))
        return pack(s, instruction);
    if (nvptx_is_call_of(instruction, NVPTX_PERMUTE))
        return permute(s, first, LLVMGetOperand(instruction, 1));
    if (LLVMIsAExtractElementInst(instruction))
        return extract(s, first, LLVMGetOperand(instruction, 1));
    struct choice all = everywhere(0);
    return is_regrouping(instruction) ? regroup(s, instruction, &all) : NULL;
}

/* Makes a per-lane call that writes, once for each lane. One that returns something does so through its
 * views. */
static void call_for_effect(struct scalarizer *s, ir_ref instruction)
{
    int placement = nvptx_placement(instruction), lanes = (int)ir_lanes(LLVMGetOperand(instruction, 0));
    bool is_uniform = placement == NVPTX_IN_EVERY_THREAD;
    int first = is_uniform || lanes >= (int)split.width ? 0 : -placement;
    for (; first < lanes; first += is_uniform ? 1 : (int)split.width)
        if (ir_is_vector(instruction))
            view_of(s, instruction, first, false);
        else
            compute(s, &(struct view){instruction, first, is_uniform});
}

/* Starts the scalarization from one instruction. Returns what replaces it, or NULL if it stays. */
static ir_ref begin_with(struct scalarizer *s, ir_ref instruction)
{
    stand_before(s, instruction);
    /* The replacement may itself be replaced later. As the operand of a freeze, it is updated then. */
    ir_ref scalar = reduce(s, instruction);
    if (scalar)
        return ir_freeze(scalar);
    if (LLVMIsAStoreInst(instruction) && ir_is_vector(LLVMGetOperand(instruction, 0)))
        store(s, instruction);
    else if (nvptx_is_call_of(instruction, NVPTX_PER_LANE_WRITE))
        call_for_effect(s, instruction);
    else if (!ir_is_vector(instruction))
        return NULL;
    return LLVMGetUndef(LLVMTypeOf(instruction));
}

static void replace(ir_ref instruction, ir_ref replacement)
{
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

static size_t list_instructions(ir_ref function, ir_ref *list)
{
    size_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (ir_ref next = LLVMGetFirstInstruction(block); next; next = LLVMGetNextInstruction(next), count++)
            if (list)
                list[count] = next;
    return count;
}

size_t count_instructions(ir_ref function)
{
    return list_instructions(function, NULL);
}

bool scalarize_function(ir_ref function)
{
    /* The instructions are listed first, since new ones will be inserted among them. */
    size_t count = count_instructions(function);
    ir_ref *old = compiler_alloc(count, 2 * sizeof(ir_ref)), *replacements = old + count;
    list_instructions(function, old);

    struct view *views = NULL;
    struct scalarizer s = {.last = &views};
    for (size_t i = 0; i < count && !s.has_failed; i++)
        replacements[i] = begin_with(&s, old[i]);
    for (const struct view *view = views; view && !s.has_failed; view = view->next) {
        if (LLVMIsAPHINode(view->scalar)) {
            fill_phi(&s, view);
            continue;
        }
        stand_before(&s, view->scalar);
        LLVMSetOperand(view->scalar, 0, compute(&s, view));
    }

    for (size_t i = 0; i < count && !s.has_failed; i++)
        if (replacements[i])
            replace(old[i], replacements[i]);
    for (size_t i = 0; i < count && !s.has_failed; i++)
        if (replacements[i] && LLVMIsAInstruction(replacements[i]))
            replace(replacements[i], LLVMGetOperand(replacements[i], 0));
    for (const struct view *view = views; view && !s.has_failed; view = view->next)
        if (!LLVMIsAPHINode(view->scalar))
            replace(view->scalar, LLVMGetOperand(view->scalar, 0));
    tdestroy(s.views, free);
    free(old);
    return !s.has_failed;
}
