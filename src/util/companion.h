/* Finds companions: the modules and helper programs that ship with libcmrt, and that it loads or starts.
 * They are found relative to the calling library's own file, so an installation can be moved. */
#pragma once

#include "util/error.h"

#include <limits.h>

/* Writes the path of the companion `name` (the virtual GPU, its compiler...), as seen from the library or
 * program that calls this. */
bool companion_find(const char *name, char path[static PATH_MAX], struct error *error);
/* The same, as seen from the library that holds `address`. */
bool companion_find_for(const void *address, const char *name, char path[static PATH_MAX],
                        struct error *error);
