/* A conversion has up to four steps: it rescales the samples, splits interleaved channels into planes, goes
 * between RGB and YUV, and interleaves again. */
#include "filter/convert.h"

#include "filter/matrix.h"

#define MIX_ROWS 4 /* as in kernels/color.cm */
#define GRAY_CHROMA 128

struct form form_as_yuv(struct form form)
{
    if (form.model == MODEL_RGB) {
        form.model = MODEL_YUV;
        form.packing = PACKING_PLANAR;
        form.shift_x = form.shift_y = 1;
    }
    return form;
}

static uint32_t spare_low_bits(const struct form *form)
{
    return form->samples == SAMPLES_HIGH_BITS ? 16 - form->bits : 0;
}

static uint32_t white(const struct form *form)
{
    return form->samples == SAMPLES_STRETCHED ? UINT16_MAX : form_largest_sample(form);
}

static void rescale(struct work *work, struct frame *frame, enum samples samples,
                    const struct frame *destination)
{
    struct frame result = {frame->form};
    result.form.samples = samples;
    if (frame->form.samples == samples || frame->form.bits == 16) {
        frame->form = result.form;
        return;
    }
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        if (!form_has_plane(&frame->form, i))
            continue;
        struct view from = plane_view(work, &frame->planes[i], CM_FIELD_BOTH);
        struct view to = plane_view(work, frame_make_plane(work, &result, i, destination), CM_FIELD_BOTH);
        work_run(work, work_kernel(work, "rescale"), blocks_of(to, BLOCK_ROWS), READ(from), WRITTEN(to),
                 INTEGER(spare_low_bits(&frame->form)),
                 REAL((double)white(&result.form) / white(&frame->form)), REAL(white(&result.form)),
                 INTEGER(spare_low_bits(&result.form)));
        plane_repeat_edge(work, &result.planes[i]);
    }
    frame_replace(frame, result);
}

/* The one plane of a packing that has several channels, and the planes that those take when they are apart.
 */
struct interleaving {
    unsigned plane, channel_count, channels[4];
};

static struct interleaving interleaving_of(enum packing packing)
{
    switch (packing) {
    case PACKING_RGBA: return (struct interleaving){PLANE_LUMA, 4, {0, 1, 2, 3}};
    case PACKING_BGRA: return (struct interleaving){PLANE_LUMA, 4, {2, 1, 0, 3}};
    default: return (struct interleaving){PLANE_CB, 2, {PLANE_CB, PLANE_CR, PLANE_CB, PLANE_CR}};
    }
}

/* Gives `result` the planes that it still lacks. */
static void carry_the_rest(struct work *work, struct frame *frame, struct frame result,
                           const struct frame *destination, unsigned made)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        if (form_has_plane(&result.form, i) && !(made >> i & 1))
            frame_carry_plane(work, &result, i, &frame->planes[i], destination);
    frame_replace(frame, result);
}

static void split(struct work *work, struct frame *frame)
{
    struct interleaving layout = interleaving_of(frame->form.packing);
    struct frame result = {frame->form};
    result.form.packing = PACKING_PLANAR;
    struct view packed = plane_view(work, &frame->planes[layout.plane], CM_FIELD_BOTH), apart[4];
    for (unsigned i = 0; i < ARRAY_SIZE(apart); i++)
        apart[i] = plane_view(work, frame_make_plane(work, &result, layout.channels[i], NULL), CM_FIELD_BOTH);
    work_run(work, work_kernel(work, "split<%s, %u>", pixel_type(apart[0]), layout.channel_count),
             blocks_of(apart[0], BLOCK_ROWS), READ(packed), WRITTEN(apart[0]), WRITTEN(apart[1]),
             WRITTEN(apart[2]), WRITTEN(apart[3]));

    unsigned made = 0;
    for (unsigned i = 0; i < layout.channel_count; i++) {
        plane_repeat_edge(work, &result.planes[layout.channels[i]]);
        made |= 1u << layout.channels[i];
    }
    carry_the_rest(work, frame, result, NULL, made);
}

static void merge(struct work *work, struct frame *frame, enum packing packing,
                  const struct frame *destination)
{
    struct interleaving layout = interleaving_of(packing);
    struct frame result = {frame->form};
    result.form.packing = packing;
    const struct plane *merged = frame_make_plane(work, &result, layout.plane, destination);
    struct view packed = plane_view(work, merged, CM_FIELD_BOTH), apart[4];
    for (unsigned i = 0; i < ARRAY_SIZE(apart); i++)
        apart[i] = plane_view(work, &frame->planes[layout.channels[i]], CM_FIELD_BOTH);
    struct coverage coverage = blocks_of(apart[0], BLOCK_ROWS);
    coverage.width = packed.width;
    work_run(work, work_kernel(work, "merge<%s, %u>", pixel_type(apart[0]), layout.channel_count), coverage,
             WRITTEN(packed), READ(apart[0]), READ(apart[1]), READ(apart[2]), READ(apart[3]));
    plane_repeat_edge(work, merged);
    carry_the_rest(work, frame, result, destination, 1u << layout.plane);
}

