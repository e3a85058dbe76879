/* The hardware abstraction layer (HAL) turns a task into a batch buffer, submits it to i915 and waits for it.
 * It knows no API object: a task arrives as the plain values of params.h.
 *
 * A batch is a snapshot of its task, with references to the kernel code and buffer objects that it uses, so
 * the caller may change or destroy its own as soon as the batch is built. All batches of a HAL go to one i915
 * context. They therefore run in the order of their submission, and each sees the writes of those before it.
 *
 * Any thread may make any call, except that a batch is built, submitted and released by one thread at a time.
 * Calls that return int give 0, or a negative errno with the cause in `error`. */
#pragma once

#include "hal/params.h"
#include "util/kernel_debug.h"

struct hal;
struct hal_batch;

struct hal_limits {
    uint32_t space_side;    /* the largest width, and the largest height, of a thread space */
    uint32_t colors;        /* the most colours of a thread space */
    uint32_t group_threads; /* the most hardware threads in a thread group, which must fit one subslice */
    uint32_t threads;       /* the hardware threads of all EUs together */
    struct hal_power power; /* the GPU with nothing switched off */
    bool hardware_scoreboard;
};

/* `device` must outlive the HAL. If CM_DUMP_BATCH names a file, each batch is written to it as text. */
int hal_create(struct gem_device *device, struct hal **hal, struct error *error);
/* Every batch must have been released. Accepts NULL. */
void hal_destroy(struct hal *hal);
/* Valid as long as the HAL. */
const struct hal_limits *hal_limits(const struct hal *hal);
/* A kernel's instructions in GPU memory. */
struct hal_code;

/* Copies the name and `size` bytes of Gen code, to which the caller has already applied any relocations. */
int hal_code_create(struct hal *hal, const char *name, const void *bytes, size_t size, struct hal_code **code,
                    struct error *error);
/* Drops the caller's reference; batches that use the code hold their own. Accepts NULL. */
void hal_code_destroy(struct hal_code *code);
/* Whether the code reaches memory by 64-bit addresses, rather than only through its binding table. */
bool hal_code_follows_pointers(const struct hal_code *code);
/* Gives a virtual GPU what it needs for its reports. Does nothing on a real GPU. */
void hal_code_describe(struct hal_code *code, const struct kernel_debug *debug);

/* What a task has too much of. */
enum hal_excess {
    HAL_EXCESS_NONE,
    HAL_EXCESS_KERNELS, /* or parts */
    HAL_EXCESS_THREADS,
    HAL_EXCESS_SPACE_SIZE,
    HAL_EXCESS_GROUP_SIZE,
    HAL_EXCESS_VECTORS,
    HAL_EXCESS_ARGUMENTS,
    HAL_EXCESS_BINDINGS,
    HAL_EXCESS_SAMPLERS,
    HAL_EXCESS_LOCAL_MEMORY,
    HAL_EXCESS_SCRATCH,
};

/* Writes the commands and state of a task; nothing runs yet. The caller must pass the batch to
 * hal_batch_release(). Fails with -E2BIG past a limit, which `excess` then names, -ENOTSUP for what the
 * platform or a kernel cannot do, -EINVAL for parameters that contradict each other or do not fit their field
 * of a command or state, or -ENOMEM. */
int hal_batch_build(struct hal *hal, const struct hal_task *task, struct hal_batch **batch,
                    enum hal_excess *excess, struct error *error);
/* The copies that a batch makes of planes that its kernels' media blocks cannot reach in place. */
struct hal_copies {
    uint32_t count;
    uint64_t bytes;
};
struct hal_copies hal_batch_staging_copies(const struct hal_batch *batch);
/* A virtual GPU compiles a kernel anew for each combination of surface types, formats and tilings. To keep
 * that time out of the run, compile a batch that needs it before submitting it. That fails with -ENOEXEC for
 * code that cannot run. No batch needs it on a real GPU. */
bool hal_batch_needs_compiling(const struct hal_batch *batch);
int hal_batch_compile(struct hal_batch *batch, struct error *error);
/* Returns without waiting for the batch. After a failure the batch can only be released. */
int hal_batch_submit(struct hal_batch *batch, struct error *error);

enum { HAL_WAIT_FOREVER = -1 };

/* Sleeps until a submitted batch has ended, for at most `timeout_ns`, or without limit for HAL_WAIT_FOREVER.
 * Gives 0 when it finished, -ETIME when it is still queued or running, -EIO when it hung or faulted, and
 * -ENODEV when the kernel driver refuses to wait for it. All but -ETIME are final. Batches that were queued
 * behind a failed one still run. Costs one ioctl, and none once the outcome is known. */
int hal_batch_wait(struct hal_batch *batch, int64_t timeout_ns, struct error *error);

/* Builds a batch that runs no kernel, and holds the later ones back until a sync file is signalled. It fails
 * if that signals an error. The caller keeps its descriptor; -EINVAL if that is no sync file. */
int hal_batch_build_wait(struct hal *hal, int sync_file, struct hal_batch **batch, struct error *error);
/* Gives a sync file, which the caller closes, for the end of a submitted batch and of those submitted since.
 * -EALREADY, with no message, if hal_batch_wait() already knows the batch's outcome. */
int hal_batch_export(struct hal_batch *batch, int *sync_file, struct error *error);

/* Whether the GPU has written the batch's start timestamp. Costs no ioctl. */
bool hal_batch_has_started(const struct hal_batch *batch);

/* When a finished batch was submitted, started and ended, on CLOCK_MONOTONIC: submit <= start < end. */
struct hal_times {
    uint64_t submit_ns, start_ns, end_ns;
};
struct hal_times hal_batch_times(const struct hal_batch *batch);

/* Drops the batch's references and recycles it, after waiting for it if it is in flight. Accepts NULL. */
void hal_batch_release(struct hal_batch *batch);
