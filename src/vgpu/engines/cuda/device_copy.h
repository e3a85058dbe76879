/* A buffer object's copy in the GPU's memory, and the transfers that keep the two coherent. This is the CUDA
 * engine's implementation of struct cs_device_copy (cs/offload.h). Each copy has a lock, which every function
 * here takes except those that create and destroy it. */
#pragma once

#include "vgpu/cs/offload.h"
#include "vgpu/engines/cuda/driver.h"

/* An engine's three streams. With one each, uploads and downloads can overlap with kernels. */
enum { CUDA_KERNELS, CUDA_UPLOADS, CUDA_DOWNLOADS, CUDA_STREAM_COUNT };

/* `streams` must outlive the copy. No device memory is allocated until a kernel needs it. */
struct cs_device_copy *device_copy_create(const struct cs_offload_ops *ops,
                                          const cuda_stream streams[CUDA_STREAM_COUNT],
                                          const struct cs_device_copy_params *params);

/* As in struct cs_offload_ops. */
void device_copy_destroy(struct cs_device_copy *base);
bool device_copy_access(struct cs_device_copy *base, uint64_t offset, uint64_t size, unsigned flags,
                        struct error *error);
bool device_copy_stop_announcing(struct cs_device_copy *base, struct error *error);

/* Where a byte of the host's memory lies in the copy. */
uint64_t device_copy_offset(const struct cs_device_copy *base, const uint8_t *host);

/* Whether device_copy_make_resident() would return without waiting for earlier kernels. */
bool device_copy_is_ready(struct cs_device_copy *base, uint64_t offset, uint64_t size);

/* Uploads what the next kernel needs of these bytes, and returns their device pointer, or NULL on failure.
 * For this and the next two functions, the caller has made the CUDA context current. */
uint8_t *device_copy_make_resident(struct cs_device_copy *base, uint64_t offset, uint64_t size,
                                   struct error *error);
/* These are called before the launch and after the end of a kernel that may write the bytes. */
void device_copy_begin_write(struct cs_device_copy *base, uint64_t offset, uint64_t size);
bool device_copy_end_write(struct cs_device_copy *base, uint64_t offset, uint64_t size, struct error *error);
