/* Finds images for the planes of frames, and runs the kernels that only move their bytes. */
#include "filter/frame.h"

#define DWORD_BYTES 4

static struct plane take_plane(struct work *work, enum image_use use, struct plane_shape shape)
{
    struct plane plane = {.shape = shape};
    if (work->status == CM_SUCCESS)
        work_check(work, image_take(&work->pool, use, shape.width, shape.height, shape.format, &plane.image));
    return plane;
}

struct plane plane_create(struct work *work, struct plane_shape shape)
{
    return take_plane(work, IMAGE_FOR_KERNELS, shape);
}

struct plane plane_share(const struct plane *plane)
{
    image_retain(plane->image);
    return *plane;
}

void plane_release(struct plane *plane)
{
    image_release(plane->image);
    *plane = (struct plane){0};
}

struct view plane_view(struct work *work, const struct plane *plane, enum cm_field field)
{
    struct view view = {NULL, plane->shape.width, plane->shape.height, plane->shape.pixel_bytes};
    if (view.height == 1)
        field = CM_FIELD_BOTH;
    if (field != CM_FIELD_BOTH)
        view.height = (view.height + (field == CM_FIELD_TOP)) / 2;
    if (work->status == CM_SUCCESS)
        work_check(work, image_view(plane->image, plane->part, field, &view.surface));
    return view;
}

struct view plane_view_to_write(struct work *work, const struct plane *plane, enum cm_field field)
{
    struct view view = plane_view(work, plane, field);
    if (plane->shape.height == 1 && field == CM_FIELD_BOTTOM)
        view.height = 0;
    return view;
}

void plane_copy(struct work *work, const struct plane *from, const struct plane *to)
{
    struct view source = plane_view(work, from, CM_FIELD_BOTH), target = plane_view(work, to, CM_FIELD_BOTH);
    work_run(work, work_kernel(work, "copy"), blocks_of(target, BLOCK_ROWS), READ(source), WRITTEN(target));
}

void plane_fill(struct work *work, const struct plane *plane, uint32_t pattern)
{
    struct view target = plane_view(work, plane, CM_FIELD_BOTH);
    work_run(work, work_kernel(work, "fill"), blocks_of(target, BLOCK_ROWS), WRITTEN(target),
             INTEGER(pattern));
}

void plane_repeat_edge(struct work *work, const struct plane *plane)
{
    uint32_t row_bytes = plane->shape.width * plane->shape.pixel_bytes, valid_bytes = row_bytes % DWORD_BYTES;
    if (!valid_bytes)
        return;
    struct view view = plane_view(work, plane, CM_FIELD_BOTH);
    work_run(work, work_kernel(work, "repeat_edge"), ((struct coverage){1, BLOCK_ROWS, 1, view.height}),
             WRITTEN(view), INTEGER(row_bytes / DWORD_BYTES), INTEGER(8 * valid_bytes),
             INTEGER(8 * view.pixel_bytes));
}

struct frame frame_share(const struct frame *frame)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        image_retain(frame->planes[i].image);
    return *frame;
}

void frame_release(struct frame *frame)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        plane_release(&frame->planes[i]);
    *frame = (struct frame){0};
}

void frame_replace(struct frame *frame, struct frame other)
{
    frame_release(frame);
    *frame = other;
}

/* The frame takes over the reference. */
static void set_luma_and_chroma(struct frame *frame, struct image *image)
{
    image_retain(image);
    frame->planes[PLANE_LUMA] = (struct plane){image, 1, form_plane_shape(&frame->form, PLANE_LUMA)};
    frame->planes[PLANE_CB] = (struct plane){image, 2, form_plane_shape(&frame->form, PLANE_CB)};
}

static bool lies_in_nv12(const struct frame *frame, unsigned plane)
{
    return frame->form.packing == PACKING_NV12 && plane != PLANE_ALPHA;
}

static void add_new_plane(struct work *work, struct frame *frame, unsigned plane, enum image_use use)
{
    if (lies_in_nv12(frame, plane)) {
        struct plane_shape shape = form_plane_shape(&frame->form, PLANE_LUMA);
        shape.format = CM_FORMAT_NV12;
        set_luma_and_chroma(frame, take_plane(work, use, shape).image);
    } else {
        frame->planes[plane] = take_plane(work, use, form_plane_shape(&frame->form, plane));
    }
}

static bool has_shape(const struct plane *plane, struct plane_shape shape)
{
    return plane->shape.width == shape.width && plane->shape.height == shape.height &&
           plane->shape.format == shape.format;
}

