/* OpenCL C to zebin, through Intel's ocloc in a helper process. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"
#include "util/io.h"

#define ISA_MAX_SOURCE_BYTES (64u << 20)

struct isa_source {
    const char
        *path; /* names it in messages, and its folder is searched for headers; NULL if it is not a file */
    const char *text;
    size_t size;
    const char *options; /* may be NULL */
};

enum isa_build_status { ISA_BUILD_DONE, ISA_BUILD_FAILED, ISA_BUILD_NO_COMPILER, ISA_BUILD_NO_MEMORY };

/* The caller frees both, whatever the status. */
struct isa_build {
    struct bytes binary;
    char *log; /* NULL if the compiler did not get as far as a verdict */
};

/* Builds are cached, with the files that they include. */
enum isa_build_status isa_build(const struct isa_source *source, const struct gen_info *gen,
                                struct isa_build *build, struct error *error);
