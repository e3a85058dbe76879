/* The checker's state, and what its files share.
 *
 *   checker.c         the hooks for dispatches, groups, instructions and barriers
 *   messages.c        the hook for messages: bounds, shapes and races, from a footprint (footprint.h)
 *   races.c           the race detector, over happens_before.h and shadow_memory.h
 *   unwritten.c       follows undefined bits through the registers
 *   unwritten_uses.c  follows them through memory, and reports their uses
 *   probes.c          what a kernel that was built for checking says about itself (util/probe.h) */
#pragma once

#include "vgpu/engines/baseline/steps.h"
#include "vgpu/engines/checker/checker.h"
#include "vgpu/engines/checker/footprint.h"
#include "vgpu/engines/checker/unwritten.h"
#include "vgpu/report/finding.h"

struct thread_shadow {
    struct register_shadow registers;
    uint32_t probe_numbers[2];
    bool has_left_local_array; /* a probe has said so, which is more exact than the end of local memory */
};

/* Of one group at a time. Those that follow each other reuse it. */
struct group_shadow {
    const struct eu_thread *first_thread;
    struct shadow_byte *local_memory;
    struct thread_shadow threads[];
};

struct checker {
    struct races races;
    struct group_shadow *group;  /* the running one, or NULL */
    baseline_one_step *run_step; /* arithmetic runs on the baseline, for speed */

    /* The rest is of the present dispatch. */
    struct instruction_plan *plans; /* for each instruction, or NULL before the first group */
    struct step *steps;             /* likewise */
    bool has_probes;                /* it is an OpenCL kernel that was built for checking */
    uint32_t end_of_swap_loops;     /* no read from this offset on can lead to a compare-and-swap */
    /* A struct shadow_byte for each byte of private memory and scratch space, by host address. */
    struct sparse_array private_memory;
    /* The bindings of the buffers that are arguments, once a stateless message has needed them. */
    bool knows_buffers;
    uint8_t buffers[UNIT_BINDING_COUNT];
    unsigned buffer_count;
};

/* One message under inspection. */
struct inspection {
    struct checker *checker;
    struct eu_thread *thread;
    struct thread_shadow *shadow;
    const struct vgpu_dispatch *dispatch;
    const struct unit_request *request;
    struct unit_access access;
    enum access_kind kind;
    struct footprint footprint;
};

enum { ALL_SLOTS = EU_MAX_LANES };

/* checker.c */
struct thread_shadow *checker_shadow_of(const struct eu_thread *thread);
void checker_fault_for_memory(struct eu_thread *thread);
/* The thread at its instruction. `slot` is a lane of that instruction, or ALL_SLOTS. */
struct finding_party checker_party(const struct eu_thread *thread, unsigned slot);

/* messages.c */
const char *access_name(enum access_kind kind);
struct finding_place place_of_extent(const struct inspection *in, const struct extent *extent);
bool binding_is_argument(const struct inspection *in, int binding);
uint64_t binding_size(const struct inspection *in, int binding);
/* The OpenCL compiler makes one block read of several loads that are the same for all work items, and rounds
 * its size up. What such a block gets from past the end is a mistake only if it is used. */
bool may_be_widened(const struct inspection *in, const struct extent *extent);

/* unwritten_uses.c. `use` completes "a value that nothing has written ...". */
void report_use(const struct eu_thread *thread, unsigned slot, struct shadow_byte origin, const char *use);
/* Before and after a message is carried out. */
void unwritten_before_message(struct inspection *in);
void unwritten_after_message(struct inspection *in);

/* probes.c */
void probe_execute(const struct inspection *in);
