/* The checker on binaries, which have no probes, and on whole tasks. planted.c has kernels built from source.
 */
#include "runner.h"
#include "support/device_name.h"
#include "support/shell.h"
#include "support/test.h"
#include "util/macros.h"

#include <cm_rt.h>
#include <stdio.h>
#include <unistd.h>

enum { ITEMS = 256, GROUP = 64, WAIT_MS = 60000 };

#define OK(call)                             \
    do {                                     \
        if ((call) != CM_SUCCESS)            \
            fail_msg("%s", cm_last_error()); \
    } while (0)

struct finding {
    const char *kernel;
    const char *thread, *cause; /* NULL for a correct kernel */
    const char *rival;
};

// clang-format off
static const struct finding findings[] = {
    {"read_past_the_end", "work item (255, 0, 0)", "out-of-bounds read at offset 1024 of argument in, which has 1024"},
    {"write_past_the_end", "work item (128, 0, 0)", "out-of-bounds write at offset 1024 of argument out"},
    {"vector_past_the_end", "work item (253, 0, 0)", "out-of-bounds read at offset 1024 of argument in"},
    {"byte_past_the_end", "work item (255, 0, 0)", "out-of-bounds write at offset 1027 of argument out"},
    {"atomic_past_the_end", "work item (200, 0, 0)", "out-of-bounds atomic operation at offset 1024 of argument out"},
    {"block_write_past_the_end", "thread 3 of group (3, 0, 0)", "out-of-bounds write at offset 1024 of argument out"},
    {"block_read_past_the_end", "thread 3 of group (3, 0, 0)", "out-of-bounds read at offset 1024 of argument in"},
    {"block_read_that_ends_outside", "work item (252, 0, 0)", "out-of-bounds read at offset 1024 of argument in: its value"},
    {"local_write_past_the_end", "work item (63, 0, 0)", "out-of-bounds write at offset 256 of local memory, which has 256"},
    {"local_never_written", "work item (63, 0, 0)", "nothing has written offset 256 of local memory"},
    {"local_written_by_an_earlier_group", "work item (64, 0, 0)", "nothing has written offset 252 of local memory"},
    {"counter_never_cleared", "work item (0, 0, 0)", "atomic operation at offset 0 of local memory, which nothing"},
    {"no_barrier_before_a_read", "work item (16, 0, 0)", "this read at offset 32 of local memory", "write by work item ("},
    {"no_barrier_before_a_write", "work item (16, 0, 0)", "this write at offset 64 of local memory", "read by work item ("},
    {"barrier_of_some_threads", "thread 0 of group (0, 0, 0)", "other threads of its group ended without reaching"},
    {"barrier_of_some_lanes", "work item (3, 0, 0)", "0xfff7 do, and 0x8 do not"},
    {"groups_write_one_place", "work item (64, 0, 0)", "this write at offset 0 of argument out", "write by work item ("},
    {"sum_without_atomics", "work item (16, 0, 0)", "this read at offset 0 of argument out", "write by work item (0, 0, 0)"},
    {"neighbours_add_to_one_cell", "work item (1, 0, 0)", "this write at offset 0 of argument out", "write by work item (0, 0, 0)"},
    {"neighbours_write_one_cell", "work item (1, 0, 0)", "this write at offset 0 of argument out", "write by work item (0, 0, 0)"},
    {"divide_by_zero", "work item (0, 0, 0)", "integer division by zero"},
    {"filter_in_place", "work item (16, 0, 0)", "this write at offset 64 of argument out", "read by work item ("},
    {"barrier_does_not_span_groups", "work item (128, 0, 0)", "this read at offset 0 of argument in", "write by work item ("},
    {"plain_read_of_a_counter", "work item (16, 0, 0)", "this atomic operation at offset 0 of argument out", "read by work item ("},
    {"reduction"},
    {"float_sum_by_swaps"},
    {"exchange_within_sub_group"},
    {"all_raise_one_flag"},
    {"the_last_group_collects"},
    {"private_array"},
};
// clang-format on

/* Broadwell's kernels reach buffers by address, the others by binding. */
static struct platform {
    const char *name;
    cm_device *device;
    cm_queue *queue;
    cm_program *program;
} platforms[] = {{"virtual:bdw"}, {"virtual:skl"}, {"virtual:tgl"}};

