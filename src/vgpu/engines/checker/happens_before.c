#include "vgpu/engines/checker/happens_before.h"

#include "util/array.h"

enum { COLOR_MASK = 0xF };

void order_reset(struct order *order)
{
    free(order->groups);
    free(order->links);
    free(order->queue);
    sparse_clear(&order->by_place);
    *order = (struct order){.by_place.item_bytes = sizeof(uint32_t)};
}

/* The queue has room for every group. */
static void discover(struct order *order, uint32_t group)
{
    if (order->groups[group].seen_by != order->current) {
        order->groups[group].seen_by = order->current;
        order->queue[order->queue_count++] = group;
    }
}

void order_link(struct order *order, uint32_t group)
{
    if (order->groups[group].linked_by == order->current)
        return;
    discover(order, group);
    order->groups[group].linked_by = order->current;
    if (ARRAY_RESERVE(order->links, order->link_capacity, order->link_count + 1))
        order->links[order->link_count++] = group;
    else
        order->out_of_memory = true;
}

static uint32_t *group_at(struct order *order, uint32_t position, uint32_t color)
{
    uint32_t *group = sparse_at(&order->by_place, (uint64_t)(color & COLOR_MASK) << 32 | position);
    order->out_of_memory |= !group;
    return group;
}

void order_start_group(struct order *order, const struct vgpu_dispatch *dispatch, const uint32_t r0[8],
                       uint32_t dependencies)
{
    size_t count = (size_t)order->current + 2;
    if (count > UINT32_MAX || !ARRAY_RESERVE(order->groups, order->group_capacity, count) ||
        !ARRAY_RESERVE(order->queue, order->queue_capacity, count)) {
        order->out_of_memory = true;
        return;
    }
    struct order_group *group = &order->groups[++order->current];
    *group = (struct order_group){.first_link = order->link_count};
    memcpy(group->r0, r0, sizeof(group->r0));
    order->queue_head = order->queue_count = 0;

    for (unsigned i = 0; i < ARRAY_SIZE(dispatch->dependency_steps); i++) {
        uint32_t step = dependencies >> i & 1 ? dispatch->dependency_steps[i] : 0;
        const uint32_t *neighbour = step ? group_at(order, r0[1] + step, r0[2]) : NULL;
        if (neighbour && *neighbour)
            order_link(order, *neighbour);
    }
    uint32_t *place = group_at(order, r0[1], r0[2]);
    if (place)
        *place = order->current;
}

bool order_precedes(struct order *order, uint32_t group)
{
    while (order->groups[group].seen_by != order->current) {
        if (order->queue_head == order->queue_count)
            return false;
        const struct order_group *next = &order->groups[order->queue[order->queue_head++]];
        for (size_t link = next[0].first_link; link < next[1].first_link; link++)
            discover(order, order->links[link]);
    }
    /* A short cut for later groups, which tend to ask about the same ones. */
    order_link(order, group);
    return true;
}
