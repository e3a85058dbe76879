/* Lays a picture in host memory out as surfaces, and copies between the two, interleaving or splitting the
 * chroma planes where their layouts differ. */
#include "filter/frame.h"

#include <string.h>

/* A plane's samples in memory. */
struct rows {
    uint8_t *data;
    size_t stride;
    uint32_t width, height, pixel_bytes;
};

bool picture_is_rgb(enum cm_format format)
{
    return format == CM_FORMAT_RGBA8 || format == CM_FORMAT_BGRA8 || format == CM_FORMAT_BGRX8;
}

bool picture_fits_nv12(const struct picture *picture)
{
    return picture->format == CM_FORMAT_R8 && (picture->plane_count == 2 || picture->plane_count == 3) &&
           picture->shift_x == 1 && picture->shift_y == 1;
}

static bool is_interleaved(const struct picture *picture, unsigned plane)
{
    return picture->plane_count == 2 && plane == 1;
}

static struct rows picture_rows(const struct picture *picture, unsigned plane)
{
    bool chroma = plane == 1 || plane == 2;
    uint32_t sample_bytes = picture_is_rgb(picture->format) ? 4 : picture->format == CM_FORMAT_R16 ? 2 : 1;
    return (struct rows){
        .data = picture->data[plane],
        .stride = picture->stride[plane],
        .width = DIV_ROUND_UP(picture->width, 1u << (chroma ? picture->shift_x : 0)),
        .height = DIV_ROUND_UP(picture->height, 1u << (chroma ? picture->shift_y : 0)),
        .pixel_bytes = sample_bytes << is_interleaved(picture, plane),
    };
}

size_t picture_pack(struct picture *picture, uint8_t *memory)
{
    size_t size = 0;
    for (unsigned i = 0; i < picture->plane_count; i++) {
        struct rows rows = picture_rows(picture, i);
        picture->data[i] = memory ? memory + size : NULL;
        picture->stride[i] = (size_t)rows.width * rows.pixel_bytes;
        size += picture->stride[i] * rows.height;
    }
    return size;
}

/* A second plane is NV12's. */
static struct rows surface_rows(const struct cm_surface_info *info, unsigned plane)
{
    const struct cm_plane *layout = &info->planes[plane];
    uint32_t pixel_bytes = info->pixel_bytes << plane;
    return (struct rows){NULL, layout->pitch, layout->row_bytes / pixel_bytes, layout->rows, pixel_bytes};
}

static cm_surface **next_plane(struct frame *frame, struct rows rows)
{
    frame->plane_size[frame->plane_count][0] = rows.width;
    frame->plane_size[frame->plane_count][1] = rows.height;
    return &frame->planes[frame->plane_count++];
}

bool frame_adopt(cm_surface *surface, uint32_t width, uint32_t height, struct frame *frame,
                 struct error *error)
{
    *frame = (struct frame){.whole = surface};
    struct cm_surface_info info = {.struct_size = sizeof info};
    if (!succeeded(cm_surface_get_info(surface, &info), error))
        return false;
    frame->format = info.format;
    for (uint32_t i = 0; i < info.plane_count; i++) {
        struct rows rows = {.width = DIV_ROUND_UP(width, 1u << i), .height = DIV_ROUND_UP(height, 1u << i)};
        const struct cm_view_params *view =
            cm_view_params(.plane = i + 1, .width = rows.width, .height = rows.height);
        if (!succeeded(cm_surface_create_alias(surface, view, next_plane(frame, rows)), error))
            return false;
    }
    return succeeded(cm_surface_set_view(
                         surface, cm_view_params(.width = info.plane_count > 1 ? ALIGN_UP(width, 2) : width,
                                                 .height = height)),
                     error);
}

static bool create_surface(cm_device *device, uint32_t width, uint32_t height, enum cm_format format,
                           cm_surface **surface, struct error *error)
{
    return succeeded(cm_surface_create(device,
                                       cm_surface_params(.width = width, .height = height, .format = format),
                                       surface),
                     error);
}

