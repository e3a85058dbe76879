/* The parts of an instruction's semantics that the interpreter and the JIT take from one place, so that they
 * cannot disagree: its execution type, its implicit operands, the flag bits that it uses, and what a branch
 * does to the execution mask. The arithmetic is deliberately not shared, so that comparing the engines tests
 * it. */
#pragma once

#include "vgpu/eu/accumulator.h"

/* The sources that hold values: smov's second one is a mask. */
unsigned eu_value_sources(const struct eu_inst *inst);

/* EU_DF or EU_F if a source is a float (halves are computed as singles). Otherwise the widest source's type,
 * at least a word, and signed if any source is. */
enum eu_type eu_execution_type(const struct eu_inst *inst);

/* A move or selection between equal float types without modifiers, which keeps NaNs and denormals as they
 * are. */
bool eu_copies_bits(const struct eu_inst *inst);

/* An immediate's element for a lane, as bits of the type that eu_element_type() gives. */
uint64_t eu_immediate_element(const struct eu_operand *operand, unsigned lane);
/* The type itself, or what a packed immediate expands to. */
enum eu_type eu_element_type(enum eu_type type);

/* On hardware, math.invm and math.rsqtm give an estimate that a sequence of `madm` refines, unless their
 * early-out flag says that the result is final. Ours always is, so refining it would give a wrong one. A lane
 * that runs such a step is a fault. */
static inline bool eu_refines_macro(const struct eu_inst *inst)
{
    return inst->op == EU_OP_MADM && (inst->src[0].macro || inst->src[1].macro || inst->src[2].macro);
}

/* Whether a NaN in the second source loses every comparison. That is so for `cmpn`, and for a `sel` that is a
 * minimum or a maximum; any other `sel` compares as `cmp` does (IVB PRM vol. 4 part 3, "cmpn" and "sel"). */
static inline bool eu_ignores_nan(const struct eu_inst *inst)
{
    bool is_extreme =
        inst->op == EU_OP_SEL && (inst->condition == EU_COND_LT || inst->condition == EU_COND_GE);
    return inst->op == EU_OP_CMPN || is_extreme;
}

/* The bits of a destination that must keep their value, because what they control is not modelled: those of
 * cr0.0 that are no floating-point mode of ours. Changing one is a fault. Such a destination is one dword. */
static inline uint32_t eu_fixed_bits(const struct eu_operand *dst)
{
    bool is_cr0 = dst->file == EU_FILE_DIRECT && dst->offset >= EU_CONTROL && dst->offset < EU_STATE;
    return is_cr0 ? ~(uint32_t)EU_CR0_MODELLED : 0;
}

/* The hardware drops what is written to these (IVB PRM vol. 4 part 3, "Access Granularity"). */
static inline bool eu_is_read_only(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_DIRECT && operand->offset >= EU_NOTIFICATIONS &&
           operand->offset < EU_MISC;
}

/* tm0 starts with a 64-bit count of the EU's cycles. Ours is a thread's own, and advances by this much just
 * before each instruction that reads it. So a loop that waits for some time to pass ends, all engines agree,
 * and other kernels pay nothing. At 1 GHz the step is about the time that the interpreter takes for a short
 * loop. */
enum { EU_CLOCK_STEP = 4096 };

static inline bool eu_reads_clock(const struct eu_inst *inst)
{
    const struct eu_operand *source = &inst->src[0];
    return source->file == EU_FILE_DIRECT && source->offset >= EU_CLOCK && source->offset < EU_MISC;
}

/* Where math.idiv puts its second result. */
struct eu_operand eu_remainder_destination(const struct eu_inst *inst);
/* Coefficient 0, 1 or 3 of `line` and `pln`, and pln's x (0) or y (1). */
struct eu_operand eu_plane_coefficient(const struct eu_inst *inst, unsigned index);
struct eu_operand eu_plane_coordinate(const struct eu_inst *inst, unsigned index);

/* The condition of `sel` and `csel` chooses a source and leaves the flags alone. */
static inline bool eu_writes_flags(const struct eu_inst *inst)
{
    return inst->condition != EU_COND_NONE && inst->op != EU_OP_SEL && inst->op != EU_OP_CSEL;
}

/* The instruction's 32-bit flag register, and the bit there of its first lane. */
static inline unsigned eu_flag_offset(const struct eu_inst *inst)
{
    return EU_FLAGS + 4 * (inst->flag / 2);
}

static inline unsigned eu_flag_shift(const struct eu_inst *inst)
{
    return 16 * (inst->flag % 2) + inst->first_lane;
}

/* SIMD control flow. A lane is either enabled in the execution mask, or disabled and waiting at some
 * instruction; it is enabled again when the thread reaches that instruction. A branch acts on the enabled
 * lanes within its execution size. Those for which its predicate holds take it, and are called the takers
 * below. */
enum eu_branch_kind {
    EU_BRANCH_NONE,
    /* The thread as a whole goes to `target` if the first lane's predicate holds. No lane changes. */
    EU_BRANCH_UNIFORM,
    /* The takers wait at `rejoin`. The thread goes to `target` if that leaves none of the branch's lanes for
     * the next instruction, counting those that wait there. */
    EU_BRANCH_LEAVE,
    /* The same, but no lane takes it. */
    EU_BRANCH_JOIN,
    /* If there are takers, the thread goes to `target` with them, and the others wait at the next
       instruction. */
    EU_BRANCH_ENTER,
    /* The takers wait at the address in the first dword of src[0]. The thread goes there once all lanes in
     * its second dword do. */
    EU_BRANCH_RETURN,
};

/* Whether it is a branch that can disable or enable lanes. */
static inline bool eu_branch_is_divergent(enum eu_branch_kind kind)
{
    return kind != EU_BRANCH_NONE && kind != EU_BRANCH_UNIFORM;
}

struct eu_branch {
    enum eu_branch_kind kind;
    bool inverted; /* the lanes whose predicate fails take it */
    /* When taken, it stores in dst the next instruction's offset and the lanes that are enabled among its
     * own. */
    bool links;
    int32_t target, rejoin;
    const struct eu_operand *distance; /* if not NULL, an integer that is added to `target`, modulo 2^32 */
};

struct eu_branch eu_branch_of(const struct eu_inst *inst);

/* A message's lengths, in registers. */
struct eu_message_lengths {
    unsigned first, second, reply;
};

/* The parts whose operand is null have no length. */
struct eu_message_lengths eu_message_lengths(const struct eu_inst *inst, uint32_t descriptor,
                                             uint32_t extended);
/* Whether all three parts lie in the general registers. */
bool eu_message_fits(const struct eu_inst *inst, struct eu_message_lengths lengths);

/* Whether this is a backward branch whose target is a constant. */
static inline bool eu_goes_back(const struct eu_inst *inst)
{
    struct eu_branch branch = eu_branch_of(inst);
    return branch.kind != EU_BRANCH_NONE && !branch.distance && branch.target <= (int64_t)inst->offset;
}
