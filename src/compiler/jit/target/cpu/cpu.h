/* What the targets for SIMD CPUs have in common. One worker thread runs many EU threads in a loop, and an EU
 * thread's lanes are the lanes of the CPU's vectors.
 *
 * The folder for an instruction set describes it in `cpu_isa`, and fills its struct target with
 * CPU_TARGET_MEMBERS. Nothing in this folder names an instruction of any one CPU. */
#pragma once

#include "compiler/jit/target/cpu/scattered.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/floating.h"
#include <llvm-c/TargetMachine.h>

#define CPU_ENTRY_NAME "run_threads"

/* The longest kernel whose threads may be fused (fusion.h), which takes another copy of its code. */
enum { MAX_FUSED_INSTRUCTIONS = 400 };
/* The longest whose halves are paired, by a recursion along its chains of operations. */
enum { MAX_PAIRED_INSTRUCTIONS = 4000 };

/* What this folder needs from the instruction set. It must be set before cpu_build_module(). */
extern struct cpu_isa {
    unsigned register_bits; /* of a vector register */
    /* Lane masks have registers of their own, and gathers and stores of any element size can take one. */
    bool has_mask_registers;
    /* Even without those, a store of dwords or qwords can be masked. */
    bool has_masked_dword_stores;

    /* Computes the floating-point control register's value for an enum eu_rounding and a boolean that says
     * whether denormals are flushed; and loads the register with it. */
    ir_ref (*float_control_word)(value_ref rounding, value_ref flushes);
    void (*set_float_control)(ir_ref word);
    /* Optional. Emits what must come between vector code and a call to C. */
    void (*before_c_call)(void);

    /* Fast paths for scattered reads, each used only if its test is not NULL and accepts the message. The
     * first is for lanes that probably lie within a vector of each other, the second for a small table of
     * bytes. */
    bool (*can_permute)(const struct scattered *s);
    fast_path *permute;
    bool (*can_look_up)(const struct scattered *s);
    fast_path *look_up;
} cpu_isa;

/* thread_loop.c. The first translates the kernel and adds its entry point, and the second optimises and
 * compiles the module. In between, the target may set attributes on the functions. */
void cpu_build_module(LLVMTargetMachineRef machine, const struct jit_request *request,
                      const struct eu_program *program, struct jit_reply *reply, struct jit_guard **guards);
struct bytes cpu_emit_object(LLVMTargetMachineRef machine, const struct eu_program *program);

/* float_mode.c. Whether the engine is to run the kernel with denormals flushed. */
bool cpu_flushes_denormals(void);
/* Whether the mode that the engine sets is right for the operation. The first call decides that mode. */
bool cpu_runs_in_mode(struct float_mode mode, enum float_opcode operation);
/* barrier.c. The points at which a thread may resume, or 0 if there are more than `most`. */
unsigned cpu_resume_points(uint32_t *points, unsigned most);
/* media_block.c */
void cpu_forget_media_reads(void);
/* The width of the kernel's media blocks, if all have the same, which divides a cache line; else 0. */
unsigned cpu_short_row_bytes(void);
/* operations.c. Whether the speculative version is wanted only for fuse_rows(). */
bool cpu_speculates_to_fuse_rows(const struct jit_setup *setup, const struct eu_program *program);
/* yield.c. Called in the entry block of a function that yields. */
void cpu_begin_counting_polls(void);
/* call_units.c. Calls the function at this offset in struct jit_runtime. The first argument is the jit_call.
 */
void cpu_call_runtime(const char *name, size_t offset, ir_ref *arguments, unsigned count);

/* The members of struct target with the same names. */
ir_ref cpu_float_operation(const struct float_request *request);
ir_ref cpu_pack_bits(ir_ref booleans);
ir_ref cpu_unpack_bits(ir_ref dword, unsigned lanes, bool is_execution_mask);
bool cpu_has_cheap_masks(void);
ir_ref cpu_gather(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment);
void cpu_scatter(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment);
void cpu_fence(const struct message *m);
ir_ref cpu_local_memory_bytes(void);
void cpu_begin_pass(const struct translation *t);
bool cpu_should_speculate(const struct jit_setup *setup, const struct eu_program *program);
ir_ref cpu_deoptimise(ir_ref general);
void cpu_wait_at_barrier(struct translation *t);
void cpu_poll_stop_flag(const struct translation *t, uint32_t header, LLVMBasicBlockRef stopped);
void cpu_yield(LLVMBasicBlockRef stopped);
bool cpu_lower_scattered(const struct message *m);
bool cpu_lower_oword_block(const struct message *m);
bool cpu_lower_media_block(const struct message *m, const struct media_block *shape);
bool cpu_find_stateless_bounds(const struct message *m, struct bounds *bounds);
void cpu_call_units(const struct message *m);
void cpu_call_units_dynamic(const struct jit_dynamic_site *site, ir_ref registers, ir_ref lane_mask,
                            ir_ref descriptor, ir_ref extended);
void cpu_hand_over(ir_ref registers, ir_ref lanes);

/* Initialisers for all of struct target but `compile` and `stack_alignment`. */
// clang-format off
#define CPU_TARGET_MEMBERS \
    .narrowest_lane_bits = 8, \
    .widest_conversion_bits = 128, \
    .divides_as_doubles = true, \
    .prefers_vector_accesses = true, \
    .can_deoptimise_late = true, \
    .barrier_suspends = true, \
    .payload_dword = payload_load_dword, \
    .surface_field = message_load_surface_field, \
    .float_operation = cpu_float_operation, \
    .pack_bits = cpu_pack_bits, \
    .unpack_bits = cpu_unpack_bits, \
    .has_cheap_masks = cpu_has_cheap_masks, \
    .gather = cpu_gather, \
    .scatter = cpu_scatter, \
    .fence = cpu_fence, \
    .local_memory_bytes = cpu_local_memory_bytes, \
    .begin_pass = cpu_begin_pass, \
    .should_speculate = cpu_should_speculate, \
    .deoptimise = cpu_deoptimise, \
    .wait_at_barrier = cpu_wait_at_barrier, \
    .poll_stop_flag = cpu_poll_stop_flag, \
    .yield = cpu_yield, \
    .lower_scattered = cpu_lower_scattered, \
    .lower_oword_block = cpu_lower_oword_block, \
    .lower_media_block = cpu_lower_media_block, \
    .find_stateless_bounds = cpu_find_stateless_bounds, \
    .hand_over = cpu_hand_over, \
    .call_units = cpu_call_units, \
    .call_units_dynamic = cpu_call_units_dynamic
// clang-format on
