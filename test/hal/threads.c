/* Every way to launch threads starts each of them once, with its own arguments, on every platform. */
#include "hal/rig.h"

enum { GUARD = 600 };

/* Each test runs with the rig of each platform in turn. */
static struct rig rig;
static uint32_t generation;

static void assert_counted_once(cm_surface *out, size_t threads)
{
    uint32_t *counts = rig_take(out, threads + GUARD);
    for (size_t i = 0; i < threads + GUARD; i++)
        if (counts[i] != (i < threads))
            fail_msg("Gen%u: thread %zu of %zu ran %u times", generation, i, threads, counts[i]);
    free(counts);
}

static void assert_covers(cm_space *space, uint32_t width, uint32_t height, uint32_t colors)
{
    size_t threads = (size_t)width * height * colors;
    cm_surface *out = rig_buffer(&rig, NULL, threads + GUARD);
    assert_ok(cm_space_set_colors(space, colors));
    rig_run(&rig, RIG_TASK(&rig, rig_counter(&rig, out, width, height, 1)),
            cm_enqueue_params(.space = space));
    assert_counted_once(out, threads);
}

static void assert_walk_covers(enum cm_walk walk, uint32_t width, uint32_t height, uint32_t colors)
{
    cm_space *space = rig_space(&rig, width, height, 0);
    assert_ok(cm_space_set_walk(space, walk));
    assert_covers(space, width, height, colors);
}

static void every_walk_starts_each_thread_once(void **state)
{
    static const uint32_t sizes[][3] = {{1, 1, 1}, {1, 9, 1},   {9, 1, 1},   {2, 5, 2},
                                        {7, 6, 1}, {20, 15, 3}, {511, 2, 1}, {3, 511, 1}};
    for (enum cm_walk walk = CM_ORDER_DEFAULT; walk <= CM_ORDER_WAVEFRONT45XD_2; walk++)
        for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
            assert_walk_covers(walk, sizes[i][0], sizes[i][1], sizes[i][2]);
}

static void more_waves_than_a_walker_counts_are_split(void **state)
{
    assert_walk_covers(CM_ORDER_WAVEFRONT26, 9, generation == 8 ? 511 : 2047, 1);
}

static void any_loop_of_the_walker_may_form_the_groups(void **state)
{
    for (uint32_t loop = 1; loop <= 5; loop++) {
        cm_space *space = rig_space(&rig, 4, 3, 0);
        assert_ok(cm_space_set_group_loop(space, loop));
        assert_covers(space, 4, 3, 2);
    }
}

static void the_most_colours_all_run(void **state)
{
    assert_walk_covers(CM_ORDER_DEFAULT, 3, 2, generation >= 11 ? 256 : 16);
}

static void a_count_without_a_space_is_exact(void **state)
{
    static const uint32_t counts[] = {1, 510, 511, 512, 1022, 1500};
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
        cm_surface *out = rig_buffer(&rig, NULL, counts[i] + GUARD);
        cm_kernel *kernel = rig_counter(&rig, out, 511, 0, 1);
        assert_ok(cm_kernel_set_thread_count(kernel, counts[i]));
        rig_run(&rig, RIG_TASK(&rig, kernel), NULL);
        assert_counted_once(out, counts[i]);
    }
}

static void walking_parameters_are_taken_as_they_are(void **state)
{
    /* Blocks of 4x3 that tile 8x6, each walked by columns. */
    static const uint32_t tiles[16] = {0, 0, 0x10003, 0x30004, 0, 0, 1, 0x10000, 0x60008, 0, 4, 0x30000};
    cm_space *space = rig_space(&rig, 8, 6, 0);
    assert_ok(cm_space_set_walker(space, tiles));
    assert_covers(space, 8, 6, 1);

    /* Only the first two rows. */
    static const uint32_t top[16] = {0, 0, 1, 0x60008, 0, 0, 0x10000, 1, 0x60008, 0, 8, 0x60000};
    assert_ok(cm_space_set_walker(space, top));
    cm_surface *out = rig_buffer(&rig, NULL, 16 + GUARD);
    rig_run(&rig, RIG_TASK(&rig, rig_counter(&rig, out, 8, 6, 1)), cm_enqueue_params(.space = space));
    assert_counted_once(out, 16);
}

/* `own` has a bit for each of the arguments `amount` and `extra` that is set per thread. */
static cm_kernel *counter_with_own_args(cm_surface *out, uint32_t width, uint32_t threads, unsigned own)
{
    cm_kernel *kernel = rig_counter(&rig, out, width, 0, 0);
    assert_ok(cm_kernel_set_thread_count(kernel, threads));
    for (uint32_t arg = 0; arg < 2; arg++) {
        if (!(own >> arg & 1))
            assert_ok(cm_kernel_set_arg(kernel, 3 + arg, 4, &(uint32_t){7}));
        for (uint32_t thread = 0; own >> arg & 1 && thread < threads; thread++)
            assert_ok(cm_kernel_set_thread_arg(kernel, thread, 3 + arg, 4, &(uint32_t){thread << 16 * arg}));
    }
    return kernel;
}

