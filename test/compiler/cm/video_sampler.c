/* The video scaler and the analytics functions, with the runtime's states for them, against plain C. */
#include "compiler/cm/harness.h"

#include <math.h>

enum { WIDTH = 64, HEIGHT = 16, SLOTS = 6, SLOT_BYTES = 512 };

union slot {
    uint8_t u8[SLOT_BYTES];
    int16_t s16[SLOT_BYTES / 2];
    uint16_t u16[SLOT_BYTES / 2];
    int32_t s32[SLOT_BYTES / 4];
    uint64_t u64[SLOT_BYTES / 8];
};

/* Random bytes, which each test takes in another format. */
static union {
    struct {
        uint8_t luma[HEIGHT][WIDTH], chroma[HEIGHT / 2][WIDTH / 2][2];
    };
    int16_t words[HEIGHT][WIDTH];
    uint64_t bitmap[HEIGHT];
} in;
static int16_t coefficients[20 * 17];

static const struct cm_stencil_params stencil = {sizeof stencil, 3, 4, {0x2, 0x0, 0x5, 0x8}};
static const struct cm_convolver_params small = {sizeof small, 5, 4, coefficients, .shift = 1};

typedef int picture(int x, int y);

static int luma(int x, int y)
{
    return in.luma[CLAMP(y, 0, HEIGHT - 1)][CLAMP(x, 0, WIDTH - 1)];
}

static int mirrored_word(int x, int y)
{
    return in.words[y < 0 ? -1 - y : y >= HEIGHT ? 2 * HEIGHT - 1 - y : y][x < 0 ? -1 - x : x];
}

static int bit(int x, int y)
{
    return (int)(in.bitmap[CLAMP(y, 0, HEIGHT - 1)] >> CLAMP(x, 0, WIDTH - 1) & 1);
}

static cm_surface *upload(cm_device *device, uint32_t width, enum cm_format format,
                          const struct cm_view_params *view)
{
    cm_surface *surface;
    assert_ok(cm_surface_create(device, cm_surface_params(.width = width, .height = HEIGHT, .format = format),
                                &surface));
    assert_ok(cm_surface_write(surface, &in, sizeof in, NULL));
    assert_ok(cm_surface_set_view(surface, view));
    return surface;
}

static cm_surface *create_output(cm_device *device, bool is_image)
{
    cm_surface *out;
    assert_ok(is_image
                  ? cm_surface_create(
                        device,
                        cm_surface_params(.width = SLOT_BYTES, .height = SLOTS, .format = CM_FORMAT_R8), &out)
                  : cm_buffer_create(device, (size_t)SLOTS * SLOT_BYTES, &out));
    return out;
}

static void put_convolver(cm_device *device, cm_kernel *kernel, const struct cm_convolver_params *params)
{
    cm_sampler *sampler;
    assert_ok(cm_sampler_create_convolver(device, params, &sampler));
    assert_ok(cm_kernel_put_sampler(kernel, sampler));
}

static void put_stencil(cm_device *device, cm_kernel *kernel)
{
    cm_sampler *sampler;
    assert_ok(cm_sampler_create_stencil(device, &stencil, &sampler));
    assert_ok(cm_kernel_put_sampler(kernel, sampler));
}

/* Sets the first two arguments, and returns the second. */
static cm_surface *put_surfaces(cm_device *device, cm_kernel *kernel, cm_surface *source, bool to_image)
{
    cm_surface *out = create_output(device, to_image);
    assert_ok(cm_kernel_put_surface(kernel, source));
    assert_ok(cm_kernel_put_surface(kernel, out));
    return out;
}

static void run(cm_device *device, cm_kernel *kernel, cm_surface *out, union slot got[SLOTS])
{
    launch_and_wait(device, kernel, cm_space_params(.width = 1, .height = 1));
    assert_ok(cm_surface_read(out, got, SLOTS * sizeof *got, NULL));
}

/* ---- The scaler ---- */

static double triangle(double distance)
{
    return fmax(1 - distance, 0);
}

static double catmull_rom(double d)
{
    return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? ((2.5 - 0.5 * d) * d - 4) * d + 2 : 0;
}

static int blue(int x, int y)
{
    return in.chroma[CLAMP(y, 0, HEIGHT / 2 - 1)][CLAMP(x, 0, WIDTH / 2 - 1)][0];
}

static int red(int x, int y)
{
    return in.chroma[CLAMP(y, 0, HEIGHT / 2 - 1)][CLAMP(x, 0, WIDTH / 2 - 1)][1];
}

/* Sample (0, 0) lies at (0, 0). */
static double interpolated(picture *samples, double (*weight)(double), double x, double y)
{
    double sum = 0;
    for (int j = (int)floor(y) - 1; j < y + 2; j++)
        for (int i = (int)floor(x) - 1; i < x + 2; i++)
            sum += samples(i, j) * weight(fabs(x - i)) * weight(fabs(y - j));
    return CLAMP(sum, 0, 255);
}

