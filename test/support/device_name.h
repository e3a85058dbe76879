/* For tests that run under `cmrt node` too, where the runtime reaches the GPU as it would a real one. */
#pragma once

#include <stdlib.h>
#include <string.h>

#define NODE_PATH "/dev/dri/renderD128"

/* The node in place of "virtual:PLATFORM", if there is one of that platform. */
static inline const char *device_name(const char *name)
{
    const char *shown = getenv("CM_NODE_PLATFORM"), *wanted = strchr(name, ':');
    return shown && wanted && !strcmp(wanted + 1, shown) ? NODE_PATH : name;
}
