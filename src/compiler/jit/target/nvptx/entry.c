/* Builds the CUDA kernel that jit_abi/cuda_launch.h describes. Each CUDA thread finds its group and its EU
 * thread, calls the thread function, and reports a failure. */
#include "compiler/jit/target/nvptx/entry.h"

#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/warp.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

#define GROUP_NUMBER "group_number"
#define THREAD_NUMBER "thread_number"

/* A block's threads share one register file, so in a larger block each would get fewer registers. */
enum { MAX_INTERLEAVED_BLOCK_THREADS = 256 };
/* For this many to share a multiprocessor's 65,536 registers, each can have 64. */
enum { RESIDENT_THREADS = CUDA_MAX_BLOCK_THREADS };

/* The dispatch mask as a CUDA thread sees it. For an independent thread, the bit of each of its own lanes
 * fills that lane's whole window, as with pack() in scalarize.c. A slice's code knows its mask, and needs
 * only to be told whether its lane is enabled. */
static ir_ref own_mask(const struct jit_setup *setup, ir_ref thread)
{
    ir_ref mask = ir_i32(setup->lane_mask);
    if (setup->masks_differ)
        mask = ir_load_invariant(ir_i32_type(),
                                 ir_offset(launch_pointer(lane_masks), ir_binary_imm(LLVMMul, thread, 4)), 0);
    if (split.width == 1 || split_is_lockstep())
        return mask;
    uint32_t window = (uint32_t)low_bits(split.width), firsts = UINT32_MAX / window;
    if (!setup->masks_differ && (setup->lane_mask & firsts) * window == setup->lane_mask)
        return mask;
    mask = ir_binary(LLVMLShr, mask, warp_lane());
    if (split.mode == SPLIT_SLICED)
        return ir_binary_imm(
            LLVMAnd,
            ir_binary(LLVMLShr, mask, ir_binary_imm(LLVMMul, nvptx_special_register("tid.z"), split.width)),
            1);
    return ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, mask, firsts), window);
}

/* An external array without a size is how CUDA declares dynamic shared memory. */
static ir_ref local_memory(bool is_packed)
{
    ir_ref memory = LLVMAddGlobalInAddressSpace(ir.module, LLVMArrayType(ir_i8_type(), 0), "local_memory",
                                                NVPTX_SHARED_SPACE);
    LLVMSetAlignment(memory, 16);
    memory = LLVMConstAddrSpaceCast(memory, ir_pointer_type());
    return is_packed ? ir_offset(memory, ir_mul(nvptx_special_register("tid.y"), launch_dword(local_bytes)))
                     : memory;
}

#define line_field(line, field) \
    ir_load_invariant(FIELD_TYPE(struct cuda_line, field), line, offsetof(struct cuda_line, field))

/* If the launch has a table of lines, takes r0.1, r0.2 and the per-thread data from the group's line. */
static void follow_lines(ir_ref group, ir_ref *arguments)
{
    static const unsigned changed[] = {THREAD_R0 + 1, THREAD_R0 + 2, THREAD_OWN_PAYLOAD};
    LLVMBasicBlockRef irregular = ir_new_block();
    ir_ref count = launch_dword(line_count);
    ir_expect(
        ir_compare_imm(LLVMIntEQ, nvptx_launch_field(ir_i64_type(), offsetof(struct cuda_launch, lines)), 0),
        irregular);
    LLVMBasicBlockRef regular = ir_current_block(), both = ir_new_block();
    ir_jump(both);
    ir_enter(irregular);
    ir_ref line =
        nvptx_call_runtime("cuda_find_line", ir_pointer_type(), IR_LIST(launch_pointer(lines), count, group));
    ir_ref along = ir_resize(ir_sub(group, line_field(line, first)), 32, false);
    const ir_ref found[] = {ir_add(line_field(line, position), ir_mul(along, line_field(line, step))),
                            ir_add(arguments[THREAD_R0 + 2], line_field(line, color)),
                            ir_offset(arguments[THREAD_OWN_PAYLOAD], line_field(line, own_offset))};
    ir_jump(both);
    ir_enter(both);
    for (size_t i = 0; i < ARRAY_SIZE(changed); i++) {
        ir_ref phi = ir_phi(LLVMTypeOf(found[i]));
        ir_phi_add(phi, arguments[changed[i]], regular);
        ir_phi_add(phi, found[i], irregular);
        arguments[changed[i]] = phi;
    }
}

/* The thread function's arguments in a regular grid. `x` and `index` are the group's, as cuda_launch.h
 * defines them, and `thread` is the EU thread's number within it. */
