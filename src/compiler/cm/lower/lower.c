/* The order of the lowering's passes, and LLVM's own between them. The back end does all real optimising; the
 * passes here only inline, fold constants and turn variables into values. */
#include "compiler/cm/lower/private.h"
#include "util/kernel_name.h"

#include <stdlib.h>
#include <string.h>

#define KERNEL_SECTION "cm_kernel" /* _GENX_MAIN_ puts a function there */

/* Callees are cleaned up before they are inlined, which keeps the work linear. A call through a pointer that
 * then turns out to be constant is inlined in a later round. */
#define INLINE_ALL "globaldce,cgscc(devirt<4>(inline<only-mandatory>,function(sroa,early-cse,simplifycfg)))"
#define FOLD_CONSTANTS "globaldce,function(sroa,sccp,simplifycfg,sroa,early-cse,sccp,simplifycfg)"
#define MAKE_VALUES "function(sroa,early-cse,sroa,adce)"

static void run_llvm(struct lowering *lowering, const char *passes)
{
    if (lowering->error_count)
        return;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(lowering->module, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (error)
        report_error(lowering, NULL, "internal error: %s", LLVMGetErrorMessage(error));
}

static void for_each_kernel(struct lowering *lowering, void (*pass)(struct lowering *lowering))
{
    if (lowering->error_count)
        return;
    for (size_t i = 0; i < lowering->kernel_count; i++) {
        lowering->kernel = &lowering->kernels[i];
        pass(lowering);
    }
}

bool is_kernel(LLVMValueRef function)
{
    const char *section = LLVMIsDeclaration(function) ? NULL : LLVMGetSection(function);
    return section && !strcmp(section, KERNEL_SECTION);
}

struct kernel *kernel_of(const struct lowering *lowering, LLVMValueRef function)
{
    for (size_t i = 0; i < lowering->kernel_count; i++)
        if (lowering->kernels[i].function == function)
            return &lowering->kernels[i];
    return NULL;
}

static void check_name(struct lowering *lowering, const struct kernel *kernel)
{
    const struct lower_kernel *new = kernel->description;
    for (const struct kernel *other = lowering->kernels; other < kernel; other++)
        if (new->name && other->description->name && !strcmp(new->name, other->description->name))
            report_error(
                lowering, kernel->function,
                "there is already a kernel named %s, at %s:%u; a program finds its kernels by name alone",
                new->name, other->description->file, other->description->line);
}

static bool has_name(LLVMValueRef function, const char *wanted)
{
    char *name = kernel_name(function);
    bool is_same = kernel_names_match(name, wanted);
    free(name);
    return is_same;
}

static bool is_wanted(const struct lower_job *job, LLVMValueRef function)
{
    for (const char *const *name = job->only_kernels; name && *name; name++)
        if (has_name(function, *name))
            return true;
    return !job->only_kernels;
}

static void require_kernel(struct lowering *lowering, const struct values *functions, const char *name)
{
    for (size_t i = 0; i < functions->count; i++)
        if (has_name(functions->items[i], name))
            return;
    report_error(lowering, NULL, "-fkernel: there is no kernel named %s", name);
}

static void find_kernels(struct lowering *lowering)
{
    struct values functions = {0};
    for (LLVMValueRef next = LLVMGetFirstFunction(lowering->module); next; next = LLVMGetNextFunction(next))
        if (is_kernel(next) && is_wanted(lowering->job, next))
            values_add(&functions, next);
    for (const char *const *name = lowering->job->only_kernels; name && *name; name++)
        require_kernel(lowering, &functions, *name);
    if (!functions.count && !lowering->error_count)
        report_error(
            lowering, NULL,
            "there is no kernel: mark a function with _GENX_MAIN_, and instantiate it if it is a template");

    struct lower_kernels *described = lowering->job->kernels;
    *described = (struct lower_kernels){allocate(functions.count, sizeof *described->items), functions.count};
    lowering->kernels = allocate(functions.count, sizeof *lowering->kernels);
    lowering->kernel_count = functions.count;
    for (size_t i = 0; i < functions.count; i++) {
        lowering->kernels[i] = (struct kernel){&described->items[i], functions.items[i]};
        describe_kernel(lowering, functions.items[i], &described->items[i]);
        check_name(lowering, &lowering->kernels[i]);
    }
    free((void *)functions.items);
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

/* Only the kernels that are built are to outlive the inlining. */
static void prepare_function(struct lowering *lowering, LLVMValueRef function)
{
    mark_unwritten_variables(lowering, function);
    check_variable_sizes(lowering, function);
    connect_simd_blocks(lowering, function);
    LLVMSetLinkage(function, kernel_of(lowering, function) ? LLVMExternalLinkage : LLVMInternalLinkage);
    LLVMSetComdat(function, NULL);
    LLVMRemoveEnumAttributeAtIndex(function, LLVM_FUNCTION_INDEX, attribute_kind("noinline"));
    LLVMRemoveEnumAttributeAtIndex(function, LLVM_FUNCTION_INDEX, attribute_kind("optnone"));
    LLVMAddAttributeAtIndex(
        function, LLVM_FUNCTION_INDEX,
        LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind("alwaysinline"), 0));
    /* For each such parameter the inliner would annotate every access in the callee. */
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        LLVMRemoveEnumAttributeAtIndex(function, i + 1, attribute_kind("noalias"));
}

static void prepare_module(struct lowering *lowering)
{
    for (LLVMValueRef next = LLVMGetFirstFunction(lowering->module); next; next = LLVMGetNextFunction(next))
        if (!LLVMIsDeclaration(next))
            prepare_function(lowering, next);
    for_each_kernel(lowering, call_constructors);

    /* LLVM's lists of constructors and of used functions would keep those alive. */
    for (LLVMValueRef global = LLVMGetFirstGlobal(lowering->module), next; global; global = next) {
        next = LLVMGetNextGlobal(global);
        if (starts_with(name_of(global), "llvm.")) {
            LLVMDeleteGlobal(global);
        } else if (!LLVMIsDeclaration(global)) {
            LLVMSetLinkage(global, LLVMInternalLinkage);
            LLVMSetComdat(global, NULL);
        }
    }
}

static void localize_variables(struct lowering *lowering)
{
    localize_globals(lowering, false);
}

static void localize_constants(struct lowering *lowering)
{
    localize_globals(lowering, true);
}

static void find_double(struct lowering *lowering)
{
    struct lower_kernel *description = lowering->kernel->description;
    struct values all = instructions_of(lowering->kernel->function);
    for (size_t i = 0; i < all.count && !description->first_double; i++)
        if (element_type(LLVMTypeOf(all.items[i])) == LLVMDoubleType() && LLVMGetDebugLocLine(all.items[i]))
            description->first_double = place_text(lowering, all.items[i]);
    free((void *)all.items);
}

static void run_passes(struct lowering *lowering)
{
    find_kernels(lowering);
    find_float_controls(lowering);
    prepare_module(lowering);
    run_llvm(lowering, INLINE_ALL);
    for_each_kernel(lowering, call_at_end);
    if (lowering->must_inline_again)
        run_llvm(lowering, INLINE_ALL);
    for_each_kernel(lowering, make_entry);
    for_each_kernel(lowering, localize_variables);
    run_llvm(lowering, FOLD_CONSTANTS);
    for_each_kernel(lowering, lower_builtins);
    run_llvm(lowering, MAKE_VALUES);
    for_each_kernel(lowering, localize_constants);
    run_llvm(lowering, MAKE_VALUES);
    for_each_kernel(lowering, promote_addressed_variables);
    run_llvm(lowering, MAKE_VALUES ",globaldce");
    for_each_kernel(lowering, mark_quotients);
    for_each_kernel(lowering, find_double);
    for_each_kernel(lowering, widen_select_conditions);
    for_each_kernel(lowering, protect_signedness);
    for_each_kernel(lowering, protect_shifts);
    for_each_kernel(lowering, protect_regions);
    for_each_kernel(lowering, declare_entry);
    for_each_kernel(lowering, declare_float_control);
}

static bool write_module(struct lowering *lowering, struct bytes *bitcode)
{
    char *problem;
    if (!lowering->job->keeps_line_tables)
        LLVMStripModuleDebugInfo(lowering->module);
    else if (lowering->has_labels) /* the back end aborts on the debug information of one */
        run_llvm(lowering, "strip-nonlinetable-debuginfo");
    if (LLVMVerifyModule(lowering->module, LLVMReturnStatusAction, &problem)) {
        report_error(lowering, NULL, "internal error: %.*s", (int)strcspn(problem, "\n"), problem);
        return false;
    }
    LLVMMemoryBufferRef written = LLVMWriteBitcodeToMemoryBuffer(lowering->module);
    bitcode->size = LLVMGetBufferSize(written);
    bitcode->data = memcpy(allocate(bitcode->size, 1), LLVMGetBufferStart(written), bitcode->size);
    LLVMDisposeMemoryBuffer(written);
    return true;
}

bool cm_lower(const struct lower_job *job, struct bytes *bitcode)
{
    struct lowering lowering = {.job = job, .builder = LLVMCreateBuilder()};
    LLVMMemoryBufferRef input =
        LLVMCreateMemoryBufferWithMemoryRange((const char *)job->input.data, job->input.size, "", false);
    char *problem;
    if (LLVMParseBitcode(input, &lowering.module, &problem)) {
        report_error(&lowering, NULL, "LLVM 14 cannot read clang's output: %s", problem);
        return false;
    }
    run_passes(&lowering);
    return !lowering.error_count && write_module(&lowering, bitcode);
}
