/* Scalarization: turns the thread function's vector IR into the scalar code of one CUDA thread.
 *
 * With a width of 1, one CUDA thread has all lanes, and each vector becomes all its elements. With a greater
 * width, called a lane split, that many CUDA threads run the same code, and thread i owns the lanes i, i +
 * width, and so on. With a width of 8, an operation on 16 lanes becomes two scalar ones:
 *
 *     lane     0 1 2 3 4 5 6 7   8 9 10 11 12 13 14 15
 *     part     0 0 0 0 0 0 0 0   1 1  1  1  1  1  1  1     which scalar holds it
 *     thread   0 1 2 3 4 5 6 7   0 1  2  3  4  5  6  7
 *
 * A vector whose length is not a multiple of the width is not split: every thread computes all of it.
 *
 * Shuffles emit no code. Their users look through them to the instruction that computed each lane. If that
 * lane belongs to another CUDA thread, the use is cross-lane and scalarization fails, so that target.c tries
 * again with a smaller width. */
#include "compiler/jit/target/nvptx/primitives.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERANDS = 8 };

/* The scalars that replace one vector. `vector` comes first, as the key of the tree. */
struct parts {
    ir_ref vector;
    ir_ref scalars[];
};

struct scalarizer {
    unsigned width;
    ir_ref lane;   /* the CUDA thread's index within the split */
    void *done;    /* a tree of struct parts */
    ir_ref cursor; /* the builder stands before it */
    bool has_cross_lane_use;
};

static int compare_vectors(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t) * (const ir_ref *)a, right = (uintptr_t) * (const ir_ref *)b;
    return (left > right) - (left < right);
}

static void stand_before(struct scalarizer *s, ir_ref instruction)
{
    s->cursor = instruction;
    LLVMPositionBuilderBefore(ir.builder, instruction);
}

