/* The table of the checks against plain C, and those that run the kernels of kernels/features.cl: layouts of
 * images, user memory, samplers, atomics and scratch memory. */
#include "cli/selftest_features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const struct embedded_program features_program;

#define TRY(call) succeeded(call, bench->error)

enum { PAGE_BYTES = 4096 };

static enum outcome outcome_of(bool has_passed)
{
    return has_passed ? PASSED : FAILED;
}

void bench_fill_with_noise(uint32_t *dwords, size_t count)
{
    uint32_t state = 1; /* of a xorshift generator */
    for (size_t i = 0; i < count; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        dwords[i] = state;
    }
}

bool bench_create_buffer(struct bench *bench, const uint32_t *dwords, size_t count, cm_surface **buffer)
{
    size_t bytes = count * sizeof *dwords;
    return TRY(cm_buffer_create(bench->device, bytes, buffer)) &&
           (!dwords || TRY(cm_surface_write(*buffer, dwords, bytes, NULL)));
}

static bool are_close(struct bench *bench, const uint32_t *got, const uint32_t *expected, size_t count,
                      uint32_t tolerance)
{
    for (size_t i = 0; i < count; i++)
        if (MAX(got[i], expected[i]) - MIN(got[i], expected[i]) > tolerance)
            return error_set(bench->error, "dword %zu is %#x, but should be %#x", i, got[i], expected[i]);
    return true;
}

static bool finish(struct bench *bench)
{
    return TRY(cm_queue_finish(bench->queue, SELFTEST_WAIT_MS));
}

bool bench_expect(struct bench *bench, cm_surface *surface, const uint32_t *expected, size_t count,
                  uint32_t tolerance)
{
    uint32_t *got = malloc(count * sizeof *got);
    if (!got)
        return error_set(bench->error, "out of memory");
    bool ok = finish(bench) && TRY(cm_surface_read(surface, got, count * sizeof *got, NULL)) &&
              are_close(bench, got, expected, count, tolerance);
    free(got);
    return ok;
}

static bool create_kernel(struct bench *bench, const char *name, cm_kernel **kernel)
{
    cm_program *program;
    return client_load_embedded(bench->device, &features_program, &program, bench->error) &&
           TRY(cm_kernel_create(program, name, kernel));
}

/* For a kernel whose arguments are two surfaces. */
static bool launch(struct bench *bench, cm_kernel *kernel, cm_surface *source, cm_surface *target,
                   const struct cm_space_params *space)
{
    return TRY(cm_kernel_put_surface(kernel, source)) && TRY(cm_kernel_put_surface(kernel, target)) &&
           TRY(cm_queue_launch(bench->queue, kernel, space, NULL));
}

/* ---- Layouts of images ---- */

enum { BLOCK_WIDTH = 8, BLOCK_HEIGHT = 2 };

bool bench_stamp(struct bench *bench, const char *name, cm_surface *source, cm_surface *target)
{
    cm_kernel *kernel;
    return create_kernel(bench, name, &kernel) &&
           launch(bench, kernel, source, target,
                  cm_space_params(.groups = {STAMP_WIDTH / BLOCK_WIDTH, STAMP_HEIGHT / BLOCK_HEIGHT},
                                  .group_size = {BLOCK_WIDTH, 1}));
}

bool bench_is_stamped(struct bench *bench, const uint32_t *source, const uint32_t *target)
{
    for (uint32_t i = 0; i < STAMP_PIXELS; i++) {
        uint32_t x = i % STAMP_WIDTH, y = i / STAMP_WIDTH;
        uint32_t expected = source[i] * 3 + (y << 16 | x);
        if (target[i] != expected)
            return error_set(bench->error, "pixel (%u, %u) is %#x, but should be %#x", x, y, target[i],
                             expected);
    }
    return true;
}

enum layout { TILED, ODD_PITCH, IN_USER_MEMORY };

/* The smallest pitch above a row's bytes, which is a multiple of no larger power of two than a pixel. */
enum { ODD_PITCH_BYTES = (STAMP_WIDTH + 1) * sizeof(uint32_t) };

static struct cm_surface_params stamp_image(enum layout layout)
{
    return *cm_surface_params(.width = STAMP_WIDTH, .height = STAMP_HEIGHT, .format = CM_FORMAT_R32_UINT,
                              .tiling = layout == TILED ? CM_TILING_Y : CM_TILING_LINEAR,
                              .pitch = layout == ODD_PITCH ? ODD_PITCH_BYTES : 0);
}

