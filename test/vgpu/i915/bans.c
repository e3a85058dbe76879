/* Bans of contexts and files. The expected counts follow from mark_guilty() in Linux's intel_reset.c. */
#include "vgpu/i915/client.h"

/* Gives the context's id, or a negative errno. */
static int create_context(bool is_recoverable)
{
    struct drm_i915_gem_context_create new = {0};
    int result = call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &new);
    if (result)
        return result;
    assert_call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
                (&(struct drm_i915_gem_context_param){new.ctx_id, .param = I915_CONTEXT_PARAM_RECOVERABLE,
                                                      .value = is_recoverable}));
    return (int)new.ctx_id;
}

static int run(struct object batch, int context)
{
    struct object target = create(4096);
    int result =
        submit_as(DRM_IOCTL_I915_GEM_EXECBUFFER2, batch, target, EXEC_OBJECT_WRITE, (uint32_t)context);
    return result ? result : (int)wait_and_read(target);
}

static void hang(int context)
{
    assert_call(VGPU_IOCTL_INJECT, (&(struct vgpu_inject){DRM_IOCTL_I915_GEM_EXECBUFFER2, .count = 1}));
    assert_int_equal(run(create_batch(7, ENDS), context), 0);
}

static void three_banned_contexts_ban_their_file_alone(void **state)
{
    int bystander = create_context(false);
    for (int i = 0; i < 3; i++)
        hang(create_context(false));
    assert_int_equal(create_context(false), -EIO);
    assert_contains(last_error(), "banned");
    assert_int_equal(run(create_batch(7, ENDS), bystander), 7);

    struct vgpu_file *banned = file;
    file = cmrt_vgpu_ops.reopen(banned, &(struct error){0});
    cmrt_vgpu_ops.close(banned);
    assert_true(create_context(false) > 0);
}

/* The file's score is 2 + 3 after the first context, and 5 + 3 + 3 after the second. */
static void a_recoverable_context_is_banned_at_its_third_quick_hang(void **state)
{
    for (int round = 0; round < 2; round++) {
        int context = create_context(true);
        for (int i = 0; i < 3; i++)
            hang(context);
        assert_int_equal(run(create_batch(7, ENDS), context), -EIO);
    }
    assert_int_equal(create_context(true), -EIO);
}

static void a_fault_is_no_hang(void **state)
{
    struct object no_command = create(BATCH_BYTES);
    *(uint32_t *)no_command.memory = UINT32_MAX;
    for (int i = 0; i < 4; i++) {
        int context = create_context(false);
        assert_int_equal(run(no_command, context), 0);
        assert_int_equal(run(no_command, context), -EIO);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(three_banned_contexts_ban_their_file_alone),
        FILE_TEST(a_recoverable_context_is_banned_at_its_third_quick_hang),
        FILE_TEST(a_fault_is_no_hang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
