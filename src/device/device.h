/* A device: the GPU, and the state that its objects share. One lock guards all of it, and all of them. */
#pragma once

#include "device/va_display.h"
#include "hal/hal.h"
#include "queue/scheduler.h"
#include "surface/manager.h"

#include <errno.h>

enum { MAX_SAMPLERS = 512, MAX_SHARED_QUEUES = 512 };

struct device {
    struct object object;
    struct object_table objects;
    uint32_t callers;       /* threads inside an entry point, with the lock or not */
    pthread_cond_t changed; /* an operation has ended, or a caller has left a closing device */

    struct gem_device *gem;
    struct hal *hal;
    struct display *display; /* NULL until there is one */
    const struct gem_info *info;
    const struct hal_limits *limits;
    struct cm_device_params params; /* without its strings */
    struct cm_device_stats stats;
    uint32_t l3_config, max_threads;

    struct surface_manager surfaces;
    struct index_table samplers;
    struct object *sampler_slots[MAX_SAMPLERS];
    struct cm_index sampler_indexes[MAX_SAMPLERS];
    struct scheduler scheduler;
    cm_queue *shared_queues[MAX_SHARED_QUEUES];

    struct surface *print_buffer;      /* of CM kernels */
    struct program *printing_programs; /* OpenCL programs whose text has not been written out */
};

extern const struct object_class device_class;

/* For work that takes long. Anything may have changed by the time the lock is back, but what is retained. */
static inline void device_unlock(struct device *device)
{
    pthread_mutex_unlock(device_mutex(device));
}

static inline void device_relock(struct device *device)
{
    pthread_mutex_lock(device_mutex(device));
}

void device_log(struct device *device, enum cm_log_level level, const char *message);

/* Takes the result of a call to src/drm or src/hal. A failure other than running out of memory becomes
 * `status`. */
static inline bool driver_ok(int result, cm_status status, const struct error *error)
{
    return !result || refuse_with(result == -ENOMEM ? CM_OUT_OF_HOST_MEMORY : status, error);
}
