/* A copy of what a client has said about a kernel (util/kernel_debug.h). It never changes, and is counted, so
 * that a report can outlive the buffer object that held the code. */
#pragma once

#include "util/kernel_debug.h"

#include <stdatomic.h>

struct kernel_names {
    atomic_uint references;
    const char *kernel;
    struct kernel_debug debug;
};

/* `debug` may be NULL. Returns NULL when memory is out. */
struct kernel_names *kernel_names_create(const char *kernel, const struct kernel_debug *debug);

/* These accept NULL, which knows no names. */
struct kernel_names *kernel_names_retain(struct kernel_names *names);
void kernel_names_release(struct kernel_names *names);
/* An entry of `debug.bindings`, or "". */
const char *kernel_names_binding(const struct kernel_names *names, unsigned index);
const struct source_line *kernel_names_line(const struct kernel_names *names, uint32_t instruction);
