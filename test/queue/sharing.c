/* Order between our work and another driver's: by shared surfaces, and by sync files. A second device, or a
 * mapping of the dma-buf, plays the other driver. */
#include "support/node.h"
#include "support/rig.h"

#include <poll.h>
#include <sys/mman.h>

enum { BYTES = 4096, HANG_MS = 50 };

static const uint32_t *share(cm_surface *surface)
{
    struct cm_dmabuf dmabuf = {.struct_size = sizeof dmabuf};
    assert_ok(cm_surface_export_dmabuf(surface, &dmabuf));
    const uint32_t *dwords = mmap(NULL, BYTES, PROT_READ, MAP_SHARED, dmabuf.fd, 0);
    close(dmabuf.fd);
    return dwords;
}

/* Opens a device whose queue stays busy for a while. */
static void open_busy(void)
{
    rig_open(cm_device_params(.timeout_ms = HANG_MS));
    rig_enqueue(queue, rig_endless(), NULL);
}

static bool is_signalled(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, timeout_ms) == 1;
}

static int export(cm_event *event)
{
    int fd;
    assert_ok(cm_event_export_sync_file(event, &fd));
    return fd;
}

static void a_queued_copy_is_made_before_its_call_returns(void **state)
{
    open_busy();
    cm_surface *shared = rig_buffer(BYTES);
    const uint32_t *seen = share(shared);
    assert_ok(cm_queue_fill(queue, shared, 7, NULL, NULL));
    assert_int_equal(seen[0], 7);

    uint32_t dword = 0;
    rig_enqueue(queue, rig_endless(), NULL);
    assert_ok(cm_queue_read(queue, shared, &dword, sizeof dword, NULL, NULL));
    assert_int_equal(dword, 7);
}

static void a_task_behind_a_copy_is_submitted_before_its_call_returns(void **state)
{
    open_busy();
    cm_surface *shared = rig_buffer(BYTES);
    share(shared);
    assert_ok(cm_queue_fill(queue, rig_buffer(16), 1, NULL, NULL));
    assert_int_not_equal(rig_state(rig_enqueue(queue, rig_fill(shared, 7), NULL)), CM_EVENT_QUEUED);
}

static void an_export_waits_for_earlier_copies(void **state)
{
    open_busy();
    cm_surface *surface = rig_buffer(BYTES);
    assert_ok(cm_queue_fill(queue, surface, 7, NULL, NULL));
    assert_int_equal(share(surface)[0], 7);
}

static void held_work_is_handed_over_by_the_call_that_releases_it(void **state)
{
    rig_open(cm_device_params(.timeout_ms = HANG_MS));
    cm_surface *shared = rig_buffer(BYTES);
    const uint32_t *seen = share(shared);
    for (uint32_t way = 1; way <= 4; way++) {
        void *memory;
        cm_event *blocker = rig_user_event();
        cm_surface *mapped = rig_buffer(16);
        assert_ok(cm_surface_map(mapped, CM_ACCESS_READ, &memory));
        rig_enqueue(queue, rig_fill(way <= 2 ? rig_buffer(16) : mapped, 1), way <= 2 ? blocker : NULL);
        rig_enqueue(queue, rig_endless(), NULL);
        assert_ok(cm_queue_fill(queue, shared, way, NULL, NULL));
        assert_int_equal(seen[0], way - 1);
        assert_ok(way == 1   ? cm_event_set_result(blocker, CM_SUCCESS)
                  : way == 2 ? cm_event_destroy(&blocker)
                  : way == 3 ? cm_surface_unmap(mapped)
                             : cm_surface_destroy(&mapped));
        assert_int_equal(seen[0], way);
    }
}

