/* How the kernels of libmfx1 are launched, as Intel's Media SDK does it. The width is a multiple of 4, and
 * the height is even. */
#include "workload.h"

#include "support/random.h"

#include <string.h>

#define INPUT CONTENTS_PICTURE
#define OUTPUT CONTENTS_OUTPUT
#define SKIP 48 /* bytes before the picture in a buffer */
#define SHIFT 6 /* from ten bits to sixteen */

static void cover(struct workload *work, uint32_t width, uint32_t height, uint32_t block_width,
                  uint32_t block_height)
{
    work->space = *cm_space_params(.width = DIV_ROUND_UP(width, block_width),
                                   .height = DIV_ROUND_UP(height, block_height));
}

static void add_frames(struct workload *work, uint32_t width, uint32_t height, enum cm_format format)
{
    workload_add_image(work, width, height, format, INPUT);
    workload_add_image(work, width, height, format, OUTPUT);
}

/* The copy kernels. A thread moves rows of 128 bytes: 8 of them, or in the 32x32 kernels four times that. */

struct copy {
    uint32_t pitch, strips;
};

static struct copy add_copy(struct workload *work, uint32_t width, uint32_t height, enum cm_format format,
                            bool upload)
{
    bool planar = format != CM_FORMAT_BGRA8;
    uint32_t row_bytes = width * (format == CM_FORMAT_NV12 ? 1 : format == CM_FORMAT_P010 ? 2 : 4);
    uint32_t pitch = ALIGN_UP(row_bytes, 16);
    size_t rows = (planar ? height * 3 / 2 : height) + DIV_ROUND_UP(SKIP, pitch);
    if (upload)
        workload_add_buffer(work, pitch, rows, INPUT);
    workload_add_image(work, width, height, format, upload ? OUTPUT : INPUT);
    if (!upload)
        workload_add_buffer(work, pitch, rows, OUTPUT);
    cover(work, row_bytes, height, 128, planar ? 8 : 32);
    return (struct copy){pitch, work->space.height};
}

static void write_nv12(struct workload *work, uint32_t width, uint32_t height)
{
    struct copy copy = add_copy(work, width, height, CM_FORMAT_NV12, true);
    WORKLOAD_ADD(work, width / 4, height, SKIP, copy.pitch, height);
}

static void read_nv12(struct workload *work, uint32_t width, uint32_t height)
{
    struct copy copy = add_copy(work, width, height, CM_FORMAT_NV12, false);
    WORKLOAD_ADD(work, width / 4, height, SKIP, height, copy.pitch);
}

static void write_p010(struct workload *work, uint32_t width, uint32_t height)
{
    struct copy copy = add_copy(work, width, height, CM_FORMAT_P010, true);
    WORKLOAD_ADD(work, copy.pitch / 4, height, SKIP, SHIFT);
}

static void read_p010(struct workload *work, uint32_t width, uint32_t height)
{
    struct copy copy = add_copy(work, width, height, CM_FORMAT_P010, false);
    WORKLOAD_ADD(work, width / 2, height, SKIP, SHIFT, copy.pitch / 4, height);
}

static void write_mirrored(struct workload *work, uint32_t width, uint32_t height)
{
    struct copy copy = add_copy(work, width, height, CM_FORMAT_NV12, true);
    WORKLOAD_ADD(work, copy.pitch / 4, height, SKIP, width / 4);
}

static void read_mirrored(struct workload *work, uint32_t width, uint32_t height)
{
    width = ALIGN_UP(width, 128); /* its partial blocks are not mirror images, and differ by generation */
    struct copy copy = add_copy(work, width, height, CM_FORMAT_NV12, false);
    WORKLOAD_ADD(work, copy.pitch / 4, height, SKIP, width / 4, height);
}

/* The six 32x32 kernels differ in the arguments that their names announce. */
static void copy_32x32(struct workload *work, uint32_t width, uint32_t height)
{
    bool upload = strstr(work->kernel, "write");
    struct copy copy = add_copy(work, width, height, CM_FORMAT_BGRA8, upload);
    WORKLOAD_ADD(work, copy.pitch / 4, height, SKIP);
    if (strstr(work->kernel, "shift"))
        WORKLOAD_ADD(work, SHIFT);
    WORKLOAD_ADD(work, copy.strips);
    if (!upload)
        WORKLOAD_ADD(work, width, height);
    if (strstr(work->kernel, "swap"))
        WORKLOAD_ADD(work, 4);
    WORKLOAD_ADD(work, 0, 0);
}

static void mirror(struct workload *work, uint32_t width, uint32_t height)
{
    add_frames(work, width, height, CM_FORMAT_NV12);
    WORKLOAD_ADD(work, width, height);
    cover(work, width, height, 128, 8);
}

static void swap(struct workload *work, uint32_t width, uint32_t height)
{
    add_frames(work, width, height, CM_FORMAT_BGRA8);
    cover(work, width, height, 32, 32);
    WORKLOAD_ADD(work, work->space.height, 4);
}

static void copy_field(struct workload *work, uint32_t width, uint32_t height)
{
    add_frames(work, width, height, CM_FORMAT_NV12);
    WORKLOAD_ADD(work, 1);
    cover(work, width, height, 16, 16);
}

/* Scene change detection. */

static void subsample(struct workload *work, uint32_t width, uint32_t height)
{
    uint32_t small_width = width >= 128 ? 128 : 16, small_height = height >= 128 ? 64 : MAX(height / 4, 1);
    workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
    workload_add_image(work, small_width, small_height, CM_FORMAT_A8, OUTPUT);
    WORKLOAD_ADD(work, width, height, small_width, small_height);
    cover(work, small_width, small_height, 16, 1);
}

