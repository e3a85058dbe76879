/* Adds the dispatches of other drivers to the trace of CM_TRACE. libcmrt's runtime traces its own tasks. */
#pragma once

#include "util/error.h"

#include <stdint.h>

struct timeline_event {
    const char *kernel;
    uint64_t start_ns, end_ns;
    uint64_t groups, threads;
    bool has_failed;
};

struct timeline;

/* `*timeline` stays NULL without CM_TRACE. */
bool timeline_open(struct timeline **timeline, struct error *error);
/* Accepts NULL. */
void timeline_close(struct timeline *timeline);
void timeline_add(struct timeline *timeline, const struct timeline_event *event);
