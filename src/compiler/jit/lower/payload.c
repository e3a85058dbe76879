/* The thread payload, which is what the registers hold when a thread starts, and specialisation on it.
 *
 * The payload has three parts: r0, the registers that all threads share (the kernel's arguments), and each
 * thread's own (its local ids). Arguments are normally read at run time, so that one compilation serves any
 * values. Two kinds become constants: those that go into a message descriptor, and those that select a mode.
 * Each then gets a guard, which makes the engine compile another variant when the value differs. */
#include "compiler/jit/lower/translation.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/integer.h"

/* Puts an initial value into cells. It is marked as coming from the entry block, so that it need not be
 * spilled at a barrier. */
static void fill(struct cells *cells, unsigned first, unsigned lanes, unsigned size, value_ref value)
{
    struct value *kept = compiler_copy(value, sizeof *kept);
    kept->from_payload = true;
    struct region region = region_packed(first, lanes, size);
    cells_write(cells, &region, kept);
}

/* The smallest of the local ids in a register that has a struct jit_id_pattern. It is loaded from the lane
 * whose distance is 0, or derived from the register before. */
static value_ref pattern_base(const struct jit_setup *setup, unsigned reg)
{
    const struct jit_id_pattern *pattern = &setup->patterns[reg];
    if (pattern->follows)
        return int_add(pattern_base(setup, reg - 1), value_constant(pattern->step), ALL_BITS);
    unsigned lowest = 0;
    while (pattern->distances[lowest])
        lowest++;
    ir_ref word = ir_load_invariant(ir_i16_type(), thread_parameter(THREAD_OWN_PAYLOAD),
                                    reg * EU_REG_BYTES + 2 * lowest);
    return value_new(ir_resize(word, 32, false), (struct range){pattern->lowest_base, pattern->highest_base});
}

/* A register with a pattern becomes an affine value: a scalar base plus a constant for each lane. Addresses
 * that are computed from it keep that form, which is what turns gathers into vector loads. */
static void fill_own_register(const struct jit_setup *setup, struct cells *cells, unsigned reg)
{
    unsigned first = (setup->own_first + reg) * EU_REG_BYTES;
    if (reg >= JIT_PATTERN_REGS || !(setup->patterned_regs >> reg & 1)) {
        /* Local ids are words, in equally many registers for x, y and z. Anything else is taken for dwords.
         * This is only a guess at how the kernel will read them: either size gives the same bytes. */
        enum { AXES = 3 };
        bool looks_like_local_ids = setup->own_regs % AXES == 0;
        unsigned size = looks_like_local_ids ? 2 : 4, lanes = EU_REG_BYTES / size;
        ir_ref loaded = ir_load_invariant(ir_int_type(8 * size, lanes), thread_parameter(THREAD_OWN_PAYLOAD),
                                          (uint64_t)reg * EU_REG_BYTES);
        fill(cells, first, lanes, size, value_from_bits(loaded, false));
        return;
    }
    int64_t offsets[JIT_PATTERN_LANES];
    for (unsigned lane = 0; lane < JIT_PATTERN_LANES; lane++)
        offsets[lane] = setup->patterns[reg].distances[lane];
    fill(cells, first, JIT_PATTERN_LANES, 2,
         affine_make(pattern_base(setup, reg), offsets, JIT_PATTERN_LANES, 32, range_of_type(16, false)));
}

ir_ref payload_load_dword(unsigned byte)
{
    return ir_load_invariant(ir_i32_type(), thread_parameter(THREAD_SHARED_PAYLOAD), byte);
}

/* A selector is an argument that probably chooses a mode. The kernel is compiled for each of its values below
 * JIT_SELECTOR_VALUES, and the other modes' code then folds away. Both limits are heuristics, and affect only
 * speed. */
enum {
    MIN_SELECTOR_BRANCHES = 3,           /* that it alone must decide; fewer may be a plain count or bound */
    MAX_SPECIALISED_INSTRUCTIONS = 1000, /* a longer kernel is too slow to compile for each mode */
};

/* The initial value of a dword of the shared payload. */
static value_ref selector_or_dword(struct translation *t, unsigned dword)
{
    struct jit_guard guard = {JIT_GUARD_SELECTOR, 4 * dword};
    if (t->decided_branches[dword] >= MIN_SELECTOR_BRANCHES &&
        t->cfg.program->count <= MAX_SPECIALISED_INSTRUCTIONS &&
        t->request->setup.lane_mask != JIT_ANY_SHAPE) {
        /* A large value needs the guard too. All such values share one variant, and without a guard that
         * variant would also take the small ones, which would then never get their own. */
        translation_guard(t, guard.kind, guard.index);
        uint64_t mode = jit_guard_value(&guard, t->request->shared_payload, NULL);
        if (mode < JIT_SELECTOR_VALUES)
            return value_constant(mode);
    }
    return value_from_bits(t->payload_dwords[dword], false);
}

void payload_count_branch(struct translation *t, value_ref condition)
{
    /* Only the first pass counts, which is the one before liveness is solved. */
    if (t->liveness.solved)
        return;
    ir_ref ref = condition->ref;
    /* Looks through operations with a constant, as in (argument & 4) != 0. */
    while ((LLVMIsAICmpInst(ref) || LLVMIsABinaryOperator(ref)) && LLVMIsAConstantInt(LLVMGetOperand(ref, 1)))
        ref = LLVMGetOperand(ref, 0);
    for (unsigned i = 0; i < t->request->setup.shared_regs * EU_REG_BYTES / 4; i++)
        if (t->payload_dwords[i] == ref)
            t->decided_branches[i]++;
}

