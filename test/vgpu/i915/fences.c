/* Sync files, and the order of requests when one is blocked. The expected behaviour is that of
 * linux/sync_file.h and i915_drm.h. */
#include "support/node.h"
#include "vgpu/i915/client.h"

#include <linux/sync_file.h>
#include <poll.h>

enum { SEMAPHORE = TARGET_ADDRESS + 8, FOR_EVER = -1 };

static uint32_t create_context(void)
{
    struct drm_i915_gem_context_create new = {0};
    assert_call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &new);
    return new.ctx_id;
}

/* Waits in a second-level batch until the semaphore is `awaited`, and then stores `value` at `address`. */
static struct object create_waiting_batch(uint32_t awaited, uint64_t address, uint32_t value)
{
    struct object object = create(BATCH_BYTES);
    struct batch batch = batch_begin(gen_find("skl"), object.memory);
    EMIT(&batch, batch_start, .ppgtt = 1, .second_level = 1, .address = BATCH_ADDRESS + BATCH_SECOND_LEVEL);
    EMIT(&batch, store_data_imm, .address = address, .data = value);
    EMIT(&batch, batch_end, 0);
    batch.next = batch_dwords(&batch, BATCH_SECOND_LEVEL);
    EMIT(&batch, semaphore_wait, .polls = 1, .compare = GEN_COMPARE_EQUAL, .value = awaited,
         .address = SEMAPHORE);
    EMIT(&batch, batch_end, 0);
    return object;
}

static void set_semaphore(struct object target, uint32_t value)
{
    __atomic_store_n((uint32_t *)target.memory + 2, value, __ATOMIC_RELEASE);
}

struct submission {
    struct object batch, target;
    uint32_t context;
    uint64_t target_flags;
    const int *in_fence;
    struct drm_i915_gem_exec_fence sync;
};

/* Returns the out-fence, or a negative errno. */
static int submit_fenced(struct submission submission)
{
    struct drm_i915_gem_exec_object2 list[] = {
        {submission.target.handle, .offset = TARGET_ADDRESS, .flags = PINNED | submission.target_flags},
        {submission.batch.handle, .offset = BATCH_ADDRESS, .flags = PINNED}};
    struct drm_i915_gem_execbuffer2 exec = {
        (uintptr_t)list,
        2,
        .num_cliprects = submission.sync.handle != 0,
        .cliprects_ptr = (uintptr_t)&submission.sync,
        .flags = I915_EXEC_FENCE_ARRAY | I915_EXEC_FENCE_OUT | (submission.in_fence ? I915_EXEC_FENCE_IN : 0),
        .rsvd1 = submission.context,
        .rsvd2 = submission.in_fence ? (uint32_t)*submission.in_fence : 0};
    int result = call(DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, &exec);
    return result ? result : (int)(exec.rsvd2 >> 32);
}

#define SUBMIT(...) submit_fenced((struct submission){__VA_ARGS__})

static int poll_events(int fence, int timeout_ms)
{
    struct pollfd entry = {fence, POLLIN};
    assert_in_range(poll(&entry, 1, timeout_ms), 0, 1);
    return entry.revents;
}

static int status_of(int fence)
{
    struct sync_fence_info one = {0};
    struct sync_file_info info = {.num_fences = 1, .sync_fence_info = (uintptr_t)&one};
    assert_call(VGPU_IOCTL_SYNC_FILE, (&(struct vgpu_sync_file){fence, SYNC_IOC_FILE_INFO, &info}));
    assert_int_equal(one.status, info.status);
    assert_int_equal(one.timestamp_ns != 0, info.status != 0);
    return info.status;
}

static int await_and_close(int fence)
{
    assert_int_equal(poll_events(fence, FOR_EVER), POLLIN);
    int status = status_of(fence);
    close(fence);
    return status;
}

static void an_out_fence_becomes_readable_when_its_batch_ends(void **state)
{
    struct object target = create(4096), batch = create_waiting_batch(1, TARGET_ADDRESS, 7);
    unsigned descriptors = count_descriptors();
    int fence = SUBMIT(batch, target);
    assert_int_equal(poll_events(fence, 2), 0);
    assert_int_equal(status_of(fence), 0);
    set_semaphore(target, 1);
    assert_int_equal(poll_events(fence, FOR_EVER), POLLIN);
    assert_int_equal(__atomic_load_n((uint32_t *)target.memory, __ATOMIC_ACQUIRE), 7);
    assert_int_equal(await_and_close(fence), 1);
    assert_int_equal(count_descriptors(), descriptors);
}

static void a_semaphore_that_stays_closed_is_a_timeout(void **state)
{
    struct vgpu_last_fault fault = {0};
    assert_call(VGPU_IOCTL_SETUP, (&(struct vgpu_setup){"interp", .timeout_ms = 20}));
    assert_int_equal(await_and_close(SUBMIT(create_waiting_batch(1, TARGET_ADDRESS, 7), create(4096))), -EIO);
    assert_call(VGPU_IOCTL_LAST_FAULT, &fault);
    assert_int_equal(fault.kind, VGPU_RESET_TIMEOUT);
    assert_contains(fault.message.text, "the semaphore at 0x400008 is still 0x0");
}

