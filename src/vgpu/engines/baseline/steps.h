/* A step is an instruction with everything worked out that does not depend on the values in the registers:
 * how its lanes lie in them, how many bits its arithmetic needs, and where it branches. plan.c makes the
 * steps, and advance.c runs them. */
#pragma once

#include "vgpu/engines/baseline/baseline.h"
#include "vgpu/units/request.h"

enum step_kind {
    STEP_INTERPRETED,
    STEP_NOTHING,
    STEP_DWORDS, /* integers, where 32 bits give the exact result */
    STEP_QWORDS, /* integers, where 64 bits do */
    STEP_FLOATS, /* singles, and their conversions from and to integers */
    STEP_BRANCH,
    STEP_SEND,
};

/* Where the lanes of an operand lie in struct eu_registers. */
struct place {
    int16_t offset;
    uint8_t stride; /* in bytes from lane to lane, or IRREGULAR_STRIDE */
    uint8_t bytes;  /* of an element; 0 for a null destination */
};

/* A region of several rows, an indirect operand or a vector immediate. regions.c reads and writes these. */
enum { IRREGULAR_STRIDE = UINT8_MAX };

/* Turns the dword that starts with an element into its value, as ((dword & keep) ^ flip) - bias. That one
 * formula extends an integer with zeros or its sign, negates and inverts it, and does a float's modifiers.
 * With `keep` as 0, it gives a constant. */
struct extension {
    uint32_t keep, flip, bias;
};

struct step_source {
    struct place place;
    struct extension extension;
    struct {
        uint8_t bits;
        bool is_signed;
    } format;      /* of an integer, as eu_integer_format() gives it */
    bool absolute; /* of an integer. That, and a negation after it, are not in `extension`. */
    bool negate;
};

/* A condition is the set of relations in which it holds. */
enum relation { LESS = 1 << 0, EQUAL = 1 << 1, GREATER = 1 << 2, UNORDERED = 1 << 3 };

struct alu_step {
    struct step_source src[3]; /* the third is the implicit accumulator, if the instruction reads that */
    struct place dst, accumulator;
    uint8_t op, source_count, dst_type; /* enum eu_op and enum eu_type */
    uint8_t relations;                  /* of the instruction's condition, or 0 */
    bool saturate, writes_flags;
    bool is_unsigned; /* the integers that it compares, or shifts right, fit only an unsigned lane */
    bool converts_integer, copies_bits;
};

struct branch_step {
    struct eu_branch branch;
    const struct step *target;
};

struct send_step {
    bool is_constant; /* the descriptors are immediates; otherwise the rest is worked out at each send */
    bool is_interpreted;
    bool outlasts_group; /* it writes to memory that does */
    uint32_t descriptor, extended;
    struct eu_message_lengths lengths;
    struct unit_request request;
};

struct step {
    uint8_t kind; /* enum step_kind */
    uint8_t lanes, first_lane;
    uint8_t flag_shift; /* of its first lane, counted through f0 and f1 */
    bool no_mask, predicate_inverted;
    uint8_t predicate;      /* enum eu_predicate */
    bool may_rejoin;        /* disabled lanes can be waiting here */
    uint32_t written_lanes; /* those of its execution size, less what a writemask leaves out */
    uint32_t
        group_flags; /* of an `any` or `all` predicate, if one group of flags decides all lanes; else 0 */
    uint32_t offset;
    const struct eu_inst *inst; /* seldom read, since that is another cache miss */
    union {
        struct alu_step alu;
        struct branch_step branch;
        struct send_step send;
    };
};

/* With each size spelt out, so that none is a call of memcpy(). */
static inline void store_element(uint8_t *to, unsigned bytes, uint64_t element)
{
    switch (bytes) {
    case 1: memcpy(to, &element, 1); break;
    case 2: memcpy(to, &element, 2); break;
    case 4: memcpy(to, &element, 4); break;
    default: memcpy(to, &element, 8); break;
    }
}

/* plan.c */
void baseline_plan(const struct eu_program *program, struct step *steps);
void baseline_plan_message(const struct gen_info *gen, const struct eu_inst *inst, uint32_t descriptor,
                           uint32_t extended, struct send_step *step);
/* plan_arithmetic.c. Gives an ALU instruction's kind, and fills in its step. */
enum step_kind baseline_plan_arithmetic(const struct eu_inst *inst, struct alu_step *step);

/* regions.c. Each lane's element is the low bytes of a qword. Both return false, and change nothing, if one
 * of the `enabled` lanes lies outside the registers. */
bool baseline_gather(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lanes,
                     uint32_t enabled, uint64_t *elements);
bool baseline_scatter(struct eu_thread *thread, const struct eu_operand *operand, unsigned lanes,
                      uint32_t enabled, const uint64_t *elements);

/* advance.c, which is built once for each instruction set. It runs steps from the thread's instruction on,
 * and leaves the thread at the first one that is the interpreter's. */
void baseline_advance_portable(struct eu_thread *thread);
void baseline_advance_avx2(struct eu_thread *thread);

/* For the checker, which looks at each instruction first. Runs the step of the thread's instruction if that
 * is arithmetic, or returns false and leaves it to the interpreter. The thread stays at it. */
typedef bool baseline_one_step(struct eu_thread *thread, const struct step *step);
baseline_one_step baseline_advance_portable_one_step, baseline_advance_avx2_one_step;
baseline_one_step *baseline_choose_one_step(void); /* kernels.c */
