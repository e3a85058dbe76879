/* Chooses the hardware's format for a picture that a media unit reads, and creates VME surfaces. The choices
 * are those of Intel's runtime (media-driver, RenderHal_GetSurfaceStateEntries in renderhal.cpp), and the
 * limits are from BXT PRM vol. 2c, MEDIA_SURFACE_STATE. */
#include "surface/media.h"

#include "device/device.h"
#include "gen/format.h"

#include <stdlib.h>

#define NO_FORMAT GEN_MEDIA_FORMAT_COUNT
enum { MAX_MEDIA_SIDE = 1 << 14, MAX_CHROMA_ROW = 0x3FFF };

static enum gen_media_format scaler_format(const struct format *format, uint32_t plane)
{
    switch (format->id) {
    case CM_FORMAT_NV12: return GEN_MEDIA_PLANAR_420_8;
    case CM_FORMAT_P010:
    case CM_FORMAT_P016: return GEN_MEDIA_PLANAR_420_16;
    case CM_FORMAT_YUY2: return GEN_MEDIA_YCRCB_NORMAL;
    case CM_FORMAT_UYVY: return GEN_MEDIA_YCRCB_SWAPY;
    case CM_FORMAT_AYUV: return GEN_MEDIA_A8Y8U8V8_UNORM;
    case CM_FORMAT_BGRA8:
    case CM_FORMAT_BGRX8: return GEN_MEDIA_B8G8R8A8_UNORM;
    case CM_FORMAT_RGBA8: return GEN_MEDIA_R8G8B8A8_UNORM;
    case CM_FORMAT_RGB10A2:
    case CM_FORMAT_Y410: return GEN_MEDIA_R10G10B10A2_UNORM;
    case CM_FORMAT_RGBA16:
    case CM_FORMAT_Y416: return GEN_MEDIA_R16G16B16A16_UNORM;
    case CM_FORMAT_Y8:
    case CM_FORMAT_400P: return GEN_MEDIA_Y8_UNORM;
    default: break;
    }
    if (format->planes[plane].hardware == GEN_FORMAT_R8G8_UNORM)
        return GEN_MEDIA_R8B8_UNORM;
    if (format->planes[plane].pixel_bytes != 1)
        return NO_FORMAT;
    return format->plane_count > 1 && plane == 0 ? GEN_MEDIA_Y8_UNORM : GEN_MEDIA_R8_UNORM;
}

static enum gen_media_format media_format(const struct format *format, uint32_t plane,
                                          enum cm_media_unit unit)
{
    if (unit == CM_UNIT_SCALER)
        return scaler_format(format, plane);
    if (format->id == CM_FORMAT_NV12 && unit == CM_UNIT_VME)
        return GEN_MEDIA_PLANAR_420_8;
    if (format->plane_count == 1 && format->planes[0].pixel_bytes == 1)
        return GEN_MEDIA_Y8_UNORM_VA;
    switch (unit == CM_UNIT_ANALYTICS ? format->id : CM_FORMAT_NONE) {
    case CM_FORMAT_L16:
    case CM_FORMAT_R16_SNORM:
    case CM_FORMAT_R16_SINT: return GEN_MEDIA_Y16_SNORM;
    case CM_FORMAT_RG8_SNORM: /* Intel's V8U8 */
    case CM_FORMAT_D16:
    case CM_FORMAT_R16:
    case CM_FORMAT_R16_UINT: return GEN_MEDIA_Y16_UNORM_VA;
    case CM_FORMAT_BGRA8:
    case CM_FORMAT_BGRX8: return GEN_MEDIA_Y1_UNORM;
    default: return NO_FORMAT;
    }
}

static bool holds_both_planes(enum gen_media_format format)
{
    return format == GEN_MEDIA_PLANAR_420_8 || format == GEN_MEDIA_PLANAR_420_16;
}

uint32_t media_entry_count(const struct layout *picture, enum cm_media_unit unit)
{
    return holds_both_planes(media_format(picture->format, 0, unit)) ? 1 : picture->format->plane_count;
}

struct media_plane media_describe_plane(const struct layout *picture, uint32_t plane,
                                        const struct cm_view_params *params)
{
    const struct cm_plane *planes = picture->planes;
    struct media_plane media = {
        .format = media_format(picture->format, plane, params->unit),
        .width = planes[plane].row_bytes / picture->format->planes[plane].pixel_bytes,
        .height = planes[plane].rows,
    };
    if (media.format == GEN_MEDIA_Y1_UNORM)
        media.width = 8 * planes[0].row_bytes;
    if (params->unit == CM_UNIT_VME) {
        media.width = MIN(media.width, params->width ? params->width : UINT32_MAX);
        media.height = MIN(media.height, params->height ? params->height : UINT32_MAX);
    }
    if (holds_both_planes(media.format)) {
        static const uint8_t quarters_by_row[] = {2, 0,
                                                  4}; /* between the rows, in the top one, in the other */
        media.chroma_row = MIN((planes[1].offset - planes[0].offset) / planes[0].pitch, UINT32_MAX);
        media.chroma_quarters_y = quarters_by_row[params->chroma_site / 2];
    }
    if (media.chroma_row || picture->format->paired)
        media.chroma_halves_x = params->chroma_site % 2;
    return media;
}

