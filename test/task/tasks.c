/* CM kernels: arguments, spaces, and what lies between the kernels of a task. */
#include "support/rig.h"

#include <stdlib.h>

static cm_status enqueue(cm_task *task, const struct cm_enqueue_params *params)
{
    cm_status status = cm_queue_enqueue(queue, task, params, NULL);
    return status ? status : cm_queue_finish(queue, CM_FOREVER);
}

static cm_status set_thread_arg(cm_kernel *kernel, uint32_t thread, uint32_t index, uint32_t value)
{
    return cm_kernel_set_thread_arg(kernel, thread, index, sizeof value, &value);
}

/* All arguments are set but `amount`. */
static cm_kernel *counter(cm_surface *out, uint32_t width, uint32_t height)
{
    cm_kernel *kernel = rig_kernel("count");
    assert_ok(cm_kernel_put_surface(kernel, out));
    rig_put(kernel, width);
    rig_put(kernel, height);
    assert_ok(cm_kernel_set_arg(kernel, 4, 4, &(uint32_t){0}));
    return kernel;
}

static void the_cursor_advances_only_on_success(void **state)
{
    uint32_t position = 0;
    cm_kernel *kernel = rig_kernel("fill");
    assert_refused(cm_queue_launch(queue, kernel, cm_space_params(.width = 1, .height = 1), NULL),
                   CM_NOT_SET_KERNEL_ARGUMENT, "fill, argument 0");
    assert_refused(cm_kernel_put_arg(kernel, 4, &position), CM_INVALID_ARG_SIZE, "takes a surface");
    assert_ok(cm_kernel_put_surface(kernel, NULL));
    assert_refused(cm_kernel_put_arg(kernel, 2, &position), CM_INVALID_ARG_SIZE, "4 bytes, not 2");
    assert_refused(cm_kernel_put_arg(kernel, 4, NULL), CM_INVALID_ARG_VALUE, "NULL");
    assert_refused(cm_kernel_put_local(kernel, 4), CM_INVALID_ARG_VALUE, "a value, not local memory");
    assert_refused(cm_kernel_set_read_only(kernel, 1, true), CM_INVALID_ARG_VALUE, "not a surface");
    assert_ok(cm_kernel_get_position(kernel, &position));
    assert_int_equal(position, 1);
    rig_put(kernel, 1);
    assert_refused(cm_queue_launch(queue, kernel, cm_space_params(.width = 1, .height = 1), NULL),
                   CM_KERNEL_ARG_SETTING_FAILED, "argument 2");
    rig_put(kernel, 1);
    assert_refused(cm_kernel_put_arg(kernel, 4, &position), CM_INVALID_ARG_INDEX, "takes 3");

    cm_surface *out = rig_buffer(16);
    assert_ok(cm_kernel_rewind(kernel) || cm_kernel_put_surface(kernel, out));
    rig_run(kernel, cm_space_params(.width = 1, .height = 1));
    assert_int_equal(rig_dword(out, 0), 1);
}

static void an_index_names_its_own_surface(void **state)
{
    cm_surface *out = rig_buffer(16), *found;
    cm_kernel *kernel = rig_fill(NULL, 6);
    struct cm_index *own;
    assert_ok(cm_surface_get_index(out, &own));
    struct cm_index copy = *own, number = {.value = own->value};
    assert_ok(cm_device_find_surface(device, &number, &found));
    assert_ptr_equal(found, out);
    assert_ok(cm_kernel_set_arg(kernel, 0, sizeof number, &number));
    rig_run(kernel, NULL);
    assert_int_equal(rig_dword(out, 0), 6);

    assert_ok(cm_surface_destroy(&out));
    assert_refused(cm_kernel_set_arg(kernel, 0, sizeof number, &number), CM_INVALID_ARG_VALUE, "nothing has");
    while (cm_buffer_create(device, 16, &out) == CM_SUCCESS)
        continue;
    assert_refused(cm_kernel_set_arg(kernel, 0, sizeof copy, &copy), CM_INVALID_HANDLE, "destroyed");
    assert_refused(cm_queue_launch(queue, kernel, NULL, NULL), CM_INVALID_HANDLE,
                   "argument 0: the surface has been destroyed");
}

