/* What CmDevice needs to share memory with libdrm and libva. */
#ifndef CM_CXX_SHARING_H
#define CM_CXX_SHARING_H

#include "object.h"
#include "structs.h"

namespace cm_cxx
{

/* A weak reference, so that libdrm_intel is no dependency. A program that passes one of that library's buffer
 * objects has it linked; in any other this is null. */
static int export_drm_object(_drm_intel_bo *, int *)
    __attribute__((weakref("drm_intel_bo_gem_export_to_prime")));

inline cm_status import_resource(cm_device *device, const CmOsResource *resource, bool is_image,
                                 cm_surface **surface)
{
    if (!resource || (resource->bo_flags == DRM_BO_FLINK ? !resource->bo_flink : !resource->bo))
        return cm_set_error(CM_INVALID_MOS_RESOURCE_HANDLE, "the resource is NULL, or names no memory");
    if (is_image && resource->format == VA_CM_FMT_UNKNOWN)
        return cm_set_error(CM_SURFACE_FORMAT_NOT_SUPPORTED, "the resource has no format");

    cm_dmabuf shared = sized<cm_dmabuf>();
    if (is_image) {
        /* Intel's vendor code. Below it, the DRM modifiers of X and Y tiling equal I915_TILING_X and _Y. */
        const uint64_t intel_modifier = static_cast<uint64_t>(1) << 56;
        shared.format = static_cast<cm_format>(resource->format);
        shared.width = static_cast<uint32_t>(resource->aligned_width);
        shared.height = static_cast<uint32_t>(resource->aligned_height);
        shared.pitches[0] = static_cast<uint32_t>(resource->pitch);
        shared.modifier =
            resource->tile_type ? intel_modifier | static_cast<uint32_t>(resource->tile_type) : 0;
    } else {
        shared.size = static_cast<uint32_t>(resource->buf_bytes);
    }

    if (resource->bo_flags == DRM_BO_FLINK) {
        shared.global_name = resource->bo_flink;
        return cm_surface_import_dmabuf(device, &shared, surface);
    }
    if (!export_drm_object || export_drm_object(resource->bo, &shared.fd))
        return cm_set_error(CM_INVALID_MOS_RESOURCE_HANDLE,
                            "libdrm_intel cannot export the resource's object");
    cm_status status = cm_surface_import_dmabuf(device, &shared, surface);
    close(shared.fd);
    return status;
}

/* GetVaDpy() returns a pointer to a VADisplay, but a CmDevice is only a handle, with no memory to point into.
 * So each display is stored once in a list that is never freed. It has no lock, which a fork() could leave
 * locked. */
inline VADisplay *lasting_copy(VADisplay display)
{
    static struct cell {
        VADisplay display;
        cell *next;
    } *cells;

    cell *added = NULL;
    for (cell **link = &cells;;) {
        cell *found = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!found) {
            if (!added && !(added = static_cast<cell *>(calloc(1, sizeof(cell)))))
                return NULL;
            added->display = display;
            /* If another thread has appended first, this loads its cell. */
            if (__atomic_compare_exchange_n(link, &found, added, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
                return &added->display;
        }
        if (found->display == display) {
            free(added);
            return &found->display;
        }
        link = &found->next;
    }
}

} // namespace cm_cxx

#endif
