/* A command streamer with an engine that calls the test for each group, in place of running code. */
#pragma once

#include "support/test.h"
#include "vgpu/batch.h"
#include "vgpu/cs/streamer.h"
#include "vgpu/report/kernel_names.h"

#include <stdio.h>
#include <stdlib.h>

struct probe {
    struct batch batch;
    uint32_t jobs, timeout_ms, flags;
    void (*prepare)(const struct vgpu_dispatch *dispatch);
    /* It runs on the workers, where it cannot assert. `span` has the group's own r0. */
    enum vgpu_outcome (*visit)(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span);
    struct vgpu_last_fault fault;
};

static struct probe probe;

static const struct vgpu_kernel *probe_prepare(struct vgpu_engine *engine,
                                               const struct vgpu_dispatch *dispatch, struct error *error)
{
    if (probe.prepare)
        probe.prepare(dispatch);
    return (const struct vgpu_kernel *)engine;
}

static enum vgpu_outcome probe_span(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch,
                                    const struct vgpu_span *span, struct vgpu_worker *worker,
                                    struct vgpu_fault *fault)
{
    struct vgpu_span group = *span;
    for (uint32_t i = 0; i < span->count && probe.visit; i++, group.r0[1] += span->step) {
        enum vgpu_outcome outcome = probe.visit(dispatch, &group);
        if (outcome != VGPU_DONE) {
            *fault = (struct vgpu_fault){i, dispatch->group_threads - 1, 0x40, {"planted"}};
            return outcome;
        }
    }
    return VGPU_DONE;
}

static struct kernel_names *probe_find_names(const struct cs_batch *batch, uint32_t range, uint64_t offset)
{
    return offset == BATCH_CODE ? kernel_names_create("probe", NULL) : NULL;
}

static inline struct batch *probe_begin(const struct gen_info *gen, uint32_t jobs)
{
    static _Alignas(4096) uint8_t memory[BATCH_BYTES];
    probe = (struct probe){batch_begin(gen, memory), jobs, 60000};
    return &probe.batch;
}

/* Ends the batch, and runs it in a new context. */
static inline bool probe_try_on(struct cs *cs)
{
    static const struct vgpu_engine_ops ops = {.prepare = probe_prepare, .run = probe_span};
    EMIT(&probe.batch, batch_end, 0);
    struct cs_batch batch = {
        .ranges = &(struct unit_range){BATCH_ADDRESS, BATCH_BYTES, probe.batch.memory, true},
        .range_count = 1,
        .start = BATCH_ADDRESS,
        .context = calloc(1, sizeof(struct cs_context)),
        .engine = &(struct vgpu_engine){&ops},
        .jobs = probe.jobs,
        .timeout_ms = probe.timeout_ms,
        .flags = probe.flags,
        .find_names = probe_find_names,
    };
    bool done = cs_run(cs, &batch, &probe.fault);
    free(batch.context);
    return done;
}

/* The same on a new streamer. */
static inline bool probe_try(void)
{
    struct cs_status status = {0};
    struct cs *cs = cs_create(probe.batch.gen, &status, &probe.fault.message);
    bool done = cs && probe_try_on(cs);
    cs_destroy(cs);
    return done;
}

static inline void probe_run(void)
{
    if (!probe_try())
        fail_msg("%s", probe.fault.message.text);
}

#define assert_batch_fails(words)                         \
    do {                                                  \
        assert_false(probe_try());                        \
        assert_contains(probe.fault.message.text, words); \
    } while (0)
