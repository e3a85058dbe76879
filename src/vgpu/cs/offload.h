/* The interface of an offloading engine: one that runs kernels on another device with memory of its own, as
 * the CUDA engine does. It takes a whole dispatch as one job, and runs it asynchronously.
 *
 * The engine keeps a device copy of each buffer object: a copy in the device's own memory, with a record of
 * which side is up to date. To avoid needless transfers, the host can announce each of its own accesses to an
 * object, with VGPU_IOCTL_HOST_ACCESS. Such an object is called announced. */
#pragma once

#include "vgpu/cs/schedule.h"
#include "vgpu/vgpu.h"

/* How many jobs may be started and not yet finished. */
enum { CS_MAX_IN_FLIGHT = 4 };

/* Running totals of the bytes copied to and from the device. */
struct cs_traffic {
    _Atomic uint64_t uploaded_bytes, downloaded_bytes;
};

struct cs_device_copy_params {
    uint8_t *memory; /* the host's copy */
    uint64_t size_bytes;
    bool is_user_memory;
    /* The host announces its accesses. Otherwise the memory may change at any time, and must be up to date
     * after every dispatch. */
    bool is_announced;
    struct cs_traffic *traffic;
};

/* The start of an engine's own, larger structure. */
struct cs_device_copy {
    const struct cs_offload_ops *ops;
    unsigned writers; /* how many unfinished jobs may write the object; only the streamer changes it */
};

struct cs_offload_job {
    const struct vgpu_kernel *kernel;
    const struct vgpu_dispatch *dispatch;
    const struct cs_schedule *schedule; /* never CS_ORDER_ROWS */
    /* One for each range of the bindings. NULL for a range that holds only commands and state. Stitched
     * ranges share one (see stitching.h). */
    struct cs_device_copy *const *device_copies;
    uint32_t thread_ids; /* how many threads the scratch space and private memory have room for */
};

struct cs_offload_ops {
    /* Starts a job; `job` need not outlive the call. Jobs run in the order in which they were started. When
     * one fails, all jobs that were started before its finish() do nothing. If the call fails for a dispatch
     * that has `is_run_ahead` set, it must have had no effect. */
    bool (*start)(struct vgpu_engine *engine, const struct cs_offload_job *job, struct error *error);
    /* Whether the oldest unfinished job has ended. This does not wait. */
    bool (*has_ended)(struct vgpu_engine *engine);
    /* Waits for the oldest unfinished job. Returns false if the device failed; otherwise `*failure` says how
     * the threads ended. `*run_ns` is the time that they took, without transfers. */
    bool (*finish)(struct vgpu_engine *engine, struct cs_failure *failure, uint64_t *run_ns,
                   struct error *error);

    /* Any thread may call the functions from here on. A device copy costs little until a kernel needs it, and
     * must be destroyed before its engine. Announced memory that is not user memory must hold zeros when its
     * device copy is created. Returns NULL when out of memory. */
    struct cs_device_copy *(*create_device_copy)(struct vgpu_engine *engine,
                                                 const struct cs_device_copy_params *params);
    void (*destroy_device_copy)(struct cs_device_copy *device_copy);
    /* Announces the start or end of an access by the host; `flags` are VGPU_ACCESS_*. A read need not be
     * ended, and ending an access cannot fail. */
    bool (*access)(struct cs_device_copy *device_copy, uint64_t offset, uint64_t size, unsigned flags,
                   struct error *error);
    /* Makes an announced object an unannounced one: copies all newer data back to the host, and unpins the
     * host's pages. No batch may be using the object. */
    bool (*stop_announcing)(struct cs_device_copy *device_copy, struct error *error);
};

/* Accepts NULL. */
static inline bool cs_device_copy_access(struct cs_device_copy *device_copy, uint64_t offset, uint64_t size,
                                         unsigned flags, struct error *error)
{
    return !device_copy || device_copy->ops->access(device_copy, offset, size, flags, error);
}
