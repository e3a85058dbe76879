/* A load that tests its own bounds takes five instructions where a plain one takes one, and an unaligned or
 * stateless one three times that. Access groups (access_groups.h) avoid that only for addresses that are
 * known when the thread starts. This pass serves the others, such as those in loops.
 *
 * It moves the loads of a block up to the first one, as far as no store and no dependence is in the way.
 * Those at constant distances from each other form a run, which needs one test. One branch then chooses for
 * the whole batch:
 *
 *     head:   the addresses, and a test for each run
 *     fast:   plain loads with immediate offsets        slow:   the loads as they were
 *     rest:   a phi for each load, and what followed */
#include "compiler/jit/target/nvptx/load_batches.h"

#include "compiler/jit/target/nvptx/accesses.h"
#include "compiler/jit/target/nvptx/qword_sums.h"

enum {
    MAX_BATCH_LOADS = 40, /* each holds a register until it is used */
    MAX_SCANNED = 800,    /* instructions after the first load */
    MAX_HOISTED = 64,     /* instructions for each load */
    MAX_DISTANCE = 1 << 12,
    /* What the branch costs, in the instructions that a batch must save. */
    MIN_SAVING = 8,
};

struct run {
    struct checked_load first;
    int32_t low, high; /* the bytes that are reached, from the first load's */
    bool has_unaligned;
    /* The distances may count on a dword `index` not to overflow when these are added to it. */
    ir_ref index;
    int32_t lowest_step, highest_step;
};

struct member {
    struct checked_load load;
    struct run *run;
    int32_t distance;
    ir_ref phi;
};

struct batch {
    LLVMBasicBlockRef head, slow, rest;
    struct member members[MAX_BATCH_LOADS];
    struct run runs[MAX_BATCH_LOADS];
    unsigned count, run_count;
};

/* ---- Distances ---- */

/* Removes a mask that both offsets have, and returns the alignment that it gives them. One that also clears
 * high bits, as those of local memory do, changes nothing within bounds that lie below them. */
static unsigned remove_masks(ir_ref *a, ir_ref *b, bool is_local)
{
    enum { MAX_ALIGNMENT = 16, LOCAL_BITS = 20 };
    uint64_t mask, other, kept = low_bits(is_local ? LOCAL_BITS : ir_bits(*a));
    unsigned alignment = 1;
    while (has_constant_operand(*a, LLVMAnd, &mask) && has_constant_operand(*b, LLVMAnd, &other) &&
           mask == other) {
        uint64_t cleared = ~mask & kept;
        if (cleared >= MAX_ALIGNMENT || cleared & (cleared + 1))
            break;
        alignment = MAX(alignment, cleared + 1);
        *a = LLVMGetOperand(*a, 0);
        *b = LLVMGetOperand(*b, 0);
    }
    return alignment;
}

static bool joins_run(struct member *member, struct run *run)
{
    const struct checked_load *load = &member->load;
    ir_ref a = load->offset, b = run->first.offset;
    if (load->memory != run->first.memory || load->size != run->first.size || LLVMTypeOf(a) != LLVMTypeOf(b))
        return false;
    unsigned alignment = remove_masks(&a, &b, load->is_local);
    int32_t step = 0;
    struct scaled_index apart = {0};
    bool is_known =
        ir_bits(a) == 64 ? qword_difference(a, b, &apart, &step) : ir_dword_difference(a, b, &step);
    int64_t difference = ir_bits(a) == 64 ? apart.constant : step;
    ir_ref index = apart.index;
    if (!is_known || difference % alignment || difference <= -MAX_DISTANCE || difference >= MAX_DISTANCE ||
        (index && run->index && index != run->index))
        return false;
    if (index) {
        run->index = index;
        run->lowest_step = MIN(run->lowest_step, step);
        run->highest_step = MAX(run->highest_step, step);
    }
    member->distance = (int32_t)difference + (int32_t)load->skipped;
    return true;
}

/* ---- Moving instructions ---- */

static void move_to_end(ir_ref instruction, LLVMBasicBlockRef block)
{
    LLVMInstructionRemoveFromParent(instruction);
    ir_enter(block);
    LLVMInsertIntoBuilder(ir.builder, instruction);
}

