/* The module's entry points (struct vgpu_ops), which stand in for open(), close(), mmap() and munmap() on a
 * render node. A GPU is created with its first file and destroyed with its last. */
#include "vgpu/i915/gpu.h"

#include "vgpu/observer/observer.h"
#include "vgpu/report/report.h"
#include "vgpu/report/timeline.h"

#include <stdlib.h>

/* How many fork()s lie between the process that loaded this module and this one. */
static unsigned forks;

static void count_fork(void)
{
    forks++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

/* A child of fork() has none of the GPU's threads, and may have inherited its locks in a locked state. */
bool i915_is_inherited(const struct i915_gpu *gpu)
{
    return gpu->forks != forks;
}

static struct i915_gpu *create_gpu(const struct gen_info *gen)
{
    struct i915_gpu *gpu = aligned_alloc(_Alignof(struct i915_gpu), sizeof *gpu);
    struct report *report = report_create();
    if (!gpu || !report) {
        report_destroy(report);
        free(gpu);
        return NULL;
    }
    /* The lock changes hands twice in every submission, far sooner than a sleeping thread would wake. An
     * adaptive mutex spins briefly first. */
    *gpu = (struct i915_gpu){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                             .map_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                             .gen = gen,
                             .forks = forks,
                             .report = report};
    for (unsigned i = 0; i < I915_MAX_ENGINE_KINDS * 2; i++)
        pthread_mutex_init(&gpu->executors[i / 2][i % 2].lock, NULL);
    return gpu;
}

static void destroy_gpu(struct i915_gpu *gpu)
{
    i915_ring_end(gpu);
    i915_unmap_all(gpu);
    for (unsigned i = 0; i < I915_MAX_ENGINE_KINDS * 2; i++) {
        struct vgpu_engine *engine = gpu->executors[i / 2][i % 2].engine;
        if (engine)
            engine->ops->destroy(engine);
    }
    handles_free(&gpu->global_names, NULL);
    report_destroy(gpu->report);
    observer_destroy(gpu->observer);
    timeline_close(gpu->timeline);
    i915_code_names_free(gpu);
    free(gpu);
}

static struct vgpu_file *create_file(struct i915_gpu *gpu, struct error *error)
{
    struct vgpu_file *file = gpu ? calloc(1, sizeof *file) : NULL;
    if (file) {
        file->gpu = gpu;
        file->default_context = i915_context_create(file);
    }
    if (!file || !file->default_context) {
        free(file);
        error_set(error, "out of memory for the virtual GPU");
        return NULL;
    }
    pthread_mutex_lock(&gpu->lock);
    gpu->files++;
    pthread_mutex_unlock(&gpu->lock);
    return file;
}

static struct vgpu_file *open_gpu(const char *platform, struct error *error)
{
    const struct gen_info *gen = gen_find(platform);
    if (!gen) {
        error_set(error, "there is no virtual platform \"%s\": choose one of %s", platform,
                  gen_list_names((char[GEN_NAMES_BYTES]){0}));
        return NULL;
    }
    struct i915_gpu *gpu = create_gpu(gen);
    struct vgpu_file *file = create_file(gpu, error);
    if (gpu && !file)
        destroy_gpu(gpu);
    return file;
}

static struct vgpu_file *reopen(struct vgpu_file *file, struct error *error)
{
    return i915_is_inherited(file->gpu) ? open_gpu(file->gpu->gen->name, error)
                                        : create_file(file->gpu, error);
}

static void close_file(struct vgpu_file *file)
{
    if (!file || i915_is_inherited(file->gpu))
        return;
    struct i915_gpu *gpu = file->gpu;
    pthread_mutex_lock(&gpu->lock);
    /* The wait is for user memory, which the caller may free next. */
    i915_ring_cancel(file, NULL);
    i915_file_wait(file);
    handles_free(&file->objects, i915_object_release);
    handles_free(&file->contexts, i915_context_release);
    handles_free(&file->address_spaces, NULL);
    handles_free(&file->syncs, free);
    i915_context_release(file->default_context);
    free(file);
    bool is_last = !--gpu->files;
    pthread_mutex_unlock(&gpu->lock);
    if (is_last)
        destroy_gpu(gpu);
}

static int map(struct vgpu_file *file, void **address, size_t size, uint64_t offset)
{
    if (i915_is_inherited(file->gpu))
        return errno_after_fork();
    pthread_mutex_lock(&file->gpu->lock);
    int result = i915_map(file, address, size, offset);
    pthread_mutex_unlock(&file->gpu->lock);
    return result;
}

static int unmap(struct vgpu_file *file, void *address, size_t size)
{
    return i915_is_inherited(file->gpu) ? -ENOENT : i915_unmap(file->gpu, address);
}

__attribute__((visibility("default"))) const struct vgpu_ops cmrt_vgpu_ops = {
    .version = VGPU_VERSION,
    .open = open_gpu,
    .reopen = reopen,
    .close = close_file,
    .ioctl = i915_ioctl,
    .mmap = map,
    .munmap = unmap,
};
