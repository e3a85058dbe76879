/* The engine that runs compiled kernels on an NVIDIA GPU, as an offloading engine (cs/offload.h). Starting a
 * job uploads its inputs (arguments.h), cuts its schedule into grids (grid.h), and queues a launch for each.
 * All kernels use one stream, so they run in order. A stamp after a job's launches gives its end and its
 * duration (stamps.h).
 *
 * The engine has no lock: its callers hold the executor lock. Only the device copies are used by other
 * threads too, and they have locks of their own (docs/locks.md). */
#include "vgpu/engines/cuda/arguments.h"
#include "vgpu/engines/cuda/grid.h"
#include "vgpu/engines/cuda/stamps.h"
#include "vgpu/engines/jit_client/kernel_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A kernel without loops never polls the stop flag. Launches are therefore limited to this many CUDA
     * threads, and the host tests the flag between them. */
    MAX_LAUNCH_THREADS = 1 << 26,
    /* More than 48 KiB of shared memory needs an opt-in (CUDA C++ Programming Guide, "Compute
     * Capabilities"). SLM comes in powers of two, and this is the last below that. */
    PLAIN_SHARED_BYTES = 32 << 10,
    /* Larger PTX is assembled without optimising, which would take the driver minutes. */
    MAX_OPTIMISED_PTX_BYTES = 1 << 20,
};

/* A job between its start and its finish. */
struct pending_job {
    struct cuda_writes writes;
    struct vgpu_dispatch dispatch; /* kept to describe a fault */
};

struct cuda_engine {
    struct vgpu_engine base;
    struct jit_cache cache;
    cuda_stream streams[CUDA_STREAM_COUNT];
    struct cuda_arguments arguments;
    struct cuda_stamps stamps;
    struct pending_job pending[CS_MAX_IN_FLIGHT];
    unsigned starts, finishes; /* counts of jobs, which index `pending` as a ring */

    struct cuda_failure *failures;        /* in pinned host memory; one for each slot of `pending` */
    struct cuda_failure *failures_on_gpu; /* the device pointer to the same */
    void *pinned_stop;                    /* the streamer's flag, which is the same for the engine's life */
    uint8_t *control;                     /* a struct cuda_control in device memory */
    bool is_control_clean;                /* it has been initialised, and no job has failed since */
};

/* The driver keeps the machine code that it makes of PTX in a disk cache of its own. */
static bool load(const struct jit_cache *cache, struct vgpu_kernel *kernel, const char *name,
                 struct error *error)
{
    char log[sizeof error->text / 2] = "";
    char *ptx = strndup((const char *)kernel->image, kernel->reply->image_bytes);
    if (!ptx)
        return error_set(error, "out of memory for the kernel's PTX");
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_OPTIMIZATION_LEVEL};
    void *values[] = {log, (void *)(sizeof log - 1),
                      kernel->reply->image_bytes > MAX_OPTIMISED_PTX_BYTES ? (void *)0 : (void *)4};
    cuda_module module = NULL;
    cuda_function function = NULL;
    CUDA_ENTER();
    bool ok = CUDA_CALL(error, cuModuleLoadDataEx, &module, ptx, ARRAY_SIZE(options), options, values) &&
              CUDA_CALL(error, cuModuleGetFunction, &function, module, CUDA_ENTRY);
    free(ptx);
    kernel->loaded = module;
    kernel->entry = function;
    return ok || error_wrap(error, "the %s cannot load it%s%.*s", cuda.gpu_name, log[0] ? ": " : "",
                            (int)strcspn(log, "\n"), log);
}

static void unload(const struct jit_cache *cache, struct vgpu_kernel *kernel)
{
    CUDA_ENTER();
    cuda.cuModuleUnload(kernel->loaded);
}

static const struct vgpu_kernel *prepare(struct vgpu_engine *base, const struct vgpu_dispatch *dispatch,
                                         struct error *error)
{
    return jit_cache_find(&((struct cuda_engine *)base)->cache, dispatch, error);
}

