/* Each sample of the result is a weighted sum of the samples around its place in the source. The window of
 * weights widens when the picture shrinks, so that it does not alias. */
#include "filter/scale.h"

#include <math.h>
#include <stdlib.h>

#define TAPS_PER_RECORD 2
#define LINES_PER_RECORD 4

const char *const scale_method_names[] = {
    [SCALE_BILINEAR] = "bilinear", [SCALE_BICUBIC] = "bicubic", [SCALE_LANCZOS] = "lanczos", NULL};

/* As kernels/scale.cm reads it. */
struct record {
    int32_t lines[LINES_PER_RECORD];
    float weights[TAPS_PER_RECORD][LINES_PER_RECORD];
    int32_t unused[LINES_PER_RECORD];
};

/* ---- The windows, as functions of the distance, which is below their reach ---- */

static double triangle(double x)
{
    return 1 - x;
}

static double catmull_rom(double x)
{
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((-0.5 * x + 2.5) * x - 4) * x + 2;
}

static double lanczos3(double x)
{
    return x > 0 ? 3 * sin(M_PI * x) * sin(M_PI * x / 3) / (M_PI * M_PI * x * x) : 1;
}

static const struct window {
    double (*weight)(double distance);
    double reach;
} windows[] = {
    [SCALE_BILINEAR] = {triangle, 1}, [SCALE_BICUBIC] = {catmull_rom, 2}, [SCALE_LANCZOS] = {lanczos3, 3}};

/* ---- The weights ---- */

/* Sample k of the result lies at first + k * ratio, counted in samples of the source. */
struct axis {
    uint32_t from, to;
    double first, ratio;
};

/* `site` is where a sample lies in its own cell, from 0 to 1. */
static struct axis whole_axis(uint32_t from, uint32_t to, double site)
{
    double ratio = (double)from / to;
    return (struct axis){from, to, site * ratio - site, ratio};
}

/* A field's row k is row 2k, or 2k + 1, of its frame. */
static struct axis field_axis(struct axis frame, enum cm_field field, uint32_t from, uint32_t to)
{
    int parity = field == CM_FIELD_BOTTOM;
    return (struct axis){from, to, (frame.first + parity * frame.ratio - parity) / 2, frame.ratio};
}

/* Enters the weights of result k into its `steps` records. Taps beyond the edge go to the edge's sample, so
 * no window has more of them than the source has samples. */
static void weigh(const struct window *window, struct axis axis, uint32_t k, double gain,
                  struct record *records, uint32_t steps)
{
    double center = axis.first + k * axis.ratio, stretch = fmax(axis.ratio, 1);
    int32_t last_sample = (int32_t)axis.from - 1, room = (int32_t)steps * TAPS_PER_RECORD;
    int32_t first = (int32_t)floor(center - window->reach * stretch) + 1;
    int32_t last = (int32_t)ceil(center + window->reach * stretch) - 1;
    int32_t start = MAX(MIN(first, last_sample + 1 - room), 0);

    double total = 0;
    for (int32_t i = first; i <= last; i++)
        total += window->weight(fabs(i - center) / stretch);
    for (int32_t i = first; i <= last; i++) {
        int32_t tap = MIN(CLAMP(i, 0, last_sample) - start, room - 1);
        records[tap / TAPS_PER_RECORD].weights[tap % TAPS_PER_RECORD][k % LINES_PER_RECORD] +=
            (float)(window->weight(fabs(i - center) / stretch) * gain / total);
    }
    for (uint32_t i = 0; i < steps; i++)
        records[i].lines[k % LINES_PER_RECORD] = start + (int32_t)i * TAPS_PER_RECORD;
}

static void make_taps(struct work *work, enum scale_method method, struct axis axis, double gain,
                      struct taps *taps)
{
    if (taps->surface || work->status != CM_SUCCESS)
        return;
    const struct window *window = &windows[method];
    uint32_t tap_count = MIN((uint32_t)ceil(2 * window->reach * fmax(axis.ratio, 1)), axis.from);
    taps->steps = DIV_ROUND_UP(tap_count, TAPS_PER_RECORD);

