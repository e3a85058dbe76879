/* Everything that the JIT does differently from one kind of processor to another.
 *
 * The translation of Gen code is shared by all targets. It builds a "thread function", which runs one EU
 * thread with the thread's SIMD lanes as LLVM vectors. Wherever the best IR depends on the processor, it
 * reads a property or calls an operation in the table below. Outside target/, only main.c knows which
 * targets there are.
 *
 * The compiler serves one request and exits, so a target keeps its state in static variables. A member that
 * is marked optional may be NULL. docs/architecture.md has the steps for adding a target. */
#pragma once

#include "compiler/jit/ir/ir.h"
#include "util/io.h"

struct eu_program;
struct float_mode;
struct float_request;
struct jit_guard;
struct jit_dynamic_site;
struct jit_reply;
struct jit_request;
struct jit_setup;
struct media_block;
struct message;
struct translation;
struct bounds;

/* One of the polynomials of vgpu/eu/transcendental.h. */
typedef ir_ref float_series(struct float_mode mode, ir_ref f);

struct target {
    /* Sets up LLVM, calls translate_kernel(), wraps the thread function in the entry point that the engine
     * calls, and returns the finished image. */
    struct bytes (*compile)(const struct jit_request *request, const struct eu_program *program,
                            struct jit_reply *reply, struct jit_guard **guards);

    /* ---- Arithmetic ---- */

    /* Integers are not narrowed below this width, since that would save no work. */
    unsigned narrowest_lane_bits;
    /* The widest integer that the back end can convert to a float: 64 or 128. */
    unsigned widest_conversion_bits;
    /* A vector of dwords is divided faster as doubles than lane by lane as integers. */
    bool divides_as_doubles;
    /* Computes with the rounding and denormal modes that the request's cr0 selects. */
    ir_ref (*float_operation)(const struct float_request *request);
    /* Optional. Quicker ways to the bits of m_exp2() and m_log2(), which return NULL if they have none for
     * this mode. Without a `series`, the x of the first is a whole number. */
    ir_ref (*exp2)(struct float_mode mode, ir_ref x, float_series *series);
    ir_ref (*log2)(struct float_mode mode, ir_ref x, float_series *series);
    /* Optional. Truncates singles to integers of up to 32 `bits` with saturation, and NaN to 0. Gives dwords.
     */
    ir_ref (*saturate_to_integer)(ir_ref singles, unsigned bits, bool is_signed);
    /* Optional. Returns the dword count of a 64-bit left shift in a form that LLVM cannot analyse, for a back
     * end that miscompiles the rotations which LLVM would otherwise find. */
    ir_ref (*hide_shift_count)(ir_ref count);

    /* ---- Lane masks: a vector of booleans, or the same as the low bits of a dword ---- */

    /* Both get two lanes or more. The bits of an execution mask come from `pack_bits` or from the dispatch;
     * any others may be arbitrary data. */
    ir_ref (*pack_bits)(ir_ref booleans);
    ir_ref (*unpack_bits)(ir_ref dword, unsigned lanes, bool is_execution_mask);
    /* Optional. Whether a masked operation costs so little that it beats a branch around it. */
    bool (*has_cheap_masks)(void);
    /* These two are optional, and serve a target that spreads the lanes over several of its own threads, so
     * that each holds only part of a mask. The first tags a packed flag register that the kernel reads as an
     * integer. The second returns the execution mask that `booleans` was unpacked from, or NULL. */
    ir_ref (*tag_flag_register)(ir_ref dword);
    ir_ref (*execution_mask_behind)(ir_ref booleans);
    /* Optional, and used only under a lane split. Lane i of the result is lane `indexes[i]` of `table`. */
    ir_ref (*permute)(ir_ref table, ir_ref indexes);

    /* ---- Memory ---- */

