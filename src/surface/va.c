/* Exchanging surfaces with VA-API, without a copy. Both directions go through a dma-buf (dmabuf.h). To
 * import, the VA driver exports its surface. To export, it is asked to create a surface on our memory, and
 * the result is exported again to check that it did. */
#include "device/device.h"
#include "device/va_display.h"
#include "surface/dmabuf.h"

#include <sys/stat.h>
#include <unistd.h>
#include <va/va_drmcommon.h>

static bool is_same_file(int one_fd, int other_fd)
{
    struct stat one, other;
    return !fstat(one_fd, &one) && !fstat(other_fd, &other) && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static bool read_descriptor(const VADRMPRIMESurfaceDescriptor *frame, struct cm_dmabuf *dmabuf)
{
    const struct fourcc_format *named = fourcc_format_from_va(frame->fourcc);
    if (!named)
        return false;
    const struct format *format = format_get(named->format);
    bool planar = format->plane_count > 1;
    *dmabuf =
        (struct cm_dmabuf){.fd = frame->objects[0].fd,
                           .format = format->id,
                           .width = ALIGN_UP(frame->width, planar || format->paired ? 2 : 1),
                           .height = ALIGN_UP(frame->height, planar && format->id != CM_FORMAT_NV12 ? 2 : 1),
                           .modifier = frame->objects[0].drm_format_modifier};
    for (uint32_t i = 1; i < frame->num_objects; i++)
        if (!is_same_file(frame->objects[i].fd, dmabuf->fd))
            return fail_with(CM_VA_SURFACE_NOT_SUPPORTED, "its planes lie in separate dma-bufs");
    for (uint32_t layer = 0, plane = 0; layer < frame->num_layers; layer++)
        for (uint32_t i = 0; i < frame->layers[layer].num_planes && plane < format->plane_count;
             i++, plane++) {
            dmabuf->offsets[plane] = frame->layers[layer].offset[i];
            dmabuf->pitches[plane] = frame->layers[layer].pitch[i];
        }
    return true;
}

/* The caller closes `dmabuf->fd`. Separate layers are the one form that every driver gives for every format.
 */
static bool describe(const struct va_display *display, VASurfaceID id, struct cm_dmabuf *dmabuf)
{
    VADRMPRIMESurfaceDescriptor frame;
    VAStatus status = display->vaExportSurfaceHandle(
        display->handle, id, VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2,
        VA_EXPORT_SURFACE_READ_WRITE | VA_EXPORT_SURFACE_SEPARATE_LAYERS, &frame);
    if (status)
        return fail_with(status == VA_STATUS_ERROR_INVALID_SURFACE ? CM_INVALID_LIBVA_SURFACE
                                                                   : CM_VA_SURFACE_NOT_SUPPORTED,
                         "the driver cannot export it: %s", display->vaErrorStr(status));
    bool understood = read_descriptor(&frame, dmabuf);
    /* On success the first descriptor passes to the caller. */
    for (uint32_t i = understood ? 1 : 0; i < frame.num_objects; i++)
        close(frame.objects[i].fd);
    return understood;
}

/* Nothing is remembered by id, because a driver reuses the id of a destroyed surface at once. */
static bool import(struct device *device, VADisplay origin, VASurfaceID id, cm_surface **handle)
{
    const struct va_display *display = device->display;
    if (!display || (origin && origin != display->handle))
        return fail_with(CM_INVALID_LIBVA_SURFACE,
                         "it belongs to another display than the device's: create the device with "
                         "that VADisplay");
    struct cm_dmabuf dmabuf;
    if (!describe(display, id, &dmabuf))
        return false;
    struct surface *surface = dmabuf_import(device, &dmabuf, handle);
    close(dmabuf.fd);
    if (surface) {
        surface->va_kind = VA_ID_BORROWED;
        surface->va_id = id;
    }
    return surface;
}

cm_status cm_surface_import_va(cm_device *handle, void *va_display, uint32_t id, cm_surface **surface)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    return status_of(device && given(surface, "the place for the surface") &&
                     (import(device, va_display, id, surface) || fail_in_context("VA surface %u", id)));
}

