/* The self-test of sharing with VA-API. The VA-API driver writes the luma of one NV12 frame, a kernel
 * computes another's from it, and the driver reads that. Nothing waits in between, so the kernel driver's
 * implicit fences must order the three. Like the library, this loads libva only when it is needed. */
#include "cli/selftest_features.h"

#include <dlfcn.h>
#include <string.h>
#include <va/va.h>

#define TRY(call) succeeded(call, bench->error)

/* clang-format off */
#define VA_FUNCTIONS(F) \
    F(vaErrorStr) F(vaCreateSurfaces) F(vaDestroySurfaces) F(vaSyncSurface) \
    F(vaDeriveImage) F(vaDestroyImage) F(vaMapBuffer) F(vaUnmapBuffer)
/* clang-format on */

struct sharing {
    struct bench *bench;
    VADisplay display;
#define MEMBER(name) __typeof__(name) *(name);
    VA_FUNCTIONS(MEMBER)
};

enum { SOURCE, TARGET, FRAMES };
enum { ROW_BYTES = STAMP_WIDTH * sizeof(uint32_t) };
enum direction { TO_DRIVER, FROM_DRIVER };

static bool va_succeeded(const struct sharing *va, const char *function, VAStatus status)
{
    return !status || error_set(va->bench->error, "%s: %s", function, va->vaErrorStr(status));
}
#define TRY_VA(function, ...) va_succeeded(va, #function, va->function(va->display, __VA_ARGS__))

static bool copy_rows(const struct sharing *va, const VAImage *image, uint32_t *luma,
                      enum direction direction)
{
    uint8_t *memory;
    if (!TRY_VA(vaMapBuffer, image->buf, (void **)&memory))
        return false;
    for (size_t y = 0; y < STAMP_HEIGHT; y++) {
        uint8_t *row = memory + image->offsets[0] + y * image->pitches[0];
        if (direction == TO_DRIVER)
            memcpy(row, luma + y * STAMP_WIDTH, ROW_BYTES);
        else
            memcpy(luma + y * STAMP_WIDTH, row, ROW_BYTES);
    }
    return TRY_VA(vaUnmapBuffer, image->buf);
}

/* The driver does any tiling, by its own idea of the layout. */
static bool transfer(const struct sharing *va, VASurfaceID id, uint32_t *luma, enum direction direction)
{
    VAImage image;
    if (!TRY_VA(vaSyncSurface, id) || !TRY_VA(vaDeriveImage, id, &image))
        return false;
    bool ok = copy_rows(va, &image, luma, direction);
    va->vaDestroyImage(va->display, image.image_id);
    return ok;
}

static bool stamp_luma(const struct sharing *va, const VASurfaceID ids[static FRAMES],
                       cm_surface *const frames[static FRAMES])
{
    struct bench *bench = va->bench;
    uint32_t input[STAMP_PIXELS], output[STAMP_PIXELS] = {0};
    bench_fill_with_noise(input, STAMP_PIXELS);
    return TRY(cm_surface_set_view(frames[SOURCE], cm_view_params(.plane = 1))) &&
           TRY(cm_surface_set_view(frames[TARGET], cm_view_params(.plane = 1))) &&
           transfer(va, ids[SOURCE], input, TO_DRIVER) &&
           bench_stamp(bench, "stamp_blocks", frames[SOURCE], frames[TARGET]) &&
           transfer(va, ids[TARGET], output, FROM_DRIVER) &&
           TRY(cm_queue_finish(bench->queue, SELFTEST_WAIT_MS)) && bench_is_stamped(bench, input, output);
}

static enum outcome share_surfaces_of_driver(const struct sharing *va)
{
    struct bench *bench = va->bench;
    VASurfaceID ids[FRAMES];
    cm_surface *frames[FRAMES];
    if (!TRY_VA(vaCreateSurfaces, VA_RT_FORMAT_YUV420, ROW_BYTES, STAMP_HEIGHT, ids, FRAMES, NULL, 0))
        return FAILED;
    bool ok = TRY(cm_surface_import_va(bench->device, NULL, ids[SOURCE], &frames[SOURCE])) &&
              TRY(cm_surface_import_va(bench->device, NULL, ids[TARGET], &frames[TARGET])) &&
              stamp_luma(va, ids, frames);
    va->vaDestroySurfaces(va->display, ids, FRAMES);
    return ok ? PASSED : FAILED;
}

static enum outcome share_our_surfaces(const struct sharing *va)
{
    struct bench *bench = va->bench;
    const struct cm_surface_params params =
        *cm_surface_params(.width = ROW_BYTES, .height = STAMP_HEIGHT, .format = CM_FORMAT_NV12);
    VASurfaceID ids[FRAMES];
    cm_surface *frames[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        if (!TRY(cm_surface_create(bench->device, &params, &frames[i])))
            return FAILED;
        cm_status status = cm_surface_export_va(frames[i], &ids[i]);
        /* The i965 driver takes no memory but its own. */
        if (!TRY(status))
            return status == CM_VA_SURFACE_NOT_SUPPORTED ? SKIPPED : FAILED;
    }
    return stamp_luma(va, ids, frames) ? PASSED : FAILED;
}

enum outcome check_va_sharing(struct bench *bench, int creator)
{
    struct sharing va = {.bench = bench};
    if (!TRY(cm_device_get_va_display(bench->device, &va.display)))
        return SKIPPED;
    void *library = dlopen("libva.so.2", RTLD_NOW);
    bool found = library;
#define FIND(name) found = found && (va.name = (__typeof__(name) *)dlsym(library, #name));
    VA_FUNCTIONS(FIND)

    enum outcome outcome;
    if (!found)
        outcome = error_code(bench->error, SKIPPED, "%s", dlerror());
    else
        outcome = creator == VA_SURFACES_OF_DRIVER ? share_surfaces_of_driver(&va) : share_our_surfaces(&va);
    if (library)
        dlclose(library);
    return outcome;
}