    /* Of every stack slot, in bytes: enough for the widest access. */
    unsigned stack_alignment;
    /* Lanes at adjacent addresses are worth finding, because one vector access can then replace a gather or
     * scatter. */
    bool prefers_vector_accesses;
    /* The back end merges adjacent scalar loads into vector loads. */
    bool vectorises_loads;
    /* One element for each lane's pointer. A NULL `enabled` enables all lanes. Disabled lanes touch no
     * memory, and read 0. */
    ir_ref (*gather)(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment);
    void (*scatter)(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment);
    /* Orders this thread's accesses as all other threads see them. */
    void (*fence)(const struct message *m);
    /* Optional. For a target whose lanes may run at different times, and which must order their accesses. */
    void (*begin_message)(const struct message *m);
    void (*end_message)(const struct message *m);
    void (*begin_branch)(const struct translation *t);

    /* ---- Inputs that are constant during a dispatch ---- */

    /* The dword at this byte of the payload that all threads share. */
    ir_ref (*payload_dword)(unsigned byte);
    /* The field at `offset` in the struct unit_surface that the message names. */
    ir_ref (*surface_field)(const struct message *m, LLVMTypeRef type, size_t offset);
    /* The size of the group's shared local memory. */
    ir_ref (*local_memory_bytes)(void);
    /* Optional. Whether a call is one that the three above emitted, and so may be moved freely. */
    bool (*is_input_read)(ir_ref call);

    /* ---- The thread function ---- */

    /* Called in the entry block at the start of each translation pass. A pass discards the IR of the one
     * before, so this resets the target's state. */
    void (*begin_pass)(const struct translation *t);
    /* Whether the kernel gains from a speculative version beside the general one. */
    bool (*should_speculate)(const struct jit_setup *setup, const struct eu_program *program);
    /* An assumption may be tested where it is made, up to the thread's first side effect. Otherwise all are
     * tested in the entry checks, before the thread starts. */
    bool can_deoptimise_late;
    /* Emits what the speculative version does when an assumption fails, and returns the status for it to
     * return. `general` is the version that must run instead. */
    ir_ref (*deoptimise)(ir_ref general);
    /* Optional. Appends the entry checks that the target has collected during the pass. */
    void (*finish_entry_checks)(void);
    /* At a barrier the thread function returns, and is called again later. Its registers then need memory
     * that outlives the call. */
    bool barrier_suspends;
    void (*wait_at_barrier)(struct translation *t);
    /* On a backward branch to the block `header`: goes to `stopped` if the watchdog has set the stop flag. */
    void (*poll_stop_flag)(const struct translation *t, uint32_t header, LLVMBasicBlockRef stopped);
    /* Where a thread may be waiting for another. If the target's threads do not all run at once, this now and
     * then lets the others run, and goes to `stopped` if one of them has failed. */
    void (*yield)(LLVMBasicBlockRef stopped);
    /* Optional. The first is called before the header of a loop, and the second just after a back edge to it
     * has been emitted. */
    void (*enter_loop)(const struct translation *t);
    void (*close_loop)(const struct translation *t, uint32_t header);

    /* ---- Messages ---- */

    /* Inline code for a message. Each returns false if it has none, and the message then goes to the units.
     */
    bool (*lower_scattered)(const struct message *m);
    bool (*lower_oword_block)(const struct message *m);
    bool (*lower_media_block)(const struct message *m, const struct media_block *shape);
    /* Completes the bounds of a stateless message, whose `bias` holds the address that its offsets count
     * from. Returns false if only the units can find its memory. */
    bool (*find_stateless_bounds)(const struct message *m, struct bounds *bounds);
    /* These call jit_send() and jit_send_dynamic() of jit_abi/call_units.h, and return from the thread
     * function if the message faults. The first finds the payload in the translation's message buffer. */
    void (*call_units)(const struct message *m);
    void (*call_units_dynamic)(const struct jit_dynamic_site *site, ir_ref registers, ir_ref lane_mask,
                               ir_ref descriptor, ir_ref extended);
    /* Optional. Has the interpreter run the thread, as jit_interpret_function says, and returns its status
     * from the thread function. Both pointers are NULL for a thread that resumes there. */
    void (*hand_over)(ir_ref registers, ir_ref lanes);
};

/* The target of this run, which main() chooses from the request. */
extern const struct target *target;

extern const struct target x86_target, nvptx_target;
