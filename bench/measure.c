#include "bench.h"

#include <err.h>
#include <stdlib.h>

#define ROUNDS 5
#define MAX_RUNS_A_ROUND 400

void bench_require(bool ok, const struct error *error)
{
    if (!ok)
        errx(1, "%s", error->text);
}

struct samples {
    double ms[ROUNDS * MAX_RUNS_A_ROUND], device_ms[ROUNDS * MAX_RUNS_A_ROUND];
    size_t count;
};

static void take_turn(const struct contender *contender, double seconds, struct samples *samples)
{
    uint64_t start = cm_clock_ns(), end = start + (uint64_t)(seconds * 1e9);
    for (int run = 0; run < MAX_RUNS_A_ROUND && (!run || start < end); run++) {
        samples->device_ms[samples->count] = contender->run(contender->context);
        uint64_t now = cm_clock_ns();
        samples->ms[samples->count++] = (double)(now - start) / 1e6;
        start = now;
    }
}

static double summarize(const struct bench *bench, double values[], size_t count)
{
    double median = client_median(values, count);
    return bench->best ? values[0] : median;
}

void bench_race(const struct bench *bench, struct contender contenders[], unsigned count)
{
    struct samples *samples = allocate_or_exit(count * sizeof *samples);
    for (int round = 0; round < ROUNDS; round++)
        for (unsigned i = 0; i < count; i++)
            take_turn(&contenders[i], bench->seconds / ROUNDS, &samples[i]);
    for (unsigned i = 0; i < count; i++) {
        contenders[i].ms = summarize(bench, samples[i].ms, samples[i].count);
        contenders[i].device_ms = summarize(bench, samples[i].device_ms, samples[i].count);
    }
    free(samples);
}

static double run_runner(void *context)
{
    struct runner *runner = context;
    struct error error;
    double device_ms = 0;
    bench_require(runner->run(runner, &device_ms, &error), &error);
    return device_ms;
}

struct contender bench_enter(struct runner *runner, const struct workload *workload, uint8_t **outputs)
{
    struct error error;
    uint8_t *results = runner_compute(runner, workload, &error);
    bench_require(results, &error);
    if (outputs)
        *outputs = results;
    else
        free(results);
    return (struct contender){run_runner, runner};
}

static struct runner *open_device(struct cm_device_params params)
{
    struct error error;
    struct runner *runner = runner_open_cmrt(params, &error);
    bench_require(runner, &error);
    return runner;
}

struct runner *bench_open(const struct bench *bench, uint32_t jobs)
{
    struct cm_device_params params = bench->device;
    params.jobs = jobs;
    return open_device(params);
}

void bench_check_with_interpreter(const struct bench *bench, const struct workload_recipe *recipe)
{
    if (bench->unchecked)
        return;
    struct runner *interpreter =
        open_device((struct cm_device_params){.name = bench->device.name, .engine = "interp"});
    struct workload workload;
    workload_make(recipe, 256, 64, &workload);
    workload.tolerance = 0;
    workload.outlier_share = 0;
    struct error error;
    uint8_t *expected = runner_compute(interpreter, &workload, &error);
    uint8_t *outputs = expected ? runner_compute(bench->ours, &workload, &error) : NULL;
    bench_require(outputs && workload_outputs_agree(&workload, outputs, expected, &error), &error);
    free(outputs);
    free(expected);
    workload_release(&workload);
    interpreter->close(interpreter);
}