struct cells *payload_cells(struct translation *t, ir_ref memory)
{
    const struct jit_setup *setup = &t->request->setup;
    struct cells *cells = cells_create(t->liveness.cell_count, memory);
    for (unsigned i = 0; i < EU_REG_BYTES / 4; i++)
        fill(cells, 4 * i, 1, 4, value_from_bits(thread_parameter(THREAD_R0 + i), false));
    for (unsigned i = 0; i < setup->shared_regs * EU_REG_BYTES / 4; i++) {
        t->payload_dwords[i] = target->payload_dword(4 * i);
        fill(cells, setup->shared_first * EU_REG_BYTES + 4 * i, 1, 4, selector_or_dword(t, i));
    }
    for (unsigned reg = 0; reg < setup->own_regs; reg++)
        fill_own_register(setup, cells, reg);
    fill(cells, EU_CONTROL, 1, 4, value_constant(setup->cr0));
    fill(cells, EU_DISPATCH_MASK, 1, 4, t->lane_mask);
    fill(cells, CELL_ACTIVE, 1, 4, t->lane_mask);
    return cells;
}

/* The state of constant-folding one expression with this dispatch's arguments. */
struct evaluation {
    struct translation *t;
    unsigned budget;         /* the instructions that it may still visit */
    bool adds_guards;        /* for each argument that it uses */
    bool may_be_overwritten; /* a dword came through memory, where an indirect write could have changed it */
};

/* Registers that are spilled lie at `cells->memory`, each byte at its own offset, which is its home. If the
 * dword is a reload from there, or a lane of one, returns its home. Otherwise -1. */
static int64_t home_of(const struct translation *t, ir_ref dword)
{
    ir_ref load = dword;
    uint64_t lane = 0;
    if (LLVMIsAExtractElementInst(dword)) {
        if (!ir_constant_lane(LLVMGetOperand(dword, 1), 0, &lane))
            return -1;
        load = LLVMGetOperand(dword, 0);
    }
    if (!LLVMIsALoadInst(load) || ir_bits(load) != 32)
        return -1;
    ir_ref pointer = LLVMGetOperand(load, 0);
    bool is_in_registers =
        LLVMIsAGetElementPtrInst(pointer) && LLVMGetOperand(pointer, 0) == t->cells->memory;
    if (!is_in_registers)
        return -1;
    uint64_t offset;
    if (!ir_constant_lane(LLVMGetOperand(pointer, 1), 0, &offset))
        return -1;
    return (int64_t)(offset + 4 * lane);
}

/* The byte of the shared payload that this dword comes from, or -1. It is either the original read, or a
 * reload of an argument's register that no instruction names as its destination. */
static int64_t payload_origin(struct evaluation *e, ir_ref ref)
{
    const struct translation *t = e->t;
    const struct jit_setup *setup = &t->request->setup;
    int64_t bytes = (int64_t)setup->shared_regs * EU_REG_BYTES;
    if (LLVMIsALoadInst(ref) || LLVMIsACallInst(ref))
        for (int64_t at = 0; at < bytes; at += 4)
            if (t->payload_dwords[at / 4] == ref)
                return at;
    int64_t home = ir_lanes(ref) == 1 ? home_of(t, ref) : -1;
    int64_t at = home - (int64_t)setup->shared_first * EU_REG_BYTES;
    if (at < 0 || at >= bytes || liveness_is_written(&t->liveness, (unsigned)home, 4))
        return -1;
    e->may_be_overwritten = true;
    if (e->adds_guards)
        hand_over_assume_argument(e->t, (unsigned)home);
    return at;
}

/* Rebuilds an expression with the arguments' values put in, which LLVM's builder folds to a constant. Returns
 * NULL if anything else goes into it. */
static ir_ref evaluate(struct evaluation *e, ir_ref ref)
{
    if (LLVMIsAConstantInt(ref))
        return ref;
    if (!LLVMIsAInstruction(ref) || !e->budget)
        return NULL;
    e->budget--;
    int64_t origin = payload_origin(e, ref);
    if (origin >= 0) {
        if (e->adds_guards)
            translation_guard(e->t, JIT_GUARD_PAYLOAD, (unsigned)origin);
        return ir_i32(jit_guard_value(&(struct jit_guard){JIT_GUARD_PAYLOAD, (uint32_t)origin},
                                      e->t->request->shared_payload, NULL));
    }
    if (!LLVMIsABinaryOperator(ref) && !LLVMIsACastInst(ref))
        return NULL;
    ir_ref first = evaluate(e, LLVMGetOperand(ref, 0));
    if (first && LLVMIsACastInst(ref))
        return ir_cast(LLVMGetInstructionOpcode(ref), first, LLVMTypeOf(ref));
    ir_ref second = first ? evaluate(e, LLVMGetOperand(ref, 1)) : NULL;
    return second ? ir_binary(LLVMGetInstructionOpcode(ref), first, second) : NULL;
}

value_ref payload_specialise(struct translation *t, value_ref value)
{
    enum { MAX_OPERATIONS = 32 };
    /* A dry run comes first, so that an expression which does not fold leaves no guards behind. */
    ir_ref folded = evaluate(&(struct evaluation){t, MAX_OPERATIONS}, value->ref);
    if (!folded || !LLVMIsAConstantInt(folded))
        return value;
    struct evaluation evaluation = {.t = t, .budget = MAX_OPERATIONS, .adds_guards = true};
    evaluate(&evaluation, value->ref);
    /* An indirect write is unlikely to hit an argument, but cannot be ruled out. If one did, and the thread
     * could not be handed over, it faults rather than use the wrong constant. */
    if (evaluation.may_be_overwritten)
        fault_if(t, bool_from(ir_compare(NE, value->ref, folded)), JIT_FAULT_CHANGED_ARGUMENT, value);
    return value_new(folded, value->range);
}
