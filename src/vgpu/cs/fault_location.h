/* Adds the location to a fault's message: which kernel, which thread and which instruction. An engine reports
 * only a cause and some indexes. These functions turn them into the text that a user sees, and fill in the
 * struct vgpu_last_fault that the driver keeps for the context. */
#pragma once

#include "vgpu/cs/streamer.h"

/* Where a dispatch's kernel is. It is kept for as long as the dispatch can still fail. */
struct cs_location {
    const struct cs_batch *batch;
    unsigned ver;
    enum gen_pipeline pipeline;
    uint32_t range;   /* the index of the batch's buffer object that holds the code */
    uint64_t offset;  /* of the code within that object */
    uint64_t address; /* the code's GPU address */
    char name[VGPU_KERNEL_NAME_BYTES];
};

/* Returns a reference, or NULL. */
struct kernel_names *cs_find_names(const struct cs_location *location);

/* Starts a struct launch (report/launch.h). `dispatch` is NULL if its payload is gone. */
struct launch;
void cs_describe_launch(const struct cs_location *location, const struct vgpu_dispatch *dispatch,
                        struct launch *launch);

/* Adds a dispatch that has just ended to the batch's timeline, which must exist. */
void cs_trace_dispatch(const struct cs_location *location, uint64_t groups, uint64_t threads, uint64_t run_ns,
                       bool has_failed);

/* These three return false, so that a caller can fail with them.
 *
 * Puts the kernel's name, followed by `place`, in front of the message that the fault already has. */
bool cs_fault_in_kernel(const struct cs_location *location, const char *place, struct vgpu_last_fault *fault);
/* Reports a thread that faulted, or that was still running when it was stopped. */
bool cs_fault_in_thread(const struct cs_location *location, const struct vgpu_dispatch *dispatch,
                        const struct cs_schedule *schedule, const struct cs_failure *failure,
                        struct vgpu_last_fault *fault);
/* Reports a dispatch that was stopped between threads, so that no thread can be named. */
bool cs_fault_timeout(const struct cs_location *location, struct vgpu_last_fault *fault);
