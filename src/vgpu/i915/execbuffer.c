/* The EXECBUFFER2 ioctl, which submits a batch. It validates the arguments and the list of objects, has
 * relocation.c give each object an address and patch the references to it, and queues the result as a request
 * in ring.c. VGPU_IOCTL_PRECOMPILE builds the same request, but only compiles its kernels.
 *
 * The checks and their error codes are modelled on i915_gem_execbuffer.c, and each adds a message. Three
 * flags are accepted and have no effect: I915_EXEC_IS_PINNED and EXEC_OBJECT_NEEDS_FENCE, which serve much
 * older GPUs, and EXEC_OBJECT_CAPTURE, which adds to the dump that i915 keeps of a hang. */
#include "vgpu/i915/ioctls.h"

#include <stdlib.h>

enum {
    MAX_OBJECTS = 1 << 20,
    MAX_UNFINISHED_REQUESTS = 4096, /* beyond this, a submission waits */
};

/* The flags select an engine from the context's engine map if it has one, and else by the legacy ring
 * numbers. Only the render engine is modelled. */
static int check_engine(const struct i915_context *context, uint64_t flags)
{
    static const uint16_t rings[] = {[I915_EXEC_DEFAULT] = I915_ENGINE_CLASS_RENDER,
                                     [I915_EXEC_RENDER] = I915_ENGINE_CLASS_RENDER,
                                     [I915_EXEC_BSD] = I915_ENGINE_CLASS_VIDEO,
                                     [I915_EXEC_BLT] = I915_ENGINE_CLASS_COPY,
                                     [I915_EXEC_VEBOX] = I915_ENGINE_CLASS_VIDEO_ENHANCE};
    static const char *const missing[] = {[I915_ENGINE_CLASS_COPY] = "copy engine (the blitter)",
                                          [I915_ENGINE_CLASS_VIDEO] = "video engine (decode and encode)",
                                          [I915_ENGINE_CLASS_VIDEO_ENHANCE] = "video-enhance engine (VEBOX)"};
    size_t index = flags & I915_EXEC_RING_MASK, class = ARRAY_SIZE(missing);
    if (!context->has_engine_map && index != I915_EXEC_BSD && flags & I915_EXEC_BSD_MASK)
        return errno_with_message(EINVAL, "only a batch for a video engine can choose among them");
    if (index < (context->has_engine_map ? context->engine_count : ARRAY_SIZE(rings)))
        class = context->has_engine_map ? context->engine_map[index].engine_class : rings[index];
    if (class >= ARRAY_SIZE(missing))
        return errno_with_message(EINVAL, "the context has no engine %zu", index);
    return missing[class]
               ? errno_with_message(ENODEV, "the virtual GPU does not model the %s", missing[class])
               : 0;
}

/* Compare i915_gem_check_execbuffer(). With I915_EXEC_FENCE_ARRAY, the fields for clip rectangles hold the
 * array of fences. */
static int check_arguments(const struct drm_i915_gem_execbuffer2 *exec)
{
    const uint64_t retired =
        I915_EXEC_CONSTANTS_MASK | I915_EXEC_RESOURCE_STREAMER | I915_EXEC_SECURE | I915_EXEC_GEN7_SOL_RESET;
    const uint64_t other_fences = I915_EXEC_FENCE_SUBMIT | I915_EXEC_USE_EXTENSIONS;
    if (!exec->buffer_count || exec->buffer_count > MAX_OBJECTS)
        return errno_with_message(EINVAL, "the list must have 1 to %d objects", MAX_OBJECTS);
    if (!exec->buffers_ptr)
        return errno_with_message(EFAULT, "there is no list of objects");
    if (exec->flags & ((uint64_t)__I915_EXEC_UNKNOWN_FLAGS | retired))
        return errno_with_message(EINVAL, "the submission has unknown flags");
    if (exec->flags & other_fences)
        return errno_with_message(EINVAL,
                                  "the virtual GPU implements neither submit fences nor timeline fences");
    if (!(exec->flags & I915_EXEC_FENCE_ARRAY) && (exec->num_cliprects || exec->cliprects_ptr))
        return errno_with_message(EINVAL, "clip rectangles are not supported");
    /* i915 lets a DR4 of all ones pass, as old drivers send that. */
    if (exec->DR1 || (exec->DR4 && exec->DR4 != UINT32_MAX))
        return errno_with_message(EINVAL, "the drawing rectangle (DR1 and DR4) must be 0");
    if ((exec->batch_start_offset | exec->batch_len) % 8)
        return errno_with_message(EINVAL, "the start and length of the batch must be multiples of 8");
    return 0;
}

