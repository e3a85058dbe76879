/* Host access to a whole surface, ordered against tasks and copies like any other operation. Mappings are
 * built on it, and so is reading the print buffers. */
#pragma once

#include "queue/operation.h"

/* Waits, with the device lock dropped, for the earlier operations that conflict with the access. The
 * surface's bytes are then at the result's `access.memory`, and later operations that conflict wait until
 * host_access_end(). Fails with NULL. */
struct operation *host_access_begin(struct surface *surface, enum cm_access mode);
void host_access_end(struct operation *operation);
