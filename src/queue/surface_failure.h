/* A surface whose last writer failed holds no result, and keeps that failure until it is written again.
 * docs/queues.md gives the rules. Everything here needs the device lock. */
#pragma once

#include "queue/operation.h"

/* Whether a new operation that writes the surface can be taken to write all of it. */
bool surface_failure_is_covered(const struct operation *operation, const struct surface *surface);

/* Sets or clears the failure of each surface that an operation wrote. Call it at the operation's end. */
void surface_failure_update(const struct operation *operation);

/* For a reader on the host whose turn has come: fails with the surface's failure, if it has one. */
bool surface_failure_check(struct surface *surface);

/* Call when the application is told that some work has failed. */
void surface_failure_note_report(struct device *device);
