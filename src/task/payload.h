/* From a kernel's arguments to what its threads find in their registers, and to their bindings. */
#pragma once

#include "task/kernel.h"
#include "task/snapshot.h"

/* The arguments have passed the integrity check. `extent` is the kernel's space, seen as groups. */
bool payload_build(struct snapshot *snapshot, const struct kernel *kernel,
                   const struct cm_space_params *extent, struct hal_kernel *out,
                   struct kernel_record *record);
