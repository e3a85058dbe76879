/* Runs one of Intel's compilers in the helper program, or recalls its answer from the cache. */
#pragma once

#include "isa_loader/helper.h"

struct isa_compilation {
    const char *tool, *name; /* HELPER_OCLOC or HELPER_FINALIZER, and what messages call it */
    const char *library, *device, *options;
    const char *const *more; /* further arguments, which must follow from the input */
    size_t more_count;
    struct bytes input;
    bool cacheable;
    unsigned timeout_ms;
};

struct isa_verdict {
    enum isa_build_status status;
    struct bytes parts[HELPER_PARTS];
    struct bytes reply; /* holds the parts; the caller frees it, also after a failure */
};

/* False when there is no answer: then only the status is set. */
bool isa_compile(const struct isa_compilation *compilation, struct isa_verdict *verdict, struct error *error);
