/* An engine on another processor, with memory of its own. It takes a dispatch whole, and keeps a mirror of
 * each buffer object. */
#pragma once

#include "vgpu/cs/schedule.h"
#include "vgpu/vgpu.h"

enum { CS_MAX_IN_FLIGHT = 4 };

struct cs_traffic {
    _Atomic uint64_t uploaded_bytes, downloaded_bytes;
};

struct cs_mirror_params {
    uint8_t *memory;
    uint64_t size_bytes;
    bool is_user_memory;
    /* The host announces its accesses. Otherwise the memory may change at any time, and must be up to date
     * after every dispatch. */
    bool is_announced;
    struct cs_traffic *traffic;
};

struct cs_mirror {
    const struct cs_offload_ops *ops;
    unsigned writers; /* among the unfinished jobs; only their thread changes it */
};

struct cs_offload_job {
    const struct vgpu_kernel *kernel;
    const struct vgpu_dispatch *dispatch;
    const struct cs_schedule *schedule; /* never CS_ORDER_ROWS */
    struct cs_mirror *const
        *mirrors;        /* for each range of the bindings; NULL where kernels have no business */
    uint32_t thread_ids; /* that scratch space and private memory have room for */
};

struct cs_offload_ops {
    /* Jobs run in the order of their start, with at most CS_MAX_IN_FLIGHT not yet finished. Once one has
     * failed, those that were started before its finish do nothing. The job need not outlive the call, and
     * one that `is_run_ahead` has done nothing if the call fails. */
    bool (*start)(struct vgpu_engine *engine, const struct cs_offload_job *job, struct error *error);
    /* These two are about the oldest job. The second waits, and is then as cs_worker_pool_run(). `*run_ns` is
     * the time that the threads took, without transfers. */
    bool (*has_ended)(struct vgpu_engine *engine);
    bool (*finish)(struct vgpu_engine *engine, struct cs_failure *failure, uint64_t *run_ns,
                   struct error *error);

    /* Any thread may call these. A mirror costs little until a kernel needs it, and ends before its engine.
     * Announced memory that is not the user's must hold zeros. NULL when memory is out. */
    struct cs_mirror *(*create_mirror)(struct vgpu_engine *engine, const struct cs_mirror_params *params);
    void (*destroy_mirror)(struct cs_mirror *mirror);
    /* `flags` are VGPU_ACCESS_*. A read needs no end, and an end cannot fail. */
    bool (*access)(struct cs_mirror *mirror, uint64_t offset, uint64_t size, unsigned flags,
                   struct error *error);
    /* Brings everything home, and lets go of the host's pages. No batch may be using the object. */
    bool (*stop_announcing)(struct cs_mirror *mirror, struct error *error);
};

/* Accepts NULL. */
static inline bool cs_mirror_access(struct cs_mirror *mirror, uint64_t offset, uint64_t size, unsigned flags,
                                    struct error *error)
{
    return !mirror || mirror->ops->access(mirror, offset, size, flags, error);
}
