/* The host's turns on a surface. */
#pragma once

#include "queue/operation.h"

/* Waits, unlocked, for what conflicts with the access, and begins it on the whole surface. It lasts until
 * host_access_end(). NULL after refusing. */
struct operation *host_access_begin(struct surface *surface, enum cm_access mode);
void host_access_end(struct operation *operation);
