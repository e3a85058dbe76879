/* Loads NVIDIA's driver with dlopen() and opens the first GPU, once in a process. A failure is not
 * remembered, so each attempt gets its own message. */
#include "vgpu/engines/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define LIBRARY "libcuda.so.1"

/* Volta introduced independent thread scheduling, without which a thread that waits for another of its warp
 * may wait forever. */
enum { MIN_CAPABILITY = 70 };

struct cuda_driver cuda;

static bool find_functions(struct error *error)
{
#define ROW(name, suffix, ...) {#name suffix, &cuda.name},
    static const struct {
        const char *symbol;
        void *member;
    } functions[] = {CUDA_FUNCTIONS(ROW)};

    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_set(error, "NVIDIA's driver is not installed: %s", dlerror());
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
        void *address = dlsym(library, functions[i].symbol);
        if (!address)
            return error_set(error, "NVIDIA's driver is too old: " LIBRARY " has no %s", functions[i].symbol);
        memcpy(functions[i].member, (const void *)&address, sizeof address);
    }
    return true;
}

static bool open_gpu(struct error *error)
{
    int gpu, major, minor;
    if (!CUDA_CALL(error, cuInit, 0) || !CUDA_CALL(error, cuDeviceGet, &gpu, 0) ||
        !CUDA_CALL(error, cuDeviceGetName, cuda.gpu_name, sizeof cuda.gpu_name, gpu) ||
        !CUDA_CALL(error, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu) ||
        !CUDA_CALL(error, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu))
        return error_wrap(error, "there is no usable NVIDIA GPU");
    cuda.capability = (unsigned)(major * 10 + minor);
    if (cuda.capability < MIN_CAPABILITY)
        return error_set(error, "the %s has compute capability %d.%d, but %d.0 is needed", cuda.gpu_name,
                         major, minor, MIN_CAPABILITY / 10);
    return CUDA_CALL(error, cuDevicePrimaryCtxRetain, &cuda.context, gpu) ||
           error_wrap(error, "cannot use the %s", cuda.gpu_name);
}

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

/* The child of a fork() lacks the thread that may have held it. */
static void reset_start_lock(void)
{
    pthread_mutex_init(&start_lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_start_lock);
}

bool cuda_start(struct error *error)
{
    static bool has_started;
    pthread_mutex_lock(&start_lock);
    if (!has_started)
        has_started = find_functions(error) && open_gpu(error);
    bool started = has_started;
    pthread_mutex_unlock(&start_lock);
    return started;
}

bool cuda_check(int result, const char *function, struct error *error)
{
    const char *text = NULL;
    if (result == CUDA_SUCCESS)
        return true;
    cuda.cuGetErrorString(result, &text);
    return error_set(error, "%s (CUDA error %d in %s)", text ? text : "unknown error", result, function);
}

/* If the push failed, there is nothing to pop. The calls in the block have then reported the error. */
void cuda_leave(const int *entry)
{
    if (*entry == CUDA_SUCCESS)
        cuda.cuCtxPopCurrent(&(cuda_context){NULL});
}
