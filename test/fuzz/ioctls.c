/* Any series of ioctls. The GPU lives in its client's process and trusts its pointers and descriptors, so
 * those, and the counts that go with them, are mended before each call. */
#include "vgpu/i915/ioctls.h"
#include "fuzz/fuzz.h"
#include "vgpu/batch.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_STEPS = 24, LIST = 3, MAX_OBJECT_BYTES = 1 << 17 };

struct step {
    uint8_t ioctl, unmaps;
    uint64_t argument[8];
    union { /* what the argument points to */
        uint64_t words[24];
        struct drm_i915_gem_exec_object2 objects[LIST];
        struct drm_i915_query_item item;
    };
    struct drm_i915_gem_relocation_entry relocation;
    struct drm_i915_gem_exec_fence fence;
};

#define REQUEST(request, name) request,
static const unsigned long requests[] = {I915_IOCTLS(REQUEST)};

static _Alignas(4096) uint8_t user_memory[MAX_OBJECT_BYTES];
static int dma_buf;

static void mend_execbuffer(struct drm_i915_gem_execbuffer2 *exec, struct step *step)
{
    exec->buffers_ptr = (uintptr_t)step->objects;
    exec->buffer_count %= LIST + 1;
    exec->flags &= ~(uint64_t)(I915_EXEC_FENCE_IN | I915_EXEC_FENCE_OUT);
    exec->num_cliprects %= 2;
    exec->cliprects_ptr = exec->num_cliprects ? (uintptr_t)&step->fence : 0;
    for (int i = 0; i < LIST; i++) {
        step->objects[i].relocation_count %= 2;
        step->objects[i].relocs_ptr = (uintptr_t)&step->relocation;
    }
}

static void mend_parameter(struct drm_i915_gem_context_param *parameter, struct step *step)
{
    if (parameter->param != I915_CONTEXT_PARAM_ENGINES && parameter->param != I915_CONTEXT_PARAM_SSEU)
        return;
    struct i915_context_engines_load_balance *balance = (void *)&step->words[8];
    parameter->value = (uintptr_t)step->words;
    parameter->size %= 64;
    if (parameter->param == I915_CONTEXT_PARAM_ENGINES && step->words[0])
        step->words[0] = (uintptr_t)balance;
    balance->base.next_extension = 0;
    balance->num_siblings %= 4;
}

/* False for a call that is left out. */
static bool mend(unsigned long request, void *argument, struct step *step)
{
    __u64 *words = argument;
    switch (request) {
    case DRM_IOCTL_I915_GEM_EXECBUFFER2_WR:
    case VGPU_IOCTL_PRECOMPILE: mend_execbuffer(argument, step); return true;
    case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM:
    case DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM: mend_parameter(argument, step); return true;
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT: words[1] = 0; return true;
    case DRM_IOCTL_I915_GETPARAM: words[1] = (uintptr_t)step->words; return true;
    case DRM_IOCTL_PRIME_FD_TO_HANDLE: ((struct drm_prime_handle *)argument)->fd = dma_buf; return true;
    case DRM_IOCTL_I915_GEM_CREATE_EXT: words[2] = 0; /* fall through */
    case DRM_IOCTL_I915_GEM_CREATE: return words[0] <= MAX_OBJECT_BYTES || words[0] >> 47;
    case DRM_IOCTL_I915_GEM_PREAD:
    case DRM_IOCTL_I915_GEM_PWRITE:
        words[3] = (uintptr_t)step->words;
        return words[2] <= sizeof step->words || words[2] > MAX_OBJECT_BYTES;
    case DRM_IOCTL_I915_GEM_USERPTR: words[0] = (uintptr_t)user_memory; return words[1] <= sizeof user_memory;
    case DRM_IOCTL_SYNCOBJ_WAIT:
        words[0] = (uintptr_t)step->words;
        words[1] %= 2;
        return (uint32_t)words[2] <= LIST;
    case DRM_IOCTL_SYNCOBJ_RESET:
    case DRM_IOCTL_SYNCOBJ_SIGNAL: words[0] = (uintptr_t)step->words; return (uint32_t)words[1] <= LIST;
    case DRM_IOCTL_I915_QUERY:
        words[1] = (uintptr_t)&step->item;
        step->item.data_ptr = (uintptr_t)user_memory;
        return (uint32_t)words[0] <= 1;
    case VGPU_IOCTL_NAME:
        words[2] = (uintptr_t) "kernel";
        words[3] = words[4] = 0;
        return true;
    case DRM_IOCTL_VERSION:
    case VGPU_IOCTL_SYNC_FILE:
    case VGPU_IOCTL_SETUP: return false;
    default: return true;
    }
}

