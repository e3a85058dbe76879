/* Intel's older container for OpenCL kernels, which describes each with a list of patch tokens. libcmrt does
 * not run these, but Intel's drivers do. This reads as much as a report needs. */
#pragma once

#include "isa_loader/program.h"

/* `bytes` is the container, or the ELF file in which the OpenCL driver keeps it with its debug data. Returns
 * NULL for anything else. The kernels have code, names, binding table indexes and the fields of their work
 * items' ids, and cannot be run. */
struct isa_program *patch_tokens_load(const void *bytes, size_t size);
