/* What compiled code and the engine that runs it agree on. Freestanding: a GPU's device runtime includes it.
 */
#pragma once

#include "vgpu/units/request.h"

/* How a thread's function returns. */
enum jit_status { JIT_ENDED, JIT_SUSPENDED, JIT_DEOPTIMISED, JIT_STOPPED, JIT_FAULTED };

/* A thread that can wait at a barrier has memory of its own: a dword that says where it goes on, and from
 * JIT_STATE_CELLS on its registers. The dword is 0 at the start, then the offset of its `wait` plus one. */
enum { JIT_STATE_CELLS = 64, JIT_MAX_STATE_BYTES = 64 << 10 };
#define JIT_RESUME_ENDED 0x7FFFFFFFu
#define JIT_RESUME_GENERAL 0x80000000u /* the thread has left the code that speculates */

/* Beside enum eu_fault_kind. */
enum { JIT_FAULT_UNIT = 0x100, JIT_FAULT_UNKNOWN_JUMP_TARGET, JIT_FAULT_CHANGED_ARGUMENT };

struct jit_report {
    uint32_t index; /* of the thread, within the call */
    uint32_t offset, kind;
    int64_t detail;
    struct unit_fault unit;
};

/* A message whose descriptor is known, as a constant in the code. */
struct jit_site {
    struct unit_request request;
    uint32_t sfid, descriptor, extended, lanes, offset;
};

/* A message whose descriptor is known only when it is sent. Its parts lie in the thread's registers. */
struct jit_dynamic_site {
    uint32_t sfid, lanes, offset;
    int32_t first, second, reply; /* byte offsets; -1 for a null operand */
};

/* Where a message is put together for the units. */
enum { JIT_PAYLOAD_BYTES = 48 * 32, JIT_REPLY_BYTES = 32 * 32 };

/* Stateless messages remember the buffer object that they last reached. */
enum { JIT_RANGE_CACHE_ENTRIES = 64 };

/* A worker's copies of the buffers that a kernel only adds to. */
enum { JIT_REDUCTION_COUNT = 4, JIT_REDUCTION_BYTES = 16 << 10 };

struct jit_call;

/* A fault sets the report's kind. `cached_range` may be NULL. */
typedef void jit_send_function(const struct jit_call *call, struct jit_report *report, uint8_t *local_memory,
                               const struct jit_site *site, uint8_t *memory, uint32_t lane_mask,
                               struct unit_range *cached_range);
typedef void jit_send_dynamic_function(const struct jit_call *call, struct jit_report *report,
                                       uint8_t *local_memory, const struct jit_dynamic_site *site,
                                       uint8_t *registers, uint32_t lane_mask, uint32_t descriptor,
                                       uint32_t extended);

struct jit_runtime {
    jit_send_function *send;
    jit_send_dynamic_function *send_dynamic;
};

/* Runs `count` threads: those of a group if they cooperate, else `first_thread` of each of so many groups. */
struct jit_call {
    const struct unit_bindings *bindings;
    const uint8_t *own_payloads;
    const uint32_t *lane_masks, *stop;
    uint8_t *local_memory, *states, *reductions;
    struct unit_range *range_cache;
    struct jit_runtime runtime;
    uint32_t r0[8];
    uint32_t count, group_step, first_thread, thread_id_step;
    uint32_t has_barrier;
};

/* Returns the number of threads that wait at a barrier, or minus JIT_STOPPED or JIT_FAULTED. */
typedef int jit_entry(const struct jit_call *call, struct jit_report *report,
                      const struct unit_bindings *bindings, const uint8_t *shared_payload);
