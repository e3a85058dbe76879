/* Plain C for neighbours.cm. */
#include "compiler/cm/harness.h"

/* The last threads of a row and of a column overhang the picture. */
enum { WIDTH = 612, HEIGHT = 14, ROWS = 4 };

typedef uint8_t picture[HEIGHT][WIDTH];
typedef void expectation(const picture in, picture out, int shift);

static uint8_t pixel(const picture in, int x, int y)
{
    return in[MIN(y, HEIGHT - 1)][CLAMP(x, 0, WIDTH - 1)];
}

static void expect_mixed(const picture in, picture out, int shift)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            out[y][x] = (uint8_t)(y % ROWS ? MIN(pixel(in, x + shift, y) + out[y][x] / 4, 255)
                                           : pixel(in, x + shift, y + ROWS - 1) ^ shift);
}

static void expect_running_sum(const picture in, picture out, int shift)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x + 16 < WIDTH; x++)
            out[y][x + 16] = (uint8_t)(out[y][x] + pixel(in, x + shift, y));
}

static void check(cm_device *device, cm_kernel *kernel, uint32_t block_width, enum cm_dependency dependency,
                  expectation *expect)
{
    static const int32_t shifts[] = {0, 5, -40, 100};
    static picture in, want, got;
    cm_surface *surfaces[2];
    for (uint32_t i = 0; i < 2; i++) {
        assert_ok(cm_surface_create(
            device, cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_A8),
            &surfaces[i]));
        assert_ok(cm_kernel_set_surface(kernel, i, surfaces[i]));
    }
    for (uint64_t i = 0, seed = 1; i < ARRAY_SIZE(shifts); i++) {
        random_fill(&seed, in, sizeof in);
        random_fill(&seed, want, sizeof want);
        assert_ok(cm_surface_write(surfaces[0], in, sizeof in, NULL));
        assert_ok(cm_surface_write(surfaces[1], want, sizeof want, NULL));
        assert_ok(cm_kernel_set_arg(kernel, 2, sizeof shifts[i], &shifts[i]));
        launch_and_wait(device, kernel,
                        cm_space_params(.width = DIV_ROUND_UP(WIDTH, block_width),
                                        .height = DIV_ROUND_UP(HEIGHT, ROWS), .dependency = dependency));
        assert_ok(cm_surface_read(surfaces[1], got, sizeof got, NULL));
        expect(in, want, shifts[i]);
        assert_memory_equal(got, want, sizeof want);
    }
    for (size_t i = 0; i < 2; i++)
        cm_surface_destroy(&surfaces[i]);
}

static void mixed_8(cm_device *device, cm_kernel *kernel)
{
    check(device, kernel, 8, CM_DEPEND_NONE, expect_mixed);
}

static void mixed_16(cm_device *device, cm_kernel *kernel)
{
    check(device, kernel, 16, CM_DEPEND_NONE, expect_mixed);
}

static void mixed_32(cm_device *device, cm_kernel *kernel)
{
    check(device, kernel, 32, CM_DEPEND_NONE, expect_mixed);
}

static void running_sum(cm_device *device, cm_kernel *kernel)
{
    check(device, kernel, 16, CM_DEPEND_WAVEFRONT, expect_running_sum);
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"mixed<8>", .run = mixed_8},
        {"mixed<16>", .run = mixed_16},
        {"mixed<32>", .run = mixed_32},
        {"running_sum", .run = running_sum, .not_on = "icl tgl"},
    };
    return run_kernel_cases("neighbours.cm", cases, ARRAY_SIZE(cases));
}
