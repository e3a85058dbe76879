/* Where the build has put test/kernels, unless CM_TEST_KERNELS says where they have been taken. */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static inline const char *test_kernel_path(const char *name, char path[static PATH_MAX])
{
    const char *folder = getenv("CM_TEST_KERNELS");
    snprintf(path, PATH_MAX, "%s/%s.isa", folder ? folder : TEST_KERNEL_DIR, name);
    return path;
}
