/* The run-time ABI between compiled code and the engine that runs it: how the engine calls a kernel, how the
 * kernel calls back for a message that has no inline code, and how it reports a fault.
 *
 * The compiler turns the layout of these structures into constant offsets, so a change here changes the
 * generated code. The header is freestanding, because it is also compiled for NVIDIA's GPUs. */
#pragma once

#include "vgpu/units/request.h"

/* How a thread's function returns. */
enum jit_status {
    JIT_ENDED,
    JIT_SUSPENDED,   /* at a barrier; it must be 1, because the loop over threads sums the statuses */
    JIT_DEOPTIMISED, /* an assumption failed, and the general version must run the thread */
    JIT_STOPPED,     /* it saw the watchdog's stop flag */
    JIT_FAULTED,
};

/* A thread that suspends at barriers has a block of state that outlives each call. Its first dword is the
 * resume point: 0 at the start, and later the offset of the `wait` plus one. The spilled registers begin at
 * byte JIT_STATE_CELLS. */
enum { JIT_STATE_CELLS = 64, JIT_MAX_STATE_BYTES = 64 << 10 };
#define JIT_RESUME_ENDED 0x7FFFFFFFu
#define JIT_RESUME_INTERPRETED 0x7FFFFFFEu /* see jit_interpret_function */
#define JIT_RESUME_GENERAL 0x80000000u     /* a flag: resume in the general version */

/* The kinds of fault that compiled code adds to enum eu_fault_kind. JIT_FAULT_UNIT means that a message
 * failed, for the reason in the report's `unit`. JIT_FAULT_SAMPLER_OFFSET is the one such reason that inline
 * code finds itself: the high half of `detail` is the descriptor, and the low half the header's offset. The
 * next two are limits of code that cannot hand a thread over to the interpreter (docs/cuda.md). With
 * JIT_FAULT_INTERPRETED, it has, and the interpreter has described the fault. */
enum {
    JIT_FAULT_UNIT = 0x100,
    JIT_FAULT_SAMPLER_OFFSET,
    JIT_FAULT_UNKNOWN_JUMP_TARGET,
    JIT_FAULT_CHANGED_ARGUMENT,
    JIT_FAULT_INTERPRETED,
};

/* Where a thread stopped or faulted, and why. jit_report_describe() turns it into a message. */
struct jit_report {
    uint32_t index;  /* of the thread, among the call's `count` */
    uint32_t offset; /* of the instruction, in the kernel's code */
    uint32_t kind;   /* 0 while there is no fault */
    uint32_t group;  /* among the call's `group_count`, if it runs whole groups */
    int64_t detail;  /* the number that the message shows */
    struct unit_fault unit;
};

/* A `send` whose descriptor was decoded at compile time. It is a constant in the compiled code. `extended` is
 * the extended descriptor, and `offset` that of the instruction. */
struct jit_site {
    struct unit_request request;
    uint32_t sfid, descriptor, extended, lanes, offset;
};

/* A `send` whose descriptor is known only at run time. `first` and `second` are the two sources of a split
 * send, and `reply` is its destination. */
struct jit_dynamic_site {
    uint32_t sfid, lanes, offset;
    int32_t first, second, reply; /* byte offsets into the GRF; -1 for a null operand */
};

/* The message buffer, in which compiled code passes a message to the units: the payload, then the reply. A
 * split send has up to 15 + 31 registers of payload, and a reply up to 31. */
enum { JIT_PAYLOAD_BYTES = 48 * 32, JIT_REPLY_BYTES = 32 * 32 };

/* The size of a worker's inline cache, in which each stateless message keeps the buffer object that it last
 * reached (target/cpu/call_units.c in the compiler). */
enum { JIT_RANGE_CACHE_ENTRIES = 64 };

/* How many private copies of buffers a worker has, and the size of each (engines/cpu/reduction.h). */
enum { JIT_REDUCTION_COUNT = 4, JIT_REDUCTION_BYTES = 16 << 10 };

struct jit_call;

/* Carries out the message in `memory`, a message buffer, and leaves the reply there. A fault sets the
 * report's `kind`. Unless `cached_range` is NULL, it gets the buffer object that the message reached. */
typedef void jit_send_function(const struct jit_call *call, struct jit_report *report, uint8_t *local_memory,
                               const struct jit_site *site, uint8_t *memory, uint32_t lane_mask,
                               struct unit_range *cached_range);
/* Decodes the descriptors and carries out the message. `registers` is the thread's GRF in memory, which
 * supplies the payload and gets the reply. */
typedef void jit_send_dynamic_function(const struct jit_call *call, struct jit_report *report,
                                       uint8_t *local_memory, const struct jit_dynamic_site *site,
                                       uint8_t *registers, uint32_t lane_mask, uint32_t descriptor,
                                       uint32_t extended);

/* Lets other threads run, since this one may be waiting for them. */
typedef void jit_yield_function(const struct jit_call *call);

/* What the interpreter needs of a thread besides its registers. The members are those of its struct
 * eu_thread. */
struct jit_lanes {
    int32_t waits_at[32];
    uint32_t enabled, waiting, has_signalled;
    uint32_t flags[2];
    uint32_t offset; /* of the instruction to run next */
};

/* Runs the rest of a thread on the interpreter, up to its next barrier. `state` is the thread's. With
 * `registers` as NULL, it resumes a thread that has suspended there. */
typedef enum jit_status jit_interpret_function(const struct jit_call *call, struct jit_report *report,
                                               uint8_t *local_memory, uint32_t *state,
                                               const uint8_t *registers, const struct jit_lanes *lanes);

/* Code on a CPU calls the engine through these pointers, so it needs no relocation. */
struct jit_runtime {
    jit_send_function *send;
    jit_send_dynamic_function *send_dynamic;
    jit_yield_function *yield;
    jit_interpret_function *interpret;
};

/* One call of a kernel's entry point on a CPU. If the kernel `cooperates` and never `yields` (see struct
 * jit_reply), it runs `group_count` whole groups of `count` threads, through all their barriers. Otherwise it
 * runs the thread number `first_thread` of each of `count` groups, up to its next barrier. Neither count is
 * 0. The engine owns all that this points to. */
struct jit_call {
    const struct unit_bindings *bindings;
    const uint8_t *own_payloads; /* the per-thread data, for each thread of a group */
    const uint32_t *lane_masks;  /* the dispatch mask, for each thread of a group */
    const uint32_t *stop;        /* the watchdog's flag */
    uint8_t *local_memory;
    uint8_t *states;     /* the reply's `state_bytes` for each thread of a group */
    uint8_t *reductions; /* the worker's private copies */
    struct unit_range *range_cache;
    struct jit_runtime runtime;
    uint32_t r0[8]; /* the header of the first group's thread 0 */
    uint32_t count, group_count;
    uint32_t group_step;      /* added to r0.1 from one group to the next */
    uint32_t are_independent; /* no scoreboard orders the groups, so they may run at once */
    uint32_t first_thread;
    uint32_t thread_id_step; /* added to r0.5 from one thread of a group to the next */
    uint32_t has_barrier;
    uint32_t has_failed; /* set by a yield if another thread of the group has, so that this one stops */
};

/* A kernel's entry point on a CPU. Returns how many threads have suspended at a barrier, which with whole
 * groups means that the others of one group have ended without it. If a thread stops or faults, it returns
 * -JIT_STOPPED or -JIT_FAULTED at once, with the details in `report`. */
typedef int jit_entry(const struct jit_call *call, struct jit_report *report,
                      const struct unit_bindings *bindings, const uint8_t *shared_payload);
