/* Submissions: what is refused, their order, resets, and their end with the file. */
#include "util/clock.h"
#include "vgpu/i915/client.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static uint32_t create_context(uint64_t cleared_parameter)
{
    struct drm_i915_gem_context_create new = {0};
    assert_call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &new);
    assert_call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
                (&(struct drm_i915_gem_context_param){new.ctx_id, .param = cleared_parameter}));
    return new.ctx_id;
}

static uint32_t busy(struct object object)
{
    struct drm_i915_gem_busy ask = {object.handle};
    assert_call(DRM_IOCTL_I915_GEM_BUSY, &ask);
    return ask.busy;
}

static const char *fault_of(uint32_t context, uint32_t kind)
{
    static struct vgpu_last_fault fault;
    fault.context = context;
    assert_call(VGPU_IOCTL_LAST_FAULT, &fault);
    assert_int_equal(fault.kind, kind);
    return fault.message.text;
}

static void work_runs_behind_the_caller_and_in_order(void **state)
{
    struct object target = create(4096), first = create_batch(1, LOOPS), second = create_batch(2, ENDS);
    submit(first, target, 0);
    submit(second, target, create_context(I915_CONTEXT_PARAM_PRIORITY));
    assert_int_equal(busy(target), 0x10001);
    struct drm_i915_gem_wait wait = {target.handle, .timeout_ns = 5L * NS_PER_MS};
    uint64_t start = clock_now_ns();
    assert_int_equal(call(DRM_IOCTL_I915_GEM_WAIT, &wait), -ETIME);
    assert_in_range(clock_now_ns() - start, 5 * NS_PER_MS, UINT64_MAX);
    assert_int_equal(wait.timeout_ns, 0);

    end_loop(first);
    assert_int_equal(wait_and_read(target), 2);
    assert_int_equal(busy(target), 0);
}

static void what_i915_refuses_is_refused(void **state)
{
    struct object target = create(8192), batch = create_batch(1, ENDS);
    typedef struct drm_i915_gem_exec_object2 entry;
    const entry sound = {target.handle, .offset = TARGET_ADDRESS, .flags = PINNED};
    const struct {
        int error;
        entry first;
        struct drm_i915_gem_execbuffer2 exec;
        uint64_t batch_flags;
    } cases[] = {
        {ENOENT, {99}},
        {ENOENT, sound, {.rsvd1 = 7}},
        {EINVAL, {batch.handle}},
        {EINVAL, {target.handle, .offset = TARGET_ADDRESS + 64, .flags = PINNED}},
        {EINVAL, {target.handle, .offset = 1ull << 47, .flags = PINNED}},
        {EINVAL, {target.handle, .offset = (1ull << 32) - 4096, .flags = EXEC_OBJECT_PINNED}},
        {EINVAL, {target.handle, .offset = BATCH_ADDRESS - 4096, .flags = PINNED}},
        {EINVAL, {target.handle, .alignment = 12288}},
        {EINVAL, {target.handle, .flags = EXEC_OBJECT_NEEDS_GTT}},
        {EINVAL, {target.handle, .flags = 1 << 20}},
        {EINVAL, sound, .batch_flags = EXEC_OBJECT_WRITE},
        {EINVAL, sound, {.flags = 1ull << 40}},
        {EINVAL, sound, {.flags = 5}},
        {EINVAL, sound, {.num_cliprects = 1}},
        {EINVAL, sound, {.batch_start_offset = 4}},
        {EINVAL, sound, {.batch_start_offset = BATCH_BYTES}},
        {EINVAL, sound, {.batch_start_offset = 8, .batch_len = BATCH_BYTES}},
        {ENODEV, sound, {.flags = I915_EXEC_BSD}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        entry list[] = {cases[i].first,
                        {batch.handle, .offset = BATCH_ADDRESS, .flags = PINNED | cases[i].batch_flags}};
        struct drm_i915_gem_execbuffer2 exec = cases[i].exec;
        exec.buffers_ptr = (uintptr_t)list;
        exec.buffer_count = 2;
        if (call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec) != -cases[i].error)
            fail_msg("case %zu: %s", i, last_error());
    }
    assert_int_equal(call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &(struct drm_i915_gem_execbuffer2){0}), -EINVAL);
    assert_int_equal(wait_and_read(target), 0);
}

