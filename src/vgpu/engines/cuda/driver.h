/* The part of the CUDA driver API that the engine uses. It is declared here and loaded at run time, so that
 * neither building nor running needs a CUDA toolkit. The constants and prototypes are those of NVIDIA's
 * cuda.h, except that a CUdeviceptr is written as a pointer. */
#pragma once

#include "util/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct cuda_context *cuda_context;
typedef struct cuda_stream *cuda_stream;
typedef struct cuda_event *cuda_event;
typedef struct cuda_module *cuda_module;
typedef struct cuda_function *cuda_function;

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_NOT_READY = 600,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    CU_JIT_OPTIMIZATION_LEVEL = 7,
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_MEMHOSTREGISTER_DEVICEMAP = 2,
};

/* An upload of up to this size returns without waiting for the stream, even from pageable memory (CUDA C++
 * Programming Guide, "Concurrent Execution between Host and Device"). */
enum { CUDA_NONBLOCKING_COPY_BYTES = 64 << 10 };

/* Each function's name, the version suffix that cuda.h adds to get its symbol, and its parameters. */
#define CUDA_FUNCTIONS(X)                                                                            \
    X(cuInit, "", unsigned)                                                                          \
    X(cuGetErrorString, "", int, const char **)                                                      \
    X(cuDeviceGet, "", int *, int)                                                                   \
    X(cuDeviceGetName, "", char *, int, int)                                                         \
    X(cuDeviceGetAttribute, "", int *, int, int)                                                     \
    X(cuDevicePrimaryCtxRetain, "", cuda_context *, int)                                             \
    X(cuCtxPushCurrent, "_v2", cuda_context)                                                         \
    X(cuCtxPopCurrent, "_v2", cuda_context *)                                                        \
    X(cuStreamCreate, "", cuda_stream *, unsigned)                                                   \
    X(cuStreamDestroy, "_v2", cuda_stream)                                                           \
    X(cuStreamSynchronize, "", cuda_stream)                                                          \
    X(cuStreamWaitEvent, "", cuda_stream, cuda_event, unsigned)                                      \
    X(cuEventCreate, "", cuda_event *, unsigned)                                                     \
    X(cuEventDestroy, "_v2", cuda_event)                                                             \
    X(cuEventRecord, "", cuda_event, cuda_stream)                                                    \
    X(cuEventQuery, "", cuda_event)                                                                  \
    X(cuEventSynchronize, "", cuda_event)                                                            \
    X(cuEventElapsedTime, "", float *, cuda_event, cuda_event)                                       \
    X(cuMemAllocAsync, "", uint8_t **, size_t, cuda_stream)                                          \
    X(cuMemFreeAsync, "", void *, cuda_stream)                                                       \
    X(cuMemsetD8Async, "", void *, unsigned char, size_t, cuda_stream)                               \
    X(cuMemcpyHtoDAsync, "_v2", void *, const void *, size_t, cuda_stream)                           \
    X(cuMemcpyDtoHAsync, "_v2", void *, const void *, size_t, cuda_stream)                           \
    X(cuMemcpyDtoDAsync, "_v2", void *, const void *, size_t, cuda_stream)                           \
    X(cuMemHostAlloc, "", void **, size_t, unsigned)                                                 \
    X(cuMemFreeHost, "", void *)                                                                     \
    X(cuMemHostRegister, "_v2", void *, size_t, unsigned)                                            \
    X(cuMemHostUnregister, "", void *)                                                               \
    X(cuMemHostGetDevicePointer, "_v2", void **, void *, unsigned)                                   \
    X(cuModuleLoadDataEx, "", cuda_module *, const void *, unsigned, int *, void **)                 \
    X(cuModuleUnload, "", cuda_module)                                                               \
    X(cuModuleGetFunction, "", cuda_function *, cuda_module, const char *)                           \
    X(cuFuncSetAttribute, "", cuda_function, int, int)                                               \
    X(cuLaunchKernel, "", cuda_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
      unsigned, cuda_stream, void **, void **)

#define CUDA_MEMBER(name, suffix, ...) int (*name)(__VA_ARGS__);

struct cuda_driver {
    CUDA_FUNCTIONS(CUDA_MEMBER)
    cuda_context context;
    char gpu_name[64];
    unsigned capability; /* 90 for 9.0 */
};

/* One for the process. It does not change once cuda_start() has succeeded. */
extern struct cuda_driver cuda;

/* Loads the driver and fills in `cuda` for the first GPU. Thread-safe. Creating a context is slow, so the
 * primary context is retained until the process ends. */
bool cuda_start(struct error *error);

/* True for CUDA_SUCCESS. Otherwise it sets an error with the driver's text and the function's name. */
bool cuda_check(int result, const char *function, struct error *error);
#define CUDA_CALL(error, function, ...) cuda_check(cuda.function(__VA_ARGS__), #function, error)

/* Makes our context current on this thread until the end of the enclosing block. It is pushed and popped,
 * because the application may have a current context of its own. */
#define CUDA_ENTER() \
    __attribute__((cleanup(cuda_leave), unused)) int cuda_entry = cuda.cuCtxPushCurrent(cuda.context)
void cuda_leave(const int *entry);
