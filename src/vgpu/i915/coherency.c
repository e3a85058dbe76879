/* Keeps buffer objects coherent with an offloading engine, which has a copy of each in its device's memory
 * (see cs/offload.h).
 *
 * libcmrt's runtime announces each of its accesses with VGPU_IOCTL_HOST_ACCESS, so that data is copied only
 * when the other side needs it. An object whose memory can be reached in any other way, such as by pwrite, a
 * dma-buf or a second object, becomes unannounced for good, and is then copied around every dispatch. */
#include "vgpu/i915/ioctls.h"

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

static bool overlap(const struct i915_object *a, const struct i915_object *b)
{
    uintptr_t first = (uintptr_t)a->memory, second = (uintptr_t)b->memory;
    return first < second + b->size_bytes && second < first + a->size_bytes;
}

int i915_note_user_memory(struct vgpu_file *file, struct i915_object *object)
{
    int result = 0;
    if (!is_announced(file, object))
        return 0;
    for (uint32_t handle = 1; !result && handle <= file->objects.count; handle++) {
        struct i915_object *other = handles_get(&file->objects, handle);
        if (!other || !overlap(object, other))
            continue;
        object->is_unannounced = true;
        other->references++;
        result = i915_device_copy_stop_announcing(other);
        i915_object_release(other);
    }
    return result;
}