static bool stamp_in_own_memory(struct bench *bench, const char *kernel, enum layout layout,
                                const uint32_t *input, uint32_t *output)
{
    const struct cm_surface_params params = stamp_image(layout);
    const size_t bytes = STAMP_PIXELS * sizeof *input;
    cm_surface *source, *target;
    return TRY(cm_surface_create(bench->device, &params, &source)) &&
           TRY(cm_surface_create(bench->device, &params, &target)) &&
           TRY(cm_surface_write(source, input, bytes, NULL)) && bench_stamp(bench, kernel, source, target) &&
           finish(bench) && TRY(cm_surface_read(target, output, bytes, NULL));
}

/* The host uses plain loads and stores, so this shows whether its caches and the GPU's agree. */
static bool stamp_in_user_memory(struct bench *bench, const char *kernel, const uint32_t *input,
                                 uint32_t *output)
{
    const size_t row_bytes = STAMP_WIDTH * sizeof *input;
    struct cm_surface_params params = stamp_image(IN_USER_MEMORY);
    struct cm_surface_info info = {.struct_size = sizeof info};
    if (!TRY(cm_surface_describe(&params, &info)))
        return false;
    size_t image_bytes = ALIGN_UP(info.memory_size, PAGE_BYTES);
    uint8_t *memory = bench->user_memory = aligned_alloc(PAGE_BYTES, 2 * image_bytes);
    if (!memory)
        return error_set(bench->error, "out of memory");
    cm_surface *images[2];
    for (size_t i = 0; i < ARRAY_SIZE(images); i++) {
        params.memory = memory + i * image_bytes;
        if (!TRY(cm_surface_create(bench->device, &params, &images[i])))
            return false;
    }

    memset(memory, 0, 2 * image_bytes);
    for (size_t y = 0; y < STAMP_HEIGHT; y++)
        memcpy(memory + y * info.planes[0].pitch, input + y * STAMP_WIDTH, row_bytes);
    if (!bench_stamp(bench, kernel, images[0], images[1]) || !finish(bench))
        return false;
    for (size_t y = 0; y < STAMP_HEIGHT; y++)
        memcpy(output + y * STAMP_WIDTH, memory + image_bytes + y * info.planes[0].pitch, row_bytes);
    return true;
}

static enum outcome check_layout(struct bench *bench, const char *kernel, enum layout layout)
{
    uint32_t input[STAMP_PIXELS], output[STAMP_PIXELS] = {0};
    bench_fill_with_noise(input, STAMP_PIXELS);
    bool has_run = layout == IN_USER_MEMORY ? stamp_in_user_memory(bench, kernel, input, output)
                                            : stamp_in_own_memory(bench, kernel, layout, input, output);
    return outcome_of(has_run && bench_is_stamped(bench, input, output));
}

static enum outcome check_blocks(struct bench *bench, int layout)
{
    return check_layout(bench, "stamp_blocks", layout);
}

static enum outcome check_pixels(struct bench *bench, int layout)
{
    return check_layout(bench, "stamp_pixels", layout);
}

/* ---- Samplers ---- */

/* The grid of samples reaches beyond the image on all sides. Its points lie a quarter of a pixel from the
 * centres and the edges, so that neither a tie nor the precision of the hardware's weights matters. */
enum { IMAGE_SIDE = 16, GRID_SIDE = 64, GRID_GROUP = 16 };
#define GRID_FIRST (-7.75f)
#define GRID_STEP 0.5f

/* The addressing modes of the OpenCL C specification, "Image Addressing and Filtering". -1 is the border. */
static int resolve_index(int index, enum cm_address mode)
{
    int in_two_images = (index + 2 * IMAGE_SIDE) % (2 * IMAGE_SIDE);
    switch (mode) {
    case CM_ADDRESS_BORDER: return index < 0 || index >= IMAGE_SIDE ? -1 : index;
    case CM_ADDRESS_REPEAT: return in_two_images % IMAGE_SIDE;
    case CM_ADDRESS_MIRROR: return MIN(in_two_images, 2 * IMAGE_SIDE - 1 - in_two_images);
    default: return CLAMP(index, 0, IMAGE_SIDE - 1);
    }
}

static float texel(const uint8_t *image, enum cm_address mode, int x, int y)
{
    int column = resolve_index(x, mode), row = resolve_index(y, mode);
    return column < 0 || row < 0 ? 0 : (float)image[row * IMAGE_SIDE + column];
}

