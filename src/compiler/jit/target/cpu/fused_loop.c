/* Unroll-and-jam, for a loop in which each iteration must wait for the floating-point results of the one
 * before, as when a fractal or a solver iterates. One thread leaves the CPU's pipelines mostly empty, and two
 * run in about the same time.
 *
 * The threads leave such a loop at different times, so only the iterations that both make are fused. They run
 * in lockstep from their start, through code without side effects. When they would branch apart, or leave the
 * loop, the current iteration is thrown away. Each thread then runs by itself, and skips the iterations
 * before that one.
 */
#include "compiler/jit/ir/copying.h"
#include "compiler/jit/lower/translation.h"
#include "compiler/jit/target/cpu/fusion.h"

enum {
    THREADS = 2,
    MAX_INSTRUCTIONS = 400, /* in the loop and before it; what is before it runs twice */
    STATE_SLOT_BYTES = 64,  /* for each phi */
};

struct block_note {
    unsigned position; /* in reverse postorder */
    bool is_pure;      /* it and some path to it have no side effect */
    bool is_fused;     /* it is pure, and leads to the loop or lies in it */
    bool is_in_loop;
    LLVMBasicBlockRef copy, copy_end;
};

struct value_note {
    ir_ref copies[THREADS];
    unsigned latency; /* of the longest chain from a floating-point phi of the header to here, plus 1; or 0 */
};

struct fusion {
    struct ir_blocks order;
    struct ir_notes blocks, values;
    LLVMBasicBlockRef header;
    LLVMBasicBlockRef before_loop, in_loop; /* where the copy stops */
};

static struct block_note *block_note(struct fusion *f, LLVMBasicBlockRef block)
{
    return ir_note(&f->blocks, block);
}

static struct value_note *value_note(struct fusion *f, ir_ref value)
{
    return ir_note(&f->values, value);
}

static bool can_copy(LLVMBasicBlockRef block)
{
    IR_FOR_EACH_INSTRUCTION (instruction, block)
        if (ir_has_side_effects(instruction) || LLVMIsASwitchInst(instruction))
            return false;
    return true;
}

#define FOR_EACH_SUCCESSOR(successor, block)                                                            \
    for (unsigned index = 0; index < LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)); index++) \
        for (LLVMBasicBlockRef successor = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), index); \
             successor; successor = NULL)

/* Finds the pure blocks, and the first header to which one of them branches back. */
static void find_header(struct fusion *f)
{
    for (unsigned i = 0; i < f->order.count; i++)
        block_note(f, f->order.items[i])->position = i;
    block_note(f, f->order.items[0])->is_pure = true;
    for (unsigned i = 0; i < f->order.count; i++) {
        LLVMBasicBlockRef block = f->order.items[i];
        struct block_note *note = block_note(f, block);
        note->is_pure = note->is_pure && can_copy(block);
        FOR_EACH_SUCCESSOR (successor, block) {
            struct block_note *next = block_note(f, successor);
            if (note->is_pure && next->position > i)
                next->is_pure = true;
            else if (note->is_pure && next->is_pure && !f->header)
                f->header = successor;
        }
    }
}

/* Marks the blocks to fuse. Returns false unless the thread can come to the header only from its start or
 * from inside the loop, which has no other entry and holds no other loop. */
static bool find_fused_blocks(struct fusion *f)
{
    unsigned first = block_note(f, f->header)->position;
    bool *leads_to_header = compiler_alloc(f->order.count, sizeof *leads_to_header);
    for (unsigned i = f->order.count; i-- > 0;) {
        struct block_note *note = block_note(f, f->order.items[i]);
        FOR_EACH_SUCCESSOR (successor, f->order.items[i]) {
            unsigned to = block_note(f, successor)->position;
            if (to <= i && to < first)
                return false;
            leads_to_header[i] |= to == first || (to > i && leads_to_header[to]);
        }
        note->is_in_loop = leads_to_header[i] && i >= first;
        note->is_fused = leads_to_header[i] && note->is_pure;
    }
    for (unsigned i = 0; i < f->order.count; i++)
        FOR_EACH_SUCCESSOR (successor, f->order.items[i]) {
            const struct block_note *next = block_note(f, successor);
            bool comes_from_inside = block_note(f, f->order.items[i])->is_in_loop && next->position > i;
            if (next->is_in_loop && successor != f->header && !comes_from_inside)
                return false;
        }
    return true;
}

