/* Checks a caller's format, and works out the planes of a form. */
#include "filter/form.h"

#define NV12_WIDTH_UNIT 4
#define NV12_HEIGHT_UNIT 2

bool format_read(const struct cm_video_format *given, struct cm_video_format *format, struct error *error)
{
    if (!given || given->struct_size < sizeof *format)
        return error_set(error, "the format is missing, or its struct_size is not set");
    *format = *given;
    format->struct_size = sizeof *format;
    format->bits = given->bits ? given->bits : 8;

    bool is_rgb = format->layout == CM_VIDEO_RGBA || format->layout == CM_VIDEO_BGRA;
    if (!format->width || !format->height || MAX(format->width, format->height) > CM_VIDEO_MAX_SIDE)
        return error_set(error, "a frame of %ux%u does not have 1 to %d pixels a side", format->width,
                         format->height, CM_VIDEO_MAX_SIDE);
    if (format->layout > CM_VIDEO_BGRA || format->chroma > CM_VIDEO_411 ||
        format->siting > CM_VIDEO_SITED_TOP_LEFT || format->interlacing > CM_VIDEO_MIXED)
        return error_set(error, "the format's layout, chroma, siting or interlacing is not one of its enum");
    if (format->bits < 8 || format->bits > (is_rgb ? 8 : 16))
        return error_set(error, "samples cannot have %u bits: YUV has 8 to 16, and RGB 8", format->bits);
    if (format->matrix && format->matrix != 601 && format->matrix != 709 && format->matrix != 2020)
        return error_set(error, "the matrix %u is not 601, 709 or 2020", format->matrix);
    return true;
}

struct form form_of_format(const struct cm_video_format *format)
{
    static const struct form layouts[] = {
        [CM_VIDEO_YUV] = {.model = MODEL_YUV},
        [CM_VIDEO_YUVA] = {.model = MODEL_YUV, .has_alpha = true},
        [CM_VIDEO_SEMIPLANAR] = {.model = MODEL_YUV, .packing = PACKING_SEMIPLANAR},
        [CM_VIDEO_GRAY] = {.model = MODEL_GRAY},
        [CM_VIDEO_RGBA] = {.model = MODEL_RGB, .packing = PACKING_RGBA, .has_alpha = true},
        [CM_VIDEO_BGRA] = {.model = MODEL_RGB, .packing = PACKING_BGRA, .has_alpha = true},
    };
    static const uint8_t shifts[][2] = {
        [CM_VIDEO_420] = {1, 1}, [CM_VIDEO_422] = {1, 0}, [CM_VIDEO_444] = {0, 0}, [CM_VIDEO_411] = {2, 0}};

    struct form form = layouts[format->layout];
    form.width = format->width;
    form.height = format->height;
    form.bits = (uint8_t)format->bits;
    if (format->bits > 8)
        form.samples = format->high_bits ? SAMPLES_HIGH_BITS : SAMPLES_LOW_BITS;
    if (form.model == MODEL_YUV) {
        form.shift_x = shifts[format->chroma][0];
        form.shift_y = shifts[format->chroma][1];
    }
    return form;
}

struct form form_planar(struct form form)
{
    form.packing = PACKING_PLANAR;
    form.samples = form.bits > 8 ? SAMPLES_LOW_BITS : SAMPLES_BYTES;
    return form;
}

bool form_is_8_bit_420(const struct form *form)
{
    return form->model == MODEL_YUV && form->bits == 8 && form->shift_x == 1 && form->shift_y == 1;
}

bool form_fills_nv12(const struct form *form)
{
    return form_is_8_bit_420(form) && form->width % NV12_WIDTH_UNIT == 0 &&
           form->height % NV12_HEIGHT_UNIT == 0;
}

/* 0 for a plane that is not there. */
static unsigned count_channels(const struct form *form, unsigned plane)
{
    if (form->packing == PACKING_RGBA || form->packing == PACKING_BGRA)
        return plane == PLANE_LUMA ? 4 : 0;
    if (!plane_is_chroma(plane))
        return plane == PLANE_LUMA || form->has_alpha;
    if (form->model == MODEL_GRAY)
        return 0;
    if (form->packing == PACKING_PLANAR)
        return 1;
    return plane == PLANE_CB ? 2 : 0;
}

bool form_has_plane(const struct form *form, unsigned plane)
{
    return count_channels(form, plane) > 0;
}

struct plane_shape form_plane_shape(const struct form *form, unsigned plane)
{
    static const struct {
        uint32_t bytes;
        enum cm_format formats[3]; /* with 1, 2 and 4 channels */
    } types[] = {
        [SAMPLES_BYTES] = {1, {CM_FORMAT_R8, CM_FORMAT_RG8, CM_FORMAT_RGBA8}},
        [SAMPLES_LOW_BITS] = {2, {CM_FORMAT_R16, CM_FORMAT_RG16, CM_FORMAT_RGBA16}},
        [SAMPLES_HIGH_BITS] = {2, {CM_FORMAT_R16, CM_FORMAT_RG16, CM_FORMAT_RGBA16}},
        [SAMPLES_STRETCHED] = {2, {CM_FORMAT_R16, CM_FORMAT_RG16, CM_FORMAT_RGBA16}},
        [SAMPLES_HALF] = {2, {CM_FORMAT_R16F, CM_FORMAT_RG16F, CM_FORMAT_RGBA16F}},
        [SAMPLES_FLOAT] = {4, {CM_FORMAT_R32F, CM_FORMAT_RG32F, CM_FORMAT_RGBA32F}},
    };
    unsigned channels = count_channels(form, plane);
    struct plane_shape shape = {form->width, form->height, channels * types[form->samples].bytes,
                                types[form->samples].formats[channels / 2]};
    if (shape.format == CM_FORMAT_RGBA8 && form->packing == PACKING_BGRA)
        shape.format = CM_FORMAT_BGRA8;
    if (form->packing == PACKING_NV12 && plane != PLANE_ALPHA) {
        shape.width = ALIGN_UP(shape.width, NV12_WIDTH_UNIT);
        shape.height = ALIGN_UP(shape.height, NV12_HEIGHT_UNIT);
    }
    if (plane_is_chroma(plane)) {
        shape.width = DIV_ROUND_UP(shape.width, 1u << form->shift_x);
        shape.height = DIV_ROUND_UP(shape.height, 1u << form->shift_y);
    }
    return shape;
}
