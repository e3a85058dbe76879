/* The host only copies rows. Whatever else a kernel wants of a frame is done on the device, by convert.c. */
#include "filter/transfer.h"

#include <string.h>

/* NV12's chroma is mapped with its luma. */
static bool shares_mapping(const struct frame *frame, unsigned plane)
{
    return plane == PLANE_CB && frame->planes[PLANE_CB].image == frame->planes[PLANE_LUMA].image;
}

static void unmap_planes(const struct frame *frame, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (frame->planes[i].image && !shares_mapping(frame, i))
            cm_surface_unmap(frame->planes[i].image->surface);
}

cm_status frame_map(const struct frame *frame, enum cm_access access, struct cm_video_frame *mapped)
{
    void *memory = NULL;
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        const struct plane *plane = &frame->planes[i];
        if (!plane->image)
            continue;
        cm_status status =
            shares_mapping(frame, i) ? CM_SUCCESS : cm_surface_map(plane->image->surface, access, &memory);
        if (status != CM_SUCCESS) {
            unmap_planes(frame, i);
            return status;
        }
        const struct cm_plane *layout = &plane->image->layout.planes[plane->part ? plane->part - 1 : 0];
        mapped->planes[i] = (uint8_t *)memory + layout->offset;
        mapped->strides[i] = layout->pitch;
    }
    return CM_SUCCESS;
}

void frame_unmap(const struct frame *frame)
{
    unmap_planes(frame, PLANE_COUNT);
}

static size_t row_bytes(struct plane_shape shape)
{
    return (size_t)shape.width * shape.pixel_bytes;
}

cm_status host_frame_check(const struct form *form, const struct cm_video_frame *host)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        size_t needed = row_bytes(form_plane_shape(form, i));
        if (needed && (!host->planes[i] || host->strides[i] < needed)) {
            struct error error;
            error_set(&error, "plane %u of the frame is missing, or its stride is below %zu bytes", i,
                      needed);
            return cm_set_error(CM_INVALID_ARG_VALUE, error.text);
        }
    }
    return CM_SUCCESS;
}

void host_frame_copy(const struct form *form, const struct cm_video_frame *to,
                     const struct cm_video_frame *from)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        struct plane_shape shape = form_plane_shape(form, i);
        for (size_t y = 0; form_has_plane(form, i) && y < shape.height; y++)
            memcpy((uint8_t *)to->planes[i] + y * to->strides[i],
                   (const uint8_t *)from->planes[i] + y * from->strides[i], row_bytes(shape));
    }
}
