/* Opens devices and programs for the command and the plugins, and turns the API's statuses into messages. */
#include "client/client.h"

#include "util/file.h"
#include "util/language.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PROGRAM_BYTES (256u << 20)

bool client_finish(cm_event **event, struct error *error)
{
    bool ok = !*event || succeeded(cm_event_wait(*event, CM_FOREVER), error);
    cm_event_destroy(event);
    return ok;
}

bool client_is_source(const char *path)
{
    return language_of_path(path) != LANGUAGE_NONE;
}

bool client_open_device(struct cm_device_params params, cm_device **device, struct error *error)
{
    params.struct_size = sizeof params;
    return *device || succeeded(cm_device_create(&params, device), error);
}

bool client_describe_device(struct cm_device_params params, struct cm_device_info *info, struct error *error)
{
    cm_device *device = NULL;
    *info = (struct cm_device_info){.struct_size = sizeof *info};
    bool ok =
        client_open_device(params, &device, error) && succeeded(cm_device_get_info(device, info), error);
    cm_device_destroy(&device);
    return ok;
}

static bool create_program(const struct program_request *request, struct cm_program_params params,
                           cm_device *device, cm_program **program, struct error *error)
{
    char *log = NULL;
    params.options = request->build_options;
    params.build_log = &log;
    bool ok = succeeded(cm_program_create(device, &params, program), error);
    if (request->log && log && *log)
        fprintf(request->log, "%s%s", log, log[strlen(log) - 1] == '\n' ? "" : "\n");
    free(log);
    return ok;
}

bool client_open_program(const struct program_request *request, cm_device **device, cm_program **program,
                         struct error *error)
{
    if (client_is_source(request->path))
        return client_open_device(request->device, device, error) &&
               create_program(request, *cm_program_params(.path = request->path), *device, program, error);

    struct file file;
    if (!file_load(request->path, MAX_PROGRAM_BYTES, &file, error))
        return false;
    struct cm_binary_info binary = {.struct_size = sizeof binary};
    bool ok = succeeded(cm_binary_inspect(file.bytes, file.size, &binary), error) ||
              error_wrap(error, "%s", request->path);
    struct cm_device_params params = request->device;
    params.fallback_platform = binary.platform[0] ? binary.platform : NULL;
    ok = ok && client_open_device(params, device, error) &&
         (create_program(request, *cm_program_params(.data = file.bytes, .size = file.size), *device, program,
                         error) ||
          error_wrap(error, "%s", request->path));
    file_release(&file);
    return ok;
}

static const struct embedded_binary *find_binary(const struct embedded_program *embedded,
                                                 const char *platform)
{
    for (size_t i = 0; i < embedded->binary_count; i++)
        if (!embedded->binaries[i].platform || !strcmp(embedded->binaries[i].platform, platform))
            return &embedded->binaries[i];
    return NULL;
}

bool client_load_embedded(cm_device *device, const struct embedded_program *embedded, cm_program **program,
                          struct error *error)
{
    struct cm_device_info info = {.struct_size = sizeof info};
    if (!succeeded(cm_device_get_info(device, &info), error))
        return false;
    const struct embedded_binary *binary = find_binary(embedded, info.platform);
    if (!binary)
        binary = find_binary(embedded, info.base_platform);
    struct cm_program_params params = binary ? *cm_program_params(.data = binary->bytes, .size = binary->size)
                                             : *cm_program_params(.source = embedded->source);
    return succeeded(cm_program_create(device, &params, program), error);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double client_median(double values[], size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