static bool check_picture(const struct layout *picture, const struct cm_view_params *params, unsigned ver)
{
    static const char *const units[] = {NULL, "the scaler", "the analytics unit", "VME"};
    const char *unit = units[params->unit];
    if (picture->type != CM_SURFACE_2D)
        return fail_with(CM_INVALID_ARG_VALUE, "%s reads only 2D surfaces", unit);
    struct media_plane media = media_describe_plane(picture, 0, params);
    if (media.format == NO_FORMAT || (media.format == GEN_MEDIA_PLANAR_420_16 && ver < 11))
        return fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED, "%s of Gen%u cannot read %s", unit, ver,
                         picture->format->name);
    const struct cm_plane *planes = picture->planes;
    bool chroma_is_on_a_row =
        planes[1].pitch == planes[0].pitch && media.chroma_row <= MAX_CHROMA_ROW &&
        planes[1].offset == planes[0].offset + (size_t)media.chroma_row * planes[0].pitch;
    if (holds_both_planes(media.format) && !chroma_is_on_a_row)
        return fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED,
                         "%s needs chroma to start on one of luma's first %d rows; pass a view of each plane",
                         unit, MAX_CHROMA_ROW);
    /* media-driver, CreateSampler8x8Surface in cm_device_rt_base.cpp. */
    uint32_t multiple = params->unit == CM_UNIT_SCALER && ver < 11 ? 4 : 2;
    if (holds_both_planes(media.format) && (media.width % multiple || media.height % multiple))
        return fail_with(multiple == 4 ? CM_SYSTEM_MEMORY_NOT_4PIXELS_ALIGNED : CM_INVALID_HEIGHT,
                         "%s of Gen%u needs the sides of %s to be multiples of %u, not %ux%u", unit, ver,
                         picture->format->name, multiple, media.width, media.height);
    return media.width <= MAX_MEDIA_SIDE ||
           fail_with(CM_INVALID_WIDTH, "%s reads rows of at most %d pixels, not %u", unit, MAX_MEDIA_SIDE,
                     media.width);
}

bool media_check_view(const struct layout *picture, const struct cm_view_params *params, unsigned ver)
{
    if (params->unit > CM_UNIT_VME || params->chroma_site > CM_CHROMA_BOTTOM || params->quarter_turns > 3)
        return fail_with(CM_INVALID_ARG_VALUE,
                         "the view's unit, chroma site or quarter turns are out of range");
    if (ver < 9 && params->quarter_turns)
        return fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "Gen8 cannot turn a picture as it samples it");
    if (ver > 9 && params->unit == CM_UNIT_ANALYTICS)
        return fail_with(CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "only Gen8 and Gen9 have the analytics unit");
    return !params->unit || check_picture(picture, params, ver);
}

/* `first` is 0 for the forward references and 1 for the backward ones. */
static bool list_references(struct device *device, const struct cm_view_params *view, uint32_t first,
                            cm_surface *const *handles, uint32_t count, struct vme_references *references)
{
    const char *direction = first ? "backward" : "forward";
    if (count > CM_MAX_VME_REFERENCES)
        return fail_with(CM_INVALID_ARG_VALUE, "there can be at most %d %s references, not %u",
                         CM_MAX_VME_REFERENCES, direction, count);
    if (count && !given(handles, "the list of references"))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const struct surface *picture = object_find(device, handles[i], &surface_class);
        if (!picture || !media_check_view(&picture->view, view, device->info->gen->ver))
            return fail_in_context("%s reference %u", direction, i);
        references->pictures[first + 2 * i] = handles[i];
    }
    references->count = MAX(references->count, 2 * count); /* whole pairs, as Intel's runtime binds them */
    return true;
}

cm_status cm_surface_create_vme(cm_surface *handle, const struct cm_vme_params *given_params,
                                cm_surface **vme)
{
    LOCKED struct surface *source = object_lock(handle, &surface_class);
    struct cm_vme_params params;
    if (!source || !given(vme, "the place for the VME surface") || !params_read(&params, given_params))
        return status_of(false);
    struct device *device = source->object.device;
    struct cm_view_params view = source->view_params;
    view.struct_size = sizeof view;
    view.unit = CM_UNIT_VME;

    struct vme_references *references = allocate(1, sizeof *references);
    bool are_valid = references &&
                     list_references(device, &view, 0, params.forward, params.forward_count, references) &&
                     list_references(device, &view, 1, params.backward, params.backward_count, references);
    struct surface *alias = are_valid ? surface_create_alias(source, &view, vme) : NULL;
    if (!alias) {
        free(references);
        return status_of(false);
    }
    alias->references = references;
    return CM_SUCCESS;
}
