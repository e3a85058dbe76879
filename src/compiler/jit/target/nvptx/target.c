/* The NVPTX target, which compiles a kernel to PTX for NVIDIA's GPUs:
 *
 *     1. Translate it to vector IR, as for a CPU, and scalarize that (scalarize.c).
 *     2. Wrap it in the CUDA kernel that jit_abi/cuda_launch.h describes.
 *     3. Link in the device runtime and the units, optimise, and emit PTX.
 *
 * The choice that matters most for speed is the lane split: how many CUDA threads share the lanes of one EU
 * thread. An OpenCL kernel's lanes are independent work items, and are split 8 or 16 ways. A CM kernel moves
 * data between lanes all the time, and stays in one CUDA thread. */
#include "compiler/jit/target/target.h"
#include "compiler/jit/backend.h"
#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/nvptx/bitcode.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST_SPLIT = 16, NARROWEST_SPLIT = 8, WARP_THREADS = 32, MAX_SHORT_INSTRUCTIONS = 300 };
/* A block's threads share one register file, so in a larger block each would get fewer registers. */
enum { MAX_INTERLEAVED_BLOCK_THREADS = 256 };

#define UNROLL_WHERE_HINTED "loop-unroll<O1;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>"

/* After scalarization, a mask stands for only one or two lanes, and these passes fold its tests into ordinary
 * branches. NVIDIA's driver optimises the PTX again, so little else is needed. */
static const char passes[] =
    "always-inline,globaldce,function(sroa,early-cse,simplifycfg," INSTCOMBINE ",jump-threading,"
    "correlated-propagation,early-cse," INSTCOMBINE "," UNROLL_WHERE_HINTED "," INSTCOMBINE
    ",adce,simplifycfg),"
    "globaldce";
static const char passes_when_long[] =
    "always-inline,globaldce,function(sroa,early-cse,adce,simplifycfg),globaldce";

/* Such a kernel is split less widely. Much of its work is uniform, and every CUDA thread of the split repeats
 * that. With loops, a CUDA thread's several lanes would wait for each other, and in a long kernel they would
 * need too many registers. */
static bool is_short_without_loops(const struct eu_program *program)
{
    for (uint32_t i = 0; i < program->count; i++)
        if (eu_goes_back(&program->insts[i]))
            return false;
    return program->count <= MAX_SHORT_INSTRUCTIONS;
}

/* A split thread branches on its own lanes alone, which is known to be safe only for compiled OpenCL C. That
 * is recognised by the size of its per-thread data, the local ids. A whole group must also fit in one
 * block. */
static unsigned widest_split(const struct jit_setup *setup, const struct eu_program *program)
{
    bool is_opencl = setup->own_regs == 3 || setup->own_regs == JIT_PATTERN_REGS;
    unsigned width = !is_opencl                                               ? 1
                     : is_short_without_loops(program) && !setup->has_barrier ? NARROWEST_SPLIT
                                                                              : WIDEST_SPLIT;
    while (width * setup->group_threads > CUDA_MAX_BLOCK_THREADS)
        width /= 2;
    return width;
}

/* Whether the CUDA threads of a split get different dispatch masks, as when a group's size is not a multiple
 * of the width. UINT32_MAX / low_bits(width) has a bit for the first lane of each part. */
static bool own_lanes_differ(uint32_t mask, unsigned width)
{
    return (mask & UINT32_MAX / low_bits(width)) * low_bits(width) != mask;
}

/* Tries splits from the widest down, each in a new module, until one has no cross-lane use. A width of 1
 * always succeeds. Returns the function for the entry point to call. */
