/* Runs piglit's OpenCL program tests through the public API. */
#pragma once

#include "piglit/binaries.h"

enum verdict {
    VERDICT_PASS,
    VERDICT_LOOSE, /* passes by piglit's rule, but does not give what the test states */
    VERDICT_FAIL,
    VERDICT_SKIP, /* not for this device, or refused by the compiler */
};

typedef void piglit_report(const char *path, const char *name, enum verdict verdict, const char *reason);

/* `path` counts from the current directory, which is the root of piglit's files. A file without cases is one
 * case: that it builds, or does not. */
void piglit_run(cm_device *device, const struct binaries *binaries, const char *path, piglit_report *report);
