/* A device: one open GPU, and the state that its objects share.
 *
 * src/device sits on both sides of the other runtime folders. Its .c files are on top: they create and
 * destroy the parts. This header is below them: it is all that surface, task and queue may use of the
 * device (surface also has va_display.h). It declares the shared state, the device lock, the log and the
 * conversion of the driver's errors, and leaves the scheduler, the HAL and the VA display opaque. The
 * device lock guards every member that changes. */
#pragma once

#include "drm/device.h"
#include "surface/manager.h"

#include <errno.h>

enum { MAX_SAMPLERS = 512, MAX_SHARED_QUEUES = 512 };

struct device {
    struct object_table objects;

    struct gem_device *gem;
    struct hal *hal;
    struct va_display *display; /* NULL until there is one */
    const struct gem_info *info;
    const struct hal_limits *limits;
    struct cm_device_params params; /* without its strings */
    struct cm_device_stats stats;
    /* For later tasks; 0 for the default. */
    struct gen_l3_config l3_config;
    uint32_t max_threads;

    struct surface_manager surfaces;
    struct index_table samplers;
    struct object *sampler_slots[MAX_SAMPLERS];
    struct cm_index sampler_indexes[MAX_SAMPLERS];
    struct scheduler *scheduler;
    cm_queue *shared_queues[MAX_SHARED_QUEUES]; /* of cm_device_get_queue(), created on demand */

    struct surface *print_buffer;      /* of CM kernels */
    struct program *printing_programs; /* OpenCL programs whose text has not been written out */
};

_Static_assert(offsetof(struct device, objects) == 0, "src/object finds the table by a cast");

extern const struct object_class device_class;

static inline pthread_mutex_t *device_mutex(const struct device *device)
{
    return &device->objects.lock->mutex;
}

/* Drop the device lock around slow work inside an entry point. Other threads may change or destroy anything
 * meanwhile: only the device and the objects that the caller has retained are sure to exist afterwards. */
static inline void device_unlock(struct device *device)
{
    pthread_mutex_unlock(device_mutex(device));
}

static inline void device_relock(struct device *device)
{
    pthread_mutex_lock(device_mutex(device));
}

/* Calls the application's log callback, if it has one. */
void device_log(struct device *device, enum cm_log_level level, const char *message);
/* Passes notices to the log. */
struct notice_listener device_listener(struct device *device);

/* Converts the result of a call to src/drm or src/hal, 0 or a negative errno, to the runtime's convention.
 * Any error but ENOMEM is recorded as `status`. */
static inline bool driver_ok(int result, cm_status status, const struct error *error)
{
    return !result || fail_with_cause(result == -ENOMEM ? CM_OUT_OF_HOST_MEMORY : status, error);
}
