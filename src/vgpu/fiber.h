/* Fibers: contexts with a stack of their own, which share one host thread and switch only when they yield. A
 * GPU keeps hundreds of threads resident, and a kernel may rely on that by having them wait for each other.
 * The host has far fewer workers, so each waiting thread or group becomes a fiber.
 *
 * The fibers of a host thread form a ring, and take turns in its order. The thread's original context is a
 * member too. Each fiber has its own floating-point modes, which start as those of its creator. Nothing here
 * is thread-safe. */
#pragma once

#include <stdbool.h>

struct fiber;

/* A zeroed ring holds only the caller, and costs nothing. */
struct fiber_ring {
    struct fiber *running; /* NULL until a fiber is started */
    struct fiber *unused;  /* those that have ended, kept for their stacks */
    unsigned count;        /* of fibers that have been started and have not ended */
    bool is_out_of_memory; /* fiber_start() has failed */
};

/* Adds a fiber that calls `body`, and has the next turn. Returns false when memory is out. */
bool fiber_start(struct fiber_ring *ring, void (*body)(void *argument), void *argument);
/* Lets each of the other fibers run once. */
void fiber_yield(struct fiber_ring *ring);
/* Yields until all fibers have ended, and frees their stacks. Only the original context may call this. */
void fiber_ring_finish(struct fiber_ring *ring);