static float sample(const uint8_t *image, enum cm_filter filter, enum cm_address mode, float u, float v)
{
    if (filter == CM_FILTER_NEAREST)
        return texel(image, mode, (int)floorf(u), (int)floorf(v));
    int x = (int)floorf(u - 0.5f), y = (int)floorf(v - 0.5f);
    float right = u - 0.5f - (float)x, down = v - 0.5f - (float)y;
    float upper = (1 - right) * texel(image, mode, x, y) + right * texel(image, mode, x + 1, y);
    float lower = (1 - right) * texel(image, mode, x, y + 1) + right * texel(image, mode, x + 1, y + 1);
    return (1 - down) * upper + down * lower;
}

static bool enqueue_samples(struct bench *bench, const uint8_t *pixels, enum cm_filter filter,
                            enum cm_address mode, cm_surface *levels)
{
    /* OpenCL repeats and mirrors only normalized coordinates. */
    bool normalized = mode == CM_ADDRESS_REPEAT || mode == CM_ADDRESS_MIRROR;
    float unit = normalized ? 1.0f / IMAGE_SIDE : 1, first = GRID_FIRST * unit, step = GRID_STEP * unit;
    const struct cm_surface_params params =
        *cm_surface_params(.width = IMAGE_SIDE, .height = IMAGE_SIDE, .format = CM_FORMAT_R8);
    cm_surface *image;
    cm_sampler *sampler;
    cm_kernel *kernel;
    return TRY(cm_surface_create(bench->device, &params, &image)) &&
           TRY(cm_surface_write(image, pixels, (size_t)IMAGE_SIDE * IMAGE_SIDE, NULL)) &&
           TRY(cm_sampler_create(
               bench->device,
               cm_sampler_params(.filter = filter, .address = {mode}, .normalized = normalized), &sampler)) &&
           create_kernel(bench, "sample", &kernel) && TRY(cm_kernel_put_surface(kernel, image)) &&
           TRY(cm_kernel_put_sampler(kernel, sampler)) && TRY(cm_kernel_put_surface(kernel, levels)) &&
           TRY(cm_kernel_put_arg(kernel, sizeof first, &first)) &&
           TRY(cm_kernel_put_arg(kernel, sizeof step, &step)) &&
           TRY(cm_queue_launch(
               bench->queue, kernel,
               cm_space_params(.groups = {GRID_SIDE / GRID_GROUP, GRID_SIDE}, .group_size = {GRID_GROUP, 1}),
               NULL));
}

static enum outcome check_sampler(struct bench *bench, enum cm_filter filter, enum cm_address mode)
{
    uint32_t noise[(size_t)IMAGE_SIDE * IMAGE_SIDE / sizeof(uint32_t)], expected[GRID_SIDE * GRID_SIDE];
    const uint8_t *image = (const uint8_t *)noise;
    bench_fill_with_noise(noise, ARRAY_SIZE(noise));
    for (int y = 0; y < GRID_SIDE; y++)
        for (int x = 0; x < GRID_SIDE; x++)
            expected[y * GRID_SIDE + x] = (uint32_t)lrintf(sample(
                image, filter, mode, GRID_FIRST + GRID_STEP * (float)x, GRID_FIRST + GRID_STEP * (float)y));
    uint32_t rounding = filter == CM_FILTER_LINEAR ? 1 : 0;
    cm_surface *levels;
    return outcome_of(bench_create_buffer(bench, NULL, ARRAY_SIZE(expected), &levels) &&
                      enqueue_samples(bench, image, filter, mode, levels) &&
                      bench_expect(bench, levels, expected, ARRAY_SIZE(expected), rounding));
}

static enum outcome check_nearest(struct bench *bench, int mode)
{
    return check_sampler(bench, CM_FILTER_NEAREST, mode);
}

static enum outcome check_linear(struct bench *bench, int mode)
{
    return check_sampler(bench, CM_FILTER_LINEAR, mode);
}

/* ---- Atomics and scratch memory ---- */

/* In threads of 16, that is more than any supported GPU runs at once, so that all its thread ids are used. */
enum { WORK_ITEMS = 12288, GROUP_ITEMS = 64 };
enum { BINS = 16, BIN_DWORDS = 4, LIVE_VALUES = 72 };

static bool expect_of_values(struct bench *bench, cm_kernel *kernel, const uint32_t *values, size_t count,
                             const uint32_t expected[static WORK_ITEMS])
{
    cm_surface *source, *target;
    return bench_create_buffer(bench, values, count, &source) &&
           bench_create_buffer(bench, NULL, WORK_ITEMS, &target) &&
           launch(bench, kernel, source, target,
                  cm_space_params(.groups = {WORK_ITEMS / GROUP_ITEMS}, .group_size = {GROUP_ITEMS})) &&
           bench_expect(bench, target, expected, WORK_ITEMS, 0);
}

