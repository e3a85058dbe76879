/* The entry point of a kernel on a CPU: a loop that calls the thread function for each of a run of threads.
 * The thread function is inlined into it, so LLVM hoists whatever the threads have in common. A thread that
 * deoptimises is run again in the general version. */
#include "compiler/jit/backend.h"
#include "compiler/jit/ir/copying.h"
#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/cpu/cpu.h"
#include "compiler/jit/target/cpu/fusion.h"

/* The translation has already built SSA form, propagated constants and vectorised, so a short pipeline is
 * enough. It inlines the thread function, tidies up, and hoists what all threads share out of their loop. */
static const char first_passes[] = "function(early-cse,adce,simplifycfg)";
static const char inlining_passes[] =
    "function(adce),always-inline,globaldce,function(jump-threading," INSTCOMBINE ",early-cse)";
static const char hoisting_passes[] = "function(loop-mssa(licm),adce,simplifycfg)";
static const char last_passes[] = "function(adce,simplifycfg)";

/* For each instruction that it hoists, LICM visits all that depend on it, so its time grows with their
 * square. */
enum { MAX_HOISTED_FUNCTION_SIZE = 12000 };

static const char passes_when_long[] = "globaldce";

/* The parameters of the entry function. */
enum { ENTRY_CALL, ENTRY_REPORT, ENTRY_BINDINGS, ENTRY_SHARED_PAYLOAD, ENTRY_PARAMETER_COUNT };

#define call_field(field) \
    ir_load_invariant(ir_i32_type(), LLVMGetParam(ir.function, ENTRY_CALL), offsetof(struct jit_call, field))

/* A loop of the entry function, which runs at least once. */
struct counted_loop {
    LLVMBasicBlockRef header;
    ir_ref index;
};

static struct counted_loop begin_loop(void)
{
    LLVMBasicBlockRef before = ir_current_block();
    struct counted_loop loop = {ir_new_block()};
    ir_jump(loop.header);
    ir_enter(loop.header);
    loop.index = ir_phi(ir_i32_type());
    ir_phi_add(loop.index, ir_i32(0), before);
    return loop;
}

static void end_loop_by(struct counted_loop loop, ir_ref step, ir_ref count)
{
    LLVMBasicBlockRef after = ir_new_block();
    ir_ref next = ir_add(loop.index, step);
    ir_phi_add(loop.index, next, ir_current_block());
    ir_branch(ir_compare(NE, next, count), loop.header, after);
    ir_enter(after);
}

static void end_loop(struct counted_loop loop, ir_ref count)
{
    end_loop_by(loop, ir_i32(1), count);
}

static ir_ref state_of(const struct jit_reply *reply, ir_ref thread)
{
    return ir_offset(call_pointer(states), ir_binary_imm(LLVMMul, thread, reply->state_bytes));
}

/* The thread function's arguments for one thread of the call's group number `group`. */
static void find_arguments(const struct jit_setup *setup, const struct jit_reply *reply, ir_ref group,
                           ir_ref thread, ir_ref *arguments)
{
    arguments[THREAD_CALL] = LLVMGetParam(ir.function, ENTRY_CALL);
    arguments[THREAD_REPORT] = LLVMGetParam(ir.function, ENTRY_REPORT);
    arguments[THREAD_BINDINGS] = LLVMGetParam(ir.function, ENTRY_BINDINGS);
    arguments[THREAD_SHARED_PAYLOAD] = LLVMGetParam(ir.function, ENTRY_SHARED_PAYLOAD);
    arguments[THREAD_OWN_PAYLOAD] =
        ir_offset(call_pointer(own_payloads), ir_binary_imm(LLVMMul, thread, setup->own_regs * EU_REG_BYTES));
    arguments[THREAD_LOCAL_MEMORY] = call_pointer(local_memory);
    arguments[THREAD_STATE] = state_of(reply, thread);
    arguments[THREAD_LANE_MASK] = ir_load_invariant(
        ir_i32_type(), ir_offset(call_pointer(lane_masks), ir_binary_imm(LLVMMul, thread, 4)), 0);
    for (unsigned i = 0; i < 8; i++)
        arguments[THREAD_R0 + i] = ir_load_invariant(ir_i32_type(), arguments[THREAD_CALL],
                                                     offsetof(struct jit_call, r0) + sizeof(uint32_t) * i);
    arguments[THREAD_R0 + 1] = ir_add(arguments[THREAD_R0 + 1], ir_mul(group, call_field(group_step)));
    arguments[THREAD_R0 + 5] = ir_add(arguments[THREAD_R0 + 5], ir_mul(thread, call_field(thread_id_step)));
}

