/* What the command and the plugins both do with the public API. */
#pragma once

#include "cm_rt.h"
#include "util/error.h"

/* Turns a status into the `bool` and message that the callers pass upward. */
static inline bool succeeded(cm_status status, struct error *error)
{
    return status == CM_SUCCESS || error_set(error, "%s", cm_last_error());
}

/* Waits for an event, if there is one, and destroys it. */
bool client_finish(cm_event **event, struct error *error);

bool client_is_source(const char *path);

struct program_request {
    const char *path, *build_options;
    struct cm_device_params device; /* struct_size need not be set */
    FILE *log;                      /* gets the compiler's messages; may be NULL */
};

/* Loads or builds a program. An empty `*device` is created first: with no Intel GPU and none named, it is the
 * virtual platform that the program was built for. It is the caller's to destroy, also after a failure. */
bool client_open_program(const struct program_request *request, cm_device **device, cm_program **program,
                         struct error *error);

/* Creates `*device` if it is empty. */
bool client_open_device(struct cm_device_params params, cm_device **device, struct error *error);

/* Opens the device for a moment. */
bool client_describe_device(struct cm_device_params params, struct cm_device_info *info, struct error *error);

struct embedded_binary {
    const char *platform; /* NULL for a CISA file, which serves every platform */
    const unsigned char *bytes;
    size_t size;
};

/* A program with its binaries, as scripts/embed-kernels writes it. */
struct embedded_program {
    const char *source; /* OpenCL C; NULL for a CISA file */
    const struct embedded_binary *binaries;
    size_t binary_count;
};

/* Builds the source only if there is no binary for the device. */
bool client_load_embedded(cm_device *device, const struct embedded_program *embedded, cm_program **program,
                          struct error *error);

/* Sorts the values. */
double client_median(double values[], size_t count);