static bool is_float(ir_ref value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(ir_element_type(value));
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

/* In cycles, roughly, on any recent CPU. */
static unsigned latency_of(ir_ref instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMFDiv || ir_calls_intrinsic(instruction, "llvm.sqrt"))
        return 16;
    if (opcode == LLVMPHI || opcode == LLVMBitCast || opcode == LLVMFNeg ||
        ir_calls_intrinsic(instruction, "llvm.arithmetic.fence"))
        return 0;
    return is_float(instruction) && opcode != LLVMSelect ? 4 : 1;
}

/* Whether the loop's longest recurrence leaves room for a second thread. A CPU starts two vector operations
 * in a cycle. Vectors that take several registers have independent work already. */
static bool is_bound_by_latency(struct fusion *f, unsigned register_bits)
{
    enum { MIN_LATENCY = 8 };
    unsigned instructions = 0, vector_operations = 0, recurrence = 0;
    for (unsigned i = 0; i < f->order.count; i++) {
        const struct block_note *note = block_note(f, f->order.items[i]);
        for (ir_ref at = LLVMGetFirstInstruction(f->order.items[i]); at && note->is_fused;
             at = LLVMGetNextInstruction(at)) {
            instructions++;
            if (!note->is_in_loop || ir_lanes(at) == 1)
                continue;
            if (LLVMGetTypeKind(ir_element_type(at)) == LLVMPointerTypeKind ||
                ir_lanes(at) * ir_bits(at) > register_bits)
                return false;
            bool begins_chain = LLVMIsAPHINode(at) && f->order.items[i] == f->header;
            unsigned longest = begins_chain && is_float(at);
            for (int j = 0; j < LLVMGetNumOperands(at) && !begins_chain; j++)
                longest = MAX(longest, value_note(f, LLVMGetOperand(at, j))->latency);
            value_note(f, at)->latency = longest ? longest + latency_of(at) : 0;
            vector_operations += latency_of(at) != 0;
        }
    }
    for (ir_ref phi = LLVMGetFirstInstruction(f->header); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0; i < LLVMCountIncoming(phi) && is_float(phi); i++)
            recurrence = MAX(recurrence, value_note(f, LLVMGetIncomingValue(phi, i))->latency);
    return instructions <= MAX_INSTRUCTIONS && recurrence > MIN_LATENCY &&
           3 * recurrence >= 2 * vector_operations;
}

static ir_ref copy_of(struct fusion *f, ir_ref value, unsigned thread)
{
    ir_ref copy = value_note(f, value)->copies[thread];
    return copy ? copy : value;
}

static LLVMBasicBlockRef destination(struct fusion *f, LLVMBasicBlockRef successor, LLVMBasicBlockRef stop)
{
    return block_note(f, successor)->is_fused ? block_note(f, successor)->copy : stop;
}

/* Goes where both threads go, and otherwise stops. */
static void copy_branch(struct fusion *f, ir_ref branch, struct block_note *note)
{
    LLVMBasicBlockRef stop = note->is_in_loop ? f->in_loop : f->before_loop;
    LLVMBasicBlockRef if_true = destination(f, LLVMGetSuccessor(branch, 0), stop);
    if (LLVMGetNumSuccessors(branch) == 1) {
        note->copy_end = ir_current_block();
        ir_jump(if_true);
        return;
    }
    LLVMBasicBlockRef if_false = destination(f, LLVMGetSuccessor(branch, 1), stop);
    ir_ref first = copy_of(f, LLVMGetCondition(branch), 0), second = copy_of(f, LLVMGetCondition(branch), 1);
    if (if_true == stop)
        ir_expect(ir_not(second), stop);
    else
        ir_expect(if_false == stop ? second : ir_compare(EQ, first, second), stop);
    note->copy_end = ir_current_block();
    ir_branch(first, if_true, if_false);
}