/* Resets the flags on the GPU. The first call also maps the watchdog's flag for the GPU to read. */
static bool clean_control(struct cuda_engine *engine, const atomic_uint *stop, struct error *error)
{
    void *host_stop;
    if (!engine->pinned_stop &&
        !CUDA_CALL(error, cuMemHostRegister, (void *)stop, sizeof *stop, CU_MEMHOSTREGISTER_DEVICEMAP))
        return false;
    engine->pinned_stop = (void *)stop;
    engine->is_control_clean =
        CUDA_CALL(error, cuMemHostGetDevicePointer, &host_stop, engine->pinned_stop, 0) &&
        CUDA_CALL(error, cuMemcpyHtoDAsync, engine->control, &(struct cuda_control){.host_stop = host_stop},
                  sizeof(struct cuda_control), engine->streams[CUDA_KERNELS]);
    return engine->is_control_clean;
}

static uint32_t cuda_threads_of_group(const struct cs_offload_job *job)
{
    return job->kernel->reply->lane_split * job->kernel->reply->slices * job->dispatch->group_threads;
}

/* The n of jit_abi/cuda_launch.h, for a block that has this many threads without packing. */
static uint32_t most_packed(const struct jit_reply *reply, uint32_t threads, uint32_t local_bytes)
{
    uint32_t filling = CUDA_PACKED_BLOCK_THREADS / threads;
    if (!reply->cooperates)
        return filling;
    return reply->yields ? 1 : MIN(filling, PLAIN_SHARED_BYTES / MAX(local_bytes, 1));
}

/* jit_abi/cuda_launch.h describes the shape of a block; `packed` is its n. */
static bool launch_grid(const struct cuda_engine *engine, const struct cs_offload_job *job,
                        struct cuda_launch *launch, const struct cuda_grid *grid, struct error *error)
{
    const struct jit_reply *reply = job->kernel->reply;
    uint32_t threads = cuda_threads_of_group(job) * reply->groups_per_warp,
             width = DIV_ROUND_UP(grid->width, reply->groups_per_warp);
    uint32_t packed = CLAMP(most_packed(reply, threads, launch->local_bytes), 1, width);
    launch->width = grid->width;
    launch->x_step = grid->x_step;
    launch->y_step = grid->y_step;
    launch->y_rows = grid->y_rows;
    memcpy(launch->r0, grid->r0, sizeof launch->r0);
    return CUDA_CALL(error, cuLaunchKernel, job->kernel->entry, DIV_ROUND_UP(width, packed), grid->height,
                     grid->depth, threads / reply->slices, packed, reply->slices,
                     reply->cooperates ? packed * launch->local_bytes : 0, engine->streams[CUDA_KERNELS],
                     (void *[]){launch}, NULL);
}

static bool has_failed(const struct cuda_failure *failure)
{
    return __atomic_load_n(&failure->status, __ATOMIC_RELAXED) != JIT_ENDED;
}

/* A cursor at the start of the job's schedule. A thread's number in r0.5 selects its scratch space and
 * private memory. If the kernel uses it, a launch may have only as many threads as those have room for. */
static struct cuda_cursor first_group(const struct cs_offload_job *job)
{
    uint32_t max_groups = job->kernel->reply->uses_thread_number
                              ? MAX(job->thread_ids / job->dispatch->group_threads, 1)
                              : MAX_LAUNCH_THREADS / cuda_threads_of_group(job);
    return (struct cuda_cursor){job->schedule, max_groups};
}

static bool is_one_launch(const struct cs_offload_job *job)
{
    struct cuda_cursor cursor = first_group(job);
    return cuda_next_grid(&cursor, &(struct cuda_grid){0}) && cursor.group == job->schedule->groups;
}

/* Launches on one stream run one after another. That is what makes a wave wait for the one before, and lets
 * each launch reuse the same thread numbers. */