/* For memory that nothing writes while the kernel runs. LLVM forgets that a load is invariant when it hoists
 * it out of a branch, and would then leave it in the loops further out. Attributes number the parameters
 * from 1. */
static void mark_constant(ir_ref function, int parameter)
{
    ir_set_attribute(function, 1 + parameter, "noalias", 0);
    ir_set_attribute(function, 1 + parameter, "readonly", 0);
}

struct entry {
    const struct jit_setup *setup;
    const struct jit_reply *reply;
    struct thread_functions functions;
    /* See fusion.h. With `fused_rows` there is no speculative version. */
    struct fused_loop fused_loop;
    ir_ref fused_rows;
    unsigned row_threads;
};

static ir_ref call_inlined(ir_ref function, ir_ref *arguments)
{
    ir_set_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    return ir_call(function, arguments, LLVMCountParams(function));
}

/* Ends the current block and `other`, and goes on where they meet. Returns the value of the one that was
 * taken. */
static ir_ref join_with(LLVMBasicBlockRef other, ir_ref in_other, ir_ref here)
{
    LLVMBasicBlockRef current = ir_current_block(), both = ir_new_block();
    ir_jump(both);
    ir_enter(other);
    ir_jump(both);
    ir_enter(both);
    ir_ref phi = ir_phi(LLVMTypeOf(here));
    ir_phi_add(phi, in_other, other);
    ir_phi_add(phi, here, current);
    return phi;
}

/* Calls the speculative version, and the general one if that deoptimises. Only the version that most threads
 * run is inlined, and of that only the part that follows `expected_point`, unless that is NULL. Returns the
 * thread's status. */
static ir_ref run_thread(const struct entry *entry, ir_ref expected_point, ir_ref *arguments)
{
    struct thread_functions functions = entry->functions;
    ir_ref state = entry->reply->state_bytes ? ir_load(ir_i32_type(), arguments[THREAD_STATE], 4) : ir_i32(0);
    ir_ref point = ir_binary_imm(LLVMAnd, state, ~JIT_RESUME_GENERAL);
    if (!entry->fused_loop.run_ahead)
        arguments[THREAD_RESUME] = expected_point ? expected_point : point;
    if (!functions.speculative)
        return call_inlined(functions.general, arguments);

    LLVMBasicBlockRef fallback = ir_new_block();
    /* A thread that suspended in the general version must resume there. */
    ir_expect(expected_point ? ir_compare(EQ, state, expected_point)
                             : ir_compare_imm(LLVMIntULT, state, JIT_RESUME_GENERAL),
              fallback);
    ir_ref first = call_inlined(functions.speculative, arguments);
    ir_expect(ir_compare_imm(LLVMIntNE, first, JIT_DEOPTIMISED), fallback);
    LLVMBasicBlockRef held = ir_current_block();

    ir_enter(fallback);
    ir_set_attribute(functions.general, LLVMAttributeFunctionIndex, "noinline", 0);
    mark_constant(functions.general, THREAD_BINDINGS);
    mark_constant(functions.general, THREAD_SHARED_PAYLOAD);
    arguments[THREAD_RESUME] = point;
    return join_with(held, first, ir_call(functions.general, arguments, THREAD_PARAMETER_COUNT));
}

/* Whether the call has `threads` more from number `index` on, which may run as one. */
static ir_ref may_fuse(ir_ref index, unsigned threads)
{
    ir_ref are_left = ir_compare_imm(LLVMIntUGE, ir_sub(call_field(count), index), threads);
    return ir_and(are_left, ir_compare_imm(LLVMIntNE, call_field(are_independent), 0));
}

