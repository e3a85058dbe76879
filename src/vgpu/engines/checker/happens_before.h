/* The happens-before relation between the groups of dispatches that may overlap: which earlier groups are
 * sure to have ended before the running one, however the hardware schedules them.
 *
 * It is a directed acyclic graph. A group has an edge to each neighbour that the scoreboard makes it wait
 * for, and to each group whose signal it has seen (see races.h). Groups are numbered from 1 as they start.
 * A group that goes on after others have run gets a new number, with an edge to its last, so edges always
 * lead to lower numbers. */
#pragma once

#include "vgpu/engine.h"
#include "vgpu/engines/checker/sparse_array.h"

struct happens_before_node {
    uint32_t r0[8];
    uint32_t dispatch;      /* its number in the batch */
    uint32_t origin;        /* the number with which the group started */
    size_t first_edge;      /* its edges end where those of the next group begin */
    uint32_t seen_by;       /* the last group whose search reached this one */
    uint32_t has_edge_from; /* the last group that got an edge to this one */
};

struct happens_before {
    uint32_t current; /* the running group */
    struct happens_before_node *groups;
    /* Each group's direct predecessors, one group after another. */
    uint32_t *edges;
    size_t edge_count;
    /* The running group's breadth-first search, which goes only as far as each query needs. */
    uint32_t *queue;
    size_t queue_head, queue_count;
    size_t group_capacity, edge_capacity, queue_capacity;
    struct sparse_array by_position; /* a group's number, by its colour and r0.1 */
    bool out_of_memory;
};

/* Forgets all groups and frees their memory. */
void happens_before_reset(struct happens_before *graph);
/* `dependencies` has a bit for each of the dispatch's `dependency_steps` that the group waits for. */
void happens_before_start_group(struct happens_before *graph, const struct vgpu_dispatch *dispatch,
                                const uint32_t r0[8], uint32_t dependencies);
/* Goes on with the group whose last number this is. */
void happens_before_resume_group(struct happens_before *graph, uint32_t group);
/* Puts an earlier group before the running one. */
void happens_before_add_edge(struct happens_before *graph, uint32_t group);
/* Whether an earlier group happens before the running one. */
bool happens_before_current(struct happens_before *graph, uint32_t group);

/* Whether this is one of the running group's numbers. */
static inline bool happens_before_is_running(const struct happens_before *graph, uint32_t group)
{
    return graph->groups[group].origin == graph->groups[graph->current].origin;
}
