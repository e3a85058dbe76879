/* How a function of the library is called, for the message about a call that matches none. */
#pragma once

#include "compiler/cm/memory.h"

/* A form such as "read(SurfaceIndex buffer, int offset, block)" for each overload. `headers` is their text,
 * with macros expanded. */
struct words call_forms(const char *name, bool is_member, const char *headers);
