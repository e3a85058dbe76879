/* Builds OpenCL C for a test, which fails if the build does, and is skipped if there is no compiler. */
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
    enum isa_build_status status = isa_build(&source, gen_find(platform), &build, &error);
    if (status == ISA_BUILD_NO_COMPILER) {
        print_message("# %s\n", error.text);
        skip();
    }
    if (status != ISA_BUILD_DONE)
        fail_msg("%s", error.text);
    free(build.log);
    return build.binary;
}
