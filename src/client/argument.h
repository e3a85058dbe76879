/* A kernel's arguments as users write them, for `cmrt run` and for a filter's tables. */
#pragma once

#include "client/client.h"
#include "client/value.h"

struct argument {
    const char *text;
    enum { ARGUMENT_VALUE, ARGUMENT_SURFACE, ARGUMENT_LOCAL, ARGUMENT_SAMPLER } kind;
    const struct value_type *type; /* NULL for raw bytes */
    struct value value;
    struct cm_surface_params layout; /* of local memory too: its size */
    struct cm_view_params view;
    struct cm_sampler_params sampler;
    bool is_scaler;    /* the sampler is the video scaler's */
    bool is_unwritten; /* the buffer is filled with what the checker takes for that */
    char *in, *out;
    char *references[2][CM_MAX_VME_REFERENCES]; /* the files of a VME surface's forward and backward ones */
    cm_surface *surface, *pictures[2][CM_MAX_VME_REFERENCES];
    cm_sampler *created_sampler; /* a kernel does not copy the scaler's */
};

/* Release it after a failure too. */
bool argument_parse(const char *text, struct argument *argument, struct error *error);
void argument_release(struct argument *argument);

/* Creates and fills what the argument stands for, and gives it to the kernel. Further kernels get the same
 * surface. */
bool argument_bind(struct argument *argument, cm_device *device, cm_kernel *kernel, uint32_t index,
                   struct error *error);

/* Writes its `out` file, if it has one. */
bool argument_save(const struct argument *argument, struct error *error);