static void find_arguments(const struct jit_setup *setup, ir_ref x, ir_ref index, ir_ref thread,
                           ir_ref *arguments)
{
    ir_ref y = nvptx_special_register("ctaid.y");
    arguments[THREAD_CALL] = launch_pointer(call);
    arguments[THREAD_REPORT] = ir_stack(sizeof(struct jit_report));
    arguments[THREAD_BINDINGS] = launch_pointer(bindings);
    arguments[THREAD_SHARED_PAYLOAD] = launch_pointer(shared_payload);
    arguments[THREAD_OWN_PAYLOAD] = ir_offset(launch_pointer(own_payloads),
                                              ir_binary_imm(LLVMMul, thread, setup->own_regs * EU_REG_BYTES));
    arguments[THREAD_STATE] = LLVMConstNull(ir_pointer_type());
    arguments[THREAD_RESUME] = ir_i32(0);
    arguments[THREAD_LANE_MASK] = own_mask(setup, thread);
    ir_ref *r0 = arguments + THREAD_R0;
    for (size_t i = 0; i < 8; i++)
        r0[i] = nvptx_launch_field(ir_i32_type(), offsetof(struct cuda_launch, r0) + 4 * i);
    r0[1] = ir_add(ir_add(r0[1], ir_mul(x, launch_dword(x_step))), ir_mul(y, launch_dword(y_step)));
    r0[5] = ir_add(
        r0[5],
        ir_mul(ir_add(ir_binary_imm(LLVMMul, ir_resize(index, 32, false), setup->group_threads), thread),
               launch_dword(thread_id_step)));
    r0[6] = ir_add(r0[6], ir_mul(y, launch_dword(y_rows)));
    r0[7] = ir_add(r0[7], nvptx_special_register("ctaid.z"));
}

/* How much of struct cuda_launch this kernel reads. */
static size_t launch_bytes(const struct jit_setup *setup, const struct jit_reply *reply,
                           const struct jit_guard *guards)
{
    size_t surfaces = 0;
    for (uint32_t i = 0; i < reply->guard_count; i++)
        if (jit_guard_has_slot(&guards[i]))
            surfaces++;
    return cuda_surface_offset(setup->shared_regs, MIN(surfaces, CUDA_LAUNCH_SURFACES));
}

static void begin_entry(size_t parameter_bytes, unsigned block_threads, bool caps_registers)
{
    ir_begin_function(CUDA_ENTRY, ir_void_type(), (LLVMTypeRef[]){ir_pointer_type()}, 1);
    LLVMSetLinkage(ir.function, LLVMExternalLinkage);
    LLVMTypeRef launch = LLVMArrayType(ir_i8_type(), parameter_bytes);
    LLVMAddAttributeAtIndex(
        ir.function, 1,
        LLVMCreateTypeAttribute(ir.context, LLVMGetEnumAttributeKindForName("byval", 5), launch));
    LLVMSetParamAlignment(LLVMGetParam(ir.function, 0), _Alignof(struct cuda_launch));
    LLVMSetFunctionCallConv(ir.function, LLVMPTXKernelCallConv);
    block_threads = MAX(block_threads, CUDA_PACKED_BLOCK_THREADS);
    llvm_limit_block_threads(ir.function, block_threads);
    if (caps_registers)
        llvm_ask_for_resident_blocks(ir.function, RESIDENT_THREADS / block_threads);
}

/* The launch's first thread starts the job's clock. All others pay for this test, so it is a coarse one. */
static void note_start(void)
{
    LLVMBasicBlockRef first = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntNE, nvptx_special_register("ctaid.x"), 0), first);
    LLVMBasicBlockRef next = ir_current_block();
    ir_enter(first);
    nvptx_call_runtime("cuda_note_start", ir_void_type(), IR_LIST(launch_pointer(control)));
    ir_jump(next);
    ir_enter(next);
}

/* If all threads of a group have the same x ids, they lie below each other, and a warp of them would touch
 * several rows. The warp then takes the same thread of neighbouring groups instead, so that its accesses are
 * adjacent and coalesce. */
static unsigned groups_per_warp(const struct jit_setup *setup, const struct jit_reply *reply)
{
    const struct jit_id_pattern *x = setup->patterns;
    bool is_column =
        setup->patterned_regs & 1 && x->lowest_base == x->highest_base && setup->group_threads > 1;
    bool can_interleave =
        !reply->cooperates && reply->lane_split > 1 &&
        WARP_THREADS * setup->group_threads * reply->slices <= MAX_INTERLEAVED_BLOCK_THREADS;
    return is_column && can_interleave ? WARP_THREADS / reply->lane_split : 1;
}

/* Where a CUDA thread is. `x` and `index` are the group's, as cuda_launch.h defines them. */
struct position {
    ir_ref x, index, group, thread;
};

static struct position find_position(const struct jit_reply *reply, bool is_packed)
{
    struct position at = {nvptx_special_register("ctaid.x")};
    ir_ref slot = ir_binary_imm(LLVMUDiv, nvptx_special_register("tid.x"), reply->lane_split);
    if (is_packed)
        at.x = ir_add(ir_mul(at.x, nvptx_special_register("ntid.y")), nvptx_special_register("tid.y"));
    at.x = ir_add(ir_binary_imm(LLVMMul, at.x, reply->groups_per_warp),
                  ir_binary_imm(LLVMURem, slot, reply->groups_per_warp));
    ir_ref row = ir_add(ir_mul(nvptx_special_register("ctaid.z"), nvptx_special_register("nctaid.y")),
                        nvptx_special_register("ctaid.y"));
    at.index = ir_add(ir_mul(ir_resize(row, 64, false), ir_resize(launch_dword(width), 64, false)),
                      ir_resize(at.x, 64, false));
    at.group = ir_add(at.index, nvptx_launch_field(ir_i64_type(), offsetof(struct cuda_launch, first_group)));
    at.thread = ir_binary_imm(LLVMUDiv, slot, reply->groups_per_warp);
    return at;
}

