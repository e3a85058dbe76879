/* A dynamic data race detector. It keeps shadow memory, which records for each byte the accesses that last
 * wrote and read it. Two accesses to a byte race if one of them writes and neither happens before the other.
 *
 * Within a group, accesses are ordered by being in one thread, by a barrier, or by a signal. Between groups,
 * happens_before.h decides. A signal is a release and acquire pair: one thread sends a fence and then an
 * atomic, and another reads that place or applies an atomic to it.
 *
 * If a kernel's lanes are independent, being in one thread orders only the accesses of one lane, or those
 * with a fence between them. */
#pragma once

#include "util/probe.h"
#include "vgpu/engines/checker/happens_before.h"
#include "vgpu/engines/checker/shadow_memory.h"

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

/* One message, or its repeats in a loop. The caller sets the members up to `is_uniform`. */
struct access {
    uint32_t instruction; /* its offset */
    uint8_t thread;
    uint8_t kind : 2;
    bool is_local : 1;
    bool is_in_swap_loop : 1; /* a compare-and-swap, or a read that may be the first guess for one */
    bool is_uniform : 1;      /* the compiler has made one access out of the same access of several lanes */

    bool signals : 1; /* an atomic after a fence: whoever sees its result comes after the thread */
    uint8_t unused : 2;
    uint16_t fences_sent; /* by the thread */
    uint32_t group;
    uint32_t barriers_passed; /* by its group, of those that order its kind */
};

/* A barrier makes writes visible only in the memory that its flags name. A read has ended by then anyway. */
enum ordered_kind { ORDERED_READS, ORDERED_GLOBAL_WRITES, ORDERED_LOCAL_WRITES, ORDERED_KINDS };

/* What orders the threads of one group. */
struct group_order {
    bool has_independent_lanes;
    unsigned unordered_memory; /* a mask of enum probe_memory, which the coming barrier leaves out */
    uint32_t barriers_passed[ORDERED_KINDS];
    uint16_t fences_sent[VGPU_MAX_GROUP_THREADS];
    /* Masks of threads: those that have sent a fence, and for each thread those whose signal it has seen
     * since the last barrier. */
    unsigned __int128 fenced, signalled_by[VGPU_MAX_GROUP_THREADS];
};

enum { RACES_RECENT_ACCESSES = 4096 };

struct races {
    struct happens_before happens_before;
    struct shadow_memory shadow;
    struct access *accesses;
    size_t access_count, access_capacity;   /* index 0 stands for no access */
    uint32_t current;                       /* the access that races_begin_access() started */
    uint32_t recent[RACES_RECENT_ACCESSES]; /* by a hash of thread and instruction */
    struct group_order order;               /* of the running group */
};

/* An earlier access that a new one races with. `access` is NULL if there is none, and otherwise valid until
 * the next races_begin_access(). */
struct conflict {
    const struct access *access;
    unsigned lane;
};

/* Forgets everything and frees its memory. It also makes a zeroed structure ready for use. */
void races_reset(struct races *races);
/* Groups reuse local memory, so what others did to this one's is forgotten. */
void races_start_group(struct races *races, const struct vgpu_dispatch *dispatch, const uint32_t r0[8],
                       uint32_t dependencies, const uint8_t *local_memory);
void races_pass_barrier(struct races *races);
void races_fence(struct races *races, unsigned thread);

/* Starts the access that the next calls of races_access() belong to. */
void races_begin_access(struct races *races, struct access access);
/* Records one lane's access to some bytes. Writing the value that another write left is no race. */
struct conflict races_access(struct races *races, const uint8_t *memory, unsigned bytes, unsigned lane,
                             bool changes_value);
/* Whether the current access's thread was the last to read a byte, since it was written and since the last
 * barrier. */
bool races_thread_has_read(struct races *races, const uint8_t *byte);

/* Once this holds, only races_reset() may be called. */
static inline bool races_out_of_memory(const struct races *races)
{
    return races->happens_before.out_of_memory;
}
