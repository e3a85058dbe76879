/* Where Intel's software lies on this machine, and what to tell a user who lacks it. libcmrt links none of
 * it. On a system without packages of it, scripts/install-intel unpacks Debian 12's into a private folder:
 * CM_INTEL_DIR, else $XDG_DATA_HOME/cmrt/intel. */
#pragma once

#include "util/error.h"

#include <limits.h>

/* The library of Intel's Media SDK that embeds its CM kernels. It is read as data, never loaded. */
#define INTEL_LIBMFX "libmfxhw64.so.1"

enum intel_part { INTEL_PART_COMPILER, INTEL_PART_LIBMFX };

/* Writes the path that `library` has in the private folder, whether or not it is there. Fails when the
 * environment names no such folder. */
bool intel_private_path(enum intel_part part, const char *library, char path[static PATH_MAX]);

/* Takes CM_MFX_LIBRARY, else the first copy in the dynamic loader's folders, else the private one. */
bool intel_find_libmfx(char path[static PATH_MAX], struct error *error);

/* How to get the part on this system, as a clause for a message. */
const char *intel_cure(enum intel_part part);