static void per_thread_arguments_land_among_the_constant_ones(void **state)
{
    enum { THREADS = 600 };
    for (unsigned own = 1; own <= 3; own++) {
        cm_surface *out = rig_buffer(&rig, NULL, THREADS + 1);
        rig_run(&rig, RIG_TASK(&rig, counter_with_own_args(out, 511, THREADS, own)), NULL);
        uint32_t *sums = rig_take(out, THREADS + 1);
        for (uint32_t i = 0; i < THREADS; i++)
            assert_int_equal(sums[i], (own & 1 ? i : 7) + (own & 2 ? i << 16 : 7));
        assert_int_equal(sums[THREADS], 0);
        free(sums);
    }
}

static void two_kernels_divide_one_space(void **state)
{
    enum { WIDTH = 6, HEIGHT = 4, CELLS = WIDTH * HEIGHT };
    cm_surface *out = rig_buffer(&rig, NULL, CELLS);
    cm_kernel *kernels[] = {counter_with_own_args(out, WIDTH, CELLS / 2, 1),
                            counter_with_own_args(out, WIDTH, CELLS / 2, 2)};
    cm_space *space = rig_space(&rig, WIDTH, HEIGHT, 0);
    for (uint32_t i = 0; i < CELLS; i++)
        assert_ok(
            cm_space_place_thread(space, i % WIDTH, i / WIDTH, kernels[i % 2], (CELLS - 1 - i) / 2, 0xff));
    rig_run(&rig, RIG_TASK(&rig, kernels[0], kernels[1]), cm_enqueue_params(.space = space));
    uint32_t *sums = rig_take(out, CELLS);
    for (uint32_t i = 0; i < CELLS; i++)
        assert_int_equal(sums[i], ((CELLS - 1 - i) / 2 << 16 * (i % 2)) + 7);
    free(sums);
}

static void groups_have_local_ids_memory_and_barriers(void **state)
{
    static const uint32_t shapes[][6] = {
        {1, 1, 1, 1, 1, 1}, {3, 2, 2, 4, 3, 2}, {2, 1, 1, 56, 1, 1}, {1, 1, 3, 1, 7, 8}};
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
        const uint32_t *n = shapes[i];
        uint32_t size = n[3] * n[4] * n[5], threads = n[0] * n[1] * n[2] * size;
        cm_surface *out = rig_buffer(&rig, NULL, threads);
        cm_kernel *kernel = rig_kernel(&rig, "rotate");
        assert_ok(cm_kernel_put_surface(kernel, out));
        assert_ok(cm_queue_launch(
            rig.queue, kernel,
            cm_space_params(.groups = {n[0], n[1], n[2]}, .group_size = {n[3], n[4], n[5]}), NULL));
        assert_ok(cm_queue_finish(rig.queue, CM_FOREVER));
        uint32_t *got = rig_take(out, threads);
        for (uint32_t thread = 0; thread < threads; thread++)
            assert_int_equal(got[thread], thread / size * 1000 + (thread + 1) % size);
        free(got);
    }
}

/* Whether a second kernel runs after the first has added 5 to the dword. */
static bool goes_on(struct cm_condition_params condition)
{
    cm_surface *tested = rig_buffer(&rig, (uint32_t[]){0, 4}, 2), *out = rig_buffer(&rig, NULL, 1);
    cm_task *task = RIG_TASK(&rig, rig_counter(&rig, tested, 1, 1, 5));
    condition.struct_size = sizeof condition;
    condition.buffer = tested;
    assert_ok(cm_task_add_condition(task, &condition));
    assert_ok(cm_task_add_kernel(task, rig_counter(&rig, out, 1, 1, 1)));
    rig_run(&rig, task, cm_enqueue_params(.space = rig_space(&rig, 1, 1, 0)));
    uint32_t *count = rig_take(out, 1), ran = *count;
    free(count);
    return ran;
}

static void a_condition_sees_earlier_kernels_and_ends_the_task(void **state)
{
    assert_true(goes_on((struct cm_condition_params){.value = 4}));
    assert_false(goes_on((struct cm_condition_params){.value = 5}));
    if (generation >= 9) {
        assert_true(goes_on((struct cm_condition_params){.value = 3, .masked = true}));
        assert_false(goes_on((struct cm_condition_params){.value = 4, .masked = true}));
    }
    if (generation >= 12) {
        assert_true(goes_on((struct cm_condition_params){.value = 5, .compare = CM_COMPARE_EQUAL}));
        assert_false(goes_on((struct cm_condition_params){.value = 5, .compare = CM_COMPARE_LESS}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_walk_starts_each_thread_once),
        cmocka_unit_test(more_waves_than_a_walker_counts_are_split),
        cmocka_unit_test(any_loop_of_the_walker_may_form_the_groups),
        cmocka_unit_test(the_most_colours_all_run),
        cmocka_unit_test(a_count_without_a_space_is_exact),
        cmocka_unit_test(walking_parameters_are_taken_as_they_are),
        cmocka_unit_test(per_thread_arguments_land_among_the_constant_ones),
        cmocka_unit_test(two_kernels_divide_one_space),
        cmocka_unit_test(groups_have_local_ids_memory_and_barriers),
        cmocka_unit_test(a_condition_sees_earlier_kernels_and_ends_the_task),
    };
    int failures = 0;
    for (size_t i = 0; i < ARRAY_SIZE(rig_devices); i++) {
        struct cm_device_info info = {.struct_size = sizeof info};
        rig = rig_open(rig_devices[i], NULL, 0);
        cm_device_get_info(rig.device, &info);
        generation = info.generation;
        failures += cmocka_run_group_tests_name(rig_devices[i], tests, NULL, NULL);
        rig_close(&rig);
    }
    return failures;
}
