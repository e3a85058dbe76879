/* The protocol of the two helper programs that compile. cmrt-igc loads one of Intel's compilers and runs it
 * once. Those bring an LLVM of their own and crash on some inputs, so they stay out of the caller's process.
 * cmrt-cm is the compiler for CM (compiler/cm), and starts cmrt-igc in turn.
 *
 *     PROGRAM TOOL LIBRARY DEVICE OPTIONS [WORD...]
 *
 *     PROGRAM   TOOL       request (util/process.h)   WORDs
 *     cmrt-igc  ocloc      OpenCL C                   the folder to compile it in, if any
 *     cmrt-igc  finalizer  a CISA file                the kernels to compile
 *     cmrt-igc  back-end   lowered CM, as bitcode     with HELPER_WANTS_LISTINGS, a folder for those
 *     cmrt-cm   cm         CM                         its path, if any
 *     cmrt-cm   cm-flags   nothing                    none; the binary is clang's flags, each with its NUL
 *
 * For cmrt-cm, LIBRARY is the clang to run, and DEVICE a list of platforms. */
#pragma once

#include "isa_loader/build.h"

#define HELPER_IGC_PROGRAM "cmrt-igc"
#define HELPER_CM_PROGRAM "cmrt-cm"

#define HELPER_OCLOC "ocloc"
#define HELPER_FINALIZER "finalizer"
#define HELPER_BACK_END "back-end"
#define HELPER_CM "cm"
#define HELPER_CM_FLAGS "cm-flags"
#define HELPER_WANTS_LISTINGS "-g" /* the back end's one option */

enum { HELPER_ARG_TOOL = 1, HELPER_ARG_LIBRARY, HELPER_ARG_DEVICE, HELPER_ARG_OPTIONS, HELPER_ARG_WORDS };

enum helper_part {
    HELPER_BINARY,
    /* The compiler's messages. With ISA_BUILD_NO_COMPILER, why this library cannot serve the device, or
     * nothing if there is no such library. */
    HELPER_LOG,
    HELPER_FILES,    /* the paths of LIBRARY and then of all that it loaded, each with its NUL */
    HELPER_VERSION,  /* empty if the library does not tell */
    HELPER_LISTINGS, /* of each kernel's code, each with its NUL */
    HELPER_PARTS,
};

struct helper_answer {
    enum isa_build_status status;
    /* With ISA_BUILD_NO_COMPILER: what is missing is not LIBRARY, and the log says how to get it. */
    bool is_final;
    struct bytes parts[HELPER_PARTS];
};

/* The first fails when memory runs out. The second fails for a malformed reply, and its parts point into
 * that. */
bool helper_pack(const struct helper_answer *answer, struct bytes *reply);
bool helper_unpack(struct bytes reply, struct helper_answer *answer);

/* The finalizer's binary has, for each kernel, this and then the code. */
struct helper_kernel {
    uint32_t code_bytes, scratch_bytes;
};

/* The rest is for the helpers' own files. */

/* Makes the loader look beside `library` first, if that is a path. It may start the program again to do so.
 * Returns false after printing why it failed. */
bool helper_search_beside(const char *library, char **argv);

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
enum isa_build_status helper_back_end(struct helper_job *job);
enum isa_build_status helper_finalizer(struct helper_job *job);
