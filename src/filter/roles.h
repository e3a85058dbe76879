/* What the arguments of a user's kernel get for each frame, by the convention that docs/filter-kernels.md
 * describes.
 */
#pragma once

#include "filter/frame.h"

#define MAX_INPUTS 8 /* further streams, in a whole chain */

/* The frames that a pass can see. */
enum source {
    SOURCE_PRESENT, /* what the pass before wrote */
    SOURCE_TARGET,
    SOURCE_ORIGINAL,
    SOURCE_PREVIOUS,
    SOURCE_NEXT,
    SOURCE_PREVIOUS_RESULT,
    SOURCE_INPUT, /* and one more for each further input of the stage */
    SOURCE_COUNT = SOURCE_INPUT + MAX_INPUTS
};

enum number {
    NUMBER_PLANE,
    NUMBER_FRAME,
    NUMBER_FULL_RANGE,
    NUMBER_MATRIX,
    NUMBER_BITS,
    NUMBER_WIDTH,
    NUMBER_HEIGHT,
    NUMBER_FIELD,
    NUMBER_FIELD_ORDER,
    NUMBER_COUNT
};

#define SAME_PLANE PLANE_COUNT

struct role {
    enum { ROLE_SETTING, ROLE_IMAGE, ROLE_NUMBER } kind;
    uint8_t index; /* an enum source or an enum number */
    uint8_t plane; /* of an image; SAME_PLANE for the one that is being made */
};

/* Gives each argument that is still unset its role. `inputs` are the names of the stage's further streams. */
bool roles_assign(cm_kernel *kernel, const struct cm_kernel_info *info, const char *const *inputs,
                  struct role roles[], struct error *error);

/* Its strings are never NULL. */
struct cm_arg_info describe_argument(cm_kernel *kernel, uint32_t index);
