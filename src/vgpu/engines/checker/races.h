/* Remembers for every byte who last wrote and read it in this dispatch, and finds accesses that nothing
 * orders. */
#pragma once

#include "vgpu/engines/checker/happens_before.h"

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

/* One message. */
struct access {
    uint32_t group, barriers_passed, instruction;
    uint8_t thread, kind;
    bool signals; /* an atomic after a fence: whoever sees its result comes after the thread */
};

struct races {
    struct happens_before happens_before;
    struct sparse_array bytes; /* by host address */
    struct access *accesses;
    size_t access_count, access_capacity; /* the first is none */
    uint32_t barriers_passed;
    /* Within the running group: the threads that have sent a fence, and those that each has seen a signal of.
     */
    unsigned __int128 fenced, signalled_by[VGPU_MAX_GROUP_THREADS];
};

/* Forgets everything and frees its memory. */
void races_reset(struct races *races);
void races_start_group(struct races *races, const struct vgpu_dispatch *dispatch, const uint32_t r0[8],
                       uint32_t dependencies);
void races_pass_barrier(struct races *races);
void races_fence(struct races *races, unsigned thread);

/* The access that the next calls of races_touch() belong to. */
void races_begin_access(struct races *races, unsigned thread, uint32_t instruction, enum access_kind kind);
/* Returns an earlier access that it races with, or NULL. Writing what another write left is no race. */
const struct access *races_access_byte(struct races *races, const uint8_t *byte, bool changes_value);
/* For local memory, which each group gets anew. */
bool races_group_has_written(struct races *races, const uint8_t *byte);
void races_forget(struct races *races, const uint8_t *byte);

/* Once this holds, only races_reset() may be called. */
static inline bool races_out_of_memory(const struct races *races)
{
    return races->happens_before.out_of_memory;
}