    /* The kernels make whole tiles. Their lines past the end get weights of zero. */
    size_t count = (size_t)ALIGN_UP(axis.to, LINE_PIXELS) / LINES_PER_RECORD * taps->steps;
    struct record *records;
    if (!work_check(work, cm_buffer_create(work->device, count * sizeof *records, &taps->surface)) ||
        !work_check(work, cm_surface_map(taps->surface, CM_ACCESS_READ_WRITE, (void **)&records)))
        return;
    for (uint32_t k = 0; k < axis.to; k++)
        weigh(window, axis, k, gain, &records[(size_t)(k / LINES_PER_RECORD) * taps->steps], taps->steps);
    work_check(work, cm_surface_unmap(taps->surface));
}

void scaler_release(struct scaler *scaler)
{
    cm_surface_destroy(&scaler->luma.across.surface);
    cm_surface_destroy(&scaler->chroma.across.surface);
    for (size_t i = 0; i < ARRAY_SIZE(scaler->luma.down); i++) {
        cm_surface_destroy(&scaler->luma.down[i].surface);
        cm_surface_destroy(&scaler->chroma.down[i].surface);
    }
}

/* ---- The passes ---- */

/* A co-sited chroma sample lies on the first of the luma samples that it serves. */
static double site(bool is_cosited, unsigned shift)
{
    return is_cosited ? 0.5 / (1u << shift) : 0.5;
}

void scale_plane(struct work *work, struct scaler *scaler, const struct frame *source, unsigned plane,
                 enum cm_field field, const struct plane *to)
{
    const struct form *form = &source->form;
    const struct plane *from = &source->planes[plane];
    struct view input = plane_view(work, from, field), output = plane_view_to_write(work, to, field);
    if (!output.height)
        return;

    bool is_chroma = plane_is_chroma(plane);
    struct axis across =
        whole_axis(from->shape.width, to->shape.width,
                   site(is_chroma && scaler->siting != CM_VIDEO_SITED_CENTER, form->shift_x));
    struct axis down =
        whole_axis(from->shape.height, to->shape.height,
                   site(is_chroma && scaler->siting == CM_VIDEO_SITED_TOP_LEFT, form->shift_y));
    if (field != CM_FIELD_BOTH)
        down = field_axis(down, field, input.height, output.height);

    /* Between the passes the samples fill 16 bits, or the middle half of them if the window can overshoot. */
    bool has_headroom = scaler->method != SCALE_BILINEAR && form->bits < 16;
    double gain = 1u << (16 - has_headroom - form->bits), offset = has_headroom ? 0x4000 : 0;
    struct taps *across_taps = is_chroma ? &scaler->chroma.across : &scaler->luma.across;
    struct taps *down_taps = is_chroma ? &scaler->chroma.down[field] : &scaler->luma.down[field];
    make_taps(work, scaler->method, down, gain, down_taps);
    make_taps(work, scaler->method, across, 1 / gain, across_taps);

    struct bands bands = work_bands(work, input.width, output.height);
    work_run(work, work_kernel(work, "scale_rows<%s>", pixel_type(input)),
             ((struct coverage){LINE_PIXELS, BAND_ROWS, input.width, bands.rows}), READ(input),
             WRITTEN(bands), INTEGER(bands.columns), READ(*down_taps), INTEGER(down_taps->steps),
             REAL(offset + 0.5));
    work_run(work, work_kernel(work, "scale_columns<%s>", pixel_type(output)), blocks_of(output, LINE_PIXELS),
             READ(bands), WRITTEN(output), INTEGER(bands.columns), READ(*across_taps),
             INTEGER(across_taps->steps), REAL(0.5 - offset / gain), REAL(form_largest_sample(form)));
}