const struct plane *frame_make_plane(struct work *work, struct frame *frame, unsigned plane,
                                     const struct frame *destination)
{
    if (frame->planes[plane].image)
        return &frame->planes[plane];

    const struct plane *offered = frame_exists(destination) ? &destination->planes[plane] : NULL;
    if (!offered || !has_shape(offered, form_plane_shape(&frame->form, plane)) ||
        (lies_in_nv12(frame, plane) && !lies_in_nv12(destination, plane)))
        add_new_plane(work, frame, plane, IMAGE_FOR_KERNELS);
    else if (lies_in_nv12(frame, plane))
        set_luma_and_chroma(frame, plane_share(offered).image);
    else
        frame->planes[plane] = plane_share(offered);
    return &frame->planes[plane];
}

static bool is_same_plane(const struct plane *a, const struct plane *b)
{
    return a->image == b->image && a->part == b->part;
}

void frame_repeat_edges(struct work *work, const struct frame *frame, const struct frame *source)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        if (!source || !is_same_plane(&frame->planes[i], &source->planes[i]))
            plane_repeat_edge(work, &frame->planes[i]);
}

void frame_copy_to(struct work *work, const struct frame *frame, const struct frame *target)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        if (!is_same_plane(&frame->planes[i], &target->planes[i]))
            plane_copy(work, &frame->planes[i], &target->planes[i]);
}

void frame_carry_plane(struct work *work, struct frame *frame, unsigned plane, const struct plane *samples,
                       const struct frame *destination)
{
    if (!lies_in_nv12(frame, plane) && has_shape(samples, form_plane_shape(&frame->form, plane))) {
        frame->planes[plane] = plane_share(samples);
        return;
    }
    const struct plane *copy = frame_make_plane(work, frame, plane, destination);
    if (!is_same_plane(copy, samples))
        plane_copy(work, samples, copy);
    plane_repeat_edge(work, copy);
}

void frame_own(struct work *work, struct frame *frame)
{
    struct frame owned = {frame->form};
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        const struct plane *plane = &frame->planes[i];
        if (plane->image && plane->image->use == IMAGE_OF_CALLER) {
            plane_copy(work, plane, frame_make_plane(work, &owned, i, NULL));
        } else {
            owned.planes[i] = plane_share(plane);
        }
    }
    frame_repeat_edges(work, &owned, frame);
    frame_replace(frame, owned);
}

struct frame frame_for_upload(struct work *work, struct form form)
{
    /* That costs nothing, and a CM kernel that takes whole frames then needs no copy. */
    if (form.packing == PACKING_SEMIPLANAR && form_fills_nv12(&form))
        form.packing = PACKING_NV12;
    struct frame frame = {form};
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        if (form_has_plane(&form, i) && !frame.planes[i].image)
            add_new_plane(work, &frame, i, IMAGE_FOR_UPLOADS);
    return frame;
}

/* Sets the form's packing to the surface's, if that can hold such frames. */
static bool take_packing(struct form *form, enum cm_format format)
{
    bool is_420 = form->packing == PACKING_SEMIPLANAR && form->shift_x == 1 && form->shift_y == 1;
    switch (format) {
    case CM_FORMAT_NV12:
        if (is_420 && form_fills_nv12(form))
            form->packing = PACKING_NV12;
        return is_420 && form->bits == 8;
    case CM_FORMAT_P010:
    case CM_FORMAT_P016: return is_420 && form->bits > 8;
    case CM_FORMAT_RGBA8: form->packing = PACKING_RGBA; return form->model == MODEL_RGB;
    case CM_FORMAT_BGRA8: form->packing = PACKING_BGRA; return form->model == MODEL_RGB;
    default: return false;
    }
}

struct frame frame_of_surface(struct work *work, struct form form, cm_surface *surface)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    if (!work_check(work, cm_surface_get_info(surface, &info)))
        return (struct frame){0};
    if (info.type != CM_SURFACE_2D || !take_packing(&form, info.format))
        work->status =
            error_code(&work->error, CM_SURFACE_FORMAT_NOT_SUPPORTED,
                       "a frame's surface must be nv12, p010, p016, rgba8 or bgra8, as its format says");
    else if (info.width < form.width || info.height < form.height)
        work->status =
            error_code(&work->error, CM_INVALID_ARG_VALUE, "a surface of %ux%u cannot hold a frame of %ux%u",
                       info.width, info.height, form.width, form.height);

    struct frame frame = {form};
    struct image *image;
    if (work->status != CM_SUCCESS ||
        !work_check(work, image_wrap(&work->pool, surface, form.width, form.height, &image)))
        return (struct frame){0};
    if (form.model == MODEL_RGB)
        frame.planes[PLANE_LUMA] = (struct plane){image, 0, form_plane_shape(&form, PLANE_LUMA)};
    else
        set_luma_and_chroma(&frame, image);
    return frame;
}
