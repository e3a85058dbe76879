/* Per-kernel parameters in, batches out.
 *
 * A batch is a snapshot of its task, and holds the code and the buffer objects that it uses. Batches run in
 * the order of their submission, whoever submits them, and each sees the writes of those before it.
 *
 * Any thread may make any call, except that a batch is built, submitted and released by one thread at a time.
 * Calls that return int give 0, or a negative errno with the cause in `error`. */
#pragma once

#include "hal/params.h"
#include "util/source_line.h"

struct hal;
struct hal_batch;

struct hal_limits {
    uint32_t space_side;    /* width and height of a thread space */
    uint32_t colors;        /* of a thread space */
    uint32_t group_threads; /* in one group */
    uint32_t threads;       /* that can run at once */
    struct hal_power power; /* all that the GPU has */
    bool hardware_scoreboard;
};

/* The HAL borrows `device`. It dumps each batch to the file that CM_DUMP_BATCH names. */
int hal_create(struct gem_device *device, struct hal **hal, struct error *error);
/* Every batch must have been released. Accepts NULL. */
void hal_destroy(struct hal *hal);
const struct hal_limits *hal_limits(const struct hal *hal);
/* The platform's numbered L3 configuration, for hal_task. False when it has none such. */
bool hal_l3_preset(const struct hal *hal, unsigned number, uint32_t *l3_config);

/* A kernel's instructions in GPU memory. */
struct hal_code;

/* Copies the bytes, whose relocations have been made, and the name. */
int hal_code_create(struct hal *hal, const char *name, const void *bytes, size_t size, struct hal_code **code,
                    struct error *error);
/* Batches that use the code keep it. Accepts NULL. */
void hal_code_destroy(struct hal_code *code);
/* Tells a virtual GPU which argument is behind each binding table index (NULL for none), and which source
 * line behind each instruction, for its messages. */
void hal_code_describe(struct hal_code *code, const char *const *names, unsigned count,
                       const struct source_line *lines, unsigned line_count);

/* Writes the commands and state of a task; nothing runs. Fails with -E2BIG past a limit, -ENOTSUP for what
 * the platform or a kernel cannot do, -EINVAL for parameters that contradict each other, or -ENOMEM. */
int hal_batch_build(struct hal *hal, const struct hal_task *task, struct hal_batch **batch,
                    struct error *error);
/* A virtual GPU compiles a kernel when it first meets it with surfaces of some kind. To keep that time out of
 * the run, compile such a batch before it is submitted. That fails with -ENOEXEC for code that cannot run. */
bool hal_batch_needs_compiling(const struct hal_batch *batch);
int hal_batch_compile(struct hal_batch *batch, struct error *error);
/* Does not wait. After a failure the batch can only be released. */
int hal_batch_submit(struct hal_batch *batch, struct error *error);

/* Sleeps until a submitted batch is over, at most `timeout_ns`; a negative one is endless. Gives 0 when it
 * finished, -ETIME when it is still to run or running, and -EIO when it hung or faulted. The batches behind
 * such a one still run. Costs one ioctl, and none once the outcome is known. */
int hal_batch_wait(struct hal_batch *batch, int64_t timeout_ns, struct error *error);

/* Costs no ioctl. */
bool hal_batch_has_started(const struct hal_batch *batch);

/* Of a finished batch, on CLOCK_MONOTONIC: submit <= start < end. */
struct hal_times {
    uint64_t submit_ns, start_ns, end_ns;
};
struct hal_times hal_batch_times(struct hal_batch *batch);

/* Gives the batch back, after waiting for it if it is not known to be over. Accepts NULL. */
void hal_batch_release(struct hal_batch *batch);
