/* A space says which threads a kernel runs. A thread space is CM's 2D grid of hardware threads for the
 * media pipeline, with an optional pattern of dependencies between them. A group space is a 3D grid of
 * thread groups (OpenCL's work-groups) for the GPGPU walker. */
#pragma once

#include "hal/params.h"
#include "object/object.h"

struct space {
    struct object object;
    struct cm_space_params params; /* with the defaults filled in */

    /* Of a thread space. The pointers in `shape` are NULL, or lead to what the space owns. */
    struct hal_space shape;
    struct hal_vectors vectors;
    uint32_t walker_dwords[HAL_WALKER_DWORDS];
    struct hal_position *order;
    struct hal_cell *cells; /* the owners are kernels' handles; 0 where none is placed */
};

extern const struct object_class space_class;

/* Checks the parameters, and makes a space that owns nothing and has no handle. */
bool space_init(struct space *space, struct device *device, const struct cm_space_params *params);

static inline bool space_has_groups(const struct space *space)
{
    return space->params.kind != CM_SPACE_THREADS;
}

static inline uint32_t space_positions(const struct space *space)
{
    return space->shape.width * space->shape.height;
}
