/* Finds the denoiser's program for a platform in libmfx, and gives its kernel the control buffer that it
 * expects. */
#include "filter/denoiser.h"

#include "client/value.h"
#include "util/file.h"
#include "util/intel_files.h"

#include <string.h>

#define CONTROL_BYTES 96
#define CONTROL_STRENGTH 70

static bool find(const struct file *library, const char *family, const char *platform,
                 struct cm_binary_info *found)
{
    *found = (struct cm_binary_info){.struct_size = sizeof *found};
    while (cm_binary_find(library->bytes, library->size, found->offset + found->size, found) == CM_SUCCESS)
        if (!strncmp(found->first_kernel, family, strlen(family)) && !strcmp(found->platform, platform))
            return true;
    return false;
}

bool denoiser_load(cm_device *device, const char *family, cm_program **program, struct error *error)
{
    struct cm_device_info info = {.struct_size = sizeof info};
    if (!succeeded(cm_device_get_info(device, &info), error))
        return false;
    char path[PATH_MAX];
    struct file library;
    if (!intel_find_libmfx(path, error) || !file_load(path, SIZE_MAX, &library, error))
        return false;
    struct cm_binary_info found;
    bool ok = find(&library, family, info.platform, &found) ||
              find(&library, family, info.base_platform, &found) ||
              error_set(error, "%s has no %s for %s", path, family, info.platform);
    ok = ok &&
         succeeded(cm_program_create(
                       device, cm_program_params(.data = library.bytes + found.offset, .size = found.size),
                       program),
                   error);
    file_release(&library);
    return ok;
}

bool denoiser_create(cm_program *program, struct pass *pass, struct error *error)
{
    if (!pass_create(program, DENOISER_FAMILY "_8x8_NV12", pass, error))
        return false;
    pass->block[0] = pass->block[1] = 8;
    return succeeded(cm_kernel_set_read_only(pass->kernel, DENOISER_CONTROL, true), error) &&
           succeeded(cm_kernel_set_read_only(pass->kernel, DENOISER_SOURCE, true), error);
}

bool denoiser_set_strength(cm_device *device, struct pass *pass, const char *text, cm_surface **control,
                           struct error *error)
{
    uint64_t strength;
    if (!value_parse_count(text, 0, INT16_MAX, &strength, error))
        return error_wrap(error, "strength");
    uint8_t bytes[CONTROL_BYTES] = {[CONTROL_STRENGTH] = (uint8_t)strength, (uint8_t)(strength >> 8)};
    return (*control || succeeded(cm_buffer_create(device, sizeof bytes, control), error)) &&
           succeeded(cm_surface_write(*control, bytes, sizeof bytes, NULL), error) &&
           succeeded(cm_kernel_set_surface(pass->kernel, DENOISER_CONTROL, *control), error);
}