static cm_program *build_without_probes(const struct platform *p, struct cm_program_params params)
{
    cm_device *plain;
    cm_program *built, *program;
    struct cm_program_info info = {.struct_size = sizeof info};
    OK(cm_device_create(cm_device_params(.name = device_name(p->name)), &plain));
    OK(cm_program_create(plain, &params, &built));
    OK(cm_program_get_info(built, &info));
    OK(cm_program_create(p->device, cm_program_params(.data = info.binary, .size = info.binary_size),
                         &program));
    cm_device_destroy(&plain);
    return program;
}

static int open_platforms(void **state)
{
    for (struct platform *p = platforms; p < platforms + ARRAY_SIZE(platforms); p++) {
        OK(cm_device_create(cm_device_params(.name = device_name(p->name), .check = true), &p->device));
        OK(cm_queue_create(p->device, &p->queue));
        p->program = build_without_probes(p, *cm_program_params(.path = SOURCE_DIR "/checker.cl"));
    }
    return 0;
}

static int close_platforms(void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(platforms); i++)
        cm_device_destroy(&platforms[i].device);
    return 0;
}

static void put_buffer(const struct platform *p, cm_kernel *kernel, const int32_t *values, size_t size)
{
    cm_surface *buffer;
    OK(cm_buffer_create(p->device, size, &buffer));
    OK(cm_surface_write(buffer, values, size, NULL));
    OK(cm_kernel_put_surface(kernel, buffer));
}

/* Returns the task's error, or NULL. */
static const char *launch(const struct platform *p, cm_kernel *kernel, const struct cm_space_params *space)
{
    cm_event *event;
    OK(cm_queue_launch(p->queue, kernel, space, &event));
    return cm_event_wait(event, WAIT_MS) == CM_SUCCESS ? NULL : cm_last_error();
}

static const char *run_opencl(const struct platform *p, const char *name)
{
    int32_t counting[ITEMS], zeros[ITEMS] = {0};
    for (int i = 0; i < ITEMS; i++)
        counting[i] = i;
    cm_kernel *kernel;
    OK(cm_kernel_create(p->program, name, &kernel));
    put_buffer(p, kernel, counting, sizeof(counting));
    put_buffer(p, kernel, zeros, sizeof(zeros));
    return launch(p, kernel, cm_space_params(.groups = {ITEMS / GROUP}, .group_size = {GROUP}));
}

static void gives_the_finding(void **state)
{
    const struct finding *finding = *state;
    for (const struct platform *p = platforms; p < platforms + ARRAY_SIZE(platforms); p++) {
        const char *report = run_opencl(p, finding->kernel);
        if (!report != !finding->cause)
            fail_msg("on %s: %s", p->name, report ? report : "nothing was found");
        const char *parts[] = {finding->kernel, finding->thread, "instruction at 0x", finding->cause,
                               finding->rival};
        for (size_t i = 0; report && i < ARRAY_SIZE(parts) && parts[i]; i++)
            assert_contains(report, parts[i]);
    }
}

static const char *copy_bytes(const struct platform *p, size_t in_size, size_t out_size)
{
    const int32_t zeros[GROUP] = {0};
    cm_kernel *kernel;
    OK(cm_kernel_create(p->program, "copy_bytes", &kernel));
    put_buffer(p, kernel, zeros, in_size);
    put_buffer(p, kernel, zeros, out_size);
    const char *report = launch(p, kernel, cm_space_params(.groups = {1}, .group_size = {15}));
    return report ? report : "";
}

static void a_buffer_may_end_inside_a_dword(void **state)
{
    for (const struct platform *p = platforms; p < platforms + ARRAY_SIZE(platforms); p++) {
        assert_string_equal(copy_bytes(p, 15, 15), "");
        assert_contains(copy_bytes(p, 14, 15), "read at offset 14 of argument in, which has 14 bytes");
        assert_contains(copy_bytes(p, 15, 13), "write at offset 13 of argument out, which has 13 bytes");
    }
}

struct capture {
    FILE *log;
    int saved;
};

static struct capture capture_errors(void)
{
    struct capture capture = {tmpfile(), dup(STDERR_FILENO)};
    assert_true(capture.log && capture.saved >= 0 && dup2(fileno(capture.log), STDERR_FILENO) >= 0);
    return capture;
}

/* Returns what was written to standard error. */
static const char *end_capture(struct capture capture)
{
    static char text[4096];
    dup2(capture.saved, STDERR_FILENO);
    close(capture.saved);
    assert_int_equal(fseek(capture.log, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, capture.log)] = '\0';
    fclose(capture.log);
    return text;
}