/* Compare eb_validate_vma(). */
static int check_entry(const struct drm_i915_gem_exec_object2 *entry, uint32_t index)
{
    if (entry->flags & ((uint64_t)__EXEC_OBJECT_UNKNOWN_FLAGS | EXEC_OBJECT_NEEDS_GTT))
        return errno_with_message(
            EINVAL, "object %u of the list has unknown flags, or asks for the global address space", index);
    if (entry->alignment & (entry->alignment - 1) || entry->alignment >> I915_ADDRESS_BITS)
        return errno_with_message(
            EINVAL, "the alignment of object %u of the list is no power of two in range", index);
    if (entry->flags & EXEC_OBJECT_PINNED && entry->offset != canonical_address(entry->offset))
        return errno_with_message(EINVAL, "the address of object %u of the list is not canonical", index);
    if (entry->flags & EXEC_OBJECT_PAD_TO_SIZE &&
        (entry->pad_to_size % I915_PAGE_BYTES || entry->pad_to_size >> I915_ADDRESS_BITS))
        return errno_with_message(EINVAL, "object %u of the list is not padded to whole pages in range",
                                  index);
    return 0;
}

static int add_use(struct vgpu_file *file, struct i915_request *request,
                   const struct drm_i915_gem_exec_object2 *entry)
{
    uint32_t index = request->batch.range_count;
    struct i915_object *object;
    int result = check_entry(entry, index);
    if (result || (result = i915_object_find(file, entry->handle, &object)))
        return result;
    if (object->last_execbuffer == file->gpu->execbuffer_count)
        return errno_with_message(EINVAL, "buffer object %u is listed twice", entry->handle);
    if (file->setup.flags & VGPU_SETUP_STRICT && entry->flags & EXEC_OBJECT_ASYNC && object->fd >= 0)
        return errno_with_message(EINVAL, "buffer object %u is shared, so it needs its implicit fences",
                                  entry->handle);
    if (object->is_user_memory && (result = i915_object_probe(object)))
        return result;

    i915_aperture_leave(object);
    object->last_execbuffer = file->gpu->execbuffer_count;
    object->references++;
    request->uses[request->batch.range_count++] = (struct i915_use){
        .object = object,
        .address = entry->offset & low_bits(I915_ADDRESS_BITS),
        .size_bytes =
            MAX(object->size_bytes, entry->flags & EXEC_OBJECT_PAD_TO_SIZE ? entry->pad_to_size : 0),
        .alignment = MAX(entry->alignment, I915_PAGE_BYTES),
        /* Without the flag an object stays in the first 4 GiB (Wa32bitGeneralStateOffset and
         * Wa32bitInstructionBaseOffset; see eb_pin_flags()). */
        .limit = 1ull << (entry->flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS ? I915_ADDRESS_BITS : 32),
        .index = index,
        .is_pinned = entry->flags & EXEC_OBJECT_PINNED,
        /* Intel's drivers leave the flag out, so all that they list counts as written. */
        .is_written = entry->flags & EXEC_OBJECT_WRITE || !(file->setup.flags & VGPU_SETUP_STRICT),
        .declares_write = entry->flags & EXEC_OBJECT_WRITE,
        .is_async = entry->flags & EXEC_OBJECT_ASYNC,
    };
    return 0;
}

static bool is_snooped(const struct vgpu_file *file, const struct i915_object *object)
{
    return file->gpu->gen->is_atom && object->caching == I915_CACHING_CACHED;
}

/* The batch is the list's last object, or its first. i915 refuses one that may modify itself
 * (eb_add_vma()). */
