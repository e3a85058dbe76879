/* The x86-64 target. It takes the operations that all SIMD CPUs share from target/cpu, and supplies what they
 * need to know of the instruction set: the vector extensions, MXCSR and the permutations. */
#include "compiler/jit/backend.h"
#include "compiler/jit/llvm_versions.h"
#include "compiler/jit/target/x86/x86.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/engines/jit_abi/x86_mxcsr.h"
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The value of MXCSR for an enum eu_rounding and a boolean. It folds to a constant if both are. */
static ir_ref control_word(value_ref round, value_ref flush)
{
    value_ref field =
        int_and(int_shift_right(value_constant(MXCSR_ROUNDINGS), int_add(round, round, ALL_BITS)),
                value_constant(3), 32);
    value_ref control =
        value_select(flush, value_constant(MXCSR_DEFAULT | MXCSR_FLUSH), value_constant(MXCSR_DEFAULT), 32);
    return value_ir(int_or(control, int_shift_left(field, value_constant(MXCSR_ROUNDING_SHIFT), 32), 32), 32,
                    1);
}

/* ldmxcsr takes only a memory operand. */
static void set_control(ir_ref control)
{
    ir_ref pointer = ir_scratch();
    ir_store(control, pointer, 4);
    ir_assembly("ldmxcsr ($0)", "r,~{memory}", ir_void_type(), &pointer, 1, true);
}

/* C code may use SSE instructions, which are slow while the upper halves of the AVX registers are in use. */
static void clear_upper_halves(void)
{
    ir_call_intrinsic("llvm.x86.avx.vzeroupper", NULL, 0);
}

/* `level` is a level of the x86-64 ABI, or empty for the host's CPU, which has `features`. */
static struct cpu_isa describe_isa(const char *level, const char *features)
{
    bool has_avx = level[0] ? strcmp(level, "x86-64-v3") >= 0 : strstr(features, "+avx,") != NULL;
    bool has_avx2 = level[0] ? has_avx : strstr(features, "+avx2") != NULL;
    bool has_avx512 = !strcmp(level, "x86-64-v4") || strstr(features, "+avx512bw");
    bool has_vbmi = strstr(features, "+avx512vbmi,") != NULL;
    return (struct cpu_isa){
        .register_bits = has_avx512 ? 512
                         : has_avx  ? 256
                                    : 128,
        .has_mask_registers = has_avx512,
        .has_masked_dword_stores = has_avx2,
        .float_control_word = control_word,
        .set_float_control = set_control,
        .before_c_call = has_avx ? clear_upper_halves : NULL,
        .can_permute = has_avx2 ? x86_can_permute : NULL,
        .permute = x86_permute,
        .can_look_up = has_vbmi ? x86_can_look_up : NULL,
        .look_up = x86_look_up,
    };
}

/* Sets the attributes that steer LLVM's x86 back end. Without the two widths, it splits 512-bit vectors in
 * half on CPUs whose tuning prefers 256 bits. */
static void describe_functions(const char *features)
{
    char *without_clearing;
    if (asprintf(&without_clearing, "%s,-vzeroupper", features) < 0)
        compiler_fail("out of memory");
    for (ir_ref function = LLVMGetFirstFunction(ir.module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
        LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", "512");
        if (cpu_flushes_denormals())
            llvm_assume_flushed_denormals(function);
        /* LLVM 16 puts a vzeroupper before the return even of a preserve_all function, which destroys the
         * registers that it has just restored. clear_upper_halves() does that job at the right place. */
        if (LLVMGetFunctionCallConv(function) == LLVMPreserveAllCallConv)
            LLVMAddTargetDependentFunctionAttr(function, "target-features", without_clearing);
    }
    free(without_clearing);
}

/* Four steps of the code generator take time that grows with the square of a function's size: moving masks
 * between register classes, coalescing long live ranges, finding the regions in which to split them, and
 * ordering the memory accesses of a long block. In a large function, the first is left out and the others are
 * cut short. */
static void bound_code_generation(void)
{
    enum { LARGE_FUNCTION_SIZE = 8000 };
    static const char *const options[] = {JIT_COMPILER,
                                          "-disable-x86-domain-reassignment",
                                          "-large-interval-size-threshold=30",
                                          "-large-interval-freq-threshold=10",
                                          "-grow-region-complexity-budget=500",
                                          "-dag-maps-huge-region=64"};
    if (backend_largest_function() > LARGE_FUNCTION_SIZE)
        LLVMParseCommandLineOptions(ARRAY_SIZE(options), options, "");
}

static struct bytes compile(const struct jit_request *request, const struct eu_program *program,
                            struct jit_reply *reply, struct jit_guard **guards)
{
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
    const char *level = request->setup.machine, *features = level[0] ? "+sse2" : LLVMGetHostCPUFeatures();
    LLVMTargetMachineRef machine =
        backend_open(LLVMGetDefaultTargetTriple(), level[0] ? level : LLVMGetHostCPUName(), features);
    backend_begin_module(machine);
    cpu_isa = describe_isa(level, features);
    cpu_build_module(machine, request, program, reply, guards);
    describe_functions(features);
    bound_code_generation();
    return x86_link_image(cpu_emit_object(machine, program), CPU_ENTRY_NAME, &reply->entry);
}

const struct target x86_target = {
    .compile = compile, .stack_alignment = 64, .exp2 = x86_exp2, .log2 = x86_log2, CPU_TARGET_MEMBERS};