static void a_sync_file_stands_for_work_in_any_state(void **state)
{
    cm_surface *out = rig_buffer(BYTES);
    const uint32_t *seen = share(out);
    unsigned descriptors = count_descriptors();
    cm_event *copy, *task = rig_enqueue(queue, rig_fill(out, 1), NULL);
    int submitted = export(task);
    assert_true(is_signalled(submitted, 60000) && seen[0] == 1);
    assert_ok(cm_event_wait(task, CM_FOREVER));
    int ended = export(task);
    assert_true(is_signalled(ended, 0));
    assert_ok(cm_queue_fill(queue, rig_buffer(1 << 20), 2, NULL, &copy));
    int behind_copy = export(rig_enqueue(queue, rig_fill(rig_buffer(16), 1), NULL)), copied = export(copy);
    assert_true(is_signalled(copied, 0) && is_signalled(behind_copy, 60000));

    int fd = -1;
    cm_event *blocker = rig_user_event(), *held = rig_enqueue(queue, rig_fill(out, 1), blocker);
    assert_refused(cm_event_export_sync_file(blocker, &fd), CM_INVALID_ARG_VALUE, "user event");
    assert_refused(cm_event_export_sync_file(held, &fd), CM_INVALID_ARG_VALUE, "user event");
    assert_ok(cm_event_set_result(blocker, CM_FAILURE));
    assert_refused(cm_event_export_sync_file(held, &fd), CM_DEPENDENCY_FAILED, "was set to -1");
    assert_int_equal(fd, -1);
    assert_int_equal(close(submitted) | close(ended) | close(behind_copy) | close(copied), 0);
    assert_int_equal(cm_queue_finish(queue, CM_FOREVER), CM_DEPENDENCY_FAILED);
    assert_int_equal(count_descriptors(), descriptors);
}

/* Gives the sync file of a task on another device that will hang, and opens a new device in its place. */
static int hang_elsewhere(cm_device **other)
{
    rig_open(cm_device_params(.timeout_ms = 300));
    int fd = export(rig_enqueue(queue, rig_endless(), NULL));
    *other = device;
    device = NULL;
    rig_open(cm_device_params());
    return fd;
}

static void later_work_waits_for_a_sync_file_and_learns_of_its_error(void **state)
{
    cm_device *other;
    int fd = hang_elsewhere(&other);
    cm_surface *out = rig_buffer(16);
    cm_event *wait;
    assert_ok(cm_queue_wait_sync_file(queue, fd, &wait));
    cm_event *next = rig_enqueue(queue, rig_fill(out, 7), NULL);
    cm_event *dependant = rig_enqueue(rig_queue(), rig_fill(rig_buffer(16), 1), wait);
    int next_fd = export(next);
    assert_true(is_signalled(next_fd, 60000) && is_signalled(fd, 0));
    assert_int_equal(rig_dword(out, 0), 7);
    assert_refused(cm_event_wait(wait, 0), CM_DEPENDENCY_FAILED, "behind the sync file failed");
    assert_refused(cm_event_wait(dependant, CM_FOREVER), CM_DEPENDENCY_FAILED, "sync file");
    assert_int_equal(rig_stats().tasks_submitted, 1);
    assert_ok(close(fd) || close(next_fd) || cm_device_destroy(&other));
}

static void a_sync_file_that_takes_too_long_fails_its_wait(void **state)
{
    cm_device *other;
    cm_event *wait;
    int fd = hang_elsewhere(&other);
    rig_open(cm_device_params(.timeout_ms = HANG_MS));
    cm_surface *out = rig_buffer(16);
    assert_ok(cm_queue_wait_sync_file(queue, fd, &wait));
    rig_enqueue(queue, rig_fill(out, 7), NULL);
    assert_refused(cm_event_wait(wait, CM_FOREVER), CM_DEPENDENCY_FAILED, "sync file");
    assert_int_equal(rig_dword(out, 0), 7);
    assert_ok(close(fd) || cm_device_destroy(&other));
}

static void a_good_sync_file_passes_and_anything_else_is_refused(void **state)
{
    cm_event *wait;
    int ends[2], fd = export(rig_enqueue(queue, rig_fill(rig_buffer(16), 1), NULL));
    assert_ok(cm_queue_wait_sync_file(rig_queue(), fd, &wait) || close(fd));
    assert_ok(cm_event_wait(wait, CM_FOREVER) || pipe(ends));
    assert_refused(cm_queue_wait_sync_file(queue, ends[0], NULL), CM_INVALID_ARG_VALUE, "not a sync file");
    assert_refused(cm_queue_wait_sync_file(queue, -1, NULL), CM_INVALID_ARG_VALUE, "not a sync file");
    assert_int_equal(close(ends[0]) | close(ends[1]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_queued_copy_is_made_before_its_call_returns),
        rig_test(a_task_behind_a_copy_is_submitted_before_its_call_returns),
        rig_test(an_export_waits_for_earlier_copies),
        rig_test(held_work_is_handed_over_by_the_call_that_releases_it),
        rig_test(a_sync_file_stands_for_work_in_any_state),
        rig_test(later_work_waits_for_a_sync_file_and_learns_of_its_error),
        rig_test(a_sync_file_that_takes_too_long_fails_its_wait),
        rig_test(a_good_sync_file_passes_and_anything_else_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