/* Moves what precedes the instruction into a new block, which takes over the predecessors and has no
 * terminator. */
static LLVMBasicBlockRef split_before(ir_ref instruction)
{
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(instruction),
                      head = LLVMInsertBasicBlockInContext(ir.context, rest, "");
    /* With its terminator, the block would be replaced in its successors' phis too. */
    ir_ref terminator = LLVMGetBasicBlockTerminator(rest);
    LLVMInstructionRemoveFromParent(terminator);
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(rest), LLVMBasicBlockAsValue(head));
    ir_enter(rest);
    LLVMInsertIntoBuilder(ir.builder, terminator);
    while (LLVMGetFirstInstruction(rest) != instruction)
        move_to_end(LLVMGetFirstInstruction(rest), head);
    return head;
}

/* Moves an expression to the head. If it fails, what it has moved does no harm there. */
static bool hoist(const struct batch *b, ir_ref value, unsigned *budget)
{
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != b->rest)
        return true;
    if (!*budget || LLVMIsAPHINode(value) || nvptx_reaches_memory(value))
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!hoist(b, LLVMGetOperand(value, i), budget))
            return false;
    move_to_end(value, b->head);
    return true;
}

static bool hoist_operands(const struct batch *b, ir_ref call, int first)
{
    unsigned budget = MAX_HOISTED;
    for (int i = first; i < LLVMGetNumOperands(call); i++)
        if (!hoist(b, LLVMGetOperand(call, i), &budget))
            return false;
    return true;
}

static void add_member(struct batch *b, const struct checked_load *load)
{
    struct member *member = &b->members[b->count++];
    *member = (struct member){*load, b->runs, (int32_t)load->skipped};
    while (member->run < b->runs + b->run_count && !joins_run(member, member->run))
        member->run++;
    struct run *run = member->run;
    if (run == b->runs + b->run_count)
        b->runs[b->run_count++] = (struct run){*load};
    run->low = MIN(run->low, member->distance);
    run->high = MAX(run->high, member->distance + (int32_t)load->bytes);
    run->has_unaligned |= load->alignment < load->bytes && load->bytes == 4;

    if (load->lookup && LLVMGetOperand(load->call, 0) != load->lookup)
        move_to_end(LLVMGetOperand(load->call, 0), b->slow);
    move_to_end(load->call, b->slow);
    LLVMPositionBuilder(ir.builder, b->rest, LLVMGetFirstInstruction(b->rest));
    member->phi = ir_phi(LLVMTypeOf(load->call));
    LLVMReplaceAllUsesWith(load->call, member->phi);
}

/* Adds a load, or a lookup with all its loads, unless they depend on what cannot be moved. */
static void add_members(struct batch *b, ir_ref instruction, const struct checked_load *loads, unsigned count)
{
    bool can_move = hoist_operands(b, instruction, 0);
    for (unsigned i = 0; i < count && loads->lookup; i++)
        can_move &= hoist_operands(b, loads[i].call, 1);
    if (can_move && loads->lookup)
        move_to_end(instruction, b->slow);
    for (unsigned i = 0; i < count && can_move; i++)
        add_member(b, &loads[i]);
}

/* ---- The branch ---- */

/* Unaligned dwords are put together from the aligned ones around them, which may reach a dword further. */
static ir_ref lies_in_bounds(const struct run *run)
{
    ir_ref start = ir_binary_imm(LLVMAdd, run->first.offset, run->low);
    unsigned bytes = run->high - run->low + (run->has_unaligned ? 4 : 0);
    ir_ref limit = ir_intrinsic("usub.sat", run->first.size, ir_i32(bytes - 1));
    ir_ref holds = ir_compare(ULT, start, ir_resize(limit, ir_bits(start), false));
    if (!run->index)
        return holds;
    wide_int least = LLVMIsASExtInst(run->index) ? INT32_MIN : 0;
    ir_ref above_least = ir_binary_imm(LLVMAdd, LLVMGetOperand(run->index, 0), run->lowest_step - least);
    return ir_and(holds, ir_compare_imm(LLVMIntULE, above_least,
                                        UINT32_MAX - ((wide_int)run->highest_step - run->lowest_step)));
}