/* Runs a thread with its neighbours if it is the first of a cache line, and else alone. Gives how many have
 * run. */
static ir_ref run_fused_rows(const struct entry *entry, ir_ref index, ir_ref *arguments, ir_ref *count)
{
    LLVMBasicBlockRef together = ir_new_block(), alone = ir_new_block();
    ir_ref in_line = ir_binary_imm(LLVMAnd, arguments[THREAD_R0 + 1], entry->row_threads - 1);
    ir_ref begins_line =
        ir_and(ir_compare_imm(LLVMIntEQ, call_field(group_step), 1), ir_compare_imm(LLVMIntEQ, in_line, 0));
    ir_branch(ir_and(may_fuse(index, entry->row_threads), begins_line), together, alone);
    ir_enter(together);
    arguments[THREAD_RESUME] = ir_i32(0);
    ir_ref of_all = call_inlined(entry->fused_rows, arguments);
    ir_expect(ir_compare_imm(LLVMIntNE, of_all, JIT_DEOPTIMISED), alone);
    together = ir_current_block();

    ir_enter(alone);
    ir_ref of_one = run_thread(entry, NULL, arguments);
    alone = ir_current_block();
    ir_ref status = join_with(together, of_all, of_one);
    *count = ir_phi(ir_i32_type());
    ir_phi_add(*count, ir_i32(entry->row_threads), together);
    ir_phi_add(*count, ir_i32(1), alone);
    return status;
}

/* Before the first thread of each pair, runs both ahead. Sets the arguments with which either catches up. */
static void run_pair_ahead(const struct entry *entry, ir_ref index, ir_ref *arguments)
{
    unsigned state_bytes = entry->fused_loop.state_bytes;
    ir_ref states = ir_stack(2 * state_bytes), have_run_ahead = ir_stack(sizeof(uint32_t));
    ir_ref in_pair = ir_binary_imm(LLVMAnd, index, 1);
    LLVMBasicBlockRef first = ir_new_block(), ahead = ir_new_block(), done = ir_new_block();
    ir_branch(ir_compare_imm(LLVMIntEQ, in_pair, 0), first, done);
    ir_enter(first);
    ir_store(ir_i32(0), have_run_ahead, 4);
    ir_branch(may_fuse(index, 2), ahead, done);
    ir_enter(ahead);
    arguments[THREAD_STATE] = states;
    arguments[THREAD_RESUME] = ir_i32(0);
    arguments[THREAD_PARAMETER_COUNT] = ir_add(arguments[THREAD_R0 + 1], call_field(group_step));
    ir_store(call_inlined(entry->fused_loop.run_ahead, arguments), have_run_ahead, 4);
    ir_jump(done);
    ir_enter(done);
    arguments[THREAD_STATE] = ir_offset(states, ir_binary_imm(LLVMMul, in_pair, state_bytes));
    arguments[THREAD_RESUME] = ir_load(ir_i32_type(), have_run_ahead, 4);
}

static void store_in_report(ir_ref dword, size_t offset)
{
    ir_store(dword, ir_at(LLVMGetParam(ir.function, ENTRY_REPORT), offset), 4);
}

/* Runs the call's `count` threads once, and returns how many have suspended. They are those of the group
 * number `group` or, if that is NULL, one of each group. */