static bool launch_all(struct cuda_engine *engine, unsigned slot, const struct cs_offload_job *job,
                       struct cuda_launch *launch, struct error *error)
{
    struct cuda_cursor cursor = first_group(job);
    const uint8_t *own_payloads = launch->own_payloads;
    const struct cuda_line *lines = launch->lines;
    if (launch->local_bytes > PLAIN_SHARED_BYTES &&
        !CUDA_CALL(error, cuFuncSetAttribute, job->kernel->entry,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->local_bytes))
        return false;
    bool ok = true;
    for (struct cuda_grid grid; ok && cuda_next_grid(&cursor, &grid); launch->first_group = cursor.group) {
        launch->own_payloads = own_payloads ? own_payloads + grid.own_offset : NULL;
        launch->lines = grid.uses_lines ? lines : NULL;
        ok = launch_grid(engine, job, launch, &grid, error);
        if (*job->dispatch->stop || has_failed(&engine->failures[slot]))
            break;
    }
    return (ok && cuda_stamp(&engine->stamps, slot, engine->streams[CUDA_KERNELS], engine->control, error)) ||
           error_wrap(error, "the %s cannot run it", cuda.gpu_name);
}

static bool end_writes(const struct cuda_writes *writes, struct error *error)
{
    bool ok = true;
    for (const struct cuda_write *write = writes->items; write < writes->items + writes->count; write++)
        ok &= device_copy_end_write(write->device_copy, write->offset, write->size, error);
    return ok;
}

static bool start(struct vgpu_engine *base, const struct cs_offload_job *job, struct error *error)
{
    struct cuda_engine *engine = (struct cuda_engine *)base;
    unsigned slot = engine->starts % CS_MAX_IN_FLIGHT;
    struct pending_job *pending_job = &engine->pending[slot];
    struct cuda_writes *writes = &pending_job->writes;
    struct cuda_launch launch = {.control = (struct cuda_control *)engine->control,
                                 .failure = &engine->failures_on_gpu[slot]};
    CUDA_ENTER();
    /* A job that runs ahead must not wait for earlier kernels. The driver may do so when many launches fill
     * its queue, and on a kernel's first launch, when it makes room for that kernel's stack. */
    if (job->dispatch->is_run_ahead && (!is_one_launch(job) || !job->kernel->has_run))
        return false;
    if (!engine->is_control_clean && !clean_control(engine, job->dispatch->stop, error))
        return false;
    if (!cuda_arguments_put(&engine->arguments, job, &launch, error) || !cuda_list_writes(job, writes, error))
        return false;

    for (const struct cuda_write *write = writes->items; write < writes->items + writes->count; write++)
        device_copy_begin_write(write->device_copy, write->offset, write->size);
    engine->failures[slot].status = JIT_ENDED;
    if (launch_all(engine, slot, job, &launch, error)) {
        pending_job->dispatch = *job->dispatch;
        ((struct vgpu_kernel *)job->kernel)->has_run = true;
        engine->starts++;
        return true;
    }
    /* Some launches may have been queued. They must end before the caller frees their memory. */
    cuda.cuStreamSynchronize(engine->streams[CUDA_KERNELS]);
    end_writes(writes, &(struct error){0});
    engine->is_control_clean = !has_failed(&engine->failures[slot]);
    return false;
}

static bool has_ended(struct vgpu_engine *base)
{
    struct cuda_engine *engine = (struct cuda_engine *)base;
    CUDA_ENTER();
    return cuda_stamp_has_come(&engine->stamps, engine->finishes % CS_MAX_IN_FLIGHT);
}

static bool finish(struct vgpu_engine *base, struct cs_failure *failure, uint64_t *run_ns,
                   struct error *error)
{
    struct cuda_engine *engine = (struct cuda_engine *)base;
    unsigned slot = engine->finishes++ % CS_MAX_IN_FLIGHT;
    const struct pending_job *pending_job = &engine->pending[slot];
    const struct cuda_failure *reported = &engine->failures[slot];
    CUDA_ENTER();
    bool ok = cuda_stamp_wait(&engine->stamps, slot, run_ns, error) ||
              error_wrap(error, "the %s has failed", cuda.gpu_name);
    ok &= end_writes(&pending_job->writes, ok ? error : &(struct error){0});
    failure->outcome = VGPU_DONE;
    if (has_failed(reported)) {
        engine->is_control_clean = false;
        failure->outcome = reported->status == JIT_STOPPED ? VGPU_STOPPED : VGPU_FAULTED;
        failure->group = reported->group;
        failure->fault.thread = reported->thread;
        jit_report_describe(&reported->report, &pending_job->dispatch, &failure->fault);
    }
    return ok;
}

