/* Both walks here follow the graph's edges from a holder. Chains can be very long, so they keep a stack in
 * place of recursion. It is linked through `next`, which a blocked operation does not use. */
#include "queue/holds.h"

#include "device/device.h"
#include "queue/handover.h"
#include "queue/scheduler.h"

static void push(struct operation **stack, struct operation *operation)
{
    operation->next = *stack;
    *stack = operation;
}

static struct operation *pop(struct operation **stack)
{
    struct operation *top = *stack;
    if (top)
        *stack = top->next;
    return top;
}

/* No operation becomes held again, so each edge is followed at most once in its life. */
void holds_release(struct operation *holder)
{
    struct operation *stack = NULL;
    holder->hold_count = 0;
    for (struct operation *released = holder; released; released = pop(&stack)) {
        if (released->queue)
            handover_list(released);
        for (const struct edge *edge = released->successors; edge; edge = edge->next)
            if (!--edge->successor->hold_count)
                push(&stack, edge->successor);
    }
}

static bool is_held_by(const struct operation *operation, struct operation *mapping)
{
    uint64_t search = ++mapping->object.device->scheduler->search_count;
    struct operation *stack = NULL;
    for (struct operation *reached = mapping; reached; reached = pop(&stack)) {
        if (reached == operation)
            return true;
        for (const struct edge *edge = reached->successors; edge; edge = edge->next) {
            if (edge->successor->last_search == search)
                continue;
            edge->successor->last_search = search;
            push(&stack, edge->successor);
        }
    }
    return false;
}

bool holds_check_wait(struct operation *operation)
{
    if (!operation->hold_count)
        return true;
    for (struct operation *mapping = operation->object.device->scheduler->mappings; mapping;
         mapping = mapping->next) {
        if (!pthread_equal(mapping->mapping_thread, pthread_self()) || !is_held_by(operation, mapping))
            continue;
        return fail_with(
            CM_SURFACE_IN_USE, "%s; unmap it first",
            operation == mapping
                ? "this thread has the surface mapped"
                : "the call would wait for work that needs a surface that this thread has mapped");
    }
    return true;
}

/* These are the predecessors that operation_link() would find. A bad handle is left for it to report. */
bool holds_check_access(struct surface *surface, bool write, struct wait_list waits)
{
    struct device *device = surface->object.device;
    const struct surface_users *users = &surface->users;
    if (!device->scheduler->mappings)
        return true;
    if (users->writer && !holds_check_wait(users->writer->operation))
        return false;
    for (const struct surface_use *use = users->readers; write && use; use = use->next_reader)
        if (!holds_check_wait(use->operation))
            return false;
    for (uint32_t i = 0; waits.events && i < waits.count; i++) {
        struct operation *event = object_find(device, waits.events[i], &event_class);
        if (event && !holds_check_wait(event))
            return false;
    }
    return true;
}