/* Alternates between the threads, so that the CPU sees both chains at once. */
static void copy_block(struct fusion *f, LLVMBasicBlockRef block)
{
    ir_enter(block_note(f, block)->copy);
    ir_ref branch = LLVMGetBasicBlockTerminator(block), operands[IR_MAX_OPERANDS];
    for (ir_ref at = LLVMGetFirstInstruction(block); at != branch; at = LLVMGetNextInstruction(at))
        for (unsigned thread = 0; thread < THREADS; thread++) {
            for (int i = 0; i < LLVMGetNumOperands(at) && !LLVMIsAPHINode(at); i++)
                operands[i] = copy_of(f, LLVMGetOperand(at, i), thread);
            value_note(f, at)->copies[thread] =
                LLVMIsAPHINode(at) ? ir_phi(LLVMTypeOf(at)) : ir_copy(at, operands);
        }
    copy_branch(f, branch, block_note(f, block));
}

static void complete_phis(struct fusion *f, LLVMBasicBlockRef block)
{
    for (ir_ref phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            const struct block_note *from = block_note(f, LLVMGetIncomingBlock(phi, i));
            for (unsigned thread = 0; thread < THREADS && from->is_fused; thread++)
                ir_phi_add(copy_of(f, phi, thread), copy_of(f, LLVMGetIncomingValue(phi, i), thread),
                           from->copy_end);
        }
}

static ir_ref build_run_ahead(struct fusion *f, ir_ref thread_function, unsigned state_bytes)
{
    ir_begin_function_like("run_ahead", thread_function, 1);
    for (unsigned i = 0; i < THREAD_PARAMETER_COUNT; i++) {
        ir_ref *copies = value_note(f, LLVMGetParam(thread_function, i))->copies;
        copies[0] = thread_parameter(i);
        copies[1] = thread_parameter(i == THREAD_R0 + 1 ? THREAD_PARAMETER_COUNT : i);
    }
    for (unsigned i = 0; i < f->order.count; i++)
        if (block_note(f, f->order.items[i])->is_fused)
            block_note(f, f->order.items[i])->copy = i ? ir_new_block() : ir_current_block();
    f->before_loop = ir_new_block();
    f->in_loop = ir_new_block();
    for (unsigned i = 0; i < f->order.count; i++)
        if (block_note(f, f->order.items[i])->is_fused)
            copy_block(f, f->order.items[i]);
    for (unsigned i = 0; i < f->order.count; i++)
        if (block_note(f, f->order.items[i])->is_fused)
            complete_phis(f, f->order.items[i]);

    ir_enter(f->before_loop);
    LLVMBuildRet(ir.builder, ir_i32(0));
    ir_enter(f->in_loop);
    uint64_t at = 0;
    for (ir_ref phi = LLVMGetFirstInstruction(f->header); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        for (uint64_t thread = 0; thread < THREADS; thread++)
            ir_store(copy_of(f, phi, thread),
                     ir_at(thread_parameter(THREAD_STATE), thread * state_bytes + at), 1);
        at += STATE_SLOT_BYTES;
    }
    LLVMBuildRet(ir.builder, ir_i32(1));
    return ir.function;
}

static void enter_loop_with_state(struct fusion *f, ir_ref thread_function)
{
    ir.function = thread_function;
    uint64_t at = 0;
    for (ir_ref phi = LLVMGetFirstInstruction(f->header); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
            if (block_note(f, from)->is_in_loop)
                continue;
            LLVMPositionBuilderBefore(ir.builder, LLVMGetBasicBlockTerminator(from));
            ir_ref ahead = ir_load(LLVMTypeOf(phi), ir_at(thread_parameter(THREAD_STATE), at), 1);
            ir_ref has_state = ir_compare_imm(LLVMIntNE, thread_parameter(THREAD_RESUME), 0);
            LLVMSetOperand(phi, i, ir_select(has_state, ahead, LLVMGetIncomingValue(phi, i)));
        }
        at += STATE_SLOT_BYTES;
    }
}

struct fused_loop fuse_loop(ir_ref thread, unsigned register_bits)
{
    struct fusion f = {ir_order_blocks(LLVMGetEntryBasicBlock(thread)),
                       {sizeof(struct block_note)},
                       {sizeof(struct value_note)}};
    struct fused_loop fused = {0};
    find_header(&f);
    if (!f.header || !find_fused_blocks(&f) || !is_bound_by_latency(&f, register_bits))
        return fused;
    for (ir_ref phi = LLVMGetFirstInstruction(f.header); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        fused.state_bytes += STATE_SLOT_BYTES;
    fused.run_ahead = build_run_ahead(&f, thread, fused.state_bytes);
    enter_loop_with_state(&f, thread);
    return fused;
}
