/* Searches libmfx for a program that suits a platform. */
#include "cli/libmfx.h"

#include "util/file.h"
#include "util/intel_files.h"

#include <string.h>

static bool find(const struct file *library, const char *family, const char *platform,
                 struct cm_binary_info *found)
{
    *found = (struct cm_binary_info){.struct_size = sizeof *found};
    while (cm_binary_find(library->bytes, library->size, found->offset + found->size, found) == CM_SUCCESS)
        if (!strncmp(found->first_kernel, family, strlen(family)) && !strcmp(found->platform, platform))
            return true;
    return false;
}

bool libmfx_load(cm_device *device, const char *family, cm_program **program, struct error *error)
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
