/* libcmrt beside itself: other kernels, tilings, worker counts and sizes. */
#include "bench.h"

#include <string.h>

#define DENOISER "SpatialDenoiser_8x8_NV12"

void bench_intel_kernels(const struct bench *bench, const char *section)
{
    unsigned count = 0;
    for (const struct workload_recipe *recipe = intel_recipes; recipe->kernel; recipe++) {
        if (!bench_wants(bench, section, recipe->kernel))
            continue;
        if (!count++)
            printf("\n%-32s %10s %10s\n", "libmfx1's kernels, ms", "libcmrt", "on device");
        bench_check_with_interpreter(bench, recipe);
        struct workload workload;
        workload_make(recipe, bench->width, bench->height, &workload);
        struct contender ours = bench_enter(bench->ours, &workload, NULL);
        bench_race(bench, &ours, 1);
        printf("%-32s %10.4f %10.4f\n", recipe->kernel, ours.ms, ours.device_ms);
        workload_release(&workload);
    }
}

/* Races two workloads on a device each, prints the second's time over `expected` times the first's, and
 * releases them. */
static void race_pair(const struct bench *bench, struct workload pair[2], double expected)
{
    struct runner *second = bench_open(bench, bench->cores);
    struct contender field[] = {bench_enter(bench->ours, &pair[0], NULL),
                                bench_enter(second, &pair[1], NULL)};
    bench_race(bench, field, ARRAY_SIZE(field));
    printf("%-32s %10.4f %10.4f %7.2fx\n", pair[0].kernel, field[0].ms, field[1].ms,
           field[1].ms / field[0].ms / expected);
    second->close(second);
    workload_release(&pair[0]);
    workload_release(&pair[1]);
}

void bench_tiling(const struct bench *bench, const char *section)
{
    static const char *const kernels[] = {"MbCopyFieLd", "SurfaceCopySwap_2DTo2D_32x32", DENOISER,
                                          "sharpen_image", "rotate_image"};
    if (!bench_wants(bench, section, NULL))
        return;
    printf("\n%-32s %10s %10s %8s\n", "tiling, ms", "linear", "Y-tiled", "cost");
    for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
        struct workload pair[2];
        for (int tiled = 0; tiled < 2; tiled++)
            workload_make(workload_find(kernels[i]), bench->width, bench->height, &pair[tiled]);
        workload_tile(&pair[1]);
        race_pair(bench, pair, 1);
    }
}

void bench_8k(const struct bench *bench, const char *section)
{
    static const char *const kernels[] = {"gauss5x5", "median3x3", "mandelbrot", DENOISER};
    if (!bench_wants(bench, section, NULL))
        return;
    printf("\n%-32s %10s %10s %8s\n", "size, ms", "1920x1080", "7680x4320", "a pixel");
    for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
        struct workload pair[2];
        workload_make(workload_find(kernels[i]), 1920, 1080, &pair[0]);
        workload_make(workload_find(kernels[i]), 7680, 4320, &pair[1]);
        race_pair(bench, pair, 16);
    }
}

void bench_workers(const struct bench *bench, const char *section)
{
    static const struct {
        const char *label, *kernel;
        enum cm_dependency dependency;
    } rows[] = {
        {"gauss5x5", "gauss5x5"},
        {"mandelbrot", "mandelbrot"},
        {"box_tiled", "box_tiled"},
        {"denoiser", DENOISER},
        {"denoiser, as a wavefront", DENOISER, CM_DEPEND_WAVEFRONT},
    };
    if (!bench_wants(bench, section, NULL) || bench->ours->is_gpu)
        return;
    struct runner *runners[MAX_CONTENDERS];
    unsigned count = 0;
    printf("\n%-32s %10s", "workers: ms, then speed-up", "1");
    for (uint32_t jobs = 1; jobs <= bench->cores && count < MAX_CONTENDERS; jobs *= 2) {
        runners[count++] = bench_open(bench, jobs);
        if (jobs > 1)
            printf(" %8u", jobs);
    }
    for (size_t row = 0; row < ARRAY_SIZE(rows); row++) {
        struct workload workload;
        struct contender field[MAX_CONTENDERS] = {0};
        workload_make(workload_find(rows[row].kernel), bench->width, bench->height, &workload);
        workload.space.dependency = rows[row].dependency;
        for (unsigned i = 0; i < count; i++)
            field[i] = bench_enter(runners[i], &workload, NULL);
        bench_race(bench, field, count);
        printf("\n%-32s %10.4f", rows[row].label, field[0].ms);
        for (unsigned i = 1; i < count; i++)
            printf(" %7.2fx", field[0].ms / field[i].ms);
        workload_release(&workload);
    }
    putchar('\n');
    while (count--)
        runners[count]->close(runners[count]);
}
