/* The checker's cost on the eight filters, built from source with probes: its memory on whole frames, and its
 * time beside Oclgrind's with race detection, which is too slow for those. */
#include "bench.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_WIDTH = 256, SMALL_HEIGHT = 128 };

#define OCLGRIND_LIBRARY "/usr/lib/oclgrind/liboclgrind-rt-icd.so"

/* Linux then counts the peak from what is resident now (proc(5), "clear_refs"). */
static void reset_peak_memory(void)
{
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (!file || fputs("5", file) < 0 || fclose(file))
        err(1, "/proc/self/clear_refs");
}

static double peak_mebibytes(void)
{
    FILE *file = fopen("/proc/self/status", "r");
    double kibibytes = NAN;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (!strncmp(line, "VmHWM:", strlen("VmHWM:")))
            kibibytes = strtod(line + strlen("VmHWM:"), NULL);
    if (file)
        fclose(file);
    return kibibytes / 1024;
}

/* Returns the milliseconds of one run. The caller frees the outputs. */
static double run_once(struct runner *runner, const struct workload *workload, uint8_t **outputs)
{
    struct error error;
    bench_require(runner->load(runner, workload, &error), &error);
    uint64_t start = cm_clock_ns();
    bench_require(runner->run(runner, &(double){0}, &error), &error);
    double ms = (double)(cm_clock_ns() - start) / 1e6;
    *outputs = allocate_or_exit(workload_output_size(workload));
    bench_require(runner->read(runner, *outputs, &error), &error);
    return ms;
}

static void make_from_source(const struct workload_recipe *recipe, uint32_t width, uint32_t height,
                             struct workload *workload)
{
    static struct embedded_program source_only;
    workload_make(recipe, width, height, workload);
    source_only = (struct embedded_program){.source = workload->program->source};
    workload->program = &source_only;
}

static void measure_frames(const struct bench *bench, struct runner *checker)
{
    printf("\n%-32s %10s %10s\n", "checked, whole frames", "ms", "peak MiB");
    for (const struct workload_recipe *recipe = filter_recipes; recipe->kernel; recipe++) {
        struct workload workload;
        uint8_t *outputs;
        make_from_source(recipe, bench->width, bench->height, &workload);
        reset_peak_memory();
        double ms = run_once(checker, &workload, &outputs);
        printf("%-32s %10.0f %10.0f\n", recipe->kernel, ms, peak_mebibytes());
        free(outputs);
        workload_release(&workload);
    }
}

static void compare_with_oclgrind(struct runner *checker, struct runner *oclgrind)
{
    double log_sum = 0;
    unsigned count = 0;
    printf("\nchecked, %dx%-19d %10s %10s %8s\n", SMALL_WIDTH, SMALL_HEIGHT, "libcmrt", "Oclgrind",
           "speed-up");
    for (const struct workload_recipe *recipe = filter_recipes; recipe->kernel; recipe++, count++) {
        struct workload workload;
        struct error error;
        uint8_t *ours, *theirs;
        make_from_source(recipe, SMALL_WIDTH, SMALL_HEIGHT, &workload);
        double our_ms = run_once(checker, &workload, &ours),
               their_ms = run_once(oclgrind, &workload, &theirs);
        bench_require(workload_outputs_agree(&workload, ours, theirs, &error), &error);
        printf("%-32s %10.1f %10.1f %7.1fx\n", recipe->kernel, our_ms, their_ms, their_ms / our_ms);
        log_sum += log(their_ms / our_ms);
        free(ours);
        free(theirs);
        workload_release(&workload);
    }
    printf("%-54s %7.1fx\n", "geometric mean", exp(log_sum / count));
}

void bench_checker(const struct bench *bench, const char *section)
{
    if (!bench_wants(bench, section, NULL) || bench->ours->is_gpu)
        return;
    struct error error;
    struct runner *checker =
        runner_open_cmrt((struct cm_device_params){.name = bench->device.name, .check = true}, &error);
    bench_require(checker, &error);
    measure_frames(bench, checker);

    const char *library = getenv("BENCH_OCLGRIND");
    setenv("OCLGRIND_DATA_RACES", "1", true);
    struct runner *oclgrind = runner_open_opencl("Oclgrind", library ? library : OCLGRIND_LIBRARY, &error);
    if (oclgrind) {
        compare_with_oclgrind(checker, oclgrind);
        oclgrind->close(oclgrind);
    } else {
        printf("Oclgrind is left out: %s\n", error.text);
    }
    checker->close(checker);
}
