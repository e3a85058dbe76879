/* What the passes of the lowering share. lower.c runs them, in the order in which they are declared here. */
#pragma once

#include "compiler/cm/lower/ir.h"
#include "compiler/cm/lower/lower.h"

/* The register file of a thread: 128 registers of 32 bytes. */
enum { REGISTER_FILE_BYTES = 4096 };

/* How the runtime fills an argument: the input classes of vISA. */
enum argument_kind { ARGUMENT_VALUE, ARGUMENT_SAMPLER, ARGUMENT_SURFACE };

struct kernel {
    struct lower_kernel *description;
    LLVMValueRef function;
    enum argument_kind *argument_kinds;
    unsigned slm_bytes;
    bool has_float_control;
    unsigned float_control; /* bits of cr0 */
};

struct lowering {
    const struct lower_job *job;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    struct kernel *kernels;
    size_t kernel_count;
    struct kernel *kernel; /* the one that a pass is working on */
    void *reported;        /* the messages so far, as a tsearch() tree */
    unsigned error_count, probe_count;
    bool must_inline_again, has_labels;
};

/* lower.c. A kernel that the job leaves out has no record. */
bool is_kernel(LLVMValueRef function);
struct kernel *kernel_of(const struct lowering *lowering, LLVMValueRef function);

/* report.c. `place` is an instruction, a function, a global variable or NULL. A pass goes on after an error,
 * to find more of them, and no later pass runs. */
void report_error(struct lowering *lowering, LLVMValueRef place, const char *format, ...) PRINTF_LIKE(3);
void report_warning(struct lowering *lowering, LLVMValueRef place, const char *format, ...) PRINTF_LIKE(3);
/* "FILE:LINE:COLUMN", or as much of it as is known. The caller frees it. */
char *place_text(const struct lowering *lowering, LLVMValueRef place);

/* signature.c: a kernel as the source declares it. */
char *kernel_name(LLVMValueRef function); /* the caller frees it */
void describe_kernel(struct lowering *lowering, LLVMValueRef function, struct lower_kernel *description);

/* float_control.c */
void find_float_controls(struct lowering *lowering);
void declare_float_control(struct lowering *lowering);

/* variables.c */
void check_variable_sizes(struct lowering *lowering, LLVMValueRef function);
void call_constructors(struct lowering *lowering);
void localize_globals(struct lowering *lowering, bool constants_too);
/* A new variable of the kernel; `initial` may be NULL. */
LLVMValueRef add_variable(struct lowering *lowering, LLVMTypeRef type, LLVMValueRef initial);

/* simd_blocks.c */
void connect_simd_blocks(struct lowering *lowering, LLVMValueRef function);

/* at_end.c */
void call_at_end(struct lowering *lowering);

/* entry.c */
void make_entry(struct lowering *lowering);
void declare_entry(struct lowering *lowering);

/* calls.c. The caller frees the list. */
struct values find_builtin_calls(struct lowering *lowering);
/* The name that a call of __cm::builtin() passes, or NULL for any other value. */
const char *builtin_name(LLVMValueRef instruction);
/* The arguments that follow that name. */
LLVMValueRef builtin_argument(LLVMValueRef call, unsigned index);

/* builtins.c */
void lower_builtins(struct lowering *lowering);

/* probes.c. These do nothing unless the job asks for probes. The last one reports an enum probe_mistake at
 * run time, unless `first` and the `span` places after it lie below `limit`. It returns `first`, or then 0,
 * so that no other variable is harmed. */
void mark_unwritten_variables(struct lowering *lowering, LLVMValueRef function);
void mark_quotients(struct lowering *lowering);
LLVMValueRef probe_range(struct lowering *lowering, unsigned mistake, LLVMValueRef first, unsigned span,
                         unsigned limit);

/* addressed.c */
void promote_addressed_variables(struct lowering *lowering);

/* selects.c, signedness.c, shifts.c and region_faults.c work around wrong compilations of the back end. */
void widen_select_conditions(struct lowering *lowering);
void protect_signedness(struct lowering *lowering);
void protect_shifts(struct lowering *lowering);
void protect_regions(struct lowering *lowering);

/* intrinsic.c. `pattern` is a name as include/cm/core/builtin.h describes it. */
LLVMValueRef build_intrinsic(struct lowering *lowering, const char *pattern, LLVMTypeRef result,
                             LLVMValueRef *arguments, unsigned count);

/* A copy of an integer value, through which the back end cannot merge instructions. */
LLVMValueRef build_opaque_copy(struct lowering *lowering, LLVMValueRef value);
/* Gives `user` such a copy in place of an operand. */
void separate_operand(struct lowering *lowering, LLVMValueRef user, unsigned index);
/* Gives it to all users of the instruction. */
void separate_result(struct lowering *lowering, LLVMValueRef instruction);

static inline unsigned bytes_of(const struct lowering *lowering, LLVMTypeRef type)
{
    return (unsigned)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(lowering->module), type);
}