static void threads_get_their_own_values_and_surfaces(void **state)
{
    cm_surface *outs[] = {rig_buffer(24), rig_buffer(24)};
    cm_kernel *kernel = rig_kernel("count"), *clone;
    assert_refused(set_thread_arg(kernel, 0, 3, 1), CM_FAILURE, "thread count");
    assert_ok(cm_kernel_set_space(kernel, rig_space(3, 2)));
    for (uint32_t index = 1; index < 5; index += 1 + (index == 2))
        assert_ok(cm_kernel_set_arg(kernel, index, 4, &(uint32_t){3}));
    assert_refused(set_thread_arg(kernel, 6, 3, 1), CM_INVALID_THREAD_INDEX, "no thread 6");
    assert_refused(set_thread_arg(kernel, 0, 4, 1), CM_FAILURE, "set for the kernel");
    for (uint32_t thread = 0; thread < 6; thread++) {
        struct cm_index *index;
        assert_ok(cm_surface_get_index(outs[thread % 2], &index) ||
                  cm_kernel_set_thread_arg(kernel, thread, 0, sizeof *index, index));
        assert_int_equal(cm_queue_launch(queue, kernel, NULL, NULL), CM_KERNEL_ARG_SETTING_FAILED);
        assert_ok(set_thread_arg(kernel, thread, 3, 10 * thread));
    }
    assert_refused(cm_kernel_set_arg(kernel, 3, 4, &(uint32_t){0}), CM_FAILURE, "per thread");
    assert_refused(cm_queue_launch(queue, kernel, cm_space_params(.groups = {1}, .group_size = {6}), NULL),
                   CM_THREAD_ARG_NOT_ALLOWED, "group");

    assert_ok(cm_kernel_clone(kernel, &clone) || cm_kernel_set_thread_count(kernel, 7));
    struct cm_arg_info amount = {.struct_size = sizeof amount}, extra = amount;
    assert_ok(cm_kernel_get_arg_info(kernel, 3, &amount) || cm_kernel_get_arg_info(kernel, 4, &extra));
    assert_true(!amount.is_set && extra.is_set);
    rig_run(clone, NULL);
    for (uint32_t thread = 0; thread < 6; thread++)
        assert_true(rig_dword(outs[thread % 2], thread) == 10 * thread + 3 &&
                    !rig_dword(outs[!(thread % 2)], thread));
}

static void counts_must_match_spaces(void **state)
{
    cm_surface *out = rig_buffer(4096);
    cm_kernel *kernel = counter(out, 4, 2);
    cm_task *task = rig_task(kernel, NULL);
    cm_space *own = rig_space(2, 2), *groups;
    rig_put(kernel, 1);
    assert_refused(enqueue(rig_task(NULL), NULL), CM_FAILURE, "no kernel");
    assert_refused(enqueue(task, NULL), CM_KERNEL_THREADSPACE_NOT_SET, "neither");
    assert_ok(cm_kernel_set_space(kernel, own));
    assert_ok(enqueue(task, cm_enqueue_params(.space = rig_space(4, 2))));
    assert_int_equal(rig_dword(out, 7), 1);

    assert_ok(cm_kernel_set_thread_count(kernel, 12));
    assert_refused(enqueue(task, NULL), CM_INVALID_KERNEL_THREADSPACE, "12 threads");
    assert_refused(enqueue(task, cm_enqueue_params(.space = rig_space(4, 2))), CM_INVALID_THREAD_SPACE,
                   "4x2");
    assert_ok(cm_space_set_colors(own, 3) || enqueue(task, NULL));
    assert_int_equal(rig_dword(out, 21), 1);

    assert_ok(cm_space_create(device, cm_space_params(.groups = {2}, .group_size = {57}), &groups));
    assert_refused(cm_kernel_set_space(kernel, groups), CM_INVALID_KERNEL_THREADGROUPSPACE, "other kind");
    assert_refused(enqueue(task, cm_enqueue_params(.space = groups)), CM_INVALID_THREAD_GROUP_SPACE,
                   "56 threads");
    assert_refused(enqueue(task, cm_enqueue_params(.kind = CM_TASK_GROUP)), CM_INVALID_THREAD_GROUP_SPACE,
                   "no group space");
    assert_refused(enqueue(task, cm_enqueue_params(.kind = CM_TASK_GENERAL, .space = groups)),
                   CM_INVALID_THREAD_SPACE, "group");
    assert_refused(enqueue(task, cm_enqueue_params(.kind = CM_TASK_HINTS)), CM_FAILURE, "two kernels");
    assert_refused(
        enqueue(rig_task(kernel, rig_fill(out, 0), NULL), cm_enqueue_params(.kind = CM_TASK_HINTS)),
        CM_KERNEL_THREADSPACE_NOT_SET, "fill");
}