ir_ref entry_group_number(void)
{
    return nvptx_call_runtime(GROUP_NUMBER, ir_i64_type(), NULL, 0);
}

ir_ref entry_thread_number(void)
{
    return nvptx_call_runtime(THREAD_NUMBER, ir_i32_type(), NULL, 0);
}

/* Gives bodies to the functions that those two call. */
static void define_numbers(const struct jit_reply *reply, bool is_packed)
{
    static const char *const names[] = {GROUP_NUMBER, THREAD_NUMBER};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (!(ir.function = LLVMGetNamedFunction(ir.module, names[i])))
            continue;
        ir_set_attribute(ir.function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        ir_enter(ir_new_block());
        struct position at = find_position(reply, is_packed);
        LLVMBuildRet(ir.builder, i ? at.thread : at.group);
    }
}

/* Calls the thread function of the CUDA thread's slice, and returns its status. */
static ir_ref call_slice(const struct slices *slices, unsigned count, ir_ref *arguments)
{
    LLVMBasicBlockRef done = ir_new_block(), next = ir_current_block();
    ir_enter(done);
    ir_ref status = ir_phi(ir_i32_type());
    for (unsigned slice = 0; slice < count; slice++) {
        ir_enter(next);
        if (slice + 1 < count) {
            LLVMBasicBlockRef own = ir_new_block();
            next = ir_new_block();
            ir_branch(ir_compare_imm(LLVMIntEQ, nvptx_special_register("tid.z"), slice), own, next);
            ir_enter(own);
        }
        const struct thread_functions *functions = &slices->of[slice];
        ir_ref first = functions->speculative ? functions->speculative : functions->general;
        ir_set_attribute(functions->general, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        ir_set_attribute(first, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        ir_phi_add(status, ir_call(first, arguments, THREAD_PARAMETER_COUNT), ir_current_block());
        ir_jump(done);
    }
    ir_enter(done);
    return status;
}

/* A CUDA thread does nothing if it only pads a block, or if an earlier thread has failed. */
void entry_build(const struct jit_setup *setup, struct jit_reply *reply, const struct jit_guard *guards,
                 const struct slices *slices)
{
    reply->groups_per_warp = groups_per_warp(setup, reply);
    unsigned threads = reply->lane_split * reply->slices * reply->groups_per_warp * setup->group_threads;
    bool is_packed = 2 * threads <= CUDA_PACKED_BLOCK_THREADS;
    define_numbers(reply, is_packed);
    begin_entry(launch_bytes(setup, reply, guards), threads, slices->caps_registers);
    LLVMBasicBlockRef end = ir_new_block(), failed = ir_new_block();
    struct position at = find_position(reply, is_packed);
    ir_ref runs = ir_compare_imm(
        LLVMIntEQ,
        ir_load_invariant(ir_i32_type(), launch_pointer(control), offsetof(struct cuda_control, has_failed)),
        0);
    if (is_packed || reply->groups_per_warp > 1)
        runs = ir_and(runs, ir_compare(ULT, at.x, launch_dword(width)));
    ir_expect(runs, end);
    note_start();
    ir_ref arguments[THREAD_PARAMETER_COUNT];
    find_arguments(setup, at.x, at.index, at.thread, arguments);
    arguments[THREAD_LOCAL_MEMORY] = local_memory(is_packed);
    /* An independent CUDA thread that has no enabled lane must not start. Gen code assumes at least one:
     * without any, its last `join` would jump to itself forever. */
    if (split.width > 1 && !split_is_lockstep())
        ir_expect(ir_compare_imm(LLVMIntNE, arguments[THREAD_LANE_MASK], 0), end);
    /* Patterns are found only for the GPGPU walker, whose grids are always regular. */
    if (!setup->patterned_regs)
        follow_lines(at.group, arguments);

    ir_store(ir_i32(0), ir_at(arguments[THREAD_REPORT], offsetof(struct jit_report, kind)), 4);
    ir_ref status = call_slice(slices, reply->slices, arguments);
    ir_expect(ir_compare_imm(LLVMIntEQ, status, JIT_ENDED), failed);
    ir_jump(end);
    ir_enter(failed);
    nvptx_call_runtime("cuda_fail", ir_void_type(),
                       IR_LIST(launch_pointer(control), launch_pointer(failure), status, at.group, at.thread,
                               arguments[THREAD_REPORT]));
    ir_jump(end);
    ir_enter(end);
    LLVMBuildRetVoid(ir.builder);
}