static VAStatus create_in(const struct va_display *display, const struct fourcc_format *named,
                          const struct cm_dmabuf *dmabuf, VASurfaceID *id)
{
    VADRMPRIMESurfaceDescriptor frame = {
        .fourcc = named->va,
        .width = dmabuf->width,
        .height = dmabuf->height,
        .num_objects = 1,
        .objects = {{.fd = dmabuf->fd,
                     .size = (uint32_t)dmabuf->size,
                     .drm_format_modifier = dmabuf->modifier}},
        .num_layers = 1,
        .layers = {{.drm_format = named->drm, .num_planes = format_get(named->format)->plane_count}},
    };
    for (unsigned i = 0; i < CM_MAX_PLANES; i++) {
        frame.layers[0].offset[i] = (uint32_t)dmabuf->offsets[i];
        frame.layers[0].pitch[i] = dmabuf->pitches[i];
    }
    VASurfaceAttrib attributes[] = {
        {VASurfaceAttribPixelFormat,
         VA_SURFACE_ATTRIB_SETTABLE,
         {VAGenericValueTypeInteger, {.i = (int32_t)named->va}}},
        {VASurfaceAttribMemoryType,
         VA_SURFACE_ATTRIB_SETTABLE,
         {VAGenericValueTypeInteger, {.i = VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2}}},
        {VASurfaceAttribExternalBufferDescriptor,
         VA_SURFACE_ATTRIB_SETTABLE,
         {VAGenericValueTypePointer, {.p = &frame}}},
    };
    return display->vaCreateSurfaces(display->handle, named->va_class, dmabuf->width, dmabuf->height, id, 1,
                                     attributes, ARRAY_SIZE(attributes));
}

static bool is_same_memory(const struct cm_dmabuf *one, const struct cm_dmabuf *other)
{
    bool same = is_same_file(one->fd, other->fd) && one->modifier == other->modifier;
    for (unsigned i = 0; i < CM_MAX_PLANES; i++)
        same &= one->offsets[i] == other->offsets[i] && one->pitches[i] == other->pitches[i];
    return same;
}

/* The application may have destroyed the VA surface that was imported, and its id may now name another. */
static bool id_still_names(const struct va_display *display, VASurfaceID id, const struct cm_dmabuf *ours)
{
    const struct failure earlier = *last_failure();
    struct cm_dmabuf theirs;
    if (!describe(display, id, &theirs)) {
        *last_failure() = earlier;
        return false;
    }
    bool same = is_same_memory(&theirs, ours) && theirs.format == ours->format &&
                theirs.width == ours->width && theirs.height == ours->height;
    close(theirs.fd);
    return same;
}

/* A driver may report success and allocate memory of its own, or choose a layout of its own. */
static bool check_adopted(const struct va_display *display, VASurfaceID id, const struct cm_dmabuf *ours)
{
    struct cm_dmabuf theirs;
    if (!describe(display, id, &theirs))
        return false;
    bool same = is_same_memory(&theirs, ours);
    close(theirs.fd);
    return same || fail_with(CM_VA_SURFACE_NOT_SUPPORTED,
                             "the VA-API driver did not take the surface's memory as it is: "
                             "let the driver create the surface, and import that");
}

/* Keeps the id that an import came from while that still names the surface, and otherwise creates one. */
static bool provide_id(struct surface *surface)
{
    const struct fourcc_format *named = fourcc_format_of(surface->layout.format->id);
    if (surface->layout.type != CM_SURFACE_2D || !named || !named->va)
        return fail_with(CM_VA_SURFACE_NOT_SUPPORTED,
                         "VA-API has only 2D surfaces, and none of the format %s",
                         surface->layout.format->name);
    const struct va_display *display = va_display_get(surface->object.device);
    struct cm_dmabuf dmabuf;
    if (!display || !dmabuf_export(surface, &dmabuf))
        return false;
    if (surface->va_kind == VA_ID_BORROWED && !id_still_names(display, surface->va_id, &dmabuf))
        surface->va_kind = VA_ID_NONE;
    /* The export may have unlocked the device, so another thread may have created an id. */
    if (surface->va_kind || surface->destroyed) {
        close(dmabuf.fd);
        return surface->va_kind || fail_with(CM_INVALID_HANDLE, "the surface was destroyed meanwhile");
    }

    VAStatus status = create_in(display, named, &dmabuf, &surface->va_id);
    surface->va_kind = status ? VA_ID_NONE : VA_ID_OWNED;
    bool adopted = status
                       ? fail_with(CM_VA_SURFACE_NOT_SUPPORTED, "the VA-API driver refuses the surface: %s",
                                   display->vaErrorStr(status))
                       : check_adopted(display, surface->va_id, &dmabuf);
    close(dmabuf.fd);
    if (!adopted)
        surface_drop_va_id(surface);
    return adopted;
}

cm_status cm_surface_export_va(cm_surface *handle, uint32_t *id)
{
    LOCKED struct surface *surface = object_lock(handle, &surface_class);
    if (!surface || !given(id, "the place for the id") ||
        (surface->owner->va_kind != VA_ID_OWNED && !provide_id(surface->owner)))
        return status_of(false);
    *id = surface->owner->va_id;
    return CM_SUCCESS;
}

void surface_drop_va_id(struct surface *surface)
{
    const struct va_display *display = surface->object.device->display;
    if (surface->va_kind == VA_ID_OWNED)
        display->vaDestroySurfaces(display->handle, &surface->va_id, 1);
    surface->va_kind = VA_ID_NONE;
}