static void placed_threads_must_be_complete(void **state)
{
    cm_surface *out = rig_buffer(16);
    cm_kernel *ones = counter(out, 2, 2), *own = counter(out, 2, 2);
    cm_space *space = rig_space(2, 2);
    cm_task *task = rig_task(ones, own, NULL);
    const struct cm_enqueue_params *params = cm_enqueue_params(.space = space);
    rig_put(ones, 1);
    assert_ok(cm_kernel_set_thread_count(own, 2) || set_thread_arg(own, 0, 3, 10) ||
              set_thread_arg(own, 1, 3, 20));
    assert_refused(cm_space_place_thread(space, 2, 0, ones, 0, 0xFF), CM_INVALID_ARG_VALUE, "x is 2");
    assert_ok(cm_space_place_thread(space, 0, 0, own, 1, 0xFF) ||
              cm_space_place_thread(space, 1, 0, ones, 0, 0xFF) ||
              cm_space_place_thread(space, 0, 1, ones, 1, 0xFF));
    assert_refused(enqueue(task, params), CM_KERNEL_THREADSPACE_THREADS_NOT_ASSOCIATED,
                   "no thread at (1, 1)");
    assert_ok(cm_space_place_thread(space, 1, 1, own, 2, 0xFF));
    assert_refused(enqueue(task, params), CM_INVALID_THREAD_INDEX, "only 2");
    assert_ok(cm_space_place_thread(space, 1, 1, own, 1, 0xFF));
    assert_refused(enqueue(task, params), CM_KERNEL_THREADSPACE_THREADS_NOT_ASSOCIATED,
                   "thread 0 has no place");
    assert_ok(cm_space_place_thread(space, 1, 1, own, 0, 0xFF));
    assert_refused(enqueue(rig_task(ones, NULL), params), CM_KERNEL_THREADSPACE_THREADS_NOT_ASSOCIATED,
                   "not in the task");
    assert_ok(enqueue(task, params));
    assert_true(rig_dword(out, 0) == 20 && rig_dword(out, 1) == 1 && rig_dword(out, 2) == 1 &&
                rig_dword(out, 3) == 10);
}