static void take_step(struct vgpu_file *file, struct step *step)
{
    unsigned long request = requests[step->ioctl % ARRAY_SIZE(requests)];
    union {
        __u64 words[128];
        struct drm_prime_handle prime;
    } argument = {0};
    memcpy(&argument, step->argument, sizeof step->argument);
    if (!mend(request, &argument, step) || cmrt_vgpu_ops.ioctl(file, request, &argument))
        return;
    void *memory = NULL;
    if (request == DRM_IOCTL_PRIME_HANDLE_TO_FD) {
        if (dma_buf >= 0)
            close(dma_buf);
        dma_buf = argument.prime.fd;
    } else if (request == DRM_IOCTL_I915_GEM_MMAP_OFFSET &&
               !cmrt_vgpu_ops.mmap(file, &memory, 1, argument.words[1])) {
        if (step->unmaps % 2 && cmrt_vgpu_ops.munmap(file, memory, 1))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct vgpu_file *file = cmrt_vgpu_ops.open("icl", &error);
    if (!file || cmrt_vgpu_ops.ioctl(file, VGPU_IOCTL_SETUP, &(struct vgpu_setup){"interp", 1, 5}))
        abort();
    dma_buf = -1;
    for (size_t i = 0; i < MIN(size / sizeof(struct step), MAX_STEPS); i++) {
        struct step step;
        take_step(file, memcpy(&step, data + i * sizeof step, sizeof step));
    }
    cmrt_vgpu_ops.close(file);
    if (dma_buf >= 0)
        close(dma_buf);
    return 0;
}

static struct step step_of(unsigned long request, const void *argument)
{
    struct step step = {0};
    while (requests[step.ioctl] != request)
        step.ioctl++;
    memcpy(step.argument, argument, _IOC_SIZE(request));
    return step;
}

#define STEP(request, type, ...) step_of(DRM_IOCTL_##request, &(struct type){__VA_ARGS__})

void fuzz_seeds(void (*add)(const void *data, size_t size))
{
    struct step submit = STEP(I915_GEM_EXECBUFFER2_WR, drm_i915_gem_execbuffer2, .buffer_count = 2,
                              .num_cliprects = 1, .flags = I915_EXEC_FENCE_ARRAY, .rsvd1 = 1);
    submit.objects[0] =
        (struct drm_i915_gem_exec_object2){2, .offset = BATCH_ADDRESS, .flags = EXEC_OBJECT_PINNED};
    submit.objects[1] = (struct drm_i915_gem_exec_object2){1, .relocation_count = 1};
    submit.relocation = (struct drm_i915_gem_relocation_entry){2, .offset = 8};
    submit.fence = (struct drm_i915_gem_exec_fence){1, I915_EXEC_FENCE_SIGNAL};
    struct step engines =
        STEP(I915_GEM_CONTEXT_SETPARAM, drm_i915_gem_context_param, 1, 12, I915_CONTEXT_PARAM_ENGINES);
    const struct step steps[] = {
        STEP(I915_GEM_CREATE, drm_i915_gem_create, 4096),
        STEP(I915_GEM_CREATE, drm_i915_gem_create, 16384),
        STEP(I915_GEM_SET_TILING, drm_i915_gem_set_tiling, 2, I915_TILING_Y, 256),
        STEP(I915_GEM_MMAP_OFFSET, drm_i915_gem_mmap_offset, 2),
        STEP(I915_GEM_SET_DOMAIN, drm_i915_gem_set_domain, 2, I915_GEM_DOMAIN_GTT),
        STEP(I915_GEM_PWRITE, drm_i915_gem_pwrite, 1, .size = 64),
        STEP(I915_GEM_CONTEXT_CREATE_EXT, drm_i915_gem_context_create_ext, 0),
        engines,
        STEP(SYNCOBJ_CREATE, drm_syncobj_create, 0),
        submit,
        STEP(PRIME_HANDLE_TO_FD, drm_prime_handle, 2),
        STEP(GEM_CLOSE, drm_gem_close, 2),
        STEP(PRIME_FD_TO_HANDLE, drm_prime_handle, 0),
        submit,
        STEP(I915_GEM_CONTEXT_DESTROY, drm_i915_gem_context_destroy, 1),
    };
    add(steps, sizeof steps);
}