static ir_ref translate_and_scalarize(LLVMTargetMachineRef machine, const struct jit_request *given,
                                      const struct eu_program *program, struct jit_reply *reply,
                                      struct jit_guard **guards)
{
    struct jit_request *request = compiler_copy(given, sizeof *given);
    for (unsigned width = widest_split(&given->setup, program);; width = MIN(width / 2, reply->lane_split)) {
        width = width < NARROWEST_SPLIT ? 1 : width;
        /* If the CUDA threads get different masks, the code cannot take the mask as a constant. */
        request->setup.masks_differ =
            given->setup.masks_differ || own_lanes_differ(given->setup.lane_mask, width);
        *reply = (struct jit_reply){0};
        backend_begin_module(machine);
        ir.lane_split = width;
        struct thread_functions functions = translate_kernel(request, program, reply, guards);
        if (reply->lane_split < width)
            continue;
        /* Dead code goes first, since it might hold a cross-lane use that nothing needs. */
        backend_optimise(machine, "function(early-cse,adce,simplifycfg)");
        reply->uses_thread_number = thread_functions_use(functions, THREAD_R0 + 5);
        reply->uses_bindings =
            thread_functions_use(functions, THREAD_CALL) || thread_functions_use(functions, THREAD_BINDINGS);
        if (!scalarize_function(functions.general, width))
            continue;
        ir_set_attribute(functions.general, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        if (functions.speculative && !own_lanes_differ(given->setup.lane_mask, width) &&
            scalarize_function(functions.speculative, width))
            return functions.speculative;
        if (functions.speculative)
            LLVMDeleteFunction(functions.speculative);
        return functions.general;
    }
}

/* The dispatch mask as a CUDA thread sees it: the bit of each of its own lanes fills that lane's whole part,
 * as with pack() in scalarize.c. */
static ir_ref own_mask(ir_ref mask, unsigned width)
{
    uint32_t firsts = UINT32_MAX / (uint32_t)low_bits(width);
    ir_ref lane = ir_binary_imm(LLVMAnd, nvptx_special_register("tid.x"), width - 1);
    return ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, ir_binary(LLVMLShr, mask, lane), firsts),
                         low_bits(width));
}

