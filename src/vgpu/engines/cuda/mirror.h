/* A buffer object's copy on the GPU, and the transfers that keep it true. */
#pragma once

#include "vgpu/cs/offload.h"
#include "vgpu/engines/cuda/driver.h"

/* Work on different streams overlaps. */
enum { CUDA_KERNELS, CUDA_UPLOADS, CUDA_DOWNLOADS, CUDA_STREAM_COUNT };

struct cs_mirror *cuda_mirror_create(const struct cs_offload_ops *ops,
                                     const cuda_stream streams[CUDA_STREAM_COUNT],
                                     const struct cs_mirror_params *params);

/* As in struct cs_offload_ops. */
void cuda_mirror_destroy(struct cs_mirror *base);
bool cuda_mirror_access(struct cs_mirror *base, uint64_t offset, uint64_t size, unsigned flags,
                        struct error *error);
bool cuda_mirror_stop_announcing(struct cs_mirror *base, struct error *error);

/* Whether cuda_mirror_provide() would return without waiting for earlier kernels. */
bool cuda_mirror_is_at_hand(struct cs_mirror *base, uint64_t offset, uint64_t size);

/* These are for a caller that has entered the context. The first makes the bytes valid for the next kernel,
 * and gives their place on the GPU, or NULL. The others stand around a kernel that may write them. */
uint8_t *cuda_mirror_provide(struct cs_mirror *base, uint64_t offset, uint64_t size, struct error *error);
void cuda_mirror_begin_write(struct cs_mirror *base, uint64_t offset, uint64_t size);
bool cuda_mirror_end_write(struct cs_mirror *base, uint64_t offset, uint64_t size, struct error *error);