enum { IN_GLOBAL_MEMORY, IN_LOCAL_MEMORY };

static enum outcome check_atomics(struct bench *bench, int place)
{
    uint32_t values[WORK_ITEMS], expected[WORK_ITEMS] = {0};
    bench_fill_with_noise(values, WORK_ITEMS);
    for (size_t i = 0; i < WORK_ITEMS; i++) {
        size_t index = place == IN_LOCAL_MEMORY ? i / GROUP_ITEMS * BINS + values[i] % BINS : 0;
        uint32_t *bin = &expected[index * BIN_DWORDS];
        bin[0]++;
        bin[1] += values[i];
        bin[2] = MAX(bin[2], values[i]);
        bin[3] ^= values[i];
    }
    cm_kernel *kernel;
    return outcome_of(
        create_kernel(bench, place == IN_LOCAL_MEMORY ? "tally_local" : "tally_global", &kernel) &&
        expect_of_values(bench, kernel, values, WORK_ITEMS, expected));
}

static enum outcome check_scratch(struct bench *bench, int unused)
{
    cm_kernel *kernel;
    struct cm_kernel_info info = {.struct_size = sizeof info};
    if (!create_kernel(bench, "spill", &kernel) || !TRY(cm_kernel_get_info(kernel, &info)))
        return FAILED;
    if (!info.scratch_bytes)
        return error_code(bench->error, SKIPPED, "the kernel was compiled without spills");

    uint32_t values[WORK_ITEMS + LIVE_VALUES], expected[WORK_ITEMS] = {0};
    bench_fill_with_noise(values, ARRAY_SIZE(values));
    for (size_t item = 0; item < WORK_ITEMS; item++)
        for (size_t i = LIVE_VALUES; i--;)
            expected[item] = (expected[item] << 5 | expected[item] >> 27) + values[item + i];
    return outcome_of(expect_of_values(bench, kernel, values, ARRAY_SIZE(values), expected));
}

const struct feature selftest_features[] = {
    {"tiled image: media blocks", check_blocks, TILED},
    {"tiled image: pixels", check_pixels, TILED},
    {"odd pitch: media blocks", check_blocks, ODD_PITCH},
    {"odd pitch: pixels", check_pixels, ODD_PITCH},
    {"user memory: media blocks", check_blocks, IN_USER_MEMORY},
    {"user memory: pixels", check_pixels, IN_USER_MEMORY},
    {"sampler: nearest, edge", check_nearest, CM_ADDRESS_EDGE},
    {"sampler: linear, border", check_linear, CM_ADDRESS_BORDER},
    {"sampler: linear, repeat", check_linear, CM_ADDRESS_REPEAT},
    {"sampler: nearest, mirror", check_nearest, CM_ADDRESS_MIRROR},
    {"atomics: global memory", check_atomics, IN_GLOBAL_MEMORY},
    {"atomics: local memory", check_atomics, IN_LOCAL_MEMORY},
    {"scratch memory", check_scratch},
    {"VA-API: the driver's surfaces", check_va_sharing, VA_SURFACES_OF_DRIVER},
    {"VA-API: our surfaces", check_va_sharing, VA_SURFACES_OF_OURS},
    {"dependency: wavefront", check_pattern, CM_DEPEND_WAVEFRONT},
    {"dependency: wavefront 26", check_pattern, CM_DEPEND_WAVEFRONT26},
    {"dependency: vertical", check_pattern, CM_DEPEND_VERTICAL},
    {"dependency: horizontal", check_pattern, CM_DEPEND_HORIZONTAL},
    {"dependency: 26Z", check_pattern, CM_DEPEND_WAVEFRONT26Z},
    {"dependency: 26X", check_pattern, CM_DEPEND_WAVEFRONT26X},
    {"dependency: 26ZIG", check_pattern, CM_DEPEND_WAVEFRONT26ZIG},
    {"dependency: 26ZI", check_pattern, CM_DEPEND_WAVEFRONT26ZI},
    {0},
};

enum outcome feature_run(const struct feature *feature, struct cm_device_params device, struct error *reason)
{
    struct bench *bench = &(struct bench){.error = reason};
    enum outcome outcome = FAILED;
    if (client_open_device(device, &bench->device, reason) &&
        TRY(cm_queue_create(bench->device, &bench->queue)))
        outcome = feature->check(bench, feature->variant);
    cm_device_destroy(&bench->device);
    free(bench->user_memory);
    return outcome;
}
