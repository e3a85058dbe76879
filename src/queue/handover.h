/* Orders our work on shared surfaces before the later work of other drivers.
 *
 * The application may pass a shared surface on as soon as an enqueue returns, and the other driver then waits
 * only for what i915 has been given (i915_drm.h, on implicit synchronisation at EXEC_OBJECT_ASYNC). i915
 * knows nothing of a task that waits in our graph, nor of a copy, which the CPU makes. So such an operation
 * is "handed over" before the call returns: a task is submitted, and a copy ends. If it is held (holds.h),
 * that is left to the call that releases it, by scheduler_hand_over().
 *
 * The scheduler's `pending` lists the queued operations that are neither handed over nor held, whatever their
 * surfaces, since a surface can become shared later. Everything here needs the device lock. */
#pragma once

#include "queue/operation.h"

void handover_list(struct operation *operation);

/* Accepts an operation that is not listed. */
static inline void handover_unlist(struct operation *operation)
{
    if (!operation->pending_link)
        return;
    *operation->pending_link = operation->next_pending;
    if (operation->next_pending)
        operation->next_pending->pending_link = operation->pending_link;
    operation->pending_link = NULL;
}

/* Whether it uses a surface that other drivers know as a dma-buf. */
bool handover_is_needed(const struct operation *operation);

/* Sleeps, with the lock dropped, until a retained operation is no longer pending. */
void handover_await(struct operation *operation);
