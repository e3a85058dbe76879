/* The host's side of the built-in filters. Their kernels are in kernels/. */
#include "filter/builtin.h"

#include "filter/convert.h"
#include "filter/matrix.h"

#include <string.h>

/* The pixels that a thread makes, as in the kernels. */
#define NEIGHBOURS_ROWS (BLOCK_ROWS - 2)
#define DENOISE_WIDTH 16
#define DENOISE_HEIGHT 8

#define ALL_PLANES 0xF

typedef void field_filter(const struct builtin_call *call, struct view from, struct view to);

static const struct plane *result_plane(const struct builtin_call *call, unsigned plane)
{
    return frame_make_plane(call->work, call->result, plane, call->destination);
}

/* Bit i of `planes` chooses plane i. */
static void filter_planes(const struct builtin_call *call, unsigned planes, field_filter *filter)
{
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        if (!(planes >> i & 1) || !form_has_plane(&call->source->form, i))
            continue;
        for (enum cm_field field = call->fields.first; field <= call->fields.last; field++) {
            struct view to = plane_view_to_write(call->work, result_plane(call, i), field);
            if (to.height)
                filter(call, plane_view(call->work, &call->source->planes[i], field), to);
        }
    }
}

static unsigned luma_or_rgb(const struct builtin_call *call)
{
    return call->source->form.model == MODEL_RGB ? 0x7 : 1u << PLANE_LUMA;
}

/* ---- blur ---- */

/* Between the passes the samples fill 16 bits. */
static void blur_field(const struct builtin_call *call, struct view from, struct view to)
{
    struct work *work = call->work;
    uint32_t side = (uint32_t)call->settings[0] + 1, gain = 1u << (16 - call->source->form.bits);
    uint32_t strip = work->wants_many_threads ? 32 : 128;
    struct bands bands = work_bands(work, from.width, from.height);
    work_run(work, work_kernel(work, "blur_rows<%s>", pixel_type(from)),
             ((struct coverage){LINE_PIXELS, strip, bands.columns, bands.rows}), READ(from), WRITTEN(bands),
             INTEGER(bands.columns), INTEGER(bands.rows), INTEGER(strip), INTEGER(side),
             REAL((double)gain / (side * side)));
    work_run(work, work_kernel(work, "blur_columns<%s>", pixel_type(to)),
             ((struct coverage){strip, LINE_PIXELS, to.width, to.height}), READ(bands), WRITTEN(to),
             INTEGER(bands.columns), INTEGER(to.width), INTEGER(strip), INTEGER(side),
             REAL(1.0 / (gain * side * side)));
}

static void blur(const struct builtin_call *call)
{
    filter_planes(call, ALL_PLANES, blur_field);
}

/* ---- sharpen, edges and median ---- */

static const char *sum_type(struct view view)
{
    return view.pixel_bytes == 1 ? "short" : "int";
}

static void sharpen_field(const struct builtin_call *call, struct view from, struct view to)
{
    work_run(call->work, work_kernel(call->work, "sharpen<%s, %s>", pixel_type(to), sum_type(to)),
             blocks_of(to, NEIGHBOURS_ROWS), READ(from), WRITTEN(to), REAL(call->settings[0]),
             REAL(form_largest_sample(&call->source->form)));
}

static void sharpen(const struct builtin_call *call)
{
    filter_planes(call, luma_or_rgb(call), sharpen_field);
}

static void edges_field(const struct builtin_call *call, struct view from, struct view to)
{
    work_run(call->work, work_kernel(call->work, "edges<%s, %s>", pixel_type(to), sum_type(to)),
             blocks_of(to, NEIGHBOURS_ROWS), READ(from), WRITTEN(to),
             INTEGER(form_largest_sample(&call->source->form)));
}

static uint32_t gray_chroma(const struct form *form)
{
    return 1u << (form->bits - 1);
}

static void edges(const struct builtin_call *call)
{
    const struct form *form = &call->source->form;
    filter_planes(call, luma_or_rgb(call), edges_field);
    for (unsigned i = PLANE_CB; form->model == MODEL_YUV && i <= PLANE_CR; i++)
        plane_fill(call->work, result_plane(call, i),
                   gray_chroma(form) * (form->bits > 8 ? 0x10001 : 0x1010101));
}

static void median_field(const struct builtin_call *call, struct view from, struct view to)
{
    work_run(call->work, work_kernel(call->work, "median<%s>", pixel_type(to)),
             blocks_of(to, NEIGHBOURS_ROWS), READ(from), WRITTEN(to));
}

static void median(const struct builtin_call *call)
{
    filter_planes(call, ALL_PLANES, median_field);
}

/* ---- denoise ---- */

static void denoise_field(const struct builtin_call *call, enum cm_field field)
{
    struct work *work = call->work;
    const struct form *form = &call->source->form;
    bool has_chroma = form->model == MODEL_YUV;
    struct view from[3], to[3];
    for (unsigned i = 0; i < 3; i++) {
        unsigned plane = has_chroma ? i : PLANE_LUMA;
        from[i] = plane_view(work, &call->source->planes[plane], field);
        to[i] = plane_view_to_write(work, result_plane(call, plane), field);
    }
    /* The strength is a variance of 8-bit samples. */
    double strength = call->settings[0] * (1u << 2 * (form->bits - 8));
    work_run(work, work_kernel(work, "denoise<%s, %u, %u>", pixel_type(to[0]), form->shift_x, form->shift_y),
             ((struct coverage){DENOISE_WIDTH, DENOISE_HEIGHT, to[0].width, to[0].height}), READ(from[0]),
             WRITTEN(to[0]), READ(from[1]), WRITTEN(to[1]), READ(from[2]), WRITTEN(to[2]), REAL(strength),
             INTEGER(has_chroma && to[1].height));
}