static void spaces_check_their_settings(void **state)
{
    cm_space *space = rig_space(3, 1), *groups;
    struct cm_thread_position order[3] = {{2}, {0}, {3}};
    assert_refused(cm_space_create(device, cm_space_params(.width = 2048, .height = 1), &groups),
                   CM_INVALID_THREAD_SPACE, "2047");
    assert_refused(cm_space_create(device, cm_space_params(.groups = {1, 1}, .group_size = {1}), &groups),
                   CM_INVALID_THREAD_GROUP_SPACE, "along y");
    assert_refused(
        cm_space_create(device,
                        cm_space_params(.kind = CM_SPACE_THREAD_GROUPS, .groups = {1}, .group_size = {57}),
                        &groups),
        CM_INVALID_THREAD_GROUP_SPACE, "56");
    assert_refused(cm_space_create(device, cm_space_params(.width = 1, .groups = {1}), &groups),
                   CM_INVALID_ARG_VALUE, "not both");
    assert_refused(cm_space_set_dependency(space, CM_DEPEND_WAVEFRONT26Z), CM_INVALID_ARG_SIZE, "even");
    assert_refused(cm_space_set_walk(space, 9), CM_INVALID_MEDIA_WALKING_PATTERN, "9");
    assert_ok(cm_space_set_walk(space, CM_ORDER_VERTICAL));
    assert_int_equal(cm_space_set_dependency(space, CM_DEPEND_WAVEFRONT),
                     CM_INVALID_DEPENDENCY_WITH_WALKING_PATTERN);
    assert_refused(cm_space_set_colors(space, 17), CM_INVALID_ARG_VALUE, "16");
    assert_refused(cm_space_set_26zi_block(space, 0, 8), CM_INVALID_ARG_VALUE, "width");
    assert_refused(cm_space_set_26zi_order(space, 4), CM_INVALID_ARG_VALUE, "to 3");
    assert_refused(cm_space_set_group_loop(space, 6), CM_INVALID_ARG_VALUE, "to 5");
    assert_refused(cm_space_set_vectors(space, 1, &(struct cm_point){-9, 0}), CM_INVALID_ARG_VALUE, "-8");
    assert_refused(cm_space_set_order(space, 2, order), CM_INVALID_ARG_VALUE, "space of 3");
    assert_refused(cm_space_set_order(space, 3, order), CM_INVALID_ARG_VALUE, "thread 2");

    struct cm_space_params params = {.struct_size = sizeof params};
    assert_ok(cm_space_create(device, cm_space_params(.groups = {2, 3}, .group_size = {4, 5}), &groups) ||
              cm_space_get_params(groups, &params));
    assert_true(params.kind == CM_SPACE_GROUPS && params.dimensions == 2 && params.groups[2] == 1 &&
                params.group_size[1] == 5);
    assert_refused(cm_space_set_colors(groups, 1), CM_INVALID_THREAD_SPACE, "not a group space");
}

static void a_condition_ends_a_task(void **state)
{
    cm_surface *flag = rig_buffer(16), *out = rig_buffer(32);
    cm_kernel *set_flag = rig_fill(flag, 0);
    cm_task *task = rig_task(set_flag, NULL);
    assert_refused(cm_task_add_condition(task, cm_condition_params(.buffer = flag, .offset = 16)),
                   CM_INVALID_ARG_VALUE, "inside");
    assert_refused(
        cm_task_add_condition(task, cm_condition_params(.buffer = flag, .compare = CM_COMPARE_LESS)),
        CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "greater");
    assert_ok(cm_task_add_condition(task, cm_condition_params(.buffer = flag, .offset = 8, .value = 2)));
    assert_refused(cm_task_add_condition(task, cm_condition_params(.buffer = flag)), CM_FAILURE, "only one");
    assert_ok(cm_task_add_kernel(task, rig_scale(out, out, 1, 1)));
    for (uint32_t value = 1; value <= 4; value++) {
        assert_ok(cm_kernel_set_arg(set_flag, 1, sizeof value, &value) || enqueue(task, NULL));
        assert_int_equal(rig_dword(out, 0), value > 2 ? value - 2 : 0);
    }
}

static void wishes_that_would_be_lost_are_refused(void **state)
{
    cm_surface *out = rig_buffer(32);
    cm_space *space = rig_space(1, 1);
    cm_task *task = rig_task(rig_fill(out, 1), NULL);
    assert_refused(cm_task_set_flags(task, 4), CM_INVALID_ARG_VALUE, "no flags");
    assert_refused(
        cm_space_create(device, cm_space_params(.width = 1, .height = 1, .offset = {0, 1}), &space),
        CM_INVALID_ARG_VALUE, "not both");

    assert_ok(cm_task_add_condition(task, cm_condition_params(.buffer = out, .value = 1)) ||
              cm_task_add_kernel(task, rig_fill(out, 2)));
    assert_refused(enqueue(task, cm_enqueue_params(.hints = CM_HINT_MIX)), CM_INVALID_ARG_VALUE,
                   "CM_TASK_HINTS");
    assert_refused(
        enqueue(task, cm_enqueue_params(.space = space, .kind = CM_TASK_HINTS, .hints = CM_HINT_PARTS(8))),
        CM_INVALID_ARG_VALUE, "7 parts");
    assert_refused(
        enqueue(task, cm_enqueue_params(.space = space, .kind = CM_TASK_HINTS, .hints = CM_HINT_MIX)),
        CM_INVALID_ARG_VALUE, "no condition");

    assert_ok(cm_space_set_order(space, 1, &(struct cm_thread_position){.color = 15}) ||
              cm_space_set_colors(space, 2));
    assert_refused(enqueue(task, cm_enqueue_params(.space = space)), CM_INVALID_ARG_VALUE, "17 colours");
    assert_int_equal(rig_dword(out, 0), 0);
    assert_ok(cm_space_set_colors(space, 1) || enqueue(task, cm_enqueue_params(.space = space)));
    assert_int_equal(rig_dword(out, 0), 1);
}

