/* How code on a CPU reaches the units. The call goes through an outlined helper that preserves all registers,
 * so the fast path around it spills nothing.
 *
 * A stateless message also has an inline cache: the units record there the buffer object that it last
 * reached, and the fast path tests its addresses against that range. */
#include "compiler/jit/messages/outlined.h"
#include "compiler/jit/target/cpu/cpu.h"

/* The cache's entries are handed out in pairs. In pair p, a message that only reads uses entry 2p, and one
 * that writes uses entry 2p + 1. When the pairs run out, messages share them, but a writer never gets a
 * reader's entry, which may hold a read-only object. */
enum { PAIR_COUNT = JIT_RANGE_CACHE_ENTRIES / 2 };

/* For each instruction. It keeps its pair in all passes and both versions. */
static struct assignment {
    bool has_pair;
    uint8_t pair;
} *assignments;
static unsigned pairs_assigned;

/* A pointer to the message's entry in the inline cache. */
static ir_ref cached_range(const struct message *m)
{
    struct translation *t = m->t;
    if (!assignments)
        assignments = compiler_alloc(t->cfg.program->count, sizeof *assignments);
    struct assignment *own = &assignments[t->inst - t->cfg.program->insts];
    if (!own->has_pair) {
        own->has_pair = true;
        own->pair = (uint8_t)(pairs_assigned++ % PAIR_COUNT);
        t->kernel_info->range_cache_entries = MAX(t->kernel_info->range_cache_entries, 2u * (own->pair + 1));
    }
    unsigned entry = 2u * own->pair + (m->request->writes ? 1 : 0);
    return ir_at(call_pointer(range_cache), entry * sizeof(struct unit_range));
}

/* An empty entry has size 0, so the first access fails the bounds test and goes to the units, which fill
 * it. */
bool cpu_find_stateless_bounds(const struct message *m, struct bounds *bounds)
{
    ir_ref range = cached_range(m);
    bounds->memory = ir_load(ir_pointer_type(), ir_at(range, offsetof(struct unit_range, memory)), 8);
    bounds->size = ir_load(ir_i64_type(), ir_at(range, offsetof(struct unit_range, size_bytes)), 8);
    /* The bias is added to each address. Less the object's own address, it gives an offset in the object. */
    bounds->bias =
        ir_sub(bounds->bias, ir_load(ir_i64_type(), ir_at(range, offsetof(struct unit_range, address)), 8));
    return true;
}

/* The body of a helper. `context` points to the offset of the function in struct jit_runtime. */
static void forward_to_runtime(const void *context)
{
    enum { MAX_ARGUMENTS = 8 }; /* as many as send_dynamic takes */
    ir_ref arguments[MAX_ARGUMENTS] = {NULL};
    LLVMTypeRef parameters[MAX_ARGUMENTS];
    unsigned count = LLVMCountParams(ir.function);
    LLVMGetParams(ir.function, arguments);
    LLVMGetParamTypes(LLVMGlobalGetValueType(ir.function), parameters);
    ir_ref call = arguments[0]; /* see RUNTIME_ARGUMENTS */
    ir_ref function = ir_load_invariant(ir_pointer_type(), call,
                                        offsetof(struct jit_call, runtime) + *(const size_t *)context);
    if (cpu_isa.before_c_call)
        cpu_isa.before_c_call();
    LLVMBuildCall2(ir.builder, LLVMFunctionType(ir_void_type(), parameters, count, false), function,
                   arguments, count, "");
}

void cpu_call_runtime(const char *name, size_t offset, ir_ref *arguments, unsigned count)
{
    call_outlined(name, LLVMPreserveAllCallConv, forward_to_runtime, &offset, arguments, count);
}

void cpu_call_units(const struct message *m)
{
    bool is_stateless = unit_space_is_stateless(m->request->space);
    ir_ref range = is_stateless ? cached_range(m) : LLVMConstNull(ir_pointer_type());
    ir_ref lane_mask = value_ir(m->mask, 32, 1), site = ir_constant_data(&m->site, sizeof m->site);
    cpu_call_runtime("send", offsetof(struct jit_runtime, send),
                     RUNTIME_ARGUMENTS(site, m->t->message, lane_mask, range));
    return_if_faulted(NULL);
}

/* For a `send` whose descriptor is known only at run time, so that the runtime must decode it. */
void cpu_call_units_dynamic(const struct jit_dynamic_site *site, ir_ref registers, ir_ref lane_mask,
                            ir_ref descriptor, ir_ref extended)
{
    ir_ref data = ir_constant_data(site, sizeof *site);
    cpu_call_runtime("send_dynamic", offsetof(struct jit_runtime, send_dynamic),
                     RUNTIME_ARGUMENTS(data, registers, lane_mask, descriptor, extended));
    return_if_faulted(NULL);
}

/* The thread function returns next, so this call need not preserve any register. */
void cpu_hand_over(ir_ref registers, ir_ref lanes)
{
    LLVMTypeRef pointer = ir_pointer_type(),
                parameters[] = {pointer, pointer, pointer, pointer, pointer, pointer};
    ir_ref null = LLVMConstNull(pointer);
    ir_ref arguments[] = {thread_parameter(THREAD_CALL),         thread_parameter(THREAD_REPORT),
                          thread_parameter(THREAD_LOCAL_MEMORY), thread_parameter(THREAD_STATE),
                          registers ? registers : null,          lanes ? lanes : null};
    LLVMTypeRef type = LLVMFunctionType(ir_i32_type(), parameters, ARRAY_SIZE(parameters), false);
    LLVMBuildRet(ir.builder, LLVMBuildCall2(ir.builder, type, call_pointer(runtime.interpret), arguments,
                                            ARRAY_SIZE(arguments), ""));
}
