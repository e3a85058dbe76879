/* Dispatches an ioctl: finds its handler in the table of ioctls.h, copies the argument in and out as the
 * kernel does, and calls the handler under the GPU's lock. The private ioctls for errors, counters and fault
 * injection are here too. */
#include "vgpu/i915/ioctls.h"

#include <string.h>

enum {
    MAX_ARGUMENT_BYTES = 1024,
    MAX_EXTENSIONS = 512, /* i915's limit on a chain (i915_user_extensions.c) */
};

#define ROW(request, name) [_IOC_NR(request)] = {ioctl_##name, _IOC_SIZE(request)},
static const struct {
    int (*handler)(struct vgpu_file *file, void *argument);
    size_t size;
} ioctls[1 << _IOC_NRBITS] = {I915_IOCTLS(ROW)};

#define CHECK_SIZE(request, name) _Static_assert(_IOC_SIZE(request) <= MAX_ARGUMENT_BYTES, #name);
I915_IOCTLS(CHECK_SIZE)

struct error *i915_error(void)
{
    static _Thread_local struct error error;
    return &error;
}

static bool is_private(unsigned long request)
{
    return _IOC_NR(request) >= _IOC_NR(VGPU_IOCTL_SETUP) && _IOC_NR(request) < DRM_COMMAND_END;
}

bool i915_injection_due(struct i915_gpu *gpu, unsigned long request, bool with_error)
{
    struct vgpu_inject *inject = &gpu->inject;
    bool is_target = inject->request ? _IOC_NR(inject->request) == _IOC_NR(request) : !is_private(request);
    if (!inject->count || with_error != (inject->error != 0) || !is_target)
        return false;
    if (inject->skip) {
        inject->skip--;
        return false;
    }
    inject->count--;
    return true;
}

static int call(struct vgpu_file *file, unsigned long request, void *argument)
{
    struct i915_gpu *gpu = file->gpu;
    pthread_mutex_lock(&gpu->lock);
    gpu->counters.ioctls++;
    int result = i915_injection_due(gpu, request, true)
                     ? errno_with_message(gpu->inject.error, "%s (injected)", strerror(gpu->inject.error))
                     : ioctls[_IOC_NR(request)].handler(file, argument);
    pthread_mutex_unlock(&gpu->lock);
    if (!result && _IOC_NR(request) == _IOC_NR(DRM_IOCTL_I915_GEM_EXECBUFFER2))
        cs_signal_add(&gpu->ring.doorbell, 1);
    return result;
}

/* Only the request's number selects the handler, and an argument that is too short is padded with zeros, as
 * in Linux's drm_ioctl.c. That lets one handler serve the old and the extended form of an ioctl. */
int i915_ioctl(struct vgpu_file *file, unsigned long request, void *argument)
{
    size_t known = ioctls[_IOC_NR(request)].size, given = MIN(_IOC_SIZE(request), known);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return errno_with_message(ENOTTY, "0x%lx is not an ioctl of DRM", request);
    if (!known)
        return errno_with_message(EINVAL, "the virtual GPU does not implement DRM ioctl 0x%02lx",
                                  _IOC_NR(request));
    if (!argument)
        return errno_with_message(EFAULT, "the ioctl has no argument");
    if (i915_is_inherited(file->gpu) && _IOC_NR(request) != _IOC_NR(VGPU_IOCTL_LAST_ERROR))
        return errno_after_fork();

    _Alignas(uint64_t) uint8_t copy[MAX_ARGUMENT_BYTES];
    memset(copy, 0, known);
    if (_IOC_DIR(request) & _IOC_WRITE)
        memcpy(copy, argument, given);
    int result = _IOC_NR(request) == _IOC_NR(VGPU_IOCTL_LAST_ERROR) ? ioctl_last_error(file, copy)
                                                                    : call(file, request, copy);
    if (_IOC_DIR(request) & _IOC_READ)
        memcpy(argument, copy, given);
    return result;
}

int i915_apply_extensions(uint64_t chain, int (*apply)(void *target, const struct i915_user_extension *),
                          void *target)
{
    for (unsigned count = 0; chain; count++) {
        const struct i915_user_extension *extension = user_pointer(chain);
        if (count == MAX_EXTENSIONS)
            return errno_with_message(E2BIG, "the chain of extensions does not end");
        const __u32 *reserved = extension->rsvd;
        if (extension->flags || reserved[0] || reserved[1] || reserved[2] || reserved[3])
            return errno_with_message(EINVAL, "an extension has an unknown flag or a reserved field set");
        int result = apply(target, extension);
        if (result)
            return result;
        chain = extension->next_extension;
    }
    return 0;
}

int ioctl_last_error(struct vgpu_file *file, void *argument)
{
    *(struct error *)argument = *i915_error();
    return 0;
}

int ioctl_counters(struct vgpu_file *file, void *argument)
{
    struct vgpu_counters *counters = argument;
    *counters = file->gpu->counters;
    counters->dispatches = file->gpu->ring.status.dispatches;
    counters->threads = file->gpu->ring.status.threads;
    counters->compile_ns = (uint64_t)cs_compile_time_ns(&file->gpu->ring.status, clock_now_ns());
    counters->uploaded_bytes = file->gpu->traffic.uploaded_bytes;
    counters->downloaded_bytes = file->gpu->traffic.downloaded_bytes;
    return 0;
}

int ioctl_inject(struct vgpu_file *file, void *argument)
{
    const struct vgpu_inject *inject = argument;
    if (inject->error < 0)
        return errno_with_message(EINVAL, "the error to inject must be a positive errno");
    file->gpu->inject = *inject;
    return 0;
}