/* An external array without a size is how CUDA declares dynamic shared memory. */
static ir_ref shared_memory(void)
{
    ir_ref memory = LLVMAddGlobalInAddressSpace(ir.module, LLVMArrayType(ir_i8_type(), 0), "local_memory",
                                                NVPTX_SHARED_SPACE);
    LLVMSetAlignment(memory, 16);
    return LLVMConstAddrSpaceCast(memory, ir_pointer_type());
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
static void find_arguments(const struct jit_setup *setup, unsigned width, ir_ref x, ir_ref index,
                           ir_ref thread, ir_ref *arguments)
{
    ir_ref y = nvptx_special_register("ctaid.y"),
           mask = ir_load_invariant(
               ir_i32_type(), ir_offset(launch_pointer(lane_masks), ir_binary_imm(LLVMMul, thread, 4)), 0);
    arguments[THREAD_CALL] = launch_pointer(call);
    arguments[THREAD_REPORT] = ir_stack(sizeof(struct jit_report));
    arguments[THREAD_BINDINGS] = launch_pointer(bindings);
    arguments[THREAD_SHARED_PAYLOAD] = launch_pointer(shared_payload);
    arguments[THREAD_OWN_PAYLOAD] = ir_offset(launch_pointer(own_payloads),
                                              ir_binary_imm(LLVMMul, thread, setup->own_regs * EU_REG_BYTES));
    arguments[THREAD_LOCAL_MEMORY] = shared_memory();
    arguments[THREAD_STATE] = LLVMConstNull(ir_pointer_type());
    arguments[THREAD_RESUME] = ir_i32(0);
    arguments[THREAD_LANE_MASK] = own_mask(mask, width);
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
        if (guards[i].kind == JIT_GUARD_SURFACE)
            surfaces++;
    return cuda_surface_offset(setup->shared_regs, MIN(surfaces, CUDA_LAUNCH_SURFACES));
}

static void begin_entry(size_t parameter_bytes, unsigned block_threads)
{
    ir_begin_function(CUDA_ENTRY, ir_void_type(), (LLVMTypeRef[]){ir_pointer_type()}, 1);
    LLVMSetLinkage(ir.function, LLVMExternalLinkage);
    LLVMTypeRef launch = LLVMArrayType(ir_i8_type(), parameter_bytes);
    LLVMAddAttributeAtIndex(
        ir.function, 1,
        LLVMCreateTypeAttribute(ir.context, LLVMGetEnumAttributeKindForName("byval", 5), launch));
    LLVMSetParamAlignment(LLVMGetParam(ir.function, 0), _Alignof(struct cuda_launch));
    LLVMSetFunctionCallConv(ir.function, LLVMPTXKernelCallConv);
    llvm_limit_block_threads(ir.function, MAX(block_threads, CUDA_PACKED_BLOCK_THREADS));
}

/* If all threads of a group have the same x ids, they lie below each other, and a warp of them would touch
 * several rows. The warp then takes the same thread of neighbouring groups instead, so that its accesses are
 * adjacent and coalesce. */
static unsigned groups_per_warp(const struct jit_setup *setup, const struct jit_reply *reply)
{
    const struct jit_id_pattern *x = setup->patterns;
    bool is_column =
        setup->patterned_regs & 1 && x->lowest_base == x->highest_base && setup->group_threads > 1;
    bool can_interleave = !reply->cooperates && reply->lane_split > 1 &&
                          WARP_THREADS * setup->group_threads <= MAX_INTERLEAVED_BLOCK_THREADS;
    return is_column && can_interleave ? WARP_THREADS / reply->lane_split : 1;
}

/* Builds the CUDA kernel. It finds its group and thread, calls the thread function, and reports a failure. It
 * does nothing if it only pads a block, or if an earlier thread has failed. */
static void build_entry(const struct jit_setup *setup, const struct jit_reply *reply,
                        const struct jit_guard *guards, ir_ref thread_function)
{
    begin_entry(launch_bytes(setup, reply, guards),
                reply->lane_split * reply->groups_per_warp * setup->group_threads);
    LLVMBasicBlockRef end = ir_new_block(), failed = ir_new_block();
    ir_ref x = nvptx_special_register("ctaid.x"), width = launch_dword(width);
    ir_ref slot = ir_binary_imm(LLVMUDiv, nvptx_special_register("tid.x"), reply->lane_split);
    ir_ref runs = ir_compare_imm(
        LLVMIntEQ,
        ir_load_invariant(ir_i32_type(), launch_pointer(control), offsetof(struct cuda_control, has_failed)),
        0);
    if (!reply->cooperates) {
        x = ir_add(ir_mul(x, nvptx_special_register("ntid.y")), nvptx_special_register("tid.y"));
        x = ir_add(ir_binary_imm(LLVMMul, x, reply->groups_per_warp),
                   ir_binary_imm(LLVMURem, slot, reply->groups_per_warp));
        runs = ir_and(runs, ir_compare(ULT, x, width));
    }
    ir_expect(runs, end);
    ir_ref row = ir_add(ir_mul(nvptx_special_register("ctaid.z"), nvptx_special_register("nctaid.y")),
                        nvptx_special_register("ctaid.y"));
    ir_ref index =
        ir_add(ir_mul(ir_resize(row, 64, false), ir_resize(width, 64, false)), ir_resize(x, 64, false));
    ir_ref group =
        ir_add(index, nvptx_launch_field(ir_i64_type(), offsetof(struct cuda_launch, first_group)));
    ir_ref thread = ir_binary_imm(LLVMUDiv, slot, reply->groups_per_warp), arguments[THREAD_PARAMETER_COUNT];
    find_arguments(setup, reply->lane_split, x, index, thread, arguments);
    /* A CUDA thread that has no enabled lane must not start. Gen code assumes at least one: without any, its
     * last `join` would jump to itself forever. */
    if (reply->lane_split > 1 &&
        (setup->masks_differ || own_lanes_differ(setup->lane_mask, reply->lane_split)))
        ir_expect(ir_compare_imm(LLVMIntNE, arguments[THREAD_LANE_MASK], 0), end);
    /* Patterns are found only for the GPGPU walker, whose grids are always regular. */
    if (!setup->patterned_regs)
        follow_lines(group, arguments);

    ir_set_attribute(thread_function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    ir_store(ir_i32(0), ir_at(arguments[THREAD_REPORT], offsetof(struct jit_report, kind)), 4);
    ir_ref status = ir_call(thread_function, arguments, THREAD_PARAMETER_COUNT);
    ir_expect(ir_compare_imm(LLVMIntEQ, status, JIT_ENDED), failed);
    ir_jump(end);
    ir_enter(failed);
    nvptx_call_runtime("cuda_fail", ir_void_type(),
                       IR_LIST(launch_pointer(control), launch_pointer(failure), status, group, thread,
                               arguments[THREAD_REPORT]));
    ir_jump(end);
    ir_enter(end);
    LLVMBuildRetVoid(ir.builder);
}

/* The device runtime's functions are small, and need no stack once they are inlined. jit_send() and
 * unit_execute() switch on the kind of message, so inlining them leaves only the units that the kernel uses.
 * The driver would take many seconds to compile them all. */
static bool is_inlined(const char *name)
{
    return !strncmp(name, "cuda_", 5) || !strcmp(name, "jit_send") || !strcmp(name, "unit_execute");
}

static bool estimates_motion(const struct eu_program *program)
{
    for (const struct eu_inst *inst = program->insts; inst < program->insts + program->count; inst++)
        if (inst->op == EU_OP_SEND &&
            (inst->send.sfid == GEN_SFID_VME || inst->send.sfid == GEN_SFID_VME_REFINE))
            return true;
    return false;
}

/* A message that is decoded at run time brings in all units. The VME unit is 270 KiB of PTX, and needs 9 KiB
 * of stack for every CUDA thread. Only a `send` with its SFID reaches it, and an SFID is always known. A call
 * of an undefined value is unreachable, so LLVM removes it. */
static void cut_off_motion_estimation(void)
{
    ir_ref function = LLVMGetNamedFunction(ir.module, "unit_estimate_motion");
    LLVMReplaceAllUsesWith(function, LLVMGetUndef(LLVMTypeOf(function)));
}

/* Everything but the entry point becomes internal, so that globaldce can remove what is not used. */
static void link_device_runtime(void)
{
    LLVMModuleRef runtime;
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange((const char *)cuda_bitcode,
                                                                        cuda_bitcode_bytes, "support", false);
    if (LLVMParseBitcodeInContext2(ir.context, bitcode, &runtime) || LLVMLinkModules2(ir.module, runtime))
        compiler_fail("the support code for CUDA cannot be linked");
    for (ir_ref function = LLVMGetFirstFunction(ir.module); function;
         function = LLVMGetNextFunction(function)) {
        const char *name = LLVMGetValueName2(function, &(size_t){0});
        if (LLVMIsDeclaration(function) || !strcmp(name, CUDA_ENTRY))
            continue;
        LLVMSetLinkage(function, LLVMInternalLinkage);
        if (is_inlined(name))
            ir_set_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    }
    for (ir_ref global = LLVMGetFirstGlobal(ir.module); global; global = LLVMGetNextGlobal(global))
        if (!LLVMIsDeclaration(global) && strncmp(LLVMGetValueName2(global, &(size_t){0}), "llvm.", 5) != 0)
            LLVMSetLinkage(global, LLVMInternalLinkage);
}

/* Puts a comment at the top of the PTX, for whoever wonders why a kernel is slow. */
static void describe_split(unsigned width)
{
    char text[64];
    int length = snprintf(text, sizeof text, "// CUDA threads for each Gen thread: %u", width);
    LLVMSetModuleInlineAsm2(ir.module, text, (size_t)length);
}

static struct bytes compile(const struct jit_request *request, const struct eu_program *program,
                            struct jit_reply *reply, struct jit_guard **guards)
{
    if (!cuda_bitcode_bytes)
        compiler_fail("this build has no code for CUDA: it needs clang of LLVM's version");
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMTargetMachineRef machine = backend_open("nvptx64-nvidia-cuda", request->setup.machine, "+ptx78");

    ir_ref thread_function = translate_and_scalarize(machine, request, program, reply, guards);
    reply->groups_per_warp = groups_per_warp(&request->setup, reply);
    build_entry(&request->setup, reply, *guards, thread_function);
    describe_split(reply->lane_split);
    link_device_runtime();
    if (!estimates_motion(program))
        cut_off_motion_estimation();
    llvm_scope_atomics_to_gpu();
    backend_optimise(machine, program->count > MAX_TUNED_INSTRUCTIONS ? passes_when_long : passes);
    return backend_emit(machine, LLVMAssemblyFile);
}

const struct target nvptx_target = {
    .compile = compile,
    .narrowest_lane_bits = 32,
    .widest_conversion_bits = 64,
    /* LLVM 16's NVPTX back end does not reduce the count of a 64-bit rotation modulo 64. */
    .hide_shift_count = nvptx_opaque,
    .stack_alignment = 16,
    .vectorises_loads = true,
    /* If some threads of a warp deoptimised late, the warp would run most of the kernel twice. */
    .can_deoptimise_late = false,
    .gather = nvptx_load,
    .scatter = nvptx_store,
    .is_input_read = nvptx_is_launch_field,
    .float_operation = nvptx_float_operation,
    .pack_bits = nvptx_pack_bits,
    .unpack_bits = nvptx_unpack_bits,
    .tag_flag_register = nvptx_tag_flag_register,
    .execution_mask_behind = nvptx_execution_mask_behind,
    .fence = nvptx_fence,
    .payload_dword = nvptx_payload_dword,
    .surface_field = nvptx_surface_field,
    .local_memory_bytes = nvptx_local_memory_bytes,
    .begin_pass = nvptx_begin_pass,
    .should_speculate = nvptx_should_speculate,
    .deoptimise = nvptx_deoptimise,
    .finish_entry_checks = nvptx_finish_entry_checks,
    .wait_at_barrier = nvptx_wait_at_barrier,
    .poll_stop_flag = nvptx_poll_stop_flag,
    .enter_loop = nvptx_enter_loop,
    .close_loop = nvptx_close_loop,
    .lower_scattered = nvptx_lower_scattered,
    .lower_oword_block = nvptx_lower_oword_block,
    .lower_media_block = nvptx_lower_media_block,
    .find_stateless_bounds = nvptx_find_stateless_bounds,
    .call_units = nvptx_call_units,
    .call_units_dynamic = nvptx_call_units_dynamic,
};
