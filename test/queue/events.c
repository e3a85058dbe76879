#include "support/rig.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

#define waiting_for(...)                                                                       \
    cm_transfer_params(.wait_count = sizeof((cm_event *[]){__VA_ARGS__}) / sizeof(cm_event *), \
                       .wait_list = (cm_event *[]){__VA_ARGS__})

static bool is_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, timeout_ms) == 1;
}

static void expect_users(cm_surface *surface, uint32_t readers, uint32_t writers)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    assert_ok(cm_surface_get_info(surface, &info));
    assert_int_equal(info.readers, readers);
    assert_int_equal(info.writers, writers);
}

static void enqueue_takes_a_snapshot_and_does_not_block(void **state)
{
    cm_surface *out = rig_buffer(16);
    cm_kernel *kernel = rig_fill(out, 1);
    cm_event *blocker = rig_user_event(), *task = rig_enqueue(queue, kernel, blocker);
    assert_ok(cm_kernel_set_arg(kernel, 1, 4, &(uint32_t){2}));
    assert_ok(cm_kernel_destroy(&kernel));
    assert_ok(cm_queue_destroy(&queue));
    assert_refused(cm_event_wait(task, 0), CM_EXCEED_MAX_TIMEOUT, "fill");
    assert_int_equal(rig_state(task), CM_EVENT_QUEUED);
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_int_equal(rig_dword(out, 0), 1);
    assert_int_equal(rig_state(task), CM_EVENT_FINISHED);
    assert_refused(cm_event_set_result(blocker, CM_SUCCESS), CM_INVALID_ARG_VALUE, "once");
    assert_refused(cm_event_set_result(task, CM_SUCCESS), CM_INVALID_ARG_VALUE, "user event");
}

static void readers_wait_for_writers_only(void **state)
{
    cm_surface *shared = rig_buffer(32), *first = rig_buffer(32), *second = rig_buffer(32);
    cm_event *blocker = rig_user_event();
    assert_ok(cm_surface_fill(shared, 3, NULL));
    rig_enqueue(queue, rig_scale(shared, first, 2, 0), blocker);
    expect_users(shared, 1, 0);
    assert_int_equal(rig_dword(shared, 0), 3);
    assert_ok(cm_event_wait(rig_enqueue(rig_queue(), rig_scale(shared, second, 5, 0), NULL), CM_FOREVER));
    expect_users(shared, 1, 0);

    cm_event *writer = rig_enqueue(rig_queue(), rig_fill(shared, 100), NULL);
    rig_enqueue(rig_queue(), rig_scale(shared, second, 1, 1), NULL);
    expect_users(shared, 2, 1);
    assert_int_equal(cm_event_wait(writer, 5), CM_EXCEED_MAX_TIMEOUT);
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_ok(cm_surface_fill(shared, 0, NULL));
    expect_users(shared, 0, 0);
    assert_true(rig_dword(first, 0) == 6 && rig_dword(second, 0) == 101);
}

/* No two of these steps commute. */
static void tasks_and_copies_of_many_queues_keep_their_order(void **state)
{
    cm_surface *value = rig_buffer(32), *copy = rig_buffer(32);
    cm_queue *queues[] = {queue, rig_queue(), rig_queue()};
    cm_kernel *step = rig_scale(copy, value, 3, 0);
    cm_event *blocker = rig_user_event();
    assert_ok(cm_queue_fill(queue, value, 1, waiting_for(blocker), NULL));
    uint32_t expected = 1;
    for (uint32_t i = 0; i < 300; i++) {
        assert_ok(cm_queue_copy(queues[i % 3], copy, value, NULL, NULL));
        assert_ok(cm_kernel_set_arg(step, 3, sizeof i, &i));
        assert_ok(cm_queue_launch(queues[i / 2 % 3], step, NULL, NULL));
        expected = 3 * expected + i;
    }
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_int_equal(rig_dword(value, 0), expected);
}

static void wait_lists_cross_queues(void **state)
{
    cm_event *blocker = rig_user_event(), *done;
    cm_event *parent = rig_enqueue(queue, rig_fill(rig_buffer(16), 1), blocker), *stale = parent;
    cm_surface *out = rig_buffer(16);
    assert_ok(cm_queue_fill(rig_queue(), out, 8, waiting_for(parent, blocker, parent, parent), &done));
    assert_ok(cm_event_destroy(&parent));
    assert_refused(cm_queue_fill(queue, out, 9, waiting_for(blocker, stale), &done), CM_INVALID_HANDLE,
                   "entry 1");
    expect_users(out, 0, 1);
    assert_int_equal(cm_event_wait(done, 5), CM_EXCEED_MAX_TIMEOUT);
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_ok(cm_event_wait(done, CM_FOREVER));
    assert_int_equal(rig_stats().tasks_submitted, 1);
    assert_int_equal(rig_dword(out, 0), 8);
}

