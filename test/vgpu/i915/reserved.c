/* The flags and reserved fields of the ioctls. Each call is made with every bit of such a field set in turn,
 * and must fail unless i915_drm.h or drm.h gives that bit a meaning. */
#include "vgpu/i915/client.h"

static void flip_each_bit(const char *name, unsigned long request, void *argument, uint8_t *field,
                          size_t bytes, uint64_t meaningful)
{
    for (unsigned bit = 0; bit < 8 * bytes; bit++) {
        if (bit < 64 && meaningful >> bit & 1)
            continue;
        field[bit / 8] ^= 1 << bit % 8;
        if (call(request, argument) != -EINVAL)
            fail_msg("bit %u of %s is not refused", bit, name);
        field[bit / 8] ^= 1 << bit % 8;
    }
}

/* `field` may also lie in what the argument points to. */
#define assert_reserved(request, argument, field, meaningful) \
    flip_each_bit(#field, DRM_IOCTL_##request, &(argument), (uint8_t *)&(field), sizeof(field), meaningful)
/* Shows that it was the bits that were refused. */
#define assert_accepted(request, argument) assert_call(DRM_IOCTL_##request, &(argument))

static void execbuffer(void **state)
{
    struct object target = create(4096), batch = create_batch(1, ENDS);
    struct drm_i915_gem_relocation_entry relocation = {target.handle, .offset = 4,
                                                       .write_domain = I915_GEM_DOMAIN_RENDER};
    struct drm_i915_gem_exec_object2 list[] = {{target.handle}, {batch.handle, 1, (uintptr_t)&relocation}};
    struct drm_i915_gem_execbuffer2 exec = {(uintptr_t)list, 2};
    assert_reserved(I915_GEM_EXECBUFFER2, exec, exec.DR1, 0);
    assert_reserved(I915_GEM_EXECBUFFER2, exec, exec.DR4, 0);
    assert_reserved(I915_GEM_EXECBUFFER2, exec, exec.flags,
                    I915_EXEC_RING_MASK | I915_EXEC_IS_PINNED | I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT |
                        I915_EXEC_FENCE_IN | I915_EXEC_FENCE_OUT | I915_EXEC_BATCH_FIRST |
                        I915_EXEC_FENCE_ARRAY);
    assert_reserved(I915_GEM_EXECBUFFER2, exec, list[0].flags,
                    EXEC_OBJECT_NEEDS_FENCE | EXEC_OBJECT_WRITE | PINNED | EXEC_OBJECT_PAD_TO_SIZE |
                        EXEC_OBJECT_ASYNC | EXEC_OBJECT_CAPTURE);
    assert_reserved(I915_GEM_EXECBUFFER2, exec, relocation.write_domain, I915_GEM_DOMAIN_RENDER);
    assert_reserved(I915_GEM_EXECBUFFER2, exec, relocation.read_domains,
                    I915_GEM_DOMAIN_RENDER | I915_GEM_DOMAIN_SAMPLER | I915_GEM_DOMAIN_COMMAND |
                        I915_GEM_DOMAIN_INSTRUCTION | I915_GEM_DOMAIN_VERTEX);
    exec.DR4 = UINT32_MAX;
    assert_accepted(I915_GEM_EXECBUFFER2, exec);
    assert_int_equal(wait_and_read(target), 1);
}

static void buffer_objects(void **state)
{
    struct drm_i915_gem_memory_class_instance region = {I915_MEMORY_CLASS_SYSTEM};
    struct drm_i915_gem_create_ext_memory_regions regions = {.num_regions = 1, .regions = (uintptr_t)&region};
    struct drm_i915_gem_create_ext new = {4096, .extensions = (uintptr_t)&regions};
    assert_reserved(I915_GEM_CREATE_EXT, new, new.flags, 0);
    assert_reserved(I915_GEM_CREATE_EXT, new, regions.base.name, I915_GEM_CREATE_EXT_PROTECTED_CONTENT);
    assert_reserved(I915_GEM_CREATE_EXT, new, regions.base.flags, 0);
    assert_reserved(I915_GEM_CREATE_EXT, new, regions.base.rsvd, 0);
    assert_reserved(I915_GEM_CREATE_EXT, new, regions.pad, 0);
    assert_accepted(I915_GEM_CREATE_EXT, new);

    struct drm_i915_gem_mmap_offset offset = {new.handle};
    assert_reserved(I915_GEM_MMAP_OFFSET, offset, offset.flags, 7);
    assert_reserved(I915_GEM_MMAP_OFFSET, offset, offset.extensions, 0);
    assert_accepted(I915_GEM_MMAP_OFFSET, offset);

    struct drm_i915_gem_mmap mapping = {new.handle, .size = 4096};
    assert_reserved(I915_GEM_MMAP, mapping, mapping.flags, I915_MMAP_WC);
    assert_accepted(I915_GEM_MMAP, mapping);

    struct drm_i915_gem_wait wait = {new.handle};
    assert_reserved(I915_GEM_WAIT, wait, wait.flags, 0);
    assert_accepted(I915_GEM_WAIT, wait);

    static _Alignas(4096) uint8_t page[4096];
    struct drm_i915_gem_userptr wrap = {(uintptr_t)page, sizeof page};
    assert_reserved(I915_GEM_USERPTR, wrap, wrap.flags,
                    I915_USERPTR_READ_ONLY | I915_USERPTR_PROBE | I915_USERPTR_UNSYNCHRONIZED);
    assert_accepted(I915_GEM_USERPTR, wrap);
}

static void contexts(void **state)
{
    struct drm_i915_gem_context_create_ext new = {0};
    assert_reserved(I915_GEM_CONTEXT_CREATE_EXT, new, new.flags,
                    I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS | I915_CONTEXT_CREATE_FLAGS_SINGLE_TIMELINE);
    assert_accepted(I915_GEM_CONTEXT_CREATE_EXT, new);

    struct drm_i915_gem_context_param_sseu sseu = {0};
    struct drm_i915_gem_context_param parameter = {new.ctx_id, sizeof sseu, I915_CONTEXT_PARAM_SSEU,
                                                   (uintptr_t)&sseu};
    assert_reserved(I915_GEM_CONTEXT_GETPARAM, parameter, sseu.flags,
                    0); /* there is no engine map to index */
    assert_reserved(I915_GEM_CONTEXT_GETPARAM, parameter, sseu.rsvd, 0);
    assert_accepted(I915_GEM_CONTEXT_GETPARAM, parameter);

    I915_DEFINE_CONTEXT_ENGINES_LOAD_BALANCE(balance, 1) = {.num_siblings = 1};
    I915_DEFINE_CONTEXT_PARAM_ENGINES(engines, 1) = {
        (uintptr_t)&balance, {{I915_ENGINE_CLASS_INVALID, I915_ENGINE_CLASS_INVALID_NONE}}};
    parameter = (struct drm_i915_gem_context_param){new.ctx_id, sizeof engines, I915_CONTEXT_PARAM_ENGINES,
                                                    (uintptr_t)&engines};
    assert_reserved(I915_GEM_CONTEXT_SETPARAM, parameter, balance.flags, 0);
    assert_reserved(I915_GEM_CONTEXT_SETPARAM, parameter, balance.mbz64, 0);
    assert_accepted(I915_GEM_CONTEXT_SETPARAM, parameter);

    struct drm_i915_reset_stats stats = {new.ctx_id};
    assert_reserved(I915_GET_RESET_STATS, stats, stats.flags, 0);
    assert_reserved(I915_GET_RESET_STATS, stats, stats.pad, 0);
    assert_accepted(I915_GET_RESET_STATS, stats);

    struct drm_i915_gem_context_destroy destroy = {new.ctx_id};
    assert_reserved(I915_GEM_CONTEXT_DESTROY, destroy, destroy.pad, 0);
    assert_accepted(I915_GEM_CONTEXT_DESTROY, destroy);

    struct drm_i915_gem_vm_control space = {0};
    assert_reserved(I915_GEM_VM_CREATE, space, space.flags, 0);
    assert_accepted(I915_GEM_VM_CREATE, space);
    assert_reserved(I915_GEM_VM_DESTROY, space, space.flags, 0);
    assert_reserved(I915_GEM_VM_DESTROY, space, space.extensions, 0);
    assert_accepted(I915_GEM_VM_DESTROY, space);
}

static void sync_objects(void **state)
{
    struct drm_syncobj_create new = {0};
    assert_reserved(SYNCOBJ_CREATE, new, new.flags, DRM_SYNCOBJ_CREATE_SIGNALED);
    assert_accepted(SYNCOBJ_CREATE, new);

    struct drm_syncobj_array list = {(uintptr_t) & new.handle, 1};
    assert_reserved(SYNCOBJ_RESET, list, list.pad, 0);
    assert_reserved(SYNCOBJ_SIGNAL, list, list.pad, 0);
    assert_accepted(SYNCOBJ_SIGNAL, list);

    struct drm_syncobj_wait wait = {list.handles, .count_handles = 1};
    assert_reserved(SYNCOBJ_WAIT, wait, wait.flags,
                    DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT);
    assert_accepted(SYNCOBJ_WAIT, wait);

    struct drm_syncobj_destroy destroy = {new.handle};
    assert_reserved(SYNCOBJ_DESTROY, destroy, destroy.pad, 0);
    assert_accepted(SYNCOBJ_DESTROY, destroy);
}

/* An item's error comes back in its length. */
static void queries(void **state)
{
    const uint64_t ids[] = {DRM_I915_QUERY_ENGINE_INFO, DRM_I915_QUERY_MEMORY_REGIONS};
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        for (uint32_t reserved = 0; reserved < 2; reserved++) {
            _Alignas(uint64_t) uint32_t answer[128] = {[3] = reserved};
            struct drm_i915_query_item item = {ids[i], sizeof answer, .data_ptr = (uintptr_t)answer};
            struct drm_i915_query query = {1, .items_ptr = (uintptr_t)&item};
            assert_reserved(I915_QUERY, query, query.flags, 0);
            assert_accepted(I915_QUERY, query);
            assert_int_equal(item.length == -EINVAL, reserved);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(execbuffer),   FILE_TEST(buffer_objects), FILE_TEST(contexts),
        FILE_TEST(sync_objects), FILE_TEST(queries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
