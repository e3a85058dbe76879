/* On Y-tiled surfaces, the default engine gives what the interpreter gives on linear ones. */
#include "corpus/targets.h"

enum { WIDTH = 148, HEIGHT = 72 };

extern const struct embedded_program tiling_program;

static void compare(struct workload *work)
{
    uint8_t *expected = compute(runners[INTERP], work);
    workload_tile(work);
    work->tolerance = 0;
    assert_engine_gives(DEFAULT_ENGINE, work, expected);
    free(expected);
    workload_release(work);
}

static void a_kernel_of_the_benchmark(void **state)
{
    corpus_require();
    struct workload work;
    workload_make(workload_find(*state), WIDTH, HEIGHT, &work);
    compare(&work);
}

static void rows_start_anywhere_in_a_column(void **state)
{
    static const enum cm_format formats[] = {CM_FORMAT_R8_UINT, CM_FORMAT_R16_UINT, CM_FORMAT_R32_UINT};
    static const uint32_t shifts[][2] = {{0, 0}, {1, 0}, {15, 0}, {6, 3}, {0, 4}, {9, 16}};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        for (size_t j = 0; j < ARRAY_SIZE(shifts); j++) {
            struct workload work = {"shift", &tiling_program,
                                    *cm_space_params(.groups = {8, HEIGHT / 2}, .group_size = {16, 2})};
            workload_add_image(&work, WIDTH, HEIGHT, formats[i], CONTENTS_NOISE);
            workload_add_image(&work, WIDTH, HEIGHT, formats[i], CONTENTS_NOISE | CONTENTS_OUTPUT);
            WORKLOAD_ADD(&work, shifts[j][0], shifts[j][1]);
            compare(&work);
        }
}

static bool applies(const struct CMUnitTest *test)
{
    return gen->ver == 9 || getenv("CM_TEST_FULL");
}

#define KERNEL(name)                                             \
    {                                                            \
        name, a_kernel_of_the_benchmark, .initial_state = (name) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        KERNEL("MbCopyFieLd"),
        KERNEL("SurfaceCopySwap_2DTo2D_32x32"),
        KERNEL("SpatialDenoiser_8x8_NV12"),
        KERNEL("DownSampleMB2X"),
        KERNEL("sharpen_image"),
        KERNEL("rotate_image"),
        cmocka_unit_test(rows_start_anywhere_in_a_column),
    };
    return run_on_platforms(tests, ARRAY_SIZE(tests), applies);
}
