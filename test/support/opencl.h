/* Builds OpenCL C for a test, which fails if the build does. */
#pragma once

#include "isa_loader/build.h"
#include "support/test.h"

#include <stdlib.h>

/* The caller frees the zebin. */
static inline struct bytes opencl_build(const char *text, const char *platform, const char *options)
{
    const struct isa_source source = {.text = text, .size = strlen(text), .options = options};
    struct isa_build build;
    struct error error;
    if (isa_build(&source, gen_find(platform), &build, &error) != ISA_BUILD_DONE)
        fail_msg("%s", error.text);
    free(build.log);
    return build.binary;
}
