/* A zebin's .ze_info section: YAML that describes the kernels and what they expect in their registers. */
#pragma once

#include "isa_loader/program.h"

enum { ZEINFO_MAX_BYTES = 32 << 20 };

/* Fills in the program's version and kernels, but not their binaries. `*by_name` is the kernels, sorted for
 * zeinfo_find_kernel(); it lives as long as the program. */
bool zeinfo_load(struct isa_program *program, const uint8_t *text, size_t size, struct isa_kernel ***by_name,
                 struct error *error);
struct isa_kernel *zeinfo_find_kernel(const struct isa_program *program, struct isa_kernel **by_name,
                                      const char *name);