static void copy_luma(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
    workload_add_image(work, width, height, CM_FORMAT_A8, OUTPUT);
    WORKLOAD_ADD(work, width / 4, height, width);
    cover(work, width, height, 32, 8);
}

static void histogram(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
    workload_add_buffer(work, sizeof(uint32_t), 512, OUTPUT | CONTENTS_ZERO);
    WORKLOAD_ADD(work, DIV_ROUND_UP(width, 32), DIV_ROUND_UP(height, 8), 0, 0);
    work->space = *cm_space_params(.groups = {4, 1}, .group_size = {16, 1});
}

/* The motion-compensated temporal filter. */

static void add_control(struct workload *work, uint32_t width, uint32_t height)
{
    uint16_t *control = (uint16_t *)workload_add_buffer(work, 96, 1, CONTENTS_ZERO);
    control[30] = (uint16_t)width;
    control[31] = (uint16_t)height;
    control[32] = 1000; /* the temporal strength */
    control[35] = 24;   /* the spatial strength */
}

static void denoise(struct workload *work, uint32_t width, uint32_t height)
{
    uint32_t block = strstr(work->kernel, "4x4") ? 4 : 8;
    add_control(work, width, height);
    add_frames(work, width, height, CM_FORMAT_NV12);
    WORKLOAD_ADD(work, 0);
    cover(work, width, height, block, block);
}

/* It looks for V at row height / 16 of the chroma plane. With these, no two threads write the same row. */
static void denoise_yv12(struct workload *work, uint32_t width, uint32_t height)
{
    denoise(work, width, height);
    work->space.height = height / 16;
    ((uint16_t *)work->args[0].data)[31] = (uint16_t)(4 * height);
}

static void add_reference(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
    uint32_t across = DIV_ROUND_UP(width, 8), down = DIV_ROUND_UP(height, 8);
    int16_t *motion = (int16_t *)workload_add_image(work, across * 4, down, CM_FORMAT_A8, CONTENTS_ZERO);
    uint64_t seed = work->arg_count;
    for (uint32_t i = 0; i < 2 * across * down; i++)
        motion[i] = (int16_t)((int)random_below(&seed, 17) - 8); /* in quarter pixels */
}

static void compensate(struct workload *work, uint32_t width, uint32_t height)
{
    add_control(work, width, height);
    add_reference(work, width, height);
    if (strstr(work->kernel, "2SURF"))
        add_reference(work, width, height);
    add_frames(work, width, height, CM_FORMAT_NV12);
    WORKLOAD_ADD(work, 0, 0);
    cover(work, width, height, 8, 8);
}

static void merge(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_image(work, width, height, CM_FORMAT_NV12, OUTPUT);
    workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
    WORKLOAD_ADD(work, 0);
    cover(work, width, height, 16, 16);
}

static void measure_noise(struct workload *work, uint32_t width, uint32_t height)
{
    cover(work, width, height, 16, 16);
    workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
    workload_add_image(work, work->space.width * 2, work->space.height, CM_FORMAT_R32F, OUTPUT);
    WORKLOAD_ADD(work, 0);
}

static void downsample(struct workload *work, uint32_t width, uint32_t height)
{
    uint32_t factor = strstr(work->kernel, "2X") ? 2 : 4;
    cover(work, width, height, 16 * factor, 16 * factor);
    workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
    workload_add_image(work, work->space.width * 16, work->space.height * 16, CM_FORMAT_NV12, OUTPUT);
}

const struct workload_recipe intel_recipes[] = {
    {"SpatialDenoiser_8x8_NV12", denoise},
    {"SpatialDenoiser_8x8", denoise},
    {"SpatialDenoiser_8x8_YV12", denoise_yv12},
    {"SpatialDenoiser_4x4", denoise},
    {"McP16_4MV_1SURF_WITH_CHR", compensate},
    {"McP16_4MV_2SURF_WITH_CHR", compensate},
    {"MC_MERGE4", merge},
    {"MC_VAR_SC_CALC", measure_noise},
    {"MbCopyFieLd", copy_field},
    {"SubSamplePoint_p", subsample},
    {"SubSamplePoint_t", subsample},
    {"SubSamplePoint_b", subsample},
    {"surfaceCopy_Y", copy_luma},
    {"HistogramSLMFrame", histogram},
    {"HistogramSLMFields", histogram},
    {"DownSampleMB2X", downsample},
    {"DownSampleMB4X", downsample},
    {"SurfaceCopySwap_2DTo2D_32x32", swap},
    {"SurfaceMirror_2DTo2D_NV12", mirror},
    {"surfaceCopy_write_NV12", write_nv12},
    {"surfaceCopy_write_P010_shift", write_p010},
    {"surfaceMirror_write_NV12", write_mirrored},
    {"surfaceCopy_write_32x32", copy_32x32},
    {"surfaceCopy_write_shift_32x32", copy_32x32},
    {"surfaceCopy_writeswap_32x32", copy_32x32},
    {"surfaceCopy_read_NV12", read_nv12},
    {"surfaceCopy_read_P010_shift", read_p010},
    {"surfaceMirror_read_NV12", read_mirrored},
    {"surfaceCopy_read_32x32", copy_32x32},
    {"surfaceCopy_read_shift_32x32", copy_32x32},
    {"surfaceCopy_readswap_32x32", copy_32x32},
    {0},
};