static void sixteen_kernels_run_in_turn_on_part_of_the_gpu(void **state)
{
    cm_surface *out = rig_buffer(32);
    cm_kernel *twice = rig_scale(out, out, 2, 1);
    cm_task *task = rig_task(rig_endless(), NULL);
    assert_ok(cm_task_reset(task));
    for (int i = 0; i < 16; i++)
        assert_ok(cm_task_add_sync(task) || cm_task_add_kernel(task, twice));
    assert_refused(cm_task_add_kernel(task, twice), CM_EXCEED_MAX_KERNEL_PER_ENQUEUE, "16");
    assert_refused(cm_task_set_power(task, 2, 0, 0), CM_EXCEED_MAX_POWER_OPTION_FOR_PLATFORM, "1 of 3 of 8");
    assert_ok(cm_task_set_power(task, 1, 2, 4) || enqueue(task, NULL));
    assert_int_equal(rig_dword(out, 0), 0xFFFF);
}

static void groups_have_three_dimensions(void **state)
{
    cm_surface *out = rig_buffer(4 * 12 * 6);
    cm_kernel *kernel = rig_kernel("rotate");
    cm_task *task = rig_task(kernel, NULL);
    cm_space *space;
    assert_ok(
        cm_space_create(device, cm_space_params(.groups = {1, 2, 3}, .group_size = {3, 2, 2}), &space) ||
        cm_kernel_put_surface(kernel, out) || cm_kernel_set_space(kernel, space) || cm_space_destroy(&space));
    assert_int_equal(cm_task_set_preemption(task, 5), CM_INVALID_ARG_VALUE);
    assert_ok(cm_task_set_preemption(task, CM_PREEMPT_BETWEEN_GROUPS) || enqueue(task, NULL));
    for (uint32_t i = 0; i < 12 * 6; i++)
        assert_int_equal(rig_dword(out, i), (i + 1) % 12 + 1000 * (i / 12));
}

static void local_memory_needs_a_group_space(void **state)
{
    cm_kernel *kernel = rig_kernel("rotate");
    assert_ok(cm_kernel_put_surface(kernel, rig_buffer(4)) || cm_kernel_set_thread_count(kernel, 1));
    assert_refused(enqueue(rig_task(kernel, NULL), NULL), CM_INVALID_THREAD_GROUP_SPACE,
                   "shared local memory");
}

static cm_kernel *copier(const void *bytes, size_t size, uint32_t binding)
{
    cm_surface *in = rig_buffer(size);
    cm_kernel *kernel = rig_kernel("copy_to");
    assert_ok(cm_surface_write(in, bytes, size, NULL) || cm_kernel_put_surface(kernel, in) ||
              cm_kernel_set_thread_count(kernel, size / 32));
    rig_put(kernel, binding);
    return kernel;
}