static int find_start(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec, uint64_t *start)
{
    const struct drm_i915_gem_exec_object2 *list = user_pointer(exec->buffers_ptr);
    const struct drm_i915_gem_exec_object2 *entry =
        &list[exec->flags & I915_EXEC_BATCH_FIRST ? 0 : exec->buffer_count - 1];
    const struct i915_object *batch = handles_get(&file->objects, entry->handle);
    if (entry->flags & EXEC_OBJECT_WRITE)
        return errno_with_message(EINVAL, "the batch's own object cannot have EXEC_OBJECT_WRITE");
    /* i915 lets this pass, but the hardware fetches commands without snooping, and so would run stale ones
     * (Skylake PRM vol. 3, "Instruction Batch Buffers"). */
    if (is_snooped(file, batch) && file->setup.flags & VGPU_SETUP_STRICT)
        return errno_with_message(EINVAL, "the batch lies in snooped memory, which the command streamer of a "
                                          "GPU without a last-level cache does not snoop");
    if ((uint64_t)exec->batch_start_offset + MAX(exec->batch_len, 1) > batch->size_bytes)
        return errno_with_message(EINVAL, "the batch passes the end of its object");
    *start = batch->use->address + exec->batch_start_offset;
    return 0;
}

/* With I915_EXEC_NO_RELOC the caller promises that its relocations are right if no object has moved. The new
 * addresses are written back to its list, for the next submission. */
static int relocate(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                    const struct i915_request *request)
{
    struct drm_i915_gem_exec_object2 *list = user_pointer(exec->buffers_ptr);
    const struct i915_use *end = request->uses + exec->buffer_count;
    bool needed = !(exec->flags & I915_EXEC_NO_RELOC);
    for (const struct i915_use *use = request->uses; use < end; use++)
        needed |= list[use->index].offset != canonical_address(use->address);
    for (const struct i915_use *use = request->uses; needed && use < end; use++) {
        int result = i915_relocate(file, exec, use);
        if (result)
            return result;
    }
    for (const struct i915_use *use = request->uses; needed && use < end; use++)
        if (!use->is_pinned)
            list[use->index].offset = canonical_address(use->address);
    return 0;
}

/* libcmrt gives each of its surfaces and heaps one object, so there it is a fault to reach into the next. */
static void count_adjacent_pages(const struct vgpu_file *file, struct unit_range *ranges, uint32_t count)
{
    if (file->setup.flags & (VGPU_SETUP_STRICT | VGPU_SETUP_HOST_ACCESS))
        return;
    for (struct unit_range *next = ranges + count - 1; next > ranges; next--) {
        struct unit_range *range = next - 1;
        uint64_t pages = unit_mapped_bytes(next, next->address) / UNIT_PAGE_BYTES;
        if (range->address + range->size_bytes == next->address)
            range->adjacent_pages = (uint32_t)MIN(pages, UINT32_MAX);
    }
}

static int fill(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                struct i915_request *request)
{
    const struct drm_i915_gem_exec_object2 *list = user_pointer(exec->buffers_ptr);
    struct cs_batch *batch = &request->batch;
    int result = 0;
    file->gpu->execbuffer_count++;
    for (uint32_t i = 0; !result && i < exec->buffer_count; i++)
        result = add_use(file, request, &list[i]);
    if (result || (result = i915_assign_addresses(file->gpu, request->uses, exec->buffer_count)) ||
        (result = find_start(file, exec, &batch->start)) || (result = relocate(file, exec, request)))
        return result;

    for (uint32_t i = 0; i < exec->buffer_count; i++) {
        const struct i915_use *use = &request->uses[i];
        request->ranges[i] = (struct unit_range){.address = use->address,
                                                 .size_bytes = use->object->size_bytes,
                                                 .memory = use->object->memory,
                                                 .writable = use->is_written && !use->object->is_read_only,
                                                 .is_snooped = is_snooped(file, use->object)};
    }
    count_adjacent_pages(file, request->ranges, exec->buffer_count);
    batch->ranges = request->ranges;
    batch->traffic = &file->gpu->traffic;
    batch->jobs = file->setup.jobs;
    batch->timeout_ms = file->setup.timeout_ms;
    batch->flags = file->setup.flags;
    batch->listener = file->setup.listener;
    batch->find_names = i915_find_names;
    batch->timeline = file->setup.flags & VGPU_SETUP_PRINT ? file->gpu->timeline : NULL;
    batch->written_bytes = i915_written_bytes;
    batch->report = file->gpu->report;
    batch->observer = file->setup.flags & VGPU_SETUP_OBSERVED ? file->gpu->observer : NULL;
    request->executor = file->executors;
    return 0;
}

