/* Runs the groups that one worker has claimed, and sees to forward progress between groups.
 *
 * Usually a worker runs its groups one after another. But a kernel may spin until a later group has written
 * something, which works on hardware as long as both are resident. So when groups keep yielding and none
 * ends, the worker starts the next ones beside them, each in a fiber. It doubles their number until one ends,
 * or until as many are alive as the real GPU can hold. */
#pragma once

#include "vgpu/cs/work_sharing.h"
#include "vgpu/fiber.h"

struct cs_runner {
    struct cs_sharing *sharing;
    /* Sets `next` and `end` to another chunk, or returns false if none is left. NULL if the groups have
     * scoreboard dependencies, and so must not start before the earlier ones have ended. */
    bool (*claim)(struct cs_runner *runner);
    uint64_t next, end; /* the groups that it has claimed and not started */
    size_t line;        /* the hint for cs_schedule_span() */

    struct fiber_ring fibers;
    unsigned extra_slots; /* how many groups it runs at once, beyond the first */
    unsigned idle_turns;  /* yields since a group ended or `extra_slots` grew */
};

/* Runs the groups from `next` to `end`, and then all that it can claim, in the memory and with the thread ids
 * of this worker. After a failure or a stop it returns early. */
void cs_runner_run(struct cs_runner *runner, unsigned worker_index, const struct vgpu_worker *worker);