#define assert_near(got, want, tolerance)                                      \
    do {                                                                       \
        if (fabs((got) - (want)) > (tolerance))                                \
            fail_msg("%s is %g, but C gives %g", #got, (double)(got), (want)); \
    } while (0)

static void scale(cm_device *device, cm_kernel *kernel)
{
    struct cm_scaler_phase linear[CM_SCALER_PHASES] = {0};
    for (int p = 0; p < CM_SCALER_PHASES; p++) {
        linear[p].luma_x[3] = linear[p].luma_y[3] = linear[p].chroma_x[1] = linear[p].chroma_y[1] =
            (int8_t)(64 - 2 * p);
        linear[p].luma_x[4] = linear[p].luma_y[4] = linear[p].chroma_x[2] = linear[p].chroma_y[2] =
            (int8_t)(2 * p);
    }
    cm_sampler *samplers[3];
    cm_surface *out = put_surfaces(
        device, kernel, upload(device, WIDTH, CM_FORMAT_NV12, cm_view_params(.unit = CM_UNIT_SCALER)), false);
    assert_ok(cm_sampler_create_scaler(device, NULL, &samplers[0]));
    assert_ok(cm_sampler_create_scaler(device, cm_scaler_params(.phases = linear), &samplers[1]));
    assert_ok(cm_sampler_create(device, NULL, &samplers[2]));
    assert_ok(cm_kernel_put_sampler(kernel, samplers[0]));
    assert_ok(cm_kernel_put_sampler(kernel, samplers[1]));
    assert_ok(cm_kernel_put_surface(kernel,
                                    upload(device, WIDTH, CM_FORMAT_NV12, cm_view_params(.sampled = true))));
    assert_ok(cm_kernel_put_sampler(kernel, samplers[2]));
    union slot got[SLOTS];
    run(device, kernel, out, got);

    /* Chroma lies in the left column of its pixels, between their two rows. */
    for (int i = 0; i < 64; i++) {
        int column = i % 16, row = i / 16, pair = column / 2;
        double x = 7.75 + column / 2.0, y = 1.75 + row / 2.0;
        assert_near(got[0].u16[i] / 256.0, interpolated(luma, triangle, x, y), 0.0);
        assert_near(got[0].u16[64 + i] / 256.0, interpolated(blue, triangle, x / 2, (y - 0.5) / 2), 0.0);
        assert_int_equal(got[0].u16[128 + i], 9);
        assert_int_equal(got[2].u8[32 + i], luma(16 + column, 4 + row));
        const uint8_t *chroma = &got[2].u8[i / 2];
        assert_near(chroma[0], interpolated(red, triangle, 8 + pair, (3.5 + row) / 2), 0.5);
        assert_near(chroma[96], interpolated(blue, triangle, 8 + pair, (3.5 + row) / 2), 0.5);
    }
    /* The taps have 6 bits. */
    for (int i = 0; i < 128; i++)
        assert_near(got[1].u8[i],
                    interpolated(luma, catmull_rom, 0.75 * (i % 16) - 0.125, 1.25 * (i >> 4) + 0.125), 3.5);
    struct cm_device_info info = {.struct_size = sizeof info};
    assert_ok(cm_device_get_info(device, &info));
    for (int i = 0; i < 16 && info.generation > 8; i++)
        assert_int_equal(got[3].u8[i], luma(5 + i % 4, 3 + i / 4));
    assert_int_equal(got[4].u8[0], luma(3, 2));
}

/* ---- Analytics ---- */

static int convolved(picture *pixels, const struct cm_convolver_params *filter, int x, int y)
{
    const int width = (int)filter->width, height = (int)filter->height;
    double sum = 0;
    for (int i = 0; i < width * height; i++)
        sum += (double)(filter->coarse ? coefficients[i] & ~0xFF : coefficients[i]) *
               pixels(x + i % width - width / 2, y + i / width - height / 2);
    return (int)CLAMP(floor(sum / (4096 << filter->shift)), INT16_MIN, INT16_MAX);
}

/* The stencil's bit beyond its width does not count. */
static int least(picture *pixels, int x, int y)
{
    return MIN(pixels(x, y - 2), MIN(pixels(x - 1, y), pixels(x + 1, y)));
}

static int greatest(picture *pixels, int x, int y)
{
    return MAX(pixels(x, y - 2), MAX(pixels(x - 1, y), pixels(x + 1, y)));
}

static void filter(cm_device *device, cm_kernel *kernel)
{
    union slot got[SLOTS], want[SLOTS] = {[4].u8 = {UINT8_MAX}};
    cm_surface *out =
        put_surfaces(device, kernel,
                     upload(device, WIDTH, CM_FORMAT_A8, cm_view_params(.unit = CM_UNIT_ANALYTICS)), false);
    put_convolver(device, kernel, &small);
    put_stencil(device, kernel);
    run(device, kernel, out, got);
    for (int i = 0; i < 64; i++) {
        int x = i % 16, y = i / 16, pair = i / 2 * 4 + i % 2;
        want[0].s16[i] = (int16_t)convolved(luma, &small, x, 13 + y);
        want[1].s16[x] = (int16_t)convolved(luma, &small, 20 + x, 5);
        want[2].u8[pair] = least(luma, 48 + x, y);
        want[2].u8[pair + 2] = greatest(luma, 48 + x, y);
        want[3].u16[2 * x + 1] = greatest(luma, 7 + x, 6);
    }
    for (int i = 0; i < 128; i++) {
        int x = i % 16, y = i / 16, sums = 2 * x;
        want[4].u8[0] = MIN(want[4].u8[0], luma(9 + x, 2 + y));
        want[4].u8[1] = MAX(want[4].u8[1], luma(9 + x, 2 + y));
        want[5].s32[sums] += y < 5 ? y * luma(30 + x, 4 + y) : 0;
        want[5].s32[sums + 1] += y < 5 ? luma(30 + x, 4 + y) : 0;
    }
    assert_memory_equal(got, want, sizeof got);
}

static void filter_on_gen9(cm_device *device, cm_kernel *kernel)
{
    const struct cm_convolver_params large = {sizeof large, 20, 17, coefficients, .shift = 3, .coarse = true};
    const struct cm_convolver_params line = {sizeof line, 7, 3, coefficients, .one_dimensional = true};
    const struct cm_convolver_params row = {.width = 7, .height = 1}, column = {.width = 1, .height = 3};
    union slot got[SLOTS], want[SLOTS] = {0}, written[SLOTS], want_written[SLOTS] = {0};
    cm_surface *source = upload(device, WIDTH, CM_FORMAT_R16_SINT,
                                cm_view_params(.unit = CM_UNIT_ANALYTICS, .mirrored = true));
    cm_surface *out = put_surfaces(device, kernel, source, false), *target = create_output(device, true);
    put_convolver(device, kernel, &large);
    put_convolver(device, kernel, &line);
    put_convolver(device, kernel, &small);
    put_stencil(device, kernel);
    assert_ok(cm_kernel_put_surface(kernel, target));
    run(device, kernel, out, got);
    assert_ok(cm_surface_read(target, written, sizeof written, NULL));
    for (int i = 0; i < 64; i++) {
        int x = i % 16, y = i / 16;
        want[0].s16[i] = (int16_t)convolved(mirrored_word, &large, 10 + x, 3 + y);
        want[1].s16[i] = (int16_t)convolved(mirrored_word, &row, 10 + x, 3 + y);
        want[2].s16[i] = want_written[y].s16[16 + x] =
            (int16_t)convolved(mirrored_word, &column, 10 + x, 3 + y);
        want[3].s16[x] = want_written[0].s16[48 + x] =
            (int16_t)convolved(mirrored_word, &small, 10 + 3 * x, 13 - x);
        want_written[y].u8[x] = CLAMP(convolved(mirrored_word, &small, 10 + x, 3 + y), 0, UINT8_MAX);
        want_written[y].s16[32 + x] = (int16_t)least(mirrored_word, 10 + x, 3 + y);
    }
    assert_memory_equal(got, want, sizeof got);
    assert_memory_equal(written, want_written, sizeof written);
}

static void run_on_bitmap(cm_device *device, cm_kernel *kernel, bool to_image, const union slot want[SLOTS])
{
    union slot got[SLOTS];
    cm_surface *bitmap =
        upload(device, WIDTH / 32, CM_FORMAT_BGRA8, cm_view_params(.unit = CM_UNIT_ANALYTICS));
    cm_surface *out = put_surfaces(device, kernel, bitmap, to_image);
    put_stencil(device, kernel);
    run(device, kernel, out, got);
    assert_memory_equal(got, want, sizeof got);
}

static void morph(cm_device *device, cm_kernel *kernel)
{
    union slot want[SLOTS] = {0};
    for (int i = 0; i < 256; i++) {
        int x = i % 64, y = i / 64;
        want[0].u64[y] |= (uint64_t)least(bit, x, y) << x;
        want[1].u64[y] |= (uint64_t)(x < 32 && greatest(bit, 32 + x, 12 + y)) << x;
    }
    run_on_bitmap(device, kernel, false, want);
}

static void morph_on_gen9(cm_device *device, cm_kernel *kernel)
{
    union slot want[SLOTS] = {0};
    for (int i = 0; i < 256; i++) {
        int x = i % 64, y = i / 64;
        want[y].u64[0] |= (uint64_t)least(bit, x, 2 + y) << x;
        want[y].u64[1] |= (uint64_t)greatest(bit, x, 2 + y) << x;
    }
    run_on_bitmap(device, kernel, true, want);
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"scale", .run = scale},
        {"filter", .run = filter, .not_on = "icl tgl"},
        {"morph", .run = morph, .not_on = "icl tgl"},
        {"filter_on_gen9", .run = filter_on_gen9, .not_on = "bdw icl tgl"},
        {"morph_on_gen9", .run = morph_on_gen9, .not_on = "bdw icl tgl"},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof in; i++)
        ((uint8_t *)&in)[i] = (uint8_t)random_next(&seed);
    for (size_t i = 0; i < ARRAY_SIZE(coefficients); i++)
        coefficients[i] = (int16_t)(random_below(&seed, 8192) - 4096);
    return run_kernel_cases("video_sampler.cm", cases, ARRAY_SIZE(cases));
}
