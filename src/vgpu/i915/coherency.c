/* Keeps buffer objects coherent with an offloading engine, which has a copy of each in its device's memory
 * (see cs/offload.h).
 *
 * libcmrt's runtime announces each of its accesses with VGPU_IOCTL_HOST_ACCESS, so that data is copied only
 * when the other side needs it. An object whose memory can be reached in any other way, such as by pwrite, a
 * dma-buf or a second object, becomes unannounced for good, and is then copied around every dispatch. */
#include "vgpu/i915/ioctls.h"

#include <search.h>
#include <stdlib.h>

static bool is_announced(const struct vgpu_file *file, const struct i915_object *object)
{
    return file->setup.flags & VGPU_SETUP_HOST_ACCESS && !object->is_unannounced && object->fd < 0;
}

static int create_device_copy(struct vgpu_file *file, struct i915_object *object)
{
    struct vgpu_engine *engine = file->executors->engine;
    if (object->device_copy)
        return 0;
    object->is_unannounced = !is_announced(file, object);
    object->device_copy = engine->offload->create_device_copy(
        engine, &(struct cs_device_copy_params){object->memory, object->size_bytes, object->is_user_memory,
                                                !object->is_unannounced, &file->gpu->traffic});
    return object->device_copy ? 0 : errno_no_memory();
}

int i915_attach_device_copies(struct vgpu_file *file, struct i915_request *request)
{
    request->batch.device_copies = file->executors->engine->offload ? request->device_copies : NULL;
    request->batch.next_batch = request->batch.device_copies ? i915_ring_next_batch : NULL;
    for (uint32_t i = 0; request->batch.device_copies && i < request->batch.range_count; i++) {
        struct i915_object *object = request->uses[i].object;
        /* An object that was mapped before any announcement holds only commands and state (see struct
         * vgpu_host_access), and gets no device copy. */
        bool is_for_streamer = object->was_mapped && is_announced(file, object);
        int result = is_for_streamer ? 0 : create_device_copy(file, object);
        if (result)
            return result;
        request->device_copies[i] = object->device_copy;
        if (!is_announced(file, object))
            request->batch.next_batch = NULL;
    }
    return 0;
}

int i915_device_copy_access(struct vgpu_file *file, struct i915_object *object,
                            const struct vgpu_host_access *access)
{
    if (!is_announced(file, object))
        return 0;
    int result = create_device_copy(file, object);
    if (result)
        return result;
    /* The access may copy a whole frame, so it runs without the lock. */
    object->references++;
    pthread_mutex_unlock(&file->gpu->lock);
    bool ok =
        cs_device_copy_access(object->device_copy, access->offset, access->size, access->flags, i915_error());
    pthread_mutex_lock(&file->gpu->lock);
    i915_object_release(object);
    return ok ? 0 : -EIO;
}

int i915_device_copy_stop_announcing(struct i915_object *object)
{
    if (object->device_copy && !object->is_unannounced) {
        while (i915_object_is_busy(object, I915_ANY_USE))
            i915_object_wait(object, I915_ANY_USE, CLOCK_NEVER);
        if (!object->device_copy->ops->stop_announcing(object->device_copy, i915_error()))
            return -EIO;
    }
    object->is_unannounced = true;
    return 0;
}

/* The user memory of one object, or of several that overlap. It does not shrink until the last has gone. */
struct user_span {
    uintptr_t start, end;
    unsigned objects;
    struct i915_object *announced; /* its only object, if it has never had another */
};

/* Spans that overlap are equal. */
static int compare_spans(const void *a, const void *b)
{
    const struct user_span *left = a, *right = b;
    return (left->start >= right->end) - (left->end <= right->start);
}

static struct user_span *find_span(struct i915_gpu *gpu, uintptr_t start, uintptr_t end)
{
    const struct user_span key = {start, end};
    struct user_span **found =
        start < end ? (struct user_span **)tfind(&key, &gpu->user_spans, compare_spans) : NULL;
    return found ? *found : NULL;
}

/* Takes over a reference to `other`. */
static int share_memory(struct i915_object *object, struct i915_object *other)
{
    object->is_unannounced = true;
    int result = i915_device_copy_stop_announcing(other);
    i915_object_release(other);
    return result;
}

/* The memory of other objects can be reached only while they are mapped. */
static int share_with_mapped(struct i915_object *object, uint8_t *start, uint8_t *end)
{
    struct i915_object *other =
        start < end ? i915_find_mapped(object->gpu, start, (uint64_t)(end - start)) : NULL;
    if (!other)
        return 0;
    uint8_t *before = other->memory, *after = before + other->size_bytes;
    int result = share_memory(object, other);
    if (!result)
        result = share_with_mapped(object, start, before);
    return result ? result : share_with_mapped(object, after, end);
}

static int share_with_user_memory(struct i915_object *object, uintptr_t start, uintptr_t end)
{
    struct user_span *span = find_span(object->gpu, start, end);
    if (!span)
        return 0;
    const struct user_span seen = *span; /* it may go while the lock is released */
    span->announced = NULL;
    if (seen.announced)
        seen.announced->references++;
    int result = seen.announced ? share_memory(object, seen.announced) : 0;
    if (!result)
        result = share_with_user_memory(object, start, seen.start);
    return result ? result : share_with_user_memory(object, seen.end, end);
}

/* The object's span takes the place of all that it overlaps. One of those stays in the tree and grows, so
 * that nothing can fail once the others have gone. */
static int add_span(struct i915_object *object)
{
    struct i915_gpu *gpu = object->gpu;
    uintptr_t start = (uintptr_t)object->memory, end = start + object->size_bytes;
    struct user_span *span = find_span(gpu, start, end), *other;
    if (!span) {
        if ((span = malloc(sizeof *span)))
            *span = (struct user_span){start, end, 1, object};
        if (span && tsearch(span, &gpu->user_spans, compare_spans))
            return 0;
        free(span);
        return errno_no_memory();
    }
    struct user_span joined = {MIN(start, span->start), MAX(end, span->end), span->objects + 1};
    while ((other = find_span(gpu, start, span->start)) || (other = find_span(gpu, span->end, end))) {
        joined = (struct user_span){MIN(joined.start, other->start), MAX(joined.end, other->end),
                                    joined.objects + other->objects};
        tdelete(other, &gpu->user_spans, compare_spans);
        free(other);
    }
    *span = joined;
    object->is_unannounced = true;
    return 0;
}

int i915_note_user_memory(struct vgpu_file *file, struct i915_object *object)
{
    if (!is_announced(file, object))
        return 0;
    uint8_t *end = object->memory + object->size_bytes;
    int result = share_with_mapped(object, object->memory, end);
    if (!result)
        result = share_with_user_memory(object, (uintptr_t)object->memory, (uintptr_t)end);
    if (!result)
        result = add_span(object);
    object->has_user_span = !result;
    return result;
}

void i915_forget_user_memory(struct i915_object *object)
{
    uintptr_t start = (uintptr_t)object->memory;
    struct user_span *span = object->has_user_span ? find_span(object->gpu, start, start + 1) : NULL;
    if (span && !--span->objects) {
        tdelete(span, &object->gpu->user_spans, compare_spans);
        free(span);
    }
}
