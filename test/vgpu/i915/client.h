/* A client of the table of operations, as small as libdrm's. */
#pragma once

#include "support/test.h"
#include "vgpu/batch.h"
#include "vgpu/vgpu.h"

#include <errno.h>

#define PINNED (EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS)
enum { TARGET_ADDRESS = 0x400000 };

static struct vgpu_file *file;

struct object {
    uint32_t handle;
    void *memory;
};

static inline int call(unsigned long request, void *argument)
{
    return cmrt_vgpu_ops.ioctl(file, request, argument);
}

static inline const char *last_error(void)
{
    static struct error error;
    call(VGPU_IOCTL_LAST_ERROR, &error);
    return error.text;
}

#define assert_call(request, argument)                  \
    do {                                                \
        if (call(request, argument))                    \
            fail_msg("%s: %s", #request, last_error()); \
    } while (0)

static inline int open_file(void **state)
{
    struct error error;
    file = cmrt_vgpu_ops.open("skl", &error);
    return call(VGPU_IOCTL_SETUP, &(struct vgpu_setup){.engine = "interp"});
}

static inline int close_file(void **state)
{
    cmrt_vgpu_ops.close(file);
    return 0;
}

#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, open_file, close_file)

static inline void *map(uint32_t handle, size_t size, uint64_t kind)
{
    void *memory = NULL;
    struct drm_i915_gem_mmap_offset where = {.handle = handle, .flags = kind};
    assert_call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &where);
    assert_int_equal(cmrt_vgpu_ops.mmap(file, &memory, size, where.offset), 0);
    return memory;
}

static inline struct object create(size_t size)
{
    struct drm_i915_gem_create new = {.size = size};
    assert_call(DRM_IOCTL_I915_GEM_CREATE, &new);
    return (struct object){new.handle, map(new.handle, size, I915_MMAP_OFFSET_WB)};
}

/* A batch that stores `value` at the start of the target, unless it loops for ever before that. */
enum ending { ENDS, LOOPS };

static inline struct object create_batch(uint32_t value, enum ending ending)
{
    struct object object = create(BATCH_BYTES);
    struct batch batch = batch_begin(gen_find("skl"), object.memory);
    if (ending == LOOPS)
        EMIT(&batch, batch_start, .ppgtt = 1, .address = BATCH_ADDRESS);
    EMIT(&batch, store_data_imm, .address = TARGET_ADDRESS, .data = value);
    EMIT(&batch, batch_end, 0);
    return object;
}

/* Turns the jump into MI_NOOP. Its address then reads as one too. */
static inline void end_loop(struct object batch)
{
    __atomic_store_n((uint32_t *)batch.memory, 0, __ATOMIC_RELAXED);
}

static inline int submit_as(unsigned long request, struct object batch, struct object target,
                            uint64_t target_flags, uint32_t context)
{
    struct drm_i915_gem_exec_object2 list[] = {
        {target.handle, .offset = TARGET_ADDRESS, .flags = PINNED | target_flags},
        {batch.handle, .offset = BATCH_ADDRESS, .flags = PINNED}};
    return call(request, &(struct drm_i915_gem_execbuffer2){(uintptr_t)list, 2, .rsvd1 = context});
}

static inline void submit(struct object batch, struct object target, uint32_t context)
{
    if (submit_as(DRM_IOCTL_I915_GEM_EXECBUFFER2, batch, target, EXEC_OBJECT_WRITE, context))
        fail_msg("%s", last_error());
}

static inline uint32_t wait_and_read(struct object target)
{
    assert_call(DRM_IOCTL_I915_GEM_WAIT, (&(struct drm_i915_gem_wait){target.handle, .timeout_ns = -1}));
    return *(uint32_t *)target.memory;
}
