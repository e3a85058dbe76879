#include "runner.h"

#include "util/file.h"
#include "util/intel_files.h"

#include <stdlib.h>
#include <string.h>

struct cmrt_runner {
    struct runner base;
    struct cm_device_info info;
    cm_device *device;
    cm_queue *queue;
    cm_program *program;
    const struct embedded_program *embedded; /* where `program` came from, unless from libmfx1 */
    cm_kernel *kernel;
    cm_surface *surfaces[WORKLOAD_MAX_ARGS];
    const struct workload *workload;
};

static void unload(struct cmrt_runner *runner)
{
    cm_kernel_destroy(&runner->kernel);
    /* Backwards, so that a VME surface goes before its source. */
    for (size_t i = ARRAY_SIZE(runner->surfaces); i--;)
        cm_surface_destroy(&runner->surfaces[i]);
}

static bool find_intel_kernel(struct cmrt_runner *runner, const char *name, struct error *error)
{
    struct file library;
    char path[PATH_MAX];
    if (!intel_find_libmfx(path, error) || !file_load(path, SIZE_MAX, &library, error))
        return false;
    struct cm_binary_info found = {.struct_size = sizeof found};
    while (!runner->kernel &&
           cm_binary_find(library.bytes, library.size, found.offset + found.size, &found) == CM_SUCCESS) {
        const uint8_t *bytes = library.bytes + found.offset;
        if (strcmp(found.platform, runner->info.base_platform) != 0 ||
            !memmem(bytes, found.size, name, strlen(name)))
            continue;
        cm_program_destroy(&runner->program);
        if (cm_program_create(runner->device, cm_program_params(.data = bytes, .size = found.size),
                              &runner->program) == CM_SUCCESS)
            cm_kernel_create(runner->program, name, &runner->kernel);
    }
    file_release(&library);
    return runner->kernel || error_set(error, "libmfx1 has no %s for %s", name, runner->info.platform);
}

static bool create_kernel(struct cmrt_runner *runner, const struct workload *workload, struct error *error)
{
    if (runner->program && runner->embedded == workload->program &&
        cm_kernel_create(runner->program, workload->kernel, &runner->kernel) == CM_SUCCESS)
        return true;
    cm_program_destroy(&runner->program);
    runner->embedded = workload->program;
    if (!workload->program)
        return find_intel_kernel(runner, workload->kernel, error);
    return client_load_embedded(runner->device, workload->program, &runner->program, error) &&
           succeeded(cm_kernel_create(runner->program, workload->kernel, &runner->kernel), error);
}

static bool put_argument(struct cmrt_runner *runner, const struct workload_arg *arg, cm_surface **surface,
                         struct error *error)
{
    if (arg->picture_count) {
        cm_surface *const *all = runner->surfaces;
        const struct cm_vme_params references = {sizeof references, 1, arg->picture_count - 2u,
                                                 &all[arg->pictures[1]], &all[arg->pictures[2]]};
        return succeeded(cm_surface_create_vme(all[arg->pictures[0]], &references, surface), error) &&
               succeeded(cm_kernel_put_surface(runner->kernel, *surface), error);
    }
    if (!arg->is_surface)
        return succeeded(cm_kernel_put_arg(runner->kernel, arg->is_byte ? 1 : sizeof arg->value, &arg->value),
                         error);
    return succeeded(cm_surface_create(runner->device, &arg->layout, surface), error) &&
           succeeded(cm_surface_write(*surface, arg->data, arg->size, NULL), error) &&
           (arg->is_picture || succeeded(cm_kernel_put_surface(runner->kernel, *surface), error));
}

static bool load(struct runner *base, const struct workload *workload, struct error *error)
{
    struct cmrt_runner *runner = (struct cmrt_runner *)base;
    unload(runner);
    runner->workload = workload;
    bool ok = create_kernel(runner, workload, error);
    for (unsigned i = 0; ok && i < workload->arg_count; i++)
        ok = put_argument(runner, &workload->args[i], &runner->surfaces[i], error);
    return ok;
}

static bool run(struct runner *base, double *device_ms, struct error *error)
{
    struct cmrt_runner *runner = (struct cmrt_runner *)base;
    struct cm_event_info info = {.struct_size = sizeof info};
    cm_event *done = NULL;
    bool ok =
        succeeded(cm_queue_launch(runner->queue, runner->kernel, &runner->workload->space, &done), error) &&
        succeeded(cm_event_wait(done, CM_FOREVER), error) && succeeded(cm_event_get_info(done, &info), error);
    cm_event_destroy(&done);
    *device_ms = (double)(info.ended_ns - info.started_ns) / 1e6;
    return ok;
}

static bool read_outputs(struct runner *base, uint8_t *outputs, struct error *error)
{
    struct cmrt_runner *runner = (struct cmrt_runner *)base;
    for (unsigned i = 0; i < runner->workload->arg_count; i++) {
        const struct workload_arg *arg = &runner->workload->args[i];
        if (arg->is_output &&
            !succeeded(cm_surface_read(runner->surfaces[i], outputs, arg->size, NULL), error))
            return false;
        outputs += arg->is_output ? arg->size : 0;
    }
    return true;
}

static void close_runner(struct runner *base)
{
    cm_device_destroy(&((struct cmrt_runner *)base)->device);
    free(base);
}

struct runner *runner_open_cmrt(struct cm_device_params params, struct error *error)
{
    struct cmrt_runner *runner = allocate_or_exit(sizeof *runner);
    struct cm_device_info *info = &runner->info;
    runner->base =
        (struct runner){"libcmrt", .load = load, .run = run, .read = read_outputs, .close = close_runner};
    info->struct_size = sizeof *info;
    params.optimize_first = true;
    if (!client_open_device(params, &runner->device, error) ||
        !succeeded(cm_device_get_info(runner->device, info), error) ||
        !succeeded(cm_queue_create(runner->device, &runner->queue), error)) {
        close_runner(&runner->base);
        return NULL;
    }
    snprintf(runner->base.description, sizeof runner->base.description, "%.30s, %s", info->name,
             info->description);
    runner->base.is_gpu = !info->is_virtual || !strcmp(info->engine, "cuda");
    return &runner->base;
}

struct cm_program_info runner_program(struct runner *runner)
{
    struct cm_program_info info = {.struct_size = sizeof info};
    cm_program_get_info(((struct cmrt_runner *)runner)->program, &info);
    return info;
}

uint8_t *runner_compute(struct runner *runner, const struct workload *workload, struct error *error)
{
    uint8_t *outputs = allocate_or_exit(workload_output_size(workload));
    if (runner->load(runner, workload, error) && runner->run(runner, &(double){0}, error) &&
        runner->read(runner, outputs, error))
        return outputs;
    error_wrap(error, "%s on %s", workload->kernel, runner->name);
    free(outputs);
    return NULL;
}
