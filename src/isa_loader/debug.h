/* Describes a kernel for a virtual GPU's reports. */
#pragma once

#include "isa_loader/program.h"
#include "util/kernel_debug.h"

/* `debug` points into the rest of this, and into the program. */
struct isa_debug {
    struct kernel_debug debug;
    const char *bindings[KERNEL_DEBUG_TABLE_BINDINGS + ISA_REGISTER_FILE_BYTES / 4];
    char numbers[ISA_MAX_ARGS][ISA_ARG_NUMBER_BYTES];
};

/* `code` is one of the kernel's binaries. */
void isa_describe_kernel(const struct isa_program *program, const struct isa_kernel *kernel,
                         const struct isa_blob *code, struct isa_debug *out);

/* Copies the text that the program was built from, so that reports can quote it. */
bool isa_program_keep_source(struct isa_program *program, struct source_text source, struct error *error);