static ir_ref run_round(const struct entry *entry, ir_ref group, ir_ref expected_point)
{
    LLVMBasicBlockRef before = ir_current_block(), failed = ir_new_block();
    struct counted_loop loop = begin_loop();
    ir_ref suspended = ir_phi(ir_i32_type()), arguments[THREAD_PARAMETER_COUNT + 1], step = ir_i32(1);
    ir_phi_add(suspended, ir_i32(0), before);
    find_arguments(entry->setup, entry->reply, group ? group : loop.index,
                   group ? loop.index : call_field(first_thread), arguments);
    if (entry->fused_loop.run_ahead)
        run_pair_ahead(entry, loop.index, arguments);
    ir_ref status = entry->fused_rows ? run_fused_rows(entry, loop.index, arguments, &step)
                                      : run_thread(entry, expected_point, arguments);
    ir_expect(ir_compare_imm(LLVMIntULE, status, JIT_SUSPENDED), failed);
    /* The status is now 0 for a thread that has ended, and 1 for one that has suspended. */
    ir_ref all_suspended = entry->reply->state_bytes ? ir_add(suspended, status) : ir_i32(0);
    ir_phi_add(suspended, all_suspended, ir_current_block());
    end_loop_by(loop, step, call_field(count));

    LLVMBasicBlockRef after = ir_current_block();
    ir_enter(failed);
    store_in_report(loop.index, offsetof(struct jit_report, index));
    LLVMBuildRet(ir.builder, LLVMBuildNeg(ir.builder, status, ""));
    ir_enter(after);
    return all_suspended;
}

/* Runs a round of a group, and goes on with the next round, the next group or the end of the call. */
static void run_round_of_group(const struct entry *entry, ir_ref group, ir_ref expected_point,
                               LLVMBasicBlockRef next_round, LLVMBasicBlockRef next_group)
{
    ir_ref suspended = run_round(entry, group, expected_point);
    LLVMBasicBlockRef not_all = ir_new_block(), missed = ir_new_block();
    ir_branch(ir_compare(EQ, suspended, call_field(count)), next_round, not_all);
    ir_enter(not_all);
    ir_expect(ir_compare_imm(LLVMIntEQ, suspended, 0), missed);
    ir_jump(next_group);
    ir_enter(missed);
    LLVMBuildRet(ir.builder, suspended);
}

/* Code that several barriers lead to would be copied into the loop of each. The thread function's entry block
 * branches to where it starts and resumes. */
static bool barriers_share_much_code(ir_ref function)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    ir_ref choice = LLVMGetBasicBlockTerminator(entry);
    unsigned copied = 0;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(choice); i++)
        copied += ir_count_instructions(ir_order_blocks(LLVMGetSuccessor(choice, i)));
    return copied > 2 * ir_count_instructions(ir_order_blocks(entry));
}

/* Runs whole groups, so that what they share is computed once. The threads of a group nearly always meet at
 * the same barrier. So each barrier gets a loop over the threads of its own, with only the code that follows
 * it, and a round chooses one by where thread 0 is. */
static void run_groups(const struct entry *entry)
{
    enum { MAX_LOOPS = 32 };
    const struct jit_reply *reply = entry->reply;
    uint32_t points[MAX_LOOPS];
    unsigned point_count = entry->functions.speculative ? cpu_resume_points(points, MAX_LOOPS) : 0;
    if (point_count && barriers_share_much_code(entry->functions.speculative))
        point_count = 0;

    struct counted_loop groups = begin_loop();
    store_in_report(groups.index, offsetof(struct jit_report, group));
    if (reply->state_bytes) {
        struct counted_loop threads = begin_loop();
        ir_store(ir_i32(0), state_of(reply, threads.index), 4);
        end_loop(threads, call_field(count));
    }
    LLVMBasicBlockRef round = ir_new_block(), start = ir_new_block(), ended = ir_new_block();
    ir_jump(round);
    ir_enter(round);
    ir_ref state = point_count ? ir_load(ir_i32_type(), call_pointer(states), 4) : ir_i32(0);
    ir_ref choice = LLVMBuildSwitch(ir.builder, ir_binary_imm(LLVMAnd, state, ~JIT_RESUME_GENERAL), start, 0);
    ir_enter(start);
    run_round_of_group(entry, groups.index, point_count ? ir_i32(0) : NULL,
                       reply->state_bytes ? round : ended, ended);
    for (unsigned i = 0; i < point_count; i++) {
        ir_enter(ir_new_block());
        LLVMAddCase(choice, ir_i32(points[i]), ir_current_block());
        run_round_of_group(entry, groups.index, ir_i32(points[i]), round, ended);
    }
    ir_enter(ended);
    end_loop(groups, call_field(group_count));
    LLVMBuildRet(ir.builder, ir_i32(0));
}

