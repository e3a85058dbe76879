/* Joins the halves into which Intel's compiler has split a kernel's operations. An EU takes at most 16 lanes
 * in an instruction, and a typed message 8, so a SIMD32 kernel does everything twice. With bytes or words,
 * either half fills only part of a CPU's register.
 *
 * This is superword-level parallelism (SLP), from the bottom up. Two stores to adjacent addresses form a
 * pair, and so do the like operations that compute their data, as far up as that goes. A joined copy is built
 * of each pair, and the stores are replaced only if that saves enough. Whichever code is left unused is dead.
 */
#include "compiler/jit/ir/copying.h"
#include "compiler/jit/target/cpu/cpu.h"
#include "compiler/jit/target/cpu/fusion.h"

#include <stdlib.h>

struct note {
    unsigned position;   /* in the function, with the blocks in reverse postorder */
    unsigned writes;     /* how many instructions before it may write memory */
    ir_ref high, joined; /* of the low half of a pair */
    bool is_paired;      /* as either half */
    bool is_kept;        /* although it is paired, for a user that is not */
};

struct pairing {
    struct ir_notes notes;
    int saving; /* in the CPU's instructions, roughly */
    unsigned pairs;
};

static struct note *note_of(struct pairing *p, ir_ref value)
{
    return ir_note(&p->notes, value);
}

/* A pointer as `base` plus `index`, which may be NULL, plus `constant`. */
struct address {
    ir_ref base, index;
    uint64_t constant;
};

static struct address address_of(ir_ref pointer)
{
    struct address address = {pointer};
    uint64_t constant;
    while (!address.index && LLVMIsAGetElementPtrInst(address.base)) {
        address.index = LLVMGetOperand(address.base, 1);
        address.base = LLVMGetOperand(address.base, 0);
        while (LLVMGetInstructionOpcode(address.index) == LLVMAdd &&
               ir_constant_lane(LLVMGetOperand(address.index, 1), 0, &constant)) {
            address.constant += constant;
            address.index = LLVMGetOperand(address.index, 0);
        }
        if (ir_constant_lane(address.index, 0, &constant)) {
            address.constant += constant;
            address.index = NULL;
        }
    }
    return address;
}

static bool are_adjacent(ir_ref low, ir_ref high, ir_ref data)
{
    struct address a = address_of(low), b = address_of(high);
    return a.base == b.base && a.index == b.index &&
           8 * (b.constant - a.constant) == (uint64_t)ir_lanes(data) * ir_bits(data);
}

static bool fits_when_joined(ir_ref half)
{
    return 2 * ir_lanes(half) * ir_bits(half) <= cpu_isa.register_bits;
}

/* Where both values are defined. The user of both is in one block, so one of them dominates the other. */
static void stand_after(struct pairing *p, ir_ref low, ir_ref high)
{
    ir_ref last =
        !LLVMIsAInstruction(low) || note_of(p, high)->position > note_of(p, low)->position ? high : low;
    if (!LLVMIsAInstruction(last))
        return;
    do
        last = LLVMGetNextInstruction(last);
    while (LLVMIsAPHINode(last));
    LLVMPositionBuilderBefore(ir.builder, last);
}

/* The lanes that the shuffle `low` takes from `a` and `b`, and then those that `high` takes. With
 * `are_joined`, the sources are pairs. Without shuffles, all lanes of `a` and then those of `b`. */
static ir_ref shuffle_both(ir_ref low, ir_ref high, ir_ref a, ir_ref b, bool are_joined)
{
    unsigned lanes = ir_lanes(low ? low : a), part = ir_lanes(a) / 2;
    ir_ref *mask = compiler_alloc((size_t)2 * lanes, sizeof(ir_ref));
    for (unsigned i = 0; i < 2 * lanes; i++) {
        int from = low ? LLVMGetMaskValue(i < lanes ? low : high, i % lanes) : (int)i;
        unsigned index =
            are_joined ? from / part * 2 * part + i / lanes * part + from % part : (unsigned)from;
        mask[i] = from < 0 ? LLVMGetUndef(ir_i32_type()) : ir_i32(index);
    }
    ir_ref shuffled = LLVMBuildShuffleVector(ir.builder, a, b, LLVMConstVector(mask, 2 * lanes), "");
    free(mask);
    return shuffled;
}

static bool have_like_operands(ir_ref low, ir_ref high)
{
    for (int i = 0; i < LLVMGetNumOperands(low); i++) {
        ir_ref a = LLVMGetOperand(low, i), b = LLVMGetOperand(high, i);
        if (LLVMTypeOf(a) != LLVMTypeOf(b) || (ir_lanes(a) == 1 && a != b))
            return false;
    }
    return true;
}

