/* The reference interpreter. It runs one thread, one instruction and one lane at a time, and defines what
 * every instruction does: the JIT's code must give the same bits. So it is written to be obviously right
 * rather than fast. This header has a thread's state, and the functions that its files share. */
#pragma once

#include "vgpu/eu/execution_rules.h"
#include "vgpu/eu/faults.h"

#include <string.h>

/* Wide enough that no integer operation overflows. */
typedef __int128 exact_int;

/* A source or a result. A double holds every half and single exactly. */
struct eu_value {
    bool is_float;
    exact_int integer;
    double floating;
};

enum eu_thread_state {
    EU_THREAD_RUNNING,
    EU_THREAD_YIELDED, /* it may be waiting for another thread, so the others run first */
    EU_THREAD_AT_BARRIER,
    EU_THREAD_ENDED,
    EU_THREAD_STOPPED,
    EU_THREAD_FAULTED,
};

struct eu_thread;

/* What the threads of a group share. */
struct eu_group {
    const struct vgpu_dispatch *dispatch;
    const struct eu_program *program;
    uint8_t *local_memory;
    struct error *cause;     /* of a fault */
    struct checker *checker; /* or NULL */
    /* Optional. Runs as many instructions as it can in a faster way (baseline/baseline.h). */
    void (*shortcut)(struct eu_thread *thread);
};

struct eu_thread {
    struct eu_registers registers;
    const struct eu_group *group;
    const struct eu_inst *inst; /* the one that runs, or that the thread stopped at */
    enum eu_thread_state state;
    uint32_t enabled;               /* the execution mask */
    uint32_t waiting;               /* the lanes that a branch has disabled */
    int32_t waits_at[EU_MAX_LANES]; /* for each of those, the instruction that enables it again */
    uint32_t backward_branches;
    bool signalled_barrier;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared here */
#define for_each_lane(lane, mask)                 \
    for (uint32_t lane##_left = (mask), lane = 0; \
         lane##_left && ((lane) = __builtin_ctz(lane##_left), true); lane##_left &= lane##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint64_t thread_load(const struct eu_thread *thread, unsigned offset, unsigned bytes)
{
    const uint8_t *at = &thread->registers.bytes[offset];
    uint64_t bits = 0;
    for (unsigned i = 0; i < bytes; i++)
        bits |= (uint64_t)at[i] << 8 * i;
    return bits;
}

static inline void thread_store(struct eu_thread *thread, unsigned offset, unsigned bytes, uint64_t bits)
{
    for (unsigned i = 0; i < bytes; i++)
        thread->registers.bytes[offset + i] = (uint8_t)(bits >> 8 * i);
}

static inline uint32_t thread_cr0(const struct eu_thread *thread)
{
    return thread_load(thread, EU_CONTROL, 4);
}

/* engine.c. An engine's `run`, for a group that has been set up. */
enum vgpu_outcome interp_run_span(const struct eu_group *group, const struct vgpu_span *span,
                                  struct vgpu_worker *worker, struct vgpu_fault *fault);

/* thread.c. Masks of an instruction's lanes have its first lane in bit 0. */
void thread_run(struct eu_thread *thread);
void thread_fault(struct eu_thread *thread, enum eu_fault_kind kind, int64_t detail);
uint32_t thread_enabled_lanes(const struct eu_thread *thread);
uint32_t thread_predicate(const struct eu_thread *thread);
/* The lanes for which an ALU instruction stores a result, given thread_predicate(). */
uint32_t thread_written_lanes(const struct eu_thread *thread, uint32_t predicate);

/* operand.c. A lane whose indirect address is outside the registers reads 0; operand_check faults if it is
 * enabled. */
bool operand_check(struct eu_thread *thread, const struct eu_operand *operand, uint32_t lanes);
/* Where a lane's element lies in the registers. */
int operand_address(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane);
uint64_t operand_read_bits(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane);
/* With the source modifiers applied. */
struct eu_value operand_read(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane);
void operand_write_bits(struct eu_thread *thread, const struct eu_operand *operand, unsigned lane,
                        exact_int bits);
/* What operand_write_bits stores for `value` in an operand of this type. */
exact_int value_to_bits(uint32_t cr0, struct eu_value value, enum eu_type type, bool saturate);
struct eu_value value_from_bits(uint32_t cr0, uint64_t bits, enum eu_type type);
exact_int integer_wrap(exact_int value, unsigned bits, bool is_signed);

/* integer_ops.c and float_ops.c: the result of an operation for one lane. */
struct integer_result {
    exact_int value;
    exact_int other; /* what the accumulator gets, or math.idiv's remainder */
};
struct integer_result integer_operation(const struct eu_thread *thread, unsigned lane);
double floating_operation(const struct eu_thread *thread, unsigned index);
/* Whether `condition` holds between two values, compared as the instruction's execution type. */
bool values_compare(const struct eu_thread *thread, enum eu_condition condition, struct eu_value a,
                    struct eu_value b);

/* Each carries out thread->inst. thread_branch returns the offset of the instruction to run next. */
void thread_arithmetic(struct eu_thread *thread);
int32_t thread_branch(struct eu_thread *thread, const struct eu_branch *branch);
void thread_send(struct eu_thread *thread);
/* Room for the payload and the reply of any descriptor. */
enum { THREAD_PAYLOAD_BYTES = (15 + 31) * EU_REG_BYTES, THREAD_REPLY_BYTES = 31 * EU_REG_BYTES };
void thread_fault_in_unit(struct eu_thread *thread, const struct unit_fault *fault);
/* As a mask of the thread's 32 lanes. */
uint32_t thread_lanes_waiting_at(const struct eu_thread *thread, int64_t offset);
