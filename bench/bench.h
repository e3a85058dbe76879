/* The benchmark's sections, and what they share. A failure, a wrong output included, ends the process. */
#pragma once

#include "runner.h"

#define MAX_PEERS 3
#define MAX_CONTENDERS 8

struct bench {
    struct cm_device_params device;
    uint32_t width, height, cores;
    double seconds; /* for each figure */
    bool best;      /* take the fastest run, rather than the median */
    bool unchecked;
    char **names; /* of the chosen sections and kernels; it ends with NULL */
    struct runner *ours, *peers[MAX_PEERS];
    unsigned peer_count;
    const char *chart_path;
};

/* Something to time. `run` returns the device's own measure of the milliseconds, or 0. */
struct contender {
    double (*run)(void *context);
    void *context;
    double ms, device_ms;
};

/* The contenders take turns, so that a busy moment of the machine falls on all of them. */
void bench_race(const struct bench *bench, struct contender contenders[], unsigned count);

/* Loads the workload and runs it once. With `outputs`, the caller gets and frees what that run gave. */
struct contender bench_enter(struct runner *runner, const struct workload *workload, uint8_t **outputs);

/* Another device with the bench's settings, and this many workers. */
struct runner *bench_open(const struct bench *bench, uint32_t jobs);

/* Compares a small run with the interpreter's, for a kernel that has no peer. */
void bench_check_with_interpreter(const struct bench *bench, const struct workload_recipe *recipe);

/* Whether a section was named, or nothing was; or else this kernel. */
bool bench_wants(const struct bench *bench, const char *section, const char *kernel);

void bench_require(bool ok, const struct error *error);

void bench_filters(const struct bench *bench, const char *section);
void bench_intel_kernels(const struct bench *bench, const char *section);
void bench_native(const struct bench *bench, const char *section);
void bench_tiling(const struct bench *bench, const char *section);
void bench_workers(const struct bench *bench, const char *section);
void bench_8k(const struct bench *bench, const char *section);
void bench_compiling(const struct bench *bench, const char *section);
void bench_cm_build(const struct bench *bench, const char *section);
void bench_cuda(const struct bench *bench, const char *section);
void bench_checker(const struct bench *bench, const char *section);
void bench_latency(const struct bench *bench, const char *section);

struct chart_row {
    const char *kernel;
    double ms[1 + MAX_PEERS]; /* ours, then the peers' */
};

void chart_write(const struct bench *bench, const struct chart_row rows[], unsigned count);
