/* What a surface gives after its writer has failed, and what ends that. */
#include "support/rig.h"

/* Enqueues a task that writes the surface and then hangs. */
static cm_event *enqueue_hang(cm_surface *surface)
{
    cm_event *event;
    assert_ok(cm_queue_enqueue(queue, rig_task(rig_fill(surface, 1), rig_endless(), NULL), NULL, &event));
    return event;
}

/* Enqueues a kernel that fails without running. */
static void enqueue_failing(cm_kernel *kernel)
{
    cm_event *blocker = rig_user_event();
    rig_enqueue(queue, kernel, blocker);
    assert_ok(cm_event_set_result(blocker, CM_FAILURE));
}

/* As a CM kernel is by default: it may write its input too. */
static cm_kernel *undeclared_scale(cm_surface *in, cm_surface *out)
{
    cm_kernel *kernel = rig_scale(in, out, 1, 5);
    assert_ok(cm_kernel_set_read_only(kernel, 0, false));
    return kernel;
}

static cm_status read_status(cm_surface *surface)
{
    uint32_t dword;
    return cm_surface_read(surface, &dword, sizeof dword, NULL);
}

#define assert_failed(surface)                                 \
    assert_refused(read_status(surface), CM_DEPENDENCY_FAILED, \
                   "last writer failed: an event in the wait list")

static void reads_maps_and_copies_return_the_failure(void **state)
{
    rig_open(cm_device_params(.timeout_ms = 50));
    cm_surface *out = rig_buffer(16), *copy = rig_buffer(16), *alias;
    assert_ok(cm_surface_create_alias(out, NULL, &alias));
    enqueue_hang(alias);
    void *memory;
    uint32_t dword = 9;
    cm_event *copied;
    assert_refused(cm_surface_read(out, &dword, sizeof dword, NULL), CM_TASK_MEDIA_RESET, "spin");
    assert_int_equal(dword, 9);
    assert_refused(cm_surface_map(alias, CM_ACCESS_READ, &memory), CM_TASK_MEDIA_RESET, "spin");
    assert_refused(cm_surface_map(out, CM_ACCESS_READ_WRITE, &memory), CM_TASK_MEDIA_RESET, "spin");
    assert_ok(cm_queue_copy(queue, copy, out, NULL, &copied));
    assert_refused(cm_event_wait(copied, CM_FOREVER), CM_TASK_MEDIA_RESET, "spin");
    assert_refused(read_status(copy), CM_TASK_MEDIA_RESET, "spin");
    assert_null(strstr(strstr(cm_last_error(), "last writer") + 1, "last writer"));
}

static void only_a_whole_write_by_the_host_ends_it(void **state)
{
    cm_surface *out = rig_buffer(16);
    void *memory;
    enqueue_failing(rig_fill(out, 1));
    assert_ok(cm_surface_fill(out, 2, cm_transfer_params(.width = 12)));
    assert_failed(out);
    assert_ok(cm_surface_clear_failure(out));
    assert_true(rig_dword(out, 0) == 2 && rig_dword(out, 3) == 0);

    enqueue_failing(rig_fill(out, 1));
    assert_ok(cm_surface_fill(out, 3, NULL));
    assert_int_equal(rig_dword(out, 0), 3);
    enqueue_failing(rig_fill(out, 1));
    assert_ok(cm_queue_copy(queue, out, rig_buffer(16), NULL, NULL));
    assert_int_equal(rig_dword(out, 0), 0);
    enqueue_failing(rig_fill(out, 1));
    assert_ok(cm_surface_map(out, CM_ACCESS_WRITE, &memory) || cm_surface_unmap(out));
    assert_ok(read_status(out));
}

static void it_follows_the_data_through_later_tasks(void **state)
{
    cm_surface *in = rig_buffer(32), *first = rig_buffer(32), *second = rig_buffer(32),
               *third = rig_buffer(32), *apart = rig_buffer(32);
    enqueue_failing(rig_scale(in, first, 1, 1));
    rig_enqueue(queue, undeclared_scale(first, second), NULL);
    rig_enqueue(queue, rig_scale(second, third, 1, 1), NULL);
    rig_enqueue(queue, rig_scale(in, apart, 1, 1), NULL);
    assert_ok(cm_surface_destroy(&second));
    assert_failed(third);
    assert_failed(first);
    assert_true(rig_dword(in, 0) == 0 && rig_dword(apart, 0) == 1);
    rig_enqueue(queue, rig_scale(third, apart, 1, 1), NULL);
    assert_failed(apart);
}

static void a_second_attempt_ends_it(void **state)
{
    cm_surface *in = rig_buffer(32), *out = rig_buffer(32);
    cm_kernel *kernel = undeclared_scale(in, out);
    enqueue_failing(kernel);
    assert_int_equal(cm_queue_finish(queue, CM_FOREVER), CM_DEPENDENCY_FAILED);
    rig_run(kernel, NULL);
    assert_true(rig_dword(in, 0) == 0 && rig_dword(out, 0) == 5);
}

static void a_tasks_sole_output_is_new_unless_it_is_a_part(void **state)
{
    cm_surface *out = rig_buffer(32), *half;
    enqueue_failing(rig_fill(out, 1));
    rig_enqueue(queue, rig_fill(out, 2), NULL);
    assert_int_equal(rig_dword(out, 0), 2);

    assert_ok(cm_surface_create_alias(out, cm_view_params(.offset = 16), &half));
    enqueue_failing(rig_fill(out, 1));
    rig_enqueue(queue, rig_fill(half, 2), NULL);
    assert_failed(out);
}

static void memory_that_others_write_returns_it_once(void **state)
{
    static _Alignas(4096) uint32_t own[4];
    cm_surface *out;
    assert_ok(cm_surface_create(
        device, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof own, .memory = own), &out));
    enqueue_failing(rig_fill(out, 1));
    assert_failed(out);
    own[0] = 4;
    assert_int_equal(rig_dword(out, 0), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(reads_maps_and_copies_return_the_failure),
        rig_test(only_a_whole_write_by_the_host_ends_it),
        rig_test(it_follows_the_data_through_later_tasks),
        rig_test(a_second_attempt_ends_it),
        rig_test(a_tasks_sole_output_is_new_unless_it_is_a_part),
        rig_test(memory_that_others_write_returns_it_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
