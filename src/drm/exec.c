#include "drm/exec.h"

#include "drm/private.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

int gem_list_reserve(struct gem_list *list, uint32_t capacity, struct error *error)
{
    if (capacity <= list->capacity)
        return 0;
    gem_list_free(list);
    list->objects = calloc(capacity, sizeof *list->objects);
    list->bos = calloc(capacity, sizeof(struct gem_bo *));
    if (!list->objects || !list->bos)
        return error_code(error, -ENOMEM, "out of memory");
    list->capacity = capacity;
    return 0;
}

void gem_list_add(struct gem_list *list, struct gem_bo *bo, bool write)
{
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

void gem_list_clear(struct gem_list *list)
{
    while (list->count)
        gem_bo_unref(list->bos[--list->count]);
}

void gem_list_free(struct gem_list *list)
{
    gem_list_clear(list);
    free(list->objects);
    free((void *)list->bos);
    *list = (struct gem_list){0};
}

int gem_context_create(struct gem_device *device, uint32_t *context, struct error *error)
{
    struct drm_i915_gem_context_create create = {0};
    int result = gem_ioctl(device, DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &create, "create a GPU context", error);
    if (result)
        return result;
    /* Else the kernel would skip a hung batch and carry on, with nothing to tell us which ones ran. */
    struct drm_i915_gem_context_param recoverable = {
        .ctx_id = create.ctx_id, .param = I915_CONTEXT_PARAM_RECOVERABLE, .value = 0};
    result =
        gem_ioctl(device, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &recoverable, "set up a GPU context", error);
    if (result)
        gem_context_destroy(device, create.ctx_id);
    else
        *context = create.ctx_id;
    return result;
}

void gem_context_destroy(struct gem_device *device, uint32_t context)
{
    gem_call(device, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY,
             &(struct drm_i915_gem_context_destroy){.ctx_id = context});
}

static int execute(const struct gem_list *list, uint32_t context, uint32_t start, unsigned long request,
                   const char *what, struct error *error)
{
    struct drm_i915_gem_execbuffer2 exec = {.buffers_ptr = (uintptr_t)list->objects,
                                            .buffer_count = list->count,
                                            .batch_start_offset = start,
                                            .flags =
                                                I915_EXEC_RENDER | I915_EXEC_NO_RELOC | I915_EXEC_BATCH_FIRST,
                                            .rsvd1 = context};
    int result = gem_ioctl(list->bos[0]->device, request, &exec, what, error);
    return result == -ENOSPC ? -ENOMEM : result;
}

int gem_submit(const struct gem_list *list, uint32_t context, uint32_t start, struct error *error)
{
    return execute(list, context, start, DRM_IOCTL_I915_GEM_EXECBUFFER2, "submit the task", error);
}

int gem_precompile(const struct gem_list *list, uint32_t context, uint32_t start, struct error *error)
{
    return execute(list, context, start, VGPU_IOCTL_PRECOMPILE, "compile the task", error);
}

bool gem_context_explain_reset(struct gem_device *device, uint32_t context, struct error *cause)
{
    struct drm_i915_reset_stats resets = {.ctx_id = context};
    struct vgpu_last_fault fault = {.context = context};
    gem_call(device, DRM_IOCTL_I915_GET_RESET_STATS, &resets);
    if (device->info.is_virtual && !gem_call(device, VGPU_IOCTL_LAST_FAULT, &fault) &&
        fault.kind != VGPU_RESET_NONE)
        *cause = fault.message;
    else
        error_set(cause, resets.batch_active    ? "timeout: the GPU hung, and the kernel driver reset it"
                         : resets.batch_pending ? "the GPU was reset because of another program"
                                                : "the kernel driver dropped the work");
    return !resets.batch_active && resets.batch_pending;
}

/* The lowest `count` bits that are set in `mask`; all of them for 0. */
static uint64_t first_units(uint64_t mask, uint32_t count)
{
    while (count && (uint32_t)__builtin_popcountll(mask) > count)
        mask &= ~(1ull << (63 - __builtin_clzll(mask)));
    return mask;
}

void gem_context_limit_units(struct gem_device *device, uint32_t context, uint32_t slices, uint32_t subslices,
                             uint32_t eus)
{
    /* The default context is never limited, so it tells what the GPU has. */
    struct drm_i915_gem_context_param_sseu units = {.engine.engine_class = I915_ENGINE_CLASS_RENDER};
    struct drm_i915_gem_context_param param = {
        .param = I915_CONTEXT_PARAM_SSEU, .size = sizeof units, .value = (uintptr_t)&units};
    if (gem_call(device, DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &param))
        return;
    units.slice_mask = first_units(units.slice_mask, slices);
    units.subslice_mask = first_units(units.subslice_mask, subslices);
    if (eus)
        units.min_eus_per_subslice = units.max_eus_per_subslice = (uint16_t)eus;
    param.ctx_id = context;
    gem_call(device, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &param);
}

void gem_name_code(struct gem_bo *bo, const char *kernel, const char *const *bindings, unsigned count,
                   const struct source_line *lines, unsigned line_count)
{
    struct vgpu_name name = {.handle = bo->handle,
                             .kernel = kernel,
                             .bindings = bindings,
                             .binding_count = count,
                             .lines = lines,
                             .line_count = line_count};
    if (bo->device->info.is_virtual)
        gem_call(bo->device, VGPU_IOCTL_NAME, &name);
}