static void denoise(const struct builtin_call *call)
{
    for (enum cm_field field = call->fields.first; call->settings[0] > 0 && field <= call->fields.last;
         field++)
        denoise_field(call, field);
}

/* ---- color ---- */

enum { COLOR_FROM, COLOR_TO };
#define MATRIX_OF_STREAM (-1)

static const char *const matrix_names[] = {"601", "709", "2020", NULL};
static const uint32_t matrices[] = {601, 709, 2020};

static void describe_color(const double *settings, const uint32_t size[2], struct cm_video_format *format)
{
    if (form_of_format(format).model == MODEL_YUV)
        format->matrix = matrices[(int)settings[COLOR_TO]];
}

/* Gray stays gray, so the new chroma, and the change in luma, depend on the old chroma alone. */
static void color(const struct builtin_call *call)
{
    const struct frame *source = call->source;
    uint32_t from = call->format->matrix ? call->format->matrix : DEFAULT_MATRIX;
    if (call->settings[COLOR_FROM] != MATRIX_OF_STREAM)
        from = matrices[(int)call->settings[COLOR_FROM]];
    uint32_t to = matrices[(int)call->settings[COLOR_TO]];
    if (from == to)
        return;

    /* In the limited range, luma has 219 steps where chroma has 224. */
    bool is_full = call->format->full_range || form_of_format(call->format).model == MODEL_RGB;
    struct matrix matrix = matrix_between(from, to);
    double gray = gray_chroma(&source->form);
    for (unsigned i = PLANE_LUMA; i <= PLANE_CR; i++) {
        bool is_luma = i == PLANE_LUMA;
        double steps = is_luma && !is_full ? 219.0 / 224 : 1, u = steps * matrix.m[i][1],
               v = steps * matrix.m[i][2];
        const struct mixture mixture = {
            .planes = {&source->planes[i], &source->planes[PLANE_CB], &source->planes[PLANE_CR]},
            .weights = {is_luma, u, v},
            .bias = (is_luma ? 0 : gray) - gray * (u + v),
            .largest = form_largest_sample(&source->form),
            .shift_x = is_luma ? source->form.shift_x : 0,
            .shift_y = is_luma ? source->form.shift_y : 0,
        };
        mix_planes(call->work, &mixture, call->fields, result_plane(call, i));
    }
}

/* ---- scale ---- */

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

/* The pixels change their shape, so that the picture keeps its own. */
static void describe_scale(const double *settings, const uint32_t size[2], struct cm_video_format *format)
{
    if (!format->aspect_num || !format->aspect_den)
        return;
    uint64_t num = (uint64_t)format->aspect_num * format->width * size[1];
    uint64_t den = (uint64_t)format->aspect_den * format->height * size[0];
    uint64_t divisor = MAX(greatest_common_divisor(num, den), 1);
    /* Other programs hold both in an int. */
    divisor *= MAX(DIV_ROUND_UP(MAX(num, den) / divisor, INT32_MAX), 1);
    format->aspect_num = (uint32_t)MAX(num / divisor, 1);
    format->aspect_den = (uint32_t)MAX(den / divisor, 1);
}

static void scale(const struct builtin_call *call)
{
    const struct form *from = &call->source->form, *to = &call->result->form;
    if (from->width == to->width && from->height == to->height)
        return;
    call->scaler->method = (enum scale_method)call->settings[0];
    call->scaler->siting = call->format->siting;
    for (unsigned i = 0; i < PLANE_COUNT; i++)
        for (enum cm_field field = call->fields.first; form_has_plane(from, i) && field <= call->fields.last;
             field++)
            scale_plane(call->work, call->scaler, call->source, i, field, result_plane(call, i));
}

/* ---- The table ---- */

static const struct builtin builtins[] = {
    {"denoise", denoise, {{"strength", 80, 0, 32767}}, .needs_yuv = true},
    {"scale",
     scale,
     {{"method", SCALE_BILINEAR, .choices = scale_method_names}},
     .resizes = true,
     .describe = describe_scale},
    {"sharpen", sharpen, {{"amount", 1, 0, 16, .takes_fractions = true}}},
    {"blur", blur, {{"radius", 2, 1, 16}}},
    {"edges", edges},
    {"median", median},
    {"color",
     color,
     {[COLOR_FROM] = {"from", MATRIX_OF_STREAM, .choices = matrix_names},
      [COLOR_TO] = {"to", 1, .choices = matrix_names}},
     .needs_yuv = true,
     .needs_chroma = true,
     .describe = describe_color},
};

const struct builtin *builtin_at(unsigned index)
{
    return index < ARRAY_SIZE(builtins) ? &builtins[index] : NULL;
}

const struct builtin *builtin_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
        if (!strcasecmp(builtins[i].name, name))
            return &builtins[i];
    return NULL;
}
