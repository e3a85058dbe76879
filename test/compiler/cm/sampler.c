/* The sampler's functions, against bilinear filtering in plain C. */
#include "compiler/cm/harness.h"

#include <math.h>

enum { WIDTH = 16, HEIGHT = 8, LANES = 16, SLOT_FLOATS = 64, SLOTS = 8, UNTOUCHED = 9 };
enum { RED, GREEN, BLUE, ALPHA };

static uint8_t pixels[HEIGHT][WIDTH][4];
static struct {
    float u[LANES], v[LANES];
} at;

static float pixel(int x, int y, int channel)
{
    return (float)pixels[CLAMP(y, 0, HEIGHT - 1)][CLAMP(x, 0, WIDTH - 1)][channel] / 255;
}

static float filtered(float u, float v, int channel)
{
    float x = u * WIDTH - 0.5f, y = v * HEIGHT - 0.5f, right = x - floorf(x), down = y - floorf(y);
    int left = (int)floorf(x), top = (int)floorf(y);
    float upper = pixel(left, top, channel) * (1 - right) + pixel(left + 1, top, channel) * right;
    float lower = pixel(left, top + 1, channel) * (1 - right) + pixel(left + 1, top + 1, channel) * right;
    return upper * (1 - down) + lower * down;
}

static cm_surface *create_image(cm_device *device, enum cm_format format)
{
    cm_surface *image;
    assert_ok(cm_surface_create(
        device, cm_surface_params(.type = CM_SURFACE_2D, .width = WIDTH, .height = HEIGHT, .format = format),
        &image));
    assert_ok(cm_surface_write(image, pixels, sizeof pixels, NULL));
    assert_ok(cm_surface_set_view(image, cm_view_params(.sampled = true)));
    return image;
}

/* The coordinates are multiples of 1/64, which a half holds, and which give weights that hardware holds. */
static void make_inputs(void)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof pixels; i++)
        ((uint8_t *)pixels)[i] = (uint8_t)random_next(&seed);
    for (int i = 0; i < LANES; i++) {
        at.u[i] = (float)random_below(&seed, 60) / 64;
        at.v[i] = (float)random_below(&seed, 64) / 64;
    }
}

static void run_and_compare(cm_device *device, cm_kernel *kernel, float want[SLOTS][SLOT_FLOATS])
{
    float got[SLOTS][SLOT_FLOATS];
    cm_surface *image = create_image(device, CM_FORMAT_RGBA8), *in, *out;
    assert_ok(cm_buffer_create(device, sizeof at, &in));
    assert_ok(cm_buffer_create(device, sizeof got, &out));
    assert_ok(cm_surface_write(in, &at, sizeof at, NULL));
    assert_ok(cm_kernel_set_surface(kernel, 0, image));
    assert_ok(cm_kernel_set_surface(kernel, 1, in));
    assert_ok(cm_kernel_set_surface(kernel, 2, out));
    launch_and_wait(device, kernel, cm_space_params(.width = 1, .height = 1));
    assert_ok(cm_surface_read(out, got, sizeof got, NULL));
    for (int slot = 0; slot < SLOTS; slot++)
        for (int i = 0; i < SLOT_FLOATS; i++)
            if (!(fabsf(got[slot][i] - want[slot][i]) < 0.001f))
                fail_msg("result %d, element %d: %g, but C gives %g", slot, i, got[slot][i], want[slot][i]);
    cm_surface_destroy(&image);
    cm_surface_destroy(&in);
    cm_surface_destroy(&out);
}

static void sample(cm_device *device, cm_kernel *kernel)
{
    float want[SLOTS][SLOT_FLOATS] = {0};
    for (int i = 0; i < LANES; i++) {
        float u = at.u[i], v = at.v[i];
        for (int channel = RED; channel <= ALPHA; channel++)
            want[0][channel * LANES + i] = filtered(u, v, channel);
        want[1][i] = want[1][3 * LANES + i] = UNTOUCHED;
        want[1][LANES + i] = filtered(u, 0.25f, GREEN);
        want[1][2 * LANES + i] = filtered(u, 0.25f, ALPHA);
        want[2][i] = filtered(at.u[i % 8], at.v[i % 8], i < 8 ? RED : BLUE);
        want[3][i] = filtered(u, v, GREEN);
        want[4][i] = filtered(u + 2.0f / WIDTH, v - 1.0f / HEIGHT, BLUE);
        want[5][i] = filtered(u, v + 1.0f / HEIGHT, GREEN);
        want[5][LANES + i] = filtered(u, v + 1.0f / HEIGHT, ALPHA);
        want[6][i] = i < 8 ? filtered(u, v, RED) : UNTOUCHED;
        want[6][LANES + i] = i < 8 ? filtered(u, v, GREEN) : UNTOUCHED;
    }
    for (int i = 0; i < SLOT_FLOATS; i++) {
        int column = i % 8, row = i / 8 % 4;
        want[7][i] = filtered(at.u[0] + (float)column / 32, at.v[0] + (float)row / 8, i < 32 ? GREEN : BLUE);
    }

    cm_sampler *sampler;
    assert_ok(cm_sampler_create(device, cm_sampler_params(.filter = CM_FILTER_LINEAR, .normalized = true),
                                &sampler));
    assert_ok(cm_kernel_set_sampler(kernel, 3, sampler));
    run_and_compare(device, kernel, want);
    cm_sampler_destroy(&sampler);
}

static void load(cm_device *device, cm_kernel *kernel)
{
    float want[SLOTS][SLOT_FLOATS] = {0};
    for (int i = 0; i < LANES; i++) {
        int x = (int)(at.u[i] * WIDTH), y = (int)(at.v[i] * HEIGHT);
        for (int channel = RED; channel <= ALPHA; channel++)
            want[0][channel * LANES + i] = pixel(x, y, channel);
        if (i < 8) {
            want[1][i] = pixel(x, y, RED);
            want[1][8 + i] = pixel(x, y, ALPHA);
        }
        want[2][i] = pixel(x + 1, y, GREEN);
    }
    cm_surface *integers = create_image(device, CM_FORMAT_RGBA8_UINT);
    assert_ok(cm_kernel_set_surface(kernel, 3, integers));
    run_and_compare(device, kernel, want);
    cm_surface_destroy(&integers);
}

int main(void)
{
    static const struct kernel_case cases[] = {{"sample", .run = sample}, {"load", .run = load}};
    make_inputs();
    return run_kernel_cases("sampler.cm", cases, ARRAY_SIZE(cases));
}