static void failure_reaches_dependants_and_no_others(void **state)
{
    rig_open(cm_device_params(.timeout_ms = 50));
    cm_surface *skipped = rig_buffer(16), *next = rig_buffer(16);
    cm_event *hung = rig_enqueue(queue, rig_endless(), NULL), *grandchild;
    cm_event *bystander = rig_enqueue(queue, rig_fill(next, 2), NULL);
    cm_event *child = rig_enqueue(rig_queue(), rig_fill(skipped, 1), hung);
    assert_ok(cm_queue_fill(rig_queue(), skipped, 1, waiting_for(child), &grandchild));

    assert_refused(cm_event_wait(grandchild, CM_FOREVER), CM_DEPENDENCY_FAILED, "spin");
    assert_refused(cm_event_wait(hung, 0), CM_TASK_MEDIA_RESET, "timeout");
    assert_int_equal(rig_state(child), CM_EVENT_FAILED);
    assert_refused(cm_surface_fill(skipped, 1, waiting_for(hung)), CM_DEPENDENCY_FAILED, "spin");
    assert_ok(cm_event_wait(bystander, CM_FOREVER));
    assert_ok(cm_surface_clear_failure(skipped));
    assert_true(rig_dword(skipped, 0) == 0 && rig_dword(next, 0) == 2);
    assert_int_equal(rig_stats().tasks_failed, 2);
    assert_refused(cm_queue_finish(queue, 0), CM_TASK_MEDIA_RESET, "spin");
    assert_ok(cm_queue_finish(queue, 0));
}

/* Each third hang makes i915 ban the file, and the surfaces of every kind must follow to a new one. */
static void the_device_outlasts_any_number_of_hangs(void **state)
{
    static _Alignas(4096) uint32_t own[8];
    rig_open(cm_device_params(.timeout_ms = 50));
    cm_surface *in_own_memory, *buffer = rig_buffer(32);
    assert_ok(cm_surface_create(
        device, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof own, .memory = own),
        &in_own_memory));
    for (uint32_t hangs = 1; hangs <= 7; hangs++) {
        assert_refused(cm_event_wait(rig_enqueue(queue, rig_endless(), NULL), CM_FOREVER),
                       CM_TASK_MEDIA_RESET, "spin");
        rig_enqueue(queue, rig_scale(in_own_memory, buffer, 1, 1), NULL);
        rig_enqueue(queue, rig_scale(buffer, in_own_memory, 1, 1), NULL);
        assert_int_equal(rig_dword(in_own_memory, 0), 2 * hangs);
        assert_int_equal(rig_dword(buffer, 0), 2 * hangs - 1);
    }
}

static void user_events_can_fail(void **state)
{
    cm_kernel *kernel = rig_fill(rig_buffer(16), 1);
    cm_event *refused = rig_user_event(), *forgotten = rig_user_event();
    cm_event *first = rig_enqueue(queue, kernel, refused), *second = rig_enqueue(queue, kernel, forgotten);
    assert_refused(cm_queue_finish(queue, 1), CM_EXCEED_MAX_TIMEOUT, "busy");
    assert_refused(cm_event_set_result(refused, 1), CM_INVALID_ARG_VALUE, "neither");
    assert_ok(cm_event_set_result(refused, CM_FILE_ERROR));
    assert_int_equal(cm_event_wait(refused, 0), CM_FILE_ERROR);
    assert_int_equal(cm_event_wait(first, 0), CM_DEPENDENCY_FAILED);
    assert_ok(cm_event_destroy(&forgotten));
    assert_refused(cm_event_wait(second, 0), CM_DEPENDENCY_FAILED, "destroyed before it was set");
    assert_int_equal(rig_stats().tasks_submitted, 0);
}

static void a_long_chain_fails_without_recursion(void **state)
{
    cm_surface *out = rig_buffer(16);
    cm_event *blocker = rig_user_event(), *last = blocker;
    for (int i = 0; i < 50000; i++)
        assert_ok(
            cm_queue_fill(queue, out, 1, cm_transfer_params(.wait_count = 1, .wait_list = &last), &last));
    assert_ok(cm_event_set_result(blocker, CM_FAILURE));
    assert_refused(cm_event_wait(last, CM_FOREVER), CM_DEPENDENCY_FAILED,
                   "failed: the user event was set to -1");
}

static void a_held_back_queue_does_not_slow_another(void **state)
{
    enum { TASKS = 3000 };
    rig_open(cm_device_params(.timeout_ms = 1000));
    cm_surface *out = rig_buffer(32);
    cm_kernel *increment = rig_scale(out, out, 1, 1);
    cm_event *blocker = rig_user_event();
    rig_enqueue(queue, increment, blocker);
    for (int i = 1; i < TASKS; i++)
        assert_ok(cm_queue_launch(queue, increment, NULL, NULL));
    assert_int_not_equal(rig_state(rig_enqueue(rig_queue(), rig_endless(), NULL)), CM_EVENT_FAILED);
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_int_equal(rig_dword(out, 0), TASKS);
}

