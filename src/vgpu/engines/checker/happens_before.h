/* Which earlier groups of a dispatch are sure to have ended before the running one: a graph of the
 * scoreboard's dependencies and of the signals that the groups were seen to pass. Groups are numbered from 1
 * as they start. */
#pragma once

#include "vgpu/engine.h"
#include "vgpu/engines/checker/sparse_array.h"

struct order_group {
    uint32_t r0[8];
    size_t first_link;
    uint32_t seen_by, linked_by; /* the last group whose search reached this one, and that has a link to it */
};

struct order {
    uint32_t current;
    struct order_group *groups;
    /* Each group's direct predecessors, one group after another. */
    uint32_t *links;
    size_t link_count;
    /* The running group's search backward, which goes only as far as a question needs. */
    uint32_t *queue;
    size_t queue_head, queue_count;
    size_t group_capacity, link_capacity, queue_capacity;
    struct sparse by_place;
    bool out_of_memory;
};

/* Forgets all groups and frees their memory. */
void order_reset(struct order *order);
/* `dependencies` has a bit for each of the dispatch's `dependency_steps` that the group waits for. */
void order_start_group(struct order *order, const struct vgpu_dispatch *dispatch, const uint32_t r0[8],
                       uint32_t dependencies);
/* Puts an earlier group before the running one. */
void order_link(struct order *order, uint32_t group);
bool order_precedes(struct order *order, uint32_t group);
