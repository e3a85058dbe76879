/* Work that the application holds back. A user event and a mapping end only when the application says so, and
 * whatever follows one in the graph is "held". The runtime must not wait for such an operation on its own
 * account, and a thread must not wait for one that its own mapping holds.
 *
 * An operation's `hold_count` is the number of its predecessors that are held, plus one if it is a user event
 * or a mapping itself. Everything here needs the device lock. */
#pragma once

#include "queue/operation.h"

/* Call when a user event or a mapping ends, while it still has its edges. */
void holds_release(struct operation *holder);

/* Both fail if the calling thread would wait for ever, because of a surface that it has mapped: for the
 * operation, or for the turn of a new access to the surface. */
bool holds_check_wait(struct operation *operation);
bool holds_check_access(struct surface *surface, bool write, struct wait_list waits);
