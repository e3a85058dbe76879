/* A thread never waits for ever for work that its own mapping holds back. */
#include "support/rig.h"

#include <pthread.h>

static void map(cm_surface *surface, enum cm_access access)
{
    void *memory;
    assert_ok(cm_surface_map(surface, access, &memory));
}

#define assert_deadlock(call) assert_refused(call, CM_SURFACE_IN_USE, "unmap it first")

static void a_read_behind_a_writer_that_the_mapping_holds(void **state)
{
    uint32_t dword;
    cm_surface *buffer = rig_buffer(16);
    map(buffer, CM_ACCESS_READ);
    assert_int_equal(rig_dword(buffer, 0), 0);
    rig_enqueue(queue, rig_fill(buffer, 7), NULL);
    assert_deadlock(cm_surface_read(buffer, &dword, sizeof dword, NULL));
    assert_ok(cm_surface_unmap(buffer));
    assert_int_equal(rig_dword(buffer, 0), 7);
}

static void every_wait_along_every_kind_of_edge(void **state)
{
    cm_surface *mapped = rig_buffer(32), *by_hazard = rig_buffer(32), *by_queue = rig_buffer(16),
               *by_event = rig_buffer(16), *input = rig_buffer(32), *unrelated = rig_buffer(16);
    cm_queue *other = rig_queue();
    assert_ok(cm_device_enable_print(device, 0));
    map(mapped, CM_ACCESS_WRITE);
    cm_event *held = rig_enqueue(queue, rig_scale(mapped, by_hazard, 1, 5), NULL);
    assert_ok(cm_queue_fill(queue, by_queue, 6, NULL, NULL));
    rig_enqueue(queue, rig_scale(input, rig_buffer(32), 1, 0), NULL);
    rig_enqueue(other, rig_fill(by_event, 7), held);

    void *memory;
    uint32_t dword;
    assert_deadlock(cm_surface_read(by_hazard, &dword, sizeof dword, NULL));
    assert_deadlock(cm_surface_map(by_queue, CM_ACCESS_READ, &memory));
    assert_deadlock(cm_surface_write(by_event, &dword, sizeof dword, NULL));
    assert_deadlock(cm_surface_fill(input, 1, NULL));
    assert_deadlock(cm_surface_fill(unrelated, 1, cm_transfer_params(.wait_count = 1, .wait_list = &held)));
    assert_deadlock(cm_event_wait(held, CM_FOREVER));
    assert_deadlock(cm_queue_finish(other, CM_FOREVER));
    assert_deadlock(cm_device_flush_print(device, stdout));
    assert_int_equal(cm_event_wait(held, 1), CM_EXCEED_MAX_TIMEOUT);
    assert_true(rig_dword(input, 0) == 0 && rig_dword(unrelated, 0) == 0);

    assert_ok(cm_surface_unmap(mapped));
    assert_true(rig_dword(by_hazard, 0) == 5 && rig_dword(by_queue, 0) == 6 && rig_dword(by_event, 0) == 7);
}

static void *map_for_reading(void *surface)
{
    void *memory;
    return cm_surface_map(surface, CM_ACCESS_READ, &memory) ? surface : NULL;
}

/* Unmaps once the read has joined the mapping as a reader. */
static void *unmap_under_a_read(void *surface)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    while (!cm_surface_get_info(surface, &info) && info.readers < 2)
        sched_yield();
    return cm_surface_unmap(surface) ? surface : NULL;
}

static void another_threads_mapping_is_waited_for(void **state)
{
    pthread_t thread;
    void *failed = NULL;
    cm_surface *theirs = rig_buffer(16);
    map(rig_buffer(16), CM_ACCESS_WRITE);
    assert_int_equal(pthread_create(&thread, NULL, map_for_reading, theirs), 0);
    assert_true(!pthread_join(thread, &failed) && !failed);
    rig_enqueue(queue, rig_fill(theirs, 7), NULL);
    assert_int_equal(pthread_create(&thread, NULL, unmap_under_a_read, theirs), 0);
    assert_int_equal(rig_dword(theirs, 0), 7);
    assert_true(!pthread_join(thread, &failed) && !failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_read_behind_a_writer_that_the_mapping_holds),
        rig_test(every_wait_along_every_kind_of_edge),
        rig_test(another_threads_mapping_is_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
