/* For `cmrt inspect --ptx`. */
#pragma once

#include "isa_loader/program.h"

/* What the CUDA engine would make of the kernel for a typical launch. The caller frees it; NULL on failure.
 */
char *ptx_compile(const struct isa_kernel *kernel, const struct gen_info *gen, struct error *error);
