/* What the OpenCL layer adds under the checker. Beside each program that is built from source it builds a
 * twin with probes (util/probe.h), and makes the kernels from that. The application still holds its own
 * program, so a binary that it saves has no probes. It also fills new buffers, whose contents OpenCL leaves
 * undefined, with the pattern that the checker takes for unwritten. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>

/* Puts the hooks for kernels and buffers into `layer`. */
void checking_start(const struct _cl_icd_dispatch *next, struct _cl_icd_dispatch *layer);

/* For a program that has just been built from `source`. Returns its twin, which lasts as long as the program,
 * or NULL after a warning. */
cl_program checking_build_twin(cl_program program, const char *source, const char *options);

/* opencl_layer.c */
bool layer_is_node(cl_device_id device);
