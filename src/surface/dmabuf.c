/* Import checks the caller's description against the hardware's rules and the buffer's size, and wraps the
 * buffer in a surface. Export describes a surface's layout in DRM's terms. Neither copies pixels. */
#include "surface/dmabuf.h"

#include "device/device.h"
#include "device/va_display.h"
#include "queue/surface_sync.h"

#include <ctype.h>
#include <drm_fourcc.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <va/va.h>
#include <xf86drm.h>

#define FOURCC(ours, drm, va, class)                                             \
    {                                                                            \
        CM_FORMAT_##ours, DRM_FORMAT_##drm, VA_FOURCC_##va, VA_RT_FORMAT_##class \
    }

static const struct fourcc_format formats[] = {
    FOURCC(NV12, NV12, NV12, YUV420),
    FOURCC(P010, P010, P010, YUV420_10),
    FOURCC(P016, P016, P016, YUV420_12),
    FOURCC(I420, YUV420, I420, YUV420),
    FOURCC(YV12, YVU420, YV12, YUV420),
    FOURCC(422H, YUV422, 422H, YUV422),
    FOURCC(444P, YUV444, 444P, YUV444),
    FOURCC(YUY2, YUYV, YUY2, YUV422),
    FOURCC(UYVY, UYVY, UYVY, YUV422),
    FOURCC(Y210, Y210, Y210, YUV422_10),
    FOURCC(Y216, Y216, Y216, YUV422_12),
    FOURCC(AYUV, AYUV, AYUV, YUV444),
    FOURCC(Y410, Y410, Y410, YUV444_10),
    FOURCC(Y416, Y416, Y416, YUV444_12),
    FOURCC(R8, R8, Y800, YUV400),
    /* DRM names the channels of a little-endian word from the top. VA-API means both that and the order in
       memory. */
    FOURCC(BGRA8, ARGB8888, BGRA, RGB32),
    FOURCC(BGRA8, ARGB8888, ARGB, RGB32),
    FOURCC(BGRX8, XRGB8888, BGRX, RGB32),
    FOURCC(BGRX8, XRGB8888, XRGB, RGB32),
    FOURCC(RGBA8, ABGR8888, RGBA, RGB32),
    FOURCC(RGBA8, ABGR8888, ABGR, RGB32),
    FOURCC(RGBA8, XBGR8888, RGBX, RGB32),
    FOURCC(RGBA8, XBGR8888, XBGR, RGB32),
    FOURCC(RGB10A2, ABGR2101010, A2B10G10R10, RGB32_10),
    {CM_FORMAT_R16, DRM_FORMAT_R16},
    {CM_FORMAT_RG8, DRM_FORMAT_GR88},
    {CM_FORMAT_RG16, DRM_FORMAT_GR1616},
    {CM_FORMAT_RGBA16F, DRM_FORMAT_ABGR16161616F},
};

const struct fourcc_format *fourcc_format_of(enum cm_format format)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (formats[i].format == format)
            return &formats[i];
    return NULL;
}

static const struct fourcc_format *find_fourcc(uint32_t fourcc, bool is_va)
{
    for (size_t i = 0; fourcc && i < ARRAY_SIZE(formats); i++)
        if ((is_va ? formats[i].va : formats[i].drm) == fourcc)
            return &formats[i];
    char name[5] = "";
    for (unsigned i = 0; i < 4; i++)
        name[i] = isprint(fourcc >> 8 * i & 0xff) ? (char)(fourcc >> 8 * i) : '?';
    (void)fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED,
                    "the %s format %s (%#x) is not supported: convert the frame to NV12",
                    is_va ? "VA-API" : "DRM", name, fourcc);
    return NULL;
}

const struct fourcc_format *fourcc_format_from_va(uint32_t fourcc)
{
    return find_fourcc(fourcc, true);
}

static bool check_modifier(uint64_t modifier)
{
    if (modifier == DRM_FORMAT_MOD_LINEAR || modifier == I915_FORMAT_MOD_Y_TILED)
        return true;
    char *name = drmGetFormatModifierName(modifier);
    (void)fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED,
                    "the modifier %s (%#" PRIx64 ") is not supported: the surface must be LINEAR or Y_TILED",
                    name ? name : "of an unknown layout", modifier);
    free(name);
    return false;
}

/* With only the first pitch given, the other planes follow as they would in a surface of our own. */
static bool lay_out_image(struct layout *layout, const struct cm_dmabuf *dmabuf)
{
    const struct fourcc_format *named = dmabuf->format ? NULL : find_fourcc(dmabuf->drm_format, false);
    if ((!dmabuf->format && !named) ||
        !layout_create(layout, cm_surface_params(.format = named ? named->format : dmabuf->format,
                                                 .width = dmabuf->width, .height = dmabuf->height,
                                                 .tiling = dmabuf->modifier ? CM_TILING_Y : CM_TILING_LINEAR,
                                                 .pitch = dmabuf->pitches[1] ? 0 : dmabuf->pitches[0])))
        return false;
    if (!dmabuf->pitches[0])
        return fail_with(CM_INVALID_ARG_VALUE, "an image in a dma-buf needs its pitch");
    for (unsigned i = 0; i < layout->format->plane_count; i++) {
        struct cm_plane *plane = &layout->planes[i];
        plane->offset = dmabuf->pitches[1] ? dmabuf->offsets[i] : dmabuf->offsets[0] + plane->offset;
        plane->pitch = dmabuf->pitches[1] ? dmabuf->pitches[i] : plane->pitch;
    }
    return true;
}

