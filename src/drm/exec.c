/* Contexts and submission. Every buffer object is pinned at the address that address.c chose for it, so an
 * execbuffer carries no relocations, and the same list can be submitted again unchanged. All work goes to the
 * render engine, which has the media and GPGPU pipelines. */
#include "drm/exec.h"

#include "drm/private.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

/* The context that every file has. We run nothing in it. */
enum { DEFAULT_CONTEXT = 0 };

int gem_exec_list_reserve(struct gem_exec_list *list, uint32_t capacity, struct error *error)
{
    if (capacity <= list->capacity)
        return 0;
    gem_exec_list_free(list);
    list->objects = calloc(capacity, sizeof *list->objects);
    list->bos = calloc(capacity, sizeof(struct gem_bo *));
    if (!list->objects || !list->bos)
        return error_code(error, -ENOMEM, "out of memory");
    list->capacity = capacity;
    return 0;
}

void gem_exec_list_add(struct gem_exec_list *list, struct gem_bo *bo, bool write)
{
    /* The lists are short, so a linear search will do. */
    uint32_t at = 0;
    while (at < list->count && list->bos[at] != bo)
        at++;
    if (at == list->count) {
        assert(list->count < list->capacity);
        list->count++;
        list->bos[at] = gem_bo_ref(bo);
        list->objects[at] = (struct drm_i915_gem_exec_object2){.handle = bo->handle,
                                                               .offset = bo->address,
                                                               .flags = EXEC_OBJECT_PINNED |
                                                                        EXEC_OBJECT_SUPPORTS_48B_ADDRESS};
    }
    if (write)
        list->objects[at].flags |= EXEC_OBJECT_WRITE;
}

void gem_exec_list_clear(struct gem_exec_list *list)
{
    while (list->count)
        gem_bo_unref(list->bos[--list->count]);
}

void gem_exec_list_free(struct gem_exec_list *list)
{
    gem_exec_list_clear(list);
    free(list->objects);
    free((void *)list->bos);
    *list = (struct gem_exec_list){0};
}

/* The file that holds the device's context; see context_file.c. */
static struct gem_device *context_file(struct gem_device *device)
{
    return device->context_file ? device->context_file : device;
}

static void destroy_context(struct gem_device *file, uint32_t context)
{
    gem_ioctl_quiet(file, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY,
                    &(struct drm_i915_gem_context_destroy){.ctx_id = context});
}

static int create_context(struct gem_device *file, uint32_t *context, struct error *error)
{
    struct drm_i915_gem_context_create create = {0};
    int result = gem_ioctl(file, DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &create, "create a GPU context", error);
    if (result)
        return result;
    /* In a recoverable context, i915 would skip a hung batch and run the next one from the default state
     * (i915_drm.h, I915_CONTEXT_PARAM_RECOVERABLE). We want it to stop there, so that we can tell which ones
     * ran. */
    struct drm_i915_gem_context_param recoverable = {
        .ctx_id = create.ctx_id, .param = I915_CONTEXT_PARAM_RECOVERABLE, .value = 0};
    result =
        gem_ioctl(file, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &recoverable, "set up a GPU context", error);
    if (result)
        destroy_context(file, create.ctx_id);
    else
        *context = create.ctx_id;
    return result;
}

/* i915 refuses a context with EIO in a banned file, and in any file while the GPU is wedged
 * (i915_gem_context.c, i915_gem_context_create_ioctl). A new file cannot be banned. */
static int create_in_new_file(struct gem_device *file, uint32_t *context, struct error *error)
{
    int result = create_context(file, context, error);
    if (result == -EIO)
        return error_code(error, -ENODEV,
                          "the GPU is wedged: the kernel driver could not reset it, and takes no more work");
    return result;
}

int gem_context_create(struct gem_device *device, uint32_t *context, struct error *error)
{
    return create_in_new_file(device, context, error);
}

int gem_context_replace(struct gem_device *device, uint32_t *context, struct error *error)
{
    uint32_t old = *context;
    struct gem_device *new_file = NULL;
    int result = create_context(context_file(device), context, error);
    if (result == -EIO) {
        result = gem_device_reopen(device, &new_file, error);
        if (result)
            error_wrap(error, "the kernel driver has banned this device for its hangs");
        else
            result = create_in_new_file(new_file, context, error);
    }
    if (result) {
        gem_device_close(new_file);
        return result;
    }
    gem_context_destroy(device, old);
    if (new_file)
        gem_context_file_replace(device, new_file);
    return 0;
}

void gem_context_destroy(struct gem_device *device, uint32_t context)
{
    destroy_context(context_file(device), context);
}

static struct drm_i915_gem_execbuffer2 execbuffer_of(const struct gem_exec_list *list, uint32_t context,
                                                     uint32_t start)
{
    return (struct drm_i915_gem_execbuffer2){.buffers_ptr = (uintptr_t)list->objects,
                                             .buffer_count = list->count,
                                             .batch_start_offset = start,
                                             .flags = I915_EXEC_RENDER | I915_EXEC_NO_RELOC |
                                                      I915_EXEC_BATCH_FIRST,
                                             .rsvd1 = context /* despite its name */};
}