static void code_finds_buffers_at_fixed_bindings(void **state)
{
    const struct {
        const char *name;
        uint32_t static_buffer_2;
    } platforms[] = {{"virtual:bdw", 245}, {"virtual:skl", 3}};
    for (size_t i = 0; i < 2; i++) {
        rig_open(cm_device_params(.name = platforms[i].name));
        cm_surface *replaced = rig_buffer(32), *out = rig_buffer(32);
        cm_kernel *kernel = copier((uint32_t[8]){7}, 32, platforms[i].static_buffer_2);
        assert_ok(cm_kernel_set_static_buffer(kernel, 2, replaced) ||
                  cm_kernel_set_static_buffer(kernel, 2, out));
        rig_run(kernel, NULL);
        assert_true(rig_dword(out, 0) == 7 && rig_dword(replaced, 0) == 0);
    }

    /* The argument, which would have had binding 8, makes way. */
    cm_surface *out = rig_buffer(32), *frame = rig_image(4, 4, CM_FORMAT_NV12);
    cm_kernel *kernel = copier((uint32_t[8]){9}, 32, 8);
    assert_ok(cm_kernel_bind_surface(kernel, 8, out));
    rig_run(kernel, NULL);
    assert_int_equal(rig_dword(out, 0), 9);
    assert_refused(cm_kernel_bind_surface(kernel, 240, out), CM_KERNELPAYLOAD_SURFACE_INVALID_BTINDEX,
                   "8 to 239");
    assert_int_equal(cm_kernel_set_static_buffer(kernel, 4, out), CM_INVALID_GLOBAL_BUFFER_INDEX);
    assert_int_equal(cm_kernel_set_static_buffer(kernel, 0, frame), CM_INVALID_BUFFER_HANDLER);
    assert_ok(cm_kernel_bind_surface(kernel, 20, frame) || cm_kernel_bind_surface(kernel, 21, out));
    assert_refused(cm_queue_launch(queue, kernel, NULL, NULL), CM_KERNELPAYLOAD_SURFACE_INVALID_BTINDEX,
                   "21 is taken");
}

/* The kernel writes the records that CM's printf() would. */
static void printed_text_reaches_the_host_once(void **state)
{
    const struct {
        uint32_t next[8], format_header[8];
        char format[128];
        int32_t number[8];
        uint32_t string_header[8];
        char string[128];
        uint32_t vector_header[8];
        float vector[4];
        char padding[16];
    } records = {{sizeof records - 16}, {5},      "%04d %s %.1f\n", {3, 3, [6] = -12}, {4}, "of",
                 {2, 2, 2, 1},          {0.5f, 2}};
    assert_ok(cm_device_enable_print(device, 4096));
    assert_refused(cm_device_enable_print(device, 0), CM_FAILURE, "4096");
    assert_ok(cm_queue_launch(queue, copier(&records, sizeof records, 2), NULL, NULL));
    char text[64] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    assert_ok(cm_device_flush_print(device, stream) || cm_device_flush_print(device, stream));
    fclose(stream);
    assert_string_equal(text, "-012 of 0.5,2.0\n");
}

static void lost_text_is_reported(void **state)
{
    const struct {
        uint32_t next;
        const char *words;
    } cases[] = {{64, "corrupt"}, {5000, "holds 4096 bytes"}};
    assert_ok(cm_device_enable_print(device, 4096));
    for (size_t i = 0; i < 2; i++) {
        char text[128] = "";
        FILE *stream = fmemopen(text, sizeof text, "w");
        assert_ok(cm_queue_launch(queue, copier((uint32_t[8]){cases[i].next}, 32, 2), NULL, NULL) ||
                  cm_device_flush_print(device, stream));
        fclose(stream);
        assert_contains(text, cases[i].words);
    }
}

static void the_checker_names_the_argument(void **state)
{
    rig_open(cm_device_params(.check = true));
    assert_ok(cm_queue_launch(queue, rig_scale(rig_buffer(32), rig_buffer(16), 1, 1), NULL, NULL));
    assert_refused(cm_queue_finish(queue, CM_FOREVER), CM_TASK_MEDIA_RESET, "of argument 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(the_cursor_advances_only_on_success),
        rig_test(an_index_names_its_own_surface),
        rig_test(threads_get_their_own_values_and_surfaces),
        rig_test(counts_must_match_spaces),
        rig_test(placed_threads_must_be_complete),
        rig_test(spaces_check_their_settings),
        rig_test(a_condition_ends_a_task),
        rig_test(wishes_that_would_be_lost_are_refused),
        rig_test(sixteen_kernels_run_in_turn_on_part_of_the_gpu),
        rig_test(groups_have_three_dimensions),
        rig_test(local_memory_needs_a_group_space),
        rig_test(code_finds_buffers_at_fixed_bindings),
        rig_test(printed_text_reaches_the_host_once),
        rig_test(lost_text_is_reported),
        rig_test(the_checker_names_the_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