static bool is_vector(ir_ref value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

/* How many lanes one part of a vector stands for: the width if the vector is split, and otherwise 1. */
static unsigned step_of(const struct scalarizer *s, unsigned lanes)
{
    return lanes % s->width ? 1 : s->width;
}

static const struct parts *parts_of(struct scalarizer *s, ir_ref instruction);

/* Follows a lane through shuffles and insertions. Returns a scalar, or else the vector that computed it, with
 * `*lane` updated to its lane there. */
static ir_ref origin_of(ir_ref vector, unsigned *lane)
{
    for (uint64_t index; is_vector(vector);) {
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

/* Picks the CUDA thread's own from `width` scalars that all threads have. Constants in arithmetic
 * progression, such as lane numbers, are computed from the thread's index. Anything else takes a chain of
 * selects. */
static ir_ref own_scalar(const struct scalarizer *s, ir_ref *scalars)
{
    LLVMTypeRef type = LLVMTypeOf(scalars[0]);
    uint64_t numbers[IR_MAX_LANES] = {0};
    unsigned bits = LLVMGetTypeKind(type) == LLVMPointerTypeKind ? 0 : ir_bits(scalars[0]);
    bool is_progression = bits >= 8;
    for (unsigned i = 0; i < s->width && is_progression; i++)
        is_progression = ir_constant_lane(scalars[i], 0, &numbers[i]) &&
                         !((numbers[i] - numbers[0] - i * (numbers[1] - numbers[0])) & low_bits(bits));
    if (is_progression)
        return ir_bitcast(
            ir_binary_imm(LLVMAdd,
                          ir_binary_imm(LLVMMul, ir_resize(s->lane, bits, false), numbers[1] - numbers[0]),
                          numbers[0]),
            type);
    ir_ref own = scalars[0];
    for (unsigned i = 1; i < s->width; i++)
        if (scalars[i] != scalars[i - 1])
            own = ir_select(ir_compare_imm(LLVMIntUGE, s->lane, i), scalars[i], own);
    return own;
}

/* The scalar for `count` lanes of a vector, from `first` on; `count` is 1 or the width. */
static ir_ref part(struct scalarizer *s, ir_ref vector, unsigned first, unsigned count)
{
    ir_ref scalars[IR_MAX_LANES] = {NULL};
    bool same = true;
    for (unsigned i = 0; i < count; i++) {
        unsigned lane = first + i;
        ir_ref origin = origin_of(vector, &lane);
        unsigned step = step_of(s, ir_lanes(origin));
        /* A lane of a split vector exists only in the thread that owns it, which must be thread i. */
        if (is_vector(origin) && step > 1 && (count != step || lane % step != i)) {
            s->has_cross_lane_use = true;
            return LLVMGetUndef(ir_element_type(vector));
        }
        scalars[i] = is_vector(origin) ? parts_of(s, origin)->scalars[lane / step] : origin;
        same &= scalars[i] == scalars[0];
    }
    return same ? scalars[0] : own_scalar(s, scalars);
}

/* Element `index` of a bitcast that changes the number of lanes, made by shifting and joining the source's
 * elements. */
static ir_ref regroup(struct scalarizer *s, ir_ref cast, unsigned index)
{
    ir_ref from = LLVMGetOperand(cast, 0), result = NULL;
    unsigned bits = ir_bits(cast), from_bits = ir_bits(from), start = index * bits;
    s->has_cross_lane_use |= step_of(s, ir_lanes(cast)) > 1;
    for (unsigned lane = start / from_bits; lane * from_bits < start + bits; lane++) {
        ir_ref piece = ir_bitcast(part(s, from, lane, 1), ir_int_type(from_bits, 1));
        piece = from_bits > bits
                    ? ir_resize(ir_binary_imm(LLVMLShr, piece, start % from_bits), bits, false)
                    : ir_binary_imm(LLVMShl, ir_resize(piece, bits, false), lane * from_bits - start);
        result = result ? ir_or(result, piece) : piece;
    }
    return ir_bitcast(result, ir_element_type(cast));
}

/* Calls the scalar form of an intrinsic, or the function F that a per-lane call "each.F:LANES" stands for. */
static ir_ref call_for_lane(ir_ref call, ir_ref *arguments, unsigned count)
{
    ir_ref callee = LLVMGetCalledValue(call);
    unsigned intrinsic = LLVMGetIntrinsicID(callee);
    if (intrinsic) {
        LLVMTypeRef type = LLVMTypeOf(arguments[0]);
        return ir_call(LLVMGetIntrinsicDeclaration(ir.module, intrinsic, &type, 1), arguments, count);
    }
    char *name = strdup(LLVMGetValueName2(callee, &(size_t){0}) + strlen(NVPTX_PER_LANE_PREFIX));
    if (!name)
        compiler_fail("out of memory");
    *strrchr(name, ':') = '\0';
    ir_ref result = ir_call(LLVMGetNamedFunction(ir.module, name), arguments, count);
    free(name);
    return result;
}

/* Emits the scalar form of an instruction, for the part that starts at lane `first`. */
static ir_ref for_lanes(struct scalarizer *s, ir_ref instruction, unsigned first, unsigned step)
{
    ir_ref operands[MAX_OPERANDS] = {NULL};
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMBitCast && ir_lanes(instruction) != ir_lanes(LLVMGetOperand(instruction, 0)))
        return regroup(s, instruction, first / step);
    unsigned count =
        opcode == LLVMCall ? LLVMGetNumArgOperands(instruction) : (unsigned)LLVMGetNumOperands(instruction);
    for (unsigned i = 0; i < count; i++)
        operands[i] = part(s, LLVMGetOperand(instruction, i), first, step);

    /* This matches both markers, since one's name is a prefix of the other's. */
    if (nvptx_is_call_of(instruction, NVPTX_UNPACK)) {
        ir_ref bits = ir_binary_imm(LLVMLShr, operands[0], first);
        bool is_mask = nvptx_is_call_of(instruction, NVPTX_UNPACK_MASK);
        return ir_resize(is_mask || step == 1 ? bits : ir_binary(LLVMLShr, bits, s->lane), 1, false);
    }
    switch (opcode) {
    case LLVMCall: return call_for_lane(instruction, operands, count);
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
static ir_ref element_address(ir_ref access, ir_ref vector, ir_ref index, unsigned lane, unsigned *alignment)
{
    ir_ref start = LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
    unsigned bytes = ir_bits(vector) / 8,
             known = MAX(LLVMGetAlignment(access), stack_alignment(start)) | lane * bytes;
    *alignment = known & -known;
    return ir_offset(start, ir_binary_imm(LLVMMul, index, bytes));
}

/* A split vector may be loaded only from invariant memory, such as the payload. Other memory may be the
 * stack, of which each CUDA thread has its own. */
static ir_ref load_lanes(struct scalarizer *s, ir_ref load, unsigned first, unsigned step)
{
    unsigned alignment;
    s->has_cross_lane_use |= step > 1 && !ir_is_invariant_load(load);
    ir_ref index = step > 1 ? ir_binary_imm(LLVMAdd, s->lane, first) : ir_i32(first);
    ir_ref pointer = element_address(load, load, index, step > 1 ? 1 : first, &alignment);
    return ir_load(ir_element_type(load), pointer, alignment);
}

/* The parts of an instruction, which are emitted in front of it on first use. A phi's start empty, which
 * breaks cycles, and fill_phi() completes them. */
static const struct parts *parts_of(struct scalarizer *s, ir_ref instruction)
{
    struct parts **found = tfind(&instruction, &s->done, compare_vectors);
    if (found)
        return *found;
    ir_ref model = is_vector(instruction) ? instruction : LLVMGetOperand(instruction, 0);
    unsigned lanes = ir_lanes(model), step = step_of(s, lanes);
    struct parts *parts = compiler_alloc(1, sizeof *parts + lanes / step * sizeof(ir_ref));
    parts->vector = instruction;
    if (!tsearch(parts, &s->done, compare_vectors))
        compiler_fail("out of memory");

    ir_ref user = s->cursor;
    stand_before(s, instruction);
    for (unsigned first = 0; first < lanes; first += step)
        parts->scalars[first / step] = LLVMIsAPHINode(instruction) ? ir_phi(ir_element_type(instruction))
                                       : LLVMIsALoadInst(instruction)
                                           ? load_lanes(s, instruction, first, step)
                                           : for_lanes(s, instruction, first, step);
    stand_before(s, user);
    return parts;
}

static void fill_phi(struct scalarizer *s, ir_ref phi)
{
    const struct parts *parts = parts_of(s, phi);
    unsigned step = step_of(s, ir_lanes(phi));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        stand_before(s, LLVMGetBasicBlockTerminator(from));
        for (unsigned first = 0; first < ir_lanes(phi); first += step) {
            /* If a block has several edges to the phi, LLVM requires the same value on each. */
            unsigned earlier = 0;
            while (LLVMGetIncomingBlock(phi, earlier) != from)
                earlier++;
            ir_ref own = parts->scalars[first / step];
            ir_phi_add(own,
                       earlier < i ? LLVMGetIncomingValue(own, earlier)
                                   : part(s, LLVMGetIncomingValue(phi, i), first, step),
                       from);
        }
    }
}

/* Each part sets the bits of all lanes that it stands for. So a CUDA thread sees a mask as if the other
 * threads agreed with it, and branches on its own lanes alone. */
static ir_ref pack(struct scalarizer *s, ir_ref booleans)
{
    unsigned step = step_of(s, ir_lanes(booleans));
    ir_ref bits = ir_i32(0);
    for (unsigned first = 0; first < ir_lanes(booleans); first += step)
        bits = ir_or(ir_select(part(s, booleans, first, step), ir_i32(low_bits(step) << first), ir_i32(0)),
                     bits);
    return bits;
}

static ir_ref extract(struct scalarizer *s, ir_ref vector, ir_ref index)
{
    uint64_t lane;
    if (ir_constant_lane(index, 0, &lane))
        return part(s, vector, (unsigned)lane, 1);
    ir_ref chosen = part(s, vector, 0, 1);
    for (lane = 1; lane < ir_lanes(vector); lane++)
        chosen =
            ir_select(ir_compare_imm(LLVMIntEQ, index, lane), part(s, vector, (unsigned)lane, 1), chosen);
    return chosen;
}

/* Under a split, only a thread's own bits of a packed flag register are right. That is harmless if they reach
 * nothing but an unpack, through at most `depth` operations that keep each bit in its place. */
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
    ir_ref first = LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    if (nvptx_is_call_of(instruction, NVPTX_FLAGS))
        return first;
    if (nvptx_is_call_of(instruction, NVPTX_PACK))
        return pack(s, first);
    if (LLVMIsAExtractElementInst(instruction))
        return extract(s, first, LLVMGetOperand(instruction, 1));
    return LLVMIsABitCastInst(instruction) && is_vector(first) && !is_vector(instruction)
               ? regroup(s, instruction, 0)
               : NULL;
}

static void store_lanes(struct scalarizer *s, ir_ref store)
{
    ir_ref vector = LLVMGetOperand(store, 0);
    for (unsigned lane = 0, alignment; lane < ir_lanes(vector); lane++) {
        ir_ref pointer = element_address(store, vector, ir_i32(lane), lane, &alignment);
        ir_store(part(s, vector, lane, 1), pointer, alignment);
    }
}

/* Returns whether the instruction has been replaced, and is to be erased. */
static bool scalarize_instruction(struct scalarizer *s, ir_ref instruction)
{
    stand_before(s, instruction);
    if (LLVMIsAShuffleVectorInst(instruction) || LLVMIsAInsertElementInst(instruction))
        return true;
    if (LLVMIsAPHINode(instruction) && is_vector(instruction)) {
        fill_phi(s, instruction);
    } else if (LLVMIsAStoreInst(instruction) && is_vector(LLVMGetOperand(instruction, 0))) {
        store_lanes(s, instruction);
    } else if (is_vector(instruction) || nvptx_is_call_of(instruction, NVPTX_PER_LANE_PREFIX)) {
        parts_of(s, instruction);
    } else {
        /* The units need all lanes of a message in one thread. */
        s->has_cross_lane_use |= s->width > 1 && nvptx_is_call_of(instruction, "jit_send");
        return false;
    }
    return true;
}

bool scalarize_function(ir_ref function, unsigned width)
{
    /* The instructions are listed first, since new ones will be inserted among them. */
    size_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (ir_ref next = LLVMGetFirstInstruction(block); next; next = LLVMGetNextInstruction(next))
            count++;
    ir_ref *old = compiler_alloc(count, 2 * sizeof(ir_ref)), *replacements = old + count;
    count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (ir_ref next = LLVMGetFirstInstruction(block); next; next = LLVMGetNextInstruction(next))
            old[count++] = next;

    LLVMPositionBuilderBefore(ir.builder, old[0]);
    struct scalarizer s = {width, ir_binary_imm(LLVMAnd, nvptx_special_register("tid.x"), width - 1)};
    if (width > 1)
        for (size_t i = 0; i < count; i++)
            s.has_cross_lane_use |= nvptx_is_call_of(old[i], NVPTX_FLAGS) && !keeps_lanes(old[i], 6);
    for (size_t i = 0; i < count && !s.has_cross_lane_use; i++) {
        stand_before(&s, old[i]);
        ir_ref scalar = reduce(&s, old[i]);
        /* The replacement may itself be replaced later. As the operand of a freeze, it is updated when that
         * happens. */
        if (scalar)
            replacements[i] = ir_freeze(scalar);
        else if (scalarize_instruction(&s, old[i]))
            replacements[i] = LLVMGetUndef(LLVMTypeOf(old[i]));
    }
    for (size_t i = 0; i < count && !s.has_cross_lane_use; i++) {
        if (!replacements[i])
            continue;
        bool is_held = LLVMIsAInstruction(replacements[i]);
        if (LLVMGetFirstUse(old[i]))
            LLVMReplaceAllUsesWith(old[i], is_held ? LLVMGetOperand(replacements[i], 0) : replacements[i]);
        LLVMInstructionEraseFromParent(old[i]);
    }
    tdestroy(s.done, free);
    free(old);
    return !s.has_cross_lane_use;
}