static int try_build(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                     struct i915_request **built)
{
    struct i915_context *context;
    int result = i915_context_find(file, i915_execbuffer2_get_context_id(*exec), &context);
    if (result || (result = check_engine(context, exec->flags)))
        return result;
    struct i915_request *request = i915_request_take(file->gpu, exec->buffer_count);
    if (!request)
        return errno_no_memory();
    request->context = context;
    context->references++;
    if ((result = i915_fences_await(file, exec, request)) || (result = fill(file, exec, request)))
        i915_request_release(request);
    *built = request;
    return result;
}

/* An object must be idle to be relocated. Waiting for that releases the lock, and anything may change
 * meanwhile, so the request is then built afresh. */
static int build(struct vgpu_file *file, const struct drm_i915_gem_execbuffer2 *exec,
                 struct i915_request **request)
{
    int result = check_arguments(exec);
    if (result || (result = i915_setup_by_default(file)))
        return result;
    do
        result = try_build(file, exec, request);
    while (result == -EAGAIN);
    return result;
}

/* The lower half of `rsvd2` brings the sync file to wait for, and the upper half returns the new one. */
static int attach_sync_files(struct drm_i915_gem_execbuffer2 *exec, struct i915_request *request)
{
    int result = 0, fd;
    if (exec->flags & I915_EXEC_FENCE_IN)
        result = i915_sync_file_keep((int)(uint32_t)exec->rsvd2, &request->in_fence);
    if (result || !(exec->flags & I915_EXEC_FENCE_OUT))
        return result;
    result = i915_sync_file_create(&fd, &request->out_fence);
    if (!result)
        exec->rsvd2 = (uint32_t)exec->rsvd2 | (uint64_t)fd << 32;
    return result;
}

int ioctl_execbuffer(struct vgpu_file *file, void *argument)
{
    struct i915_gpu *gpu = file->gpu;
    struct i915_request *request;
    if (gpu->ring.submitted > MAX_UNFINISHED_REQUESTS)
        i915_request_wait(gpu, gpu->ring.submitted - MAX_UNFINISHED_REQUESTS);
    int result = i915_ring_start(gpu);
    if (result || (result = build(file, argument, &request)))
        return result;
    result = request->context->is_banned ? errno_with_message(EIO, "the context was banned at a reset")
                                         : i915_attach_device_copies(file, request);
    if (result || (result = attach_sync_files(argument, request))) {
        i915_request_release(request);
        return result;
    }

    request->batch.context = &request->context->hardware;
    request->batch.engine = request->executor->engine;
    request->hangs = i915_injection_due(gpu, DRM_IOCTL_I915_GEM_EXECBUFFER2, false);
    request->is_cancelled = request->hangs && gpu->inject.cancels;
    file->last_request = i915_ring_add(request);
    i915_fences_signal(file, argument, file->last_request);
    return 0;
}

/* Releases the GPU's lock, and on success returns a locked executor. A batch may run for long, so if one
 * holds the first executor, the second is used. */
static int lock_idle_executor(struct vgpu_file *file, struct i915_executor **executor)
{
    struct i915_executor *pair = file->executors;
    bool first_is_free = !pthread_mutex_trylock(&pair[0].lock);
    int result = first_is_free ? 0 : i915_executor_start(file, &pair[1]);
    *executor = &pair[!first_is_free];
    pthread_mutex_unlock(&file->gpu->lock);
    if (!result && !first_is_free)
        pthread_mutex_lock(&pair[1].lock);
    return result;
}

int ioctl_precompile(struct vgpu_file *file, void *argument)
{
    struct i915_request *request;
    int result = build(file, argument, &request);
    if (result)
        return result;

    struct i915_executor *executor;
    if (!(result = lock_idle_executor(file, &executor))) {
        request->batch.engine = executor->engine;
        if (!(request->batch.context = calloc(1, sizeof(struct cs_context))))
            result = errno_no_memory();
        else if (!cs_precompile(file->gpu->gen, &request->batch, i915_error()))
            result = -ENOEXEC;
        free(request->batch.context);
        pthread_mutex_unlock(&executor->lock);
    }
    pthread_mutex_lock(&file->gpu->lock);
    i915_request_release(request);
    return result;
}