void mix_planes(struct work *work, const struct mixture *mixture, struct fields fields,
                const struct plane *to)
{
    const struct plane *const *planes = mixture->planes;
    const double *weights = mixture->weights;
    for (enum cm_field field = fields.first; field <= fields.last; field++) {
        struct view target = plane_view_to_write(work, to, field);
        work_run(work, work_kernel(work, "mix<%s>", pixel_type(target)), blocks_of(target, MIX_ROWS),
                 READ(plane_view(work, planes[0], field)), READ(plane_view(work, planes[1], field)),
                 READ(plane_view(work, planes[2], field)), WRITTEN(target), REAL(weights[0]),
                 REAL(weights[1]), REAL(weights[2]), REAL(mixture->bias + 0.5), REAL(mixture->largest),
                 INTEGER(mixture->shift_x), INTEGER(mixture->shift_y));
    }
}

static void subsample_chroma(struct work *work, const struct frame *rgb, const double weights[3],
                             struct fields fields, const struct plane *to)
{
    for (enum cm_field field = fields.first; field <= fields.last; field++) {
        struct view target = plane_view_to_write(work, to, field);
        work_run(work, work_kernel(work, "mix_halved"),
                 ((struct coverage){BLOCK_BYTES / 2, MIX_ROWS, target.width, target.height}),
                 READ(plane_view(work, &rgb->planes[0], field)),
                 READ(plane_view(work, &rgb->planes[1], field)),
                 READ(plane_view(work, &rgb->planes[2], field)), WRITTEN(target), REAL(weights[0] / 4),
                 REAL(weights[1] / 4), REAL(weights[2] / 4), REAL(GRAY_CHROMA + 0.5));
    }
}

static void change_model(struct work *work, struct frame *frame, struct form form, struct fields fields)
{
    bool to_rgb = form.model == MODEL_RGB;
    struct matrix matrix = to_rgb ? matrix_to_rgb(DEFAULT_MATRIX) : matrix_to_yuv(DEFAULT_MATRIX);
    struct frame result = {form_planar(form)};
    for (unsigned i = 0; i < 3; i++) {
        const double *row = matrix.m[i];
        const struct plane *to = frame_make_plane(work, &result, i, NULL);
        const struct mixture mixture = {
            .planes = {&frame->planes[0], &frame->planes[1], &frame->planes[2]},
            .weights = {row[0], row[1], row[2]},
            .bias = to_rgb ? -GRAY_CHROMA * (row[1] + row[2]) : 0,
            .largest = UINT8_MAX,
            .shift_x = frame->form.shift_x,
            .shift_y = frame->form.shift_y,
        };
        if (to_rgb || i == PLANE_LUMA)
            mix_planes(work, &mixture, fields, to);
        else
            subsample_chroma(work, frame, row, fields, to);
    }
    result.planes[PLANE_ALPHA] = plane_share(&frame->planes[PLANE_ALPHA]);
    frame_repeat_edges(work, &result, frame);
    frame_replace(frame, result);
}

static bool interleaves_chroma(enum packing packing)
{
    return packing == PACKING_SEMIPLANAR || packing == PACKING_NV12;
}

static void repack(struct work *work, struct frame *frame, struct form form, struct fields fields,
                   const struct frame *destination)
{
    if (frame->form.model == form.model && frame->form.packing == form.packing)
        return;
    if (interleaves_chroma(frame->form.packing) && interleaves_chroma(form.packing)) {
        carry_the_rest(work, frame, (struct frame){form}, destination, 0);
        return;
    }
    if (frame->form.packing != PACKING_PLANAR)
        split(work, frame);
    if (frame->form.model != form.model)
        change_model(work, frame, form, fields);
    if (form.packing != PACKING_PLANAR)
        merge(work, frame, form.packing, destination);
}

void frame_convert(struct work *work, struct frame *frame, struct form form, struct fields fields,
                   const struct frame *destination)
{
    if (work->status != CM_SUCCESS)
        return;
    rescale(work, frame, form.samples, destination);
    repack(work, frame, form, fields, destination);
}
