/* libcmrt-names.so, which tells the node's virtual GPU about the kernels of Intel's drivers.
 *
 * Those drivers pass the GPU only code and addresses. But a program hands them its kernels, or can ask for
 * them, as binaries that also hold names and line tables. So this library reads each binary at the driver's
 * public interface, and announces its kernels. The GPU knows a kernel again by its code.
 *
 *   opencl_layer.c   a layer of the OpenCL loader, which sees every program that is built
 *   checking.c       what that layer adds under the checker
 *   announce.c       reads a binary, and calls the node; the node's own hooks use it for CM and Level Zero
 *   patch_tokens.c   reads the container that only these drivers use
 *   kernels_debug.c  reads that container's line tables */
#pragma once

#include "util/source_line.h"

#define NAMES_MODULE "libcmrt-names.so"
#define NAMES_ANNOUNCE_SYMBOL "cmrt_names_announce"

/* All but the binary is optional. */
struct names_program {
    const void *binary; /* a zebin, a CISA file, or patch tokens in an ELF file or by themselves */
    size_t size;
    /* Its line tables, if the binary does not hold them (kernels_debug.h). */
    const void *debug_data;
    size_t debug_size;
    struct source_text source; /* `file` is what the line tables call it */
    /* Where the driver has put a kernel's code, or 0. It tells kernels with the same code apart. */
    uint64_t (*find_address)(const void *context, const char *kernel);
    const void *context;
};

/* Names only adorn reports, so what cannot be read is passed over in silence. */
void cmrt_names_announce(const struct names_program *program);