static void a_cm_block_read_that_only_ends_outside_is_one_warning(void **state)
{
    const char *source = "#include <cm/cm.h>\n"
                         "_GENX_MAIN_ void tail(SurfaceIndex data)\n"
                         "{ vector<int, 8> v; read(data, 48, v); write(data, 0, v); }\n";
    const int32_t zeros[16] = {0};
    const struct platform *p = &platforms[1];
    cm_program *program;
    cm_kernel *kernel;
    shell_require_cm_compiler();
    OK(cm_program_create(p->device, cm_program_params(.source = source), &program));
    OK(cm_kernel_create(program, "tail", &kernel));
    put_buffer(p, kernel, zeros, sizeof zeros);
    struct capture capture = capture_errors();
    bool passed = true;
    for (int run = 0; run < 2; run++)
        passed &= !launch(p, kernel, cm_space_params(.width = 1, .height = 1));
    const char *log = end_capture(capture);
    assert_true(passed);
    assert_contains(log, "warning: kernel tail, thread (0, 0)");
    assert_contains(log, "offset 64 of argument data");
    assert_null(strstr(strstr(log, "warning") + 1, "warning"));
}

static cm_kernel *make_increment(const struct platform *p, cm_surface *from, cm_surface *to)
{
    cm_kernel *kernel;
    cm_space *space;
    OK(cm_kernel_create(p->program, "increment", &kernel));
    OK(cm_kernel_put_surface(kernel, from));
    OK(cm_kernel_put_surface(kernel, to));
    OK(cm_space_create(p->device, cm_space_params(.groups = {ITEMS / GROUP}, .group_size = {GROUP}), &space));
    OK(cm_kernel_set_space(kernel, space));
    return kernel;
}

/* Runs a task that takes a new buffer through a second to a third. The host writes the first so many ints. */
static const char *run_two_kernels(const struct platform *p, bool has_sync, size_t written)
{
    const int32_t zeros[ITEMS] = {0};
    cm_surface *buffers[3];
    cm_task *task;
    cm_event *event;
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
        OK(cm_buffer_create(p->device, sizeof zeros, &buffers[i]));
    OK(cm_surface_write(buffers[0], zeros, written * sizeof *zeros, NULL));
    OK(cm_task_create(p->device, &task));
    OK(cm_task_add_kernel(task, make_increment(p, buffers[0], buffers[1])));
    if (has_sync)
        OK(cm_task_add_sync(task));
    OK(cm_task_add_kernel(task, make_increment(p, buffers[1], buffers[2])));
    OK(cm_queue_enqueue(p->queue, task, NULL, &event));
    return cm_event_wait(event, WAIT_MS) == CM_SUCCESS ? "" : cm_last_error();
}

static void kernels_of_one_task_race_without_a_sync(void **state)
{
    for (const struct platform *p = platforms; p < platforms + ARRAY_SIZE(platforms); p++) {
        assert_contains(run_two_kernels(p, false, ITEMS), "no sync of the task orders this read at offset 0 "
                                                          "of argument in and the write by kernel increment");
        assert_string_equal(run_two_kernels(p, true, ITEMS), "");
    }
}

static void using_the_zeros_of_a_new_buffer_is_a_warning(void **state)
{
    struct capture capture = capture_errors();
    bool passed = !*run_two_kernels(&platforms[1], true, ITEMS);
    assert_string_equal(end_capture(capture), "");
    capture = capture_errors();
    passed &= !*run_two_kernels(&platforms[1], true, ITEMS - 1);
    const char *log = end_capture(capture);
    assert_true(passed);
    assert_contains(log, "warning: kernel increment, work item (255, 0, 0)");
    assert_contains(log, "nothing has written offset 1020 of argument in");
}

static void a_cm_binary_uses_a_register_that_nothing_wrote(void **state)
{
    const char *source =
        "#include <cm/cm.h>\n"
        "_GENX_MAIN_ void half_set(SurfaceIndex out)\n"
        "{ vector<int, 16> v; v.select<8, 1>(0) = get_thread_origin_x(); write(out, 0, v); }\n";
    const int32_t zeros[16] = {0};
    cm_kernel *kernel;
    shell_require_cm_compiler();
    OK(cm_kernel_create(build_without_probes(&platforms[1], *cm_program_params(.source = source)), "half_set",
                        &kernel));
    put_buffer(&platforms[1], kernel, zeros, sizeof zeros);
    const char *report = launch(&platforms[1], kernel, cm_space_params(.width = 1, .height = 1));
    assert_non_null(report);
    assert_contains(report, "an uninitialized value is written to memory: nothing has written register r");
}