/* Builds the jit_entry. The bindings and the payload are parameters, rather than fields of the call, so that
 * they can be marked `dereferenceable`, which lets LLVM hoist loads from them. Attributes number the
 * parameters from 1. */
static void build_entry(const struct entry *entry)
{
    const struct jit_setup *setup = entry->setup;
    LLVMTypeRef pointer = ir_pointer_type();
    ir_begin_function(CPU_ENTRY_NAME, ir_i32_type(), (LLVMTypeRef[]){pointer, pointer, pointer, pointer},
                      ENTRY_PARAMETER_COUNT);
    LLVMSetLinkage(ir.function, LLVMExternalLinkage);
    /* LLVM numbers the attributes of parameters from 1. */
    ir_set_attribute(ir.function, 1 + ENTRY_CALL, "dereferenceable", sizeof(struct jit_call));
    ir_set_attribute(ir.function, 1 + ENTRY_BINDINGS, "dereferenceable", sizeof(struct unit_bindings));
    if (setup->shared_regs)
        ir_set_attribute(ir.function, 1 + ENTRY_SHARED_PAYLOAD, "dereferenceable",
                         (uint64_t)setup->shared_regs * EU_REG_BYTES);
    for (int parameter = 0; parameter < ENTRY_PARAMETER_COUNT; parameter++)
        LLVMSetParamAlignment(LLVMGetParam(ir.function, parameter),
                              parameter == ENTRY_SHARED_PAYLOAD ? 4 : 8);
    mark_constant(ir.function, ENTRY_BINDINGS);
    mark_constant(ir.function, ENTRY_SHARED_PAYLOAD);

    if (entry->reply->cooperates && !entry->reply->yields)
        run_groups(entry);
    else
        LLVMBuildRet(ir.builder, run_round(entry, NULL, NULL));
}

static void fuse(LLVMTargetMachineRef machine, const struct eu_program *program, struct entry *entry)
{
    ir_ref speculative = entry->functions.speculative;
    bool are_apart = !entry->reply->cooperates && !entry->reply->yields;
    if (cpu_speculates_to_fuse_rows(entry->setup, program)) {
        /* This removes the shuffles that only put rows together and take them apart again. */
        backend_optimise(machine, "function(" INSTCOMBINE ",early-cse,adce)");
        entry->row_threads = CACHE_LINE_BYTES / cpu_short_row_bytes();
        entry->fused_rows = are_apart ? fuse_rows(speculative, entry->row_threads) : NULL;
        entry->functions.speculative = NULL;
        return;
    }
    if (are_apart && program->count <= MAX_FUSED_INSTRUCTIONS)
        entry->fused_loop = fuse_loop(speculative, cpu_isa.register_bits);
    if (program->count <= MAX_PAIRED_INSTRUCTIONS)
        pair_halves(speculative);
}

void cpu_build_module(LLVMTargetMachineRef machine, const struct jit_request *request,
                      const struct eu_program *program, struct jit_reply *reply, struct jit_guard **guards)
{
    struct thread_functions functions = translate_kernel(request, program, reply, guards);
    backend_optimise(machine, first_passes);
    /* Most kernels only copy r0.5 into headers that nothing reads, so dead code had to go first. */
    reply->uses_thread_number = reply->yields && thread_functions_use(functions, THREAD_R0 + 5);
    struct entry entry = {&request->setup, reply, functions};
    if (functions.speculative)
        fuse(machine, program, &entry);
    build_entry(&entry);
    reply->flushes_denormals = cpu_flushes_denormals();
}

struct bytes cpu_emit_object(LLVMTargetMachineRef machine, const struct eu_program *program)
{
    bool is_long = program->count > MAX_TUNED_INSTRUCTIONS;
    backend_optimise(machine, is_long ? passes_when_long : inlining_passes);
    if (!is_long)
        backend_optimise_further(
            machine, backend_largest_function() <= MAX_HOISTED_FUNCTION_SIZE ? hoisting_passes : last_passes);
    return backend_emit(machine, LLVMObjectFile);
}
