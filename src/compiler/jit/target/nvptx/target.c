/* The NVPTX target, which compiles a kernel to PTX for NVIDIA's GPUs:
 *
 *     1. Translate it to vector IR, as for a CPU, and scalarize that (scalarize.c).
 *     2. Wrap it in the CUDA kernel that jit_abi/cuda_launch.h describes.
 *     3. Link in the device runtime and the units, optimise, and emit PTX.
 *
 * The choice that matters most for speed is the lane split (split.h). */
#include "compiler/jit/target/target.h"
#include "compiler/jit/backend.h"
#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/nvptx/accesses.h"
#include "compiler/jit/target/nvptx/bitcode.h"
#include "compiler/jit/target/nvptx/entry.h"
#include "compiler/jit/target/nvptx/load_batches.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <string.h>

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

/* Most of the device runtime's functions are small, and need no stack once they are inlined. The others have
 * many callers and a loop. jit_send() and unit_execute() switch on the kind of message, so inlining them
 * leaves only the units that the kernel uses. The driver would take many seconds to compile them all. */
static bool is_inlined(const char *name)
{
    static const char *const inlined[] = {"cuda_find_line",  "cuda_lane_fault", "cuda_should_stop",
                                          "cuda_note_start", "cuda_fail",       "jit_send",
                                          "unit_execute"};
    for (size_t i = 0; i < ARRAY_SIZE(inlined); i++)
        if (!strcmp(name, inlined[i]))
            return true;
    return false;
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
static void describe_split(const struct jit_reply *reply)
{
    static const char *const modes[] = {
        [SPLIT_INDEPENDENT] = "", [SPLIT_SLICED] = ", sliced", [SPLIT_LOCKSTEP] = ", in lockstep"};
    char text[64];
    int length = snprintf(text, sizeof text, "// CUDA threads for each Gen thread: %u%s",
                          reply->lane_split * reply->slices, modes[split.mode]);
    LLVMSetModuleInlineAsm2(ir.module, text, (size_t)length);
}

/* Equal addresses must first become the same values. A general version that only stands by is left alone
 * where its registers are capped, since batches need more of them. */
static void batch_all_loads(LLVMTargetMachineRef machine, const struct slices *slices, unsigned count)
{
    backend_optimise(machine, "function(early-cse)");
    for (unsigned i = 0; i < count; i++) {
        if (!slices->caps_registers)
            batch_loads(slices->of[i].general);
        if (slices->of[i].speculative)
            batch_loads(slices->of[i].speculative);
    }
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

    struct slices slices = split_translate(machine, request, program, reply, guards);
    if (program->count <= MAX_TUNED_INSTRUCTIONS && reply->lane_split > 1)
        batch_all_loads(machine, &slices, reply->slices);
    entry_build(&request->setup, reply, *guards, &slices);
    describe_split(reply);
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
    .permute = nvptx_permute,
    .saturate_to_integer = nvptx_saturate_to_integer,
    .is_input_read = nvptx_is_launch_field,
    .float_operation = nvptx_float_operation,
    .pack_bits = nvptx_pack_bits,
    .unpack_bits = nvptx_unpack_bits,
    .tag_flag_register = nvptx_tag_flag_register,
    .execution_mask_behind = nvptx_execution_mask_behind,
    .fence = nvptx_fence,
    .begin_message = nvptx_begin_message,
    .end_message = nvptx_end_message,
    .begin_branch = nvptx_begin_branch,
    .payload_dword = nvptx_payload_dword,
    .surface_field = nvptx_surface_field,
    .local_memory_bytes = nvptx_local_memory_bytes,
    .begin_pass = nvptx_begin_pass,
    .should_speculate = nvptx_should_speculate,
    .deoptimise = nvptx_deoptimise,
    .finish_entry_checks = nvptx_finish_entry_checks,
    .wait_at_barrier = nvptx_wait_at_barrier,
    .poll_stop_flag = nvptx_poll_stop_flag,
    .yield = nvptx_yield,
    .enter_loop = nvptx_enter_loop,
    .close_loop = nvptx_close_loop,
    .lower_scattered = nvptx_lower_scattered,
    .lower_oword_block = nvptx_lower_oword_block,
    .lower_media_block = nvptx_lower_media_block,
    .find_stateless_bounds = nvptx_find_stateless_bounds,
    .call_units = nvptx_call_units,
    .call_units_dynamic = nvptx_call_units_dynamic,
};
