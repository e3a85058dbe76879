/* Answers queries by a breadth-first search from the running group through its predecessors. The search is
 * lazy, and each query resumes it, so a group visits each predecessor at most once. */
#include "vgpu/engines/checker/happens_before.h"

#include "util/array.h"

/* The colour's bits in r0.2, before Gen11; see cs/schedule.c. */
enum { COLOR_MASK = 0xF };

void happens_before_reset(struct happens_before *graph)
{
    free(graph->groups);
    free(graph->edges);
    free(graph->queue);
    sparse_array_clear(&graph->by_position);
    *graph = (struct happens_before){.by_position.item_bytes = sizeof(uint32_t)};
}

/* The queue has room for every group. */
static void discover(struct happens_before *graph, uint32_t group)
{
    if (graph->groups[group].seen_by != graph->current) {
        graph->groups[group].seen_by = graph->current;
        graph->queue[graph->queue_count++] = group;
    }
}

void happens_before_add_edge(struct happens_before *graph, uint32_t group)
{
    if (graph->groups[group].has_edge_from == graph->current)
        return;
    discover(graph, group);
    graph->groups[group].has_edge_from = graph->current;
    if (ARRAY_RESERVE(graph->edges, graph->edge_capacity, graph->edge_count + 1))
        graph->edges[graph->edge_count++] = group;
    else
        graph->out_of_memory = true;
}

static uint32_t *group_at(struct happens_before *graph, uint32_t position, uint32_t color)
{
    uint32_t *group = sparse_array_at(&graph->by_position, (uint64_t)(color & COLOR_MASK) << 32 | position);
    graph->out_of_memory |= !group;
    return group;
}

/* Adds a node without edges, and makes it the running one. Returns NULL when memory is out. */
static struct happens_before_node *add_node(struct happens_before *graph)
{
    size_t count = (size_t)graph->current + 2;
    if (count > UINT32_MAX || !ARRAY_RESERVE(graph->groups, graph->group_capacity, count) ||
        !ARRAY_RESERVE(graph->queue, graph->queue_capacity, count)) {
        graph->out_of_memory = true;
        return NULL;
    }
    struct happens_before_node *node = &graph->groups[++graph->current];
    *node = (struct happens_before_node){.origin = graph->current, .first_edge = graph->edge_count};
    graph->queue_head = graph->queue_count = 0;
    return node;
}

void happens_before_resume_group(struct happens_before *graph, uint32_t group)
{
    struct happens_before_node *node = group != graph->current ? add_node(graph) : NULL;
    if (!node)
        return;
    memcpy(node->r0, graph->groups[group].r0, sizeof node->r0);
    node->dispatch = graph->groups[group].dispatch;
    node->origin = graph->groups[group].origin;
    happens_before_add_edge(graph, group);
}

void happens_before_start_group(struct happens_before *graph, const struct vgpu_dispatch *dispatch,
                                const uint32_t r0[8], uint32_t dependencies)
{
    struct happens_before_node *group = add_node(graph);
    if (!group)
        return;
    memcpy(group->r0, r0, sizeof(group->r0));
    group->dispatch = dispatch->number;

    for (unsigned i = 0; i < ARRAY_SIZE(dispatch->dependency_steps); i++) {
        uint32_t step = dependencies >> i & 1 ? dispatch->dependency_steps[i] : 0;
        const uint32_t *neighbour =
            step ? group_at(graph, r0[VGPU_R0_POSITION] + step, r0[VGPU_R0_COLOR]) : NULL;
        if (neighbour && *neighbour)
            happens_before_add_edge(graph, *neighbour);
    }
    uint32_t *place = group_at(graph, r0[VGPU_R0_POSITION], r0[VGPU_R0_COLOR]);
    if (place)
        *place = graph->current;
}

bool happens_before_current(struct happens_before *graph, uint32_t group)
{
    while (graph->groups[group].seen_by != graph->current) {
        if (graph->queue_head == graph->queue_count)
            return false;
        const struct happens_before_node *next = &graph->groups[graph->queue[graph->queue_head++]];
        for (size_t edge = next[0].first_edge; edge < next[1].first_edge; edge++)
            discover(graph, graph->edges[edge]);
    }
    /* A short cut for later groups, which tend to ask about the same ones. */
    happens_before_add_edge(graph, group);
    return true;
}