static void relocations_follow_an_object_that_must_move(void **state)
{
    struct object target = create(4096), batch = create_batch(7, ENDS), intruder = create(1 << 20);
    struct drm_i915_gem_relocation_entry relocation = {
        .target_handle = target.handle, .delta = 8, .offset = 4};
    struct drm_i915_gem_exec_object2 list[] = {
        {intruder.handle}, {target.handle, .alignment = 1 << 16}, {batch.handle, 1, (uintptr_t)&relocation}};
    struct drm_i915_gem_execbuffer2 exec = {(uintptr_t)list, 3, .flags = I915_EXEC_NO_RELOC};
    for (int round = 0; round < 2; round++) {
        uint64_t before = list[1].offset;
        ((uint32_t *)target.memory)[2] = 0;
        assert_call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec);
        wait_and_read(target);
        assert_int_equal(((uint32_t *)target.memory)[2], 7);
        assert_int_not_equal(list[1].offset, before);
        assert_int_equal(list[1].offset % (1 << 16), 0);
        assert_int_equal(relocation.presumed_offset, list[1].offset);
        list[0].offset = list[1].offset - 4096;
        list[0].flags = PINNED;
    }
    exec.flags = 0;
    relocation = (struct drm_i915_gem_relocation_entry){target.handle, .offset = BATCH_BYTES - 4};
    assert_int_equal(call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec), -EINVAL);
    relocation.target_handle = create(4096).handle;
    assert_int_equal(call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec), -ENOENT);
}

static void an_unlisted_or_undeclared_write_is_a_fault(void **state)
{
    struct object target = create(4096), batch = create_batch(1, ENDS);
    submit(batch, target, 0);
    assert_int_equal(wait_and_read(target), 1);
    struct drm_i915_gem_exec_object2 alone = {batch.handle, .offset = BATCH_ADDRESS, .flags = PINNED};
    assert_call(DRM_IOCTL_I915_GEM_EXECBUFFER2, (&(struct drm_i915_gem_execbuffer2){(uintptr_t)&alone, 1}));
    wait_and_read(batch);
    assert_contains(fault_of(0, VGPU_RESET_BATCH), "0x400000 is in no buffer object");

    assert_call(VGPU_IOCTL_SETUP, (&(struct vgpu_setup){"interp", .flags = VGPU_SETUP_STRICT}));
    assert_int_equal(submit_as(DRM_IOCTL_I915_GEM_EXECBUFFER2, create_batch(2, ENDS), target, 0, 0), 0);
    assert_int_equal(wait_and_read(target), 1);
    assert_contains(fault_of(0, VGPU_RESET_BATCH), "EXEC_OBJECT_WRITE");
}

static void a_hang_bans_only_a_context_that_is_not_recoverable(void **state)
{
    assert_call(VGPU_IOCTL_SETUP, (&(struct vgpu_setup){"interp", .timeout_ms = 200}));
    struct object target = create(4096), hang = create_batch(1, LOOPS), sound = create_batch(2, ENDS);
    uint32_t fragile = create_context(I915_CONTEXT_PARAM_RECOVERABLE);
    submit(hang, target, fragile);
    submit_as(DRM_IOCTL_I915_GEM_EXECBUFFER2, sound, target, 0, fragile);
    assert_int_equal(wait_and_read(target), 0);
    assert_int_equal(submit_as(DRM_IOCTL_I915_GEM_EXECBUFFER2, sound, target, 0, fragile), -EIO);
    assert_contains(fault_of(fragile, VGPU_RESET_TIMEOUT), "timeout after 200 ms");
    struct drm_i915_reset_stats stats = {fragile};
    assert_call(DRM_IOCTL_I915_GET_RESET_STATS, &stats);
    assert_int_equal(stats.batch_active, 1);

    submit(hang, target, 0);
    submit(sound, target, 0);
    assert_int_equal(wait_and_read(target), 2);
}

static void errors_and_resets_can_be_injected(void **state)
{
    struct object target = create(4096), batch = create_batch(1, ENDS);
    struct drm_i915_gem_busy ask = {target.handle};
    assert_call(VGPU_IOCTL_INJECT,
                (&(struct vgpu_inject){DRM_IOCTL_I915_GEM_BUSY, .skip = 1, .count = 2, .error = EINTR}));
    for (int i = 0; i < 4; i++)
        assert_int_equal(call(DRM_IOCTL_I915_GEM_BUSY, &ask), i == 1 || i == 2 ? -EINTR : 0);

    assert_call(VGPU_IOCTL_INJECT, (&(struct vgpu_inject){.count = 1}));
    for (uint32_t i = 0; i < 2; i++) {
        submit(batch, target, 0);
        assert_int_equal(wait_and_read(target), i);
    }
    assert_contains(fault_of(0, VGPU_RESET_TIMEOUT), "injected");
}

