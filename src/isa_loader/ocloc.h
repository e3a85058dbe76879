/* What passes between libcmrt and its ocloc helper. The helper's arguments are the library, the device and
 * the compiler's options, and its request is the source. */
#pragma once

#include <stdint.h>

#define OCLOC_HELPER "cmrt-ocloc"

enum ocloc_part {
    OCLOC_BINARY,
    OCLOC_LOG,
    OCLOC_LIBRARIES, /* the paths of the compiler's own files, each with its NUL */
    OCLOC_PARTS,
};

/* The parts follow, in order. */
struct ocloc_reply {
    uint64_t status; /* enum isa_build_status */
    uint64_t sizes[OCLOC_PARTS];
};
