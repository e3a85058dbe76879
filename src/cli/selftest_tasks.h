/* The tasks of cmrt selftest: one of each kind that the runtime can submit. */
#pragma once

#include "client/client.h"

enum { TRIAL_WIDTH = 128, TRIAL_HEIGHT = 64, TRIAL_BYTES = TRIAL_WIDTH * TRIAL_HEIGHT * 3 / 2 };

/* One run of a check, on a device of its own. What the check creates is destroyed with that device. */
struct trial {
    cm_device *device;
    cm_queue *queue;
    cm_surface *source, *target; /* NV12; the source holds a picture */
    cm_surface *result;          /* of TRIAL_BYTES: the target, unless the check puts another here */
    struct error *error;
};

struct check {
    const char *name;
    bool (*enqueue)(struct trial *trial);
    bool needs_libmfx;
    uint32_t first_generation, last_generation; /* for which there is a kernel that can do it */
    int tolerance; /* for each byte, on hardware, whose exp and divide round in their own way */
};

/* Ends with an empty one. */
extern const struct check selftest_checks[];
