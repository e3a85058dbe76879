/* A buffer object's copy on the GPU, and the transfers that keep it coherent: CUDA's struct cs_mirror. */
#pragma once

#include "vgpu/cs/offload.h"
#include "vgpu/engines/cuda/driver.h"

/* Work on different streams overlaps. */
enum { CUDA_KERNELS, CUDA_UPLOADS, CUDA_DOWNLOADS, CUDA_STREAM_COUNT };

struct cs_mirror *device_copy_create(const struct cs_offload_ops *ops,
                                     const cuda_stream streams[CUDA_STREAM_COUNT],
                                     const struct cs_mirror_params *params);

/* As in struct cs_offload_ops. */
void device_copy_destroy(struct cs_mirror *base);
bool device_copy_access(struct cs_mirror *base, uint64_t offset, uint64_t size, unsigned flags,
                        struct error *error);
bool device_copy_stop_announcing(struct cs_mirror *base, struct error *error);

/* Whether device_copy_make_resident() would return without waiting for earlier kernels. */
bool device_copy_is_ready(struct cs_mirror *base, uint64_t offset, uint64_t size);

/* These are for a caller that has entered the context. The first makes the bytes valid for the next kernel,
 * and gives their place on the GPU, or NULL. The others stand around a kernel that may write them. */
uint8_t *device_copy_make_resident(struct cs_mirror *base, uint64_t offset, uint64_t size,
                                   struct error *error);
void device_copy_begin_write(struct cs_mirror *base, uint64_t offset, uint64_t size);
bool device_copy_end_write(struct cs_mirror *base, uint64_t offset, uint64_t size, struct error *error);
