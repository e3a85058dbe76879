/* Which earlier groups of a dispatch are sure to have ended before the running one: a graph of the
 * scoreboard's dependencies and of the signals that the groups were seen to pass. Groups are numbered from 1
 * as they start. */
#pragma once

#include "vgpu/engine.h"
#include "vgpu/engines/checker/sparse_array.h"

struct happens_before_node {
    uint32_t r0[8];
    size_t first_edge;
    uint32_t seen_by,
        has_edge_from; /* the last group whose search reached this one, and that has a link to it */
};

struct happens_before {
    uint32_t current;
    struct happens_before_node *groups;
    /* Each group's direct predecessors, one group after another. */
    uint32_t *edges;
    size_t edge_count;
    /* The running group's search backward, which goes only as far as a question needs. */
    uint32_t *queue;
    size_t queue_head, queue_count;
    size_t group_capacity, edge_capacity, queue_capacity;
    struct sparse_array by_position;
    bool out_of_memory;
};

/* Forgets all groups and frees their memory. */
void happens_before_reset(struct happens_before *graph);
/* `dependencies` has a bit for each of the dispatch's `dependency_steps` that the group waits for. */
void happens_before_start_group(struct happens_before *graph, const struct vgpu_dispatch *dispatch,
                                const uint32_t r0[8], uint32_t dependencies);
/* Puts an earlier group before the running one. */
void happens_before_add_edge(struct happens_before *graph, uint32_t group);
bool happens_before_current(struct happens_before *graph, uint32_t group);
