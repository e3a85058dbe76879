/* The protocol of cmrt-igc, the helper program that loads one of Intel's compilers and runs it once. They
 * bring an LLVM of their own and crash on some inputs, so they stay out of the caller's process.
 *
 *     cmrt-igc TOOL LIBRARY DEVICE OPTIONS [WORD...]
 *
 * The request (util/process.h) is the input. For ocloc that is OpenCL C, and a WORD is the folder to compile
 * it in. For the finalizer it is a CISA file, and the WORDs name the kernels to compile. */
#pragma once

#include "isa_loader/build.h"

#define HELPER_PROGRAM "cmrt-igc"
#define HELPER_OCLOC "ocloc"
#define HELPER_FINALIZER "finalizer"

enum helper_part {
    HELPER_BINARY,
    /* The compiler's messages. With ISA_BUILD_NO_COMPILER, why this library cannot serve the device, or
     * nothing if there is no such library. */
    HELPER_LOG,
    HELPER_FILES,   /* the paths of LIBRARY and then of all that it loaded, each with its NUL */
    HELPER_VERSION, /* empty if the library does not tell */
    HELPER_PARTS,
};

/* The parts follow, in order. */
struct helper_reply {
    uint64_t status; /* enum isa_build_status */
    uint64_t sizes[HELPER_PARTS];
};

/* The finalizer's binary has, for each kernel, this and then the code. */
struct helper_kernel {
    uint32_t code_bytes, scratch_bytes;
};

/* The rest is for the helper's own files. */
struct helper_job {
    void *entry;
    const char *library, *device;
    char *options;
    char **words; /* ends with NULL */
    struct bytes input;
    struct bytes parts[HELPER_PARTS];
};

/* Puts the reason into the log, and returns ISA_BUILD_NO_COMPILER. */
enum isa_build_status helper_decline(struct helper_job *job, const char *format, ...) PRINTF_LIKE(2);

enum isa_build_status helper_ocloc(struct helper_job *job);
enum isa_build_status helper_finalizer(struct helper_job *job);
