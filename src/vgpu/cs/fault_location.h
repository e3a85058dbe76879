/* Says which kernel, thread and instruction failed. */
#pragma once

#include "vgpu/cs/streamer.h"

/* Where a dispatch comes from. */
struct cs_location {
    const struct cs_batch *batch;
    unsigned ver;
    enum gen_pipeline pipeline;
    uint32_t range;           /* of the batch, which holds the code */
    uint64_t offset, address; /* of the code */
    char name[VGPU_KERNEL_NAME_BYTES];
};

void cs_name_thread(const struct cs_location *location, const uint32_t r0[8], unsigned thread,
                    char name[VGPU_THREAD_NAME_BYTES]);

/* All of these return false. The first puts the kernel in front of the fault's message. */
bool cs_fault_in_kernel(const struct cs_location *location, const char *place, struct vgpu_last_fault *fault);
bool cs_fault_in_thread(const struct cs_location *location, const struct cs_schedule *schedule,
                        const struct cs_failure *failure, struct vgpu_last_fault *fault);
bool cs_fault_timeout(const struct cs_location *location, struct vgpu_last_fault *fault);