static void queues_advance_while_the_caller_polls_a_descriptor(void **state)
{
    rig_open(cm_device_params(.tasks_in_flight = 1));
    cm_surface *out = rig_buffer(32);
    cm_kernel *increment = rig_scale(out, out, 1, 1);
    cm_event *blocker = rig_user_event(), *last = NULL;
    for (int i = 0; i < 200; i++)
        last = rig_enqueue(queue, increment, blocker);
    int fd, closed_early, late;
    assert_ok(cm_event_create_fd(last, &fd));
    assert_ok(cm_event_create_fd(last, &closed_early));
    close(closed_early);
    assert_false(is_readable(fd, 0));
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_true(is_readable(fd, 60000));
    assert_ok(cm_event_create_fd(last, &late));
    assert_true(is_readable(late, 0));
    assert_int_equal(rig_dword(out, 0), 200);
    close(fd);
    close(late);
}

static void a_waiting_thread_sleeps(void **state)
{
    rig_open(cm_device_params(.timeout_ms = 1000));
    cm_event *hung = rig_enqueue(queue, rig_endless(), NULL);
    struct timespec before, after;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    assert_int_equal(cm_event_wait(hung, 10), CM_EXCEED_MAX_TIMEOUT);
    assert_true(rig_state(hung) == CM_EVENT_RUNNING || rig_state(hung) == CM_EVENT_SUBMITTED);
    assert_int_equal(cm_event_wait(hung, CM_FOREVER), CM_TASK_MEDIA_RESET);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
    assert_true((after.tv_sec - before.tv_sec) * 1000 + (after.tv_nsec - before.tv_nsec) / 1000000 < 50);
}

static void an_event_remembers_its_task(void **state)
{
    cm_surface *buffer = rig_buffer(4096), *frame = rig_image(100, 50, CM_FORMAT_NV12);
    cm_kernel *fill = rig_fill(buffer, 1), *scale = rig_scale(frame, NULL, 1, 1);
    assert_ok(cm_kernel_set_space(fill, rig_space(3, 2)));
    cm_task *task = rig_task(fill, scale, NULL);
    cm_event *blocker = rig_user_event(), *event;
    uint64_t before = cm_clock_ns();
    assert_ok(
        cm_queue_enqueue(queue, task, cm_enqueue_params(.wait_count = 1, .wait_list = &blocker), &event));
    assert_ok(cm_event_destroy(&blocker));
    assert_ok(cm_task_destroy(&task) || cm_kernel_destroy(&scale) || cm_surface_destroy(&frame));

    struct cm_event_kernel_info kernel = {.struct_size = sizeof kernel};
    assert_ok(cm_event_get_kernel_info(event, 0, &kernel));
    assert_memory_equal(kernel.global_size, ((uint32_t[]){3, 2, 1}), sizeof kernel.global_size);
    assert_ok(cm_event_get_kernel_info(event, 1, &kernel));
    assert_string_equal(kernel.name, "scale");
    assert_int_equal(cm_event_get_kernel_info(event, 2, &kernel), CM_INVALID_PARAM_SIZE);

    struct cm_binding_info chroma = {.struct_size = sizeof chroma};
    assert_ok(cm_event_get_binding_info(event, 1, 9, &chroma));
    assert_true(chroma.format == CM_FORMAT_NV12 && chroma.plane == 1 && chroma.width == 50 &&
                chroma.height == 25);
    assert_true(chroma.pitch == 128 && chroma.offset == 6400);
    assert_int_equal(cm_event_get_binding_info(event, 1, 10, &chroma), CM_INVALID_ARG_VALUE);

    struct cm_event_info info = {.struct_size = sizeof info};
    event = rig_enqueue(queue, rig_fill(buffer, 2), NULL);
    assert_ok(cm_event_wait(event, CM_FOREVER) || cm_event_get_info(event, &info));
    assert_true(before <= info.enqueued_ns && info.enqueued_ns <= info.started_ns &&
                info.started_ns < info.ended_ns && info.ended_ns <= info.completed_ns &&
                info.completed_ns <= cm_clock_ns() && info.gpu_ticks > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(enqueue_takes_a_snapshot_and_does_not_block),
        rig_test(readers_wait_for_writers_only),
        rig_test(tasks_and_copies_of_many_queues_keep_their_order),
        rig_test(wait_lists_cross_queues),
        rig_test(failure_reaches_dependants_and_no_others),
        rig_test(the_device_outlasts_any_number_of_hangs),
        rig_test(user_events_can_fail),
        rig_test(a_long_chain_fails_without_recursion),
        rig_test(a_held_back_queue_does_not_slow_another),
        rig_test(queues_advance_while_the_caller_polls_a_descriptor),
        rig_test(a_waiting_thread_sleeps),
        rig_test(an_event_remembers_its_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
