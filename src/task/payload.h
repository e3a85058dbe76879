/* Builds a kernel's payload: the bytes that each thread finds in its registers when it starts. They hold
 * the arguments, and the implicit inputs that the compiler asked for, such as the group size. Surfaces and
 * samplers are bound on the way (bindings.h). */
#pragma once

#include "task/kernel.h"
#include "task/snapshot.h"

/* The arguments have passed task_validate(). `extent` is the kernel's space, seen as groups. */
bool payload_build(struct snapshot *snapshot, const struct kernel *kernel,
                   const struct cm_space_params *extent, struct hal_kernel *out,
                   struct kernel_record *record);
