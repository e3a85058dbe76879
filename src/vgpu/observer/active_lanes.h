/* Which lanes an instruction works for, as the watch and the profile count them. */
#pragma once

#include "vgpu/engines/interp/thread.h"

/* Before the instruction runs. Its first lane is bit 0. The predicate of a `sel` or a branch only chooses,
 * and leaves no lane idle. */
static inline uint32_t active_lanes(const struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    bool only_chooses = inst->op == EU_OP_SEL || eu_branch_of(inst).kind != EU_BRANCH_NONE;
    uint32_t lanes = thread_enabled_lanes(thread) & (only_chooses ? ~0u : thread_predicate(thread));
    return inst->align16 ? lanes & inst->writemask * 0x11111111u : lanes;
}
