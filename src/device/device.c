/* Creating and destroying a device, and its settings and statistics. Creation opens the GPU (src/drm), and
 * sets up the HAL, the surface tables and the scheduler. Destruction may race with calls in other threads,
 * so it first shuts those out, then lets queued work finish, and only then frees anything. */
#include "device/device.h"

#include "device/va_display.h"
#include "hal/hal.h"
#include "queue/print.h"
#include "queue/scheduler.h"
#include "util/variable.h"
#include "vgpu/vgpu.h"

#include <stdlib.h>

enum { DEFAULT_TASKS_IN_FLIGHT = 4, MAX_TASKS_IN_FLIGHT = 64 };

/* A device outlives its last reference: cm_device_destroy() frees it. */
static void free_nothing(struct object *object)
{
}

const struct object_class device_class = {"device", .free = free_nothing};

uint64_t cm_clock_ns(void)
{
    return clock_now_ns();
}

static void log_to_stderr(void *context, enum cm_log_level level, const char *message)
{
    static const char *const levels[] = {"error", "warning", "info"};
    fprintf(stderr, "libcmrt: %s: %s\n", levels[level], message);
}

void device_log(struct device *device, enum cm_log_level level, const char *message)
{
    if (device->params.log)
        device->params.log(device->params.log_context, level, message);
}

static void log_notice(void *device, const char *text)
{
    device_log(device, CM_LOG_WARNING, text);
}

struct notice_listener device_listener(struct device *device)
{
    return (struct notice_listener){device->params.log ? log_notice : NULL, device};
}

/* Without this, work would move to the CPU and nothing would say why. */
static void log_unusable_gpus(struct device *device)
{
    struct gem_unusable_node node;
    for (unsigned i = 0; device->params.log && gem_find_unusable_node(i, &node); i++)
        device_log(device, CM_LOG_WARNING, node.reason.text);
}

static bool open_gpu(struct device *device, const struct cm_device_params *params)
{
    char node[GEM_NAME_BYTES];
    if (params->va_display && !va_display_borrow(params->va_display, params->name, &device->display, node))
        return false;
    struct gem_options options = {.name = params->va_display ? node : params->name,
                                  .fallback_platform = params->fallback_platform,
                                  .engine = params->engine,
                                  .jobs = params->jobs,
                                  .timeout_ms = params->timeout_ms,
                                  .check = params->check,
                                  .optimize_first = params->optimize_first,
                                  .listener = device_listener(device)};
    struct error error;
    int result = gem_device_open(&options, &device->gem, &error);
    if (!driver_ok(result, result == -EINVAL ? CM_INVALID_ARG_VALUE : CM_OPEN_VIDEO_DEVICE_FAILURE, &error) ||
        !driver_ok(hal_create(device->gem, &device->hal, &error), CM_OPEN_VIDEO_DEVICE_FAILURE, &error))
        return false;
    device->info = gem_device_info(device->gem);
    device->limits = hal_limits(device->hal);

    if (device->info->is_virtual && gem_is_default_choice(&options))
        log_unusable_gpus(device);
    char message[128];
    snprintf(message, sizeof message, "opened %s%s%s", device->info->name,
             *device->info->engine ? " with engine " : "", device->info->engine);
    device_log(device, CM_LOG_INFO, message);
    return true;
}

static bool read_params(struct cm_device_params *params, const struct cm_device_params *given_params)
{
    if (!params_read(params, given_params))
        return false;
    if (!params->log && variable_is_on("CM_LOG"))
        params->log = log_to_stderr;
    if (!params->tasks_in_flight)
        params->tasks_in_flight = DEFAULT_TASKS_IN_FLIGHT;
    return params->tasks_in_flight <= MAX_TASKS_IN_FLIGHT ||
           fail_with(CM_INVALID_ARG_VALUE, "%u tasks in flight were asked for; the limit is %d",
                     params->tasks_in_flight, MAX_TASKS_IN_FLIGHT);
}

