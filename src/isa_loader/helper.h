/* The helper program that loads Intel's compilers, which bring an LLVM of their own and crash on some inputs.
 * Its arguments are the tool, its library, the device, the options and what else the tool needs; its request
 * is the input. */
#pragma once

#include "isa_loader/build.h"

#define HELPER_PROGRAM "cmrt-igc"
#define HELPER_OCLOC "ocloc"
#define HELPER_FINALIZER "finalizer"

enum helper_part {
    HELPER_BINARY,
    HELPER_LOG,
    HELPER_LIBRARIES, /* the paths of the compiler's own files, each with its NUL */
    HELPER_PARTS,
};

/* The parts follow, in order. */
struct helper_reply {
    uint64_t status; /* enum isa_build_status */
    uint64_t sizes[HELPER_PARTS];
};

/* The finalizer takes the names of kernels. Its binary has, for each of them, this and then the code. */
struct helper_kernel {
    uint32_t code_bytes, scratch_bytes;
};

/* Within the helper. */
struct helper_job {
    void *entry;
    const char *device;
    char *options;
    char **more; /* ends with NULL */
    struct bytes input;
    struct bytes parts[HELPER_PARTS];
};
enum isa_build_status helper_ocloc(struct helper_job *job);
enum isa_build_status helper_finalizer(struct helper_job *job);