static bool lay_out_buffer(struct layout *layout, const struct cm_dmabuf *dmabuf, size_t memory_size)
{
    size_t offset = dmabuf->offsets[0];
    if (dmabuf->width || dmabuf->height || dmabuf->pitches[0])
        return fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED, "an image in a dma-buf needs its format");
    if (dmabuf->modifier || offset % 4 || offset >= memory_size || dmabuf->size > memory_size - offset)
        return fail_with(
            CM_INVALID_ARG_VALUE,
            "a buffer must be linear, start on a multiple of 4, and lie within the dma-buf's %zu bytes",
            memory_size);
    size_t size = dmabuf->size ? dmabuf->size : memory_size - offset;
    if (!layout_create(layout, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = size)))
        return false;
    layout->planes[0].offset = offset;
    return true;
}

static bool import_memory(struct device *device, const struct cm_dmabuf *dmabuf, struct gem_bo **bo)
{
    /* A display server may have authenticated the file of the application's VADisplay. */
    int display_fd = device->display ? device->display->callers_fd : -1;
    struct error error;
    int result = dmabuf->global_name
                     ? gem_bo_import_name(device->gem, dmabuf->global_name, display_fd, bo, &error)
                     : gem_bo_import(device->gem, dmabuf->fd, bo, &error);
    return driver_ok(result, CM_INVALID_ARG_VALUE, &error);
}

struct surface *dmabuf_import(struct device *device, const struct cm_dmabuf *dmabuf, cm_surface **handle)
{
    struct gem_bo *bo;
    if (!check_modifier(dmabuf->modifier) || !import_memory(device, dmabuf, &bo))
        return NULL;

    struct layout layout;
    bool is_image = dmabuf->format || dmabuf->drm_format;
    bool is_valid = is_image ? lay_out_image(&layout, dmabuf) && layout_check(&layout, bo->size)
                             : lay_out_buffer(&layout, dmabuf, bo->size);
    if (is_valid)
        return surface_adopt(device, &layout, bo, handle);
    gem_bo_unref(bo);
    return NULL;
}

bool dmabuf_export(struct surface *surface, struct cm_dmabuf *dmabuf)
{
    const struct layout *layout = &surface->layout;
    if (surface->in_user_memory || layout->type == CM_SURFACE_3D)
        return fail_with(CM_INVALID_ARG_VALUE, "a %s cannot be shared",
                         surface->in_user_memory ? "surface in user memory" : "3D surface");

    const struct fourcc_format *named = fourcc_format_of(layout->format->id);
    *dmabuf = (struct cm_dmabuf){.size = layout->width, .offsets = {layout->planes[0].offset}};
    if (layout->type == CM_SURFACE_2D) {
        *dmabuf = (struct cm_dmabuf){.format = layout->format->id,
                                     .drm_format = named ? named->drm : 0,
                                     .width = layout->width,
                                     .height = layout->height,
                                     .modifier = layout->tiling == GEN_TILING_Y ? I915_FORMAT_MOD_Y_TILED : 0,
                                     .size = surface->bo->size};
        for (unsigned i = 0; i < layout->format->plane_count; i++) {
            dmabuf->offsets[i] = layout->planes[i].offset;
            dmabuf->pitches[i] = layout->planes[i].pitch;
        }
    }

    /* A virtual GPU moves the memory into a file when it is first shared, which would lose a write under way.
     */
    struct device *device = surface->object.device;
    if (device->info->is_virtual && !surface->bo->is_shared)
        scheduler_await_transfers(surface);
    struct error error;
    if (!driver_ok(gem_bo_export(surface->bo, &dmabuf->fd, &error), CM_FAILURE, &error))
        return false;
    surface->reusable = false;
    scheduler_hand_over(device);
    return true;
}

cm_status cm_surface_import_dmabuf(cm_device *handle, const struct cm_dmabuf *given_dmabuf,
                                   cm_surface **surface)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    struct cm_dmabuf dmabuf;
    return status_of(device && given(given_dmabuf, "the dma-buf") &&
                     given(surface, "the place for the surface") && params_read(&dmabuf, given_dmabuf) &&
                     dmabuf_import(device, &dmabuf, surface));
}

cm_status cm_surface_export_dmabuf(cm_surface *handle, struct cm_dmabuf *dmabuf)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    struct cm_dmabuf known;
    if (!surface || !dmabuf_export(surface->owner, &known))
        return status_of(false);
    bool written = info_write(dmabuf, &known);
    if (!written)
        close(known.fd);
    return status_of(written);
}