static ir_ref load_plainly(const struct member *member)
{
    const struct checked_load *load = &member->load;
    const struct run *run = member->run;
    /* The lowest offset is the one that has been tested, and the only one known not to wrap around. */
    ir_ref start = ir_offset(run->first.memory, ir_binary_imm(LLVMAdd, run->first.offset, run->low));
    int32_t distance = member->distance - run->low;
    ir_ref loaded = load->alignment < load->bytes && load->bytes == 4
                        ? nvptx_load_from_dwords(start, distance)
                        : ir_load(ir_int_type(8 * load->bytes, 1), ir_at(start, distance),
                                  MIN(load->alignment, load->bytes));
    return ir_resize(loaded, ir_bits(load->call), false);
}

/* Roughly, in instructions. */
static int saving_of(const struct batch *b)
{
    enum { FOR_A_RUN = 4, FOR_BOUNDED = 4, FOR_UNALIGNED = 8, FOR_STATELESS = 7 };
    int saving = -FOR_A_RUN * (int)b->run_count;
    for (const struct member *member = b->members; member < b->members + b->count; member++)
        saving += member->load.lookup                           ? FOR_STATELESS
                  : member->load.alignment < member->load.bytes ? FOR_UNALIGNED
                                                                : FOR_BOUNDED;
    return saving;
}

static void finish(const struct batch *b)
{
    LLVMBasicBlockRef fast = saving_of(b) >= MIN_SAVING ? b->head : NULL;
    ir_enter(b->head);
    if (fast) {
        ir_ref holds = ir_int(1, 1);
        for (unsigned i = 0; i < b->run_count; i++)
            holds = ir_and(lies_in_bounds(&b->runs[i]), holds);
        ir_expect(holds, b->slow);
        fast = ir_current_block();
        for (const struct member *member = b->members; member < b->members + b->count; member++)
            ir_phi_add(member->phi, load_plainly(member), fast);
    }
    ir_jump(fast ? b->rest : b->slow);
    for (const struct member *member = b->members; member < b->members + b->count; member++)
        ir_phi_add(member->phi, member->load.call, b->slow);
    ir_enter(b->slow);
    ir_jump(b->rest);
}

static void make_batch(ir_ref first)
{
    static struct batch b;
    b = (struct batch){.rest = LLVMGetInstructionParent(first)};
    b.head = split_before(first);
    b.slow = LLVMInsertBasicBlockInContext(ir.context, b.rest, "");
    /* This stays in place while the instructions around it move. */
    LLVMPositionBuilderBefore(ir.builder, first);
    ir_ref cursor = ir_freeze(ir_i32(0));
    for (unsigned scanned = 0; scanned < MAX_SCANNED && b.count + MAX_LOOKUP_LOADS <= MAX_BATCH_LOADS;
         scanned++) {
        ir_ref instruction = LLVMGetNextInstruction(cursor);
        struct checked_load loads[MAX_LOOKUP_LOADS];
        unsigned count = nvptx_checked_loads(instruction, loads);
        if (LLVMIsATerminatorInst(instruction) || (!count && nvptx_may_write(instruction)))
            break;
        LLVMInstructionRemoveFromParent(cursor);
        LLVMPositionBuilderBefore(ir.builder, LLVMGetNextInstruction(instruction));
        LLVMInsertIntoBuilder(ir.builder, cursor);
        if (count)
            add_members(&b, instruction, loads, count);
    }
    LLVMInstructionEraseFromParent(cursor);
    finish(&b);
}

void batch_loads(ir_ref function)
{
    ir.function = function;
    /* New blocks with loads go in front of the one that is being searched. */
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (ir_ref next = LLVMGetFirstInstruction(block); next;) {
            if (!nvptx_checked_loads(next, (struct checked_load[MAX_LOOKUP_LOADS]){0})) {
                next = LLVMGetNextInstruction(next);
                continue;
            }
            make_batch(next);
            next = LLVMGetFirstInstruction(block);
        }
}