static void precompiling_runs_nothing_and_does_not_wait(void **state)
{
    struct object target = create(4096), other = create(4096), running = create_batch(1, LOOPS),
                  broken = create(BATCH_BYTES);
    submit(running, other, 0);
    assert_int_equal(submit_as(VGPU_IOCTL_PRECOMPILE, create_batch(2, ENDS), target, EXEC_OBJECT_WRITE, 0),
                     0);
    *(uint32_t *)broken.memory = 0xffffffff;
    assert_int_equal(submit_as(VGPU_IOCTL_PRECOMPILE, broken, target, 0, 0), -ENOEXEC);
    assert_contains(last_error(), "0xffffffff");
    assert_int_not_equal(busy(running), 0);
    assert_int_equal(wait_and_read(target), 0);
}

static void a_fault_names_the_kernel(void **state)
{
    struct object object = create(BATCH_BYTES), target = create(4096);
    struct batch batch = batch_begin(gen_find("skl"), object.memory);
    batch_set_state(&batch, GEN_PIPELINE_MEDIA, (struct gen_vfe_state){0}, (struct gen_descriptor){0});
    EMIT(&batch, media_object, .x = 3, .y = 4);
    EMIT(&batch, batch_end, 0);
    static const char *const names[] = {NULL, "first", "second"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (names[i])
            assert_call(VGPU_IOCTL_NAME,
                        (&(struct vgpu_name){object.handle, .offset = BATCH_CODE, .kernel = names[i]}));
        submit(object, target, 0);
        wait_and_read(target);
        assert_contains(fault_of(0, VGPU_RESET_KERNEL),
                        names[i] ? names[i] : "kernel at 0x209000, thread (3, 4)");
    }
}

/* Each step names some code, and the kernel, whose bytes are all 0, then has the name that is expected. */
static void another_drivers_kernel_is_known_by_its_code(void **state)
{
    static const uint8_t same[16], other[16] = {[9] = 1};
    static const uint32_t patched[] = {8};
    const uint64_t address = BATCH_ADDRESS + BATCH_CODE;
    const struct {
        const char *name, *expected;
        struct vgpu_code code;
    } steps[] = {
        {"other", "kernel at 0x", {other, 16}},
        {"elsewhere", "kernel at 0x", {same, 16, .address = address + 64}},
        {"gone", "kernel at 0x", {other, 16, .address = address}},
        {"one", "kernel one,", {same, 16}},
        {"two", "kernel one or two,", {same, 16}},
        {"one", "kernel one or two,", {same, 16}},
        {"relocated", "kernel relocated,", {other, 16, 1, patched, address}},
    };
    struct object object = create(BATCH_BYTES), target = create(4096);
    struct batch batch = batch_begin(gen_find("skl"), object.memory);
    batch_set_state(&batch, GEN_PIPELINE_MEDIA, (struct gen_vfe_state){0}, (struct gen_descriptor){0});
    EMIT(&batch, media_object, 0);
    EMIT(&batch, batch_end, 0);
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        assert_call(VGPU_IOCTL_NAME, (&(struct vgpu_name){.kernel = steps[i].name, .code = &steps[i].code}));
        submit(object, target, 0);
        wait_and_read(target);
        assert_contains(fault_of(0, VGPU_RESET_KERNEL), steps[i].expected);
    }
}

static void a_sync_object_follows_its_submission(void **state)
{
    struct object batch = create_batch(1, LOOPS), target = create(4096);
    struct drm_syncobj_create sync = {0};
    assert_call(DRM_IOCTL_SYNCOBJ_CREATE, &sync);
    struct drm_syncobj_wait wait = {(uintptr_t)&sync.handle, .count_handles = 1};
    struct drm_i915_gem_exec_fence fence = {sync.handle, I915_EXEC_FENCE_WAIT};
    struct drm_i915_gem_exec_object2 list[] = {{target.handle, .offset = TARGET_ADDRESS, .flags = PINNED},
                                               {batch.handle, .offset = BATCH_ADDRESS, .flags = PINNED}};
    struct drm_i915_gem_execbuffer2 exec = {(uintptr_t)list, 2, .num_cliprects = 1,
                                            .cliprects_ptr = (uintptr_t)&fence,
                                            .flags = I915_EXEC_FENCE_ARRAY};
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_WAIT, &wait), -EINVAL);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec), -EINVAL);
    fence.flags = I915_EXEC_FENCE_SIGNAL;
    assert_call(DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec);
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_WAIT, &wait), -ETIME);
    end_loop(batch);
    wait.timeout_nsec = INT64_MAX;
    assert_call(DRM_IOCTL_SYNCOBJ_WAIT, &wait);
    assert_int_equal(*(uint32_t *)target.memory, 1);

    assert_call(DRM_IOCTL_SYNCOBJ_RESET, (&(struct drm_syncobj_array){wait.handles, 1}));
    wait = (struct drm_syncobj_wait){wait.handles, 1, 1, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT};
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_WAIT, &wait), -ETIME);
    assert_call(DRM_IOCTL_SYNCOBJ_SIGNAL, (&(struct drm_syncobj_array){wait.handles, 1}));
    assert_call(DRM_IOCTL_SYNCOBJ_WAIT, &wait);
    assert_call(DRM_IOCTL_SYNCOBJ_DESTROY, &(struct drm_syncobj_destroy){sync.handle});
}

