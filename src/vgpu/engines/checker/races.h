/* A dynamic data race detector. It keeps shadow memory, which records for each byte the accesses of this
 * dispatch that last wrote and read it. Two accesses to a byte race if one of them writes and neither happens
 * before the other.
 *
 * Within a group, accesses are ordered by being in one thread, by a barrier, or by a signal. Between groups,
 * happens_before.h decides. A signal is a release and acquire pair: one thread sends a fence and then an
 * atomic, and another reads that place or applies an atomic to it. */
#pragma once

#include "vgpu/engines/checker/happens_before.h"

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

/* One message. */
struct access {
    uint32_t group;
    uint32_t barriers_passed; /* two accesses of a group with different counts have a barrier between them */
    uint32_t instruction;     /* its offset */
    uint8_t thread, kind;
    bool signals; /* an atomic after a fence: whoever sees its result comes after the thread */
};

/* What orders the threads of one group. */
struct group_order {
    uint32_t barriers_passed;
    /* Masks of threads: those that have sent a fence, and for each thread those whose signal it has seen
     * since the last barrier. */
    unsigned __int128 fenced, signalled_by[VGPU_MAX_GROUP_THREADS];
};

struct races {
    struct happens_before happens_before;
    struct sparse_array bytes; /* the shadow memory, by host address */
    struct access *accesses;
    size_t access_count, access_capacity; /* index 0 stands for no access */
    struct group_order order;             /* of the running group */
};

/* Forgets everything and frees its memory. It also makes a zeroed structure ready for use. */
void races_reset(struct races *races);
void races_start_group(struct races *races, const struct vgpu_dispatch *dispatch, const uint32_t r0[8],
                       uint32_t dependencies);
void races_pass_barrier(struct races *races);
void races_fence(struct races *races, unsigned thread);

/* Starts the access that the next calls of races_access_byte() belong to. */
void races_begin_access(struct races *races, unsigned thread, uint32_t instruction, enum access_kind kind);
/* Records the access to one byte. Returns an earlier access that it races with, valid until the next
 * races_begin_access(), or NULL. Writing the value that another write left is no race. */
const struct access *races_access_byte(struct races *races, const uint8_t *byte, bool changes_value);
/* For local memory, which each group gets anew. */
bool races_group_has_written(struct races *races, const uint8_t *byte);
void races_forget(struct races *races, const uint8_t *byte);

/* Once this holds, only races_reset() may be called. */
static inline bool races_out_of_memory(const struct races *races)
{
    return races->happens_before.out_of_memory;
}
