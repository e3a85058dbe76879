/* For the few cases that need something of Linux that qemu-user does not emulate. */
#pragma once

#include "support/test.h"

#include <stdlib.h>

/* scripts/check-aarch64 sets the variable. */
static inline void skip_under_qemu(const char *reason)
{
    if (getenv("CM_TEST_QEMU")) {
        print_message("# qemu-user %s\n", reason);
        skip();
    }
}
