/* All that src/surface may ask of the scheduler.
 *
 * The scheduler is built on surfaces, and this is the one dependency in the other direction. It exists
 * because tasks are retired lazily, by whoever next needs their result, and hold their surfaces until
 * then. So code that needs a surface's slot, its count of users, or its memory in a settled state must
 * make the scheduler catch up. Nothing here exposes an operation or a queue. Every
 * function needs the device lock. */
#pragma once

#include <stdbool.h>

struct device;
struct surface;

/* Retires the tasks that the GPU has finished, without waiting for others. */
void scheduler_poll(struct device *device);

/* Call when a surface has become shared. Sleeps, with the lock dropped, until other drivers can see the work
 * that is queued on shared surfaces; see handover.h. */
void scheduler_hand_over(struct device *device);

/* Sleeps, with the lock dropped, until some operation ends. Returns false at once if no task or copy is
 * running, since the wait might then never end. It may return early, so call it in a loop. */
bool scheduler_await_progress(struct device *device);

/* Sleeps, with the lock dropped, until no thread is copying to or from the surface, which must be retained.
 */
void scheduler_await_transfers(struct surface *surface);

/* Call when a surface's handle is destroyed. Ends its mapping, and makes sure that the tasks that still hold
 * it are retired promptly, so that its memory is freed even if nobody waits for them. If it was mapped, this
 * may drop the lock. */
void scheduler_surface_destroyed(struct surface *surface);
