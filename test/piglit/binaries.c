#include "piglit/binaries.h"

#include "util/cache.h"
#include "util/file.h"

#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

/* An empty file stands for source that the compiler refuses. */
cm_status binaries_build(const struct binaries *binaries, cm_device *device, const char *source,
                         const char *options, cm_program **program)
{
    char path[PATH_MAX];
    struct cache_key key = {0};
    struct stat file;
    cache_key_add_text(&key, source);
    cache_key_add_text(&key, options);
    snprintf(path, sizeof path, "%s/%016" PRIx64 ".zebin", binaries->folder ? binaries->folder : "", key.low);
    if (binaries->folder && !stat(path, &file))
        return file.st_size ? cm_program_create(device, cm_program_params(.path = path), program)
                            : CM_JIT_COMPILE_FAILURE;

    struct cm_program_info info = {.struct_size = sizeof info};
    struct error error;
    cm_status status =
        cm_program_create(device, cm_program_params(.source = source, .options = options), program);
    if (binaries->saves &&
        (status == CM_JIT_COMPILE_FAILURE || (!status && !cm_program_get_info(*program, &info))) &&
        !file_store(path, info.binary, info.binary_size, &error))
        errx(1, "%s", error.text);
    return status;
}