/* ENOSPC means that the objects do not all fit, which for our callers is a lack of memory. */
static int execbuffer_result(int result)
{
    return result == -ENOSPC ? -ENOMEM : result;
}

int gem_submit(struct gem_exec_list *list, uint32_t context, uint32_t start, int in_fence, int *out_fence,
               struct error *error)
{
    struct gem_device *device = list->bos[0]->device;
    for (uint32_t i = 0; device->context_file && i < list->count; i++) {
        int result = gem_context_file_handle(list->bos[i], &list->objects[i].handle, error);
        if (result)
            return result;
    }
    struct drm_i915_gem_execbuffer2 exec = execbuffer_of(list, context, start);
    /* `rsvd2` takes the one sync file in its lower half, and returns the other in its upper half. */
    if (in_fence >= 0) {
        exec.flags |= I915_EXEC_FENCE_IN;
        exec.rsvd2 = (uint32_t)in_fence;
    }
    if (out_fence)
        exec.flags |= I915_EXEC_FENCE_OUT;
    unsigned long request = out_fence ? DRM_IOCTL_I915_GEM_EXECBUFFER2_WR : DRM_IOCTL_I915_GEM_EXECBUFFER2;
    int result = gem_ioctl(context_file(device), request, &exec, "submit the task", error);
    if (!result && out_fence)
        *out_fence = (int)(exec.rsvd2 >> 32);
    return execbuffer_result(result);
}

int gem_precompile(const struct gem_exec_list *list, uint32_t start, struct error *error)
{
    struct drm_i915_gem_execbuffer2 exec = execbuffer_of(list, DEFAULT_CONTEXT, start);
    return execbuffer_result(
        gem_ioctl(list->bos[0]->device, VGPU_IOCTL_PRECOMPILE, &exec, "compile the task", error));
}

bool gem_context_explain_reset(struct gem_device *device, uint32_t context, struct error *cause)
{
    struct gem_device *file = context_file(device);
    struct drm_i915_reset_stats resets = {.ctx_id = context};
    struct vgpu_last_fault fault = {.context = context};
    gem_ioctl_quiet(file, DRM_IOCTL_I915_GET_RESET_STATS, &resets);
    /* i915 counts the context's batches that were running at a reset, and those that were only queued. */
    bool is_guilty = resets.batch_active != 0;
    bool is_innocent = !is_guilty && resets.batch_pending != 0;
    bool has_fault_message = device->info.is_virtual &&
                             gem_ioctl_quiet(file, VGPU_IOCTL_LAST_FAULT, &fault) == 0 &&
                             fault.kind != VGPU_RESET_NONE;
    if (has_fault_message)
        *cause = fault.message;
    else if (is_guilty)
        error_set(cause, "timeout: the GPU hung, and the kernel driver reset it");
    else if (is_innocent)
        error_set(cause, "the GPU was reset because of another program");
    else
        error_set(cause, "the kernel driver cancelled the work, as it does with any that takes over 20 s");
    return is_innocent;
}

/* The lowest `count` bits that are set in `mask`. */
static uint64_t keep_lowest_bits(uint64_t mask, uint32_t count)
{
    while ((uint32_t)__builtin_popcountll(mask) > count) {
        int highest = 63 - __builtin_clzll(mask);
        mask &= ~(1ull << highest);
    }
    return mask;
}

void gem_context_set_sseu(struct gem_device *device, uint32_t context, uint32_t slices, uint32_t subslices)
{
    /* The default context is never limited, so it tells what the GPU has. */
    struct drm_i915_gem_context_param_sseu sseu = {.engine.engine_class = I915_ENGINE_CLASS_RENDER};
    struct drm_i915_gem_context_param param = {.ctx_id = DEFAULT_CONTEXT,
                                               .param = I915_CONTEXT_PARAM_SSEU,
                                               .size = sizeof sseu,
                                               .value = (uintptr_t)&sseu};
    if (gem_ioctl_quiet(device, DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &param))
        return;
    if (slices == 1)
        sseu.slice_mask = keep_lowest_bits(sseu.slice_mask, 1);
    bool has_one_slice = __builtin_popcountll(sseu.slice_mask) == 1;
    uint32_t half = (uint32_t)__builtin_popcountll(sseu.subslice_mask) / 2;
    if (has_one_slice && subslices && subslices <= half)
        sseu.subslice_mask = keep_lowest_bits(sseu.subslice_mask, half);
    param.ctx_id = context;
    gem_ioctl_quiet(context_file(device), DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &param);
}

void gem_describe_code(struct gem_bo *bo, const char *kernel, const struct kernel_debug *debug)
{
    struct vgpu_name name = {.handle = bo->handle, .kernel = kernel, .debug = debug};
    if (bo->device->info.is_virtual)
        gem_ioctl_quiet(bo->device, VGPU_IOCTL_NAME, &name);
}