static bool can_pair(struct pairing *p, ir_ref low, ir_ref high)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(low);
    if (low == high || !opcode || opcode != LLVMGetInstructionOpcode(high) ||
        LLVMGetInstructionParent(low) != LLVMGetInstructionParent(high) ||
        LLVMGetNumOperands(low) != LLVMGetNumOperands(high))
        return false;
    ir_ref source = LLVMGetOperand(low, 0);
    switch (opcode) {
    case LLVMLoad:
        return !LLVMGetVolatile(low) && !LLVMGetVolatile(high) &&
               note_of(p, low)->writes == note_of(p, high)->writes &&
               are_adjacent(source, LLVMGetOperand(high, 0), low);
    case LLVMPHI:
        for (unsigned i = 0; i < LLVMCountIncoming(low); i++)
            if (LLVMGetIncomingBlock(low, i) != LLVMGetIncomingBlock(high, i))
                return false;
        return fits_when_joined(low) && ir_bits(low) > 1;
    /* A mask of several registers' lanes would have to be put together and taken apart again. */
    case LLVMSelect: return fits_when_joined(low) && have_like_operands(low, high);
    case LLVMICmp:
    case LLVMFCmp:
        return fits_when_joined(source) && have_like_operands(low, high) &&
               LLVMGetICmpPredicate(low) == LLVMGetICmpPredicate(high) &&
               LLVMGetFCmpPredicate(low) == LLVMGetFCmpPredicate(high);
    case LLVMShuffleVector:
        return have_like_operands(low, high) &&
               (source == LLVMGetOperand(high, 0) || fits_when_joined(source));
    default: return ir_is_lanewise(low) && ir_lanes(source) > 1 && have_like_operands(low, high);
    }
}

static ir_ref join(struct pairing *p, ir_ref low, ir_ref high);

static void join_phis(struct pairing *p, ir_ref low, ir_ref high)
{
    LLVMPositionBuilderBefore(ir.builder, low);
    ir_ref phi = note_of(p, low)->joined = ir_phi(LLVMVectorType(ir_element_type(low), 2 * ir_lanes(low)));
    for (unsigned i = 0; i < LLVMCountIncoming(low); i++)
        ir_phi_add(phi, join(p, LLVMGetIncomingValue(low, i), LLVMGetIncomingValue(high, i)),
                   LLVMGetIncomingBlock(low, i));
}

static ir_ref join_operations(struct pairing *p, ir_ref low, ir_ref high)
{
    ir_ref operands[IR_MAX_OPERANDS] = {NULL}, source = LLVMGetOperand(low, 0);
    bool is_shuffle = LLVMIsAShuffleVectorInst(low);
    bool shares_sources =
        is_shuffle && source == LLVMGetOperand(high, 0) && LLVMGetOperand(low, 1) == LLVMGetOperand(high, 1);
    for (int i = 0; i < LLVMGetNumOperands(low); i++) {
        operands[i] = LLVMGetOperand(low, i);
        if (ir_lanes(operands[i]) > 1 && !shares_sources)
            operands[i] = join(p, operands[i], LLVMGetOperand(high, i));
    }
    /* Around a loop, joining the operands may have come back to this pair. */
    if (note_of(p, low)->joined && note_of(p, low)->high == high)
        return note_of(p, low)->joined;
    /* What is put right after an operand comes before the operation. */
    LLVMPositionBuilderBefore(ir.builder,
                              note_of(p, high)->position > note_of(p, low)->position ? high : low);
    if (LLVMIsALoadInst(low))
        return ir_load(LLVMVectorType(ir_element_type(low), 2 * ir_lanes(low)), source, 1);
    /* The upper half of a source that fits a register must be extracted, if the result does not. */
    p->saving -= !fits_when_joined(low) && fits_when_joined(source) && !LLVMIsALoadInst(source);
    return is_shuffle ? shuffle_both(low, high, operands[0], operands[1], !shares_sources)
                      : ir_copy_lanewise(low, operands, 2 * ir_lanes(low));
}

