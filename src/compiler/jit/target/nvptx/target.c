/* An NVIDIA GPU: the kernel that jit_abi/cuda_launch.h describes, around the thread's function. */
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
/* A larger block would limit the registers of each thread. */
enum { MAX_INTERLEAVED_BLOCK_THREADS = 256 };

#define UNROLL_WHERE_HINTED "loop-unroll<O1;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>"

/* Masks that now stand for one or two lanes fold into branches. ptxas does the rest. */
static const char passes[] =
    "always-inline,globaldce,function(sroa,early-cse,simplifycfg," INSTCOMBINE ",jump-threading,"
    "correlated-propagation,early-cse," INSTCOMBINE "," UNROLL_WHERE_HINTED "," INSTCOMBINE
    ",adce,simplifycfg),"
    "globaldce";
static const char passes_when_long[] =
    "always-inline,globaldce,function(sroa,early-cse,adce,simplifycfg),globaldce";

/* Much of a brief thread's work is the same for all its lanes, so a CUDA thread had better take more of them.
 * In a loop they would wait for each other, and a long kernel would run out of registers. */
static bool is_short_without_loops(const struct eu_program *program)
{
    for (uint32_t i = 0; i < program->count; i++)
        if (eu_goes_back(&program->insts[i]))
            return false;
    return program->count <= MAX_SHORT_INSTRUCTIONS;
}

/* Only compiled OpenCL C is sure to give each lane the same with or without the others. */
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

static bool own_lanes_differ(uint32_t mask, unsigned width)
{
    return (mask & UINT32_MAX / low_bits(width)) * low_bits(width) != mask;
}

/* For more than handing it on. */
static bool uses(struct thread_functions functions, unsigned parameter)
{
    LLVMUseRef use =
        functions.speculative ? LLVMGetFirstUse(LLVMGetParam(functions.speculative, parameter)) : NULL;
    for (; use; use = LLVMGetNextUse(use))
        if (!LLVMIsACallInst(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != functions.general)
            return true;
    return LLVMGetFirstUse(LLVMGetParam(functions.general, parameter)) != NULL;
}

/* Tries the widest split first. Returns the thread's function, with its lanes apart, in a module of its own.
 */
static ir_ref translate_and_scalarize(LLVMTargetMachineRef machine, const struct jit_request *given,
                                      const struct eu_program *program, struct jit_reply *reply,
                                      struct jit_guard **guards)
{
    struct jit_request *request = compiler_copy(given, sizeof *given);
    for (unsigned width = widest_split(&given->setup, program);; width = MIN(width / 2, reply->lane_split)) {
        width = width < NARROWEST_SPLIT ? 1 : width;
        /* A mask that ends among a split's lanes is another for each CUDA thread. */
        request->setup.masks_differ =
            given->setup.masks_differ || own_lanes_differ(given->setup.lane_mask, width);
        *reply = (struct jit_reply){0};
        backend_begin_module(machine);
        ir.lane_split = width;
        struct thread_functions functions = translate_kernel(request, program, reply, guards);
        if (reply->lane_split < width)
            continue;
        backend_optimise(machine, "function(early-cse,adce,simplifycfg)");
        reply->uses_thread_number = uses(functions, THREAD_R0 + 5);
        reply->uses_bindings = uses(functions, THREAD_CALL) || uses(functions, THREAD_BINDINGS);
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

/* Spreads each of the thread's own bits over the lanes that it stands for. */
static ir_ref own_mask(ir_ref mask, unsigned width)
{
    uint32_t firsts = UINT32_MAX / (uint32_t)low_bits(width);
    ir_ref lane = ir_binary_imm(LLVMAnd, nvptx_special_register("tid.x"), width - 1);
    return ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, ir_binary(LLVMLShr, mask, lane), firsts),
                         low_bits(width));
}

static ir_ref shared_memory(void)
{
    ir_ref memory = LLVMAddGlobalInAddressSpace(ir.module, LLVMArrayType(ir_i8_type(), 0), "local_memory",
                                                NVPTX_SHARED_SPACE);
    LLVMSetAlignment(memory, 16);
    return LLVMConstAddrSpaceCast(memory, ir_pointer_type());
}

#define line_field(line, field) \
    ir_load_invariant(FIELD_TYPE(struct cuda_line, field), line, offsetof(struct cuda_line, field))

/* Replaces the regular r0.1, r0.2 and own payload if the launch has a table of lines. */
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

static size_t launch_bytes(const struct jit_setup *setup, const struct jit_reply *reply,
                           const struct jit_guard *guards)
{
    size_t surfaces = 0;
    for (uint32_t i = 0; i < reply->guard_count; i++)
        surfaces += guards[i].kind == JIT_GUARD_SURFACE;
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

/* Where a group's threads lie below each other, a warp takes the same one of neighbouring groups. Its
 * accesses then fall into one line of the cache. */
static unsigned groups_per_warp(const struct jit_setup *setup, const struct jit_reply *reply)
{
    const struct jit_id_pattern *x = setup->patterns;
    bool is_column =
        setup->patterned_regs & 1 && x->lowest_base == x->highest_base && setup->group_threads > 1;
    return is_column && !reply->cooperates && reply->lane_split > 1 &&
                   WARP_THREADS * setup->group_threads <= MAX_INTERLEAVED_BLOCK_THREADS
               ? WARP_THREADS / reply->lane_split
               : 1;
}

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
    /* Code counts on a thread having a lane: without one, the last `join` jumps to itself forever. */
    if (reply->lane_split > 1 &&
        (setup->masks_differ || own_lanes_differ(setup->lane_mask, reply->lane_split)))
        ir_expect(ir_compare_imm(LLVMIntNE, arguments[THREAD_LANE_MASK], 0), end);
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

/* The small functions need no stack once they are inlined. The other two choose a unit, so each message is
 * left with only its own: the driver takes many seconds to compile them all. */
static bool is_inlined(const char *name)
{
    return !strncmp(name, "cuda_", 5) || !strcmp(name, "jit_send") || !strcmp(name, "unit_execute");
}

/* What is not used goes away afterwards. */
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

/* For whoever reads the PTX: this decides its speed most. */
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
    llvm_scope_atomics_to_gpu();
    backend_optimise(machine, program->count > MAX_TUNED_INSTRUCTIONS ? passes_when_long : passes);
    return backend_emit(machine, LLVMAssemblyFile);
}

const struct target nvptx_target = {
    .compile = compile,
    .narrowest_lane_bits = 32,
    .widest_conversion_bits = 64,
    /* For NVPTX, LLVM 16 forgets to reduce the count of a 64-bit rotation. */
    .hide_shift_count = nvptx_opaque,
    .stack_alignment = 16,
    .vectorises_loads = true,
    /* A warp whose threads restarted late would run most of the kernel twice. */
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
