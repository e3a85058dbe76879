/* The part of .ze_info that lists a kernel's arguments and lays out its payload. */
#pragma once

#include "isa_loader/program.h"
#include "isa_loader/yaml_reader.h"

/* `node` is the kernel's entry in `kernels`, and `misc`, which may be NULL, that in `kernels_misc_info`. The
 * kernel's SIMD size must be set. */
bool zeinfo_read_args(struct document *document, const yaml_node_t *node, const yaml_node_t *misc,
                      struct isa_program *program, struct isa_kernel *kernel);

enum { ZEINFO_MAX_SAMPLER = 15 };
