/* CI also runs this under ThreadSanitizer. */
#include "support/random.h"
#include "support/rig.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 8, ROUNDS = 300, QUEUES = 3, COUNTERS = 2 };

static cm_queue *queues[QUEUES];
static cm_surface *counters[COUNTERS];
static cm_kernel *increments[COUNTERS];
static atomic_uint enqueued[COUNTERS];

/* A counter's eight dwords rise together, so a read that overlaps a task shows. */
static bool is_whole(const uint32_t dwords[8], uint32_t at_least)
{
    return dwords[0] >= at_least && !memcmp(dwords, dwords + 1, 7 * sizeof *dwords);
}

static bool check_by_copy(cm_queue *through, cm_surface *counter, uint32_t at_least)
{
    uint32_t dwords[8];
    cm_surface *copy;
    cm_event *blocker, *done;
    return !cm_buffer_create(device, sizeof dwords, &copy) && !cm_event_create_user(device, &blocker) &&
           !cm_queue_copy(through, copy, counter, cm_transfer_params(.wait_count = 1, .wait_list = &blocker),
                          NULL) &&
           !cm_queue_read(queue, copy, dwords, sizeof dwords, NULL, &done) && !cm_surface_destroy(&copy) &&
           !cm_event_set_result(blocker, CM_SUCCESS) && !cm_event_wait(done, CM_FOREVER) &&
           !cm_event_destroy(&blocker) && !cm_event_destroy(&done) && is_whole(dwords, at_least);
}

static bool take_step(uint64_t *seed)
{
    uint32_t which = random_below(seed, COUNTERS), dwords[8];
    cm_queue *through = queues[random_below(seed, QUEUES)];
    cm_event *event;
    if (cm_queue_launch(through, increments[which], NULL, &event))
        return false;
    uint32_t at_least = ++enqueued[which];
    bool passed = true;
    switch (random_below(seed, 6)) {
    case 0: passed = !cm_event_wait(event, CM_FOREVER); break;
    case 1:
        passed = !cm_surface_read(counters[which], dwords, sizeof dwords, NULL) && is_whole(dwords, at_least);
        break;
    case 2: passed = check_by_copy(through, counters[which], at_least); break;
    case 3: passed = !cm_event_get_info(event, &(struct cm_event_info){sizeof(struct cm_event_info)}); break;
    default: passed = !cm_kernel_set_arg(increments[which], 3, sizeof(uint32_t), &(uint32_t){1});
    }
    return passed && !cm_event_destroy(&event);
}

/* These return NULL for success, since cmocka's checks work on one thread only. */
static void *take_steps(void *first_seed)
{
    uint64_t seed = (uintptr_t)first_seed;
    for (int i = 0; i < ROUNDS; i++)
        if (!take_step(&seed))
            return strdup(cm_last_error());
    return NULL;
}

static void *take_steps_until_refused(void *first_seed)
{
    uint64_t seed = (uintptr_t)first_seed;
    while (!cm_queue_launch(queues[random_below(&seed, QUEUES)], increments[0], NULL, NULL) &&
           !cm_surface_fill(counters[random_below(&seed, COUNTERS)], 0, NULL))
        enqueued[0]++;
    return strstr(cm_last_error(), "destroyed") ? NULL : strdup(cm_last_error());
}

static void *wait_for_ever(void *event)
{
    cm_status status = cm_event_wait(event, CM_FOREVER);
    return status == CM_CANCELLED || status == CM_INVALID_HANDLE ? NULL : strdup(cm_last_error());
}

static void start(pthread_t threads[THREADS], void *(*run)(void *))
{
    for (size_t i = 0; i < QUEUES; i++)
        queues[i] = rig_queue();
    for (size_t i = 0; i < COUNTERS; i++) {
        counters[i] = rig_buffer(32);
        increments[i] = rig_scale(counters[i], counters[i], 1, 1);
        enqueued[i] = 0;
    }
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run, (void *)i), 0);
}

static void join(const pthread_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *message;
        assert_int_equal(pthread_join(threads[i], &message), 0);
        if (message)
            fail_msg("thread %zu failed; its last error: %s", i, (char *)message);
    }
}

static void eight_threads_share_queues_kernels_and_surfaces(void **state)
{
    pthread_t threads[THREADS];
    start(threads, take_steps);
    join(threads, THREADS);
    assert_int_equal(enqueued[0] + enqueued[1], THREADS * ROUNDS);
    for (size_t i = 0; i < COUNTERS; i++)
        assert_int_equal(rig_dword(counters[i], 7), enqueued[i]);
    assert_int_equal(rig_stats().surfaces_live, COUNTERS);
}

static void the_device_is_destroyed_under_its_callers(void **state)
{
    pthread_t threads[THREADS + 1];
    assert_int_equal(pthread_create(&threads[THREADS], NULL, wait_for_ever, rig_user_event()), 0);
    start(threads, take_steps_until_refused);
    for (int i = 0; i < 100000 && enqueued[0] < 100; i++)
        assert_ok(cm_queue_finish(queues[0], CM_FOREVER) || sched_yield());
    assert_ok(cm_device_destroy(&device));
    join(threads, THREADS + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(eight_threads_share_queues_kernels_and_surfaces),
        rig_test(the_device_is_destroyed_under_its_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
