/* A runtime that runs workloads: libcmrt, or an OpenCL peer. It holds one workload at a time. */
#pragma once

#include "workload.h"

struct runner {
    const char *name;
    char description[160];
    bool is_gpu;

    /* Builds the kernel and uploads the arguments, in place of the workload before. */
    bool (*load)(struct runner *runner, const struct workload *workload, struct error *error);
    /* Enqueues and waits. `device_ms` is the kernel's time by the device's own clock. */
    bool (*run)(struct runner *runner, double *device_ms, struct error *error);
    /* Gives workload_output_size() bytes. */
    bool (*read)(struct runner *runner, uint8_t *outputs, struct error *error);
    void (*close)(struct runner *runner);
};

/* Both return NULL when they fail. */
struct runner *runner_open_cmrt(struct cm_device_params params, struct error *error);
/* `library` is a vendor's own, not the ICD loader: that needs no setting up, and cannot pick the wrong one.
 */
struct runner *runner_open_opencl(const char *name, const char *library, struct error *error);

/* For a runner of libcmrt: the binary that holds the loaded kernel. */
struct cm_program_info runner_program(struct runner *runner);

/* Loads, runs once and reads. The caller frees the result; NULL when it fails. */
uint8_t *runner_compute(struct runner *runner, const struct workload *workload, struct error *error);
