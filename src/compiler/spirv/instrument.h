/* Builds OpenCL C for checking. Between the two halves of Intel's compiler the program is SPIR-V, which still
 * has the source's variables and types if the first half ran without optimisation. This pass adds the probes
 * of util/probe.h there, so the second half may optimise and yet hides no mistake. */
#pragma once

#include "util/io.h"

/* What the first half needs, after the user's options. */
#define SPIRV_FRONT_END_OPTIONS "-cl-opt-disable -g"

/* The caller frees the result. False if memory is out, or the module is damaged or calls functions through
 * pointers. */
bool spirv_instrument(struct bytes module, struct bytes *result);