bool frame_create(cm_device *device, const struct picture *picture, bool as_nv12, struct frame *frame,
                  struct error *error)
{
    *frame = (struct frame){.format = picture->format};
    uint32_t width = ALIGN_UP(picture->width, 4), height = ALIGN_UP(picture->height, 2);
    bool ok = !as_nv12 || (create_surface(device, width, height, CM_FORMAT_NV12, &frame->whole, error) &&
                           frame_adopt(frame->whole, width, height, frame, error));
    for (unsigned i = 0; ok && !as_nv12 && i < picture->plane_count; i++) {
        struct rows rows = picture_rows(picture, i);
        enum cm_format format = picture->format;
        if (is_interleaved(picture, i))
            format = format == CM_FORMAT_R8 ? CM_FORMAT_RG8 : CM_FORMAT_RG16;
        ok = create_surface(device, rows.width, rows.height, format, next_plane(frame, rows), error);
    }
    frame->full_range = picture->full_range;
    return ok;
}

void frame_release(struct frame *frame)
{
    for (unsigned i = 0; i < frame->plane_count; i++)
        cm_surface_destroy(&frame->planes[i]);
    cm_surface_destroy(&frame->whole);
    *frame = (struct frame){0};
}

static void widen_samples(uint16_t *to, const uint16_t *from, size_t count, unsigned shift)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint16_t)(from[i] << shift);
}

static void narrow_samples(uint16_t *to, const uint16_t *from, size_t count, unsigned shift)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint16_t)(MIN(from[i] + (1u << shift) / 2, UINT16_MAX) >> shift);
}

static void interleave(uint8_t *restrict pairs, const uint8_t *u, const uint8_t *v, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = u[i];
        pairs[2 * i + 1] = v[i];
    }
}

static void deinterleave(uint8_t *restrict u, uint8_t *restrict v, const uint8_t *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        u[i] = pairs[2 * i];
        v[i] = pairs[2 * i + 1];
    }
}

/* Where the device's plane is larger, the edge repeats: that is what reads beyond the picture would give. */
static void upload_plane(struct rows device, const struct picture *picture, unsigned plane)
{
    struct rows host = picture_rows(picture, plane);
    size_t pixel = device.pixel_bytes;
    for (uint32_t y = 0; y < device.height; y++) {
        uint32_t host_y = MIN(y, host.height - 1);
        uint8_t *to = device.data + y * device.stride;
        const uint8_t *from = host.data + host_y * host.stride;
        if (pixel != host.pixel_bytes)
            interleave(to, from, picture->data[2] + host_y * picture->stride[2], host.width);
        else if (picture->spare_bits)
            widen_samples((void *)to, (const void *)from, host.width * pixel / 2, picture->spare_bits);
        else
            memcpy(to, from, host.width * pixel);
        for (uint32_t x = host.width; x < device.width; x++)
            memcpy(to + x * pixel, to + (x - 1) * pixel, pixel);
    }
}

static void download_plane(struct rows device, const struct picture *picture, unsigned plane)
{
    struct rows host = picture_rows(picture, plane);
    size_t pixel = device.pixel_bytes;
    for (uint32_t y = 0; y < host.height; y++) {
        uint8_t *to = host.data + y * host.stride;
        const uint8_t *from = device.data + y * device.stride;
        if (pixel != host.pixel_bytes)
            deinterleave(to, picture->data[2] + y * picture->stride[2], from, host.width);
        else if (picture->spare_bits)
            narrow_samples((void *)to, (const void *)from, host.width * pixel / 2, picture->spare_bits);
        else
            memcpy(to, from, host.width * pixel);
    }
}

static bool transfer(const struct frame *frame, const struct picture *picture, enum cm_access access,
                     struct error *error)
{
    for (unsigned plane = 0; plane < frame->plane_count;) {
        cm_surface *surface = frame->whole ? frame->whole : frame->planes[plane];
        struct cm_surface_info info = {.struct_size = sizeof info};
        void *memory;
        if (!succeeded(cm_surface_get_info(surface, &info), error) ||
            !succeeded(cm_surface_map(surface, access, &memory), error))
            return false;
        for (uint32_t i = 0; i < info.plane_count; i++, plane++) {
            struct rows rows = surface_rows(&info, i);
            rows.data = (uint8_t *)memory + info.planes[i].offset;
            (access == CM_ACCESS_WRITE ? upload_plane : download_plane)(rows, picture, plane);
        }
        if (!succeeded(cm_surface_unmap(surface), error))
            return false;
    }
    return true;
}

bool frame_upload(const struct frame *frame, const struct picture *picture, struct error *error)
{
    return transfer(frame, picture, CM_ACCESS_WRITE, error);
}

bool frame_download(const struct frame *frame, const struct picture *picture, struct error *error)
{
    return transfer(frame, picture, CM_ACCESS_READ, error);
}
