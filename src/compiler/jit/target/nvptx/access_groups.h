/* On a GPU, accesses at fixed distances from each other share one address, and one test of their bounds
 * before the thread starts. */
#pragma once

#include "compiler/jit/ir/ir.h"

enum { GPU_MAX_RUNS = 32 };

struct gpu_run {
    unsigned binding;
    /* For addresses there is no size, and `memory` stands for the place of `first` until the gate has found
     * it. */
    ir_ref memory, size, first;
    int32_t low, high; /* the bytes that are reached, from `first` */
    bool writes;
};

struct gpu_runs {
    struct gpu_run items[GPU_MAX_RUNS];
    unsigned count;
};

/* The places of the lanes' first channel, which the gate will find to be in bounds; NULL if it cannot. */
struct scattered;
ir_ref gpu_runs_add(struct gpu_runs *runs, const struct scattered *s);
/* Ends the gate with the tests, and empties the list. */
void gpu_runs_guess(struct gpu_runs *runs);
