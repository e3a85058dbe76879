/* Kernels beside code that was written for the CPU, on one core. */
#include "bench.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void denoise_baseline(const uint8_t *in, uint8_t *out, int width, int height, int strength);

struct native_run {
    const struct workload *workload;
    int width, height;
    uint8_t *output;
    void *function;
};

static double run_memcpy(void *context)
{
    const struct native_run *run = context;
    memcpy(run->output, run->workload->args[0].data, run->workload->args[0].size);
    return 0;
}

static double run_baseline(void *context)
{
    const struct native_run *run = context;
    const struct workload_arg *args = run->workload->args;
    denoise_baseline(args[1].data, run->output, run->width, run->height, args[0].data[70]);
    return 0;
}

static double run_conversion(void *context)
{
    const struct native_run *run = context;
    int (*convert)(const uint8_t *y, int y_stride, const uint8_t *uv, int uv_stride, uint8_t *rgba,
                   int rgba_stride, int width, int height) = run->function;
    const uint8_t *luma = run->workload->args[0].data;
    convert(luma, run->width, luma + run->width * run->height, run->width, run->output, 4 * run->width,
            run->width, run->height);
    return 0;
}

static double run_scaling(void *context)
{
    enum { BILINEAR = 2 };
    const struct native_run *run = context;
    int (*scale)(const uint8_t *from, int from_stride, int from_width, int from_height, uint8_t *to,
                 int to_stride, int to_width, int to_height, int filter) = run->function;
    const struct workload_arg *args = run->workload->args;
    scale(args[0].data, 4 * (int)args[2].value, (int)args[2].value, (int)args[3].value, run->output,
          4 * run->width, run->width, run->height, BILINEAR);
    return 0;
}

static const struct rival {
    const char *kernel, *name;
    double (*run)(void *context);
    const char *symbol; /* in libyuv */
    int tolerance;      /* -1 where the rival computes something else, and the interpreter is asked instead */
} rivals[] = {
    {"invert", "memcpy", run_memcpy, NULL, -1},
    {"nv12_to_rgba", "libyuv", run_conversion, "NV12ToABGR", 3},
    {"scale_bilinear", "libyuv", run_scaling, "ARGBScale", -1}, /* it aligns corners, not centers */
    {"MbCopyFieLd", "memcpy", run_memcpy, NULL, -1},
    {"SpatialDenoiser_8x8_NV12", "plain C", run_baseline, NULL, 1},
};

static void race(const struct bench *bench, struct runner *one_core, const struct rival *rival,
                 void *function)
{
    const struct workload_recipe *recipe = workload_find(rival->kernel);
    if (rival->tolerance < 0)
        bench_check_with_interpreter(bench, recipe);
    struct workload workload;
    workload_make(recipe, bench->width, bench->height, &workload);
    struct native_run run = {&workload, (int)bench->width, (int)bench->height,
                             allocate_or_exit(workload_output_size(&workload)), function};
    uint8_t *ours;
    struct contender field[] = {bench_enter(one_core, &workload, &ours), {rival->run, &run}};
    rival->run(&run);
    if (rival->tolerance >= 0 && !bench->unchecked) {
        struct error error;
        workload.tolerance = (unsigned)rival->tolerance;
        bench_require(workload_outputs_agree(&workload, ours, run.output, &error), &error);
    }
    bench_race(bench, field, ARRAY_SIZE(field));
    printf("%-32s %10.4f %10.4f %7.2fx  %s\n", rival->kernel, field[0].ms, field[1].ms,
           field[0].ms / field[1].ms, rival->name);
    free(ours);
    free(run.output);
    workload_release(&workload);
}

void bench_native(const struct bench *bench, const char *section)
{
    if (!bench_wants(bench, section, NULL))
        return;
    printf("\n%-32s %10s %10s %8s\n", "on one core, ms", "libcmrt", "native", "our time");
    struct runner *one_core = bench_open(bench, 1);
    void *libyuv = dlopen("libyuv.so.0", RTLD_NOW);
    for (const struct rival *rival = rivals; rival < rivals + ARRAY_SIZE(rivals); rival++) {
        void *function = rival->symbol && libyuv ? dlsym(libyuv, rival->symbol) : NULL;
        if (rival->symbol && !function)
            printf("%-32s libyuv is not installed\n", rival->kernel);
        else
            race(bench, one_core, rival, function);
    }
    one_core->close(one_core);
}
