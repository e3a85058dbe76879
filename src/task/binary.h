/* Turns what an application gives as a program (a file, bytes or source) into the loader's description of
 * it (isa_loader/program.h). It needs no device and no lock, so a slow compilation blocks no other thread. */
#pragma once

#include "cm_rt.h"
#include "drm/device.h"
#include "isa_loader/program.h"

/* The result has code for that device. Fails with NULL. The caller frees `*build_log`, which may be set
 * either way. */
struct isa_program *binary_obtain(const struct cm_program_params *params, const struct gem_info *info,
                                  bool with_probes, char **build_log);

static inline enum cm_binary_kind binary_kind(const struct isa_program *program)
{
    return program->format == ISA_FORMAT_CISA ? CM_BINARY_CISA : CM_BINARY_ZEBIN;
}
