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

static uint16_t *add_control(struct workload *work, uint32_t width, uint32_t height)
{
    uint16_t *control = (uint16_t *)workload_add_buffer(work, 96, 1, CONTENTS_ZERO);
    control[30] = (uint16_t)width;
    control[31] = (uint16_t)height;
    control[32] = 1000; /* the temporal strength */
    control[35] = 24;   /* the spatial strength */
    return control;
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

/* Motion estimation. The first three of `args` are a picture and two references, in which it has moved. */

enum { SOURCE, EARLIER, LATER };

/* The start of Media SDK's diamond. Adaptive search goes on from its 16 units, up to 57. */
static const uint8_t search_path[] = {0x0F, 0xF1, 0x0F, 0x12, 0x0D, 0xE2, 0x22, 0x1E,
                                      0x10, 0xFF, 0xE2, 0x20, 0xFC, 0x06, 0xDD};
enum { PATH_UNITS = 16, MAX_UNITS = 57 };

static void add_pictures(struct workload *work, uint32_t width, uint32_t height)
{
    const size_t shifts[] = {[SOURCE] = 2 * width + 6, [EARLIER] = 1, [LATER] = 5 * width + 9};
    for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
        uint8_t *luma = workload_add_image(work, width, height, CM_FORMAT_NV12, INPUT);
        memmove(luma, luma + MIN(shifts[i], width * height / 2), (size_t)width * height);
        work->args[i].is_picture = true;
    }
}

/* The kernels of the temporal filter. Those for 8x8 blocks search for macroblocks that overlap by half. */
static void estimate_motion(struct workload *work, uint32_t width, uint32_t height)
{
    const bool has_two_references = !strstr(work->kernel, "_1MV_");
    const uint32_t blocks = strstr(work->kernel, "8x8") ? 2 : 1;
    add_pictures(work, width, height);
    uint16_t *control = add_control(work, width, height);
    memcpy(control, search_path, sizeof search_path);
    control[28] = PATH_UNITS << 8 | MAX_UNITS;
    control[36] = 1; /* to the quarter pixel */
    workload_add_vme(work, (uint8_t[]){SOURCE, EARLIER, LATER}, 2 + has_two_references);
    if (has_two_references)
        workload_add_vme(work, (uint8_t[]){SOURCE, LATER}, 2);
    cover(work, width, height, 16 / blocks, 16 / blocks);
    /* The distortions, and then the vectors into each reference. */
    for (int i = 0; i < 2 + has_two_references; i++)
        workload_add_image(work, 4 * blocks * work->space.width, blocks * work->space.height, CM_FORMAT_A8,
                           OUTPUT);
    WORKLOAD_ADD(work, 0);
    workload_add_byte(work, 16 / blocks);
    if (has_two_references) {
        workload_add_byte(work, (uint8_t)-1); /* how many frames away they are */
        workload_add_byte(work, 1);
    }
}

/* The H.264 encoder's look-ahead, for an I, P or B frame. Most of its settings are dwords of a VME message.
 */
static void look_ahead(struct workload *work, uint32_t width, uint32_t height)
{
    enum { MACROBLOCK_BYTES = 64 };
    const bool is_p = strstr(work->kernel, "_P"), is_b = strstr(work->kernel, "_B");
    cover(work, width, height, 16, 16);
    work->space.dependency = CM_DEPEND_WAVEFRONT26;
    const uint32_t columns = work->space.width, rows = work->space.height;
    add_pictures(work, 16 * columns, 16 * rows);
    const uint32_t settings[40] = {
        [0] = 0x82 | (is_p || is_b), /* adaptive search and a skip check */
        [1] = 0x00200020,
        [2] = MAX_UNITS << 8 | PATH_UNITS,
        [3] = is_b   ? 0x7EAA3700
              : is_p ? 0x7EAE3000
                     : 0x00A83000, /* 16x16, Haar, quarter pixels */
        [4] = (columns - 1) << 16 | (rows - 1) << 8 | (rows - 1),
        [5] = is_b ? 0x20200000 : 0x28300000, /* the windows */
        [7] = is_p ? 0x01400066 : 0x00400006,
        [8] = 0x4D3A391E, /* the costs */
        [9] = 0x2A1F0F3A,
        [10] = 0x001A1A29,
        [11] = 0x2B1D1A05,
        [12] = 0x39392F2D,
        [14] = 0x3020002A, /* the thresholds of the forward transform */
        [15] = 0x60504040,
        [33] = 0x00040C24,
        [34] = 2048, /* the longest vertical vector */
    };
    uint8_t *bytes = workload_add_buffer(work, sizeof settings, 1, CONTENTS_ZERO);
    memcpy(bytes, settings, sizeof settings);
    memcpy(bytes + 64, search_path, sizeof search_path);
    workload_add_buffer(work, 4, 1, CONTENTS_ZERO); /* a larger frame, if it had to reduce one first */
    memcpy(workload_add_image(work, 16 * columns, 16 * rows, CM_FORMAT_NV12, CONTENTS_ZERO),
           work->args[SOURCE].data, work->args[SOURCE].size);
    workload_add_vme(work, (uint8_t[]){SOURCE, EARLIER, LATER}, 2 + is_b);
    workload_add_buffer(work, MACROBLOCK_BYTES * columns, rows, OUTPUT);
    workload_add_buffer(work, MACROBLOCK_BYTES * columns, rows, CONTENTS_ZERO); /* the reference's results */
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
    {"MeP16_1MV_MRE", estimate_motion},
    {"MeP16_1MV_MRE_8x8", estimate_motion},
    {"MeP16bi_1MV2_MRE", estimate_motion},
    {"MeP16bi_1MV2_MRE_8x8", estimate_motion},
    {"MeP16_1ME_2BiRef_MRE_8x8", estimate_motion},
    {"EncMB_I", look_ahead},
    {"EncMB_P", look_ahead},
    {"EncMB_B", look_ahead},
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
