/* The same OpenCL source on libcmrt and on other OpenCL runtimes. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROWS 16

static void race_peers(const struct bench *bench, const struct workload_recipe *recipe,
                       struct contender field[])
{
    if (!bench->peer_count)
        bench_check_with_interpreter(bench, recipe);
    struct workload workload;
    workload_make(recipe, bench->width, bench->height, &workload);
    uint8_t *ours, *theirs;
    field[0] = bench_enter(bench->ours, &workload, &ours);
    for (unsigned i = 0; i < bench->peer_count; i++) {
        struct error error;
        field[1 + i] = bench_enter(bench->peers[i], &workload, &theirs);
        bench_require(bench->unchecked || workload_outputs_agree(&workload, ours, theirs, &error) ||
                          error_wrap(&error, "beside %s", bench->peers[i]->name),
                      &error);
        free(theirs);
    }
    free(ours);
    bench_race(bench, field, 1 + bench->peer_count);
    workload_release(&workload);
}

static void print_heading(const struct bench *bench, const char *title)
{
    printf("\n%-32s %10s", title, "libcmrt");
    for (unsigned i = 0; i < bench->peer_count; i++)
        printf(" %10s %8s", bench->peers[i]->name, "speed-up");
    putchar('\n');
}

static void print_row(const struct bench *bench, const struct chart_row *row)
{
    printf("%-32s %10.4f", row->kernel, row->ms[0]);
    for (unsigned i = 1; i <= bench->peer_count; i++)
        printf(" %10.4f %7.2fx", row->ms[i], row->ms[i] / row->ms[0]);
    putchar('\n');
}

static struct chart_row geometric_mean(const struct bench *bench, const struct chart_row rows[],
                                       unsigned count)
{
    struct chart_row mean = {"geometric mean"};
    for (unsigned column = 0; column <= bench->peer_count; column++) {
        double sum = 0;
        for (unsigned i = 0; i < count; i++)
            sum += log(rows[i].ms[column]);
        mean.ms[column] = exp(sum / count);
    }
    return mean;
}

void bench_filters(const struct bench *bench, const char *section)
{
    static const struct {
        const char *section, *heading;
        const struct workload_recipe *recipes;
    } sets[] = {
        {"filters", "filters.cl, ms", filter_recipes},
        {"more", "more_filters.cl, ms", more_filter_recipes},
        {"hard", "hard_filters.cl, ms", hard_filter_recipes},
    };
    size_t set = 0;
    while (strcmp(sets[set].section, section) != 0)
        set++;

    struct chart_row rows[MAX_ROWS], device_rows[MAX_ROWS];
    unsigned count = 0;
    for (const struct workload_recipe *recipe = sets[set].recipes; recipe->kernel; recipe++) {
        if (!bench_wants(bench, section, recipe->kernel))
            continue;
        if (!count)
            print_heading(bench, sets[set].heading);
        struct contender field[1 + MAX_PEERS];
        race_peers(bench, recipe, field);
        rows[count].kernel = device_rows[count].kernel = recipe->kernel;
        for (unsigned i = 0; i <= bench->peer_count; i++) {
            rows[count].ms[i] = field[i].ms;
            device_rows[count].ms[i] = field[i].device_ms;
        }
        print_row(bench, &rows[count++]);
    }
    if (!count)
        return;
    rows[count] = geometric_mean(bench, rows, count);
    if (count > 1)
        print_row(bench, &rows[count]);
    if (bench->ours->is_gpu) {
        device_rows[count] = geometric_mean(bench, device_rows, count);
        print_heading(bench, "the same, by the GPU's clock");
        for (unsigned i = 0; i <= count; i++)
            print_row(bench, &device_rows[i]);
    }
    if (sets[set].recipes == filter_recipes && bench->chart_path)
        chart_write(bench, rows, count + 1);
}

void bench_latency(const struct bench *bench, const char *section)
{
    if (!bench_wants(bench, section, NULL))
        return;
    struct contender field[1 + MAX_PEERS];
    struct chart_row row = {"enqueue and wait"};
    print_heading(bench, "an empty task, ms");
    race_peers(bench, &empty_recipe, field);
    for (unsigned i = 0; i <= bench->peer_count; i++)
        row.ms[i] = field[i].ms;
    print_row(bench, &row);
}
