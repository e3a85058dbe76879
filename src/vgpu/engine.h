/* The interface between the command streamer and an engine, which is whatever runs a kernel's threads: the
 * interpreter, the checker, or compiled code on the CPU or on an NVIDIA GPU. The streamer turns commands into
 * dispatches. An engine knows only threads and their payloads, not commands or walkers.
 *
 * A thread is a hardware thread of an execution unit (EU), which runs up to 32 SIMD lanes. A group is a set
 * of threads that share local memory and a barrier. A thread's payload is what its registers hold when it
 * starts: the header in r0, which says which thread it is, followed by the kernel's arguments. r0.1 means
 * dword 1 of r0. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"
#include "util/notice.h"
#include "vgpu/eu/registers.h"
#include "vgpu/units/units.h"

#include <stdatomic.h>
#include <stddef.h>

enum { VGPU_MAX_GROUP_THREADS = 128, VGPU_MAX_LOCAL_BYTES = 64 << 10 };
enum { VGPU_BINDING_NAME_BYTES = 256 };

/* The dwords of r0 that tell groups apart. A GPGPU group's ids are where Mesa reads them
 * (emit_cs_work_group_id_setup() in brw_fs.cpp). cs/schedule.c packs a media thread's position and colour. */
enum {
    VGPU_R0_POSITION = 1, /* a GPGPU group's x, or a media thread's x and y */
    VGPU_R0_COLOR = 2,    /* before Gen11, in its low bits */
    VGPU_R0_THREAD_ID = 5,
    VGPU_R0_GROUP_Y = 6,
    VGPU_R0_GROUP_Z = 7,
};

/* A part of the payload: `regs` registers, starting at `first_reg`. Registers that no part covers start as
 * zero. */
struct vgpu_payload {
    uint32_t first_reg, regs;
    const uint8_t *data;
};

/* One launch of a kernel: a walker command, or consecutive MEDIA_OBJECT commands with the same interface
 * descriptor. A media thread counts as a group of one. */
struct vgpu_dispatch {
    const struct gen_info *gen;
    const uint8_t *code;
    size_t code_limit; /* readable bytes from `code`; the hardware is not told where a kernel ends */
    const char *name;  /* "" when unknown */
    /* Earlier dispatches are still in flight (see cs/run_ahead.h). The engine should fail rather than do
     * anything slow, such as compile; it is asked again once they have ended. */
    bool is_run_ahead;
    /* No PIPE_CONTROL lies between it and the previous dispatch, so on hardware both may run at once. */
    bool overlaps_earlier;
    bool optimizes_first; /* the engine must start with its best code, even if it has to compile that now */
    struct notice_listener listener;
    /* Takes time that has just passed off the timeout, because it was spent on slow code. If it was spent
     * `awaiting_compiler`, it counts as compiling for the application's waits too. One worker at a time calls
     * this. */
    void (*excuse)(const struct vgpu_dispatch *dispatch, uint64_t ns, bool awaiting_compiler);

    uint32_t cr0; /* the control register's first value: rounding and denormal modes */
    uint32_t group_threads;
    bool has_barrier;
    uint32_t thread_id_step;                     /* added to r0.5 from one thread of a group to the next */
    uint32_t lane_masks[VGPU_MAX_GROUP_THREADS]; /* the dispatch mask of each thread of a group */
    /* The cross-thread data, which is the same for all threads. */
    struct vgpu_payload shared;
    /* The per-thread data, as one block for each thread of a group. `data` is NULL if the spans supply it. */
    struct vgpu_payload own;

    /* The surfaces and samplers that messages reach. Decoding a whole binding table would cost more than a
     * small task, so an engine calls these functions for the entries that its kernel uses. */
    struct unit_bindings *bindings;
    void (*bind_surface)(const struct vgpu_dispatch *dispatch, unsigned index);
    void (*bind_samplers)(const struct vgpu_dispatch *dispatch);

    /* For reports. The name is "" for a binding that is not a kernel argument. */
    void (*name_binding)(const struct vgpu_dispatch *dispatch, unsigned index,
                         char name[VGPU_BINDING_NAME_BYTES]);
    /* For the checker: a flag for each byte of one of the bindings' ranges, which says whether anything has
     * written it. NULL for most ranges: see VGPU_ACCESS_NEW. */
    uint8_t *(*written_bytes)(const struct vgpu_dispatch *dispatch, uint32_t range);
    struct report *report;     /* where the checker's findings go: see report/finding.h */
    uint32_t number;           /* of a checked dispatch in its batch, from 0 */
    struct observer *observer; /* NULL unless a thread is watched or the kernel is profiled */
    /* For each scoreboard dependency, what to add to a thread's r0.1 to get its neighbour's. */
    uint32_t dependency_steps[8];

