/* What the command streamer asks of an engine. An engine knows threads and their payloads, not walkers. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"
#include "vgpu/eu/registers.h"
#include "vgpu/units/units.h"

#include <stdatomic.h>
#include <stddef.h>

enum { VGPU_MAX_GROUP_THREADS = 128, VGPU_MAX_LOCAL_BYTES = 64 << 10 };
enum { VGPU_BINDING_NAME_BYTES = 256, VGPU_THREAD_NAME_BYTES = 64 };

/* Registers that a thread starts with. Those that no payload covers start as zero. */
struct vgpu_payload {
    uint32_t first_reg, regs;
    const uint8_t *data;
};

/* One walker, or one run of media objects with the same descriptor. A media thread is a group of one. */
struct vgpu_dispatch {
    const struct gen_info *gen;
    const uint8_t *code;
    size_t code_limit; /* readable bytes from `code`; the hardware is not told where a kernel ends */
    const char *name;  /* "" when unknown */
    bool is_run_ahead; /* earlier dispatches are under way: an engine fails rather than take long, and is
                     asked again */

    uint32_t cr0;
    uint32_t group_threads;
    bool has_barrier;
    uint32_t thread_id_step;                     /* added to r0.5 from one thread of a group to the next */
    uint32_t lane_masks[VGPU_MAX_GROUP_THREADS]; /* the dispatch mask of each thread of a group */
    struct vgpu_payload shared;
    struct vgpu_payload own; /* a block for each thread of a group; no data if each span brings its own */

    /* Decoding every binding would cost more than a small task, so an engine asks for those it needs. */
    struct unit_bindings *bindings;
    void (*bind_surface)(const struct vgpu_dispatch *dispatch, unsigned index);
    void (*bind_samplers)(const struct vgpu_dispatch *dispatch);

    /* For the checker. The name is "" for a binding that is no argument. */
    void (*name_binding)(const struct vgpu_dispatch *dispatch, unsigned index,
                         char name[VGPU_BINDING_NAME_BYTES]);
    void (*name_thread)(const struct vgpu_dispatch *dispatch, const uint32_t r0[8], unsigned thread,
                        char name[VGPU_THREAD_NAME_BYTES]);
    uint32_t dependency_steps[8]; /* from a thread's r0.1 to that of each neighbour on the scoreboard */

    const atomic_uint *stop; /* once it is not 0, running threads end at their next backward branch */
};

/* Groups that one worker runs one after another. From each to the next, `step` is added to r0.1. */
struct vgpu_span {
    uint32_t r0[8];
    uint32_t step, count;
    const uint8_t *own_data;
    uint32_t dependencies; /* a bit for each neighbour that the groups wait for */
};

/* A worker thread's own memory. */
struct vgpu_worker {
    uint8_t *local_memory; /* VGPU_MAX_LOCAL_BYTES, aligned to 64, and 0 at first */
    void *engine_memory;   /* the engine's `worker_bytes`, aligned to 64, and 0 at first */
};

enum vgpu_outcome { VGPU_DONE, VGPU_STOPPED, VGPU_FAULTED };

/* Where a span was stopped or faulted, and for a fault why. */
struct vgpu_fault {
    uint32_t group;  /* within the span */
    uint32_t thread; /* within the group */
    uint32_t offset; /* of the instruction */
    struct error cause;
};

struct vgpu_engine;
struct vgpu_kernel;

struct vgpu_engine_ops {
    size_t worker_bytes;
    void (*destroy)(struct vgpu_engine *engine);
    /* Finds or compiles the code for this dispatch and binds what it uses; NULL on failure. One thread at a
     * time calls this, and the result holds until its next call. */
    const struct vgpu_kernel *(*prepare)(struct vgpu_engine *engine, const struct vgpu_dispatch *dispatch,
                                         struct error *error);
    /* Called by any number of workers at once. */
    enum vgpu_outcome (*run)(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch,
                             const struct vgpu_span *span, struct vgpu_worker *worker,
                             struct vgpu_fault *fault);
};

struct vgpu_engine {
    const struct vgpu_engine_ops *ops;
    /* For an engine that does not run on the host's threads, and so has no `run`. */
    const struct cs_offload_ops *offload;
    const char *processor;
};

struct vgpu_engine *interp_engine_create(struct error *error);
/* The interpreter, which also faults on a kernel's mistakes. It takes one worker. */
struct vgpu_engine *check_engine_create(struct error *error);
struct vgpu_engine *jit_engine_create(struct error *error);
struct vgpu_engine *cuda_engine_create(struct error *error);
