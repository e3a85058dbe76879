/* A program object: the loader's description of a binary, and its code and data in GPU memory. The data
 * segments (an OpenCL program's constants and globals) are uploaded when it is created, and a kernel's
 * code when that kernel is first created. */
#pragma once

#include "hal/hal.h"
#include "isa_loader/program.h"
#include "object/object.h"

/* Made when the first kernel of that name is created, and shared by all of them. */
struct program_entry {
    struct hal_code *code;
    struct gem_bo *private_memory;
};

struct program {
    struct object object;
    struct isa_program *isa;
    char *build_log;
    struct program_entry *entries; /* one for each of isa->kernels */
    struct gem_bo **segments;      /* one for each of isa->segments */

    struct surface *print_buffer; /* once a kernel that prints has been created */
    bool awaits_flush;            /* it is in its device's list, which retains it */
    struct program *next_printing;
};

extern const struct object_class program_class;

/* Readies one of the program's kernels to be run. Fails with NULL. */
const struct program_entry *program_prepare(struct program *program, const struct isa_kernel *kernel);