    const atomic_uint *stop; /* once it is not 0, running threads end at their next backward branch */
};

/* For an engine that cannot tell which of them a kernel uses: a descriptor in a register may name any. */
static inline void vgpu_bind_all(const struct vgpu_dispatch *dispatch)
{
    for (unsigned index = 0; index < UNIT_BINDING_INCOHERENT; index++)
        dispatch->bind_surface(dispatch, index);
    dispatch->bind_samplers(dispatch);
}

/* `count` groups that one worker runs one after another. `r0` is the first group's header, and `step` is
 * added to r0.1 from each group to the next. */
struct vgpu_span {
    uint32_t r0[8];
    uint32_t step, count;
    const uint8_t *own_data; /* if not NULL, the per-thread data, in place of the dispatch's */
    uint32_t dependencies; /* a bit for each of the dispatch's `dependency_steps` that the groups wait for */
};

struct fiber_ring; /* see fiber.h */

/* What an engine has for running one span. */
struct vgpu_worker {
    uint8_t *local_memory; /* VGPU_MAX_LOCAL_BYTES, aligned to 64, and 0 at first */
    void *engine_memory;   /* the engine's `worker_bytes`, aligned to 64, and 0 at first */
    /* While a group loops, and so may be waiting for another, the engine calls this every few dozen
     * microseconds with the group's index in the span. Other groups may run meanwhile, in other calls of
     * `run` on the same host thread. Returns true if the span now ends with this group. */
    bool (*yield)(struct vgpu_worker *worker, uint32_t group);
    /* The fibers that `yield` switches between. An engine may add its own, which end before `run` returns. */
    struct fiber_ring *fibers;
};

/* How a span ended, in rising order of severity. VGPU_STOPPED means that it saw the dispatch's stop flag. */
enum vgpu_outcome { VGPU_DONE, VGPU_STOPPED, VGPU_FAULTED };

/* Where a span was stopped or faulted, and for a fault why. */
struct vgpu_fault {
    uint32_t group;  /* within the span */
    uint32_t thread; /* within the group */
    uint32_t offset; /* of the instruction */
    struct error cause;
};

struct vgpu_engine;
struct vgpu_kernel; /* a kernel that is ready to run; each engine has its own definition */

struct vgpu_engine_ops {
    size_t worker_bytes; /* the size of each worker's `engine_memory` */
    void (*destroy)(struct vgpu_engine *engine);
    /* Finds or compiles the code for this dispatch and binds what it uses; NULL on failure. One thread at a
     * time calls this, and the result holds until its next call. */
    const struct vgpu_kernel *(*prepare)(struct vgpu_engine *engine, const struct vgpu_dispatch *dispatch,
                                         struct error *error);
    /* Runs the groups of a span. Any number of workers call this at once. */
    enum vgpu_outcome (*run)(const struct vgpu_kernel *kernel, const struct vgpu_dispatch *dispatch,
                             const struct vgpu_span *span, struct vgpu_worker *worker,
                             struct vgpu_fault *fault);
    /* Optional. Whether the kernel may yield in a thread that has scratch space or private memory. Those are
     * found through the thread id in r0.5, so no two unfinished threads may then share an id. */
    bool (*needs_own_ids)(const struct vgpu_kernel *kernel);
    /* Optional. How many cores the workers should leave to the compiler, because this kernel is waiting for
     * it. */
    unsigned (*cores_to_spare)(const struct vgpu_kernel *kernel);
};

struct vgpu_engine {
    const struct vgpu_engine_ops *ops;
    /* For an engine that does not run on the host's threads, and so has no `run`. */
    const struct cs_offload_ops *offload;
    const char *processor; /* the name of the device that an offloading engine uses */
};

/* These return NULL on failure. The caller frees an engine with its `destroy`. */
struct vgpu_engine *interp_engine_create(struct error *error);
/* The interpreter, which also faults on a kernel's mistakes. It takes one worker. */
struct vgpu_engine *check_engine_create(struct error *error);
struct vgpu_engine *baseline_engine_create(struct error *error);
struct vgpu_engine *jit_engine_create(struct error *error);
struct vgpu_engine *cuda_engine_create(struct error *error);