static struct cs_device_copy *create_device_copy(struct vgpu_engine *base,
                                                 const struct cs_device_copy_params *params)
{
    return device_copy_create(base->offload, ((struct cuda_engine *)base)->streams, params);
}

static void destroy(struct vgpu_engine *base)
{
    struct cuda_engine *engine = (struct cuda_engine *)base;
    CUDA_ENTER();
    jit_cache_close(&engine->cache);
    cuda_arguments_finish(&engine->arguments);
    if (engine->control)
        cuda.cuMemFreeAsync(engine->control, engine->streams[CUDA_KERNELS]);
    if (engine->pinned_stop)
        cuda.cuMemHostUnregister(engine->pinned_stop);
    if (engine->failures)
        cuda.cuMemFreeHost(engine->failures);
    for (unsigned slot = 0; slot < CS_MAX_IN_FLIGHT; slot++)
        free(engine->pending[slot].writes.items);
    for (unsigned i = 0; i < CUDA_STREAM_COUNT && engine->streams[i]; i++) {
        cuda.cuStreamSynchronize(engine->streams[i]);
        cuda.cuStreamDestroy(engine->streams[i]);
    }
    cuda_stamps_finish(&engine->stamps);
    free(engine);
}

static bool create_resources(struct cuda_engine *engine, struct error *error)
{
    CUDA_ENTER();
    for (unsigned i = 0; i < CUDA_STREAM_COUNT; i++)
        if (!CUDA_CALL(error, cuStreamCreate, &engine->streams[i], CU_STREAM_NON_BLOCKING))
            return false;
    engine->arguments.stream = engine->streams[CUDA_KERNELS];
    return cuda_stamps_init(&engine->stamps, error) &&
           CUDA_CALL(error, cuMemHostAlloc, (void **)&engine->failures,
                     CS_MAX_IN_FLIGHT * sizeof *engine->failures, CU_MEMHOSTALLOC_DEVICEMAP) &&
           CUDA_CALL(error, cuMemHostGetDevicePointer, (void **)&engine->failures_on_gpu, engine->failures,
                     0) &&
           CUDA_CALL(error, cuMemAllocAsync, &engine->control, sizeof(struct cuda_control),
                     engine->streams[CUDA_KERNELS]);
}

/* The newest architecture in the list that is not newer than the GPU. The driver compiles PTX for any later
 * one too. */
static unsigned choose_capability(void)
{
    static const unsigned known_to_llvm[] = {90, 86, 80, 75, 70};
    const unsigned *capability = known_to_llvm;
    while (*capability > cuda.capability)
        capability++;
    return *capability;
}

struct vgpu_engine *cuda_engine_create(struct error *error)
{
    static const struct vgpu_engine_ops ops = {.destroy = destroy, .prepare = prepare};
    static const struct cs_offload_ops offload = {start,
                                                  has_ended,
                                                  finish,
                                                  create_device_copy,
                                                  device_copy_destroy,
                                                  device_copy_access,
                                                  device_copy_stop_announcing};
    if (!cuda_start(error))
        return NULL;
    struct cuda_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        error_set(error, "out of memory for the CUDA engine");
        return NULL;
    }
    engine->base = (struct vgpu_engine){&ops, &offload, cuda.gpu_name};
    engine->cache = (struct jit_cache){load, unload, JIT_TARGET_NVPTX};
    snprintf(engine->cache.machine, sizeof engine->cache.machine, "sm_%u", choose_capability());
    if (jit_cache_open(&engine->cache, error) &&
        (create_resources(engine, error) || error_wrap(error, "cannot use the %s", cuda.gpu_name)))
        return &engine->base;
    destroy(&engine->base);
    return NULL;
}