/* Each thread of `chain` reads what the one at (dx, dy) from it stores. */
static const char *run_chain(const struct platform *p, enum cm_dependency dependency, int dx, int dy)
{
    enum { SIDE = 6, THREADS = SIDE * SIDE };
    int32_t values[THREADS] = {0}, links[THREADS][8];
    for (int i = 0; i < THREADS; i++) {
        unsigned x = i % SIDE + dx, y = i / SIDE + dy;
        for (int j = 0; j < 8; j++)
            links[i][j] = 4 * (x < SIDE && y < SIDE ? (int)(y * SIDE + x) : i);
    }
    cm_program *program;
    cm_kernel *kernel;
    OK(cm_program_create(p->device, cm_program_params(.path = TEST_KERNEL_DIR "/chain.isa"), &program));
    OK(cm_kernel_create(program, "chain", &kernel));
    put_buffer(p, kernel, values, sizeof(values));
    put_buffer(p, kernel, links[0], sizeof(links));
    const int32_t width_delay_place[] = {SIDE, 0, -1};
    for (size_t i = 0; i < ARRAY_SIZE(width_delay_place); i++)
        OK(cm_kernel_put_arg(kernel, sizeof(int32_t), &width_delay_place[i]));
    return launch(p, kernel, cm_space_params(.width = SIDE, .height = SIDE, .dependency = dependency));
}

static void dependencies_order_threads_also_through_others(void **state)
{
    for (const struct platform *p = platforms; p < platforms + ARRAY_SIZE(platforms); p++) {
        const char *report = run_chain(p, CM_DEPEND_WAVEFRONT, -3, -2);
        if (report || (report = run_chain(p, CM_DEPEND_WAVEFRONT26, 2, -2)))
            fail_msg("on %s: %s", p->name, report);
    }
}

/* The threads happen to run in an order that gives the right result. */
static void a_dependency_that_is_too_weak_is_a_race(void **state)
{
    for (const struct platform *p = platforms; p < platforms + ARRAY_SIZE(platforms); p++) {
        const char *report = run_chain(p, CM_DEPEND_HORIZONTAL, -1, -1);
        assert_non_null(report);
        assert_contains(report, "thread (1, 1), instruction at 0x");
        assert_contains(report, "this read at offset 0 of argument 0 ");
        assert_contains(report, "write by thread (0, 0)");
    }
}

static void check_recipes(struct runner *runner, const char *platform, const struct workload_recipe *recipes)
{
    for (; recipes->kernel; recipes++) {
        struct workload workload;
        struct error error;
        double device_ms;
        workload_make(recipes, 128, 64, &workload);
        if (!runner->load(runner, &workload, &error) || !runner->run(runner, &device_ms, &error))
            fail_msg("on %s: %s", platform, error.text);
        workload_release(&workload);
    }
}

static void the_filters_are_clean(void **state)
{
    for (const struct platform *p = platforms; p < platforms + ARRAY_SIZE(platforms); p++) {
        struct error error;
        struct runner *runner =
            runner_open_cmrt(*cm_device_params(.name = device_name(p->name), .check = true), &error);
        assert_non_null(runner);
        check_recipes(runner, p->name, filter_recipes);
        if (p == &platforms[1])
            check_recipes(runner, p->name, more_filter_recipes);
        runner->close(runner);
    }
}

int main(void)
{
    enum { OTHERS = 8 };
    struct CMUnitTest tests[OTHERS + ARRAY_SIZE(findings)] = {
        cmocka_unit_test(a_cm_block_read_that_only_ends_outside_is_one_warning),
        cmocka_unit_test(dependencies_order_threads_also_through_others),
        cmocka_unit_test(a_buffer_may_end_inside_a_dword),
        cmocka_unit_test(kernels_of_one_task_race_without_a_sync),
        cmocka_unit_test(using_the_zeros_of_a_new_buffer_is_a_warning),
        cmocka_unit_test(a_cm_binary_uses_a_register_that_nothing_wrote),
        cmocka_unit_test(the_filters_are_clean),
        cmocka_unit_test(a_dependency_that_is_too_weak_is_a_race),
    };
    for (size_t i = 0; i < ARRAY_SIZE(findings); i++)
        tests[OTHERS + i] =
            (struct CMUnitTest){findings[i].kernel, gives_the_finding, .initial_state = (void *)&findings[i]};
    return cmocka_run_group_tests(tests, open_platforms, close_platforms);
}
