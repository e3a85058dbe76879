/* Prepares the inputs of a job on the GPU. It makes the surfaces resident, translates the host pointers in
 * the bindings to device pointers, and uploads the bindings, payloads and lines.
 *
 * While the engine runs ahead, nothing here may wait for earlier kernels: nobody would notice meanwhile that
 * one of them has ended or timed out. A step that could wait then fails without an error, and the streamer
 * starts the job again once the GPU is idle. */
#pragma once

#include "vgpu/engines/cuda/device_copy.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

/* An array in device memory with a shadow copy on the host, so that only changes are uploaded. Uploads use
 * the kernels' stream, so they cannot overtake an earlier kernel that still reads the table. */
struct cuda_table {
    uint8_t *gpu_memory, *copy;
    size_t size, capacity;
};

enum {
    CUDA_TABLE_CALL,
    CUDA_TABLE_BINDINGS,
    CUDA_TABLE_RANGES,
    CUDA_TABLE_SCALER_STATE,
    CUDA_TABLE_LANE_MASKS,
    CUDA_TABLE_OWN_PAYLOADS,
    CUDA_TABLE_SHARED_PAYLOAD,
    CUDA_TABLE_LINES,
    CUDA_TABLE_COUNT
};

/* An engine has one. It starts as zeros, except for the stream. */
struct cuda_arguments {
    cuda_stream stream;
    struct cuda_table tables[CUDA_TABLE_COUNT];
    bool must_not_wait; /* the current job is run ahead */
    /* Where the tables are built before their upload. */
    struct unit_bindings bindings;
    struct unit_range *ranges;
    struct cuda_line *lines;
    size_t range_capacity, line_capacity;
};

/* Fills in what all launches of the job have in common, except for `control`, `failure` and the grid. The
 * caller has made the CUDA context current. */
bool cuda_arguments_put(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                        struct cuda_launch *launch, struct error *error);
void cuda_arguments_finish(struct cuda_arguments *arguments);

/* The parts of buffer objects that a job may write. The array is reused from one job to the next. */
struct cuda_writes {
    struct cuda_write {
        struct cs_device_copy *device_copy;
        uint64_t offset, size;
    } *items;
    size_t count, capacity;
};

bool cuda_list_writes(const struct cs_offload_job *job, struct cuda_writes *writes, struct error *error);