/* A vector with the lanes of `low` and then those of `high`. */
static ir_ref join(struct pairing *p, ir_ref low, ir_ref high)
{
    enum { MASK_COST = 3 };
    struct note *note = note_of(p, low);
    if (note->joined && note->high == high)
        return note->joined;
    /* A value is the low half of only one pair, which bounds the work. */
    if ((note->high && note->high != high) || !can_pair(p, low, high)) {
        bool is_free = (LLVMIsConstant(low) && LLVMIsConstant(high)) || (low == high && ir_is_splat(low));
        p->saving -= is_free                                            ? 0
                     : ir_bits(low) == 1 && !cpu_isa.has_mask_registers ? MASK_COST
                                                                        : fits_when_joined(low);
        note->is_kept = note_of(p, high)->is_kept = true;
        stand_after(p, low, high);
        return shuffle_both(NULL, NULL, low, high, false);
    }
    if (!note->high) {
        p->saving += fits_when_joined(low) && !LLVMIsAPHINode(low) && !LLVMIsABitCastInst(low);
        p->pairs++;
    }
    note->high = high;
    note->is_paired = note_of(p, high)->is_paired = true;
    if (LLVMIsAPHINode(low))
        join_phis(p, low, high);
    else
        note->joined = join_operations(p, low, high);
    return note->joined;
}

/* An operation that must stay for another user is done twice over, and so are those that it needs. */
static void keep(struct pairing *p, ir_ref value, struct ir_notes *visited)
{
    bool *is_visited = ir_note(visited, value);
    if (*is_visited || !note_of(p, value)->is_paired)
        return;
    *is_visited = true;
    p->saving -= !LLVMIsAShuffleVectorInst(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        keep(p, LLVMGetOperand(value, i), visited);
}

static bool may_write(ir_ref instruction)
{
    bool is_ordered_load =
        LLVMIsALoadInst(instruction) && LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    return ir_has_side_effects(instruction) || is_ordered_load;
}

static bool is_vector_store(ir_ref instruction)
{
    return LLVMIsAStoreInst(instruction) && !LLVMGetVolatile(instruction) &&
           ir_lanes(LLVMGetOperand(instruction, 0)) > 1;
}

/* The store that continues this one, with no other access to memory between them, or NULL. */
static ir_ref find_second_store(ir_ref first)
{
    ir_ref data = LLVMGetOperand(first, 0), next = LLVMGetNextInstruction(first);
    while (next && !may_write(next) && (!LLVMIsALoadInst(next) || ir_is_invariant_load(next)) &&
           !ir_calls_intrinsic(next, "llvm.masked"))
        next = LLVMGetNextInstruction(next);
    bool continues = next && is_vector_store(next) &&
                     LLVMTypeOf(LLVMGetOperand(next, 0)) == LLVMTypeOf(data) &&
                     are_adjacent(LLVMGetOperand(first, 1), LLVMGetOperand(next, 1), data);
    return continues ? next : NULL;
}

/* Returns the instructions in order, and NULL after them. */
static ir_ref *number_instructions(struct pairing *p, ir_ref function)
{
    struct ir_blocks order = ir_order_blocks(LLVMGetEntryBasicBlock(function));
    ir_ref *instructions = compiler_alloc(ir_count_instructions(order) + 1, sizeof(ir_ref));
    unsigned count = 0, writes = 0;
    for (unsigned i = 0; i < order.count; i++)
        IR_FOR_EACH_INSTRUCTION (instruction, order.items[i]) {
            instructions[count] = instruction;
            *note_of(p, instruction) = (struct note){++count, writes};
            writes += may_write(instruction);
        }
    return instructions;
}

void pair_halves(ir_ref function)
{
    enum { PAIRS_PER_SAVING = 6 };
    struct pairing p = {{sizeof(struct note)}};
    ir_ref *instructions = number_instructions(&p, function);
    for (ir_ref *at = instructions; *at; at++) {
        struct note *note = note_of(&p, *at);
        note->high = is_vector_store(*at) && !note->is_paired ? find_second_store(*at) : note->high;
        if (!is_vector_store(*at) || !note->high)
            continue;
        note->is_paired = note_of(&p, note->high)->is_paired = true;
        note->joined = join(&p, LLVMGetOperand(*at, 0), LLVMGetOperand(note->high, 0));
        p.saving += fits_when_joined(LLVMGetOperand(*at, 0));
    }
    struct ir_notes visited = {sizeof(bool)};
    for (ir_ref *at = instructions; *at && p.pairs; at++) {
        if (note_of(&p, *at)->is_kept)
            keep(&p, *at, &visited);
        for (int i = 0; i < LLVMGetNumOperands(*at) && !note_of(&p, *at)->is_paired; i++)
            keep(&p, LLVMGetOperand(*at, i), &visited);
    }
    if (p.saving <= (int)(p.pairs / PAIRS_PER_SAVING))
        return;
    for (ir_ref *at = instructions; *at; at++) {
        const struct note *note = note_of(&p, *at);
        if (!note->high || !is_vector_store(*at))
            continue;
        LLVMPositionBuilderBefore(ir.builder, note->high);
        ir_store(note->joined, LLVMGetOperand(*at, 1), 1);
        LLVMInstructionEraseFromParent(note->high);
        LLVMInstructionEraseFromParent(*at);
    }
}
