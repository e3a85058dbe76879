/* The kernel checker: hooks that the interpreter calls to find out-of-bounds accesses, uses of unwritten
 * values, divergent barriers and data races (see docs/checker.md). A mistake is reported, and the thread goes
 * on. private.h has a map of the folder.
 *
 * It is not thread-safe, and expects all groups of a dispatch to run on one worker. A hook that runs out of
 * memory faults the thread. */
#pragma once

#include "vgpu/engines/checker/races.h"
#include "vgpu/engines/interp/thread.h"
#include "vgpu/units/request.h"

/* NULL when out of memory. */
struct checker *checker_create(void);
void checker_destroy(struct checker *checker);

/* Forgets the accesses of earlier dispatches, unless they may still be running. */
void checker_start_dispatch(struct checker *checker, const struct vgpu_dispatch *dispatch);
/* `first` is the group's first thread, with its registers loaded. `dependencies` is as in struct
 * vgpu_span. */
void checker_start_group(struct checker *checker, struct eu_thread *first, uint32_t dependencies);

/* What the checker knows of a group that has started and is not running. */
struct checker_group {
    struct group_shadow *shadow;
    uint32_t number; /* in happens_before.h */
    struct group_order order;
};

/* Other groups may start or resume between these two calls. */
void checker_suspend_group(struct checker *checker, struct checker_group *group);
void checker_resume_group(struct checker *checker, const struct checker_group *group);

/* Called before each instruction. Returns true if it has also carried it out. */
bool checker_step(struct eu_thread *thread);

/* Carries out a message, as unit_execute() does, and checks it. */
bool checker_execute(struct eu_thread *thread, const struct unit_request *request,
                     const struct unit_message *message, struct unit_fault *fault);

/* Whether a message is meant for the checker (util/probe.h), and is not the kernel's own. */
bool checker_is_probe(const struct unit_request *request, const struct unit_message *message);

/* Called when all threads of the group that have not ended wait at a barrier, which they then pass. */
void checker_pass_barrier(struct checker *checker, const struct eu_thread *threads, uint32_t count);
