/* The entry point of a kernel on a CPU: a loop that calls the thread function for each of a run of threads.
 * The thread function is inlined into it, so LLVM hoists whatever the threads have in common. A thread that
 * deoptimises is run again in the general version. */
#include "compiler/jit/backend.h"
#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/cpu/cpu.h"

/* The translation has already built SSA form, propagated constants and vectorised, so a short pipeline is
 * enough. It inlines the thread function, tidies up, and hoists what all threads share out of their loop. */
static const char passes[] =
    "function(early-cse,adce,simplifycfg),always-inline,globaldce,"
    "function(jump-threading," INSTCOMBINE ",early-cse,loop-mssa(licm),adce,simplifycfg)";

static const char passes_when_long[] = "function(early-cse,adce,simplifycfg),globaldce";

/* The parameters of the entry function. */
enum { ENTRY_CALL, ENTRY_REPORT, ENTRY_BINDINGS, ENTRY_SHARED_PAYLOAD, ENTRY_PARAMETER_COUNT };

#define call_field(field) \
    ir_load_invariant(ir_i32_type(), LLVMGetParam(ir.function, ENTRY_CALL), offsetof(struct jit_call, field))

/* The thread function's arguments in iteration `index`, which counts threads or groups as struct jit_call
 * says. */
static void find_arguments(const struct jit_setup *setup, const struct jit_reply *reply, ir_ref index,
                           ir_ref *arguments)
{
    bool counts_threads = reply->cooperates && !reply->yields;
    ir_ref thread = counts_threads ? index : call_field(first_thread);
    arguments[THREAD_CALL] = LLVMGetParam(ir.function, ENTRY_CALL);
    arguments[THREAD_REPORT] = LLVMGetParam(ir.function, ENTRY_REPORT);
    arguments[THREAD_BINDINGS] = LLVMGetParam(ir.function, ENTRY_BINDINGS);
    arguments[THREAD_SHARED_PAYLOAD] = LLVMGetParam(ir.function, ENTRY_SHARED_PAYLOAD);
    arguments[THREAD_OWN_PAYLOAD] =
        ir_offset(call_pointer(own_payloads), ir_binary_imm(LLVMMul, thread, setup->own_regs * EU_REG_BYTES));
    arguments[THREAD_LOCAL_MEMORY] = call_pointer(local_memory);
    arguments[THREAD_STATE] =
        ir_offset(call_pointer(states), ir_binary_imm(LLVMMul, thread, reply->state_bytes));
    arguments[THREAD_LANE_MASK] = ir_load_invariant(
        ir_i32_type(), ir_offset(call_pointer(lane_masks), ir_binary_imm(LLVMMul, thread, 4)), 0);
    for (unsigned i = 0; i < 8; i++)
        arguments[THREAD_R0 + i] = ir_load_invariant(ir_i32_type(), arguments[THREAD_CALL],
                                                     offsetof(struct jit_call, r0) + sizeof(uint32_t) * i);
    if (!counts_threads)
        arguments[THREAD_R0 + 1] = ir_add(arguments[THREAD_R0 + 1], ir_mul(index, call_field(group_step)));
    arguments[THREAD_R0 + 5] = ir_add(arguments[THREAD_R0 + 5], ir_mul(thread, call_field(thread_id_step)));
}

/* Calls the speculative version, and the general one if that deoptimises. Only the version that most threads
 * run is inlined. Returns the thread's status. */
static ir_ref run_thread(struct thread_functions functions, bool suspends, ir_ref *arguments)
{
    ir_set_attribute(functions.general, LLVMAttributeFunctionIndex,
                     functions.speculative ? "noinline" : "alwaysinline", 0);
    if (!functions.speculative)
        return ir_call(functions.general, arguments, THREAD_PARAMETER_COUNT);

    ir_set_attribute(functions.speculative, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    LLVMBasicBlockRef fallback = ir_new_block(), done = ir_new_block();
    /* A thread that suspended in the general version must resume there. */
    if (suspends)
        ir_expect(ir_compare_imm(LLVMIntULT, ir_load(ir_i32_type(), arguments[THREAD_STATE], 4),
                                 JIT_RESUME_GENERAL),
                  fallback);
    ir_ref first = ir_call(functions.speculative, arguments, THREAD_PARAMETER_COUNT);
    ir_expect(ir_compare_imm(LLVMIntNE, first, JIT_DEOPTIMISED), fallback);
    LLVMBasicBlockRef held = ir_current_block();
    ir_jump(done);
    ir_enter(fallback);
    ir_ref second = ir_call(functions.general, arguments, THREAD_PARAMETER_COUNT);
    ir_jump(done);
    ir_enter(done);
    ir_ref status = ir_phi(ir_i32_type());
    ir_phi_add(status, first, held);
    ir_phi_add(status, second, fallback);
    return status;
}

/* Builds the jit_entry. The bindings and the payload are parameters, rather than fields of the call, so that
 * they can be marked `dereferenceable`, which lets LLVM hoist loads from them. Attributes number the
 * parameters from 1. */
static void build_entry(const struct jit_setup *setup, const struct jit_reply *reply,
                        struct thread_functions functions)
{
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

    LLVMBasicBlockRef before = ir_current_block(), loop = ir_new_block(), failed = ir_new_block(),
                      after = ir_new_block();
    ir_jump(loop);
    ir_enter(loop);
    ir_ref index = ir_phi(ir_i32_type()), suspended = ir_phi(ir_i32_type()),
           arguments[THREAD_PARAMETER_COUNT];
    ir_phi_add(index, ir_i32(0), before);
    ir_phi_add(suspended, ir_i32(0), before);
    find_arguments(setup, reply, index, arguments);
    ir_ref status = run_thread(functions, reply->state_bytes, arguments);
    ir_expect(ir_compare_imm(LLVMIntULE, status, JIT_SUSPENDED), failed);
    /* The status is now 0 for a thread that has ended, and 1 for one that has suspended. */
    ir_ref next = ir_binary_imm(LLVMAdd, index, 1),
           all_suspended = reply->state_bytes ? ir_add(suspended, status) : ir_i32(0);
    ir_phi_add(index, next, ir_current_block());
    ir_phi_add(suspended, all_suspended, ir_current_block());
    ir_branch(ir_compare(NE, next, call_field(count)), loop, after);

    ir_enter(after);
    LLVMBuildRet(ir.builder, all_suspended);
    ir_enter(failed);
    ir_store(index, ir_at(arguments[THREAD_REPORT], offsetof(struct jit_report, index)), 4);
    LLVMBuildRet(ir.builder, LLVMBuildNeg(ir.builder, status, ""));
}

void cpu_build_module(LLVMTargetMachineRef machine, const struct jit_request *request,
                      const struct eu_program *program, struct jit_reply *reply, struct jit_guard **guards)
{
    struct thread_functions functions = translate_kernel(request, program, reply, guards);
    if (reply->yields) {
        /* Most kernels only copy r0.5 into headers that nothing reads, so dead code must go first. */
        backend_optimise(machine, "function(adce)");
        reply->uses_thread_number = thread_functions_use(functions, THREAD_R0 + 5);
    }
    build_entry(&request->setup, reply, functions);
    reply->flushes_denormals = cpu_flushes_denormals();
}

struct bytes cpu_emit_object(LLVMTargetMachineRef machine, const struct eu_program *program)
{
    backend_optimise(machine, program->count > MAX_TUNED_INSTRUCTIONS ? passes_when_long : passes);
    return backend_emit(machine, LLVMObjectFile);
}