static void user_memory_is_used_in_place_while_it_is_mapped(void **state)
{
    struct object user = {.memory =
                              mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    struct drm_i915_gem_userptr wrap = {(uintptr_t)user.memory + 64, 4096};
    assert_int_equal(call(DRM_IOCTL_I915_GEM_USERPTR, &wrap), -EINVAL);
    wrap = (struct drm_i915_gem_userptr){(uintptr_t)user.memory, 8192};
    assert_call(DRM_IOCTL_I915_GEM_USERPTR, &wrap);
    user.handle = wrap.handle;
    struct object batch = create_batch(9, ENDS);
    submit(batch, user, 0);
    assert_int_equal(wait_and_read(user), 9);
    assert_int_equal(call(DRM_IOCTL_PRIME_HANDLE_TO_FD, &(struct drm_prime_handle){user.handle}), -EINVAL);

    munmap(user.memory, 8192);
    assert_int_equal(submit_as(DRM_IOCTL_I915_GEM_EXECBUFFER2, batch, user, 0, 0), -EFAULT);
    wrap.flags = I915_USERPTR_PROBE;
    assert_int_equal(call(DRM_IOCTL_I915_GEM_USERPTR, &wrap), -EFAULT);
}

/* The default timeout is ten minutes, so these would not return if the work were waited for. */
static void closing_drops_the_work_of_that_context_or_file_only(void **state)
{
    struct error error;
    struct vgpu_file *first = file, *second = cmrt_vgpu_ops.reopen(file, &error);
    struct object target = create(4096);
    uint32_t context = create_context(I915_CONTEXT_PARAM_PERSISTENCE);
    submit(create_batch(1, LOOPS), target, context);
    assert_call(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, &(struct drm_i915_gem_context_destroy){context});
    assert_int_equal(wait_and_read(target), 0);

    file = second;
    assert_call(VGPU_IOCTL_SETUP, &(struct vgpu_setup){"interp"});
    for (int i = 0; i < 3; i++)
        submit(create_batch(2, LOOPS), create(4096), 0);
    file = first;
    submit(create_batch(3, ENDS), target, 0);
    cmrt_vgpu_ops.close(second);
    assert_int_equal(wait_and_read(target), 3);
}

static void a_child_is_refused_and_leaves_the_parents_work_alone(void **state)
{
    struct object target = create(4096), batch = create_batch(1, LOOPS);
    int status;
    submit(batch, target, 0);
    if (!fork()) {
        bool refused = call(DRM_IOCTL_I915_GEM_WAIT,
                            &(struct drm_i915_gem_wait){target.handle, .timeout_ns = -1}) == -ENODEV &&
                       strstr(last_error(), "fork");
        cmrt_vgpu_ops.close(file);
        _exit(!refused);
    }
    wait(&status);
    assert_int_equal(status, 0);
    end_loop(batch);
    assert_int_equal(wait_and_read(target), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(work_runs_behind_the_caller_and_in_order),
        FILE_TEST(what_i915_refuses_is_refused),
        FILE_TEST(relocations_follow_an_object_that_must_move),
        FILE_TEST(an_unlisted_or_undeclared_write_is_a_fault),
        FILE_TEST(a_hang_bans_only_a_context_that_is_not_recoverable),
        FILE_TEST(errors_and_resets_can_be_injected),
        FILE_TEST(precompiling_runs_nothing_and_does_not_wait),
        FILE_TEST(a_fault_names_the_kernel),
        FILE_TEST(another_drivers_kernel_is_known_by_its_code),
        FILE_TEST(a_sync_object_follows_its_submission),
        FILE_TEST(user_memory_is_used_in_place_while_it_is_mapped),
        FILE_TEST(closing_drops_the_work_of_that_context_or_file_only),
        FILE_TEST(a_child_is_refused_and_leaves_the_parents_work_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