/* Also takes a device that is only partly set up. */
static void device_free(struct device *device)
{
    scheduler_destroy(device->scheduler);
    surface_manager_finish(&device->surfaces);
    va_display_close(device->display);
    hal_destroy(device->hal);
    if (device->gem)
        gem_device_close(device->gem);
    free(device);
}

static bool publish(struct device *device, cm_device **handle)
{
    if (!object_table_init(&device->objects))
        return false;
    object_init(device, &device_class, device);
    bool published = object_publish(device, handle);
    if (published)
        device_unlock(device);
    else
        object_table_finish(&device->objects);
    return published;
}

cm_status cm_device_create(const struct cm_device_params *given_params, cm_device **handle)
{
    struct cm_device_params params;
    if (!given(handle, "the place for the device") || !read_params(&params, given_params))
        return status_of(false);
    struct device *device = allocate(1, sizeof *device);
    if (!device)
        return status_of(false);

    device->params = params;
    /* The strings are the caller's, and need not outlive this call. */
    device->params.name = device->params.fallback_platform = device->params.engine = NULL;
    device->samplers = (struct index_table){"samplers", device->sampler_slots, 1, MAX_SAMPLERS,
                                            .indexes = device->sampler_indexes};
    device->scheduler = scheduler_create();
    bool created = device->scheduler && surface_manager_init(&device->surfaces, params.max_surfaces) &&
                   open_gpu(device, &params) && publish(device, handle);
    if (!created)
        device_free(device);
    return status_of(created);
}

cm_status cm_device_destroy(cm_device **handle)
{
    if (!handle || !*handle)
        return CM_FAILURE;
    struct device *device = object_lock(*handle, &device_class);
    if (!device)
        return status_of(false);
    *handle = NULL;
    object_table_shut_down(&device->objects);
    scheduler_stop(device);
    print_discard(device);
    object_table_finish(&device->objects);
    device_free(device);
    return CM_SUCCESS;
}

cm_status cm_device_get_stats(cm_device *handle, struct cm_device_stats *stats)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device)
        return status_of(false);
    scheduler_poll(device);
    struct cm_device_stats known = device->stats;
    known.surfaces_live = surface_manager_count(&device->surfaces);

    struct vgpu_counters counters = {0};
    struct error error;
    if (device->info->is_virtual &&
        !driver_ok(gem_ioctl(device->gem, VGPU_IOCTL_COUNTERS, &counters, "read the counters", &error),
                   CM_FAILURE, &error))
        return status_of(false);
    known.uploaded_bytes = counters.uploaded_bytes;
    known.downloaded_bytes = counters.downloaded_bytes;
    return status_of(info_write(stats, &known));
}

cm_status cm_device_set_l3_preset(cm_device *handle, uint32_t number)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device)
        return status_of(false);
    const struct gen_info *gen = device->info->gen;
    if (number >= GEN_MAX_L3_PRESETS || !gen->l3->presets[number].allocation)
        return status_of(
            fail_with(CM_INVALIDE_L3_CONFIGURATION, "%s has no L3 configuration %u", gen->name, number));
    device->l3_config = gen->l3->presets[number];
    return CM_SUCCESS;
}

cm_status cm_device_set_l3_registers(cm_device *handle, uint32_t allocation, uint32_t tile_cache)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (device)
        device->l3_config = (struct gen_l3_config){allocation, tile_cache};
    return status_of(device);
}

cm_status cm_device_set_l3_config(cm_device *handle, uint32_t value)
{
    return cm_device_set_l3_registers(handle, value, 0);
}

cm_status cm_device_set_max_threads(cm_device *handle, uint32_t count)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device)
        return status_of(false);
    if (!count || count > device->limits->threads)
        return status_of(fail_with(CM_INVALID_HARDWARE_THREAD_NUMBER,
                                   "the GPU can run from 1 to %u threads, not %u", device->limits->threads,
                                   count));
    device->max_threads = count;
    return CM_SUCCESS;
}