static void a_merged_fence_waits_for_both(void **state)
{
    struct object first = create(4096), second = create(4096),
                  batch = create_waiting_batch(1, TARGET_ADDRESS, 7);
    int fence = SUBMIT(batch, first);
    struct sync_merge_data merge = {.fd2 = SUBMIT(batch, second, create_context())};
    assert_call(VGPU_IOCTL_SYNC_FILE, (&(struct vgpu_sync_file){fence, SYNC_IOC_MERGE, &merge}));
    set_semaphore(second, 1);
    assert_int_equal(await_and_close(merge.fd2), 1);
    assert_int_equal(status_of(merge.fence), 0);
    close(fence);
    set_semaphore(first, 1);
    wait_and_read(first);
    assert_int_equal(status_of(merge.fence), 1);
    close(merge.fence);
}

/* The fence comes from a second GPU, as it would from another process. */
static void an_in_fence_holds_its_batch_back(void **state)
{
    struct vgpu_file *own = file;
    open_file(NULL);
    struct vgpu_file *other = file;
    struct object gate = create(4096);
    int fence = SUBMIT(create_waiting_batch(1, TARGET_ADDRESS, 7), gate);

    file = own;
    struct object target = create(4096), batch = create_batch(5, ENDS);
    int done = SUBMIT(batch, target, .in_fence = &fence);
    assert_int_equal(poll_events(done, 2), 0);

    struct vgpu_last_fault fault = {create_context()};
    assert_call(VGPU_IOCTL_SETUP, (&(struct vgpu_setup){"interp", .timeout_ms = 10}));
    assert_int_equal(await_and_close(SUBMIT(batch, target, fault.context, .in_fence = &fence)), -EIO);
    assert_call(VGPU_IOCTL_LAST_FAULT, &fault);
    assert_contains(fault.message.text, "I915_EXEC_FENCE_IN was not signalled");
    assert_int_equal(*(uint32_t *)target.memory, 0);

    close(fence);
    set_semaphore(gate, 1);
    assert_int_equal(await_and_close(done), 1);
    assert_int_equal(*(uint32_t *)target.memory, 5);
    cmrt_vgpu_ops.close(other);
}

static void only_a_sync_file_is_an_in_fence(void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(SUBMIT(create_batch(1, ENDS), create(4096), .in_fence = &ends[0]), -EINVAL);
    assert_contains(last_error(), "is not a sync file");
    close(ends[0]);
    close(ends[1]);
}

/* Each waits for the one submitted after it. */
static void later_contexts_open_an_earlier_ones_semaphore(void **state)
{
    struct object target = create(4096);
    close(SUBMIT(create_waiting_batch(2, TARGET_ADDRESS, 7), target, create_context()));
    close(SUBMIT(create_waiting_batch(1, SEMAPHORE, 2), target, create_context()));
    close(SUBMIT(create_waiting_batch(0, SEMAPHORE, 1), target, create_context()));
    assert_int_equal(wait_and_read(target), 7);
}

static void only_fences_keep_a_request_behind_a_blocked_one(void **state)
{
    struct object gate = create(4096), batch = create_batch(5, ENDS), unrelated = create(4096);
    struct drm_syncobj_create sync = {0};
    assert_call(DRM_IOCTL_SYNCOBJ_CREATE, &sync);
    int blocked = SUBMIT(create_waiting_batch(1, TARGET_ADDRESS, 7), gate,
                         .sync = {sync.handle, I915_EXEC_FENCE_SIGNAL});
    const int held[] = {
        SUBMIT(batch, create(4096)),
        SUBMIT(batch, gate, create_context(), EXEC_OBJECT_WRITE),
        SUBMIT(batch, create(4096), create_context(), .in_fence = &blocked),
        SUBMIT(batch, create(4096), create_context(), .sync = {sync.handle, I915_EXEC_FENCE_WAIT}),
    };
    close(SUBMIT(batch, unrelated, create_context(), EXEC_OBJECT_WRITE));
    assert_int_equal(wait_and_read(unrelated), 5);
    assert_int_equal(
        await_and_close(SUBMIT(batch, gate, create_context(), EXEC_OBJECT_WRITE | EXEC_OBJECT_ASYNC)), 1);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_WAIT, &(struct drm_i915_gem_wait){gate.handle}), -ETIME);
    for (size_t i = 0; i < ARRAY_SIZE(held); i++)
        assert_int_equal(status_of(held[i]), 0);

    set_semaphore(gate, 1);
    for (size_t i = 0; i < ARRAY_SIZE(held); i++)
        assert_int_equal(await_and_close(held[i]), 1);
    assert_int_equal(wait_and_read(gate), 5);
    close(blocked);
}

static void closing_the_file_fails_a_blocked_batchs_fence(void **state)
{
    struct vgpu_file *kept = cmrt_vgpu_ops.reopen(file, &(struct error){0});
    int fence = SUBMIT(create_waiting_batch(1, TARGET_ADDRESS, 7), create(4096));
    assert_int_equal(poll_events(fence, 2), 0);
    cmrt_vgpu_ops.close(file);
    file = kept;
    assert_int_equal(await_and_close(fence), -EIO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(an_out_fence_becomes_readable_when_its_batch_ends),
        FILE_TEST(a_semaphore_that_stays_closed_is_a_timeout),
        FILE_TEST(a_merged_fence_waits_for_both),
        FILE_TEST(an_in_fence_holds_its_batch_back),
        FILE_TEST(only_a_sync_file_is_an_in_fence),
        FILE_TEST(later_contexts_open_an_earlier_ones_semaphore),
        FILE_TEST(only_fences_keep_a_request_behind_a_blocked_one),
        FILE_TEST(closing_the_file_fails_a_blocked_batchs_fence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
