/* Puts on the GPU all that a dispatch's threads read: its surfaces, bindings, payloads and lines. */
#pragma once

#include "vgpu/engines/cuda/device_copy.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

/* Memory on the GPU with a copy here, so that only changes are uploaded. */
struct cuda_table {
    uint8_t *gpu_memory, *copy;
    size_t size, capacity;
};

enum {
    CUDA_TABLE_CALL,
    CUDA_TABLE_BINDINGS,
    CUDA_TABLE_RANGES,
    CUDA_TABLE_LANE_MASKS,
    CUDA_TABLE_OWN_PAYLOADS,
    CUDA_TABLE_SHARED_PAYLOAD,
    CUDA_TABLE_LINES,
    CUDA_TABLE_COUNT
};

/* It starts as zeros, but for the stream. */
struct cuda_arguments {
    cuda_stream stream;
    struct cuda_table tables[CUDA_TABLE_COUNT];
    bool must_not_wait; /* for the kernels before, whose time would run out unseen */
    /* The tables in the making. */
    struct unit_bindings bindings;
    struct unit_range *ranges;
    struct cuda_line *lines;
    size_t range_capacity, line_capacity;
};

/* Fills in what all launches of the job have in common, but for the control, the failure and the blocks. */
bool cuda_arguments_put(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                        struct cuda_launch *launch, struct error *error);
void cuda_arguments_finish(struct cuda_arguments *arguments);

/* All that a job may write. The memory is kept from one job to the next. */
struct cuda_writes {
    struct cuda_write {
        struct cs_mirror *mirror;
        uint64_t offset, size;
    } *items;
    size_t count, capacity;
};

bool cuda_list_writes(const struct cs_offload_job *job, struct cuda_writes *writes, struct error *error);
