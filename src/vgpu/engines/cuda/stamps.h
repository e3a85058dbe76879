/* Tells when a job has ended, and how long it took, sooner than a pair of CUDA's timed events does.
 *
 * The job's first thread notes the GPU's time in struct cuda_control. A kernel of one thread follows the job,
 * and writes the time since then into host memory, which the host polls without calling the driver. An
 * untimed event follows that, for a wait that may block and for a GPU that has failed. */
#pragma once

#include "vgpu/cs/offload.h"
#include "vgpu/engines/cuda/driver.h"

struct cuda_stamps {
    cuda_module module;
    cuda_function function;
    /* For each job in flight, 0 until it has ended and then its nanoseconds plus 1. In pinned host memory. */
    uint64_t *durations, *durations_on_gpu;
    cuda_event ended[CS_MAX_IN_FLIGHT];
    unsigned polls;
};

/* All need the context to be current. Finish even after a failure. */
bool cuda_stamps_init(struct cuda_stamps *stamps, struct error *error);
void cuda_stamps_finish(struct cuda_stamps *stamps);

/* Queues the stamp after a job's launches. `control` is the device pointer that they were given. */
bool cuda_stamp(struct cuda_stamps *stamps, unsigned slot, cuda_stream stream, uint8_t *control,
                struct error *error);
/* Whether cuda_stamp_wait() would return at once. */
bool cuda_stamp_has_come(struct cuda_stamps *stamps, unsigned slot);
bool cuda_stamp_wait(const struct cuda_stamps *stamps, unsigned slot, uint64_t *run_ns, struct error *error);
